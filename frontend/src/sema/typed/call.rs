//! Function calls (C11 6.5.2.2).

use kjit_midend::ir::Pos;

use super::Typed;
use crate::error::Result;
use crate::sema::tree::{ExprId, ExprKind, GlobalId};
use crate::sema::types::Type;

impl Typed {
    pub fn call_global(
        &mut self,
        function: GlobalId,
        arguments: Vec<ExprId>,
        pos: Pos,
    ) -> Result<ExprId> {
        let callee = self.global_expr(function, pos);
        let callee = self.rvalue(callee)?;
        self.checked_call(callee, arguments, pos)
    }

    pub fn checked_call(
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

    pub fn wrong_argument_count<T>(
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
