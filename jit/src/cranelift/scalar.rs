//! Arithmetic, comparisons and conversions.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use kjit_midend::analysis::Shape;
use kjit_midend::ir::{BinaryOp, CastOp, Cond, FloatCond, Type, UnaryOp, Value};
use kjit_midend::target::{Operation, Support, Target};

use super::{Translator, WORD, clif_type};

impl Translator<'_> {
    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> clif::Value {
        let value = self.value(operand);
        let ins = self.builder.ins();
        match op {
            UnaryOp::Clz => ins.clz(value),
            UnaryOp::Ctz => ins.ctz(value),
            UnaryOp::Popcount => ins.popcnt(value),
            UnaryOp::ByteSwap if self.function.ty(operand) == Type::I8 => value,
            UnaryOp::ByteSwap => ins.bswap(value),
            UnaryOp::FNeg => ins.fneg(value),
            UnaryOp::FAbs => ins.fabs(value),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> clif::Value {
        let ty = self.function.ty(left);
        if let Some(result) = self.through_helper(Operation::Binary(op, ty), &[left, right], ty) {
            return result;
        }
        if let (Type::I128, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) = (ty, op)
            && let Some(count) = self.function.constant(right)
        {
            return self.shift_halves(op, left, count as i64 & 127);
        }
        // The mask fits no instruction, and a 32-bit move does its work.
        if (ty, op, self.function.constant(right))
            == (Type::I64, BinaryOp::And, Some(u32::MAX.into()))
        {
            let whole = self.value(left);
            let low = self.reinterpret(whole, types::I32);
            return self.reinterpret(low, WORD);
        }
        // The machine divides in `rax` and `rdx`, and makes a double-length product there.
        let is_fixed = op.is_division() || matches!(op, BinaryOp::UMulHigh | BinaryOp::SMulHigh);
        let a = if is_fixed { self.detached_value(left) } else { self.value(left) };
        let is_shift =
            matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr | BinaryOp::RotateLeft);
        let mut b = self.value(if is_shift { self.unmasked(right, ty) } else { right });
        if ty == Type::I128 && is_shift {
            b = self.reinterpret(b, types::I64);
        }
        self.arithmetic(op, ty, a, b)
    }

    /// Cranelift shifts 128 bits by a constant as it does by a variable, in 14 instructions.
    fn shift_halves(&mut self, op: BinaryOp, operand: Value, count: i64) -> clif::Value {
        let whole = self.value(operand);
        let (low, high) = self.builder.ins().isplit(whole);
        // Bits move from one half into the other.
        let (from, into, along, against) = match op {
            BinaryOp::Shl => (low, high, BinaryOp::Shl, BinaryOp::LShr),
            _ => (high, low, BinaryOp::LShr, BinaryOp::Shl),
        };
        let mut shift = |op, half, count| match op {
            _ if count == 0 => half,
            BinaryOp::Shl => self.builder.ins().ishl_imm_u(half, count),
            BinaryOp::LShr => self.builder.ins().ushr_imm_u(half, count),
            _ => self.builder.ins().sshr_imm_u(half, count),
        };
        let (from, into) = match count {
            0 => return whole,
            1..64 => {
                let (kept, crossing) =
                    (shift(along, into, count), shift(against, from, 64 - count));
                (shift(op, from, count), self.builder.ins().bor(kept, crossing))
            }
            _ if op == BinaryOp::AShr => (shift(op, from, 63), shift(op, from, count - 64)),
            _ => {
                let moved = shift(op, from, count - 64);
                (self.constant(Type::I64, 0), moved)
            }
        };
        let (low, high) = if op == BinaryOp::Shl { (from, into) } else { (into, from) };
        self.builder.ins().iconcat(low, high)
    }

    /// The count of a shift, less the steps that only keep it below the width, as the machine does.
    fn unmasked(&self, count: Value, ty: Type) -> Value {
        let needed = u128::from(ty.bits() - 1);
        match Shape::of(self.function, count) {
            Shape::Cast(CastOp::ZExt, narrow) if self.function.ty(narrow) == Type::I32 => {
                self.unmasked(narrow, ty)
            }
            Shape::Binary(BinaryOp::And, whole, mask)
                if self.function.constant(mask).is_some_and(|mask| mask & needed == needed) =>
            {
                whole
            }
            _ => count,
        }
    }

    pub fn arithmetic(
        &mut self,
        op: BinaryOp,
        ty: Type,
        a: clif::Value,
        b: clif::Value,
    ) -> clif::Value {
        let ins = self.builder.ins();
        match op {
            BinaryOp::Add => ins.iadd(a, b),
            BinaryOp::Sub => ins.isub(a, b),
            BinaryOp::Mul => ins.imul(a, b),
            BinaryOp::UMulHigh => ins.umulhi(a, b),
            BinaryOp::SMulHigh => ins.smulhi(a, b),
            BinaryOp::UDiv => ins.udiv(a, b),
            BinaryOp::SDiv => self.wrapping_quotient(ty, a, b),
            BinaryOp::URem => ins.urem(a, b),
            BinaryOp::SRem => ins.srem(a, b),
            BinaryOp::And => ins.band(a, b),
            BinaryOp::Or => ins.bor(a, b),
            BinaryOp::Xor => ins.bxor(a, b),
            BinaryOp::Shl => ins.ishl(a, b),
            BinaryOp::LShr => ins.ushr(a, b),
            BinaryOp::AShr => ins.sshr(a, b),
            BinaryOp::RotateLeft => ins.rotl(a, b),
            BinaryOp::UMin => self.extreme(IntCC::UnsignedLessThan, a, b),
            BinaryOp::UMax => self.extreme(IntCC::UnsignedGreaterThan, a, b),
            BinaryOp::SMin => self.extreme(IntCC::SignedLessThan, a, b),
            BinaryOp::SMax => self.extreme(IntCC::SignedGreaterThan, a, b),
            BinaryOp::FAdd => ins.fadd(a, b),
            BinaryOp::FSub => ins.fsub(a, b),
            BinaryOp::FMul => ins.fmul(a, b),
            BinaryOp::FDiv => ins.fdiv(a, b),
        }
    }

    fn through_helper(
        &mut self,
        operation: Operation,
        operands: &[Value],
        result: Type,
    ) -> Option<clif::Value> {
        let Support::Helper(name) = Target::X86_64.support(operation) else { return None };
        let arguments: Vec<_> = operands
            .iter()
            .map(|&operand| (self.function.ty(operand), self.value(operand)))
            .collect();
        self.call_helper(name, &arguments, result)
    }

    /// Cranelift's own minimum and maximum stop at 64 bits.
    fn extreme(&mut self, prefer_first: IntCC, a: clif::Value, b: clif::Value) -> clif::Value {
        let first = self.builder.ins().icmp(prefer_first, a, b);
        self.builder.ins().select(first, a, b)
    }

    /// The machine faults on the smallest value divided by -1, where the IR wraps.
    fn wrapping_quotient(
        &mut self,
        ty: Type,
        dividend: clif::Value,
        divisor: clif::Value,
    ) -> clif::Value {
        let negates = self.builder.ins().icmp_imm_s(IntCC::Equal, divisor, -1);
        let one = self.constant(ty, 1);
        let safe = self.builder.ins().select(negates, one, divisor);
        let quotient = self.builder.ins().sdiv(dividend, safe);
        let negated = self.builder.ins().ineg(dividend);
        self.builder.ins().select(negates, negated, quotient)
    }

    pub fn compare(&mut self, cond: Cond, left: Value, right: Value) -> clif::Value {
        // As a signed number a true condition is -1, but its byte holds 1.
        let reversed = self.function.ty(left) == Type::I1 && cond.is_signed();
        let (a, b) = (self.value(left), self.value(right));
        self.builder.ins().icmp(int_code(if reversed { cond.swapped() } else { cond }), a, b)
    }

    pub fn float_compare(&mut self, cond: FloatCond, left: Value, right: Value) -> clif::Value {
        let (a, b) = (self.value(left), self.value(right));
        self.builder.ins().fcmp(float_code(cond), a, b)
    }

    pub fn zero_extend(&mut self, operand: Value, to: clif::Type) -> clif::Value {
        // Cranelift would extend a constant by loading it from a pool.
        if let Some(bits) =
            self.function.constant(operand).filter(|_| to == types::I32 || to == WORD)
            && self.function.ty(operand).bits() <= to.bits()
        {
            return self.builder.ins().iconst(to, bits as i64);
        }
        let value = self.loaded_as(operand, CastOp::ZExt).unwrap_or_else(|| self.value(operand));
        self.reinterpret(value, to)
    }

    pub fn cast(&mut self, op: CastOp, operand: Value, to: Type) -> clif::Value {
        let from = self.function.ty(operand);
        if let Some(result) = self.through_helper(Operation::Cast { op, from, to }, &[operand], to)
        {
            return result;
        }
        if let Some(whole) = self.loaded_as(operand, op).filter(|_| to != Type::I128) {
            return self.reinterpret(whole, clif_type(to));
        }
        let (value, result) = (self.value(operand), clif_type(to));
        let ins = self.builder.ins();
        match op {
            CastOp::ZExt => self.zero_extend(operand, result),
            CastOp::Trunc | CastOp::Bitcast => self.reinterpret(value, result),
            CastOp::SExt if from == Type::I1 => ins.bmask(result, value),
            CastOp::SExt => ins.sextend(result, value),
            CastOp::SIntToFloat => ins.fcvt_from_sint(result, value),
            CastOp::UIntToFloat => ins.fcvt_from_uint(result, value),
            CastOp::FloatToSInt => ins.fcvt_to_sint_sat(result, value),
            CastOp::FloatToUInt => ins.fcvt_to_uint_sat(result, value),
            CastOp::FloatResize if to == Type::F64 => ins.fpromote(result, value),
            CastOp::FloatResize => ins.fdemote(result, value),
        }
    }
}

pub fn int_code(cond: Cond) -> IntCC {
    match cond {
        Cond::Eq => IntCC::Equal,
        Cond::Ne => IntCC::NotEqual,
        Cond::Ult => IntCC::UnsignedLessThan,
        Cond::Ule => IntCC::UnsignedLessThanOrEqual,
        Cond::Ugt => IntCC::UnsignedGreaterThan,
        Cond::Uge => IntCC::UnsignedGreaterThanOrEqual,
        Cond::Slt => IntCC::SignedLessThan,
        Cond::Sle => IntCC::SignedLessThanOrEqual,
        Cond::Sgt => IntCC::SignedGreaterThan,
        Cond::Sge => IntCC::SignedGreaterThanOrEqual,
    }
}

pub fn float_code(cond: FloatCond) -> FloatCC {
    match cond {
        FloatCond::Eq => FloatCC::Equal,
        FloatCond::Ne => FloatCC::NotEqual,
        FloatCond::Lt => FloatCC::LessThan,
        FloatCond::Le => FloatCC::LessThanOrEqual,
        FloatCond::Gt => FloatCC::GreaterThan,
        FloatCond::Ge => FloatCC::GreaterThanOrEqual,
        FloatCond::Unordered => FloatCC::Unordered,
    }
}
