use kjit::Target;

use crate::common::{Outcome, case, kjit};

fn test(target: Target, file: &str, more: &[&str]) -> Outcome {
    kjit(
        &[&["test", "--target", target.name(), &format!("tests/cases/kunit/{file}")], more]
            .concat(),
    )
}

fn results(outcome: &Outcome) -> Vec<&str> {
    outcome
        .stdout
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with("ok") || line.starts_with("not ok"))
        .collect()
}

#[test]
fn every_way_that_a_case_ends_is_reported_alike_on_every_target() {
    for &target in Target::ALL {
        let outcome = test(target, "outcomes.c", &[]);
        expect_test::expect_file![case("kunit/outcomes.ktap")].assert_eq(&outcome.stdout);
        assert_eq!(outcome.status, Some(1));
    }
}

#[test]
fn the_built_in_headers_and_the_runtime_behave_as_the_kernel_does() {
    for &target in Target::ALL {
        let outcome = test(target, "portable.c", &[]);
        assert_eq!(
            (outcome.status, results(&outcome).len()),
            (Some(0), 10),
            "{target}: {outcome:#?}"
        );
    }
}

#[test]
fn a_time_out_fails_its_own_case() {
    for &target in Target::ALL {
        let outcome = test(target, "endless.c", &["--timeout", "0.3"]);
        assert_eq!(results(&outcome), ["not ok 1 spins", "ok 2 follows", "not ok 1 endless"]);
        assert!(outcome.stdout.contains("endless.c:4"), "{target}: {}", outcome.stdout);
    }
}

#[test]
fn a_filter_picks_cases() {
    let picked = test(Target::Armv7, "outcomes.c", &["--filter", "out*.?a*s"]);
    assert_eq!(results(&picked)[..2], ["ok 1 passes", "not ok 2 warns"]);
    let by_case = test(Target::Armv7, "portable.c", &["--filter", "lists"]);
    assert_eq!((by_case.status, results(&by_case)), (Some(0), vec!["ok 1 lists", "ok 1 portable"]));
}

#[test]
fn running_no_case_is_not_a_pass() {
    assert_eq!(test(Target::Armv7, "portable.c", &["--filter", "typo"]).status, Some(2));
    let without = kjit(&["test", "examples/partmap.c"]);
    assert_eq!(without.status, Some(2));
    assert!(without.stderr.contains("no KUnit suite"), "{}", without.stderr);
}
