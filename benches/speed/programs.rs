//! Large, real programs: how fast kjit compiles them, and how fast they then run.
//!
//! `tools/program-sources` fetches their sources, and their drivers are in `benches/programs`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::code::{driver, in_repository};
use crate::process::{Result, command, geometric_mean, kjit, race, succeed, time_running};

struct Program {
    name: &'static str,
    /// The folder of its headers, among the sources.
    root: &'static str,
    /// Files below that, or folders to take every C file from.
    sources: &'static str,
    flags: &'static str,
    rounds: u32,
}

const PROGRAMS: [Program; 4] = [
    Program {
        name: "sqlite",
        root: "sqlite",
        sources: "sqlite3.c",
        flags: "-DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION",
        rounds: 20,
    },
    Program { name: "lua", root: "lua/src", sources: ".", flags: "", rounds: 15 },
    Program {
        name: "zlib",
        root: "zlib",
        sources: "adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c trees.c \
                  uncompr.c zutil.c",
        flags: "",
        rounds: 15,
    },
    // kjit has no vector intrinsics and assembles nothing, so both compilers get the plain C.
    Program {
        name: "zstd",
        root: "zstd/lib",
        sources: "common compress decompress",
        flags: "-DZSTD_NO_INTRINSICS -DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0",
        rounds: 40,
    },
];

impl Program {
    /// The flags and the files, for either compiler.
    fn arguments(&self, sources: &Path) -> Vec<OsString> {
        let root = sources.join(self.root);
        let mut files = vec![in_repository(&format!("benches/programs/{}.c", self.name))];
        for path in self.sources.split_whitespace().map(|source| root.join(source)) {
            match std::fs::read_dir(&path) {
                Ok(entries) => files.extend(entries.flatten().map(|entry| entry.path())),
                Err(_) => files.push(path),
            }
        }
        files.retain(|file| file.extension().is_some_and(|extension| extension == "c"));
        // Lua's own commands each have a `main`.
        files.retain(|file| ["lua.c", "luac.c"].iter().all(|main| *file != root.join(main)));
        files.sort();
        let flags = self.flags.split_whitespace().chain(["-O2", "-w", "-I"]).map(OsString::from);
        flags.chain([root].into_iter().chain(files).map(PathBuf::into_os_string)).collect()
    }
}

pub fn run(scratch: &Path) -> Result<()> {
    let sources = succeed(&mut command(in_repository("tools/program-sources"), &[]))?.stdout;
    let sources = Path::new(sources.trim());
    println!("            compiling, wall ms          running, ms");
    println!("               gcc    kjit  speed      gcc    kjit  speed");
    let mut speeds = Vec::new();
    for program in PROGRAMS {
        let (arguments, built) = (program.arguments(sources), scratch.join(program.name));
        let compile =
            succeed(command("gcc", &["-o"]).arg(&built).args(&arguments).arg(driver()).arg("-lm"))?;
        let by_gcc = |rounds: u32| command(&built, &[&rounds.to_string()]);
        let by_kjit = |rounds: u32| {
            let mut command = kjit(&["run", "--policy", "hosted", "--time"]);
            command.args(&arguments).args(["--call", "bench", "--", &rounds.to_string()]);
            command
        };
        let [idle] = race(3, [(by_kjit(0), "0")])?;
        let result = succeed(&mut by_gcc(program.rounds))?.stdout;
        let entrants = [by_gcc(program.rounds), by_kjit(program.rounds)];
        let [gcc, kjit] = race(3, entrants.map(|command| (command, result.trim())))?;
        let running = time_running(&kjit)?;
        let row = |gcc: f64, kjit: f64| {
            format!("{:7.0} {:7.0} {:6.2}", 1e3 * gcc, 1e3 * kjit, gcc / kjit)
        };
        println!(
            "  {:<8} {}  {}",
            program.name,
            row(compile.wall, idle.wall),
            row(gcc.wall, running)
        );
        speeds.push(gcc.wall / running);
    }
    println!("  mean {:.2} of gcc's speed", geometric_mean(&speeds));
    Ok(())
}
