//! Repeats the body of a small counted loop, so that several trips share one test.
//!
//! If the factor divides the trip count, that is all. Otherwise the repeated copy runs first, and
//! the original loop does the last trips: always at least one, so every value that leaves by the
//! counted exit still comes from it.
//!
//! ```text
//! do body; while (++i != n);
//! =>  for (; i != end; i += 2) { body; body; } do body; while (++i != n);
//! ```

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Expr, Exprs, Scev, Sign};
use kjit_midend::ir::{Cond, Edge, Function, Op, Terminator, Value};
use kjit_midend::transform::edit::{Copies, clone_blocks, force_edge, retarget};
use kjit_midend::transform::loop_form::{Form, Shape};
use kjit_midend::transform::{Changed, simplify_cfg};

use super::counters::{can_count, leave_when_equal, next_value};
use super::expand::Expander;
use super::legalize::Legalizer;
use super::log::{Event, note, source_of};
use super::reduce;
use super::users::Users;
use crate::TunedContext;

/// The most copies that a pragma gets.
const MAX_REQUESTED: u32 = 16;
/// A loop that cannot be this long gains less than its remainder costs.
const MIN_BACKEDGES: i128 = 15;

struct Plan {
    id: Loop,
    factor: u32,
    /// The edge by which the latch leaves.
    exit: usize,
    remainder: Option<Remainder>,
}

/// The repeated copy runs until `counter` is `end`, which it may be from the start.
struct Remainder {
    counter: Value,
    end: Expr,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let mut scev = form.scev(function);
    let plans: Vec<Plan> =
        form.innermost_loops().filter_map(|id| plan(&mut scev, &form, id, context)).collect();
    let exprs = scev.exprs;
    for plan in &plans {
        let shape = form.shape(plan.id);
        let rest = if plan.remainder.is_some() { "a" } else { "no" };
        note(context, function, shape.header, || {
            Event::Remark(format!("it is unrolled by {}, with {rest} remainder loop", plan.factor))
        });
        let copies = repeat(function, &form, plan);
        let (first, last) = (&copies[0], &copies[copies.len() - 1]);
        match &plan.remainder {
            None => {
                // The original is the last of the copies.
                force_edge(function, last.block(shape.latch), 1 - plan.exit);
                retarget(function, last.block(shape.latch), last.block(shape.header), shape.header);
                retarget(function, shape.latch, shape.header, first.block(shape.header));
                retarget(function, shape.preheader, shape.header, first.block(shape.header));
                function[shape.header].source_loop = None;
            }
            Some(remainder) => {
                run_before(function, &exprs, shape, [first, last], plan.exit, remainder)
            }
        }
    }
    if !plans.is_empty() && !context.target.tuning.post_increment {
        // Each copy's index becomes a displacement from the first one's.
        simplify_cfg::run(function, context);
        reduce::run(function, context);
    }
    form.changed | (!plans.is_empty()).into()
}

fn plan(scev: &mut Scev, form: &Form, id: Loop, context: &TunedContext) -> Option<Plan> {
    let (function, shape) = (scev.function, form.shape(id));
    let requested = source_of(context, function, shape.header).and_then(|source| source.unroll);
    let weight = |inst: Value| match &function[inst].op {
        Op::Asm(asm) if !asm.is_empty() => None,
        Op::Call(_) | Op::MemCopy(_) | Op::MemSet(_) | Op::Atomic(_) => Some(40),
        _ => Some(1),
    };
    let size = form.insts(function, id).map(weight).sum::<Option<usize>>()?
        + 2 * (form.blocks(id).len() - 1);
    let (budget, most) = context.target.tuning.unrolling;
    let factor = match requested {
        Some(factor) => factor.min(MAX_REQUESTED),
        None if context.optimizes_for_size() || function[shape.header].is_fallback => return None,
        None if context.is_in_large_module() && form.blocks(id).len() > 1 => return None,
        None => most.min((budget / size.max(1)) as u32),
    };
    if factor < 2 {
        return None;
    }
    let exits = scev.exits(id);
    let exit = exits.iter().find(|exit| exit.from == shape.latch)?;
    let (count, entry) = (scev.exit_count(id, exit)?, scev.at_start(shape.header));
    // A fixed loop that no other repeats is mostly setting up, and is not worth its compile time.
    let runs_once = scev.exprs.as_constant(count).is_some() && scev.loops[id].depth == 1;
    if requested.is_none()
        && (runs_once || scev.range(count, Sign::Unsigned, entry).max < MIN_BACKEDGES)
    {
        return None;
    }

    let trips = scev.trips_for(count, entry)?;
    let multiple = scev.multiple(trips, entry);
    if let Some(factor) =
        (2..=factor).rev().take(2).find(|&factor| multiple.is_multiple_of(factor.into()))
    {
        return Some(Plan { id, factor, exit: exit.edge, remainder: None });
    }
    let factor = 1 << factor.ilog2();
    let users = Users::of(scev, form, id);
    let variable =
        users.variables.iter().find(|variable| can_count(scev, variable, count, entry))?;
    // `count` is one less than the trips, so rounding it down leaves the original at least one.
    // A power of two needs no division for that.
    let left_over = scev.exprs.low_bits(count, u32::ilog2(factor));
    let repeated = scev.exprs.sub(count, left_over);
    let end = scev.exprs.evaluate(&[variable.start, variable.step], repeated);
    let end = Legalizer::new(scev, id, context).cheap(scev, end)?;
    Some(Plan {
        id,
        factor,
        exit: exit.edge,
        remainder: Some(Remainder { counter: variable.param, end }),
    })
}

/// A chain of copies, of which only the last still has its counted exit and its backedge.
fn repeat(function: &mut Function, form: &Form, plan: &Plan) -> Vec<Copies> {
    let shape = form.shape(plan.id);
    let count = plan.factor - u32::from(plan.remainder.is_none());
    let copies: Vec<Copies> =
        (0..count).map(|_| clone_blocks(function, form.blocks(plan.id))).collect();
    for pair in copies.windows(2) {
        let (latch, next) = (pair[0].block(shape.latch), pair[1].block(shape.header));
        force_edge(function, latch, 1 - plan.exit);
        retarget(function, latch, pair[0].block(shape.header), next);
        function[next].source_loop = None;
    }
    copies
}

fn run_before(
    function: &mut Function,
    exprs: &Exprs,
    shape: Shape,
    [first, last]: [&Copies; 2],
    exit: usize,
    remainder: &Remainder,
) {
    let (header, latch) = (first.block(shape.header), last.block(shape.latch));
    let mut expander = Expander::at_end(function, shape.preheader, exprs);
    let end = expander.value(remainder.end);
    let entering = shape.entry(function).clone();
    let index = function[shape.header].params.iter().position(|&param| param == remainder.counter);
    let start = entering.args[index.expect("a parameter of the header")];
    let has_trips =
        Expander::at_end(function, shape.preheader, exprs).builder.compare(Cond::Ne, start, end);
    let repeated = Edge { target: header, args: entering.args.clone() };
    function[shape.preheader].terminator = Terminator::branch(has_trips, repeated, entering);

    let edges = function[latch].terminator.edges_mut();
    edges[1 - exit].target = header;
    edges[exit] = Edge { target: shape.header, args: edges[1 - exit].args.clone() };
    leave_when_equal(
        function,
        latch,
        exit,
        last.value(next_value(function, shape, remainder.counter)),
        end,
    );
}
