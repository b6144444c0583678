//! Replaces a narrow counter that is extended on every trip with one counter of the wider type.
//!
//! The type is the widest native one that it is extended to. The counter is signed if any extension
//! to that type is, which no order of its uses can change.
//!
//! ```text
//! for (int i = 0; i < n; i++) a[i] = 0;    =>    for (long i = 0; i < (long)n; i++) a[i] = 0;
//! ```

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Expr, Exprs, Scev, Sign};
use kjit_midend::ir::{BinaryOp, Block, Builder, CastOp, Function, Op, Replacements, Type, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::loop_form::{Form, Shape};

use super::counters::{expand_variable, insert_before};
use super::expand::Expander;
use super::legalize::Legalizer;
use super::log::{Event, note};
use super::users::{Users, Variable};
use crate::TunedContext;

/// The most uses of one counter that are rewritten.
const MAX_USES: usize = 64;

/// `factor * wide + offset`
#[derive(Clone, Copy)]
struct Multiple {
    factor: u128,
    offset: Expr,
}

struct Plan {
    shape: Shape,
    narrow: Value,
    sign: Sign,
    start: Expr,
    step: Expr,
    extensions: Vec<(Value, Block, Multiple)>,
    /// A comparison, and both of its sides when extended.
    tests: Vec<(Value, Block, [Multiple; 2])>,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let mut scev = form.scev(function);
    let mut plans = Vec::new();
    for id in form.outer_first().filter(|&id| !function[form.shape(id).header].is_fallback) {
        if function[form.shape(id).header]
            .params
            .iter()
            .any(|&param| function.ty(param) < function.word)
        {
            let users = Users::of(&mut scev, &form, id);
            plans.extend(
                users
                    .variables
                    .iter()
                    .filter_map(|variable| plan(&mut scev, &form, id, variable, context)),
            );
        }
    }
    let exprs = scev.exprs;
    let mut replacements = Replacements::default();
    for plan in &plans {
        note(context, function, plan.shape.header, || Event::Widened(plan.sign));
        widen(function, &exprs, plan, &mut replacements);
    }
    replacements.apply(function);
    form.changed | (!plans.is_empty()).into()
}

fn plan(
    scev: &mut Scev,
    form: &Form,
    id: Loop,
    variable: &Variable,
    context: &TunedContext,
) -> Option<Plan> {
    let (function, shape) = (scev.function, form.shape(id));
    let is_wider = |&ty: &Type| function.ty(variable.param) < ty && ty <= function.word;
    let wide = variable.extensions.iter().map(|&inst| function.ty(inst)).filter(is_wider).max()?;
    let widest = || variable.extensions.iter().copied().filter(|&inst| function.ty(inst) == wide);
    let wanted = if widest().any(|inst| function[inst].op == Op::Cast(CastOp::SExt)) {
        Sign::Signed
    } else {
        Sign::Unsigned
    };
    // The wide counter would run on where the narrow one wraps, so that must never happen.
    let sign = [wanted, wanted.other()]
        .into_iter()
        .find(|&sign| scev.never_wraps(variable.param, sign))?;

    let mut legalizer = Legalizer::new(scev, id, context);
    let extend = |scev: &mut Scev, value: Value, sign: Sign, block: Block| {
        let narrow = scev.symbolic_at(value, block);
        let extended = scev.exprs.resize(narrow, wide.bits(), sign);
        let evolution = scev.evolution_in(extended, id, block);
        scev.exprs.as_affine(evolution, id)
    };
    let (start, step) = extend(scev, variable.param, sign, shape.header)?;
    let legal = [legalizer.cheap(scev, start)?, legalizer.cheap(scev, step)?];
    let mut multiple = |scev: &mut Scev, value, sign, block| {
        let (first, stride) = extend(scev, value, sign, block)?;
        // {first, +, stride} is factor * {start, +, step} + (first - factor * start).
        let factor = ratio(&scev.exprs, stride, step)? as u128;
        let offset = scev.exprs.sum(wide.bits(), 0, [(first, 1), (start, factor.wrapping_neg())]);
        Some(Multiple { factor, offset: legalizer.cheap(scev, offset)? })
    };

    let mut plan = Plan {
        shape,
        narrow: variable.param,
        sign,
        start: legal[0],
        step: legal[1],
        extensions: vec![],
        tests: vec![],
    };
    for inst in widest().take(MAX_USES) {
        let block = scev.block_of(inst)?;
        plan.extensions
            .extend(multiple(scev, inst, sign, block).map(|multiple| (inst, block, multiple)));
    }
    for &test in variable
        .tests
        .iter()
        .filter(|&&test| function.ty(function[test].args[0]) < wide)
        .take(MAX_USES)
    {
        // Extending both sides with their signs keeps either order; with zeros, only the unsigned
        // one.
        let is_signed = matches!(function[test].op, Op::Compare(cond) if cond.is_signed());
        let (sign, block) = (if is_signed { Sign::Signed } else { sign }, scev.block_of(test)?);
        if let [Some(left), Some(right)] =
            [0, 1].map(|side| multiple(scev, function[test].args[side], sign, block))
        {
            plan.tests.push((test, block, [left, right]));
        }
    }
    (!plan.extensions.is_empty()).then_some(plan)
}

/// The constant by which one step is a multiple of another.
pub fn ratio(exprs: &Exprs, step: Expr, unit: Expr) -> Option<i128> {
    match (exprs.as_signed(step), exprs.as_signed(unit)) {
        (Some(0), _) => Some(0),
        (Some(step), Some(unit)) => (step.checked_rem(unit) == Some(0)).then(|| step / unit),
        _ => (step == unit).then_some(1),
    }
}

fn widen(function: &mut Function, exprs: &Exprs, plan: &Plan, replacements: &mut Replacements) {
    let wide = expand_variable(function, exprs, plan.shape, plan.start, plan.step);
    let emit = |function: &mut Function, inst: Value, block: Block, Multiple { factor, offset }| {
        let offset = Expander::at_end(function, plan.shape.preheader, exprs).value(offset);
        insert_before(function, block, inst, |builder| {
            if factor == 0 {
                return offset;
            }
            let scaled = builder.scale(wide, factor);
            if builder.function.constant(offset) == Some(0) {
                scaled
            } else {
                builder.binary(BinaryOp::Add, scaled, offset)
            }
        })
    };
    for &(inst, block, multiple) in &plan.extensions {
        replacements.insert(inst, emit(function, inst, block, multiple));
    }
    for &(test, block, sides) in &plan.tests {
        function[test].args =
            sides.into_iter().map(|side| emit(function, test, block, side)).collect();
    }
    // Every other use gets the wide counter's low bits, and the narrow one dies.
    let (mut low_part, ty, loc) =
        (Vec::new(), function.ty(plan.narrow), function[plan.shape.header].terminator_loc);
    replacements.insert(
        plan.narrow,
        Builder::into_list(function, &mut low_part, loc).cast(CastOp::Trunc, wide, ty),
    );
    function[plan.shape.header].insts.splice(0..0, low_part);
    if let Some(name) = function.names.get(&plan.narrow).cloned() {
        function.names.insert(wide, name);
    }
}
