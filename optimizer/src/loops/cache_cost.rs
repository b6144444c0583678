//! How many cache lines a nest would touch with each of its loops innermost.

use kjit_midend::analysis::scev::Scev;

use super::nest::{Nest, Subscripts};

const LINE: u64 = 64;
/// Only this many groups are searched for one that an access shares its lines with.
const MAX_GROUPS: usize = 64;

/// `trips` and the result are in the order of the nest's loops. All of it is unsigned, so no cost
/// is below zero.
pub fn cache_costs(scev: &mut Scev, nest: &Nest, trips: &[u64]) -> Vec<u64> {
    let groups = groups(scev, nest);
    let cost_of = |innermost: usize| {
        let lines = groups.iter().map(|group| {
            let stride =
                group.and_then(|subscripts| scev.exprs.as_signed(subscripts.strides[innermost]));
            match stride.map_or(LINE, |stride| stride.unsigned_abs().min(LINE.into()) as u64) {
                0 => trips[innermost].min(1),
                stride => trips[innermost].saturating_mul(stride).div_ceil(LINE),
            }
        });
        let others = trips.iter().enumerate().filter(|&(index, _)| index != innermost);
        others.fold(lines.fold(0, u64::saturating_add), |cost, (_, &trips)| {
            cost.saturating_mul(trips)
        })
    };
    (0..trips.len()).map(cost_of).collect()
}

/// One access of each set that moves together within a line.
fn groups<'n>(scev: &mut Scev, nest: &'n Nest) -> Vec<Option<&'n Subscripts>> {
    let mut groups: Vec<Option<&Subscripts>> = Vec::new();
    for subscripts in nest.references.iter().map(|reference| reference.subscripts.as_ref()) {
        let shares_lines = |group: &Subscripts| {
            subscripts.filter(|own| own.strides == group.strides).is_some_and(|own| {
                let apart = scev.exprs.sub(own.base, group.base);
                scev.exprs.as_signed(apart).is_some_and(|apart| apart.unsigned_abs() < LINE.into())
            })
        };
        if !groups.iter().take(MAX_GROUPS).flatten().copied().any(shares_lines) {
            groups.push(subscripts);
        }
    }
    groups
}
