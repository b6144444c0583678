//! The passes, judged by the verifier and the reference interpreter.

mod bounds;
mod cases;
mod divisions;
mod generator;
mod inlining;
mod layering;
mod random;

use kjit_midend::ir::text::parse;
use kjit_midend::ir::{Module, Type, verify};
use kjit_midend::target::Unrestricted;
use kjit_optimizer::{Level, Options, run_passes};

fn module(text: &str) -> Module {
    let module = parse(text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module
}

fn after(module: &Module, passes: &[&str]) -> Module {
    let mut module = module.clone();
    let options = Options { verify: true, ..Options::new(Level::O2, &Unrestricted) };
    run_passes(&mut module, passes, &options).unwrap_or_else(|error| panic!("{passes:?}: {error}"));
    module
}

/// The size of a sampled test, times `KJIT_SAMPLE`.
fn sample(default: u64) -> u64 {
    default
        * std::env::var("KJIT_SAMPLE")
            .map_or(1, |scale| scale.parse().expect("KJIT_SAMPLE is a number"))
}

/// Bits that favour the values at which arithmetic goes wrong.
fn awkward(rng: &mut fastrand::Rng, ty: Type) -> u128 {
    let near = |rng: &mut fastrand::Rng, centre: u128| centre.wrapping_add_signed(rng.i128(-1..=1));
    let power = 1 << rng.u32(..ty.bits());
    let bits = match rng.u8(..8) {
        0 | 1 => rng.u128(..10),
        2 => near(rng, 0),
        3 => near(rng, ty.sign_bit()),
        4 => near(rng, power),
        5 => rng.u128(..) & (power - 1),
        6 => (rng.u128(..) & (power - 1)).wrapping_neg(),
        _ => rng.u128(..),
    };
    bits & ty.mask()
}
