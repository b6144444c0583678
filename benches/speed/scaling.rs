//! What ten times the input costs in time and in memory.

use std::path::Path;

use crate::process::{Result, kjit, peak_megabytes, race};

/// A program with a function `unsigned f(unsigned x)`, and the value of `f(1)`.
type Program = (String, u32);

type Shape = fn(count: u32) -> Program;

const SHAPES: [(&str, u32, Shape); 8] = [
    ("functions", 300, functions),
    ("callers of a long one", 300, callers),
    ("statements", 2000, statements),
    ("branches", 500, branches),
    ("loops", 100, loops),
    ("cases", 300, cases),
    ("`goto` handlers", 256, handlers),
    ("initialiser elements", 30_000, elements),
];

pub fn run(scratch: &Path) -> Result<()> {
    println!("ten times the                 from      ms    time  memory");
    for (name, count, shape) in SHAPES {
        let [small, large] = [count, 10 * count].map(|count| -> Result<_> {
            let ((source, result), path) = (shape(count), scratch.join(format!("{count}.c")));
            std::fs::write(&path, source)?;
            let mut command = kjit(&["run"]);
            command.arg(path).args(["--call", "f", "--", "1"]);
            Ok((command, result.to_string()))
        });
        let ((small, small_result), (large, large_result)) = (small?, large?);
        let memory = peak_megabytes(&large)? / peak_megabytes(&small)?;
        let [small, large] = race(3, [(small, &small_result), (large, &large_result)])?;
        let time = large.cpu / small.cpu;
        println!("  {name:<24} {count:7} {:7.1} {time:7.1} {memory:7.1}", 1e3 * small.cpu);
    }
    Ok(())
}

/// A function of `count` steps, each written by `text` and computed by `step`.
fn sequence(count: u32, text: impl Fn(u32) -> String, step: impl Fn(u32, u32) -> u32) -> Program {
    (
        format!(
            "unsigned f(unsigned x) {{\n{}return x;\n}}\n",
            (0..count).map(text).collect::<String>()
        ),
        (0..count).fold(1, step),
    )
}

fn stir(x: u32, n: u32) -> u32 {
    (x ^ n).wrapping_mul(33).wrapping_add(x >> 3)
}

/// The statement that `stir` computes.
fn stirring(n: u32) -> String {
    format!("x = (x ^ {n}) * 33 + (x >> 3);\n")
}

fn functions(count: u32) -> Program {
    let define = |n| {
        format!(
            "__attribute__((noinline)) unsigned g{n}(unsigned x) {{ return (x ^ {n}) * 33 + (x >> 3); }}\n"
        )
    };
    let (caller, result) = sequence(count, |n| format!("x = g{n}(x);\n"), stir);
    ((0..count).map(define).chain([caller]).collect(), result)
}

/// The callee grows with the number of its callers.
fn callers(count: u32) -> Program {
    let callee = format!(
        "unsigned h(unsigned x) {{\n{}return x;\n}}\n",
        (0..5 * count).map(stirring).collect::<String>()
    );
    let define = |n| {
        format!(
            "__attribute__((noinline)) unsigned g{n}(unsigned x) {{ return x ? x + {n} : h({n}); }}\n"
        )
    };
    let (caller, result) = sequence(count, |n| format!("x = g{n}(x);\n"), |x, n| x + n);
    ([callee].into_iter().chain((0..count).map(define)).chain([caller]).collect(), result)
}

fn statements(count: u32) -> Program {
    sequence(count, stirring, stir)
}

fn branches(count: u32) -> Program {
    let text = |n| {
        format!(
            "if (x & 4) {{ volatile unsigned t = x; x = (t ^ {n}) * 33 + (t >> 3); }} else x++;\n"
        )
    };
    sequence(count, text, |x, n| if x & 4 != 0 { stir(x, n) } else { x.wrapping_add(1) })
}

fn loops(count: u32) -> Program {
    let text = |n| format!("for (unsigned i = x & 7; i < 9; i++) x = (x ^ {n}) * 33 + (x >> 3);\n");
    sequence(count, text, |x, n| (x & 7..9).fold(x, |x, _| stir(x, n)))
}

/// A loop round a switch, which takes each case once.
fn cases(count: u32) -> Program {
    let arms: String =
        (0..count).map(|n| format!("case {n}: x = (x ^ {n}) * 33 + (x >> 3); break;\n")).collect();
    let source = format!(
        "unsigned f(unsigned x) {{\nfor (int i = 0; i < {count}; i++) switch (i) {{\n{arms}}}\n\
         return x;\n}}\n"
    );
    (source, (0..count).fold(1, stir))
}

/// A threaded interpreter, which runs each handler once.
fn handlers(count: u32) -> Program {
    let labels: String = (0..count).map(|n| format!("&&h{n},\n")).collect();
    let handler = |n| format!("h{n}: x = (x ^ {n}) * 33 + (x >> 3); goto *table[pc++];\n");
    let source = format!(
        "unsigned f(unsigned x) {{\nstatic void *const table[] = {{\n{labels}&&end }};\n\
         unsigned pc = x - 1;\ngoto *table[pc++];\n{}end: return x;\n}}\n",
        (0..count).map(handler).collect::<String>()
    );
    (source, (0..count).fold(1, stir))
}

fn elements(count: u32) -> Program {
    let table: String = (0..count).map(|n| format!("{},\n", stir(n, n))).collect();
    let last = count - 1;
    (
        format!(
            "unsigned table[] = {{ {table} }};\nunsigned f(unsigned x) {{ return table[x * {last}]; }}\n"
        ),
        stir(last, last),
    )
}
