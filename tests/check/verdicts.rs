//! The models against what real compilers did.
//!
//! `cases/policy` has a file for each case. `cases/verdicts` has a line for each, which ends with
//! the builds that need a helper on armv7; one that ends in `(differs)` records a case that the
//! models are known to get wrong.

use std::collections::BTreeSet;
use std::path::Path;

use kjit::{Check, Compiler, Report, Severity, Target};

use crate::Project;
use crate::common::{self, table};

const BUILDS: [&str; 6] =
    ["gcc-O2", "gcc-Os", "clang14-O2", "clang14-Os", "clang19-O2", "clang19-Os"];

fn run(path: &Path, target: Target, compiler: Compiler) -> Report {
    let report = Check::new().target(target).compiler(compiler).file(path).run().unwrap();
    assert!(report.failed.is_empty(), "{:#?}", report.failed);
    report
}

#[test]
fn every_policy_case_gets_its_verdict_on_its_line() {
    let folder = common::case("policy");
    let rows = table(&folder.join("expected.tsv"));
    let mut wrong = Vec::new();
    for target in [Target::Armv4t, Target::Armv7, Target::I686] {
        let report = run(&folder, target, Compiler::Any);
        for row in rows.iter().filter(|row| row[1] == target.name()) {
            let findings =
                report.findings.iter().filter(|finding| finding.checked_file.ends_with(&row[0]));
            let found: BTreeSet<_> = findings
                .map(|finding| (finding.level, finding.location.line.to_string()))
                .collect();
            let levels: &[Severity] = match &*row[2] {
                "error" => &[Severity::Error],
                "warning" => &[Severity::Warning],
                "either" => &[Severity::Error, Severity::Warning],
                _ => &[],
            };
            let is_expected =
                |(level, line): &(_, String)| levels.contains(level) && *line == row[3];
            if found.is_empty() != levels.is_empty() || !found.iter().all(is_expected) {
                wrong.push(format!("{row:?}: {found:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

struct Case {
    line: u32,
    code: String,
    failing: Vec<String>,
    differs: bool,
}

fn verdict_files() -> impl Iterator<Item = (std::path::PathBuf, Vec<Case>)> {
    common::c_files(&common::case("verdicts")).into_iter().map(|path| {
        let case = |(text, line): (&str, u32)| {
            let (code, verdict) = text.split_once(" // fails:")?;
            let failing =
                verdict.split(' ').filter(|word| BUILDS.contains(word)).map(String::from).collect();
            Some(Case { line, code: code.into(), failing, differs: verdict.ends_with("(differs)") })
        };
        let cases: Vec<Case> =
            std::fs::read_to_string(&path).unwrap().lines().zip(1..).filter_map(case).collect();
        assert!(!cases.is_empty());
        (path, cases)
    })
}

#[test]
fn levels_follow_the_builds_that_fail() {
    let mut wrong = Vec::new();
    for (path, cases) in verdict_files() {
        let [for_any, for_gcc] =
            [Compiler::Any, Compiler::Gcc].map(|compiler| run(&path, Target::Armv7, compiler));
        for case in cases {
            let level = |report: &Report| {
                report
                    .findings
                    .iter()
                    .filter(|finding| finding.location.line == case.line)
                    .map(|found| found.level)
                    .max()
            };
            let fails = |build: &str| case.failing.iter().any(|failing| failing == build);
            let fits = match level(&for_any) {
                Some(Severity::Error) => fails("gcc-O2"),
                Some(_) => {
                    !case.failing.is_empty()
                        && !["gcc-O2", "clang14-O2", "clang19-O2"].into_iter().all(fails)
                }
                None => case.failing.is_empty(),
            };
            let agrees = fits && (level(&for_gcc) == Some(Severity::Error)) == fails("gcc-O2");
            if agrees == case.differs {
                wrong.push(format!(
                    "{}:{}: {:?} for {}",
                    path.display(),
                    case.line,
                    level(&for_any),
                    case.code
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs gcc 12 for ARM, clang-14 and clang-19"]
fn the_real_compilers_still_give_the_recorded_verdicts() {
    let flags = "-march=armv7-a -marm -mfloat-abi=soft -mabi=aapcs-linux -std=gnu11 -ffreestanding -fno-strict-overflow \
        -fno-strict-aliasing -fno-pic -w -c -o case.o";
    let project = Project::with(&[]);
    for (path, cases) in verdict_files() {
        for build in BUILDS {
            let (compiler, own_flags) = match build.split('-').next() {
                Some("gcc") => ("arm-linux-gnueabi-gcc-12", "-fno-ipa-icf"),
                Some("clang14") => ("clang-14", "--target=arm-linux-gnueabi -meabi gnu"),
                _ => ("clang-19", "--target=arm-linux-gnueabi -meabi gnu"),
            };
            let level = &build[build.len() - 3..];
            project
                .run(compiler, &format!("{own_flags} {flags} {level} '{}'", path.display()))
                .expect(0, "");
            // Each function's name ends in the number of its line.
            let findings = Check::new().file(project.path("case.o")).run().unwrap().findings;
            let line = |name: &str| {
                name.split('.').next()?.trim_start_matches(char::is_alphabetic).parse().ok()
            };
            let measured: BTreeSet<u32> =
                findings.iter().filter_map(|finding| line(&finding.function)).collect();
            let recorded =
                cases.iter().filter(|case| case.failing.iter().any(|failing| failing == build));
            assert_eq!(
                measured,
                recorded.map(|case| case.line).collect(),
                "{build} {}",
                path.display()
            );
        }
    }
}
