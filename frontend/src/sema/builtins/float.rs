//! The floating builtins that need no library: constants, signs, classes and quiet comparisons.

use kjit_midend::ir::float::Format;
use kjit_midend::ir::{BinaryOp, CastOp, FloatCond, Op, Pos, UnaryOp};

use super::{Use, argument_as, exact_arguments, sole_argument_as};
use crate::ast;
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::ExprId;
use crate::sema::typed::Typed;
use crate::sema::types::{Precision, Type};

const SUFFIXES: [(&str, Precision); 9] = {
    use Precision::*;
    [
        ("", Double),
        ("f", Float),
        ("l", LongDouble),
        ("f32", Float32),
        ("f32x", Float32x),
        ("f64", Float64),
        ("f64x", Float64x),
        ("f128", Float128),
        ("q", Float128),
    ]
};

pub(super) fn float_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    for (suffix, precision) in SUFFIXES {
        if let Some(name) = call.name.strip_suffix(suffix)
            && let Some(result) =
                suffixed_builtin(sema, Use { name, ..call }, Type::floating(precision))?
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
        "fpclassify" => return fpclassify(sema, call).map(Some),
        _ => return Ok(None),
    };
    let [left, right] = exact_arguments(sema, call)?;
    let (left, right) = (float_operand(sema, left)?, float_operand(sema, right)?);
    let (left, right) = sema.typed.balance(left, right);
    let mut first = Vec::new();
    let (left, right) = (sema.typed.share(left, &mut first), sema.typed.share(right, &mut first));
    let mut result = sema.typed.constant(Type::INT, 0, call.pos);
    for &cond in conditions {
        let holds = sema.typed.float_compare(cond, left, right, call.pos);
        result = sema.typed.logical(false, result, holds, call.pos);
    }
    Ok(Some(sema.typed.sequence(first, result)))
}

fn suffixed_builtin(sema: &mut Sema, call: Use, ty: Type) -> Result<Option<ExprId>> {
    let pos = call.pos;
    Ok(Some(match call.name {
        "inf" | "huge_val" => sema.typed.float_constant(ty, f64::INFINITY, pos),
        "nan" | "nans" => sema.typed.float_constant(ty, f64::NAN, pos),
        "fabs" => sole_argument_as(sema, call, ty)
            .map(|value| magnitude_of(&mut sema.typed, value, pos))?,
        "copysign" => {
            let [magnitude, sign] = exact_arguments(sema, call)?;
            let (magnitude, sign) =
                (argument_as(sema, magnitude, ty)?, argument_as(sema, sign, ty)?);
            if sema.types.wide_format(ty).is_some() {
                return Ok(Some(wide_copysign(&mut sema.typed, magnitude, sign, pos)));
            }
            let (magnitude, sign) = (
                float_bits(&mut sema.typed, magnitude, pos),
                float_bits(&mut sema.typed, sign, pos),
            );
            let sign_bit = sema.types.value_type(ty).sign_bit();
            let magnitude = sema.typed.binary_const(BinaryOp::And, magnitude, !sign_bit, pos);
            let sign = sema.typed.binary_const(BinaryOp::And, sign, sign_bit, pos);
            let bits = sema.typed.binary(BinaryOp::Or, magnitude, sign, pos);
            sema.typed.primitive(Op::Cast(CastOp::Bitcast), ty, &[bits], pos)
        }
        "signbit" | "isnan" | "isinf" | "isinf_sign" | "isfinite" | "finite" | "isnormal" => {
            let [value] = exact_arguments(sema, call)?;
            let mut first = Vec::new();
            let value = float_operand(sema, value)?;
            let value = sema.typed.share(value, &mut first);
            let result = float_class_test(&mut sema.typed, call.name, value, pos);
            sema.typed.sequence(first, result)
        }
        _ => return Ok(None),
    }))
}

fn float_operand(sema: &mut Sema, operand: &ast::Expr) -> Result<ExprId> {
    let value = sema.value(operand)?;
    if sema.types.is_float(sema.ty(value)) {
        Ok(value)
    } else {
        sema.typed.coerce(value, Type::DOUBLE, "an argument")
    }
}

