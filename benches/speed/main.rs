//! Measures kjit beside gcc, tcc and sparse, and checks every result. `docs/performance.md`
//! explains the method.
//!
//! `cargo bench` runs every section, and `cargo bench -- host compile` runs those that it names.

mod calls;
mod code;
mod kernel;
mod kunit;
mod process;
mod programs;
mod sanitizer;
mod scaling;

use std::path::Path;
use std::process::ExitCode;

/// A section prints its table. It fails on a wrong result or a missing tool, and never on a time.
type Section = fn(scratch: &Path) -> process::Result<()>;

const SECTIONS: [(&str, Section); 13] = [
    ("host", code::host),
    ("vectors", code::vectors),
    ("programs", programs::run),
    ("i686", code::i686),
    ("armv7", code::armv7),
    ("interpreter", code::interpreter),
    ("compile", code::compile_time),
    ("calls", calls::run),
    ("check", kernel::check),
    ("kunit", kunit::suites),
    ("kunit.py", kunit::beside_kunit_py),
    ("sanitizer", sanitizer::run),
    ("scaling", scaling::run),
];

fn main() -> ExitCode {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names = SECTIONS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("error: there is no section `{unknown}`; there are {}", names.join(", "));
        return ExitCode::FAILURE;
    }
    let mut status = ExitCode::SUCCESS;
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}");
            if let Err(error) =
                tempfile::tempdir().map_err(Into::into).and_then(|scratch| section(scratch.path()))
            {
                eprintln!("error: {name}: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
