//! `kjit check` beside sparse and gcc, on the kernel trees.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::process::{Result, Run, command, kjit, peak_megabytes, run, succeed};

/// gcc and `check` alone take the first few files. Over all, headers are mostly known, as in a tree.
const FEW_FILES: usize = 20;
const FILES: usize = 400;

/// What kbuild passes to sparse for ARM, before the compiler's flags.
const SPARSE_FLAGS: &str = "-D__linux__ -Dlinux -D__STDC__ -Dunix -D__unix__ -Wbitwise -Wno-return-void \
                            -Wno-unknown-attribute -D__arm__ --arch=arm -mlittle-endian -m32";

#[derive(Deserialize, Serialize)]
struct Entry {
    directory: PathBuf,
    file: String,
    arguments: Vec<String>,
}

pub fn tree(name: &str) -> Result<PathBuf> {
    let default = || std::env::home_dir().unwrap_or_default().join(".cache/kjit-linux");
    let tree = std::env::var_os("KJIT_KERNEL_TREES")
        .map_or_else(default, PathBuf::from)
        .join(format!("6.12-{name}"));
    if !tree.exists() {
        return Err(format!("{} is missing: run tools/kernel-tree {name}", tree.display()).into());
    }
    Ok(tree)
}

impl Entry {
    /// A checker as kbuild runs it: with the compiler's flags, less those about its output.
    fn checked_by(&self, mut checker: Command) -> Command {
        let flags = self.arguments[1..]
            .iter()
            .take_while(|flag| *flag != "-c")
            .filter(|flag| !flag.starts_with("-Wp,"));
        checker.args(flags).arg(&self.file).current_dir(&self.directory);
        checker
    }
}

pub fn check(scratch: &Path) -> Result<()> {
    let mut entries: Vec<Entry> =
        serde_json::from_slice(&std::fs::read(tree("armv7")?.join("compile_commands.json"))?)?;
    entries.retain(|entry| entry.file.ends_with(".c"));
    fastrand::Rng::with_seed(1).shuffle(&mut entries);
    let mut sample = Vec::new();
    let [mut gcc, mut sparse, mut alone, mut together, mut few_by_sparse] = [Cost::default(); 5];
    for entry in entries {
        let mut peer = entry
            .checked_by(command("sparse", &SPARSE_FLAGS.split_whitespace().collect::<Vec<_>>()));
        let outcome = run(&mut peer)?;
        // Some files include a header that only a full build generates.
        if !outcome.stderr.contains("unable to open") {
            sparse.add(&outcome);
            if sample.len() < FEW_FILES {
                let mut check =
                    entry.checked_by(kjit(&["check", "--no-cache", "--target", "armv7"]));
                let mut compiler = entry.checked_by(Command::new(&entry.arguments[0]));
                compiler.arg("-c").arg("-o").arg(scratch.join("gcc.o"));
                for (cost, command) in [(&mut alone, &mut check), (&mut gcc, &mut compiler)] {
                    cost.add(&succeed(command)?);
                    cost.weigh(command)?;
                }
                sparse.weigh(&peer)?;
                few_by_sparse = sparse;
            }
            sample.push(entry);
        }
        if sample.len() == FILES {
            break;
        }
    }
    std::fs::write(scratch.join("compile_commands.json"), serde_json::to_vec(&sample)?)?;
    let mut check = kjit(&["check", "-j1", "--no-cache", "--format", "json", "-p"]);
    let batch = succeed(check.arg(scratch))?;
    if serde_json::from_str::<serde_json::Value>(&batch.stdout)?["checked"] != FILES {
        return Err(format!("not every file was checked: {}", batch.stdout).into());
    }
    together.add(&batch);
    together.weigh(&check)?;
    println!("armv7 files               files  CPU ms a file  speed  peak MB");
    for (name, cost, files, peer) in [
        ("gcc -c", gcc, FEW_FILES, few_by_sparse),
        ("sparse", sparse, FILES, sparse),
        ("check, a file a process", alone, FEW_FILES, few_by_sparse),
        ("check -p", together, FILES, sparse),
    ] {
        let (each, speed) = (1e3 * cost.cpu / files as f64, peer.cpu / cost.cpu);
        println!("  {name:<24} {files:4} {each:14.1} {speed:6.2} {:8.0}", cost.megabytes);
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Cost {
    cpu: f64,
    megabytes: f64,
}

impl Cost {
    fn add(&mut self, run: &Run) {
        self.cpu += run.cpu;
    }

    fn weigh(&mut self, command: &Command) -> Result<()> {
        self.megabytes = self.megabytes.max(peak_megabytes(command)?);
        Ok(())
    }
}
