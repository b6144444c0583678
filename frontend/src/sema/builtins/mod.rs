//! gcc's builtins, spelled out in the typed tree so that they fold like any other expression.
//!
//! Each family answers `None` for a name that is not its own.

mod atomic;
mod bits;
mod float;
mod lanes;
mod library;
mod memory;
mod overflow;

use kjit_midend::ir::{Op, Pos, Trap};

use super::Sema;
use super::scope::Binding;
use super::tree::{ExprId, ExprKind};
use super::typed::Typed;
use super::types::{Kind, Type};
use crate::ast;
use crate::error::Result;
use crate::names::Name;
use crate::options::Environment;

pub use lanes::convert_vector;

/// One call of a builtin.
#[derive(Clone, Copy)]
struct Use<'a> {
    /// As written, for messages.
    written: &'a str,
    /// Without `__builtin_`.
    name: &'a str,
    arguments: &'a [ast::Expr],
    pos: Pos,
}

type Family = fn(&mut Sema, Use) -> Result<Option<ExprId>>;

const FAMILIES: [Family; 8] = [
    control_builtin,
    bits::bit_builtin,
    memory::memory_builtin,
    variadic_builtin,
    overflow::overflow_builtin,
    float::float_builtin,
    lanes::lanes_builtin,
    library::library_builtin,
];

/// `None` if a call of this name is an ordinary one.
pub fn builtin(
    sema: &mut Sema,
    name: Name,
    arguments: &[ast::Expr],
    pos: Pos,
) -> Result<Option<ExprId>> {
    let declared = match sema.scopes.ordinary.get(name) {
        None => None,
        Some(Binding::Global(id))
            if !sema.tree.globals[id].is_defined() && !sema.tree.globals[id].is_internal =>
        {
            Some(id)
        }
        Some(_) => return Ok(None),
    };
    let unit = sema.unit.clone();
    let written = unit.names().text(name);
    let call = Use {
        written,
        name: written.strip_prefix("__builtin_").unwrap_or(written),
        arguments,
        pos,
    };
    // A kernel that has these functions writes them in assembly.
    let is_library = sema.options.environment != Environment::Kernel || call.name != written;
    match call.name {
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" if is_library => {
            return set_jump(sema, call).map(Some);
        }
        "vfork" | "getcontext" if is_library => {
            return sema.unsupported(pos, format_args!("`{written}`"));
        }
        _ => {}
    }
    if declared.is_none() && (written.starts_with("__atomic_") || written.starts_with("__sync_")) {
        return atomic::atomic_builtin(sema, call);
    }
    if call.name.len() == written.len() && !library::is_open_coded(sema, call, declared) {
        return Ok(None);
    }
    for family in FAMILIES {
        if let Some(result) = family(sema, call)? {
            return Ok(Some(result));
        }
    }
    if declared.is_some() { Ok(None) } else { sema.unsupported(pos, format_args!("`{written}`")) }
}

fn exact_arguments<'a, const N: usize>(typed: &Typed, call: Use<'a>) -> Result<&'a [ast::Expr; N]> {
    let found = call.arguments.len();
    call.arguments
        .try_into()
        .or_else(|_| typed.wrong_argument_count(call.written, N, found, call.pos))
}

/// The first arguments, of a builtin that ignores any others.
fn leading_arguments<'a, const N: usize>(
    typed: &Typed,
    call: Use<'a>,
) -> Result<&'a [ast::Expr; N]> {
    exact_arguments(
        typed,
        Use { arguments: &call.arguments[..N.min(call.arguments.len())], ..call },
    )
}

fn argument_as(sema: &mut Sema, argument: &ast::Expr, ty: Type) -> Result<ExprId> {
    let value = sema.value(argument)?;
    sema.typed.coerce(value, ty, "an argument")
}

/// The first argument, after which the others are evaluated for their side effects alone.
fn then_evaluate(sema: &mut Sema, value: ExprId, others: &[ast::Expr]) -> Result<ExprId> {
    let mut others = others.iter().map(|other| sema.value(other)).collect::<Result<Vec<_>>>()?;
    others.retain(|&other| sema.tree.has_side_effects(other));
    Ok(sema.typed.sequence(others, value))
}

fn control_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    let pos = call.pos;
    Ok(Some(match call.name {
        "constant_p" => constant_p(sema, call)?,
        "expect" | "expect_with_probability" => expect(sema, call)?,
        "choose_expr" => {
            let [condition, then, otherwise] = exact_arguments(sema, call)?;
            let holds =
                sema.integer_constant(condition, "the condition of `__builtin_choose_expr`")? != 0;
            sema.expr(if holds { then } else { otherwise })?
        }
        "unreachable" => sema.typed.node(ExprKind::Trap(Trap::Unreachable), Type::VOID, pos),
        "trap" => sema.typed.node(ExprKind::Trap(Trap::Explicit), Type::VOID, pos),
        "assume" => {
            let [condition] = exact_arguments(sema, call)?;
            let condition = sema.condition(condition)?;
            match sema.tree.has_side_effects(condition) {
                true => sema.typed.nothing(pos),
                false => sema.typed.node(ExprKind::Assume(condition), Type::VOID, pos),
            }
        }
        "speculation_safe_value" => {
            let [value] = leading_arguments(sema, call)?;
            let value = sema.value(value)?;
            then_evaluate(sema, value, &call.arguments[1..])?
        }
        "classify_type" => classify_type(sema, call)?,
        _ => return Ok(None),
    }))
}

