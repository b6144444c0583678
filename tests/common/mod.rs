//! What the test binaries share: builders, the command, the corpora and the kernel trees.

#![allow(dead_code, reason = "each binary uses a part")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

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

/// Whether `KJIT_CASE`, if it is set, is part of this path. It must be part of some case's, or a
/// slip of the finger would pass with nothing run.
pub fn is_chosen(path: &Path) -> bool {
    static WANTED: LazyLock<String> = LazyLock::new(|| {
        let wanted = std::env::var("KJIT_CASE").unwrap_or_default();
        let mut cases = walkdir::WalkDir::new(case("")).into_iter();
        let exists = cases.any(|entry| entry.unwrap().path().to_string_lossy().contains(&wanted));
        assert!(exists, "KJIT_CASE={wanted} names no case");
        wanted
    });
    path.to_string_lossy().contains(&*WANTED)
}

/// The build folder of Linux 6.12 for a target, which holds `compile_commands.json` and a `source`
/// link.
pub fn kernel_tree(target: Target) -> PathBuf {
    named_kernel_tree(&format!("6.12-{target}"))
}

/// A build folder by the name that `tools/kernel-tree` gives it: `6.1-x86_64`, `newest-armv7`.
pub fn named_kernel_tree(name: &str) -> PathBuf {
    let default = || std::env::home_dir().unwrap_or_default().join(".cache/kjit-linux");
    let trees = std::env::var_os("KJIT_KERNEL_TREES").map_or_else(default, PathBuf::from);
    let (tree, (version, target)) = (trees.join(name), name.split_once('-').unwrap());
    assert!(
        tree.join("compile_commands.json").exists(),
        "{} is missing: run tools/kernel-tree {target} --linux {version}",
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

impl Outcome {
    pub fn of(command: &mut Command, input: &str) -> Outcome {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // A command that fails early never reads its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Outcome { status: output.status.code(), stdout, stderr }
    }
}

/// The command that was built with the tests, or the one that `KJIT` names, started in the
/// repository's root.
pub fn command() -> Command {
    let mut command =
        Command::new(std::env::var_os("KJIT").unwrap_or(env!("CARGO_BIN_EXE_kjit").into()));
    // Tests leave the user's own cache alone.
    command.current_dir(repository()).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

pub fn kjit(arguments: &[&str]) -> Outcome {
    kjit_with_input(arguments, "")
}

pub fn kjit_with_input(arguments: &[&str], input: &str) -> Outcome {
    Outcome::of(command().args(arguments), input)
}
