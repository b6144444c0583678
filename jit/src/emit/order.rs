//! Puts the IR's blocks in a line.

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::{Cfg, Dominators, Loop, Loops};
use kjit_midend::ir::{Block, Function, Module};

use crate::cold::cold_blocks;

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
            cold: cold_blocks(module, function, &cfg),
            loops,
        }
    }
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
