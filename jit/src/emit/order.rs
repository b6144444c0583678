//! Puts the IR's blocks in a line, and guesses which of them seldom run.

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::{Cfg, Dominators, Loop, Loops};
use kjit_midend::ir::{Block, Function, Module, Terminator};

pub struct Order {
    /// The reachable blocks: each after those that dominate it, and each loop in one piece.
    pub blocks: Vec<Block>,
    pub cold: SecondaryMap<Block, bool>,
    pub loops: Loops,
}

impl Order {
    pub fn new(module: &Module, function: &Function) -> Order {
        let cfg = Cfg::new(function);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        Order {
            blocks: keep_loops_together(&cfg, &loops),
            cold: find_cold(module, function, &cfg),
            loops,
        }
    }
}

/// Whether the source hints that a terminator does not take its edge with this index.
pub fn is_unexpected(terminator: &Terminator, edge: usize) -> bool {
    matches!(terminator, Terminator::Branch { expected: Some(holds), .. }
        if edge == usize::from(*holds))
}

#[derive(Clone, Copy)]
enum Member {
    Block(Block),
    Loop(Loop),
}

fn keep_loops_together(cfg: &Cfg, loops: &Loops) -> Vec<Block> {
    let mut outermost = Vec::new();
    let mut members: SecondaryMap<Loop, Vec<Member>> = SecondaryMap::new();
    for &block in cfg.order() {
        let Some(id) = loops.innermost(block) else {
            outermost.push(Member::Block(block));
            continue;
        };
        if loops[id].header == block {
            loops[id]
                .parent
                .map_or(&mut outermost, |parent| &mut members[parent])
                .push(Member::Loop(id));
        }
        members[id].push(Member::Block(block));
    }
    let mut order = Vec::with_capacity(cfg.order().len());
    outermost.reverse();
    while let Some(member) = outermost.pop() {
        match member {
            Member::Block(block) => order.push(block),
            Member::Loop(id) => outermost.extend(members[id].iter().rev()),
        }
    }
    order
}

/// A block is cold if it is bound for a trap or calls a cold function, or if only cold edges lead
/// to it.
fn find_cold(module: &Module, function: &Function, cfg: &Cfg) -> SecondaryMap<Block, bool> {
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
