//! Simplifies the users of induction variables with what is known of their ranges, and merges equal
//! variables.
//!
//! ```text
//! for (i = 0; i < 8; i++) if (i < 10) f(i % 16);    =>    for (i = 0; i < 8; i++) f(i);
//! ```

use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Scev, Test};
use kjit_midend::ir::{BinaryOp, Block, Cond, Function, Op, Replacements, Type, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::loop_form::Form;

use super::users::Users;
use crate::TunedContext;

enum Rewrite {
    Is(Value),
    Outcome(bool),
    Becomes(BinaryOp),
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let mut scev = form.scev(function);
    let mut rewrites = Vec::new();
    for id in form.outer_first() {
        plan(&mut scev, &form, id, &mut rewrites);
    }
    let changed = form.changed | (!rewrites.is_empty()).into();
    let mut replacements = Replacements::default();
    for (value, rewrite) in rewrites {
        match rewrite {
            Rewrite::Is(other) => replacements.insert(value, other),
            Rewrite::Outcome(holds) => {
                replacements.insert(value, function.bits(Type::I1, holds.into()))
            }
            Rewrite::Becomes(op) => function[value].op = Op::Binary(op),
        }
    }
    replacements.apply(function);
    changed
}

fn plan(scev: &mut Scev, form: &Form, id: Loop, rewrites: &mut Vec<(Value, Rewrite)>) {
    let (function, users) = (scev.function, Users::of(scev, form, id));
    let mut firsts = rustc_hash::FxHashMap::default();
    for variable in &users.variables {
        let first = *firsts.entry((variable.start, variable.step)).or_insert(variable.param);
        rewrites.extend((first != variable.param).then_some((variable.param, Rewrite::Is(first))));
    }
    // The test at the top or the bottom is what the ranges come from, so it is never worth a proof.
    let shape = form.shape(id);
    let own_test =
        function[shape.latch].terminator.operand().or(function[shape.header].terminator.operand());
    for &block in form.blocks(id) {
        for &inst in function[block].insts.iter().filter(|&&inst| Some(inst) != own_test) {
            let args = &function[inst].args;
            let is_known =
                |&arg: &Value| users.variable_of(arg).is_some() || !scev.is_defined_in(arg, id);
            if args.iter().any(|&arg| users.variable_of(arg).is_some()) && args.iter().all(is_known)
            {
                rewrites.extend(simplify(scev, inst, block).map(|rewrite| (inst, rewrite)));
            }
        }
    }
}

fn simplify(scev: &mut Scev, inst: Value, block: Block) -> Option<Rewrite> {
    use BinaryOp::*;
    let data = &scev.function[inst];
    if !matches!(
        data.op,
        Op::Compare(_) | Op::Binary(SDiv | SRem | URem | UMin | UMax | SMin | SMax)
    ) {
        return None;
    }
    let facts = scev.at_start(block);
    let [left, right] = [0, 1].map(|index| scev.symbolic_at(data.args[index], block));
    let zero = scev.exprs.like(left, 0);
    let mut winner = |cond| {
        Some(Rewrite::Is(
            data.args[usize::from(!scev.outcome(Test::new(cond, left, right), facts)?)],
        ))
    };
    match data.op {
        Op::Binary(UMin) => winner(Cond::Ule),
        Op::Binary(UMax) => winner(Cond::Uge),
        Op::Binary(SMin) => winner(Cond::Sle),
        Op::Binary(SMax) => winner(Cond::Sge),
        Op::Compare(cond) => {
            scev.outcome(Test::new(cond, left, right), facts).map(Rewrite::Outcome)
        }
        Op::Binary(URem) => scev
            .proves(Test::new(Cond::Ult, left, right), facts)
            .then_some(Rewrite::Is(data.args[0])),
        // Only by a constant, so that no other helper comes to be needed.
        Op::Binary(op) => {
            scev.exprs.as_signed(right).filter(|&divisor| divisor > 0)?;
            let unsigned = if op == SDiv { UDiv } else { URem };
            scev.proves(Test::new(Cond::Sge, left, zero), facts)
                .then_some(Rewrite::Becomes(unsigned))
        }
        _ => None,
    }
}
