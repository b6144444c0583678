//! Input past a limit is refused by name, and input below it works, on a caller's small stack.

use kjit_frontend::{Input, Session};

use crate::{folder, host, refusal, run};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

fn main_with(body: &str) -> String {
    format!("#define ID(x) x\nint main(void) {{ int x = 2999; {body}; }}")
}

#[test]
fn deep_nesting_is_refused() {
    on_small_stack(|| {
        for text in [
            main_with(&nest("(", "1", ")", 200_000)),
            main_with(&nest("{", "", "}", 200_000)),
            main_with(&nest("ID(", "1", ")", 1_100)),
            main_with(&nest("!", "1", "", 200_000)),
            main_with(&nest("!", "1", "", 16_000)),
            main_with(&nest("(int)", "1", "", 16_000)),
            main_with(&nest("sizeof ", "1", "", 16_000)),
            main_with(&nest("x=", "1", "", 8_000)),
            main_with(&nest("x?1:", "1", "", 4_095)),
            main_with(&nest("x?", "1", ":1", 4_095)),
            main_with(&nest("", "1", "+1", 8_000)),
            main_with(&nest("if (x)", "", "", 16_000)),
            main_with(&format!("int {}", nest("*", "p", "", 16_000))),
            format!("#if {}\n#endif", nest("(", "1", ")", 200_000)),
        ] {
            let message = refusal(&text, &host());
            assert!(message.contains("over the nesting limit"), "{message}");
        }
    });
}

#[test]
fn nesting_below_the_limit_and_long_chains_run() {
    on_small_stack(|| {
        let arms: String =
            (0..3000).map(|n| format!("if (x == {n}) return {n} + 1; else ")).collect();
        let cases: String = (0..3000).map(|n| format!("case {n}: ")).collect();
        for body in [
            arms.clone(),
            format!("for (;;) {arms}"),
            format!("switch (x) {{ {cases} return 3000; }}"),
            format!("return {} + 1", nest("(", "x", ")", 1000)),
            format!("return {} + 1", nest("({", "x", ";})", 500)),
            format!("return {}", nest("sizeof(char[", "3000", "])", 500)),
            format!("return {}", nest("", "x + 1", " + 0", 4000)),
            nest("if (x)", "return 3000", "", 4000),
        ] {
            assert_eq!(run(main_with(&body), &host()), 3000, "{}", &body[..40]);
        }
    });
}

#[test]
fn runaway_inclusion_is_refused() {
    let twice = "#if __INCLUDE_LEVEL__ < 40\n#include \"twice.h\"\n#include \"twice.h\"\n#endif";
    let (_folder, options) = folder(&[("self.h", "#include \"self.h\""), ("twice.h", twice)]);
    assert!(
        refusal("#include \"self.h\"", &options).contains("over the include depth limit of 200")
    );
    assert!(
        refusal("#include \"twice.h\"", &options).contains("over the limit of 100000 inclusions")
    );
}

#[test]
fn runaway_macros_are_refused() {
    let doubling: String = (1..=40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let pasting = format!("#define P(a) a##a\n#define Q(a) P(a)\n{}", nest("Q(", "x", ")", 40));
    for text in [doubling + "M40", pasting] {
        assert!(refusal(text, &host()).contains("over the macro expansion limit"));
    }
}

#[test]
fn an_endless_file_is_refused() {
    let error = Session::new().compile(&Input::Path("/dev/zero".into()), &host()).err().unwrap();
    assert_eq!(
        error[0].message,
        "cannot read `/dev/zero`: it is over the file size limit of 64 MiB"
    );
}

#[test]
fn a_long_run_of_operators_with_no_operand_is_refused() {
    let operators = ["--", "++", "-", "!", "sizeof", "(int)"];
    for (first, second) in
        operators.iter().flat_map(|first| operators.map(|second| (first, second)))
    {
        let message = refusal(main_with(&format!("{first} {second} ").repeat(100)), &host());
        assert!(message.contains("error: expected "), "{message}");
    }
}
