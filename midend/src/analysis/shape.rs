//! Views of a pure instruction: one to match on, and one to look it up by.

use crate::ir::{BinaryOp, CastOp, Cond, Function, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Const(u128),
    Binary(BinaryOp, Value, Value),
    Compare(Cond, Value, Value),
    Cast(CastOp, Value),
    Select(Value, Value, Value),
    Other,
}

impl Shape {
    #[inline]
    pub fn of(function: &Function, value: Value) -> Shape {
        let data = &function[value];
        match (&data.op, &data.args[..]) {
            (&Op::Const { low, high }, _) => Shape::Const(u128::from(high) << 64 | u128::from(low)),
            (&Op::Binary(op), &[left, right]) => Shape::Binary(op, left, right),
            (&Op::Compare(cond), &[left, right]) => Shape::Compare(cond, left, right),
            (&Op::Cast(op), &[value]) => Shape::Cast(op, value),
            (Op::Select, &[condition, if_true, if_false]) => {
                Shape::Select(condition, if_true, if_false)
            }
            _ => Shape::Other,
        }
    }

    /// The operands, if it is this operation.
    pub fn operands(self, wanted: BinaryOp) -> Option<(Value, Value)> {
        match self {
            Shape::Binary(op, left, right) if op == wanted => Some((left, right)),
            _ => None,
        }
    }
}

/// Equal for pure instructions that compute the same, whichever way round their operands are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    op: Op,
    ty: Type,
    args: [Value; 3],
}

impl Expression {
    pub fn of(function: &Function, inst: Value) -> Expression {
        let data = &function[inst];
        let arg = |index: usize| data.args[index.min(data.args.len() - 1)];
        match data.op {
            Op::Binary(op) => Expression::binary(op, data.ty, arg(0), arg(1)),
            Op::Compare(cond) if arg(0) > arg(1) => Expression {
                op: Op::Compare(cond.swapped()),
                ty: data.ty,
                args: [arg(1), arg(0), arg(0)],
            },
            _ => Expression { op: data.op.clone(), ty: data.ty, args: [arg(0), arg(1), arg(2)] },
        }
    }

    pub fn binary(op: BinaryOp, ty: Type, left: Value, right: Value) -> Expression {
        let (left, right) =
            if op.is_commutative() && left > right { (right, left) } else { (left, right) };
        Expression { op: Op::Binary(op), ty, args: [left, right, right] }
    }
}
