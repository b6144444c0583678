//! Macros, conditionals and the search for headers.

use kjit_frontend::{MacroOption, Options, Session};
use kjit_midend::ir::Op;
use kjit_midend::target::Target;

use crate::{compile, folder, host, input, refusal, run};

/// The output on one line, without line markers.
fn expand(text: &str, options: &Options) -> String {
    let output = Session::new()
        .preprocess(&input(text), options)
        .unwrap_or_else(|error| panic!("{error:?}"))
        .text;
    let output = String::from_utf8(output).unwrap();
    output
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# "))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn macros_expand_as_gcc_expands_them() {
    for (text, expected) in [
        ("#define a a b\n#define b a\na", "a a"),
        ("#define f(x) x+f(x)\nf(f(1))", "1 +f(1)+f(1 +f(1))"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g"),
        ("#define f() 1\nf f\n() f", "f 1 f"),
        ("#define s(x) #x\ns( a  +\n\"b\\n\" '\"' ) s()", r#""a + \"b\\n\" '\"'" """#),
        (
            "#define s(x) #x\n#define x(y) s(y)\n#define e\n#define n 4\ns(n) x(n) x(a e b) x(a e+b)",
            r#""n" "4" "a b" "a +b""#,
        ),
        (
            "#define j(a,b,c) [a##b##c]\nj(1,2,3) j(,x,) j(,,) j(<,<,=) j(L,,'a') j(a b,,c d)",
            "[123] [x] [] [<<=] [L'a'] [a bc d]",
        ),
        ("#define p(f,a...) g(f,##a)\np(1) p(1,) p(1,2,3)", "g(1) g(1,) g(1,2,3)"),
        ("#define p(...) g(0,##__VA_ARGS__)\np() p(1)", "g(0) g(0,1)"),
        (
            "#define e\n#define o(a,...) (a __VA_OPT__(,) __VA_ARGS__)\no(1) o(1,e) o(1,2)",
            "(1 ) (1 ) (1 , 2)",
        ),
        (
            "#define o(a,...) a##__VA_OPT__(b c)##a #__VA_OPT__(a)\no(x) o(y,1)",
            "xx \"\" yb cy \"y\"",
        ),
        ("#define h # ## #\n#define s(x) #x\n#define x(y) s(y)\nx(a h b)", "\"a ## b\""),
        ("#define t(a,b) b a b\nt(__COUNTER__,__COUNTER__) __COUNTER__", "0 1 0 2"),
        ("#define l __LINE__\nl\n#line 40 \"x.c\"\nl __FILE__", "2 40 \"x.c\""),
        ("#define m -\n-m m- .m 1", "- - - - . - 1"),
        ("#define f(x) x\nf(\n#if 0\n1\n#else\n2\n#endif\n)", "2"),
        (
            "#define a 1\n#pragma push_macro(\"a\")\n#undef a\na\n\
                _Pragma(\"pop_macro(\\\"a\\\")\") a",
            "a 1",
        ),
        ("_Pragma(\"omp \\\"x\\\"\") a", "#pragma omp \"x\" a"),
        ("#def\\\nine a/* x\n*/b // c \\\n d\na\\\n a", "b b"),
        ("#define u \"//\" /* \" */ 1\nu", "\"//\" 1"),
        ("%:define a <: :>\na", "[ ]"),
        ("#!/usr/bin/env -S kjit run --script /*\n__LINE__", "2"),
    ] {
        assert_eq!(expand(text, &host()), expected, "{text}");
    }
}

#[test]
fn conditions_are_evaluated_in_the_widest_types() {
    for condition in [
        "1 + 2 * 3 == 7 && (1 | 2 ^ 3 & 4) == 3 && 7 - 2 - 1 == 4",
        "-1 < 0 && -1 > 0u && 0xffffffffffffffff > 0 && (1 ? -1 : 0u) > 0",
        "-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4 && 1 << 63 < 0 && 4 << -1 == 2",
        "!(0 && 1 / 0) && (1 || 1 % 0) && (0 ? 1 / 0 : 1 ? 2 : 3) == 2",
        "'a' == 97 && '\\377' < 0 && unknown == 0",
        "defined D && defined(D) && !defined U && D",
        "__has_include(<stdio.h>) && !__has_include(\"none.h\") && defined __has_include && \
            !__has_include(<linux>)",
        "__has_attribute(__packed__) && !__has_attribute(counted_by) && \
            __has_c_attribute(nodiscard)",
        "__has_builtin(__builtin_add_overflow) && __has_builtin(__atomic_load_n) && \
            !__has_builtin(__builtin_x)",
    ] {
        let text = format!(
            "#define D defined(D)\n#if 0\ndon't\n#bad\n#elif {condition}\nyes\n#elif 1/0\n#else\n\
                no\n#endif"
        );
        assert_eq!(expand(&text, &host()), "yes", "{condition}");
    }
}

#[test]
fn flags_and_targets_decide_the_predefined_macros() {
    let text = "__SIZE_TYPE__ __LONG_MAX__ __INT64_C(1) __ARM_ARCH __CHAR_UNSIGNED__ __i386__";
    for (target, expected) in [
        (
            Target::X86_64,
            "long unsigned int 0x7fffffffffffffffL 1L __ARM_ARCH __CHAR_UNSIGNED__ __i386__",
        ),
        (Target::I686, "unsigned int 0x7fffffffL 1LL __ARM_ARCH __CHAR_UNSIGNED__ 1"),
        (Target::Armv4t, "unsigned int 0x7fffffffL 1LL 4 1 __i386__"),
    ] {
        assert_eq!(expand(text, &Options::new(target)), expected);
    }
    let define = |text: &str| MacroOption::Define(text.into());
    let macros = vec![
        define("A"),
        define("B=\"x=y\""),
        define("F(x)=x+1"),
        define("C"),
        MacroOption::Undefine("C".into()),
    ];
    assert_eq!(expand("A B F(2) C", &Options { macros, ..host() }), "1 \"x=y\" 2 +1 C");
}

#[test]
fn headers_are_found_in_gccs_order() {
    let (_folder, mut options) = folder(&[
        ("a.h", "beside"),
        ("quoted/q.h", "quoted"),
        ("include/q.h", "angled"),
        ("include/a.h", "first\n#include_next <a.h>"),
        ("include/deep/b.h", "#include \"c.h\""),
        ("include/deep/c.h", "#pragma once\n__FILE__"),
        ("system dir/a.h", "second"),
        ("forced.h", "#ifndef GUARD\n#define GUARD\nforced\n#endif"),
    ]);
    options.quote_dirs.push("quoted".into());
    options.system_dirs.push("system dir".into());
    options.forced_includes.push("forced.h".into());
    let text = "#include \"a.h\"\n#include <a.h>\n#include \"q.h\"\n#define Q <q.h>\n#include Q\n\
        #include <deep/b.h>\n\
        #include \"include/deep/../deep/c.h\"\n#include \"forced.h\"\n#undef GUARD\n\
        #include \"forced.h\"";
    assert_eq!(
        expand(text, &options),
        "forced beside first second quoted angled \"include/deep/c.h\" forced"
    );
    let nostdinc = Options { nostdinc: true, ..host() };
    assert_eq!(
        refusal("#include <stdio.h>", &nostdinc),
        "main.c:1:1: error: cannot find the header `stdio.h`"
    );
}

#[test]
fn the_standard_headers_compile_together_on_every_target() {
    let names = "alloca assert ctype errno float inttypes iso646 limits math stdalign stdarg \
        stdbool stddef stdint stdio \
        stdlib stdnoreturn string strings sys/types time unistd";
    let includes: String = names.split(' ').map(|name| format!("#include <{name}.h>\n")).collect();
    let main = "int main(void) { return INT64_MIN < 0 and UINT32_MAX == -1u and (size_t)-1 == \
        SIZE_MAX and \
        CHAR_MIN == (char)CHAR_MIN and sizeof(intptr_t) == sizeof NULL and 1 + DBL_EPSILON > 1; }";
    for target in Target::ALL {
        assert_eq!(run(format!("{includes}{main}"), &Options::new(target)), 1);
    }
}

#[test]
fn faults_are_reported_where_they_are() {
    for (text, expected) in [
        ("\n#error no  \"way\"", "2:1: error: #error no \"way\""),
        (
            "#if 1\n#if 0\n#endif",
            "1:1: error: unterminated conditional: no `#endif` matches this directive",
        ),
        ("#else", "1:1: error: no `#if` matches this directive"),
        ("int a; /* x", "1:8: error: unterminated comment"),
        ("#inclde <a>", "1:1: error: unknown directive `#inclde`"),
        ("#if 1 +\n#endif", "1:1: error: expected a value at the end of the `#if`"),
        ("#if 1 / 0\n#endif", "1:7: error: division by zero in `#if`"),
        ("#define f(a, a) 1", "1:1: error: two parameters of the macro have the same name"),
        ("#define f(a) #b", "1:1: error: `#` must be followed by a macro parameter"),
        (
            "#define f(a) a\nf(1, 2)",
            "2:1: error: wrong number of arguments for the macro `f`: it takes 1, and is given 2",
        ),
        ("#define f(a) a\n f(1", "2:2: error: the arguments of the macro `f` lack a `)`"),
        ("#define f(a) a##+\nf(x)", "2:3: error: pasting `x` and `+` does not give one token"),
    ] {
        assert_eq!(refusal(text, &host()), format!("main.c:{expected}"));
    }
}

#[test]
fn a_position_is_where_the_user_wrote_it_and_the_macros_are_known() {
    let text = "#define INNER(a, b) a / b\n#define OUTER(a) \\\n  INNER(a, 3)\nint f(int x) {\n  \
        return OUTER((x % 5));\n}";
    let module = compile(text, &host()).unwrap().module;
    let function = module.body(module.find("f").unwrap()).unwrap();
    let sources = &module.units.values().next().unwrap().sources;
    let divisions = function
        .values
        .values()
        .filter(|value| matches!(value.op, Op::Binary(op) if op.is_division()));
    let places: Vec<String> = divisions
        .map(|value| {
            let position = sources.position(value.loc.pos).unwrap();
            let macros = sources.macros(value.loc.pos).into_iter();
            let chain: String =
                macros.map(|used| format!(" {}:{}", used.name, used.position.line)).collect();
            format!("{}:{}{chain}", position.line, position.column)
        })
        .collect();
    assert_eq!(places, ["5:19", "5:10 OUTER:3 INNER:1"]);
    assert_eq!(sources.line_text("main.c", 2).unwrap(), "#define OUTER(a) \\");
}

#[test]
fn features_are_those_of_the_compiler_that_a_kernel_was_configured_for() {
    let asked = "__has_attribute(__nonstring__) __has_attribute(counted_by) \
        __has_attribute(overloadable) __has_builtin(__builtin_has_attribute) \
        __has_builtin(__builtin_counted_by_ref)";
    for (gcc, clang, expected) in [
        (120200, 0, "1 0 0 1 0"),
        (150100, 0, "1 1 0 1 1"),
        (0, 140006, "0 0 1 0 0"),
        (0, 190107, "0 1 1 0 0"),
    ] {
        let text = format!(
            "#define CONFIG_GCC_VERSION {gcc}\n#define CONFIG_CLANG_VERSION {clang}\n{asked}"
        );
        assert_eq!(expand(&text, &host()), expected);
    }
}
