//! What the test binaries share: builders, the command, the corpora and the kernel trees.

#![allow(dead_code, reason = "each binary uses a part")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use kjit::{Jit, Target};

/// A builder that may run any target.
#[allow(unsafe_code)]
pub fn jit(target: Target) -> Jit {
    // SAFETY: the tests' C touches only its own memory, and addresses that nothing maps.
    unsafe { Jit::new(target).allow_native() }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A file or folder under `tests/cases`.
pub fn case(path: &str) -> PathBuf {
    repository().join("tests/cases").join(path)
}

/// The C files in and below a folder, in order.
pub fn c_files(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    entries
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|e| e == "c"))
        .collect()
}

/// The rows of a tab-separated file, without its heading.
pub fn table(path: &Path) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

/// How many cases a sampled test takes: `KJIT_SAMPLE`, or its own quick default.
pub fn sample_size(default: usize) -> usize {
    std::env::var("KJIT_SAMPLE")
        .map_or(default, |size| size.parse().expect("KJIT_SAMPLE is a number"))
}

/// The build folder of Linux 6.12 for a target, which holds `compile_commands.json` and a `source`
/// link.
pub fn kernel_tree(target: Target) -> PathBuf {
    let default = || std::env::home_dir().unwrap_or_default().join(".cache/kjit-linux");
    let trees = std::env::var_os("KJIT_KERNEL_TREES").map_or_else(default, PathBuf::from);
    let tree = trees.join(format!("6.12-{target}"));
    assert!(
        tree.join("compile_commands.json").exists(),
        "{} is missing: run tools/kernel-tree {target}",
        tree.display()
    );
    tree
}

#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// The command that was built with the tests, or the one that `KJIT` names, started in the
/// repository's root.
pub fn command() -> Command {
    let mut command =
        Command::new(std::env::var_os("KJIT").unwrap_or(env!("CARGO_BIN_EXE_kjit").into()));
    command.current_dir(repository());
    command
}

pub fn kjit(arguments: &[&str]) -> Outcome {
    kjit_with_input(arguments, "")
}

pub fn kjit_with_input(arguments: &[&str], input: &str) -> Outcome {
    let mut command = command();
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that fails early never reads its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Outcome {
        status: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}
