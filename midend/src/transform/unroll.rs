//! Replaces a loop of a few trips, known in advance, with that many copies of its body. The caller
//! says which loops are worth it.
//!
//! ```text
//! for (i = 0; i < 3; i++) a /= 10;    =>    a /= 10; a /= 10; a /= 10;
//! ```

use super::edit::{clone_blocks, force_edge, remove_unreachable_blocks, retarget};
use super::loop_form::Form;
use super::{Changed, PassContext};
use crate::analysis::Loop;
use crate::analysis::scev::{Exit, Scev};
use crate::ir::{Function, Op};

const MAX_TRIPS: u128 = 64;
/// Each round takes the loops that have become innermost.
const MAX_ROUNDS: usize = 3;

pub struct Plan {
    pub id: Loop,
    pub backedges: u128,
    /// About how many instructions each copy keeps.
    pub size: usize,
    /// It is taken after exactly that many backedges, unless another exit is taken first.
    exit: Exit,
}

/// The copies are left as they are, for the caller to tidy.
pub fn run(
    function: &mut Function,
    context: &PassContext,
    mut accepts: impl FnMut(&mut Scev, &Form, &Plan) -> bool,
) -> Changed {
    let mut changed = Changed::No;
    for _ in 0..MAX_ROUNDS {
        let Some(form) = Form::establish(function, context) else { break };
        let mut scev = form.scev(function);
        let chosen = |id| plan(&mut scev, &form, id).filter(|plan| accepts(&mut scev, &form, plan));
        let plans: Vec<Plan> = form.innermost_loops().filter_map(chosen).collect();
        changed |= form.changed;
        if plans.is_empty() {
            break;
        }
        plans.iter().for_each(|plan| unroll(function, &form, plan));
        remove_unreachable_blocks(function, &context.flow(function).cfg);
        changed = Changed::Yes;
        if plans.iter().all(|plan| form.flow.loops()[plan.id].parent.is_none()) {
            break;
        }
    }
    changed
}

fn plan(scev: &mut Scev, form: &Form, id: Loop) -> Option<Plan> {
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
    let mut size = 2 * form.blocks(id).len().saturating_sub(2);
    for inst in form.insts(function, id) {
        let data = &function[inst];
        if data.op.is_pure()
            && data.args.iter().all(|arg| function[*arg].op.is_unplaced() || folds.contains(arg))
        {
            folds.insert(inst);
            continue;
        }
        size += if matches!(data.op, Op::Call(_)) { 8 } else { 1 };
    }
    Some(Plan { id, backedges, size, exit: exit.clone() })
}

/// The copies run first, and the original is the last trip.
fn unroll(function: &mut Function, form: &Form, plan: &Plan) {
    let shape = form.shape(plan.id);
    function[shape.header].source_loop = None;
    let (mut from, mut to) = (shape.preheader, shape.header);
    for _ in 0..plan.backedges {
        let copies = clone_blocks(function, form.blocks(plan.id));
        force_edge(function, copies.block(plan.exit.from), 1 - plan.exit.edge);
        retarget(function, from, to, copies.block(shape.header));
        (from, to) = (copies.block(shape.latch), copies.block(shape.header));
    }
    retarget(function, from, to, shape.header);
    force_edge(function, plan.exit.from, plan.exit.edge);
}
