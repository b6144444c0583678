//! Cuts text into preprocessing tokens (C11 6.4). The text has no line splices, and ends with a
//! newline.

use memchr::{memchr, memchr_iter};

use crate::names::{Name, Names};
use crate::token::{Kind, Origin, Token};
use crate::words::*;

pub struct Lexer<'a> {
    text: &'a [u8],
    names: &'a Names,
    pub offset: usize,
    /// The start of a comment that never ends.
    pub unterminated_comment: Option<usize>,
}

const IN_IDENTIFIER: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte] = matches!(byte as u8, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$');
        byte += 1;
    }
    table
};

pub fn is_in_identifier(byte: u8) -> bool {
    IN_IDENTIFIER[usize::from(byte)]
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8], offset: usize, names: &'a Names) -> Lexer<'a> {
        Lexer { text, names, offset, unterminated_comment: None }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.offset..]
    }

    /// Skips blanks and comments, but not the end of the line. Says whether there were any.
    #[inline]
    pub fn skip_blanks(&mut self) -> bool {
        let start = self.offset;
        loop {
            match self.rest() {
                [b' ' | b'\t' | 0xb | 0xc | 0, ..] => self.offset += 1,
                [b'/', b'*' | b'/', ..] => self.skip_comment(),
                _ => return self.offset != start,
            }
        }
    }

    fn skip_comment(&mut self) {
        let rest = self.rest();
        let length = if rest[1] == b'/' {
            memchr(b'\n', rest)
        } else {
            memchr_iter(b'/', rest)
                .find(|&slash| slash > 2 && rest[slash - 1] == b'*')
                .map(|slash| slash + 1)
        };
        if length.is_none() {
            self.unterminated_comment = Some(self.offset);
        }
        self.offset += length.unwrap_or(rest.len() - 1);
    }

    /// Goes to the end of the line without making tokens.
    pub fn skip_line(&mut self) {
        let line = &self.rest()[..memchr(b'\n', self.rest()).unwrap_or(0)];
        if memchr(b'/', line).is_none() {
            self.offset += line.len();
            return;
        }
        loop {
            match self.rest() {
                [] | [b'\n', ..] => return,
                [b'/', b'*' | b'/', ..] => self.skip_comment(),
                [b'"' | b'\'', ..] => drop(self.skip_quoted()),
                _ => self.offset += 1,
            }
        }
    }

    /// The next token of the line, with its offset as its origin.
    #[inline]
    pub fn next_on_line(&mut self) -> Option<Token> {
        let spaced = self.skip_blanks();
        let start = self.offset;
        let kind = match self.rest() {
            [] | [b'\n', ..] => return None,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.., ..] => self.skip_word_or_literal(),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.skip_number(),
            [b'"' | b'\'', ..] => self.skip_quoted(),
            rest => {
                let (name, length) =
                    punctuator(rest).unwrap_or_else(|| (self.names.intern_bytes(&rest[..1]), 1));
                self.offset += length;
                return Some(
                    Token::new(Kind::Punctuator, name, Origin(start as u32)).spaced(spaced),
                );
            }
        };
        let name = self.names.intern_bytes(&self.text[start..self.offset]);
        Some(Token::new(kind, name, Origin(start as u32)).spaced(spaced))
    }

    /// Takes the identifier here, which may be empty.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let rest = self.rest();
        let mut length = 0;
        loop {
            length += rest[length..].iter().take_while(|&&byte| is_in_identifier(byte)).count();
            let letter = rest
                .get(length)
                .filter(|byte| !byte.is_ascii())
                .and_then(|_| letter(&rest[length..]));
            let Some(letter) = letter else { break };
            length += letter.len_utf8();
        }
        self.offset += length;
        &rest[..length]
    }

    #[inline]
    fn skip_word_or_literal(&mut self) -> Kind {
        match (self.word(), self.rest()) {
            ([], rest) => {
                self.offset += first_character(rest).map_or(1, char::len_utf8);
                Kind::Punctuator
            }
            (b"L" | b"u" | b"U" | b"u8", [b'"' | b'\'', ..]) => self.skip_quoted(),
            _ => Kind::Identifier,
        }
    }

    fn skip_number(&mut self) -> Kind {
        loop {
            self.offset += match *self.rest() {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
                // C23's `1'000`. In older C a number is never followed by a character constant.
                [b'\'', next, ..] if next.is_ascii_hexdigit() => 2,
                [byte, ..] if byte == b'.' || is_in_identifier(byte) => 1,
                _ => return Kind::Number,
            };
        }
    }

    /// An unmatched quote takes the rest of its line, and is an error only if the parser meets it.
    fn skip_quoted(&mut self) -> Kind {
        let quote = self.text[self.offset];
        self.offset += 1;
        loop {
            match *self.rest() {
                [] | [b'\n', ..] => return Kind::Punctuator,
                [b'\\', escaped, ..] if escaped != b'\n' => self.offset += 2,
                [byte, ..] => {
                    self.offset += 1;
                    if byte == quote {
                        return Kind::Quoted;
                    }
                }
            }
        }
    }
}

