//! Twelve ways in which scalar evolution is known to go wrong. Each test names the safeguard that
//! it holds in place.

use kjit::{Jit, LoopOutcome, LoopReport, Target};
use kjit_midend::analysis::ControlFlow;
use kjit_midend::analysis::scev::{Kind, Scev, Test};
use kjit_midend::ir::interpret::{Fault, Interpreter};
use kjit_midend::ir::{Block, Cond, Function, Module, text};
use kjit_midend::target::Target as Machine;
use kjit_optimizer::{optimize, run_passes};

use crate::{LOOP_PASSES, lower, options};

fn loops(source: &str) -> Vec<LoopReport> {
    Jit::new(Target::X86_64).source("trap.c", source).loops().unwrap()
}

/// Calls `f` after optimising it, with too little fuel for any long loop.
fn call(source: &str, arguments: &[u128]) -> Result<u128, Fault> {
    let mut module = lower(source, Machine::X86_64);
    optimize(&mut module, &options()).unwrap();
    let mut interpreter = Interpreter::new(&module)?;
    interpreter.fuel = 10_000;
    interpreter.call("f", arguments)
}

fn analyse(source: &str, check: impl FnOnce(&mut Scev, &Function, &[Block])) {
    let module = text::parse(source).unwrap();
    let function = module.functions().next().unwrap().1;
    let flow = ControlFlow::new(function);
    check(
        &mut Scev::new(function, &flow.cfg, flow.dominators(), flow.loops()),
        function,
        &function.layout,
    );
}

/// What has been lifted is remembered for its context alone.
#[test]
fn a_fact_stays_under_its_guard() {
    let source = "function @f(i8) {
        entry(x: i8):
            next: i8 = add x, 1i8
            small: i1 = ult x, 100i8
            branch small, guarded, unguarded
        guarded:
            return
        unguarded:
            return
        }";
    analyse(source, |scev, function, blocks| {
        let entry = &function[blocks[0]];
        let grows =
            Test::new(Cond::Ugt, scev.symbolic(entry.insts[0]), scev.symbolic(entry.params[0]));
        let contexts = [1, 2].map(|index| scev.at_start(blocks[index]));
        assert_eq!(contexts.map(|context| scev.proves(grows, context)), [true, false]);
    });
}

/// A sum is lifted only when its own range is proved.
#[test]
fn the_sum_of_two_counters_may_wrap_although_neither_does() {
    let source = "unsigned long f(void) {
        unsigned long sum = 0;
        for (unsigned char i = 0, j = 50; i < 200; i++, j++)
            sum += (unsigned char)(i + j);
        return sum;
    }";
    assert_eq!(call(source, &[]), Ok((0..200).map(|i| (2 * i + 50) % 256).sum()));
}

/// The expander keeps a divisor from zero.
#[test]
fn a_guarded_division_does_not_trap_when_it_is_expanded_before_its_guard() {
    let source = "unsigned f(unsigned n, unsigned d) {
        unsigned sum = 1;
        for (unsigned i = 0; i < n; i++)
            if (d) sum += n / d;
        return sum;
    }";
    assert_eq!([0, 50_000].map(|divisor| call(source, &[100_000, divisor])), [Ok(1), Ok(200_001)]);
}

/// A trip count gains a bit when it needs one, and a count is always extended with zeros.
#[test]
fn a_trip_count_neither_wraps_nor_turns_negative() {
    let source = "unsigned long f(unsigned n) \
        { unsigned long trips = 0; do trips++; while (--n); return trips; }";
    assert_eq!(loops(source)[0].trip_count_bits, Some(33));
    assert_eq!([0, 0x9000_0000].map(|n| call(source, &[n])), [Ok(1 << 32), Ok(0x9000_0000)]);
}

/// The short form of a ceiling is used only when it has room.
#[test]
fn a_ceiling_does_not_overflow() {
    let source = "unsigned f(unsigned i, unsigned n) \
        { unsigned trips = 0; for (; i < n; i += 5) trips++; return trips; }";
    assert_eq!(call(source, &[0, u32::MAX.into()]), Ok((u32::MAX / 5).into()));
}

/// The product keeps its high word until the twos of k! have been shifted out.
#[test]
fn a_binomial_coefficient_keeps_the_bits_that_its_division_needs() {
    let source = "unsigned long f(unsigned long n) {
        unsigned long sum = 0;
        for (unsigned long i = 0; i < n; i++) sum += i * i * i;
        return sum;
    }";
    // The cubes' own coefficients are even, and would hide a lost top bit.
    let odd = "unsigned long f(unsigned long n) {
        unsigned long a = 0, b = 0, c = 0, sum = 0;
        for (; a < n; a++) { sum += c; c += b; b += a; }
        return sum;
    }";
    for n in (0..16).map(|low| 0xfedc_ba90 + 0x1111 * low) {
        let triangle: u128 = n * (n - 1) / 2;
        assert_eq!(call(source, &[n]), Ok((triangle * triangle) as u64 as u128));
        assert_eq!(call(odd, &[n]), Ok((triangle * (n - 2) * (n - 3) / 12) as u64 as u128));
    }
}

