//! Expressions in the roles that C gives them: a value, a condition, an integer or a constant.

use super::Sema;
use super::tree::ExprId;
use super::types::Type;
use crate::ast;
use crate::error::Result;

impl Sema {
    pub(super) fn integer_constant(&mut self, expr: &ast::Expr, role: &str) -> Result<i128> {
        self.typed_integer_constant(expr, role).map(|(_, value)| value)
    }

    pub(super) fn typed_integer_constant(
        &mut self,
        expr: &ast::Expr,
        role: &str,
    ) -> Result<(Type, i128)> {
        let value = self.integer_operand(expr, role)?;
        match self.evaluator().evaluate_integer(value) {
            Some(number) => Ok((self.ty(value), number)),
            None => self.fail(value, format!("{role} must be a constant")),
        }
    }

    /// Checks an expression whose value is needed.
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Result<ExprId> {
        let expr = self.expr(expr)?;
        self.typed.rvalue(expr)
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Result<ExprId> {
        let value = self.value(expr)?;
        self.typed.truth(value)
    }

    pub(super) fn integer_operand(&mut self, expr: &ast::Expr, role: &str) -> Result<ExprId> {
        let value = self.value(expr)?;
        if !self.types.is_integer(self.ty(value)) {
            return self.fail(
                value,
                format!("{role} must be an integer, not `{}`", self.spell(self.ty(value))),
            );
        }
        Ok(value)
    }
}
