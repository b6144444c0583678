//! The kernel's own suites and headers, unmodified.

use std::path::Path;
use std::process::Command;

use kjit::Target;

use crate::common::{Outcome, case, kernel_tree, kjit};

const SUITES: [&[&str]; 7] = [
    &["lib/math/rational-test.c", "lib/math/rational.c"],
    &["lib/math/tests/int_pow_kunit.c", "lib/math/int_pow.c"],
    &["lib/test_sort.c", "lib/sort.c"],
    &["lib/test_list_sort.c", "lib/list_sort.c"],
    &["lib/bitfield_kunit.c"],
    &["lib/siphash_kunit.c", "lib/siphash.c"],
    &["lib/list-test.c", "lib/klist.c"],
];

/// A relative path is in the tree. Any other file takes the flags of one that is.
fn test(target: Target, files: &[impl AsRef<Path>]) -> Outcome {
    let tree = kernel_tree(target);
    let in_tree = |file: &Path| tree.join("source").join(file).to_str().unwrap().to_owned();
    let (lender, files): (_, Vec<_>) = (
        in_tree(Path::new("lib/test_sort.c")),
        files.iter().map(|file| in_tree(file.as_ref())).collect(),
    );
    let options =
        ["test", "--timeout", "120", "-p", tree.to_str().unwrap(), "--flags-from", &lender];
    kjit(&options.into_iter().chain(files.iter().map(String::as_str)).collect::<Vec<_>>())
}

fn assert_passes(target: Target, files: &[impl AsRef<Path>]) {
    let outcome = test(target, files);
    assert!(
        outcome.status == Some(0) && outcome.stdout.contains("\n    ok 1 "),
        "{target}: {outcome:#?}"
    );
}

fn assert_only_the_named_fail(target: Target, outcome: &Outcome, cases: usize) {
    let is_result = |line: &&str| line.starts_with("    ok") || line.starts_with("    not");
    let results: Vec<_> = outcome.stdout.lines().filter(is_result).collect();
    assert_eq!(results.len(), cases, "{target}: {outcome:#?}");
    assert!(
        results.iter().all(|line| line.contains("not ok") == line.contains("fails_")),
        "{target}: {}",
        outcome.stdout
    );
}

#[test]
#[ignore = "needs the kernel trees"]
fn library_suites_pass_on_every_tree() {
    for &target in Target::ALL {
        SUITES.iter().for_each(|files| assert_passes(target, files));
    }
}

#[test]
#[ignore = "needs the kernel trees"]
fn the_calendar_suite_passes_natively() {
    for target in [Target::X86_64, Target::I686] {
        assert_passes(
            target,
            &["kernel/time/time_test.c", "kernel/time/timeconv.c", "lib/math/div64.c"],
        );
    }
}

#[test]
#[ignore = "needs the kernel trees"]
fn the_trees_primitives_run() {
    for &target in Target::ALL {
        assert_passes(target, &[case("kunit/portable.c")]);
        let outcome = test(target, &[case("kunit/primitives.c")]);
        assert_only_the_named_fail(target, &outcome, 10);
        for reason in [
            "`BUG` was reached",
            "a `WARN` fired: count is 3",
            "a `WARN` fired, in",
            "deadlock",
            "demo: error -EIO",
        ] {
            assert!(outcome.stdout.contains(reason), "{target}: {reason}: {}", outcome.stdout);
        }
    }
}

#[test]
#[ignore = "needs the kernel trees"]
fn pages_can_be_mapped_twice_and_into_user_space() {
    for target in [Target::X86_64, Target::I686, Target::Armv7] {
        let outcome = test(target, &[case("kunit/mappings.c")]);
        assert_only_the_named_fail(target, &outcome, 4);
        assert!(outcome.stdout.contains("use after free"), "{target}: {}", outcome.stdout);
    }
}

#[test]
#[ignore = "needs a kernel tree, and python3 for its kunit.py"]
fn a_broken_sort_fails_and_the_kernels_parser_reads_both_outcomes() {
    let folder = tempfile::tempdir().unwrap();
    let empty = folder.path().join("empty_sort.c");
    let code = "#include <linux/sort.h>\nvoid sort(void *base, size_t n, size_t size, cmp_func_t cmp, swap_func_t swap) {}\n";
    std::fs::write(&empty, code).unwrap();
    let good = test(Target::Armv7, SUITES[2]);
    let bad = test(Target::Armv7, &[Path::new("lib/test_sort.c"), &empty]);
    assert_eq!(bad.status, Some(1));
    assert!(
        bad.stdout.contains("not ok 1 test_sort") && bad.stdout.contains("FAILED at "),
        "{}",
        bad.stdout
    );
    assert!(bad.stdout.contains("lib/test_sort.c:"), "{}", bad.stdout);

    let every_outcome = std::fs::read_to_string(case("kunit/outcomes.ktap")).unwrap();
    let summaries = [
        (good.stdout, "Ran 1 tests: passed: 1"),
        (bad.stdout, "Ran 1 tests: failed: 1"),
        (every_outcome, "Ran 16 tests: passed: 6, failed: 9, skipped: 1\n"),
    ];
    for (ktap, summary) in summaries {
        let file = folder.path().join("results.ktap");
        std::fs::write(&file, ktap).unwrap();
        let parser = kernel_tree(Target::Armv7).join("source/tools/testing/kunit/kunit.py");
        let output =
            Command::new("python3").arg("-B").arg(parser).arg("parse").arg(file).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains(summary), "{text}");
    }
}
