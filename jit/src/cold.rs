//! Guesses which blocks seldom run, for every back end.

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::Cfg;
use kjit_midend::ir::{Block, Function, Module, Terminator};

/// Whether the source hints that a terminator does not take its edge with this index.
pub fn is_unexpected(terminator: &Terminator, edge: usize) -> bool {
    matches!(terminator, Terminator::Branch { expected: Some(holds), .. }
        if edge == usize::from(*holds))
}

/// A block is cold if it is bound for a trap or calls a cold function, or if only cold edges lead
/// to it.
pub fn cold_blocks(module: &Module, function: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut cold = SecondaryMap::with_capacity(function.blocks.len());
    for &block in cfg.order().iter().rev() {
        let terminator = &function[block].terminator;
        cold[block] = !matches!(terminator, Terminator::Return(_))
            && terminator.successors().all(|next| cold[next]);
    }
    // A function that never returns, or a loop on the way to an `exit`, still has a usual path.
    cold[function.entry()] = false;
    let mut reached = SecondaryMap::with_capacity(function.blocks.len());
    reached[function.entry()] = true;
    for &block in cfg.order() {
        let terminator = &function[block].terminator;
        let has_choice = terminator.successors().any(|next| !cold[next]);
        for (edge, next) in terminator.successors().enumerate() {
            let avoided = has_choice && cold[next] && !is_loop_test(cfg, block, terminator);
            let taken = !avoided && !is_unexpected(terminator, edge);
            let calls_cold =
                terminator.edges().len() > 1 && calls_cold_function(module, function, next);
            reached[next] |= reached[block] && taken && !calls_cold;
        }
    }
    for &block in cfg.order() {
        cold[block] = !reached[block];
    }
    cold
}

fn is_loop_test(cfg: &Cfg, block: Block, terminator: &Terminator) -> bool {
    terminator.successors().any(|next| cfg.rank(next) <= cfg.rank(block))
}

/// Only the start of the block is searched, so that many edges to one long block cost little.
fn calls_cold_function(module: &Module, function: &Function, block: Block) -> bool {
    let mut callees =
        function[block].insts.iter().take(16).filter_map(|&inst| function.direct_callee(inst));
    callees.any(|callee| module.symbols[callee].attributes().cold)
}
