//! The optimisations that gcc and clang both perform. The list is the check's own: tuning kjit
//! never changes a verdict.

use std::sync::Arc;

use kjit_midend::ir::{self, Asm, AsmOperand, Builder, Function, Module, Op, Symbol, Type};
use kjit_midend::transform::licm::{self, Liberties};
use kjit_midend::transform::{
    Changed, Options, Pass, PassContext, PassError, inline, pass, run_passes, unroll,
};

use super::{object_sizes, unused};
use crate::compilers::{Inlining, Pipeline};

/// The first passes, which need a function's callees and nothing else of the module.
const LOCAL_PASSES: &str = "
    resolve-aliases hide-variables
    promote combine simplify-cfg inline promote combine object-sizes combine simplify-cfg keep-asm
    memory constants combine dead-code simplify-cfg";

/// `__builtin_constant_p` is decided before jumps are threaded, which would make a value constant
/// on one path only.
const LATER_PASSES: &str = "
    remove-unused constant-statics constant-arguments
    combine simplify-cfg inline promote memory constants combine object-sizes dead-code simplify-cfg
    remove-unused constant-statics constant-arguments
    constants combine unroll decide-object-sizes combine decide-is-constant combine simplify-cfg thread-jumps
    memory constants combine dead-code simplify-cfg
    remove-unused";

/// The most trips, and instructions in all their copies, of a loop that both compilers unroll.
const UNROLLED_TRIPS: u128 = 16;
const UNROLLED_SIZE: u128 = 200;

/// Leaves the code that a build would still have when it comes to choose instructions.
pub fn simplify(module: &mut Module, pipeline: Pipeline, verify: bool) -> Result<(), PassError> {
    begin(module, &|_| true, pipeline, verify)?;
    finish(module, pipeline, verify)
}

/// The first part of `simplify`, for some functions. Their callees are among them or have had it.
pub fn begin(
    module: &mut Module,
    is_chosen: &dyn Fn(Symbol) -> bool,
    pipeline: Pipeline,
    verify: bool,
) -> Result<(), PassError> {
    let options = Options { only: Some(is_chosen), verify, ..Options::default() };
    run(module, LOCAL_PASSES, pipeline, &options)
}

/// The rest of `simplify`.
pub fn finish(module: &mut Module, pipeline: Pipeline, verify: bool) -> Result<(), PassError> {
    let options = Options { verify, ..Options::default() };
    run(module, LATER_PASSES, pipeline, &options)?;
    if pipeline.tracks_variables {
        unused::cut(module);
    }
    run(module, "dead-code", pipeline, &options)
}

/// `simplify`, short of the steps in which a compiler may choose otherwise than kjit: the loops stay,
/// and so does each question about a value that has not been answered.
pub fn simplify_without_guessing(
    module: &mut Module,
    pipeline: Pipeline,
    verify: bool,
) -> Result<(), PassError> {
    begin(module, &|_| true, pipeline, verify)?;
    let sure = LATER_PASSES.split("unroll").next().unwrap_or(LATER_PASSES);
    run(module, sure, pipeline, &Options { verify, ..Options::default() })
}

/// Gives the loops of these functions, which are in order, the form in which clang sees their
/// counters.
pub fn expose_counters(
    module: &mut Module,
    functions: &[Symbol],
    pipeline: Pipeline,
    verify: bool,
) -> Result<(), PassError> {
    let is_chosen = |symbol| functions.binary_search(&symbol).is_ok();
    let options = Options { only: Some(&is_chosen), verify, ..Options::default() };
    let names = "tail-calls simplify-cfg licm keep-in-registers promote licm combine dead-code";
    run(module, names, pipeline, &options)
}

