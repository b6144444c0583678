//! Code for a binomial coefficient, with no division and no type wider than its operand or its
//! result.
//!
//! The odd part of k! is undone by its inverse. The twos must be shifted out of a product that
//! still has its high bits.

use kjit_midend::analysis::scev::bits;
use kjit_midend::ir::{BinaryOp, Builder, Type, Value};

/// The low bits of choose(n, k), for k of at least 2 and n of at most 64 bits.
pub fn emit(builder: &mut Builder, n: Value, k: u32, result: Type) -> Value {
    let ty = builder.ty(n).max(result).max(Type::I32);
    let n = builder.resize(n, ty, false);
    let twos = bits::factorial(k).trailing_zeros();
    let mut factors =
        (1..k).map(|below| builder.offset(n, -i64::from(below))).collect::<Vec<_>>().into_iter();

    // Of n and n - 1 one is even: n / 2 is its half, and (n - 1) | 1 is the other one.
    let half = builder.binary_const(BinaryOp::LShr, n, 1);
    let odd = builder.binary_const(BinaryOp::Or, factors.next().expect("k is at least 2"), 1);
    let factors = std::iter::once(odd).chain(factors);
    let product = match twos - 1 {
        0 => factors.fold(half, |product, factor| builder.binary(BinaryOp::Mul, product, factor)),
        shift => shifted_product(builder, half, factors, shift),
    };
    let exact = builder.scale(product, bits::inverse(bits::factorial(k) >> twos));
    builder.resize(exact, result, false)
}

/// Multiplies in two words, and takes one word from bit `shift` up. If a factor has wrapped, an
/// earlier one is zero.
fn shifted_product(
    builder: &mut Builder,
    first: Value,
    factors: impl Iterator<Item = Value>,
    shift: u32,
) -> Value {
    let ty = builder.ty(first);
    let (mut low, mut high) = (first, builder.int(ty, 0));
    for factor in factors {
        let carry = builder.binary(BinaryOp::UMulHigh, low, factor);
        let scaled = builder.binary(BinaryOp::Mul, high, factor);
        high = builder.binary(BinaryOp::Add, scaled, carry);
        low = builder.binary(BinaryOp::Mul, low, factor);
    }
    let low = builder.binary_const(BinaryOp::LShr, low, shift.into());
    let high = builder.binary_const(BinaryOp::Shl, high, (ty.bits() - shift).into());
    builder.binary(BinaryOp::Or, low, high)
}
