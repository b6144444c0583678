//! Linking on demand, and runs of a whole database, on a small project that needs no kernel tree.

use std::process::Command;

use kjit::Target;
use serde_json::json;

use crate::common::{self, Outcome};

const TABLE: &str = r#"
#define STEP(n) static const int step_##n __attribute__((used, section("steps"))) = n
#define TWO_STEPS(a, b) STEP(a); STEP(b)
"#;
const RATE: &str = r#"#include <linux/module.h>
int scale(void);
static int base;
static int start(void) { base += 10; return 0; }
module_init(start);
int rate(void) { return base * scale(); }
int other(void) { return 1; }
int never(void) { extern int nowhere(void); return nowhere(); }
"#;

fn suite(name: &str, declarations: &str, cases: &[(&str, &str)]) -> String {
    let function =
        |(name, body): &(_, _)| format!("static void {name}(struct kunit *t) {{ {body}; }}\n");
    let list: String = cases.iter().map(|(name, _)| format!("KUNIT_CASE({name}), ")).collect();
    format!(
        "#include <kunit/test.h>\n{declarations}\n{}\
         static struct kunit_case cases[] = {{ {list}{{}} }};\n\
         static struct kunit_suite suite = {{ .name = \"{name}\", .test_cases = cases }};\n\
         kunit_test_suite(suite);\n",
        cases.iter().map(function).collect::<String>()
    )
}

struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Project {
        let sum = "int sum = 0; for (const int *at = __start_steps; at < __stop_steps; at++) \
                   sum += *at; KUNIT_EXPECT_EQ(t, sum, 111)";
        let steps =
            "#include \"../table.h\"\nSTEP(1);\nextern const int __start_steps[], __stop_steps[];";
        let endings = [
            ("lacks", "never()"),
            ("crashes", "*(volatile int *)0 = 1"),
            ("passes", "KUNIT_EXPECT_EQ(t, other(), 1)"),
        ];
        let files = [
            ("rate.c", RATE.into()),
            ("default.c", "__attribute__((weak)) int scale(void) { return 1; }".into()),
            ("scale.c", "int scale(void) { return 3; }".into()),
            ("steps.c", "#include \"table.h\"\nTWO_STEPS(10, 100);\n".into()),
            (
                "good/rate_test.c",
                suite("rate", "int rate(void);", &[("thirty", "KUNIT_EXPECT_EQ(t, rate(), 30)")]),
            ),
            ("good/steps_test.c", suite("steps", steps, &[("sum", sum)])),
            ("bad/bad_test.c", suite("bad", "int never(void), other(void);", &endings)),
        ];
        let project = Project::of(files);
        project.write("table.h", TABLE);
        project
    }

    fn of(files: impl IntoIterator<Item = (impl AsRef<str>, String)>) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        let add = |name: &str, text: String| {
            project.write(name, &text);
            json!({ "directory": project.0.path(), "file": name, "arguments": ["cc", "-c", name] })
        };
        let entries =
            Vec::from_iter(files.into_iter().map(|(name, text)| add(name.as_ref(), text)));
        project.write("compile_commands.json", &json!(entries).to_string());
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    fn kjit(&self, words: &str) -> Outcome {
        let mut command = common::command();
        command.current_dir(self.0.path()).env("KJIT_CACHE", self.0.path().join(".cache"));
        Outcome::of(command.args(words.split(' ')), "")
    }

    /// The command's standard output and error.
    fn expect(&self, words: &str, status: i32) -> String {
        let outcome = self.kjit(words);
        assert_eq!(outcome.status, Some(status), "kjit {words}: {outcome:#?}");
        outcome.stdout + &outcome.stderr
    }
}

fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn a_suite_gets_strong_definitions_initcalls_and_tables_from_the_database() {
    let project = Project::new();
    for target in Target::ALL {
        let said = project
            .expect(&format!("test -p . --target {target} --explain-link good/rate_test.c"), 0);
        assert_has(&said, &["ok 1 thirty", "/rate.c\n", "/scale.c\n"]);
        assert!(!said.contains("nowhere"), "{said}");
        project.expect(&format!("test -p . --target {target} good/steps_test.c"), 0);
    }
}

