//! Which builds call a helper for a division or remainder that is twice as wide as a register.

use kjit_midend::analysis::Bounds;
use kjit_midend::ir::{
    BinaryOp, Block, CastOp, Cond, Op, OperationNote, Type, Value, WrittenOperand,
};

use super::facts::Facts;
use super::{Builds, Compiler};

/// Whether a compiler that optimises for speed divides by `divisor` without a helper. `word` is a
/// register's type.
///
/// Both add up chunks of `w` bits, which keeps the remainder when 2^w is 1 modulo the divisor's odd
/// part.
pub fn expands_inline(compiler: Compiler, divisor: u128, signed: bool, word: Type) -> bool {
    let (odd, bits) = (divisor >> divisor.trailing_zeros().min(127), word.bits());
    let chunks_work = |width: u32| odd != 0 && (1 << width) % odd == 1;
    match compiler {
        Compiler::Gcc => (bits / 2..=bits - 2).any(chunks_work) || (!signed && chunks_work(bits)),
        Compiler::Clang14 => false,
        Compiler::Clang19 => !signed && divisor <= word.mask() && chunks_work(bits),
    }
}

/// Whether every compiler, at every level, divides by this without a helper.
pub fn is_free_divisor(divisor: u128, signed: bool, ty: Type) -> bool {
    let magnitude = if signed { ty.signed(divisor).unsigned_abs() } else { divisor };
    magnitude == 0 || magnitude.is_power_of_two() || magnitude >= ty.sign_bit()
}

pub struct Division<'a> {
    facts: &'a Facts<'a>,
    note: Option<&'a OperationNote>,
    inst: Value,
    block: Block,
    op: BinaryOp,
    ty: Type,
    dividend: Value,
    divisor: Value,
    /// The divisor's value, with those of constant divisions just before this one multiplied in.
    constant: Option<u128>,
}

