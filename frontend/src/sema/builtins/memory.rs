//! The builtins that copy, allocate and ask about memory.

use kjit_midend::ir::{Access, BinaryOp, Op, Pos};
use kjit_midend::transform::object_sizes::DYNAMIC;

use super::{
    Use, argument_as, exact_arguments, leading_arguments, sole_argument_as, then_evaluate,
};
use crate::ast;
use crate::error::Result;
use crate::options::Environment;
use crate::sema::tree::{Definition, ExprId, ExprKind, Global};
use crate::sema::typed::Typed;
use crate::sema::types::Type;
use crate::sema::{Sema, attributes};

pub(super) fn memory_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    let (pos, size_type, pointer) = (call.pos, sema.types.size_type(), sema.typed.void_pointer());
    Ok(Some(match call.name {
        "memcpy" | "mempcpy" | "memset" => fill_or_copy(sema, call)?,
        "alloca" => {
            sole_argument_as(sema, call, size_type).map(|size| sema.typed.alloca(size, 1, pos))?
        }
        "alloca_with_align" => {
            let [size, bits] = exact_arguments(sema, call)?;
            let (size, bits) =
                (argument_as(sema, size, size_type)?, attributes::alignment(sema, bits)?);
            sema.typed.alloca(size, bits.unwrap_or(8) / 8, pos)
        }
        "object_size" | "dynamic_object_size" => object_size_builtin(sema, call)?,
        "counted_by_ref" => {
            let [array] = exact_arguments(sema, call)?;
            let array = sema.expr(array)?;
            let counter = sema.member_attributes(array).and_then(|found| found.counted_by);
            match (&sema.tree[array].kind, counter) {
                (&ExprKind::Member { base, .. }, Some(counter)) => sema
                    .typed
                    .member(base, counter, pos)
                    .and_then(|counter| sema.typed.address_of(counter, pos))?,
                _ => sema.typed.constant(pointer, 0, pos),
            }
        }
        "assume_aligned" | "extract_return_addr" | "frob_return_addr" => {
            let [address] = leading_arguments(sema, call)?;
            let address = argument_as(sema, address, pointer)?;
            then_evaluate(sema, address, &call.arguments[1..])?
        }
        "prefetch" if sema.types.target.tuning.prefetches => {
            let [address] = leading_arguments(sema, call)?;
            let address = argument_as(sema, address, pointer)?;
            let hint = sema.typed.primitive(Op::Prefetch, Type::VOID, &[address], pos);
            then_evaluate(sema, hint, &call.arguments[1..])?
        }
        "prefetch" => {
            let nothing = sema.typed.nothing(pos);
            then_evaluate(sema, nothing, call.arguments)?
        }
        "return_address" => return_address(sema, call)?,
        "frame_address" if frame_level(sema, call)? != 0 => sema.typed.constant(pointer, 0, pos),
        "frame_address" => {
            let (_, place) = sema.typed.temporary(pointer, pos);
            sema.typed.address(place, pointer, pos)
        }
        "thread_pointer" => exact_arguments::<0>(sema, call)
            .map(|_| read_register(&mut sema.typed, "tp", pointer, pos))?,
        _ => return Ok(None),
    }))
}

fn read_register(typed: &mut Typed, name: &str, ty: Type, pos: Pos) -> ExprId {
    let variable = Global {
        label: Some(name.into()),
        definition: Definition::Register,
        ..Global::new(None, ty, pos)
    };
    let variable = typed.tree.globals.push(variable);
    let variable = typed.global_expr(variable, pos);
    typed.read(variable)
}

/// Null is gcc's answer too, when it cannot tell.
fn return_address(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let (level, pointer) = (frame_level(sema, call)?, sema.typed.void_pointer());
    if sema.options.has_runtime
        && sema.options.environment == Environment::Kernel
        && let Some(function) = sema.typed.library_function("__kjit_return_address", call.pos)
    {
        sema.typed.tree.globals[function].attributes.is_const = true;
        let level = sema.typed.constant(Type::INT, (level as u32).into(), call.pos);
        return sema.typed.call_global(function, vec![level], call.pos);
    }
    Ok(sema.typed.constant(pointer, 0, call.pos))
}

