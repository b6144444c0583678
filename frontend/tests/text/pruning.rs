//! What is left out of headers, and what never is.

use kjit_frontend::Options;

use crate::{compile, folder, refusal, run};

#[test]
fn only_a_library_headers_unused_declarations_are_skipped() {
    let broken = "static inline int unused(void) { return 1 +; }";
    let (_folder, options) =
        folder(&[("include/library.h", broken), ("local.h", broken), ("include/part.c", broken)]);
    assert_eq!(
        run("#include <library.h>\nint main(void) { int unused = 3; return unused; }", &options),
        3
    );
    for (text, file) in [
        ("#include <library.h>\nint main(void) { return unused(); }", "include/library.h"),
        ("#include \"local.h\"", "local.h"),
        ("#include <part.c>", "include/part.c"),
        (broken, "main.c"),
    ] {
        assert_eq!(
            refusal(text, &options),
            format!("{file}:1:44: error: expected an expression before `;`")
        );
    }
}

#[test]
fn a_header_keeps_what_defines_a_symbol() {
    let header = "int exported(void) { return 1; } int tentative; static int plain = 1; extern \
        int declared;
        static int kept __attribute__((used)); static int placed \
        __attribute__((__section__(\"s\"))) = 1;
        static int target(void) { return 2; } int other(void) __attribute__((alias(\"target\")));
        static inline int asked(void) { return 3; } static inline int skipped(void) { return 4; }";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    let module = compile("#include <h.h>", &Options { roots: vec!["asked".into()], ..options })
        .unwrap()
        .module;
    let mut names: Vec<&str> = module.symbols.values().map(|symbol| &*symbol.name).collect();
    names.sort();
    assert_eq!(names, ["asked", "exported", "kept", "other", "placed", "target", "tentative"]);
}

#[test]
fn a_tag_stays_at_file_scope_when_its_first_use_is_pruned() {
    let header = "struct unused { struct node *first; enum { INNER = 4 } kind; }; struct other { \
        struct leaf *leaf; };
        int depth(struct leaf *);";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    let main = "#include <h.h>\nint depth(struct leaf *leaf) { return INNER; } int main(void) { \
        return depth(0); }";
    assert_eq!(run(main, &options), 4);
}

#[test]
fn a_deferred_body_sees_the_macros_of_its_own_time() {
    let header = "#define N 1\nstatic inline int one(void) { int LATER = 20; return N + LATER + \
        __LINE__; }
        #undef N\n#define N 300\n#define LATER 0\nstatic inline int two(void) { return N + \
        LATER; }\n#undef N";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    assert_eq!(
        run("#include <h.h>\n#define N 9\nint main(void) { return one() + two(); }", &options),
        323
    );
}

#[test]
fn a_deferred_body_takes_the_branches_of_its_own_time() {
    let header = "#define A
        static inline int chosen(void) {
        #ifdef A
        #define STEP 1
            int sum = STEP;
        #if !defined A
            sum += 2;
        #elif 1
            { sum += 4; }
        #else
            sum += 8;
        #endif
        #undef STEP
        #else
            int sum = 16;
        #endif
            int STEP = 32;
            return sum + STEP;
        }
        #define ADD(a, b) (a + b)
        static inline int in_arguments(void) { return ADD(64,
        #ifdef A
            128
        #endif
        ); }
        static inline int uneven(int x) {
        #ifdef A
            if (x) {
        #else
            if (!x) {
        #endif
                return 256;
            }
            return 0;
        }
        static inline void unused(void) {
        #ifdef B
        #error no
        #endif
        #define LATER 512
        }
        #undef A";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    let main =
        "#include <h.h>\nint main(void) { return chosen() + in_arguments() + uneven(1) + LATER; }";
    assert_eq!(run(main, &options), 1 + 4 + 32 + 64 + 128 + 256 + 512);
    assert!(refusal("#define B\n#include <h.h>", &options).ends_with("error: #error no"));
}

#[test]
fn a_function_that_a_macro_makes_is_deferred_with_that_macro_disabled() {
    let header = "int MAKE(int); enum { INNER = 30 };
        #define INNER(name) static inline int name(void) { return AGAIN + INNER + LATER; }
        #define MAKE(name) INNER(name) static inline int unused(void) { return 1 +; }
        #define AGAIN (MAKE(100) + 1)
        #define LATER 200
        MAKE(made)
        #undef LATER";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    let main = "#include <h.h>\nint (MAKE)(int x) { return x; } int main(void) { return made(); }";
    assert_eq!(run(main, &options), 331);
}

#[test]
fn what_only_looks_like_a_prototype_is_not_deferred() {
    let header = "#define KIND typedef\ntypedef int T; KIND int F(void); typedef int G(void);
        const T (object); struct s { int x; } *result(void); struct s (other);
        struct later *first(void);
        static inline int old(a, g) int a; int g(); { return a + g(); }";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    let main = "#include <h.h>\nF two; G two; int two(void) { return 2; }
        int user(struct later *); int user(struct later *it) { return 0; }
        int main(void) { return old(object + other.x + sizeof result()->x, two); }";
    assert_eq!(run(main, &options), 6);
}

#[test]
fn a_struct_behind_a_member_is_kept_if_code_can_reach_it() {
    let header =
        "struct named { int x; }; struct measured { char c[3]; }; struct made { int y[2]; };
        struct unreached { int broken[-1]; };
        struct all { struct named *n; struct unreached *u; struct made *(*make)(int);
            int (*take)(struct unreached *);
            char size[sizeof *(struct measured *)0]; };";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    let main = "#include <h.h>\nstruct all a;
        int main(void) { return sizeof *a.n + sizeof a.size + sizeof *a.make(0); }";
    assert!(refusal(main, &options).contains("negative"));
    assert_eq!(run(main, &Options { keeps_pointees: false, ..options }), 15);
}

#[test]
fn a_macro_may_hold_one_of_a_bodys_braces() {
    let header =
        "#define WHEN(c) if (c) {\nstatic inline int f(int x) { WHEN(x) return 1; } return 2; }";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    assert_eq!(run("#include <h.h>\nint main(void) { return f(1) * 10 + f(0); }", &options), 12);
}
