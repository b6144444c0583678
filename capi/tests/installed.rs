//! Installs the library, and uses it as a C or a Python programmer would.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

static PREFIX: LazyLock<&Path> = LazyLock::new(|| {
    let prefix = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/c-api"));
    let mut install = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/install"));
    assert!(install.arg(prefix).arg("dev").status().unwrap().success());
    prefix
});

/// Runs a script beside the sources, with `$OUT` for a file of its own, and gives its output.
fn shell(script: &str) -> String {
    let scratch = tempfile::tempdir().unwrap();
    let output = Command::new("timeout")
        .args(["300", "sh", "-ec", script])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .env("OUT", scratch.path().join("program"))
        .env("LD_LIBRARY_PATH", PREFIX.join("lib"))
        .env("PKG_CONFIG_PATH", PREFIX.join("lib/pkgconfig"))
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success() && stderr.is_empty(), "{}\n{stdout}{stderr}", output.status);
    stdout.into()
}

#[test]
#[ignore = "needs gcc and pkg-config"]
fn the_c_example_runs_with_either_library() {
    let build = "gcc -Wall -Wextra -o $OUT examples/embed.c";
    let shared = shell(&format!("{build} $(pkg-config --cflags --libs kjit); $OUT"));
    let expected = "7 good blocks\nflash.c:5: division by zero, in `good_blocks`\n\
        flash.c:5 needs __aeabi_ldivmod\nflash.c:5 needs __divdi3\n";
    assert_eq!(shared, expected);
    let flags = "$(pkg-config --cflags --libs --static kjit | sed s/-lkjit/-l:libkjit.a/)";
    assert_eq!(shell(&format!("{build} {flags}; LD_LIBRARY_PATH= $OUT")), expected);
}

#[test]
#[ignore = "needs python3"]
fn the_python_example_runs() {
    let output = shell("python3 examples/embed.py");
    assert!(output.starts_with("7 good blocks\nerror: "), "{output}");
    assert!(output.contains("flash.c:13:"), "{output}");
}

#[test]
#[ignore = "needs gcc and pkg-config"]
fn the_library_does_what_its_header_says() {
    let flags = "-Wall -pthread $(pkg-config --cflags --libs kjit)";
    assert_eq!(shell(&format!("gcc -o $OUT tests/contract.c {flags}; $OUT")), "all hold\n");
}

#[test]
#[ignore = "needs nm"]
fn the_header_declares_exactly_what_the_library_exports() {
    let exported = "nm -D --defined-only $LD_LIBRARY_PATH/libkjit.so | grep -o ' kjit_.*'";
    let exported = shell(&format!("{exported} | cut -c2- | sort"));
    let declared = r"grep -v ^typedef include/kjit.h | grep -o 'kjit_[a-z_]*(' | tr -d '(' | sort";
    assert!(exported.contains("kjit_compile\n"));
    assert_eq!(exported, shell(declared));
}
