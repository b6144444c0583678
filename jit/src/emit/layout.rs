//! Decides the order in which blocks are written, once it is known which of them need moves.

use regalloc2::{Block, Output};

use super::vcode::{Operation, VCode};

pub struct Layout {
    /// The usual path, and then the cold blocks. Blocks that only jump are left out.
    pub order: Vec<Block>,
    /// Where a jump to each block really goes.
    targets: Vec<Block>,
    /// How many jumps and fall-throughs reach each block.
    pub entrances: Vec<u32>,
    /// Whether a later block of the usual path jumps back to it.
    pub starts_loop: Vec<bool>,
}

impl Layout {
    pub fn new<M>(code: &VCode<M>, allocation: &Output) -> Layout {
        let count = code.blocks.len();
        let targets = skip_empty_blocks(code, allocation);
        let written = (0..count).map(Block::new).filter(|&block| targets[block.index()] == block);
        let (mut order, cold): (Vec<_>, Vec<_>) =
            written.partition(|block| !code.blocks[block.index()].cold);
        let mut layout = Layout {
            order: Vec::new(),
            targets,
            entrances: vec![0; count],
            starts_loop: vec![false; count],
        };
        layout.rotate_loops(code, &mut order);
        let mut placed = vec![false; count];
        for &block in order.iter().chain(&cold) {
            placed[block.index()] = true;
            for &next in &code.blocks[block.index()].successors {
                let next = layout.target(next).index();
                layout.entrances[next] += 1;
                layout.starts_loop[next] |= placed[next] && !code.blocks[block.index()].cold;
            }
        }
        order.extend(cold);
        Layout { order, ..layout }
    }

    pub fn target(&self, block: Block) -> Block {
        self.targets[block.index()]
    }

    pub fn successor<M>(&self, code: &VCode<M>, block: Block, index: usize) -> Block {
        self.target(code.blocks[block.index()].successors[index])
    }

    /// Where a loop ends in a test, then a block that jumps to the top, that block moves to just
    /// above the top. Each round then takes one jump and not two.
    fn rotate_loops<M>(&self, code: &VCode<M>, order: &mut Vec<Block>) {
        let mut above: Vec<Option<Block>> = vec![None; code.blocks.len()];
        let mut moved = vec![false; code.blocks.len()];
        for &[test, last] in order.array_windows() {
            if let (Operation::Branch(_), Operation::Jump) = (code.exit(test), code.exit(last)) {
                let (top, ways) = (
                    self.successor(code, last, 0),
                    [0, 1].map(|way| self.successor(code, test, way)),
                );
                let is_free = above[top.index()].is_none()
                    && !moved[top.index()]
                    && !code.blocks[top.index()].cold;
                //     top: ...; test: beq out; last: moves; b top
                //     =>    last: moves; top: ...; test: bne last
                // The way into the loop then jumps over `last`, once.
                if top <= test
                    && is_free
                    && ways.contains(&last)
                    && ways.iter().any(|&way| way > last)
                {
                    above[top.index()] = Some(last);
                    moved[last.index()] = true;
                }
            }
        }
        let staying = order.iter().filter(|block| !moved[block.index()]);
        *order =
            staying.flat_map(|&block| above[block.index()].into_iter().chain([block])).collect();
    }
}

fn skip_empty_blocks<M>(code: &VCode<M>, allocation: &Output) -> Vec<Block> {
    let is_empty = |block: Block| {
        matches!(code.exit(block), Operation::Jump)
            && allocation.block_insts_and_edits(code, block).nth(1).is_none()
    };
    let mut targets: Vec<Block> = (0..code.blocks.len()).map(Block::new).collect();
    for block in (0..code.blocks.len()).rev().map(Block::new).filter(|&block| is_empty(block)) {
        // One block of an empty endless loop has to stay.
        let next = code.blocks[block.index()].successors[0];
        if next > block || !is_empty(next) {
            targets[block.index()] = targets[next.index()];
        }
    }
    targets
}