#[test]
fn the_last_of_many_linked_files_is_still_held_to_its_declarations() {
    const FILES: usize = 40;
    let link = |n| format!("int f{0}(void);\nint f{n}(void) {{ return f{0}(); }}", n + 1);
    let last =
        format!("void msleep(char, char);\nint f{FILES}(void) {{ msleep(1, 2); return 0; }}");
    let test = suite("chain", "int f0(void);", &[("calls", "f0()")]);
    let files = (0..FILES).map(|n| (format!("f{n}.c"), link(n)));
    let project = Project::of(files.chain([("last.c".into(), last), ("test.c".into(), test)]));
    let said = project.expect("test -p . test.c", 1);
    assert_has(&said, &["`msleep` is declared `void msleep(char, char)`", "last.c:2"]);
}

#[test]
fn the_index_notices_an_edit() {
    let project = Project::new();
    project.expect("test -p . good/rate_test.c", 0);
    project.write("scale.c", "");
    assert_has(&project.expect("test -p . good/rate_test.c", 1), &["rate() == 10 "]);
    project.write("steps.c", "int scale(void) { return 2; }");
    assert_has(&project.expect("test -p . good/rate_test.c", 1), &["rate() == 20 "]);
}

#[test]
fn a_listed_file_or_a_mock_wins_over_one_function_of_a_linked_file() {
    let project = Project::new();
    project
        .write("scale.c", "int scale(void) { return 3; } int twice(void) { return 2 * scale(); }");
    project.write("own.c", "int scale(void) { return 4; }");
    project.write("main.c", "int twice(void); int main(void) { return twice(); }");
    project.expect("run -p . main.c", 6);
    project.expect("run -p . main.c own.c", 8);

    let folder = project.0.path();
    let jit = common::jit(Target::Armv7).compile_commands(folder).file(folder.join("main.c"));
    let module = jit.mock("scale", |_| Ok(5)).build().unwrap();
    assert_eq!(module.call::<i32>("main", ()).unwrap(), 10);
}

#[test]
fn a_lack_is_neither_a_pass_nor_a_failure() {
    let said = Project::new().expect("test -p . bad/bad_test.c", 1);
    let lack = "not ok 1 lacks # ERROR kjit lacks `nowhere`\n";
    assert_has(&said, &[lack, "in `never`", "not ok 2 crashes\n", "    ok 3 passes\n"]);
}

#[test]
fn a_failure_after_a_lack_stands_only_if_it_happens_alone_too() {
    let project = Project::new();
    let cases = [
        ("lacks", "busy = 1; never(); busy = 0"),
        ("trips", "KUNIT_EXPECT_EQ(t, busy, 0)"),
        ("wrong", "KUNIT_EXPECT_EQ(t, busy, 2)"),
    ];
    project.write("bad/bad_test.c", &suite("bad", "int never(void), busy;", &cases));
    let said = project.expect("test -p . bad/bad_test.c", 1);
    assert_has(&said, &["not ok 2 trips # ERROR kjit lacks `nowhere`\n", "not ok 3 wrong\n"]);
}

#[test]
fn a_failure_says_that_the_code_under_test_has_not_started() {
    let project = Project::new();
    project
        .write("rate.c", &RATE.replace("base += 10", "extern int absent(void); base = absent()"));
    let said = project.expect("test -p . good/rate_test.c", 1);
    assert_has(&said, &["since `start()` stopped: kjit lacks `absent`", "not ok 1 thirty\n"]);
}

#[test]
fn a_missing_object_is_explained_as_a_missing_function_is() {
    let project = Project::new();
    project.write("steps.c", "#include \"generated.h\"\nint limit = 3;\n");
    let cases = [("limited", "KUNIT_EXPECT_EQ(t, limit, 3)")];
    project.write("good/rate_test.c", &suite("rate", "extern int limit;", &cases));
    let said = project.expect("test -p . good/rate_test.c", 1);
    assert_has(&said, &["steps.c does not compile", "`generated.h`", "kjit lacks `limit`"]);
}

