//! Advice keeps the value: each `help` is run beside the expression that it replaces.
//!
//! One check, of a 32-bit build, gives the advice. It then runs on boundary values in that build,
//! in one whose address types have the other widths, and in a 64-bit one.

use std::fmt::Write;

use rayon::prelude::*;

use crate::Project;
use crate::common::{named_kernel_tree, sample_size};

/// In the build that is checked, `dma_addr_t` has 64 bits, and `phys_addr_t` and `own_t` have 32.
const PRELUDE: &str = "#define dma_addr_t their_dma_addr_t
#define phys_addr_t their_phys_addr_t
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#undef dma_addr_t
#undef phys_addr_t
typedef DMA dma_addr_t; typedef PHYS phys_addr_t; typedef PHYS own_t;
";

const AS_CHECKED: &str = "-DDMA=u64 -DPHYS=u32";
const BUILDS: [&str; 3] = [AS_CHECKED, "-DDMA=u32 -DPHYS=u64", "-DDMA=u64 -DPHYS=u64"];

const WIDE: [&str; 3] = ["u64", "s64", "dma_addr_t"];
const NARROW: [&str; 10] = [
    "u8",
    "s16",
    "int",
    "u32",
    "long",
    "unsigned long",
    "size_t",
    "ssize_t",
    "phys_addr_t",
    "own_t",
];

const FORMS: [&str; 8] = [
    "a / B",
    "a % B",
    "a /= B",
    "a %= B",
    "DIV_ROUND_UP(a, B)",
    "DIV_ROUND_CLOSEST(a, B)",
    "roundup(a, B)",
    "rounddown(a, B)",
];

/// Divisors whose value or parts say more than their type. `u` is a `u32`, and `z` a `size_t`.
const DIVISORS: [&str; 11] = [
    "1000",
    "-1000",
    "1000000L",
    "3000000001u",
    "1000ULL",
    "5000000001",
    "(~0UL / 1000)",
    "(125 * sizeof(long))",
    "(u * z)",
    "(u64)u",
    "(s64)z",
];

const DRIVER: &str = "
static const u64 values[] = {
	0, 1, 2, 7, 1000, 0x7fffffff, 0x80000000, 0xffffffff, 0x100000001, 0x123456789abcdef,
	0x7fffffffffffffff, 0x8000000000000000, -0x80000000LL, -1000, -7, -1,
};
int first_wrong(void)
{
	for (int n = 0; n < sizeof(cases) / sizeof(*cases); n++)
		for (int i = 0; i < 256; i++)
			for (int k = 0; k < 4; k++)
				if (!cases[n](values[i / 16], values[i % 16], values[(i + 5 * k) % 16]))
					return n;
	return -1;
}
";

/// An expression, and the declarations of `a`, `b` and `c` from the raw values `x`, `y` and `w`.
#[derive(Debug)]
struct Case {
    expression: String,
    variables: String,
    /// What the advice calls `b`.
    second: &'static str,
    divisor: &'static str,
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    let all = || WIDE.into_iter().chain(NARROW);
    let pairs = || all().flat_map(|a| all().map(move |b| (a, b)));
    let is_wide = |types: &[&str]| types.iter().any(|ty| WIDE.contains(ty));
    let mut add = |form: &str, variables: String, second, divisor| {
        cases.push(Case {
            expression: form.replace(" B", &format!(" {second}")),
            variables,
            second,
            divisor,
        })
    };
    for form in FORMS {
        for (a, b) in pairs().filter(|&(a, b)| is_wide(&[a, b])) {
            add(form, format!("{a} a = x; {b} b = y;"), "b", "b");
        }
        for (a, divisor) in WIDE.iter().flat_map(|a| DIVISORS.map(|divisor| (a, divisor))) {
            add(form, format!("{a} a = x; u32 u = w; size_t z = y;"), divisor, divisor);
        }
    }
    for divisor in ["1000", "1000000", "b"] {
        add("a / B", "ktime_t a = x; s64 b = y;".into(), divisor, divisor);
    }
    // The factor's type goes round, so that each meets each type of the other two.
    for ((a, c), b) in
        pairs().zip(all().chain(["u32"]).cycle()).filter(|&((a, c), b)| is_wide(&[a, b, c]))
    {
        add("mult_frac(a, b, c)", format!("{a} a = x; {b} b = w; {c} c = y;"), "b", "c");
    }
    cases
}

/// The first expression in the help of each finding, by its distance from line `first`.
fn advice_by_line(project: &Project, arguments: &str, first: usize) -> Vec<(usize, String)> {
    let report = project.json(arguments);
    assert_eq!(report["failed"], serde_json::json!([]));
    let advice = report["findings"].as_array().unwrap().iter().map(|finding| {
        let expression = finding["help"].as_str().unwrap().split('`').nth(1).unwrap();
        (finding["line"].as_u64().unwrap() as usize - first, expression.to_owned())
    });
    let mut advice: Vec<_> = advice.collect();
    advice.dedup();
    advice
}

