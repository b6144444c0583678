//! Splits and removes blocks, edges and parameters. A new block goes at the end of the layout.

use cranelift_entity::EntitySet;

use crate::analysis::Cfg;
use crate::ir::{Block, Edge, Function, Terminator, Value};
use crate::transform::Changed;

/// Puts an empty block on one of a block's edges. The new block's jump carries the edge's
/// arguments.
pub fn split_edge(function: &mut Function, from: Block, edge: usize) -> Block {
    let middle = function.add_block();
    let edge =
        std::mem::replace(&mut function[from].terminator.edges_mut()[edge], Edge::to(middle));
    function[middle].terminator = Terminator::Jump(edge);
    function[middle].terminator_loc = function[from].terminator_loc;
    middle
}

/// Moves the instructions from index `at` on, and the terminator, to a new block, to which the old
/// one jumps.
pub fn split_block(function: &mut Function, block: Block, at: usize) -> Block {
    let rest = function.add_block();
    function[rest].insts = function[block].insts.split_off(at);
    function[rest].terminator =
        std::mem::replace(&mut function[block].terminator, Terminator::Jump(Edge::to(rest)));
    function[rest].terminator_loc = function[block].terminator_loc;
    rest
}

pub fn remove_unreachable_blocks(function: &mut Function, cfg: &Cfg) -> Changed {
    let before = function.layout.len();
    if before != cfg.order().len() {
        function.layout.retain(|&block| cfg.is_reachable(block));
    }
    (function.layout.len() != before).into()
}

/// Drops the other parameters, and their arguments, from every block but the entry.
pub fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) -> Changed {
    let mut shrinking = EntitySet::new();
    for &block in &function.layout[1..] {
        if !function[block].params.iter().all(|&param| keep(param)) {
            shrinking.insert(block);
        }
    }
    if shrinking.is_empty() {
        return Changed::No;
    }
    for &block in &function.layout {
        for index in 0..function.blocks[block].terminator.edges().len() {
            let edge = &function.blocks[block].terminator.edges()[index];
            if shrinking.contains(edge.target) {
                let pairs = function.blocks[edge.target].params.iter().zip(&edge.args);
                let args = pairs.filter(|&(&param, _)| keep(param)).map(|(_, &arg)| arg).collect();
                function.blocks[block].terminator.edges_mut()[index].args = args;
            }
        }
    }
    for block in shrinking.iter() {
        function[block].params.retain(|&param| keep(param));
    }
    Changed::Yes
}

/// Makes one edge of a block its only one.
pub fn force_edge(function: &mut Function, block: Block, edge: usize) {
    function[block].terminator = Terminator::Jump(function[block].terminator.edges()[edge].clone());
}

/// Sends the edges of `from` that lead to one block to another.
pub fn retarget(function: &mut Function, from: Block, old: Block, new: Block) {
    let edges = function[from].terminator.edges_mut().iter_mut();
    edges.filter(|edge| edge.target == old).for_each(|edge| edge.target = new);
}
