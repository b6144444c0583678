//! Csmith's random programs must print the checksum that they print when gcc compiles them, on
//! every target.
//!
//! `KJIT_SAMPLE` sets how many seeds are tried, and `KJIT_SEED` the first.

mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

const HEADERS: &str = "-I/usr/include/csmith";

/// A target, the gcc for it, and what runs that gcc's programs. The two ARM targets lay data out
/// alike.
const JUDGES: [(&[&str], &str, Option<&str>); 3] = [
    (&["x86_64"], "gcc", None),
    (&["i686"], "i686-linux-gnu-gcc", None),
    (&["armv4t", "armv7"], "arm-linux-gnueabi-gcc", Some("qemu-arm")),
];

/// The seed also picks among these, for programs with more arithmetic, more pointers or fewer
/// barriers. Csmith takes the addresses of packed members, which ARM cannot load from, so none has
/// both.
const STYLES: [&str; 4] = [
    "--no-packed-struct",
    "--no-packed-struct --no-volatiles --max-funcs 5",
    "--no-pointers --no-volatiles --max-expr-complexity 6 --inline-function",
    "--no-packed-struct --no-volatiles --max-block-depth 3 --max-array-dim 2 --max-funcs 20",
];

fn build(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// What gcc's program prints, unless it runs for long, as many of Csmith's do for ever.
fn reference(folder: &Path, compiler: &str, emulator: Option<&str>) -> Option<Vec<u8>> {
    let flags = ["60", compiler, "-w", "-static", HEADERS, "random.c", "-o", "judge"];
    build(Command::new("timeout").args(flags).current_dir(folder));
    let limit = if emulator.is_some() { "2" } else { "0.2" };
    let output = Command::new("timeout")
        .arg(limit)
        .args(emulator)
        .arg(folder.join("judge"))
        .output()
        .unwrap();
    assert!(
        !matches!(output.status.code(), Some(125..=127)),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    std::fs::remove_file(folder.join("judge")).unwrap();
    output.status.success().then_some(output.stdout)
}

/// A folder with the seed's program and, if it ends, its output under each gcc's name.
/// Making one takes ten times as long as kjit's runs, so it is kept for the next time.
fn judged_program(seed: usize, style: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = root.join(format!("csmith-{seed}{}", style.replace(' ', "")));
    if !folder.exists() {
        let staging = tempfile::tempdir_in(root).unwrap();
        let mut csmith = Command::new("csmith");
        build(
            csmith
                .args(style.split(' '))
                .args(["--seed", &seed.to_string(), "-o", "random.c"])
                .current_dir(&staging),
        );
        for (_, compiler, emulator) in JUDGES {
            let Some(output) = reference(staging.path(), compiler, emulator) else { break };
            std::fs::write(staging.path().join(compiler), output).unwrap();
        }
        std::fs::rename(staging.keep(), &folder).unwrap();
    }
    folder
}

/// The differences that one seed shows, or `None` if its program does not end.
fn differences(seed: usize) -> Option<Vec<String>> {
    let style = STYLES[seed % STYLES.len()];
    let folder = judged_program(seed, style);
    let mut found = Vec::new();
    for (targets, compiler, _) in JUDGES {
        let expected = std::fs::read(folder.join(compiler)).ok()?;
        for target in targets {
            for level in if seed.is_multiple_of(5) { &["-O2", "-O0"][..] } else { &["-O2"] } {
                let options = [
                    "run",
                    "-w",
                    "--policy",
                    "hosted",
                    "--timeout",
                    "30",
                    HEADERS,
                    level,
                    "--target",
                    target,
                ];
                let output =
                    common::command().args(options).arg(folder.join("random.c")).output().unwrap();
                if output.stdout != expected || !output.status.success() {
                    let (status, stderr) = (output.status, String::from_utf8_lossy(&output.stderr));
                    let first_line = stderr.lines().next().unwrap_or("a different checksum");
                    found.push(format!(
                        "csmith --seed {seed} {style}: {target} {level}: {status}: {first_line}"
                    ));
                }
            }
        }
    }
    found.iter().for_each(|line| eprintln!("{line}"));
    Some(found)
}

#[test]
#[ignore = "needs csmith, libcsmith-dev, qemu-user, and gcc for the host, i686 and armel"]
fn random_programs_agree_with_gcc() {
    let first =
        std::env::var("KJIT_SEED").map_or(1, |seed| seed.parse().expect("KJIT_SEED is a number"));
    let count = common::sample_size(8);
    let outcomes: Vec<_> =
        (first..first + 2 * count + 8).filter_map(differences).take(count).collect();
    assert_eq!(outcomes.len(), count, "too few of the programs ended");
    assert_eq!(outcomes.concat(), Vec::<String>::new());
}
