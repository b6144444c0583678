//! `scanf` as glibc has it in the C locale. It looks one byte ahead and never goes back, so it
//! reads a string and a stream alike.

use kjit_jit::VaList;
use kjit_midend::ir::Type;

use super::directive::{Length, decimal, position, skip, take_while};
use super::errno::{self, ERANGE};
use super::numbers::{self, Number, is_space};
use crate::error::Result;
use crate::guest::{Guest, Pointer};

pub const EOF: i32 = -1;

pub struct Input<I> {
    bytes: I,
    /// The byte that was looked at and not taken, which a stream must get back.
    pub ahead: Option<u8>,
    taken: usize,
    /// How many more bytes the field may take.
    room: usize,
}

enum Failure {
    /// The input ended before the directive began.
    Ended,
    Mismatch,
}

impl<I: Iterator<Item = u8>> Input<I> {
    pub fn new(bytes: I) -> Input<I> {
        Input { bytes, ahead: None, taken: 0, room: usize::MAX }
    }

    /// What `scanf` returns.
    pub fn scan(&mut self, guest: &Guest, mut template: &[u8], mut list: VaList) -> Result<i32> {
        let (start, mut assigned) = (list.clone(), 0);
        while let Some(&expected) = template.split_off_first() {
            self.room = usize::MAX;
            let outcome = if is_space(&expected) {
                self.take_while(is_space, &mut Vec::new());
                continue;
            } else if expected != b'%' {
                self.literal(expected)
            } else {
                let Some(conversion) = Conversion::take(&mut template) else { break };
                match self.convert(guest, &conversion) {
                    Ok(Some(value)) if !conversion.is_discarded => {
                        // Every argument is a pointer, so the `n`th is found by counting.
                        let mut counted = start.clone();
                        let list =
                            if conversion.position.is_some() { &mut counted } else { &mut list };
                        let skipped = 0..=conversion.position.unwrap_or(0);
                        let to = skipped.into_iter().try_fold(0, |_, _| list.arg(guest.word()))?;
                        conversion.store(guest, Pointer(to as u64), value)?;
                        assigned += i32::from(conversion.letter != b'n');
                        Ok(())
                    }
                    outcome => outcome.map(drop),
                }
            };
            match outcome {
                Ok(()) => {}
                Err(Failure::Ended) if assigned == 0 => return Ok(EOF),
                Err(_) => break,
            }
        }
        Ok(assigned)
    }

    fn peek(&mut self) -> Option<u8> {
        self.ahead = self.ahead.or_else(|| self.bytes.next());
        self.ahead
    }

    fn take_if(&mut self, accept: impl Fn(&u8) -> bool, field: &mut Vec<u8>) -> bool {
        let is_taken = self.room > 0 && self.peek().is_some_and(|byte| accept(&byte));
        if is_taken {
            field.extend(self.ahead.take());
            (self.taken, self.room) = (self.taken + 1, self.room - 1);
        }
        is_taken
    }

    fn take_while(&mut self, accept: impl Fn(&u8) -> bool, field: &mut Vec<u8>) -> bool {
        let before = self.taken;
        while self.take_if(&accept, field) {}
        self.taken > before
    }

    /// One of these letters, in either case.
    fn take_one(&mut self, letters: &[u8], field: &mut Vec<u8>) -> bool {
        self.take_if(|byte| letters.contains(&byte.to_ascii_lowercase()), field)
    }

    fn take_word(&mut self, word: &[u8], field: &mut Vec<u8>) -> bool {
        word.iter().all(|&letter| self.take_one(&[letter], field))
    }

    fn literal(&mut self, expected: u8) -> Result<(), Failure> {
        self.peek().ok_or(Failure::Ended)?;
        let matches = self.take_if(|&byte| byte == expected, &mut Vec::new());
        matches.then_some(()).ok_or(Failure::Mismatch)
    }

    fn convert(&mut self, guest: &Guest, it: &Conversion) -> Result<Option<Value>, Failure> {
        let (letter, word) = (it.letter, guest.word());
        if letter == b'n' {
            let count = Number { bits: self.taken as u128, ..Number::default() };
            return Ok(Some(Value::Number(count, it.length.integer(word).bytes() as usize)));
        }
        if !b"cC[".contains(&letter) {
            self.take_while(is_space, &mut Vec::new());
        }
        if letter == b'%' {
            return self.literal(b'%').map(|()| None);
        }
        self.peek().ok_or(Failure::Ended)?;
        self.room = it.width.unwrap_or(if b"cC".contains(&letter) { 1 } else { usize::MAX });
        let mut text = |accept: &dyn Fn(&u8) -> bool| {
            let mut field = Vec::new();
            self.take_while(accept, &mut field).then_some(Value::Text(field))
        };
        let ty = if letter == b'p' { word } else { it.length.integer(word) };
        let value = match letter {
            b'c' | b'C' => text(&|_| true),
            b's' | b'S' => text(&|byte| !is_space(byte)),
            b'[' => text(&|&byte| it.set[usize::from(byte)]),
            b'p' if self.ahead == Some(b'(') => {
                let null = Value::Number(Number::default(), word.bytes() as usize);
                self.take_word(b"(nil)", &mut Vec::new()).then_some(null)
            }
            b'd' | b'u' => self.integer(10, letter == b'd', ty, word),
            b'i' => self.integer(0, true, ty, word),
            b'o' => self.integer(8, false, ty, word),
            b'x' | b'X' | b'p' => self.integer(16, false, ty, word),
            _ if b"aefg".contains(&letter.to_ascii_lowercase()) => self.float(match it.length {
                Length::Longest => numbers::long_double_bytes(guest),
                Length::Long => 8,
                _ => 4,
            }),
            _ => None,
        };
        value.map(Some).ok_or(Failure::Mismatch)
    }

