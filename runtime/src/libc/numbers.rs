//! Numbers from text: `strtol`, `strtod` and their families, on which `scanf` rests.

use kjit_midend::ir::Type;
use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use rustc_apfloat::{Float, Round, Status};

use super::directive::{skip, take_while};
use super::errno::{self, EINVAL, ERANGE};
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn atoi(text: Pointer) -> i32 { strtol(c, (text, Pointer::NULL, 10), c.word(), true)? as i32 }
    fn atol(text: Pointer) -> isize { strtol(c, (text, Pointer::NULL, 10), c.word(), true)? as _ }
    fn atoll(text: Pointer) -> i64 { strtol(c, (text, Pointer::NULL, 10), Type::I64, true)? as _ }
    fn strtol(text: Pointer, end: Pointer, base: u32) -> isize {
        strtol(c, (text, end, base), c.word(), true)? as isize
    }
    fn strtoul(text: Pointer, end: Pointer, base: u32) -> usize {
        strtol(c, (text, end, base), c.word(), false)? as usize
    }
    fn strtoll | strtoimax(text: Pointer, end: Pointer, base: u32) -> i64 {
        strtol(c, (text, end, base), Type::I64, true)? as i64
    }
    fn strtoull | strtoumax(text: Pointer, end: Pointer, base: u32) -> u64 {
        strtol(c, (text, end, base), Type::I64, false)? as u64
    }
    fn atof(text: Pointer) -> f64 {
        f64::from_bits(parse(c, text, Pointer::NULL, |text| float(text, 8))? as u64)
    }
    fn strtod(text: Pointer, end: Pointer) -> f64 {
        f64::from_bits(parse(c, text, end, |text| float(text, 8))? as u64)
    }
    fn strtof(text: Pointer, end: Pointer) -> f32 {
        f32::from_bits(parse(c, text, end, |text| float(text, 4))? as u32)
    }
    // A runtime function cannot return a `long double`, so `stdlib.h` wraps this one.
    fn __kjit_strtold(text: Pointer, end: Pointer, to: Pointer) {
        let bytes = long_double_bytes(c);
        c.write(to, &parse(c, text, end, |text| float(text, bytes))?.to_le_bytes()[..bytes])?;
    }
];

/// The number at the start of some text.
#[derive(Default)]
pub struct Number {
    pub bits: u128,
    /// How much of the text it takes.
    pub length: usize,
    pub is_out_of_range: bool,
}

/// C's `isspace`, which unlike Rust's counts the vertical tab.
pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// Those that hold its value.
pub fn long_double_bytes(guest: &Guest) -> usize {
    (guest.target.long_double_bytes as usize).min(10)
}

/// Takes spaces and a sign, and says whether that is a minus.
fn take_sign(rest: &mut &[u8]) -> bool {
    take_while(rest, is_space);
    !skip(rest, b'+') && skip(rest, b'-')
}

fn take_word(rest: &mut &[u8], word: &str) -> bool {
    let is_there = |start: &[u8]| start.eq_ignore_ascii_case(word.as_bytes());
    rest.get(..word.len()).is_some_and(is_there) && rest.split_off(..word.len()).is_some()
}

/// A base of zero follows the prefix. A value out of the type's range gives the nearest in it.
pub fn integer(text: &[u8], base: u32, ty: Type, signed: bool) -> Option<Number> {
    let mut rest = text;
    let negative = take_sign(&mut rest);
    let base = match (base, rest) {
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
            rest = &rest[2..];
            16
        }
        (0, [b'0', ..]) => 8,
        (0, _) => 10,
        _ => base,
    };
    let digits = take_while(&mut rest, |&byte| char::from(byte).is_digit(base));
    let values = digits.iter().filter_map(|&byte| char::from(byte).to_digit(base));
    let push = |sum: i128, digit| (sum * i128::from(base) + i128::from(digit)).min(1 << 64);
    let magnitude = values.fold(0, push);
    let value = if negative { -magnitude } else { magnitude };
    let nearest = match signed {
        true => value.clamp(ty.signed(ty.sign_bit()), ty.sign_bit() as i128 - 1),
        // An unsigned `-1` is in range: it is negated after the conversion.
        false if magnitude as u128 > ty.mask() => ty.mask() as i128,
        false => value,
    };
    let (length, is_out_of_range) = (text.len() - rest.len(), nearest != value);
    (!digits.is_empty()).then_some(Number { bits: nearest as u128, length, is_out_of_range })
}

