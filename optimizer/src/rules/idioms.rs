//! Rules that recognise what the machine does in fewer instructions than C can say.

use kjit_midend::analysis::Shape;
use kjit_midend::ir::BinaryOp::{self, Add, And, LShr, Or, RotateLeft, SRem, Shl, Sub, URem, Xor};
use kjit_midend::ir::CastOp::{SExt, Trunc, ZExt};
use kjit_midend::ir::{Cond, Type, Value};
use kjit_midend::transform::combine::Combiner;

use super::division::remainder_from_quotient;

pub fn find_idiom(combiner: &mut Combiner, inst: Value) -> Option<Value> {
    let ty = combiner.ty(inst);
    match combiner.shape(inst) {
        Shape::Binary(op @ (And | Or), left, right) if ty == Type::I1 => {
            range_test(combiner, op, left, right)
        }
        Shape::Binary(op @ (Or | Xor | Add), left, right) => {
            rotation(combiner, op, left, right).or_else(|| rotation(combiner, op, right, left))
        }
        Shape::Binary(op @ (URem | SRem), dividend, divisor) => {
            remainder_from_quotient(combiner, op, dividend, divisor)
        }
        Shape::Cast(SExt, source) if combiner.is_non_negative(source) => {
            Some(combiner.resize(source, ty, ZExt))
        }
        Shape::Compare(cond @ (Cond::Eq | Cond::Ne), value, zero)
            if combiner.constant(zero) == Some(0) =>
        {
            zero_test(combiner, cond, value)
        }
        _ => None,
    }
}

fn rotation(combiner: &mut Combiner, op: BinaryOp, high: Value, low: Value) -> Option<Value> {
    let ((value, up), (same, down)) =
        (combiner.operands(high, Shl)?, combiner.operands(low, LShr)?);
    let width = u128::from(combiner.ty(value).bits());
    if value != same || combiner.ty(value) > combiner.function.word {
        return None;
    }
    let is_complement = |count: Value, other: Value| {
        combiner.operands(bare_count(combiner, count, width), Sub).is_some_and(|(whole, part)| {
            combiner.constant(whole).is_some_and(|whole| whole % width == 0)
                && bare_count(combiner, part, width) == bare_count(combiner, other, width)
        })
    };
    let rotates = match (combiner.constant(up), combiner.constant(down)) {
        (Some(up), Some(down)) => up != 0 && down != 0 && up.checked_add(down) == Some(width),
        // With a count of zero the halves are the same, and only `or` leaves that unchanged.
        _ => op == Or && (is_complement(up, down) || is_complement(down, up)),
    };
    rotates.then(|| combiner.binary(RotateLeft, value, up))
}

/// Looks through the casts and masks that leave a count the same modulo the width.
fn bare_count(combiner: &Combiner, mut count: Value, width: u128) -> Value {
    for _ in 0..4 {
        count = match combiner.shape(count) {
            Shape::Cast(ZExt | SExt | Trunc, source) if combiner.ty(source) != Type::I1 => source,
            _ => combiner.without_unseen_bits(count, width - 1).unwrap_or(count),
        };
    }
    count
}

/// Joins two tests of one value against constants, such as `c >= '0' && c <= '9'`, into one.
pub fn range_test(
    combiner: &mut Combiner,
    op: BinaryOp,
    left: Value,
    right: Value,
) -> Option<Value> {
    let (value, first, length) = passing_range(combiner, left, op == And)?;
    let (same, other_first, other_length) = passing_range(combiner, right, op == And)?;
    let mask = combiner.ty(value).mask();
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
    let distance = combiner.binary_const(Add, value, (first + start).wrapping_neg());
    Some(combiner.compare_const(
        if op == And { Cond::Ult } else { Cond::Uge },
        distance,
        end.saturating_sub(start),
    ))
}

/// The value that a condition tests, and the first and the number of its values that make the
/// condition `holds`.
fn passing_range(
    combiner: &Combiner,
    condition: Value,
    holds: bool,
) -> Option<(Value, u128, u128)> {
    let Shape::Compare(cond, value, limit) = combiner.shape(condition) else { return None };
    let (ty, limit) = (combiner.ty(value), combiner.constant(limit)?);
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
    let (value, offset) = combiner.with_constant(value, Add).unwrap_or((value, 0));
    (length != 0).then_some((value, first.wrapping_sub(offset) & ty.mask(), length))
}

fn zero_test(combiner: &mut Combiner, cond: Cond, value: Value) -> Option<Value> {
    let Shape::Binary(op, left, right) = combiner.shape(value) else { return None };
    let (ty, bits) =
        (combiner.ty(value), combiner.constant(right).filter(|_| combiner.has_one_use(value))?);
    // `x % 8 == 0` is `(x & 7) == 0` whatever the sign, and `(x >> 4) & 1` is zero when
    // `x & 16` is.
    let masked = match op {
        SRem if bits.is_power_of_two() => combiner.binary_const(And, left, bits - 1),
        And => {
            let (source, count) = combiner
                .with_constant(left, LShr)
                .filter(|&(_, count)| count < ty.bits().into())?;
            let mask = bits << count & ty.mask();
            (mask <= i32::MAX as u128).then(|| combiner.binary_const(And, source, mask))?
        }
        _ => return None,
    };
    Some(combiner.compare_const(cond, masked, 0))
}
