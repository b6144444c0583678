//! `math64.h`'s out-of-line half, a little number theory, and random numbers that are the same on
//! every run.

use std::sync::atomic::Ordering::Relaxed;

use kjit_jit::{Fault, FaultKind};
use kjit_midend::ir::Type;

use crate::runtime::{Args, Builtin, Outcome};

pub const FUNCTIONS: &[Builtin] = &[
    ("div64_u64", "", |a| Ok(divide(a.word(0).into(), a.word(1))?.0)),
    ("div64_u64_rem iter_div_u64_rem", "", |a| {
        let (quotient, remainder) = divide(a.word(0).into(), a.word(1))?;
        a.store(2, Type::I64, remainder).map(|()| quotient)
    }),
    ("div64_s64", "", |a| signed_quotient(a.word(0), a.word(1) as i64)),
    ("div_s64_rem", "", |a| {
        let quotient = signed_quotient(a.word(0), a.int(1).into())?;
        a.store(2, Type::I32, a.word(0).wrapping_sub(quotient.wrapping_mul(a.word(1))))
            .map(|()| quotient)
    }),
    ("__div64_32", "", |a| {
        let (quotient, remainder) = divide(a.load(0, Type::I64)?.into(), a.word(1))?;
        a.store(0, Type::I64, quotient).map(|()| remainder)
    }),
    ("mul_u64_u64_div_u64", "", |a| Ok(divide(product(a), a.word(2))?.0)),
    ("mul_u64_u64_shr", "", |a| Ok(product(a).wrapping_shr(a.word(2) as u32) as u64)),
    ("int_sqrt int_sqrt64", "", |a| Ok(a.word(0).isqrt())),
    ("int_pow", "", |a| Ok(a.word(0).wrapping_pow(a.word(1) as u32))),
    ("gcd", "", |a| Ok(gcd(a.word(0), a.word(1)))),
    ("lcm", "", |a| Ok((a.word(0) / gcd(a.word(0), a.word(1)).max(1)).wrapping_mul(a.word(1)))),
    ("get_random_u8 get_random_u16 get_random_u32 get_random_u64", "", |a| Ok(random(a))),
    ("__get_random_u32_below", "", |a| {
        Ok(random(a) % a.word(0).wrapping_sub(1).min(u32::MAX.into()).wrapping_add(1))
    }),
    ("get_random_bytes", "", |a| fill(a, 0, || Ok(random(a)))),
    // The state of a `prandom` generator is at least 64 bits, which is all that this one needs.
    ("prandom_u32_state", "", next_of_own),
    ("prandom_bytes_state", "", |a| fill(a, 1, || next_of_own(a))),
];

/// The low 64 bits of the quotient, and the remainder.
fn divide(dividend: u128, divisor: u64) -> Result<(u64, u64), Fault> {
    let quotient = dividend.checked_div(divisor.into()).ok_or(FaultKind::DivisionByZero)?;
    Ok((quotient as u64, (dividend % u128::from(divisor)) as u64))
}

pub fn signed_quotient(dividend: u64, divisor: i64) -> Outcome {
    if divisor == 0 {
        Err(FaultKind::DivisionByZero.into())
    } else {
        Ok((dividend as i64).wrapping_div(divisor) as u64)
    }
}

fn product(args: &Args) -> u128 {
    u128::from(args.word(0)) * u128::from(args.word(1))
}

fn gcd(one: u64, other: u64) -> u64 {
    if other == 0 { one } else { gcd(other, one % other) }
}

/// The state of a generator counts its draws, and each draw seeds a fresh one.
fn draw(state: u64) -> u64 {
    fastrand::Rng::with_seed(state).u64(..)
}

fn random(args: &Args) -> u64 {
    draw(args.runtime.kernel.random.fetch_add(1, Relaxed))
}

fn next_of_own(args: &Args) -> Outcome {
    args.update(0, Type::I64, |state| state.wrapping_add(1)).map(draw)
}

/// The argument at `index` is a buffer, and the next its length.
fn fill(args: &Args, index: usize, mut next: impl FnMut() -> Outcome) -> Outcome {
    let (start, length) = (args.word(index), args.word(index + 1));
    for offset in (0..length).step_by(8) {
        args.program()
            .write(start + offset, &next()?.to_le_bytes()[..(length - offset).min(8) as usize])?;
    }
    Ok(0)
}
