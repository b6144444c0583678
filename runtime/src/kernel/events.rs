//! What is to happen on the virtual clock, in the order of time and then of setting.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::guest::{Guest, Pointer};

pub type Action = Box<dyn FnOnce(&Guest) -> Result<()> + Send>;

/// A time, and how many events were set before.
type Turn = (u64, u64);

#[derive(Default)]
pub struct Events {
    /// Those of timers and work items, each with its object, by which it can be cancelled.
    of_objects: BTreeMap<Turn, (Pointer, Action)>,
    turns: BTreeSet<(Pointer, Turn)>,
    /// Those with no object. They wait for a grace period, so there may be very many.
    others: BTreeMap<Turn, Action>,
    added: u64,
}

impl Events {
    pub fn add(&mut self, time: u64, object: Pointer, action: Action) {
        let turn = (time, self.added);
        self.added += 1;
        if object.is_null() {
            self.others.insert(turn, action);
        } else {
            self.turns.insert((object, turn));
            self.of_objects.insert(turn, (object, action));
        }
    }

    /// Says whether there was such an event.
    pub fn cancel(&mut self, object: Pointer) -> bool {
        let all = (object, (0, 0))..=(object, (u64::MAX, u64::MAX));
        let cancelled = self.turns.extract_if(all, |_| true);
        cancelled.filter_map(|(_, turn)| self.of_objects.remove(&turn)).count() > 0
    }

    pub fn objects(&self) -> Vec<Pointer> {
        self.turns.iter().map(|&(object, _)| object).collect()
    }

    pub fn next_time(&self, needs_object: bool) -> Option<u64> {
        self.next_turn(needs_object).map(|(time, _)| time)
    }

    pub fn take_due(&mut self, now: u64, needs_object: bool) -> Option<Action> {
        let turn = self.next_turn(needs_object).filter(|&(time, _)| time <= now)?;
        self.others.remove(&turn).or_else(|| {
            let (object, action) = self.of_objects.remove(&turn)?;
            self.turns.remove(&(object, turn));
            Some(action)
        })
    }

    fn next_turn(&self, needs_object: bool) -> Option<Turn> {
        let other = self.others.keys().next().filter(|_| !needs_object);
        self.of_objects.keys().next().into_iter().chain(other).min().copied()
    }
}
