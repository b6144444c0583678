//! Strength reduction: gives the addresses of an innermost loop the cheapest form that the target
//! has.
//!
//! Addresses that stay a constant apart form a stream. A stream is left alone if it already fits an
//! addressing mode, is indexed by an existing counter if that fits one, and otherwise gets a
//! pointer of its own, at one add a trip.
//!
//! ```text
//! for (i = 0; i < n; i++)          p = &a[0].x;
//!     f(a[i].x, a[i].y);     =>    for (i = 0; i < n; i++, p += sizeof *a) f(p[0], p[1]);
//! ```

use kjit_midend::analysis::scev::{Expr, Exprs, Scev};
use kjit_midend::analysis::{Address, Location, Loop};
use kjit_midend::ir::{BinaryOp, Block, Function, Op, Value};
use kjit_midend::target::Target;
use kjit_midend::transform::Changed;
use kjit_midend::transform::loop_form::{Form, Shape};

use super::counters::{expand_variable, insert_before};
use super::expand::Expander;
use super::legalize::Legalizer;
use super::log::{Event, note};
use super::users::Users;
use super::widen::ratio;
use crate::TunedContext;

/// A loop with more moving accesses than this is short of registers whatever is done.
const MAX_ACCESSES: usize = 48;

struct Access {
    inst: Value,
    block: Block,
    bytes: u32,
    /// From the stream's first access.
    offset: i64,
}

struct Stream {
    start: Expr,
    step: Expr,
    accesses: Vec<Access>,
}

enum Choice {
    Indexed { base: Expr, displacement: i64, index: Value, scale: u128 },
    Pointer { start: Expr, step: Expr },
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let mut scev = form.scev(function);
    let mut plans = Vec::new();
    for id in form.innermost_loops().filter(|&id| !function[form.shape(id).header].is_fallback) {
        let choices = plan(&mut scev, &form, id, context);
        plans.extend((!choices.is_empty()).then_some((form.shape(id), choices)));
    }
    let exprs = scev.exprs;
    for (shape, choices) in &plans {
        note(context, function, shape.header, || {
            Event::Remark("its addresses are strength-reduced".into())
        });
        choices
            .iter()
            .for_each(|(stream, choice)| rewrite(function, &exprs, *shape, stream, choice));
    }
    form.changed | (!plans.is_empty()).into()
}

fn plan(scev: &mut Scev, form: &Form, id: Loop, context: &TunedContext) -> Vec<(Stream, Choice)> {
    let (function, target) = (scev.function, context.target);
    let users = Users::of(scev, form, id);
    let streams = streams(scev, form, id, &users, target);
    if streams.is_empty() {
        return Vec::new();
    }
    let mut pointers_left = target.tuning.spare_pointers;
    let all_can_step = target.tuning.post_increment
        && streams.len() <= pointers_left
        && !context.optimizes_for_size();
    let mut legalizer = Legalizer::new(scev, id, context);
    let mut choices = Vec::new();
    for stream in streams {
        let address_of = |access: &Access| Address::of(function, function[access.inst].args[0]);
        let is_pointer = |access: &Access| {
            function[form.shape(id).header].params.contains(&address_of(access).base)
        };
        if stream.accesses.iter().all(is_pointer) {
            continue;
        }
        // What the stream's addresses take on each trip as they are now.
        let cost: u32 = stream
            .accesses
            .iter()
            .map(|a| address_cost(scev, id, address_of(a), a.bytes, target))
            .sum();
        let runs_every_trip =
            stream.accesses.iter().any(|access| scev.runs_every_trip(access.block, id));
        // With post-increments the counter may go too, if these addresses and its test are all that
        // it serves.
        let frees_counter = all_can_step
            && runs_every_trip
            && users
                .variable_of(function[stream.accesses[0].inst].args[0])
                .is_some_and(|v| !v.is_otherwise_used);
        if cost == 0 && !frees_counter {
            continue;
        }
        // An index is tried first, since it takes no add of its own.
        let indexed = (!frees_counter)
            .then(|| indexed(scev, &users, &stream, target, &mut legalizer))
            .flatten();
        let choice = indexed.or_else(|| {
            // A pointer steps on every trip, even one that makes no access.
            let pays = frees_counter || cost > if runs_every_trip { 1 } else { 3 };
            pointers_left = pointers_left.checked_sub(1).filter(|_| pays)?;
            Some(Choice::Pointer {
                start: legalizer.cheap(scev, stream.start)?,
                step: legalizer.cheap(scev, stream.step)?,
            })
        });
        choices.extend(choice.map(|choice| (stream, choice)));
    }
    choices
}

