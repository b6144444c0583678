//! The syntax of what follows a `%`, which `printf` and `scanf` partly share.

use kjit_midend::ir::Type;

/// How to lay out one value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spec {
    pub left: bool,
    pub plus: bool,
    pub space: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: Option<usize>,
    pub precision: Option<usize>,
}

/// A length modifier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Char,
    Short,
    Plain,
    /// `l`, which also asks for `double` in `scanf`, and for wide characters.
    Long,
    Size,
    /// `ll`, `L`, `q` and `j`. All ask glibc for `long double` too.
    Longest,
}

impl Length {
    pub fn take(rest: &mut &[u8]) -> Length {
        let (letters, length) = match rest {
            [b'h', b'h', ..] => (2, Length::Char),
            [b'h', ..] => (1, Length::Short),
            [b'l', b'l', ..] => (2, Length::Longest),
            [b'L' | b'q' | b'j', ..] => (1, Length::Longest),
            [b'l', ..] => (1, Length::Long),
            [b'z' | b'Z' | b't', ..] => (1, Length::Size),
            _ => (0, Length::Plain),
        };
        *rest = &rest[letters..];
        length
    }

    pub fn integer(self, word: Type) -> Type {
        match self {
            Length::Char => Type::I8,
            Length::Short => Type::I16,
            Length::Plain => Type::I32,
            Length::Long | Length::Size => word,
            Length::Longest => Type::I64,
        }
    }
}

pub fn take_while<'a>(rest: &mut &'a [u8], accept: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| accept(byte)).count());
    taken
}

/// Says whether the byte was there.
pub fn skip(rest: &mut &[u8], byte: u8) -> bool {
    rest.strip_prefix(&[byte]).map(|after| *rest = after).is_some()
}

pub fn decimal(rest: &mut &[u8]) -> Option<usize> {
    let digits = take_while(rest, u8::is_ascii_digit);
    let push = |number: usize, digit: &u8| (number * 10 + usize::from(digit - b'0')).min(1 << 32);
    (!digits.is_empty()).then(|| digits.iter().fold(0, push))
}

/// The `2$` of `%2$s`, as an index from zero. glibc's `NL_ARGMAX` bounds it.
pub fn position(rest: &mut &[u8]) -> Option<usize> {
    let mut after = *rest;
    let number = decimal(&mut after).filter(|number| (1..=4096).contains(number))?;
    skip(&mut after, b'$').then(|| *rest = after).map(|()| number - 1)
}
