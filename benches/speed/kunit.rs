//! `kjit test` from command to verdict: on every suite of a tree, and beside `kunit.py`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::Command;

use crate::kernel::tree;
use crate::process::{Result, command, kjit, run, succeed};

const SUITE: &str = "lib/test_sort.c";
const EDITED: &str = "lib/sort.c";

fn test(tree: &Path, cache: &Path) -> Command {
    let mut test = kjit(&["test", "-p"]);
    test.arg(tree).env("KJIT_CACHE", cache);
    test
}

/// Each suite file named alone, with the default checks.
pub fn suites(scratch: &Path) -> Result<()> {
    let tree = tree("x86_64")?;
    let first = succeed(test(&tree, scratch).arg(SUITE))?;
    let listed = run(test(&tree, scratch).arg("--list"))?.stdout;
    let files: BTreeSet<_> = listed.lines().filter_map(|line| line.split(": ").next()).collect();
    let mut times = Vec::new();
    for file in files {
        let verdict = run(test(&tree, scratch).arg(file))?;
        if !matches!(verdict.status, Some(0 | 1)) {
            return Err(format!("{file} gave no verdict:\n{}", verdict.stderr).into());
        }
        times.push(verdict.wall);
    }
    times.sort_by(f64::total_cmp);
    let slowest = times.last().ok_or("the tree has no suite")?;
    println!("{} suite files                     seconds", times.len());
    println!("  the first, which makes the index {:7.2}", first.wall);
    println!("  the median                       {:7.2}", times[times.len() / 2]);
    println!("  the slowest                      {slowest:7.2}");
    Ok(())
}

/// Builds a user-mode kernel once, which takes minutes, and then times both after a one-line edit.
pub fn beside_kunit_py(scratch: &Path) -> Result<()> {
    let (source, build) = (scratch.join("linux"), scratch.join("build"));
    succeed(
        command("cp", &["-a"]).arg(tree("x86_64")?.join("source").canonicalize()?).arg(&source),
    )?;
    let mut peer = command("python3", &["tools/testing/kunit/kunit.py", "run", "lib_sort"]);
    peer.arg("--build_dir").arg(&build).current_dir(&source);
    let mut own = test(&build, scratch);
    succeed(&mut peer).and_then(|_| succeed(own.arg(SUITE)))?;

    let mut edited = std::fs::OpenOptions::new().append(true).open(source.join(EDITED))?;
    writeln!(edited, "/* An edit. */")?;
    println!("{SUITE} after an edit      wall s    CPU s");
    for (name, command) in [("kunit.py run", &mut peer), ("kjit test", &mut own)] {
        let verdict = succeed(command)?;
        println!("  {name:<28} {:8.2} {:8.2}", verdict.wall, verdict.cpu);
    }
    Ok(())
}
