//! The runtime's signatures, beside the prototypes of real kernels.

use std::path::PathBuf;

use kjit_frontend::Input;
use kjit_runtime::{Console, Runtime, disagreements};

use crate::compile::{Recipe, Timings};

const HEADERS: &str = include_str!("../../tests/cases/kunit/prototypes.h");
const TREES: [&str; 7] = [
    "6.1-x86_64",
    "6.12-x86_64",
    "6.12-i686",
    "6.12-armv7",
    "6.12-armv4t",
    "newest-x86_64",
    "newest-armv7",
];

/// How many of the runtime's functions the C declares, and what is wrong with them.
fn compare(text: &str, recipe: Recipe) -> (usize, Vec<String>) {
    let inputs = vec![Input::Text { name: "prototypes.c".into(), text: text.into() }];
    let lowered = Recipe { inputs, ..recipe }.plan().unwrap().lower(&mut Timings::default());
    let crate::compile::Lowered { module, types, .. } = lowered.unwrap();
    let runtime = Runtime::new(module.target, types, Console::captured(), false);
    let verdicts: Vec<_> = disagreements(&runtime).collect();
    (verdicts.len(), verdicts.into_iter().flatten().map(|error| error.to_string()).collect())
}

#[test]
#[ignore = "needs the kernel trees of 6.1, 6.12 and the newest"]
fn every_function_agrees_with_every_tree() {
    let default = || std::env::home_dir().unwrap_or_default().join(".cache/kjit-linux");
    let trees = std::env::var_os("KJIT_KERNEL_TREES").map_or_else(default, PathBuf::from);
    let mut wrong = Vec::new();
    let real_time =
        ["6.12-x86_64", "newest-x86_64"].map(|tree| (tree, Some("-DCONFIG_PREEMPT_RT")));
    for (tree, flag) in TREES.map(|tree| (tree, None)).into_iter().chain(real_time) {
        let flags = flag.into_iter().map(Into::into).collect();
        let (database, flags_from) = (Some(trees.join(tree)), Some("lib/sort.c".into()));
        let (count, errors) =
            compare(HEADERS, Recipe { database, flags_from, flags, ..<_>::default() });
        assert!(count > 200, "{tree} declares only {count} of the runtime's functions");
        wrong.extend(errors.iter().map(|error| format!("{tree}: {error}\n")));
    }
    assert!(wrong.is_empty(), "{}", wrong.concat());
}

#[test]
fn every_function_agrees_with_the_built_in_headers() {
    let headers = ["kunit/test.h", "linux/delay.h", "linux/io.h"];
    let text = headers.map(|header| format!("#include <{header}>\n")).concat();
    for &target in crate::Target::ALL {
        let (count, errors) = compare(&text, Recipe { target: Some(target), ..<_>::default() });
        assert!(count > 80 && errors.is_empty(), "{target}: {count}: {errors:#?}");
    }
}

/// As with PAE and LPAE.
#[test]
fn a_page_protection_may_be_wider_than_a_word() {
    let errors = |count: &str| {
        let text = format!(
            "#include <linux/io.h>
            typedef struct {{ unsigned long long bits; }} wide;
            void *vmap(struct page **pages, {count} count, unsigned long flags, wide protection);"
        );
        compare(&text, Recipe { target: Some(crate::Target::I686), ..<_>::default() }).1.len()
    };
    assert_eq!([errors("unsigned"), errors("long long")], [0, 1]);
}
