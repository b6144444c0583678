//! `<string.h>` and `<ctype.h>`. The linker itself supplies `memcpy`, `memmove`, `memset` and
//! `memcmp`.

use kjit_jit::Intent;

use super::numbers::is_space;
use super::stdlib::duplicate;
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, Text, builtins};

/// Where `strtok` goes on.
#[derive(Default)]
struct NextToken(Pointer);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn strlen(text: Text) -> usize { text.len() }
    fn strnlen(text: Pointer, limit: usize) -> usize { c.string(text, limit)?.len() }
    fn strcmp | strcoll(one: Pointer, other: Pointer) -> i32 {
        compare(c, [one, other], usize::MAX, u8::clone)?
    }
    fn strncmp(one: Pointer, other: Pointer, limit: usize) -> i32 {
        compare(c, [one, other], limit, u8::clone)?
    }
    fn strcasecmp(one: Pointer, other: Pointer) -> i32 {
        compare(c, [one, other], usize::MAX, u8::to_ascii_lowercase)?
    }
    fn strncasecmp(one: Pointer, other: Pointer, limit: usize) -> i32 {
        compare(c, [one, other], limit, u8::to_ascii_lowercase)?
    }
    fn strcpy(to: Pointer, from: Text) -> Pointer { c.write_string(to, &from).map(|_| to)? }
    fn stpcpy(to: Pointer, from: Text) -> Pointer { c.write_string(to, &from)? }
    fn strncpy(to: Pointer, from: Pointer, size: usize) -> Pointer { pad(c, to, from, size)?; to }
    fn stpncpy(to: Pointer, from: Pointer, size: usize) -> Pointer { pad(c, to, from, size)? }
    fn strcat(to: Text, from: Text) -> Pointer { c.write_string(to.at + to.len(), &from)?; to.at }
    fn strncat(to: Text, from: Pointer, limit: usize) -> Pointer {
        c.write_string(to.at + to.len(), &c.string(from, limit)?).map(|_| to.at)?
    }
    fn strdup(text: Text) -> Pointer { duplicate(c, &text)? }
    fn strndup(text: Pointer, limit: usize) -> Pointer { duplicate(c, &c.string(text, limit)?)? }
    // These two can find the zero.
    fn strchr | index(text: Pointer, wanted: i32) -> Pointer {
        let bytes = [c.program.peek_c_string(text.0, usize::MAX)?, vec![0]].concat();
        let found = memchr::memchr(wanted as u8, &bytes);
        let length = found.map_or(bytes.len(), |index| index + 1);
        c.program.admit(Intent::Inspect, text.0, length as u64).map(|()| text.found(found))?
    }
    fn strrchr | rindex(text: Text, wanted: i32) -> Pointer {
        text.at.found(memchr::memrchr(wanted as u8, &[&text[..], &[0]].concat()))
    }
    fn strstr(text: Text, part: Text) -> Pointer {
        text.at.found(memchr::memmem::find(&text, &part))
    }
    fn strspn(text: Pointer, set: Text) -> usize { skip(c, text, &set, true)? - text }
    fn strcspn(text: Pointer, set: Text) -> usize { skip(c, text, &set, false)? - text }
    fn strpbrk(text: Pointer, set: Text) -> Pointer {
        let end = skip(c, text, &set, false)?;
        if c.load::<u8>(end)? == 0 { Pointer::NULL } else { end }
    }
    fn strtok(text: Pointer, set: Text) -> Pointer {
        token(c, text, &set, &mut c.state::<NextToken>().0)?
    }
    fn strtok_r(text: Pointer, set: Text, saved: Pointer) -> Pointer {
        let mut next = c.load(saved)?;
        let found = token(c, text, &set, &mut next)?;
        c.store(saved, next).map(|()| found)?
    }
    // Reads no further than the match, as the length may overstate the object.
    fn memchr(start: Pointer, wanted: i32, length: usize) -> Pointer {
        let mut offset = 0;
        while offset < length && c.load::<u8>(start + offset)? != wanted as u8 {
            offset += 1;
        }
        start.found((offset < length).then_some(offset))
    }
    fn mempcpy(to: Pointer, from: Pointer, n: usize) -> Pointer { c.write(to, &c.bytes(from, n)?)? }
    fn bcopy(from: Pointer, to: Pointer, length: usize) { c.write(to, &c.bytes(from, length)?)?; }
    fn bzero(start: Pointer, length: usize) { c.fill(start, 0, length)? }
    fn ffs(bits: i32) -> u32 { if bits == 0 { 0 } else { bits.trailing_zeros() + 1 } }
    fn isalnum(character: i32) -> i32 { class(character, u8::is_ascii_alphanumeric) }
    fn isalpha(character: i32) -> i32 { class(character, u8::is_ascii_alphabetic) }
    fn isascii(character: i32) -> i32 { class(character, u8::is_ascii) }
    fn isblank(character: i32) -> i32 { class(character, |byte| b" \t".contains(byte)) }
    fn iscntrl(character: i32) -> i32 { class(character, u8::is_ascii_control) }
    fn isdigit(character: i32) -> i32 { class(character, u8::is_ascii_digit) }
    fn isgraph(character: i32) -> i32 { class(character, u8::is_ascii_graphic) }
    fn islower(character: i32) -> i32 { class(character, u8::is_ascii_lowercase) }
    fn isprint(character: i32) -> i32 { class(character, |byte| matches!(byte, b' '..=b'~')) }
    fn ispunct(character: i32) -> i32 { class(character, u8::is_ascii_punctuation) }
    fn isspace(character: i32) -> i32 { class(character, is_space) }
    fn isupper(character: i32) -> i32 { class(character, u8::is_ascii_uppercase) }
    fn isxdigit(character: i32) -> i32 { class(character, u8::is_ascii_hexdigit) }
    fn tolower(character: i32) -> i32 { convert(character, u8::to_ascii_lowercase) }
    fn toupper(character: i32) -> i32 { convert(character, u8::to_ascii_uppercase) }
];

