//! The grammar, above all where lang-c alone rejects or misreads it.

use crate::{compile, host, refusal, run};

#[test]
fn every_probe_compiles_or_is_refused_by_name() {
    let refused = [("nestedfn", "nested functions")];
    let mut surprises = Vec::new();
    for (name, text) in include_str!("../../../tests/cases/syntax-probes.txt")
        .lines()
        .filter_map(|l| l.split_once('|'))
    {
        match (compile(text, &host()), refused.iter().find(|(refused, _)| *refused == name)) {
            (Ok(_), None) => {}
            (Err(error), Some((_, word))) if error.message.contains(word) => {}
            (result, _) => {
                surprises.push(format!("{name}: {:?}", result.err().map(|error| error.to_string())))
            }
        }
    }
    assert!(surprises.is_empty(), "{surprises:#?}");
}

#[test]
fn what_lang_c_misreads_runs_right() {
    for (declarations, body, expected) in [
        ("struct __attribute__((packed)) s { char a; int b; };", "return sizeof(struct s);", 5),
        ("typedef char T; int f(int T) { return sizeof(T) + (T)-1; }", "return f(10);", 13),
        (
            "typedef int T; int f(int *T) { T[0] = 4; return T[0] * 2; } T g;",
            "T x; return f(&x) + g;",
            8,
        ),
        (
            "typedef char T;",
            "int n; { int T = 3, U = sizeof(T); n = T * U; } return n + sizeof(T);",
            13,
        ),
        ("typedef char T;", "enum { T = 6 }; return (T) - 1;", 5),
        ("int T = 7;", "{ typedef char T; T *p = 0; } return T * T;", 49),
        ("", "asm(\"\"); typeof(typeof(short)) x; return sizeof x;", 2),
        ("typedef int T;", "typeof(T[2]) a; typeof(T *) p; return sizeof a + sizeof p;", 16),
        ("typedef int T;", "T n = 0; for (T *p = &n; *p < 3;) ++*p; return n;", 3),
        (
            "struct s { char a; int : 3 __attribute__((aligned(8))); char b; };",
            "return __builtin_offsetof(struct s, b);",
            9,
        ),
        (
            "#pragma pack(push, 2)\nstruct a { char c; int i; };\n#pragma pack(pop)\nstruct b { \
                char c; int i; };",
            "_Pragma(\"pack(1)\") struct c { char c; int i; }; return sizeof(struct a) * 100 + \
                sizeof(struct b) * 10 + sizeof(struct c);",
            685,
        ),
    ] {
        assert_eq!(
            run(format!("{declarations}\nint main(void) {{ {body} }}"), &host()),
            expected,
            "{declarations} {body}"
        );
    }
}

#[test]
fn expressions_keep_their_precedence_and_values() {
    for (expression, expected) in [
        ("20 - 5 - 3 + 2 * 7 % 4", 14),
        ("1 << 2 + 1 >> 1", 4),
        ("1 < 2 == 2 > 1 != 0", 1),
        ("6 & 3 ^ 8 | 16 ^ 1", 27),
        ("1 || 0 && 0", 1),
        ("0 ? 1 : 0 ? 2 : 3", 3),
        ("1 ? 2, 3 : 4", 3),
        ("0 ?: 5 ?: 6", 5),
        ("a = b += 2, a * b", 25),
        ("a+++b + - -b", 7),
        ("sizeof(int) - 1 + sizeof (char[3]) * 2 + sizeof (short){0} + sizeof a++", 15),
        ("sizeof (int[]){1, 2}[0] + (int)(char)257 + (short)-1", 4),
        ("-(int[]){4, 5}[1] * *&b", -15),
        ("__extension__ ({ int c = 2; c * b; }) + _Generic(a, char: 1, int: 2, default: 3)", 8),
        ("'\\x41' + '\\101' + '\\e' + 'ab' - 24930 + 0b11 + 010", 168),
        ("sizeof \"a\" \"\\u00e9\" + sizeof L\"a\" \"b\" + u\"\\U0001f600\"[1] - 0xde00", 16),
        ("0x1.8p1 * 1e1 + .5f * 2", 31),
    ] {
        assert_eq!(
            run(format!("int main(void) {{ int a = 1, b = 3; return {expression}; }}"), &host()),
            expected,
            "{expression}"
        );
    }
}