/// `builds` are the arguments for the 32-bit build, twice, and for the 64-bit one.
fn compare(cases: &[Case], checked: &str, builds: [&str; 3]) {
    let parameters = "(u64 x, u64 y, u64 w)";
    let mut original = PRELUDE.to_owned();
    for (n, Case { expression, variables, .. }) in cases.iter().enumerate() {
        writeln!(original, "u64 f{n}{parameters} {{ {variables} return {expression}; }}").unwrap();
    }
    let project = Project::with(&[("original.c", &original)]);
    let first = PRELUDE.lines().count() + 1;
    let advice = advice_by_line(&project, &format!("{checked} {AS_CHECKED} original.c"), first);
    // A few, such as `u8 / u64`, are narrowed by every compiler.
    assert!(advice.len() * 10 >= cases.len() * 9, "{} of {}", advice.len(), cases.len());

    let (mut followed, mut both) = (PRELUDE.to_owned(), PRELUDE.to_owned());
    for (n, (case, advice)) in advice.iter().map(|(line, it)| (&cases[*line], it)).enumerate() {
        let Case { expression, variables, second, divisor } = case;
        let advice = if *second == "b" { advice.clone() } else { with_second(advice, second) };
        writeln!(followed, "u64 f{n}{parameters} {{ {variables} return {advice}; }}").unwrap();
        // The least value over -1 is undefined, as anything over 0 is. A type is its size and sign.
        writeln!(
            both,
            "static int f{n}{parameters} {{ {variables} \
                if (!{divisor} || ({divisor} < 0 && {divisor} == -1 && x > 1000)) return 1; \
                __auto_type old = {expression}; a = x; __auto_type new = {advice}; \
                return old == new && sizeof(old) == sizeof(new) \
                    && ((typeof(old))-1 < 0) == ((typeof(new))-1 < 0); }}"
        )
        .unwrap();
    }
    let names: Vec<String> = (0..advice.len()).map(|n| format!("f{n}")).collect();
    write!(both, "static int (*cases[]){parameters} = {{ {} }};{DRIVER}", names.join(", "))
        .unwrap();
    project.write("followed.c", followed);
    project.write("both.c", both);

    let links =
        || assert_eq!(project.findings(&format!("{checked} {AS_CHECKED} followed.c")), [""; 0]);
    let agrees = |(build, types): (&str, &str)| {
        let output = project
            .kjit(&format!("run --policy hosted -w both.c {build} {types} --call first_wrong"));
        let wrong: i32 =
            output.stdout.trim().parse().unwrap_or_else(|_| panic!("{}", output.stderr));
        if let Some((line, advice)) = usize::try_from(wrong).ok().map(|n| &advice[n]) {
            panic!("with {build} {types}, `{advice}` differs from {:?}", cases[*line]);
        }
    };
    rayon::join(links, || builds.into_par_iter().zip(BUILDS).for_each(agrees));
}

fn with_second(advice: &str, second: &str) -> String {
    let pieces = advice.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let replace = |piece: &str| match piece.strip_prefix('b') {
        Some(rest) if !rest.starts_with(char::is_alphanumeric) => format!("({second}){rest}"),
        _ => piece.to_owned(),
    };
    pieces.map(replace).collect()
}

#[test]
fn advice_has_the_value_and_type_of_the_original_for_each_pair_of_types() {
    let [narrow, wide] = ["--target i686 -O0", "--target x86_64 -O0"];
    compare(&cases(), "--target i686", [narrow, narrow, wide]);
}

#[test]
#[ignore = "needs the x86_64 and armv7 trees of Linux 6.12 and the newest"]
fn advice_holds_with_the_kernels_own_helpers() {
    let mut random = fastrand::Rng::with_seed(11);
    for version in ["6.12", "newest"] {
        let [narrow, wide] = ["armv7", "x86_64"].map(|target| {
            let tree = named_kernel_tree(&format!("{version}-{target}"));
            format!("-p '{}' --flags-from lib/sort.c", tree.display())
        });
        let divisions = format!("{narrow} lib/math/div64.c");
        let cases = random.choose_multiple(cases(), sample_size(60));
        compare(&cases, &narrow, [&divisions, &divisions, &wide]);
    }
}

