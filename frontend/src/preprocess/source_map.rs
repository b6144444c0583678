//! Turns the origin of a token into a file, a line and a chain of macros.
//!
//! Each file of a translation unit has a range of origins, one for each byte. Each expansion of a
//! macro has a range above those, one for each token of the macro's body. A macro's arguments keep
//! the origins that they came with.

use std::sync::Arc;

use kjit_midend::ir::{MacroUse, Position};

use super::file::{Directive, SourceFile};
use super::macros::{Macro, Meaning};
use super::{State, Unit};
use crate::error::{Diagnostic, Error, Location, Severity};
use crate::names::Names;
use crate::options::Options;
use crate::token::Origin;

pub const FIRST_EXPANDED: u32 = 1 << 31;

/// A long chain of macros shows this many at each end.
const MACRO_NOTES_AT_EACH_END: usize = 4;

/// A file as one translation unit knows it.
pub struct UsedFile {
    pub source: Arc<SourceFile>,
    /// The origin of its first byte.
    pub base: u32,
    /// Its path as gcc would spell it.
    pub shown: Arc<str>,
    /// The first `#include` of it.
    pub included_at: Option<Origin>,
}

pub struct Expansion {
    /// The origin of the first token of the body.
    pub base: u32,
    pub definition: u32,
    pub used_at: Origin,
}

/// A `#line` directive.
pub struct LineMark {
    /// The end of the directive's line.
    pub origin: Origin,
    /// What the next line is called.
    pub line: u32,
    pub file: Arc<str>,
}

#[derive(Clone, Copy)]
pub struct SourceMap<'a> {
    pub(super) unit: &'a Unit,
    pub(super) state: &'a State,
}

impl<'a> SourceMap<'a> {
    pub fn names(self) -> &'a Names {
        self.unit.names()
    }

    pub fn options(self) -> &'a Options {
        &self.unit.options
    }

    /// The expansions that a token came through, innermost first, each with the token's origin in
    /// it.
    fn expansions(self, mut origin: Origin) -> impl Iterator<Item = (&'a Expansion, Origin)> {
        std::iter::from_fn(move || {
            let all = &self.state.expansions;
            if origin.0 < FIRST_EXPANDED {
                return None;
            }
            let expansion = &all[all.partition_point(|expansion| expansion.base <= origin.0) - 1];
            Some((expansion, std::mem::replace(&mut origin, expansion.used_at)))
        })
    }

    /// The origin in a file: that of the token itself, or of the use of the macro that made it.
    fn written_at(self, origin: Origin) -> Origin {
        self.expansions(origin).last().map_or(origin, |(outermost, _)| outermost.used_at)
    }

    fn file_at(self, written: Origin) -> &'a UsedFile {
        self.unit
            .files
            .get(self.state.file_bases.partition_point(|&base| base <= written.0) as u32 - 1)
    }

    /// What `__FILE__` and `__LINE__` would be there.
    pub fn file_and_line(self, origin: Origin) -> (&'a Arc<str>, u32) {
        let written = self.written_at(origin);
        let file = self.file_at(written);
        let line_of = |origin: Origin| file.source.text.line(origin.0 - file.base);
        let mark = self.state.line_marks.range(file.base..written.0).next_back();
        match mark {
            Some((_, mark)) => (
                &mark.file,
                mark.line.wrapping_add(line_of(written) - line_of(mark.origin)).wrapping_sub(1),
            ),
            None => (&file.shown, line_of(written)),
        }
    }

    pub fn position(self, origin: Origin) -> Position {
        let written = self.written_at(origin);
        let (name, line) = self.file_and_line(written);
        let file = self.file_at(written);
        Position {
            file: name.clone(),
            line,
            column: file.source.text.column(written.0 - file.base),
        }
    }

    /// Outermost first.
    pub fn macros(self, origin: Origin) -> Vec<MacroUse> {
        let mut chain: Vec<MacroUse> = self
            .expansions(origin)
            .filter_map(|(expansion, origin)| {
                let meaning = self.state.macros.definitions[expansion.definition as usize].meaning;
                let (file, directive, definition) = self.unit.written_macro(meaning)?;
                let token = definition.body[(origin.0 - expansion.base) as usize];
                let position = self.position(Origin(file.base + token.origin().0));
                Some(MacroUse { name: self.unit.names().text(directive.name).into(), position })
            })
            .collect();
        chain.reverse();
        chain
    }

    pub fn line_text(self, file: &str, line: u32) -> Option<String> {
        self.unit.files.iter().find(|used| *used.shown == *file)?.source.text.line_text(line)
    }

    /// A message with its source line, and notes that say how the token came to be there.
    pub fn diagnostic(
        self,
        severity: Severity,
        origin: Origin,
        message: impl Into<String>,
    ) -> Error {
        let written = self.written_at(origin);
        let mut file = self.file_at(written);
        let line = file.source.text.line_text(file.source.text.line(written.0 - file.base));
        let location = Location::quoting(&self.position(origin), line);
        let mut diagnostic = Diagnostic::new(severity, message, Some(location));
        let mut macros = self.macros(origin);
        if macros.len() > 2 * MACRO_NOTES_AT_EACH_END {
            macros.drain(MACRO_NOTES_AT_EACH_END..macros.len() - MACRO_NOTES_AT_EACH_END);
        }
        for MacroUse { name, position } in macros {
            diagnostic = diagnostic.with_note(format!("in the macro `{name}`"), Some(position));
        }
        while let Some(include) = file.included_at {
            diagnostic = diagnostic.with_note("included from here", Some(self.position(include)));
            file = self.file_at(include);
        }
        diagnostic.into()
    }
}

impl Unit {
    #[inline]
    pub(super) fn written_macro(
        &self,
        meaning: Meaning,
    ) -> Option<(&UsedFile, &Directive, &Arc<Macro>)> {
        let Meaning::Written { file, directive } = meaning else { return None };
        let file = self.files.get(file);
        let directive = &file.source.directives[directive as usize];
        Some((file, directive, file.source.operands(directive, self.names())))
    }
}
