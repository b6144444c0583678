//! Exchanges the two innermost loops of a rectangular nest when that touches fewer cache lines.
//!
//! The blocks stay as they are. Each loop takes over the other's variables and trip count, and what
//! the outer loop computed for the inner one is computed inside it, from where invariant code
//! motion takes what it can.
//!
//! ```text
//! for (x...) for (y...) a[y][x] = 0;    =>    for (y...) for (x...) a[y][x] = 0;
//! ```

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::scev::{Exit, Expr, Exprs, Scev};
use kjit_midend::analysis::{Aliases, Loop, use_counts};
use kjit_midend::ir::{BinaryOp, Function, Op, Terminator, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::loop_form::{Form, Shape};
use rustc_hash::FxHashMap;

use super::cache_cost::cache_costs;
use super::counters::{add_variable, leave_when_equal};
use super::dependence::permits_interchange;
use super::expand::Expander;
use super::legalize::Legalizer;
use super::log::{Event, note};
use super::nest::{Nest, trips};
use crate::TunedContext;

/// Stands in for a trip count that is not a constant.
const ASSUMED_TRIPS: u64 = 100;
const MAX_REFERENCES: usize = 32;

/// One of the two loops.
struct Level {
    id: Loop,
    shape: Shape,
    exit: Exit,
    count: Expr,
    /// Each parameter with its start and step.
    variables: Vec<(Value, Expr, Expr)>,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let mut scev = form.scev(function);
    let mut analyses = None;
    let mut plans = Vec::new();
    for id in form.innermost_loops() {
        let Some((nest, trips)) = cheaper_exchanged(&mut scev, id) else { continue };
        let (aliases, uses) = analyses.get_or_insert_with(|| {
            (Aliases::new(function, &form.flow.cfg, context.symbols), use_counts(function))
        });
        if permits_interchange(&mut scev, aliases, &nest, trips) {
            plans.extend(levels(&mut scev, &form, [nest.loops[0], id], uses, context));
        } else {
            note(context, function, form.shape(id).header, || {
                Event::Remark("a possible dependence forbids an interchange".into())
            });
        }
    }
    let exprs = scev.exprs;
    for levels in &plans {
        levels
            .iter()
            .for_each(|level| note(context, function, level.shape.header, || Event::Interchanged));
        exchange(function, &form, &exprs, levels);
    }
    form.changed | (!plans.is_empty()).into()
}

fn cheaper_exchanged(scev: &mut Scev, inner: Loop) -> Option<(Nest, [Expr; 2])> {
    let function = scev.function;
    let loops = Some(Nest::loops_around(scev, inner, 2)).filter(|loops| loops.len() == 2)?;
    let is_plain = |&inst: &Value| match function[inst].op {
        Op::Load(access) | Op::Store(access) => !access.volatile,
        _ => function.can_speculate(inst),
    };
    if !scev.loops[inner].blocks.iter().flat_map(|&block| &function[block].insts).all(is_plain) {
        return None;
    }
    let trips = [trips(scev, loops[0])?, trips(scev, inner)?];
    let nest =
        Some(Nest::new(scev, loops)).filter(|nest| nest.references.len() <= MAX_REFERENCES)?;
    let estimates = trips
        .map(|trips| scev.exprs.as_constant(trips).map_or(ASSUMED_TRIPS, |trips| trips as u64));
    let costs = cache_costs(scev, &nest, &estimates);
    // The costs are estimates, so the gain must be clear: a third of the lines.
    (costs[0].saturating_mul(3) < costs[1].saturating_mul(2)).then_some((nest, trips))
}

/// Both loops, outer first, if the nest is rectangular and carries nothing but counters and
/// reductions.
fn levels(
    scev: &mut Scev,
    form: &Form,
    ids: [Loop; 2],
    uses: &SecondaryMap<Value, u32>,
    context: &TunedContext,
) -> Option<[Level; 2]> {
    let function = scev.function;
    let mut legalizer = Legalizer::new(scev, ids[0], context);
    let [outer, inner] = ids.map(|id| {
        let mut fixed = |scev: &mut Scev, expr| {
            scev.exprs.exists_before(expr, ids[0]).then(|| legalizer.cheap(scev, expr))?
        };
        let (shape, exits) = (form.shape(id), scev.exits(id));
        let [exit] = &exits[..] else { return None };
        let count = scev.exit_count(id, exit)?;
        let mut level = Level {
            id,
            shape,
            exit: exit.clone(),
            count: fixed(scev, count)?,
            variables: Vec::new(),
        };
        for &param in
            function[shape.header].params.iter().filter(|&&param| function.ty(param).is_int())
        {
            if let Some((start, step)) = scev.affine_param(param, id) {
                level.variables.push((param, fixed(scev, start)?, fixed(scev, step)?));
            }
        }
        Some(level).filter(|level| {
            super::expand::container(scev.exprs.width(level.count)).bits()
                == scev.exprs.width(level.count)
        })
    });
    let (outer, inner) = (outer?, inner?);

    let header_only_tests =
        function[inner.shape.header].insts.iter().all(|&inst| function.can_speculate(inst));
    let at_top = |level: &Level| {
        level.exit.from == level.shape.header && level.exit.from != level.shape.latch
    };
    let at_bottom = |level: &Level| level.exit.from == level.shape.latch;
    let tests_agree = (at_top(&outer) && at_top(&inner) && header_only_tests)
        || (at_bottom(&outer) && at_bottom(&inner));
    let mut own =
        form.blocks(outer.id).iter().filter(|&&block| !scev.loops.contains(inner.id, block));
    let is_straight = own.all(|&block| {
        block == outer.exit.from || matches!(function[block].terminator, Terminator::Jump(_))
    });
    (tests_agree && is_straight && carries_only_reductions(scev, &outer, &inner, uses))
        .then_some([outer, inner])
}

/// Every other parameter, and everything that leaves either loop, must belong to a reduction over
/// the whole nest.
fn carries_only_reductions(
    scev: &Scev,
    outer: &Level,
    inner: &Level,
    uses: &SecondaryMap<Value, u32>,
) -> bool {
    let function = scev.function;
    let leaving =
        |level: &Level| &function[level.exit.from].terminator.edges()[level.exit.edge].args;
    let others = |level: &Level| {
        let params = function[level.shape.header].params.iter().copied().enumerate();
        params
            .filter(|&(_, param)| level.variables.iter().all(|variable| variable.0 != param))
            .collect::<Vec<_>>()
    };
    let (outer_params, inner_params) = (others(outer), others(inner));
    let at_top = inner.exit.from != inner.shape.latch;
    let is_reduction = |&(index, partial): &(usize, Value)| {
        let (total, next) = (
            function[inner.shape.preheader].terminator.edges()[0].args[index],
            inner.shape.backedge(function).args[index],
        );
        let &(outer_index, _) = outer_params.iter().find(|&&(_, param)| param == total)?;
        let position =
            leaving(inner).iter().position(|&arg| arg == if at_top { partial } else { next })?;
        let subtotal = function[inner.exit.to].params[position];
        let result = if at_top { total } else { subtotal };
        let escapes = leaving(outer).iter().filter(|&&arg| arg == result).count() as u32;
        // The counts leave no room for any use but those that pass the running value on.
        let is_private =
            uses[total] + uses[subtotal] == 2 + escapes && uses[partial] + uses[next] == 3;
        let is_chained = outer.shape.backedge(function).args[outer_index] == subtotal;
        (is_private && is_chained && accumulates(function, partial, next, uses)).then_some(escapes)
    };
    let escaping =
        leaving(outer).iter().filter(|&&arg| scev.is_defined_in(arg, outer.id)).count() as u32;
    [outer_params.len(), leaving(inner).len()] == [inner_params.len(); 2]
        && inner_params.iter().map(is_reduction).sum::<Option<u32>>() == Some(escaping)
}

/// Whether `next` is `partial` combined with other values by one operator, whose order does not
/// matter.
fn accumulates(
    function: &Function,
    partial: Value,
    next: Value,
    uses: &SecondaryMap<Value, u32>,
) -> bool {
    fn reaches(
        function: &Function,
        value: Value,
        partial: Value,
        op: &Op,
        uses: &SecondaryMap<Value, u32>,
        depth: u32,
    ) -> bool {
        let goes_on = |&arg: &Value| {
            arg == partial
                || (depth > 0
                    && uses[arg] == 1
                    && reaches(function, arg, partial, op, uses, depth - 1))
        };
        function[value].op == *op && function[value].args.iter().any(goes_on)
    }
    use BinaryOp::*;
    let op = &function[next].op;
    matches!(op, Op::Binary(Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax))
        && reaches(function, next, partial, op, uses, 4)
}

fn exchange(function: &mut Function, form: &Form, exprs: &Exprs, [outer, inner]: &[Level; 2]) {
    let rank = |block| form.flow.cfg.rank(block);
    let before_inner =
        form.blocks(outer.id).iter().take_while(|&&block| rank(block) < rank(inner.shape.header));
    let outer_insts: Vec<Value> =
        before_inner.flat_map(|&block| function[block].insts.clone()).collect();

    let mut stand_ins = FxHashMap::default();
    for (level, host) in [(outer, inner), (inner, outer)] {
        for &(param, start, step) in &level.variables {
            let mut expander = Expander::at_end(function, outer.shape.preheader, exprs);
            let (start, step) = (expander.value(start), expander.value(step));
            stand_ins.insert(param, add_variable(function, host.shape, start, step));
        }
        let count = Expander::at_end(function, outer.shape.preheader, exprs).value(level.count);
        let [zero, one] = [0, 1].map(|number| function.int(function.ty(count), number));
        let trip = add_variable(function, host.shape, zero, one);
        leave_when_equal(function, host.exit.from, host.exit.edge, trip, count);
    }

    let body = std::mem::take(&mut function[inner.shape.header].insts);
    super::copy_insts(function, &outer_insts, inner.shape.header, &mut stand_ins);
    function[inner.shape.header].insts.extend(body);
    for &block in form.blocks(inner.id) {
        function.map_uses_in(block, |value| stand_ins.get(&value).copied().unwrap_or(value));
    }
}
