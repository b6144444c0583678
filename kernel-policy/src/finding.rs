//! What the check reports: a helper that is missing, where it is needed, and what to write instead.

use kjit_midend::diagnostic::{Diagnostic, Location};
use kjit_midend::ir::{Pos, UnitId};

use crate::compilers::Builds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Division,
    LoopDivision,
    Float,
    Helper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The link fails with the compilers that were asked about.
    Error,
    /// It fails with another compiler, or at another level.
    Warning,
    /// Every helper that it needs is one that the user allowed.
    Allowed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub symbol: String,
    pub verdict: Verdict,
    /// The compilers that fail at the level in the flags, such as `clang-19`.
    pub fails_with: Vec<String>,
    /// Each helper, with builds that call it.
    pub(crate) needs: Vec<(String, Builds)>,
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

impl Finding {
    /// An error whose message is `what`, until `name` completes it.
    pub(crate) fn new(rule: Rule, what: String, function: String, help: String) -> Finding {
        Finding {
            rule,
            symbol: String::new(),
            verdict: Verdict::Error,
            fails_with: Vec::new(),
            needs: Vec::new(),
            function,
            location: None,
            operator: None,
            message: what,
            help,
            notes: Vec::new(),
            callers: Vec::new(),
        }
    }

    /// Says which helper is missing.
    pub(crate) fn name(mut self, symbol: &str) -> Finding {
        self.symbol = symbol.to_owned();
        self.message = format!("{} needs `{symbol}`, which Linux does not provide", self.message);
        self
    }
}
