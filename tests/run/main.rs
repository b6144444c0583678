//! Runs the C under `tests/cases` on every target, and holds it to the expectations written beside
//! it.
//!
//! `KJIT_CASE=text` takes only the files with that text in their paths, and `KJIT_TARGET=name` only
//! one target. `directives.rs` lists what a file under `tests/cases/run` can ask for.

#[path = "../common/mod.rs"]
mod common;
mod directives;
mod execute;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use kjit::{ErrorKind, Policy, Target};
use rayon::prelude::*;

use execute::{Expectation, Program};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Checks each chosen file on each chosen target, and reports every failure.
fn for_each<T: Sync>(
    cases: &[(PathBuf, T)],
    check: impl Fn(&Path, &T, Target) -> Result<(), Failure> + Sync,
) {
    assert!(!cases.is_empty());
    let cases = cases.iter().filter(|(path, _)| common::is_chosen(path));
    let wanted = std::env::var("KJIT_TARGET").unwrap_or_default();
    let targets = || Target::ALL.iter().filter(|target| target.name().contains(&wanted));
    assert!(targets().next().is_some(), "KJIT_TARGET={wanted} names no target");
    let jobs: Vec<_> =
        cases.flat_map(|case| targets().map(move |&target| (case, target))).collect();
    let failure = |&((path, data), target): &(&(PathBuf, T), Target)| {
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| check(path, data, target)));
        let error = outcome.unwrap_or_else(|_| Err("panicked".into())).err()?;
        Some(format!(
            "{} on {target}: {error}",
            path.strip_prefix(common::case("")).unwrap().display()
        ))
    };
    let failures: Vec<String> = jobs.par_iter().filter_map(failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} failed:\n{}",
        failures.len(),
        jobs.len(),
        failures.join("\n")
    );
}

fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| {
        (path.clone(), String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned())
    };
    common::c_files(&common::case(folder)).into_iter().map(read).collect()
}

/// Runs the calls that `expectation` makes of the rows of a folder's `expected.tsv`, under the
/// kernel's policy.
fn check_table(
    folder: &str,
    targets: &[Target],
    interpret: bool,
    expectation: impl Fn(&[String]) -> Option<String>,
) {
    let mut files = BTreeMap::<PathBuf, Vec<Expectation>>::new();
    for row in common::table(&common::case(folder).join("expected.tsv")) {
        let calls = files.entry(common::case(folder).join(&row[0])).or_default();
        calls.extend(expectation(&row).map(|text| text.parse::<Expectation>().unwrap()));
    }
    for_each(&Vec::from_iter(files), |path, calls, target| {
        let program = Program {
            path,
            target,
            policy: Policy::Kernel,
            flags: &[],
            calls,
            output: None,
            interpret,
        };
        if targets.contains(&target) { program.check() } else { Ok(()) }
    });
}

#[test]
fn run_cases() {
    for_each(&sources("run"), |path, text, target| directives::check(path, text, target));
}

fn check_workloads(targets: &[Target]) {
    check_table("workloads", targets, false, |row| {
        Some(format!("bench({}) == {}", row[1], row[2]))
    });
}

#[test]
fn workloads_natively() {
    check_workloads(&[Target::X86_64, Target::I686]);
}

#[test]
fn workloads_on_arm() {
    check_workloads(&[Target::Armv4t, Target::Armv7]);
}

#[test]
fn loops() {
    check_table("loops", Target::ALL, true, |row| {
        (row[5] == "small").then(|| format!("f({}) == {}", row[1..4].join(", "), row[4]))
    });
}

#[test]
fn midend() {
    check_table("midend", Target::ALL, true, |row| {
        Some(format!("{}({}) == {}", row[1], row[2].replace(' ', ", "), row[3]))
    });
}

/// Each file has `// error: TEXT` on the line that the error must name, and TEXT is part of the
/// message.
#[test]
fn errors() {
    for_each(&sources("errors"), |path, text, target| {
        if !directives::applies(text, target) {
            return Ok(());
        }
        let marked = (1..)
            .zip(text.lines())
            .find_map(|(number, line)| Some((number, line.split_once("// error: ")?.1)));
        let (line, message) = marked.ok_or("no line has `// error:`")?;
        let error = common::jit(target).file(path).build().err().ok_or("it compiled")?;
        let is_expected = matches!(error.kind(), ErrorKind::Compile | ErrorKind::Policy)
            && error.message().contains(message.trim())
            && error.location().is_some_and(|location| location.line == line);
        if is_expected {
            Ok(())
        } else {
            Err(format!("expected {message:?} on line {line}, not\n{error}").into())
        }
    });
}
