//! Reads numbers from text: the `strtol` family's syntax, and `sscanf`.

use kjit_jit::{Fault, VaList};
use kjit_midend::ir::Type;

use super::printf::{decimal, length_modifier, take_while};
use crate::guest::Guest;

pub const EOF: i32 = -1;

/// C's `isspace`, which unlike Rust's counts the vertical tab.
pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The integer at the start of the text, and how many bytes it takes. A base of zero follows the
/// prefix.
///
/// A magnitude beyond 64 bits is given as 2^64.
pub fn integer(text: &[u8], base: u32) -> Option<(i128, usize)> {
    let mut rest = text;
    take_while(&mut rest, is_space);
    let negative = rest.starts_with(b"-");
    if let [b'+' | b'-', unsigned @ ..] = rest {
        rest = unsigned;
    }
    let base = match (base, rest) {
        (0 | 16, [b'0', b'x' | b'X', digit, ..]) if digit.is_ascii_hexdigit() => {
            rest = &rest[2..];
            16
        }
        (0, [b'0', ..]) => 8,
        (0, _) => 10,
        (2..=36, _) => base,
        _ => return None,
    };
    let digits = take_while(&mut rest, |&byte| char::from(byte).is_digit(base));
    let values = digits.iter().filter_map(|&byte| char::from(byte).to_digit(base));
    let magnitude = values
        .fold(0, |sum: i128, digit| (sum * i128::from(base) + i128::from(digit)).min(1 << 64));
    (!digits.is_empty())
        .then_some((if negative { -magnitude } else { magnitude }, text.len() - rest.len()))
}

/// The decimal floating number at the start of the text, and how many bytes it takes.
pub fn float(text: &[u8]) -> Option<(f64, usize)> {
    let mut rest = text;
    let spaces = take_while(&mut rest, is_space).len();
    let word = str::from_utf8(take_while(&mut rest, |byte| {
        b"+-.0123456789einfaty".contains(&byte.to_ascii_lowercase())
    }))
    .ok()?;
    (1..=word.len().min(1024))
        .rev()
        .find_map(|length| Some((word[..length].parse().ok()?, spaces + length)))
}

pub struct Scanned {
    /// What `scanf` returns.
    pub result: i32,
    /// How many bytes were read.
    pub length: usize,
    /// Whether it stopped for want of text.
    pub starved: bool,
}

pub fn scan(
    guest: &Guest,
    text: &[u8],
    mut template: &[u8],
    mut list: VaList,
) -> Result<Scanned, Fault> {
    let (mut rest, mut assigned) = (text, 0);
    let stopped = loop {
        let Some(&expected) = template.split_off_first() else { break false };
        if is_space(&expected) {
            take_while(&mut rest, is_space);
            continue;
        }
        if expected != b'%' || template.starts_with(b"%") {
            template = &template[usize::from(expected == b'%')..];
            let Some(after) = rest.strip_prefix(&[expected]) else { break true };
            rest = after;
            continue;
        }
        let wanted = take_while(&mut template, |&byte| byte == b'*').is_empty();
        let counts = !template.starts_with(b"n");
        let position = text.len() - rest.len();
        let Some(bytes) = convert(&mut template, &mut rest, position, guest.word()) else {
            break true;
        };
        if wanted {
            guest.program.write(list.arg(guest.word())? as u64, &bytes)?;
            assigned += i32::from(counts);
        }
    };
    let starved = stopped && rest.is_empty();
    Ok(Scanned {
        result: if starved && assigned == 0 { EOF } else { assigned },
        length: text.len() - rest.len(),
        starved,
    })
}

/// Performs one conversion, and gives the bytes to store.
fn convert(template: &mut &[u8], rest: &mut &[u8], position: usize, word: Type) -> Option<Vec<u8>> {
    let width = decimal(template);
    let is_double = template.starts_with(b"l");
    let ty = length_modifier(template, word);
    let letter = *template.split_off_first()?;
    if !b"c[n".contains(&letter) {
        take_while(rest, is_space);
    }
    let mut field = &rest[..rest.len().min(width.unwrap_or(usize::MAX))];
    let of_integer = |(value, length): (i128, usize)| {
        (value.to_le_bytes()[..ty.bytes() as usize].to_vec(), length)
    };
    let of_string = |text: &[u8]| (!text.is_empty()).then(|| ([text, &[0]].concat(), text.len()));
    let (bytes, length) = match letter {
        b'd' | b'u' => of_integer(integer(field, 10)?),
        b'i' => of_integer(integer(field, 0)?),
        b'o' => of_integer(integer(field, 8)?),
        b'x' | b'X' => of_integer(integer(field, 16)?),
        b'n' => of_integer((position as i128, 0)),
        b'e' | b'f' | b'g' if is_double => {
            float(field).map(|(value, length)| (value.to_le_bytes().into(), length))?
        }
        b'e' | b'f' | b'g' => {
            float(field).map(|(value, length)| ((value as f32).to_le_bytes().into(), length))?
        }
        b'c' => field.get(..width.unwrap_or(1)).map(|bytes| (bytes.to_vec(), bytes.len()))?,
        b's' => of_string(take_while(&mut field, |byte| !is_space(byte)))?,
        b'[' => of_string(take_while(&mut field, character_set(template)?))?,
        _ => return None,
    };
    *rest = &rest[length..];
    Some(bytes)
}

/// Reads what follows `%[`.
fn character_set(template: &mut &[u8]) -> Option<impl Fn(&u8) -> bool + use<>> {
    let inverted = template.starts_with(b"^");
    let listed = &template[usize::from(inverted)..];
    let end = 1 + listed.iter().skip(1).position(|&byte| byte == b']')?;
    *template = &listed[end + 1..];
    let (mut members, mut listed) = ([false; 256], &listed[..end]);
    while let [first, b'-', last, after @ ..] | [first @ last, after @ ..] = listed {
        (*first..=*last).for_each(|byte| members[usize::from(byte)] = true);
        listed = after;
    }
    Some(move |byte: &u8| members[usize::from(*byte)] != inverted)
}
