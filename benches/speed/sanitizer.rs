//! What the checks cost: beside gcc's AddressSanitizer, and beside running a suite without them.

use std::collections::BTreeSet;
use std::path::Path;

use crate::code::{SUITES, compare, link};
use crate::kernel::tree;
use crate::process::{self, Result, command, kjit, race};

pub fn run(scratch: &Path) -> Result<()> {
    compare("ASan", &SUITES[..1], |workload| {
        let program = link("gcc", &["-fsanitize=address"], &workload.path, scratch.join("asan"))?;
        let gcc = command(program, &[&workload.rounds.to_string()]);
        let kjit = workload.under_kjit(&["--sanitize"], workload.rounds);
        let [gcc, kjit] = race(3, [(gcc, &workload.result), (kjit, &workload.result)])?;
        Ok((gcc.cpu, kjit.cpu, format!("   ({:.2} times as long)", kjit.cpu / gcc.cpu)))
    })?;

    let tree = tree("x86_64")?;
    let test = |arguments: &[&str]| process::run(kjit(&["test", "-p"]).arg(&tree).args(arguments));
    let listed = test(&["--list", "--no-sanitize"])?.stdout;
    let files: BTreeSet<_> =
        listed.lines().filter_map(|line| Some(line.split_once(": ")?.0)).collect();
    let mut ratios = Vec::new();
    for file in files {
        let unchecked = test(&[file, "--no-sanitize"])?;
        if unchecked.status == Some(0) {
            let checked = test(&[file])?;
            if checked.status != Some(0) {
                println!("  fails only with the checks: {file}");
            }
            ratios.push(checked.cpu / unchecked.cpu);
        }
    }
    ratios.sort_by(f64::total_cmp);
    let (median, worst) =
        ratios.get(ratios.len() / 2).zip(ratios.last()).ok_or("no suite passes")?;
    println!(
        "{} suites: the median takes {median:.2} times as long, the worst {worst:.1}",
        ratios.len()
    );
    Ok(())
}
