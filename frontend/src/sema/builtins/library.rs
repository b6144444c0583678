//! The builtins that stand for functions of the C library, and the calls of those that gcc
//! open-codes.

use super::Use;
use crate::ast;
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::{ExprId, GlobalId};
use crate::sema::typed::library::prototype;
use crate::sema::types::Type;

/// Whether a call of a library function, without the `__builtin_`, is treated as if it had it.
pub(super) fn is_open_coded(sema: &mut Sema, call: Use, declared: Option<GlobalId>) -> bool {
    let is_listed = match call.name {
        "alloca" => return true,
        "abs" | "labs" | "llabs" | "fabs" | "fabsf" | "fabsl" | "copysign" | "copysignf"
        | "copysignl" => true,
        "creal" | "crealf" | "creall" | "cimag" | "cimagf" | "cimagl" | "conj" | "conjf"
        | "conjl" => true,
        // Other calls stay calls, which a test can mock.
        "memcpy" | "memset" => {
            !sema.options.no_builtin && call.arguments.last().is_some_and(is_plainly_constant)
        }
        "strlen" => {
            matches!(call.arguments, [ast::Expr { kind: ast::ExprKind::String(_), .. }])
        }
        _ => false,
    };
    if !is_listed || sema.options.freestanding {
        return false;
    }
    let known = prototype(call.name).and_then(|letters| sema.typed.library_type(letters));
    declared.map(|id| &sema.tree.globals[id]).zip(known).is_none_or(|(declared, known)| {
        declared.label.is_none() && sema.types.compatible(declared.ty, known)
    })
}

pub(super) fn library_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    let Some(function) = sema.typed.library_function(call.name, call.pos) else { return Ok(None) };
    let arguments =
        call.arguments.iter().map(|argument| sema.value(argument)).collect::<Result<Vec<_>>>()?;
    let string = |index: usize| sema.evaluator().constant_string(*arguments.get(index)?);
    let folded = match (call.name, arguments.len()) {
        ("strlen", 1) => string(0).map(|bytes| (sema.types.size_type(), bytes.len() as u128)),
        ("strcmp", 2) => string(0).zip(string(1)).map(|(a, b)| (Type::INT, a.cmp(b) as i8 as u128)),
        _ => None,
    };
    match folded {
        Some((ty, bits)) => Ok(Some(sema.typed.constant(ty, bits, call.pos))),
        None => sema.typed.call_global(function, arguments, call.pos).map(Some),
    }
}

fn is_plainly_constant(expr: &ast::Expr) -> bool {
    matches!(expr.kind, ast::ExprKind::Integer(_) | ast::ExprKind::SizeOf(_))
}
