//! What a call through a typed handle costs beyond a call through the bare pointer.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use kjit::{Jit, Target};

use crate::process::Result;

const CALLS: u64 = 5_000_000;

#[allow(unsafe_code)]
pub fn run(_: &Path) -> Result<()> {
    // SAFETY: the C below touches no memory.
    let jit = unsafe { Jit::new(Target::HOST).allow_native() };
    let module = jit
        .source("next.c", "unsigned long long next(unsigned long long x) { return x + 1; }")
        .build()?;
    let handle = module.function::<(u64,), u64>("next")?;
    let pointer = handle.bare().ok_or("the host has no bare pointer")?;
    // SAFETY: `handle` keeps the code alive, and has checked the signature.
    let bare = nanoseconds(|count| Ok(unsafe { pointer(count) }))?;
    let guarded = nanoseconds(|count| Ok(handle.call((count,))?))?;
    println!(
        "  bare {bare:.1} ns, through the handle {guarded:.1} ns: {:.1} ns more",
        guarded - bare
    );
    Ok(())
}

/// The time of one call, in the best of several batches.
fn nanoseconds(next: impl Fn(u64) -> Result<u64>) -> Result<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..5 {
        let start = Instant::now();
        if (0..CALLS).try_fold(0, |count, _| next(black_box(count)))? != CALLS {
            return Err("the calls miscounted".into());
        }
        best = best.min(start.elapsed().as_secs_f64() * 1e9 / CALLS as f64);
    }
    Ok(best)
}
