//! The comments with which a file under `tests/cases/run` says what it expects.
//!
//! | Line | Meaning |
//! |---|---|
//! | `// run: f(1, -2, 0x3, 1.5, "text") == 3` | The result, at `-O0` and `-O2` and in the reference interpreter |
//! | `// output: text` | One line of all that the calls print |
//! | `// targets: i686 arm` | Only these targets |
//! | `// flags: -mregparm=3` | Compiler flags, which the reference interpreter sits out |
//! | `// policy: kernel` | In place of `hosted`. A `helpers` line implies it |
//! | `// loops: closed kept` | The outcome of each loop, in source order |
//! | `// helpers: none` | The runtime helpers that the object file needs at `-O2` |
//!
//! Targets before the colon restrict a line to them: `// run armv4t i686: ...`. Besides their
//! names, `arm`, `x86`, `host`, `32-bit` and `64-bit` stand for targets.

use std::path::Path;

use kjit::{Policy, Target};
use object::{Object, ObjectSymbol};

use crate::execute::Program;
use crate::{Failure, common};

fn names(word: &str, target: Target) -> Option<bool> {
    Some(match word {
        "arm" | "x86" => target.is_native() == (word == "x86"),
        "32-bit" | "64-bit" => (target.pointer_size() == 8) == (word == "64-bit"),
        _ => word.parse::<Target>().ok()? == target,
    })
}

/// The text of each line of one kind that applies to the target.
fn lines<'a>(text: &'a str, kind: &str, target: Target) -> Vec<&'a str> {
    let value = |line: &'a str| {
        let (head, value) = line.strip_prefix("// ")?.split_once(':')?;
        let mut words = head.split(' ');
        words.next().filter(|&first| first == kind)?;
        let chosen: Vec<bool> = words.map(|word| names(word, target)).collect::<Option<_>>()?;
        (chosen.is_empty() || chosen.contains(&true))
            .then(|| value.strip_prefix(' ').unwrap_or(value))
    };
    text.lines().filter_map(value).collect()
}

fn words<'a>(text: &'a str, kind: &str, target: Target) -> Vec<&'a str> {
    lines(text, kind, target).into_iter().flat_map(str::split_whitespace).collect()
}

pub fn applies(text: &str, target: Target) -> bool {
    let targets = words(text, "targets", target);
    targets.is_empty() || targets.iter().any(|word| names(word, target).expect("a target's name"))
}

pub fn check(path: &Path, text: &str, target: Target) -> Result<(), Failure> {
    if Target::ALL.iter().all(|&target| lines(text, "run", target).is_empty()) {
        return Err("no line has `// run:`".into());
    }
    if !applies(text, target) {
        return Ok(());
    }
    let (flags, loops, helpers) =
        ["flags", "loops", "helpers"].map(|kind| words(text, kind, target)).into();
    let is_kernel = words(text, "policy", target) == ["kernel"] || !helpers.is_empty();
    let policy = if is_kernel { Policy::Kernel } else { Policy::Hosted };
    let calls =
        lines(text, "run", target).into_iter().map(str::parse).collect::<Result<Vec<_>, _>>()?;
    let output: String =
        lines(text, "output", target).iter().map(|line| format!("{line}\n")).collect();
    let output = Some(&*output).filter(|output| !output.is_empty());
    Program {
        path,
        target,
        policy,
        flags: &flags,
        calls: &calls,
        output,
        interpret: flags.is_empty(),
    }
    .check()?;

    let command = |subcommand: &[&str]| {
        let output = common::command()
            .args(subcommand)
            .args(["--target", target.name()])
            .args(&flags)
            .arg(path)
            .output()?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(Failure::from(String::from_utf8_lossy(&output.stderr)))
        }
    };
    if !loops.is_empty() {
        let report: serde_json::Value =
            serde_json::from_slice(&command(&["loops", "--format", "json"])?)?;
        let rows = report["loops"].as_array().ok_or("the report has no loops")?;
        compare("loops", rows.iter().filter_map(|row| row["outcome"].as_str()).collect(), loops)?;
    }
    if !helpers.is_empty() {
        let bytes = command(&["emit", "obj", "-o", "-"])?;
        let file = object::File::parse(&*bytes)?;
        let undefined = file
            .symbols()
            .filter(|symbol| symbol.is_undefined())
            .filter_map(|symbol| symbol.name().ok());
        let mut needed: Vec<&str> = undefined.filter(|name| name.starts_with("__")).collect();
        let mut expected: Vec<&str> = helpers.into_iter().filter(|&name| name != "none").collect();
        needed.sort();
        expected.sort();
        compare("helpers", needed, expected)?;
    }
    Ok(())
}

fn compare(what: &str, actual: Vec<&str>, expected: Vec<&str>) -> Result<(), Failure> {
    if actual == expected {
        Ok(())
    } else {
        Err(format!("the {what} are {actual:?}, not {expected:?}").into())
    }
}
