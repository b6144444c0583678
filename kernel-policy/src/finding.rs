//! What the check reports: a helper that is missing, where it is needed, and what to write instead.

use kjit_midend::diagnostic::{Diagnostic, Location};
use kjit_midend::ir::{Pos, UnitId};

use crate::Provided;
use crate::compilers::Builds;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Division,
    LoopDivision,
    Float,
    Helper,
    Assertion,
    /// The frontend finds these.
    Width,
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

    /// For a warning of the compiler's that the flags make an error.
    pub fn of_width(error: Diagnostic, function: String) -> Finding {
        let help = "use a type that has the width in every build: `u64` for `do_div`, `BIT_ULL` \
            for a high bit, and `uintptr_t` between a pointer and a `u64`";
        let Diagnostic { message, location, mut notes, .. } = error;
        notes.push(Diagnostic::note("the compiler warns, and a `-Werror` flag is in force", None));
        Finding { location, notes, ..Finding::new(Rule::Width, message, function, help.into()) }
    }

    /// Says which helper is missing.
    pub(crate) fn name(mut self, symbol: &str, provided: Provided) -> Finding {
        self.symbol = symbol.to_owned();
        if self.rule != Rule::Assertion {
            self.message += &format!(" needs `{symbol}`, which {}", provided.why_missing(symbol));
        }
        self
    }
}
