//! Every mistake gets one error, and what only follows from it gets none.

use kjit_frontend::Session;
use kjit_midend::diagnostic::Diagnostic;

use crate::{host, input};

fn errors(text: &str) -> Vec<Diagnostic> {
    Session::new().compile(&input(text), &host()).err().expect("the text should be refused")
}

/// Each line that ends with `// !` must get one error, and no other line any.
fn check(text: &str) {
    let marked = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("// !"));
    let errors = errors(text);
    let lines: Vec<u32> =
        errors.iter().map(|error| error.location.as_ref().unwrap().line).collect();
    assert_eq!(lines, marked.map(|(number, _)| number).collect::<Vec<_>>(), "{errors:#?}");
}

#[test]
fn each_statement_of_a_function_gets_its_error() {
    check(
        "int f(int n, int *p) {
            int a = 1 int b = 2; // !
            n = missing + a + b; // !
            n = missing;
            if (n.size) { // !
                break; // !
            }
            if (n +) { n = 1; } else { out: n = 2; } // !
            switch (p) { // !
            case 1: n = *n; // !
            case n: goto out; // !
            default: goto out;
            }
            do { n = ; } while (n); // !
            n = ({ int c = p->c; c; }) + ({ a; }); // !
            while (n) continue;
            return &n + p; // !
        }
        int g(void) { return missing; } // !",
    );
    check("void f(void) { goto nowhere; // !\n goto nowhere;\n goto other; // !\n }");
}

#[test]
fn what_a_failed_declaration_names_is_not_missed() {
    check(
        "typedef u46 count_t; // !
        count_t total, *last;
        struct item { u23 size; // !
            int data[-1]; // !
            char *name; };
        struct item first = { 1, { 2 }, \"x\" };
        _Static_assert(sizeof(struct item) == 24, \"\");
        enum color { RED, GREEN = blue, GREY, BLACK = 9 }; // !
        enum state { IDLE, BUSY = }; // !
        int table[] = { 1, unknown }; // !
        int twice(u61 x) { return x; } // !
        int use(struct item *item) {
            enum state state = IDLE;
            count_t *next = last;
            total = (count_t)total;
            count_t n = (count_t)total + item->size + item->data[0] + twice(GREY) + sizeof table;
            return item->nmae[BLACK]; // !
        }",
    );
}

#[test]
fn errors_stop_at_the_limit() {
    for line in
        ["int f(void) { return 1 1; }", "int x = y + z.a;", "void f(void) { break; break; }"]
    {
        let text: String = (0..500)
            .map(|n| line.replace("f(", &format!("f{n}(")).replace('y', &format!("y{n}")) + "\n")
            .collect();
        assert_eq!(errors(&text).len(), 20, "{line}");
    }
}

#[test]
fn a_mistyped_name_gets_the_near_one() {
    for (text, help) in [
        ("int f(int count) { return cuont; }", Some("did you mean `count`?")),
        ("struct s { union { int size; }; } s; int *p = &s.sise;", Some("did you mean `size`?")),
        ("#define LIMIT 4\nint n = LIMT;", Some("did you mean `LIMIT`?")),
        ("#include <stdio.h>\nvoid *p = sterr;", Some("did you mean `stderr`?")),
        ("typedef int count_t; cont_t n;", Some("did you mean `count_t`?")),
        ("unsinged n;", Some("did you mean `unsigned`?")),
        ("bool b;", Some("<stdbool.h> declares `bool`")),
        ("void g(int count) {} int f(void) { return cuont; }", None),
        ("int a; int f(void) { return b; }", None),
    ] {
        assert_eq!(errors(text)[0].help.as_deref(), help, "{text}");
    }
}
