//! `kjit check`.

use std::io::{self, IsTerminal, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::options::Shared;
use super::{CANNOT_PROCEED, FOUND_ERRORS, output};
use crate::check::baseline::Baseline;
use crate::check::{self, Change, Progress, Spent};
use crate::report::{self, Format};
use crate::{Check, Compiler, Diagnostic, Error, Report, Result, Severity};

/// Find the divisions and other operations that would not link into a 32-bit kernel
#[derive(clap::Args)]
pub struct Arguments {
    /// C files, folders, or .o, .a and .ko files [default: every file of the database]
    files: Vec<PathBuf>,

    #[command(flatten)]
    shared: Shared,

    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// Make an error of whatever fails with this compiler, not only of what fails with all
    #[arg(long, default_value = "any", value_parser = compiler())]
    compiler: Compiler,

    /// Report only what this patch, which is applied, has brought (- is standard input)
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,

    /// Report only what the work tree has brought since it left this Git revision
    #[arg(long, value_name = "REV", conflicts_with = "diff")]
    since: Option<String>,

    /// Check only the K-th of N equal parts of the files
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,

    /// Take this helper as provided
    #[arg(long, value_name = "SYMBOL", value_delimiter = ',')]
    allow: Vec<String>,

    /// Leave out the findings that this file accepts
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept every present finding, in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "diff", "since", "shard"])]
    write_baseline: Option<PathBuf>,

    /// Exit with 1 for a warning too
    #[arg(long)]
    deny_warnings: bool,

    /// Check this many files at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Verify the SSA of each file, and again after each pass
    #[arg(long)]
    verify: bool,

    /// Read the headers afresh for each file; the findings are the same
    #[arg(long)]
    no_sharing: bool,

    /// A compiler's output file, so that its command line can be reused
    #[arg(short, hide = true)]
    output: Option<PathBuf>,
}

pub fn main(arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    let baseline = arguments.baseline.as_deref().map(Baseline::read).transpose()?;
    let check = match arguments.is_kbuilds_probe(&compiler_flags) {
        true => Check::new().file(&arguments.files[0]),
        false => arguments.check(compiler_flags)?,
    };
    let mut report = run(&arguments, &check)?;
    if let Some(baseline) = baseline {
        baseline.silence(&mut report);
    }
    match &arguments.write_baseline {
        Some(path) if report.failed.is_empty() => {
            Baseline::write(path, &report.findings)?;
            report.silenced += std::mem::take(&mut report.findings).len();
        }
        Some(_) => report.notes.push(Diagnostic::note(
            "the baseline is not written, since it would be incomplete",
            None,
        )),
        None => {}
    }
    show(&report, arguments.format)?;

    let fails = report.count(Severity::Error) > 0
        || (arguments.deny_warnings && !report.findings.is_empty());
    Ok(match report.failed[..] {
        [_, ..] => CANNOT_PROCEED,
        [] if fails => FOUND_ERRORS,
        [] => 0,
    })
}

impl Arguments {
    fn check(&self, compiler_flags: Vec<String>) -> Result<Check> {
        let recipe = self.shared.recipe(&self.files, compiler_flags)?;
        Ok(Check {
            inputs: recipe.inputs,
            target: recipe.target,
            policy: recipe.policy,
            flags: recipe.flags,
            database: recipe.database,
            flags_from: recipe.flags_from,
            compiler: self.compiler,
            allowed: self.allow.clone(),
            change: self.change()?,
            overlay: Default::default(),
            shard: self.shard,
            verify: self.verify,
            unshared: self.no_sharing,
        })
    }

    fn change(&self) -> Result<Option<Change>> {
        match (&self.diff, &self.since) {
            (Some(path), _) => Change::from_patch(&read_patch(path)?).map(Some),
            (None, revision) => revision.as_deref().map(Change::since).transpose(),
        }
    }

