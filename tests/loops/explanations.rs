//! What `kjit loops`, `emit scev` and `emit dot` say.

use expect_test::expect;
use kjit::{Jit, LoopOutcome, LoopReport, OptLevel, Policy, Target};

use crate::common::{c_files, case, kjit, kjit_with_input};

fn loops_of(file: &str) -> Vec<LoopReport> {
    Jit::new(Target::X86_64).file(case(file)).loops().unwrap()
}

fn outcomes(source: &str) -> Vec<(u32, String)> {
    let loops = Jit::new(Target::X86_64).source("a.c", source).loops().unwrap();
    loops.iter().map(|report| (report.location.line, report.outcome.to_string())).collect()
}

/// The files of the corpus with a loop that is not closed, each with the reason.
fn unclosed(target: Target, policy: Policy, level: OptLevel) -> Vec<(String, String)> {
    let files = c_files(&case("loops"));
    assert_eq!(files.len(), 30);
    let of_file = |path: &std::path::PathBuf| {
        let loops = Jit::new(target).policy(policy).opt_level(level).file(path).loops().unwrap();
        assert!(!loops.is_empty());
        let kept = loops.into_iter().find(|report| report.outcome != LoopOutcome::Closed)?;
        Some((path.file_stem()?.to_str()?.to_string(), kept.reason))
    };
    files.iter().filter_map(of_file).collect()
}

#[test]
fn the_corpus_closes_wherever_the_policy_lets_it() {
    assert_eq!(unclosed(Target::X86_64, Policy::Kernel, OptLevel::O2), []);
    assert_eq!(unclosed(Target::Armv4t, Policy::Hosted, OptLevel::O2), []);
    for (target, level, helper) in [
        (Target::Armv4t, OptLevel::O2, "__aeabi_uldivmod"),
        (Target::I686, OptLevel::Os, "__udivdi3"),
    ] {
        let kept = unclosed(target, Policy::Kernel, level);
        assert_eq!(
            kept.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            ["rem-var-u64", "varstep-down-s64", "varstep-u64"]
        );
        assert!(kept.iter().all(|(_, reason)| reason.contains(helper)), "{kept:?}");
    }
}

#[test]
fn trip_counts_have_their_widths_and_multiples() {
    let facts = loops_of("midend/trip-counts.c")
        .into_iter()
        .map(|l| (l.trip_count_bits.unwrap(), l.trip_multiple.unwrap()));
    assert_eq!(facts.collect::<Vec<_>>(), [(32, 6), (32, 12), (33, 1), (32, 2)]);
}

#[test]
fn a_walk_down_columns_is_interchanged() {
    let facts = loops_of("workloads/columns.c").into_iter().map(|l| (l.interchanged, l.cache_cost));
    let walk = [(false, None), (true, Some(2 * 64 * 512)), (true, Some(2 * 512 * 1024))];
    assert_eq!(facts.skip(2).collect::<Vec<_>>(), walk);
}

#[test]
fn a_loop_of_one_trip_has_a_cost() {
    let source = "int a[1][64];
        void f(int x) { for (int i = 0; i < 1; i++) for (int j = 0; j < 64; j++) a[i][j] = x; }";
    let loops = Jit::new(Target::X86_64).source("a.c", source).loops().unwrap();
    assert_eq!(
        loops.iter().map(|report| report.cache_cost).collect::<Vec<_>>(),
        [Some(64), Some(4)]
    );
}

#[test]
fn each_loop_of_the_source_has_one_row() {
    let source = "#define ONCE(x) do { x; } while (0)
        void tick(void);
        static inline void wait(int n) { while (n--) tick(); }
        static int unreferenced(int n) { int s = 0; while (n-- > 0) s += 2; return s; }
        void twice(int n) { wait(2); wait(n); ONCE(tick()); }
        void few(void) { for (int i = 0; i < 3; i++) tick(); }
        void dead(void) { while (0) tick(); }
        int labels(int n) { again: if (n > 9) { n -= 9; goto again; } \
            if (n) goto out; tick(); out: return n; }
        void entered_in_the_middle(int n) { if (n & 1) goto middle; \
            while (n--) { tick(); middle: tick(); } }";
    let expected =
        [(3, "kept"), (4, "closed"), (6, "unrolled"), (7, "closed"), (8, "closed"), (9, "kept")];
    assert_eq!(outcomes(source), expected.map(|(line, outcome)| (line, outcome.to_string())));
}

