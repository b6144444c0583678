//! Decodes numbers, character constants and strings (C11 6.4.4, 6.4.5). An error is the text of its
//! message.

use kjit_midend::ir::float::Format;
use kjit_midend::target::WideChar;

use crate::ast::{
    BasicType, CharacterLiteral, Encoding, FloatLiteral, IntegerLiteral, StringLiteral,
};
use crate::options::Options;

pub enum Number {
    Integer(IntegerLiteral),
    Float(FloatLiteral),
}

/// For an imaginary constant such as `2.0fi`, its text without the `i` or `j`.
pub fn without_imaginary(text: &str) -> Option<String> {
    let at = text.bytes().position(|byte| matches!(byte | 0x20, b'i' | b'j'))?;
    let (before, after) = (&text[..at], &text[at + 1..]);
    (!after.starts_with(|next: char| next.is_ascii_digit())).then(|| [before, after].concat())
}

pub fn number(text: &str) -> Result<Number, String> {
    if text.contains('\'') {
        return number(&text.replace('\'', ""));
    }
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let end = digits.find(|c: char| !c.is_digit(radix.max(10))).unwrap_or(digits.len());
    let number = match (radix, digits.as_bytes().get(end)) {
        (8 | 10, Some(b'.' | b'e' | b'E')) => float(text).map(Number::Float),
        (16, Some(b'.' | b'p' | b'P')) => float(text).map(Number::Float),
        _ => integer(&digits[..end], radix, &digits[end..]).map(Number::Integer),
    };
    number.ok_or_else(|| format!("invalid or unsupported number `{text}`"))
}

fn integer(digits: &str, radix: u32, suffix: &str) -> Option<IntegerLiteral> {
    let longs = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    Some(IntegerLiteral {
        value: u64::from_str_radix(digits, radix).ok()?,
        is_decimal: radix == 10,
        is_unsigned: longs.is_some(),
        longs: match longs.unwrap_or(suffix) {
            "" => 0,
            "l" | "L" => 1,
            "ll" | "LL" => 2,
            _ => return None,
        },
    })
}

fn float(text: &str) -> Option<FloatLiteral> {
    use BasicType::*;
    let suffixes = [
        ("f", Float),
        ("l", LongDouble),
        ("f32", Float32),
        ("f32x", Float32x),
        ("f64", Float64),
        ("f64x", Float64x),
        ("f128", Float128),
        ("q", Float128),
        ("", Double),
    ];
    let text = text.to_ascii_lowercase();
    let (digits, ty) =
        suffixes.iter().find_map(|&(suffix, ty)| Some((text.strip_suffix(suffix)?, ty)))?;
    // Only an exponent shows that a last `f` is no hexadecimal digit.
    let is_complete = digits.ends_with(|last: char| last.is_ascii_digit() || last == '.');
    Format::Double
        .parse(digits)
        .filter(|_| is_complete)
        .map(|_| FloatLiteral { digits: digits.into(), ty })
}

pub fn is_string(quoted: &[u8]) -> bool {
    quoted.ends_with(b"\"")
}

pub fn character(quoted: &[u8], options: &Options) -> Result<CharacterLiteral, String> {
    let (encoding, content) = unquote(quoted);
    let size = element_size(encoding, options);
    let mut elements = Vec::new();
    decode(content, size, &mut |element| elements.push(element))?;
    let value = match (encoding, &elements[..]) {
        (_, []) => return Err("empty character constant".into()),
        (Encoding::Narrow, &[byte]) if options.unsigned_char => i64::from(byte),
        (Encoding::Narrow, &[byte]) => i64::from(byte as i8),
        (Encoding::Narrow, bytes) => {
            i64::from(bytes.iter().fold(0, |value, byte| value << 8 | byte) as i32)
        }
        (Encoding::Wide, &[.., last]) if options.target.wchar != WideChar::Unsigned => {
            i64::from(last as i32)
        }
        (_, &[.., last]) => i64::from(last),
    };
    Ok(CharacterLiteral { encoding, value })
}

/// Joins adjacent strings.
pub fn string<'a>(
    parts: impl Iterator<Item = &'a [u8]> + Clone,
    options: &Options,
) -> Result<StringLiteral, String> {
    let mut encodings =
        parts.clone().map(|part| unquote(part).0).filter(|&encoding| encoding != Encoding::Narrow);
    let encoding = encodings.next().unwrap_or(Encoding::Narrow);
    if encodings.any(|other| other != encoding) {
        return Err("adjacent strings have different prefixes".into());
    }
    let size = element_size(encoding, options);
    let mut bytes = Vec::with_capacity(parts.clone().map(<[u8]>::len).sum::<usize>() * size);
    for part in parts {
        let content = unquote(part).1;
        if size == 1 && !content.contains(&b'\\') {
            bytes.extend_from_slice(content);
        } else {
            decode(content, size, &mut |element| {
                bytes.extend_from_slice(&options.target.encode(element.into(), size))
            })?;
        }
    }
    Ok(StringLiteral { encoding, bytes: bytes.into() })
}

