//! Chooses the calls to inline for speed.

use kjit_midend::ir::{BinaryOp, Function, Type};
use kjit_midend::target::Operation;
use kjit_midend::transform::{Changed, inline};

use crate::TunedContext;

/// Weighs the time that a call costs against the time that its copy takes to compile.
pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let for_size = context.optimizes_for_size();
    // Where a division may be forbidden, a call that stays can hide a constant divisor.
    let is_frugal = context.is_in_large_module()
        && context.permits(Operation::Binary(BinaryOp::UDiv, Type::I64));
    // With the last call gone from a path, the caller's values can stay in any register.
    let bonus = |site: &inline::Site| 60 * site.callbacks + if site.callee_calls { 0 } else { 30 };
    inline::run(function, context, |site| match () {
        _ if site.is_only_call => 600,
        _ if site.tests_constants && site.constants > 0 => 400,
        _ if for_size || site.is_cold => 6 + 2 * site.constants,
        _ if is_frugal && !site.is_hinted => {
            (12 + 5 * site.constants + bonus(site)) * if site.is_in_loop { 3 } else { 1 }
        }
        _ => {
            let base = if site.is_hinted { 80 } else { 24 };
            (base + 10 * site.constants + bonus(site)) * if site.is_in_loop { 2 } else { 1 }
        }
    })
}
