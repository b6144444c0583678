//! What the operands of a division can be, in any build of the same source.
//!
//! The check sees one build, but its advice is compiled in all of them. A `size_t` has 32 bits here
//! and 64 there, and so may a `dma_addr_t`. That changes which helper can take the divisor, and
//! even the sign of the division: `s64 / size_t` is signed here, and unsigned there.

use kjit_midend::ir::{OperationNote, Pos, Term, TermRole, WrittenOperand};

/// As wide as a pointer, although 32-bit kernels make some of them an `int`.
const WORD_TYPES: [&str; 6] = ["size_t", "ssize_t", "ptrdiff_t", "uintptr_t", "intptr_t", "ulong"];

/// 32 or 64 bits, as the kernel is configured.
const ADDRESS_TYPES: [&str; 3] = ["dma_addr_t", "phys_addr_t", "resource_size_t"];

const FIXED_TYPES: [&str; 11] = [
    "int",
    "unsigned int",
    "u32",
    "s32",
    "uint32_t",
    "int32_t",
    "u_int32_t",
    "uint",
    "u_int",
    "le32",
    "be32",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Width {
    Fixed,
    Word,
    /// It may have 64 bits even where a word has 32.
    Configured,
}

/// The narrowest parameter that takes every value of a divisor unchanged.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Bits32,
    Long,
    Bits64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
    /// Signed in some builds, and unsigned in others.
    Either,
}

pub struct Operands<'a> {
    pub dividend: &'a WrittenOperand,
    pub divisor: &'a WrittenOperand,
    pub sign: Sign,
    pub fit: Fit,
    /// The divisor, if it is the same constant in every build.
    pub constant: Option<i128>,
    /// If some builds divide in 32 bits, the types whose widths decide that.
    pub addresses: Vec<&'a str>,
}

impl<'a> Operands<'a> {
    /// `None` unless the division has 64 bits. Where one of Linux's macros `copies_divisor` to a
    /// variable, that variable is known to keep its value.
    pub fn new(
        note: &'a OperationNote,
        copies_divisor: bool,
        is_plain_number: impl Fn(Pos) -> bool,
    ) -> Option<Operands<'a>> {
        let [dividend, divisor] = &note.operands[..] else { return None };
        let width = |term: &Term| width(term, &is_plain_number);
        let typed = || {
            let terms = dividend.terms.iter().chain(&divisor.terms);
            terms.filter(|term| term.role != TermRole::Cast)
        };
        let has_64_bits = |signed: bool| {
            typed()
                .any(|term| term.bits == 64 && term.signed == signed && width(term) == Width::Fixed)
        };
        let may_be_u64 = typed().any(|term| !term.signed && width(term) != Width::Fixed);
        let is_unsigned_here = [dividend, divisor].iter().any(|it| it.bits == 64 && !it.signed);
        let (sign, narrows) = match (has_64_bits(false), has_64_bits(true)) {
            (_, true) if may_be_u64 && !has_64_bits(false) => (Sign::Either, false),
            (false, false) if !typed().any(|term| term.bits == 64) => return None,
            (false, false) => (Sign::Unsigned, true),
            _ if is_unsigned_here => (Sign::Unsigned, false),
            _ => (Sign::Signed, false),
        };
        let addresses = typed().filter(|term| narrows && width(term) == Width::Configured);
        let mut addresses: Vec<&str> = addresses.map(|term| &*term.type_name).collect();
        addresses.dedup();

        let constant = match &divisor.terms[..] {
            [term] if divisor.is_constant => Some(term),
            [copy, term] if copies_divisor && copy.role == TermRole::Copy => Some(term),
            _ => None,
        };
        // `ULONG_MAX / 1000` is a constant too, but another one where a `long` is wider.
        let is_portable = |term: &&Term| {
            is_plain_number(term.pos) || term.bits <= 32 && width(term) == Width::Fixed
        };
        let constant = constant.filter(is_portable).and_then(|term| term.constant);
        let widest = divisor.terms.iter().map(width).max().unwrap_or(Width::Configured);
        let fit = fit(divisor, widest, constant, sign);
        Some(Operands { dividend, divisor, sign, fit, constant, addresses })
    }

    /// Whether the division has one type in every build.
    pub fn is_uniform(&self) -> bool {
        self.sign != Sign::Either && self.addresses.is_empty()
    }

    pub fn divisor_may_be_negative(&self) -> bool {
        self.constant.map_or(self.divisor.narrowest_signed, |constant| constant < 0)
    }
}

fn width(term: &Term, is_plain_number: impl Fn(Pos) -> bool) -> Width {
    let name = term.type_name.trim_start_matches("__kernel_").trim_start_matches('_');
    // Folding leaves no trace of the `sizeof` in `2 * sizeof(x)`.
    let may_be_size =
        || term.constant.is_some() && name == "unsigned int" && !is_plain_number(term.pos);
    if ADDRESS_TYPES.contains(&name) {
        Width::Configured
    } else if term.is_word || WORD_TYPES.contains(&name) || may_be_size() {
        Width::Word
    } else if term.bits != 32 || FIXED_TYPES.contains(&name) || name.starts_with("enum ") {
        Width::Fixed
    } else {
        // Nothing says what a typedef of the user's own is in another build.
        Width::Configured
    }
}

fn fit(divisor: &WrittenOperand, width: Width, constant: Option<i128>, sign: Sign) -> Fit {
    let (bits, signed) = (divisor.narrowest_bits, divisor.narrowest_signed);
    // A negative `int` that divides a `u64` becomes nearly 2^64, and a `u32` from 2^31 up that
    // divides an `s64` stays positive: neither survives a 32-bit parameter of the other sign.
    let keeps_value = match sign {
        Sign::Unsigned => bits <= 32 && !signed,
        Sign::Signed => bits < 32 || bits == 32 && signed,
        Sign::Either => bits < 32 && !signed,
    };
    let constant_fits = |constant: i128| match sign {
        Sign::Unsigned => u32::try_from(constant).is_ok(),
        Sign::Signed => i32::try_from(constant).is_ok(),
        Sign::Either => u32::try_from(constant).is_ok() && i32::try_from(constant).is_ok(),
    };
    match (constant, width) {
        (Some(constant), _) if constant_fits(constant) => Fit::Bits32,
        (None, Width::Fixed) if keeps_value => Fit::Bits32,
        (None, Width::Word) if keeps_value && sign != Sign::Either => Fit::Long,
        _ => Fit::Bits64,
    }
}
