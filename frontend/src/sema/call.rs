//! Function calls (C11 6.5.2.2), and the declarations that old C takes from them.

use kjit_midend::ir::Pos;

use super::scope::Binding;
use super::tree::{ExprId, ExprKind, Global, GlobalId};
use super::types::{FunctionType, Type};
use super::{Result, Sema};
use crate::names::Name;
use crate::syntax::ast;
use crate::warning::Warning;

impl Sema {
    pub(super) fn call(
        &mut self,
        callee: &ast::Expr,
        arguments: &[ast::Expr],
        pos: Pos,
    ) -> Result<ExprId> {
        if let ast::ExprKind::Name(name) = callee.kind {
            if let Some(result) = self.builtin(name, arguments, pos)? {
                return Ok(result);
            }
            if self.scopes.ordinary.get(name).is_none() {
                let global = self.implicit_declaration(name, pos);
                self.scopes.ordinary.insert(name, Binding::Global(global));
            }
        }
        let callee = self.value(callee)?;
        let arguments =
            arguments.iter().map(|argument| self.value(argument)).collect::<Result<_>>()?;
        self.checked_call(callee, arguments, pos)
    }

    fn implicit_declaration(&mut self, name: Name, pos: Pos) -> GlobalId {
        if let Some(&global) = self.linked.get(&name) {
            return global;
        }
        self.warn(
            Warning::ImplicitFunction,
            pos,
            format!("implicit declaration of function `{}`", self.text(name)),
        );
        let mut global = self.library_declaration(name, pos).unwrap_or_else(|| {
            let unknown = FunctionType {
                result: Type::INT,
                params: Vec::new(),
                variadic: false,
                prototyped: false,
                regparm: None,
            };
            Global::new(Some(name), self.types.function_of(unknown), pos)
        });
        global.is_implicit = true;
        let global = self.tree.globals.push(global);
        self.linked.insert(name, global);
        global
    }

    pub(super) fn call_global(
        &mut self,
        function: GlobalId,
        arguments: Vec<ExprId>,
        pos: Pos,
    ) -> Result<ExprId> {
        let callee = self.global_expr(function, pos);
        let callee = self.rvalue(callee)?;
        self.checked_call(callee, arguments, pos)
    }

    pub(super) fn checked_call(
        &mut self,
        callee: ExprId,
        mut arguments: Vec<ExprId>,
        pos: Pos,
    ) -> Result<ExprId> {
        let ty = self.ty(callee);
        let Some(function) =
            self.types.pointee(ty).and_then(|pointee| self.types.function(pointee)).cloned()
        else {
            return self.fail(pos, format!("cannot call a value of type `{}`", self.spell(ty)));
        };
        let params: &[Type] = if function.prototyped { &function.params } else { &[] };
        if arguments.len() < params.len()
            || arguments.len() > params.len() && function.prototyped && !function.variadic
        {
            let name = self
                .tree
                .addressed_global(callee)
                .and_then(|global| self.tree.globals[global].name);
            let name = name.map_or_else(|| self.spell(ty), |name| self.text(name).to_owned());
            return self.wrong_argument_count(&name, params.len(), arguments.len(), pos);
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = match params.get(index) {
                Some(&param) => self.pass(*argument, param)?,
                None => self.pass_promoted(*argument)?,
            };
        }
        if !self.types.is_void(function.result) {
            self.check_object_type(function.result, pos)?;
        }
        Ok(self.node(ExprKind::Call { callee, arguments: arguments.into() }, function.result, pos))
    }

    pub(super) fn wrong_argument_count<T>(
        &self,
        name: &str,
        expected: usize,
        found: usize,
        pos: Pos,
    ) -> Result<T> {
        let amount = if found < expected { "few" } else { "many" };
        self.fail(
            pos,
            format!("too {amount} arguments to `{name}`: expected {expected}, found {found}"),
        )
    }

    fn pass(&mut self, argument: ExprId, param: Type) -> Result<ExprId> {
        let ty = self.ty(argument);
        if let Some(id) = self.types.record(param).filter(|&id| self.types.records[id].transparent)
        {
            let accepts =
                |member: &Type| match (self.types.pointee(*member), self.types.pointee(ty)) {
                    (Some(wanted), Some(given)) => self.pointees_agree(wanted, given),
                    (Some(_), None) => self.is_null_pointer_constant(argument),
                    _ => self.types.compatible_unqualified(*member, ty) && self.types.is_scalar(ty),
                };
            if let Some(member) = self.types.fields(id).iter().map(|field| field.ty).find(accepts) {
                let value = self.convert(argument, member);
                return self.union_of(value, param, self.tree[argument].pos);
            }
        }
        self.coerce(argument, param, "an argument")
    }

    fn pass_promoted(&mut self, argument: ExprId) -> Result<ExprId> {
        let ty = self.promoted_type(argument);
        self.check_object_type(ty, argument)?;
        Ok(if self.types.is_aggregate(ty) {
            argument
        } else {
            self.convert(argument, self.types.promoted_argument(ty))
        })
    }
}
