//! Says some scalar computations in another way, for which lanes need fewer instructions.
//!
//! ```text
//! d = a - b; d < 0 ? -d : d    =>    max(a, b) - min(a, b)    in the lanes of `a` and `b`
//! a > b ? a - b : 0            =>    max(a, b) - b
//! x < 0 ? -x : x               =>    max(x, -x)
//! x / 4                        =>    (x + (x < 0 ? 3 : 0)) >> 2
//! ```

use kjit_midend::analysis::Shape;
use kjit_midend::ir::BinaryOp::{self, *};
use kjit_midend::ir::{CastOp, Cond, Function, Op, Type, Value};

use super::body::Body;

pub fn respell(function: &mut Function, body: &mut Body) {
    for value in body.values() {
        let mut speller = Speller { function, body };
        let better = match speller.shape(value) {
            Shape::Select(when, a, b) if speller.function.ty(value).is_int() => {
                speller.magnitude(when, a, b).or_else(|| speller.difference(when, a, b))
            }
            Shape::Binary(op @ (SDiv | SRem), dividend, divisor) => {
                speller.shifted_quotient(op, dividend, divisor)
            }
            _ => None,
        };
        better.into_iter().for_each(|better| body.replace(value, better));
    }
}

struct Speller<'a> {
    function: &'a mut Function,
    body: &'a mut Body,
}

impl Speller<'_> {
    fn shape(&self, value: Value) -> Shape {
        Shape::of(self.function, value)
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.body.binary(self.function, op, a, b)
    }

    fn by_constant(&mut self, op: BinaryOp, a: Value, number: u32) -> Value {
        let b = self.function.bits(self.function.ty(a), number.into());
        self.binary(op, a, b)
    }

    fn are_opposite(&self, a: Value, b: Value) -> bool {
        let [of_a, of_b] = [a, b].map(|side| self.shape(side).operands(Sub));
        let negates = |(zero, value), other| self.shape(zero) == Shape::Const(0) && value == other;
        of_a.is_some_and(|(p, q)| negates((p, q), b) || of_b == Some((q, p)))
            || of_b.is_some_and(|operands| negates(operands, a))
    }

    /// The sources of a difference of two values that were extended alike, and with which sign.
    fn narrow_operands(&self, difference: Value) -> Option<(Value, Value, bool)> {
        let (p, q) = self.shape(difference).operands(Sub)?;
        let [Shape::Cast(op, a), Shape::Cast(same, b)] = [p, q].map(|side| self.shape(side)) else {
            return None;
        };
        let (ty, extends) = (self.function.ty(a), matches!(op, CastOp::ZExt | CastOp::SExt));
        (extends && op == same && ty == self.function.ty(b) && ty != Type::I1).then_some((
            a,
            b,
            op == CastOp::SExt,
        ))
    }

    fn magnitude(&mut self, when: Value, a: Value, b: Value) -> Option<Value> {
        let Shape::Compare(cond, tested, limit) = self.shape(when) else { return None };
        // At zero either arm will do.
        let (plain, negated) = match (cond, self.function.signed_constant(limit)?) {
            (Cond::Sgt, -1 | 0) => (a, b),
            (Cond::Slt, 0 | 1) => (b, a),
            _ => return None,
        };
        let ty = self.function.ty(plain);
        if tested != plain || ty == Type::I1 || !self.are_opposite(plain, negated) {
            return None;
        }
        match self.narrow_operands(plain) {
            Some(operands) => Some(self.distance(operands, false, ty)),
            // The machine has no maximum of 64-bit lanes.
            None => (ty != Type::I64).then(|| self.binary(SMax, plain, negated)),
        }
    }

    fn difference(&mut self, when: Value, a: Value, b: Value) -> Option<Value> {
        let Shape::Compare(cond, left, right) = self.shape(when) else { return None };
        let (high, low) = match cond.unsigned() {
            Cond::Ugt | Cond::Uge => (left, right),
            Cond::Ult | Cond::Ule => (right, left),
            _ => return None,
        };
        if matches!(self.function.ty(high), Type::I1 | Type::I64) {
            return None;
        }
        // Each arm is taken when its own left operand is the greater, and at equality both are 0.
        let arms = [(a, b, high, low), (b, a, low, high)];
        let (operands, other) = arms.into_iter().find_map(|(arm, other, high, low)| {
            let operands = (high, low, cond.is_signed());
            let subtracts = self.shape(arm).operands(Sub) == Some((high, low))
                || self.narrow_operands(arm) == Some(operands);
            let fits = self.shape(other) == Shape::Const(0) || self.are_opposite(arm, other);
            (subtracts && fits).then_some((operands, other))
        })?;
        Some(self.distance(operands, self.shape(other) == Shape::Const(0), self.function.ty(a)))
    }

    /// How far apart two numbers are, or how far the first is above the second. Without a sign,
    /// that fits their own type.
    fn distance(&mut self, (a, b, signed): (Value, Value, bool), above: bool, ty: Type) -> Value {
        let (max, min) = if signed { (SMax, SMin) } else { (UMax, UMin) };
        let (high, low) = (self.binary(max, a, b), if above { b } else { self.binary(min, a, b) });
        let distance = self.binary(Sub, high, low);
        match self.function.ty(distance) == ty {
            true => distance,
            false => self.body.make(self.function, Op::Cast(CastOp::ZExt), ty, &[distance]),
        }
    }

    fn shifted_quotient(&mut self, op: BinaryOp, dividend: Value, divisor: Value) -> Option<Value> {
        let divisor = u64::try_from(self.function.signed_constant(divisor)?).ok()?;
        let count = (divisor > 1 && divisor.is_power_of_two()).then(|| divisor.ilog2())?;
        let bits = self.function.ty(dividend).bits();
        let sign = self.by_constant(AShr, dividend, bits - 1);
        let bias = self.by_constant(LShr, sign, bits - count);
        let biased = self.binary(Add, dividend, bias);
        let quotient = self.by_constant(AShr, biased, count);
        if op == SDiv {
            return Some(quotient);
        }
        let multiple = self.by_constant(Shl, quotient, count);
        Some(self.binary(Sub, dividend, multiple))
    }
}
