//! Optimises and emits a module that may have the sanitizer's checks.
//!
//! The checks can hide a constant divisor from the optimiser. The policy is about the user's code,
//! so where they leave a forbidden operation, the code without them decides.

use kjit_jit::Compiled;
use kjit_midend::ir;
use kjit_sanitizer::{Instruments, Turn};

use super::roots::may_break_policy;
use crate::compile::{Plan, Timings};
use crate::{OptLevel, Policy, Result};

pub fn optimize(
    plan: &Plan,
    module: &mut ir::Module,
    instruments: Option<(&Instruments, Turn)>,
    timings: &mut Timings,
) -> Result<()> {
    let Some((instruments, turn)) = instruments.filter(|_| plan.checks.watch_memory()) else {
        return plan.optimize(module, timings);
    };
    let unchecked = may_break_policy(module, plan).then(|| module.clone());
    timings.phase("checks", || instruments.instrument(module, turn, plan.level != OptLevel::O0))?;
    plan.optimize(module, timings)?;
    if let Some(mut unchecked) = unchecked.filter(|_| may_break_policy(module, plan)) {
        plan.optimize(&mut unchecked, timings)?;
        plan.emit(&unchecked, timings)?;
    }
    Ok(())
}

/// For a module that [`optimize`] has accepted.
pub fn emit(plan: &Plan, module: &ir::Module, timings: &mut Timings) -> Result<Compiled> {
    if plan.checks.watch_memory() && may_break_policy(module, plan) {
        return Plan { policy: Policy::Hosted, ..plan.clone() }.emit(module, timings);
    }
    plan.emit(module, timings)
}
