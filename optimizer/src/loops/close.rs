//! Replaces a loop that has no effects with its closed form.
//!
//! The loop is entered at its last trip: each variable starts at the value that it would have after
//! the backedge count. If the count is certain, the backedge goes. If not, the count is still never
//! too large, so the loop's own test is the run-time check and the loop is its own fallback. An
//! endless loop therefore stays endless.
//!
//! ```text
//! while (at < end) at += 12;    =>    at += (max(end, at) - at + 11) / 12 * 12;
//! ```

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Doubt, Exit, Expr, Scev, Test};
use kjit_midend::ir::{Block, Edge, Function, Op, Terminator, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::edit::{force_edge, remove_unreachable_blocks};
use kjit_midend::transform::loop_form::Form;

use super::expand::Expander;
use super::legalize::{Illegal, Legalizer};
use super::log::{Event, note};
use crate::TunedContext;

/// Closing an inner loop can make the one around it simple enough to close.
const MAX_ROUNDS: usize = 3;

enum Plan {
    /// Nothing that the loop computes is used.
    Skip(Edge),
    Advance {
        /// A value for each parameter of the header.
        starts: Vec<Expr>,
        /// The exit that the last trip takes if it has taken no other; `None` keeps the loop as the
        /// fallback.
        last_exit: Option<Exit>,
    },
}

enum Obstacle {
    Effect(Value),
    NoExit,
    UncountedExit,
    InnerLoop,
    Irreducible,
    NoClosedForm(Value),
    Illegal(Illegal),
    /// It has been advanced once already.
    Fallback,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let mut changed = Changed::No;
    for _ in 0..MAX_ROUNDS {
        let flow = context.flow(function);
        let has_no_effect = |id| first_effect(function, &flow.loops()[id].blocks).is_none();
        if context.options.loop_log.is_none()
            && !(flow.has_cycle() && flow.loops().inner_first().any(has_no_effect))
        {
            break;
        }
        let Some(form) = Form::establish(function, context) else { break };
        changed |= form.changed;
        let loops = form.flow.loops();
        let mut scev = form.scev(function);
        let mut plans = Vec::new();
        for id in form.outer_first() {
            match plan(&mut scev, &form, id, context) {
                Ok(plan) => plans.push((id, plan)),
                Err(Obstacle::Fallback) => {}
                Err(obstacle) => note(context, function, loops[id].header, || {
                    Event::Kept(obstacle.describe(&scev, context))
                }),
            }
        }
        if plans.is_empty() {
            break;
        }
        let exprs = scev.exprs;
        let parent_stays = |id: Loop| {
            loops[id].parent.is_some_and(|parent| {
                plans.binary_search_by(|(other, _)| parent.cmp(other)).is_err()
            })
        };
        let again = plans.iter().any(|&(id, _)| parent_stays(id));
        for (id, plan) in plans {
            let shape = form.shape(id);
            match plan {
                Plan::Skip(edge) => function[shape.preheader].terminator = Terminator::Jump(edge),
                Plan::Advance { starts, last_exit } => {
                    let mut expander = Expander::at_end(function, shape.preheader, &exprs);
                    let args = starts.iter().map(|&start| expander.value(start)).collect();
                    shape.entry(function).args = args;
                    function[shape.header].is_fallback = last_exit.is_none();
                    if let Some(exit) = last_exit {
                        force_edge(function, exit.from, exit.edge);
                        function[shape.header].source_loop = None;
                    }
                }
            }
        }
        remove_unreachable_blocks(function, &context.flow(function).cfg);
        changed = Changed::Yes;
        if !again {
            break;
        }
    }
    changed
}

fn first_effect(function: &Function, blocks: &[Block]) -> Option<Value> {
    let has_effect = |op: &Op| (op.has_side_effects() && !op.is_hint()) || matches!(op, Op::Alloca);
    blocks
        .iter()
        .flat_map(|&block| function[block].insts.iter().copied())
        .find(|&inst| has_effect(&function[inst].op))
}

fn plan(scev: &mut Scev, form: &Form, id: Loop, context: &TunedContext) -> Result<Plan, Obstacle> {
    let (function, header) = (scev.function, scev.loops[id].header);
    if let Some(inst) = first_effect(function, form.blocks(id)) {
        return Err(Obstacle::Effect(inst));
    }
    let exits = scev.exits(id);
    let last_exit = exits.last().ok_or(Obstacle::NoExit)?;
    let mut assumed = Vec::new();
    inner_cycles_end(scev, form, id, &mut assumed)?;
    // One certain count shows that the loop ends, whichever exit it takes.
    if let Some(edge) = sole_outcome(scev, &exits, id)
        && assumed.is_empty()
        && !scev.certain_counts(id).is_empty()
    {
        note(context, function, header, || {
            Event::Closed("it ends, and nothing that it computes is used".into())
        });
        return Ok(Plan::Skip(edge));
    }

    let backedges = scev.backedge_count(id).ok_or(Obstacle::UncountedExit)?;
    let mut finals = Vec::new();
    for &param in &function[header].params {
        let own = function.ty(param).is_int().then(|| scev.unknown(param));
        let last = own.and_then(|own| scev.after(own, id, backedges.count, Some(&mut assumed)));
        finals.push(last.ok_or(Obstacle::NoClosedForm(param))?);
    }
    let is_certain = assumed.is_empty() && backedges.provisos.is_empty();
    if !is_certain && function[header].is_fallback {
        return Err(Obstacle::Fallback);
    }

    let mut legalizer = Legalizer::new(scev, id, context);
    let mut starts = Vec::new();
    for (last, &first) in
        finals.into_iter().zip(&function[form.shape(id).preheader].terminator.edges()[0].args)
    {
        let first = scev.symbolic_at(first, header);
        // Where an assumption fails, the loop starts from its real beginning.
        let start = assumed.iter().fold(last, |start, &test| scev.exprs.select(test, start, first));
        starts.push(legalizer.legalize(scev, start).map_err(Obstacle::Illegal)?);
    }
    note(context, function, header, || {
        Event::Closed(describe_conditions(scev, &backedges.provisos, &assumed))
    });
    Ok(Plan::Advance { starts, last_exit: is_certain.then(|| last_exit.clone()) })
}

/// Skipping a trip skips its inner loops, so each must end: for certain, or if a test made before
/// the loop holds.
fn inner_cycles_end(
    scev: &mut Scev,
    form: &Form,
    id: Loop,
    assumed: &mut Vec<Test>,
) -> Result<(), Obstacle> {
    let loops = scev.loops;
    for &block in form.blocks(id).iter().filter(|&&block| form.flow.heads_cycle(block)) {
        let is_entered_once = |&inner: &Loop| {
            let mut late = scev
                .cfg
                .predecessors(block)
                .iter()
                .filter(|&&from| scev.cfg.rank(from) >= scev.cfg.rank(block));
            loops[inner].header == block && late.all(|from| loops[inner].latches.contains(from))
        };
        let inner = loops.innermost(block).filter(is_entered_once).ok_or(Obstacle::Irreducible)?;
        if inner != id && scev.certain_counts(inner).is_empty() {
            let exits = scev.exits(inner);
            let mut provisos =
                exits.iter().flat_map(|exit| &exit.tests).filter_map(|test| test.proviso);
            let is_fixed = |test: &Test| {
                scev.exprs.exists_before(test.left, id) && scev.exprs.exists_before(test.right, id)
            };
            assumed.push(provisos.find(is_fixed).ok_or(Obstacle::InnerLoop)?);
        }
    }
    Ok(())
}

/// The edge by which every exit leaves, if it carries nothing from the loop.
fn sole_outcome(scev: &Scev, exits: &[Exit], id: Loop) -> Option<Edge> {
    let mut edges =
        exits.iter().map(|exit| &scev.function[exit.from].terminator.edges()[exit.edge]);
    let first = edges.next()?;
    (edges.all(|edge| edge == first) && !first.args.iter().any(|&arg| scev.is_defined_in(arg, id)))
        .then(|| first.clone())
}

fn describe_conditions(scev: &Scev, provisos: &[(Doubt, Test)], assumed: &[Test]) -> String {
    let printer = scev.c_printer();
    let of_count = provisos.iter().map(|&(doubt, test)| {
        let meaning = match doubt {
            Doubt::MayMiss => "the counter meets its bound",
            Doubt::ZeroStep => "the step is not zero",
            Doubt::MayWrap => "the counter does not wrap",
        };
        (meaning, test)
    });
    let mut conditions: Vec<String> = Vec::new();
    for (meaning, test) in
        of_count.chain(assumed.iter().map(|&test| ("nothing inside wraps", test)))
    {
        let condition = format!("{meaning} (`{}`)", printer.test(test));
        conditions.extend(Some(condition).filter(|condition| !conditions.contains(condition)));
    }
    match conditions.is_empty() {
        true => "replaced by its closed form".into(),
        false => format!(
            "replaced by its closed form if {}; \
             that is tested at run time, with the loop as the fallback",
            conditions.join(" and ")
        ),
    }
}

impl Obstacle {
    fn describe(&self, scev: &Scev, context: &TunedContext) -> String {
        let function = scev.function;
        match *self {
            Obstacle::Effect(inst) => match (&function[inst].op, function.direct_callee(inst)) {
                (_, Some(callee)) => format!("it calls `{}`", context.symbols[callee].name),
                (Op::Call(_), _) => "it calls a function through a pointer".into(),
                (Op::Asm(_), _) => "it holds an `asm` statement".into(),
                (Op::Load(access) | Op::Store(access), _) if access.volatile => {
                    "it makes a volatile access".into()
                }
                (Op::Alloca | Op::StackRestore, _) => "it allocates on the stack".into(),
                _ => "it writes to memory".into(),
            },
            Obstacle::NoExit => "it has no exit".into(),
            Obstacle::UncountedExit => "the trip on which it leaves cannot be computed".into(),
            Obstacle::InnerLoop => "an inner loop is not known to end".into(),
            Obstacle::Irreducible => "it holds a cycle with several entries".into(),
            Obstacle::NoClosedForm(param) => match function.names.get(&param) {
                Some(name) => format!("`{name}` has no closed form"),
                None => "a value that it carries from trip to trip has no closed form".into(),
            },
            Obstacle::Illegal(illegal) => illegal.to_string(),
            Obstacle::Fallback => "it is the fallback of its closed form".into(),
        }
    }
}
