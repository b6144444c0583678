//! Checks files against the kernel's rule on runtime helpers, on all cores.
//!
//! `run` has the order of the work. `jobs` lists the files, `diff` narrows them to a `change`,
//! `targets` says what each is checked for, and `analysis` checks one.

mod analysis;
pub(crate) mod baseline;
pub(crate) mod cache;
mod change;
mod diff;
mod finding;
pub(crate) mod fix;
mod jobs;
pub(crate) mod kbuild;
mod kconfig;
mod links;
mod overlay;
mod patch;
mod run;
mod suppression;
mod targets;
mod trees;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use kjit_frontend::Input;
use kjit_kernel_policy::Adviser;
use kjit_midend::ir;

use crate::{Error, ErrorKind, Policy, Result, Severity, Target};
pub(crate) use analysis::Spent;
pub(crate) use change::Change;
use finding::distinct;
pub use finding::{Failure, Finding, Report, Rule};
use overlay::Overlay;
pub(crate) use run::run;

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
    /// Whatever fails with this major version of gcc. For one that was not measured, what fails
    /// with the nearest on both sides of it.
    GccVersion(u32),
    /// The same for clang.
    ClangVersion(u32),
}

impl Compiler {
    fn modelled(self) -> kjit_kernel_policy::Compilers {
        use kjit_kernel_policy::{Compilers, Family};
        match self {
            Compiler::Any => Compilers::All,
            Compiler::Gcc => Compilers::Family(Family::Gcc),
            Compiler::Clang => Compilers::Family(Family::Clang),
            Compiler::GccVersion(version) => Compilers::Version(Family::Gcc, version),
            Compiler::ClangVersion(version) => Compilers::Version(Family::Clang, version),
        }
    }
}

/// Which runtime helpers a link has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Helpers {
    /// Those that Linux defines: the user's own tree, if the flags lead to one.
    #[default]
    Linux,
    /// Those of U-Boot's private libgcc.
    UBoot,
    /// None but `memcpy` and its kin, as in a link with no libgcc.
    Freestanding,
}

impl Helpers {
    fn modelled(self) -> kjit_kernel_policy::HelperSet {
        use kjit_kernel_policy::HelperSet;
        match self {
            Helpers::Linux => HelperSet::Linux,
            Helpers::UBoot => HelperSet::UBoot,
            Helpers::Freestanding => HelperSet::Freestanding,
        }
    }
}

/// Finds the code that would not link into a 32-bit kernel, as `kjit check` does. It runs none of
/// the code.
///
/// ```
/// let report = kjit::Check::new()
///     .target(kjit::Target::Armv7)
///     .source("rate.c", "long long rate(long long bytes, int time) { return bytes / time; }")
///     .run()?;
/// assert_eq!(report.findings[0].symbol, "__aeabi_ldivmod");
/// # Ok::<(), kjit::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Check {
    pub(crate) inputs: Vec<Input>,
    pub(crate) target: Option<Target>,
    /// In place of armv7 and i686, for a file whose flags name none.
    pub(crate) fallback_targets: Vec<Target>,
    pub(crate) policy: Policy,
    pub(crate) flags: Vec<String>,
    pub(crate) database: Option<PathBuf>,
    /// The text of the database, if it is in no file.
    pub(crate) listing: Option<Arc<str>>,
    pub(crate) flags_from: Option<PathBuf>,
    /// `None` for the one that the database or the kernel's configuration names, if any.
    pub(crate) compiler: Option<Compiler>,
    pub(crate) helpers: Helpers,
    pub(crate) forbidden: Vec<String>,
    pub(crate) allowed: Vec<String>,
    /// To check only what it touches, and report only what it brings.
    pub(crate) change: Option<Change>,
    pub(crate) overlay: Overlay,
    /// Of the files that would be checked, those that are.
    pub(crate) only: Option<BTreeSet<PathBuf>>,
    pub(crate) any_config: bool,
    /// The folder that keeps verdicts between runs.
    pub(crate) cache: Option<PathBuf>,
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

    /// Makes an error of whatever fails with this compiler. The default is the one that the
    /// database or the kernel's configuration names, and otherwise [`Compiler::Any`].
    pub fn compiler(mut self, compiler: Compiler) -> Check {
        self.compiler = Some(compiler);
        self
    }

    /// Says which helpers the link has.
    pub fn helpers(mut self, helpers: Helpers) -> Check {
        self.helpers = helpers;
        self
    }

    /// Takes a symbol as missing, whoever defines it.
    pub fn forbid(mut self, symbol: impl Into<String>) -> Check {
        self.forbidden.push(symbol.into());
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
        crate::error::contain_panic(|| run(self, &()))
    }
}

/// Refuses kjit's own optimised code if it needs a helper that Linux lacks, in the words of
/// `check`.
pub(crate) fn refuse_forbidden(module: &ir::Module) -> Result<()> {
    refuse(module, kjit_kernel_policy::forbidden_operations(module), ErrorKind::Policy)
}

/// Refuses one unit, as the frontend leaves it, if gcc would for a build assertion.
pub(crate) fn refuse_failing_assertions(module: &ir::Module) -> Result<()> {
    refuse(module, kjit_kernel_policy::failing_assertions(module)?, ErrorKind::Compile)
}

fn refuse(
    module: &ir::Module,
    found: Vec<kjit_kernel_policy::Finding>,
    kind: ErrorKind,
) -> Result<()> {
    let target = Target::described_by(module.target);
    let advisers: Vec<Adviser> = module.units.values().map(Adviser::new).collect();
    let finding = |found: kjit_kernel_policy::Finding| {
        let advice = found.operator.and_then(|(unit, at)| advisers[unit.index()].advise(at));
        Finding::new(found, Severity::Error, target, "<unknown>").advised(advice)
    };
    let findings = distinct(found.into_iter().map(finding).collect());
    let mut diagnostics = findings.iter().map(Finding::diagnostic);
    diagnostics.next().map_or(Ok(()), |first| Err(Error::of(kind, first).with_more(diagnostics)))
}
