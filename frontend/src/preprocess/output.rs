//! Runs the preprocessor over a translation unit.

use std::sync::Arc;

use super::file::DirectiveKind;
use super::include::Role;
use super::passages::Passages;
use super::{Preprocessor, Result, State, Unit, dynamic, predefined};
use crate::error::unplaced;
use crate::options::Input;
use crate::token::{Kind, Token};
use crate::words::*;

/// Enough for most kernel files. Untouched pages cost nothing, and growing would copy.
const USUAL_TOKENS: usize = 1 << 18;

/// What to do with the prototypes and inline functions in library headers.
#[derive(Clone, Copy)]
pub enum Bodies<'a> {
    Expand,
    /// And share the headers' passages with other units.
    Defer(&'a Passages),
}

#[derive(Default)]
pub struct Output {
    pub tokens: Vec<Token>,
    /// Each role holds from its index in `tokens` up to the next one's.
    pub roles: Vec<(usize, Role)>,
    /// The indices of the `Pragma` tokens.
    pub pragmas: Vec<usize>,
}

impl From<Vec<Token>> for Output {
    fn from(tokens: Vec<Token>) -> Output {
        let pragmas =
            (0..tokens.len()).filter(|&index| tokens[index].kind() == Kind::Pragma).collect();
        Output { tokens, roles: Vec::new(), pragmas }
    }
}

impl Unit {
    pub fn preprocess(&self, state: &mut State, input: &Input, bodies: Bodies) -> Result<Output> {
        dynamic::define_all(&mut state.macros, self.names());
        let mut preprocessor = Preprocessor::new(self, state);
        preprocessor.set_up_search();
        let main = preprocessor.add_main_file(input)?;
        let mut output = Output { tokens: Vec::with_capacity(USUAL_TOKENS), ..Output::default() };
        let command_line = predefined::command_line(&self.options).into_bytes();
        for (name, source) in [
            ("<built-in>", self.headers.lex_predefined(predefined::built_in(&self.options))),
            ("<command-line>", self.headers.lex(None, command_line).map(Arc::new)),
        ] {
            let source =
                source.map_err(|error| unplaced(format!("cannot use the flags: {error}")))?;
            let file = preprocessor.add_file(source, name.into(), None)?;
            preprocessor.enter_file(file, Role::Library, None)?;
            preprocessor.run(&mut output, bodies)?;
        }
        preprocessor.enter_file(main, Role::Main, None)?;
        preprocessor.run(&mut output, bodies)?;
        Ok(output)
    }
}

impl Preprocessor<'_> {
    /// Reads to the end of the current file.
    fn run(&mut self, output: &mut Output, bodies: Bodies) -> Result<()> {
        let (mut depth, mut is_inline) = (0u32, false);
        loop {
            let defers = depth == 0 && matches!(bodies, Bodies::Defer(_));
            let is_first =
                defers && !is_inline && output.tokens.last().is_none_or(ends_declaration);
            if let (true, Bodies::Defer(passages)) = (is_first, bodies) {
                self.pass_to_declaration(passages, output)?;
            }
            let mut token = self.next_expanded()?;
            self.note_role(output);
            if is_first && self.defer_function(token, &mut output.tokens)? {
                continue;
            }
            match token.name() {
                END if self.leave_file() => continue,
                END => return Ok(()),
                INLINE | PLAIN_INLINE | SHORT_INLINE => is_inline |= defers,
                SEMICOLON => is_inline = false,
                L_BRACE => {
                    let is_body = std::mem::take(&mut is_inline)
                        && output.tokens.last().is_some_and(|t| t.is(R_PAREN));
                    match if is_body { self.defer_body(token)? } else { None } {
                        Some(deferred) => token = deferred,
                        None => depth += 1,
                    }
                }
                R_BRACE => depth = depth.saturating_sub(1),
                _ if token.kind() == Kind::Pragma => output.pragmas.push(output.tokens.len()),
                _ => {}
            }
            output.tokens.push(token);
            // A recording must see each name looked up.
            if depth > 0 && self.state.macros.journal.is_none() {
                self.copy_plain_tokens(&mut output.tokens);
            }
        }
    }

    /// Carries out the directives before a declaration at file scope, and takes the passages that
    /// are known.
    fn pass_to_declaration(&mut self, passages: &Passages, output: &mut Output) -> Result<()> {
        self.pass_ended_macros();
        while self.pending.is_empty() {
            let slot = self.input.first().filter(|token| token.kind() == Kind::Slot);
            let is_include = slot.is_some_and(|&slot| {
                matches!(self.frame().source.directive(slot).kind, DirectiveKind::Include { .. })
            });
            if is_include || self.input.is_empty() {
                self.finish_recording(passages, &output.tokens);
            } else if self.changed_file {
                self.note_role(output);
                if self.replay_or_record(passages, &mut output.tokens) {
                    continue;
                }
            }
            let Some(&slot) = slot else { break };
            self.input = &self.input[1..];
            self.run_directive(slot)?;
        }
        Ok(())
    }

    #[inline]
    fn note_role(&mut self, output: &mut Output) {
        if std::mem::take(&mut self.changed_file) {
            output.roles.push((output.tokens.len(), self.frame().role));
        }
    }

    /// Inside braces, most tokens only pass through.
    fn copy_plain_tokens(&mut self, output: &mut Vec<Token>) {
        let macros = &self.state.macros;
        // One test for all of it, since whether a token is a name cannot be predicted.
        let is_plain = |token: &&Token| {
            let name = token.name();
            token.is_text() & !name.is_between(L_BRACE, R_BRACE) & !macros.has_history(name)
        };
        if self.pending.is_empty() {
            let (plain, rest) = self.input.split_at(self.input.iter().take_while(is_plain).count());
            output.extend(plain.iter().map(|&token| self.located(token)));
            self.input = rest;
        } else {
            let count = self.pending.iter().rev().take_while(is_plain).count();
            output.extend(self.pending.drain(self.pending.len() - count..).rev());
        }
    }
}

fn ends_declaration(token: &Token) -> bool {
    matches!(token.name(), SEMICOLON | R_BRACE) || token.kind() == Kind::Deferred
}
