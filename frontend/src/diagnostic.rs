//! Errors and warnings about the user's C.

use std::fmt;
use std::ops::{Deref, DerefMut};

use kjit_midend::ir::Position;

/// An error or a warning. It is boxed to keep the `Result`s of recursive functions small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<DiagnosticData>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiagnosticData {
    pub severity: Severity,
    pub message: String,
    pub position: Option<Position>,
    /// The text of the line at `position`.
    pub line: Option<String>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    pub position: Option<Position>,
}

impl Diagnostic {
    pub fn new(
        severity: Severity,
        message: impl Into<String>,
        position: Option<Position>,
    ) -> Diagnostic {
        let data = DiagnosticData {
            severity,
            message: message.into(),
            position,
            line: None,
            notes: Vec::new(),
        };
        Diagnostic(Box::new(data))
    }

    pub fn error(message: impl Into<String>, position: Option<Position>) -> Diagnostic {
        Diagnostic::new(Severity::Error, message, position)
    }

    pub fn with_note(
        mut self,
        message: impl Into<String>,
        position: Option<Position>,
    ) -> Diagnostic {
        self.notes.push(Note { message: message.into(), position });
        self
    }
}

impl Deref for Diagnostic {
    type Target = DiagnosticData;

    fn deref(&self) -> &DiagnosticData {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut DiagnosticData {
        &mut self.0
    }
}

/// As gcc prints it, with no final newline.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = if self.severity == Severity::Error { "error" } else { "warning" };
        write_message(f, self.position.as_ref(), label, &self.message)?;
        if let (Some(position), Some(line)) = (&self.position, &self.line) {
            let before = line.chars().take(position.column.saturating_sub(1) as usize);
            let indent: String = before.map(|c| if c == '\t' { c } else { ' ' }).collect();
            write!(f, "\n{:5} | {line}\n      | {indent}^", position.line)?;
        }
        for note in &self.notes {
            writeln!(f)?;
            write_message(f, note.position.as_ref(), "note", &note.message)?;
        }
        Ok(())
    }
}

fn write_message(
    f: &mut fmt::Formatter<'_>,
    position: Option<&Position>,
    label: &str,
    message: &str,
) -> fmt::Result {
    if let Some(Position { file, line, column }) = position {
        write!(f, "{file}:{line}:{column}: ")?;
    }
    write!(f, "{label}: {message}")
}

impl std::error::Error for Diagnostic {}
