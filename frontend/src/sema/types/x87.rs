//! The 80-bit format in which x86 keeps a `long double`: a 64-bit significand with its leading one,
//! then 15 bits of exponent and the sign.

/// The bits of a `double` below its exponent.
pub const FRACTION_BITS: u32 = 52;
/// How many more bits the wide significand has below its leading one.
pub const EXTRA_BITS: u32 = 63 - FRACTION_BITS;
/// The difference between the biases of the two exponents.
pub const REBIAS: u32 = 16383 - 1023;
/// The exponent of infinities and NaNs, in a `double` and in the wide format.
pub const DOUBLE_SPECIAL: u32 = 0x7ff;
pub const SPECIAL: u32 = 0x7fff;

/// The 80 bits that have the value of a `double`.
pub fn from_double(bits: u64) -> u128 {
    let exponent = (bits >> FRACTION_BITS) as u32 & DOUBLE_SPECIAL;
    let fraction = bits << (EXTRA_BITS + 1) >> 1;
    let (exponent, significand) = match exponent {
        0 if fraction == 0 => (0, 0),
        0 => (REBIAS + 1 - fraction.leading_zeros(), fraction << fraction.leading_zeros()),
        DOUBLE_SPECIAL => (SPECIAL, 1 << 63 | fraction),
        _ => (exponent + REBIAS, 1 << 63 | fraction),
    };
    u128::from(bits >> 63) << 79 | u128::from(exponent) << 64 | u128::from(significand)
}
