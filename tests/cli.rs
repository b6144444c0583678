//! `kjit run` and `kjit emit`, as a shell would drive them.

mod common;

use std::io::Read;
use std::process::Stdio;

use common::{Outcome, kjit, kjit_with_input};
use kjit::Target;

/// Runs `kjit run - WORDS` on a source.
fn run(source: &str, words: &str) -> Outcome {
    kjit_with_input(
        &["run", "-"].into_iter().chain(words.split_whitespace()).collect::<Vec<_>>(),
        source,
    )
}

#[track_caller]
fn prints(outcome: Outcome, expected: &str) {
    assert_eq!((outcome.status, &*outcome.stdout), (Some(0), expected), "{}", outcome.stderr);
}

#[track_caller]
fn fails(outcome: Outcome, status: i32, parts: &[&str]) {
    let says_all = parts.iter().chain(&["error"]).all(|part| outcome.stderr.contains(part));
    assert!(
        outcome.status == Some(status) && says_all && !outcome.stderr.contains("panicked"),
        "{outcome:#?}"
    );
}

#[test]
fn the_examples_print_what_their_comments_say() {
    prints(kjit(&["run", "examples/partmap.c"]), PARTMAP);
    prints(kjit(&["run", "--target", "armv4t", "examples/partmap.c"]), PARTMAP);
    prints(kjit(&["run", "examples/long.c"]), "block 40000 starts at byte 5242880000\n");
    prints(
        kjit(&["run", "--target", "armv7", "examples/long.c"]),
        "block 40000 starts at byte 947912704\n",
    );
}

const PARTMAP: &str = "partition 0: 256 KiB at 0x000000\npartition 1: 4096 KiB at 0x040000\n\
    partition 2: 12032 KiB at 0x440000\n3 partitions, 16777216 bytes\n";

