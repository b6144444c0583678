//! The ways in which a compiler does a wide division without a helper, or with another.
//!
//! On a 64-bit target the examples' `u64` is 128 bits wide, and their `u32` 64.

use kjit_midend::ir::{BinaryOp, Cond};

use super::{Division, Divisor};
use crate::compilers::Example::{Calls, Inline, Names};
use crate::compilers::Rule;

type Test = fn(&Division) -> bool;

type ConstantTest = fn(Divisor) -> bool;

/// The constants that a compiler divides by inline, whatever the dividend.
pub const CONSTANTS: &[Rule<ConstantTest>] = &[
    Rule {
        name: "zero",
        example: Inline("u64 f(u64 a) { return a / 0; }"),
        applies: |by| by.bits == 0,
    },
    Rule {
        name: "one, or minus one",
        example: Inline("s64 f(s64 a) { return a % -1; }"),
        applies: |by| by.magnitude() == 1,
    },
    Rule {
        name: "unsigned power of two",
        example: Inline("u64 f(u64 a) { return a / 8; }"),
        applies: |by| !by.is_signed && by.bits.is_power_of_two(),
    },
    Rule {
        name: "signed power of two",
        example: Inline("s64 f(s64 a) { return a / 8; }"),
        applies: |by| !by.is_remainder && by.magnitude().is_power_of_two(),
    },
    Rule {
        name: "remainder by a signed power of two",
        example: Inline("s64 f(s64 a) { return a % 8; }"),
        applies: |by| by.is_remainder && by.magnitude().is_power_of_two(),
    },
    Rule {
        name: "constant that goes into any dividend at most once",
        example: Inline("u64 f(u64 a) { return a / ~(u64)0; }"),
        applies: |by| by.magnitude() >= by.ty.sign_bit(),
    },
    Rule {
        name: "unsigned constant that sums by short chunks",
        example: Inline("u64 f(u64 a) { return a / 7; }"),
        applies: |by| !by.is_signed && by.sums_by_short_chunks(),
    },
    Rule {
        name: "signed constant that sums by short chunks",
        example: Inline("s64 f(s64 a) { return a / 7; }"),
        applies: |by| by.is_signed && by.sums_by_short_chunks(),
    },
    Rule {
        name: "one-word constant that sums by halves",
        example: Inline("u64 f(u64 a) { return a / (u32)-1; }"),
        applies: |by| by.sums_by_halves() && by.bits >> by.word_bits() == 0,
    },
    Rule {
        name: "two-word constant that sums by halves",
        example: Inline("u64 f(u64 a) { return a / ((u64)(u32)-1 << 4); }"),
        applies: |by| by.sums_by_halves(),
    },
];

