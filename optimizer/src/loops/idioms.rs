//! Replaces a loop that only fills or copies with one call.
//!
//! ```text
//! while (n--) *p++ = 0;           =>    memset(p, 0, n * sizeof *p);
//! while (n--) *to++ = *from++;    =>    if (to - from >= n) memmove(to, from, n); else the loop
//! ```

use kjit_midend::analysis::scev::{Expr, Exprs, Scev, Test};
use kjit_midend::analysis::{Aliases, Loop};
use kjit_midend::ir::{Access, Cond, Edge, Function, Module, Op, Terminator, Type, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::edit::remove_unreachable_blocks;
use kjit_midend::transform::loop_form::Form;

use super::expand::Expander;
use super::log::{Event, note};
use super::sweep::{Sweep, screen};
use crate::TunedContext;

/// A loop that cannot take this many backedges is done before a call would have begun.
const MIN_BACKEDGES: i128 = 8;

enum Source {
    /// The byte is the low one of this value.
    Fill(Value),
    Copy(Expr),
}

struct Plan<'a> {
    sweep: Sweep<'a>,
    store: Value,
    op: Op,
    routine: &'static str,
    to: Expr,
    source: Source,
    length: Expr,
    /// The last value of each argument of the exit that the loop computes.
    results: Vec<(usize, Expr)>,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let is_candidate = |&id: &Loop| {
        let count = |is: fn(&Op) -> bool| {
            form.insts(function, id).filter(|&inst| is(&function[inst].op)).count()
        };
        form.blocks(id).len() <= 2
            && count(Op::writes_memory) == 1
            && count(Op::reads_memory) <= 1
            && !function[form.shape(id).header].is_fallback
            && screen(function, &form, id).is_ok()
    };
    let candidates: Vec<Loop> = form.innermost_loops().filter(is_candidate).collect();
    if candidates.is_empty() {
        return form.changed;
    }
    let (mut scev, mut aliases) = (form.scev(function), None);
    let plans =
        candidates.into_iter().filter_map(|id| plan(&mut scev, &form, id, &mut aliases, context));
    let plans: Vec<Plan> = plans.collect();
    let exprs = scev.exprs;
    for plan in &plans {
        note(context, function, plan.sweep.shape.header, || {
            let condition = ", behind a test at run time, with the loop as the fallback";
            let condition = if plan.sweep.tests.is_empty() { "" } else { condition };
            Event::Closed(format!("replaced by `{}`{condition}", plan.routine))
        });
        rewrite(function, &exprs, plan);
    }
    if plans.is_empty() {
        return form.changed;
    }
    remove_unreachable_blocks(function, &context.flow(function).cfg) | Changed::Yes
}

