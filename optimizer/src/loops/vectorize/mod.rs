//! The loop vectoriser: makes several trips of a counted innermost loop at once, in 128-bit vectors.
//!
//! ```text
//!                               if (n >= 4 && the arrays do not overlap badly)
//! for (i = 0; i < n; i++)           for (; i != (n & -4); i += 4) to[i..i+4] = a[i..i+4] + 1;
//!     to[i] = a[i] + 1;    =>   for (; i < n; i++) to[i] = a[i] + 1;
//! ```
//!
//! The original loop stays, for the last trips and as the fallback, unless it is known to have
//! none to make. The vector loop touches no byte that the original would not have, and never
//! reorders floating-point operations.

mod body;
mod dependence;
mod gather;
mod lanes;
mod reduction;
mod registers;
mod respell;
mod rewrite;

use kjit_midend::analysis::scev::{Expr, Scev};
use kjit_midend::analysis::{Aliases, Loop};
use kjit_midend::ir::{CastOp, Function, Op, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::edit::remove_unreachable_blocks;
use kjit_midend::transform::loop_form::Form;
use rustc_hash::FxHashMap;

use super::log::{Event, note};
use super::sweep::{Obstacle, Sweep, screen};
use crate::TunedContext;

/// What scalar evolution says of a loop. Every expression is legal.
struct Plan<'a> {
    sweep: Sweep<'a>,
    /// The trips that are made at once: as many as a vector has of the narrowest element.
    width: u32,
    /// Every array is walked backwards, so the lanes hold the last trip first and need no reversal.
    is_mirrored: bool,
    /// The start and the step of each value that moves in a line.
    lines: FxHashMap<Value, (Expr, Expr)>,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    if !(context.options.vectors && context.target.tuning.vectors) {
        return Changed::No;
    }
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let refuse = |function: &Function, id: Loop, obstacle: Obstacle| {
        note(context, function, form.shape(id).header, || Event::Scalar(obstacle.to_string()));
    };
    let (mut scev, mut aliases, mut plans) = (None, None, Vec::new());
    for id in form.outer_first().filter(|&id| !function[form.shape(id).header].is_fallback) {
        let wanted = match context.optimizes_for_size() {
            true => Err(Obstacle::Unwanted("the code is to be small")),
            false => screen(function, &form, id),
        };
        let planned = wanted.and_then(|()| {
            let scev = scev.get_or_insert_with(|| form.scev(function));
            plan(scev, &form, id, &mut aliases, context)
        });
        match planned {
            Ok(plan) => plans.push(plan),
            Err(obstacle) => refuse(function, id, obstacle),
        }
    }
    let Some(exprs) = scev.map(|scev| scev.exprs) else { return form.changed };
    let mut changed = Changed::No;
    for plan in &plans {
        match rewrite::vectorize(function, &form, &exprs, plan) {
            Ok(header) => {
                note(context, function, header, || Event::Vectorized(plan.width));
                changed = Changed::Yes;
            }
            Err(obstacle) => refuse(function, plan.sweep.id, obstacle),
        }
    }
    if changed == Changed::Yes {
        remove_unreachable_blocks(function, &context.flow(function).cfg);
    }
    form.changed | changed
}

fn plan<'a>(
    scev: &mut Scev,
    form: &Form,
    id: Loop,
    aliases: &mut Option<Aliases<'a>>,
    context: &'a TunedContext<'a>,
) -> Result<Plan<'a>, Obstacle> {
    let function = scev.function;
    let mut sweep = Sweep::of(scev, form, id, context)?;
    let moving = sweep.streams.iter().filter(|stream| stream.stride != 0);
    let mut narrowest = moving.map(|stream| stream.bytes).min().ok_or(Obstacle::NoArray)?;
    // An integer can lie in a wider lane than its own, but a `float` cannot.
    let converts = |inst: Value| {
        use CastOp::{FloatResize, FloatToSInt, SIntToFloat};
        matches!(function[inst].op, Op::Cast(FloatResize | FloatToSInt | SIntToFloat))
    };
    if form.insts(function, id).any(converts) {
        narrowest = narrowest.min(4);
    }
    let width = 16 / narrowest;
    if sweep.most < i128::from(width) - 1 {
        return Err(Obstacle::TooShort);
    }
    let aliases =
        aliases.get_or_insert_with(|| Aliases::new(function, &form.flow.cfg, context.symbols));
    dependence::separate(scev, aliases, &mut sweep, width)?;

    let mut lines = FxHashMap::default();
    let params = function[sweep.shape.header].params.iter().copied();
    for value in params.chain(form.insts(function, id)) {
        let is_known = |&arg: &Value| lines.contains_key(&arg) || !scev.is_defined_in(arg, id);
        let data = &function[value];
        if (data.op == Op::Param || data.op.is_pure()) && data.args.iter().all(is_known) {
            lines.extend(sweep.line(scev, value).map(|line| (value, line)));
        }
    }
    sweep.count = sweep.legal(scev, sweep.count)?;
    for index in 0..sweep.streams.len() {
        sweep.streams[index].start = sweep.legal(scev, sweep.streams[index].start)?;
    }
    let is_mirrored = sweep.streams.iter().all(|stream| stream.stride <= 0);
    Ok(Plan { sweep, width, is_mirrored, lines })
}

/// A variable as the user knows it.
fn name(function: &Function, value: Value) -> String {
    function.names.get(&value).map_or("a value".into(), |name| format!("`{name}`"))
}
