//! Each file in `cases/` is IR, the passes to run on it, calls to try before and after, and the IR
//! that it becomes.
//!
//! `UPDATE_EXPECT=1 cargo test -p kjit-midend --test scalar` rewrites the last part.

use std::path::Path;

use kjit_midend::ir::text::print;
use kjit_midend::ir::{Module, interpret};

use crate::{after, module};

const DIVIDER: &str = "\n; becomes\n";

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

#[test]
fn each_case_becomes_what_it_says() {
    for entry in
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scalar/cases")).unwrap()
    {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let input = text.split(DIVIDER).next().unwrap();
        let passes: Vec<&str> =
            directives(input, "; passes:").flat_map(str::split_whitespace).collect();
        assert!(!passes.is_empty(), "{} names no pass", path.display());
        let original = module(input);
        for count in 0..=passes.len() {
            let stage = after(&original, &passes[..count]);
            directives(input, "; run:").for_each(|call| check_call(&stage, call, &path));
        }
        let output = print(&after(&original, &passes));
        expect_test::expect_file![&path].assert_eq(&format!("{input}{DIVIDER}{output}"));
    }
}
