//! Inlines and folds a module as far as can be done while every access of the source still happens.
//!
//! Kernel code needs its constants folded through inline functions, and checks would make those too
//! large to inline. So this comes first, and the rest of the optimiser after the checks.

use kjit_midend::analysis::Address;
use kjit_midend::ir::{BinaryOp, Block, Function, Module, Op, Pos, Terminator, Value};
use kjit_midend::transform::{
    self, Changed, Pass, PassContext, PassError, combine, dead_code, inline, promote, simplify_cfg,
    unroll,
};

/// The first `dead-code` drops only what the source discards, as in `(void)*p`.
const PASSES: &str = "
    resolve-aliases remove-unused dead-code object-sizes promote combine simplify-cfg
    inline combine dead-values promote combine simplify-cfg
    inline promote combine dead-values simplify-cfg unroll
    remove-unused constant-statics constant-arguments
    constants combine decide-is-constant combine dead-values simplify-cfg promote remove-unused";

pub fn run(module: &mut Module, inlines: bool) -> Result<(), PassError> {
    let pass = |name| match name {
        "inline" if inlines => Ok(Pass::new("inline", inline_calls)),
        "inline" => transform::pass("inline-always"),
        "unroll" => Ok(Pass::new("unroll", unroll_over_locals)),
        "dead-values" => Ok(Pass::new("dead-values", remove_dead_values)),
        _ => transform::pass(name),
    };
    let passes = PASSES.split_whitespace().map(pass).collect::<Result<Vec<_>, _>>()?;
    transform::run_passes(module, &passes, &transform::Options::default()).map(drop)
}

/// The limits are somewhat above the optimiser's, since the frontend's checks take room.
fn inline_calls(function: &mut Function, context: &PassContext) -> Changed {
    let has_locals = |callee| context.module.body(callee).is_some_and(|f| !f.slots.is_empty());
    let lets_one_out = |callee| context.module.body(callee).is_some_and(stores_address_of_local);
    inline::run(function, context, |site| match () {
        _ if site.tests_constants && site.constants > 0 => 600,
        // Its locals would outlive its return, and a later use of them go unseen.
        _ if !site.is_hinted && has_locals(site.callee) => 0,
        _ if lets_one_out(site.callee) => 0,
        _ if site.is_only_call => 800,
        _ if site.is_cold => 8 + 2 * site.constants,
        _ => {
            let base = if site.is_hinted { 100 } else { 30 };
            (base + 12 * site.constants + 60 * site.callbacks) * if site.is_in_loop { 2 } else { 1 }
        }
    })
}

fn stores_address_of_local(function: &Function) -> bool {
    let is_local =
        |value| matches!(function[Address::of(function, value).base].op, Op::SlotAddr(_));
    let returns = |&block: &Block| matches!(function[block].terminator, Terminator::Return(Some(it)) if is_local(it));
    let stores =
        |inst: Value| matches!(function[inst].op, Op::Store(_)) && is_local(function[inst].args[1]);
    !function.slots.is_empty()
        && (function.layout.iter().any(returns) || function.insts().any(stores))
}

/// A short loop over a small local array becomes accesses at fixed places, which need no check.
fn unroll_over_locals(function: &mut Function, context: &PassContext) -> Changed {
    const LARGEST_ARRAY: u32 = 256;
    const BUDGET: usize = 320;
    let indexes = |function: &Function, inst: Value| {
        let is_array = |&term: &Value| {
            matches!(function[Address::of(function, term).base].op,
                Op::SlotAddr(slot) if function.slots[slot].size <= LARGEST_ARRAY)
        };
        matches!(function[inst].op, Op::Load(_) | Op::Store(_)) && {
            let sum = &function[Address::of(function, function[inst].args[0]).base];
            sum.op == Op::Binary(BinaryOp::Add) && sum.args.iter().any(is_array)
        }
    };
    if function.slots.is_empty() || !function.insts().any(|inst| indexes(function, inst)) {
        return Changed::No;
    }
    unroll::run(function, context, |scev, form, plan| {
        plan.size * plan.backedges as usize <= BUDGET
            && form.insts(scev.function, plan.id).any(|inst| indexes(scev.function, inst))
    });
    for tidy in [simplify_cfg::run, combine::run, remove_dead_values, promote::run] {
        tidy(function, context);
    }
    Changed::Yes
}

/// A load whose value came to nothing may still be out of bounds, so it is volatile for a while.
fn remove_dead_values(function: &mut Function, context: &PassContext) -> Changed {
    let is_kept = |&inst: &Value| {
        matches!(function[inst].op, Op::Load(access) if !access.volatile)
            && function[inst].loc.pos != Pos::UNKNOWN
    };
    let loads: Vec<Value> = function.insts().filter(is_kept).collect();
    let mark = |function: &mut Function, volatile| {
        for &load in &loads {
            if let Op::Load(access) = &mut function[load].op {
                access.volatile = volatile;
            }
        }
    };
    mark(function, true);
    let changed = dead_code::run(function, context);
    mark(function, false);
    changed
}
