//! Sharing the work on headers between the files of a session changes nothing.

use fastrand::Rng;
use kjit_frontend::{MacroOption, Options, Session};
use kjit_midend::checks::Checks;
use kjit_midend::ir::{self, Pos};

use crate::{folder, input};

#[test]
fn sharing_changes_no_result() {
    let header = "#if KIND\ntypedef char T;\n#else\nenum { T = 9 };\n#endif\n#if PACK\n#pragma \
        pack(1)\n#endif
        struct s { char c; long l; };
        static inline int f(void) { return (T) - 1 + '\\xff' + 10000 * sizeof(struct s) + sizeof \
        L\"\" + VALUE; }";
    let (_folder, options) = folder(&[("include/h.h", header)]);
    let (shared, unshared) = (Session::new(), Session::without_sharing());
    let mut results = std::collections::BTreeSet::new();
    for variant in (0..32).cycle().take(96) {
        let bit = |bit: u32| variant >> bit & 1;
        let macros = [("KIND", bit(0)), ("PACK", bit(1)), ("VALUE", 1000 * bit(2))];
        let macros =
            macros.map(|(name, value)| MacroOption::Define(format!("{name}={value}"))).into();
        let options = Options {
            macros,
            unsigned_char: bit(3) == 1,
            short_wchar: bit(4) == 1,
            ..options.clone()
        };
        let main = input("#include <h.h>\nint main(void) { return f(); }");
        let [with, without] =
            [&shared, &unshared].map(|session| session.compile(&main, &options).unwrap().module);
        assert_eq!(ir::text::print(&with), ir::text::print(&without));
        results.insert(ir::interpret(&with, "main", &[]).unwrap());
    }
    assert_eq!(results.len(), 32);
}

const HEADERS: usize = 5;

/// `?` becomes a digit, `$` a number that is not used elsewhere, and `@` a later header's.
const LINES: &[&str] = &[
    "#undef A?",
    "#undef A0\n#define A0 (? + A1)",
    "#undef A1\n#define A1 F(?, A?)",
    "#ifndef A2\n#define A2 A2 + ?\n#endif",
    "#undef F\n#define F(x, ...) ((x) * ? + G(, ## __VA_ARGS__))",
    "#undef W\n#define W(x) ((x) + ?)",
    "int v$ = W(?);",
    "#undef NOTHING\n#define NOTHING",
    "#if A? > 1\nint v$ = ?;\n#elif defined A?\nlong v$ = ?;\n#endif",
    "#if '\\xff' < 0\nint v$;\n#endif",
    "#ifdef __has_builtin\nint v$;\n#endif",
    "NOTHING int v$ = F(A?, A?);",
    "struct { char c; long l[1 + A?]; } v$ = { A? };",
    "char v$[] = STRING(A? COMMA());",
    "int v$ = JOIN(A, ?);",
    "static inline int f$(void) { return A? + F(?, 1); }\nint (*v$)(void) = f$;",
    "static inline int f$(void) {\n#ifdef A0\nreturn A?;\n#undef A1\n#endif\nreturn A1; }\nvoid *v$ = f$;",
    "GETTER(f$, A?)\nvoid *v$ = f$;",
    "int f$(char (*)[1 + A?]);\nvoid *v$ = f$;",
    "int v$[] = {\n#include <item.h>\n};",
    "int v$[] = { 0,\n#include <once.h>\n};",
    "int v$ = __COUNTER__;",
    "int v$ = __INCLUDE_LEVEL__;",
    "#pragma pack(1)",
    "#pragma push_macro(\"A?\")",
    "#pragma pop_macro(\"A?\")",
    "#warning number $",
    "#line 10?",
    "#include <linux/h@.h>",
    "#include <linux/h@.h>",
    "#include <linux/h@.h>",
];

const PRELUDE: &str = "enum { A0, A1, A2, A3 };
#define W(x) x
#define NOTHING
#define F(x, ...) x
#define G(x, ...) 1
#define COMMA(...) [, ## __VA_ARGS__]
#define QUOTE(...) #__VA_ARGS__
#define STRING(x) QUOTE(x)
#define JOIN(a, b) a ## b
int GETTER(void);
#define GETTER(name, value) static inline int name(void) { return value + GETTER(); }
";

fn header(number: usize, rng: &mut Rng) -> String {
    let mut text = format!("#ifndef H{number}\n#define H{number}\n");
    for line in 0..rng.usize(..12) {
        for character in rng.choice(LINES).unwrap().chars().chain(['\n']) {
            text += &match character {
                '?' => rng.usize(..4).to_string(),
                '$' => format!("{number}_{line}"),
                '@' => rng.usize(number + 1..=HEADERS).to_string(),
                _ => character.to_string(),
            };
        }
    }
    text + "#endif\n"
}

/// The code, the messages, and each token that was parsed with all that is known of its place.
fn everything(session: &Session, text: &str, options: &Options) -> Result<String, String> {
    let compiled = session.compile(&input(text), options).map_err(|all| format!("{all:?}"))?;
    let sources = &compiled.module.units.values().next().unwrap().sources;
    let tokens = (0..).map(Pos).zip(sources.spellings()).map(|(pos, spelling)| {
        format!("{spelling} {:?} {:?}\n", sources.position(pos), sources.macros(pos))
    });
    let code = ir::text::print(&compiled.module);
    Ok(format!("{code}{:?}\n{}", compiled.warnings, tokens.collect::<String>()))
}

#[test]
fn generated_headers_give_each_file_what_it_gets_alone() {
    let (mut compiled, mut refused) = (0, 0);
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let mut files: Vec<(String, String)> =
            (0..HEADERS).map(|n| (format!("include/linux/h{n}.h"), header(n, &mut rng))).collect();
        files.push((format!("include/linux/h{HEADERS}.h"), String::new()));
        files.push(("include/item.h".into(), "A0, A3".into()));
        files.push(("include/once.h".into(), "#ifndef ONCE\n#define ONCE\nA1\n#endif".into()));
        let (_folder, options) =
            folder(&files.iter().map(|(name, text)| (&**name, &**text)).collect::<Vec<_>>());
        let session = Session::new();
        for _ in 0..20 {
            let mut text = String::from(PRELUDE);
            for _ in 0..5 {
                text += &match rng.usize(..8) {
                    0 => format!("#undef A{0}\n#define A{0} {1}\n", rng.usize(..4), rng.usize(..3)),
                    _ => format!("#include <linux/h{}.h>\n", rng.usize(..HEADERS)),
                };
            }
            let wrapper = MacroOption::Define("__kjit_wrap_W(x)=(2 * __kjit_real_W(x))".into());
            let options = Options {
                gnu: rng.u8(..4) > 0,
                unsigned_char: rng.bool(),
                checks: if rng.bool() { Checks::DEFAULT } else { Checks::NONE },
                macros: Vec::from_iter(rng.bool().then_some(wrapper)),
                ..options.clone()
            };
            let alone = everything(&Session::new(), &text, &options);
            assert_eq!(everything(&session, &text, &options), alone, "seed {seed}:\n{text}");
            *(if alone.is_ok() { &mut compiled } else { &mut refused }) += 1;
        }
    }
    assert!(compiled > 4 * refused, "{compiled} compiled, {refused} refused");
}