fn plan<'a>(
    scev: &mut Scev,
    form: &Form,
    id: Loop,
    aliases: &mut Option<Aliases<'a>>,
    context: &'a TunedContext<'a>,
) -> Option<Plan<'a>> {
    let function = scev.function;
    let inst = form.insts(function, id).find(|&inst| function[inst].op.writes_memory())?;
    let (Op::Store(access), &[address, value]) = (&function[inst].op, &function[inst].args[..])
    else {
        return None;
    };
    let is_copy = scev.is_defined_in(value, id);
    let repeats_a_byte = |bits| bits == function.ty(value).mask() / 0xff * (bits & 0xff);
    let is_simple = match function[value].op {
        Op::Load(_) if is_copy => true,
        _ if is_copy => false,
        _ => function.ty(value) == Type::I8 || function.constant(value).is_some_and(repeats_a_byte),
    };
    let mut sweep = is_simple.then(|| Sweep::of(scev, form, id, context).ok())??;
    let streams = std::mem::take(&mut sweep.streams);
    let store = streams.last().filter(|store| store.inst == inst && store.stride != 0)?;
    if !sweep.is_exact || sweep.most < MIN_BACKEDGES || !scev.runs_every_trip(store.block, id) {
        return None;
    }
    let (to, length) = sweep.extent(&mut scev.exprs, store);
    let (op, routine, source) = match &streams[..] {
        [_] => (Op::MemSet(*access), "memset", Source::Fill(value)),
        [load, _] if load.inst == value && load.stride == store.stride => {
            let (from, _) = sweep.extent(&mut scev.exprs, load);
            let source = Source::Copy(sweep.legal(scev, from).ok()?);
            let aliases = aliases
                .get_or_insert_with(|| Aliases::new(function, &form.flow.cfg, context.symbols));
            if aliases.may_share_object(address, function[value].args[0]) {
                // The loop is a move unless it writes ahead of where it reads, and so reads that.
                let apart = scev.exprs.sub(to, from);
                let ahead = scev.exprs.scale(apart, i128::from(store.stride.signum()) as u128);
                match scev.exprs.as_signed(ahead) {
                    Some(1..) => return None,
                    Some(_) => {}
                    None => sweep.require(scev, Test::new(Cond::Uge, ahead, length)).ok()?,
                }
                (Op::MemMove, "memmove", source)
            } else {
                (Op::MemCopy(Access::aligned(1)), "memcpy", source)
            }
        }
        _ => return None,
    };
    if !may_call(function, routine, context) {
        return None;
    }
    let mut results = Vec::new();
    let leaving = &function[sweep.shape.latch].terminator.edges()[sweep.exit].args;
    for (index, &arg) in leaving.iter().enumerate() {
        if scev.is_defined_in(arg, id) {
            let (start, step) = sweep.line(scev, arg)?;
            let last = scev.exprs.evaluate(&[start, step], sweep.count);
            results.push((index, sweep.legal(scev, last).ok()?));
        }
    }
    let (to, length) = (sweep.legal(scev, to).ok()?, sweep.legal(scev, length).ok()?);
    Some(Plan { sweep, store: inst, op, routine, to, source, length, results })
}

const ROUTINES: [&str; 3] = ["memset", "memcpy", "memmove"];

pub fn defines_routine(module: &Module) -> bool {
    module.functions().any(|(symbol, _)| {
        ROUTINES.contains(&&*module.symbols[symbol].name) && module.is_defined(symbol)
    })
}

/// The loop may be a routine's own, directly or through a function that the routine calls.
fn may_call(function: &Function, routine: &str, context: &TunedContext) -> bool {
    let name = function.name().trim_start_matches('_');
    context.options.policy.permits(context.target, routine)
        && !context.defines_routine
        && !ROUTINES.iter().any(|routine| name.starts_with(routine))
}

fn rewrite(function: &mut Function, exprs: &Exprs, plan: &Plan) {
    let (shape, block) = (plan.sweep.shape, function.add_block());
    function[block].terminator_loc = function[plan.store].loc;
    let mut exit = function[shape.latch].terminator.edges()[plan.sweep.exit].clone();
    let mut expander = Expander::at_end(function, block, exprs);
    let source = match plan.source {
        Source::Fill(value) => match expander.builder.function.constant(value) {
            Some(bits) => expander.builder.bits(Type::I8, bits),
            None => value,
        },
        Source::Copy(from) => expander.value(from),
    };
    let args = [expander.value(plan.to), source, expander.value(plan.length)];
    expander.builder.emit(plan.op.clone(), Type::Void, &args);
    plan.results.iter().for_each(|&(index, last)| exit.args[index] = expander.value(last));
    function[block].terminator = Terminator::Jump(exit);

    let passes = plan.sweep.passes(&mut Expander::at_end(function, shape.preheader, exprs), None);
    let (call, fallback) = (Edge::to(block), shape.entry(function).clone());
    function[shape.header].is_fallback = true;
    function[shape.preheader].terminator = match passes {
        Some(condition) => Terminator::branch(condition, call, fallback),
        None => Terminator::Jump(call),
    };
}