/// What spares a division, by its operands or its users.
pub const OPERANDS: &[Rule<Test>] = &[
    Rule {
        name: "value by itself, or of 0 or 1",
        example: Inline("u64 f(u64 a) { return a / a; }"),
        applies: |it| {
            it.dividend == it.divisor || it.view.constant(it.dividend).is_some_and(|n| n <= 1)
        },
    },
    Rule {
        name: "divisor that is at most 1",
        example: Inline("u64 f(u64 a, _Bool b) { return a / b; }"),
        applies: |it| {
            let written = it.note.and_then(|note| note.operands.get(1));
            it.bounds(it.divisor).is_some_and(|bounds| bounds.umax <= 1)
                || written.is_some_and(|operand| operand.plain_type == "_Bool")
        },
    },
    Rule {
        name: "dividend whose range is below the divisor's",
        example: Inline("u64 f(u32 a) { return a / ((u64)(u32)-1 * 3); }"),
        applies: |it| {
            let least = it.constant.or(it.bounds(it.divisor).map(|bounds| bounds.umin.into()));
            let chosen = || it.view.constants_by_path(it.divisor)?.into_iter().min();
            !it.is_signed()
                && least.or_else(chosen).is_some_and(|least| it.most(it.dividend) < least)
        },
    },
    Rule {
        name: "dividend that a test puts below the divisor",
        example: Inline("u64 f(u64 a, u32 b) { return a < b ? a % b : 0; }"),
        applies: |it| {
            !it.is_signed()
                && it.view.decide(Cond::Ult, it.dividend, it.divisor, it.block) == Some(true)
        },
    },
    Rule {
        name: "choice of constants, by a constant",
        example: Inline("u64 f(int c) { return (c ? (u64)1 << 40 : (u64)3 << 40) / 1000; }"),
        applies: |it| it.constant.is_some() && it.view.is_constant_by_path(it.inst),
    },
    Rule {
        name: "constant, by a choice of constants",
        example: Inline("u64 f(int c) { return (~(u64)0 / 3) / (c ? 1000 : 77); }"),
        applies: |it| it.view.is_constant_by_path(it.inst),
    },
    Rule {
        name: "exact product, by one of its factors",
        example: Inline("u64 f(u32 a, u32 b) { return (u64)a * b / b; }"),
        applies: |it| {
            !it.is_remainder() && it.exact_product().is_some() && it.cofactor(it.dividend).is_some()
        },
    },
    Rule {
        name: "remainder of an exact product, by one of its factors",
        example: Inline("u64 f(u32 a, u32 b) { return (u64)a * b % b; }"),
        applies: |it| {
            it.is_remainder() && it.exact_product().is_some() && it.cofactor(it.dividend).is_some()
        },
    },
    Rule {
        name: "exact shift, by what is shifted",
        example: Inline("u64 f(u32 a) { return ((u64)a << 12) / a; }"),
        applies: |it| !it.is_remainder() && it.is_shifted_divisor(),
    },
    Rule {
        name: "remainder of an exact shift, by what is shifted",
        example: Inline("u64 f(u32 a) { return ((u64)a << 12) % a; }"),
        applies: |it| it.is_remainder() && it.is_shifted_divisor(),
    },
    Rule {
        name: "choice of constants that the dividend makes, with its result used",
        example: Inline("s64 f(int c) { return (s64)c % (c ? 1024 : 1000); }"),
        applies: |it| it.is_chosen_by_dividend() == Some(true),
    },
    Rule {
        name: "choice of constants that the dividend makes, only tested",
        example: Inline("void f(int c) { if ((s64)c % (c ? 1024 : 1000)) tick(); }"),
        applies: |it| it.is_chosen_by_dividend() == Some(true) && it.is_only_compared(|_, _| true),
    },
    Rule {
        name: "small dividend by a choice of constants, compared with a constant",
        example: Inline(
            "void f(u64 a, int c) { if ((a & 0xffff) / (c ? 15439 : 1000) > 5) tick(); }",
        ),
        applies: |it| {
            it.view.constants_by_path(it.divisor).is_some()
                && it.constant.is_none()
                && it.view.fits(it.dividend, None, it.view.function.word, false)
                && it.is_only_compared(|_, other| it.view.is_constant(other))
        },
    },
    Rule {
        name: "exact product with a multiple of the divisor",
        example: Inline("u64 f(u32 a) { return a * (u64)1000000 / 1000; }"),
        applies: |it| {
            let factor = it.exact_product().and_then(|(_, factor)| it.view.constant(factor));
            factor.zip(it.constant).is_some_and(|(factor, by)| factor.is_multiple_of(by))
        },
    },
    Rule {
        name: "quotient and remainder, put back together",
        example: Inline("u64 f(u64 a, u64 b) { return a / b * b + a % b; }"),
        applies: |it| it.is_recombined() == Some(true),
    },
    // Results that are only compared.
    Rule {
        name: "unsigned quotient, compared with zero",
        example: Inline("int f(u64 a, u64 b) { return a / b == 0; }"),
        applies: |it| {
            let is_zero_test = |cond, other| {
                matches!(cond, Cond::Eq | Cond::Ne | Cond::Ugt) && it.view.is_zero(other)
            };
            it.op == BinaryOp::UDiv && it.is_only_compared(is_zero_test)
        },
    },
    Rule {
        name: "test for overflow, against the largest value",
        example: Inline("int f(u64 a, u64 b) { return a > ~(u64)0 / b; }"),
        applies: |it| {
            it.op == BinaryOp::UDiv
                && it.view.constant(it.dividend) == Some(it.ty.mask())
                && it.is_only_compared(|cond, _| matches!(cond, Cond::Ult | Cond::Uge))
        },
    },
    Rule {
        name: "test for overflow, by undoing the product",
        example: Inline("int f(u64 a, u64 b) { return a && a * b / a != b; }"),
        applies: |it| {
            let factor = it.cofactor(it.dividend).filter(|_| !it.is_remainder());
            factor.is_some_and(|factor| {
                it.is_only_compared(|cond, other| is_equality(cond) && other == factor)
            })
        },
    },
    Rule {
        name: "quotient by a constant, compared once with a constant",
        example: Inline("int f(u64 a) { return a / 1000 > 5; }"),
        applies: |it| it.is_range_test() && it.view.uses(it.inst).len() == 1,
    },
    Rule {
        name: "quotient by a constant, compared with several constants",
        example: Inline("int f(u64 a) { u64 q = a / 1000; return q > 5 && q < 100; }"),
        applies: |it| it.is_range_test(),
    },
    Rule {
        name: "quotient of a constant, ordered against a constant",
        example: Inline("int f(u64 a) { return 100000 / a > 5; }"),
        applies: |it| {
            it.op == BinaryOp::UDiv
                && it.view.is_constant(it.dividend)
                && it.is_only_compared(|cond, to| !is_equality(cond) && it.view.is_constant(to))
        },
    },
    Rule {
        name: "test for divisibility by a constant",
        example: Inline("int f(u64 a) { return a % 1000 != 0; }"),
        applies: |it| is_divisibility_test(it) && !it.is_hoisted_from_its_test(),
    },
    Rule {
        name: "unsigned test for divisibility by an odd constant",
        example: Inline("void f(u64 a) { if (a % 6801) tick(); }"),
        applies: |it| {
            let is_odd = it.constant.is_some_and(|bits| bits % 2 == 1);
            is_odd && !it.is_signed() && is_divisibility_test(it) && !it.is_hoisted_from_its_test()
        },
    },
    Rule {
        name: "test for divisibility that a loop repeats",
        example: Inline(
            "void f(u64 a, int n) { for (; n > 0; n--) { if (a % 1000) tick(); tick(); } }",
        ),
        applies: |it| is_divisibility_test(it) && it.is_hoisted_from_its_test(),
    },
    // Operands that fit one word.
    Rule {
        name: "operands that are written narrow",
        example: Inline("u64 f(u32 a, u32 b) { return (u64)a / b; }"),
        applies: |it| it.is_narrow_as_written(),
    },
    Rule {
        name: "operands that are extended from one type",
        example: Inline("u64 f(u32 a, u32 b) { u64 x = a; return x / b; }"),
        applies: |it| it.is_narrow_by_extension(),
    },
    Rule {
        name: "operands whose ranges are narrow",
        example: Inline("u64 f(u64 a, u32 b) { return (a & 0xffff) / b; }"),
        applies: |it| {
            it.is_narrow_by_range((!it.is_in_short_arm()).then_some(it.block))
                && !it.has_signed_shift()
        },
    },
    Rule {
        name: "operands that are narrow in a short arm of a test",
        example: Inline("u64 f(u64 a) { return a < 100000 ? a / 1000 : 0; }"),
        applies: |it| it.is_narrow_by_range(Some(it.block)) && !it.has_signed_shift(),
    },
    Rule {
        name: "operands that are narrow after a signed shift",
        example: Inline("s64 f(s16 a, s16 b) { return ((s64)a * 4 - 1) / b; }"),
        applies: |it| it.is_narrow_by_range(Some(it.block)) && it.has_signed_shift(),
    },
    // Divisors that vary.
    Rule {
        name: "shifted power of two that cannot be zero",
        example: Inline("u64 f(u64 a, u32 n) { return a / ((u64)1 << n); }"),
        applies: |it| {
            // A narrow shift of anything but 1 may give zero, which a wide one would not.
            let cannot_vanish = |(power, is_narrow): (u128, bool)| !is_narrow || power == 1;
            it.shifted_power().is_some_and(|shift| it.is_remainder() || cannot_vanish(shift))
                && !it.is_by_signed_narrow_shift()
        },
    },
    Rule {
        name: "narrow shifted power of two",
        example: Inline("u64 f(u64 a, u32 n) { return a / ((u32)4096 << n); }"),
        applies: |it| it.shifted_power().is_some() || it.is_positive_shift() == Some(true),
    },
    Rule {
        name: "power of two that doubles in a short loop",
        example: Inline(
            "u64 f(u64 a) { u64 s = 0; for (int i = 1; i < 5; i *= 2) s += a / i; return s; }",
        ),
        applies: |it| it.doubles_in_loop(),
    },
    Rule {
        name: "choice of wide powers of two",
        example: Inline("u64 f(u64 a, int c) { return a / (c ? (u64)8 : 16); }"),
        applies: |it| it.is_choice_of_powers() && it.view.unextended(it.divisor) == it.divisor,
    },
    Rule {
        name: "choice of narrow powers of two",
        example: Inline("u64 f(u64 a, int c) { return a / (c ? 8 : 16); }"),
        applies: |it| it.is_choice_of_powers(),
    },
    Rule {
        name: "one more than a flag",
        example: Inline("u64 f(u64 a, _Bool c) { return a / (c + 1); }"),
        applies: |it| it.is_flag_plus_one(),
    },
    Rule {
        name: "remainder by a single bit",
        example: Inline("u64 f(u64 a, int c) { return a % (c ? 8 : 16); }"),
        applies: |it| it.is_remainder() && it.has_single_bit(),
    },
    Rule {
        name: "quotient by a single bit",
        example: Inline("u64 f(u64 a, u64 b) { return a / (b & -b); }"),
        applies: |it| it.has_single_bit(),
    },
    Rule {
        name: "choice of cheap constants, one of which is 1",
        example: Inline("s64 f(s64 a, int c) { return a / (c ? 2 : 1); }"),
        applies: |it| it.splits_by_path(),
    },
    Rule {
        name: "constant result of a function that is not inlined",
        example: Inline(
            "static __attribute__((noinline)) u32 g(void) { return 8; } \
             u64 f(u64 a) { return a / g(); }",
        ),
        applies: |it| it.is_by_constant_result() == Some(true),
    },
    Rule {
        name: "static that holds one of two powers of two",
        example: Inline(
            "static u32 T = 8; void g(void) { T = 16; } u64 f(u64 a) { return a / T; }",
        ),
        applies: |it| it.is_by_two_valued_static() == Some(true),
    },
];

