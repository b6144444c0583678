//! What the check reports: a helper that is missing, where it is needed, and what to write instead.

use kjit_midend::ir::{Position, Sources};

use crate::Builds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Division,
    LoopDivision,
    Float,
    Helper,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub position: Position,
    /// The text of the line.
    pub line: Option<String>,
}

impl Place {
    pub(crate) fn new(position: Position, sources: &dyn Sources) -> Place {
        Place { line: sources.line_text(&position.file, position.line), position }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    pub place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub symbol: String,
    /// The builds that fail to link.
    pub builds: Builds,
    /// The function in whose text `place` is.
    pub function: String,
    pub place: Option<Place>,
    pub message: String,
    pub help: String,
    /// The operands' types, the origin of their width, and the macros.
    pub notes: Vec<Note>,
    /// The calls that lead to `function`, innermost first.
    pub callers: Vec<Note>,
}