/// Runs those of the passes that the pipeline has.
fn run(
    module: &mut Module,
    names: &str,
    pipeline: Pipeline,
    options: &Options,
) -> Result<(), PassError> {
    let is_wanted = |&name: &&str| match name {
        "hide-variables" => !pipeline.tracks_variables,
        "constant-statics" | "thread-jumps" => pipeline.tracks_variables,
        "constant-arguments" => pipeline.passes_constants,
        "unroll" => pipeline.unrolls,
        "tail-calls" => pipeline.loops_tail_calls,
        _ => true,
    };
    let make = |name| match name {
        "hide-variables" => Ok(Pass::new("hide-variables", move |function, _| {
            hide_variables(function, pipeline.tracks_constants)
        })),
        "inline" => Ok(Pass::new("inline", move |function, context| {
            inline::run(function, context, |site| inline_limit(site, pipeline.inlining))
        })),
        "object-sizes" => Ok(Pass::new("object-sizes", |function, context| {
            object_sizes::run(function, context, None)
        })),
        "decide-object-sizes" => Ok(Pass::new("decide-object-sizes", |function, context| {
            object_sizes::run(function, context, Some(u64::MAX))
        })),
        "keep-asm" => Ok(Pass::new("keep-asm", keep_asm_in_loops)),
        "unroll" => Ok(Pass::new("unroll", unroll_short_loops)),
        // The result is only analysed, so it may store on paths that did not.
        "keep-in-registers" => Ok(Pass::new("keep-in-registers", |function, context| {
            licm::run_with(function, context, Liberties { invents_stores: true, ..Liberties::NONE })
        })),
        _ => pass(name),
    };
    let passes = names.split_whitespace().filter(is_wanted).map(make);
    run_passes(module, &passes.collect::<Result<Vec<_>, _>>()?, options).map(drop)
}

/// How large a body gcc and clang would both copy to a call.
fn inline_limit(site: &inline::Site, inlining: Inlining) -> usize {
    match inlining {
        Inlining::Forced => 0,
        _ if site.is_hinted && !site.is_only_call => 400,
        Inlining::Declared if !site.is_hinted => 0,
        _ if site.is_only_call => 2000,
        _ => 24 + 12 * site.constants,
    }
}

fn unroll_short_loops(function: &mut Function, context: &PassContext) -> Changed {
    unroll::run(function, context, |_, _, plan| {
        plan.backedges <= UNROLLED_TRIPS && plan.backedges * plan.size as u128 <= UNROLLED_SIZE
    })
}

/// Clang does not assume that an `asm` returns, so one keeps its loop although nothing uses it.
fn keep_asm_in_loops(function: &mut Function, context: &PassContext) -> Changed {
    let is_removable =
        |inst: ir::Value| matches!(&function[inst].op, Op::Asm(asm) if !asm.volatile);
    if !function.insts().any(is_removable) {
        return Changed::No;
    }
    let (flow, mut changed) = (context.flow(function), Changed::No);
    for &block in flow.cfg.order().iter().filter(|&&at| flow.loops().innermost(at).is_some()) {
        for &inst in &function.blocks[block].insts {
            if let Op::Asm(asm) = &mut function.values[inst].op {
                Arc::make_mut(asm).volatile = true;
                changed = Changed::Yes;
            }
        }
    }
    changed
}

/// Passes each value that is assigned to a variable through an `asm`, as `-O0` passes it through
/// memory. What is folded within one expression still is.
///
/// ```text
/// store unit, 8    =>    store unit, asm(8)
/// ```
fn hide_variables(function: &mut Function, spares_constants: bool) -> Changed {
    for block in function.layout.clone() {
        for inst in std::mem::take(&mut function[block].insts) {
            let ir::ValueData { op, args, loc, .. } = function[inst].clone();
            let is_named = |slot| function.slots[slot].name.is_some();
            if matches!(op, Op::Store(_))
                && matches!(function[args[0]].op, Op::SlotAddr(slot) if is_named(slot))
                && !(spares_constants && function.constant(args[1]).is_some())
            {
                let ty = function.ty(args[1]);
                let output =
                    AsmOperand { constraint: "+r".into(), bytes: ty.bytes(), ..Default::default() };
                let (template, outputs) = ("kept".into(), vec![output]);
                let asm = Arc::new(Asm { template, outputs, volatile: true, ..Asm::default() });
                let mut builder = Builder::at_end(function, block, loc);
                let asm = builder.emit(Op::Asm(asm), Type::Void, &[args[1]]);
                let hidden = builder.emit(Op::AsmOutput(0), ty, &[asm]);
                function[inst].args[1] = hidden;
            }
            function[block].insts.push(inst);
        }
    }
    Changed::Yes
}
