//! `__builtin_add_overflow` and its relatives, for any mix of integer types, and never by a
//! division.
//!
//! The exact result is computed as two words, each as wide as the widest of the three types. It has
//! overflowed if narrowing it to the result's type and widening it again changes either word.

use kjit_midend::ir::{BinaryOp, Cond, Pos};

use super::Use;
use crate::sema::tree::ExprId;
use crate::sema::types::{Rank, Type};
use crate::sema::{Result, Sema};

/// A number as two unsigned words. Each may be used more than once.
#[derive(Clone, Copy)]
struct Wide {
    low: ExprId,
    /// `None` for zero.
    high: Option<ExprId>,
}

/// Splits `saddl` into the operation and the type that the name fixes, if it does.
fn parse(name: &str) -> Option<(BinaryOp, Option<Type>)> {
    let operations = [("add", BinaryOp::Add), ("sub", BinaryOp::Sub), ("mul", BinaryOp::Mul)];
    let (op, (sign, longs)) =
        operations.into_iter().find_map(|(word, op)| Some((op, name.split_once(word)?)))?;
    let rank = [Rank::Int, Rank::Long, Rank::LongLong]
        [["", "l", "ll"].iter().position(|&suffix| suffix == longs)?];
    match sign {
        "" if longs.is_empty() => Some((op, None)),
        "s" | "u" => Some((op, Some(Type::integer(rank, sign == "s")))),
        _ => None,
    }
}

impl Sema {
    pub(super) fn overflow_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        let Some((stem, suffix @ ("" | "_p"))) = call.name.split_once("_overflow") else {
            return Ok(None);
        };
        let Some((op, fixed)) = parse(stem) else { return Ok(None) };
        let ([left, right, third], pos) = (self.arguments(call)?, call.pos);
        let mut operand = |operand| match fixed {
            Some(ty) => self.argument_as(operand, ty),
            None => self.integer_operand(operand, "an operand of an overflow builtin"),
        };
        let (left, right) = (operand(left)?, operand(right)?);
        let third = self.expr(third)?;
        let field = self.tree.bit_field(third);
        let third = self.rvalue(third)?;
        let stores = suffix.is_empty();
        let result = if stores { self.types.pointee(self.ty(third)) } else { Some(self.ty(third)) };
        let Some(result) =
            result.filter(|&ty| self.types.is_integer(ty) && !self.types.is_bool(ty))
        else {
            let wanted = if stores { "point to" } else { "be" };
            return self.fail(
                third,
                format!("the last argument of `{}` must {wanted} an integer", call.written),
            );
        };