/// A `float`, `double` or x87 `long double`, by the count of its bytes.
pub fn float(text: &[u8], bytes: usize) -> Option<Number> {
    match bytes {
        4 => float_of::<Single>(text),
        8 => float_of::<Double>(text),
        _ => float_of::<X87DoubleExtended>(text),
    }
}

fn float_of<F: Float>(text: &[u8]) -> Option<Number> {
    let mut rest = text;
    let negative = take_sign(&mut rest);
    let (magnitude, status) = if take_word(&mut rest, "inf") {
        take_word(&mut rest, "inity");
        (F::INFINITY, Status::OK)
    } else if take_word(&mut rest, "nan") {
        (F::qnan(take_payload(&mut rest)), Status::OK)
    } else {
        let spelled = take_digits(&mut rest, true).or_else(|| take_digits(&mut rest, false))?;
        let read = F::from_str_r(&spelled, Round::NearestTiesToEven).ok()?;
        (read.value, read.status)
    };
    Some(Number {
        bits: if negative { -magnitude } else { magnitude }.to_bits(),
        length: text.len() - rest.len(),
        is_out_of_range: status.intersects(Status::OVERFLOW | Status::UNDERFLOW),
    })
}

/// What follows `nan` in `nan(0x12)`.
fn take_payload(rest: &mut &[u8]) -> Option<u128> {
    let mut after = rest.strip_prefix(b"(")?;
    let inside = take_while(&mut after, |&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    *rest = after.strip_prefix(b")")?;
    let number = integer(inside, 0, Type::I64, false)?;
    (number.length == inside.len()).then_some(number.bits)
}

/// Takes the longest number that there is, and spells it out in full: `.5` as `0.5e0`.
fn take_digits(text: &mut &[u8], hexadecimal: bool) -> Option<String> {
    let (prefix, base, marker) = if hexadecimal { ("0x", 16, "p") } else { ("", 10, "e") };
    let is_digit = |byte: &u8| char::from(*byte).is_digit(base);
    let mut rest = *text;
    take_word(&mut rest, prefix).then_some(())?;
    let whole = take_while(&mut rest, is_digit);
    let fraction = if skip(&mut rest, b'.') { take_while(&mut rest, is_digit) } else { &[] };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    // A marker with no digits after it is not part of the number.
    let mut after = rest;
    let has_marker = take_word(&mut after, marker) && !after.first().is_some_and(is_space);
    let exponent = integer(after, 10, Type::I16, true).filter(|_| has_marker);
    *text = exponent.as_ref().map_or(rest, |exponent| &after[exponent.length..]);
    let (whole, fraction) = (whole.escape_ascii(), fraction.escape_ascii());
    let exponent = exponent.map_or(0, |exponent| exponent.bits as i16);
    Some(format!("{prefix}0{whole}.{fraction}0{marker}{exponent}"))
}

/// Reads a number, sets `errno` if it is out of range, and stores where it ended.
fn parse(
    guest: &Guest,
    at: Pointer,
    end: Pointer,
    read: impl Fn(&[u8]) -> Option<Number>,
) -> Result<u128> {
    // A caller that walks a long text must not pay for all of it each time.
    let may_go_on = |text: &[u8]| {
        let mut word = text.iter().skip_while(|byte| is_space(byte));
        word.all(|byte| byte.is_ascii_alphanumeric() || b"+-._(".contains(byte))
    };
    let (mut limit, mut text) = (0, Vec::new());
    while text.len() == limit && may_go_on(&text) {
        limit = 2 * limit + 64;
        text = guest.string(at, limit)?;
    }
    let number = read(&text).unwrap_or_default();
    if number.is_out_of_range {
        errno::set(guest, ERANGE)?;
    }
    if !end.is_null() {
        guest.store(end, at + number.length)?;
    }
    Ok(number.bits)
}

fn strtol(guest: &Guest, given: (Pointer, Pointer, u32), ty: Type, signed: bool) -> Result<u128> {
    match given {
        (text, end, base @ (0 | 2..=36)) => {
            parse(guest, text, end, |text| integer(text, base, ty, signed))
        }
        _ => errno::set(guest, EINVAL).map(|()| 0),
    }
}