impl<'a> Division<'a> {
    /// `None` if the instruction is no division, or is merged into the division that uses it.
    pub fn new(
        facts: &'a Facts<'a>,
        inst: Value,
        note: Option<&'a OperationNote>,
    ) -> Option<Division<'a>> {
        let (function, data) = (facts.function, &facts.function[inst]);
        let Op::Binary(op) = data.op else { return None };
        if !op.is_division()
            || facts.only_user(inst).is_some_and(|user| merged_divisor(facts, user).is_some())
        {
            return None;
        }
        let (dividend, divisor) = (data.args[0], data.args[1]);
        let (dividend, constant) = match merged_divisor(facts, inst) {
            Some(product) => (function[dividend].args[0], Some(product)),
            None => (dividend, function.constant(divisor)),
        };
        let block = facts.block_of(inst)?;
        Some(Division { facts, note, inst, block, op, ty: data.ty, dividend, divisor, constant })
    }

    /// `is_cold` says whether a compiler takes the code for cold.
    pub fn builds_that_call(&self, is_cold: impl Fn(Compiler) -> bool) -> Builds {
        if self.folds_everywhere() {
            return Builds::NONE;
        }
        Builds::such_that(|compiler, for_size| {
            let avoided = if compiler == Compiler::Gcc {
                self.gcc_avoids()
            } else {
                self.clang_avoids(compiler)
            };
            !avoided && (for_size || !self.expands(compiler) || is_cold(compiler))
        })
    }

    fn is_remainder(&self) -> bool {
        matches!(self.op, BinaryOp::URem | BinaryOp::SRem)
    }

    fn is_written_signed(&self) -> bool {
        matches!(self.op, BinaryOp::SDiv | BinaryOp::SRem)
    }

    fn bounds(&self, value: Value) -> Option<Bounds> {
        self.facts.bounds_at(value, self.block)
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.bounds(value).is_some_and(Bounds::is_non_negative)
    }

    /// A signed division of operands that cannot be negative is done unsigned.
    fn is_signed(&self) -> bool {
        self.is_written_signed()
            && !(self.is_non_negative(self.dividend) && self.is_non_negative(self.divisor))
    }

    fn expands(&self, compiler: Compiler) -> bool {
        let Some(mut divisor) = self.constant else { return false };
        if self.is_written_signed() && self.is_remainder() {
            divisor = self.ty.signed(divisor).unsigned_abs();
        }
        expands_inline(compiler, divisor, self.is_signed(), self.facts.function.word)
    }

    fn folds_everywhere(&self) -> bool {
        let (dividend, divisor) = (self.bounds(self.dividend), self.bounds(self.divisor));
        let is_below = |(a, b): (Bounds, Bounds)| a.umax < b.umin && !self.is_signed();
        let is_zero_test = |cond, other| {
            matches!(cond, Cond::Eq | Cond::Ne | Cond::Ugt) && self.facts.is_zero(other)
        };
        let is_overflow_test = |cond, _| matches!(cond, Cond::Ult | Cond::Uge);
        let numerator = self.facts.function.constant(self.dividend);

        self.constant
            .is_some_and(|divisor| is_free_divisor(divisor, self.is_written_signed(), self.ty))
            || self.dividend == self.divisor
            || numerator.is_some_and(|numerator| numerator <= 1)
            || divisor.is_some_and(|divisor| divisor.umax <= 1)
            || dividend.zip(divisor).is_some_and(is_below)
            || self.facts.is_constant_by_path(self.inst)
            || self.facts.is_constant_when_unrolled(self.inst)
            || self
                .exact_product()
                .is_some_and(|(a, b)| !self.is_remainder() && [a, b].contains(&self.divisor))
            || self.op == BinaryOp::UDiv && self.is_only_compared(is_zero_test)
            || self.op == BinaryOp::UDiv
                && numerator == Some(self.ty.mask())
                && self.is_only_compared(is_overflow_test)
    }

    fn gcc_avoids(&self) -> bool {
        let by_shift = self.shifted_power_of_two().is_some_and(|(power, widened)| {
            // A narrow shift of anything but 1 may give zero, which a wide one would not.
            self.is_remainder() || !widened || power == 1
        });
        by_shift
            || self.gcc_narrows()
            || (self.is_range_test() && self.facts.uses(self.inst).len() == 1)
    }

    /// gcc narrows in its front end, so only by the types as they are written.
    fn gcc_narrows(&self) -> bool {
        let Some([left, right]) = self.note.map(|note| &note.operands[..]) else { return false };
        let function = self.facts.function;
        let is_narrow = |operand: &WrittenOperand| {
            operand.narrowest_bits <= function.word.bits()
                && (self.is_written_signed() || !operand.narrowest_signed)
        };
        let holds = |operand: &WrittenOperand, constant: Option<i128>| {
            let bits = operand.narrowest_bits - u32::from(operand.narrowest_signed);
            let least = if operand.narrowest_signed { -1 << bits } else { 0 };
            constant.is_some_and(|constant| (least..1 << bits).contains(&constant))
        };
        let written = |operand: &WrittenOperand, value| {
            function.signed_constant(value).filter(|_| operand.is_constant)
        };
        let (numerator, denominator) = (written(left, self.dividend), written(right, self.divisor));
        let same_sign =
            is_narrow(left) && is_narrow(right) && left.narrowest_signed == right.narrowest_signed;
        let fits_one_type = (same_sign && left.narrowest_bits == right.narrowest_bits)
            || (is_narrow(left) && holds(left, denominator))
            || (is_narrow(right) && holds(right, numerator));
        // The least value divided by -1 would overflow the narrow type.
        let cannot_overflow =
            !left.signed || denominator.is_some_and(|denominator| denominator != -1);
        let is_truncated = self
            .facts
            .only_user(self.inst)
            .is_some_and(|user| self.facts.cast(user, CastOp::Trunc).is_some());
        (cannot_overflow && fits_one_type)
            || (same_sign && is_truncated && self.op == BinaryOp::UDiv)
    }

    fn clang_avoids(&self, version: Compiler) -> bool {
        let function = self.facts.function;
        let is_constant = |value| function.constant(value).is_some();
        let is_equality = |cond| matches!(cond, Cond::Eq | Cond::Ne);
        let is_divisibility_test = |cond, other| {
            is_equality(cond)
                && if self.is_signed() { self.facts.is_zero(other) } else { is_constant(other) }
        };
        let factor = self.exact_product().and_then(|(_, factor)| function.constant(factor));
        let undoes_product =
            self.facts.binary(self.dividend, BinaryOp::Mul).is_some_and(|(a, b)| {
                let other_factor =
                    [(a, b), (b, a)].into_iter().find(|&(factor, _)| factor == self.divisor);
                other_factor.is_some_and(|(_, factor)| {
                    self.is_only_compared(|c, other| is_equality(c) && other == factor)
                })
            });

        self.shifted_power_of_two().is_some()
            || (self.is_remainder() || version == Compiler::Clang19) && self.is_choice_of_powers()
            || self.clang_narrows()
            || self.is_range_test()
            || self.is_remainder()
                && self.constant.is_some()
                && self.is_only_compared(is_divisibility_test)
            || self.op == BinaryOp::UDiv
                && is_constant(self.dividend)
                && self.is_only_compared(|cond, other| !is_equality(cond) && is_constant(other))
            || factor
                .zip(self.constant)
                .is_some_and(|(factor, divisor)| factor.is_multiple_of(divisor))
            || !self.is_remainder() && undoes_product
    }

    /// Clang narrows by what it knows of the values.
    fn clang_narrows(&self) -> bool {
        let (facts, function) = (self.facts, self.facts.function);
        let mut dividend = self.dividend;
        if let (Some(divisor), false) = (self.constant, self.is_remainder()) {
            let by_constant = |(value, constant)| Some((value, function.constant(constant)?));
            if let Some((value, factor)) = self.exact_product().and_then(by_constant)
                && divisor.is_multiple_of(factor)
            {
                dividend = value;
            } else if let Some((value, count)) =
                facts.binary(dividend, BinaryOp::LShr).and_then(by_constant)
                && count < divisor.leading_zeros().saturating_sub(128 - self.ty.bits()).into()
            {
                // It first merges the shift into the divisor, and so loses the narrow dividend.
                dividend = value;
            }
        }
        let fits = |value, signed| facts.fits(value, self.block, function.word, signed);
        if !self.is_signed() {
            return fits(dividend, false) && fits(self.divisor, false);
        }
        let least = function.word.signed(function.word.sign_bit()) as i64;
        let cannot_overflow = self.bounds(dividend).is_some_and(|bounds| bounds.smin > least)
            || self.bounds(self.divisor).is_some_and(|bounds| bounds.smin > -1 || bounds.smax < -1)
            || self.constant.is_some();
        fits(dividend, true) && fits(self.divisor, true) && cannot_overflow
    }

    /// For a divisor `power << n`: the power, and whether the shift is narrower than the division.
    fn shifted_power_of_two(&self) -> Option<(u128, bool)> {
        let narrow = self.facts.cast(self.divisor, CastOp::ZExt);
        let (power, _) = self.facts.binary(narrow.unwrap_or(self.divisor), BinaryOp::Shl)?;
        let power = self.facts.function.constant(power).filter(|power| power.is_power_of_two())?;
        (!self.is_written_signed() || self.is_non_negative(self.dividend))
            .then_some((power, narrow.is_some()))
    }

    fn is_choice_of_powers(&self) -> bool {
        let widened = [CastOp::ZExt, CastOp::SExt]
            .into_iter()
            .find_map(|op| self.facts.cast(self.divisor, op));
        let is_power =
            |choice| self.facts.function.constant(choice).is_some_and(u128::is_power_of_two);
        let choices = self.facts.choices(widened.unwrap_or(self.divisor));
        !self.is_signed() && choices.is_some_and(|choices| choices.into_iter().all(is_power))
    }

    /// The factors of the dividend, if it is a product that cannot wrap.
    fn exact_product(&self) -> Option<(Value, Value)> {
        let (a, b) = self.facts.binary(self.dividend, BinaryOp::Mul)?;
        let (first, second) = (self.facts.bounds(a)?, self.facts.bounds(b)?);
        let is_exact = if self.is_written_signed() {
            let magnitude =
                |bounds: Bounds| bounds.smin.unsigned_abs().max(bounds.smax.unsigned_abs());
            magnitude(first)
                .checked_mul(magnitude(second))
                .is_some_and(|most| most <= i64::MAX as u64)
        } else {
            first.umax.checked_mul(second.umax).is_some()
        };
        is_exact.then_some((a, b))
    }

    /// `x / 1000 > 5` is a test of the range of `x`.
    fn is_range_test(&self) -> bool {
        let against_constant = |_, other| self.facts.function.constant(other).is_some();
        !self.is_remainder() && self.constant.is_some() && self.is_only_compared(against_constant)
    }

    /// Whether every use is a comparison `result cond other` that `accepts`.
    fn is_only_compared(&self, accepts: impl Fn(Cond, Value) -> bool) -> bool {
        self.facts.uses(self.inst).iter().all(|used| {
            let Some(data) = used.inst.map(|user| &self.facts.function[user]) else { return false };
            match data.op {
                Op::Compare(cond) if data.args[0] == self.inst => accepts(cond, data.args[1]),
                Op::Compare(cond) => accepts(cond.swapped(), data.args[0]),
                _ => false,
            }
        })
    }
}

/// The product of the constants in `x / a / b`, which both compilers make one division.
fn merged_divisor(facts: &Facts, outer: Value) -> Option<u128> {
    let function = facts.function;
    [BinaryOp::UDiv, BinaryOp::SDiv].into_iter().find_map(|op| {
        let (inner, second) = facts.binary(outer, op)?;
        let (_, first) = facts.binary(inner, op)?;
        let product = function.constant(first)?.checked_mul(function.constant(second)?)?;
        (product < function.ty(outer).sign_bit()).then_some(product)
    })
}
