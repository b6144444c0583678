//! gcc's builtins, spelled out in the typed tree so that they fold like any other expression.
//!
//! Each family answers `None` for a name that is not its own.

mod atomic;
mod bits;
mod float;
mod library;
mod memory;
mod overflow;

use kjit_midend::ir::{Op, Pos, Trap};

use super::scope::Binding;
use super::tree::{ExprId, ExprKind};
use super::types::{Kind, Type};
use super::{Result, Sema};
use crate::names::Name;
use crate::syntax::ast;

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

const FAMILIES: [Family; 7] = [
    Sema::control_builtin,
    Sema::bit_builtin,
    Sema::memory_builtin,
    Sema::variadic_builtin,
    Sema::overflow_builtin,
    Sema::float_builtin,
    Sema::library_builtin,
];

impl Sema {
    /// `None` if a call of this name is an ordinary one.
    pub(super) fn builtin(
        &mut self,
        name: Name,
        arguments: &[ast::Expr],
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        let declared = match self.scopes.ordinary.get(name) {
            None => None,
            Some(Binding::Global(id))
                if !self.tree.globals[id].is_defined() && !self.tree.globals[id].is_internal =>
            {
                Some(id)
            }
            Some(_) => return Ok(None),
        };
        let unit = self.unit.clone();
        let written = unit.names().text(name);
        let call = Use {
            written,
            name: written.strip_prefix("__builtin_").unwrap_or(written),
            arguments,
            pos,
        };
        if matches!(
            call.name,
            "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" | "longjmp" | "vfork"
        ) {
            return self.unsupported(pos, format_args!("`{written}`"));
        }
        if declared.is_none()
            && (written.starts_with("__atomic_") || written.starts_with("__sync_"))
        {
            return self.atomic_builtin(call);
        }
        if call.name.len() == written.len() && !self.is_open_coded(call, declared) {
            return Ok(None);
        }
        for family in FAMILIES {
            if let Some(result) = family(self, call)? {
                return Ok(Some(result));
            }
        }
        if declared.is_some() {
            Ok(None)
        } else {
            self.unsupported(pos, format_args!("`{written}`"))
        }
    }