fn unquote(quoted: &[u8]) -> (Encoding, &[u8]) {
    let (encoding, prefix) = match quoted {
        [b'u', b'8', ..] => (Encoding::Narrow, 2),
        [b'u', ..] => (Encoding::Utf16, 1),
        [b'U', ..] => (Encoding::Utf32, 1),
        [b'L', ..] => (Encoding::Wide, 1),
        _ => (Encoding::Narrow, 0),
    };
    (encoding, &quoted[prefix + 1..quoted.len() - 1])
}

fn element_size(encoding: Encoding, options: &Options) -> usize {
    match encoding {
        Encoding::Narrow => 1,
        Encoding::Utf16 => 2,
        Encoding::Wide if options.short_wchar => 2,
        Encoding::Wide | Encoding::Utf32 => 4,
    }
}

/// Gives each element of `size` bytes. Narrow text keeps the file's own bytes, whatever their
/// encoding.
fn decode(mut content: &[u8], size: usize, emit: &mut dyn FnMut(u32)) -> Result<(), String> {
    while !content.is_empty() {
        let (plain, rest) =
            content.split_at(memchr::memchr(b'\\', content).unwrap_or(content.len()));
        if size == 1 {
            plain.iter().for_each(|&byte| emit(byte.into()));
        } else {
            let text = std::str::from_utf8(plain)
                .map_err(|_| "a wide literal must be written in UTF-8")?;
            text.chars().for_each(|character| encode(character, size, emit));
        }
        content = if rest.is_empty() { rest } else { escape(&rest[1..], size, emit)? };
    }
    Ok(())
}

/// Decodes what follows a backslash, and returns the rest.
fn escape<'a>(text: &'a [u8], size: usize, emit: &mut dyn FnMut(u32)) -> Result<&'a [u8], String> {
    let (&first, rest) = text.split_first().ok_or("a literal ends with a backslash")?;
    let (value, rest) = match first {
        b'0'..=b'7' => leading_digits(text, 8, 3),
        b'x' if rest.first().is_some_and(u8::is_ascii_hexdigit) => {
            leading_digits(rest, 16, usize::MAX)
        }
        b'x' => return Err("`\\x` needs hexadecimal digits".into()),
        b'u' | b'U' => {
            let count = if first == b'u' { 4 } else { 8 };
            let (value, after) = leading_digits(rest, 16, count);
            let character = char::from_u32(value).filter(|_| rest.len() - after.len() == count);
            encode(character.ok_or("invalid universal character name")?, size, emit);
            return Ok(after);
        }
        b'a' => (7, rest),
        b'b' => (8, rest),
        b't' => (9, rest),
        b'n' => (10, rest),
        b'v' => (11, rest),
        b'f' => (12, rest),
        b'r' => (13, rest),
        b'e' | b'E' => (27, rest),
        other => (other.into(), rest),
    };
    emit(value & u32::MAX >> (32 - 8 * size));
    Ok(rest)
}

fn leading_digits(text: &[u8], radix: u32, most: usize) -> (u32, &[u8]) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    let (value, count) = digits
        .fold((0u32, 0), |(value, count), digit| (value.wrapping_mul(radix) | digit, count + 1));
    (value, &text[count..])
}

fn encode(character: char, size: usize, emit: &mut dyn FnMut(u32)) {
    match size {
        1 => character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| emit(byte.into())),
        2 => character.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| emit(unit.into())),
        _ => emit(character.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> f64 {
        let Ok(Number::Float(FloatLiteral { digits, ty })) = number(text) else { panic!("{text}") };
        match ty {
            BasicType::Float => {
                f32::from_bits(Format::Single.parse(&digits).unwrap() as u32).into()
            }
            _ => f64::from_bits(Format::Double.parse(&digits).unwrap() as u64),
        }
    }

    #[test]
    fn hexadecimal_floats_round_to_even() {
        for (text, expected) in [
            ("0x1.8p1", 3.0),
            ("0x.1p4", 1.0),
            ("0x1p-1074", f64::from_bits(1)),
            ("0x1p-1075", 0.0),
            ("0x1.fffffffffffffp1023", f64::MAX),
            ("0x1.00000000000008p0", 1.0),
            ("0x1.000000000000080000001p0", 1.0 + f64::EPSILON),
            ("0x1.000001p0f", 1.0),
            ("0x1.000003p0f", 1.0 + 2.0 * f64::from(f32::EPSILON)),
            ("0x1p128f", f64::INFINITY),
        ] {
            assert!(value(text) == expected, "{text}");
        }
    }

    #[test]
    fn malformed_numbers_are_refused() {
        for text in [
            "08",
            "0x",
            "0b2",
            "1lL",
            "1uu",
            "1e",
            "1.2.3",
            "0x1.0",
            "1f",
            "18446744073709551616",
            "2i",
        ] {
            assert!(number(text).is_err(), "{text}");
        }
    }
}