#[test]
fn main_gets_its_arguments_and_gives_the_status() {
    let source = "#include <stdio.h>\nint main(int argc, char **argv) { while (*++argv) puts(*argv); return argc; }";
    for target in Target::ALL {
        let outcome = run(source, &format!("--target {target} -- one -O0 --help"));
        assert_eq!(
            (outcome.status, &*outcome.stdout),
            (Some(4), "one\n-O0\n--help\n"),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn files_behave_as_the_c_librarys_do() {
    let source = r#"#include <errno.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
            char line[16]; int number;
            FILE *file = fopen(argv[1], "r");
            printf("%d %d ", !file, errno);
            file = fopen(argv[1], "w+");
            fprintf(file, "one\n%d two\n", 42);
            rewind(file);
            printf("%s", fgets(line, sizeof(line), file));
            fscanf(file, "%d", &number);
            printf("%d %ld ", number, ftell(file));
            fseek(file, 1, SEEK_CUR);
            fputc('T', file);
            fclose(file);
            file = fopen(argv[1], "rb");
            printf("%d ", fputc('x', file));
            printf("%d ", !!ferror(file));
            fseek(file, -4, SEEK_END);
            printf("%d ", (int)fread(line, 1, sizeof(line), file));
            printf("%.3s %d\n", line, !!feof(file));
            freopen(argv[1], "a", stdout);
            puts("three");
        }"#;
    for target in Target::ALL {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("text");
        prints(
            run(source, &format!("--target {target} -- {}", path.display())),
            "1 2 one\n42 6 -1 1 4 Two 1\n",
        );
        assert_eq!(std::fs::read_to_string(path).unwrap(), "one\n42 Two\nthree\n");
    }
}

#[test]
fn an_external_variable_is_no_constant_to_the_builtin() {
    prints(
        run("int limit = 3; int f(void) { return __builtin_constant_p(limit); }", "--call f"),
        "0\n",
    );
}

#[test]
fn output_keeps_its_order_through_exit_and_faults() {
    let source = r#"#include <stdio.h>
        #include <stdlib.h>
        int printk(const char *, ...);
        static void last(void) { putchar('d'); }
        int main(int argc, char **argv) { atexit(last); printf("a"); printk("\0013b"); fputs("c", stdout);
            if (argc > 1) abort(); exit(9); }"#;
    for target in Target::ALL {
        let (exited, aborted) = (
            run(source, &format!("--target {target}")),
            run(source, &format!("--target {target} -- x")),
        );
        assert_eq!((exited.status, &*exited.stdout, &*exited.stderr), (Some(9), "abcd", ""));
        assert_eq!((aborted.status, &*aborted.stdout), (Some(70), "abc"));
    }
}

#[test]
fn call_converts_arguments_and_prints_by_type() {
    let source = "static unsigned long same(unsigned long x) { return x; }
        signed char narrow(signed char x) { return x; }
        int at(const char *s, int i) { return s[i]; }
        void nothing(void) {}
        struct pair { int low; const char *name; } pair(int low) { return (struct pair){ low, \"x\" }; }
        long double half(long double x) { return x / 2; }";
    prints(run(source, "--call pair -- -3"), "{ .low = -3, .name = x }\n");
    prints(run(source, "--call half -- -0.75"), "-0.375\n");
    fails(run(source, "--call same 1"), 2, &["after `--`"]);
    prints(run(source, "--call same -- -1"), "18446744073709551615\n");
    prints(run(source, "--call same -m32 --policy hosted -- -1"), "4294967295\n");
    prints(run(source, "--call narrow -- 0xff"), "-1\n");
    prints(run(source, "--call at --policy hosted --target arm-linux-gnueabi -- 123 1"), "50\n");
    prints(run(source, "--call nothing"), "");
    fails(run(source, "--call sane -- 1"), 2, &["did you mean `same`?"]);
    fails(run(source, "--call same"), 2, &["takes 1 argument, not 0"]);
    fails(run(source, "--call same -- ten"), 2, &["cannot read `ten` as `unsigned long`"]);
    fails(run(source, ""), 2, &["`main`", "--call"]);
}

#[test]
fn a_snippet_prints_its_final_expression() {
    for (code, expected) in [
        ("6 * 7", "42\n"),
        ("-1ULL;", "18446744073709551615\n"),
        ("int s = 0; for (int i = 0; i < 5; i++) s -= i; s", "-10\n"),
        ("strchr(\"a;b\", ';')", ";b\n"),
        ("sqrt(2.25)", "1.5\n"),
        ("u64 ns = 5000000000; div_u64(ns, 1000)", "5000000\n"),
        ("int a[] = { 1, -2 }; a", "{ 1, -2 }\n"),
        ("int n = 2; u8 a[n][2]; memset(a, 7, 4); a;", "{ { 7, 7 }, { 7, 7 } }\n"),
        ("char a[2] = \"ab\", b[] = \"c\"; a /* ; */", "ab\n"),
        (
            "(struct { char name[4]; int bits : 3; }[]){ { \"a\", -1 } }",
            "{ { .name = \"a\", .bits = -1 } }\n",
        ),
        ("div(7, 2)", "{ .quot = 3, .rem = 1 }\n"),
        ("struct { int bits : 3; } s = { 2 }; if (s.bits) { s.bits++; } s.bits", "3\n"),
        ("(int *)0", "(nil)\n"),
        // Only a snippet that needs the kernel's headers is kernel code.
        ("getpid() > 0 && (char)200 < 0", "1\n"),
        ("max((char)200, (char)1)", "200\n"),
        ("printf(\"%d;\\n\", 1);", "1;\n"),
        ("for (int i = 0; i < 2; i++) printk(\"%d\", i);", "01"),
    ] {
        prints(kjit(&["run", "-e", code]), expected);
    }
    prints(kjit(&["run", "--target", "armv4t", "-e", "sizeof(long)"]), "4\n");
    prints(kjit(&["run", "examples/long.c", "-e", "block_start(1, 7)"]), "7\n");
    fails(kjit(&["run", "-e", "1 + nobody"]), 2, &["<command line>:1:5", "1 + nobody"]);
}

#[test]
fn the_program_reads_standard_input() {
    let code = r#"int a, b; char rest[9]; scanf("%d,%d", &a, &b); ungetc('<', stdin); fgets(rest, 9, stdin);
        printf("%d %s%c ", a * b, rest, getchar()); printf("%d", scanf("%d", &a));"#;
    for target in Target::ALL {
        prints(
            kjit_with_input(&["run", "--target", target.name(), "-e", code], "6,\n\n 7>\nz\n"),
            "42 <>\nz -1",
        );
    }
}

#[test]
fn a_script_takes_every_later_argument() {
    let folder = tempfile::tempdir().unwrap();
    let (script, other) = (folder.path().join("my script"), folder.path().join("other.c"));
    let text = "#!/usr/bin/env -S kjit run --script\nint puts(const char *), last(int);\nint main(int n, char **v) { puts(v[last(n)]); }";
    std::fs::write(&script, text).unwrap();
    std::fs::write(&other, "int last(int n) { return n - BACK; }").unwrap();
    prints(
        kjit(&[
            "run",
            "-D",
            "BACK=1",
            other.to_str().unwrap(),
            "--script",
            script.to_str().unwrap(),
            "--",
            "--time",
        ]),
        "--time\n",
    );
}

#[test]
fn a_compile_error_shows_its_place() {
    fails(run("int main(void)\n{\n\treturn 1 +;\n}", ""), 2, &["<stdin>:3:", "return 1 +;", "^"]);
    fails(run("struct s {} s;\nint main(void) { return s; }", ""), 2, &["<stdin>:2:", "struct s"]);
    fails(run("\n#include <nowhere.h>", ""), 2, &["<stdin>:2:", "nowhere.h"]);
    fails(run("_Decimal64 z;", ""), 2, &["<stdin>:1:", "_Decimal64"]);
    fails(kjit(&["run", "no such.c"]), 2, &["no such.c"]);
}

#[test]
fn wrong_usage_exits_2() {
    fails(kjit(&["run"]), 2, &["FILE.c"]);
    fails(run("", "--target sparc"), 2, &["sparc", "armv4t"]);
    fails(run("", "--tiemout 1"), 2, &["--tiemout"]);
    fails(run("", "--timeout 0"), 2, &["positive"]);
    fails(run("", "-mbig-endian"), 2, &["-mbig-endian"]);
}

#[test]
fn the_policy_applies_to_every_external_function() {
    let source = "long long rate(long long a, long long b) { return a / b; }\nint main(void) { return rate(6, 2) - 3; }";
    fails(run(source, "--target armv7"), 2, &["__aeabi_ldivmod", "<stdin>:1:"]);
    fails(run(source, "--target i686"), 2, &["__divdi3"]);
    prints(run(source, "--target armv7 --policy hosted"), "");
}

#[test]
fn a_fault_exits_70() {
    let source =
        "#include <string.h>\nint load(int *p) { return *p; }\nvoid spin(void) { for (;;); }
        int length(void *p) { return strlen(p); }";
    for target in Target::ALL {
        fails(
            run(source, &format!("--target {target} --call load -- 0")),
            70,
            &["`load`", "<stdin>:2:"],
        );
        fails(
            run(source, &format!("--target {target} --call length -- 0")),
            70,
            &["`length`", "<stdin>:4:"],
        );
        fails(
            run(source, &format!("--target {target} --call spin --timeout 0.05")),
            70,
            &["`spin`", "time"],
        );
    }
    fails(run(source, "--target armv7 --call spin --fuel 100"), 70, &["fuel"]);
    fails(
        run("#include <unistd.h>\nint main(void) { sleep(100); }", "--timeout 0.05"),
        70,
        &["time"],
    );
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for target in ["host", "armv7"] {
        let mut command = common::command();
        command.args(["run", "--timeout", "60", "--target", target, "-e", "for (;;) puts(\"y\");"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (None, Vec::new()));
    }
}

#[test]
fn time_lists_phases_and_passes() {
    let outcome = kjit(&["run", "examples/partmap.c", "--time"]);
    assert!(
        ["frontend", "\n  inline", "back end", "total"]
            .iter()
            .all(|row| outcome.stderr.contains(row)),
        "{outcome:#?}"
    );
    prints(outcome, PARTMAP);
}

#[test]
fn emit_shows_each_stage() {
    let source = "#define THREE 3\nint triple(int x) { return x * THREE; }";
    for (words, part) in [
        ("pp", "x * 3"),
        ("ir", "triple"),
        ("clif", "function"),
        ("asm --target armv4t", "bx lr"),
        ("asm", "return x * THREE;"),
        ("obj -o- -pipe --target=i686", "\x7fELF"),
    ] {
        let arguments: Vec<&str> =
            ["emit"].into_iter().chain(words.split(' ')).chain(["-"]).collect();
        let outcome = kjit_with_input(&arguments, source);
        assert!(
            outcome.status == Some(0) && outcome.stdout.contains(part),
            "{words}: {outcome:#?}"
        );
    }
}

#[test]
fn emit_runs_chosen_passes_on_ir_text() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("unused.ir");
    let path = path.to_str().unwrap();
    prints(
        kjit_with_input(&["emit", "ir", "--passes=", "-", "-o", path], "void f(int x) { x * 77; }"),
        "",
    );
    assert!(kjit(&["emit", "ir", "--passes=", path]).stdout.contains("77"));
    let cleaned = kjit(&["emit", "ir", "--passes=dead-code", path]);
    assert!(cleaned.status == Some(0) && !cleaned.stdout.contains("77"), "{cleaned:#?}");
    fails(kjit(&["emit", "ir", "--passes=dead-cod", path]), 2, &["did you mean `dead-code`?"]);
}

#[test]
fn the_manual_and_the_completions_hold_every_option_of_the_help() {
    let manual = kjit(&["manual"]).stdout.replace("\\-", "-");
    let scripts = ["bash", "zsh"].map(|shell| kjit(&["completions", shell]).stdout);
    for subcommand in ["run", "check", "test", "loops", "emit"] {
        let heading = format!(".SH \"KJIT {}\"", subcommand.to_uppercase());
        let section = manual.split_once(&heading).unwrap().1.split(".SH \"KJIT").next().unwrap();
        let help = kjit(&[subcommand, "-h"]).stdout;
        let options = help.lines().filter_map(|line| line.trim_start().strip_prefix("--"));
        let options = Vec::from_iter(options.filter_map(|rest| rest.split([' ', '[', '=']).next()));
        assert!(options.contains(&"target"), "{help}");
        for option in options.iter().map(|name| format!("--{name}")) {
            assert!(section.contains(&option), "the manual's {subcommand} lacks {option}");
            assert!(scripts.iter().all(|script| script.contains(&option)), "{option}");
        }
    }
    fails(kjit(&["completions", "csh"]), 2, &["csh", "bash"]);
}
