//! The builtins of complex numbers and vectors.

use kjit_midend::ir::Pos;

use super::{Use, exact_arguments, leading_arguments, sole_argument_as};
use crate::ast::{self, UnaryOp};
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::ExprId;
use crate::sema::types::Type;

pub(super) fn lanes_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    let pos = call.pos;
    for (suffix, part) in [("", Type::DOUBLE), ("f", Type::FLOAT), ("l", Type::LONG_DOUBLE)] {
        if let Some(name @ ("creal" | "cimag" | "conj")) = call.name.strip_suffix(suffix) {
            let ty = sema.typed.types.complex_of(part);
            let value = sole_argument_as(sema, call, ty)?;
            return match name {
                "conj" => sema.typed.arithmetic_unary(UnaryOp::Complement, value, pos).map(Some),
                _ => sema.typed.complex_part(value, name == "cimag", pos).map(Some),
            };
        }
    }
    Ok(Some(match call.name {
        "complex" => {
            let [real, imaginary] = exact_arguments(sema, call)?;
            let parts = [sema.value(real)?, sema.value(imaginary)?];
            let [part, other] = parts.map(|value| sema.ty(value));
            if !sema.types.is_float(part) || !sema.types.compatible(part, other) {
                return sema.fail(pos, "`__builtin_complex` takes two values of one floating type");
            }
            let ty = sema.typed.types.complex_of(part);
            sema.typed.join(ty, &parts, Vec::new(), pos)
        }
        "shuffle" => shuffle(sema, call)?,
        "shufflevector" => shuffle_by_constants(sema, call)?,
        _ => return Ok(None),
    }))
}

/// A vector, with the type and number of its lanes.
fn vector(sema: &mut Sema, operand: &ast::Expr) -> Result<(ExprId, Type, u32)> {
    let value = sema.value(operand)?;
    let ty = sema.ty(value);
    match sema.types.lanes(ty).filter(|_| sema.types.is_vector(ty)) {
        Some((lane, count)) => Ok((value, lane, count)),
        None => sema.fail(value, format!("expected a vector, found `{}`", sema.spell(ty))),
    }
}

fn shuffle(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let vectors =
        call.arguments.iter().map(|each| vector(sema, each)).collect::<Result<Vec<_>>>()?;
    let (sources, mask) = match vectors[..] {
        [(a, _, count), mask] if count == mask.2 => (vec![a], mask),
        [(a, lane, count), (b, other, more), mask]
            if (lane, count) == (other, more) && count == mask.2 =>
        {
            (vec![a, b], mask)
        }
        _ => {
            return sema.fail(
                call.pos,
                "`__builtin_shuffle` takes one or two like vectors, and a mask as long",
            );
        }
    };
    if !sema.types.is_integer(mask.1) {
        return sema.fail(mask.0, "the mask of a shuffle must hold integers");
    }
    let mut first = Vec::new();
    let indices = sema.typed.split(mask.0, &mut first);
    sema.typed.shuffle(&sources, &indices, first, call.pos)
}

fn shuffle_by_constants(sema: &mut Sema, call: Use) -> Result<ExprId> {
    let [a, b] = leading_arguments(sema, call)?;
    let ((a, lane, count), (b, other, more)) = (vector(sema, a)?, vector(sema, b)?);
    if lane != other || !(call.arguments.len() - 2).is_power_of_two() {
        return sema.fail(
            call.pos,
            "`__builtin_shufflevector` takes like lanes, and a power of two of indices",
        );
    }
    let mut indices = Vec::new();
    for argument in &call.arguments[2..] {
        // An index of -1 leaves its lane open.
        let index = sema.integer_constant(argument, "the index of a lane")?;
        if !(-1..(count + more).into()).contains(&index) {
            return sema.fail(argument.at, format!("there is no lane {index}"));
        }
        indices.push(sema.typed.constant(Type::INT, index.max(0) as u128, call.pos));
    }
    sema.typed.shuffle(&[a, b], &indices, Vec::new(), call.pos)
}

pub fn convert_vector(
    sema: &mut Sema,
    operand: &ast::Expr,
    name: &ast::TypeName,
    pos: Pos,
) -> Result<ExprId> {
    let ((value, _, count), ty) = (vector(sema, operand)?, sema.type_name(name)?);
    if !sema.types.is_vector(ty) || sema.types.lanes(ty).is_none_or(|(_, other)| other != count) {
        return sema.fail(pos, format!("`{}` is not a vector of {count} lanes", sema.spell(ty)));
    }
    let mut first = Vec::new();
    let lanes = sema.typed.split(value, &mut first);
    Ok(sema.typed.join(ty, &lanes, first, pos))
}