fn class(character: i32, holds: fn(&u8) -> bool) -> i32 {
    u8::try_from(character).is_ok_and(|byte| holds(&byte)).into()
}

fn convert(character: i32, to_case: fn(&u8) -> u8) -> i32 {
    u8::try_from(character).map_or(character, |byte| to_case(&byte).into())
}

/// To a sanitizer it reads no further than the first difference.
fn compare(guest: &Guest, both: [Pointer; 2], limit: usize, fold: fn(&u8) -> u8) -> Result<i32> {
    let [one, other] = both.map(|text| guest.program.peek_c_string(text.0, limit));
    let (one, other) = (one?, other?);
    let pairs = one.iter().chain(&[0]).zip(other.iter().chain(&[0]));
    let differences = pairs.map(|(a, b)| i32::from(fold(a)) - i32::from(fold(b)));
    let first = differences.enumerate().find(|&(_, difference)| difference != 0);
    let (last, difference) = first.unwrap_or((one.len(), 0));
    let admit =
        |text: &Pointer| guest.program.admit(Intent::Inspect, text.0, limit.min(last + 1) as u64);
    both.iter().try_for_each(admit).map(|()| difference)
}

/// Copies a string into a field of `size` bytes, and gives where the padding starts.
fn pad(guest: &Guest, to: Pointer, from: Pointer, size: usize) -> Result<Pointer> {
    let end = guest.write(to, &guest.string(from, size)?)?;
    guest.fill(end, 0, size - (end - to)).map(|()| end)
}

/// Passes over the bytes of a string that are in a set, or over those that are not.
fn skip(guest: &Guest, mut at: Pointer, set: &[u8], inside: bool) -> Result<Pointer> {
    while let byte @ 1.. = guest.load::<u8>(at)?
        && set.contains(&byte) == inside
    {
        at = at + 1;
    }
    Ok(at)
}

/// The first token of `text`, or if that is null from `next` on.
fn token(guest: &Guest, text: Pointer, set: &[u8], next: &mut Pointer) -> Result<Pointer> {
    let start = skip(guest, if text.is_null() { *next } else { text }, set, true)?;
    let end = skip(guest, start, set, false)?;
    *next = if guest.load::<u8>(end)? == 0 { end } else { guest.write(end, &[0])? };
    Ok(if start == end { Pointer::NULL } else { start })
}
