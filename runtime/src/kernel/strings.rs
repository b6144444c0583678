//! The string functions that the kernel has and the C library lacks.

use kjit_midend::ir::Type::{self, I8, I16, I32, I64};

use super::{E2BIG, EINVAL, ERANGE, pointers};
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, Text, builtins};
use crate::libc::stdio::store;

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn sized_strscpy | strscpy(to: Pointer, from: Pointer, size: usize) -> isize {
        let size = if size > i32::MAX as usize { 0 } else { size };
        let length = store(c, to, size, &c.string(from, size)?)?;
        (if length as usize == size { -E2BIG } else { length }) as isize
    }
    fn strlcat(to: Pointer, from: Text, size: usize) -> usize {
        let used = c.string(to, size)?.len();
        used + store(c, to + used, size - used, &from)? as usize
    }
    fn strsep(rest: Pointer, separators: Text) -> Pointer {
        let start: Pointer = c.load(rest)?;
        if !start.is_null() {
            let text = c.string(start, usize::MAX)?;
            let end = end_of_run(start, &text, |byte| !separators.contains(&byte));
            let next = c.write(end, &[0])?;
            c.store(rest, if end - start == text.len() { Pointer::NULL } else { next })?;
        }
        start
    }
    fn strchrnul(text: Text, wanted: i32) -> Pointer {
        end_of_run(text.at, &text, |byte| byte != wanted as u8)
    }
    fn strnchr(start: Pointer, limit: usize, wanted: i32) -> Pointer {
        let text = c.string(start, limit)?;
        start.found(text.iter().chain(&[0]).take(limit).position(|&byte| byte == wanted as u8))
    }
    fn strnstr(start: Pointer, part: Text, limit: usize) -> Pointer {
        start.found(memchr::memmem::find(&c.string(start, limit)?, &part))
    }
    fn skip_spaces(text: Text) -> Pointer { end_of_run(text.at, &text, is_space) }
    fn strim(text: Text) -> Pointer {
        let kept = &text[..text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |at| at + 1)];
        c.write_string(text.at, kept).map(|_| end_of_run(text.at, kept, is_space))?
    }
    fn strreplace(text: Text, old: u8, new: u8) -> Pointer {
        let replaced = text.iter().map(|&byte| if byte == old { new } else { byte });
        c.write(text.at, &replaced.collect::<Vec<u8>>()).map(|_| text.at)?
    }
    fn sysfs_streq(one: Text, other: Text) -> bool {
        let is_line_of = |line: &[u8], text: &[u8]| line.strip_suffix(b"\n") == Some(text);
        *one == *other || is_line_of(&one, &other) || is_line_of(&other, &one)
    }
    fn match_string(array: Pointer, n: usize, wanted: Text) -> i32 {
        position(c, array, n, &wanted)?
    }
    fn memchr_inv(start: Pointer, usual: i32, length: usize) -> Pointer {
        start.found(c.bytes(start, length)?.iter().position(|&byte| byte != usual as u8))
    }
    fn memscan(start: Pointer, wanted: i32, length: usize) -> Pointer {
        end_of_run(start, &c.bytes(start, length)?, |byte| byte != wanted as u8)
    }
    fn memcpy_and_pad(to: Pointer, size: usize, from: Pointer, length: usize, padding: i32) {
        let end = c.write(to, &c.bytes(from, size.min(length))?)?;
        c.fill(end, padding as u8, size - (end - to))?
    }
    fn memset16(to: Pointer, value: u16, count: usize) -> Pointer {
        repeat(c, to, &value.to_le_bytes(), 2 * count)?
    }
    // ARM's count bytes, and take a 64-bit value in two halves around the count.
    fn __memset32(to: Pointer, value: u32, bytes: usize) -> Pointer {
        repeat(c, to, &value.to_le_bytes(), bytes)?
    }
    fn __memset64(to: Pointer, low: u32, bytes: usize, high: u32) -> Pointer {
        repeat(c, to, [low, high].map(u32::to_le_bytes).as_flattened(), bytes)?
    }
    fn _copy_from_user | _copy_to_user | arm_copy_from_user
        | arm_copy_to_user(to: Pointer, from: Pointer, length: usize) -> usize {
        c.bytes(from, length).and_then(|bytes| c.write(to, &bytes)).map_or(length, |_| 0)
    }
    fn __check_object_size(object: Pointer, length: usize, to_user: bool) {}
    fn __kjit_load_zero_padded(address: u64, bytes: u64) -> u64 {
        let read = |length: u64| {
            let mut word = [0; 8];
            let outcome = c.program.read(address, &mut word[..length.min(8) as usize]);
            outcome.map(|()| u64::from_le_bytes(word))
        };
        (2..=bytes).rev().find_map(|length| read(length).ok()).map_or_else(|| read(1), Ok)?
    }
    fn hex_to_bin(digit: u8) -> i32 { char::from(digit).to_digit(16).map_or(-1, |n| n as i32) }
    fn bin2hex(to: Pointer, from: Pointer, length: usize) -> Pointer {
        c.write(to, pointers::hex(&c.bytes(from, length)?, "").as_bytes())?
    }
    fn simple_strtoul(text: Text, end: Pointer, base: u32) -> usize {
        simple_number(c, &text, end, base, false)? as usize
    }
    fn simple_strtol(text: Text, end: Pointer, base: u32) -> isize {
        simple_number(c, &text, end, base, true)? as isize
    }
    fn simple_strtoull(text: Text, end: Pointer, base: u32) -> u64 {
        simple_number(c, &text, end, base, false)?
    }
    fn simple_strtoll(text: Text, end: Pointer, base: u32) -> i64 {
        simple_number(c, &text, end, base, true)? as i64
    }
    fn kstrtou8(text: Text, base: u32, to: Pointer) -> i32 { whole(c, &text, base, to, I8, false)? }
    fn kstrtos8(text: Text, base: u32, to: Pointer) -> i32 { whole(c, &text, base, to, I8, true)? }
    fn kstrtou16(s: Text, base: u32, to: Pointer) -> i32 { whole(c, &s, base, to, I16, false)? }
    fn kstrtos16(s: Text, base: u32, to: Pointer) -> i32 { whole(c, &s, base, to, I16, true)? }
    fn kstrtouint(s: Text, base: u32, to: Pointer) -> i32 { whole(c, &s, base, to, I32, false)? }
    fn kstrtoint(s: Text, base: u32, to: Pointer) -> i32 { whole(c, &s, base, to, I32, true)? }
    fn kstrtoull(s: Text, base: u32, to: Pointer) -> i32 { whole(c, &s, base, to, I64, false)? }
    fn kstrtoll(s: Text, base: u32, to: Pointer) -> i32 { whole(c, &s, base, to, I64, true)? }
    fn kstrtoul | _kstrtoul(text: Text, base: u32, to: Pointer) -> i32 {
        whole(c, &text, base, to, c.word(), false)?
    }
    fn kstrtol | _kstrtol(text: Text, base: u32, to: Pointer) -> i32 {
        whole(c, &text, base, to, c.word(), true)?
    }
    fn kstrtobool(text: Pointer, to: Pointer) -> i32 {
        match c.string(text, 2)?.to_ascii_lowercase()[..] {
            [b'y' | b't' | b'1', ..] | [b'o', b'n'] => c.store(to, true).map(|()| 0)?,
            [b'n' | b'f' | b'0', ..] | [b'o', b'f'] => c.store(to, false).map(|()| 0)?,
            _ => -EINVAL,
        }
    }
];

