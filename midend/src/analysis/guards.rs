//! The conditions that hold at a place, because control could not come there otherwise.
//!
//! ```text
//! if (n > 0 && !(n > 9)) { here }    =>    `n > 0` holds here, and `n > 9` does not
//! ```
//!
//! `Ranges` turns guards into bounds, and scalar evolution turns them into inequalities.

use smallvec::SmallVec;

use super::{Cfg, ControlFlow, Dominators, Shape};
use crate::ir::{BinaryOp, Block, Function, Terminator, Value};

/// How many dominators `above` reads.
const MAX_DISTANCE: usize = 24;
/// How deep a condition's `and`s and `or`s are followed.
const MAX_CONNECTIVES: u32 = 4;

/// A condition, with the outcome that it has.
#[derive(Clone, Copy)]
pub struct Guard {
    pub condition: Value,
    pub holds: bool,
}

impl Guard {
    /// What is learnt by going from one block to the next.
    pub fn between(function: &Function, from: Block, to: Block) -> Option<Guard> {
        let Terminator::Branch { condition, edges: [yes, no], .. } = &function[from].terminator
        else {
            return None;
        };
        (yes.target != no.target)
            .then_some(Guard { condition: *condition, holds: yes.target == to })
    }

    /// The simplest guards that, all together, say the same.
    pub fn parts(self, function: &Function) -> SmallVec<[Guard; 2]> {
        let mut parts = SmallVec::new();
        let mut work: SmallVec<[_; 4]> = SmallVec::from_slice(&[(self.condition, self.holds, 0)]);
        while let Some((condition, holds, depth)) = work.pop() {
            match (Shape::of(function, condition), holds) {
                _ if depth == MAX_CONNECTIVES => parts.push(Guard { condition, holds }),
                // A false `and` or a true `or` says nothing of either operand.
                (Shape::Binary(BinaryOp::And, a, b), true)
                | (Shape::Binary(BinaryOp::Or, a, b), false) => {
                    work.extend([b, a].map(|operand| (operand, holds, depth + 1)));
                }
                (Shape::Binary(BinaryOp::Xor, a, one), _) if function.constant(one) == Some(1) => {
                    work.push((a, !holds, depth + 1));
                }
                _ => parts.push(Guard { condition, holds }),
            }
        }
        parts
    }
}

/// The one predecessor that a block does not dominate. What holds on the way from there holds
/// throughout the block's subtree, since a back edge cannot redefine what came before the block.
pub fn sole_entry(cfg: &Cfg, dominators: &Dominators, block: Block) -> Option<Block> {
    let mut entries =
        cfg.predecessors(block).iter().filter(|&&from| !dominators.dominates(block, from));
    entries.next().copied().filter(|_| entries.next().is_none())
}

/// The guards that hold in a block, nearest first.
pub fn above(function: &Function, flow: &ControlFlow, block: Block) -> impl Iterator<Item = Guard> {
    let dominators = flow.dominators();
    dominators
        .ancestors(block)
        .take(MAX_DISTANCE)
        .filter_map(move |to| Guard::between(function, sole_entry(&flow.cfg, dominators, to)?, to))
}
