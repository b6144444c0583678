//! The built-in `linux/` headers beside a real tree's: the same C must print the same with both.

use std::collections::BTreeSet;
use std::path::PathBuf;

use kjit::Target;

use crate::common::{self, case, kjit, kjit_with_input};

/// Each program, and the files of a tree that define what kjit's runtime otherwise stands in for.
const PROGRAMS: &[(&str, &str)] = &[
    (
        "numbers.c",
        "lib/math/div64.c lib/math/gcd.c lib/math/lcm.c lib/math/int_sqrt.c lib/math/int_pow.c \
         kernel/time/time.c",
    ),
    ("objects.c", "lib/find_bit.c lib/kstrtox.c lib/string.c lib/string_helpers.c lib/ctype.c"),
    (
        "formats.c",
        "lib/vsprintf.c lib/kstrtox.c lib/ctype.c lib/string_helpers.c lib/hexdump.c lib/uuid.c",
    ),
];

fn program(name: &str) -> PathBuf {
    case("headers").join(name)
}

fn headers() -> Vec<PathBuf> {
    let folder = common::repository().join("frontend/include/linux");
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn macros_of(header: &str) -> impl Iterator<Item = &str> {
    header.lines().filter_map(|line| line.strip_prefix("#define ")?.split(|c| !is_word(c)).next())
}

/// A program that prints every error number of the built-in header.
fn error_numbers() -> String {
    let header = common::repository().join("frontend/include/linux/errno.h");
    let prints: String = macros_of(&std::fs::read_to_string(header).unwrap())
        .map(|name| format!("printk(\"{name} %d\\n\", {name});\n"))
        .collect();
    format!("#include <linux/errno.h>\n#include <linux/printk.h>\nint main(void) {{\n{prints}}}\n")
}

/// The functions, objects and types of the headers: the names outside every bracket that stand
/// before `(`, `,` or `;`.
fn declared_names() -> BTreeSet<String> {
    let include =
        |path: &PathBuf| format!("#include <linux/{}>\n", path.file_name().unwrap().display());
    let source: String = headers().iter().map(include).collect();
    let text = kjit_with_input(&["emit", "pp", "-"], &source).stdout;
    let (mut names, mut depth, mut is_linux) = (BTreeSet::new(), 0, false);
    for line in text.lines() {
        if line.starts_with("# ") {
            is_linux = line.contains("linux/");
            continue;
        }
        for (at, character) in line.char_indices() {
            if is_linux && depth == 0 && "(,;".contains(character) {
                names
                    .extend(line[..at].trim_end().rsplit(|c| !is_word(c)).next().map(String::from));
            }
            depth += i32::from("({".contains(character)) - i32::from(")}".contains(character));
        }
    }
    // `struct device;` declares no such name, and the others are C's.
    names.retain(|name| !["", "__attribute__", "device", "module"].contains(&name.as_str()));
    names
}

#[test]
fn every_name_of_the_built_in_headers_is_compared_or_has_a_reason() {
    let mut names = declared_names();
    assert!(names.contains("test_and_set_bit") && names.contains("loff_t"), "{names:?}");
    for header in headers() {
        names.extend(macros_of(&std::fs::read_to_string(header).unwrap()).map(String::from));
    }
    names.retain(|name| !name.starts_with("__kjit_"));

    let mut code = error_numbers();
    for (name, _) in PROGRAMS {
        let text = std::fs::read_to_string(program(name)).unwrap();
        // A name in a comment or a header's path is not compared.
        let text: String =
            text.split_inclusive('\n').filter(|line| !line.ends_with(".h>\n")).collect();
        code.extend(text.split("/*").map(|part| part.rsplit("*/").next().unwrap()));
    }
    let compared: BTreeSet<&str> = code.split(|c| !is_word(c)).collect();
    names.retain(|name| !compared.contains(name.as_str()));

    let rows = common::table(&program("left-out.tsv"));
    assert!(rows.iter().all(|row| row.len() == 2), "each row needs a reason");
    let excused = rows.iter().flat_map(|row| row[0].split(' ').map(String::from)).collect();
    let wrong: Vec<_> = names.symmetric_difference(&excused).collect();
    assert!(wrong.is_empty(), "compare these, or correct left-out.tsv: {wrong:?}");
}

fn compare(target: Target, file: &str, real_files: &str) {
    let tree = common::kernel_tree(target);
    let run = |more: &[&str]| {
        let outcome = kjit(&[&["run", "-O0", "-w", "--policy", "hosted", file], more].concat());
        assert_eq!(outcome.status, Some(0), "{target} {file} {more:?}: {}", outcome.stderr);
        outcome.stdout
    };
    let mut with_tree = vec!["-p", tree.to_str().unwrap(), "--flags-from", "lib/sort.c"];
    with_tree.extend(real_files.split_whitespace());
    let (built_in, real) = (run(&["--target", target.name()]), run(&with_tree));
    assert!(real.lines().count() > 100, "{target} {file}: {real}");

    // An indented line has only types, and belongs to the expression above it.
    let (mut heading, mut differences) = ("", String::new());
    for (ours, theirs) in built_in.lines().zip(real.lines()) {
        heading = if theirs.starts_with(' ') { heading } else { theirs };
        if ours != theirs {
            differences += &format!("{heading}\n  built in: {ours}\n  Linux:    {theirs}\n");
        }
    }
    assert!(built_in == real, "{target} {file} (-DVERBOSE shows each value):\n{differences}");
}

#[test]
#[ignore = "needs the kernel trees for armv7 and x86_64"]
fn the_built_in_headers_give_the_values_of_a_trees() {
    let errors = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&errors, error_numbers()).unwrap();
    for target in [Target::Armv7, Target::X86_64] {
        compare(target, errors.path().to_str().unwrap(), "");
        for (name, real_files) in PROGRAMS {
            compare(target, program(name).to_str().unwrap(), real_files);
        }
    }
}
