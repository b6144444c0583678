//! Replaces instructions with the sequences that do their work.

use crate::ir::{Builder, Function, Replacements, Value};
use crate::transform::Changed;

/// Takes out each instruction for which `find` has a plan. `expand` builds in its place, and gives
/// the value that stands for it.
pub fn expand_insts<Plan>(
    function: &mut Function,
    find: impl Fn(&Function, Value) -> Option<Plan>,
    expand: impl Fn(&mut Builder, Value, Plan) -> Value,
) -> Changed {
    let mut results = Replacements::default();
    for block in function.layout.clone() {
        if !function[block].insts.iter().any(|&inst| find(function, inst).is_some()) {
            continue;
        }
        for inst in std::mem::take(&mut function[block].insts) {
            match find(function, inst) {
                Some(plan) => {
                    let mut builder = Builder::at_end(function, block, function[inst].loc);
                    results.insert(inst, expand(&mut builder, inst, plan));
                }
                None => function[block].insts.push(inst),
            }
        }
    }
    results.apply(function);
    (!results.is_empty()).into()
}
