//! Proves, or arranges to test, that making several trips at once keeps memory in order.
//!
//! A vector trip makes each access for all of its lanes before it makes the next access. So the
//! only pairs that change places are a later access of one trip and an earlier access of one of
//! the next `width - 1` trips.

use kjit_midend::analysis::Aliases;
use kjit_midend::analysis::scev::{Scev, Test};
use kjit_midend::ir::Cond;

use crate::loops::sweep::{Obstacle, Sweep};

const MAX_TESTS: usize = 12;

pub fn separate(
    scev: &mut Scev,
    aliases: &Aliases,
    sweep: &mut Sweep,
    width: u32,
) -> Result<(), Obstacle> {
    if sweep.streams.iter().any(|stream| stream.is_store && stream.stride == 0) {
        return Err(Obstacle::FixedStore);
    }
    let (function, exprs) = (scev.function, &mut scev.exprs);
    let mut tests = Vec::new();
    for (index, later) in sweep.streams.iter().enumerate() {
        for earlier in &sweep.streams[..index] {
            let [a, b] = [earlier, later].map(|stream| function[stream.inst].args[0]);
            if !(earlier.is_store || later.is_store) || !aliases.may_share_object(a, b) {
                continue;
            }
            if earlier.stride == later.stride {
                // The later access must not run ahead of the earlier by 1 to `width * size - 1`
                // bytes. Less one, that is a single unsigned comparison.
                let apart = exprs.sub(later.start, earlier.start);
                let ahead = exprs.scale(apart, i128::from(later.stride.signum()) as u128);
                let reach = exprs.like(ahead, i128::from(width * later.bytes) - 1);
                let test = Test::new(Cond::Uge, exprs.offset(ahead, -1), reach);
                if let (Some(false), Some(bytes)) = (exprs.decide(test), exprs.as_constant(ahead)) {
                    return Err(Obstacle::Dependence(bytes.div_ceil(later.bytes.into())));
                }
                tests.push(test);
                continue;
            }
            // Streams that move differently must never meet: neither starts within the other.
            let extents = [earlier, later].map(|stream| sweep.extent(exprs, stream));
            for [(start, length), (other, _)] in [extents, [extents[1], extents[0]]] {
                let test = Test::new(Cond::Uge, exprs.sub(other, start), length);
                if exprs.decide(test) == Some(false) {
                    return Err(Obstacle::Unwanted("it reads and writes an array at two rates"));
                }
                tests.push(test);
            }
        }
    }
    tests.into_iter().try_for_each(|test| sweep.require(scev, test))?;
    if sweep.tests.len() > MAX_TESTS { Err(Obstacle::TooManyTests) } else { Ok(()) }
}
