//! The reachable blocks, in reverse postorder, and their predecessors.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Block, Function};

pub struct Cfg {
    order: Vec<Block>,
    /// One more than the index in `order`, so that zero means unreachable.
    rank: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let mut rank = SecondaryMap::with_capacity(function.blocks.len());
        let mut order = Vec::with_capacity(function.layout.len());
        let successors = |block: Block| function[block].terminator.successors();
        let mut stack = vec![(function.entry(), successors(function.entry()))];
        rank[function.entry()] = 1;
        while let Some((block, remaining)) = stack.last_mut() {
            // The last successor is visited first, so the first one comes first in reverse
            // postorder.
            match remaining.next_back() {
                Some(next) if rank[next] == 0 => {
                    rank[next] = 1;
                    stack.push((next, successors(next)));
                }
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();

        let mut predecessors: SecondaryMap<_, SmallVec<_>> =
            SecondaryMap::with_capacity(function.blocks.len());
        for (index, &block) in (1..).zip(&order) {
            rank[block] = index;
            for next in successors(block) {
                if predecessors[next].last() != Some(&block) {
                    predecessors[next].push(block);
                }
            }
        }
        Cfg { order, rank, predecessors }
    }

    /// Reverse postorder: a block comes after all that dominate it.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The index of a reachable block in `order`.
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block] as usize - 1
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != 0
    }

    /// Each reachable predecessor once, although it may have several edges to the block.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }
}
