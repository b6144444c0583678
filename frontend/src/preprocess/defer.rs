//! Puts off expanding the prototypes and inline functions of library headers.
//!
//! A kernel file includes thousands and calls a few dozen, and they are most of its tokens. So a
//! stretch of one is left as a `Deferred` token, and expanded if it is wanted, with the macros that
//! were defined where it stands. Only the numbers that `__COUNTER__` gives can tell.

use std::iter::once;
use std::ops::Range;

use smallvec::SmallVec;

use super::file::DirectiveKind;
use super::include::Role;
use super::macros::Moment;
use super::{Preprocessor, Result, State, Unit};
use crate::names::Name;
use crate::token::{Kind, Token};
use crate::words::*;

/// Each stretch of a macro's result lists the macros around it, so those must be few.
const MOST_MACROS_AROUND: usize = 32;

/// Tokens with no directive among them.
#[derive(Clone)]
pub struct Deferred {
    /// Without one, they are a macro's result, in `State::set_aside`.
    pub file: Option<u32>,
    pub tokens: Range<u32>,
    pub moment: Moment,
    /// A directive interrupted it, and the next in `State::deferred` is the rest.
    pub is_continued: bool,
}

/// A function's declaration or definition, counted in tokens from its start.
struct Function {
    /// What pruning has to see: its name, and any tag before that, which may be the use that
    /// brings the tag into file scope.
    shown: Range<usize>,
    length: usize,
    /// Its body has directives.
    is_interrupted: bool,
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
        let first = deferred.number() as usize;
        let more = state.deferred[first..].iter().take_while(|it| it.is_continued).count();
        (first..=first + more).try_for_each(|index| self.expand_stretch(state, index, tokens))
    }

    fn expand_stretch(
        &self,
        state: &mut State,
        index: usize,
        tokens: &mut Vec<Token>,
    ) -> Result<()> {
        let Deferred { file, tokens: range, moment, .. } = &state.deferred[index];
        let range = range.start as usize..range.end as usize;
        let (input, base, pending) = match file.map(|file| self.files.get(file)) {
            Some(file) => (&file.source.tokens[range], file.base, Vec::new()),
            None => (&[][..], 0, state.set_aside[range].to_vec()),
        };
        state.macros.as_of = *moment;
        let marks = pending.iter().take_while(|token| token.kind() == Kind::EndOfMacro);
        marks.for_each(|mark| state.macros.start_rescan(mark.number()));
        let mut preprocessor =
            Preprocessor { input, base, pending, ..Preprocessor::new(self, state) };
        let result = loop {
            match preprocessor.next_expanded() {
                Ok(token) if token.is(END) => break Ok(()),
                Ok(token) => tokens.push(token),
                Err(error) => break Err(error),
            }
        };
        state.macros.as_of = Moment::LATEST;
        while !state.macros.rescanned.is_empty() {
            state.macros.end_rescan();
        }
        result
    }
}

impl<'a> Preprocessor<'a> {
    /// Skips a plainly written prototype or `static inline` function that starts with the latest
    /// token. It comes out as what pruning has to see of it, between two `Deferred` tokens.
    pub(super) fn defer_function(&mut self, first: Token, output: &mut Vec<Token>) -> Result<bool> {
        let function = self.written_from(first).and_then(|text| match text {
            Some(text) => self.plain_function(text.iter().copied()),
            None => self.plain_function(once(first).chain(self.pending.iter().rev().copied())),
        });
        let Some(Function { shown, length, is_interrupted }) = function else { return Ok(false) };
        self.put_back(first);
        output.push(self.defer(shown.start));
        for _ in shown.clone() {
            output.push(self.next_unexpanded()?);
        }
        let rest = length - shown.end;
        output.push(if is_interrupted {
            self.defer_around_directives(rest)?
        } else {
            self.defer(rest)
        });
        Ok(true)
    }

    /// Skips the body that `brace` opens, of an inline function whose head needed expanding.
    pub(super) fn defer_body(&mut self, brace: Token) -> Result<Option<Token>> {
        let mut is_interrupted = false;
        let rest = self.written_from(brace).and_then(|text| match text {
            Some(text) => self.rest_of_body(text[1..].iter().copied(), &mut is_interrupted),
            None => rest_of_group(&mut self.pending.iter().rev().copied(), L_BRACE, R_BRACE),
        });
        let Some(rest) = rest else { return Ok(None) };
        self.put_back(brace);
        Ok(Some(if is_interrupted {
            self.defer_around_directives(1 + rest)?
        } else {
            self.defer(1 + rest)
        }))
    }

    fn plain_function(&self, mut text: impl Iterator<Item = Token> + Clone) -> Option<Function> {
        let mut result = SmallVec::<[Token; 8]>::new();
        loop {
            match text.next()? {
                token if token.is_identifier() || token.is(STAR) => result.push(token),
                token if token.is(L_PAREN) => break,
                _ => return None,
            }
        }
        let is_macro = |token: &Token| self.state.macros.find(token.name()).is_some();
        let is_name = |token: &Token| token.is_identifier() && !token.name().is_reserved();
        let is_tag_keyword = |token: &Token| token.name().is_between(STRUCT, ENUM);
        result.pop().filter(|name| is_name(name) && !is_macro(name))?;
        let tag = result.iter().position(is_tag_keyword).unwrap_or(result.len());
        if tag + 1 == result.len() || result[tag..].iter().any(is_macro) {
            return None;
        }
        // The word may be a macro, such as Linux's `__always_inline`.
        let is_inline = matches!(result[..], [first, word, ..]
            if first.is(STATIC) && self.names.bytes(word.name()).ends_with(b"inline"));
        // With no type before it, the name may be one: `const T (x);`.
        let is_type = |token: &Token| token.name().is_type_specifier() || is_name(token);
        let may_be_typedef = |token: &Token| token.is(TYPEDEF) || is_macro(token);
        if !is_inline && (!result.iter().any(is_type) || result.iter().any(may_be_typedef)) {
            return None;
        }
        let head = result.len() + 2 + rest_of_group(&mut text, L_PAREN, R_PAREN)?;
        let mut is_interrupted = false;
        let length = match text.next()?.name() {
            SEMICOLON if !is_inline => head + 1,
            L_BRACE if is_inline => {
                head + 1 + self.rest_of_body(text.clone(), &mut is_interrupted)?
            }
            _ => return None,
        };
        Some(Function { shown: tag..result.len() + 1, length, is_interrupted })
    }

