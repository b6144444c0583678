//! The loop passes.
//!
//! Each establishes loop form, plans with scalar evolution, and only then rewrites, so no analysis
//! outlives a change.

mod binomial;
mod cache_cost;
pub(super) mod close;
mod counters;
mod dependence;
pub(super) mod describe;
pub(super) mod exit_test;
pub(super) mod exit_values;
mod expand;
pub(super) mod idioms;
pub(super) mod interchange;
mod legalize;
mod log;
mod nest;
pub(super) mod reduce;
pub(super) mod rotate;
pub(super) mod simplify;
mod sweep;
pub(super) mod unroll;
pub(super) mod unroll_partly;
mod users;
pub(super) mod vectorize;
pub(super) mod widen;

use kjit_midend::ir::{Block, Function, Value};
use rustc_hash::FxHashMap;

/// Appends copies of instructions to a block. `copies` says what stands for each operand, and
/// learns of the new ones.
fn copy_insts(
    function: &mut Function,
    insts: &[Value],
    to: Block,
    copies: &mut FxHashMap<Value, Value>,
) {
    for &inst in insts {
        let mut data = function[inst].clone();
        data.args.iter_mut().for_each(|arg| *arg = copies.get(arg).copied().unwrap_or(*arg));
        let copy = function.values.push(data);
        function[to].insts.push(copy);
        copies.insert(inst, copy);
    }
}
