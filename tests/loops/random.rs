//! Generated nests give one result in the interpreter after every pass, and as code for every
//! target at each level.

use std::collections::HashMap;

use kjit::{OptLevel, Target};
use kjit_midend::ir::Module;
use kjit_midend::ir::interpret::{Fault, Interpreter};
use kjit_midend::ir::text::Printer;
use kjit_midend::target::Target as Machine;
use kjit_optimizer::{Level, pipeline, run_passes};

use crate::common::{jit, sample_size};
use crate::generator::{PRELUDE, arguments, nest};
use crate::{lower, options};

const NESTS_A_MODULE: u64 = 10;
const CALLS_A_NEST: usize = 8;
/// A call that takes more steps than this is dropped.
const FUEL: u64 = 6_000;

/// A call, its result, and a digest of the memory afterwards.
struct Call {
    seed: u64,
    arguments: (u64, u64, u64),
    expected: [u64; 2],
}

/// `KJIT_SEED` moves the whole sample.
pub fn batches(nests: usize) -> impl Iterator<Item = (std::ops::Range<u64>, String)> {
    let first =
        std::env::var("KJIT_SEED").map_or(0, |seed| seed.parse().expect("KJIT_SEED is a number"));
    (first..first + nests as u64).step_by(NESTS_A_MODULE as usize).map(|start| {
        let seeds = start..start + NESTS_A_MODULE;
        (
            seeds.clone(),
            seeds
                .map(|seed| nest(&format!("f{seed}"), seed))
                .fold(PRELUDE.to_string(), |a, b| a + &b),
        )
    })
}

fn interpret(
    module: &Module,
    seed: u64,
    (a, b, c): (u64, u64, u64),
    fuel: u64,
) -> Result<[u64; 2], Fault> {
    let mut interpreter = Interpreter::new(module)?;
    interpreter.call("reset", &[])?;
    interpreter.fuel = fuel;
    let result = interpreter.call(&format!("f{seed}"), &[a, b, c].map(u128::from))?;
    interpreter.fuel = u64::MAX;
    Ok([result as u64, interpreter.call("digest", &[])? as u64])
}

fn calls_that_end(unoptimised: &Module, seeds: std::ops::Range<u64>) -> Vec<Call> {
    let mut calls = Vec::new();
    for seed in seeds {
        let mut random = fastrand::Rng::with_seed(!seed);
        for arguments in (0..CALLS_A_NEST).map(|_| arguments(&mut random)) {
            match interpret(unoptimised, seed, arguments, FUEL) {
                Ok(expected) => calls.push(Call { seed, arguments, expected }),
                Err(fault) => assert_eq!(fault, Fault::OutOfFuel, "seed {seed}"),
            }
        }
    }
    assert!(!calls.is_empty());
    calls
}

impl Call {
    #[track_caller]
    fn check<E: std::fmt::Debug>(&self, found: Result<[u64; 2], E>, stage: &str) {
        let Call { seed, arguments, expected } = self;
        let is_right = found.as_ref().is_ok_and(|found| found == expected);
        assert!(
            is_right,
            "{stage}: {found:?}, not {expected:?}, for {arguments:?} in\n{}",
            nest(&format!("f{seed}"), *seed)
        );
    }
}

#[test]
fn every_pass_keeps_the_results_of_random_nests() {
    let passes = pipeline(Level::O2);
    let first = passes.iter().position(|&pass| pass == "describe-loops").unwrap();
    for (index, (seeds, source)) in batches(sample_size(20)).enumerate() {
        let mut module = lower(&source, Machine::ALL[index % 4]);
        let calls = calls_that_end(&module, seeds);
        let mut checked = HashMap::new();
        for stage in std::iter::once(&passes[..first]).chain(passes[first..].chunks(1)) {
            run_passes(&mut module, stage, &options()).unwrap();
            let stage = format!("{}, after {}", module.target, stage[stage.len() - 1]);
            for calls in calls.chunk_by(|a, b| a.seed == b.seed) {
                let body =
                    module.body(module.find(&format!("f{}", calls[0].seed)).unwrap()).unwrap();
                let text = Printer::new(body, &module.symbols).body();
                if checked.insert(calls[0].seed, text.clone()) != Some(text) {
                    calls.iter().for_each(|call| {
                        call.check(interpret(&module, call.seed, call.arguments, 10 * FUEL), &stage)
                    });
                }
            }
        }
    }
}

#[test]
fn every_target_and_level_agrees_with_the_interpreter() {
    for (seeds, source) in batches(sample_size(20)) {
        let calls = calls_that_end(&lower(&source, Machine::X86_64), seeds);
        for target in [Target::X86_64, Target::I686, Target::Armv4t, Target::Armv7] {
            for level in [OptLevel::O0, OptLevel::O2] {
                let builder = jit(target).source("nests.c", &*source).opt_level(level);
                let module = builder.timeout(std::time::Duration::from_secs(20)).build().unwrap();
                for call in &calls {
                    let run = || {
                        module.call::<()>("reset", ())?;
                        Ok::<_, kjit::Error>([
                            module.call(&format!("f{}", call.seed), call.arguments)?,
                            module.call("digest", ())?,
                        ])
                    };
                    call.check(run(), &format!("{target} at {level:?}"));
                }
            }
        }
    }
}
