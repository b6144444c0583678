//! Replaces a loop of a few trips, known in advance, with that many copies of its body.
//!
//! It pays most where the counter indexes a local array, which can then live in registers, or a
//! constant table.

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Kind, Scev};
use kjit_midend::ir::{Function, Op, Value};
use kjit_midend::transform::loop_form::Form;
use kjit_midend::transform::unroll::{self, Plan};
use kjit_midend::transform::{Changed, dead_code, memory, promote, simplify_cfg};

use super::log::{Event, note, source_of};
use crate::{TunedContext, rules};

/// How many instructions the copies may have in all: in any loop, in one that indexes a small local
/// array or a constant table, at the source's request, and when the code should be small.
const PLAIN_BUDGET: usize = 64;
const INDEXING_BUDGET: usize = 320;
const REQUESTED_BUDGET: usize = 4096;
const BUDGET_FOR_SIZE: usize = 6;
const MAX_LOCAL_ARRAY: u32 = 256;

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let mut has_unrolled = false;
    let changed = unroll::run(function, context, |scev, form, plan| {
        let accepted = pays(scev, form, plan, context);
        if accepted {
            note(context, scev.function, form.shape(plan.id).header, || Event::Unrolled);
        }
        has_unrolled |= accepted;
        accepted
    });
    if has_unrolled {
        // Fixed indices turn arrays into scalars. Few functions need this, so it is not left to the
        // pipeline.
        simplify_cfg::run(function, context);
        rules::combine(function, context);
        for tidy in [dead_code::run, promote::run, memory::run] {
            tidy(function, context);
        }
    }
    changed
}

fn pays(scev: &mut Scev, form: &Form, plan: &Plan, context: &TunedContext) -> bool {
    let (function, header) = (scev.function, form.shape(plan.id).header);
    let indexes = form.insts(function, plan.id).any(|inst| {
        matches!(function[inst].op, Op::Load(_) | Op::Store(_))
            && indexes_known_object(scev, function[inst].args[0], plan.id, context)
    });
    let budget = match source_of(context, function, header).and_then(|source| source.unroll) {
        Some(0 | 1) => return false,
        Some(requested) if plan.backedges <= requested.into() => REQUESTED_BUDGET,
        _ if context.optimizes_for_size() => BUDGET_FOR_SIZE,
        _ if indexes => INDEXING_BUDGET,
        _ => PLAIN_BUDGET,
    };
    plan.size.max(1) * plan.backedges as usize <= budget
}

/// Whether each copy of an address would be a fixed place in a small local array or in a constant
/// table.
fn indexes_known_object(scev: &mut Scev, address: Value, id: Loop, context: &TunedContext) -> bool {
    let function = scev.function;
    let places = [0, 1].map(|trip| {
        let count = scev.exprs.constant(8, trip);
        scev.exit_value(address, id, count)
    });
    let [Some(first), Some(second)] = places else { return false };
    let bases = [first, second].map(|place| scev.exprs.terms(place).1);
    let [(base, 1)] = bases[0][..] else { return false };
    let Kind::Unknown(base) = *scev.exprs.kind(base) else { return false };
    first != second
        && bases[0] == bases[1]
        && match function[base].op {
            Op::SlotAddr(slot) => function.slots[slot].size <= MAX_LOCAL_ARRAY,
            Op::SymbolAddr(symbol) => {
                context.symbols[symbol].data().is_some_and(|data| data.read_only)
            }
            _ => false,
        }
}