    /// Counts the rest of a function's body with its `}`.
    fn rest_of_body(
        &self,
        text: impl Iterator<Item = Token> + Clone,
        is_interrupted: &mut bool,
    ) -> Option<usize> {
        rest_of_group(&mut text.clone(), L_BRACE, R_BRACE).or_else(|| {
            *is_interrupted = true;
            self.rest_of_interrupted_body(text)
        })
    }

    /// The same, if the body ends there whichever branches its conditionals take. No directive may
    /// add tokens, or stand in parentheses, which could be a macro's.
    fn rest_of_interrupted_body(&self, text: impl Iterator<Item = Token>) -> Option<usize> {
        use DirectiveKind::*;
        let (mut braces, mut parentheses, mut braces_at_ifs) = (1, 0, SmallVec::<[i32; 8]>::new());
        for (index, token) in text.enumerate() {
            braces += i32::from(token.is(L_BRACE)) - i32::from(token.is(R_BRACE));
            parentheses += i32::from(token.is(L_PAREN)) - i32::from(token.is(R_PAREN));
            if braces == 0 {
                return braces_at_ifs.is_empty().then_some(index + 1);
            } else if token.is_text() {
                continue;
            } else if token.kind() != Kind::Slot || parentheses != 0 {
                return None;
            }
            match self.frame().source.directive(token).kind {
                If(_) => braces_at_ifs.push(braces),
                Elif(_) | Else if braces_at_ifs.last() == Some(&braces) => {}
                Endif if braces_at_ifs.pop() == Some(braces) => {}
                Define | Undef | Error => {}
                _ => return None,
            }
        }
        None
    }

    /// `None` unless the latest token is a library header's and can be put back. Then the header's
    /// tokens from it on, unless a macro made it.
    fn written_from(&self, latest: Token) -> Option<Option<&'a [Token]>> {
        let frame = self.frames.last().filter(|frame| frame.role == Role::Library)?;
        if !self.pending.is_empty() {
            return (self.state.macros.rescanned.len() <= MOST_MACROS_AROUND).then_some(None);
        }
        let text = &frame.source.tokens[self.place_in_file().checked_sub(1)?..];
        (self.located(text[0]) == latest).then_some(Some(text))
    }

    pub(super) fn place_in_file(&self) -> usize {
        self.frame().source.tokens.len() - self.input.len()
    }

    fn put_back(&mut self, latest: Token) {
        if self.pending.is_empty() {
            self.input = &self.frame().source.tokens[self.place_in_file() - 1..];
        } else {
            self.pending.push(latest);
        }
    }

    /// Takes the current file's next `count` tokens, and carries out the directives among them.
    fn defer_around_directives(&mut self, count: usize) -> Result<Token> {
        let end = self.place_in_file() + count;
        let mut first = None;
        loop {
            let rest = &self.input[..end - self.place_in_file()];
            let slot = rest.iter().position(|token| !token.is_text());
            let stretch = self.defer(slot.unwrap_or(rest.len()));
            let whole = *first.get_or_insert(stretch);
            let Some(slot) = slot else { return Ok(whole) };
            self.state.deferred[stretch.number() as usize].is_continued = true;
            self.input = &self.input[1..];
            self.run_directive(rest[slot])?;
        }
    }

    /// Takes the next `count` tokens.
    fn defer(&mut self, count: usize) -> Token {
        let (file, start, end, origin);
        if let Some(next) = self.pending.last() {
            let State { set_aside, macros, .. } = &mut *self.state;
            (file, start, origin) = (None, set_aside.len(), next.origin());
            // The macros that made the tokens must not be expanded again inside them.
            let mark = |&definition| Token::numbered(Kind::EndOfMacro, definition, origin);
            set_aside.extend(macros.rescanned.iter().map(mark));
            set_aside.extend(self.pending.drain(self.pending.len() - count..));
            end = set_aside.len();
        } else {
            (file, start) = (Some(self.frame().file), self.place_in_file());
            (end, origin) = (start + count, self.located(self.input[0]).origin());
            self.input = &self.input[count..];
        }
        let (tokens, moment) = (start as u32..end as u32, self.state.macros.now());
        self.state.deferred.push(Deferred { file, tokens, moment, is_continued: false });
        Token::numbered(Kind::Deferred, self.state.deferred.len() as u32 - 1, origin)
    }
}

/// Passes the rest of a group whose `open` has been taken, and counts it with its `close`. The
/// group must not hold a directive, or run past the end of a macro's result.
fn rest_of_group(text: &mut impl Iterator<Item = Token>, open: Name, close: Name) -> Option<usize> {
    let mut depth = 1;
    let last = text.position(|token| {
        depth += i32::from(token.is(open)) - i32::from(token.is(close));
        depth == 0 || !token.is_text()
    })?;
    (depth == 0).then_some(last + 1)
}
