//! `math64.h`'s out-of-line half, a little number theory, and random numbers that are the same on
//! every run.

use kjit_jit::FaultKind;

use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, builtins};

/// How many random numbers have been drawn.
#[derive(Default)]
struct Draws(u64);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn div64_u64(value: u64, by: u64) -> u64 { quotient(value.into(), by)? as u64 }
    fn div64_u64_rem(value: u64, by: u64, left: Pointer) -> u64 { divide(c, value, by, left)? }
    fn iter_div_u64_rem(value: u64, by: u32, left: Pointer) -> u32 {
        divide(c, value, by.into(), left)? as u32
    }
    fn div64_s64(value: i64, by: i64) -> i64 { signed_quotient(value, by)? }
    fn div_s64_rem(value: i64, by: i32, left: Pointer) -> i64 {
        let whole = signed_quotient(value, by.into())?;
        c.store(left, value.wrapping_rem(by.into()) as i32).map(|()| whole)?
    }
    fn __div64_32(place: Pointer, by: u32) -> u32 {
        let value: u64 = c.load(place)?;
        c.store(place, quotient(value.into(), by.into())? as u64)?;
        (value % u64::from(by)) as u32
    }
    fn mul_u64_u64_div_u64(value: u64, times: u64, by: u64) -> u64 {
        quotient(u128::from(value) * u128::from(times), by)? as u64
    }
    fn mul_u64_u64_shr(value: u64, times: u64, shift: u32) -> u64 {
        (u128::from(value) * u128::from(times)).wrapping_shr(shift) as u64
    }
    fn int_sqrt(value: usize) -> usize { value.isqrt() }
    fn int_sqrt64(value: u64) -> u32 { value.isqrt() as u32 }
    fn int_pow(base: u64, exponent: u32) -> u64 { base.wrapping_pow(exponent) }
    fn gcd(one: usize, other: usize) -> usize { gcd(one, other) }
    fn lcm(one: usize, other: usize) -> usize { (one / gcd(one, other).max(1)).wrapping_mul(other) }
    fn get_random_u8() -> u8 { random(c) as u8 }
    fn get_random_u16() -> u16 { random(c) as u16 }
    fn get_random_u32() -> u32 { random(c) as u32 }
    fn get_random_u64() -> u64 { random(c) }
    // A bound of zero stands for 2^32.
    fn __get_random_u32_below(end: u32) -> u32 {
        (random(c) % (u64::from(end.wrapping_sub(1)) + 1)) as u32
    }
    fn get_random_bytes(to: Pointer, length: usize) { fill(c, to, length, || Ok(random(c)))? }
    // The state of a `prandom` generator is at least 64 bits, which is all that this one needs.
    fn prandom_u32_state(state: Pointer) -> u32 { next_of(c, state)? as u32 }
    fn prandom_bytes_state(state: Pointer, to: Pointer, length: usize) {
        fill(c, to, length, || next_of(c, state))?
    }
];

fn quotient(value: u128, by: u64) -> Result<u128> {
    Ok(value.checked_div(by.into()).ok_or(FaultKind::DivisionByZero)?)
}

fn divide(guest: &Guest, value: u64, by: u64, remainder: Pointer) -> Result<u64> {
    let whole = quotient(value.into(), by)? as u64;
    guest.store(remainder, value % by).map(|()| whole)
}

pub fn signed_quotient(value: i64, by: i64) -> Result<i64> {
    if by == 0 { Err(FaultKind::DivisionByZero.into()) } else { Ok(value.wrapping_div(by)) }
}

fn gcd(one: usize, other: usize) -> usize {
    if other == 0 { one } else { gcd(other, one % other) }
}

/// The state of a generator counts its draws, and each draw seeds a fresh one.
fn draw(state: u64) -> u64 {
    fastrand::Rng::with_seed(state).u64(..)
}

fn random(guest: &Guest) -> u64 {
    let mut draws = guest.state::<Draws>();
    draws.0 += 1;
    draw(draws.0 - 1)
}

fn next_of(guest: &Guest, state: Pointer) -> Result<u64> {
    guest.update(state, |draws: u64| draws.wrapping_add(1)).map(draw)
}

fn fill(guest: &Guest, to: Pointer, length: usize, next: impl Fn() -> Result<u64>) -> Result<()> {
    let write = |at: usize| guest.write(to + at, &next()?.to_le_bytes()[..(length - at).min(8)]);
    (0..length).step_by(8).try_for_each(|at| write(at).map(drop))
}
