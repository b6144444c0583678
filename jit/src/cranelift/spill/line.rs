//! Numbers a function's instructions along one line, and says where on it the calls are.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::{ControlFlow, Loop};
use kjit_midend::ir::{Block, Function, Op, Value};

use crate::cranelift::memory::inline_length;

/// A call that this misses costs only speed.
pub fn is_call(function: &Function, inst: Value) -> bool {
    match function[inst].op {
        Op::Call(_) | Op::MemMove => true,
        Op::MemCopy(_) | Op::MemSet(_) => inline_length(function, function[inst].args[2]).is_none(),
        _ => false,
    }
}

/// Parts of the line, each from its key up to its value. One may start where another ends.
#[derive(Clone, Default)]
pub struct Stretches(pub BTreeMap<u32, u32>);

impl Stretches {
    pub fn meets(&self, other: &Stretches) -> bool {
        let (few, many) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        let end_before = |to: u32| many.0.range(..to).next_back().map(|(_, &end)| end);
        few.0.iter().any(|(&from, &to)| end_before(to) > Some(from))
    }
}

pub struct Line {
    /// Where a block defines its parameters. Its instructions and its terminator follow.
    pub start: SecondaryMap<Block, u32>,
    /// What a dominating block has in a register at or after this place meets no call on its way
    /// to the block.
    pub calm_since: SecondaryMap<Block, u32>,
    /// The outermost loop around a block that has no call.
    pub calm_loop: SecondaryMap<Block, Option<Loop>>,
    calls: Vec<u32>,
}

impl Line {
    pub fn new(function: &Function, flow: &ControlFlow) -> Line {
        let (start, calm_since, calm_loop, calls) = Default::default();
        let mut line = Line { start, calm_since, calm_loop, calls };
        let mut last_call = SecondaryMap::<Block, u32>::with_capacity(function.blocks.len());
        let mut next = 0;
        for &block in flow.cfg.order() {
            line.start[block] = next;
            for (at, &inst) in (next + 1..).zip(&function[block].insts) {
                if is_call(function, inst) {
                    line.calls.push(at);
                    last_call[block] = at;
                }
            }
            next = line.end(function, block) + 1;
        }
        let loops = flow.loops();
        for id in loops.inner_first() {
            if loops[id].blocks.iter().all(|&block| last_call[block] == 0) {
                loops[id].blocks.iter().for_each(|&block| line.calm_loop[block] = Some(id));
            }
        }
        for &block in flow.cfg.order() {
            let Some(above) = flow.dominators().parent(block) else { continue };
            let on_leaving = |from: Block| line.calm_since[from].max(last_call[from]);
            let is_calm = |&from: &Block| match flow.cfg.rank(from) < flow.cfg.rank(block) {
                true => on_leaving(from) <= line.end(function, above),
                false => {
                    line.calm_loop[block].is_some() && flow.dominators().dominates(block, from)
                }
            };
            line.calm_since[block] = match flow.cfg.predecessors(block).iter().all(is_calm) {
                true => on_leaving(above),
                false => line.start[block],
            };
        }
        line
    }

    /// The place of the terminator.
    pub fn end(&self, function: &Function, block: Block) -> u32 {
        self.start[block] + 1 + function[block].insts.len() as u32
    }

    pub fn has_call_in(&self, stretches: &Stretches) -> bool {
        let after = |from: u32| self.calls.get(self.calls.partition_point(|&call| call <= from));
        stretches.0.iter().any(|(&from, &to)| after(from).is_some_and(|&call| call < to))
    }
}
