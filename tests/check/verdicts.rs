//! The models against what real compilers did.
//!
//! `cases/policy` has a file for each case. `cases/verdicts` has a line for each, which ends with
//! the builds that need a helper on armv7, as `tools/measure-compilers` writes them. Those that the
//! models miss follow, with the names of the limits in `docs/models.md` that say why:
//!
//! ```c
//! u64 f(u64 a) { ... } // fails: gcc-12:0g12sz clang-14:0; missed clang-14:0 (unoptimised code)
//! ```

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use kjit::{Check, Compiler, Report, Rule, Severity, Target};

use crate::common::{self, table};

const LEVELS: &str = "0g12sz";

fn run(check: Check, path: &Path) -> Report {
    let report = check.file(path).run().unwrap();
    assert!(report.failed.is_empty(), "{:#?}", report.failed);
    report
}

#[test]
fn every_policy_case_gets_its_verdict_on_its_line() {
    let folder = common::case("policy");
    let rows = table(&folder.join("expected.tsv"));
    let mut wrong = Vec::new();
    for target in [Target::Armv4t, Target::Armv7, Target::I686] {
        let report = run(Check::new().target(target), &folder);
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

/// Each is a compiler and a level: `("clang-19", 's')`.
type Builds = BTreeSet<(String, char)>;

fn builds(text: &str) -> Builds {
    let compilers = text.split(' ').filter_map(|word| word.split_once(':'));
    compilers.flat_map(|(name, levels)| levels.chars().map(move |at| (name.into(), at))).collect()
}

struct Case {
    line: u32,
    code: String,
    failing: Builds,
    missed: Builds,
    limits: Vec<String>,
}

struct CaseFile {
    path: PathBuf,
    flags: Vec<String>,
    cases: Vec<Case>,
}

impl CaseFile {
    fn all() -> impl Iterator<Item = CaseFile> {
        common::c_files(&common::case("verdicts")).into_iter().map(CaseFile::read)
    }

    fn read(path: PathBuf) -> CaseFile {
        let case = |(text, line): (&str, u32)| {
            let (code, verdict) = text.split_once(" // fails:")?;
            let (failing, missed) = verdict.split_once("; missed").unwrap_or((verdict, ""));
            let limits = missed.split_once('(').map_or("", |(_, rest)| rest.trim_end_matches(')'));
            let limits = limits.split_terminator(", ").map(String::from).collect();
            let (failing, missed) = (builds(failing), builds(missed));
            Some(Case { line, code: code.into(), failing, missed, limits })
        };
        let text = std::fs::read_to_string(&path).unwrap();
        let flags = text.lines().filter_map(|line| line.strip_prefix("// flags: "));
        let flags = flags.flat_map(str::split_whitespace).map(String::from).collect();
        let cases: Vec<Case> = text.lines().zip(1..).filter_map(case).collect();
        assert!(!cases.is_empty());
        CaseFile { path, flags, cases }
    }

    fn check(&self, compiler: Compiler, level: char) -> Report {
        let check = Check::new().target(Target::Armv7).compiler(compiler).flags(&self.flags);
        run(check.flags([format!("-O{level}")]), &self.path)
    }
}

/// Runs `compare` on each file, in parallel, and fails with all that it finds wrong.
fn for_each_file(compare: impl Fn(&CaseFile) -> Vec<(&Case, String)> + Sync) {
    let wrong_in = |file: CaseFile| {
        let name = file.path.file_name().unwrap().display();
        let describe =
            |(case, how): (&Case, _)| format!("{name}:{}: {how}: {}\n", case.line, case.code);
        compare(&file).into_iter().map(describe).collect::<String>()
    };
    let wrong: String = std::thread::scope(|scope| {
        let threads: Vec<_> = CaseFile::all().map(|file| scope.spawn(|| wrong_in(file))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(wrong.is_empty(), "\n{wrong}");
}

/// `check` simplifies a whole file only once it has found something in the part that it suspects.
#[test]
fn a_case_alone_is_judged_as_it_is_among_others() {
    for_each_file(|file| {
        let together = file.check(Compiler::Any, '2');
        let builds_on = |report: &Report, line| -> BTreeSet<_> {
            let own = report.findings.iter().filter(|finding| finding.location.line == line);
            own.flat_map(|finding| finding.fails_with.clone()).collect()
        };
        let text = std::fs::read_to_string(&file.path).unwrap();
        let prelude: Vec<&str> = text.lines().filter(|line| !line.contains(" // fails:")).collect();
        let differs = |case: &&Case| {
            let folder = format!("-I{}", common::case("verdicts").display());
            let check =
                Check::new().target(Target::Armv7).flags(&file.flags).flags(["-O2", &folder]);
            let text = format!("{}\n#line {}\n{}\n", prelude.join("\n"), case.line, case.code);
            let alone = check.source("alone.c", text).run().unwrap();
            assert_eq!(alone.checked, 1, "{}", case.code);
            builds_on(&alone, case.line) != builds_on(&together, case.line)
        };
        file.cases.iter().filter(differs).map(|case| (case, "differs alone".into())).collect()
    });
}

#[test]
fn each_build_is_said_to_fail_only_if_it_does_and_each_miss_is_recorded() {
    for_each_file(|file| {
        let reports: Vec<_> =
            LEVELS.chars().map(|at| (at, file.check(Compiler::Any, at))).collect();
        let compare = |case: &Case| {
            let mut said = Builds::new();
            for (level, report) in &reports {
                let own = report.findings.iter().filter(|found| found.location.line == case.line);
                let failing = own.flat_map(|finding| &finding.fails_with);
                said.extend(failing.map(|compiler| (compiler.clone(), *level)));
            }
            let list = |builds: Builds| -> String {
                builds.iter().map(|(compiler, level)| format!(" {compiler}:{level}")).collect()
            };
            let (alarms, missed) = (&said - &case.failing, &case.failing - &said);
            (!alarms.is_empty() || missed != case.missed)
                .then(|| format!("false alarms [{}], misses [{}]", list(alarms), list(missed)))
        };
        file.cases.iter().filter_map(|case| Some((case, compare(case)?))).collect()
    });
}

#[test]
fn each_miss_is_a_documented_limit() {
    let page = std::fs::read_to_string(common::repository().join("docs/models.md")).unwrap();
    let is_documented = |limit: &String| page.contains(&format!("\n| {limit} |"));
    for_each_file(|file| {
        let unexplained = file.cases.iter().filter(|case| {
            case.limits.is_empty() != case.missed.is_empty()
                || !case.limits.iter().all(is_documented)
        });
        unexplained.map(|case| (case, format!("the limits are {:?}", case.limits))).collect()
    });
}

#[test]
fn levels_follow_the_compilers_that_are_asked_about() {
    type IsError = fn(&dyn Fn(&str) -> bool) -> bool;
    let choices: [(Compiler, IsError); 5] = [
        (Compiler::Any, |fails| {
            ["gcc-12", "clang-14", "clang-19", "clang-22"].map(fails) == [true; 4]
        }),
        (Compiler::Gcc, |fails| fails("gcc-12")),
        (Compiler::Clang, |fails| fails("clang-14") || fails("clang-19") || fails("clang-22")),
        (Compiler::ClangVersion(19), |fails| fails("clang-19")),
        (Compiler::ClangVersion(16), |fails| fails("clang-14") && fails("clang-19")),
    ];
    let file = CaseFile::read(common::case("verdicts/rules.c"));
    for (compiler, is_error) in choices {
        let report = file.check(compiler, '2');
        for case in &file.cases {
            let found = &case.failing - &case.missed;
            let own = report.findings.iter().filter(|found| found.location.line == case.line);
            let fails = |compiler: &str| found.contains(&(compiler.into(), '2'));
            let is_float = own.clone().any(|finding| finding.rule == Rule::Float);
            let expected = match () {
                _ if is_error(&fails) || (is_float && compiler == Compiler::Any) => {
                    Some(Severity::Error)
                }
                _ => found.iter().any(|(_, at)| "2s".contains(*at)).then_some(Severity::Warning),
            };
            let level = own.map(|finding| finding.level).max();
            assert_eq!(level, expected, "{compiler:?}: {}", case.code);
        }
    }
}

#[test]
#[ignore = "needs python3, gcc 12 for each target, clang-14, clang-19 and clang-22"]
fn the_real_compilers_still_give_the_recorded_verdicts() {
    let mut tool = Command::new(common::repository().join("tools/measure-compilers"));
    tool.arg("--check");
    // By default, the cases and one column. A wider sample measures every column again.
    tool.args((common::sample_size(1) == 1).then_some("armv7"));
    assert!(tool.status().unwrap().success());
}

#[test]
#[ignore = "needs python3, gcc 12 for each target, clang-14, clang-19 and clang-22"]
fn random_programs_get_the_real_compilers_verdicts() {
    let mut tool = Command::new(common::repository().join("tools/random-verdicts"));
    tool.args(["--count", &common::sample_size(140).to_string(), "--kjit"]);
    assert!(tool.arg(common::command().get_program()).status().unwrap().success());
}

#[test]
#[ignore = "needs each target's gcc"]
fn each_targets_objects_get_the_verdicts_of_their_source() {
    let source = common::case("verdicts/objects.in");
    let scratch = tempfile::tempdir().unwrap();
    for row in kjit_midend::target::Target::all() {
        let (object, mut words) = (scratch.path().join("case.o"), row.gcc.split(' '));
        let mut gcc = Command::new(words.next().unwrap());
        gcc.args(words).args(["-O2", "-g", "-fno-pic", "-xc", "-c"]).arg(&source);
        assert!(gcc.arg("-o").arg(&object).status().unwrap().success());
        let check = Check::new().target(row.name().parse().unwrap()).compiler(Compiler::Gcc);
        let [written, compiled] = [&source, &object].map(|path| {
            let findings = run(check.clone(), path).findings.into_iter();
            Vec::from_iter(findings.map(|it| (it.location.line, it.rule, it.symbol, it.function)))
        });
        assert_eq!(written.len(), 3, "{row}: {written:?}");
        assert_eq!(written, compiled, "{row}");
    }
}
