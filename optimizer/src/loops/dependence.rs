//! Whether exchanging two loops keeps every pair of conflicting accesses in order.
//!
//! The exchange reverses two trips only if one is later in the outer loop and earlier in the inner
//! one.

use kjit_midend::analysis::Aliases;
use kjit_midend::analysis::scev::{Expr, Scev, Sign, Test};
use kjit_midend::ir::{Cond, Op};

use super::nest::{Nest, Reference};

/// The most distances in one loop that are tried for a pair.
const MAX_DISTANCES: i128 = 64;

/// `trips` are those of the nest's two loops.
pub fn permits_interchange(
    scev: &mut Scev,
    aliases: &Aliases,
    nest: &Nest,
    trips: [Expr; 2],
) -> bool {
    let function = scev.function;
    let mut stores = nest
        .references
        .iter()
        .filter(|reference| matches!(function[reference.inst].op, Op::Store(_)));
    stores.all(|store| {
        nest.references.iter().all(|other| {
            !aliases.may_share_object(function[store.inst].args[0], function[other.inst].args[0])
                || stays_in_order(scev, nest, [store, other], trips) == Some(true)
        })
    })
}

fn stays_in_order(
    scev: &mut Scev,
    nest: &Nest,
    [a, b]: [&Reference; 2],
    trips: [Expr; 2],
) -> Option<bool> {
    let (first, second) = (a.subscripts.as_ref()?, b.subscripts.as_ref()?);
    let apart = scev.exprs.sub(second.base, first.base);
    let apart = scev.exprs.as_signed(apart).filter(|_| first.strides == second.strides)?;
    let entry = scev.at_start(scev.loops[nest.loops[0]].header);
    let strides = [0, 1].map(|index| scev.exprs.as_signed(first.strides[index]));
    if let [Some(outer), Some(inner)] = strides {
        let spans =
            trips.map(|trips| scev.range(trips, Sign::Unsigned, entry).max.min(1 << 40) - 1);
        let overlap = (1 - i128::from(b.bytes) - apart, i128::from(a.bytes) - 1 - apart);
        return Some(!has_reversed_pair([outer, inner], spans, overlap)?);
    }
    // Rows of a length that is not a constant: a row that is not overrun shares nothing with the
    // next.
    let column = strides.iter().position(Option::is_some)?;
    let element =
        strides[column].filter(|&element| apart == 0 && element >= a.bytes.max(b.bytes).into())?;
    let count = scev.exprs.resize(trips[column], scev.function.word.bits(), Sign::Unsigned);
    let used = scev.exprs.scale(count, element as u128);
    Some(scev.proves(Test::new(Cond::Sle, used, first.strides[1 - column]), entry))
}

/// Whether `strides . distances` can fall in `overlap` for distances of opposite signs, each no
/// longer than its span.
fn has_reversed_pair(strides: [i128; 2], spans: [i128; 2], overlap: (i128, i128)) -> Option<bool> {
    let coarse = usize::from(strides[1].abs() > strides[0].abs());
    let (big, small) = (strides[coarse], strides[1 - coarse]);
    // With x and y both positive, the sum is `big * x - small * y` or its negation.
    let reach = small.abs() * spans[1 - coarse] + overlap.0.abs().max(overlap.1.abs());
    let farthest = Some(spans[coarse].min(reach.checked_div(big.abs())?))
        .filter(|&far| far <= MAX_DISTANCES)?;
    // For one distance x, is there a y from 1 to its span that puts the sum in the overlap?
    let hits = |x: i128, (low, high): (i128, i128)| {
        let (low, high) = if small < 0 {
            (low - big * x, high - big * x)
        } else {
            (big * x - high, big * x - low)
        };
        match small.abs() {
            0 => spans[1 - coarse] >= 1 && low <= 0 && 0 <= high,
            size => {
                (low + size - 1).div_euclid(size).max(1)
                    <= high.div_euclid(size).min(spans[1 - coarse])
            }
        }
    };
    Some((1..=farthest).any(|x| hits(x, overlap) || hits(x, (-overlap.1, -overlap.0))))
}

#[cfg(test)]
mod tests {
    use super::has_reversed_pair;

    #[test]
    fn agrees_with_trying_every_distance() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let (strides, spans) =
                ([(); 2].map(|()| random.i128(-24..25)), [(); 2].map(|()| random.i128(-1..6)));
            let low = random.i128(-30..30);
            let overlap = low..=low + random.i128(0..8);
            let mut pairs = (1..=spans[0])
                .flat_map(|x| (1..=spans[1]).map(move |y| strides[0] * x - strides[1] * y));
            let expected = pairs.any(|sum| overlap.contains(&sum) || overlap.contains(&-sum));
            let found = has_reversed_pair(strides, spans, (low, *overlap.end()));
            assert!(
                found.is_none_or(|found| found == expected),
                "{strides:?} {spans:?} {overlap:?}"
            );
        }
    }
}
