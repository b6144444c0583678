//! The kernel's own string functions, as far as the built-in headers declare them or ARM has them
//! in assembly.

use kjit_midend::ir::Type::{self, I32, I64};

use super::{E2BIG, EINVAL, ERANGE};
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
    fn memchr_inv(start: Pointer, usual: i32, length: usize) -> Pointer {
        start.found(c.bytes(start, length)?.iter().position(|&byte| byte != usual as u8))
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
