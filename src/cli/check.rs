//! `kjit check`.

use std::io::{self, IsTerminal, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::options::Shared;
use super::project::Project;
use super::{CANNOT_PROCEED, FOUND_ERRORS, output};
use crate::check::baseline::Baseline;
use crate::check::cache::Cache;
use crate::check::{self, Change, Progress, Spent, fix, kbuild};
use crate::report::{self, Format};
use crate::{Check, Compiler, Diagnostic, Error, Helpers, Report, Result, Severity};

/// Find the divisions and other operations that would not link into a 32-bit kernel
#[derive(clap::Args)]
pub struct Arguments {
    /// C files, folders, or .o, .a and .ko files [default: every file of the database]
    files: Vec<PathBuf>,

    #[command(flatten)]
    shared: Shared,

    /// Check a module with the flags that this kernel's kbuild gives it; FILES are then
    /// MODULE [VAR=VALUE]...
    #[arg(long, value_name = "DIR", conflicts_with = "database")]
    kernel: Option<PathBuf>,

    /// How to print the findings
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    /// Make an error of whatever fails with this compiler: gcc, clang, one version, as in
    /// clang-19, or any, for what fails with all [default: the build's own, or else any]
    #[arg(long, value_parser = compiler)]
    compiler: Option<Compiler>,

    /// Also check with 64-bit DMA and physical addresses, and with debug prints compiled in
    #[arg(long)]
    any_config: bool,

    /// Rewrite the divisions as the advice says, where that keeps their meaning
    #[arg(long, conflicts_with = "write_baseline")]
    fix: bool,

    /// With --fix, print a patch and change no file
    #[arg(long, requires = "fix", conflicts_with = "format")]
    dry_run: bool,

    /// Neither use nor keep the verdicts of earlier runs
    #[arg(long)]
    no_cache: bool,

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

    /// Take this symbol as missing, whoever defines it
    #[arg(long, value_name = "SYMBOL", value_delimiter = ',')]
    forbid: Vec<String>,

    /// The helpers that the link has: linux, u-boot, or freestanding, for none [default: linux]
    #[arg(long, value_name = "SET", value_parser = helpers)]
    helpers: Option<Helpers>,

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

pub fn main(mut arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    let check = match arguments.is_kbuilds_probe(&compiler_flags) {
        true => Check::new().file(&arguments.files[0]),
        false => arguments.check(compiler_flags, Project::find()?)?,
    };
    let baseline = arguments.baseline.as_deref().map(Baseline::read).transpose()?;
    if let Some(jobs) = arguments.jobs {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).build_global();
        pool.map_err(|cause| Error::usage(format!("cannot start {jobs} threads: {cause}")))?;
    }
    let run = |check: &Check| {
        let mut report = metered(check, arguments.shared.time)?;
        baseline.iter().for_each(|baseline| baseline.clone().silence(&mut report));
        Ok(report)
    };
    let mut report = run(&check)?;
    if arguments.fix {
        let fixes = fix::plan(&check, &report, run)?;
        if arguments.dry_run {
            output::print(fixes.patch())?;
        } else {
            fixes.write()?;
            report.findings = fixes.left.iter().map(|(finding, _)| finding.clone()).collect();
        }
        report.notes.extend(report::account_of(&fixes, arguments.dry_run));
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
    show(&report, Some(arguments.format).filter(|_| !arguments.dry_run))?;

    let fails = report.count(Severity::Error) > 0
        || (arguments.deny_warnings && !report.findings.is_empty());
    Ok(match report.failed[..] {
        [_, ..] => CANNOT_PROCEED,
        [] if fails => FOUND_ERRORS,
        [] => 0,
    })
}

impl Arguments {
    /// An option overrides the project's setting, and adds to it where that is a list.
    fn check(&mut self, flags: Vec<String>, mut project: Project) -> Result<Check> {
        let is_from_kbuild = flags.iter().any(|flag| flag.starts_with("--arch="));
        if is_from_kbuild || self.shared.database.is_some() || self.kernel.is_some() {
            (project.database, project.kernel, project.files) = (None, None, Vec::new());
        }
        self.deny_warnings |= project.deny_warnings;
        if self.write_baseline.is_none() {
            self.baseline = self.baseline.take().or(project.baseline);
        }
        let mut files = if self.files.is_empty() { project.files } else { self.files.clone() };
        let (mut database, mut listing) = (project.database, None);
        if let Some(kernel) = self.kernel.as_ref().or(project.kernel.as_ref()) {
            let is_variable =
                |word: &mut PathBuf| word.to_string_lossy().contains('=') && !word.exists();
            let given = files.extract_if(.., is_variable).map(|word| word.display().to_string());
            project.variables.extend(given);
            let named = (self.kernel.is_some() && !files.is_empty()).then(|| files.remove(0));
            let module = named.or(project.module).unwrap_or(".".into());
            listing = Some(kbuild::database(kernel, &module, &project.variables)?.into());
            database = Some(module);
        }
        let recipe = self.shared.recipe(&files, [project.flags, flags].concat())?;
        let projects_compiler = project.compiler.as_deref().map(compiler).transpose();
        let projects_helpers = project.helpers.as_deref().map(helpers).transpose();
        Ok(Check {
            inputs: recipe.inputs,
            target: recipe.target,
            fallback_targets: project
                .targets
                .iter()
                .map(|name| name.parse())
                .collect::<Result<_>>()?,
            policy: recipe.policy,
            flags: recipe.flags,
            database: recipe.database.or(database),
            listing,
            flags_from: recipe.flags_from,
            compiler: self.compiler.or(projects_compiler.map_err(Error::usage)?),
            helpers: self.helpers.or(projects_helpers.map_err(Error::usage)?).unwrap_or_default(),
            forbidden: [project.forbid, self.forbid.clone()].concat(),
            allowed: [project.allow, self.allow.clone()].concat(),
            any_config: self.any_config || project.any_config,
            change: self.change()?,
            shard: self.shard,
            // kbuild starts a process for each file, and knows itself which have changed.
            cache: Cache::default_folder().filter(|_| !self.no_cache && !is_from_kbuild),
            verify: self.verify,
            unshared: self.no_sharing,
            ..Check::default()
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

fn metered(check: &Check, shows_time: bool) -> Result<Report> {
    let meter = Meter { bar: ProgressBar::hidden(), spent: Mutex::default() };
    let report = check::run(check, &meter);
    meter.bar.finish_and_clear();
    if shows_time {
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

/// Without a format, the findings are only counted.
fn show(report: &Report, format: Option<Format>) -> Result<()> {
    output::diagnose(&report.notes);
    // Under `make -s`, kbuild throws standard output away, and the build would stop with no word of
    // why.
    let is_muted = std::env::var("quiet").as_deref() == Ok("silent_");
    match format {
        Some(Format::Text) if is_muted && !report.findings.is_empty() => {
            let text = Format::Text.render(report, output::wants_colour(&io::stderr()));
            output::remark(text.trim_end());
        }
        Some(format) => output::print(format.render(report, output::wants_colour(&io::stdout())))?,
        None => {}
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
    if format.is_none_or(|format| format == Format::Text)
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

fn compiler(text: &str) -> Result<Compiler, &'static str> {
    let version = |family| text.strip_prefix(family)?.parse().ok();
    match text {
        "any" => Ok(Compiler::Any),
        "gcc" => Ok(Compiler::Gcc),
        "clang" => Ok(Compiler::Clang),
        _ => (version("gcc-").map(Compiler::GccVersion))
            .or_else(|| version("clang-").map(Compiler::ClangVersion))
            .ok_or("expected `any`, `gcc`, `clang`, or a major version such as `clang-19`"),
    }
}

fn helpers(text: &str) -> Result<Helpers, &'static str> {
    match text {
        "linux" => Ok(Helpers::Linux),
        "u-boot" => Ok(Helpers::UBoot),
        "freestanding" | "none" => Ok(Helpers::Freestanding),
        _ => Err("the set of helpers is `linux`, `u-boot` or `freestanding`"),
    }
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
