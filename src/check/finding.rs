//! What a check gives back.

use std::fmt;
use std::path::{Path, PathBuf};

use kjit_kernel_policy as policy;
use kjit_midend::ir::Position;
use rustc_hash::FxHashMap;

use crate::paths::{real_path, without_detours};
use crate::{Diagnostic, Error, Location, Severity, Target};

/// The kind of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rule {
    /// A division or remainder twice as wide as a register.
    Division,
    /// A loop whose result clang computes with such a division.
    LoopDivision,
    /// Floating point, where there is no unit for it.
    Float,
    /// A builtin or another operation that becomes a call.
    Helper,
    /// A `BUILD_BUG_ON` or its like that fails.
    Assertion,
    /// A warning about the width of a type, which the flags make an error.
    Width,
}

impl Rule {
    /// The name in reports: `division`, `loop-division`, `float`, `helper`, `assertion` or
    /// `width`.
    pub fn name(self) -> &'static str {
        match self {
            Rule::Division => "division",
            Rule::LoopDivision => "loop-division",
            Rule::Float => "float",
            Rule::Helper => "helper",
            Rule::Assertion => "assertion",
            Rule::Width => "width",
        }
    }

    /// Whether a library of helpers would mend it.
    pub(super) fn is_about_helpers(self) -> bool {
        !matches!(self, Rule::Assertion | Rule::Width)
    }
}

/// A place that needs a missing runtime helper, or fails the build in another way. It displays as
/// the command prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of thing needs the helper.
    pub rule: Rule,
    /// [`Severity::Error`] if the build fails, [`Severity::Warning`] if some builds do.
    pub level: Severity,
    /// The target on which it is needed.
    pub target: Target,
    /// The name that the linker would report. It is empty for [`Rule::Width`].
    pub symbol: String,
    /// The measured compilers that fail at the level in the flags, such as `clang-19`. It is empty
    /// for an object.
    pub fails_with: Vec<String>,
    /// The operator, or the loop's header. In an object without debug information, the line and
    /// column are 0.
    pub location: Location,
    /// The function that holds `location`.
    pub function: String,
    /// What is wrong.
    pub message: String,
    /// What to write instead.
    pub help: String,
    /// The operands' types, the macros, and the compilers that need the helper.
    pub notes: Vec<Diagnostic>,
    /// The calls that lead to `function`, innermost first.
    pub callers: Vec<Diagnostic>,
    /// The file that was being checked, which differs from `location`'s for a finding in a header.
    pub checked_file: PathBuf,
    /// The change that follows the advice, or why there is none.
    pub(crate) edit: Result<policy::Edit, &'static str>,
}

impl Finding {
    /// `fallback` names the file if the finding has no place.
    pub(super) fn new(
        found: policy::Finding,
        level: Severity,
        target: Target,
        fallback: &str,
    ) -> Finding {
        let nowhere = Position { file: fallback.into(), line: 0, column: 0 };
        Finding {
            rule: match found.rule {
                policy::Rule::Division => Rule::Division,
                policy::Rule::LoopDivision => Rule::LoopDivision,
                policy::Rule::Float => Rule::Float,
                policy::Rule::Helper => Rule::Helper,
                policy::Rule::Assertion => Rule::Assertion,
                policy::Rule::Width => Rule::Width,
            },
            level,
            target,
            symbol: found.symbol,
            fails_with: found.fails_with,
            location: found.location.unwrap_or_else(|| Location::quoting(&nowhere, None)),
            function: found.function,
            message: found.message,
            help: found.help,
            notes: found.notes,
            callers: found.callers,
            checked_file: fallback.into(),
            edit: Err("no expression replaces it"),
        }
    }

    pub(super) fn advised(self, advice: Option<policy::Advice>) -> Finding {
        let Some(advice) = advice else { return self };
        Finding { help: advice.help, edit: advice.edit, ..self }
    }

    pub(super) const CONFLICT: &str = "it needs another edit for another file or target";