fn frame_level(sema: &mut Sema, call: Use) -> Result<i128> {
    let [level] = exact_arguments(sema, call)?;
    sema.integer_constant(level, "the level of a frame")
}

fn pointer_argument(sema: &mut Sema, argument: &ast::Expr) -> Result<ExprId> {
    let pointer = sema.typed.void_pointer();
    argument_as(sema, argument, pointer)
}

fn fill_or_copy(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let ([to, source, length], pos) = (exact_arguments(sema, call)?, call.pos);
    let to = pointer_argument(sema, to)?;
    let (op, source) = match call.name {
        "memset" => (Op::MemSet(Access::aligned(1)), argument_as(sema, source, Type::UCHAR)?),
        _ => (Op::MemCopy(Access::aligned(1)), pointer_argument(sema, source)?),
    };
    let length = argument_as(sema, length, sema.types.size_type())?;
    let mut first = Vec::new();
    let [to, source, length] =
        [to, source, length].map(|argument| sema.typed.share(argument, &mut first));
    first.push(sema.typed.primitive(op, Type::VOID, &[to, source, length], pos));
    let result =
        if call.name == "mempcpy" { sema.typed.binary(BinaryOp::Add, to, length, pos) } else { to };
    Ok(sema.typed.sequence(first, result))
}

/// Knows the size where the argument itself names the object, and may leave the rest to the
/// optimiser. "Unknown" is always a right answer.
fn object_size_builtin(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let [pointer, kind] = exact_arguments(sema, call)?;
    let pointer = pointer_argument(sema, pointer)?;
    let kind = sema.integer_constant(kind, "the second argument of `__builtin_object_size`")?;
    let (wants_member, wants_least) = (kind & 1 != 0, kind & 2 != 0);
    let unknown = if wants_least { 0 } else { u64::MAX };
    let size = bytes_after_pointer(sema, pointer, wants_member);
    // The fortified functions ask about a parameter, so the answer comes only with inlining.
    let may_wait = sema.options.is_checked && sema.typed.in_function && !wants_least;
    if size.is_none()
        && may_wait
        && !sema.tree.has_side_effects(pointer)
        && let Some(function) = sema.typed.library_function("__builtin_object_size", call.pos)
    {
        sema.typed.tree.globals[function].attributes.is_const = true;
        return sema.typed.call_global(function, vec![pointer], call.pos);
    }
    if size.is_none()
        && sema.options.follows_objects
        && sema.in_function
        && !sema.tree.has_side_effects(pointer)
    {
        let kind = kind as u64 & 3 | if call.name == "object_size" { 0 } else { DYNAMIC };
        let ty = sema.types.size_type();
        return Ok(sema.typed.node(ExprKind::ObjectSize(pointer, kind), ty, call.pos));
    }
    Ok(sema.typed.size_constant(size.unwrap_or(unknown), call.pos))
}

fn bytes_after_pointer(typed: &Typed, pointer: ExprId, wants_member: bool) -> Option<u64> {
    match typed.tree[pointer].kind {
        ExprKind::Convert(inner) => bytes_after_pointer(typed, inner, wants_member),
        ExprKind::Address(place) => bytes_after(typed, place, wants_member),
        ExprKind::Binary(BinaryOp::Add, base, offset) => {
            bytes_after_pointer(typed, base, wants_member)?
                .checked_sub(typed.tree.constant(offset)? as u64)
        }
        _ => None,
    }
}

fn bytes_after(typed: &Typed, place: ExprId, wants_member: bool) -> Option<u64> {
    let size = typed.types.size(typed.ty(place));
    match typed.tree[place].kind {
        ExprKind::Local(_) => size,
        // A struct's initialiser may go on past its end.
        ExprKind::Global(_) => {
            size.filter(|&size| size != 0 && typed.types.record(typed.ty(place)).is_none())
        }
        ExprKind::Deref { pointer, .. } => bytes_after_pointer(typed, pointer, wants_member),
        ExprKind::Member { base, offset, .. } => {
            let rest = bytes_after(typed, base, false)?.checked_sub(offset)?;
            if wants_member { size.filter(|&size| size != 0) } else { Some(rest) }
        }
        _ => None,
    }
}