        let bits = [self.ty(left), self.ty(right), result]
            .map(|ty| self.types.bits(ty))
            .into_iter()
            .fold(32, u32::max);
        let word = self.types.integer_of_size((bits / 8).into(), false).unwrap_or(Type::ULONG_LONG);
        let mut first = Vec::new();
        let (left, right) =
            (self.widen(left, word, &mut first), self.widen(right, word, &mut first));
        let exact = self.wide_operation(op, left, right, &mut first, pos);
        let mut narrowed = self.convert(exact.low, result);
        if let Some(field) = field {
            let spare = (self.types.bits(result) - u32::from(field.width)).into();
            let down = if self.types.is_signed(result) { BinaryOp::AShr } else { BinaryOp::LShr };
            narrowed = self.binary_const(BinaryOp::Shl, narrowed, spare, pos);
            narrowed = self.binary_const(down, narrowed, spare, pos);
        }
        let narrowed = self.share(narrowed, &mut first);
        if stores {
            let target = self.deref(third, result, pos);
            first.push(self.assign(target, narrowed, pos));
        } else if self.has_side_effects(third) {
            first.push(third);
        }
        let kept = self.widen(narrowed, word, &mut first);
        let overflowed = self.differ(exact, kept, pos);
        Ok(Some(self.sequence(first, overflowed)))
    }

    fn widen(&mut self, value: ExprId, word: Type, first: &mut Vec<ExprId>) -> Wide {
        let is_signed = self.types.is_signed(self.ty(value));
        let low = self.convert(value, word);
        let low = self.share(low, first);
        Wide { low, high: is_signed.then(|| self.sign_mask(low, self.tree[value].pos)) }
    }

    fn wide_operation(
        &mut self,
        op: BinaryOp,
        left: Wide,
        right: Wide,
        first: &mut Vec<ExprId>,
        pos: Pos,
    ) -> Wide {
        let word = self.ty(left.low);
        let low = self.binary(op, left.low, right.low, pos);
        let low = self.share(low, first);
        if op == BinaryOp::Mul {
            return Wide { low, high: Some(self.high_product(left, right, first, pos)) };
        }
        let (smaller, larger) =
            if op == BinaryOp::Add { (low, left.low) } else { (left.low, right.low) };
        let carry = self.compare(Cond::Ult, smaller, larger, pos);
        let carry = self.convert(carry, word);
        let start = left.high.unwrap_or_else(|| self.constant(word, 0, pos));
        let high = right
            .high
            .into_iter()
            .chain([carry])
            .fold(start, |high, term| self.binary(op, high, term, pos));
        Wide { low, high: Some(high) }
    }

    fn high_product(
        &mut self,
        left: Wide,
        right: Wide,
        first: &mut Vec<ExprId>,
        pos: Pos,
    ) -> ExprId {
        let mut high = match self.types.bits(self.ty(left.low)) {
            128 => self.high_product_by_halves(left.low, right.low, first, pos),
            _ if left.high.is_some() && right.high.is_some() => {
                return self.binary(BinaryOp::SMulHigh, left.low, right.low, pos);
            }
            _ => self.binary(BinaryOp::UMulHigh, left.low, right.low, pos),
        };
        // A negative factor, read as unsigned, adds the other factor to the high word.
        for (signs, other) in [(left.high, right.low), (right.high, left.low)] {
            if let Some(signs) = signs {
                let excess = self.binary(BinaryOp::And, signs, other, pos);
                high = self.binary(BinaryOp::Sub, high, excess, pos);
            }
        }
        high
    }

    fn high_product_by_halves(
        &mut self,
        left: ExprId,
        right: ExprId,
        first: &mut Vec<ExprId>,
        pos: Pos,
    ) -> ExprId {
        let halves = |sema: &mut Sema, value| {
            (
                sema.binary_const(BinaryOp::And, value, u64::MAX.into(), pos),
                sema.binary_const(BinaryOp::LShr, value, 64, pos),
            )
        };
        let multiply_add = |sema: &mut Sema, a, b, addend| {
            let product = sema.binary(BinaryOp::Mul, a, b, pos);
            sema.binary(BinaryOp::Add, product, addend, pos)
        };
        let ((a_low, a_high), (b_low, b_high)) = (halves(self, left), halves(self, right));
        let bottom = self.binary(BinaryOp::Mul, a_low, b_low, pos);
        let (_, carry) = halves(self, bottom);
        let middle = multiply_add(self, a_high, b_low, carry);
        let middle = self.share(middle, first);
        let (middle_low, middle_high) = halves(self, middle);
        let other_middle = multiply_add(self, a_low, b_high, middle_low);
        let (_, carry) = halves(self, other_middle);
        let top = multiply_add(self, a_high, b_high, middle_high);
        self.binary(BinaryOp::Add, top, carry, pos)
    }

    fn differ(&mut self, a: Wide, b: Wide, pos: Pos) -> ExprId {
        let zero = self.constant_like(a.low, 0);
        let low = self.binary(BinaryOp::Xor, a.low, b.low, pos);
        let high = self.binary(BinaryOp::Xor, a.high.unwrap_or(zero), b.high.unwrap_or(zero), pos);
        let either = self.binary(BinaryOp::Or, low, high, pos);
        self.convert(either, Type::BOOL)
    }
}
