//! Checks an expression (C11 6.5). What comes back may be an lvalue; `value` also reads it.

use kjit_midend::ir::Pos;

use super::scope::Binding;
use super::tree::{ExprId, ExprKind, GlobalId};
use super::types::Type;
use super::{Result, Sema};
use crate::names::Name;
use crate::syntax::ast::{self, Encoding};

impl Sema {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<ExprId> {
        use ast::ExprKind::*;
        let pos = self.pos(expr.at);
        match &expr.kind {
            Name(name) => self.identifier(*name, pos),
            Integer(literal) => Ok(self.integer_literal(*literal, pos)),
            Float(literal) => self
                .basic_type(literal.ty, expr.at)
                .map(|ty| self.float_constant(ty, literal.value, pos)),
            Character(literal) => Ok(self.character_literal(*literal, pos)),
            String(literal) => Ok(self.string_literal(&literal.bytes, literal.encoding, pos)),
            Unary(op, operand) => self.unary(*op, operand, pos),
            Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.operate(*op, left, right, pos)
            }
            Assign(op, target, value) => self.assignment(*op, target, value, pos),
            Conditional { condition, then, otherwise } => {
                self.choice(condition, then.as_deref(), otherwise, pos)
            }
            Comma(operands) => self.comma(operands, pos),
            Call { callee, arguments } => self.call(callee, arguments, pos),
            Index(base, index) => self.subscript(base, index, pos),
            Member { base, member, arrow } => self.member_access(base, *member, *arrow, pos),
            Cast(name, operand) => {
                let (ty, lengths) = self.with_lengths(|sema| sema.type_name(name))?;
                let value = self.value(operand)?;
                self.cast(value, ty, pos).map(|cast| self.sequence(lengths, cast))
            }
            CompoundLiteral(name, list) => {
                self.type_name(name).and_then(|ty| self.compound_literal(ty, list, pos))
            }
            SizeOf(operand) => self.size_of(operand, pos),
            AlignOf { operand, preferred } => self.align_of(operand, *preferred, pos),
            OffsetOf(name, designators) => self.offset_of(name, designators, pos),
            VaArg(list, name) => self.va_arg(list, name, pos),
            TypesCompatible(a, b) => self.types_compatible(a, b, pos),
            HasAttribute(operand, attribute) => self.has_attribute(operand, attribute, pos),
            Generic { control, associations } => self.generic_selection(control, associations),
            Statements(block) => self.statement_expr(block, pos),
            LabelAddress(name) => self.label_address(*name, pos),
        }
    }

    /// Runs `work`, and takes what the variably modified types in it need evaluated.
    pub(super) fn with_lengths<T>(
        &mut self,
        work: impl FnOnce(&mut Sema) -> Result<T>,
    ) -> Result<(T, Vec<ExprId>)> {
        let first = self.pending_lengths.len();
        let result = work(self)?;
        Ok((result, self.pending_lengths.drain(first..).collect()))
    }

    pub(super) fn identifier(&mut self, name: Name, pos: Pos) -> Result<ExprId> {
        match self.scopes.ordinary.get(name) {
            Some(Binding::Local(local)) => {
                Ok(self.node(ExprKind::Local(local), self.tree.locals[local].ty, pos))
            }
            Some(Binding::Global(global)) => Ok(self.global_expr(global, pos)),
            Some(Binding::Array(local)) => {
                let pointer = self.read_local(local, pos);
                self.indirection(pointer, pos)
            }
            Some(Binding::Enumerator(constant)) => {
                Ok(self.constant(self.ty(constant), self.tree.constant(constant).unwrap_or(0), pos))
            }
            Some(Binding::Typedef(_)) => {
                self.fail(pos, format!("`{}` is a type, not a value", self.text(name)))
            }
            None => self.predefined(name, pos),
        }
    }

    pub(super) fn global_expr(&mut self, global: GlobalId, pos: Pos) -> ExprId {
        self.node(ExprKind::Global(global), self.tree.globals[global].ty, pos)
    }

    fn predefined(&mut self, name: Name, pos: Pos) -> Result<ExprId> {
        let unit = self.unit.clone();
        let text = unit.names().text(name);
        if matches!(text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            let function = self.function.name.map_or("", |name| unit.names().text(name));
            return Ok(self.string_literal(function.as_bytes(), Encoding::Narrow, pos));
        }
        match text.strip_prefix("__builtin_").and_then(|plain| self.library_function(plain, pos)) {
            Some(global) => Ok(self.global_expr(global, pos)),
            None => self.fail(pos, format!("`{text}` is undeclared")),
        }
    }

    fn comma(&mut self, operands: &[ast::Expr], pos: Pos) -> Result<ExprId> {
        let mut values =
            operands.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
        let last = values.pop().unwrap_or_else(|| self.nothing(pos));
        Ok(self.sequence(values, last))
    }

    pub(super) fn indirection(&mut self, pointer: ExprId, pos: Pos) -> Result<ExprId> {
        match self.types.pointee(self.ty(pointer)) {
            Some(pointee) => Ok(self.deref(pointer, pointee, pos)),
            None => self.fail(
                pos,
                format!(
                    "cannot dereference `{}`, which is no pointer",
                    self.spell(self.ty(pointer))
                ),
            ),
        }
    }

    fn subscript(&mut self, base: &ast::Expr, index: &ast::Expr, pos: Pos) -> Result<ExprId> {
        let (mut base, mut index) = (self.expr(base)?, self.expr(index)?);
        if self.types.is_integer(self.ty(base)) {
            std::mem::swap(&mut base, &mut index);
        }
        let array_align = self.types.array(self.ty(base)).map(|_| self.place_align(base));
        let (pointer, index) = (self.rvalue(base)?, self.rvalue(index)?);
        let (Some(element), true) =
            (self.types.pointee(self.ty(pointer)), self.types.is_integer(self.ty(index)))
        else {
            let (base, index) = (self.spell(self.ty(pointer)), self.spell(self.ty(index)));
            return self.fail(
                pos,
                format!("a subscript needs an array or a pointer and an integer, not `{base}` and `{index}`"),
            );
        };
        let pointer = self.operate(ast::BinaryOp::Add, pointer, index, pos)?;
        let align = array_align.map(|align| align.min(self.types.align(element)));
        Ok(self.node(ExprKind::Deref { pointer, align }, element, pos))
    }

    /// What is known of the alignment of a place, or of the memory that holds an aggregate value.
    pub fn place_align(&self, place: ExprId) -> u32 {
        match self.tree[place].kind {
            ExprKind::Deref { align: Some(align), .. } => align,
            ExprKind::Local(local) => self.tree.locals[local].align,
            ExprKind::Member { base, offset, .. } => align_at(self.place_align(base), offset),
            ExprKind::Read(inner)
            | ExprKind::Assign(inner, _)
            | ExprKind::Sequence { value: inner, .. } => self.place_align(inner),
            ExprKind::Conditional { then, otherwise, .. } => {
                self.place_align(then).min(self.place_align(otherwise))
            }
            ExprKind::Statements(ref block) => {
                block.value.map_or(1, |value| self.place_align(value))
            }
            ExprKind::Global(global) => self.global_align(global),
            _ => self.types.align(self.ty(place)),
        }
    }

    pub fn global_align(&self, id: GlobalId) -> u32 {
        let global = &self.tree.globals[id];
        global.attributes.aligned.unwrap_or_else(|| self.types.preferred_align(global.ty))
    }

    fn member_access(
        &mut self,
        base: &ast::Expr,
        member: Name,
        arrow: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        let mut base = self.expr(base)?;
        if arrow {
            let pointer = self.rvalue(base)?;
            if !self.types.is_pointer(self.ty(pointer)) {
                return self.fail(
                    pos,
                    format!("`->` needs a pointer, not `{}`", self.spell(self.ty(pointer))),
                );
            }
            base = self.indirection(pointer, pos)?;
        }
        self.member(base, member, pos)
    }

    pub(super) fn member(&mut self, base: ExprId, member: Name, pos: Pos) -> Result<ExprId> {
        let ty = self.ty(base);
        let Some(field) = self.types.member(ty, member) else {
            return self.no_member(ty, member, pos);
        };
        let kind = ExprKind::Member {
            base,
            name: member,
            offset: field.offset,
            align: field.align,
            bits: field.bits,
        };
        Ok(self.node(kind, field.ty, pos))
    }

    pub(super) fn no_member<T>(&self, ty: Type, member: Name, pos: Pos) -> Result<T> {
        let reason = match self.types.record(ty) {
            Some(_) if self.types.is_complete(ty) => "",
            Some(_) => ": it is incomplete",
            None if self.types.is_pointer(ty) => ": it is a pointer, so use `->`",
            None => ": it is not a struct or union",
        };
        self.fail(
            pos,
            format!(
                "`{}` has no member `{}`{reason}",
                self.spell(ty.unqualified()),
                self.text(member)
            ),
        )
    }

    fn generic_selection(
        &mut self,
        control: &ast::Expr,
        associations: &[ast::GenericAssociation],
    ) -> Result<ExprId> {
        let control = self.value(control)?;
        let ty = self.ty(control);
        let (mut matching, mut default) = (None, None);
        for association in associations {
            let slot = match &association.ty {
                None => &mut default,
                Some(name) => {
                    let candidate = self.type_name(name)?;
                    if !self.types.compatible(candidate, ty) {
                        continue;
                    }
                    &mut matching
                }
            };
            if slot.replace(&association.value).is_some() {
                return self
                    .fail(association.value.at, "`_Generic` has two associations for one type");
            }
        }
        match matching.or(default) {
            Some(chosen) => self.expr(chosen),
            None => self
                .fail(control, format!("`_Generic` has no association for `{}`", self.spell(ty))),
        }
    }
}

/// The alignment of the address that is `offset` bytes past one aligned to `align`.
pub fn align_at(align: u32, offset: u64) -> u32 {
    1 << align.trailing_zeros().min(offset.trailing_zeros())
}