    /// The value saturates as a `long` or `long long`, and is then cut to its type.
    fn integer(&mut self, mut base: u32, signed: bool, ty: Type, word: Type) -> Option<Value> {
        let mut field = Vec::new();
        self.take_one(b"+-", &mut field);
        if matches!(base, 0 | 16) && self.take_one(b"0", &mut field) {
            base = if self.take_one(b"x", &mut Vec::new()) { 16 } else { base.max(8) };
        }
        let base = if base == 0 { 10 } else { base };
        self.take_while(|&byte| char::from(byte).is_digit(base), &mut field);
        let number = numbers::integer(&field, base, ty.max(word), signed)?;
        Some(Value::Number(number, ty.bytes() as usize))
    }

    /// Takes all that could start a number, as glibc does: of `1e+x` it takes `1e+`, and gives 1.
    fn float(&mut self, bytes: usize) -> Option<Value> {
        let mut field = Vec::new();
        self.take_one(b"+-", &mut field);
        let is_whole = if self.take_one(b"n", &mut field) {
            self.take_word(b"an", &mut field)
        } else if self.take_one(b"i", &mut field) {
            self.take_word(b"nf", &mut field)
                && (!self.take_one(b"i", &mut field) || self.take_word(b"nity", &mut field))
        } else {
            let has_zero = self.take_one(b"0", &mut field);
            let is_hexadecimal = has_zero && self.take_one(b"x", &mut field);
            let (base, marker) = if is_hexadecimal { (16, b"p") } else { (10, b"e") };
            let is_digit = |byte: &u8| char::from(*byte).is_digit(base);
            let mut has_digit = self.take_while(is_digit, &mut field) || has_zero && base == 10;
            let has_point = self.take_one(b".", &mut field);
            has_digit |= self.take_while(is_digit, &mut field);
            if has_digit && self.take_one(marker, &mut field) {
                self.take_one(b"+-", &mut field);
                self.take_while(u8::is_ascii_digit, &mut field);
            }
            has_digit || has_point
        };
        numbers::float(&field, bytes)
            .filter(|_| is_whole)
            .map(|number| Value::Number(number, bytes))
    }
}

enum Value {
    /// With the count of bytes to store.
    Number(Number, usize),
    Text(Vec<u8>),
}

struct Conversion {
    position: Option<usize>,
    is_discarded: bool,
    width: Option<usize>,
    /// `m`: the argument gets a pointer to new memory.
    allocates: bool,
    length: Length,
    letter: u8,
    /// The bytes that `%[` takes.
    set: [bool; 256],
}

impl Conversion {
    fn take(rest: &mut &[u8]) -> Option<Conversion> {
        let position = position(rest);
        let is_discarded = take_while(rest, |byte| b"*'I".contains(byte)).contains(&b'*');
        let width = decimal(rest).filter(|&width| width > 0);
        let (allocates, length) = (skip(rest, b'm'), Length::take(rest));
        let letter = *rest.split_off_first()?;
        let set = if letter == b'[' { take_set(rest)? } else { [false; 256] };
        Some(Conversion { position, is_discarded, width, allocates, length, letter, set })
    }

    fn store(&self, guest: &Guest, mut to: Pointer, value: Value) -> Result<()> {
        let bytes = match value {
            Value::Number(number, bytes) => {
                if number.is_out_of_range {
                    errno::set(guest, ERANGE)?;
                }
                number.bits.to_le_bytes()[..bytes].to_vec()
            }
            Value::Text(mut text) => {
                text.extend((!b"cC".contains(&self.letter)).then_some(0));
                if self.length == Length::Long || self.letter.is_ascii_uppercase() {
                    text = text.iter().flat_map(|&byte| u32::from(byte).to_le_bytes()).collect();
                }
                if self.allocates {
                    let block = guest.allocate(text.len(), 4)?;
                    guest.store(std::mem::replace(&mut to, block), block)?;
                }
                text
            }
        };
        guest.write(to, &bytes).map(drop)
    }
}

/// Reads what follows `%[`. A `]` that comes first is a member, and so is a `-` that is no range.
fn take_set(rest: &mut &[u8]) -> Option<[bool; 256]> {
    let inverted = skip(rest, b'^');
    let end = 1 + rest.iter().skip(1).position(|&byte| byte == b']')?;
    let (listed, mut set) = (&rest.split_off(..=end)?[..end], [inverted; 256]);
    for (at, &byte) in listed.iter().enumerate() {
        let members = match listed.get(at.wrapping_sub(1)).zip(listed.get(at + 1)) {
            Some((&first, &last)) if byte == b'-' && first <= last => first..=last,
            _ => byte..=byte,
        };
        members.for_each(|member| set[usize::from(member)] = !inverted);
    }
    Some(set)
}
