//! The floating operations that survive both compilers' folding.
//!
//! An integer that converts exactly stays an integer in a comparison or on its way back, so those
//! conversions go.

use cranelift_entity::EntitySet;
use kjit_midend::ir::{BinaryOp, CastOp, Op, Type, Value, eval};

use super::facts::Facts;

const DEEPEST_EXPRESSION: u32 = 6;

/// The instructions that compute with floating values at run time, in layout order.
pub fn surviving_operations(facts: &Facts) -> Vec<Value> {
    let function = facts.function;
    let is_float = |value: &Value| function.ty(*value).is_float();
    let mut pending: Vec<Value> = Vec::new();
    let mut needed = EntitySet::new();
    for &block in &function.layout {
        pending.extend(function[block].terminator.operand().filter(is_float));
        let leaves_floats = |inst: &Value| !is_float(inst) || function[*inst].op.has_side_effects();
        let consumers = function[block].insts.iter().copied().filter(leaves_floats);
        pending.extend(
            consumers
                .filter(|&inst| function[inst].args.iter().any(is_float) && !folds(facts, inst)),
        );
    }
    while let Some(value) = pending.pop() {
        if !facts.is_constant_by_path(value) && needed.insert(value) {
            pending.extend(
                function[value]
                    .args
                    .iter()
                    .copied()
                    .chain(facts.incoming.of(value))
                    .filter(is_float),
            );
        }
    }
    function
        .insts()
        .filter(|&inst| needed.contains(inst) && unchanged_operand(facts, inst).is_none())
        .collect()
}

fn folds(facts: &Facts, inst: Value) -> bool {
    let data = &facts.function[inst];
    let stays_integer = matches!(
        data.op,
        Op::FloatCompare(_) | Op::Cast(CastOp::FloatToSInt | CastOp::FloatToUInt)
    );
    stays_integer && data.args.iter().all(|&arg| is_exact(facts, arg, DEEPEST_EXPRESSION))
}

/// Whether the value is a constant, or an integer that lost nothing in its conversion.
fn is_exact(facts: &Facts, value: Value, depth: u32) -> bool {
    let data = &facts.function[value];
    let is_exact = |value| depth > 0 && is_exact(facts, value, depth - 1);
    let limit = 1 << if data.ty == Type::F32 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    match data.op {
        _ if facts.is_constant_by_path(value) => true,
        Op::Cast(CastOp::UIntToFloat) => {
            facts.bounds(data.args[0]).is_some_and(|bounds| bounds.umax <= limit)
        }
        Op::Cast(CastOp::SIntToFloat) => facts.bounds(data.args[0]).is_some_and(|bounds| {
            bounds.smin.unsigned_abs().max(bounds.smax.unsigned_abs()) <= limit
        }),
        Op::Cast(CastOp::FloatResize) => data.ty == Type::F64 && is_exact(data.args[0]),
        Op::Select | Op::Param => {
            facts.choices(value).is_some_and(|choices| choices.into_iter().all(is_exact))
        }
        _ => unchanged_operand(facts, value).is_some_and(is_exact),
    }
}

/// The `x` of `x * 1.0`, `x / 1.0` or `x - 0.0`.
fn unchanged_operand(facts: &Facts, value: Value) -> Option<Value> {
    let data = &facts.function[value];
    let is = |index: usize, number| {
        facts.function.constant(data.args[index]) == Some(eval::float_bits(data.ty, number))
    };
    match data.op {
        Op::Binary(BinaryOp::FMul | BinaryOp::FDiv) if is(1, 1.0) => Some(data.args[0]),
        Op::Binary(BinaryOp::FMul) if is(0, 1.0) => Some(data.args[1]),
        Op::Binary(BinaryOp::FSub) if is(1, 0.0) => Some(data.args[0]),
        _ => None,
    }
}
