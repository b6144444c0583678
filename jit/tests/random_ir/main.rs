//! Random functions give the same result and leave the same memory, compiled or on the IR's own
//! interpreter.
//!
//! `KJIT_SAMPLE` is the number of programs for each target, and `KJIT_SEED` the first seed.

mod control;
mod generator;
mod memory;
mod tangle;

use kjit_jit::{Binding, Consent, Limits, Options, Program};
use kjit_midend::ir::interpret::Interpreter;
use kjit_midend::ir::{self, Module};
use kjit_midend::target::{Target, Unrestricted};

use generator::{ARENA_BYTES, Size};

/// The result, and the bytes of the program's one object.
type Outcome = (u64, Vec<u8>);

fn interpreted(module: &Module, arguments: [u64; 2]) -> Outcome {
    let mut interpreter = Interpreter::new(module).unwrap();
    let result = interpreter.call("main", &arguments.map(u128::from)).unwrap();
    let arena = interpreter.address(module.find("arena").unwrap());
    (result as u64, interpreter.memory.bytes(arena, ARENA_BYTES.into()).unwrap().to_vec())
}

#[allow(unsafe_code)]
fn compiled(module: &Module, arguments: [u64; 2], optimize: bool) -> Result<Outcome, String> {
    // SAFETY: the generator keeps every access inside the program's own object and frames.
    let consent = Some(unsafe { Consent::new() });
    let options = Options { optimize, policy: &Unrestricted, consent, limits: Limits::default() };
    let program = Program::load(module, &options, &mut |_, _| Binding::Unresolved)
        .map_err(|error| error.to_string())?;
    let [main, arena] = ["main", "arena"].map(|name| module.find(name).unwrap());
    let entry =
        program.entry(program.address(main).unwrap(), &module.body(main).unwrap().signature);
    let result = entry.call_words(&arguments).map_err(|fault| fault.to_string())?;
    let mut bytes = vec![0; ARENA_BYTES as usize];
    program.read(program.address(arena).unwrap(), &mut bytes).unwrap();
    Ok((result, bytes))
}

fn check(module: Module, seed: u64) {
    let target = module.target;
    ir::verify(&module).unwrap();
    let mut rng = fastrand::Rng::with_seed(seed);
    let arguments = [rng.u64(..), rng.u64(..) >> rng.u32(..64)];
    let expected = interpreted(&module, arguments);
    for optimize in [true, false] {
        let actual = compiled(&module, arguments, optimize);
        assert!(
            actual.as_ref() == Ok(&expected),
            "{}\nseed {seed} on {target}, optimize: {optimize}: expected {:#x}, got {:x?}",
            ir::text::print(&module),
            expected.0,
            actual.map(|(result, _)| result),
        );
    }
}

fn check_sample(target: Target) {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("KJIT_SEED", 0);
    for seed in first..first + number("KJIT_SAMPLE", 60) {
        let statements = [4, 12, 30, 80][(seed / 3 % 4) as usize];
        check(generator::module(target, seed, Size { functions: 1 + seed % 3, statements }), seed);
        check(tangle::module(target, seed), seed);
    }
}

#[test]
fn x86_64() {
    check_sample(Target::X86_64);
}

#[test]
fn i686() {
    check_sample(Target::I686);
}

#[test]
fn armv4t() {
    check_sample(Target::Armv4t);
}

#[test]
fn armv7() {
    check_sample(Target::Armv7);
}

/// Literal pools, long branches and spills beyond the reach of one instruction.
#[test]
fn huge_functions() {
    for target in Target::ALL {
        check(generator::module(target, 1, Size { functions: 1, statements: 2000 }), 1);
    }
}
