//! The floating builtins that need no library: constants, signs, classes and quiet comparisons.

use kjit_midend::ir::{self, BinaryOp, CastOp, FloatCond, Op, Pos, UnaryOp};

use super::Use;
use crate::sema::tree::ExprId;
use crate::sema::types::Type;
use crate::sema::{Result, Sema};
use crate::syntax::ast;

const SUFFIXES: [(&str, Type); 3] =
    [("", Type::DOUBLE), ("f", Type::FLOAT), ("l", Type::LONG_DOUBLE)];

impl Sema {
    pub(super) fn float_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        for (suffix, ty) in SUFFIXES {
            if let Some(name) = call.name.strip_suffix(suffix)
                && let Some(result) = self.suffixed_builtin(Use { name, ..call }, ty)?
            {
                return Ok(Some(result));
            }
        }
        let conditions: &[FloatCond] = match call.name {
            "isgreater" => &[FloatCond::Gt],
            "isgreaterequal" => &[FloatCond::Ge],
            "isless" => &[FloatCond::Lt],
            "islessequal" => &[FloatCond::Le],
            "islessgreater" => &[FloatCond::Lt, FloatCond::Gt],
            "isunordered" => &[FloatCond::Unordered],
            "fpclassify" => return self.fpclassify(call).map(Some),
            _ => return Ok(None),
        };
        let [left, right] = self.arguments(call)?;
        let (left, right) = (self.float_operand(left)?, self.float_operand(right)?);
        let (left, right) = self.balance(left, right);
        let mut first = Vec::new();
        let (left, right) = (self.share(left, &mut first), self.share(right, &mut first));
        let mut result = self.constant(Type::INT, 0, call.pos);
        for &cond in conditions {
            let holds = self.float_compare(cond, left, right, call.pos);
            result = self.logical(false, result, holds, call.pos);
        }
        Ok(Some(self.sequence(first, result)))
    }

    fn suffixed_builtin(&mut self, call: Use, ty: Type) -> Result<Option<ExprId>> {
        let pos = call.pos;
        Ok(Some(match call.name {
            "inf" | "huge_val" => self.float_constant(ty, f64::INFINITY, pos),
            "nan" | "nans" => self.float_constant(ty, f64::NAN, pos),
            "fabs" => self.sole_argument_as(call, ty).map(|value| self.magnitude(value, pos))?,
            "copysign" => {
                let [magnitude, sign] = self.arguments(call)?;
                let (magnitude, sign) =
                    (self.argument_as(magnitude, ty)?, self.argument_as(sign, ty)?);
                let (magnitude, sign) =
                    (self.float_bits(magnitude, pos), self.float_bits(sign, pos));
                let sign_bit = self.types.value_type(ty).sign_bit();
                let magnitude = self.binary_const(BinaryOp::And, magnitude, !sign_bit, pos);
                let sign = self.binary_const(BinaryOp::And, sign, sign_bit, pos);
                let bits = self.binary(BinaryOp::Or, magnitude, sign, pos);
                self.primitive(Op::Cast(CastOp::Bitcast), ty, &[bits], pos)
            }
            "signbit" | "isnan" | "isinf" | "isinf_sign" | "isfinite" | "finite" | "isnormal" => {
                let [value] = self.arguments(call)?;
                let mut first = Vec::new();
                let value = self.float_operand(value)?;
                let value = self.share(value, &mut first);
                let result = self.float_class_test(call.name, value, pos);
                self.sequence(first, result)
            }
            _ => return Ok(None),
        }))
    }

    fn float_operand(&mut self, operand: &ast::Expr) -> Result<ExprId> {
        let value = self.value(operand)?;
        if self.types.is_float(self.ty(value)) {
            Ok(value)
        } else {
            self.coerce(value, Type::DOUBLE, "an argument")
        }
    }

    fn magnitude(&mut self, value: ExprId, pos: Pos) -> ExprId {
        self.primitive(Op::Unary(UnaryOp::FAbs), self.ty(value), &[value], pos)
    }

    fn float_bits(&mut self, value: ExprId, pos: Pos) -> ExprId {
        let ty = if self.types.bits(self.ty(value)) == 32 { Type::UINT } else { Type::ULONG_LONG };
        self.primitive(Op::Cast(CastOp::Bitcast), ty, &[value], pos)
    }

    fn compare_magnitude(
        &mut self,
        cond: FloatCond,
        value: ExprId,
        bound: f64,
        pos: Pos,
    ) -> ExprId {
        let (magnitude, bound) =
            (self.magnitude(value, pos), self.float_constant(self.ty(value), bound, pos));
        self.float_compare(cond, magnitude, bound, pos)
    }

    /// `value` may be used more than once.
    fn float_class_test(&mut self, name: &str, value: ExprId, pos: Pos) -> ExprId {
        match name {
            "signbit" => {
                let bits = self.float_bits(value, pos);
                self.is_negative(bits, pos)
            }
            "isnan" => self.float_compare(FloatCond::Unordered, value, value, pos),
            "isinf" | "isinf_sign" => {
                let above = self.float_constant(self.ty(value), f64::INFINITY, pos);
                let below = self.float_constant(self.ty(value), f64::NEG_INFINITY, pos);
                let [above, below] = [above, below]
                    .map(|bound| self.float_compare(FloatCond::Eq, value, bound, pos));
                self.binary(
                    if name == "isinf" { BinaryOp::Or } else { BinaryOp::Sub },
                    above,
                    below,
                    pos,
                )
            }
            "isnormal" => {
                let is_single = self.types.value_type(self.ty(value)) == ir::Type::F32;
                let smallest = if is_single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
                let is_large = self.compare_magnitude(FloatCond::Ge, value, smallest, pos);
                let is_finite = self.float_class_test("isfinite", value, pos);
                self.logical(true, is_large, is_finite, pos)
            }
            _ => self.compare_magnitude(FloatCond::Lt, value, f64::INFINITY, pos),
        }
    }

    fn fpclassify(&mut self, call: Use) -> Result<ExprId> {
        let ([nan, infinite, normal, subnormal, zero, value], pos) =
            (self.arguments(call)?, call.pos);
        let mut first = Vec::new();
        let value = self.float_operand(value)?;
        let value = self.share(value, &mut first);
        let (subnormal, zero) =
            (self.argument_as(subnormal, Type::INT)?, self.argument_as(zero, Type::INT)?);
        let is_nonzero = self.test(value, true, pos);
        let mut result = self.conditional(is_nonzero, subnormal, zero, pos);
        for (test, class) in [("isnormal", normal), ("isinf", infinite), ("isnan", nan)] {
            let (holds, class) =
                (self.float_class_test(test, value, pos), self.argument_as(class, Type::INT)?);
            result = self.conditional(holds, class, result, pos);
        }
        Ok(self.sequence(first, result))
    }
}
