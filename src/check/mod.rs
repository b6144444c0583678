//! Checks files against the kernel's rule on runtime helpers, on all cores.
//!
//! `jobs` chooses the files, `targets` says what each is checked for, and `analysis` checks one.

mod analysis;
pub(crate) mod baseline;
mod diff;
mod finding;
mod jobs;
mod suppression;
mod targets;

use std::path::PathBuf;

use cranelift_entity::EntityRef;
use kjit_frontend::{Input, Session};
use kjit_kernel_policy::Adviser;
use kjit_midend::ir;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::database::Database;
use crate::flags::Flags;
use crate::paths::real_path;
use crate::{Error, ErrorKind, Policy, Result, Severity, Target};
pub(crate) use analysis::Spent;
use analysis::{Analyser, Outcome};
pub use finding::{Failure, Finding, Report, Rule};

/// Whose failure to link makes a finding an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compiler {
    /// Only what fails with every one of them.
    #[default]
    Any,
    /// Whatever fails with gcc.
    Gcc,
    /// Whatever fails with some version of clang.
    Clang,
}

/// Finds the code that would not link into a 32-bit kernel, as `kjit check` does. It runs none of
/// the code.
///
/// ```
/// let report = kjit::Check::new()
///     .target(kjit::Target::Armv7)
///     .source("rate.c", "long long rate(long long bytes, int seconds) { return bytes / seconds; }")
///     .run()?;
/// assert_eq!(report.findings[0].symbol, "__aeabi_ldivmod");
/// # Ok::<(), kjit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Check {
    pub(crate) inputs: Vec<Input>,
    pub(crate) target: Option<Target>,
    pub(crate) policy: Policy,
    pub(crate) flags: Vec<String>,
    pub(crate) database: Option<PathBuf>,
    pub(crate) flags_from: Option<PathBuf>,
    pub(crate) compiler: Compiler,
    pub(crate) allowed: Vec<String>,
    /// The text of a patch, to check only what it touches.
    pub(crate) patch: Option<String>,
    /// Which part to check, from 0, and of how many.
    pub(crate) shard: Option<(usize, usize)>,
    pub(crate) verify: bool,
    pub(crate) unshared: bool,
}

/// Hears how a run is going.
pub(crate) trait Progress: Sync {
    fn start(&self, _files: usize) {}
    fn file_done(&self, _spent: Spent) {}
}

impl Progress for () {}

impl Check {
    /// A check of no files yet, for the target that their flags name, or else for both armv7 and
    /// i686.
    pub fn new() -> Check {
        Check::default()
    }

    /// Checks for this target, whatever the flags say.
    pub fn target(mut self, target: Target) -> Check {
        self.target = Some(target);
        self
    }

    /// Adds a C file, a folder of them, or a `.o`, `.a` or `.ko` file.
    pub fn file(mut self, path: impl Into<PathBuf>) -> Check {
        self.inputs.push(Input::Path(path.into()));
        self
    }

    /// Adds C text. `name` stands for its path.
    pub fn source(mut self, name: impl Into<String>, text: impl Into<Vec<u8>>) -> Check {
        self.inputs.push(Input::Text { name: name.into(), text: text.into() });
        self
    }

    /// Adds gcc's flags for every file. They follow those of the database.
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<String>>) -> Check {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Takes each file's flags from a `compile_commands.json`, or the one in a folder. With no
    /// file, checks them all.
    pub fn compile_commands(mut self, path: impl Into<PathBuf>) -> Check {
        self.database = Some(path.into());
        self
    }

    /// Makes an error of whatever fails with this compiler.
    pub fn compiler(mut self, compiler: Compiler) -> Check {
        self.compiler = compiler;
        self
    }

    /// Takes a helper as provided.
    pub fn allow(mut self, symbol: impl Into<String>) -> Check {
        self.allowed.push(symbol.into());
        self
    }

    /// Checks every file. One that cannot be analysed is in [`Report::failed`]; an `Err` means that
    /// the request itself is wrong, as it is when there is nothing to check or every file is built
    /// for 64 bits.
    pub fn run(&self) -> Result<Report> {
        self.run_with(&())
    }

    pub(crate) fn run_with(&self, progress: &dyn Progress) -> Result<Report> {
        let mut own_flags = Flags::default();
        own_flags.apply(&self.flags)?;
        own_flags.options(self.target.or(own_flags.target()?).unwrap_or(Target::Armv7))?;

        let database = self.database.as_deref().map(Database::open).transpose()?;
        let mut report = Report::default();
        let mut jobs = jobs::candidates(self, database.as_ref(), &mut report.notes)?;
        if let Some(patch) = &self.patch {
            jobs = diff::touched(patch, jobs, self, database.as_ref(), &mut report.notes)?;
        }
        jobs = jobs::in_order(jobs);
        let session = if self.unshared { Session::without_sharing() } else { Session::new() };
        let analyser = Analyser::new(self, database.as_ref(), session);
        analyser.refuse_if_all_64_bit(&jobs)?;
        if let Some((part, parts)) = self.shard {
            jobs = jobs.into_iter().skip(part).step_by(parts).collect();
        }

        progress.start(jobs.len());
        let analyse = |job| {
            let outcome = analyser.analyse(job);
            progress.file_done(outcome.spent);
            outcome
        };
        // One file needs no pool of threads, and kbuild starts a process for each.
        let outcomes: Vec<Outcome> = if jobs.len() == 1 {
            jobs.iter().map(analyse).collect()
        } else {
            jobs.par_iter().map(analyse).collect()
        };

        let mut silenced = Vec::new();
        for (job, outcome) in jobs.iter().zip(outcomes) {
            report.notes.extend(outcome.notes);
            report.findings.extend(outcome.findings);
            silenced.extend(outcome.silenced);
            match outcome.error {
                Some(error) => report.failed.push(Failure { file: job.path().to_owned(), error }),
                None => report.checked += 1,
            }
        }
        report.findings = distinct(report.findings);
        report.silenced = distinct(silenced).len();
        Ok(report)
    }
}

/// Sorts findings, and keeps the first of those that differ only in how the code was reached.
fn distinct(mut findings: Vec<Finding>) -> Vec<Finding> {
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
    let mut seen = FxHashSet::default();
    findings.retain(|finding| seen.insert(key(finding, real_path(finding.location.file.as_ref()))));
    findings.sort_by_cached_key(|finding| key(finding, finding.location.file.as_str().into()));
    findings
}

/// Refuses kjit's own optimised code if it needs a helper that Linux lacks, in the words of
/// `check`.
pub(crate) fn refuse_forbidden(module: &ir::Module) -> Result<()> {
    let target = Target::described_by(module.target);
    let advisers: Vec<Adviser> = module.units.values().map(Adviser::new).collect();
    let finding = |found: kjit_kernel_policy::Finding| {
        let advice = found.operator.and_then(|(unit, at)| advisers[unit.index()].advise(at));
        Finding::new(found, Severity::Error, target, "<unknown>").advised(advice)
    };
    let found = kjit_kernel_policy::forbidden_operations(module);
    let findings = distinct(found.into_iter().map(finding).collect());
    let mut diagnostics = findings.iter().map(Finding::diagnostic);
    diagnostics
        .next()
        .map_or(Ok(()), |first| Err(Error::of(ErrorKind::Policy, first).with_more(diagnostics)))
}
