//! Arithmetic on integers of any width up to 128 bits, held zero-extended.

use crate::ir::{Cond, Type, eval};

/// How bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub fn other(self) -> Sign {
        if self == Sign::Signed { Sign::Unsigned } else { Sign::Signed }
    }

    pub fn less(self) -> Cond {
        if self == Sign::Signed { Cond::Slt } else { Cond::Ult }
    }

    pub fn at_most(self) -> Cond {
        if self == Sign::Signed { Cond::Sle } else { Cond::Ule }
    }

    /// The bits of the smallest number.
    pub fn smallest(self, width: u32) -> u128 {
        if self == Sign::Signed { 1 << (width - 1) } else { 0 }
    }

    /// The bits of the largest number.
    pub fn largest(self, width: u32) -> u128 {
        mask(width) ^ self.smallest(width)
    }
}

/// Both ends are included. `i128::MIN` and `i128::MAX` stand for no bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i128,
    pub max: i128,
}

impl Range {
    pub const UNBOUNDED: Range = Range { min: i128::MIN, max: i128::MAX };

    /// Every number of a width.
    pub fn full(width: u32, sign: Sign) -> Range {
        match sign {
            Sign::Unsigned => Range { min: 0, max: mask(width.min(127)) as i128 },
            Sign::Signed => {
                Range { min: signed(width, sign.smallest(width)), max: sign.largest(width) as i128 }
            }
        }
    }

    pub fn intersect(self, other: Range) -> Range {
        Range { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn union(self, other: Range) -> Range {
        Range { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn is_bounded(self) -> bool {
        self.min != i128::MIN && self.max != i128::MAX
    }

    pub fn is_within(self, other: Range) -> bool {
        self.is_bounded() && other.min <= self.min && self.max <= other.max
    }

    pub fn times(self, other: Range) -> Range {
        let corners = [
            (self.min, other.min),
            (self.min, other.max),
            (self.max, other.min),
            (self.max, other.max),
        ];
        let products = corners
            .map(|(a, b)| a.checked_mul(b).map_or(Range::UNBOUNDED, |p| Range { min: p, max: p }));
        let known = self.is_bounded() && other.is_bounded();
        products.into_iter().reduce(Range::union).filter(|_| known).unwrap_or(Range::UNBOUNDED)
    }
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(width: u32, bits: u128) -> i128 {
    ((bits << (128 - width)) as i128) >> (128 - width)
}

pub fn compare(cond: Cond, width: u32, left: u128, right: u128) -> bool {
    eval::compare(cond, Type::I128, left << (128 - width), right << (128 - width))
}

pub fn gcd(mut a: u128, mut b: u128) -> u128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// The inverse of an odd number modulo 2^128, and so modulo every smaller power of two.
pub fn inverse(odd: u128) -> u128 {
    // An odd number is its own inverse modulo 8, and each of Newton's steps doubles the bits that
    // are right.
    (0..6).fold(odd, |guess, _| guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess))))
}

pub fn factorial(k: u32) -> u128 {
    (1..=u128::from(k)).product()
}

/// The binomial coefficient modulo 2^128.
pub fn choose(n: u128, k: u32) -> u128 {
    if n < k.into() {
        return 0;
    }
    // The twos of k! come out of the factors before they are multiplied, while no high bit has been
    // lost.
    let mut twos = factorial(k).trailing_zeros();
    let mut product = inverse(factorial(k) >> twos);
    for factor in (0..k).map(|below| n - u128::from(below)) {
        let taken = factor.trailing_zeros().min(twos);
        twos -= taken;
        product = product.wrapping_mul(factor >> taken);
    }
    product
}

/// `choose`, continued as a polynomial to negative numbers.
pub fn choose_signed(n: i128, k: u32) -> u128 {
    if n >= 0 || k == 0 {
        return choose(n.unsigned_abs(), k);
    }
    let magnitude = choose(n.unsigned_abs() + u128::from(k) - 1, k);
    if k.is_multiple_of(2) { magnitude } else { magnitude.wrapping_neg() }
}
