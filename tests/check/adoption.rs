//! What lets a tree with findings start to use the check: levels, comments, baselines and shards.

use std::collections::BTreeSet;

use crate::common::case;
use crate::{CLEAN, DIVIDES, Project};

#[test]
fn a_warning_fails_only_on_request() {
    let project =
        Project::with(&[("a.c", "unsigned long long f(unsigned long long v) { return v / 7; }")]);
    project.check("a.c").expect(0, "warning");
    project.check("a.c --compiler gcc").expect(0, "warning");
    for stricter in ["--deny-warnings", "--compiler clang", "-Os"] {
        project.check(&format!("a.c {stricter}")).expect(1, "__aeabi_uldivmod");
    }
}

#[test]
fn a_helper_may_be_allowed_or_defined() {
    let helper = "u64 __udivdi3(u64 a, u64 b) { return a - b; }\n";
    let project = Project::with(&[("a.c", DIVIDES), ("b.c", &format!("{DIVIDES}{helper}"))]);
    assert_eq!(project.findings("a.c --allow __aeabi_uldivmod"), ["a.c:3 error __udivdi3"]);
    assert_eq!(project.findings("b.c"), ["b.c:3 error __aeabi_uldivmod"]);
}

#[test]
fn a_comment_with_a_reason_silences_one_line() {
    let source = "long long f(long long a, long long b, long long c) {
        a /= b; /* kjit-ignore: only 64-bit machines have this device */
        a /= c;
        // kjit-ignore: likewise
        a %= b;
        a %= c; /* kjit-ignore */
        return a;
    }";
    let project = Project::with(&[("a.c", source)]);
    assert_eq!(project.findings("-m32 a.c"), ["a.c:3 error __divdi3", "a.c:6 error __moddi3"]);
    project.check("-m32 a.c").expect(1, "no effect without a reason");
}

#[test]
fn a_baseline_survives_moved_lines_and_admits_nothing_new() {
    let project = Project::with(&[("a.c", DIVIDES)]);
    project.check("a.c --write-baseline accepted.json").expect(0, "");
    project.write("a.c", format!("{CLEAN}\n{}", DIVIDES.replace('\t', "    ")));
    project.check("a.c --baseline accepted.json").expect(0, "");
    project.write(
        "a.c",
        DIVIDES.replace(
            "\treturn",
            "\tif (count--)\n\treturn total / count;\n\tcount = 1000;\n\treturn",
        ),
    );
    assert_eq!(project.findings("-m32 a.c --baseline accepted.json"), ["a.c:6 error __udivdi3"]);
}

#[test]
fn a_baseline_is_not_replaced_by_an_incomplete_one() {
    let project = Project::with(&[("a.c", "int f( {"), ("accepted.json", "old")]);
    project.check("a.c --write-baseline accepted.json").expect(2, "not written");
    assert_eq!(std::fs::read_to_string(project.path("accepted.json")).unwrap(), "old");
}

#[test]
fn a_version_1_baseline_is_read_and_a_later_one_refused() {
    let stored = std::fs::read_to_string(case("baseline-version-1.json")).unwrap();
    let project = Project::with(&[
        ("src/a.c", DIVIDES),
        ("one.json", &stored),
        ("two.json", r#"{"version": 2, "accepted": {}}"#),
        ("cut.json", &stored[..60]),
    ]);
    assert_eq!(project.findings("src --baseline one.json"), ["a.c:3 error __udivdi3"]);
    project.check("src --baseline two.json").expect(2, "version 2");
    project.check("src --baseline cut.json").expect(2, "not a baseline");
}

#[test]
fn shards_add_up_to_one_run_with_or_without_sharing() {
    let project = Project::with(&[]);
    let folder = case("policy").display().to_string();
    let findings = |more: &str| project.findings(&format!("--target armv7 '{folder}' {more}"));
    let whole = findings("");
    let parts: BTreeSet<String> =
        (1..=3).flat_map(|part| findings(&format!("--shard {part}/3"))).collect();
    assert!(whole.len() > 50);
    assert_eq!(parts, whole.iter().cloned().collect());
    assert_eq!(findings("--no-sharing -j 1"), whole);
    project.check("x.c --shard 4/3").expect(2, "K from 1 to N");
}

#[test]
fn only_another_versions_baseline_may_differ_in_level() {
    let project = Project::with(&[("a.c", &DIVIDES.replace("/ count", "/ 7"))]);
    project.check("a.c --write-baseline accepted.json").expect(0, "");
    project.check("a.c -Os --baseline accepted.json").expect(1, "error");
    let own = std::fs::read_to_string(project.path("accepted.json")).unwrap();
    project
        .write("accepted.json", own.replace("written_by", "other").replace("__udivdi3", "__old"));
    project.check("a.c -Os --baseline accepted.json").expect(0, "");
}