fn magnitude_of(typed: &mut Typed, value: ExprId, pos: Pos) -> ExprId {
    typed.primitive(Op::Unary(UnaryOp::FAbs), typed.ty(value), &[value], pos)
}

fn wide_copysign(typed: &mut Typed, magnitude: ExprId, sign: ExprId, pos: Pos) -> ExprId {
    let mut first = Vec::new();
    let magnitude = magnitude_of(typed, magnitude, pos);
    let magnitude = typed.share(magnitude, &mut first);
    let negated = typed.primitive(Op::Unary(UnaryOp::FNeg), typed.ty(magnitude), &[magnitude], pos);
    let is_negative = float_class_test(typed, "signbit", sign, pos);
    let result = typed.conditional(is_negative, negated, magnitude, pos);
    typed.sequence(first, result)
}

/// A wide value gives the bits of the nearest `double`, which has the same sign.
fn float_bits(typed: &mut Typed, mut value: ExprId, pos: Pos) -> ExprId {
    if typed.types.wide_format(typed.ty(value)).is_some() {
        value = typed.convert(value, Type::DOUBLE);
    }
    let ty = if typed.types.bits(typed.ty(value)) == 32 { Type::UINT } else { Type::ULONG_LONG };
    typed.primitive(Op::Cast(CastOp::Bitcast), ty, &[value], pos)
}

fn compare_magnitude(
    typed: &mut Typed,
    cond: FloatCond,
    value: ExprId,
    bound: ExprId,
    pos: Pos,
) -> ExprId {
    let magnitude = magnitude_of(typed, value, pos);
    typed.float_compare(cond, magnitude, bound, pos)
}

/// `value` may be used more than once.
fn float_class_test(typed: &mut Typed, name: &str, value: ExprId, pos: Pos) -> ExprId {
    match name {
        "signbit" => {
            let bits = float_bits(typed, value, pos);
            typed.is_negative(bits, pos)
        }
        "isnan" => typed.float_compare(FloatCond::Unordered, value, value, pos),
        "isinf" | "isinf_sign" => {
            let above = typed.float_constant(typed.ty(value), f64::INFINITY, pos);
            let below = typed.float_constant(typed.ty(value), f64::NEG_INFINITY, pos);
            let [above, below] =
                [above, below].map(|bound| typed.float_compare(FloatCond::Eq, value, bound, pos));
            typed.binary(
                if name == "isinf" { BinaryOp::Or } else { BinaryOp::Sub },
                above,
                below,
                pos,
            )
        }
        "isnormal" => {
            let smallest = typed.types.format(typed.ty(value)).map_or(0, Format::smallest_normal);
            let smallest = typed.constant_like(value, smallest);
            let is_large = compare_magnitude(typed, FloatCond::Ge, value, smallest, pos);
            let is_finite = float_class_test(typed, "isfinite", value, pos);
            typed.logical(true, is_large, is_finite, pos)
        }
        _ => {
            let infinity = typed.float_constant(typed.ty(value), f64::INFINITY, pos);
            compare_magnitude(typed, FloatCond::Lt, value, infinity, pos)
        }
    }
}

fn fpclassify(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let ([nan, infinite, normal, subnormal, zero, value], pos) =
        (exact_arguments(sema, call)?, call.pos);
    let mut first = Vec::new();
    let value = float_operand(sema, value)?;
    let value = sema.typed.share(value, &mut first);
    let (subnormal, zero) =
        (argument_as(sema, subnormal, Type::INT)?, argument_as(sema, zero, Type::INT)?);
    let is_nonzero = sema.typed.test(value, true, pos);
    let mut result = sema.typed.conditional(is_nonzero, subnormal, zero, pos);
    for (test, class) in [("isnormal", normal), ("isinf", infinite), ("isnan", nan)] {
        let (holds, class) = (
            float_class_test(&mut sema.typed, test, value, pos),
            argument_as(sema, class, Type::INT)?,
        );
        result = sema.typed.conditional(holds, class, result, pos);
    }
    Ok(sema.typed.sequence(first, result))
}
