//! Removes loads of what is already in a value, and stores that nothing can read.
//!
//! Each half tracks a bounded number of locations, so the time is linear.

mod dead_stores;
mod forwarding;

use super::edit::remove_unreachable_blocks;
use super::{Changed, PassContext};
use crate::analysis::Aliases;
use crate::ir::{Function, Op};

/// The oldest location is forgotten to make room for another.
const MOST_LOCATIONS: usize = 32;

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    let accesses = function.insts().filter(|&inst| is_plain_access(&function[inst].op));
    if accesses.take(2).count() < if function.slots.is_empty() { 2 } else { 1 } {
        return Changed::No;
    }
    let flow = context.flow(function);
    let changed = remove_unreachable_blocks(function, &flow.cfg);
    let aliases = Aliases::new(function, &flow.cfg, context.symbols);
    changed
        | forwarding::run(function, context.target, &flow, &aliases)
        | dead_stores::run(function, &flow, &aliases)
}

/// A load, store, copy or fill that is not volatile.
pub(super) fn is_plain_access(op: &Op) -> bool {
    matches!(op, Op::Load(how) | Op::Store(how) | Op::MemCopy(how) | Op::MemSet(how)
        if !how.volatile)
}

fn remember<T>(list: &mut Vec<T>, item: T) {
    if list.len() == MOST_LOCATIONS {
        list.remove(0);
    }
    list.push(item);
}
