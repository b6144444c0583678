//! The vectoriser and the loop idioms: what they take, what they say, and that generated loops agree
//! with the reference interpreter.

use fastrand::Rng;
use kjit::{Jit, Target};
use kjit_midend::ir::interpret::Interpreter;
use kjit_midend::ir::{Module, Op, Type, text};
use kjit_midend::target::Target as Machine;
use kjit_optimizer::optimize;

use crate::common::{c_files, case, jit, kjit, kjit_with_input, sample_size};
use crate::vector_generator::{OFFSET, PRELUDE, Sample, sample};
use crate::{lower, options};

const PAGE: usize = 4096;
const LOOPS_A_MODULE: u64 = 10;
/// One page between two that cannot be read.
const ARENA: &str = "
void *mmap(void *, unsigned long, int, int, int, long);
int mprotect(void *, unsigned long, int);
u64 arena(void)
{
	char *pages = mmap(0, 3 * 4096, 0 /* PROT_NONE */, 0x22 /* private, anonymous */, -1, 0);
	return mprotect(pages + 4096, 4096, 3) ? 0 : (u64)pages + 4096;
}
";

/// Where each array starts in the page: at either end of it, over another array, or anywhere.
fn place(sample: &Sample, trips: usize, random: &mut Rng) -> [u64; 3] {
    let mut starts = [0; 3];
    let is_tangled = random.u8(..3) == 0;
    let first = random.usize(..3);
    for (turn, at) in (0..3).map(|turn| (turn, (first + turn) % 3)) {
        let array = sample.arrays[at];
        let last = PAGE - (trips + array.extra).max(1) * array.element;
        let shift = random.isize(-18..=18) * if random.bool() { array.element as isize } else { 1 };
        starts[at] = match turn {
            0 => last,
            _ if is_tangled => starts[first].saturating_add_signed(shift).min(last),
            1 => 0,
            _ => 1500 + random.usize(..16),
        };
    }
    starts.map(|start| start as u64)
}

fn has_vectors(module: &Module, name: &str) -> bool {
    let body = module.body(module.find(name).unwrap()).unwrap();
    body.insts().any(|inst| body.ty(inst) == Type::V128 || matches!(body[inst].op, Op::Vector(..)))
}

#[test]
#[allow(unsafe_code)]
fn generated_loops_agree_with_the_interpreter_at_every_trip_count() {
    let first = std::env::var("KJIT_SEED").map_or(0, |seed| seed.parse().unwrap());
    let (count, mut vectorized) = (sample_size(40) as u64, 0);
    for start in (first..first + count).step_by(LOOPS_A_MODULE as usize) {
        let seeds = start..start + LOOPS_A_MODULE;
        let samples: Vec<_> = seeds.map(|seed| (seed, sample(&format!("f{seed}"), seed))).collect();
        let source = samples.iter().fold(PRELUDE.to_string(), |all, (_, one)| all + &one.source);
        let plain = lower(&source, Machine::X86_64);
        let mut optimized = plain.clone();
        optimize(&mut optimized, &options()).unwrap();
        let printed = text::print(&optimized);
        assert!(text::print(&text::parse(&printed).unwrap()) == printed, "{printed}");
        let builder = jit(Target::X86_64).c_library();
        let native = builder.source("loops.c", source + ARENA).build().unwrap();
        let arena: u64 = native.call("arena", ()).unwrap();
        assert_ne!(arena, 0);
        // The page is an interpreter's only object, so that too faults on either side.
        let mut interpreters = [&plain, &optimized].map(|module| {
            let mut interpreter = Interpreter::new(module).unwrap();
            let page = interpreter.memory.allocate(PAGE as u64, 16).unwrap();
            (interpreter, page)
        });
        for (seed, sample) in &samples {
            let (name, mut random) = (format!("f{seed}"), Rng::with_seed(!seed));
            vectorized += u64::from(has_vectors(&optimized, &name));
            let mut bytes = [0; PAGE];
            random.fill(&mut bytes);
            // Extremes, and neighbours that are equal, are rare among random bytes.
            for run in bytes.chunks_mut(8) {
                match random.usize(..12) {
                    at @ 0..4 => run.fill([0, 0xff, 0x80, 0x7f][at]),
                    4 => run.copy_from_slice(&[0, 0x80, 0, 0x80, 0, 0, 0, 0x80]),
                    _ => {}
                }
            }
            for trips in 0..=70 {
                let (starts, x) = (place(sample, trips, &mut random), random.u64(..));
                let [expected, interpreted] = interpreters.each_mut().map(|(interpreter, page)| {
                    interpreter.memory.write(*page, &bytes).unwrap();
                    let [p, q, r] = starts.map(|start| *page + start);
                    let arguments = [p, q, r, trips as u64, OFFSET as u64, x].map(u128::from);
                    let result = interpreter.call(&name, &arguments).map(|result| result as u64);
                    let memory = interpreter.memory.bytes(*page, PAGE as u64).unwrap().to_vec();
                    (result.map_err(|fault| fault.to_string()), memory)
                });
                let page = arena as *mut [u8; PAGE];
                // SAFETY: `arena` mapped this page for good, and no C is running.
                unsafe { page.write(bytes) };
                let [p, q, r] = starts.map(|start| arena + start);
                let result = native.call(&name, (p, q, r, trips as i32, OFFSET as i32, x));
                // SAFETY: as above.
                let memory = unsafe { page.read() }.to_vec();
                let run = (result.map_err(|error| error.to_string()), memory);
                for (how, found) in [("interpreted", interpreted), ("native", run)] {
                    assert!(
                        expected.0.is_ok() && found == expected,
                        "{how}: {:?}, not {:?}, with n = {trips} at {starts:?}\n{}",
                        found.0,
                        expected.0,
                        sample.source
                    );
                }
            }
        }
    }
    println!("{vectorized} of {count} loops were vectorised");
    assert!(3 * vectorized >= count, "only {vectorized} of {count} loops were vectorised");
}

