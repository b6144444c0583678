//! Rules for selections, and the minima and maxima that they spell.

use super::Combiner;
use crate::analysis::Shape;
use crate::ir::BinaryOp::{self, And, Or, SMax, SMin, UMax, UMin, Xor};
use crate::ir::{CastOp, Cond, Type, Value};

impl Combiner<'_> {
    pub(super) fn simplify_select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        let ty = self.ty(if_true);
        if let Some(holds) = self.constant(condition) {
            return Some(if holds == 1 { if_true } else { if_false });
        }
        if if_true == if_false {
            return Some(if_true);
        }
        if let Some((opposite, 1)) = self.with_constant(condition, Xor) {
            return Some(self.select(opposite, if_false, if_true));
        }
        match (self.shape(if_true), self.shape(if_false)) {
            (Shape::Select(same, inner, _), _) if same == condition => {
                Some(self.select(condition, inner, if_false))
            }
            (_, Shape::Select(same, _, inner)) if same == condition => {
                Some(self.select(condition, if_true, inner))
            }
            _ if !ty.is_int() => None,
            (Shape::Const(1), Shape::Const(0)) => Some(self.resize(condition, ty, CastOp::ZExt)),
            (Shape::Const(0), Shape::Const(1)) => {
                let opposite = self.not(condition);
                Some(self.resize(opposite, ty, CastOp::ZExt))
            }
            (Shape::Const(fixed), _) if ty == Type::I1 => {
                Some(self.short_circuit(condition, true, fixed, if_false))
            }
            (_, Shape::Const(fixed)) if ty == Type::I1 => {
                Some(self.short_circuit(condition, false, fixed, if_true))
            }
            _ => self.select_by_comparison(condition, if_true, if_false),
        }
    }

    /// A condition that is `fixed` when `condition` is `when`, and otherwise `other`.
    fn short_circuit(&mut self, condition: Value, when: bool, fixed: u128, other: Value) -> Value {
        let guard = if when == (fixed == 1) { condition } else { self.not(condition) };
        self.binary(if fixed == 1 { Or } else { And }, guard, other)
    }

    fn select_by_comparison(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        let Shape::Compare(cond, left, right) = self.shape(condition) else { return None };
        if self.ty(left) == Type::I1 {
            return None;
        }
        // Restate it as `left cond right ? left : other`.
        let (cond, other) = match () {
            _ if if_true == left => (cond, if_false),
            _ if if_false == left => (cond.negated(), if_true),
            _ => return None,
        };
        if other != right && !self.is_same_limit(cond, right, other) {
            return None;
        }
        let op = match cond {
            Cond::Eq => return Some(other),
            Cond::Ne => return Some(left),
            Cond::Ult | Cond::Ule => UMin,
            Cond::Ugt | Cond::Uge => UMax,
            Cond::Slt | Cond::Sle => SMin,
            Cond::Sgt | Cond::Sge => SMax,
        };
        Some(self.binary(op, left, other))
    }

    /// Whether `other` is the constant next to `limit`, on the other side of the comparison, as 9
    /// is for `x < 10`.
    fn is_same_limit(&self, cond: Cond, limit: Value, other: Value) -> bool {
        let step = match cond {
            Cond::Eq | Cond::Ne => return false,
            Cond::Ult | Cond::Slt | Cond::Uge | Cond::Sge => -1,
            Cond::Ugt | Cond::Sgt | Cond::Ule | Cond::Sle => 1,
        };
        let number = |value: Value| match cond.is_signed() {
            true => self.function.signed_constant(value),
            false => self.constant(value)?.try_into().ok(),
        };
        number(limit)
            .and_then(|limit| limit.checked_add(step))
            .is_some_and(|next| Some(next) == number(other))
    }

    pub(super) fn simplify_extreme(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let picks_left = match op {
            UMin => Cond::Ule,
            UMax => Cond::Uge,
            SMin => Cond::Sle,
            _ => Cond::Sge,
        };
        [(left, right), (right, left)].into_iter().find_map(|(this, other)| {
            let includes_other =
                self.operands(this, op).is_some_and(|(a, b)| a == other || b == other);
            (includes_other || self.ranges.decide(self.function, picks_left, this, other)?)
                .then_some(this)
        })
    }
}
