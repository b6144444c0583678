//! Adds induction variables to a loop, and stops a loop by one of them.

use kjit_midend::analysis::scev::{Context, Expr, Exprs, Range, Scev, Sign};
use kjit_midend::ir::{BinaryOp, Block, Builder, Cond, Function, Terminator, Value};
use kjit_midend::transform::loop_form::Shape;

use super::expand::Expander;
use super::users::Variable;

/// Adds a parameter to the header, whose increment is the last instruction of the latch.
pub fn add_variable(function: &mut Function, shape: Shape, start: Value, step: Value) -> Value {
    let param = function.add_param(shape.header, function.ty(start));
    let loc = function[shape.latch].terminator_loc;
    let next = Builder::at_end(function, shape.latch, loc).binary(BinaryOp::Add, param, step);
    shape.entry(function).args.push(start);
    shape.backedge_mut(function).args.push(next);
    param
}

/// The same, from legal expressions.
pub fn expand_variable(
    function: &mut Function,
    exprs: &Exprs,
    shape: Shape,
    start: Expr,
    step: Expr,
) -> Value {
    let mut expander = Expander::at_end(function, shape.preheader, exprs);
    let (start, step) = (expander.value(start), expander.value(step));
    add_variable(function, shape, start, step)
}

/// What the backedge passes to a parameter of the header.
pub fn next_value(function: &Function, shape: Shape, param: Value) -> Value {
    let index = function[shape.header].params.iter().position(|&other| other == param);
    shape.backedge(function).args[index.expect("a parameter of the header")]
}

/// Whether the variable has another value on each of the trips up to `count`, so that `!=` can tell
/// them apart.
pub fn can_count(scev: &mut Scev, variable: &Variable, count: Expr, entry: Context) -> bool {
    let Some(step) = scev.exprs.as_constant(variable.step).filter(|&step| step != 0) else {
        return false;
    };
    // A step with z low zeros comes back to its start after 2^(width - z) trips.
    fits(scev, count, scev.exprs.width(variable.step) - step.trailing_zeros(), entry)
}

pub fn fits(scev: &mut Scev, count: Expr, bits: u32, entry: Context) -> bool {
    scev.exprs.width(count) <= bits
        || scev.range(count, Sign::Unsigned, entry).is_within(Range::full(bits, Sign::Unsigned))
}

/// Makes a block's branch leave, by the edge `exit`, when two values are equal.
pub fn leave_when_equal(
    function: &mut Function,
    block: Block,
    exit: usize,
    left: Value,
    right: Value,
) {
    let loc = function[block].terminator_loc;
    let test = Builder::at_end(function, block, loc).compare(
        if exit == 0 { Cond::Eq } else { Cond::Ne },
        left,
        right,
    );
    if let Terminator::Branch { condition, .. } = &mut function[block].terminator {
        *condition = test;
    }
}

/// Puts the instructions that `build` makes before another one, and returns its result.
pub fn insert_before(
    function: &mut Function,
    block: Block,
    inst: Value,
    build: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    let (mut list, loc) = (Vec::new(), function[inst].loc);
    let result = build(&mut Builder::into_list(function, &mut list, loc));
    let at = function[block]
        .insts
        .iter()
        .position(|&other| other == inst)
        .expect("an instruction of the block");
    function[block].insts.splice(at..at, list);
    result
}
