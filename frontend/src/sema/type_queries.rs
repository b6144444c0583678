//! The operators that ask about a type: `sizeof`, `_Alignof`, `offsetof` and their GNU relatives.

use kjit_midend::ir::{BinaryOp, Pos};

use super::tree::{Attributes, ExprId, ExprKind};
use super::typed::Typed;
use super::types::Type;
use super::{Sema, attributes};
use crate::ast::{self, Designator, TypeOrExpr};
use crate::error::Result;

pub fn size_of(sema: &mut Sema, operand: &TypeOrExpr, pos: Pos) -> Result<ExprId> {
    let (ty, lengths) =
        sema.with_lengths(|sema| measured_type(sema, operand, "sizeof", pos).map(|(ty, _)| ty))?;
    let size = sema.typed.size_expr(ty, pos);
    Ok(if sema.types.is_variable(ty) { sema.typed.sequence(lengths, size) } else { size })
}

pub fn align_of(
    sema: &mut Sema,
    operand: &TypeOrExpr,
    preferred: bool,
    pos: Pos,
) -> Result<ExprId> {
    let ((ty, expr), _) =
        sema.with_lengths(|sema| measured_type(sema, operand, "_Alignof", pos))?;
    let align = match expr.map(|expr| &sema.tree[expr].kind) {
        Some(&ExprKind::Local(local)) => sema.tree.locals[local].align,
        Some(&ExprKind::Global(global)) => sema.global_align(global),
        Some(&ExprKind::Member { align, .. }) => align,
        None if !preferred => sema.types.align(ty),
        _ => sema.types.preferred_align(ty),
    };
    Ok(sema.typed.size_constant(align.into(), pos))
}

fn measured_type(
    sema: &mut Sema,
    operand: &TypeOrExpr,
    operator: &str,
    pos: Pos,
) -> Result<(Type, Option<ExprId>)> {
    let (ty, expr) = match operand {
        TypeOrExpr::Type(name) => (sema.type_name(name)?, None),
        TypeOrExpr::Expr(expr) => {
            let expr = sema.unevaluated_if(true, |sema| sema.expr(expr))?;
            (sema.ty(expr), Some(expr))
        }
    };
    if let Some(expr) = expr {
        if sema.tree.bit_field(expr).is_some() {
            return sema.fail(pos, format!("`{operator}` cannot be applied to a bit-field"));
        }
        if sema.types.is_variable(ty) {
            sema.pending_lengths.push(expr);
        }
    }
    sema.check_undamaged(ty)?;
    let needs_no_length = operator != "sizeof" && sema.types.array(ty).is_some();
    if !sema.has_size(ty) && !needs_no_length {
        return sema.fail(
            pos,
            format!("`{operator}` cannot be applied to the incomplete type `{}`", sema.spell(ty)),
        );
    }
    Ok((ty, expr))
}

pub fn offset_of(
    sema: &mut Sema,
    name: &ast::TypeName,
    designators: &[Designator],
    pos: Pos,
) -> Result<ExprId> {
    let mut ty = sema.type_name(name)?;
    let mut total = sema.typed.size_constant(0, pos);
    for designator in designators {
        let offset = match designator {
            Designator::Member(member) => {
                let Some(field) = sema.types.member(ty, member.name) else {
                    return sema.no_member(ty, member.name, sema.pos(member.at));
                };
                if field.bits.is_some() {
                    return sema.fail(member.at, "`offsetof` cannot be applied to a bit-field");
                }
                ty = field.ty;
                sema.typed.size_constant(field.offset, pos)
            }
            Designator::Index(index) | Designator::Range(index, _) => {
                let Some((element, _)) = sema.types.array(ty) else {
                    return sema.fail(index.at, format!("`{}` is not an array", sema.spell(ty)));
                };
                ty = element;
                let index = sema.integer_operand(index, "a subscript")?;
                sema.typed.scaled(index, element, pos)
            }
        };
        total = sema.typed.binary(BinaryOp::Add, total, offset, pos);
    }
    Ok(total)
}

pub fn types_compatible(
    sema: &mut Sema,
    a: &ast::TypeName,
    b: &ast::TypeName,
    pos: Pos,
) -> Result<ExprId> {
    let ((a, b), _) = sema.with_lengths(|sema| Ok((sema.type_name(a)?, sema.type_name(b)?)))?;
    Ok(sema.typed.constant(Type::INT, sema.types.compatible_unqualified(a, b).into(), pos))
}

pub fn has_attribute(
    sema: &mut Sema,
    operand: &TypeOrExpr,
    asked: &ast::Attribute,
    pos: Pos,
) -> Result<ExprId> {
    let expr = match operand {
        TypeOrExpr::Expr(expr) => Some(sema.expr(expr)?),
        TypeOrExpr::Type(name) => sema.type_name(name).map(|_| None)?,
    };
    let present = match expr.map(|expr| &sema.tree[expr].kind) {
        Some(&ExprKind::Global(global)) => Some(sema.tree.globals[global].attributes.clone()),
        _ => None,
    };
    let mut wanted = Attributes::default();
    attributes::read_attributes(sema, std::slice::from_ref(asked), &mut wanted)?;
    let answer = match (sema.text(asked.name), present) {
        ("aligned", Some(present)) if asked.arguments.is_empty() => present.aligned.is_some(),
        ("aligned", Some(present)) => present.aligned == wanted.aligned,
        ("weak", Some(present)) => present.weak,
        ("used", Some(present)) => present.used,
        ("cold", Some(present)) => present.cold,
        ("noreturn", Some(present)) => present.noreturn,
        ("always_inline", Some(present)) => present.always_inline,
        ("nonstring", _) => expr.is_some_and(|expr| is_nonstring(sema, expr)),
        (name, _) => {
            return sema
                .unsupported(pos, format_args!("`__builtin_has_attribute` of `{name}` here"));
        }
    };
    Ok(sema.typed.constant(Type::INT, answer.into(), pos))
}

/// Like gcc, this looks through casts of a pointer, but not into an array or through `&`.
fn is_nonstring(typed: &Typed, expr: ExprId) -> bool {
    match typed.tree[expr].kind {
        ExprKind::Local(local) => typed.tree.locals[local].nonstring,
        ExprKind::Global(global) => typed.tree.globals[global].attributes.nonstring,
        ExprKind::Read(inner) | ExprKind::Convert(inner) => is_nonstring(typed, inner),
        _ => typed.member_attributes(expr).is_some_and(|attributes| attributes.nonstring),
    }
}
