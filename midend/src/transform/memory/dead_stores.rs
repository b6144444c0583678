//! Removes a write that is overwritten on every path before it can be read, or whose slot is not
//! read again.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{is_plain_access, remember};
use crate::analysis::{Aliases, ControlFlow, Location, Object};
use crate::ir::{Block, Function, Op, Slot, Terminator, Value};
use crate::transform::Changed;

/// What is certain of the code that follows a point.
#[derive(Clone, Default)]
struct Ahead {
    overwritten: Vec<Location>,
    /// It returns without reading a slot.
    only_returns: bool,
}

pub fn run(function: &mut Function, flow: &ControlFlow, aliases: &Aliases) -> Changed {
    let read_slots = read_slots(function, aliases);
    let mut at_start: SecondaryMap<Block, Ahead> =
        SecondaryMap::with_capacity(function.blocks.len());
    let mut dead = EntitySet::new();
    // A block that has not been seen yet, the target of a back edge, promises nothing.
    for &block in flow.cfg.order().iter().rev() {
        let mut ahead = ahead_of_end(&function[block].terminator, &at_start);
        for &inst in function[block].insts.iter().rev() {
            let op = &function[inst].op;
            if op.writes_memory()
                && is_plain_access(op)
                && let Some(location) = Location::of(function, inst)
            {
                let base = location.address.base;
                let is_unread = |slot| {
                    ahead.only_returns || (aliases.is_private(base) && !read_slots.contains(slot))
                };
                if matches!(aliases.object(base), Some(Object::Slot(slot)) if is_unread(slot))
                    || ahead.overwritten.iter().any(|later| later.offset_of(location).is_some())
                {
                    dead.insert(inst);
                    continue;
                }
                remember(&mut ahead.overwritten, location);
            }
            if op.reads_memory() {
                ahead.overwritten.retain(|&location| !aliases.may_read(function, inst, location));
                ahead.only_returns &= source(function, inst).is_some_and(|address| {
                    matches!(aliases.object(address), Some(Object::Symbol(_)))
                });
            }
        }
        at_start[block] = ahead;
    }
    if dead.is_empty() {
        return Changed::No;
    }
    function.blocks.values_mut().for_each(|block| block.insts.retain(|&inst| !dead.contains(inst)));
    Changed::Yes
}

fn ahead_of_end(terminator: &Terminator, at_start: &SecondaryMap<Block, Ahead>) -> Ahead {
    let mut successors = terminator.successors().map(|next| &at_start[next]);
    let Some(mut ahead) = successors.next().cloned() else {
        return Ahead {
            overwritten: Vec::new(),
            only_returns: matches!(terminator, Terminator::Return(_)),
        };
    };
    for other in successors {
        ahead.only_returns &= other.only_returns;
        ahead.overwritten.retain(|location| other.overwritten.contains(location));
    }
    ahead
}

/// The address that a load or a copy reads.
fn source(function: &Function, inst: Value) -> Option<Value> {
    match function[inst].op {
        Op::Load(_) => Some(function[inst].args[0]),
        Op::MemCopy(_) => Some(function[inst].args[1]),
        _ => None,
    }
}

fn read_slots(function: &Function, aliases: &Aliases) -> EntitySet<Slot> {
    let mut slots = EntitySet::new();
    for object in function.insts().filter_map(|inst| aliases.object(source(function, inst)?)) {
        if let Object::Slot(slot) = object {
            slots.insert(slot);
        }
    }
    slots
}
