//! Floating point without a floating-point unit: a value is its bits, and an operation is a call to
//! a helper.

use kjit_midend::ir::{Cond, FloatCond, Type, Value};
use kjit_midend::target::Operation;

use super::{Legalizer, Pair, is_wide};
use crate::emit::graph::{Alu, Word};

impl Legalizer<'_> {
    pub(super) fn float_helper(
        &mut self,
        operation: Operation,
        from: Type,
        args: &[Pair],
        to: Type,
    ) -> Pair {
        let helper =
            self.target.float_helper(operation).expect("each floating operation has a helper");
        self.call_helper(helper, from, args, to, 0)
    }

    pub(super) fn compare_floats(&mut self, cond: FloatCond, left: Value, right: Value) -> Word {
        let (ty, args) = (self.function.ty(left), [self.pair(left), self.pair(right)]);
        let answer = self.float_helper(Operation::FloatCompare(cond, ty), ty, &args, Type::I32).low;
        // ARM's helpers answer yes or no. Those of x86 give a number that compares with zero as the
        // operands do.
        let against_zero = match (cond, self.target.back_end.is_arm()) {
            (FloatCond::Ne, true) | (FloatCond::Eq, false) => Cond::Eq,
            (_, true) | (FloatCond::Ne | FloatCond::Unordered, false) => Cond::Ne,
            (FloatCond::Lt, false) => Cond::Slt,
            (FloatCond::Le, false) => Cond::Sle,
            (FloatCond::Gt, false) => Cond::Sgt,
            (FloatCond::Ge, false) => Cond::Sge,
        };
        self.build.compare_const(against_zero, answer, 0)
    }

    /// Applies a mask to the word that holds the sign.
    pub(super) fn change_sign(&mut self, op: Alu, mask: u32, ty: Type, value: Pair) -> Pair {
        if is_wide(ty) {
            Pair { high: self.build.alu_const(op, value.high, mask), ..value }
        } else {
            Pair::single(self.build.alu_const(op, value.low, mask))
        }
    }
}