#[test]
fn statements_and_declarators_nest_as_written() {
    for (body, expected) in [
        ("if (1) if (0) return 1; else return 2; return 3;", 2),
        ("if (0) if (0) return 1; else return 2; else if (0) return 3; else return 4;", 4),
        ("if (0) while (1) if (1) return 1; else if (1) return 2; return 5;", 5),
        ("int n = 0; do do n++; while (n < 2); while (n < 5); return n;", 5),
        (
            "int n = 0; if (n) do n++; while (0); else if (!n) do if (n) break; else n = 7; \
                while (1); return n;",
            7,
        ),
        ("int n = 0; do if (1) do n++; while (0); else n--; while (n < 3); return n;", 3),
        (
            "switch (4) { case 1: a: case 1 ? 3 : 0 ... 5: int x = 8; return x; default: } \
                return 0;",
            8,
        ),
        (
            "__label__ out; void *p = &&out; goto *p; return 1; out: __attribute__((unused)) \
                return 2;",
            2,
        ),
        (
            "char *a[2][3], (*b)[5], (*(*c)(void))[7]; return sizeof a[0] + sizeof *b + sizeof \
                *c();",
            36,
        ),
        ("return sizeof(char (*[3])(int (*)(void), char[])) + sizeof(int ([2]));", 32),
        ("struct { int x, y[3]; } s = { y: { [1] 4, }, .y[2] = 5 }; return s.y[1] * s.y[2];", 20),
    ] {
        assert_eq!(run(format!("int main(void) {{ {body} }}"), &host()), expected, "{body}");
    }
}

#[test]
fn old_style_definitions_and_implicit_int_run() {
    let text =
        "static n = 2; int (*pick(a))() { return 0; } add(a, b, c) char *b; register c; { return \
            a + *b + c + n; }
        main() { return add(1, \"\\3\", 4); }";
    assert_eq!(run(text, &host()), 10);
}

#[test]
fn a_syntax_error_says_what_was_expected_and_where() {
    for (text, expected) in [
        ("int f(void) {\n  int x = 1\n  return x;\n}", "2:11: error: expected `;` before `return`"),
        ("int f(void) { return 1 }", "1:24: error: expected `;` before `}`"),
        ("int f(int a) { return a + ; }", "1:27: error: expected an expression before `;`"),
        ("int f(int a) { return (a + 1; }", "1:29: error: expected `)` before `;`"),
        ("int f(int a) { if (a { return 1; } }", "1:22: error: expected `)` before `{`"),
        ("int f(int a) { return a ? 1; }", "1:28: error: expected `:` before `;`"),
        ("int f(int a) { f(a a); }", "1:20: error: expected `)` before `a`"),
        ("int f(int a) { a + 1 = 2; }", "1:22: error: the left side cannot be assigned to"),
        (
            "int f(int a) { ++(int)a; }",
            "1:16: error: cannot assign to something that is not an lvalue",
        ),
        ("int f(int a) { else a; }", "1:16: error: `else` without an `if`"),
        ("int f(int a) { do a++; }", "1:24: error: expected `while` before `}`"),
        ("int f(void) {\n", "1:13: error: expected `}` at the end of the input"),
        ("int x; }", "1:8: error: unmatched `}`"),
        ("int x", "1:5: error: expected `;` at the end of the input"),
        ("u64 x;", "1:1: error: unknown type name `u64`"),
        ("int f(u64 x);", "1:7: error: unknown type name `u64`"),
        ("void f(void) { u64 x; }", "1:16: error: unknown type name `u64`"),
        ("int x = (u64)1;", "1:10: error: unknown type name `u64`"),
        ("struct s { int a; } int x;", "1:21: error: expected `;` before `int`"),
        ("long char x;", "1:1: error: these keywords do not make a type"),
        ("int x = 09;", "1:9: error: invalid or unsupported number `09`"),
        ("char *s = \"abc;", "1:11: error: missing the closing \" of this literal"),
        ("void f(void) { g(\"abc); }", "1:18: error: missing the closing \" of this literal"),
        ("int x = 1 @ 2;", "1:11: error: stray `@` in the program"),
        ("/* é */ int\u{a0}x;", "1:12: error: stray character `\\u{a0}` in the program"),
        (
            "void f(void) { int g(void) { return 1; } }",
            "1:20: error: nested functions are not supported",
        ),
    ] {
        assert_eq!(refusal(text, &host()), format!("main.c:{expected}"));
    }
}

/// The parser indexes tokens freely, so damaged programs must be seen to give errors and never
/// panics.
#[test]
fn damaged_programs_get_ordinary_errors() {
    let probes = include_str!("../../../tests/cases/syntax-probes.txt")
        .lines()
        .filter_map(|line| line.split_once('|'));
    let programs: Vec<Vec<&str>> = probes
        .map(|(_, text)| text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect())
        .collect();
    let (session, mut random) = (kjit_frontend::Session::new(), fastrand::Rng::with_seed(1));
    for _ in 0..400 {
        let mut program = random.choice(&programs).unwrap().clone();
        let (at, donor) = (random.usize(..program.len()), random.choice(&programs).unwrap());
        let replacement = random.choice(donor).copied().filter(|_| random.bool());
        program.splice(at..at + random.usize(..2), replacement);
        if let Err(error) = session.compile(&crate::input(program.concat()), &host()) {
            assert!(!error[0].message.contains("internal error"), "{}", program.concat());
        }
    }
}
