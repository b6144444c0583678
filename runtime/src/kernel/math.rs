//! What the built-in `math.h` and `math64.h` leave out of line.

use kjit_jit::FaultKind;

use crate::error::Result;
use crate::guest::{Builtin, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn div64_u64(value: u64, by: u64) -> u64 { quotient(value.into(), by)? as u64 }
    fn div64_s64(value: i64, by: i64) -> i64 { signed_quotient(value, by)? }
    fn mul_u64_u64_div_u64(value: u64, times: u64, by: u64) -> u64 {
        let whole = quotient(u128::from(value) * u128::from(times), by)?;
        whole.try_into().unwrap_or(u64::MAX)
    }
    fn mul_u64_u64_shr(value: u64, times: u64, shift: u32) -> u64 {
        (u128::from(value) * u128::from(times)).wrapping_shr(shift) as u64
    }
    fn int_sqrt(value: usize) -> usize { value.isqrt() }
    fn int_pow(base: u64, exponent: u32) -> u64 { base.wrapping_pow(exponent) }
    fn gcd(one: usize, other: usize) -> usize { gcd(one, other) }
    fn lcm(one: usize, other: usize) -> usize { (one / gcd(one, other).max(1)).wrapping_mul(other) }
];

fn quotient(value: u128, by: u64) -> Result<u128> {
    Ok(value.checked_div(by.into()).ok_or(FaultKind::DivisionByZero)?)
}

pub fn signed_quotient(value: i64, by: i64) -> Result<i64> {
    if by == 0 { Err(FaultKind::DivisionByZero.into()) } else { Ok(value.wrapping_div(by)) }
}

fn gcd(one: usize, other: usize) -> usize {
    if other == 0 { one } else { gcd(other, one % other) }
}
