//! The floating operations that survive a compiler's folding, and the builds in which they do.

use cranelift_entity::SecondaryMap;
use kjit_midend::ir::{BinaryOp, CastOp, FloatCond, Op, Type, Value, eval};

use super::Example::Inline;
use super::view::{DEEPEST_EXPRESSION, View};
use super::{Builds, Column, Rule};

type Test = fn(&View, Value) -> bool;

/// Where one applies, the instruction goes, and needs none of its floating operands computed.
pub(super) const RULES: &[Rule<Test>] = &[
    Rule {
        name: "floating value that is a constant on each path",
        example: Inline("int f(int c) { return c ? 1e3 : 1e6; }"),
        applies: |view, inst| view.is_constant_by_path(inst),
    },
    Rule {
        name: "exact integer, compared or converted back",
        example: Inline("int f(short a) { return a > 1.5; }"),
        applies: |view, inst| leaves_floats(view, inst, |arg| is_exact(view, arg)),
    },
    Rule {
        name: "exact integer, converted straight back",
        example: Inline("int f(int a) { return (double)a; }"),
        applies: |view, inst| {
            let is_integer = |arg| is_converted(view, unchanged_operand(view, arg).unwrap_or(arg));
            view.function[inst].args.len() == 1
                && leaves_floats(view, inst, |arg| is_integer(arg) && is_exact(view, arg))
        },
    },
    Rule {
        name: "inexact integer, compared with a constant",
        example: Inline("int f(int a) { return a > 1.5f; }"),
        applies: |view, inst| {
            let data = &view.function[inst];
            matches!(data.op, Op::FloatCompare(_))
                && data.args.iter().all(|&arg| view.is_constant(arg) || is_converted(view, arg))
                && data.args.iter().any(|&arg| view.is_constant(arg))
        },
    },
    Rule {
        name: "arithmetic on integers in a floating type",
        example: Inline("int f(short a, short b) { return (double)a + b; }"),
        applies: |view, inst| {
            leaves_floats(view, inst, |arg| {
                magnitude(view, arg, DEEPEST_EXPRESSION)
                    .is_some_and(|most| most <= exact_limit(view.function.ty(arg)))
            })
        },
    },
    Rule {
        name: "floating value, ordered against itself",
        example: Inline("int f(double *p) { return *p < *p; }"),
        applies: |view, inst| {
            let data = &view.function[inst];
            matches!(data.op, Op::FloatCompare(FloatCond::Lt | FloatCond::Gt))
                && data.args[0] == data.args[1]
        },
    },
];

/// The instructions that compute with floating values at run time, in layout order, each with the
/// builds in which it does.
pub fn surviving_operations(view: &View, column: &Column) -> Vec<(Value, Builds)> {
    let function = view.function;
    let is_float = |value: &Value| function.ty(*value).is_float();
    // Need flows backwards from where a floating value leaves the arithmetic: to memory, a call, a
    // return, a comparison or an integer.
    let mut pending: Vec<Value> = Vec::new();
    for &block in &function.layout {
        pending.extend(function[block].terminator.operand().filter(is_float));
        pending.extend(function[block].insts.iter().filter(|&inst| {
            let data = &function[*inst];
            (!is_float(inst) || data.op.has_side_effects()) && data.args.iter().any(is_float)
        }));
    }
    let mut pending: Vec<_> = pending.into_iter().map(|value| (value, column.all())).collect();
    let mut needed = SecondaryMap::<Value, Builds>::new();
    while let Some((value, builds)) = pending.pop() {
        let new = builds - needed[value] - column.holding(RULES, |applies| applies(view, value));
        if new.is_empty() {
            continue;
        } else if let Some(same) = unchanged_operand(view, value) {
            pending.push((same, new));
            continue;
        }
        needed[value] = needed[value] | new;
        let sources = function[value].args.iter().copied().chain(view.incoming.of(value));
        pending.extend(sources.filter(is_float).map(|source| (source, new)));
    }
    let surviving = function.insts().map(|inst| (inst, needed[inst]));
    surviving.filter(|(_, builds)| !builds.is_empty()).collect()
}

