//! Puts a macro's arguments into its body, and applies `#`, `##` and `__VA_OPT__`.

use std::ops::Range;

use super::expand::Call;
use super::lexer::{Lexer, is_in_identifier};
use super::{Preprocessor, Result};
use crate::limits;
use crate::names::{Name, Names};
use crate::token::{Kind, Origin, Token};
use crate::words::*;

impl Call<'_> {
    fn body_token(&self, index: usize) -> Token {
        self.definition.body[index].at(Origin(self.base + index as u32))
    }

    fn is_variadic(&self, token: Token) -> bool {
        self.definition.variadic
            && token.kind() == Kind::Slot
            && token.number() as usize + 1 == self.arguments.len()
    }
}

impl Preprocessor<'_> {
    /// Leaves the result of a call pending.
    pub(super) fn push_result(&mut self, call: &Call) -> Result<()> {
        let before = self.pending.len();
        let length = call.definition.body.len();
        self.charge(length)?;
        if call.definition.has_operators {
            let start = self.scratch.len();
            self.substitute(call, 0..length)?;
            self.pending.extend(self.scratch[start..].iter().rev());
        } else {
            for token in (0..length).rev().map(|index| call.body_token(index)) {
                if token.kind() != Kind::Slot {
                    self.pending.push(token);
                    continue;
                }
                let argument = call.arguments[token.number() as usize].expanded.clone();
                self.charge(argument.len())?;
                if let Some((first, rest)) = self.scratch[argument].split_first() {
                    self.pending.extend(rest.iter().rev());
                    self.pending.push(first.spaced(token.is_spaced()));
                } else if token.is_spaced()
                    && let Some(next) = self.pending[before..].last_mut()
                {
                    *next = next.spaced(true);
                }
            }
        }
        if let Some(first) = self.pending[before..].last_mut() {
            *first = first.spaced(call.name.is_spaced());
        }
        Ok(())
    }

    /// Appends the result of part of the body to `scratch`.
    fn substitute(&mut self, call: &Call, part: Range<usize>) -> Result<()> {
        let body = &call.definition.body;
        let (mut index, mut pastes, mut spaced) = (part.start, false, false);
        // Where the result of the latest run of `a ## b ## c` starts.
        let mut run = self.scratch.len();
        while index < part.end {
            let token = body[index];
            if token.is(HASH_HASH) {
                (index, pastes) = (index + 1, true);
                continue;
            }
            let start = self.scratch.len();
            let after_gnu_comma =
                pastes && call.is_variadic(token) && body[index - 2].is(COMMA) && run < start;
            if !pastes {
                (run, spaced) = (start, spaced || token.is_spaced());
            }
            index = self.push_operand(call, index)?;
            if after_gnu_comma {
                self.scratch.truncate(self.scratch.len() - usize::from(call.lacks_variadic));
            } else if start < self.scratch.len() && run < start {
                let right = self.scratch.remove(start);
                self.scratch[start - 1] = self.paste(self.scratch[start - 1], right)?;
            } else if let Some(first) = self.scratch.get_mut(start) {
                *first = first.spaced(std::mem::take(&mut spaced));
            }
            pastes = false;
        }
        Ok(())
    }

    /// Appends what the body has at `index`, and returns the index after it.
    fn push_operand(&mut self, call: &Call, index: usize) -> Result<usize> {
        let token = call.body_token(index);
        if token.kind() == Kind::Slot {
            let argument = &call.arguments[token.number() as usize];
            let tokens = if call.definition.is_operand(index) {
                &argument.written
            } else {
                &argument.expanded
            };
            self.charge(tokens.len())?;
            self.scratch.extend_from_within(tokens.clone());
        } else if token.is(HASH) && call.definition.parameters.is_some() {
            let start = self.scratch.len();
            let next = self.push_operand(call, index + 1)?;
            let string = self.stringify(start, token.origin())?;
            self.scratch.truncate(start);
            self.scratch.push(string);
            return Ok(next);
        } else if call.definition.is_va_opt(token)
            && let Some(end) = call.definition.end_of_va_opt(index)
        {
            if call.arguments.last().is_some_and(|variadic| !variadic.expanded.is_empty()) {
                self.substitute(call, index + 2..end)?;
            }
            return Ok(end + 1);
        } else {
            self.scratch.push(token);
        }
        Ok(index + 1)
    }

    fn stringify(&mut self, start: usize, origin: Origin) -> Result<Token> {
        self.spelling.clear();
        self.spelling.push(b'"');
        for (index, token) in self.scratch[start..].iter().enumerate() {
            if index > 0 && token.is_spaced() {
                self.spelling.push(b' ');
            }
            let text = self.names.bytes(token.name());
            if token.kind() == Kind::Quoted {
                push_escaped(&mut self.spelling, text);
            } else {
                self.spelling.extend_from_slice(text);
            }
            if self.spelling.len() > limits::TOKEN_BYTES {
                break;
            }
        }
        self.spelling.push(b'"');
        Ok(Token::new(Kind::Quoted, self.intern_spelling(origin)?, origin))
    }

    fn paste(&mut self, left: Token, right: Token) -> Result<Token> {
        let right_text = self.names.bytes(right.name());
        self.spelling.clear();
        self.spelling.extend_from_slice(self.names.bytes(left.name()));
        self.spelling.extend_from_slice(right_text);
        let name = self.intern_spelling(left.origin())?;
        let kind = if left.is_identifier() && right_text.iter().all(|&byte| is_in_identifier(byte))
        {
            Kind::Identifier
        } else {
            self.spelling.push(b'\n');
            let mut lexer = Lexer::new(&self.spelling, 0, self.names);
            match lexer.next_on_line() {
                Some(token) if !token.is_spaced() && lexer.rest() == b"\n" => {
                    return Ok(token.at(left.origin()).spaced(left.is_spaced()));
                }
                _ => {
                    let (left_text, right_text) = (self.text(left), self.text(right));
                    let message =
                        format!("pasting `{left_text}` and `{right_text}` does not give one token");
                    return Err(self.error(left.origin(), message));
                }
            }
        };
        Ok(Token::new(kind, name, left.origin()).spaced(left.is_spaced()))
    }

    fn intern_spelling(&mut self, origin: Origin) -> Result<Name> {
        self.state.bytes_made += self.spelling.len();
        if self.spelling.len() > limits::TOKEN_BYTES
            || self.state.bytes_made > limits::MADE_TEXT_BYTES
        {
            let (one, all) = (limits::TOKEN_BYTES >> 20, limits::MADE_TEXT_BYTES >> 20);
            let message = format!(
                "`#` and `##` are over the macro expansion limit of {one} MiB a token, {all} MiB \
                    a file"
            );
            return Err(self.error(origin, message));
        }
        Ok(self.names.intern_bytes(&self.spelling))
    }
}

/// Appends text as it is written inside a string literal.
pub fn push_escaped(out: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.extend(b"\\n"),
            _ => out.push(byte),
        }
    }
}

/// The tokens as they were written, with single spaces.
pub fn spell(tokens: &[Token], names: &Names) -> String {
    let mut text = Vec::new();
    for token in tokens {
        if token.is_spaced() && !text.is_empty() {
            text.push(b' ');
        }
        text.extend_from_slice(names.bytes(token.name()));
        if text.len() > limits::TOKEN_BYTES {
            break;
        }
    }
    String::from_utf8_lossy(&text).into_owned()
}
