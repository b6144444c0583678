//! `<string.h>` and `<ctype.h>`. The linker itself supplies `memcpy`, `memmove`, `memset` and
//! `memcmp`.

use std::sync::atomic::Ordering::Relaxed;

use kjit_jit::Fault;

use super::scanf::is_space;
use super::{Args, Builtin, Outcome, stdlib};

pub const FUNCTIONS: &[Builtin] = &[
    ("strlen", "w:w", |a| Ok(a.string(0)?.len() as u64)),
    ("strnlen", "w:ww", |a| Ok(a.string_within(0, a.word(1))?.len() as u64)),
    ("strcmp strcoll", "i:ww", |a| compare(a, u64::MAX, |&byte| byte)),
    ("strncmp", "i:www", |a| compare(a, a.word(2), |&byte| byte)),
    ("strcasecmp", "i:ww", |a| compare(a, u64::MAX, u8::to_ascii_lowercase)),
    ("strncasecmp", "i:www", |a| compare(a, a.word(2), u8::to_ascii_lowercase)),
    ("strcpy", "w:ww", |a| copy(a, a.word(0), u64::MAX).map(|_| a.word(0))),
    ("stpcpy", "w:ww", |a| copy(a, a.word(0), u64::MAX)),
    ("strncpy", "w:www", |a| copy_padded(a).map(|_| a.word(0))),
    ("stpncpy", "w:www", copy_padded),
    ("strcat", "w:ww", |a| append(a, u64::MAX)),
    ("strncat", "w:www", |a| append(a, a.word(2))),
    ("strdup", "w:w", |a| duplicate(a, u64::MAX)),
    ("strndup", "w:ww", |a| duplicate(a, a.word(1))),
    ("strchr index", "w:wi", |a| {
        Ok(found(a, terminated(a)?.iter().position(|&byte| byte == a.word(1) as u8)))
    }),
    ("strrchr rindex", "w:wi", |a| {
        Ok(found(a, terminated(a)?.iter().rposition(|&byte| byte == a.word(1) as u8)))
    }),
    ("strstr", "w:ww", |a| Ok(found(a, memchr::memmem::find(&a.string(0)?, &a.string(1)?)))),
    ("strspn", "w:ww", |a| span(a, a.word(0), true)),
    ("strcspn", "w:ww", |a| span(a, a.word(0), false)),
    ("strpbrk", "w:ww", |a| {
        let end = a.word(0) + span(a, a.word(0), false)?;
        Ok(if byte_at(a, end)? == 0 { 0 } else { end })
    }),
    ("strtok", "w:ww", |a| {
        let (token, next) = strtok(a, a.runtime.stdlib.next_token.load(Relaxed))?;
        a.runtime.stdlib.next_token.store(next, Relaxed);
        Ok(token)
    }),
    ("strtok_r", "w:www", |a| {
        let (token, next) =
            strtok(a, a.program().read_scalar(a.word(2), a.runtime.word())? as u64)?;
        a.program().write_scalar(a.word(2), a.runtime.word(), next.into()).map(|()| token)
    }),
    ("memchr", "w:wiw", memchr),
    ("mempcpy", "w:www", |a| {
        a.program().write(a.word(0), &a.program().read_bytes(a.word(1), a.word(2))?)?;
        Ok(a.word(0) + a.word(2))
    }),
    ("bcopy", "v:www", |a| {
        a.program().write(a.word(1), &a.program().read_bytes(a.word(0), a.word(2))?).map(|()| 0)
    }),
    ("bzero", "v:ww", |a| a.program().fill(a.word(0), 0, a.word(1)).map(|()| 0)),
    ("ffs", "i:i", |a| {
        Ok(if a.int(0) == 0 { 0 } else { u64::from(a.int(0).trailing_zeros()) + 1 })
    }),
    ("isalnum", "i:i", |a| class(a, u8::is_ascii_alphanumeric)),
    ("isalpha", "i:i", |a| class(a, u8::is_ascii_alphabetic)),
    ("isascii", "i:i", |a| class(a, u8::is_ascii)),
    ("isblank", "i:i", |a| class(a, |byte| b" \t".contains(byte))),
    ("iscntrl", "i:i", |a| class(a, u8::is_ascii_control)),
    ("isdigit", "i:i", |a| class(a, u8::is_ascii_digit)),
    ("isgraph", "i:i", |a| class(a, u8::is_ascii_graphic)),
    ("islower", "i:i", |a| class(a, u8::is_ascii_lowercase)),
    ("isprint", "i:i", |a| class(a, |byte| matches!(byte, b' '..=b'~'))),
    ("ispunct", "i:i", |a| class(a, u8::is_ascii_punctuation)),
    ("isspace", "i:i", |a| class(a, is_space)),
    ("isupper", "i:i", |a| class(a, u8::is_ascii_uppercase)),
    ("isxdigit", "i:i", |a| class(a, u8::is_ascii_hexdigit)),
    ("tolower", "i:i", |a| {
        Ok(u8::try_from(a.word(0)).map_or(a.word(0), |byte| byte.to_ascii_lowercase().into()))
    }),
    ("toupper", "i:i", |a| {
        Ok(u8::try_from(a.word(0)).map_or(a.word(0), |byte| byte.to_ascii_uppercase().into()))
    }),
];

