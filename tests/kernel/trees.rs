//! Every KUnit suite file of a tree, named alone, passes or has a row in `kunit/trees.tsv`.
//!
//! | `outcome` | Meaning |
//! |---|---|
//! | `lacks` | Some cases stop for want of something, and none fails |
//! | `bug` | A sanitizer finds a fault that a kernel does not notice. Without them no case fails |
//! | `fails` | A case fails without the sanitizers too |
//! | `skips` | The tree's configuration makes it skip every case |
//! | `absent` | The tree's configuration leaves the suite out of the file |
//!
//! The output must hold the row's `prints`. `KJIT_SAMPLE=1000` runs every file.

use std::path::Path;

use rayon::prelude::*;

use crate::common::{Outcome, case, kjit, named_kernel_tree, sample_size, table};

/// Parts of the names of the files that take many seconds, which the default sample leaves out.
const LONG: &[&str] = &[
    "bo_validate",
    "dev_addr",
    "fence-chain",
    "memcpy",
    "misc_minor",
    "rtc",
    "scheduler",
    "time_test",
    "vc4",
];

/// From the top of the source. A file may have its suite in another that it includes.
fn suite_files(tree: &str) -> Vec<String> {
    let tree = named_kernel_tree(tree);
    let source = tree.join("source").canonicalize().unwrap();
    let database = std::fs::read(tree.join("compile_commands.json")).unwrap();
    let entries: Vec<serde_json::Value> = serde_json::from_slice(&database).unwrap();
    fn registers(file: &Path) -> bool {
        let text = std::fs::read(file).unwrap_or_default();
        String::from_utf8_lossy(&text).lines().any(|line| {
            let included = line.strip_prefix("#include \"").and_then(|it| it.strip_suffix(".c\""));
            let beside = included.map(|name| file.with_file_name(format!("{name}.c")));
            line.starts_with("kunit_test_") || beside.is_some_and(|it| it != file && registers(&it))
        })
    }
    let files = entries.iter().map(|entry| Path::new(entry["file"].as_str().unwrap()));
    let name = |file: &Path| file.strip_prefix(&source).unwrap().display().to_string();
    files.filter(|file| registers(file)).map(name).collect()
}

fn rows(tree: &str) -> Vec<Vec<String>> {
    let mut rows = table(&case("kunit/trees.tsv"));
    rows.retain(|row| row[0].split(' ').any(|name| name == tree));
    rows
}

fn mismatch(tree: &str, file: &str, rows: &[Vec<String>]) -> Option<String> {
    let folder = named_kernel_tree(tree);
    let path = folder.join("source").join(file);
    let words = ["test", "-p", folder.to_str().unwrap(), path.to_str().unwrap()];
    let outcome = kjit(&words);
    let has = |outcome: &Outcome, start, directive| {
        let mut results = outcome.stdout.lines().filter(|line| line.starts_with("    "));
        results.any(|line| line.trim_start().starts_with(start) && !line.contains(directive))
    };
    let fails = |outcome: &Outcome| {
        !matches!(outcome.status, Some(0 | 1)) || has(outcome, "not ok ", "# ERROR kjit lacks")
    };
    let seen = match outcome.status {
        Some(0) if has(&outcome, "ok ", "# SKIP") => "passes",
        Some(0) => "skips",
        Some(1) if !fails(&outcome) => "lacks",
        Some(1) if !fails(&kjit(&[&words[..], &["--no-sanitize"]].concat())) => "bug",
        Some(2) if outcome.stderr.contains("no KUnit suite") => "absent",
        _ => "fails",
    };
    let row = rows.iter().find(|row| row[1] == file);
    let (wanted, prints) = row.map_or(("passes", ""), |row| (&row[2], &row[3]));
    let holds = seen == wanted && (outcome.stdout + &outcome.stderr).contains(prints);
    (!holds).then(|| format!("{tree}: {file} {seen}, but the table says: {wanted} {prints}"))
}