    fn arguments<'a, const N: usize>(&self, call: Use<'a>) -> Result<&'a [ast::Expr; N]> {
        let found = call.arguments.len();
        call.arguments
            .try_into()
            .or_else(|_| self.wrong_argument_count(call.written, N, found, call.pos))
    }

    /// The first arguments, of a builtin that ignores any others.
    fn leading_arguments<'a, const N: usize>(&self, call: Use<'a>) -> Result<&'a [ast::Expr; N]> {
        self.arguments(Use { arguments: &call.arguments[..N.min(call.arguments.len())], ..call })
    }

    fn argument_as(&mut self, argument: &ast::Expr, ty: Type) -> Result<ExprId> {
        let value = self.value(argument)?;
        self.coerce(value, ty, "an argument")
    }

    /// The first argument, after which the others are evaluated for their side effects alone.
    fn then_evaluate(&mut self, value: ExprId, others: &[ast::Expr]) -> Result<ExprId> {
        let mut others =
            others.iter().map(|other| self.value(other)).collect::<Result<Vec<_>>>()?;
        others.retain(|&other| self.has_side_effects(other));
        Ok(self.sequence(others, value))
    }

    fn control_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        let pos = call.pos;
        Ok(Some(match call.name {
            "constant_p" => self.constant_p(call)?,
            "expect" | "expect_with_probability" => self.expect(call)?,
            "choose_expr" => {
                let [condition, then, otherwise] = self.arguments(call)?;
                let holds = self
                    .integer_constant(condition, "the condition of `__builtin_choose_expr`")?
                    != 0;
                self.expr(if holds { then } else { otherwise })?
            }
            "unreachable" => self.node(ExprKind::Trap(Trap::Unreachable), Type::VOID, pos),
            "trap" => self.node(ExprKind::Trap(Trap::Explicit), Type::VOID, pos),
            "assume" => {
                let [condition] = self.arguments(call)?;
                let condition = self.condition(condition)?;
                match self.has_side_effects(condition) {
                    true => self.nothing(pos),
                    false => self.node(ExprKind::Assume(condition), Type::VOID, pos),
                }
            }
            "speculation_safe_value" => {
                let [value] = self.leading_arguments(call)?;
                let value = self.value(value)?;
                self.then_evaluate(value, &call.arguments[1..])?
            }
            "classify_type" => self.classify_type(call)?,
            _ => return Ok(None),
        }))
    }

    fn constant_p(&mut self, call: Use) -> Result<ExprId> {
        let [operand] = self.arguments(call)?;
        let operand = self.expr(operand)?;
        let is_string = self.as_string(operand).is_some();
        let value = self.rvalue(operand)?;
        let known = match self.tree.constant(value) {
            Some(_) => true,
            None if !self.types.is_scalar(self.ty(value)) || self.has_side_effects(value) => false,
            None if is_string
                || self.tree.is_place(operand) && self.evaluate_bits(value).is_some() =>
            {
                true
            }
            None => return Ok(self.node(ExprKind::IsConstant(value), Type::INT, call.pos)),
        };
        Ok(self.constant(Type::INT, known.into(), call.pos))
    }

    fn expect(&mut self, call: Use) -> Result<ExprId> {
        let [value, expected] = self.leading_arguments(call)?;
        let (value, expected) =
            (self.argument_as(value, Type::LONG)?, self.argument_as(expected, Type::LONG)?);
        Ok(match (self.tree.constant(value), self.evaluate_bits(expected)) {
            (None, Some(bits)) => {
                self.node(ExprKind::Expect(value, bits != 0), Type::LONG, call.pos)
            }
            _ if self.has_side_effects(expected) => self.sequence(vec![expected], value),
            _ => value,
        })
    }

    /// The numbers are those of gcc's `typeclass.h`.
    fn classify_type(&mut self, call: Use) -> Result<ExprId> {
        let [operand] = self.arguments(call)?;
        let operand = self.value(operand)?;
        let class = match self.types.kind(self.ty(operand)) {
            Kind::Void => 0,
            Kind::Int(_) | Kind::Enum(_) => 1,
            Kind::Pointer(_) | Kind::Array(..) | Kind::Function(_) => 5,
            Kind::Float(_) => 8,
            Kind::Record(id) => 12 + u128::from(self.types.records[id].is_union),
        };
        Ok(self.constant(Type::INT, class, call.pos))
    }

    fn variadic_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        let pos = call.pos;
        Ok(Some(match call.name {
            "va_start" => {
                if !self.function.ty.as_ref().is_some_and(|function| function.variadic) {
                    return self.fail(pos, "`va_start` is used in a function with fixed arguments");
                }
                let [list] = self.leading_arguments(call)?;
                let list = self.va_list_pointer(list)?;
                self.primitive(Op::VaStart, Type::VOID, &[list], pos)
            }
            "va_end" => {
                let [list] = self.arguments(call)?;
                self.va_list_pointer(list).map(|list| self.convert(list, Type::VOID))?
            }
            "va_copy" => {
                let [to, from] = self.arguments(call)?;
                let (to, from) = (self.va_list_pointer(to)?, self.va_list_pointer(from)?);
                let (to, from) = (self.indirection(to, pos)?, self.indirection(from, pos)?);
                let from = self.read(from);
                let copy = self.assign(to, from, pos);
                self.convert(copy, Type::VOID)
            }
            _ => return Ok(None),
        }))
    }

    /// A pointer to the state of a `va_list`, which on x86_64 is an array that decays to one.
    fn va_list_pointer(&mut self, list: &ast::Expr) -> Result<ExprId> {
        let (list, ty) = (self.expr(list)?, self.va_list_type());
        let (pointer, state) = match self.types.array(ty) {
            Some((element, _)) => (self.rvalue(list)?, element),
            None => (self.address_of(list, self.tree[list].pos)?, ty),
        };
        if !self
            .types
            .pointee(self.ty(pointer))
            .is_some_and(|found| self.types.compatible_unqualified(found, state))
        {
            return self.fail(
                list,
                format!("expected a `va_list`, found `{}`", self.spell(self.ty(list))),
            );
        }
        Ok(pointer)
    }

    pub(super) fn va_arg(
        &mut self,
        list: &ast::Expr,
        name: &ast::TypeName,
        pos: Pos,
    ) -> Result<ExprId> {
        let list = self.va_list_pointer(list)?;
        let (ty, lengths) = self.with_lengths(|sema| sema.type_name(name))?;
        self.check_object_type(ty, pos)?;
        if self.types.array(ty).is_some() {
            return self.fail(pos, "`va_arg` cannot give an array");
        }
        let argument = self.node(ExprKind::VaArg(list), self.types.promoted_argument(ty), pos);
        let argument = self.cast(argument, ty, pos)?;
        Ok(self.sequence(lengths, argument))
    }
}
