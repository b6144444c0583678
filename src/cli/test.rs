//! `kjit test`: runs KUnit suites, and prints KTAP.

use std::path::PathBuf;
use std::time::Duration;

use kjit_runtime::kunit::{self, Filter};
use kjit_runtime::{Console, Pointer};

use super::options::{Bounds, Shared};
use super::{FOUND_ERRORS, output};
use crate::compile::Timings;
use crate::load::Loader;
use crate::{Error, Result};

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

    let (table, filter) =
        (Pointer(module.symbol_address(kunit::SUITES)?), Filter(arguments.filter));
    let print = &mut |text: &str| Ok(output::print(text)?);
    let passed = timings.phase("run", || {
        module.run_constructors()?;
        kunit::run((module.guest(), &module), table, &filter, print)
            .map_err(|end| module.fault(end))
    })?;
    let pattern = filter.0.unwrap_or_default();
    let passed = passed.ok_or(Error::usage(format!("no case matches the filter `{pattern}`")))?;
    output::report_time(&timings);
    Ok(if passed { 0 } else { FOUND_ERRORS })
}
