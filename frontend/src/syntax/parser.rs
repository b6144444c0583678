//! The state of parsing one top-level declaration: its tokens, the names in scope, and the names
//! that it needs.
//!
//! A function that is given a range of tokens reads all of them. One that is given an index returns
//! the next.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Result;
use super::shapes::{Grammar, Known, Outline, Piece, Shapes};
use super::split::{Index, Mention, Need};
use super::tokens::{Tokens, stray_message};
use crate::ast::{At, Ident};
use crate::error::{Diagnostic, Error, Severity};
use crate::limits;
use crate::names::{Name, NameMap};
use crate::preprocess::SourceMap;
use crate::token::{Kind, Origin};
use crate::words::*;

pub type Span = Range<usize>;

#[derive(Clone, Copy)]
pub enum Binding {
    Value = 1,
    Typedef = 2,
}

/// What one declaration's parser leaves for the next.
#[derive(Default)]
pub struct Workspace {
    /// The `Binding` of each name that the current declaration declares.
    bindings: NameMap,
    /// Those names, each with what it hides.
    hidden: Vec<(Name, u32)>,
    shapes: Known,
    pub needs: Vec<Need>,
    /// The errors of the current declaration.
    pub errors: Vec<Diagnostic>,
    /// How many the earlier declarations had.
    pub errors_so_far: usize,
    /// The names in each `typedef` that had an error.
    pub doubtful_types: FxHashSet<Name>,
}

