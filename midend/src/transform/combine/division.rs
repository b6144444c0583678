//! Rules for division and remainder. A new division takes the place, and so the location, of the
//! old one.

use super::Combiner;
use crate::analysis::{Expression, Shape};
use crate::ir::BinaryOp::{self, Add, And, LShr, Mul, SDiv, SRem, Shl, Sub, UDiv, URem};
use crate::ir::CastOp::{SExt, ZExt};
use crate::ir::{Type, Value};
use crate::target::Operation;

impl Combiner<'_> {
    pub(super) fn simplify_division(
        &mut self,
        op: BinaryOp,
        dividend: Value,
        divisor: Value,
    ) -> Option<Value> {
        let ty = self.ty(dividend);
        match (op, self.constant(divisor)) {
            _ if self.context.as_written => return None,
            (_, Some(0)) => return None,
            (UDiv | SDiv, Some(1)) => return Some(dividend),
            (SDiv, Some(bits)) if bits == ty.mask() => return Some(self.negate(dividend)),
            (SRem, Some(bits)) if bits == 1 || bits == ty.mask() => {
                return Some(self.bits_like(dividend, 0));
            }
            (UDiv, _) if let Some(count) = self.exact_log2(divisor) => {
                return Some(self.binary(LShr, dividend, count));
            }
            (URem, _) if self.exact_log2(divisor).is_some() => {
                let mask = self.binary_const(Add, divisor, u128::MAX);
                return Some(self.binary(And, dividend, mask));
            }
            _ => {}
        }
        self.drop_sign(op, dividend, divisor).or_else(|| self.narrow(op, dividend, divisor))
    }

    /// The shift count that makes a power of two.
    fn exact_log2(&mut self, value: Value) -> Option<Value> {
        match self.shape(value) {
            Shape::Const(bits) if bits.is_power_of_two() => {
                Some(self.bits_like(value, bits.ilog2().into()))
            }
            Shape::Binary(Shl, one, count) if self.constant(one) == Some(1) => Some(count),
            Shape::Cast(ZExt, narrow) => {
                let count = self.exact_log2(narrow)?;
                let count = self.binary_const(And, count, (self.ty(narrow).bits() - 1).into());
                Some(self.resize(count, self.ty(value), ZExt))
            }
            _ => None,
        }
    }

    /// A forbidden division keeps its sign, so that its refusal names the helper that the source
    /// asks for.
    fn drop_sign(&mut self, op: BinaryOp, dividend: Value, divisor: Value) -> Option<Value> {
        let unsigned = match op {
            SDiv => UDiv,
            SRem => URem,
            _ => return None,
        };
        let ty = self.ty(dividend);
        let permitted = || {
            self.constant(divisor).is_some()
                || self.operands(divisor, Shl).is_some_and(|(one, _)| self.constant(one) == Some(1))
                || self.context.permits(Operation::Binary(unsigned, ty))
                || [dividend, divisor].iter().all(|&operand| self.fits(operand, Type::I32, false))
        };
        (self.is_non_negative(dividend) && self.is_non_negative(divisor) && permitted())
            .then(|| self.binary(unsigned, dividend, divisor))
    }

    fn narrow(&mut self, op: BinaryOp, dividend: Value, divisor: Value) -> Option<Value> {
        let ty = self.ty(dividend);
        let half = Type::int(ty.bits() / 2).filter(|&half| half >= Type::I32)?;
        let signed = matches!(op, SDiv | SRem);
        let may_overflow = || {
            self.bounds(dividend)
                .is_none_or(|bounds| i128::from(bounds.smin) == half.signed(half.sign_bit()))
                && self
                    .bounds(divisor)
                    .is_none_or(|bounds| (bounds.smin..=bounds.smax).contains(&-1))
        };
        if !self.fits(dividend, half, signed)
            || !self.fits(divisor, half, signed)
            || (op == SDiv && may_overflow())
        {
            return None;
        }
        if self.constant(divisor).is_none() && !self.context.permits(Operation::Binary(op, half)) {
            return None;
        }
        let (dividend, divisor) =
            (self.resize(dividend, half, ZExt), self.resize(divisor, half, ZExt));
        let result = self.binary(op, dividend, divisor);
        Some(self.resize(result, ty, if signed { SExt } else { ZExt }))
    }

    fn fits(&self, value: Value, ty: Type, signed: bool) -> bool {
        match (self.bounds(value), self.shape(value)) {
            (Some(bounds), _) => bounds.fits(ty, signed),
            (_, Shape::Cast(op @ (ZExt | SExt), source)) => {
                self.ty(source) <= ty && signed == (op == SExt)
            }
            (_, Shape::Const(bits)) => bits <= ty.mask() >> u32::from(signed),
            _ => false,
        }
    }

    /// A remainder whose quotient is at hand costs a multiplication.
    pub(super) fn remainder_from_quotient(
        &mut self,
        op: BinaryOp,
        dividend: Value,
        divisor: Value,
    ) -> Option<Value> {
        let division = if op == URem { UDiv } else { SDiv };
        let quotient =
            self.available(&Expression::binary(division, self.ty(dividend), dividend, divisor))?;
        let multiple = self.binary(Mul, quotient, divisor);
        Some(self.binary(Sub, dividend, multiple))
    }
}
