//! The string functions that the kernel has and the C library lacks.

use kjit_kernel_policy::primitives::Hook;
use kjit_midend::ir::Type;

use super::{EINVAL, errno, pointers};
use crate::runtime::{Args, Builtin, Outcome};

const E2BIG: u64 = errno(7);
const ERANGE: u64 = errno(34);

pub const FUNCTIONS: &[Builtin] = &[
    ("sized_strscpy strscpy", "", |a| {
        let Some(room) = a.word(2).checked_sub(1).filter(|&room| room < i32::MAX as u64) else {
            return Ok(E2BIG);
        };
        let text = a.string_within(1, room + 1)?;
        a.write_string(a.word(0), &text[..text.len().min(room as usize)])?;
        Ok(if text.len() as u64 > room { E2BIG } else { text.len() as u64 })
    }),
    ("strlcat", "w:www", |a| {
        let (used, text) = (a.string_within(0, a.word(2))?.len() as u64, a.string(1)?);
        if let Some(room) = a.word(2).checked_sub(used + 1) {
            a.write_string(a.word(0) + used, &text[..text.len().min(room as usize)])?;
        }
        Ok(used + text.len() as u64)
    }),
    ("strsep", "w:ww", strsep),
    ("strchrnul", "w:wi", |a| {
        Ok(end_of_run(a.word(0), &a.string(0)?, |byte| byte != a.word(1) as u8))
    }),
    ("strnchr", "", |a| {
        let mut text = a.string_within(0, a.word(1))?;
        text.extend(((text.len() as u64) < a.word(1)).then_some(0));
        Ok(found(a, text.iter().position(|&byte| byte == a.word(2) as u8)))
    }),
    ("strnstr", "", |a| {
        let (text, needle) = (a.string_within(0, a.word(2))?, a.string(1)?);
        Ok(found(a, (0..=text.len()).find(|&start| text[start..].starts_with(&needle))))
    }),
    ("skip_spaces", "", |a| Ok(end_of_run(a.word(0), &a.string(0)?, is_space))),
    ("strim", "", |a| {
        let text = a.string(0)?;
        let kept =
            &text[..text.len() - text.iter().rev().take_while(|&&byte| is_space(byte)).count()];
        a.write_string(a.word(0), kept).map(|()| end_of_run(a.word(0), kept, is_space))
    }),
    ("strreplace", "", |a| {
        let replaced = a
            .string(0)?
            .into_iter()
            .map(|byte| if byte == a.word(1) as u8 { a.word(2) as u8 } else { byte });
        a.program().write(a.word(0), &replaced.collect::<Vec<u8>>()).map(|()| a.word(0))
    }),
    ("sysfs_streq", "", |a| {
        let (one, other) = (a.string(0)?, a.string(1)?);
        Ok((one == other
            || one.strip_suffix(b"\n") == Some(&other)
            || other.strip_suffix(b"\n") == Some(&one))
        .into())
    }),
    ("match_string", "", match_string),
    ("memchr_inv", "", |a| {
        Ok(found(
            a,
            a.program()
                .read_bytes(a.word(0), a.word(2))?
                .iter()
                .position(|&byte| byte != a.word(1) as u8),
        ))
    }),
    ("memscan", "", |a| {
        Ok(end_of_run(a.word(0), &a.program().read_bytes(a.word(0), a.word(2))?, |byte| {
            byte != a.word(1) as u8
        }))
    }),
    ("memcpy_and_pad", "", |a| {
        let copied = a.word(1).min(a.word(3));
        a.program().write(a.word(0), &a.program().read_bytes(a.word(2), copied)?)?;
        a.program().fill(a.word(0) + copied, a.word(4) as u8, a.word(1) - copied).map(|()| 0)
    }),
    ("memset16", "", |a| repeat(a, &a.word(1).to_le_bytes()[..2], 2 * a.word(2))),
    // ARM's count bytes, and take a 64-bit value in two halves around the count.
    ("__memset32", "", |a| repeat(a, &a.word(1).to_le_bytes()[..4], a.word(2))),
    ("__memset64", "", |a| repeat(a, &(a.word(1) | a.word(3) << 32).to_le_bytes(), a.word(2))),
    ("_copy_from_user _copy_to_user arm_copy_from_user arm_copy_to_user", "", |a| {
        let copied = a
            .program()
            .read_bytes(a.word(1), a.word(2))
            .and_then(|bytes| a.program().write(a.word(0), &bytes));
        Ok(copied.map_or(a.word(2), |()| 0))
    }),
    ("__check_object_size", "", super::nothing),
    (Hook::LoadZeroPadded.name(), "", |a| {
        let read = |length: u64| {
            let mut bytes = [0; 8];
            a.program()
                .read(a.word(0), &mut bytes[..length.min(8) as usize])
                .map(|()| u64::from_le_bytes(bytes))
        };
        (2..=a.word(1)).rev().find_map(|length| read(length).ok()).map_or_else(|| read(1), Ok)
    }),
    ("hex_to_bin", "", |a| {
        Ok(char::from(a.word(0) as u8).to_digit(16).map_or(u64::MAX, u64::from))
    }),
    ("bin2hex", "", |a| {
        let digits = pointers::hex(&a.program().read_bytes(a.word(1), a.word(2))?, "");
        a.program().write(a.word(0), digits.as_bytes()).map(|()| a.word(0) + digits.len() as u64)
    }),
    ("simple_strtoul simple_strtoull", "", |a| simple_number(a, false)),
    ("simple_strtol simple_strtoll", "", |a| simple_number(a, true)),
    ("kstrtou8", "", |a| whole_number(a, Type::I8, false)),
    ("kstrtos8", "", |a| whole_number(a, Type::I8, true)),
    ("kstrtou16", "", |a| whole_number(a, Type::I16, false)),
    ("kstrtos16", "", |a| whole_number(a, Type::I16, true)),
    ("kstrtouint", "", |a| whole_number(a, Type::I32, false)),
    ("kstrtoint", "", |a| whole_number(a, Type::I32, true)),
    ("kstrtoul _kstrtoul", "", |a| whole_number(a, a.runtime.word(), false)),
    ("kstrtol _kstrtol", "", |a| whole_number(a, a.runtime.word(), true)),
    ("kstrtoull", "", |a| whole_number(a, Type::I64, false)),
    ("kstrtoll", "", |a| whole_number(a, Type::I64, true)),
    ("kstrtobool", "", |a| match a.string_within(0, 2)?.to_ascii_lowercase()[..] {
        [b'y' | b't' | b'1', ..] | [b'o', b'n'] => a.store(1, Type::I8, 1).map(|()| 0),
        [b'n' | b'f' | b'0', ..] | [b'o', b'f'] => a.store(1, Type::I8, 0).map(|()| 0),
        _ => Ok(EINVAL),
    }),
];

