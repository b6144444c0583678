//! Places: what a pointer or a member designates, its address, and how it is aligned.

use kjit_midend::ir::Pos;

use super::Typed;
use crate::error::Result;
use crate::names::Name;
use crate::sema::tree::{Attributes, ExprId, ExprKind, GlobalId};
use crate::sema::types::Type;
use crate::suggest;

impl Typed {
    pub fn indirection(&mut self, pointer: ExprId, pos: Pos) -> Result<ExprId> {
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

    /// What is known of the alignment of a place, or of the memory that holds an aggregate value.
    pub fn place_align(&self, place: ExprId) -> u32 {
        match self.tree[place].kind {
            ExprKind::Deref { align: Some(align), .. } => align,
            ExprKind::Local(local) => self.tree.locals[local].align,
            ExprKind::Member { base, offset, .. } => align_at(self.place_align(base), offset),
            // An atomic aggregate is read into a temporary, or stored from any value.
            ExprKind::Assign(inner, _) | ExprKind::Update { target: inner, .. }
                if self.ty(inner).is_atomic() =>
            {
                1
            }
            ExprKind::Read(inner)
            | ExprKind::Reuse(inner)
            | ExprKind::Update { target: inner, gives_old: false, .. }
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

    pub fn member(&mut self, base: ExprId, member: Name, pos: Pos) -> Result<ExprId> {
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

    pub fn no_member<T>(&self, ty: Type, member: Name, pos: Pos) -> Result<T> {
        if self.doubtful.contains(&member) || !self.types.is_complete(ty) {
            self.check_undamaged(ty)?;
        }
        let reason = match self.types.record(ty) {
            Some(_) if self.types.is_complete(ty) => "",
            Some(_) => ": it is incomplete",
            None if self.types.is_pointer(ty) => ": it is a pointer, so use `->`",
            None => ": it is not a struct or union",
        };
        let (owner, text) = (self.spell(ty.unqualified()), self.text(member));
        let error = self.unit.error(pos, format!("`{owner}` has no member `{text}`{reason}"));
        let fits = |other| self.types.member(ty, other).is_some();
        Err(suggest::nearest(error, self.unit.names(), member, fits))
    }

    pub fn address_of(&mut self, operand: ExprId, pos: Pos) -> Result<ExprId> {
        let obstacle = match () {
            _ if !self.tree.is_lvalue(operand) => "something that is not an lvalue",
            _ if self.tree.bit_field(operand).is_some() => "a bit-field",
            _ if self.tree.global_register(operand).is_some() => "a register variable",
            _ => {
                if let ExprKind::Local(local) = self.tree[operand].kind {
                    self.tree.addressed_locals.insert(local);
                }
                let pointer = self.types.pointer_to(self.ty(operand));
                return Ok(self.address(operand, pointer, pos));
            }
        };
        self.fail(pos, format!("cannot take the address of {obstacle}"))
    }

    pub fn member_attributes(&self, member: ExprId) -> Option<&Attributes> {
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

/// The alignment of the address that is `offset` bytes past one aligned to `align`.
pub fn align_at(align: u32, offset: u64) -> u32 {
    1 << align.trailing_zeros().min(offset.trailing_zeros())
}
