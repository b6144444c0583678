//! Writes to the log, and reads what the source says of a loop.

use kjit_midend::ir::{Block, FrameId, Function, SourceLoop};

use crate::TunedContext;
use crate::log::Entry;
pub(crate) use crate::log::{Counts, Event};

/// Records an event of the loop with this header.
pub(crate) fn note(
    context: &TunedContext,
    function: &Function,
    header: Block,
    event: impl FnOnce() -> Event,
) {
    if let (Some(log), Some(loc)) = (context.options.loop_log, function[header].source_loop) {
        let place = (function.frames[loc.frame].unit, loc.pos);
        let entry = Entry {
            place,
            host: context.symbol,
            is_inlined: loc.frame != FrameId::OUTERMOST,
            event: event(),
        };
        log.push(entry);
    }
}

/// What the source says of the loop with this header.
pub fn source_of<'a>(
    context: &TunedContext<'a>,
    function: &Function,
    header: Block,
) -> Option<&'a SourceLoop> {
    let loc = function[header].source_loop?;
    let loops = &context.module.unit_of(function, loc).loops;
    loops.binary_search_by_key(&loc.pos, |source| source.pos).ok().map(|index| &loops[index])
}
