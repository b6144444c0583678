//! Replaces each division and remainder by a constant other than zero with multiplications and
//! shifts.
//!
//! The method is Granlund and Montgomery's: multiply by 2^k / d, rounded up, with a k so large that
//! the rounding error cannot reach the quotient. It needs no helper on any target.
//!
//! ```text
//! u32 x / 10    =>    umulhigh(x, 0xcccccccd) >> 3            2^35 / 10, rounded up
//! u32 x / 14    =>    umulhigh(x >> 1, 0x92492493) >> 2       a shorter dividend
//! u32 x / 7     =>    t = umulhigh(x, 0x24924925); ((x - t) / 2 + t) >> 2      33 bits
//! s32 x / 10    =>    (smulhigh(x, 0x66666667) >> 2) - (x >> 31)
//! ```

use kjit_midend::analysis::{Bounds, Shape};
use kjit_midend::ir::BinaryOp::{
    self, AShr, Add, And, LShr, Mul, SDiv, SMulHigh, SRem, Sub, UDiv, UMulHigh, URem,
};
use kjit_midend::ir::{Builder, Cond, Function, Type, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::edit::expand_insts;

use crate::TunedContext;

pub fn run(function: &mut Function, _: &TunedContext) -> Changed {
    expand_insts(function, constant_division, |builder, _, (op, dividend, divisor)| {
        expand(builder, op, dividend, divisor)
    })
}

fn constant_division(function: &Function, inst: Value) -> Option<(BinaryOp, Value, u128)> {
    let Shape::Binary(op @ (UDiv | SDiv | URem | SRem), dividend, divisor) =
        Shape::of(function, inst)
    else {
        return None;
    };
    Some((op, dividend, function.constant(divisor).filter(|&divisor| divisor != 0)?))
}

fn expand(builder: &mut Builder, op: BinaryOp, dividend: Value, divisor: u128) -> Value {
    let signed_divisor = builder.ty(dividend).signed(divisor);
    let magnitude = if matches!(op, SDiv | SRem) { signed_divisor.unsigned_abs() } else { divisor };
    let quotient = match op {
        URem if divisor.is_power_of_two() => {
            return builder.binary_const(And, dividend, divisor - 1);
        }
        UDiv | URem => unsigned_quotient(builder, dividend, divisor),
        _ => signed_quotient(builder, dividend, magnitude),
    };
    match op {
        SDiv if signed_divisor < 0 => builder.negate(quotient),
        SDiv | UDiv => quotient,
        _ => {
            // `x % d` is `x - x / d * d`, and the sign of `d` cancels out of that.
            let multiple = builder.binary_const(Mul, quotient, magnitude);
            builder.binary(Sub, dividend, multiple)
        }
    }
}

/// 2^k / d, cut to 128 bits, and the remainder.
#[derive(Clone, Copy)]
struct Reciprocal {
    divisor: u128,
    quotient: u128,
    remainder: u128,
}

impl Reciprocal {
    fn new(power: u32, divisor: u128) -> Reciprocal {
        let direct = power.min(127);
        let start = Reciprocal {
            divisor,
            quotient: (1 << direct) / divisor,
            remainder: (1 << direct) % divisor,
        };
        (direct..power).fold(start, |reciprocal, _| reciprocal.doubled())
    }

    fn doubled(self) -> Reciprocal {
        // Twice the remainder may not fit, so it is compared with the divisor by what it lacks.
        let carries = self.remainder >= self.error();
        let remainder = if carries { self.remainder - self.error() } else { 2 * self.remainder };
        Reciprocal { quotient: self.quotient << 1 | u128::from(carries), remainder, ..self }
    }

    fn rounded_up(self) -> u128 {
        self.quotient.wrapping_add(1)
    }

    /// By how much `rounded_up` times the divisor exceeds 2^k. Times the dividend, this must stay
    /// below 2^k.
    fn error(self) -> u128 {
        self.divisor - self.remainder
    }
}

fn unsigned_quotient(builder: &mut Builder, dividend: Value, divisor: u128) -> Value {
    let (ty, log) = (builder.ty(dividend), divisor.ilog2());
    if divisor.is_power_of_two() {
        return shift(builder, LShr, dividend, log);
    }
    // Twice such a divisor is out of range, so the quotient is 0 or 1.
    if divisor > ty.sign_bit() {
        let reaches = builder.compare_const(Cond::Uge, dividend, divisor);
        return builder.resize(reaches, ty, false);
    }
    // With m = (2^k + e) / d, x * m / 2^k exceeds x / d by x * e / (d * 2^k). That cannot reach
    // the next integer while x * e < 2^k. Here k is bits + log, the most for which m fits, and
    // e < d < 2^(log + 1): so it is enough that either e or x has a bit to spare.
    let reciprocal = Reciprocal::new(ty.bits() + log, divisor);
    if reciprocal.error() <= 1 << log
        || Bounds::of(builder.function, dividend).is_some_and(Bounds::is_non_negative)
    {
        return scaled(builder, dividend, reciprocal.rounded_up(), log, false);
    }
    // Shifting out the divisor's factors of two frees a bit of the dividend, which is all that is
    // lacking.
    let twos = divisor.trailing_zeros();
    if twos > 0 {
        let dividend = shift(builder, LShr, dividend, twos);
        let odd = Reciprocal::new(ty.bits() + log - twos, divisor >> twos);
        return scaled(builder, dividend, odd.rounded_up(), log - twos, false);
    }
    // The multiplier has one bit more than the type. That bit adds the dividend, and halving first
    // avoids a carry.
    let partial = scaled(builder, dividend, reciprocal.doubled().rounded_up(), 0, false);
    let difference = builder.binary(Sub, dividend, partial);
    let half = shift(builder, LShr, difference, 1);
    let mean = builder.binary(Add, half, partial);
    shift(builder, LShr, mean, log)
}

/// Divides by a magnitude, rounding towards zero.
fn signed_quotient(builder: &mut Builder, dividend: Value, magnitude: u128) -> Value {
    let (bits, log) = (builder.ty(dividend).bits(), magnitude.ilog2());
    if magnitude == 1 {
        return dividend;
    }
    let sign = shift(builder, AShr, dividend, bits - 1);
    if magnitude.is_power_of_two() {
        // A shift rounds down, so a negative dividend first gains d - 1: -7 / 4 is (-7 + 3) >> 2.
        let bias = shift(builder, LShr, sign, bits - log);
        let biased = builder.binary(Add, dividend, bias);
        return shift(builder, AShr, biased, log);
    }
    // As for an unsigned division, but a magnitude has one bit less.
    let reciprocal = Reciprocal::new(bits - 1 + log, magnitude);
    let floor = if reciprocal.error() < 1 << log {
        scaled(builder, dividend, reciprocal.rounded_up(), log - 1, true)
    } else {
        // This multiplier reads as negative, which takes the dividend off once.
        let partial = scaled(builder, dividend, reciprocal.doubled().rounded_up(), 0, true);
        let whole = builder.binary(Add, partial, dividend);
        shift(builder, AShr, whole, log)
    };
    // The product is a little further from zero than the quotient, so for a negative dividend
    // its floor is always one too low, even when the division is exact.
    builder.binary(Sub, floor, sign)
}

/// The high half of a full product, shifted right by `extra`.
fn scaled(
    builder: &mut Builder,
    value: Value,
    multiplier: u128,
    extra: u32,
    signed: bool,
) -> Value {
    let (ty, word) = (builder.ty(value), builder.function.word);
    let right = if signed { AShr } else { LShr };
    // The whole product fits a word, and a plain multiplication is cheaper.
    if ty < word {
        let wide = builder.resize(value, word, signed);
        let multiplier =
            if signed { ty.signed(multiplier) as u128 } else { multiplier & ty.mask() };
        let product = builder.binary_const(Mul, wide, multiplier);
        let high = shift(builder, right, product, ty.bits() + extra);
        return builder.resize(high, ty, false);
    }
    let high = match ty {
        Type::I128 => high_product_128(builder, value, multiplier, signed),
        _ => builder.binary_const(if signed { SMulHigh } else { UMulHigh }, value, multiplier),
    };
    shift(builder, right, high, extra)
}

/// Long multiplication of two 64-bit digits by two.
fn high_product_128(builder: &mut Builder, value: Value, multiplier: u128, signed: bool) -> Value {
    const DIGIT: u128 = u64::MAX as u128;
    let digits = [builder.binary_const(And, value, DIGIT), shift(builder, LShr, value, 64)];
    let [[lowest, first_cross], [second_cross, highest]] = digits.map(|digit| {
        [multiplier & DIGIT, multiplier >> 64].map(|by| builder.binary_const(Mul, digit, by))
    });
    let mut carried = shift(builder, LShr, lowest, 64);
    let mut high = highest;
    for cross in [first_cross, second_cross] {
        // A product of two digits plus one digit cannot overflow two digits.
        let sum = builder.binary(Add, cross, carried);
        let carry = shift(builder, LShr, sum, 64);
        high = builder.binary(Add, high, carry);
        carried = builder.binary_const(And, sum, DIGIT);
    }
    if !signed {
        return high;
    }
    // Read as unsigned, a negative factor is 2^128 too large, which added the other factor to the
    // high half.
    let sign = shift(builder, AShr, value, 127);
    let excess = builder.binary_const(And, sign, multiplier);
    high = builder.binary(Sub, high, excess);
    if (multiplier as i128) < 0 { builder.binary(Sub, high, value) } else { high }
}

fn shift(builder: &mut Builder, op: BinaryOp, value: Value, count: u32) -> Value {
    if count == 0 { value } else { builder.binary_const(op, value, count.into()) }
}
