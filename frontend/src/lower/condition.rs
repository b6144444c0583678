//! Lowers a scalar as a condition: to branches, or to an `i1`.

use kjit_midend::ir::{self, BinaryOp, Block, Cond, Op, Value};

use super::Lowering;
use crate::sema::tree::{ExprId, ExprKind};

impl Lowering<'_> {
    /// An expression that is true exactly when this one is, or given `true` when it is not, and is
    /// simpler to test.
    fn simpler_test(&self, id: ExprId) -> Option<(ExprId, bool)> {
        match self.tree[id].kind {
            ExprKind::Compare(cond @ (Cond::Eq | Cond::Ne), inner, zero)
                if self.tree.constant(zero) == Some(0) && self.is_boolean(inner) =>
            {
                Some((inner, cond == Cond::Eq))
            }
            ExprKind::Convert(inner)
                if ![inner, id].iter().any(|&side| self.types.is_float(self.tree[side].ty)) =>
            {
                let (from, to) = (
                    self.types.value_type(self.tree[inner].ty),
                    self.types.value_type(self.tree[id].ty),
                );
                (from.is_int() && to.is_int() && from <= to).then_some((inner, false))
            }
            _ => None,
        }
    }

    /// Whether it is made of tests, so that comparing it with zero needs no instruction.
    fn is_boolean(&self, id: ExprId) -> bool {
        match self.tree[id].kind {
            ExprKind::Convert(inner) => self.simpler_test(id).is_some() && self.is_boolean(inner),
            ExprKind::Compare(..) | ExprKind::FloatCompare(..) | ExprKind::Logical { .. } => true,
            ExprKind::Expect(..) | ExprKind::IsConstant(_) => true,
            _ => false,
        }
    }

    /// `expected` is what `__builtin_expect` says of the condition.
    pub fn branch(&mut self, id: ExprId, if_true: Block, if_false: Block, expected: Option<bool>) {
        if !self.code.is_live() {
            return;
        }
        match (self.simpler_test(id), &self.tree[id].kind) {
            (Some((inner, false)), _) => self.branch(inner, if_true, if_false, expected),
            (Some((inner, true)), _) => {
                self.branch(inner, if_false, if_true, expected.map(|holds| !holds))
            }
            (None, &ExprKind::Expect(inner, holds)) => {
                self.branch(inner, if_true, if_false, Some(holds))
            }
            (None, &ExprKind::Logical { all, left, right }) => {
                //   if (a && b) T else F    =>    branch a, second, F;  second: branch b, T, F
                let second = self.code.new_block();
                let (on_true, on_false) = if all { (second, if_false) } else { (if_true, second) };
                self.branch(left, on_true, on_false, expected);
                self.code.start(second);
                self.branch(right, if_true, if_false, expected);
            }
            (None, ExprKind::Sequence { first, value }) => {
                self.share(first);
                self.branch(*value, if_true, if_false, expected);
            }
            (None, _) => {
                let holds = self.condition(id);
                self.code.pos = self.tree[id].pos;
                self.code.branch(holds, if_true, if_false, expected);
            }
        }
    }

    pub fn condition(&mut self, id: ExprId) -> Value {
        if !self.code.is_live() {
            return self.code.bits(ir::Type::I1, 0);
        }
        if let Some((inner, negated)) = self.simpler_test(id) {
            let holds = self.condition(inner);
            return self.code.binary_const(BinaryOp::Xor, holds, negated);
        }
        match self.tree[id].kind {
            ExprKind::Compare(cond, left, right) => {
                let operands = self.operands(id, [left, right]);
                self.code.emit(Op::Compare(cond), ir::Type::I1, &operands)
            }
            ExprKind::FloatCompare(cond, left, right) => {
                let operands = self.operands(id, [left, right]);
                match self.types.wide_format(self.tree[left].ty) {
                    Some(wide) => self.wide_compare(wide, cond, &operands),
                    None => self.code.emit(Op::FloatCompare(cond), ir::Type::I1, &operands),
                }
            }
            ExprKind::IsConstant(operand) => {
                let operands = self.unevaluated(|this| this.operands(id, [operand]));
                self.code.emit(Op::IsConstant, ir::Type::I1, &operands)
            }
            ExprKind::Expect(inner, _) => self.condition(inner),
            ExprKind::Logical { all, left, right } => self.short_circuit(all, left, right),
            _ => {
                let [value] = self.operands(id, [id]);
                self.code.compare_const(Cond::Ne, value, 0u8)
            }
        }
    }

    fn short_circuit(&mut self, all: bool, left: ExprId, right: ExprId) -> Value {
        let [second, decided, join] = [(); 3].map(|()| self.code.new_block());
        let (on_true, on_false) = if all { (second, decided) } else { (decided, second) };
        self.branch(left, on_true, on_false, None);
        self.code.start(second);
        let early = self.code.bits(ir::Type::I1, (!all).into());
        let holds = if self.code.is_live() { self.condition(right) } else { early };
        self.code.jump_with(join, &[holds]);
        self.code.start(decided);
        self.code.jump_with(join, &[early]);
        self.code.start(join);
        let result = self.code.function.add_param(join, ir::Type::I1);
        // `x && 0` gives the same constant on both paths, and saying so lets its user fold.
        if holds == early { early } else { result }
    }
}
