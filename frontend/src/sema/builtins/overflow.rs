//! `__builtin_add_overflow` and its relatives, for any mix of integer types, and never by a
//! division.
//!
//! The exact result is computed as two words, each as wide as the widest of the three types. It has
//! overflowed if narrowing it to the result's type and widening it again changes either word.

use kjit_midend::ir::{BinaryOp, Cond, Pos};

use super::{Use, argument_as, exact_arguments};
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::ExprId;
use crate::sema::typed::Typed;
use crate::sema::types::{Rank, Type};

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

pub(super) fn overflow_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    let Some((stem, suffix @ ("" | "_p"))) = call.name.split_once("_overflow") else {
        return Ok(None);
    };
    let Some((op, fixed)) = parse(stem) else { return Ok(None) };
    let ([left, right, third], pos) = (exact_arguments(sema, call)?, call.pos);
    let mut operand = |operand| match fixed {
        Some(ty) => argument_as(sema, operand, ty),
        None => sema.integer_operand(operand, "an operand of an overflow builtin"),
    };
    let (left, right) = (operand(left)?, operand(right)?);
    let third = sema.expr(third)?;
    let field = sema.tree.bit_field(third);
    let third = sema.typed.rvalue(third)?;
    let stores = suffix.is_empty();
    let result = if stores { sema.types.pointee(sema.ty(third)) } else { Some(sema.ty(third)) };
    let Some(result) = result.filter(|&ty| sema.types.is_integer(ty) && !sema.types.is_bool(ty))
    else {
        let wanted = if stores { "point to" } else { "be" };
        return sema.fail(
            third,
            format!("the last argument of `{}` must {wanted} an integer", call.written),
        );
    };

    let bits = [sema.ty(left), sema.ty(right), result]
        .map(|ty| sema.types.bits(ty))
        .into_iter()
        .fold(32, u32::max);
    let word = sema.types.integer_of_size((bits / 8).into(), false).unwrap_or(Type::ULONG_LONG);
    let mut first = Vec::new();
    let (left, right) = (
        widen(&mut sema.typed, left, word, &mut first),
        widen(&mut sema.typed, right, word, &mut first),
    );
    let exact = wide_operation(&mut sema.typed, op, left, right, &mut first, pos);
    let mut narrowed = sema.typed.convert(exact.low, result);
    if let Some(field) = field {
        let spare = (sema.types.bits(result) - u32::from(field.width)).into();
        let down = if sema.types.is_signed(result) { BinaryOp::AShr } else { BinaryOp::LShr };
        narrowed = sema.typed.binary_const(BinaryOp::Shl, narrowed, spare, pos);
        narrowed = sema.typed.binary_const(down, narrowed, spare, pos);
    }
    let narrowed = sema.typed.share(narrowed, &mut first);
    if stores {
        let target = sema.typed.deref(third, result, pos);
        first.push(sema.typed.assign(target, narrowed, pos));
    } else if sema.tree.has_side_effects(third) {
        first.push(third);
    }
    let kept = widen(&mut sema.typed, narrowed, word, &mut first);
    let overflowed = differ(&mut sema.typed, exact, kept, pos);
    Ok(Some(sema.typed.sequence(first, overflowed)))
}

fn widen(typed: &mut Typed, value: ExprId, word: Type, first: &mut Vec<ExprId>) -> Wide {
    let is_signed = typed.types.is_signed(typed.ty(value));
    let low = typed.convert(value, word);
    let low = typed.share(low, first);
    Wide { low, high: is_signed.then(|| typed.sign_mask(low, typed.tree[value].pos)) }
}

fn wide_operation(
    typed: &mut Typed,
    op: BinaryOp,
    left: Wide,
    right: Wide,
    first: &mut Vec<ExprId>,
    pos: Pos,
) -> Wide {
    let word = typed.ty(left.low);
    let low = typed.binary(op, left.low, right.low, pos);
    let low = typed.share(low, first);
    if op == BinaryOp::Mul {
        return Wide { low, high: Some(high_product(typed, left, right, first, pos)) };
    }
    // A sum carries if it comes out below an operand, and a difference borrows if the right side is
    // the larger.
    let (smaller, larger) =
        if op == BinaryOp::Add { (low, left.low) } else { (left.low, right.low) };
    let carry = typed.compare(Cond::Ult, smaller, larger, pos);
    let carry = typed.convert(carry, word);
    let start = left.high.unwrap_or_else(|| typed.constant(word, 0, pos));
    let high = right
        .high
        .into_iter()
        .chain([carry])
        .fold(start, |high, term| typed.binary(op, high, term, pos));
    Wide { low, high: Some(high) }
}

fn high_product(
    typed: &mut Typed,
    left: Wide,
    right: Wide,
    first: &mut Vec<ExprId>,
    pos: Pos,
) -> ExprId {
    let mut high = match typed.types.bits(typed.ty(left.low)) {
        128 => high_product_by_halves(typed, left.low, right.low, first, pos),
        _ if left.high.is_some() && right.high.is_some() => {
            return typed.binary(BinaryOp::SMulHigh, left.low, right.low, pos);
        }
        _ => typed.binary(BinaryOp::UMulHigh, left.low, right.low, pos),
    };
    // A negative factor, read as unsigned, adds the other factor to the high word.
    for (signs, other) in [(left.high, right.low), (right.high, left.low)] {
        if let Some(signs) = signs {
            let excess = typed.binary(BinaryOp::And, signs, other, pos);
            high = typed.binary(BinaryOp::Sub, high, excess, pos);
        }
    }
    high
}

fn high_product_by_halves(
    typed: &mut Typed,
    left: ExprId,
    right: ExprId,
    first: &mut Vec<ExprId>,
    pos: Pos,
) -> ExprId {
    let halves = |typed: &mut Typed, value| {
        (
            typed.binary_const(BinaryOp::And, value, u64::MAX.into(), pos),
            typed.binary_const(BinaryOp::LShr, value, 64, pos),
        )
    };
    let multiply_add = |typed: &mut Typed, a, b, addend| {
        let product = typed.binary(BinaryOp::Mul, a, b, pos);
        typed.binary(BinaryOp::Add, product, addend, pos)
    };
    // Long multiplication in base 2^64. No step overflows, since (2^64 - 1)^2 plus one more digit
    // fits in 128 bits.
    let ((a_low, a_high), (b_low, b_high)) = (halves(typed, left), halves(typed, right));
    let bottom = typed.binary(BinaryOp::Mul, a_low, b_low, pos);
    let (_, carry) = halves(typed, bottom);
    let middle = multiply_add(typed, a_high, b_low, carry);
    let middle = typed.share(middle, first);
    let (middle_low, middle_high) = halves(typed, middle);
    let other_middle = multiply_add(typed, a_low, b_high, middle_low);
    let (_, carry) = halves(typed, other_middle);
    let top = multiply_add(typed, a_high, b_high, middle_high);
    typed.binary(BinaryOp::Add, top, carry, pos)
}

fn differ(typed: &mut Typed, a: Wide, b: Wide, pos: Pos) -> ExprId {
    let zero = typed.constant_like(a.low, 0);
    let low = typed.binary(BinaryOp::Xor, a.low, b.low, pos);
    let high = typed.binary(BinaryOp::Xor, a.high.unwrap_or(zero), b.high.unwrap_or(zero), pos);
    let either = typed.binary(BinaryOp::Or, low, high, pos);
    typed.convert(either, Type::BOOL)
}
