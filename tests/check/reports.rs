//! What a finding says, in each format.

use expect_test::expect;

use crate::{DIVIDES, Project};

const HEADER: &str = "typedef long long loff_t;
#define PER(a, b) ((a) / (b))
static inline int block_of(loff_t offset, int size) {
    return PER(offset + 1, size);
}
";

fn user(function: &str) -> String {
    format!(
        "#include \"../kernel/block.h\"\n\
         int {function}(loff_t at, int size) {{ return block_of(at, size); }}\n"
    )
}

/// A repository in `module`, with a header outside it.
fn module() -> Project {
    let (first, last) = (user("first"), user("last"));
    Project::with(&[
        ("kernel/block.h", HEADER),
        ("module/.git/HEAD", ""),
        ("module/a, 1%.c", &first),
        ("module/b.c", &last),
    ])
}

#[test]
fn text_teaches_and_shows_a_headers_finding_once() {
    expect![[r#"
        error: 64-bit division needs `__aeabi_ldivmod`, which Linux does not provide [division, armv7]
         --> kernel/block.h:4:12
          |
        4 |     return PER(offset + 1, size);
          |            ^
          |
        note: the operands of `/` are `loff_t` (`long long`) and `int`
        note: the 64 bits come from `offset`, a `loff_t`
         --> kernel/block.h:4:16
          |
        4 |     return PER(offset + 1, size);
          |                ^
        note: in the macro `PER`
         --> kernel/block.h:2:24
          |
        2 | #define PER(a, b) ((a) / (b))
          |                        ^
        note: the link fails with gcc and with clang
        note: inlined into `first`
         --> module/a, 1%.c:2:41
          |
        2 | int first(loff_t at, int size) { return block_of(at, size); }
          |                                         ^
        note: on i686 it needs `__divdi3`
        help: use `div_s64(a, b)` from <linux/math64.h>

    "#]]
    .assert_eq(&module().check("module").stdout);
}

#[test]
fn json_has_the_documented_fields() {
    let output = Project::with(&[("a.c", DIVIDES)]).check("--format json --target armv7 a.c");
    expect![[r#"
        {
          "checked": 1,
          "failed": [],
          "findings": [
            {
              "column": 15,
              "file": "a.c",
              "function": "mean",
              "help": "use `div_u64(a, b)` from <linux/math64.h>",
              "level": "error",
              "line": 3,
              "message": "64-bit division needs `__aeabi_uldivmod`, which Linux does not provide",
              "notes": [
                {
                  "message": "the operands of `/` are `u64` (`unsigned long long`) and `unsigned int`"
                },
                {
                  "column": 9,
                  "file": "a.c",
                  "line": 3,
                  "message": "the 64 bits come from `total`, a `u64`"
                },
                {
                  "message": "the link fails with gcc and with clang"
                }
              ],
              "rule": "division",
              "symbol": "__aeabi_uldivmod",
              "target": "armv7"
            }
          ],
          "notes": [],
          "silenced": 0
        }
    "#]]
    .assert_eq(&output.stdout);
}

#[test]
fn annotations_stand_at_the_last_call_inside_the_repository() {
    let output = module().check("--format github -m32 module");
    output.expect(1, "::error file=a%2C 1%25.c,line=2,col=");
    assert_eq!(output.stdout.lines().count(), 1);
}

#[test]
fn sarif_has_relative_escaped_paths_and_the_failures() {
    let project = module();
    project.write("module/c.c", "#error {0}\n");
    let log: serde_json::Value =
        serde_json::from_str(&project.check("--format sarif -m32 module").stdout).unwrap();
    let (run, place) =
        (&log["runs"][0], &log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]);
    assert_eq!(log["version"], "2.1.0");
    assert_eq!(place["artifactLocation"]["uri"], "a%2C%201%25.c");
    assert_eq!(place["region"]["startLine"], 2);
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert!(
        run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
            .as_str()
            .unwrap()
            .contains("{{0}}")
    );
}

#[test]
fn flags_change_what_is_needed() {
    let float = "int f(int a) { return a * 1.5; }";
    let counting = "long long f(long long v) { while (v >= 1000) v -= 1000; return v; }";
    for (source, flags, symbols) in [
        (float, "-m32 -msoft-float", "__muldf3"),
        (float, "-m32 -msoft-float -mhard-float", ""),
        (float, "-march=armv7-a -mfpu=vfp -msoft-float", "__aeabi_dmul"),
        (float, "-march=armv7-a -mfloat-abi=softfp", ""),
        (
            "long long f(double *p) { return *p; }",
            "-march=armv7-a -mfloat-abi=softfp",
            "__aeabi_d2lz",
        ),
        ("int f(int a) { return __builtin_popcount(a); }", "-m32 -mpopcnt", ""),
        ("int f(int a) { return __builtin_ffs(a); }", "-march=armv4t", "__ffssi2"),
        ("int f(int a) { return __builtin_ffs(a); }", "-march=armv5te", ""),
        (
            "int f(int *p) { return __sync_fetch_and_add(p, 1); }",
            "-march=armv4t",
            "__sync_fetch_and_add_4",
        ),
        (counting, "-m32", "__udivdi3"),
        (counting, "-m32 -mllvm -replexitval=never", ""),
        ("long f(unsigned __int128 a, long b) { return a / b; }", "--target x86_64", "__udivti3"),
        ("long f(long a, long b) { return a / b; }", "--target x86_64", ""),
    ] {
        let findings = Project::with(&[("a.c", source)]).findings(&format!("{flags} a.c"));
        let found: Vec<&str> =
            findings.iter().filter_map(|finding| finding.rsplit(' ').next()).collect();
        assert_eq!(found.join(" "), symbols, "{source} {flags}");
    }
}

/// The `serde-sarif` crate carries the schema that OASIS publishes.
#[test]
#[ignore = "needs python3-jsonschema, and a registry of crates"]
fn sarif_is_valid_by_the_standards_schema() {
    let project = module();
    let manifest = "[package]\nname = 'schema'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
        [dependencies]\nserde-sarif = '=0.8.0'\n[workspace]\n";
    project.write("Cargo.toml", manifest);
    let metadata = project.run(env!("CARGO"), "metadata --format-version 1");
    metadata.expect(0, "");
    let metadata: serde_json::Value = serde_json::from_str(&metadata.stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == "serde-sarif").unwrap();
    let schema =
        package["manifest_path"].as_str().unwrap().replace("Cargo.toml", "src/schema.json");
    let validate = |log: &str| {
        project.write("log.sarif", log);
        project.run("/usr/bin/python3", &format!("-m jsonschema -i log.sarif '{schema}'"))
    };

    project.write("module/broken.c", "#error {0}\n");
    project.write("module/fixable.c", DIVIDES);
    project.write(
        "module/others.c",
        "int f(int a) { return __builtin_popcount(a * 1.5); }
        long long g(long long v) { while (v >= 1000) v -= 1000; return v; }",
    );
    project.write("clean.c", crate::CLEAN);
    for inputs in ["module", "clean.c"] {
        let log = project.check(&format!("--format sarif {inputs}")).stdout;
        validate(&log).expect(0, "");
        validate(&log.replace("unicodeCodePoints", "bytes")).expect(1, "bytes");
    }
}
