//! Guesses which blocks seldom run, and how often the others do.

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::{Cfg, ControlFlow};
use kjit_midend::ir::{Block, Function, Module, Terminator};

/// How many trips a loop is taken to make.
const TRIPS: f32 = 8.0;
/// The odds of an edge into cold code.
const COLD_ODDS: f32 = 0.02;

/// How often each block runs in one call of its function.
pub type Frequencies = SecondaryMap<Block, f32>;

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

pub fn frequencies(module: &Module, function: &Function, flow: &ControlFlow) -> Frequencies {
    let (cold, loops) = (cold_blocks(module, function, &flow.cfg), flow.loops());
    let mut frequency = Frequencies::with_capacity(function.blocks.len());
    frequency[function.entry()] = 1.0;
    for &block in flow.cfg.order() {
        let (terminator, inner) = (&function[block].terminator, loops.innermost(block));
        if inner.is_some_and(|id| loops[id].header == block) {
            frequency[block] *= TRIPS;
        }
        let odds = |(edge, next): (usize, Block)| match () {
            _ if cold[next] && !cold[block] || is_unexpected(terminator, edge) => COLD_ODDS,
            _ if inner.is_some_and(|id| !loops.contains(id, next)) => 1.0 / (TRIPS - 1.0),
            _ => 1.0,
        };
        let share = frequency[block] / terminator.successors().enumerate().map(odds).sum::<f32>();
        for (edge, next) in terminator.successors().enumerate() {
            if flow.cfg.rank(next) > flow.cfg.rank(block) {
                frequency[next] += share * odds((edge, next));
            }
        }
    }
    frequency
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
