//! The kernel's `sscanf`. Unlike C's it takes no plus sign, wraps where C saturates, never returns
//! `EOF`, and has no floating point.

use kjit_jit::VaList;

use super::strings::is_space;
use crate::error::Result;
use crate::guest::{Guest, Pointer};
use crate::libc::directive::{Length, decimal, skip, take_while};

pub fn scan(guest: &Guest, text: &[u8], mut template: &[u8], mut list: VaList) -> Result<i32> {
    let is_blank = |byte: &u8| is_space(*byte);
    let (mut rest, mut assigned) = (text, 0);
    let mut store = |bytes: &[u8]| guest.write(Pointer(list.arg(guest.word())? as u64), bytes);
    while let Some(&expected) = template.split_off_first() {
        if is_blank(&expected) {
            take_while(&mut rest, is_blank);
        } else if expected != b'%' {
            if !skip(&mut rest, expected) {
                break;
            }
        } else if template.starts_with(b"*") {
            // Whatever the conversion is, this passes over one word of each text.
            let passed = take_while(&mut template, |byte| !is_blank(byte) && *byte != b'%');
            if rest.is_empty() || passed.contains(&b'[') {
                break;
            }
            take_while(&mut rest, |byte| !is_blank(byte));
        } else {
            let width = decimal(&mut template);
            if width == Some(0) || matches!(template, [b't' | b'j' | b'q' | b'Z', ..]) {
                break;
            }
            let bytes = Length::take(&mut template).integer(guest.word()).bytes() as usize;
            if skip(&mut template, b'n') {
                store(&((text.len() - rest.len()) as u32).to_le_bytes())?;
            } else if skip(&mut template, b'%') {
                if !skip(&mut rest, b'%') {
                    break;
                }
            } else if let Some(value) = convert(&mut template, &mut rest, width, bytes) {
                store(&value)?;
                assigned += 1;
            } else {
                break;
            }
        }
    }
    Ok(assigned)
}

/// Gives the bytes to store. An integer has `bytes` of them.
fn convert(
    template: &mut &[u8],
    rest: &mut &[u8],
    width: Option<usize>,
    bytes: usize,
) -> Option<Vec<u8>> {
    let letter = *template.split_off_first().filter(|_| !rest.is_empty())?;
    if !b"c[".contains(&letter) {
        take_while(rest, |&byte| is_space(byte));
    }
    let most = width.unwrap_or(if letter == b'c' { 1 } else { usize::MAX }).min(rest.len());
    let mut field = &rest[..most];
    let value = match letter {
        b'c' => std::mem::take(&mut field).to_vec(),
        b's' => [take_while(&mut field, |&byte| !is_space(byte)), &[0]].concat(),
        // A set needs a width, and has no ranges.
        b'[' => {
            let inverted = skip(template, b'^');
            let listed = take_while(template, |&byte| byte != b']');
            let taken = take_while(&mut field, |byte| listed.contains(byte) != inverted);
            let is_valid = width.is_some() && !listed.is_empty() && skip(template, b']');
            (is_valid && !taken.is_empty()).then(|| [taken, &[0]].concat())?
        }
        _ => integer(letter, rest, &mut field)?.to_le_bytes()[..bytes].to_vec(),
    };
    *rest = &rest[most - field.len()..];
    Some(value)
}

/// `field` is as much of `text` as the width allows. The base is read from all of the text.
fn integer(letter: u8, text: &[u8], field: &mut &[u8]) -> Option<u64> {
    let negative = b"di".contains(&letter) && skip(field, b'-');
    let text = &text[usize::from(negative)..];
    let has_prefix = matches!(text, [b'0', b'x' | b'X', ..]);
    let base = match letter {
        b'i' if has_prefix && text.get(2).is_some_and(u8::is_ascii_hexdigit) => 16,
        b'i' if text.starts_with(b"0") => 8,
        b'd' | b'u' | b'i' => 10,
        b'o' => 8,
        b'x' | b'X' => 16,
        _ => return None,
    };
    char::from(*field.first()?).to_digit(base)?;
    if base == 16 && has_prefix {
        *field = &field[field.len().min(2)..];
    }
    let digits = take_while(field, |&byte| char::from(byte).is_digit(base));
    let values = digits.iter().filter_map(|&byte| char::from(byte).to_digit(base));
    let push = |sum: u64, digit: u32| sum.wrapping_mul(base.into()).wrapping_add(digit.into());
    let magnitude = values.fold(0, push);
    Some(if negative { magnitude.wrapping_neg() } else { magnitude })
}
