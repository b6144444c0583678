//! Exit-test replacement: a counter that only ends the loop gives way to a variable that the loop
//! needs anyway.
//!
//! Without one, a 32-bit target counts a word down to zero, which frees the bound's register and
//! narrows a wide counter.
//!
//! ```text
//! for (i = 0; i < n; i++) *p++ = 0;    =>    for (end = p + n; p != end; ) *p++ = 0;
//! ```

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Exit, Expr, Scev, Sign};
use kjit_midend::ir::{Function, Type, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::loop_form::{Form, Shape};

use super::counters::{can_count, expand_variable, fits, leave_when_equal, next_value};
use super::expand::Expander;
use super::legalize::Legalizer;
use super::log::{Event, note};
use super::users::{Users, Variable};
use crate::TunedContext;

enum Counter {
    Existing(Value),
    New { start: Expr, step: Expr },
}

struct Plan {
    shape: Shape,
    exit: Exit,
    counter: Counter,
    end: Expr,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let mut scev = form.scev(function);
    let hot = form.innermost_loops().filter(|&id| !function[form.shape(id).header].is_fallback);
    let plans: Vec<Plan> = hot.filter_map(|id| plan(&mut scev, &form, id, context)).collect();
    let exprs = scev.exprs;
    for &Plan { shape, ref exit, ref counter, end } in &plans {
        note(context, function, shape.header, || Event::Remark("its exit test is replaced".into()));
        let param = match *counter {
            Counter::Existing(param) => param,
            Counter::New { start, step } => expand_variable(function, &exprs, shape, start, step),
        };
        let tested =
            if exit.from == shape.latch { next_value(function, shape, param) } else { param };
        let end = Expander::at_end(function, shape.preheader, &exprs).value(end);
        leave_when_equal(function, exit.from, exit.edge, tested, end);
    }
    form.changed | (!plans.is_empty()).into()
}

fn plan(scev: &mut Scev, form: &Form, id: Loop, context: &TunedContext) -> Option<Plan> {
    let (function, shape) = (scev.function, form.shape(id));
    let users = Users::of(scev, form, id);
    let is_needed = |variable: &&Variable| {
        variable.is_otherwise_used || variable.leaves_loop || !variable.addresses.is_empty()
    };
    let idle = users
        .variables
        .iter()
        .find(|variable| !is_needed(variable) && variable.tests.len() == 1)?;
    let needed = || {
        users
            .variables
            .iter()
            .filter(is_needed)
            .filter(|variable| function.ty(variable.param) <= function.word)
    };
    if needed().next().is_none() && function.word == Type::I64 {
        return None;
    }
    let exits = scev.exits(id);
    let exit = exits
        .iter()
        .find(|exit| function[exit.from].terminator.operand() == Some(idle.tests[0]))?;
    let (count, entry) = (scev.exit_count(id, exit)?, scev.at_start(shape.header));
    // At the latch the test follows the increment.
    let ahead = i128::from(exit.from == shape.latch);

    let is_native = |variable: &&Variable| function.ty(variable.param) >= Type::I32;
    let mut legalizer = Legalizer::new(scev, id, context);
    // `!=` stops on the right trip only if the variable takes no value twice before it.
    if let Some(variable) =
        needed().filter(is_native).find(|variable| can_count(scev, variable, count, entry))
    {
        let last = scev.exprs.evaluate(&[variable.start, variable.step], count);
        let end =
            scev.exprs.sum(scev.exprs.width(last), 0, [(last, 1), (variable.step, ahead as u128)]);
        let end = legalizer.cheap(scev, end)?;
        return Some(Plan {
            shape,
            exit: exit.clone(),
            counter: Counter::Existing(variable.param),
            end,
        });
    }

    let is_word = function.ty(idle.param) == function.word;
    let has_constant_bound =
        function[idle.tests[0]].args.iter().any(|&arg| function.constant(arg).is_some());
    let counts_down = scev.exprs.as_signed(idle.step).is_some_and(|step| step < 0);
    if function.word == Type::I64 || (is_word && has_constant_bound && counts_down) {
        return None;
    }
    let (end, step) = (scev.exprs.constant(32, 0), scev.exprs.constant(32, u128::MAX));
    let trips = scev.exprs.resize(count, 32, Sign::Unsigned);
    // For 2^32 trips this wraps to zero, from which counting down still takes that many.
    let start = scev.exprs.offset(trips, ahead);
    let start = legalizer.cheap(scev, start).filter(|_| fits(scev, count, 32, entry))?;
    Some(Plan { shape, exit: exit.clone(), counter: Counter::New { start, step }, end })
}
