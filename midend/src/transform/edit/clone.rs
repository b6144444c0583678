//! Copies a set of blocks within a function, in time that depends on their size alone.

use rustc_hash::FxHashMap;

use crate::ir::{Block, Function, Value};

/// The copy of each block and value. What was not copied stands for itself.
#[derive(Default)]
pub struct Copies {
    pub blocks: FxHashMap<Block, Block>,
    pub values: FxHashMap<Value, Value>,
}

impl Copies {
    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}

/// Edges and uses among the blocks lead to the copies, and the others to where they did. Nothing
/// jumps to the copies yet, and uses outside still name the originals: see `SsaRepair`. Names and
/// `source_loop` marks are copied.
pub fn clone_blocks(function: &mut Function, blocks: &[Block]) -> Copies {
    let mut copies = Copies::default();
    for &original in blocks {
        let block = function.add_block();
        copies.blocks.insert(original, block);
        let mut data = function[original].clone();
        for value in data.params.iter_mut().chain(&mut data.insts) {
            let copy = function.values.push(function[*value].clone());
            if let Some(name) = function.names.get(value).cloned() {
                function.names.insert(copy, name);
            }
            copies.values.insert(std::mem::replace(value, copy), copy);
        }
        function[block] = data;
    }
    for &original in blocks {
        let block = copies.block(original);
        function.map_uses_in(block, |value| copies.value(value));
        for edge in function[block].terminator.edges_mut() {
            edge.target = copies.block(edge.target);
        }
    }
    copies
}
