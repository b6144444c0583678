//! `--fix`: what it writes, what it leaves, and that the rest of a file stays as it was.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use expect_test::expect_file;
use serde_json::{Value, json};

use crate::common::{case, named_kernel_tree, sample_size};
use crate::{DIVIDES, Output, Project};

const HEAD: &str = "#include <linux/kernel.h>\n#include <linux/math64.h>\n";

fn read(project: &Project, name: &str) -> Vec<u8> {
    std::fs::read(project.path(name)).unwrap()
}

/// Fixes a copy of a case, which must come out as the `.fixed.c` beside it.
fn fix(name: &str) -> Output {
    let project = Project::with(&[]);
    project.write("a.c", std::fs::read(case(&format!("fixes/{name}.c"))).unwrap());
    let output = project.check("--fix --target armv7 a.c");
    let fixed = String::from_utf8(read(&project, "a.c")).unwrap();
    expect_file![case(&format!("fixes/{name}.fixed.c"))].assert_eq(&fixed);
    output
}

#[test]
fn operands_end_where_the_grammar_says() {
    fix("operands").expect(0, "rewrote");
}

#[test]
fn a_macros_body_is_edited_only_if_every_use_agrees() {
    let output = fix("macros");
    for reason in ["other types", "uncompiled uses", "hides where", "side effects"] {
        output.expect(1, reason);
    }
}

#[test]
fn the_include_goes_among_its_kind_and_under_no_condition() {
    let divides = "u64 f(u64 a, u32 b) { return a / b; }\n";
    let wanted = "#include <linux/math64.h>\n";
    for (before, after) in [
        ("#include <linux/errno.h>\n", "#include <linux/types.h>\n"),
        ("#include <linux/errno.h>\n#include <linux/kernel.h>\n", "\n"),
        ("#include <linux/kernel.h>\n", "#if 0\n#include <linux/math64.h>\n#endif\n"),
        (
            "/* About. */\n#define pr_fmt(x) x\n",
            "typedef unsigned long long u64; typedef unsigned u32;\n",
        ),
    ] {
        let project = Project::with(&[("a.c", &format!("{before}{after}{divides}"))]);
        project.check("--fix a.c").expect(0, "rewrote 1 division in 1 file");
        let fixed = format!("{before}{wanted}{after}{}", divides.replace("a / b", "div_u64(a, b)"));
        assert_eq!(String::from_utf8(read(&project, "a.c")).unwrap(), fixed);
    }
}

/// A byte-order mark, CRLF, Latin-1, UTF-8 before the edit, and no final newline.
fn awkward(include: &str, expression: &str) -> Vec<u8> {
    let head = format!("\u{feff}#include <linux/kernel.h>\r\n{include}/* é */ u64 f(u64 a) {{ /* ");
    [head.as_bytes(), b"\xe9 */ return ", expression.as_bytes(), b"; }"].concat()
}