const SCAN: &str = "unsigned scan(unsigned at, unsigned end)\n\
    {\n\twhile (at < end)\n\t\tat += 12;\n\treturn at;\n}\n";

#[test]
fn the_command_prints_text_and_json() {
    assert_eq!(
        kjit_with_input(&["loops", "-"], SCAN).stdout,
        "<stdin>:3: loop of depth 1 in `scan`: closed\n  \
         why: replaced by its closed form if the counter does not wrap \
         (`at + 12 * DIV_ROUND_UP(max(end, at) - at, 12) >= end`); \
         that is tested at run time, with the loop as the fallback\n  \
         trips: DIV_ROUND_UP(max(end, at) - at, 12), unless the counter misses its bound \
         (32 bits, a multiple of 1)\n"
    );
    let output = kjit(&["loops", "--format", "json", "tests/cases/loops/guard-mod6-u32.c"]);
    expect![[r#"
        {
          "loops": [
            {
              "cache_cost": null,
              "depth": 1,
              "file": "tests/cases/loops/guard-mod6-u32.c",
              "function": "f",
              "interchanged": false,
              "line": 8,
              "not_vectorized": null,
              "outcome": "closed",
              "reason": "replaced by its closed form",
              "trip_count": "n",
              "trip_count_bits": 32,
              "trip_multiple": 6,
              "vector_width": null,
              "widened": null
            }
          ]
        }
    "#]]
    .assert_eq(&output.stdout);
}

#[test]
fn evolutions_are_listed_and_loops_are_drawn_as_clusters() {
    expect![[r#"
        function scan
        b0(v0: i32, v1: i32):
            jump b1(v0)
        b1(v2: i32):
            ; loop of depth 1, backedge count DIV_ROUND_UP(umax(v1, v0) - v0, 12)
            ; exit from b1 after DIV_ROUND_UP(umax(v1, v0) - v0, 12)
                if v0 + 12 * DIV_ROUND_UP(umax(v1, v0) - v0, 12) >= v1
            ; v2 = {v0, +, 12}<b1>
            v3: i1 = ult v2, v1                      ; {v0, +, 12}<b1> < v1 ? 1 : 0
            branch v3, b2, b3(v2)
        b2:
            v4: i32 = add v2, 12i32                  ; {v0 + 12, +, 12}<b1>
            jump b1(v4)
        b3(v5: i32):
            return v5

    "#]]
    .assert_eq(
        &kjit_with_input(&["emit", "scev", "-"], SCAN).stdout.replace(" if ", "\n        if "),
    );
    expect![[r#"
        digraph kjit {
        node [shape=box, fontname=monospace];
        subgraph cluster_symbol0 {
        label="scan";
        symbol0_b0 [label="b0(v0: i32, v1: i32):\ljump b1(v0)\l"];
        symbol0_b3 [label="b3(v5: i32):\lreturn v5\l"];
        subgraph cluster_symbol0_loop0 {
        label="loop at line 3";
        symbol0_b1 [label="b1(v2: i32):\lv3: i1 = ult v2, v1\lbranch v3, b2, b3(v2)\l"];
        symbol0_b2 [label="b2:\lv4: i32 = add v2, 12i32\ljump b1(v4)\l"];
        }
        }
        symbol0_b0 -> symbol0_b1;
        symbol0_b1 -> symbol0_b2 [label=true];
        symbol0_b1 -> symbol0_b3 [label=false];
        symbol0_b2 -> symbol0_b1;
        }
    "#]]
    .assert_eq(&kjit_with_input(&["emit", "dot", "-"], SCAN).stdout);
}