/// Runs a sample of the files that pass, and of the others.
fn assert_as_in_the_table(tree: &str, files: &[String]) {
    let (rows, mut random) = (rows(tree), fastrand::Rng::with_seed(1));
    let is_long = |file: &&String| LONG.iter().any(|it| file.contains(it));
    let files = files.iter().filter(|file| sample_size(0) > 0 || !is_long(file));
    let (others, passing): (Vec<_>, Vec<_>) =
        files.partition(|&file| rows.iter().any(|row| row[1] == *file));
    let mut sample = random.choose_multiple(passing, sample_size(3));
    sample.extend(random.choose_multiple(others, sample_size(1)));
    let wrong: Vec<_> = sample.par_iter().filter_map(|file| mismatch(tree, file, &rows)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs the kernel trees"]
fn most_suites_pass_and_the_table_explains_the_others() {
    for (tree, percent) in [("6.12-x86_64", 80), ("6.12-armv7", 70), ("newest-x86_64", 70)] {
        let (files, rows) = (suite_files(tree), rows(tree));
        rows.iter().for_each(|row| assert!(files.contains(&row[1]), "{tree} has no {}", row[1]));
        let passing = files.len() - rows.len();
        let all = files.len() - rows.iter().filter(|row| row[2] == "absent").count();
        assert!(100 * passing >= percent * all, "{tree}: {passing} of {all}");
        assert_as_in_the_table(tree, &files);
    }
}

#[test]
#[ignore = "needs the kernel trees"]
fn what_passes_on_the_older_arm_kernel_passes_on_the_newest() {
    // Many have moved, and have gained or lost a word such as `test`.
    let subject = |file: &str| {
        let words = file.rsplit('/').next().unwrap_or(file).split(['_', '-', '.']);
        Vec::from_iter(words.filter(|word| !["test", "kunit"].contains(word)).map(String::from))
    };
    let (mut old, others) = (suite_files("6.12-armv7"), rows("6.12-armv7"));
    old.retain(|file| others.iter().all(|row| row[1] != *file));
    let mut files = suite_files("newest-armv7");
    files.retain(|file| old.iter().any(|known| subject(known) == subject(file)));
    assert!(files.len() > 50, "{files:?}");
    assert_as_in_the_table("newest-armv7", &files);
}

#[test]
#[ignore = "needs the kernel trees"]
fn suites_pass_on_linux_6_1() {
    for file in ["lib/list-test.c", "lib/math/rational-test.c", "lib/kunit/kunit-example-test.c"] {
        assert_eq!(mismatch("6.1-x86_64", file, &[]), None);
    }
}

/// As a distribution hardens its allocator, and as a developer turns on lockdep.
#[test]
#[ignore = "needs the newest x86_64 and armv7 trees"]
fn a_suite_passes_with_partitioned_caches_and_the_kernels_own_checkers() {
    let always = "KMALLOC_PARTITION_CACHES KMALLOC_PARTITION_RANDOM LOCKDEP DEBUG_LOCK_ALLOC";
    for (tree, more) in [("newest-x86_64", "SLAB_BUCKETS"), ("newest-armv7", "DEBUG_SPINLOCK")] {
        let tree = named_kernel_tree(tree);
        let mut test = crate::common::command();
        test.args(["test", "-p"]).arg(&tree);
        test.args(
            ["list-test.c", "kfifo_kunit.c"].map(|it| tree.join("source/lib/tests").join(it)),
        );
        test.args(always.split(' ').chain([more]).map(|option| format!("-DCONFIG_{option}")));
        let outcome = Outcome::of(&mut test, "");
        assert!(outcome.status == Some(0) && outcome.stdout.contains("ok 4 kfifo"), "{outcome:#?}");
    }
}

#[test]
#[ignore = "needs the x86_64 and armv7 trees of 6.12 and the newest"]
fn locks_and_drivers_work_in_real_time_and_paravirtual_kernels() {
    let trees = ["6.12-x86_64", "newest-x86_64", "6.12-armv7", "newest-armv7"];
    let runs = trees.map(|tree| (tree, "-DCONFIG_PREEMPT_RT")).into_iter();
    let runs = runs.chain(trees[..2].iter().map(|&tree| (tree, "-DCONFIG_PARAVIRT_XXL")));
    for (tree, option) in runs {
        let mut test = crate::common::command();
        test.args(["test", option, "-DCONFIG_DEBUG_VM", "--flags-from", "lib/sort.c", "-p"]);
        test.arg(named_kernel_tree(tree)).arg(case("kunit/configurations.c"));
        let outcome = Outcome::of(&mut test, "");
        assert!(outcome.status == Some(0) && outcome.stdout.contains("ok 11 "), "{outcome:#?}");
    }
}
