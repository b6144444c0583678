//! The combiner, with the rules that only make code faster.

mod division;
mod idioms;
mod select;

use kjit_midend::analysis::Shape;
use kjit_midend::ir::{Function, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::combine::{Combiner, run_with};

use crate::TunedContext;

pub fn combine(function: &mut Function, context: &TunedContext) -> Changed {
    run_with(function, context, &|combiner, inst| always(combiner, context, inst))
}

/// Also picks the forms that run fastest, some of which hide a value's evolution from the loop
/// passes.
pub fn idioms(function: &mut Function, context: &TunedContext) -> Changed {
    run_with(function, context, &|combiner, inst| {
        always(combiner, context, inst).or_else(|| idioms::find_idiom(combiner, inst))
    })
}

fn always(combiner: &mut Combiner, context: &TunedContext, inst: Value) -> Option<Value> {
    match combiner.shape(inst) {
        Shape::Binary(op, dividend, divisor) if op.is_division() => {
            division::simplify_division(combiner, context, op, dividend, divisor)
        }
        Shape::Select(condition, if_true, if_false) => {
            select::narrow_extreme(combiner, condition, [if_true, if_false])
                .or_else(|| select::join_range(combiner, condition, [if_true, if_false]))
                .or_else(|| select::clamp(combiner, condition, [if_true, if_false]))
        }
        _ => None,
    }
}