#[test]
fn each_loop_of_the_corpus_fills_a_vector() {
    let files = c_files(&case("vectors"));
    assert_eq!(files.len(), 10);
    for file in files {
        let source = std::fs::read_to_string(&file).unwrap();
        let element = source.lines().find_map(|line| line.strip_prefix("#define ELEMENT "));
        let width = match element.unwrap() {
            "u8" => 16,
            "u16" | "short" => 8,
            "u32" | "s32" => 4,
            _ => 2,
        };
        let loops = Jit::new(Target::X86_64).file(&file).loops().unwrap();
        assert_eq!(loops[0].vector_width, Some(width), "{}", loops[0]);
    }
}

#[test]
fn a_loop_that_stays_scalar_says_why() {
    for (body, reason) in [
        ("a[i + 1] = a[i] + 1;", "another, 1 before it"),
        ("a[2 * i] = b[i];", "not next to each other"),
        ("a[b[i]] = 1;", "not next to each other"),
        ("if (b[i]) a[i] = 1;", "only some trips write"),
        ("if (b[i]) s += a[i];", "only some trips read"),
        ("if (!b[i]) break; a[i] = 1;", "it can leave before"),
        ("s = s * 31 + b[i];", "each trip needs `s`"),
        ("a[i] = s += b[i];", "each trip needs `s`"),
        ("total += f[i];", "floating-point operations on `total`"),
        ("a[i] = b[i] / n;", "a division by a variable"),
        ("a[i] = g();", "a call"),
        ("((volatile int *)a)[i] = 1;", "a volatile access"),
    ] {
        let source = format!(
            "int g(void); float f(int *a, int *b, float *f, int n) \
             {{ int s = 0; float total = 0; for (int i = 0; i < n; i++) {{ {body} }} \
             return s + total; }}"
        );
        let report = &Jit::new(Target::X86_64).source("a.c", source).loops().unwrap()[0];
        let said = report.not_vectorized.as_deref().unwrap_or_default();
        assert!(report.vector_width.is_none() && said.contains(reason), "{body}\n{report}");
    }
}

#[test]
fn nothing_that_is_emitted_for_a_kernel_has_vectors() {
    let file = "tests/cases/vectors/add-words.c";
    let uses_vectors = |policy| {
        let output = kjit(&["emit", "asm", "--policy", policy, file]);
        assert!(output.stdout.contains("step"), "{}", output.stderr);
        output.stdout.contains("xmm")
    };
    assert_eq!(["kernel", "hosted"].map(uses_vectors), [false, true]);
    assert!(kjit(&["loops", file]).stdout.contains("vectorised: 4 trips at a time"));
}

#[test]
fn fills_and_copies_become_calls_but_not_in_those_functions() {
    let reason = |source: &str| kjit_with_input(&["loops", "-"], source).stdout;
    let fill = "(char *p, int c, unsigned long n) { while (n--) *p++ = c; }";
    assert!(reason(&format!("void clear{fill}")).contains("closed\n  why: replaced by `memset`"));
    assert!(reason(&format!("void memset{fill}")).contains(": kept"));
    assert!(reason(&format!("void __memset{fill}")).contains(": kept"));
    let copy = "{ for (int i = 0; i < n; i++) a[i] = b[i]; }";
    let by_pointers = reason(&format!("void f(int *a, int *b, int n) {copy}"));
    assert!(by_pointers.contains("`memmove`, behind a test"), "{by_pointers}");
    assert!(reason(&format!("int a[99], b[99]; void f(int n) {copy}")).contains("`memcpy`\n"));
}
