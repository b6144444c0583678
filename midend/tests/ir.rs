//! The text form, the verifier, the reference interpreter, linking and argument classification.

use kjit_midend::ir::interpret::{Fault, Interpreter};
use kjit_midend::ir::text::{parse, print};
use kjit_midend::ir::{Module, SymbolKind, Trap, interpret, verify};
use kjit_midend::target::{Carrier, Piece, Returned};

fn module(text: &str) -> Module {
    let module = parse(text).unwrap();
    verify(&module).unwrap();
    module
}

const EVERY_FORM: &str = concat!(
    r#"target i686
data internal retained section ".init" @table size 12 align 4 readonly "#,
    r#"bytes "01ff" { 4: @f + 0, 8: @table + -4 }
data weak @"odd name"
data internal @table~2 size 1 align 1
alias @g = @f
function noinline cold noreturn @panic(i32, ...)

function @f(i8 signext, size 8 align 4 [0: i32, 4: f32]) -> i64 regparm 3 reg_struct_return {
    slot slot0 size 16 align 8
b0(v0: i8, v1: i32):
    v2: f32 = load.4.volatile v1
    v3: f32 = fmul v2, 1.5e-7f32
    v4: i1 = funordered v3, #7fc00000f32
    memset.8 $slot0, -1i8, 16i32
    v5 = asm volatile "mov \"%0\"\n" ["+r" 4 name "x" register "eax"] "#,
    r#"["m" 1 in_memory] ["cc"] ["out"] v1, @table~2
    v6: i32 = asm_output.1 v5
    branch.unlikely v4, b1, b2(-9223372036854775808i64)
b1:
    call (i32, ..., f64) @panic, @"odd name", -0.0f64
    unreachable
b2(v7: i64):
    switch v0 [0: b2(v7), 255: b1] b3
b3:
    fence
    return v7
}
"#
);

#[test]
fn text_parses_back() {
    let printed = print(&module(&EVERY_FORM.replace("1.5e-7f32", "0.25f32")));
    assert_eq!(printed, EVERY_FORM.replace("1.5e-7f32", "0.25f32"));
    let once = print(&module(EVERY_FORM));
    assert_eq!(print(&module(&once)), once);
}

#[test]
fn cut_text_is_refused_without_a_panic() {
    let inside_the_body = EVERY_FORM.find("    slot").unwrap()..EVERY_FORM.len() - 2;
    for end in inside_the_body {
        assert!(parse(&EVERY_FORM[..end]).is_err(), "{end}");
    }
}

#[test]
fn the_verifier_names_what_is_wrong() {
    let cases = [
        ("y: i32 = add x, 1i64\n return y", "do not suit"),
        ("y: i32 = add y, 1i32\n return y", "does not dominate"),
        ("branch 1i1, a, b\na:\n y: i32 = add x, x\n jump b\nb:\n return y", "does not dominate"),
        ("jump a\na(y: i32):\n return y", "does not match its target"),
        ("jump entry(x)", "leads to the entry"),
        ("switch x [1: a, 1: a] a\na:\n return x", "appears twice"),
        ("return", "wrong type"),
    ];
    for (body, problem) in cases {
        let module =
            parse(&format!("function @f(i32) -> i32 {{\nentry(x: i32):\n {body}\n}}")).unwrap();
        let message = verify(&module).unwrap_err().to_string();
        assert!(message.contains(problem), "{body}: {message}");
    }
}

#[test]
fn the_interpreter_swaps_block_parameters_at_once() {
    let module = module(
        "function @fibonacci(i32) -> i64 {
        entry(n: i32):
            jump head(n, 0i64, 1i64)
        head(left: i32, a: i64, b: i64):
            sum: i64 = add a, b
            fewer: i32 = sub left, 1i32
            switch left [0: done] head(fewer, b, sum)
        done:
            return a
        }",
    );
    assert_eq!(interpret(&module, "fibonacci", &[90]), Ok(2880067194370816120));
}

