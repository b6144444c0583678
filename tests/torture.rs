//! Runs GCC's execution torture tests, from Debian's `gcc-12-source`, on every target.
//!
//! Each must exit with 0 unless `cases/torture.tsv` lists it. A listed test must end as the list
//! says: `refused` at compile time with the listed words in the message, or `fails` when it runs.
//! `KJIT_SAMPLE=2000` takes them all.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

const ARCHIVE: &str = "/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz";
const FOLDER: &str = "gcc-12.2.0/gcc/testsuite/gcc.c-torture/execute";
/// Some tests include a header or another test from here.
const NEIGHBOUR: &str = "gcc-12.2.0/gcc/testsuite/gcc.dg";
const TARGETS: [&str; 4] = ["x86_64", "i686", "armv4t", "armv7"];

/// A row of the list.
struct Exception {
    test: String,
    /// Separated by commas, or `all`.
    targets: String,
    is_refused: bool,
    reason: String,
}

fn exceptions() -> Vec<Exception> {
    let rows = common::table(&common::case("torture.tsv")).into_iter();
    rows.map(|row| {
        let [test, targets, outcome, reason] = <[String; 4]>::try_from(row).unwrap();
        Exception { test, targets, is_refused: outcome == "refused", reason }
    })
    .collect()
}

/// The tests, which are unpacked on first use.
fn tests() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("torture");
    if !root.exists() {
        let staging = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut tar = Command::new("tar");
        let status =
            tar.current_dir(&staging).args(["xf", ARCHIVE, FOLDER, NEIGHBOUR]).status().unwrap();
        assert!(status.success(), "cannot unpack {ARCHIVE}: install gcc-12-source");
        std::fs::rename(staging.keep(), &root).unwrap();
    }
    let folder = root.join(FOLDER);
    let mut tests = common::c_files(&folder);
    tests.retain(|test| test.parent() == Some(&folder));
    tests
}

/// Whether the test passes, or how its end differs from what the list says.
fn run(test: &Path, target: &str, exceptions: &[Exception]) -> Result<bool, String> {
    let name = test.file_name().unwrap().to_str().unwrap();
    let applies = |row: &&Exception| {
        row.test == name && (row.targets == "all" || row.targets.contains(target))
    };
    let path = test.to_str().unwrap();
    let outcome = common::kjit(&[
        "run",
        "-w",
        "--policy",
        "hosted",
        "--timeout",
        "60",
        "--target",
        target,
        path,
    ]);
    match (exceptions.iter().find(applies), outcome.status) {
        (None, Some(0)) => Ok(true),
        (Some(row), Some(2)) if row.is_refused && outcome.stderr.contains(&row.reason) => Ok(false),
        (Some(row), Some(1 | 70)) if !row.is_refused => Ok(false),
        (_, status) => {
            let message =
                outcome.stderr.lines().find(|line| line.contains("error")).unwrap_or_default();
            Err(format!("{name}\t{target}\t{status:?}\t{message}"))
        }
    }
}

#[test]
#[ignore = "needs Debian's gcc-12-source"]
fn gcc_torture_tests_pass_or_are_listed() {
    let (mut tests, exceptions) = (tests(), exceptions());
    assert_eq!(tests.len(), 1592);
    fastrand::Rng::with_seed(1).shuffle(&mut tests);
    tests.truncate(common::sample_size(120));

    let mut surprises = Vec::new();
    for target in TARGETS {
        let results: Vec<_> = tests.par_iter().map(|test| run(test, target, &exceptions)).collect();
        println!(
            "{target}: {} of {} pass",
            results.iter().filter(|result| result == &&Ok(true)).count(),
            tests.len()
        );
        surprises.extend(results.into_iter().filter_map(Result::err));
    }
    surprises.sort();
    assert!(surprises.is_empty(), "these differ from the list:\n{}", surprises.join("\n"));
}
