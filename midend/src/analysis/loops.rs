//! The forest of natural loops. A cycle with several entries is no loop, and its blocks belong to
//! the loop around it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::ir::Block;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    /// The blocks that jump back to the header.
    pub latches: Vec<Block>,
    /// In reverse postorder, with those of inner loops.
    pub blocks: Vec<Block>,
    pub parent: Option<Loop>,
    pub children: Vec<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Loops {
        let mut forest = Loops { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in cfg.order().iter().rev() {
            let from_inside =
                cfg.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from));
            let latches: Vec<Block> = from_inside.copied().collect();
            if !latches.is_empty() {
                forest.discover(cfg, header, latches);
            }
        }
        for id in forest.loops.keys().rev() {
            if let Some(parent) = forest.loops[id].parent {
                forest.loops[id].depth = forest.loops[parent].depth + 1;
                forest.loops[parent].children.push(id);
            }
        }
        for &block in cfg.order() {
            let mut around = forest.innermost(block);
            while let Some(id) = around {
                forest.loops[id].blocks.push(block);
                around = forest.loops[id].parent;
            }
        }
        forest
    }

    /// Walks back from the latches. Inner loops are known already, and are stepped over as one
    /// block.
    fn discover(&mut self, cfg: &Cfg, header: Block, latches: Vec<Block>) {
        let mut work = latches.clone();
        let id = self.loops.push(LoopData {
            header,
            latches,
            blocks: Vec::new(),
            parent: None,
            children: Vec::new(),
            depth: 1,
        });
        self.innermost[header] = id.into();
        while let Some(block) = work.pop() {
            match self.enclosing(block).last() {
                None => {
                    self.innermost[block] = id.into();
                    work.extend(cfg.predecessors(block));
                }
                Some(inner) if inner != id => {
                    self.loops[inner].parent = Some(id);
                    work.extend(cfg.predecessors(self.loops[inner].header));
                }
                Some(_) => {}
            }
        }
    }

    /// Every loop, each before the one around it.
    pub fn inner_first(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        self.loops.keys()
    }

    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The loops around a block, innermost first.
    pub fn enclosing(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.innermost(block), |&id| self.loops[id].parent)
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.enclosing(block).any(|around| around == id)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }
}

impl std::ops::Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
