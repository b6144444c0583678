//! Outside judges of kjit's machine code: GNU ld links it, gcc's code calls it and is called by it,
//! and qemu runs it.
//!
//! They need Debian's `gcc`, each target's cross compiler and `qemu-user`.

mod c_library;
#[path = "../common/mod.rs"]
mod common;
mod debugging;
mod programs;
mod shapes;
mod signatures;
mod targets;
mod tools;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use common::{c_files, case, sample_size, table};
use tools::{ARMV4T, ARMV7, HOST, I686, I686_REGPARM, output_of};

/// The rows of a folder's `expected.tsv`.
fn rows(folder: &str) -> Vec<Vec<String>> {
    table(&case(folder).join("expected.tsv"))
}

#[test]
#[ignore = "needs cross compilers and qemu"]
fn workloads_link_with_gcc_and_run() {
    let scratch = tempfile::tempdir().unwrap();
    let [driver, object] = ["main.o", "workload.o"].map(|name| scratch.path().join(name));
    for platform in [HOST, I686, ARMV4T, ARMV7] {
        platform.gcc(&case("workloads/main.c"), &[], &driver);
        for row in rows("workloads") {
            platform.kjit(&case("workloads").join(&row[0]), &["-O2"], &object);
            let printed = output_of(platform.link(&[&driver, &object], &[]).arg(&row[1]));
            assert_eq!(printed.trim(), row[2], "{} on {}", row[0], platform.target);
        }
    }
}

/// Debian's libc and libgcc use later instructions than this processor has, so the program links
/// with neither.
#[test]
#[ignore = "needs a cross compiler and qemu"]
fn armv4t_code_runs_on_an_armv4t_processor() {
    let scratch = tempfile::tempdir().unwrap();
    let [driver, object] = ["start.o", "workload.o"].map(|name| scratch.path().join(name));
    let platform = tools::Platform { runner: &["qemu-arm", "-cpu", "ti925t"], ..ARMV4T };
    for row in rows("workloads") {
        let (rounds, result) = (format!("-DROUNDS={}", row[1]), format!("-DRESULT={}ULL", row[2]));
        platform.gcc(
            &case("cross/bare-start.c"),
            &["-ffreestanding", "-fno-builtin", &rounds, &result],
            &driver,
        );
        for level in ["-O0", "-O2"] {
            platform.kjit(&case("workloads").join(&row[0]), &[level], &object);
            let status = platform.link(&[&driver, &object], &["-nostdlib"]).status().unwrap();
            assert!(status.success(), "{} at {level}: {status}", row[0]);
        }
    }
}

/// `KJIT_SAMPLE` is the number of programs for each platform.
#[test]
#[ignore = "needs cross compilers and qemu"]
fn random_signatures_pass_between_kjit_and_gcc() {
    let scratch = tempfile::tempdir().unwrap();
    let [ours, theirs] = ["ours.o", "theirs.o"].map(|name| scratch.path().join(name));
    let [caller, callee] = ["caller.c", "callee.c"].map(|name| scratch.path().join(name));
    for seed in 0..sample_size(2) as u64 {
        let program = signatures::Program::new(seed);
        fs::write(&caller, program.caller()).unwrap();
        fs::write(&callee, program.callee()).unwrap();
        for platform in [HOST, I686, I686_REGPARM, ARMV4T, ARMV7] {
            for (our_side, their_side) in [(&caller, &callee), (&callee, &caller)] {
                platform.kjit(our_side, &[if seed % 2 == 0 { "-O2" } else { "-O0" }], &ours);
                platform.gcc(their_side, &[], &theirs);
                let status = platform.link(&[&ours, &theirs], &[]).status().unwrap();
                assert!(
                    status.success(),
                    "seed {seed} on {} {:?}, with kjit compiling {our_side:?}: {status}\n{}",
                    platform.target,
                    platform.convention,
                    program.explain(status.code()),
                );
            }
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn a_position_independent_program_needs_no_patch_to_its_code() {
    const PROGRAM: &str = "
        int atoi(const char *);
        struct large { long words[40]; };
        static int (*const volatile table[])(const char *) = { atoi };
        __attribute__((noinline)) long last(struct large a, struct large b) {
            return a.words[39] + b.words[0];
        }
        int main(int count) {
            struct large a = { .words[39] = table[0](\"40\") }, b = { { count + 1 } };
            return last(a, b);
        }";
    let scratch = tempfile::tempdir().unwrap();
    let [source, object, program] = ["a.c", "a.o", "a"].map(|name| scratch.path().join(name));
    fs::write(&source, PROGRAM).unwrap();
    for level in ["-O0", "-O2"] {
        HOST.kjit(&source, &[level], &object);
        let mut gcc = Command::new("gcc");
        output_of(gcc.args(["-pie", "-Wl,-z,text", "-o"]).arg(&program).arg(&object));
        let status = Command::new("timeout").arg("60").arg(&program).status().unwrap();
        assert_eq!(status.code(), Some(42));
    }
}

#[test]
#[ignore = "needs the cross binutils"]
fn loops_need_no_64_bit_divide_helper() {
    let scratch = tempfile::tempdir().unwrap();
    let object = scratch.path().join("loop.o");
    let is_loop_case =
        |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with("loop-");
    for source in c_files(&case("loops"))
        .into_iter()
        .chain(c_files(&case("policy")).into_iter().filter(is_loop_case))
    {
        for level in ["-O2", "-Os"] {
            ARMV4T.kjit(&source, &[level], &object);
            let undefined = output_of(Command::new("arm-linux-gnueabi-nm").arg("-u").arg(&object));
            assert!(!undefined.contains("ldivmod"), "{source:?} at {level} needs:\n{undefined}");
        }
    }
}

#[test]
fn huge_loops_finish_on_armv4t_within_3000_instructions() {
    let huge: Vec<_> = rows("loops").into_iter().filter(|row| row[5] == "huge").collect();
    let finishes = |row: &&Vec<String>| {
        let mut run = common::command();
        run.args(["run", "--target", "armv4t", "--fuel", "3000", "--call", "f"])
            .arg(case("loops").join(&row[0]));
        let output = run.arg("--").args(&row[1..4]).output().unwrap();
        if output.status.code() != Some(70) {
            assert_eq!(
                String::from_utf8_lossy(&output.stdout).trim(),
                row[4],
                "{row:?}: {output:?}"
            );
        }
        output.status.success()
    };
    let unfinished: Vec<_> = huge.iter().filter(|row| !finishes(row)).collect();
    assert_eq!(huge.len(), 30);
    assert!(unfinished.len() <= 3, "out of fuel: {unfinished:?}");
}
