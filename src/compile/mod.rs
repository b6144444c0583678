//! The way from C to optimised IR, which the library and the subcommands share.
//!
//! `Recipe::plan` settles the flags, `Plan::lower` runs the frontend and links, and
//! `Plan::optimize` runs the passes.

mod recipe;
mod timings;

use std::sync::Arc;

use kjit_frontend::{Input, Session};
use kjit_midend::checks::Checks;
use kjit_midend::ir;
use rayon::prelude::*;

use crate::database::Database;
use crate::types::Types;
use crate::{Diagnostic, Error, ErrorKind, Location, OptLevel, Policy, Result, Severity, Target};
pub use recipe::Recipe;
pub use timings::Timings;

#[derive(Clone)]
pub struct Plan {
    pub target: Target,
    pub level: OptLevel,
    pub policy: Policy,
    /// Whether a debugger is told of the code.
    pub debug: bool,
    pub units: Vec<Unit>,
    /// Whose flags a file borrowed.
    pub notes: Vec<Diagnostic>,
    /// With the user's flags, which follow those of any file that is linked from it.
    pub database: Option<(Arc<Database>, Vec<String>)>,
    pub session: Arc<Session>,
    pub checks: Checks,
    pub coverage: bool,
}

/// One translation unit.
#[derive(Clone)]
pub struct Unit {
    pub input: Input,
    pub options: kjit_frontend::Options,
}

/// Every unit's IR, linked and not yet optimised.
pub struct Lowered {
    pub module: ir::Module,
    pub types: Types,
    /// The plan's notes, then the compiler's warnings.
    pub warnings: Vec<Diagnostic>,
    /// The sources and headers that were read.
    pub files: Vec<std::sync::Arc<std::path::Path>>,
}

impl Plan {
    pub fn lower(&self, timings: &mut Timings) -> Result<Lowered> {
        let compile = |unit: &Unit| self.session.compile(&unit.input, &unit.options);
        // One file must not pay for starting a pool of threads.
        let results: Vec<_> = timings.phase("frontend", || match &self.units[..] {
            [unit] => vec![compile(unit)],
            units => units.par_iter().map(compile).collect(),
        });
        let errors = results.iter().filter_map(|result| result.as_ref().err());
        let errors: Vec<Diagnostic> = errors.flatten().cloned().collect();
        if !errors.is_empty() {
            return Err(Error::compile(errors));
        }
        let mut module = ir::Module::new(self.target.description());
        let (mut interfaces, mut warnings) = (Vec::new(), self.notes.clone());
        let mut files = Vec::new();
        for compiled in results.into_iter().flatten() {
            timings.phase("assertions", || {
                crate::check::refuse_failing_assertions(&compiled.module)
            })?;
            if interfaces.is_empty() {
                module = compiled.module;
            } else {
                module.link(compiled.module)?;
            }
            interfaces.push(compiled.interface);
            warnings.extend(compiled.warnings);
            files.extend(compiled.files);
        }
        Ok(Lowered { module, types: Types::new(interfaces), warnings, files })
    }

    pub fn pass_options(&self) -> kjit_optimizer::Options<'static> {
        let level = match self.level {
            OptLevel::O0 => kjit_optimizer::Level::O0,
            OptLevel::O2 => kjit_optimizer::Level::O2,
            OptLevel::Os => kjit_optimizer::Level::Os,
        };
        kjit_optimizer::Options::new(level, self.policy.rules())
    }

    /// Makes the module ready for a back end. Mark what the host will use as `retained` first.
    pub fn optimize(&self, module: &mut ir::Module, timings: &mut Timings) -> Result<()> {
        let options = kjit_optimizer::Options { time: timings.is_on(), ..self.pass_options() };
        let report = timings.phase("optimise", || kjit_optimizer::optimize(module, &options))?;
        timings.add_passes(&report);
        Ok(())
    }

    /// Runs the target's back end over an optimised module. A helper that the policy forbids is an
    /// error.
    pub fn emit(&self, module: &ir::Module, timings: &mut Timings) -> Result<kjit_jit::Compiled> {
        let emit = || kjit_jit::compile(module, self.level != OptLevel::O0, self.policy.rules());
        timings.phase("back end", emit).or_else(|error| {
            if let kjit_jit::LinkError::Forbidden(_) = error {
                crate::check::refuse_forbidden(module)?;
            }
            Err(error.into())
        })
    }
}

impl From<ir::DuplicateSymbol> for Error {
    fn from(error: ir::DuplicateSymbol) -> Error {
        let second = error.second.as_ref().map(|position| Location::quoting(position, None));
        let diagnostic = Diagnostic::new(Severity::Error, error.to_string(), second);
        Error::compile(vec![diagnostic.with_note("the first definition is here", error.first)])
    }
}

impl From<kjit_optimizer::PassError> for Error {
    fn from(error: kjit_optimizer::PassError) -> Error {
        match error {
            kjit_optimizer::PassError::Unknown(name) => {
                Error::not_found("pass", &name, kjit_optimizer::pass_names())
            }
            _ => Error::new(ErrorKind::Compile, error.to_string()),
        }
    }
}
