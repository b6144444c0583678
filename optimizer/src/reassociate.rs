//! Rewrites `(a + b) + c` as `(a + c) + b` where `a + c` is at hand, and likewise for every
//! associative operation.
//!
//! It does so only where `a + b` then goes. Each rewrite lowers the instruction count, so repeating
//! the pass ends.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::{Dominators, Expression, Shape, use_counts};
use kjit_midend::ir::{BinaryOp, Block, Function, Value};
use kjit_midend::transform::Changed;
use rustc_hash::FxHashMap;

use crate::TunedContext;

struct Reassociator<'a> {
    dominators: &'a Dominators,
    uses: SecondaryMap<Value, u32>,
    computed: FxHashMap<Expression, (Value, Block)>,
    removed: EntitySet<Value>,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    use BinaryOp::*;
    let flow = context.flow(function);
    let (dominators, uses) = (flow.dominators(), use_counts(function));
    let mut pass = Reassociator {
        dominators,
        uses,
        computed: FxHashMap::default(),
        removed: EntitySet::new(),
    };
    for &block in dominators.preorder() {
        for index in 0..function[block].insts.len() {
            let inst = function[block].insts[index];
            if let Shape::Binary(
                op @ (Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax),
                ..,
            ) = Shape::of(function, inst)
            {
                pass.rewrite(function, block, inst, op);
                pass.computed.insert(Expression::of(function, inst), (inst, block));
            }
        }
    }
    if pass.removed.is_empty() {
        return Changed::No;
    }
    function
        .blocks
        .values_mut()
        .for_each(|block| block.insts.retain(|&inst| !pass.removed.contains(inst)));
    Changed::Yes
}

impl Reassociator<'_> {
    fn rewrite(&mut self, function: &mut Function, block: Block, inst: Value, op: BinaryOp) {
        let [left, right] = function[inst].args[..] else { return };
        for (inner, outer) in [(left, right), (right, left)] {
            let Some((a, b)) =
                Shape::of(function, inner).operands(op).filter(|_| self.uses[inner] == 1)
            else {
                continue;
            };
            for (paired, rest) in [(a, b), (b, a)] {
                let known =
                    self.computed.get(&Expression::binary(op, function.ty(inst), paired, outer));
                let Some(&(partial, home)) = known else { continue };
                if partial != inner
                    && self.uses[partial] > 0
                    && self.dominators.dominates(home, block)
                {
                    function[inst].args.copy_from_slice(&[partial, rest]);
                    self.uses[partial] += 1;
                    [inner, paired, outer].into_iter().for_each(|value| self.uses[value] -= 1);
                    self.removed.insert(inner);
                    return;
                }
            }
        }
    }
}
