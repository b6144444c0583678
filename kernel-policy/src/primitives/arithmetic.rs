//! Arithmetic that both instruction sets need: flags, double-width values, and division without a
//! 64-bit helper.

use kjit_midend::ir::{BinaryOp, Cond, Type, UnaryOp, Value};

use super::lifter::{Flag, Lifter};

/// A test of the flags, apart from its spelling and from the sense of the carry.
#[derive(Clone, Copy)]
pub enum Test {
    Set(Flag),
    Less,
    LessOrEqual,
    /// Unsigned. ARM's carry is the opposite of a borrow.
    BelowOrEqual {
        carry_is_borrow: bool,
    },
}

pub struct Sum {
    pub value: Value,
    pub carry: Value,
    pub overflow: Value,
}

fn doubled(ty: Type) -> Type {
    Type::int(2 * ty.bits()).unwrap_or(Type::I128)
}

impl Lifter<'_, '_> {
    pub fn test(&mut self, test: Test, negated: bool) -> Option<Value> {
        let holds = match test {
            Test::Set(flag) => self.flag(flag)?,
            Test::Less => {
                let (negative, overflow) = (self.flag(Flag::Negative)?, self.flag(Flag::Overflow)?);
                self.binary(BinaryOp::Xor, negative, overflow)
            }
            Test::LessOrEqual => {
                let (less, zero) = (self.test(Test::Less, false)?, self.flag(Flag::Zero)?);
                self.binary(BinaryOp::Or, less, zero)
            }
            Test::BelowOrEqual { carry_is_borrow } => {
                let (below, zero) =
                    (self.test(Test::Set(Flag::Carry), !carry_is_borrow)?, self.flag(Flag::Zero)?);
                self.binary(BinaryOp::Or, below, zero)
            }
        };
        Some(if negated { self.build().not(holds) } else { holds })
    }

    pub fn set_sign_and_zero(&mut self, result: Value) {
        for (flag, cond) in [(Flag::Zero, Cond::Eq), (Flag::Negative, Cond::Slt)] {
            let holds = self.build().compare_const(cond, result, 0);
            self.set_flag(flag, holds);
        }
    }

    /// `left + right + carry`. A subtraction adds the complement, with a carry of one.
    pub fn add_with_carry(&mut self, left: Value, right: Value, carry: Value) -> Sum {
        let mut builder = self.build();
        let carry_in = builder.resize(carry, builder.ty(left), false);
        let partial = builder.binary(BinaryOp::Add, left, right);
        let value = builder.binary(BinaryOp::Add, partial, carry_in);
        let [first, second] = [(partial, left), (value, partial)]
            .map(|(sum, term)| builder.compare(Cond::Ult, sum, term));
        let [from_left, from_right] =
            [left, right].map(|term| builder.binary(BinaryOp::Xor, term, value));
        let sign_changed = builder.binary(BinaryOp::And, from_left, from_right);
        Sum {
            value,
            carry: builder.binary(BinaryOp::Or, first, second),
            overflow: builder.compare_const(Cond::Slt, sign_changed, 0),
        }
    }

    pub fn join(&mut self, low: Value, high: Value) -> Value {
        let half = self.function.ty(low);
        let [low, high] = [low, high].map(|part| self.resize(part, doubled(half)));
        let high = self.build().binary_const(BinaryOp::Shl, high, half.bits().into());
        self.binary(BinaryOp::Or, low, high)
    }

    pub fn halves(&mut self, value: Value) -> [Value; 2] {
        let half = Type::int(self.function.ty(value).bits() / 2).unwrap_or(Type::I8);
        let high = self.build().binary_const(BinaryOp::LShr, value, half.bits().into());
        [value, high].map(|part| self.resize(part, half))
    }

    pub fn full_product(&mut self, left: Value, right: Value, signed: bool) -> Value {
        let wide = doubled(self.function.ty(left));
        let [left, right] = [left, right].map(|factor| self.build().resize(factor, wide, signed));
        self.binary(BinaryOp::Mul, left, right)
    }

    /// Divides `high:low` by a divisor greater than `high`, and gives the quotient and the
    /// remainder.
    ///
    /// This is long division in two half-word digits (Knuth's algorithm D). Once the divisor's top
    /// bit is set, a digit estimated from its upper half is at most two too large.
    pub fn divide_wide(&mut self, low: Value, high: Value, divisor: Value) -> [Value; 2] {
        let ty = self.function.ty(low);
        let (wide, digit_bits) = (doubled(ty), u128::from(ty.bits() / 2));
        let largest_digit = self.function.bits(ty, ty.mask() >> digit_bits);
        let shift = self.build().unary(UnaryOp::Clz, divisor);
        let divisor = self.binary(BinaryOp::Shl, divisor, shift);
        let (dividend, wide_shift) = (self.join(low, high), self.resize(shift, wide));
        let dividend = self.binary(BinaryOp::Shl, dividend, wide_shift);
        let [low, mut remainder] = self.halves(dividend);

        let mut builder = self.build();
        let upper_half = builder.binary_const(BinaryOp::LShr, divisor, digit_bits);
        let wide_divisor = builder.resize(divisor, wide, false);
        let mut quotient = builder.int(ty, 0);
        for position in [digit_bits, 0] {
            let next = builder.binary_const(BinaryOp::LShr, low, position);
            let next = builder.binary(BinaryOp::And, next, largest_digit);
            let estimate = builder.binary(BinaryOp::UDiv, remainder, upper_half);
            let mut digit = builder.binary(BinaryOp::UMin, estimate, largest_digit);
            let [wide_next, wide_digit, left] =
                [next, digit, remainder].map(|part| builder.resize(part, wide, false));
            let left = builder.binary_const(BinaryOp::Shl, left, digit_bits);
            let left = builder.binary(BinaryOp::Or, left, wide_next);
            let taken = builder.binary(BinaryOp::Mul, wide_digit, wide_divisor);
            let mut left = builder.binary(BinaryOp::Sub, left, taken);
            for _ in 0..2 {
                let overdrawn =
                    builder.binary_const(BinaryOp::AShr, left, (wide.bits() - 1).into());
                let refund = builder.binary(BinaryOp::And, overdrawn, wide_divisor);
                left = builder.binary(BinaryOp::Add, left, refund);
                let correction = builder.resize(overdrawn, ty, false);
                digit = builder.binary(BinaryOp::Add, digit, correction);
            }
            remainder = builder.resize(left, ty, false);
            let digit = builder.binary_const(BinaryOp::Shl, digit, position);
            quotient = builder.binary(BinaryOp::Or, quotient, digit);
        }
        [quotient, builder.binary(BinaryOp::LShr, remainder, shift)]
    }
}