#[test]
fn a_file_keeps_its_line_ends_encoding_permissions_and_links() {
    let project = Project::with(&[]);
    project.write("real.c", awkward("", "a / 1000"));
    std::os::unix::fs::symlink("real.c", project.path("a.c")).unwrap();
    std::fs::set_permissions(project.path("real.c"), PermissionsExt::from_mode(0o640)).unwrap();
    project.check("--fix --dry-run a.c").expect(1, "would rewrite 1 division");
    assert_eq!(read(&project, "real.c"), awkward("", "a / 1000"));
    project.check("--fix a.c").expect(0, "");
    assert_eq!(
        read(&project, "real.c"),
        awkward("#include <linux/math64.h>\r\n", "div_u64(a, 1000)")
    );
    assert!(project.path("a.c").is_symlink());
    assert_eq!(project.path("a.c").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_header_is_edited_only_if_it_is_the_projects_and_its_users_agree() {
    let header = |name| format!("static inline T {name}(T a, unsigned b) {{ return a / b; }}\n");
    let user = |ty, header: &str| {
        format!(
            "typedef {ty} long long T;\n#include \"{header}.h\"\nT f(T a, unsigned b) {{ return per(a, b); }}\n"
        )
    };
    let project = Project::with(&[
        ("outside.h", &header("per")),
        ("own/shared.h", &header("per")),
        ("own/alone.h", &header("per")),
        ("own/a.c", &user("unsigned", "../outside")),
        ("own/b.c", &user("unsigned", "shared")),
        ("own/c.c", &user("signed", "shared")),
        ("own/d.c", &user("unsigned", "alone")),
    ]);
    let output = project.check("--fix -m32 own");
    output.expect(1, "outside the project");
    output.expect(1, "another edit for another file");
    for unchanged in ["outside.h", "own/shared.h"] {
        assert_eq!(read(&project, unchanged), header("per").as_bytes());
    }
    assert!(read(&project, "own/alone.h").ends_with(b"return div_u64(a, b); }\n"));
}

#[test]
fn an_edit_that_would_not_compile_or_that_is_accepted_is_not_made() {
    let clashing = format!("int div_u64;\n{DIVIDES}");
    let project = Project::with(&[("a.c", &clashing), ("b.c", DIVIDES), ("c.c", DIVIDES)]);
    project.check("c.c --write-baseline accepted.json").expect(0, "");
    project.check("--fix --baseline accepted.json .").expect(1, "the edited file does not compile");
    assert_eq!(
        [read(&project, "a.c"), read(&project, "c.c")],
        [clashing.as_bytes(), DIVIDES.as_bytes()]
    );
    assert_eq!(project.findings("b.c"), [""; 0]);
}

#[test]
fn sarif_carries_the_same_edits() {
    let project = Project::with(&[("a.c", DIVIDES)]);
    let log = project.check("--format sarif -m32 a.c").stdout;
    let log: serde_json::Value = serde_json::from_str(&log).unwrap();
    let change = &log["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    assert_eq!(change["artifactLocation"]["uri"], "a.c");
    let mut text = DIVIDES.to_owned();
    for replacement in change["replacements"].as_array().unwrap() {
        let offset = |end: &str| {
            let number = |part| {
                replacement["deletedRegion"][format!("{end}{part}")].as_u64().unwrap() as usize - 1
            };
            text.split_inclusive('\n').take(number("Line")).map(str::len).sum::<usize>()
                + number("Column")
        };
        let range = offset("start")..offset("end");
        text.replace_range(range, replacement["insertedContent"]["text"].as_str().unwrap());
    }
    project.check("--fix -m32 a.c").expect(0, "");
    assert_eq!(read(&project, "a.c"), text.as_bytes());
}

#[test]
#[ignore = "needs git"]
fn git_applies_the_patch_of_a_dry_run() {
    let project = Project::with(&[("b.c", DIVIDES)]);
    project.write("my src/é.c", awkward("", "a / 1000"));
    project.run("git", "init -q").expect(0, "");
    let mut command = crate::common::command();
    let output = command
        .current_dir(project.path("my src"))
        .args(["check", "--fix", "--dry-run", ".."])
        .output();
    project.write("fix.diff", output.unwrap().stdout);
    project.run("git", "apply fix.diff").expect(0, "");
    assert_eq!(
        read(&project, "my src/é.c"),
        awkward("#include <linux/math64.h>\r\n", "div_u64(a, 1000)")
    );
    assert_eq!(project.findings("."), [""; 0]);
}

#[test]
fn a_fix_keeps_the_value_type_and_side_effects() {
    let forms = [
        "A / B",
        "A % B",
        "a %= B",
        "A / B / 3 % 1000",
        "DIV_ROUND_UP(A, B)",
        "DIV_ROUND_CLOSEST(A, B)",
        "roundup(A, B)",
        "rounddown(A, B)",
        "mult_frac(A, B + 1, B)",
    ];
    let types = [("u64", "u32"), ("u64", "s64"), ("s64", "int"), ("s64", "s64"), ("s64", "size_t")];
    let (mut source, mut tests) = (
        format!(
            "{HEAD}int reads;\nstatic u64 counted(u64 x, int by) {{ reads += by; return x; }}\n"
        ),
        String::new(),
    );
    for (n, (form, (a, b))) in forms.iter().flat_map(|form| types.map(|it| (form, it))).enumerate()
    {
        let expression = form
            .replace("(A", &format!("(({a})counted(x, 1)"))
            .replace("A ", &format!("({a})counted(x, 1) "))
            .replace('B', &format!("({b})counted(y, 100)"));
        let body = format!(
            "(u64 x, u64 y) {{ {a} a = x; __auto_type r = {expression}; return r + 2 * ((typeof(r))-1 < 0); }}"
        );
        source += &format!("u64 old{n}{body} /* kjit-ignore: the original */\nu64 new{n}{body}\n");
        tests += &format!(
            "reads = 0; v = old{n}(x, y); reads = -reads; if (v != new{n}(x, y) || reads) return {n};\n"
        );
    }
    source += &format!(
        "int first_wrong(void) {{ u64 v, values[] = {{ 7, -7, 3000000000, 0x123456789abcdef, -5000000000 }};
            for (int i = 0; i < 25; i++) {{ u64 x = values[i % 5], y = values[i / 5]; {tests} }} return -1; }}"
    );
    let project = Project::with(&[("a.c", &source)]);
    project.check("--fix --deny-warnings -m32 a.c").expect(0, "rewrote");
    for target in ["i686", "x86_64"] {
        project
            .kjit(&format!("run --policy hosted -O0 --target {target} a.c --call first_wrong"))
            .expect(0, "-1");
    }
}

/// The driver as if its author had not known of `linux/math64.h`.
fn with_plain_operators(text: &str) -> String {
    let mut text = text.to_owned();
    for (helper, plain) in [
        ("DIV_ROUND_UP_ULL(", "DIV_ROUND_UP("),
        ("DIV64_U64_ROUND_UP(", "DIV_ROUND_UP("),
        ("DIV_ROUND_CLOSEST_ULL(", "DIV_ROUND_CLOSEST("),
        ("DIV64_U64_ROUND_CLOSEST(", "DIV_ROUND_CLOSEST("),
        ("DIV_S64_ROUND_CLOSEST(", "DIV_ROUND_CLOSEST("),
    ] {
        text = text.replace(helper, plain);
    }
    for helper in [
        "div_u64(",
        "div_s64(",
        "div64_u64(",
        "div64_s64(",
        "div64_ul(",
        "div64_long(",
        "\tdo_div(",
    ] {
        let starts: Vec<usize> = text.rmatch_indices(helper).map(|(at, _)| at).collect();
        for start in starts {
            let (open, mut depth) = (start + helper.len(), 0);
            let mut ends = text[open..].match_indices(['(', ')', ',']).filter(|&(_, mark)| {
                depth += i32::from(mark == "(") - i32::from(mark == ")");
                depth < 0 || depth == 0 && mark == ","
            });
            let (Some((comma, ",")), Some((close, _))) = (ends.next(), ends.next()) else {
                continue;
            };
            let (a, b) = (&text[open..open + comma], text[open + comma + 1..open + close].trim());
            let is_statement = helper.starts_with('\t');
            if !text[..start].ends_with('_')
                && (!is_statement || text[open + close..].starts_with(");"))
            {
                let plain =
                    if is_statement { format!("\t{a} /= {b}") } else { format!("(({a}) / ({b}))") };
                text.replace_range(start..=open + close, &plain);
            }
        }
    }
    text
}

#[test]
#[ignore = "needs the armv7 kernel tree, and gcc for ARM"]
fn real_drivers_with_plain_operators_are_repaired() {
    let tree = named_kernel_tree("6.12-armv7");
    let mut entries: Vec<Value> =
        serde_json::from_slice(&std::fs::read(tree.join("compile_commands.json")).unwrap())
            .unwrap();
    fastrand::Rng::with_seed(4).shuffle(&mut entries);
    let project = Project::with(&[]);
    let copy = |(n, mut entry): (usize, Value)| {
        let file = PathBuf::from(entry["file"].as_str()?);
        let text = std::fs::read_to_string(&file)
            .ok()
            .filter(|_| file.iter().any(|part| part == "drivers"))?;
        let plain = Some(with_plain_operators(&text)).filter(|plain| *plain != text)?;
        let name = format!("{n}-{}", file.file_name()?.display());
        project.write(&name, plain);
        let (copy, object) = (project.path(&name), project.path(&format!("{name}.o")));
        let words = entry["arguments"].as_array_mut()?;
        words.truncate(words.len() - 2);
        words.retain(|word| !word.as_str().unwrap().starts_with("-Wp,-MMD"));
        words.extend([json!(object), json!(copy), json!("-iquote"), json!(file.parent())]);
        entry["file"] = json!(copy);
        Some(entry)
    };
    let entries: Vec<Value> =
        entries.into_iter().enumerate().filter_map(copy).take(sample_size(3)).collect();
    project.write("compile_commands.json", json!(entries).to_string());
    let failing = || {
        let report = project.json("-p . --compiler gcc");
        let errors =
            report["findings"].as_array().unwrap().iter().filter(|it| it["level"] == "error");
        errors
            .chain(report["failed"].as_array().unwrap())
            .map(|it| it["file"].to_string())
            .collect::<BTreeSet<_>>()
    };

    let before = failing();
    println!("{}", project.check("-p . --fix --format github").stderr);
    let after = failing();
    println!("of {} drivers {} failed, and {} still do", entries.len(), before.len(), after.len());
    assert!(!before.is_empty() && after.len() * 10 <= before.len());
    let repaired = &before - &after;
    let is_repaired = |entry: &&Value| repaired.contains(&entry["file"].to_string());
    let mut missed = Vec::new();
    for entry in entries.iter().filter(is_repaired) {
        let words: Vec<&str> =
            entry["arguments"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        assert!(
            Command::new(words[0]).args(&words[1..]).current_dir(&tree).status().unwrap().success()
        );
        missed.extend(project.findings(&format!("'{}.o'", entry["file"].as_str().unwrap())));
    }
    assert_eq!(missed, [""; 0]);
}
