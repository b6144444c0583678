//! Runs the suites of a tree or a folder: each file in a process of its own, so that no crash and
//! no global state reaches another.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::{Mutex, PoisonError};

use indicatif::{ProgressBar, ProgressStyle};
use kjit_runtime::kunit::results::{self, SuiteResult};
use rayon::prelude::*;
use tempfile::NamedTempFile;

use super::{Arguments, Format, reach};
use crate::check::Change;
use crate::cli::output;
use crate::database::Database;
use crate::load::tree;
use crate::paths::real_path;
use crate::{Coverage, Error, Result};

/// The macros that register a suite.
const MARKS: &[&str] = &[
    "kunit_test_suite",
    "kunit_test_suites",
    "kunit_test_init_section_suite",
    "kunit_test_init_section_suites",
];

/// Whether the paths choose among the database's suites, rather than name the files of one program.
pub fn is_wanted(arguments: &Arguments) -> bool {
    let is_folder = |path: &PathBuf| {
        path != "-" && !path.is_file() && path.extension().is_none_or(|ending| ending != "c")
    };
    let Arguments { files, since, .. } = arguments;
    arguments.shared.database.is_some()
        && (files.is_empty() || since.is_some() || files.iter().any(is_folder))
}

/// Says whether no case failed, unless there was none.
pub fn run(arguments: &Arguments, flags: &[String]) -> Result<Option<bool>> {
    let files = suite_files(arguments)?;
    let changed = arguments.since.as_deref().map(changed_since).transpose()?;
    let is_unaffected = |file: &PathBuf| {
        let record = reach::record_of(arguments, std::slice::from_ref(file), flags);
        let read = record.as_deref().and_then(reach::read);
        read.zip(changed.as_ref())
            .is_some_and(|(read, all)| !read.iter().any(|it| all.contains(it)))
    };

    let coverage = Mutex::default();
    // It draws itself only on a terminal.
    let bar = ProgressBar::new(files.len() as u64);
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left");
    style.into_iter().for_each(|style| bar.set_style(style));
    let run_one = |file: &PathBuf| {
        let output = (!is_unaffected(file)).then(|| start(file, &coverage));
        bar.inc(1);
        output.filter(|_| !is_unaffected(file))
    };
    let jobs = arguments.jobs.map_or(0, |jobs| jobs.get());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
    let pool = pool.map_err(|cause| Error::usage(format!("cannot start threads: {cause}")))?;
    let outputs: Vec<_> = pool.install(|| files.par_iter().with_max_len(1).map(run_one).collect());
    bar.finish_and_clear();

    let (mut suites, mut listed, mut is_whole) = (Vec::new(), String::new(), true);
    for (file, output) in files.iter().zip(outputs) {
        let Some(Output { status, stdout, stderr }) = output.transpose()? else { continue };
        let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let (ended, rest) = SuiteResult::parse(&stdout);
        suites.extend(ended);
        listed += &stdout;
        let has_verdict = matches!(status.code(), Some(0 | 1));
        if !has_verdict {
            let said = format!("{rest}\n{stderr}kjit ended with {status}");
            suites.push(SuiteResult::broken(&file.to_string_lossy(), said.trim_start()));
        }
        if !stderr.is_empty() && (has_verdict || arguments.list) {
            output::remark(stderr.trim_end());
        }
        is_whole &= has_verdict;
    }
    if arguments.list {
        return output::print(&listed)
            .map(|()| (!listed.is_empty() || !is_whole).then_some(is_whole));
    }
    if suites.is_empty() && changed.is_none() {
        return Ok(None);
    }
    output::print(match arguments.format {
        Format::Ktap => results::ktap(&suites),
        Format::Junit => results::junit(&suites),
    })?;
    output::remark(&results::summary(&suites));
    arguments.instruments.report(coverage.into_inner().ok())?;
    Ok(Some(suites.iter().all(SuiteResult::is_sound)))
}

/// A path is one on disk, or one from the top of the kernel's source.
fn suite_files(arguments: &Arguments) -> Result<Vec<PathBuf>> {
    let database = Database::open(arguments.shared.database.as_deref().unwrap_or(Path::new("")))?;
    let index = tree::index(&database)?;
    let all: BTreeSet<&Path> = MARKS.iter().flat_map(|mark| index.candidates(mark)).collect();
    let mut chosen = if arguments.files.is_empty() { all.clone() } else { BTreeSet::new() };
    for path in &arguments.files {
        let real = real_path(path);
        let is_under = |file: &&Path| {
            real_path(file).starts_with(&real)
                || index.in_kernel(file).is_some_and(|inside| inside.starts_with(path))
        };
        let found: Vec<_> = all.iter().copied().filter(is_under).collect();
        if found.is_empty() {
            let message = format!("the database has no KUnit suite in {}", path.display());
            return Err(Error::usage(message));
        }
        chosen.extend(found);
    }
    Ok(chosen.into_iter().map(Path::to_owned).collect())
}

fn changed_since(revision: &str) -> Result<BTreeSet<PathBuf>> {
    let files = Change::since(revision)?.files(&[], |_| true)?;
    Ok(files.iter().map(|file| real_path(&file.path)).collect())
}

/// Runs one file in a process of its own, and adds what that counts.
fn start(file: &Path, coverage: &Mutex<Coverage>) -> Result<Output> {
    let failed = |cause| Error::io("start kjit for", file, cause);
    let counts = NamedTempFile::new().map_err(failed)?;
    let more = [Path::new("--only"), file, Path::new("--counts-to"), counts.path()];
    let output = super::again(more).map_err(failed)?;
    let counts = std::fs::read_to_string(counts.path()).map_err(failed)?;
    coverage.lock().unwrap_or_else(PoisonError::into_inner).add_lcov(&counts);
    Ok(output)
}
