//! Gives the kernel's inline assembly a meaning, so that its code can run on a host. `check` never
//! comes here.
//!
//! An `asm` is translated instruction by instruction into IR, so a new kernel that rewords a
//! primitive still works. What has no meaning on a host (a control register, a port) stays an
//! `asm`, and is an error when it is reached. Everything runs on one CPU that is never interrupted,
//! so atomic instructions are plain ones.

mod accessors;
mod arithmetic;
mod arm;
mod lifter;
mod runtime;
mod statements;
mod tables;
mod x86;

use std::sync::Arc;

use kjit_midend::ir::{Block, Edge, Function, Module, Op, Replacements, Terminator, Value};
use kjit_midend::target::Target;
use lifter::Lifter;
pub use runtime::Hook;
use runtime::Imports;

/// Rewrites freshly lowered IR. The result may call the `Hook`s, which the runtime has to supply.
pub fn translate(module: &mut Module) {
    let has_jiffies = module.symbols.values().any(|symbol| symbol.name.starts_with("jiffies"));
    let mut imports = Imports::new(&mut module.symbols);
    for function in module.bodies.values_mut().flatten() {
        if has_jiffies {
            accessors::replace_reads_of_jiffies(function, &mut imports);
        }
        if !accessors::replace(function, &mut imports) {
            translate_statements(function, module.target, &mut imports);
        }
    }
}

fn translate_statements(function: &mut Function, target: Target, imports: &mut Imports) {
    let mut outputs = Replacements::default();
    for block in function.layout.clone() {
        // From the end, so that splitting the block moves each instruction once.
        for index in (0..function[block].insts.len()).rev() {
            let inst = function[block].insts[index];
            if matches!(&function[inst].op, Op::Asm(asm) if !asm.is_empty()) {
                translate_statement(function, (block, index), target, imports, &mut outputs);
            }
        }
    }
    outputs.apply(function);
}

/// Builds the translation in new blocks, and links them in only if all of it succeeded.
fn translate_statement(
    function: &mut Function,
    (block, index): (Block, usize),
    target: Target,
    imports: &mut Imports,
    outputs: &mut Replacements,
) {
    let inst = function[block].insts[index];
    let Op::Asm(asm) = &function[inst].op else { return };
    let (asm, blocks_before) = (Arc::clone(asm), function.layout.len());
    let is_output = |function: &Function, value: Value| {
        matches!(function[value].op, Op::AsmOutput(_)) && function[value].args[0] == inst
    };
    let read: Vec<Value> = function[block].insts[index..]
        .iter()
        .copied()
        .filter(|&value| is_output(function, value))
        .collect();

    let mut lifter = Lifter::new(function, imports, &asm, inst);
    let first = lifter.block;
    let results = if target.back_end.is_arm() {
        lifter.translate::<arm::Arm>(&read, tables::translate::<arm::Arm>)
    } else {
        lifter.translate::<x86::X86>(&read, tables::translate::<x86::X86>)
    };
    let last = lifter.block;
    let Some(results) = results else { return function.layout.truncate(blocks_before) };

    read.into_iter().zip(results).for_each(|(output, result)| outputs.insert(output, result));
    let mut rest = function[block].insts.split_off(index);
    rest.retain(|&value| value != inst && !is_output(function, value));
    function[last].insts.extend(rest);
    function[last].terminator =
        std::mem::replace(&mut function[block].terminator, Terminator::Jump(Edge::to(first)));
    function[last].terminator_loc = function[block].terminator_loc;
}
