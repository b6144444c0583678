//! Finds the uses of macros, gathers their arguments and rescans their results (C11 6.10.3).
//!
//! A result goes on the `pending` stack above a mark, and its macro stays disabled until the mark
//! comes off.

use std::ops::Range;

use smallvec::SmallVec;

use super::macros::{Macro, Meaning};
use super::source_map::{Expansion, FIRST_EXPANDED};
use super::{Preprocessor, Result};
use crate::limits;
use crate::token::{Kind, Origin, Token};
use crate::words::*;

/// The end of a file, of an argument or of a directive's line.
pub fn end_at(origin: Origin) -> Token {
    Token::new(Kind::Punctuator, END, origin)
}

/// Two ranges of `Preprocessor::scratch`.
#[derive(Clone)]
pub struct Argument {
    pub written: Range<usize>,
    pub expanded: Range<usize>,
}

/// One use of a macro.
pub struct Call<'a> {
    pub name: Token,
    pub definition: &'a Macro,
    pub arguments: SmallVec<[Argument; 6]>,
    /// The variadic argument is not merely empty but left out, comma and all.
    pub lacks_variadic: bool,
    /// The origin of the first token of the body.
    pub base: u32,
}

impl<'a> Preprocessor<'a> {
    /// The next token, after any directives, without expanding it.
    #[inline(always)]
    pub(super) fn next_unexpanded(&mut self) -> Result<Token> {
        loop {
            if let Some(token) = self.pending.pop() {
                if token.kind() != Kind::EndOfMacro {
                    return Ok(token);
                }
                self.state.macros.end_rescan();
            } else if let Some((&token, rest)) = self.input.split_first() {
                self.input = rest;
                if token.kind() != Kind::Slot {
                    return Ok(self.located(token));
                }
                self.run_directive(token)?;
            } else {
                return Ok(end_at(Origin(self.base)));
            }
        }
    }

