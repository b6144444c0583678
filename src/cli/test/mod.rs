//! `kjit test`: runs KUnit suites, and prints KTAP.

mod many;
mod reach;

use std::env::{args_os, current_exe};
use std::ffi::OsStr;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use kjit_jit::Fault;
use kjit_midend::checks::Checks;
use kjit_runtime::kunit::results::{self, SuiteResult};
use kjit_runtime::kunit::{self, Failing, Filter, Place, Scope, Verdict};
use kjit_runtime::{Console, Pointer};

use super::instruments::{InstrumentOptions, write_coverage};
use super::options::{Bounds, Shared};
use super::{FOUND_ERRORS, output};
use crate::compile::Timings;
use crate::flags::Linking;
use crate::load::{Loader, NO_SUITE};
use crate::{Error, Module, Result};

/// What the kernel allows a case.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// Run KUnit suites, and print KTAP
#[derive(clap::Args)]
pub struct Arguments {
    /// Files to link together, or folders whose suites run one by one [default: the database's]
    #[arg(value_name = "PATH", required_unless_present = "database")]
    files: Vec<PathBuf>,

    /// Run only these cases: `SUITE.CASE`, or either name alone, with `*` and `?`
    #[arg(long, value_name = "PATTERN")]
    filter: Option<String>,

    /// Print each case as `FILE: SUITE.CASE`, and run none
    #[arg(long, conflicts_with_all = ["format", "since"])]
    list: bool,

    /// Run only the suites that reach a file which has changed since this Git revision
    #[arg(long, value_name = "REV", requires = "database")]
    since: Option<String>,

    #[arg(long, value_enum, default_value = "ktap")]
    format: Format,

    /// Run this many files at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Run each case again with each of its allocations failing in turn, or with only the Nth
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true)]
    fail_allocations: Option<Option<NonZeroU64>>,

    /// What a run of many files adds to its own arguments, to start the process for one of them.
    #[arg(long, hide = true)]
    only: Option<PathBuf>,

    /// Where that process leaves its coverage.
    #[arg(long, hide = true)]
    counts_to: Option<PathBuf>,

    /// What a run adds to its own arguments, to learn whether one place fails without the others.
    #[arg(long, hide = true)]
    alone: Vec<usize>,

    #[command(flatten)]
    shared: Shared,

    #[command(flatten)]
    bounds: Bounds,

    #[command(flatten)]
    instruments: InstrumentOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Ktap,
    Junit,
}

pub fn main(mut arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    // A case may sit at a breakpoint for any time.
    if !Linking::of(&compiler_flags)?.debug {
        arguments.bounds.timeout.get_or_insert(DEFAULT_TIMEOUT);
    }
    if let Some(file) = arguments.only.clone() {
        // A file may have its suite under a condition that is off, or none that the filter wants.
        (arguments.files, arguments.format) = (vec![file], Format::Ktap);
        return match link_and_run(&arguments, compiler_flags) {
            Err(error) if error.message() == NO_SUITE => Ok(0),
            outcome => outcome.map(|passed| status(passed.unwrap_or(true))),
        };
    }
    let passed = match many::is_wanted(&arguments) {
        true => many::run(&arguments, &compiler_flags)?,
        false => link_and_run(&arguments, compiler_flags)?,
    };
    passed.map(status).ok_or_else(|| match &arguments.filter {
        Some(pattern) => Error::usage(format!("no case matches the filter `{pattern}`")),
        None => Error::usage(NO_SUITE),
    })
}

fn status(passed: bool) -> u8 {
    if passed { 0 } else { FOUND_ERRORS }
}

/// Says whether no case failed, unless there was none.
fn link_and_run(arguments: &Arguments, compiler_flags: Vec<String>) -> Result<Option<bool>> {
    let mut timings = Timings::new(arguments.shared.time);
    let record = reach::record_of(arguments, &arguments.files, &compiler_flags);
    let mut recipe = arguments.shared.recipe(&arguments.files, compiler_flags)?;
    arguments.instruments.apply(&mut recipe, Checks::DEFAULT);
    let loader = Loader {
        entry: Some(kunit::SUITES.into()),
        ..arguments.bounds.loader(Console::captured())
    };
    let plan = timings.phase("flags", || loader.plan(&recipe))?;
    let module = loader.load(&plan, &mut timings)?;
    output::diagnose(module.warnings());
    if arguments.list {
        let filter = Filter(arguments.filter.clone());
        let table = Pointer(module.symbol_address(kunit::SUITES)?);
        let cases =
            kunit::list(&module.guest(), table, &filter).map_err(|end| module.fault(end))?;
        let line = |case| format!("{}: {case}\n", arguments.files[0].display());
        output::print(cases.iter().map(line).collect::<String>())?;
        return Ok((!cases.is_empty()).then_some(true));
    }

    if !arguments.alone.is_empty() {
        let verdict = run(arguments, &module, Scope::Only(&arguments.alone), &mut |_| Ok(()))?;
        return Ok(verdict.map(|verdict| verdict != Verdict::Failed));
    }
    let mut kept = String::new();
    let print = &mut |text: &str| {
        match arguments.format {
            Format::Ktap => output::print(text)?,
            Format::Junit => kept += text,
        }
        Ok(())
    };
    let scope = Scope::All(&is_sound_alone);
    let verdict = timings.phase("run", || run(arguments, &module, scope, print))?;
    if !kept.is_empty() {
        output::print(results::junit(&SuiteResult::parse(&kept).0))?;
    }
    record.iter().for_each(|record| reach::write(record, &module));
    match (&arguments.counts_to, module.coverage()) {
        (Some(path), Some(coverage)) => write_coverage(path, &coverage)?,
        (_, coverage) => arguments.instruments.report(coverage)?,
    }
    arguments.bounds.explain(&module);
    output::report_time(&timings);
    // The process is about to end, and frees it faster.
    std::mem::forget(module);
    Ok(verdict.map(|verdict| verdict == Verdict::Passed))
}

/// In a process of its own, since sleeping kernel threads keep a program's memory to the end.
fn is_sound_alone(place: &Place) -> bool {
    let words = place.iter().map(|index| format!("--alone={index}"));
    again(words).is_ok_and(|output| output.status.success())
}

/// Runs this very command again, with more arguments.
fn again(more: impl IntoIterator<Item: AsRef<OsStr>>) -> std::io::Result<Output> {
    let (mut command, mut words) = (Command::new(current_exe()?), args_os().skip(1));
    command.args(words.by_ref().take(1)).args(more).args(words).stdin(Stdio::null()).output()
}

fn run<'a>(
    arguments: &Arguments,
    module: &'a Module,
    scope: Scope<'a>,
    print: &'a mut dyn FnMut(&str) -> Result<(), Fault>,
) -> Result<Option<Verdict>> {
    let (guest, filter) = (module.guest(), Filter(arguments.filter.clone()));
    *guest.state() = match arguments.fail_allocations {
        None => Failing::Nothing,
        Some(None) => Failing::EachInTurn,
        Some(Some(nth)) => Failing::Only(nth.get()),
    };
    let table = Pointer(module.symbol_address(kunit::SUITES)?);
    module.run_constructors()?;
    kunit::run((guest, module), (table, &module.initcalls()), (&filter, scope), print)
        .map_err(|end| module.fault(end))
}