fn class(args: &Args, holds: impl Fn(&u8) -> bool) -> Outcome {
    Ok(u8::try_from(args.word(0)).is_ok_and(|byte| holds(&byte)).into())
}

fn byte_at(args: &Args, address: u64) -> Result<u8, Fault> {
    let mut byte = [0];
    args.program().read(address, &mut byte).map(|()| byte[0])
}

/// The first argument's string with its zero, which `strchr` can find.
fn terminated(args: &Args) -> Result<Vec<u8>, Fault> {
    Ok([args.string(0)?, vec![0]].concat())
}

fn found(args: &Args, offset: Option<usize>) -> u64 {
    offset.map_or(0, |offset| args.word(0) + offset as u64)
}

fn compare(args: &Args, limit: u64, fold: impl Fn(&u8) -> u8) -> Outcome {
    let (left, right) = (args.string_within(0, limit)?, args.string_within(1, limit)?);
    let pairs = left.iter().chain(&[0]).zip(right.iter().chain(&[0]));
    let mut differences = pairs.map(|(a, b)| i64::from(fold(a)) - i64::from(fold(b)));
    Ok(differences.find(|&difference| difference != 0).unwrap_or(0) as u64)
}

/// Copies the second argument's string, and gives the address of the new zero.
fn copy(args: &Args, to: u64, limit: u64) -> Outcome {
    let text = args.string_within(1, limit)?;
    args.write_string(to, &text).map(|()| to + text.len() as u64)
}

fn copy_padded(args: &Args) -> Outcome {
    let text = args.string_within(1, args.word(2))?;
    args.program().write(args.word(0), &text)?;
    let end = args.word(0) + text.len() as u64;
    args.program().fill(end, 0, args.word(2) - text.len() as u64).map(|()| end)
}

fn append(args: &Args, limit: u64) -> Outcome {
    copy(args, args.word(0) + args.string(0)?.len() as u64, limit).map(|_| args.word(0))
}

fn duplicate(args: &Args, limit: u64) -> Outcome {
    let text = args.string_within(0, limit)?;
    match stdlib::allocate(args, text.len() as u64 + 1, 1) {
        0 => Ok(0),
        address => args.write_string(address, &text).map(|()| address),
    }
}

/// How many bytes from `start` on are in the second argument's string, or how many are not.
fn span(args: &Args, start: u64, inside: bool) -> Outcome {
    let set = args.string(1)?;
    let mut length = 0;
    while let byte @ 1.. = byte_at(args, start + length)?
        && set.contains(&byte) == inside
    {
        length += 1;
    }
    Ok(length)
}

/// The next token, and where to resume after it.
fn strtok(args: &Args, resume: u64) -> Result<(u64, u64), Fault> {
    let from = if args.word(0) == 0 { resume } else { args.word(0) };
    let start = from + span(args, from, true)?;
    let end = start + span(args, start, false)?;
    let goes_on = byte_at(args, end)? != 0;
    if goes_on {
        args.program().write(end, &[0])?;
    }
    Ok((if start == end { 0 } else { start }, end + u64::from(goes_on)))
}

/// Reads no further than the match, as the length may overstate the object.
fn memchr(args: &Args) -> Outcome {
    for address in args.word(0)..args.word(0).saturating_add(args.word(2)) {
        if byte_at(args, address)? == args.word(1) as u8 {
            return Ok(address);
        }
    }
    Ok(0)
}
