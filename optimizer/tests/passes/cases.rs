//! `cases/PASS/` holds the text tests of one pass. Each is IR, with directives in its comments.
//!
//! | Directive | Means |
//! |---|---|
//! | `; passes: A B` | Run these, of which the folder's pass is one, and not just that pass |
//! | `; run: f(1) == 2` | A call to try before and after each pass |
//! | `; becomes` | The rest of the file is the result |
//! | `; stays` | The passes must change nothing |
//!
//! `UPDATE_EXPECT=1 cargo test -p kjit-optimizer` rewrites the results.

use std::path::{Path, PathBuf};

use kjit_midend::ir::text::print;
use kjit_midend::ir::{Module, interpret};
use kjit_optimizer::pass_names;

use crate::{after, module};

const DIVIDER: &str = "\n; becomes\n";
/// It only writes to the log of `kjit loops`, whose own tests read that.
const OBSERVER: &str = "describe-loops";

fn directives<'a>(text: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| line.strip_prefix(prefix))
}

/// `name(1, 2) == 3`
fn check_call(module: &Module, call: &str, path: &Path) {
    let mut words = call.split(['(', ',', ')', '=', ' ']).filter(|word| !word.is_empty());
    let name = words.next().unwrap();
    let mut numbers: Vec<u128> = words.map(|word| word.parse().unwrap()).collect();
    let expected = numbers.pop().unwrap();
    assert_eq!(interpret(module, name, &numbers), Ok(expected), "{}: {call}", path.display());
}

fn entries(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes/cases").join(folder);
    std::fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Returns whether the pass changed the IR, and whether the case forbids that.
fn check_case(pass: &str, path: &Path) -> (bool, bool) {
    let text = std::fs::read_to_string(path).unwrap();
    let input = text.split(DIVIDER).next().unwrap();
    let mut passes: Vec<&str> =
        directives(input, "; passes:").flat_map(str::split_whitespace).collect();
    if passes.is_empty() {
        passes.push(pass);
    }
    assert!(passes.contains(&pass), "{} does not run `{pass}`", path.display());
    let original = module(input);
    let stage = |count| {
        let stage = after(&original, &passes[..count]);
        directives(input, "; run:").for_each(|call| check_call(&stage, call, path));
        print(&stage)
    };
    let stages: Vec<String> = (0..=passes.len()).map(stage).collect();
    let (stays, output) = (input.lines().any(|line| line == "; stays"), &stages[passes.len()]);
    if stays {
        assert!(*output == stages[0], "{} became\n{output}", path.display());
    } else {
        expect_test::expect_file![path].assert_eq(&format!("{input}{DIVIDER}{output}"));
    }
    ((0..passes.len()).any(|at| passes[at] == pass && stages[at] != stages[at + 1]), stays)
}

#[test]
fn each_pass_fires_in_one_case_and_must_not_in_another() {
    for pass in pass_names() {
        let outcomes: Vec<_> = entries(pass).iter().map(|path| check_case(pass, path)).collect();
        let fires = outcomes.iter().any(|&(fires, _)| fires);
        assert!(fires || pass == OBSERVER, "`{pass}` has no case in which it fires");
        assert!(outcomes.iter().any(|&(_, stays)| stays), "`{pass}` has no case that `; stays`");
    }
}

#[test]
fn each_folder_is_named_after_a_pass() {
    for folder in entries("") {
        assert!(pass_names().any(|pass| folder.ends_with(pass)), "{}", folder.display());
    }
}
