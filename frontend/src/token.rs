//! A preprocessing token in eight bytes.

use crate::names::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Identifier,
    Number,
    /// A string or a character constant, with its prefix and quotes.
    Quoted,
    /// A punctuator, a stray character, or the rest of a line after an unmatched quote.
    Punctuator,
    /// A `#pragma` for a later stage. Its name is the text after that word.
    Pragma,
    /// In a file, a directive. In a macro's body, a parameter. Each has a number in place of a
    /// name.
    Slot,
    /// Where the expansion of the numbered definition ends.
    EndOfMacro,
    /// The numbered stretch of an inline function, whose macros are not expanded yet.
    Deferred,
}

/// Where a token is from: a byte of a file, or a token of one expansion of a macro. `SourceMap`
/// knows which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin(pub u32);

/// The origin is the upper half. As two fields, a token would be stored in halves and loaded whole,
/// which stalls the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token(u64);

const KIND_SHIFT: u32 = 27;
const NUMBER: u32 = (1 << KIND_SHIFT) - 1;
const SPACED: u32 = 1 << 30;
const PAINTED: u32 = 1 << 31;

impl Token {
    #[inline]
    pub const fn new(kind: Kind, name: Name, origin: Origin) -> Token {
        Token::numbered(kind, name.0, origin)
    }

    #[inline]
    pub const fn numbered(kind: Kind, number: u32, origin: Origin) -> Token {
        Token(((kind as u32) << KIND_SHIFT | number) as u64 | (origin.0 as u64) << 32)
    }

    #[inline]
    fn bits(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    fn with_bits(self, cleared: u32, set: u32) -> Token {
        Token(self.0 & !u64::from(cleared) | u64::from(set))
    }

    #[inline]
    pub fn origin(self) -> Origin {
        Origin((self.0 >> 32) as u32)
    }

    /// The same token with an origin so much later.
    #[inline]
    pub fn moved(self, distance: u32) -> Token {
        Token(self.0.wrapping_add(u64::from(distance) << 32))
    }

    #[inline]
    pub fn kind(self) -> Kind {
        match self.bits() >> KIND_SHIFT & 7 {
            0 => Kind::Identifier,
            1 => Kind::Number,
            2 => Kind::Quoted,
            3 => Kind::Punctuator,
            4 => Kind::Pragma,
            5 => Kind::Slot,
            6 => Kind::EndOfMacro,
            _ => Kind::Deferred,
        }
    }

    /// The token's text. The kinds from `Pragma` on give a name that equals no word.
    #[inline]
    pub fn name(self) -> Name {
        Name(self.bits() & (NUMBER | (Kind::Pragma as u32) << KIND_SHIFT))
    }

    #[inline]
    pub fn number(self) -> u32 {
        self.bits() & NUMBER
    }

    #[inline]
    pub fn is(self, word: Name) -> bool {
        self.name() == word
    }

    #[inline]
    pub fn is_identifier(self) -> bool {
        self.kind() == Kind::Identifier
    }

    /// Whether it is of a kind before `Pragma`.
    #[inline]
    pub fn is_text(self) -> bool {
        self.bits() & (Kind::Pragma as u32) << KIND_SHIFT == 0
    }

    /// Whether white space comes before it.
    #[inline]
    pub fn is_spaced(self) -> bool {
        self.bits() & SPACED != 0
    }

    #[inline]
    pub fn spaced(self, spaced: bool) -> Token {
        self.with_bits(SPACED, if spaced { SPACED } else { 0 })
    }

    /// An identifier that may name a macro: not one that was met inside its own expansion (C11
    /// 6.10.3.4).
    #[inline]
    pub fn is_expandable(self) -> bool {
        self.bits() & !(NUMBER | SPACED) == 0
    }

    #[inline]
    pub fn painted(self) -> Token {
        self.with_bits(0, PAINTED)
    }

    #[inline]
    pub fn at(self, origin: Origin) -> Token {
        Token(self.bits().into()).moved(origin.0)
    }

    /// The same token with another name.
    #[inline]
    pub fn renamed(self, name: Name) -> Token {
        self.renumbered(name.0)
    }

    #[inline]
    pub fn renumbered(self, number: u32) -> Token {
        self.with_bits(NUMBER, number)
    }
}
