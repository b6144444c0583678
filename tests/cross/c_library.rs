//! kjit's `printf`, `scanf`, `strtol` and `strtod` beside glibc's.

use crate::common::{case, kjit};
use crate::tools::{ARMV7, I686, output_of};

fn run(target: &str, flags: &[&str]) -> String {
    let file = "tests/cases/c-library/conversions.c";
    let outcome =
        kjit(&[&["run", "-O0", "--policy", "hosted", "--target", target, file], flags].concat());
    assert_eq!(outcome.status, Some(0), "{target}: {}", outcome.stderr);
    outcome.stdout
}

fn assert_same(target: &str, ours: &str, glibc: &str) {
    let pairs = ours.lines().zip(glibc.lines()).filter(|(ours, glibc)| ours != glibc);
    let differences: String =
        pairs.map(|(ours, glibc)| format!("kjit:  {ours}\nglibc: {glibc}\n")).collect();
    assert!(ours == glibc && ours.lines().count() > 300, "{target}:\n{differences}");
}

/// On the host, `run` binds to the process's glibc.
#[test]
fn conversions_are_those_of_the_hosts_glibc() {
    let glibc = run("host", &["-DANY_TARGET"]);
    for target in ["i686", "armv7"] {
        assert_same(target, &run(target, &["-DANY_TARGET"]), &glibc);
    }
}

#[test]
#[ignore = "needs cross compilers and qemu"]
fn conversions_are_those_of_the_targets_glibc() {
    let scratch = tempfile::tempdir().unwrap();
    let object = scratch.path().join("conversions.o");
    for platform in [I686, ARMV7] {
        platform.gcc(&case("c-library/conversions.c"), &["-fno-builtin"], &object);
        let glibc = output_of(&mut platform.link(&[&object], &[]));
        assert_same(platform.target, &run(platform.target, &[]), &glibc);
    }
}