#[test]
fn the_interpreter_reports_faults() {
    let cases = [
        ("y: i32 = udiv 1i32, 0i32\n return", Fault::DivisionByZero),
        ("store.4 8i64, 0i32\n return", Fault::BadAddress(8)),
        ("call () @missing\n return", Fault::Unresolved("missing".into())),
        ("call () @f\n return", Fault::StackOverflow),
        ("jump spin\nspin:\n jump spin", Fault::OutOfFuel),
        ("trap", Fault::Trap(Trap::Explicit)),
    ];
    for (body, fault) in cases {
        let module = module(&format!("function @missing()\nfunction @f() {{\nentry:\n {body}\n}}"));
        let mut interpreter = Interpreter::new(&module).unwrap();
        interpreter.fuel = 200_000;
        assert_eq!(interpreter.call("f", &[]), Err(fault));
    }
}

#[test]
fn linking_prefers_strong_definitions_and_keeps_statics_apart() {
    let returning = |head: &str, result: u32| {
        format!("function {head}() -> i32 {{\nb:\n return {result}i32\n}}\n")
    };
    let adding = |head: &str, other: &str| {
        format!(
            "function {head}() -> i32 {{\nb:\n x: i32 = call () -> i32 @own\n \
             y: i32 = call () -> i32 {other}\n z: i32 = add x, y\n return z\n}}\n"
        )
    };
    let first =
        [returning("internal @own", 1), returning("weak @hook", 20), adding("@main", "@hook")]
            .concat();
    let second =
        [returning("internal @own", 300), returning("@last", 4000), adding("@hook", "@last")]
            .concat();
    let mut linked = module(&first);
    linked.link(module(&second)).unwrap();
    verify(&linked).unwrap();
    assert_eq!(interpret(&linked, "main", &[]), Ok(4301));
    assert_eq!(linked.link(module(&second)).unwrap_err().to_string(), "`last` is defined twice");
}

#[test]
fn arguments_go_where_the_conventions_say() {
    let cases = [
        ("armv7", "(i32, i64, i32)", "i0 | i2 i3 | s0 -> "),
        ("armv7", "(i32, size 16 align 4 []) -> size 8 align 4 []", "i1 | i2 i3 s0 -> *i0"),
        ("armv7", "(i32, i32, i32, i64, i32) -> f64", "i0 | i1 | i2 | s0 | s8 -> i0 i1"),
        ("i686", "(i32, i64) -> size 8 align 4 []", "s4 | s8 -> *s0"),
        (
            "i686",
            "(i32, i32, i64, i32) -> size 8 align 4 [] regparm 3 reg_struct_return",
            "i0 | i1 | s0 | s8 -> i0 i1",
        ),
        ("i686", "(i32, ..., i32) regparm 3", "s0 | s4 -> "),
        ("x86_64", "(size 16 align 8 [0: f64, 8: i32], f32) -> i128", "f0 i0 | f1 -> i0 i1"),
        ("x86_64", "(i64, i64, i64, i64, i64, i128, i8)", "i0 | i1 | i2 | i3 | i4 | s0 | i5 -> "),
        ("x86_64", "(size 5 align 1 [0: i8, 1: i32])", "s0 -> "),
    ];
    let place = |place| match place {
        Carrier::Int(index) => format!("i{index}"),
        Carrier::Float(index) => format!("f{index}"),
        Carrier::Stack(offset) => format!("s{offset}"),
    };
    let places = |pieces: &[Piece]| {
        pieces.iter().map(|piece| place(piece.place)).collect::<Vec<_>>().join(" ")
    };
    for (target, text, expected) in cases {
        let module = module(&format!("target {target}\nfunction @f{text}"));
        let SymbolKind::Function { signature, .. } = &module.symbols.last().unwrap().1.kind else {
            unreachable!()
        };
        let layout = module.target.classify(signature);
        let params: Vec<_> = layout.params.iter().map(|pieces| places(pieces)).collect();
        let result = match &layout.returned {
            Returned::Registers(pieces) => places(pieces),
            Returned::Memory(address) => format!("*{}", place(*address)),
        };
        assert_eq!(format!("{} -> {result}", params.join(" | ")), expected, "{target} {text}");
    }
}