#[test]
fn advice_for_a_builtin_counts_the_same_bits() {
    let kinds = ["popcount", "parity", "ffs", "clrsb"];
    let widths = [("", "int"), ("l", "long"), ("ll", "s64")];
    let case = |kind, (suffix, ty)| Case {
        expression: format!("(int)__builtin_{kind}{suffix}(a)"),
        variables: format!("{ty} a = x;"),
        second: "b",
        divisor: "1",
    };
    let cases: Vec<Case> = kinds.iter().flat_map(|kind| widths.map(|it| case(kind, it))).collect();
    let project = Project::with(&[]);
    let line = |(n, it): (usize, &Case)| {
        format!("int f{n}(u64 x) {{ {} return {}; }}\n", it.variables, it.expression)
    };
    let lines: String = cases.iter().enumerate().map(line).collect();
    project.write("a.c", format!("#include <linux/bitops.h>\n{lines}"));
    let advice = advice_by_line(&project, "--target armv4t a.c", 2);
    assert_eq!(advice.len(), cases.len());

    let mut both = "#include <linux/bitops.h>\n".to_owned();
    for (n, advice) in &advice {
        let Case { expression, variables, .. } = &cases[*n];
        let body = format!("{variables} return {expression} == ({advice});");
        writeln!(both, "static int f{n}(u64 x, u64 y, u64 w) {{ {body} }}").unwrap();
    }
    let names: Vec<String> = (0..cases.len()).map(|n| format!("f{n}")).collect();
    write!(both, "static int (*cases[])(u64, u64, u64) = {{ {} }};{DRIVER}", names.join(", "))
        .unwrap();
    project.write("both.c", both);
    for target in ["i686", "x86_64"] {
        let run = format!("run --target {target} --policy hosted both.c --call first_wrong");
        project.kjit(&run).expect(0, "-1");
    }
}

fn help(project: &Project, arguments: &str) -> Vec<String> {
    let report = project.json(&format!("--target armv7 {arguments}"));
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["help"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn advice_is_the_idiom_where_that_is_right() {
    let rows = [
        ("u64 a, u32 b", "a / b", "`div_u64(a, b)`"),
        ("u64 a", "a / 1000000000L", "`div_u64(a, b)`"),
        ("u64 a, int b", "a / b", "`div64_u64(a, b)`"),
        ("s64 a, int b", "a / b", "`div_s64(a, b)`"),
        ("s64 a, u32 b", "a / b", "`div64_s64(a, b)`"),
        ("u64 a, size_t b", "a / b", "`div64_ul(a, b)`"),
        ("s64 a, long b", "a / b", "`div64_long(a, b)`"),
        ("u64 a, u32 b", "a /= b", "`a = div_u64(a, b)`"),
        ("u64 a, u32 b", "a % b", "div_u64_rem(a, b, &rem)"),
        ("u64 a, u32 b", "DIV_ROUND_UP(a, b)", "`DIV_ROUND_UP_ULL(a, b)`"),
        ("u64 a, u64 b", "DIV_ROUND_UP(a, b)", "`DIV64_U64_ROUND_UP(a, b)`"),
        ("u64 a", "DIV_ROUND_CLOSEST(a, 1000)", "`DIV_ROUND_CLOSEST_ULL(a, b)`"),
        ("s64 a, int b", "DIV_ROUND_CLOSEST(a, b)", "`DIV_S64_ROUND_CLOSEST(a, b)`"),
        ("u64 a, u32 b", "roundup(a, b)", "`roundup_u64(a, b)`"),
        ("u64 a, u32 b", "rounddown(a, b)", "`div_u64(a, b) * b`"),
    ];
    let line = |(n, (parameters, expression, _)): (usize, &(&str, &str, &str))| {
        format!("u64 f{n}({parameters}) {{ return {expression}; }}\n")
    };
    let lines: String = rows.iter().enumerate().map(line).collect();
    let project = Project::with(&[("a.c", &format!("#include <linux/kernel.h>\n{lines}"))]);
    let help = help(&project, "a.c");
    assert_eq!(help.len(), rows.len());
    for (help, (_, expression, wanted)) in help.iter().zip(rows) {
        assert!(help.contains(wanted), "{expression}: {help}");
    }
}

#[test]
fn advice_names_only_what_the_headers_have() {
    let project = Project::with(&[
        ("old/linux/math.h", "#define roundup(x, y) (((x) + ((y) - 1)) / (y) * (y))\n"),
        ("old/linux/math64.h", "/* No roundup_u64 yet. */\nint div_u64(), div64_u64();\n"),
        ("bare/linux/math.h", "#define roundup(x, y) (((x) + ((y) - 1)) / (y) * (y))\n"),
        (
            "a.c",
            "#include <linux/math.h>\n\
             long f(unsigned long long a, unsigned b) { return roundup(a, b); }",
        ),
    ]);
    assert!(help(&project, "-nostdinc -Iold a.c")[0].contains("`div_u64(a + (b - 1), b) * b`"));
    assert!(!help(&project, "-nostdinc -Ibare a.c")[0].contains("div_u64"));
}

#[test]
fn advice_holds_for_every_caller_of_an_inlined_function() {
    let source = "typedef unsigned long long u64;
        static inline u64 per(u64 a, u64 b) { return a / b; }
        u64 first(u64 a) { return per(a, 1000); }
        u64 second(u64 a, u64 b) { return per(a, b); }";
    let help = help(&Project::with(&[("a.c", source)]), "a.c");
    assert_eq!(help, ["use `div64_u64(a, b)` from <linux/math64.h>"]);
}
