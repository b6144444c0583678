//! What the check reports: a helper that is missing, where it is needed, and what to write instead.

use kjit_midend::diagnostic::{Diagnostic, Location};
use kjit_midend::ir::{Pos, UnitId};

use crate::Builds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Division,
    LoopDivision,
    Float,
    Helper,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub symbol: String,
    /// The builds that fail to link.
    pub builds: Builds,
    /// The function in whose text `location` is.
    pub function: String,
    pub location: Option<Location>,
    pub message: String,
    /// The rule's own advice. An `Adviser` may have better, for the operator.
    pub help: String,
    pub operator: Option<(UnitId, Pos)>,
    /// The operands' types, the origin of their width, and the macros.
    pub notes: Vec<Diagnostic>,
    /// The calls that lead to `function`, innermost first.
    pub callers: Vec<Diagnostic>,
}
