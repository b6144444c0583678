//! Rules for division and remainder. A new division takes the place, and so the location, of the
//! old one.

use kjit_midend::analysis::{Expression, Shape};
use kjit_midend::ir::BinaryOp::{self, Add, And, LShr, Mul, SDiv, SRem, Shl, Sub, UDiv, URem};
use kjit_midend::ir::CastOp::{SExt, ZExt};
use kjit_midend::ir::{Type, Value};
use kjit_midend::target::Operation;
use kjit_midend::transform::combine::Combiner;

use crate::TunedContext;

pub fn simplify_division(
    combiner: &mut Combiner,
    context: &TunedContext,
    op: BinaryOp,
    dividend: Value,
    divisor: Value,
) -> Option<Value> {
    let ty = combiner.ty(dividend);
    match (op, combiner.constant(divisor)) {
        (_, Some(0)) => return None,
        (UDiv | SDiv, Some(1)) => return Some(dividend),
        (SDiv, Some(bits)) if bits == ty.mask() => return Some(combiner.negate(dividend)),
        (SRem, Some(bits)) if bits == 1 || bits == ty.mask() => {
            return Some(combiner.bits_like(dividend, 0));
        }
        (UDiv, _) if let Some(count) = exact_log2(combiner, divisor) => {
            return Some(combiner.binary(LShr, dividend, count));
        }
        (URem, _) if exact_log2(combiner, divisor).is_some() => {
            let mask = combiner.binary_const(Add, divisor, u128::MAX);
            return Some(combiner.binary(And, dividend, mask));
        }
        _ => {}
    }
    drop_sign(combiner, context, op, dividend, divisor)
        .or_else(|| narrow(combiner, context, op, dividend, divisor))
}

/// The shift count that makes a power of two.
fn exact_log2(combiner: &mut Combiner, value: Value) -> Option<Value> {
    match combiner.shape(value) {
        Shape::Const(bits) if bits.is_power_of_two() => {
            Some(combiner.bits_like(value, bits.ilog2().into()))
        }
        Shape::Binary(Shl, one, count) if combiner.constant(one) == Some(1) => Some(count),
        Shape::Cast(ZExt, narrow) => {
            let count = exact_log2(combiner, narrow)?;
            // The narrow shift took its count modulo its own width.
            let count = combiner.binary_const(And, count, (combiner.ty(narrow).bits() - 1).into());
            Some(combiner.resize(count, combiner.ty(value), ZExt))
        }
        _ => None,
    }
}

/// A forbidden division keeps its sign, so that its refusal names the helper that the source
/// asks for.
fn drop_sign(
    combiner: &mut Combiner,
    context: &TunedContext,
    op: BinaryOp,
    dividend: Value,
    divisor: Value,
) -> Option<Value> {
    let unsigned = match op {
        SDiv => UDiv,
        SRem => URem,
        _ => return None,
    };
    let ty = combiner.ty(dividend);
    let permitted = || {
        combiner.constant(divisor).is_some()
            || combiner
                .operands(divisor, Shl)
                .is_some_and(|(one, _)| combiner.constant(one) == Some(1))
            || context.permits(Operation::Binary(unsigned, ty))
            || [dividend, divisor].iter().all(|&operand| fits(combiner, operand, Type::I32, false))
    };
    (combiner.is_non_negative(dividend) && combiner.is_non_negative(divisor) && permitted())
        .then(|| combiner.binary(unsigned, dividend, divisor))
}

fn narrow(
    combiner: &mut Combiner,
    context: &TunedContext,
    op: BinaryOp,
    dividend: Value,
    divisor: Value,
) -> Option<Value> {
    let ty = combiner.ty(dividend);
    let half = Type::int(ty.bits() / 2).filter(|&half| half >= Type::I32)?;
    let signed = matches!(op, SDiv | SRem);
    // `(s64)INT_MIN / -1` is 2^31, which the narrow division would wrap.
    let may_overflow = || {
        combiner
            .bounds(dividend)
            .is_none_or(|bounds| i128::from(bounds.smin) == half.signed(half.sign_bit()))
            && combiner
                .bounds(divisor)
                .is_none_or(|bounds| (bounds.smin..=bounds.smax).contains(&-1))
    };
    if !fits(combiner, dividend, half, signed)
        || !fits(combiner, divisor, half, signed)
        || (op == SDiv && may_overflow())
    {
        return None;
    }
    if combiner.constant(divisor).is_none() && !context.permits(Operation::Binary(op, half)) {
        return None;
    }
    let (dividend, divisor) =
        (combiner.resize(dividend, half, ZExt), combiner.resize(divisor, half, ZExt));
    let result = combiner.binary(op, dividend, divisor);
    Some(combiner.resize(result, ty, if signed { SExt } else { ZExt }))
}

fn fits(combiner: &Combiner, value: Value, ty: Type, signed: bool) -> bool {
    match (combiner.bounds(value), combiner.shape(value)) {
        (Some(bounds), _) => bounds.fits(ty, signed),
        (_, Shape::Cast(op @ (ZExt | SExt), source)) => {
            combiner.ty(source) <= ty && signed == (op == SExt)
        }
        (_, Shape::Const(bits)) => bits <= ty.mask() >> u32::from(signed),
        _ => false,
    }
}

/// A remainder whose quotient is at hand costs a multiplication.
pub fn remainder_from_quotient(
    combiner: &mut Combiner,
    op: BinaryOp,
    dividend: Value,
    divisor: Value,
) -> Option<Value> {
    let division = if op == URem { UDiv } else { SDiv };
    let quotient = combiner.available(&Expression::binary(
        division,
        combiner.ty(dividend),
        dividend,
        divisor,
    ))?;
    let multiple = combiner.binary(Mul, quotient, divisor);
    Some(combiner.binary(Sub, dividend, multiple))
}