#[test]
fn a_variable_is_set_once_by_the_init_function_that_the_boot_would_call() {
    let project = Project::new();
    let code = r#"#include <linux/module.h>
        static int factor;
        __attribute__((section(".init.text"))) int scale_init(void) { factor += 3; return 0; }
        int scale(void) { return factor; }"#;
    project.write("scale.c", code);
    let check = "KUNIT_EXPECT_EQ(t, scale(), 3)";
    for first in ["", "scale_init()"] {
        let cases = [("first", first), ("set", check), ("again", check)];
        project.write(
            "good/rate_test.c",
            &suite("rate", "int scale(void), scale_init(void);", &cases),
        );
        project.expect("test -p . good/rate_test.c", 0);
    }
}

#[test]
fn such_a_function_runs_in_its_turn_and_what_would_undo_it_does_not() {
    let project = Project::new();
    let init = r#"#include <linux/module.h>
        #define INIT __attribute__((section(".init.text")))
        "#;
    let scale = "static int factor = 1; int base;
        INIT int scale_init(void) { factor *= base; return 0; }
        INIT void scale_undo(void) { factor = -1; }
        int scale(void) { return factor; }";
    let starter = "extern int base; int scale_init(void);
        static INIT int start(void) { base = 7; return scale_init(); }
        module_init(start);";
    project.write("scale.c", &format!("{init}{scale}"));
    project.write("steps.c", &format!("{init}{starter}"));
    let cases = [("set", "KUNIT_EXPECT_EQ(t, scale(), 7)")];
    project.write("good/rate_test.c", &suite("rate", "int scale(void);", &cases));
    project.expect("test -p . good/rate_test.c", 0);
}

#[test]
fn kernel_code_can_tell_its_callers_apart() {
    let project = Project::new();
    let caller = "static volatile int calls;
        noinline void *caller(void) { calls++; return __builtin_return_address(0); }";
    let body = "void *seen[3]; for (volatile int i = 0; i < 2; i++) seen[i] = caller(); \
        seen[2] = caller(); KUNIT_EXPECT_NOT_NULL(t, seen[0]); \
        KUNIT_EXPECT_PTR_EQ(t, seen[0], seen[1]); KUNIT_EXPECT_PTR_NE(t, seen[0], seen[2])";
    project.write("good/rate_test.c", &suite("rate", caller, &[("callers", body)]));
    for target in Target::ALL {
        project.expect(&format!("test -p . --target {target} good/rate_test.c"), 0);
    }
}

#[test]
fn a_database_or_a_folder_runs_suite_by_suite() {
    let project = Project::new();
    let totals = "5 cases: 3 passed, 1 failed, 1 stopped by what kjit lacks, 0 skipped";
    assert_has(
        &project.expect("test -p .", 1),
        &["1..3\n", "not ok 1 bad\n", "ok 3 steps\n", totals],
    );
    assert_has(&project.expect("test -p . good", 0), &["2 suites: 2 passed"]);
    assert_has(&project.expect("test -p . good --list", 0), &["/good/rate_test.c: rate.thirty\n"]);
    assert_has(&project.expect("test -p . elsewhere", 2), &["no KUnit suite in elsewhere"]);
    let counts = r#"<testsuite name="bad" tests="3" failures="1" errors="1" skipped="0">"#;
    assert_has(&project.expect("test -p . --format junit", 1), &[counts, "kjit lacks `nowhere`"]);
}

#[test]
#[ignore = "needs git"]
fn only_the_suites_that_reach_a_change_run() {
    let project = Project::new();
    project.write(".gitignore", ".cache\n");
    for words in
        ["init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm first"]
    {
        let mut git = Command::new("git");
        assert!(
            git.current_dir(project.0.path()).args(words.split(' ')).status().unwrap().success()
        );
    }
    assert_has(&project.expect("test -p . --since HEAD", 0), &["0 suites"]);
    project.write("scale.c", "int scale(void) { return 4; }");
    assert_has(&project.expect("test -p . --since HEAD", 1), &["1 suites", "not ok 1 rate\n"]);
}
