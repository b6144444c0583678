//! Folds, simplifies and numbers values, and decides branches, in one walk down the dominator tree.
//!
//! The walk knows the bounds of every value and the conditions that hold where it stands. A rule
//! builds its result with `make`, which simplifies and numbers that in turn. The canonical form has
//! constants on the right, constant offsets outermost, subtraction of a constant as an addition,
//! and strict comparisons with constants.
//!
//! ```text
//! if (x < 10) { y = (x + 1) + 2; if (x > 20) f(); }    =>    if (x < 10) y = x + 3;
//! ```

mod arithmetic;
mod bitwise;
mod branches;
mod casts;
mod compare;
mod memory;
mod select;

use std::collections::hash_map::Entry;

use branches::Arrival;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::edit::retain_params;
use super::{Changed, PassContext};
use crate::analysis::{Bounds, ControlFlow, Expression, Ranges, Shape, use_counts};
use crate::ir::{
    BinaryOp, Block, CastOp, Cond, Function, Loc, Op, Replacements, Type, Value, eval,
};

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    run_with(function, context, &|_, _| None)
}

/// A caller's own rules, which are tried on an instruction when none of the shared ones fires.
pub type Rules<'a> = dyn Fn(&mut Combiner, Value) -> Option<Value> + 'a;

/// How many rules may fire on behalf of one instruction.
const FUEL: u32 = 24;

pub struct Combiner<'a> {
    pub function: &'a mut Function,
    context: &'a PassContext<'a>,
    flow: &'a ControlFlow,
    rules: &'a Rules<'a>,
    ranges: Ranges,
    /// The newest instruction that computes each expression. In preorder, no older one can dominate
    /// if it does not.
    numbers: FxHashMap<Expression, (Value, Block)>,
    replacements: Replacements,
    /// An estimate, for judging whether a rule pays.
    uses: SecondaryMap<Value, u32>,
    arrivals: SecondaryMap<Block, Arrival>,
    block: Block,
    insts: Vec<Value>,
    loc: Loc,
    fuel: u32,
    changed: bool,
}

pub fn run_with(function: &mut Function, context: &PassContext, rules: &Rules) -> Changed {
    let flow = context.flow(function);
    let mut combiner = Combiner {
        context,
        flow: &flow,
        rules,
        ranges: Ranges::new(function),
        numbers: FxHashMap::with_capacity_and_hasher(function.values.len() / 4, Default::default()),
        replacements: Replacements::default(),
        uses: use_counts(function),
        arrivals: SecondaryMap::with_capacity(function.blocks.len()),
        block: function.entry(),
        insts: Vec::new(),
        loc: Loc::UNKNOWN,
        fuel: 0,
        changed: false,
        function,
    };
    for &block in flow.dominators().preorder() {
        if combiner.enter(block) {
            combiner.visit_insts();
            combiner.visit_terminator();
        }
    }
    let Combiner { arrivals, replacements, mut changed, .. } = combiner;
    let blocks = function.layout.len();
    function.layout.retain(|&block| arrivals[block].is_reached());
    changed |= function.layout.len() != blocks;
    if changed {
        retain_params(function, |param| replacements.resolve(param) == param);
    }
    changed.into()
}

