//! What the loop passes found and did, kept only when somebody has asked for an explanation.

use std::sync::{Mutex, PoisonError};

use kjit_midend::analysis::scev::Sign;
use kjit_midend::ir::{Pos, Symbol, UnitId};

#[derive(Default)]
pub struct LoopLog(Mutex<Vec<Entry>>);

pub(crate) struct Entry {
    /// The source loop.
    pub place: (UnitId, Pos),
    /// The function that this copy of the loop is in, and whether it came there by inlining.
    pub host: Symbol,
    pub is_inlined: bool,
    pub event: Event,
}

pub(crate) enum Event {
    Counts(Counts),
    /// Each with its reason.
    Closed(String),
    Kept(String),
    Unrolled,
    Widened(Sign),
    Interchanged,
    /// With the trips that it makes at once.
    Vectorized(u32),
    /// Why it is not vectorised.
    Scalar(String),
    /// Something else that was done to a loop that stays.
    Remark(String),
}

/// What is known of a loop before any loop pass has changed it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub trip_count: Option<String>,
    pub trip_count_bits: Option<u32>,
    pub trip_multiple: Option<u128>,
    pub cache_cost: Option<u64>,
}

impl LoopLog {
    pub(crate) fn push(&self, entry: Entry) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
    }

    pub(crate) fn into_entries(self) -> Vec<Entry> {
        let mut entries = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        // Threads may have mixed the functions, but each function's entries are in order.
        entries.sort_by_key(|entry| (entry.is_inlined, entry.host));
        entries
    }
}