fn first_character(text: &[u8]) -> Option<char> {
    text[..text.len().min(4)].utf8_chunks().next()?.valid().chars().next()
}

#[cold]
fn letter(text: &[u8]) -> Option<char> {
    first_character(text).filter(|character| character.is_alphanumeric())
}

#[inline]
fn punctuator(text: &[u8]) -> Option<(Name, usize)> {
    let with_assignment =
        |plain, assigning| if text.get(1) == Some(&b'=') { (assigning, 2) } else { (plain, 1) };
    Some(match text {
        [b'(', ..] => (L_PAREN, 1),
        [b')', ..] => (R_PAREN, 1),
        [b'[', ..] => (L_BRACKET, 1),
        [b']', ..] => (R_BRACKET, 1),
        [b'{', ..] => (L_BRACE, 1),
        [b'}', ..] => (R_BRACE, 1),
        [b',', ..] => (COMMA, 1),
        [b';', ..] => (SEMICOLON, 1),
        [b'?', ..] => (QUESTION, 1),
        [b'~', ..] => (TILDE, 1),
        [b':', b'>', ..] => (R_BRACKET, 2),
        [b':', ..] => (COLON, 1),
        [b'.', b'.', b'.', ..] => (ELLIPSIS, 3),
        [b'.', ..] => (DOT, 1),
        [b'#', b'#', ..] => (HASH_HASH, 2),
        [b'#', ..] => (HASH, 1),
        [b'-', b'>', ..] => (ARROW, 2),
        [b'-', b'-', ..] => (MINUS_MINUS, 2),
        [b'-', ..] => with_assignment(MINUS, MINUS_ASSIGN),
        [b'+', b'+', ..] => (PLUS_PLUS, 2),
        [b'+', ..] => with_assignment(PLUS, PLUS_ASSIGN),
        [b'&', b'&', ..] => (AMP_AMP, 2),
        [b'&', ..] => with_assignment(AMP, AMP_ASSIGN),
        [b'|', b'|', ..] => (PIPE_PIPE, 2),
        [b'|', ..] => with_assignment(PIPE, PIPE_ASSIGN),
        [b'<', b'<', b'=', ..] => (SHL_ASSIGN, 3),
        [b'<', b'<', ..] => (SHL, 2),
        [b'<', b':', ..] => (L_BRACKET, 2),
        [b'<', b'%', ..] => (L_BRACE, 2),
        [b'<', ..] => with_assignment(LT, LE),
        [b'>', b'>', b'=', ..] => (SHR_ASSIGN, 3),
        [b'>', b'>', ..] => (SHR, 2),
        [b'>', ..] => with_assignment(GT, GE),
        [b'%', b'>', ..] => (R_BRACE, 2),
        [b'%', b':', b'%', b':', ..] => (HASH_HASH, 4),
        [b'%', b':', ..] => (HASH, 2),
        [b'%', ..] => with_assignment(PERCENT, PERCENT_ASSIGN),
        [b'*', ..] => with_assignment(STAR, STAR_ASSIGN),
        [b'/', ..] => with_assignment(SLASH, SLASH_ASSIGN),
        [b'^', ..] => with_assignment(CARET, CARET_ASSIGN),
        [b'!', ..] => with_assignment(BANG, NE),
        [b'=', ..] => with_assignment(ASSIGN, EQ),
        _ => return None,
    })
}