impl Combiner<'_> {
    fn visit_insts(&mut self) {
        let mut old = std::mem::take(&mut self.function[self.block].insts);
        self.insts.reserve(old.len());
        for inst in old.drain(..) {
            for index in 0..self.function[inst].args.len() {
                self.function[inst].args[index] = self.current(self.function[inst].args[index]);
            }
            (self.loc, self.fuel) = (self.function[inst].loc, FUEL);
            let result = if self.function[inst].op.is_pure() {
                self.visit_pure(inst)
            } else {
                self.visit_effect(inst)
            };
            if result != inst {
                self.replace(inst, result);
            }
        }
        self.function[self.block].insts = std::mem::replace(&mut self.insts, old);
    }

    /// What a use of the value at this point should be.
    fn current(&mut self, value: Value) -> Value {
        let value = self.replacements.resolve(value);
        let Some(bits) = self.ranges.implied_constant(value) else { return value };
        self.changed = true;
        self.function.bits(self.ty(value), bits.into())
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.changed = true;
        self.replacements.insert(old, new);
        self.uses[new] += self.uses[old];
        if !self.function[new].op.is_unplaced()
            && let Some(name) = self.function.names.remove(&old)
        {
            self.function.names.entry(new).or_insert(name);
        }
    }

    /// Returns the value that stands for the instruction. If that is the instruction itself, it has
    /// been placed.
    fn visit_pure(&mut self, inst: Value) -> Value {
        if let Some(simpler) = self.fold(inst).or_else(|| self.simplify(inst)) {
            return simpler;
        }
        let bounds = Bounds::derive(self.function, inst, |arg| self.bounds(arg));
        if let Some(bits) = bounds.and_then(Bounds::constant) {
            return self.function.bits(self.ty(inst), bits.into());
        }
        match self.numbers.entry(Expression::of(self.function, inst)) {
            Entry::Occupied(known)
                if self.flow.dominators().dominates(known.get().1, self.block) =>
            {
                return known.get().0;
            }
            entry => entry.insert_entry((inst, self.block)),
        };
        self.ranges.define(inst, bounds);
        self.insts.push(inst);
        inst
    }

    fn fold(&mut self, inst: Value) -> Option<Value> {
        let data = &self.function[inst];
        let mut args = [0; 3];
        for (bits, &arg) in args.iter_mut().zip(&data.args) {
            *bits = self.function.constant(arg)?;
        }
        let bits = match data.op {
            Op::IsConstant => 1,
            _ => eval::pure(&data.op, data.ty, self.ty(data.args[0]), &args[..data.args.len()])?,
        };
        Some(self.function.bits(data.ty, bits))
    }

    fn simplify(&mut self, inst: Value) -> Option<Value> {
        self.fuel = self.fuel.checked_sub(1)?;
        let ty = self.ty(inst);
        let common = match self.shape(inst) {
            Shape::Binary(op, left, right) => self.simplify_binary(op, left, right),
            Shape::Compare(cond, left, right) => self.simplify_compare(cond, left, right),
            Shape::Cast(op, value) => self.simplify_cast(op, value, ty),
            Shape::Select(condition, if_true, if_false) => {
                self.simplify_select(condition, if_true, if_false)
            }
            Shape::Const(_) | Shape::Other => None,
        };
        common.or_else(|| (self.rules)(self, inst))
    }

    fn simplify_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        use BinaryOp::*;
        if op.is_commutative() && self.constant(left).is_some() {
            return Some(self.binary(op, right, left));
        }
        if matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax)
            && let Some(outer) = self.constant(right)
            && let Some((value, inner)) = self.with_constant(left, op)
        {
            return Some(self.binary_const(
                op,
                value,
                eval::binary(op, self.ty(left), inner, outer)?,
            ));
        }
        match op {
            Add => self.simplify_add(left, right),
            Sub => self.simplify_sub(left, right),
            Mul => self.simplify_mul(left, right),
            And | Or | Xor => self.simplify_logic(op, left, right),
            Shl | LShr | AShr | RotateLeft => self.simplify_shift(op, left, right),
            UMin | UMax | SMin | SMax => self.simplify_extreme(op, left, right),
            UDiv | SDiv | URem | SRem | UMulHigh | SMulHigh | FAdd | FSub | FMul | FDiv => None,
        }
    }
}

/// What the rules ask and build with.
impl Combiner<'_> {
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn shape(&self, value: Value) -> Shape {
        Shape::of(self.function, value)
    }

    pub fn constant(&self, value: Value) -> Option<u128> {
        self.function.constant(value)
    }

    pub fn operands(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        self.shape(value).operands(op)
    }

    pub fn with_constant(&self, value: Value, op: BinaryOp) -> Option<(Value, u128)> {
        self.function.with_constant(value, op)
    }

    pub fn bounds(&self, value: Value) -> Option<Bounds> {
        self.ranges.bounds(self.function, value)
    }

    pub fn is_non_negative(&self, value: Value) -> bool {
        self.bounds(value).is_some_and(Bounds::is_non_negative)
    }

    pub fn possible_ones(&self, value: Value) -> u128 {
        self.bounds(value).map_or(self.ty(value).mask(), |bounds| bounds.possible_ones().into())
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.uses[value] <= 1
    }

    /// The instruction that has already computed this, on every path here.
    pub fn available(&self, expression: &Expression) -> Option<Value> {
        let &(value, block) = self.numbers.get(expression)?;
        self.flow.dominators().dominates(block, self.block).then_some(value)
    }

    pub fn make(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = self.function.create(op, ty, args, self.loc);
        self.visit_pure(inst)
    }

    pub fn bits_like(&mut self, value: Value, bits: u128) -> Value {
        self.function.bits(self.ty(value), bits)
    }

    pub fn truth(&mut self, holds: bool) -> Value {
        self.function.bits(Type::I1, holds.into())
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.make(Op::Binary(op), self.ty(left), &[left, right])
    }

    pub fn binary_const(&mut self, op: BinaryOp, left: Value, right: u128) -> Value {
        let right = self.bits_like(left, right);
        self.binary(op, left, right)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.bits_like(value, 0);
        self.binary(BinaryOp::Sub, zero, value)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_const(BinaryOp::Xor, value, u128::MAX)
    }

    pub fn compare(&mut self, cond: Cond, left: Value, right: Value) -> Value {
        self.make(Op::Compare(cond), Type::I1, &[left, right])
    }

    pub fn compare_const(&mut self, cond: Cond, left: Value, right: u128) -> Value {
        let right = self.bits_like(left, right);
        self.compare(cond, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.make(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Truncates, leaves, or extends by `extension`.
    pub fn resize(&mut self, value: Value, to: Type, extension: CastOp) -> Value {
        match self.ty(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.make(Op::Cast(CastOp::Trunc), to, &[value]),
            std::cmp::Ordering::Less => self.make(Op::Cast(extension), to, &[value]),
        }
    }
}
