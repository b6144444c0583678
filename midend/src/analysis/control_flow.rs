//! The CFG, the dominators and the loops together, with a record of the edges that they were
//! computed from.
//!
//! Comparing that record is much cheaper than computing them, so passes share one copy and none can
//! be stale.

use std::cell::OnceCell;

use super::{Cfg, Dominators, Loops};
use crate::ir::{Block, Function};

pub struct ControlFlow {
    pub cfg: Cfg,
    dominators: OnceCell<Dominators>,
    loops: OnceCell<Loops>,
    /// For each block: its number, how many edges it has, and their targets.
    shape: Vec<u32>,
}

impl ControlFlow {
    pub fn new(function: &Function) -> ControlFlow {
        let mut shape = Vec::with_capacity(4 * function.layout.len());
        for &block in &function.layout {
            let successors = function[block].terminator.successors();
            shape.extend([block.as_u32(), successors.len() as u32]);
            shape.extend(successors.map(Block::as_u32));
        }
        ControlFlow {
            cfg: Cfg::new(function),
            dominators: OnceCell::new(),
            loops: OnceCell::new(),
            shape,
        }
    }

    pub fn describes(&self, function: &Function) -> bool {
        let mut shape = self.shape.iter().copied();
        let matches = |&block: &Block| {
            let mut successors = function[block].terminator.successors();
            shape.next() == Some(block.as_u32())
                && shape.next() == Some(successors.len() as u32)
                && successors.all(|next| shape.next() == Some(next.as_u32()))
        };
        function.layout.iter().all(matches) && shape.next().is_none()
    }

    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.cfg))
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.cfg, self.dominators()))
    }

    /// Whether an edge goes backwards in reverse postorder to the block, as one does in every
    /// cycle.
    pub fn heads_cycle(&self, block: Block) -> bool {
        self.cfg
            .predecessors(block)
            .last()
            .is_some_and(|&from| self.cfg.rank(from) >= self.cfg.rank(block))
    }

    pub fn has_cycle(&self) -> bool {
        self.cfg.order().iter().any(|&block| self.heads_cycle(block))
    }
}
