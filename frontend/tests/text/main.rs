//! From C text to syntax trees: the preprocessor, the parser, pruning and the limits.

mod files;
mod limits;
mod preprocess;
mod pruning;
mod recovery;
mod sharing;
mod syntax;

use std::path::Path;

use kjit_frontend::{Compiled, Input, Options, Session};
use kjit_midend::diagnostic::Diagnostic;
use kjit_midend::ir;
use kjit_midend::target::Target;
use tempfile::TempDir;

fn input(text: impl AsRef<[u8]>) -> Input {
    Input::Text { name: "main.c".into(), text: text.as_ref().into() }
}

fn host() -> Options {
    Options::new(Target::X86_64)
}

/// A folder of files, and options that work in it with `-Iinclude`.
fn folder(files: &[(&str, &str)]) -> (TempDir, Options) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        write(&folder.path().join(name), text);
    }
    let options =
        Options { directory: folder.path().into(), include_dirs: vec!["include".into()], ..host() };
    (folder, options)
}

fn write(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

fn compile(text: impl AsRef<[u8]>, options: &Options) -> Result<Compiled, Box<Diagnostic>> {
    Session::new().compile(&input(text), options).map_err(|mut errors| errors.remove(0).into())
}

/// What `int main(void)` returns.
fn run(text: impl AsRef<[u8]>, options: &Options) -> i32 {
    let module = compile(text, options).unwrap_or_else(|error| panic!("{error}")).module;
    ir::verify(&module).unwrap();
    ir::interpret(&module, "main", &[]).unwrap() as i32
}

/// A message on one line, as gcc starts its own.
fn one_line(error: &Diagnostic) -> String {
    let place = error.location.as_ref().map_or(String::new(), |location| format!("{location}: "));
    format!("{place}error: {}", error.message)
}

/// The first error.
fn refusal(text: impl AsRef<[u8]>, options: &Options) -> String {
    one_line(&compile(text, options).err().expect("the text should be refused"))
}
