//! Removes instructions and block parameters that nothing observable depends on, cycles of them
//! included.
//!
//! Control flow is taken to be live, so no loop goes, endless or not.

use cranelift_entity::EntitySet;

use super::edit::{remove_unreachable_blocks, retain_params};
use super::{Changed, PassContext};
use crate::analysis::Incoming;
use crate::ir::{Function, Op, Symbols, Value};

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    let flow = context.flow(function);
    let mut changed = remove_unreachable_blocks(function, &flow.cfg);
    let live = live_values(function, context.symbols);
    for &block in &function.layout {
        let insts = &mut function.blocks[block].insts;
        let before = insts.len();
        insts.retain(|&inst| live.contains(inst));
        changed |= (insts.len() != before).into();
    }
    changed | retain_params(function, |param| live.contains(param))
}

fn live_values(function: &Function, symbols: &Symbols) -> EntitySet<Value> {
    let incoming = Incoming::new(function);
    let mut live = EntitySet::with_capacity(function.values.len());
    let mut work = Vec::with_capacity(64);
    for &block in &function.layout {
        work.extend(
            function[block].insts.iter().filter(|&&inst| is_observable(function, symbols, inst)),
        );
        work.extend(function[block].terminator.operand());
        while let Some(value) = work.pop() {
            if live.insert(value) {
                match function[value].op {
                    Op::Param => work.extend(incoming.of(value)),
                    _ => {
                        work.extend(function[value].args.iter().filter(|&&arg| !live.contains(arg)))
                    }
                }
            }
        }
    }
    live
}

/// An unused division goes although it might have trapped, as it does with gcc.
fn is_observable(function: &Function, symbols: &Symbols, inst: Value) -> bool {
    match (&function[inst].op, function.direct_callee(inst)) {
        (Op::Call(signature), Some(callee)) => {
            let attributes = symbols[callee].attributes();
            !attributes.no_writes || attributes.noreturn || signature.returns_aggregate()
        }
        (op, _) => op.has_side_effects(),
    }
}
