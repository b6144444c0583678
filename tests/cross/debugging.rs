//! The real gdb and perf, on code that kjit compiles.

use std::process::Command;

use crate::common::{self, case};
use crate::tools::output_of;

/// Has gdb run kjit to a breakpoint and obey the commands, and gives what each of them prints.
fn debug(arguments: &str, breakpoint: &str, commands: &[&str]) -> Vec<String> {
    let mut gdb = Command::new("timeout");
    gdb.args(["120", "gdb", "--batch", "--nx", "-iex", "set auto-load off"]);
    gdb.args(["-ex", "set breakpoint pending on", "-ex", "set print address off"]);
    gdb.args(["-ex", &format!("break {breakpoint}")]).current_dir(case("debugging"));
    for command in ["run"].iter().chain(commands) {
        gdb.args(["-ex", "echo ---\\n", "-ex", command]);
    }
    gdb.arg("--args").arg(common::command().get_program()).args(arguments.split(' '));
    output_of(&mut gdb).split("---\n").skip(1).map(String::from).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_stops_on_a_line_and_reads_the_backtrace() {
    let said = debug("run -g sums.c", "sums.c:5", &["bt", "delete", "continue"]);
    assert_has(&said[0], "5\t\tint result = n * n;");
    let frames =
        "#0  square () at sums.c:5\n#1  sum_to () at sums.c:15\n#2  main () at sums.c:27\n";
    assert_has(&said[1], frames);
    assert!(!said[1].contains("??"), "{}", said[1]);
    assert_has(&said[3], "exited normally");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_steps_into_calls_and_over_the_c_library() {
    let said = debug("run -g sums.c", "sums.c:29", &["step", "next", "bt", "finish"]);
    assert_has(&said[1], "report () at sums.c:21");
    assert_has(&said[2], "22\t\tfflush(stdout);");
    assert_has(&said[3], "#1  main () at sums.c:29");
    assert_has(&said[4], "main () at sums.c:");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_finds_a_function_in_optimised_code() {
    let said = debug("run -g -O2 sums.c", "report", &["bt"]);
    assert_has(&said[1], "#0  report () at sums.c:21\n#1  main () at sums.c:29\n");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_stops_in_a_kunit_case() {
    let said = debug("test -g suite.c", "suite.c:5", &["bt", "continue"]);
    assert_has(&said[1], "#0  double_of () at suite.c:5\n#1  doubles () at suite.c:10\n");
    assert_has(&said[2], "ok 1 debugged");
}

#[test]
#[ignore = "needs perf"]
fn perf_names_the_busy_function() {
    let scratch = tempfile::tempdir().unwrap();
    let perf = |arguments: &str| {
        let mut perf = Command::new("perf");
        perf.current_dir(&scratch).args(arguments.split(' '));
        perf
    };
    let mut record =
        perf("record --output samples --quiet --no-buildid-cache --event cpu-clock:u --");
    record.arg(common::command().get_program()).args(["run", "--perf"]);
    output_of(record.arg(case("debugging/busy.c")));
    let report = output_of(&mut perf("report --input samples --stdio --quiet --sort symbol"));
    assert_has(report.lines().next().unwrap_or_default(), "stir");
}
