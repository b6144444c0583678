//! The operators that ask about a type: `sizeof`, `_Alignof`, `offsetof` and their GNU relatives.

use kjit_midend::ir::{BinaryOp, Pos};

use super::attributes::Attributes;
use super::tree::{ExprId, ExprKind};
use super::types::Type;
use super::{Result, Sema};
use crate::syntax::ast::{self, Designator, TypeOrExpr};

impl Sema {
    pub(super) fn size_of(&mut self, operand: &TypeOrExpr, pos: Pos) -> Result<ExprId> {
        let (ty, lengths) =
            self.with_lengths(|sema| sema.measured_type(operand, "sizeof", pos).map(|(ty, _)| ty))?;
        let size = self.size_expr(ty, pos);
        Ok(if self.types.is_variable(ty) { self.sequence(lengths, size) } else { size })
    }

    pub(super) fn align_of(
        &mut self,
        operand: &TypeOrExpr,
        preferred: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        let ((ty, expr), _) =
            self.with_lengths(|sema| sema.measured_type(operand, "_Alignof", pos))?;
        let align = match expr.map(|expr| &self.tree[expr].kind) {
            Some(&ExprKind::Local(local)) => self.tree.locals[local].align,
            Some(&ExprKind::Global(global)) => self.global_align(global),
            Some(&ExprKind::Member { align, .. }) => align,
            None if !preferred => self.types.align(ty),
            _ => self.types.preferred_align(ty),
        };
        Ok(self.size_constant(align.into(), pos))
    }

    fn measured_type(
        &mut self,
        operand: &TypeOrExpr,
        operator: &str,
        pos: Pos,
    ) -> Result<(Type, Option<ExprId>)> {
        let (ty, expr) = match operand {
            TypeOrExpr::Type(name) => (self.type_name(name)?, None),
            TypeOrExpr::Expr(expr) => self.expr(expr).map(|expr| (self.ty(expr), Some(expr)))?,
        };
        if let Some(expr) = expr {
            if self.tree.bit_field(expr).is_some() {
                return self.fail(pos, format!("`{operator}` cannot be applied to a bit-field"));
            }
            if self.types.is_variable(ty) {
                self.pending_lengths.push(expr);
            }
        }
        let needs_no_length = operator != "sizeof" && self.types.array(ty).is_some();
        if !self.has_size(ty) && !needs_no_length {
            return self.fail(
                pos,
                format!(
                    "`{operator}` cannot be applied to the incomplete type `{}`",
                    self.spell(ty)
                ),
            );
        }
        Ok((ty, expr))
    }

    /// Whether `size_expr` can give its size.
    pub(super) fn has_size(&self, ty: Type) -> bool {
        self.types.is_complete(ty) || self.types.is_void(ty) || self.types.is_function(ty)
    }

    pub(super) fn offset_of(
        &mut self,
        name: &ast::TypeName,
        designators: &[Designator],
        pos: Pos,
    ) -> Result<ExprId> {
        let mut ty = self.type_name(name)?;
        let mut total = self.size_constant(0, pos);
        for designator in designators {
            let offset = match designator {
                Designator::Member(member) => {
                    let Some(field) = self.types.member(ty, member.name) else {
                        return self.no_member(ty, member.name, self.pos(member.at));
                    };
                    if field.bits.is_some() {
                        return self.fail(member.at, "`offsetof` cannot be applied to a bit-field");
                    }
                    ty = field.ty;
                    self.size_constant(field.offset, pos)
                }
                Designator::Index(index) | Designator::Range(index, _) => {
                    let Some((element, _)) = self.types.array(ty) else {
                        return self
                            .fail(index.at, format!("`{}` is not an array", self.spell(ty)));
                    };
                    ty = element;
                    let index = self.integer_operand(index, "a subscript")?;
                    self.scaled(index, element, pos)
                }
            };
            total = self.binary(BinaryOp::Add, total, offset, pos);
        }
        Ok(total)
    }

    pub(super) fn types_compatible(
        &mut self,
        a: &ast::TypeName,
        b: &ast::TypeName,
        pos: Pos,
    ) -> Result<ExprId> {
        let ((a, b), _) = self.with_lengths(|sema| Ok((sema.type_name(a)?, sema.type_name(b)?)))?;
        Ok(self.constant(Type::INT, self.types.compatible_unqualified(a, b).into(), pos))
    }

    pub(super) fn has_attribute(
        &mut self,
        operand: &TypeOrExpr,
        asked: &ast::Attribute,
        pos: Pos,
    ) -> Result<ExprId> {
        let expr = match operand {
            TypeOrExpr::Expr(expr) => Some(self.expr(expr)?),
            TypeOrExpr::Type(name) => self.type_name(name).map(|_| None)?,
        };
        let present = match expr.map(|expr| &self.tree[expr].kind) {
            Some(&ExprKind::Global(global)) => Some(self.tree.globals[global].attributes.clone()),
            _ => None,
        };
        let mut wanted = Attributes::default();
        self.read_attributes(std::slice::from_ref(asked), &mut wanted)?;
        let answer = match (self.text(asked.name), present) {
            ("aligned", Some(present)) if asked.arguments.is_empty() => present.aligned.is_some(),
            ("aligned", Some(present)) => present.aligned == wanted.aligned,
            ("weak", Some(present)) => present.weak,
            ("used", Some(present)) => present.used,
            ("cold", Some(present)) => present.cold,
            ("noreturn", Some(present)) => present.noreturn,
            ("always_inline", Some(present)) => present.always_inline,
            ("nonstring", _) => expr.is_some_and(|expr| self.is_nonstring(expr)),
            (name, _) => {
                return self
                    .unsupported(pos, format_args!("`__builtin_has_attribute` of `{name}` here"));
            }
        };
        Ok(self.constant(Type::INT, answer.into(), pos))
    }

    /// Like gcc, this looks through casts of a pointer, but not into an array or through `&`.
    fn is_nonstring(&self, expr: ExprId) -> bool {
        match self.tree[expr].kind {
            ExprKind::Local(local) => self.tree.locals[local].nonstring,
            ExprKind::Global(global) => self.tree.globals[global].attributes.nonstring,
            ExprKind::Read(inner) | ExprKind::Convert(inner) => self.is_nonstring(inner),
            _ => self.member_attributes(expr).is_some_and(|attributes| attributes.nonstring),
        }
    }

    pub(super) fn member_attributes(&self, member: ExprId) -> Option<&Attributes> {
        let ExprKind::Member { base, name, .. } = self.tree[member].kind else { return None };
        let mut record = self.types.record(self.ty(base))?;
        // The attributes are listed under the anonymous member that declares the name.
        loop {
            let field = self.types.fields(record)[self.types.field_index(record, name)?];
            if field.name.is_some() {
                return self.tree.member_attributes.get(&(record, name));
            }
            record = self.types.record(field.ty)?;
        }
    }
}
