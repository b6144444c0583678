//! Each line of `tests/cases/bugs` that is marked `BUG` fails one case, and nothing else fails.

use std::path::{Path, PathBuf};

use kjit::Target;
use rayon::prelude::*;

use crate::common;

/// The line of each mark, and the words that its report must have.
fn marks(file: &Path) -> Vec<(usize, String)> {
    let text = std::fs::read_to_string(file).unwrap();
    let mark = |(line, text): (usize, &str)| {
        let words = text.split_once("/* BUG")?.1.trim_end_matches("*/");
        Some((line, words.trim_matches([':', ' ']).to_owned()))
    };
    (1..).zip(text.lines()).filter_map(mark).collect()
}

fn check(file: &Path, options: &[&str]) {
    let run = |more: &[&str]| {
        let outcome = common::kjit(&[&["test", file.to_str().unwrap()], options, more].concat());
        let all = format!(
            "{} {options:?} {more:?}:\n{}{}",
            file.display(),
            outcome.stdout,
            outcome.stderr
        );
        (outcome.status, all)
    };
    let (status, output) = run(&["-DFIXED"]);
    assert_eq!(status, Some(0), "{output}");
    let marks = marks(file);
    if marks.is_empty() {
        return;
    }
    let (status, output) = run(&[]);
    let lines: Vec<&str> = output.lines().collect();
    let reports: Vec<_> = lines.windows(2).filter(|pair| pair[0].contains(": error: ")).collect();
    let failed = lines.iter().filter(|line| line.starts_with("    not ok")).count();
    assert_eq!((status, failed, reports.len()), (Some(1), marks.len(), marks.len()), "{output}");
    for (line, words) in marks {
        let place = format!("{}:{line}:", file.display());
        let is_reported =
            reports.iter().any(|pair| pair[0].contains(&words) && pair[1].contains(&place));
        assert!(is_reported, "no `{words}` at line {line} of {output}");
    }
}

/// Whether it needs headers that are not built in.
fn needs_tree(file: &Path) -> bool {
    file.starts_with(common::case("bugs/tree"))
}

fn files() -> Vec<PathBuf> {
    common::c_files(&common::case("bugs")).into_iter().filter(|it| common::is_chosen(it)).collect()
}

#[test]
fn each_bug_is_caught_on_its_line() {
    files().par_iter().filter(|file| !needs_tree(file)).for_each(|file| {
        for target in Target::ALL {
            check(file, &["--target", &target.to_string()]);
        }
        check(file, &["-O0"]);
    });
}

/// A file that needs no tree takes `KJIT_SAMPLE` of them, in rotation.
#[test]
#[ignore = "needs the kernel trees"]
fn each_bug_is_caught_with_the_kernels_own_headers() {
    const TREES: [&str; 5] =
        ["6.12-x86_64", "6.12-armv7", "6.12-i686", "6.12-armv4t", "newest-x86_64"];
    files().par_iter().enumerate().for_each(|(index, file)| {
        let count = if needs_tree(file) { TREES.len() } else { common::sample_size(1) };
        for name in TREES.iter().cycle().skip(index).take(count.min(TREES.len())) {
            let tree = common::named_kernel_tree(name);
            check(file, &["-p", tree.to_str().unwrap(), "--flags-from", "lib/sort.c"]);
        }
    });
}

/// Its last case deletes the entries of one key, and then compares the bucket that they were in.
#[test]
#[ignore = "needs the kernel trees"]
fn the_kernels_hashtable_suite_has_a_real_bug_and_its_stackinit_suite_none() {
    let tree = common::kernel_tree(Target::X86_64);
    let test = |file| common::kjit(&["test", "-p", tree.to_str().unwrap(), file]);
    let output = test("lib/hashtable_test.c").stdout;
    assert!(
        output.contains("uninitialised") && output.contains("buckets[0] == buckets[1]"),
        "{output}"
    );
    assert_eq!(output.matches("    not ok").count(), 1, "{output}");
    assert_eq!(test("lib/stackinit_kunit.c").status, Some(0));
}
