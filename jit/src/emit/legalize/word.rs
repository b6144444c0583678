//! Arithmetic, comparisons and casts on integers that fit one word. Other types are passed on from
//! here.

use kjit_midend::ir::{BinaryOp, CastOp, Cond, Type, Value};
use kjit_midend::target::Operation;

use super::{Legalizer, Pair, is_wide};
use crate::emit::graph::{Alu, Kind, Word};

/// The condition under which a minimum or maximum is its left operand.
fn prefers_left(op: BinaryOp) -> Option<Cond> {
    match op {
        BinaryOp::UMin => Some(Cond::Ult),
        BinaryOp::UMax => Some(Cond::Ugt),
        BinaryOp::SMin => Some(Cond::Slt),
        BinaryOp::SMax => Some(Cond::Sgt),
        _ => None,
    }
}

impl Legalizer<'_> {
    pub(super) fn binary(&mut self, op: BinaryOp, ty: Type, left: Pair, right: Pair) -> Pair {
        if op.is_float() {
            self.float_helper(Operation::Binary(op, ty), ty, &[left, right], ty)
        } else if op.is_division() {
            self.divide(op, ty, left, right)
        } else if let Some(cond) = prefers_left(op) {
            let condition = self.compare(cond, ty, left, right);
            self.select(condition, ty, left, right)
        } else if is_wide(ty) {
            self.pair_binary(op, left, right)
        } else {
            Pair::single(self.word_binary(op, ty.bits(), left.low, right.low))
        }
    }

    fn word_binary(&mut self, op: BinaryOp, bits: u32, left: Word, right: Word) -> Word {
        let build = &mut self.build;
        match op {
            BinaryOp::Add if build.graph.constant(right).is_some() => {
                // A narrow -1 is easier to encode with its sign extended.
                let right = build.extend(right, bits, true);
                build.alu(Alu::Add, left, right)
            }
            BinaryOp::Add => build.alu(Alu::Add, left, right),
            BinaryOp::Sub => build.alu(Alu::Sub, left, right),
            BinaryOp::Mul => build.alu(Alu::Mul, left, right),
            BinaryOp::And => build.alu(Alu::And, left, right),
            BinaryOp::Or => build.alu(Alu::Or, left, right),
            BinaryOp::Xor => build.alu(Alu::Xor, left, right),
            BinaryOp::UMulHigh | BinaryOp::SMulHigh => {
                let signed = op == BinaryOp::SMulHigh;
                let (left, right) =
                    (build.extend(left, bits, signed), build.extend(right, bits, signed));
                if bits == 32 {
                    return self.wide_multiply(left, right, signed).high;
                }
                // The whole product of two narrow values fits a word.
                let product = build.alu(Alu::Mul, left, right);
                build.alu_const(Alu::LShr, product, bits)
            }
            _ => self.word_shift(op, bits, left, right),
        }
    }

    fn word_shift(&mut self, op: BinaryOp, bits: u32, value: Word, count: Word) -> Word {
        let build = &mut self.build;
        // The IR takes a count modulo the width, and the graph's shifts modulo 32.
        let count = if bits < 32 { build.alu_const(Alu::And, count, bits - 1) } else { count };
        // The bits above a narrow value hold anything. Only a shift that moves them down, or a
        // rotation, has to clear them first.
        if op == BinaryOp::Shl {
            return build.alu(Alu::Shl, value, count);
        }
        let value = build.extend(value, bits, op == BinaryOp::AShr);
        match op {
            BinaryOp::LShr => build.alu(Alu::LShr, value, count),
            BinaryOp::AShr => build.alu(Alu::AShr, value, count),
            _ if bits == 32 => build.alu(Alu::RotateLeft, value, count),
            _ => {
                // What leaves the narrow value at the top is still in the word, and is folded back:
                //     rol8(x, n)    =>    t = x << n, t | t >> 8
                let shifted = build.alu(Alu::Shl, value, count);
                let wrapped = build.alu_const(Alu::LShr, shifted, bits);
                build.alu(Alu::Or, shifted, wrapped)
            }
        }
    }

    fn divide(&mut self, op: BinaryOp, ty: Type, left: Pair, right: Pair) -> Pair {
        let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        let remainder = matches!(op, BinaryOp::URem | BinaryOp::SRem);
        let full = if is_wide(ty) { ty } else { Type::I32 };
        let (left, right) =
            (self.resize(left, ty, full, signed), self.resize(right, ty, full, signed));
        if let Some(helper) = self.target.division_helper(op, full) {
            // ARM's helpers give the remainder in the registers after the quotient.
            let first_result =
                if remainder && self.target.back_end.is_arm() { full.bytes() as u8 / 4 } else { 0 };
            return self.call_helper(helper, full, &[left, right], full, first_result);
        }
        // x86's `div` gives both, the remainder as its second result.
        let quotient = self.build.pure(Kind::Divide { signed }, &[left.low, right.low]);
        Pair::single(if remainder { quotient.second() } else { quotient })
    }

    pub(super) fn compare(&mut self, cond: Cond, ty: Type, left: Pair, right: Pair) -> Word {
        if is_wide(ty) {
            return self.pair_compare(cond, left, right);
        }
        let [left, right] =
            [left, right].map(|side| self.resize(side, ty, Type::I32, cond.is_signed()).low);
        self.build.compare(cond, left, right)
    }

    pub(super) fn select(
        &mut self,
        condition: Word,
        ty: Type,
        if_true: Pair,
        if_false: Pair,
    ) -> Pair {
        let low = self.build.select(condition, if_true.low, if_false.low);
        if !is_wide(ty) {
            return Pair::single(low);
        }
        Pair { low, high: self.build.select(condition, if_true.high, if_false.high) }
    }

    pub(super) fn cast(&mut self, op: CastOp, to: Type, value: Value) -> Pair {
        let (from, value) = (self.function.ty(value), self.pair(value));
        match op {
            CastOp::ZExt | CastOp::SExt | CastOp::Trunc | CastOp::Bitcast => {
                self.resize(value, from, to, op == CastOp::SExt)
            }
            _ => self.float_helper(Operation::Cast { op, from, to }, from, &[value], to),
        }
    }

    /// Extends or truncates. An extension fills the whole of the low word.
    pub(super) fn resize(&mut self, value: Pair, from: Type, to: Type, signed: bool) -> Pair {
        if to.bits() <= from.bits() {
            return if is_wide(to) { value } else { Pair::single(value.low) };
        }
        let low = match from {
            Type::I1 if signed => self.build.negate(value.low),
            Type::I1 => value.low,
            _ => self.build.extend(value.low, from.bits(), signed),
        };
        match (is_wide(to), signed) {
            (false, _) => Pair::single(low),
            (true, false) => Pair { low, high: self.build.constant(0) },
            (true, true) => Pair { low, high: self.build.alu_const(Alu::AShr, low, 31) },
        }
    }
}
