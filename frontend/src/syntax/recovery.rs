//! Goes on after a syntax error, with the next member, statement or declaration.
//!
//! Brackets are matched before parsing starts, so an error never reaches past those around it.

use super::parser::{Parser, Span};
use crate::ast::Broken;
use crate::error::{Error, Result, is_echo};
use crate::limits;
use crate::words::*;

impl Parser<'_> {
    /// Keeps the error, and gives up on the tokens of `span`.
    pub fn skip(&mut self, error: Error, span: Span) -> Broken {
        self.workspace.errors.extend((!is_echo(&error)).then_some(*error));
        let names = span.clone().filter(|&index| self.tokens.is_name(index));
        let names: Broken = names.map(|index| self.name(index)).collect();
        if span.into_iter().any(|index| self.name(index) == TYPEDEF) {
            self.workspace.doubtful_types.extend(&names);
        }
        names
    }

    /// Like `skip`, for a part of a declaration. It passes the error on if there are enough, or if
    /// the declaration is a header's, whose tree other files may share.
    pub fn skip_part(&mut self, error: Error, span: Span) -> Result<Broken> {
        if !self.in_main_file || self.workspace.errors.len() >= limits::ERRORS {
            return Err(error);
        }
        Ok(self.skip(error, span))
    }

    /// Where an item of a block most likely ends, judging by its tokens alone.
    pub fn end_of_item(&self, start: usize, end_of_block: usize) -> usize {
        let (mut index, mut in_expression) = (start, false);
        while index < end_of_block {
            let word = self.name(index);
            in_expression = word != SEMICOLON && (in_expression || matches!(word, ASSIGN | RETURN));
            // The braces of `if (a) { ... }` end it. Those of `p = (T){ ... }` or `struct s { ... }`
            // do not.
            let is_body = word == L_BRACE
                && !in_expression
                && (index == start || matches!(self.name(index - 1), R_PAREN | ELSE | COLON));
            index = self.tokens.after(index);
            let goes_on =
                self.name(index) == ELSE || self.name(start) == DO && self.name(index) == WHILE;
            if (word == SEMICOLON || is_body) && !goes_on {
                break;
            }
        }
        index
    }
}
