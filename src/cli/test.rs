//! `kjit test`: runs KUnit suites, and prints KTAP.

use std::path::PathBuf;
use std::time::Duration;

use super::options::{Bounds, Shared};
use super::{FOUND_ERRORS, output};
use crate::Result;
use crate::compile::Timings;
use crate::kunit::{self, Filter};
use crate::load::Loader;
use crate::runtime::Console;

/// What the kernel allows a case.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Run KUnit suites, and print KTAP
#[derive(clap::Args)]
pub struct Arguments {
    /// The suites and the files that they test, linked together
    #[arg(value_name = "FILE.c", required = true)]
    files: Vec<PathBuf>,

    /// Run only these cases: `SUITE.CASE`, or either name alone, with `*` and `?`
    #[arg(long, value_name = "PATTERN")]
    filter: Option<String>,

    #[command(flatten)]
    shared: Shared,

    #[command(flatten)]
    bounds: Bounds,
}

pub fn main(mut arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    let mut timings = Timings::new(arguments.shared.time);
    arguments.bounds.timeout.get_or_insert(DEFAULT_TIMEOUT);
    let recipe = arguments.shared.recipe(&arguments.files, compiler_flags)?;
    let loader = Loader {
        entry: Some(kunit::SUITES.into()),
        ..arguments.bounds.loader(Console::captured())
    };
    let module = loader.load(&timings.phase("flags", || recipe.plan())?, &mut timings)?;
    output::diagnose(module.warnings());

    let passed = timings.phase("run", || {
        module.run_constructors()?;
        kunit::run(&module, &Filter(arguments.filter), &mut |text| output::print(text))
    })?;
    output::report_time(&timings);
    Ok(if passed { 0 } else { FOUND_ERRORS })
}
