//! The way from C to optimised IR, which the library and the subcommands share.
//!
//! `Recipe::plan` settles the flags, `Plan::lower` runs the frontend and links, and `Plan::optimize` runs the passes.

mod recipe;
mod timings;

use kjit_frontend::Input;
use kjit_midend::{ir, transform};

use crate::{Diagnostic, Error, ErrorKind, OptLevel, Policy, Result, Target};
pub use recipe::Recipe;
pub use timings::Timings;

pub struct Plan {
    pub target: Target,
    pub level: OptLevel,
    pub policy: Policy,
    pub units: Vec<Unit>,
    /// Whose flags a file borrowed.
    pub notes: Vec<Diagnostic>,
}

/// One translation unit.
pub struct Unit {
    pub input: Input,
    pub options: kjit_frontend::Options,
}

impl Plan {
    pub fn pass_options(&self) -> transform::Options<'static> {
        let level = match self.level {
            OptLevel::O0 => transform::Level::O0,
            OptLevel::O2 => transform::Level::O2,
            OptLevel::Os => transform::Level::Os,
        };
        transform::Options::new(level, self.policy.rules())
    }

    /// Makes the module ready for a back end. Mark what the host will use as `retained` first.
    pub fn optimize(&self, module: &mut ir::Module, timings: &mut Timings) -> Result<()> {
        let options = transform::Options { time: timings.is_on(), ..self.pass_options() };
        let report = timings.phase("optimise", || transform::optimize(module, &options))?;
        timings.add_passes(&report);
        Ok(())
    }
}

impl From<transform::PassError> for Error {
    fn from(error: transform::PassError) -> Error {
        match error {
            transform::PassError::Unknown(name) => Error::not_found("pass", &name, transform::pass_names()),
            _ => Error::new(ErrorKind::Compile, error.to_string()),
        }
    }
}
