//! The bit-counting and atomic builtins that become calls.

use kjit_midend::ir::{AtomicOp, Op, Type, UnaryOp, ValueData};
use kjit_midend::target::{Features, Fpu, HelperNames, Target};

use super::{Builds, Compiler};

/// The helper that gcc would name for an instruction, and the builds that call one. `builtin` is
/// the name in the source, where the instruction does not tell.
pub fn helper(
    data: &ValueData,
    builtin: &str,
    target: Target,
    features: Features,
) -> Option<(String, Builds)> {
    match data.op {
        Op::Unary(op @ (UnaryOp::Popcount | UnaryOp::Clz | UnaryOp::Ctz)) => {
            let (stem, builds) = bit_helper(op, data.ty, builtin, target, features)?;
            let mode = if data.ty == Type::I64 || target.word == Type::I64 { "di" } else { "si" };
            Some((format!("__{stem}{mode}2"), builds))
        }
        Op::Atomic(op) => atomic_helper(op, data.ty, builtin, target, features),
        _ => None,
    }
}

/// Clang expands all of these inline.
fn bit_helper(
    op: UnaryOp,
    ty: Type,
    builtin: &str,
    target: Target,
    features: Features,
) -> Option<(&'static str, Builds)> {
    let lacks_instruction = ty.bits() > target.word().bits() || !features.count_zeros;
    let is =
        |stem: &str| builtin.strip_prefix("__builtin_").is_some_and(|name| name.starts_with(stem));
    match op {
        UnaryOp::Popcount if is("parity") => {
            (target.helper_names == HelperNames::Aeabi).then_some(("parity", Builds::GCC))
        }
        UnaryOp::Popcount => (!features.popcount).then_some(("popcount", Builds::GCC)),
        _ if is("ffs") => lacks_instruction.then_some(("ffs", Builds::GCC)),
        _ if is("clrsb") => Some((
            "clrsb",
            if lacks_instruction { Builds::GCC } else { Builds::GCC & Builds::FOR_SIZE },
        )),
        _ => None,
    }
}

fn atomic_helper(
    op: AtomicOp,
    ty: Type,
    builtin: &str,
    target: Target,
    features: Features,
) -> Option<(String, Builds)> {
    if op == AtomicOp::Fence {
        let is_call = features.atomic_bits == 0 && builtin != "__atomic_signal_fence";
        return is_call.then(|| ("__sync_synchronize".into(), Builds::ALL));
    }
    let is_legacy = builtin.starts_with("__sync_");
    let is_store = builtin.starts_with("__atomic_store");
    let is_wide = ty.bits() > target.word().bits();
    let builds = match op {
        _ if ty.bits() > features.atomic_bits && (op == AtomicOp::Load || is_store) && !is_wide => {
            Compiler::Clang14.builds()
        }
        _ if ty.bits() > features.atomic_bits => Builds::ALL,
        // `long long` is 4-byte aligned there, and only the FPU loads eight bytes at once.
        AtomicOp::CompareExchange if target.align_of(ty) < ty.bytes() && is_wide && !is_legacy => {
            Builds::CLANG
        }
        _ if target.align_of(ty) < ty.bytes()
            && is_wide
            && !is_legacy
            && features.fpu == Fpu::None =>
        {
            Builds::ALL
        }
        _ => return None,
    };
    let arithmetic = format!("{op:?}").to_lowercase();
    let name = match (op, is_legacy) {
        (AtomicOp::Load, _) => "__atomic_load".into(),
        (AtomicOp::Exchange, false) if is_store => "__atomic_store".into(),
        (AtomicOp::Exchange, false) => "__atomic_exchange".into(),
        (AtomicOp::CompareExchange, false) => "__atomic_compare_exchange".into(),
        (_, false) => format!("__atomic_fetch_{arithmetic}"),
        (_, true) => builtin.to_owned(),
    };
    Some((format!("{name}_{}", ty.bytes()), builds))
}