fn streams(scev: &mut Scev, form: &Form, id: Loop, users: &Users, target: Target) -> Vec<Stream> {
    let function = scev.function;
    let mut streams: Vec<Stream> = Vec::new();
    if users.variables.iter().map(|variable| variable.addresses.len()).sum::<usize>() > MAX_ACCESSES
    {
        return streams;
    }
    for inst in form
        .insts(function, id)
        .filter(|&inst| matches!(function[inst].op, Op::Load(_) | Op::Store(_)))
    {
        let address = function[inst].args[0];
        let (Some(_), Some(block)) = (users.variable_of(address), scev.block_of(inst)) else {
            continue;
        };
        let symbolic = scev.symbolic(address);
        let evolution = scev.evolution_in(symbolic, id, block);
        let Some((start, step)) = scev.exprs.as_affine(evolution, id) else { continue };
        let bytes = Location::of(function, inst).and_then(|location| location.size).unwrap_or(1);
        // Two recurrences with one step stay as far apart as they start.
        let joined = streams.iter_mut().filter(|stream| stream.step == step).find_map(|stream| {
            let apart = scev.exprs.sub(start, stream.start);
            let offset = scev
                .exprs
                .as_signed(apart)
                .filter(|offset| offset.unsigned_abs() <= target.tuning.offset_reach)?;
            Some((stream, offset as i64))
        });
        match joined {
            Some((stream, offset)) => stream.accesses.push(Access { inst, block, bytes, offset }),
            None => streams.push(Stream {
                start,
                step,
                accesses: vec![Access { inst, block, bytes, offset: 0 }],
            }),
        }
    }
    streams
}

/// The instructions a trip that an address needs, beyond the target's best mode for it.
fn address_cost(scev: &Scev, id: Loop, address: Address, bytes: u32, target: Target) -> u32 {
    let function = scev.function;
    let data = &function[address.base];
    let varying: Vec<Value> =
        data.args.iter().copied().filter(|&arg| scev.is_defined_in(arg, id)).collect();
    if let (Op::Binary(BinaryOp::Add), &[term]) = (&data.op, &varying[..]) {
        let shift = Some(&function[term]).filter(|term| term.op == Op::Binary(BinaryOp::Shl));
        let scaled = shift.and_then(|shift| {
            Some((shift.args[0], function.constant(shift.args[1]).filter(|&c| c < 32)?))
        });
        let (index, scale) = scaled.map_or((term, 1), |(index, count)| (index, 1 << count));
        if target.tuning.has_indexed_mode(scale, address.offset != 0, bytes) {
            return chain_cost(scev, id, index, 4);
        }
    }
    chain_cost(scev, id, address.base, 4)
}

fn chain_cost(scev: &Scev, id: Loop, value: Value, depth: u32) -> u32 {
    let data = &scev.function[value];
    if depth == 0 || data.op == Op::Param || !scev.is_defined_in(value, id) {
        return 0;
    }
    let own = if data.op == Op::Binary(BinaryOp::Mul) { 3 } else { 1 };
    own + data.args.iter().map(|&arg| chain_cost(scev, id, arg, depth - 1)).sum::<u32>()
}

fn indexed(
    scev: &mut Scev,
    users: &Users,
    stream: &Stream,
    target: Target,
    legalizer: &mut Legalizer,
) -> Option<Choice> {
    let word = scev.function.word;
    let counters =
        users.variables.iter().filter(|variable| scev.function.ty(variable.param) == word);
    let (variable, scale) = counters.into_iter().find_map(|variable| {
        let scale = ratio(&scev.exprs, stream.step, variable.step)?;
        let fits = |access: &Access| {
            target.tuning.has_indexed_mode(scale, access.offset != 0, access.bytes)
        };
        stream.accesses.iter().all(fits).then_some((variable, scale as u128))
    })?;
    // After k trips the counter is c + k * s and the address a + k * s * scale. So the address is
    // (a - c * scale) + counter * scale, and wrapping changes none of that.
    let base =
        scev.exprs.sum(word.bits(), 0, [(stream.start, 1), (variable.start, scale.wrapping_neg())]);
    let constant = word.signed(scev.exprs.terms(base).0);
    let displacement =
        if !target.tuning.full_addressing || constant.unsigned_abs() > target.tuning.offset_reach {
            0
        } else {
            constant
        };
    let base = scev.exprs.offset(base, -displacement);
    let base = legalizer.cheap(scev, base)?;
    Some(Choice::Indexed { base, displacement: displacement as i64, index: variable.param, scale })
}

fn rewrite(function: &mut Function, exprs: &Exprs, shape: Shape, stream: &Stream, choice: &Choice) {
    let base = match *choice {
        Choice::Indexed { base, .. } => {
            Expander::at_end(function, shape.preheader, exprs).value(base)
        }
        Choice::Pointer { start, step } => expand_variable(function, exprs, shape, start, step),
    };
    for access in &stream.accesses {
        function[access.inst].args[0] =
            insert_before(function, access.block, access.inst, |builder| match *choice {
                Choice::Pointer { .. } => builder.offset(base, access.offset),
                Choice::Indexed { index, scale: by, displacement, .. } => {
                    let scaled = builder.scale(index, by);
                    let element = builder.binary(BinaryOp::Add, base, scaled);
                    builder.offset(element, displacement + access.offset)
                }
            });
    }
}
