//! Counts of lines, functions and branches.

use std::collections::BTreeMap;
use std::process::Command;

use kjit::{Coverage, Result, Target};

use crate::common::{self, Outcome};

const SIGNS: &str = "static int sign(int x)
{
	if (x < 0)
		return -1;
	return x > 0;
}

int unused(void) { return 0; }

int total(int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++)
		sum += sign(i);
	return sum;
}
";

#[test]
fn the_counts_are_the_sources_on_every_target_and_with_the_checks() -> Result<()> {
    for &target in Target::ALL {
        let jit = common::jit(target).source("signs.c", SIGNS).coverage();
        for jit in [jit.clone(), jit.sanitize()] {
            let module = jit.build()?;
            assert_eq!(module.call::<i32>("total", (3,))?, 2);
            let coverage = module.coverage().unwrap();
            let lines = [
                (1, 3),
                (3, 3),
                (4, 0),
                (5, 3),
                (8, 0),
                (10, 1),
                (12, 1),
                (14, 4),
                (15, 3),
                (16, 1),
            ];
            assert_eq!(coverage.lines("signs.c").collect::<Vec<_>>(), lines, "{target}");
            let summary = "signs.c: 8 of 10 lines (80%), 2 of 3 functions, 3 of 4 branches\n";
            assert_eq!(coverage.to_string(), summary);
        }
    }
    Ok(())
}

#[test]
fn the_counts_of_two_runs_add_up() -> Result<()> {
    let module = common::jit(Target::Armv7).source("signs.c", SIGNS).coverage().build()?;
    module.call::<i32>("total", (3,))?;
    let (once, mut sum) = (module.coverage().unwrap().to_lcov(), Coverage::default());
    sum.add_lcov(&once);
    sum.add_lcov(&once);
    module.call::<i32>("total", (3,))?;
    assert_eq!(sum.to_lcov(), module.coverage().unwrap().to_lcov());
    Ok(())
}

fn succeed(command: &mut Command) -> String {
    let outcome = Outcome::of(command, "");
    assert_eq!(outcome.status, Some(0), "{command:?}: {}", outcome.stderr);
    outcome.stdout
}

#[test]
#[ignore = "needs gcc, gcov and lcov"]
fn each_line_of_the_workloads_has_gcovs_count_and_genhtml_reads_the_file() {
    let (folder, scratch) = (common::case("workloads"), tempfile::tempdir().unwrap());
    let driver = folder.join("main.c");
    let tool = |name: &str| {
        let mut command = Command::new(name);
        command.current_dir(&scratch);
        command
    };
    let mut all = Coverage::default();
    for workload in common::c_files(&folder).iter().filter(|&file| *file != driver) {
        let name = workload.file_stem().unwrap().to_str().unwrap();
        succeed(tool("gcc").args(["-w", "--coverage", "-o", name]).arg(workload).arg(&driver));
        succeed(&mut Command::new(scratch.path().join(name)));
        let report = succeed(tool("gcov").args(["-j", "-t", &format!("{name}-{name}.gcda")]));
        let report: serde_json::Value = serde_json::from_str(&report).unwrap();

        let (info, mut own) = (scratch.path().join("one.info"), Coverage::default());
        let mut kjit = common::command();
        succeed(
            kjit.args(["run", "--coverage"])
                .arg(&info)
                .arg(workload)
                .args(["--call", "bench", "--", "1"]),
        );
        let text = std::fs::read_to_string(info).unwrap();
        own.add_lcov(&text);
        all.add_lcov(&text);
        for file in report["files"].as_array().unwrap() {
            let count = |line: &serde_json::Value| {
                (line["line_number"].as_u64().unwrap() as u32, line["count"].as_u64().unwrap())
            };
            let expected: BTreeMap<_, _> =
                file["lines"].as_array().unwrap().iter().map(count).collect();
            let path = file["file"].as_str().unwrap();
            assert_eq!(own.lines(path).collect::<BTreeMap<_, _>>(), expected, "{path}");
        }
    }
    std::fs::write(scratch.path().join("all.info"), all.to_lcov()).unwrap();
    succeed(tool("genhtml").args(["--branch-coverage", "all.info", "-o", "html"]));
    assert!(scratch.path().join("html/index.html").exists());
}

#[test]
#[ignore = "needs the kernel trees"]
fn a_run_of_many_suites_counts_the_code_that_they_link() {
    let (tree, info) =
        (common::kernel_tree(Target::X86_64), tempfile::NamedTempFile::new().unwrap());
    let mut kjit = common::command();
    succeed(kjit.args(["test", "lib/math", "-p"]).arg(tree).arg("--coverage").arg(info.path()));
    let mut coverage = Coverage::default();
    coverage.add_lcov(&std::fs::read_to_string(info).unwrap());
    for name in ["lib/math/rational.c", "lib/math/int_pow.c"] {
        let file = coverage.files().find(|file| file.ends_with(name)).expect(name);
        assert!(coverage.lines(file).filter(|&(_, count)| count > 0).count() > 5, "{coverage}");
    }
}