/// The kernel's table is Latin-1, which has a second space.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ' | 0xa0)
}

fn end_of_run(start: Pointer, text: &[u8], continues: impl Fn(u8) -> bool) -> Pointer {
    start + text.iter().take_while(|&&byte| continues(byte)).count()
}

fn repeat(guest: &Guest, to: Pointer, pattern: &[u8], bytes: usize) -> Result<Pointer> {
    (0..bytes)
        .step_by(pattern.len())
        .try_fold(to, |_, at| guest.write(to + at, pattern).and(Ok(to)))
}

/// The index of a string in an array of at most `count`, which a null may end.
fn position(guest: &Guest, array: Pointer, count: usize, wanted: &[u8]) -> Result<i32> {
    for index in 0..count {
        match guest.load(array + index * guest.word().bytes() as usize)? {
            Pointer::NULL => break,
            item if guest.string(item, usize::MAX)? == wanted => return Ok(index as i32),
            _ => {}
        }
    }
    Ok(-EINVAL)
}

/// Takes digits off the front of `text`. With a base of zero, a prefix chooses it.
/// Gives their low 64 bits, and whether there were more.
fn digits(text: &mut &[u8], base: u32) -> Option<(u64, bool)> {
    let hexadecimal = matches!(text, [b'0', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit());
    let base = match base {
        0 if hexadecimal => 16,
        0 if text.starts_with(b"0") => 8,
        0 => 10,
        _ => base.clamp(2, 16),
    };
    if base == 16 && hexadecimal {
        *text = &text[2..];
    }
    let values: Vec<u32> = text.iter().map_while(|&byte| char::from(byte).to_digit(base)).collect();
    *text = &text[values.len()..];
    let push = |(number, overflowed): (u64, bool), &digit: &u32| {
        let wide = u128::from(number) * u128::from(base) + u128::from(digit);
        (wide as u64, overflowed || wide >> 64 != 0)
    };
    (!values.is_empty()).then(|| values.iter().fold((0, false), push))
}

fn simple_number(guest: &Guest, text: &Text, end: Pointer, base: u32, signed: bool) -> Result<u64> {
    let negative = signed && text.starts_with(b"-");
    let mut rest = &text[usize::from(negative)..];
    let (number, _) = digits(&mut rest, base).unwrap_or_default();
    if !end.is_null() {
        guest.store(end, text.at + (text.len() - rest.len()))?;
    }
    Ok(if negative { number.wrapping_neg() } else { number })
}

/// Reads a number that nothing but a newline follows.
fn whole(
    guest: &Guest,
    text: &[u8],
    base: u32,
    to: Pointer,
    ty: Type,
    signed: bool,
) -> Result<i32> {
    let negative = signed && text.starts_with(b"-");
    let mut rest = &text[usize::from(negative || text.starts_with(b"+"))..];
    let largest = (ty.mask() >> u32::from(signed)) as u64 + u64::from(negative);
    match digits(&mut rest, base) {
        Some((_, true)) => Ok(-ERANGE),
        Some((number, _)) if matches!(rest, b"" | b"\n") && number > largest => Ok(-ERANGE),
        Some((number, _)) if matches!(rest, b"" | b"\n") => {
            let number = if negative { number.wrapping_neg() } else { number };
            guest.program.write_scalar(to.0, ty, number.into()).map(|()| 0)
        }
        _ => Ok(-EINVAL),
    }
}
