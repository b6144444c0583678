//! In a loop that stays, replaces a value that leaves by a counted exit with its closed form.
//!
//! A closed form may need a division that the loop did not have, so the policy decides first. The
//! code goes on the exit's edge, and is worth its cost only if the loop then has less to keep.
//!
//! ```text
//! for (i = 0; i < n; i++, at += 8) f();    =>    for (i = 0; i < n; i++) f(); at += 8 * n;
//! ```

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Exit, Expr, Scev};
use kjit_midend::ir::{Block, Function, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::edit::split_edge;
use kjit_midend::transform::loop_form::Form;

use super::expand::Expander;
use super::legalize::{Legalizer, cost};
use super::log::{Event, note};
use super::users::Users;
use crate::TunedContext;

/// What a closed form may cost, by what else its variable is used for.
fn budget(users: &Users, value: Value) -> u32 {
    match users.variable_of(value) {
        Some(variable) if variable.is_otherwise_used || !variable.addresses.is_empty() => 0,
        Some(variable) if variable.tests.is_empty() => 48,
        Some(_) => 6,
        None => 0,
    }
}

struct Rewrite {
    from: Block,
    edge: usize,
    /// By the index of the edge's argument.
    values: Vec<(usize, Expr)>,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let mut scev = form.scev(function);
    let mut rewrites = Vec::new();
    for id in form.outer_first().filter(|&id| !function[form.shape(id).header].is_fallback) {
        if has_results(&scev, id) {
            let users = Users::of(&mut scev, &form, id);
            if users.variables.iter().any(|variable| variable.leaves_loop) {
                rewrites.extend(
                    scev.exits(id)
                        .iter()
                        .filter_map(|exit| plan(&mut scev, id, exit, &users, context)),
                );
            }
        }
    }
    let exprs = scev.exprs;
    for rewrite in &rewrites {
        let landing = split_edge(function, rewrite.from, rewrite.edge);
        let mut expander = Expander::at_end(function, landing, &exprs);
        let values: Vec<_> =
            rewrite.values.iter().map(|&(index, expr)| (index, expander.value(expr))).collect();
        for (index, value) in values {
            function[landing].terminator.edges_mut()[0].args[index] = value;
        }
    }
    form.changed | (!rewrites.is_empty()).into()
}

fn has_results(scev: &Scev, id: Loop) -> bool {
    let edges =
        scev.loops[id].blocks.iter().flat_map(|&block| scev.function[block].terminator.edges());
    let mut leaving =
        edges.filter(|edge| !scev.loops.contains(id, edge.target)).flat_map(|edge| &edge.args);
    leaving.any(|&arg| scev.is_defined_in(arg, id))
}

fn plan(
    scev: &mut Scev,
    id: Loop,
    exit: &Exit,
    users: &Users,
    context: &TunedContext,
) -> Option<Rewrite> {
    let (function, header) = (scev.function, scev.loops[id].header);
    let count = scev.exit_count(id, exit)?;
    let mut legalizer = Legalizer::new(scev, id, context);
    let mut values = Vec::new();
    for (index, &arg) in function[exit.from].terminator.edges()[exit.edge].args.iter().enumerate() {
        if !function.ty(arg).is_int() || !scev.is_defined_in(arg, id) {
            continue;
        }
        let Some(closed) = scev.exit_value(arg, id, count) else { continue };
        let budget = if context.optimizes_for_size() { 0 } else { budget(users, arg) };
        match legalizer.legalize(scev, closed) {
            Ok(legal) if cost(&scev.exprs, [legal], function.word) <= budget => {
                note(context, function, header, || {
                    Event::Remark(format!("{} is computed after it", name(function, arg)))
                });
                values.push((index, legal));
            }
            Ok(_) => {}
            Err(illegal) => note(context, function, header, || {
                Event::Remark(format!("{} stays in it, since {illegal}", name(function, arg)))
            }),
        }
    }
    (!values.is_empty()).then_some(Rewrite { from: exit.from, edge: exit.edge, values })
}

fn name(function: &Function, value: Value) -> String {
    function
        .names
        .get(&value)
        .map_or("a result".into(), |name| format!("the last value of `{name}`"))
}
