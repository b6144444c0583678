//! Rules that recognise what the machine does in fewer instructions than C can say.

use super::Combiner;
use crate::analysis::Shape;
use crate::ir::BinaryOp::{self, Add, And, LShr, Or, RotateLeft, SRem, Shl, Sub, URem, Xor};
use crate::ir::CastOp::{SExt, Trunc, ZExt};
use crate::ir::{Cond, Type, Value};

impl Combiner<'_> {
    pub(super) fn find_idiom(&mut self, inst: Value) -> Option<Value> {
        let ty = self.ty(inst);
        match self.shape(inst) {
            Shape::Binary(op @ (And | Or), left, right) if ty == Type::I1 => {
                self.range_test(op, left, right)
            }
            Shape::Binary(op @ (Or | Xor | Add), left, right) => {
                self.rotation(op, left, right).or_else(|| self.rotation(op, right, left))
            }
            Shape::Binary(op @ (URem | SRem), dividend, divisor) => {
                self.remainder_from_quotient(op, dividend, divisor)
            }
            Shape::Cast(SExt, source) if self.is_non_negative(source) => {
                Some(self.resize(source, ty, ZExt))
            }
            Shape::Compare(cond @ (Cond::Eq | Cond::Ne), value, zero)
                if self.constant(zero) == Some(0) =>
            {
                self.zero_test(cond, value)
            }
            _ => None,
        }
    }

    fn rotation(&mut self, op: BinaryOp, high: Value, low: Value) -> Option<Value> {
        let ((value, up), (same, down)) = (self.operands(high, Shl)?, self.operands(low, LShr)?);
        let width = u128::from(self.ty(value).bits());
        if value != same || self.ty(value) > self.function.word {
            return None;
        }
        let is_complement = |count: Value, other: Value| {
            self.operands(self.bare_count(count, width), Sub).is_some_and(|(whole, part)| {
                self.constant(whole).is_some_and(|whole| whole % width == 0)
                    && self.bare_count(part, width) == self.bare_count(other, width)
            })
        };
        let rotates = match (self.constant(up), self.constant(down)) {
            (Some(up), Some(down)) => up != 0 && down != 0 && up.checked_add(down) == Some(width),
            // With a count of zero the halves are the same, and only `or` leaves that unchanged.
            _ => op == Or && (is_complement(up, down) || is_complement(down, up)),
        };
        rotates.then(|| self.binary(RotateLeft, value, up))
    }

    /// Looks through the casts and masks that leave a count the same modulo the width.
    fn bare_count(&self, mut count: Value, width: u128) -> Value {
        for _ in 0..4 {
            count = match self.shape(count) {
                Shape::Cast(ZExt | SExt | Trunc, source) if self.ty(source) != Type::I1 => source,
                _ => self.without_unseen_bits(count, width - 1).unwrap_or(count),
            };
        }
        count
    }

    /// Joins two tests of one value against constants, such as `c >= '0' && c <= '9'`, into one.
    fn range_test(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let (value, first, length) = self.passing_range(left, op == And)?;
        let (same, other_first, other_length) = self.passing_range(right, op == And)?;
        let mask = self.ty(value).mask();
        // Counted from `first`, the other range either lies in one piece or wraps round to cover
        // the start.
        let start = other_first.wrapping_sub(first) & mask;
        let end = start + other_length;
        let (start, end) = match end.checked_sub(mask + 1) {
            _ if value != same => return None,
            None | Some(0) => (start, end.min(length)),
            Some(wrapped) if start >= length => (0, wrapped.min(length)),
            Some(_) => return None,
        };
        let distance = self.binary_const(Add, value, (first + start).wrapping_neg());
        Some(self.compare_const(
            if op == And { Cond::Ult } else { Cond::Uge },
            distance,
            end.saturating_sub(start),
        ))
    }

    /// The value that a condition tests, and the first and the number of its values that make the
    /// condition `holds`.
    fn passing_range(&self, condition: Value, holds: bool) -> Option<(Value, u128, u128)> {
        let Shape::Compare(cond, value, limit) = self.shape(condition) else { return None };
        let (ty, limit) = (self.ty(value), self.constant(limit)?);
        let lowest = if cond.is_signed() { ty.sign_bit() } else { 0 };
        let (first, end) = match if holds { cond } else { cond.negated() } {
            _ if ty == Type::I128 || ty == Type::I1 => return None,
            Cond::Eq => (limit, limit + 1),
            Cond::Ne => (limit + 1, limit),
            Cond::Ult | Cond::Slt => (lowest, limit),
            Cond::Ule | Cond::Sle => (lowest, limit + 1),
            Cond::Ugt | Cond::Sgt => (limit + 1, lowest),
            Cond::Uge | Cond::Sge => (limit, lowest),
        };
        let length = end.wrapping_sub(first) & ty.mask();
        let (value, offset) = self.with_constant(value, Add).unwrap_or((value, 0));
        (length != 0).then_some((value, first.wrapping_sub(offset) & ty.mask(), length))
    }

    fn zero_test(&mut self, cond: Cond, value: Value) -> Option<Value> {
        let Shape::Binary(op, left, right) = self.shape(value) else { return None };
        let (ty, bits) =
            (self.ty(value), self.constant(right).filter(|_| self.has_one_use(value))?);
        let masked = match op {
            SRem if bits.is_power_of_two() => self.binary_const(And, left, bits - 1),
            And => {
                let (source, count) = self
                    .with_constant(left, LShr)
                    .filter(|&(_, count)| count < ty.bits().into())?;
                let mask = bits << count & ty.mask();
                (mask <= i32::MAX as u128).then(|| self.binary_const(And, source, mask))?
            }
            _ => return None,
        };
        Some(self.compare_const(cond, masked, 0))
    }
}
