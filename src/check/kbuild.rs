//! Asks kbuild how it would compile an out-of-tree module, and compiles nothing.
//!
//! `make -n` prints the commands, which become a compilation database. It does evaluate the
//! module's Makefile, with any `$(shell)` in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::jobs::files_in;
use crate::paths::real_path;
use crate::{Diagnostic, Error, Result};

/// The text of a `compile_commands.json`. `variables` are make's `NAME=VALUE` words.
pub fn database(kernel: &Path, module: &Path, variables: &[String]) -> Result<String> {
    let (kernel, module) = (real_path(kernel), real_path(module));
    let settings = kernel.join("include/config/auto.conf");
    let settings = std::fs::read_to_string(&settings).map_err(|cause| {
        Error::io("read", &settings, cause).with_help(
            "`--kernel` takes a build folder, as `make O=DIR ARCH=i386 defconfig modules_prepare` \
             leaves it",
        )
    })?;
    if !["Kbuild", "Makefile"].iter().any(|name| module.join(name).is_file()) {
        return Err(Error::usage(format!("{} has no Kbuild or Makefile", module.display())));
    }
    let mut make = Command::new("make");
    // `-B` prints the commands for objects that are up to date too. A later variable wins.
    make.args(["-n", "-k", "-B", "-C"]).arg(&kernel).arg(format!("M={}", module.display()));
    make.args(toolchain(&settings)).args(variables).arg("modules");
    let output = make.env("LC_ALL", "C").stdin(Stdio::null()).output();
    let output = output.map_err(|cause| Error::io("run", Path::new("make"), cause))?;

    // The last step always fails, for want of the objects. `*** [x] Error 2` only sums up.
    let said = String::from_utf8_lossy(&output.stderr);
    let is_fault = |line: &&str| {
        line.contains("*** ") && !line.contains("*** [") && !line.contains("Module.symvers")
    };
    if let Some(fault) = said.lines().find(is_fault) {
        return Err(Error::usage(format!("kbuild cannot list the module's files: {fault}")));
    }
    let printed = String::from_utf8_lossy(&output.stdout);
    let entries: Vec<Value> =
        printed.lines().filter_map(|line| entry(line, &kernel, &module)).collect();
    if entries.is_empty() {
        return Err(why_nothing(
            &module,
            &settings,
            said.lines().filter(|line| !line.contains("*** ")),
        ));
    }
    Ok(Value::from(entries).to_string())
}

/// The architecture and the compiler that the kernel was configured with.
fn toolchain(settings: &str) -> Vec<String> {
    let first_word = |start: &str| {
        let rest = settings.lines().find_map(|line| line.strip_prefix(start))?;
        rest.trim_start_matches('"').split(' ').next()
    };
    let mut variables = Vec::from_iter(first_word("# Linux/").map(|name| format!("ARCH={name}")));
    if first_word("CONFIG_CC_IS_CLANG=").is_some() {
        variables.push("LLVM=1".into());
    } else if let Some(compiler) = first_word("CONFIG_CC_VERSION_TEXT=")
        && let Some((prefix, _)) = compiler.rsplit_once("gcc")
    {
        variables.extend([format!("CROSS_COMPILE={prefix}"), format!("CC={compiler}")]);
    }
    variables
}

/// From `...; gcc -Wp,-MMD,.a.o.d FLAGS -c -o a.o a.c ; ...`.
fn entry(line: &str, kernel: &Path, module: &Path) -> Option<Value> {
    let words = shlex::split(line.contains(" -Wp,-M").then_some(line)?)?;
    let start = words.iter().position(|word| word.starts_with("-Wp,-M"))?.checked_sub(1)?;
    let end = start + words[start..].windows(2).position(|pair| pair == ["-c", "-o"])?;
    let file = words.get(end + 3)?.trim_end_matches(';');
    // Since Linux 6.13 the compiler runs in the module's folder, and paths start there.
    let directory = if Path::new(file).is_relative() { module } else { kernel };
    let is_generated = file.ends_with(".mod.c") || file.ends_with("scripts/module-common.c");
    let is_wanted = file.ends_with(".c") && !is_generated && words.contains(&"-D__KERNEL__".into());
    is_wanted.then(
        || json!({"directory": directory.to_str(), "file": file, "arguments": words[start..end]}),
    )
}

fn why_nothing<'a>(module: &Path, settings: &str, said: impl Iterator<Item = &'a str>) -> Error {
    let is_makefile = |path: &PathBuf| path.ends_with("Kbuild") || path.ends_with("Makefile");
    let (mut unset, mut others) = (BTreeSet::new(), BTreeSet::new());
    for path in files_in(module).unwrap_or_default().into_iter().filter(is_makefile) {
        let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).into_owned();
        if path.parent() != Some(module) {
            others.extend(
                text.contains("obj-").then(|| path.with_file_name("").display().to_string()),
            );
            continue;
        }
        let names = text.split("obj-$(").skip(1).filter_map(|rest| rest.split(['$', ')']).next());
        unset.extend(
            names
                .filter(|name| !settings.contains(&format!("\n{name}=m")))
                .map(|name| format!("`{name}=m`")),
        );
    }
    let list = |items: BTreeSet<String>| items.into_iter().take(3).collect::<Vec<_>>().join(", ");
    let help = match (unset.is_empty(), others.is_empty()) {
        (false, _) => format!("its objects depend on variables: add {}", list(unset)),
        (true, false) => format!("its Makefile names no object, but one does in {}", list(others)),
        (true, true) => "its Makefile sets no `obj-m` when kbuild reads it".into(),
    };
    let mut error = Error::usage(format!("kbuild would compile no C file in {}", module.display()));
    error
        .first_mut()
        .notes
        .extend(said.take(3).map(|line| Diagnostic::note(format!("make said: {line}"), None)));
    error.with_help(help)
}
