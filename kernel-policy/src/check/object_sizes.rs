//! Answers the `__builtin_object_size` that the frontend left, once inlining has shown the object.
//!
//! ```text
//! char name[8]; size = __builtin_object_size(name + 2);    =>    size = 6;
//! ```
//!
//! For a member the answer is the rest of the whole variable, which is never too small.

use kjit_midend::analysis::Address;
use kjit_midend::ir::{Function, Linkage, Op, Replacements, Value};
use kjit_midend::transform::{Changed, PassContext};

/// `unknown` is the answer where the object is not plain. Without one, the question stays.
pub fn run(function: &mut Function, context: &PassContext, unknown: Option<u64>) -> Changed {
    let answer = |inst: Value| {
        let callee = &context.symbols[function.direct_callee(inst)?];
        (&*callee.name == "__builtin_object_size").then_some(())?;
        Some((inst, bytes_after(function, context, function[inst].args[1]).or(unknown)?))
    };
    let answers: Vec<_> = function.insts().filter_map(answer).collect();
    if answers.is_empty() {
        return Changed::No;
    }
    let mut replacements = Replacements::default();
    for (inst, size) in answers {
        replacements.insert(inst, function.bits(function.word, size.into()));
    }
    replacements.apply(function);
    for &block in &function.layout {
        function.blocks[block].insts.retain(|&inst| replacements.resolve(inst) == inst);
    }
    Changed::Yes
}

fn bytes_after(function: &Function, context: &PassContext, pointer: Value) -> Option<u64> {
    let Address { base, offset } = Address::of(function, pointer);
    let size = match function[base].op {
        Op::SlotAddr(slot) => function.slots[slot].size.into(),
        Op::SymbolAddr(symbol) if context.symbols[symbol].linkage != Linkage::Weak => {
            context.symbols[symbol].data()?.size
        }
        _ => return None,
    };
    size.checked_sub(offset.try_into().ok()?).filter(|&rest| rest > 0)
}
