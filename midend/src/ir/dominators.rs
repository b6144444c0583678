//! The dominator tree, by Cooper, Harvey and Kennedy's iteration. It answers `dominates` in
//! constant time.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Block, Cfg};

#[derive(Clone, Copy, Default)]
struct Node {
    parent: PackedOption<Block>,
    /// The subtree is `preorder[first..first + size]`. An unreachable block has size zero.
    first: u32,
    size: u32,
}

pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Dominators {
        let order = cfg.order();
        let parents = immediate_dominators(cfg);
        let mut sizes = vec![1; order.len()];
        for rank in (1..order.len()).rev() {
            sizes[parents[rank]] += sizes[rank];
        }
        let mut nodes = SecondaryMap::with_capacity(order.len());
        let mut preorder = order.to_vec();
        let mut next_child = vec![1; order.len()];
        nodes[order[0]] = Node { parent: None.into(), first: 0, size: sizes[0] };
        for (rank, &block) in order.iter().enumerate().skip(1) {
            let parent = parents[rank];
            let first = next_child[parent];
            next_child[parent] += sizes[rank];
            next_child[rank] = first + 1;
            nodes[block] = Node { parent: order[parent].into(), first, size: sizes[rank] };
            preorder[first as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// A reachable block dominates itself. An unreachable one takes no part.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self.nodes[above], self.nodes[below]);
        below.size != 0 && below.first.wrapping_sub(above.first) < above.size
    }

    /// The block, then each of its dominators up to the entry.
    pub fn ancestors(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.parent(block))
    }

    /// A depth-first walk of the tree, with siblings in reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }
}

/// Blocks are named by their rank here.
fn immediate_dominators(cfg: &Cfg) -> Vec<usize> {
    const UNSET: usize = usize::MAX;
    let mut parents = vec![UNSET; cfg.order().len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (rank, &block) in cfg.order().iter().enumerate().skip(1) {
            // Deepest first: a long chain of exits to one block is then climbed once, not once for
            // each exit.
            let known = cfg
                .predecessors(block)
                .iter()
                .rev()
                .map(|&from| cfg.rank(from))
                .filter(|&from| parents[from] != UNSET);
            let common = known.reduce(|mut a, mut b| {
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                a
            });
            let common = common.expect("a predecessor comes earlier in reverse postorder");
            changed |= std::mem::replace(&mut parents[rank], common) != common;
        }
    }
    parents
}
