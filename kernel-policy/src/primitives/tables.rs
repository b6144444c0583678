//! Statements whose meaning lies in the table that they add an entry to: static keys, `BUG` and
//! `WARN`, and constants that are patched in at boot.

use kjit_midend::ir::{BinaryOp, Cond, Type};

use super::lifter::{InstructionSet, Lifter};
use super::runtime::Hook;
use super::statements::Listing;

/// Whether the statement was one of these.
pub fn translate<I: InstructionSet>(lifter: &mut Lifter, listing: &Listing) -> Option<bool> {
    if listing.has_entry_in("__jump_table") {
        static_branch(lifter)?;
    } else if listing.has_entry_in("__bug_table") {
        let is_warning = I::is_warning(lifter)?;
        lifter.call(Hook::Bug, &[is_warning]);
    } else if listing.has_entry_in(".pv_table") {
        // ARM adds the distance between physical and virtual addresses, which here is none.
        let address = *lifter.inputs().first()?;
        lifter.set_pair(lifter.home(0)?, address, false);
        let zero = lifter.constant(0);
        lifter.set(lifter.home(0)?[1], zero);
    } else if let Some((kind, name)) = listing.runtime_constant() {
        runtime_constant(lifter, kind, name)?;
    } else {
        return Some(false);
    }
    Some(true)
}

/// Reads the key instead of patching the code. The operands add up to the key's address, with flags
/// in its two low bits, of which the lowest inverts the sense. A key begins with its count.
fn static_branch(lifter: &mut Lifter) -> Option<()> {
    let mut entry = lifter.constant(0);
    for input in lifter.inputs() {
        let input = lifter.resize(input, lifter.word);
        entry = lifter.binary(BinaryOp::Add, entry, input);
    }
    let key = lifter.build().binary_const(BinaryOp::And, entry, !3);
    let count = lifter.load(Type::I32, key);
    let mut builder = lifter.build();
    let enabled = builder.compare_const(Cond::Ne, count, 0);
    let inverted = builder.binary_const(BinaryOp::And, entry, 1);
    let inverted = builder.compare_const(Cond::Ne, inverted, 0);
    let jumps = builder.binary(BinaryOp::Xor, enabled, inverted);
    lifter.when(jumps, |lifter| lifter.leave_by(0))
}

/// Reads the variable instead of patching the code.
fn runtime_constant(lifter: &mut Lifter, kind: &str, name: &str) -> Option<()> {
    let [output, _] = lifter.home(0)?;
    let result = if kind == "ptr" {
        lifter.variable(name, lifter.word)
    } else {
        let ops = [("shift", BinaryOp::LShr), ("mask", BinaryOp::And)];
        let (_, op) = ops.into_iter().find(|row| row.0 == kind)?;
        let (value, by) = (lifter.get(output), lifter.variable(name, Type::I32));
        let value = lifter.resize(value, Type::I32);
        lifter.binary(op, value, by)
    };
    lifter.set(output, result);
    Some(())
}