    /// The next token that is not the use of a macro.
    #[inline(always)]
    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let token = self.next_unexpanded()?;
            if let Some(token) = self.expand(token)? {
                return Ok(token);
            }
        }
    }

    /// Returns the token if it stands for itself, and otherwise leaves its expansion pending.
    #[inline(always)]
    pub(super) fn expand(&mut self, token: Token) -> Result<Option<Token>> {
        match self.definition_of(token) {
            Some(definition) => self.expand_macro(token, definition),
            None => Ok(Some(token)),
        }
    }

    #[inline(always)]
    fn definition_of(&self, token: Token) -> Option<u32> {
        if token.is_expandable() { self.state.macros.find(token.name()) } else { None }
    }

    fn expand_macro(&mut self, name: Token, index: u32) -> Result<Option<Token>> {
        let entry = &self.state.macros.definitions[index as usize];
        if entry.active {
            return Ok(Some(name.painted()));
        }
        if let Meaning::Dynamic(dynamic) = entry.meaning {
            return self.expand_dynamic(name, dynamic);
        }
        let Some((file, directive, definition)) = self.unit.written_macro(entry.meaning) else {
            return Ok(Some(name));
        };
        if let Some(fault) = definition.fault {
            return Err(self.error(Origin(file.base + directive.offset), fault));
        }
        if self.pending.is_empty() && self.depth == 0 {
            self.outermost = (name, self.state.tokens_made);
        }
        let mut call =
            Call { name, definition, arguments: SmallVec::new(), lacks_variadic: false, base: 0 };
        let scratch = self.scratch.len();
        if definition.parameters.is_some() {
            if !self.take_open_paren() {
                return Ok(Some(name));
            }
            self.gather_arguments(&mut call)?;
            for &parameter in &definition.expanded {
                let argument = &mut call.arguments[parameter as usize];
                argument.expanded =
                    self.expand_argument(argument.written.clone(), name.origin())?;
            }
        }
        if !definition.body.is_empty() {
            call.base = FIRST_EXPANDED + self.state.expanded_origins;
            self.state.expanded_origins += definition.body.len() as u32;
            self.state.expansions.push(Expansion {
                base: call.base,
                definition: index,
                used_at: name.origin(),
            });
            self.state.macros.start_rescan(index);
            self.pending.push(Token::numbered(Kind::EndOfMacro, index, name.origin()));
            self.push_result(&call)?;
        } else if name.is_spaced()
            && let Some(next) =
                self.pending.iter_mut().rfind(|token| token.kind() != Kind::EndOfMacro)
        {
            // `#` can see the space before a macro that comes to nothing.
            *next = next.spaced(true);
        }
        self.scratch.truncate(scratch);
        Ok(None)
    }

    /// Ends the macros of whose results nothing is left.
    pub(super) fn pass_ended_macros(&mut self) {
        while self.pending.pop_if(|token| token.kind() == Kind::EndOfMacro).is_some() {
            self.state.macros.end_rescan();
        }
    }

    /// Takes the next token if it is `(`. A directive ends the search.
    pub(super) fn take_open_paren(&mut self) -> bool {
        self.pass_ended_macros();
        if !self.pending.is_empty() {
            return self.pending.pop_if(|token| token.is(L_PAREN)).is_some();
        }
        let found = self.input.first().is_some_and(|token| token.is(L_PAREN));
        self.input = &self.input[usize::from(found)..];
        found
    }

    fn gather_arguments(&mut self, call: &mut Call) -> Result<()> {
        let expected = call.definition.parameters.unwrap_or(0) as usize;
        let last_to_split = if call.definition.variadic { expected - 1 } else { usize::MAX };
        let first = self.scratch.len();
        let (mut start, mut depth) = (first, 0u32);
        loop {
            let mut token = self.next_unexpanded()?;
            match token.name() {
                L_PAREN => depth += 1,
                R_PAREN if depth > 0 => depth -= 1,
                R_PAREN | COMMA
                    if depth == 0
                        && (token.is(R_PAREN) || call.arguments.len() < last_to_split) =>
                {
                    let written = start..self.scratch.len();
                    start = written.end;
                    call.arguments.push(Argument { expanded: written.clone(), written });
                    if token.is(R_PAREN) {
                        break;
                    }
                    continue;
                }
                END => {
                    let message =
                        format!("the arguments of the macro `{}` lack a `)`", self.text(call.name));
                    return Err(self.error(call.name.origin(), message));
                }
                _ => {
                    if self
                        .definition_of(token)
                        .is_some_and(|i| self.state.macros.definitions[i as usize].active)
                    {
                        token = token.painted();
                    }
                }
            }
            self.scratch.push(token);
        }
        self.charge(start - first)?;
        self.match_arguments(call, start == first)
    }

    fn match_arguments(&self, call: &mut Call, no_tokens: bool) -> Result<()> {
        let (expected, given) =
            (call.definition.parameters.unwrap_or(0) as usize, call.arguments.len());
        if call.definition.variadic && given + 1 == expected {
            call.arguments.push(Argument { written: 0..0, expanded: 0..0 });
            call.lacks_variadic = true;
        } else if given == 1 && no_tokens && expected <= 1 {
            call.lacks_variadic = call.definition.variadic && self.unit.options.gnu;
        } else if given != expected {
            let name = self.text(call.name);
            let message = format!(
                "wrong number of arguments for the macro `{name}`: it takes {expected}, and is \
                    given {given}"
            );
            return Err(self.error(call.name.origin(), message));
        }
        Ok(())
    }

    fn expand_argument(&mut self, written: Range<usize>, origin: Origin) -> Result<Range<usize>> {
        if self.scratch[written.clone()].iter().all(|&token| self.definition_of(token).is_none()) {
            return Ok(written);
        }
        self.pending.push(end_at(origin));
        self.pending.extend(self.scratch[written].iter().rev());
        self.nested(origin, |this| {
            let start = this.scratch.len();
            loop {
                let token = this.next_expanded()?;
                if token.is(END) {
                    return Ok(start..this.scratch.len());
                }
                this.scratch.push(token);
            }
        })
    }

    /// Runs a step that may come back to itself.
    #[inline]
    pub(super) fn nested<T>(
        &mut self,
        origin: Origin,
        step: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == limits::BRACKETS {
            return Err(self.error(
                origin,
                format!("macro calls are over the nesting limit of {}", limits::BRACKETS),
            ));
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Counts work against the limits on expansion.
    #[inline]
    pub(super) fn charge(&mut self, tokens: usize) -> Result<()> {
        self.state.tokens_made += tokens as u64;
        let (outermost, before) = self.outermost;
        let made = self.state.tokens_made;
        if made - before <= limits::TOKENS_OF_ONE_MACRO && made <= limits::TOKENS_OF_ALL_MACROS {
            return Ok(());
        }
        let (what, limit) = if made > limits::TOKENS_OF_ALL_MACROS {
            ("the macros of this file are".to_owned(), limits::TOKENS_OF_ALL_MACROS)
        } else {
            (format!("`{}` is", self.text(outermost)), limits::TOKENS_OF_ONE_MACRO)
        };
        Err(self.error(
            outermost.origin(),
            format!("{what} over the macro expansion limit of {limit} tokens"),
        ))
    }
}
