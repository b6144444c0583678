//! What the loop passes found and did, kept only when somebody has asked for an explanation.

use std::sync::{Mutex, PoisonError};

use crate::analysis::scev::Sign;
use crate::ir::{Block, FrameId, Function, Pos, SourceLoop, Symbol, UnitId};
use crate::transform::PassContext;

#[derive(Default)]
pub struct LoopLog(Mutex<Vec<Entry>>);

pub(super) struct Entry {
    /// The source loop.
    pub place: (UnitId, Pos),
    /// The function that this copy of the loop is in, and whether it came there by inlining.
    pub host: Symbol,
    pub is_inlined: bool,
    pub event: Event,
}

pub(super) enum Event {
    Facts(Facts),
    /// Each with its reason.
    Closed(String),
    Kept(String),
    Unrolled,
    Widened(Sign),
    Interchanged,
    /// Something else that was done to a loop that stays.
    Remark(String),
}

/// What is known of a loop before any loop pass has changed it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    pub trip_count: Option<String>,
    pub trip_count_bits: Option<u32>,
    pub trip_multiple: Option<u128>,
    pub cache_cost: Option<u64>,
}

impl LoopLog {
    pub(super) fn into_entries(self) -> Vec<Entry> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Records an event of the loop with this header.
pub(super) fn note(
    context: &PassContext,
    function: &Function,
    header: Block,
    event: impl FnOnce() -> Event,
) {
    if let (Some(log), Some(loc)) = (context.loop_log, function[header].source_loop) {
        let place = (function.frames[loc.frame].unit, loc.pos);
        let entry = Entry {
            place,
            host: context.symbol,
            is_inlined: loc.frame != FrameId::OUTERMOST,
            event: event(),
        };
        log.0.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
    }
}

/// What the source says of the loop with this header.
pub(super) fn source_of<'a>(
    context: &PassContext<'a>,
    function: &Function,
    header: Block,
) -> Option<&'a SourceLoop> {
    let loc = function[header].source_loop?;
    let loops = &context.module.unit_of(function, loc).loops;
    loops.binary_search_by_key(&loc.pos, |source| source.pos).ok().map(|index| &loops[index])
}
