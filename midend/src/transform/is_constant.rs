//! Answers "no" to every `__builtin_constant_p` that inlining and folding have not answered.

use super::{Changed, PassContext};
use crate::ir::{Function, Op, Replacements, Type, Value};

pub fn run(function: &mut Function, _: &PassContext) -> Changed {
    let tests: Vec<Value> =
        function.insts().filter(|&inst| function[inst].op == Op::IsConstant).collect();
    let mut answers = Replacements::default();
    for &test in &tests {
        let known = function.constant(function[test].args[0]).is_some();
        answers.insert(test, function.bits(Type::I1, known.into()));
    }
    if answers.is_empty() {
        return Changed::No;
    }
    answers.apply(function);
    for &block in &function.layout {
        function.blocks[block].insts.retain(|&inst| answers.resolve(inst) == inst);
    }
    Changed::Yes
}