fn set_jump(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let ([buffer], pointer) = (leading_arguments(sema, call)?, sema.typed.void_pointer());
    let buffer = argument_as(sema, buffer, pointer)?;
    let saves_mask = match call.name.ends_with("sigsetjmp") {
        true => argument_as(sema, &exact_arguments::<2>(sema, call)?[1], Type::INT)?,
        false => {
            exact_arguments::<1>(sema, call).map(|_| sema.typed.constant(Type::INT, 0, call.pos))?
        }
    };
    sema.function.calls_set_jump = sema.in_function;
    Ok(sema.typed.node(ExprKind::SetJump { buffer, saves_mask }, Type::INT, call.pos))
}

fn constant_p(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let [operand] = exact_arguments(sema, call)?;
    let operand = sema.expr(operand)?;
    let is_string = sema.as_string(operand).is_some();
    let value = sema.typed.rvalue(operand)?;
    let known = match sema.tree.constant(value) {
        Some(_) => true,
        None if !sema.types.is_scalar(sema.ty(value)) || sema.tree.has_side_effects(value) => false,
        None if is_string
            || sema.tree.is_place(operand) && sema.evaluator().evaluate_bits(value).is_some() =>
        {
            true
        }
        None => return Ok(sema.typed.node(ExprKind::IsConstant(value), Type::INT, call.pos)),
    };
    Ok(sema.typed.constant(Type::INT, known.into(), call.pos))
}

fn expect(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let [value, expected] = leading_arguments(sema, call)?;
    let (value, expected) =
        (argument_as(sema, value, Type::LONG)?, argument_as(sema, expected, Type::LONG)?);
    Ok(match (sema.tree.constant(value), sema.evaluator().evaluate_bits(expected)) {
        (None, Some(bits)) => {
            sema.typed.node(ExprKind::Expect(value, bits != 0), Type::LONG, call.pos)
        }
        _ if sema.tree.has_side_effects(expected) => sema.typed.sequence(vec![expected], value),
        _ => value,
    })
}

/// The numbers are those of gcc's `typeclass.h`.
fn classify_type(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let [operand] = exact_arguments(sema, call)?;
    let operand = sema.value(operand)?;
    let class = match sema.types.kind(sema.ty(operand)) {
        Kind::Void => 0,
        Kind::Int(_) | Kind::Enum(_) => 1,
        Kind::Pointer(_) | Kind::Array(..) | Kind::Function(_) => 5,
        Kind::Float(_) => 8,
        Kind::Complex(_) => 9,
        Kind::Vector(..) => 19,
        Kind::Record(id) => 12 + u128::from(sema.types.records[id].is_union),
    };
    Ok(sema.typed.constant(Type::INT, class, call.pos))
}

fn variadic_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    let pos = call.pos;
    Ok(Some(match call.name {
        "va_start" => {
            if !sema.function.ty.as_ref().is_some_and(|function| function.variadic) {
                return sema.fail(pos, "`va_start` is used in a function with fixed arguments");
            }
            let [list] = leading_arguments(sema, call)?;
            let list = va_list_pointer(sema, list)?;
            sema.typed.primitive(Op::VaStart, Type::VOID, &[list], pos)
        }
        "va_end" => {
            let [list] = exact_arguments(sema, call)?;
            va_list_pointer(sema, list).map(|list| sema.typed.convert(list, Type::VOID))?
        }
        "va_copy" => {
            let [to, from] = exact_arguments(sema, call)?;
            let (to, from) = (va_list_pointer(sema, to)?, va_list_pointer(sema, from)?);
            let (to, from) = (sema.typed.indirection(to, pos)?, sema.typed.indirection(from, pos)?);
            let from = sema.typed.read(from);
            let copy = sema.typed.assign(to, from, pos);
            sema.typed.convert(copy, Type::VOID)
        }
        _ => return Ok(None),
    }))
}

/// A pointer to the state of a `va_list`, which on x86_64 is an array that decays to one.
fn va_list_pointer(sema: &mut Sema, list: &ast::Expr) -> Result<ExprId> {
    let (list, ty) = (sema.expr(list)?, sema.typed.va_list_type());
    let (pointer, state) = match sema.types.array(ty) {
        Some((element, _)) => (sema.typed.rvalue(list)?, element),
        None => (sema.typed.address_of(list, sema.tree[list].pos)?, ty),
    };
    if !sema
        .types
        .pointee(sema.ty(pointer))
        .is_some_and(|found| sema.types.compatible_unqualified(found, state))
    {
        return sema
            .fail(list, format!("expected a `va_list`, found `{}`", sema.spell(sema.ty(list))));
    }
    Ok(pointer)
}

pub fn va_arg(sema: &mut Sema, list: &ast::Expr, name: &ast::TypeName, pos: Pos) -> Result<ExprId> {
    let list = va_list_pointer(sema, list)?;
    let (ty, lengths) = sema.with_lengths(|sema| sema.type_name(name))?;
    sema.check_object_type(ty, pos)?;
    if sema.types.array(ty).is_some() {
        return sema.fail(pos, "`va_arg` cannot give an array");
    }
    let argument = sema.typed.node(ExprKind::VaArg(list), sema.types.promoted_argument(ty), pos);
    let argument = sema.typed.cast(argument, ty, pos)?;
    Ok(sema.typed.sequence(lengths, argument))
}

fn sole_argument_as(sema: &mut Sema, call: Use, ty: Type) -> Result<ExprId> {
    let [argument] = exact_arguments(sema, call)?;
    argument_as(sema, argument, ty)
}