    /// Before it checks anything, kbuild asks whether the checker reads today's C, with a scratch
    /// file and only the flags that name the machine. If the answer holds an error, as it would for
    /// a 64-bit or unknown machine, kbuild checks nothing and the build passes. So the probe is
    /// answered without those flags, and it is the kernel's own files that are refused.
    fn is_kbuilds_probe(&self, flags: &[String]) -> bool {
        let is_scratch = |file: &Path| file != "-" && file.extension().is_none_or(|it| it != "c");
        matches!(&self.files[..], [file] if is_scratch(file))
            && flags.iter().any(|flag| flag.starts_with("--arch="))
            && !flags.iter().any(|flag| flag == "-D__KERNEL__")
    }
}

fn run(arguments: &Arguments, check: &Check) -> Result<Report> {
    if let Some(jobs) = arguments.jobs {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build_global();
        pool.map_err(|cause| Error::usage(format!("cannot start {jobs} threads: {cause}")))?;
    }
    let meter = Meter { bar: ProgressBar::hidden(), spent: Mutex::default() };
    let report = check::run(check, &meter);
    meter.bar.finish_and_clear();
    if arguments.shared.time {
        let Spent { frontend, policy } =
            meter.spent.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (phase, time) in
            [("frontend", frontend), ("passes and models", policy), ("total", frontend + policy)]
        {
            output::remark(&format!("{phase:<24}{:>10.3} ms", time.as_secs_f64() * 1e3));
        }
    }
    report
}

fn show(report: &Report, format: Format) -> Result<()> {
    output::diagnose(&report.notes);
    // Under `make -s`, kbuild throws standard output away, and the build would stop with no word of
    // why.
    if format == Format::Text
        && !report.findings.is_empty()
        && std::env::var("quiet").as_deref() == Ok("silent_")
    {
        output::remark(format.render(report, output::wants_colour(&io::stderr())).trim_end());
    } else {
        output::print(format.render(report, output::wants_colour(&io::stdout())))?;
    }
    for failure in &report.failed {
        let mut diagnostic = failure.error.diagnostics()[0].clone();
        diagnostic
            .notes
            .push(Diagnostic::note(format!("{} was not analysed", failure.file.display()), None));
        output::diagnose([&diagnostic]);
    }
    // Under kbuild each file is a run of its own, and a clean one should be silent.
    let is_routine = report.checked == 1 && report.findings.is_empty() && report.failed.is_empty();
    if format == Format::Text
        && (!is_routine || io::stdin().is_terminal() && std::env::var_os("MAKELEVEL").is_none())
    {
        output::remark(&report::summary(report));
    }
    Ok(())
}

/// Shows progress on a terminal, and adds up the time of all threads.
struct Meter {
    bar: ProgressBar,
    spent: Mutex<Spent>,
}

impl Progress for Meter {
    fn start(&self, files: usize) {
        if let (2.., Ok(style)) =
            (files, ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left"))
        {
            self.bar.set_style(style);
            self.bar.set_length(files as u64);
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    fn file_done(&self, spent: Spent) {
        let mut total = self.spent.lock().unwrap_or_else(PoisonError::into_inner);
        total.frontend += spent.frontend;
        total.policy += spent.policy;
        self.bar.inc(1);
    }
}

fn read_patch(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = if path == "-" {
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        std::fs::read(path)
    };
    Ok(String::from_utf8_lossy(&read.map_err(|cause| Error::io("read the patch", path, cause))?)
        .into_owned())
}

fn compiler() -> impl TypedValueParser<Value = Compiler> {
    PossibleValuesParser::new(["any", "gcc", "clang"]).map(|name| match &*name {
        "gcc" => Compiler::Gcc,
        "clang" => Compiler::Clang,
        _ => Compiler::Any,
    })
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(part, parts)| Some((part.parse().ok()?, parts.parse().ok()?)));
    let valid = numbers.filter(|&(part, parts)| (1..=parts).contains(&part));
    valid
        .map(|(part, parts): (usize, _)| (part - 1, parts))
        .ok_or("expected K/N, with K from 1 to N")
}
