//! Real programs, unmodified, under `kjit run` with the system's headers, beside gcc's builds.
//!
//! `tools/program-sources` fetches them. They run at `-O0`, and with `KJIT_SAMPLE=2` at `-O2` too.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::common::{self, case, sample_size};
use crate::tools::output_of;

struct Program {
    name: &'static str,
    /// Flags, files, and folders of which every C file is meant.
    inputs: &'static str,
}

fn sources() -> PathBuf {
    let default = || std::env::home_dir().unwrap_or_default().join(".cache/kjit-programs");
    let folder = std::env::var_os("KJIT_PROGRAM_SOURCES").map_or_else(default, PathBuf::from);
    assert!(folder.join("ready").exists(), "{folder:?} is missing: run tools/program-sources");
    folder
}

impl Program {
    fn inputs(&self) -> Vec<PathBuf> {
        let expand = |word: &str| match sources().join(word) {
            _ if word.starts_with('-') => {
                vec![word.replace("-I", &format!("-I{}/", sources().display())).into()]
            }
            folder if folder.is_dir() => {
                let files = common::c_files(&folder).into_iter();
                files
                    .filter(|file| file.parent() == Some(&folder) && !file.ends_with("luac.c"))
                    .collect()
            }
            file => vec![file],
        };
        self.inputs.split_whitespace().flat_map(expand).collect()
    }

    /// gcc takes longer than all the rest, so its build is kept.
    fn built_by_gcc(&self) -> PathBuf {
        let program = sources().join(self.name).with_extension("gcc");
        if !program.exists() {
            let mut gcc = Command::new("gcc");
            output_of(gcc.arg("-w").args(self.inputs()).args(["-lm", "-o"]).arg(&program));
        }
        program
    }

    /// Gives the output, which is the same from both.
    fn compare(&self, arguments: &[&str], input: &Path) -> Vec<u8> {
        let scratch = tempfile::tempdir().unwrap();
        let run = |command: &mut Command| {
            command.args(arguments).current_dir(&scratch).stdin(File::open(input).unwrap());
            let output = command.output().unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{command:?}: {}\n{errors}", output.status);
            output.stdout
        };
        let expected = run(&mut Command::new(self.built_by_gcc()));
        assert!(expected.len() > 200, "{} printed next to nothing", self.name);
        for level in ["-O0", "-O2"].into_iter().take(sample_size(1)) {
            let mut kjit = common::command();
            let actual =
                run(kjit.args(["run", "--timeout", "300", level]).args(self.inputs()).arg("--"));
            let shown = |bytes: &[u8]| bytes[..bytes.len().min(8000)].escape_ascii().to_string();
            let (ours, gccs) = (shown(&actual), shown(&expected));
            assert!(actual == expected, "{} {level}:\nkjit: {ours}\ngcc:  {gccs}", self.name);
        }
        expected
    }

    /// Compresses a long text, and then expands what that gives.
    fn round_trip(&self, arguments: &[&str]) {
        let (text, packed) = (sources().join("sqlite/src/btree.c"), tempfile::NamedTempFile::new());
        let packed = packed.unwrap();
        std::fs::write(&packed, self.compare(arguments, &text)).unwrap();
        assert!(self.compare(&["-d"], packed.path()) == std::fs::read(text).unwrap());
    }
}

#[test]
#[ignore = "needs gcc and tools/program-sources"]
fn sqlite_and_its_shell() {
    let sqlite = Program { name: "sqlite", inputs: "sqlite/shell.c sqlite/sqlite3.c" };
    sqlite.compare(&["-bail", ":memory:"], &case("programs/workload.sql"));
}

#[test]
#[ignore = "needs gcc and tools/program-sources"]
fn lua() {
    let lua = Program { name: "lua", inputs: "-DLUA_USE_LINUX lua/src" };
    lua.compare(&["-"], &case("programs/workload.lua"));
}

#[test]
#[ignore = "needs gcc and tools/program-sources"]
fn zlib() {
    let inputs = "-DHAVE_UNISTD_H -Izlib zlib zlib/test/example.c";
    Program { name: "example", inputs }.compare(&[], Path::new("/dev/null"));
    let inputs = "-DHAVE_UNISTD_H -Izlib zlib zlib/test/minigzip.c";
    Program { name: "minigzip", inputs }.round_trip(&["-9"]);
}

#[test]
#[ignore = "needs gcc and tools/program-sources"]
fn zstd_on_two_threads() {
    let inputs = "-DZSTD_DISABLE_ASM -DZSTD_MULTITHREAD zstd/lib/common zstd/lib/compress \
        zstd/lib/decompress zstd/lib/dictBuilder zstd/programs";
    Program { name: "zstd", inputs }.round_trip(&["-15", "-T2"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_shared_library_is_found_by_its_flags() {
    let scratch = tempfile::tempdir().unwrap();
    let source = scratch.path().join("twice.c");
    std::fs::write(&source, "int base = 20; int twice(int (*f)(int)) { return f(f(base)); }")
        .unwrap();
    let library = scratch.path().join("libtwice.so.3");
    output_of(Command::new("gcc").args(["-shared", "-fPIC", "-o"]).arg(library).arg(source));
    let code = "extern int base; int twice(int (*)(int)); base = -7; twice(abs)";
    let mut kjit = common::command();
    kjit.current_dir(&scratch).args(["run", "-L.", "-ltwice", "-e", code]);
    assert_eq!(output_of(&mut kjit), "7\n");
}