pub struct Parser<'a> {
    pub tokens: &'a Tokens,
    /// The declaration's first token, and its number in `index`.
    pub start: usize,
    pub entry: usize,
    pub index: &'a Index,
    pub shapes: &'a Shapes,
    pub map: SourceMap<'a>,
    pub workspace: &'a mut Workspace,
    pub in_main_file: bool,
    pub depth: u32,
    pub deepest: u32,
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn name(&self, index: usize) -> Name {
        self.tokens.name(index)
    }

    pub fn text(&self, index: usize) -> &'a str {
        match self.tokens.list.get(index) {
            Some(token) if token.kind() == Kind::Deferred => "{",
            _ => self.map.names().text(self.name(index)),
        }
    }

    #[inline]
    pub fn at(&self, index: usize) -> At {
        At((index - self.start) as u32)
    }

    /// What is between the bracket at `open` and its partner.
    #[inline]
    pub fn inside(&self, open: usize) -> Span {
        open + 1..self.tokens.after(open) - 1
    }

    pub fn parenthesized(&self, open: usize) -> Result<Span> {
        self.expect(open, L_PAREN).map(|_| self.inside(open))
    }

    pub fn expect(&self, index: usize, word: Name) -> Result<usize> {
        if self.name(index) == word {
            return Ok(index + 1);
        }
        Err(self.expected(index, &format!("`{}`", self.map.names().text(word))))
    }

    /// Checks that reading `span` got as far as its end.
    pub fn expect_end(&self, index: usize, span: &Span) -> Result<()> {
        if index == span.end { Ok(()) } else { Err(self.expected_end(index, span.end)) }
    }

    pub fn ident(&self, index: usize) -> Result<Ident> {
        if !self.tokens.is_name(index) {
            return Err(self.expected(index, "a name"));
        }
        Ok(Ident { name: self.name(index), at: self.at(index) })
    }

    /// The first `word` from `index` that is in no brackets and no `? :`. Failing that, the first
    /// `;` or closing bracket.
    #[inline]
    pub fn find(&self, mut index: usize, word: Name) -> usize {
        let mut conditionals = 0u32;
        loop {
            match self.name(index) {
                END | SEMICOLON | R_PAREN | R_BRACKET | R_BRACE => return index,
                QUESTION => conditionals += 1,
                COLON if conditionals > 0 => conditionals -= 1,
                name if name == word && conditionals == 0 => return index,
                _ => {}
            }
            index = self.tokens.after(index);
        }
    }

    /// Reads each part of a list with commas between.
    pub fn list<T>(
        &mut self,
        span: Span,
        mut read: impl FnMut(&mut Self, Span) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let mut start = span.start;
        while !span.is_empty() && start <= span.end {
            let end = self.find(start, COMMA).min(span.end);
            if items.is_empty() && end == span.end {
                // Most lists have one item, and the items are large.
                items.reserve_exact(1);
            }
            items.push(read(self, start..end)?);
            if self.name(end) != COMMA {
                self.expect_end(end, &span)?;
            }
            start = end + 1;
        }
        Ok(items)
    }

    /// The inside of braces whose list may end with a comma.
    pub fn braced_list(&self, open: usize) -> Span {
        let span = self.inside(open);
        span.start..span.end - usize::from(span.len() > 1 && self.name(span.end - 1) == COMMA)
    }

    /// Runs a step that adds a level to the tree.
    #[inline]
    pub fn nested<T>(
        &mut self,
        index: usize,
        step: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(self.error(
                index,
                format!("the code is over the nesting limit of {} levels", limits::NESTING),
            ));
        }
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        let result = step(self);
        self.depth -= 1;
        result
    }

    #[inline]
    pub fn in_scope<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.workspace.hidden.len();
        let result = step(self);
        let Workspace { bindings, hidden, .. } = &mut *self.workspace;
        for (name, binding) in hidden.drain(outer..).rev() {
            bindings.replace(name, binding);
        }
        result
    }

    pub fn bind(&mut self, name: Name, binding: Binding) {
        let hidden = self.workspace.bindings.replace(name, binding as u32);
        self.workspace.hidden.push((name, hidden));
    }

    #[inline]
    pub fn use_name(&mut self, name: Name) {
        if self.workspace.bindings.get(name) == 0 {
            self.need(Mention::Ordinary(name));
        }
    }

    #[inline]
    pub fn need(&mut self, mention: Mention) {
        self.workspace.needs.push(Need::Name(mention));
    }

    #[inline]
    pub fn is_typedef(&self, index: usize) -> bool {
        self.names_type(self.name(index))
    }

    #[inline]
    pub fn names_type(&self, name: Name) -> bool {
        match self.workspace.bindings.get(name) {
            0 => self.index.is_typedef_before(name, self.entry),
            binding => binding == Binding::Typedef as u32,
        }
    }

    /// Only for choosing a message.
    pub fn is_declared(&self, name: Name) -> bool {
        self.workspace.bindings.get(name) != 0
            || self.index.declaring(Mention::Ordinary(name)).next().is_some()
                && !self.workspace.doubtful_types.contains(&name)
    }

    #[inline]
    pub fn starts_type(&self, index: usize) -> bool {
        self.name(index).is_specifier() || self.is_typedef(index)
    }

    /// Has lang-c parse a finished piece. `fault` words the error for the element that it stops at.
    pub fn tree(
        &mut self,
        grammar: Grammar,
        piece: &Piece,
        fault: impl FnOnce(&Self, usize) -> Error,
    ) -> Result<Cow<'a, Outline>> {
        if piece.elements.len() > limits::PIECE_TOKENS {
            let message = format!(
                "the code is over the nesting limit of {} tokens at one level",
                limits::PIECE_TOKENS
            );
            return Err(self.error(piece.start_of(0), message));
        }
        self.shapes
            .parse(grammar, &piece.elements, &mut self.workspace.shapes)
            .map_err(|element| fault(self, element))
    }

    fn origin(&self, index: usize) -> Origin {
        self.tokens
            .list
            .get(index)
            .or(self.tokens.list.last())
            .map_or(Origin(0), |token| token.origin())
    }

    #[cold]
    pub fn error(&self, index: usize, message: impl Into<String>) -> Error {
        self.map.diagnostic(Severity::Error, self.origin(index), message)
    }

    /// For a tree that no shape can have.
    #[cold]
    pub fn misparsed(&self, index: usize) -> Error {
        self.error(index, "internal error: lang-c gave an unexpected tree for this code")
    }

    #[cold]
    pub fn expected(&self, index: usize, what: &str) -> Error {
        let Some(&token) = self.tokens.list.get(index) else {
            return self.error(index, format!("expected {what} at the end of the input"));
        };
        if let Some(message) = stray_message(token, self.map) {
            return self.error(index, message);
        }
        let found: String = self.text(index).chars().take(60).collect();
        let message = format!("expected {what} before `{found}`");
        let line = |index| self.map.file_and_line(self.origin(index));
        if what == "`;`" && index > self.start && line(index - 1) != line(index) {
            let next = self.map.position(token.origin());
            return self
                .error(index - 1, message)
                .with_note(format!("`{found}` is here"), Some(next))
                .into();
        }
        self.error(index, message)
    }

    /// The error for a token at `index` where the one at `end` should have come.
    #[cold]
    pub fn expected_end(&self, index: usize, end: usize) -> Error {
        let is_statement = self.name(end) == END || self.name(index).is_between(IF, RETURN);
        self.expected(index, &format!("`{}`", if is_statement { ";" } else { self.text(end) }))
    }
}
