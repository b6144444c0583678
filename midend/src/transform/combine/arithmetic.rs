//! Rules for addition, subtraction and multiplication.

use super::Combiner;
use crate::analysis::Shape;
use crate::ir::BinaryOp::{self, Add, Mul, Shl, Sub, Xor};
use crate::ir::Value;

impl Combiner<'_> {
    pub(super) fn simplify_add(&mut self, left: Value, right: Value) -> Option<Value> {
        if let Some(addend) = self.constant(right) {
            return self.add_constant(left, addend);
        }
        if left == right {
            return Some(self.binary_const(Shl, left, 1));
        }
        for (this, other) in [(left, right), (right, left)] {
            if let Some((minuend, subtrahend)) = self.operands(this, Sub) {
                if subtrahend == other {
                    return Some(minuend);
                }
                if self.constant(minuend) == Some(0) {
                    return Some(self.binary(Sub, other, subtrahend));
                }
            }
            if let Some((value, offset)) = self.movable_offset(this) {
                let sum = if this == left {
                    self.binary(Add, value, other)
                } else {
                    self.binary(Add, other, value)
                };
                return Some(self.binary_const(Add, sum, offset));
            }
        }
        None
    }

    fn add_constant(&mut self, value: Value, addend: u128) -> Option<Value> {
        if addend == 0 {
            return Some(value);
        }
        let (start, subtrahend) = match self.shape(value) {
            Shape::Binary(Sub, start, subtrahend) => (self.constant(start)?, subtrahend),
            Shape::Binary(Xor, inverted, ones)
                if self.constant(ones) == Some(self.ty(value).mask()) =>
            {
                (u128::MAX, inverted)
            }
            _ => return None,
        };
        let start = self.bits_like(value, start.wrapping_add(addend));
        Some(self.binary(Sub, start, subtrahend))
    }

    pub(super) fn simplify_sub(&mut self, left: Value, right: Value) -> Option<Value> {
        if let Some(subtrahend) = self.constant(right) {
            return Some(self.binary_const(Add, left, subtrahend.wrapping_neg()));
        }
        if left == right {
            return Some(self.bits_like(left, 0));
        }
        match (self.shape(left), self.shape(right)) {
            (Shape::Binary(Add, a, b), _) if a == right || b == right => {
                return Some(if a == right { b } else { a });
            }
            (_, Shape::Binary(Add, a, b)) if a == left || b == left => {
                return Some(self.negate(if a == left { b } else { a }));
            }
            (Shape::Binary(Add, a, b), Shape::Binary(Add, c, d)) if a == c => {
                return Some(self.binary(Sub, b, d));
            }
            (Shape::Binary(Sub, a, b), _) if a == right => return Some(self.negate(b)),
            (_, Shape::Binary(Sub, a, b)) if a == left => return Some(b),
            (_, Shape::Binary(Sub, a, b)) if self.constant(a) == Some(0) => {
                return Some(self.binary(Add, left, b));
            }
            (Shape::Const(0), Shape::Binary(Sub, a, b)) => return Some(self.binary(Sub, b, a)),
            _ => {}
        }
        let (left, right, offset) = match (self.movable_offset(left), self.movable_offset(right)) {
            (Some((left, offset)), _) => (left, right, offset),
            (_, Some((right, offset))) => (left, right, offset.wrapping_neg()),
            _ => return None,
        };
        let difference = self.binary(Sub, left, right);
        Some(self.binary_const(Add, difference, offset))
    }

    pub(super) fn simplify_mul(&mut self, left: Value, right: Value) -> Option<Value> {
        let factor = self.constant(right)?;
        if factor == 0 {
            return Some(right);
        }
        if factor.is_power_of_two() {
            return Some(self.binary_const(Shl, left, factor.ilog2().into()));
        }
        if factor == self.ty(left).mask() {
            return Some(self.negate(left));
        }
        if let Some((value, count)) = self.with_constant(left, Shl) {
            return Some(self.binary_const(
                Mul,
                value,
                factor << (count % u128::from(self.ty(left).bits())),
            ));
        }
        self.distribute(Mul, left, right)
    }

    /// Turns `(x + c) * k` into `x * k + c * k`, so that neighbouring elements share a base.
    pub(super) fn distribute(&mut self, op: BinaryOp, sum: Value, scale: Value) -> Option<Value> {
        let (value, offset) = self.movable_offset(sum)?;
        let offset = self.bits_like(sum, offset);
        let (value, offset) = (self.binary(op, value, scale), self.binary(op, offset, scale));
        Some(self.binary(Add, value, offset))
    }

    /// Splits `x + c`, where moving `c` outwards costs nothing: the sum goes, or it is a member of
    /// an object.
    fn movable_offset(&self, sum: Value) -> Option<(Value, u128)> {
        let (value, offset) = self.with_constant(sum, Add)?;
        (self.has_one_use(sum) || self.function[value].op.is_unplaced()).then_some((value, offset))
    }
}