/// Whether a compiler does in `float` what the instruction does in `double`, since the result is
/// the same. That spares the helper where the unit has only single precision.
///
/// ```c
/// float half = x * 0.5;    =>    float half = x * 0.5f;
/// ```
pub fn stays_single(view: &View, inst: Value) -> bool {
    let (function, data) = (view.function, &view.function[inst]);
    let is_single = |&value: &Value| match function[value].op {
        Op::Const { low, .. } => f64::from(f64::from_bits(low) as f32).to_bits() == low,
        _ => view.cast(value, CastOp::FloatResize).is_some() || is_converted(view, value),
    };
    let is_one_step = |value: Value| {
        matches!(function[value].op, Op::Binary(_)) && function[value].args.iter().all(is_single)
    };
    match data.ty {
        Type::F64 if is_single(&inst) || is_one_step(inst) => view
            .uses(inst)
            .iter()
            .all(|used| used.inst.is_some_and(|user| stays_single(view, user))),
        Type::F32 if view.cast(inst, CastOp::FloatResize).is_some() => {
            is_single(&data.args[0]) || is_one_step(data.args[0])
        }
        _ => leaves_floats(view, inst, |arg| is_single(&arg)),
    }
}

/// Whether the instruction compares, or makes an integer of, operands that all satisfy `accepts`.
fn leaves_floats(view: &View, inst: Value, accepts: impl Fn(Value) -> bool) -> bool {
    let data = &view.function[inst];
    matches!(data.op, Op::FloatCompare(_) | Op::Cast(CastOp::FloatToSInt | CastOp::FloatToUInt))
        && data.args.iter().copied().all(accepts)
}

fn is_converted(view: &View, value: Value) -> bool {
    matches!(view.function[value].op, Op::Cast(CastOp::SIntToFloat | CastOp::UIntToFloat))
}

/// The type holds every integer up to this one.
fn exact_limit(ty: Type) -> u64 {
    1 << if ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS }
}

/// Whether the value is a constant, or an integer that lost nothing in its conversion.
fn is_exact(view: &View, value: Value) -> bool {
    let mut pending = vec![value];
    for _ in 0..4 * DEEPEST_EXPRESSION {
        let Some(value) = pending.pop() else { return true };
        let data = &view.function[value];
        let fits = || magnitude(view, value, 0).is_some_and(|most| most <= exact_limit(data.ty));
        if view.is_constant_by_path(value) || is_converted(view, value) && fits() {
            continue;
        }
        let widened = view.cast(value, CastOp::FloatResize).filter(|_| data.ty == Type::F64);
        let same = widened.or_else(|| unchanged_operand(view, value)).map(|same| vec![same]);
        let Some(sources) = same.or_else(|| view.choices(value)) else { return false };
        pending.extend(sources);
    }
    false
}

/// The most that the value can be in size, if it is always a whole number.
fn magnitude(view: &View, value: Value, depth: u32) -> Option<u64> {
    let data = &view.function[value];
    let of = |index: usize| magnitude(view, data.args[index], depth.checked_sub(1)?);
    match data.op {
        Op::Const { low, .. } => {
            let number = if data.ty == Type::F32 {
                f32::from_bits(low as u32).into()
            } else {
                f64::from_bits(low)
            };
            (number.fract() == 0.0).then_some(number.abs() as u64)
        }
        Op::Cast(CastOp::UIntToFloat) => Some(view.bounds(data.args[0])?.umax),
        Op::Cast(CastOp::SIntToFloat) => {
            let bounds = view.bounds(data.args[0])?;
            Some(bounds.smin.unsigned_abs().max(bounds.smax.unsigned_abs()))
        }
        Op::Binary(BinaryOp::FAdd | BinaryOp::FSub) => of(0)?.checked_add(of(1)?),
        Op::Binary(BinaryOp::FMul) => of(0)?.checked_mul(of(1)?),
        _ => None,
    }
}

/// The `x` of `x * 1.0`, `x / 1.0`, `x - 0.0` or `(float)(double)x`, which every build folds.
fn unchanged_operand(view: &View, value: Value) -> Option<Value> {
    let data = &view.function[value];
    let is = |index: usize, number| {
        view.constant(data.args[index]) == Some(eval::float_bits(data.ty, number))
    };
    match data.op {
        Op::Binary(BinaryOp::FMul | BinaryOp::FDiv) if is(1, 1.0) => Some(data.args[0]),
        Op::Binary(BinaryOp::FMul) if is(0, 1.0) => Some(data.args[1]),
        Op::Binary(BinaryOp::FSub) if is(1, 0.0) => Some(data.args[0]),
        Op::Cast(CastOp::FloatResize) if data.ty == Type::F32 => {
            view.cast(data.args[0], CastOp::FloatResize)
        }
        _ => None,
    }
}
