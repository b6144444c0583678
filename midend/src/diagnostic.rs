//! A message about a place in the user's source, and how it looks as text.
//!
//! Every crate reports with these types, and the root package makes them public. What is
//! `doc(hidden)` is for kjit's own crates.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::ir::{Position, Sources};

/// A place in a source file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The file, named as it was given or included.
    pub file: String,
    /// The line.
    pub line: u32,
    /// The column, in characters.
    pub column: u32,
    /// The text of the line, if it could be read.
    pub text: Option<String>,
}

#[doc(hidden)]
impl Location {
    pub fn new(position: &Position, sources: &dyn Sources) -> Location {
        Location::quoting(position, sources.line_text(&position.file, position.line))
    }

    pub fn quoting(&Position { ref file, line, column }: &Position, text: Option<String>) -> Self {
        Location { file: file.to_string(), line, column, text }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// How much a diagnostic matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Severity {
    /// Explains something.
    Note,
    /// The work went on.
    Warning,
    /// The work stopped.
    Error,
}

/// One message. It displays as the command prints it: with its place, the source line and a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong, without the place.
    pub message: String,
    /// Where, if it is about one place.
    pub location: Option<Location>,
    /// How the code got there: macros, inlined calls, earlier declarations.
    pub notes: Vec<Diagnostic>,
    /// What to do about it.
    pub help: Option<String>,
}

#[doc(hidden)]
impl Diagnostic {
    pub fn new(
        severity: Severity,
        message: impl Into<String>,
        location: Option<Location>,
    ) -> Diagnostic {
        Diagnostic { severity, message: message.into(), location, notes: Vec::new(), help: None }
    }

    pub fn note(message: impl Into<String>, location: Option<Location>) -> Diagnostic {
        Diagnostic::new(Severity::Note, message, location)
    }

    pub fn with_note(mut self, message: impl Into<String>, at: Option<Position>) -> Diagnostic {
        self.notes.push(Diagnostic::note(message, at.map(|at| Location::quoting(&at, None))));
        self
    }

    /// The text, without a final newline, in colour if `styled`.
    pub fn render(&self, styled: bool) -> String {
        let level = match self.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let mut groups = vec![self.place(Group::with_title(level.primary_title(&self.message)))];
        groups.extend(
            self.notes.iter().map(|note| {
                note.place(Group::with_title(Level::NOTE.secondary_title(&note.message)))
            }),
        );
        groups.extend(
            self.help.iter().map(|help| Group::with_title(Level::HELP.secondary_title(help))),
        );
        let renderer = if styled { Renderer::styled() } else { Renderer::plain() };
        if self.location.as_ref().is_some_and(|location| location.text.is_some()) {
            return renderer.render(&groups);
        }
        // Rendered together, the parts would be joined by a margin that has no source beside it.
        groups.chunks(1).map(|group| renderer.render(group)).collect::<Vec<_>>().join("\n")
    }

    fn place<'a>(&'a self, group: Group<'a>) -> Group<'a> {
        let Some(Location { file, line, column, text }) = &self.location else { return group };
        let (line, column) = (*line as usize, *column as usize);
        let Some(text) = text else {
            return group.element(Origin::path(file).line(line).char_column(column));
        };
        let caret = text.char_indices().nth(column.saturating_sub(1));
        let span =
            caret.map_or(text.len()..text.len(), |(at, character)| at..at + character.len_utf8());
        group.element(
            Snippet::source(text)
                .path(file)
                .line_start(line)
                .annotation(AnnotationKind::Primary.span(span)),
        )
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}
