//! Rules for extensions, truncations and bit casts.

use super::Combiner;
use crate::analysis::Shape;
use crate::ir::BinaryOp::{Add, And, Mul, Or, Sub, Xor};
use crate::ir::CastOp::{self, Bitcast, SExt, Trunc, ZExt};
use crate::ir::{Type, Value};

impl Combiner<'_> {
    pub(super) fn simplify_cast(&mut self, op: CastOp, value: Value, to: Type) -> Option<Value> {
        match (op, self.shape(value)) {
            (ZExt | SExt | Trunc, Shape::Cast(ZExt, source)) => Some(self.resize(source, to, ZExt)),
            (SExt | Trunc, Shape::Cast(SExt, source)) | (Trunc, Shape::Cast(Trunc, source)) => {
                Some(self.resize(source, to, SExt))
            }
            (ZExt | SExt, Shape::Cast(Trunc, source))
                if self.bounds(source)?.fits(self.ty(value), op == SExt) =>
            {
                Some(self.resize(source, to, op))
            }
            (Bitcast, Shape::Cast(Bitcast, source)) => Some(source),
            (Trunc, _) => self.simplify_truncation(value, to),
            _ => None,
        }
    }

    fn simplify_truncation(&mut self, value: Value, to: Type) -> Option<Value> {
        if let Some(source) = self.without_unseen_bits(value, to.mask()) {
            return Some(self.resize(source, to, ZExt));
        }
        let Shape::Binary(op @ (Add | Sub | Mul | And | Or | Xor), left, right) = self.shape(value)
        else {
            return None;
        };
        // Arithmetic narrower than `int` is no faster, and most targets must extend its result
        // again.
        let pays = to >= Type::I32 && self.has_one_use(value);
        let truncates_freely = |operand: Value| match self.shape(operand) {
            Shape::Cast(ZExt | SExt, source) => self.ty(source) <= to,
            shape => matches!(shape, Shape::Const(_)) && self.ty(value) > self.function.word,
        };
        if !pays || !(truncates_freely(left) || truncates_freely(right)) {
            return None;
        }
        let (left, right) = (self.resize(left, to, ZExt), self.resize(right, to, ZExt));
        Some(self.binary(op, left, right))
    }
}
