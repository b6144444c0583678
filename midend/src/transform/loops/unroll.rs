//! Replaces a loop of a few trips, known in advance, with that many copies of its body.
//!
//! It pays most where the counter indexes a local array, which can then live in registers, or a
//! constant table.

use super::form::{Form, force_edge};
use super::log::{Event, note, source_of};
use crate::analysis::Loop;
use crate::analysis::scev::{Exit, Kind, Scev};
use crate::ir::{Function, Op, Value};
use crate::transform::edit::{clone_blocks, remove_unreachable_blocks};
use crate::transform::{Changed, PassContext, combine, dead_code, memory, promote, simplify_cfg};

const MAX_TRIPS: u128 = 64;
/// How many instructions the copies may have in all: in any loop, in one that indexes a small local
/// array or a constant table, at the source's request, and when the code should be small.
const PLAIN_BUDGET: usize = 64;
const INDEXING_BUDGET: usize = 320;
const REQUESTED_BUDGET: usize = 4096;
const BUDGET_FOR_SIZE: usize = 6;
const MAX_LOCAL_ARRAY: u32 = 256;
/// Each round takes the loops that have become innermost.
const MAX_ROUNDS: usize = 3;

struct Plan {
    id: Loop,
    backedges: u128,
    /// It is taken after exactly that many backedges, unless another exit is taken first.
    exit: Exit,
}

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    let (mut changed, mut has_unrolled) = (Changed::No, false);
    for _ in 0..MAX_ROUNDS {
        let Some(form) = Form::establish(function, context) else { break };
        let mut scev = form.scev(function);
        let plans: Vec<Plan> =
            form.innermost_loops().filter_map(|id| plan(&mut scev, &form, id, context)).collect();
        changed |= form.changed;
        if plans.is_empty() {
            break;
        }
        for plan in &plans {
            note(context, function, form.shape(plan.id).header, || Event::Unrolled);
            unroll(function, &form, plan);
        }
        remove_unreachable_blocks(function, &context.flow(function).cfg);
        has_unrolled = true;
        if plans.iter().all(|plan| form.flow.loops()[plan.id].parent.is_none()) {
            break;
        }
    }
    if has_unrolled {
        // Fixed indices turn arrays into scalars. Few functions need this, so it is not left to the
        // pipeline.
        for tidy in [simplify_cfg::run, combine::run, dead_code::run, promote::run, memory::run] {
            tidy(function, context);
        }
    }
    changed | has_unrolled.into()
}

fn plan(scev: &mut Scev, form: &Form, id: Loop, context: &PassContext) -> Option<Plan> {
    let (function, header) = (scev.function, form.shape(id).header);
    let exits = scev.exits(id);
    let counted = exits.iter().filter_map(|exit| {
        let count = scev.exit_count(id, exit)?;
        Some((scev.exprs.as_constant(count)?, exit))
    });
    let (backedges, exit) =
        counted.min_by_key(|&(count, _)| count).filter(|&(count, _)| count <= MAX_TRIPS)?;
    if form
        .insts(function, id)
        .any(|inst| matches!(&function[inst].op, Op::Asm(asm) if !asm.is_empty()))
    {
        return None;
    }

    // What follows from the counters alone folds away in the copies.
    let mut folds = rustc_hash::FxHashSet::default();
    for &param in function[header].params.iter().filter(|&&param| function.ty(param).is_int()) {
        let affine = scev.affine_param(param, id);
        let is_known =
            |(start, step)| [start, step].iter().all(|&e| scev.exprs.as_constant(e).is_some());
        folds.extend(affine.is_some_and(is_known).then_some(param));
    }
    let (mut size, mut indexes) = (2 * (form.blocks(id).len().saturating_sub(2)), false);
    for inst in form.insts(function, id) {
        let data = &function[inst];
        if data.op.is_pure()
            && data.args.iter().all(|arg| function[*arg].op.is_floating() || folds.contains(arg))
        {
            folds.insert(inst);
            continue;
        }
        size += if matches!(data.op, Op::Call(_)) { 8 } else { 1 };
        indexes |= matches!(data.op, Op::Load(_) | Op::Store(_))
            && indexes_known_object(scev, data.args[0], id, context);
    }
    let budget = match source_of(context, function, header).and_then(|source| source.unroll) {
        Some(0 | 1) => return None,
        Some(requested) if backedges <= requested.into() => REQUESTED_BUDGET,
        _ if context.optimizes_for_size() => BUDGET_FOR_SIZE,
        _ if indexes => INDEXING_BUDGET,
        _ => PLAIN_BUDGET,
    };
    (size.max(1) * backedges as usize <= budget).then(|| Plan { id, backedges, exit: exit.clone() })
}

/// Whether each copy of an address would be a fixed place in a small local array or in a constant
/// table.
fn indexes_known_object(scev: &mut Scev, address: Value, id: Loop, context: &PassContext) -> bool {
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

/// The copies run first, and the original is the last trip.
fn unroll(function: &mut Function, form: &Form, plan: &Plan) {
    let shape = form.shape(plan.id);
    function[shape.header].source_loop = None;
    let (mut from, mut to) = (shape.preheader, shape.header);
    for _ in 0..plan.backedges {
        let copies = clone_blocks(function, form.blocks(plan.id));
        force_edge(function, copies.block(plan.exit.from), 1 - plan.exit.edge);
        super::retarget(function, from, to, copies.block(shape.header));
        (from, to) = (copies.block(shape.latch), copies.block(shape.header));
    }
    super::retarget(function, from, to, shape.header);
    force_edge(function, plan.exit.from, plan.exit.edge);
}
