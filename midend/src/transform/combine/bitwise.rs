//! Rules for `and`, `or`, `xor`, shifts and rotations.

use super::Combiner;
use crate::analysis::Shape;
use crate::ir::BinaryOp::{self, AShr, And, LShr, Mul, Or, RotateLeft, Shl, Xor};
use crate::ir::{CastOp, Type, Value};

impl Combiner<'_> {
    pub(super) fn simplify_logic(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        if left == right {
            return Some(if op == Xor { self.bits_like(left, 0) } else { left });
        }
        if let Some(bits) = self.constant(right) {
            return match op {
                And => self.and_constant(left, bits),
                Or => self.or_constant(left, bits),
                _ => self.xor_constant(left, bits),
            };
        }
        for (this, other) in [(left, right), (right, left)] {
            let Shape::Binary(inner, a, b) = self.shape(this) else { continue };
            match (op, inner) {
                _ if a != other && b != other => {}
                (And, And) | (Or, Or) => return Some(this),
                (And, Or) | (Or, And) => return Some(other),
                (Xor, Xor) => return Some(if a == other { b } else { a }),
                _ => {}
            }
        }
        let (a, b) = (self.widened_condition(left)?, self.widened_condition(right)?);
        let both = self.binary(op, a, b);
        Some(self.resize(both, self.ty(left), CastOp::ZExt))
    }

    fn and_constant(&mut self, value: Value, mask: u128) -> Option<Value> {
        if mask == 0 {
            return Some(self.bits_like(value, 0));
        }
        if self.possible_ones(value) & !mask == 0 {
            return Some(value);
        }
        let source = self.without_unseen_bits(value, mask)?;
        Some(self.binary_const(And, source, mask))
    }

    /// A simpler value that agrees with this one on the bits of `seen`.
    pub fn without_unseen_bits(&self, value: Value, seen: u128) -> Option<Value> {
        // Carries run upwards, so an addend matters to every bit above its own.
        let up_to_highest = u128::MAX >> seen.leading_zeros();
        match self.shape(value) {
            Shape::Binary(Or | Xor, a, b) if self.possible_ones(b) & seen == 0 => Some(a),
            Shape::Binary(Or | Xor, a, b) if self.possible_ones(a) & seen == 0 => Some(b),
            Shape::Binary(BinaryOp::Add, a, b) if self.possible_ones(b) & up_to_highest == 0 => {
                Some(a)
            }
            Shape::Binary(And, a, b) if self.constant(b)? & seen == seen => Some(a),
            _ => None,
        }
    }

    fn or_constant(&mut self, value: Value, bits: u128) -> Option<Value> {
        let known = self.bounds(value).map_or(0, |bounds| bounds.ones.into());
        (bits & !known == 0).then_some(value)
    }

    fn xor_constant(&mut self, value: Value, bits: u128) -> Option<Value> {
        match (bits, self.shape(value), self.widened_condition(value)) {
            (0, ..) => Some(value),
            (1, Shape::Compare(cond, left, right), _) => {
                Some(self.compare(cond.negated(), left, right))
            }
            (1, _, Some(condition)) => {
                let opposite = self.not(condition);
                Some(self.resize(opposite, self.ty(value), CastOp::ZExt))
            }
            _ => None,
        }
    }

    fn widened_condition(&self, value: Value) -> Option<Value> {
        match self.shape(value) {
            Shape::Cast(CastOp::ZExt, condition) if self.ty(condition) == Type::I1 => {
                Some(condition)
            }
            _ => None,
        }
    }

    pub(super) fn simplify_shift(
        &mut self,
        op: BinaryOp,
        value: Value,
        count: Value,
    ) -> Option<Value> {
        let ty = self.ty(value);
        let width = u128::from(ty.bits());
        if self.constant(value) == Some(0) {
            return Some(value);
        }
        let Some(by) = self.constant(count) else {
            let count = self.without_unseen_bits(count, width - 1)?;
            return Some(self.binary(op, value, count));
        };
        if by == 0 {
            return Some(value);
        }
        if by >= width {
            return Some(self.binary_const(op, value, by % width));
        }
        if let Shape::Binary(inner, source, first) = self.shape(value)
            && let Some(first) = self.constant(first)
        {
            match (inner, op) {
                (Mul, Shl) => return Some(self.binary_const(Mul, source, first << by)),
                _ if first >= width => {}
                (Shl, Shl) | (LShr, LShr) if first + by >= width => {
                    return Some(self.bits_like(value, 0));
                }
                (Shl, Shl) | (LShr, LShr) | (RotateLeft, RotateLeft) => {
                    return Some(self.binary_const(op, source, first + by));
                }
                (AShr, AShr) => {
                    return Some(self.binary_const(op, source, (first + by).min(width - 1)));
                }
                (Shl, LShr) if first == by => {
                    return Some(self.binary_const(And, source, ty.mask() >> by));
                }
                (LShr | AShr, Shl) if first == by => {
                    return Some(self.binary_const(And, source, ty.mask() << by));
                }
                _ => {}
            }
        }
        match op {
            Shl => self.distribute(Shl, value, count),
            AShr if self.is_non_negative(value) => Some(self.binary(LShr, value, count)),
            LShr => {
                let source = self.without_unseen_bits(value, ty.mask() >> by << by)?;
                Some(self.binary(LShr, source, count))
            }
            _ => None,
        }
    }
}
