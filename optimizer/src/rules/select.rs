//! Rules that see through what C's promotions and `&&` make of a choice.

use kjit_midend::analysis::Shape;
use kjit_midend::ir::{BinaryOp, CastOp, Cond, Value, eval};
use kjit_midend::transform::combine::Combiner;

use super::idioms::range_test;

/// `a < b ? (int)a : (int)b` becomes `(int)(a < b ? a : b)`, in which the shared rules find a
/// minimum.
pub fn narrow_extreme(
    combiner: &mut Combiner,
    condition: Value,
    arms: [Value; 2],
) -> Option<Value> {
    let Shape::Compare(_, left, right) = combiner.shape(condition) else { return None };
    let (narrow, wide) = (combiner.ty(left), combiner.ty(arms[0]));
    let extension = arms.iter().find_map(|&arm| match combiner.shape(arm) {
        Shape::Cast(op @ (CastOp::ZExt | CastOp::SExt), source) if source == left => Some(op),
        _ => None,
    })?;
    let [if_true, if_false] = arms.map(|arm| match combiner.shape(arm) {
        Shape::Cast(op, source) if op == extension && [left, right].contains(&source) => {
            Some(source)
        }
        Shape::Const(bits)
            if combiner.constant(right).is_some()
                && eval::cast(extension, narrow, wide, bits & narrow.mask()) == bits =>
        {
            Some(combiner.bits_like(left, bits))
        }
        _ => None,
    });
    let chosen = combiner.select(condition, if_true?, if_false?);
    Some(combiner.resize(chosen, wide, extension))
}

/// `x >= 10 ? (x < 20 ? a : b) : b` becomes `x - 10 < 10 ? a : b`.
pub fn join_range(
    combiner: &mut Combiner,
    outer: Value,
    [inner, other]: [Value; 2],
) -> Option<Value> {
    let Shape::Select(condition, chosen, same) = combiner.shape(inner) else { return None };
    if same != other || !combiner.has_one_use(inner) {
        return None;
    }
    let both = range_test(combiner, BinaryOp::And, outer, condition)?;
    Some(combiner.select(both, chosen, other))
}

/// `x < 10 ? 10 : min(x, 20)` becomes `max(min(x, 20), 10)`, and likewise the other way up.
pub fn clamp(combiner: &mut Combiner, condition: Value, [end, rest]: [Value; 2]) -> Option<Value> {
    use BinaryOp::{SMax, SMin, UMax, UMin};
    let Shape::Compare(cond, value, limit) = combiner.shape(condition) else { return None };
    let (outer, inner) = match cond {
        _ if limit != end => return None,
        Cond::Slt => (SMax, SMin),
        Cond::Sgt => (SMin, SMax),
        Cond::Ult => (UMax, UMin),
        Cond::Ugt => (UMin, UMax),
        _ => return None,
    };
    // Once a value is known not to be negative, its minimum may have lost its sign.
    let is_unsigned = cond == Cond::Slt && combiner.is_non_negative(limit);
    let unsigned = || combiner.with_constant(rest, UMin).filter(|_| is_unsigned);
    let (same, other) = combiner.with_constant(rest, inner).or_else(unsigned)?;
    // The two limits must leave a range between them.
    if same != value || eval::compare(cond, combiner.ty(value), other, combiner.constant(limit)?) {
        return None;
    }
    let bounded = combiner.binary_const(inner, value, other);
    Some(combiner.binary(outer, bounded, limit))
}
