//! String instructions, and the assembly routines that x86's headers call with conventions of their
//! own.

use kjit_midend::ir::{BinaryOp, Cond, Type, UnaryOp};

use super::operands::{AX, BX, CX, DI, DX, Operand, SI};
use super::suffix_width;
use crate::primitives::lifter::Lifter;

/// `movs` and `stos`, upwards.
pub fn string(lifter: &mut Lifter, mnemonic: &str, repeated: bool) -> Option<()> {
    let (name, suffix) =
        mnemonic.split_at_checked(4).filter(|(name, _)| matches!(*name, "movs" | "stos"))?;
    let ty = suffix_width(suffix).filter(|ty| ty.bits() <= lifter.word.bits())?;
    let advance = |lifter: &mut Lifter, register, by| {
        let old = lifter.get(register);
        let new = lifter.build().offset(old, by);
        lifter.set(register, new);
        old
    };
    let once = |lifter: &mut Lifter| {
        let from = if name == "movs" {
            Operand::Memory(advance(lifter, SI, ty.bytes().into()))
        } else {
            AX.into()
        };
        let (value, to) = (from.read(lifter, ty), advance(lifter, DI, ty.bytes().into()));
        lifter.store(to, value);
    };
    if !repeated {
        once(lifter);
        return Some(());
    }
    let head = lifter.function.add_block();
    lifter.continue_at(head);
    let count = lifter.get(CX);
    let more = lifter.build().compare_const(Cond::Ne, count, 0);
    lifter.when(more, |lifter| {
        once(lifter);
        advance(lifter, CX, -1);
        lifter.jump(head);
        Some(())
    })
}

pub fn call(lifter: &mut Lifter, callee: &str) -> Option<()> {
    match lifter.user_routine(callee) {
        Some(put @ (true, _)) => return lifter.user_access(put, CX, [AX, DX]),
        Some(get) => return lifter.user_access(get, AX, [DX, CX]),
        None => {}
    }
    let name = lifter
        .reference(callee)
        .map_or(Some(callee.into()), |reference| lifter.symbol_name(reference.operand))?;
    if let Some(bits) = name.strip_prefix("__sw_hweight") {
        let argument = Operand::from(if lifter.word == Type::I64 { DI } else { AX })
            .read(lifter, Type::int(bits.parse().ok()?)?);
        let count = lifter.build().unary(UnaryOp::Popcount, argument);
        lifter.set(AX, count);
        return Some(());
    }
    match name
        .strip_prefix("atomic64_")
        .and_then(|rest| rest.strip_suffix("_cx8").or(rest.strip_suffix("_386")))
    {
        Some(operation) if lifter.word == Type::I32 => atomic64(lifter, operation),
        // There is no other task to run.
        _ => name.contains("preempt_schedule").then_some(()),
    }
}

/// The 64-bit atomics of i686. A result comes back in edx:eax.
fn atomic64(lifter: &mut Lifter, operation: &str) -> Option<()> {
    let operation = operation.strip_suffix("_return").unwrap_or(operation);
    let address = lifter.get(if matches!(operation, "read" | "add" | "sub") { CX } else { SI });
    let old = lifter.load(Type::I64, address);
    let addend = match operation {
        "add" | "add_unless" => lifter.get_pair([AX, DX]),
        "sub" => {
            let amount = lifter.get_pair([AX, DX]);
            lifter.build().negate(amount)
        }
        "inc" | "inc_not_zero" => lifter.function.int(Type::I64, 1),
        "dec" | "dec_if_positive" => lifter.function.int(Type::I64, -1),
        "read" | "set" | "xchg" => lifter.function.int(Type::I64, 0),
        _ => return None,
    };
    let sum = lifter.binary(BinaryOp::Add, old, addend);
    let always = lifter.function.int(Type::I1, 1);
    let (new, stores) = match operation {
        "set" | "xchg" => (lifter.get_pair([BX, CX]), always),
        "read" => (old, lifter.function.int(Type::I1, 0)),
        "dec_if_positive" => (sum, lifter.build().compare_const(Cond::Sge, sum, 0)),
        "inc_not_zero" => (sum, lifter.build().compare_const(Cond::Ne, old, 0)),
        "add_unless" => {
            let refused = lifter.get_pair([CX, DI]);
            (sum, lifter.build().compare(Cond::Ne, old, refused))
        }
        _ => (sum, always),
    };
    lifter.set_pair(
        [AX, DX],
        if matches!(operation, "inc_not_zero" | "add_unless") { stores } else { sum },
        false,
    );
    lifter.when(stores, |lifter| {
        lifter.store(address, new);
        Some(())
    })
}