/// The kernel's table is Latin-1, which has a second space.
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ' | 0xa0)
}

fn end_of_run(start: u64, text: &[u8], continues: impl Fn(u8) -> bool) -> u64 {
    start + text.iter().take_while(|&&byte| continues(byte)).count() as u64
}

/// A place in the first argument, or null.
fn found(args: &Args, index: Option<usize>) -> u64 {
    index.map_or(0, |index| args.word(0) + index as u64)
}

fn repeat(args: &Args, pattern: &[u8], bytes: u64) -> Outcome {
    let start = args.word(0);
    (start..start + bytes)
        .step_by(pattern.len())
        .try_for_each(|at| args.program().write(at, pattern))
        .map(|()| start)
}

fn strsep(args: &Args) -> Outcome {
    let (word, separators) = (args.runtime.word(), args.string(1)?);
    let start = args.load(0, word)?;
    if start != 0 {
        let text = args.program().read_c_string(start, usize::MAX)?;
        let end = end_of_run(start, &text, |byte| !separators.contains(&byte));
        args.write_string(end, b"")?;
        args.store(0, word, if end == start + text.len() as u64 { 0 } else { end + 1 })?;
    }
    Ok(start)
}

fn match_string(args: &Args) -> Outcome {
    let (program, word, wanted) = (args.program(), args.runtime.word(), args.string(2)?);
    for index in 0..args.word(1) {
        match program.read_scalar(args.word(0) + index * u64::from(word.bytes()), word)? as u64 {
            0 => break,
            item if program.read_c_string(item, usize::MAX)? == wanted => return Ok(index),
            _ => {}
        }
    }
    Ok(EINVAL)
}

/// Takes digits off the front of `text`. With a base of zero, a prefix chooses it.
/// Gives their low 64 bits, and whether there were more.
fn digits(text: &mut &[u8], base: u64) -> Option<(u64, bool)> {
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
    let values: Vec<u32> =
        text.iter().map_while(|&byte| char::from(byte).to_digit(base as u32)).collect();
    *text = &text[values.len()..];
    let push = |(number, overflowed): (u64, bool), &digit: &u32| {
        let wide = u128::from(number) * u128::from(base) + u128::from(digit);
        (wide as u64, overflowed || wide >> 64 != 0)
    };
    (!values.is_empty()).then(|| values.iter().fold((0, false), push))
}

fn simple_number(args: &Args, signed: bool) -> Outcome {
    let text = args.string(0)?;
    let negative = signed && text.starts_with(b"-");
    let mut rest = &text[usize::from(negative)..];
    let (number, _) = digits(&mut rest, args.word(2)).unwrap_or_default();
    if args.word(1) != 0 {
        args.store(1, args.runtime.word(), args.word(0) + (text.len() - rest.len()) as u64)?;
    }
    Ok(if negative { number.wrapping_neg() } else { number })
}

/// Nothing but a newline may follow the number.
fn whole_number(args: &Args, ty: Type, signed: bool) -> Outcome {
    let text = args.string(0)?;
    let negative = signed && text.starts_with(b"-");
    let mut rest = &text[usize::from(negative || text.starts_with(b"+"))..];
    let largest = (ty.mask() >> u32::from(signed)) as u64 + u64::from(negative);
    match digits(&mut rest, args.word(1)) {
        Some((_, true)) => Ok(ERANGE),
        Some((number, _)) if matches!(rest, b"" | b"\n") && number > largest => Ok(ERANGE),
        Some((number, _)) if matches!(rest, b"" | b"\n") => {
            args.store(2, ty, if negative { number.wrapping_neg() } else { number }).map(|()| 0)
        }
        _ => Ok(EINVAL),
    }
}
