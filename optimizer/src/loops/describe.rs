//! Records what is known of each loop before the other loop passes change it. It does nothing
//! unless there is a log.

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Exit, Scev, TripCount};
use kjit_midend::ir::Function;
use kjit_midend::transform::Changed;
use kjit_midend::transform::loop_form::Form;

use super::cache_cost::cache_costs;
use super::log::{Counts, Event, note, source_of};
use super::nest::{Nest, trips};
use crate::TunedContext;

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    if context.options.loop_log.is_none() {
        return Changed::No;
    }
    // It works on a copy, so that asking for an explanation cannot change the code that is
    // explained.
    let mut function = function.clone();
    let Some(form) = Form::establish(&mut function, context) else { return Changed::No };
    let mut scev = form.scev(&function);
    let costs: rustc_hash::FxHashMap<Loop, u64> =
        form.innermost_loops().filter_map(|id| costs_of_nest(&mut scev, id)).flatten().collect();
    let trips_of: Vec<_> =
        form.outer_first().map(|id| (id, trip_count(&mut scev, id, context))).collect();
    let printer = scev.c_printer();
    for (id, trips) in trips_of {
        let counts = Counts {
            trip_count: trips.map(|trips| {
                printer.expr(trips.count)
                    + if trips.is_certain { "" } else { ", unless the counter misses its bound" }
            }),
            trip_count_bits: trips.map(|trips| scev.exprs.width(trips.count)),
            trip_multiple: trips.map(|trips| if trips.is_certain { trips.multiple } else { 1 }),
            cache_cost: costs.get(&id).copied(),
        };
        note(context, &function, form.shape(id).header, || Event::Counts(counts));
    }
    Changed::No
}

fn trip_count(scev: &mut Scev, id: Loop, context: &TunedContext) -> Option<TripCount> {
    let (function, header) = (scev.function, scev.loops[id].header);
    let (mark, body) = (function[header].source_loop?, source_of(context, function, header)?.body);
    scev.trip_count(id, |exit: &Exit| {
        let in_own_frame = function
            .inline_chain(function[exit.from].terminator_loc)
            .find(|loc| loc.frame == mark.frame);
        in_own_frame.zip(body).is_some_and(|(loc, body)| loc.pos < body)
    })
}

/// For the loops of the largest perfect nest around an innermost loop whose trip counts are all
/// constants.
fn costs_of_nest(scev: &mut Scev, innermost: Loop) -> Option<Vec<(Loop, u64)>> {
    let mut loops = Nest::loops_around(scev, innermost, usize::MAX);
    let constant = |&id: &Loop| {
        trips(scev, id).and_then(|trips| scev.exprs.as_constant(trips)?.try_into().ok())
    };
    let mut trips: Vec<u64> = loops.iter().rev().map_while(constant).collect();
    trips.reverse();
    loops.drain(..loops.len() - trips.len());
    let nest = Nest::new(scev, Some(loops).filter(|loops| !loops.is_empty())?);
    Some(nest.loops.iter().copied().zip(cache_costs(scev, &nest, &trips)).collect())
}