/// Only a product that is proved not to wrap keeps an odd factor.
#[test]
fn a_product_that_may_wrap_is_no_multiple_of_its_factor() {
    let multiple = |ty: &str| {
        loops(&format!(
            "void tick(void); void f({ty} n) {{ for (unsigned i = 0; i < 6u * n; i++) tick(); }}"
        ))[0]
            .trip_multiple
    };
    assert_eq!(["unsigned", "unsigned short"].map(multiple), [Some(2), Some(6)]);
}

/// The backedge count is the least of all the exits' counts, and unknown if one of them is.
#[test]
fn an_earlier_exit_leaves_first() {
    let source = |test: &str| {
        format!(
            "unsigned f(unsigned stop, unsigned n) \
             {{ unsigned i = 0; do {{ if ({test}) return i; }} while (++i < n); return 1; }}"
        )
    };
    assert_eq!(call(&source("i == stop"), &[70_000, 900_000]), Ok(70_000));
    assert_eq!(call(&source("(i ^ 5) == stop"), &[40, 900_000]), Ok(45));
}

/// A count that is in doubt leaves the loop in place.
#[test]
fn an_endless_loop_stays_endless() {
    let source = "int f(unsigned n) { for (unsigned i = 0; i != n; i += 2) {} return 1; }";
    assert_eq!([4_000_000, 7].map(|n| call(source, &[n])), [Ok(1), Err(Fault::OutOfFuel)]);
    assert_eq!(
        loops("int f(void) { for (unsigned char i = 0; i <= 255; i++) {} return 1; }")[0].outcome,
        LoopOutcome::Kept
    );
}

/// An expression that grows past a size is an unknown. No cache can go stale, since `Scev` borrows
/// its function.
#[test]
fn expressions_stay_small_however_the_code_doubles_them() {
    let step = |n: usize| {
        format!(
            "m{n}: i32 = umax x{n}, y\nd{n}: i32 = udiv x{n}, y\nx{}: i32 = add m{n}, d{n}\n",
            n + 1
        )
    };
    let body: String = (0..20_000).map(step).collect();
    let source = format!(
        "function @f(i32, i32) -> i32 {{\nentry(x0: i32, y: i32):\n{body}return x20000\n}}"
    );
    analyse(&source, |scev, function, blocks| {
        let last = scev.symbolic(function[blocks[0]].terminator.operand().unwrap());
        assert!(scev.exprs.size(last) <= 256);
    });
}

/// A value joins a recurrence only if it exists before the loop.
#[test]
fn a_value_from_inside_the_loop_stays_out_of_its_recurrence() {
    let source = "function @f(i64, i32) {
        entry(p: i64, early: i32):
            jump head(0i32)
        head(i: i32):
            late: i32 = load.4 p
            with_late: i32 = add i, late
            with_early: i32 = add i, early
            next: i32 = add i, 1i32
            jump head(next)
        }";
    analyse(source, |scev, function, blocks| {
        let [with_late, with_early] =
            [1, 2].map(|index| scev.evolution(function[blocks[1]].insts[index]));
        assert!(matches!(scev.exprs.kind(with_late), Kind::Sum(..)));
        assert!(matches!(scev.exprs.kind(with_early), Kind::Rec(..)));
    });
}

/// Widening looks at all the uses before it chooses a sign, and no pass undoes another's work.
#[test]
fn the_order_of_uses_is_immaterial_and_rewriting_ends() {
    let source = std::fs::read_to_string(crate::common::case("midend/widening.c")).unwrap();
    let signs: Vec<_> = loops(&source).iter().map(|report| report.widened).collect();
    assert_eq!(signs, [Some(kjit::Widening::Signed); 2]);

    let repeatable = LOOP_PASSES.iter().filter(|&&pass| pass != "unroll-partly");
    let round: Vec<&str> =
        repeatable.flat_map(|&pass| [pass, "combine", "dead-code", "simplify-cfg"]).collect();
    let again = |module: &mut Module| {
        run_passes(module, &round, &options()).map(|_| crate::canonical_text(module)).unwrap()
    };
    for (index, (_, source)) in crate::random::batches(20).enumerate() {
        let mut module =
            crate::before_loop_passes(&source, [Machine::X86_64, Machine::Armv7][index % 2]);
        let texts: Vec<String> = (0..6).map(|_| again(&mut module)).collect();
        assert_eq!(texts[4], texts[5]);
    }
}
