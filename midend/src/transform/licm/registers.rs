//! Gives a location that a loop writes a slot of its own, filled before the loop and copied back at
//! each exit.
//!
//! Promotion then turns the slot into values.
//!
//! ```text
//! do { *sum += *p++; } while (--n);    =>    t = *sum; do { t += *p++; } while (--n); *sum = t;
//! ```

use cranelift_entity::EntitySet;

use super::Mover;
use crate::analysis::{Location, Loop};
use crate::ir::{Access, Block, Builder, Op, SlotData, Type, Value};
use crate::transform::Changed;
use crate::transform::edit::split_edge;

/// More than this would only be spilled.
const MOST_PER_LOOP: usize = 4;

struct Candidate {
    address: Value,
    ty: Type,
    access: Access,
    /// The loads and stores of it.
    members: Vec<Value>,
}

pub fn redirect_to_slots(mover: &mut Mover) -> Changed {
    let mut taken = EntitySet::new();
    let mut chosen: Vec<(Loop, Candidate)> = Vec::new();
    // Outermost first, since a location that is taken there needs nothing further in.
    for id in mover.flow.loops().inner_first().rev().filter(|&id| !mover.summaries[id].is_too_busy)
    {
        let limit = chosen.len() + MOST_PER_LOOP;
        for &(store, block) in &mover.summaries[id].effects {
            if chosen.len() < limit
                && !taken.contains(store)
                && let Some(found) = candidate(mover, id, store, block)
            {
                taken.extend(found.members.iter().copied());
                chosen.push((id, found));
            }
        }
    }
    chosen.iter().for_each(|(id, candidate)| redirect(mover, *id, candidate));
    (!chosen.is_empty()).into()
}

fn candidate(mover: &Mover, id: Loop, store: Value, block: Block) -> Option<Candidate> {
    let function = &*mover.function;
    let (&Op::Store(access), &[address, value]) = (&function[store].op, &function[store].args[..])
    else {
        return None;
    };
    let (location, ty) = (Location::of(function, store)?, function.ty(value));
    if !mover.is_invariant(id, address) || mover.summaries[id].exits.is_empty() {
        return None;
    }
    let mut members = Vec::new();
    for &(inst, _) in
        mover.summaries[id].effects.iter().filter(|&&(inst, _)| !mover.is_invariant(id, inst))
    {
        let data = &function[inst];
        let moved = match data.op {
            Op::Load(Access { volatile: false, .. }) => data.ty,
            Op::Store(Access { volatile: false, .. }) => function.ty(data.args[1]),
            _ => Type::Void,
        };
        if moved == ty && Location::of(function, inst) == Some(location) {
            members.push(inst);
        } else if mover.aliases.may_read(function, inst, location)
            || mover.aliases.may_write(function, inst, location)
        {
            return None;
        }
    }
    // The store at the exits is safe if the loop is sure to make one anyway, or if nobody, not
    // even another thread, can see the location.
    let is_unobserved = mover.aliases.is_private(address)
        && super::is_always_valid(function, mover.context.symbols, location);
    (mover.liberties.invents_stores || is_unobserved || mover.always_runs(id, block))
        .then_some(Candidate { address, ty, access, members })
}

fn redirect(mover: &mut Mover, id: Loop, candidate: &Candidate) {
    let &Candidate { address, ty, access, ref members } = candidate;
    let preheader = mover.preheader(id);
    let function = &mut *mover.function;
    let slot = function.slots.push(SlotData { size: ty.bytes(), align: ty.bytes(), name: None });
    let (register, loc) = (function.slot_addr(slot), function[members[0]].loc);
    members.iter().for_each(|&member| function[member].args[0] = register);

    let mut builder = Builder::at_end(function, preheader, loc);
    let first = builder.load(ty, address, access);
    builder.store(register, first, Access::natural(ty));
    for &(from, index) in &mover.summaries[id].exits {
        let exit = split_edge(function, from, index);
        let mut builder = Builder::at_end(function, exit, loc);
        let last = builder.load(ty, register, Access::natural(ty));
        builder.store(address, last, access);
    }
}
