//! Seeded random programs must behave the same after every pass, in the pipelines' order and in any
//! other.

use kjit_midend::ir::interpret::Interpreter;
use kjit_midend::ir::text::print;
use kjit_midend::ir::{Module, Type};
use kjit_optimizer::{Level, pass_names, pipeline};

use crate::generator::{BYTES, Generator};
use crate::{after, awkward, module, sample};

/// The results of several calls, and the memory that they leave.
fn behaviour(module: &Module, seed: u64) -> Vec<String> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut interpreter = Interpreter::new(module).unwrap();
    let shared = interpreter.address(module.find("shared").unwrap());
    let call = |_| {
        let result =
            interpreter.call("main", &[awkward(&mut rng, Type::I64), awkward(&mut rng, Type::I64)]);
        format!("{result:?} {:?}", interpreter.memory.bytes(shared, BYTES.into()).unwrap())
    };
    (0..6).map(call).collect()
}

fn check(seed: u64, passes: &[&str]) {
    let original = module(&Generator::module(seed));
    let expected = behaviour(&original, seed);
    assert!(expected.iter().all(|outcome| outcome.starts_with("Ok")), "seed {seed}: {expected:?}");
    if behaviour(&after(&original, passes), seed) == expected {
        return;
    }
    let stage = |count: usize| after(&original, &passes[..count]);
    let count =
        (1..=passes.len()).find(|&count| behaviour(&stage(count), seed) != expected).unwrap();
    let (before, wrong) = (print(&stage(count - 1)), print(&stage(count)));
    panic!("seed {seed}: the last of {:?} turned\n{before}\ninto\n{wrong}", &passes[..count]);
}

#[test]
fn the_pipelines_keep_behaviour() {
    for seed in 0..sample(150) {
        check(seed, &pipeline(if seed % 8 == 0 { Level::O0 } else { Level::O2 }));
    }
}

#[test]
fn any_order_of_passes_keeps_behaviour() {
    let names: Vec<&str> = pass_names().collect();
    for seed in (0..sample(150)).map(|seed| seed + (1 << 32)) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut passes: Vec<&str> = (0..12).map(|_| *rng.choice(&names).unwrap()).collect();
        passes[rng.usize(..3)] = "promote";
        check(seed, &passes);
    }
}