/// When a compiler merges divisions by constants, each of which it could expand, into one.
pub const CHAINS: &[Rule<Test>] = &[
    Rule {
        name: "chain of constant divisors",
        example: Calls("u64 f(u64 a) { return a / 10 / 10 / 10; }"),
        applies: |it| !is_unrolled(it),
    },
    Rule {
        name: "chain that unrolling makes",
        example: Calls("u64 f(u64 a) { for (int i = 0; i < 3; i++) a /= 10; return a; }"),
        applies: is_unrolled,
    },
];

/// The one helper that gives both a quotient and its remainder.
pub const PAIRS: &[Rule<Test>] = &[
    Rule {
        name: "unsigned quotient with its remainder",
        example: Names("u64 f(u64 a, u64 b, u64 *r) { u64 q = a / b; *r = a % b; return q; }"),
        applies: |it| !it.is_written_signed() && it.partner().is_some(),
    },
    Rule {
        name: "signed quotient with its remainder",
        example: Names("s64 f(s64 a, s64 b, s64 *r) { s64 q = a / b; *r = a % b; return q; }"),
        applies: |it| it.is_written_signed() && it.partner().is_some(),
    },
];

fn is_divisibility_test(it: &Division) -> bool {
    // A signed remainder has the dividend's sign, so only zero is one class of dividends.
    let is_class = |to| it.view.is_zero(to) || !it.is_signed() && it.view.is_constant(to);
    it.is_remainder()
        && it.constant.is_some()
        && it.is_only_compared(|cond, to| is_equality(cond) && is_class(to))
}

fn is_equality(cond: Cond) -> bool {
    matches!(cond, Cond::Eq | Cond::Ne)
}

/// Whether the dividend is a copy of this same division.
fn is_unrolled(it: &Division) -> bool {
    it.view.function[it.dividend].loc == it.view.function[it.inst].loc
}