    /// One use of a macro may hold several divisions, so edits of different text do not conflict.
    pub(super) fn edit_conflicts_with(&self, other: &Finding) -> bool {
        match (&self.edit, &other.edit) {
            (Ok(own), Ok(other)) => own.replaced == other.replaced && own.pieces != other.pieces,
            (own, _) => own.is_ok(),
        }
    }

    pub(crate) fn level_name(&self) -> &'static str {
        if self.level == Severity::Error { "error" } else { "warning" }
    }

    /// Its own location, then those of its callers.
    pub(crate) fn locations(&self) -> impl Iterator<Item = &Location> {
        std::iter::once(&self.location)
            .chain(self.callers.iter().filter_map(|call| call.location.as_ref()))
    }

    /// Takes `..` out of its paths, so that a header has one name whichever file included it.
    fn shorten_paths(&mut self) {
        let others = self
            .notes
            .iter_mut()
            .chain(&mut self.callers)
            .filter_map(|note| note.location.as_mut());
        for location in others.chain([&mut self.location]) {
            let (written, short) =
                (Path::new(&location.file), without_detours(location.file.as_ref()));
            if short.as_os_str() != written.as_os_str() && real_path(&short) == real_path(written) {
                location.file = short.to_string_lossy().into_owned();
            }
        }
    }

    pub(crate) fn diagnostic(&self) -> Diagnostic {
        let Finding { rule, target, message, location, .. } = self;
        let mut diagnostic =
            Diagnostic::new(self.level, format!("{message} [{}, {target}]", rule.name()), None);
        if location.line == 0 {
            diagnostic.message.insert_str(0, &format!("{}: ", location.file));
        } else {
            diagnostic.location = Some(location.clone());
        }
        diagnostic.notes = self.notes.iter().chain(&self.callers).cloned().collect();
        diagnostic.help = Some(self.help.clone());
        diagnostic
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostic().fmt(f)
    }
}

/// Sorts findings, and keeps the first of those that differ only in how the code was reached.
pub(super) fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
    let key = |finding: &Finding, file: PathBuf| {
        let Finding { location, rule, target, symbol, function, level, .. } = finding;
        (
            file,
            location.line,
            location.column,
            *rule,
            target.name(),
            symbol.clone(),
            function.clone(),
            *level,
        )
    };
    findings.iter_mut().for_each(Finding::shorten_paths);
    let mut firsts = FxHashMap::default();
    for finding in findings.drain(..) {
        let place = key(&finding, real_path(finding.location.file.as_ref()));
        let Some(first): Option<&mut Finding> = firsts.get_mut(&place) else {
            firsts.insert(place, finding);
            continue;
        };
        if first.edit_conflicts_with(&finding) {
            first.edit = Err(Finding::CONFLICT);
        }
    }
    findings.extend(firsts.into_values());
    findings.sort_by_cached_key(|finding| key(finding, finding.location.file.as_str().into()));
    findings
}

/// A file that could not be analysed, and so is not known to be clean.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The file.
    pub file: PathBuf,
    /// Why not.
    pub error: Error,
}

/// The outcome of a [`Check`](super::Check).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many files were analysed.
    pub checked: usize,
    /// The files that were not, in order of name.
    pub failed: Vec<Failure>,
    /// In order of file, line and column. One that several files share, in a header, appears once.
    pub findings: Vec<Finding>,
    /// How many findings comments, allowed symbols or a baseline have silenced.
    pub silenced: usize,
    /// Remarks on the run itself, such as whose flags a file borrowed.
    pub notes: Vec<Diagnostic>,
    /// Each of them, although several may share one finding in a header.
    pub(crate) files_with_findings: Vec<PathBuf>,
}

impl Report {
    /// Whether every file was analysed and no finding is an error.
    pub fn passed(&self) -> bool {
        self.failed.is_empty() && self.count(Severity::Error) == 0
    }

    pub(crate) fn count(&self, level: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.level == level).count()
    }
}
