//! The conversions and operators of complex numbers (C11 6.3.1.6 to 6.3.1.8), on their two parts.
//!
//! As under gcc's `-fcx-fortran-rules`, a product or quotient that comes out as NaNs is not turned
//! back into an infinity.

use kjit_midend::ir::Pos;

use super::Typed;
use crate::ast::{BinaryOp as Operator, UnaryOp};
use crate::error::Result;
use crate::sema::tree::ExprId;
use crate::sema::types::Type;

impl Typed {
    /// One side is complex, and the other complex or real.
    pub(super) fn convert_complex(&mut self, value: ExprId, to: Type, pos: Pos) -> ExprId {
        let mut first = Vec::new();
        let mut parts = self.split(value, &mut first);
        if !self.types.is_complex(to) {
            let real = self.convert_at(parts[0], to, pos);
            return self.sequence(first, real);
        }
        parts.resize(2, self.constant(Type::INT, 0, pos));
        self.join(to, &parts, first, pos)
    }

    /// The usual arithmetic conversions, of two types of which one is complex.
    pub(super) fn common_complex(&mut self, a: Type, b: Type) -> Type {
        let [a, b] = [a, b].map(|ty| self.types.lanes(ty).map_or(ty, |(part, _)| part));
        let promoted = self.types.common(self.types.promoted(a), self.types.promoted(b));
        self.types.complex_of(if a == b { a } else { promoted })
    }

    /// `__real__` or `__imag__`, which also take a real number.
    pub fn complex_part(&mut self, operand: ExprId, imaginary: bool, pos: Pos) -> Result<ExprId> {
        match self.ty(operand) {
            ty if self.types.is_complex(ty) && self.tree.is_lvalue(operand) => {
                Ok(self.lane(operand, imaginary.into(), pos))
            }
            ty if self.types.is_arithmetic(ty) && !imaginary => Ok(operand),
            ty if self.types.is_real_or_complex(ty) => {
                let (value, mut first) = (self.rvalue(operand)?, Vec::new());
                let part = self.split(value, &mut first).get(usize::from(imaginary)).copied();
                let part = part.unwrap_or_else(|| self.constant_like(value, 0));
                Ok(self.sequence(first, part))
            }
            ty => self.fail(pos, format!("`{}` has no real or imaginary part", self.spell(ty))),
        }
    }

    /// What an imaginary constant such as `2i` stands for.
    pub fn imaginary(&mut self, magnitude: ExprId, pos: Pos) -> ExprId {
        let (ty, zero) =
            (self.types.complex_of(self.ty(magnitude)), self.constant_like(magnitude, 0));
        self.join(ty, &[zero, magnitude], Vec::new(), pos)
    }

    pub(super) fn conjugate(&mut self, value: ExprId, pos: Pos) -> Result<ExprId> {
        let mut first = Vec::new();
        let mut parts = self.split(value, &mut first);
        parts[1] = self.arithmetic_unary(UnaryOp::Minus, parts[1], pos)?;
        Ok(self.join(self.ty(value), &parts, first, pos))
    }

    /// `None` if the operator does not take complex operands.
    pub(super) fn operate_on_complex(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Option<ExprId> {
        use Operator::*;
        let ty = self.common_complex(self.ty(left), self.ty(right));
        let (part, _) = self.types.lanes(ty)?;
        let mut first = Vec::new();
        // A real operand keeps its one part: `2 * z` must not add `0 * inf` to anything.
        let [left, right] = [left, right].map(|operand| {
            let parts = self.split(operand, &mut first);
            Vec::from_iter(parts.into_iter().map(|value| self.convert(value, part)))
        });
        let zero = self.constant(part, 0, pos);
        let (a, b, c, d) = (left[0], left.get(1).copied(), right[0], right.get(1).copied());
        let mut apply = |operator, left, right| self.operate_on_numbers(operator, left, right, pos);
        let parts = match (operator, b, d) {
            (Eq | Ne, ..) => {
                let real = apply(operator, a, c)?;
                let imaginary = apply(operator, b.unwrap_or(zero), d.unwrap_or(zero))?;
                let holds = self.logical(operator == Eq, real, imaginary, pos);
                return Some(self.sequence(first, holds));
            }
            (Add | Sub, Some(b), Some(d)) => [apply(operator, a, c)?, apply(operator, b, d)?],
            (Add | Sub, Some(only), None) | (Add, None, Some(only)) => {
                [apply(operator, a, c)?, only]
            }
            (Sub, None, Some(d)) => {
                [apply(Sub, a, c)?, self.arithmetic_unary(UnaryOp::Minus, d, pos).ok()?]
            }
            (Mul | Div, Some(b), None) => [apply(operator, a, c)?, apply(operator, b, c)?],
            (Mul, None, Some(d)) => [apply(Mul, a, c)?, apply(Mul, a, d)?],
            (Mul, Some(b), Some(d)) => {
                let (ac, bd, ad, bc) =
                    (apply(Mul, a, c)?, apply(Mul, b, d)?, apply(Mul, a, d)?, apply(Mul, b, c)?);
                [apply(Sub, ac, bd)?, apply(Add, ad, bc)?]
            }
            (Div, _, Some(d)) => self.quotient([a, b.unwrap_or(zero), c, d], &mut first, pos)?,
            _ => return None,
        };
        Some(self.join(ty, &parts, first, pos))
    }

    /// `(a + bi) / (c + di)` by Smith's method, which divides through by the larger of `c` and `d`
    /// so that no square overflows. gcc takes the same steps for integers.
    fn quotient(
        &mut self,
        [a, b, c, d]: [ExprId; 4],
        first: &mut Vec<ExprId>,
        pos: Pos,
    ) -> Option<[ExprId; 2]> {
        use Operator::*;
        let mut magnitude = |value| {
            let zero = self.constant_like(value, 0);
            let is_negative = self.operate_on_numbers(Lt, value, zero, pos)?;
            let (negated, value) =
                (self.operate_on_numbers(Sub, zero, value, pos)?, self.promote(value));
            Some(self.conditional(is_negative, negated, value, pos))
        };
        let (real, imaginary) = (magnitude(c)?, magnitude(d)?);
        let swaps = self.operate_on_numbers(Lt, real, imaginary, pos)?;
        let swaps = self.share(swaps, first);
        // Exchanging the parts of both numbers conjugates the quotient.
        let [a, b, c, d] = [(b, a), (a, b), (d, c), (c, d)].map(|(then, otherwise)| {
            let chosen = self.conditional(swaps, then, otherwise, pos);
            self.share(chosen, first)
        });
        let mut apply = |operator, left, right| {
            let result = self.operate_on_numbers(operator, left, right, pos)?;
            Some(self.share(result, first))
        };
        let ratio = apply(Div, d, c)?;
        let (ar, br, dr) = (apply(Mul, a, ratio)?, apply(Mul, b, ratio)?, apply(Mul, d, ratio)?);
        let (divisor, real) = (apply(Add, dr, c)?, apply(Add, br, a)?);
        let (real, swapped, straight) =
            (apply(Div, real, divisor)?, apply(Sub, ar, b)?, apply(Sub, b, ar)?);
        let imaginary = self.conditional(swaps, swapped, straight, pos);
        Some([real, self.operate_on_numbers(Div, imaginary, divisor, pos)?])
    }
}
