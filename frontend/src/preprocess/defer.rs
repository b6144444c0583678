//! Puts off expanding the inline functions of library headers.
//!
//! A kernel file includes thousands and calls a few dozen, and they are most of its tokens. So a
//! stretch of one is left as a `Deferred` token, and expanded if it is wanted, with the macros that
//! were defined where it stands. Only the numbers that `__COUNTER__` gives can tell.

use std::ops::Range;

use super::include::Role;
use super::macros::Moment;
use super::{Preprocessor, Result, State, Unit};
use crate::names::Name;
use crate::token::{Kind, Token};
use crate::words::*;

/// Tokens of a file, with no directive among them.
pub struct Deferred {
    file: u32,
    tokens: Range<usize>,
    moment: Moment,
}

impl State {
    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }
}

impl Unit {
    /// Appends the tokens that a `Deferred` token stands for.
    pub fn expand_deferred(
        &self,
        state: &mut State,
        deferred: Token,
        tokens: &mut Vec<Token>,
    ) -> Result<()> {
        let stretch = &state.deferred[deferred.number() as usize];
        let file = self.files.get(stretch.file);
        let input = &file.source.tokens[stretch.tokens.clone()];
        state.macros.as_of = stretch.moment;
        let mut preprocessor =
            Preprocessor { input, base: file.base, ..Preprocessor::new(self, state) };
        let result = loop {
            match preprocessor.next_expanded() {
                Ok(token) if token.is(END) => break Ok(()),
                Ok(token) => tokens.push(token),
                Err(error) => break Err(error),
            }
        };
        state.macros.as_of = Moment::LATEST;
        if result.is_err() {
            state.macros.definitions.iter_mut().for_each(|definition| definition.active = false);
        }
        result
    }
}

impl<'a> Preprocessor<'a> {
    /// Skips a plainly written `static inline` function that starts at `keyword`. It comes out as
    /// three tokens: what precedes its name, the name, and the rest.
    pub(super) fn defer_function(
        &mut self,
        keyword: Token,
        previous: Option<&Token>,
    ) -> Option<[Token; 3]> {
        let ends_declaration = |token: &Token| {
            matches!(token.name(), SEMICOLON | R_BRACE) || token.kind() == Kind::Deferred
        };
        let (start, text) =
            self.written_from(keyword).filter(|_| previous.is_none_or(ends_declaration))?;
        // The word may be a macro, such as Linux's `__always_inline`.
        text.get(1).filter(|word| {
            word.is_identifier() && self.names.bytes(word.name()).ends_with(b"inline")
        })?;
        let open = text.iter().position(|token| !token.is_identifier() && !token.is(STAR))?;
        let name = text[open - 1];
        let brace = open + group_length(&text[open..], L_PAREN, R_PAREN)?;
        let end = brace + group_length(&text[brace..], L_BRACE, R_BRACE)?;
        let is_plain_name = name.is_identifier()
            && !name.name().is_keyword()
            && self.state.macros.find(name.name()).is_none();
        // A tag in the result's type may be the use that brings it into file scope, which pruning
        // has to see.
        if !is_plain_name || text[..open].iter().any(|token| token.name().is_between(STRUCT, ENUM))
        {
            return None;
        }
        self.input = &text[end..];
        Some([
            self.defer(start..start + open - 1),
            self.located(name),
            self.defer(start + open..start + end),
        ])
    }

    /// Skips the body that `brace` opens, of an inline function whose head needed expanding.
    pub(super) fn defer_body(&mut self, brace: Token) -> Option<Token> {
        let (start, text) = self.written_from(brace)?;
        let length = group_length(text, L_BRACE, R_BRACE)?;
        self.input = &text[length..];
        Some(self.defer(start..start + length))
    }

    /// If the latest token came straight from a library header, its index there and the tokens from
    /// it on.
    fn written_from(&self, latest: Token) -> Option<(usize, &'a [Token])> {
        let frame = self.frame();
        let start = (frame.source.tokens.len() - self.input.len()).checked_sub(1)?;
        let text = &frame.source.tokens[start..];
        (frame.role == Role::Library && self.pending.is_empty() && self.located(text[0]) == latest)
            .then_some((start, text))
    }

    fn defer(&mut self, tokens: Range<usize>) -> Token {
        let origin = self.located(self.frame().source.tokens[tokens.start]).origin;
        self.state.deferred.push(Deferred {
            file: self.frame().file,
            tokens,
            moment: self.state.macros.now(),
        });
        Token::numbered(Kind::Deferred, self.state.deferred.len() as u32 - 1, origin)
    }
}

/// The length of the bracketed group that `text` starts with, unless it holds a directive.
fn group_length(text: &[Token], open: Name, close: Name) -> Option<usize> {
    text.first().filter(|first| first.is(open))?;
    let mut depth = 0;
    let last = text.iter().position(|token| {
        depth += i32::from(token.is(open)) - i32::from(token.is(close));
        depth == 0 || token.kind() == Kind::Slot
    })?;
    (depth == 0).then_some(last + 1)
}
