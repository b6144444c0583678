//! Steers the register allocator in an interpreter's loop, where it would leave the busiest values
//! on the stack.
//!
//! regalloc2 wants one register for a value and for all that is merged with it. If that fails it
//! splits them, and at the third failure it gives up and reloads before every use. Two things make
//! it fail: a use that needs one register in particular, as an argument does, and eviction by
//! short-lived values, whose uses are denser. Nothing here changes what the code computes.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::ControlFlow;
use kjit_midend::ir::{BinaryOp, Block, CastOp, Function, Op, Type, Value};

use super::Translator;
use super::memory::plain;

/// A `switch` in a loop with this many edges is taken to be an interpreter's.
const FEWEST_HANDLERS: usize = 16;
/// regalloc2 weighs a use by the loops around it, up to this many.
const DEEPEST_NEST: usize = 10;
/// So many uses at that depth give the greatest weight that it counts.
const USES: usize = 4;
/// Five registers survive a call, and a few values die before each handler's first.
const MOST_FAVOURITES: usize = 7;

#[derive(Default)]
pub struct Steering {
    /// The values that go to and from calls by way of a copy.
    copied: EntitySet<Value>,
    /// The block that ends in an interpreter's `switch`.
    pub dispatch: Option<Block>,
    /// The values that it should keep in registers.
    favourites: Vec<Value>,
    /// A block that only gathers the ways back to the top of that loop, and so costs each a jump.
    pub empty_latch: Option<Block>,
}

impl Steering {
    pub fn new(
        function: &Function,
        flow: &ControlFlow,
        uses: &SecondaryMap<Value, u32>,
        preserved: EntitySet<Value>,
    ) -> Steering {
        let edges = |block: Block| function[block].terminator.edges().len();
        let blocks = flow.cfg.order().iter().copied();
        let dispatch = blocks
            .filter(|&block| edges(block) >= FEWEST_HANDLERS && flow.loops().depth(block) > 0)
            .max_by_key(|&block| edges(block));
        let Some((block, id)) = dispatch.and_then(|at| Some((at, flow.loops().innermost(at)?)))
        else {
            return Steering { copied: preserved, ..Steering::default() };
        };
        let only_jumps = |&latch: &Block| function[latch].insts.is_empty() && edges(latch) == 1;
        let data = &flow.loops()[id];
        Steering {
            copied: lasting(function, uses),
            dispatch,
            favourites: favourites(function, flow, block, &data.blocks),
            empty_latch: data
                .latches
                .iter()
                .copied()
                .filter(|&at| at != data.header)
                .find(only_jumps),
        }
    }
}

/// All values but those that are made in a register of their own for one use in their block.
fn lasting(function: &Function, uses: &SecondaryMap<Value, u32>) -> EntitySet<Value> {
    let homes = function.placement();
    let mut lasting = EntitySet::new();
    for &block in &function.layout {
        lasting
            .extend(function[block].terminator.edges().iter().flat_map(|edge| edge.args.clone()));
        for &arg in function[block].insts.iter().flat_map(|&inst| &function[inst].args) {
            // Most other instructions overwrite an operand, and so are merged with it.
            let is_fresh = matches!(
                function[arg].op,
                Op::Load(_)
                    | Op::Call(_)
                    | Op::Binary(BinaryOp::Add)
                    | Op::Cast(CastOp::ZExt | CastOp::SExt)
            );
            if homes[arg].expand().is_some_and(|home| home != block || uses[arg] > 1 || !is_fresh) {
                lasting.insert(arg);
            }
        }
    }
    lasting
}

/// Of the values that exist at the dispatch, those that the most blocks of its loop use.
fn favourites(
    function: &Function,
    flow: &ControlFlow,
    dispatch: Block,
    blocks: &[Block],
) -> Vec<Value> {
    let mut users = SecondaryMap::<Value, (u32, PackedOption<Block>)>::new();
    for &block in blocks {
        let args = function[block].insts.iter().flat_map(|&inst| function[inst].args.clone());
        for used in args.chain(function[block].terminator.uses()) {
            let (count, last) = &mut users[used];
            *count += u32::from(std::mem::replace(last, block.into()) != block.into());
        }
    }
    let above = flow.dominators().ancestors(dispatch);
    let defined =
        above.flat_map(|block| function[block].params.iter().chain(&function[block].insts));
    let mut values: Vec<Value> = defined.copied().collect();
    values
        .retain(|&value| matches!(function.ty(value), Type::I32 | Type::I64) && users[value].0 > 3);
    values.sort_by_key(|&value| std::cmp::Reverse(users[value].0));
    values.truncate(MOST_FAVOURITES);
    values
}

impl Translator<'_> {
    /// What to use for a value where it must be in one register in particular. Cranelift has no
    /// move, but a rotation by zero is a copy that it does not see through.
    pub fn detached(&mut self, value: Value, made: clif::Value) -> clif::Value {
        let is_word = matches!(self.function.ty(value), Type::I32 | Type::I64);
        match is_word && self.steering.copied.contains(value) {
            true => self.builder.ins().rotr_imm_u(made, 0),
            false => made,
        }
    }

    pub fn detached_value(&mut self, value: Value) -> clif::Value {
        let made = self.value(value);
        self.detached(value, made)
    }

    /// Fills a detour with uses of the favourites, in a nest of loops that never go round. That is
    /// the only way to tell regalloc2 that a value matters.
    pub fn favour(&mut self, detour: clif::Block, next: clif::Block) {
        let headers = [(); DEEPEST_NEST].map(|()| self.builder.create_block());
        self.builder.switch_to_block(detour);
        self.builder.set_cold_block(detour);
        for header in headers {
            self.builder.ins().jump(header, &[]);
            self.builder.switch_to_block(header);
            self.builder.set_cold_block(header);
        }
        let scratch = self.temporary(8, 8);
        for value in self.steering.favourites.repeat(USES) {
            let value = self.value(value);
            self.builder.ins().store(plain(), value, scratch, 0);
        }
        let beyond = self.builder.ins().iconst(types::I32, DEEPEST_NEST as i64);
        self.jump_by_table(beyond, &headers, next, false);
    }
}
