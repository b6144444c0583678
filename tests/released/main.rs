//! What the README, the docs and the examples of commit 65de062 showed still works, with the same
//! output, and a baseline of that commit still silences its findings.
//!
//! The files here are that release's, and the outputs were recorded with it. Change one only with
//! an upgrade step in `CHANGELOG.md`.

#[path = "../common/mod.rs"]
mod common;
mod manual;

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;

use kjit::Target;

thread_local!(static PRINTED: RefCell<String> = const { RefCell::new(String::new()) });

// The examples below print through these.
macro_rules! print {
    ($($format:tt)*) => {{
        let text = format!($($format)*);
        crate::PRINTED.with_borrow_mut(|printed| printed.push_str(&text))
    }};
}
macro_rules! println {
    ($($format:tt)*) => { print!("{}\n", format!($($format)*)) };
}

#[rustfmt::skip]
mod examples {
    pub mod call;
    pub mod check;
    pub mod flash_test;
    pub mod host_functions;
    pub mod threads;
}

#[test]
fn the_examples_print_the_same() -> kjit::Result<()> {
    examples::call::main()?;
    examples::check::main()?;
    examples::flash_test::main()?;
    examples::host_functions::main()?;
    examples::threads::main()?;
    assert_eq!(PRINTED.take(), include_str!("examples/output.txt"));
    Ok(())
}

/// Runs each `$ command` of a transcript in a copy of this folder, where `build` is the tree.
fn replay(transcript: &str, tree: Option<&Path>) {
    let scratch = tempfile::tempdir().unwrap();
    let (tools, folder) = (scratch.path(), scratch.path().join("work"));
    let originals = common::repository().join("tests/released");
    assert!(Command::new("cp").arg("-R").args([&originals, &folder]).status().unwrap().success());
    std::os::unix::fs::symlink(common::command().get_program(), tools.join("kjit")).unwrap();
    if let Some(tree) = tree {
        std::os::unix::fs::symlink(tree, folder.join("build")).unwrap();
    }
    let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
    let mut replayed = String::new();
    for line in transcript.lines().filter_map(|line| line.strip_prefix("$ ")) {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1; {line}")]).current_dir(&folder);
        let outcome =
            common::Outcome::of(shell.env("PATH", &path).env("XDG_CACHE_HOME", tools), "");
        replayed += &format!("$ {line}\n{}", outcome.stdout);
        if outcome.status != Some(0) {
            replayed += &format!("[exit {}]\n", outcome.status.unwrap());
        }
    }
    assert!(replayed == transcript, "the commands now give:\n{replayed}");
}

#[test]
fn the_commands_print_the_same() {
    replay(include_str!("commands.txt"), None);
}

#[test]
#[ignore = "needs the armv7 kernel tree"]
fn the_commands_on_a_tree_print_the_same() {
    replay(include_str!("commands-with-a-tree.txt"), Some(&common::kernel_tree(Target::Armv7)));
}
