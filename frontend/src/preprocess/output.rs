//! Runs the preprocessor over a translation unit, and over the function bodies that it put off.

use std::sync::Arc;

use super::include::Role;
use super::macros::Moment;
use super::{DeferredBody, Preprocessor, Result, State, Unit, dynamic, predefined};
use crate::diagnostic::Diagnostic;
use crate::options::Input;
use crate::token::{Kind, Token};
use crate::words::*;

/// What to do with the bodies of the inline functions in library headers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bodies {
    Expand,
    Defer,
}

#[derive(Default)]
pub struct Output {
    pub tokens: Vec<Token>,
    /// Each role holds from its index in `tokens` up to the next one's.
    pub roles: Vec<(usize, Role)>,
}

impl From<Vec<Token>> for Output {
    fn from(tokens: Vec<Token>) -> Output {
        Output { tokens, roles: Vec::new() }
    }
}

impl Unit {
    pub fn preprocess(&self, state: &mut State, input: &Input, bodies: Bodies) -> Result<Output> {
        dynamic::define_all(&mut state.macros, self.names());
        let mut preprocessor = Preprocessor::new(self, state);
        preprocessor.set_up_search();
        let main = preprocessor.add_main_file(input)?;
        let mut output = Output::default();
        for (name, text) in [
            ("<built-in>", predefined::built_in(&self.options)),
            ("<command-line>", predefined::command_line(&self.options)),
        ] {
            let source = self.headers.lex(None, text.into_bytes());
            let source = source.map_err(|error| Diagnostic::error(format!("cannot use the flags: {error}"), None))?;
            let file = preprocessor.add_file(Arc::new(source), name, None)?;
            preprocessor.enter_file(file, Role::Library, None)?;
            preprocessor.run(&mut output, bodies)?;
        }
        preprocessor.enter_file(main, Role::Main, None)?;
        preprocessor.run(&mut output, bodies)?;
        Ok(output)
    }

    /// Appends the tokens that a `Deferred` token stands for.
    pub fn expand_deferred(&self, state: &mut State, deferred: Token, tokens: &mut Vec<Token>) -> Result<()> {
        let body = &state.deferred[deferred.number() as usize];
        let file = self.files.get(body.file);
        let input = &file.source.tokens[body.tokens.clone()];
        state.macros.as_of = body.moment;
        let mut preprocessor = Preprocessor { input, base: file.base, ..Preprocessor::new(self, state) };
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

impl Preprocessor<'_> {
    /// Reads to the end of the current file.
    fn run(&mut self, output: &mut Output, bodies: Bodies) -> Result<()> {
        let (mut depth, mut is_inline) = (0u32, false);
        loop {
            let mut token = self.next_expanded()?;
            if std::mem::take(&mut self.changed_file) {
                output.roles.push((output.tokens.len(), self.frame().role));
            }
            match token.name() {
                END if self.leave_file() => continue,
                END => return Ok(()),
                INLINE | PLAIN_INLINE | SHORT_INLINE => is_inline |= depth == 0 && bodies == Bodies::Defer,
                SEMICOLON => is_inline = false,
                L_BRACE => {
                    let is_body = std::mem::take(&mut is_inline) && output.tokens.last().is_some_and(|t| t.is(R_PAREN));
                    match is_body.then(|| self.defer_body(token)).flatten() {
                        Some(deferred) => token = deferred,
                        None => depth += 1,
                    }
                }
                R_BRACE => depth = depth.saturating_sub(1),
                _ => {}
            }
            output.tokens.push(token);
        }
    }

    /// Skips the body that `brace` opens, if it is written out in a library header and holds no directive.
    fn defer_body(&mut self, brace: Token) -> Option<Token> {
        let frame = self.frame();
        let start = (frame.source.tokens.len() - self.input.len()).checked_sub(1)?;
        if frame.role != Role::Library || !self.pending.is_empty() || self.located(frame.source.tokens[start]) != brace
        {
            return None;
        }
        let mut depth = 1;
        let last = self.input.iter().position(|token| {
            depth += i32::from(token.is(L_BRACE)) - i32::from(token.is(R_BRACE));
            depth == 0 || token.kind() == Kind::Slot
        });
        let length = last.filter(|_| depth == 0)? + 1;
        let body =
            DeferredBody { file: frame.file, tokens: start..start + 1 + length, moment: self.state.macros.now() };
        self.input = &self.input[length..];
        self.state.deferred.push(body);
        Some(Token::numbered(Kind::Deferred, self.state.deferred.len() as u32 - 1, brace.origin))
    }
}
