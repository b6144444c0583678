//! Conversions (C11 6.3): from lvalues to values, the promotions, assignment and casts.

use kjit_midend::ir::Pos;

use super::Typed;
use crate::error::Result;
use crate::sema::tree::{ExprId, ExprKind};
use crate::sema::types::{Kind, Type};
use crate::warning::Warning;

impl Typed {
    /// Reads an lvalue, and turns an array or a function into a pointer.
    pub fn rvalue(&mut self, expr: ExprId) -> Result<ExprId> {
        if !self.tree.is_place(expr) {
            return Ok(expr);
        }
        let ty = self.ty(expr);
        match self.types.kind(ty) {
            Kind::Array(..) | Kind::Function(_) => {
                let pointer = self.decayed(ty);
                Ok(self.address(expr, pointer, self.tree[expr].pos))
            }
            Kind::Void => {
                let pointer = self.void_pointer();
                let address = self.address(expr, pointer, self.tree[expr].pos);
                Ok(self.convert(address, Type::VOID))
            }
            Kind::Record(_) => self.check_object_type(ty, expr).map(|()| self.read(expr)),
            _ => Ok(self.read(expr)),
        }
    }

    /// The address of a place, as the pointer type `ty`.
    pub fn address(&mut self, place: ExprId, ty: Type, pos: Pos) -> ExprId {
        match self.fixed_address(place) {
            Some(address) => self.constant(ty, address, pos),
            None => self.node(ExprKind::Address(place), ty, pos),
        }
    }

    /// For `&((struct s *)0)->member`.
    fn fixed_address(&self, place: ExprId) -> Option<u128> {
        match self.tree[place].kind {
            ExprKind::Deref { pointer, .. } => self.tree.constant(pointer),
            ExprKind::Member { base, offset, .. } => {
                Some(self.fixed_address(base)? + u128::from(offset))
            }
            _ => None,
        }
    }

    /// Converts between scalars or complex numbers, or to `void`, without any check.
    pub fn convert(&mut self, value: ExprId, to: Type) -> ExprId {
        self.convert_at(value, to, self.tree[value].pos)
    }

    pub fn convert_at(&mut self, mut value: ExprId, to: Type, pos: Pos) -> ExprId {
        let to = to.unqualified();
        if self.ty(value) == to {
            return value;
        }
        // `(_Bool)256` is 1: a test, not a truncation.
        if self.types.is_bool(to) && !self.types.is_bool(self.ty(value)) {
            if self.types.is_complex(self.ty(value)) {
                value = self.test(value, true, pos);
            }
            value = self.test(value, true, pos);
            self.tree.exprs[value].ty = to;
            return value;
        }
        if (self.types.is_complex(to) || self.types.is_complex(self.ty(value)))
            && !self.types.is_void(to)
        {
            return self.convert_complex(value, to, pos);
        }
        match self.tree.constant(value) {
            Some(bits) if !self.types.is_void(to) => {
                self.constant(to, self.types.convert_bits(bits, self.ty(value), to), pos)
            }
            _ => self.node(ExprKind::Convert(value), to, pos),
        }
    }

    /// The width of the bit-field that a value comes straight from.
    fn field_width_of(&self, value: ExprId) -> Option<u8> {
        match self.tree[value].kind {
            ExprKind::Member { bits, .. } => bits.map(|bits| bits.width),
            ExprKind::Narrow(_, width) => Some(width),
            ExprKind::Read(inner)
            | ExprKind::Reuse(inner)
            | ExprKind::Assign(inner, _)
            | ExprKind::Update { target: inner, .. }
            | ExprKind::Sequence { value: inner, .. } => self.field_width_of(inner),
            _ => None,
        }
    }

    /// A bit-field promotes by its width, whatever its declared type.
    pub fn promoted_type(&self, value: ExprId) -> Type {
        let ty = self.ty(value);
        match self.field_width_of(value) {
            Some(..32) => Type::INT,
            Some(32) if self.types.is_signed(ty) => Type::INT,
            Some(32) => Type::UINT,
            _ => self.types.promoted(ty),
        }
    }

    pub fn promote(&mut self, value: ExprId) -> ExprId {
        self.convert(value, self.promoted_type(value))
    }

    /// The bits in which an integer computes. gcc takes a bit-field wider than `int` for a type of
    /// its own width.
    pub fn precision(&self, value: ExprId) -> u32 {
        let width = self.field_width_of(value).filter(|&width| width > 32);
        width.map_or_else(|| self.types.bits(self.promoted_type(value)), u32::from)
    }

    pub fn narrow(&mut self, value: ExprId, precision: u32) -> ExprId {
        let ty = self.ty(value);
        if precision >= self.types.bits(ty) || self.field_width_of(value) == Some(precision as u8) {
            return value;
        }
        self.node(ExprKind::Narrow(value, precision as u8), ty, self.tree[value].pos)
    }

    /// The usual arithmetic conversions.
    pub fn balance(&mut self, left: ExprId, right: ExprId) -> (ExprId, ExprId) {
        let mut common = self.types.common(self.promoted_type(left), self.promoted_type(right));
        if self.types.is_float(common) {
            return (self.convert(left, common), self.convert(right, common));
        }
        // Between bit-fields wider than `int`, the wider one decides, whatever its declared type.
        let (precision, other) = (self.precision(left), self.precision(right));
        if precision != other {
            common = self.promoted_type(if precision > other { left } else { right });
        }
        let (left, right) = (self.convert(left, common), self.convert(right, common));
        (self.narrow(left, precision.max(other)), self.narrow(right, precision.max(other)))
    }

    pub fn is_null_pointer_constant(&self, value: ExprId) -> bool {
        let ty = self.ty(value);
        let is_plain_void = |pointee: Type| self.types.compatible(pointee, Type::VOID);
        self.tree.constant(value) == Some(0)
            && (self.types.is_integer(ty) || self.types.pointee(ty).is_some_and(is_plain_void))
    }

    /// A scalar as an integer or a pointer that is true unless it is zero.
    pub fn truth(&mut self, value: ExprId) -> Result<ExprId> {
        let ty = self.ty(value);
        if !self.types.is_scalar(ty) && !self.types.is_complex(ty) {
            return self.fail(
                value,
                format!("a value of type `{}` cannot be a condition", self.spell(ty)),
            );
        }
        Ok(if self.types.is_float(ty) || self.types.is_complex(ty) {
            self.test(value, true, self.tree[value].pos)
        } else {
            value
        })
    }

    /// Converts as if by assignment (C11 6.5.16.1). Like gcc 12, it only warns when a pointer is of
    /// the wrong kind.
    pub fn coerce(&mut self, value: ExprId, to: Type, context: &str) -> Result<ExprId> {
        let (from, types) = (self.ty(value), &self.types);
        let is_suspect = match (types.kind(from), types.kind(to)) {
            _ if types.is_real_or_complex(from) && types.is_real_or_complex(to) => false,
            _ if self.vectors_agree(from, to) => return self.cast(value, to, self.tree[value].pos),
            (Kind::Record(a), Kind::Record(b)) if a == b => return Ok(value),
            (Kind::Pointer(a), Kind::Pointer(b)) => {
                !self.pointees_agree(a, b) || self.are_distinct_integers(a, b)
            }
            (Kind::Pointer(_), _) if types.is_integer(to) => !types.is_bool(to),
            (_, Kind::Pointer(_)) if types.is_integer(from) => {
                !self.is_null_pointer_constant(value)
            }
            _ => {
                let (from, to) = (self.spell(from), self.spell(to.unqualified()));
                return self.fail(
                    value,
                    format!("incompatible types in {context}: expected `{to}`, found `{from}`"),
                );
            }
        };
        if is_suspect {
            let kind = match types.pointee(from).zip(types.pointee(to)) {
                Some((a, b)) if self.are_distinct_integers(a, b) => Warning::IncompatiblePointees,
                Some(_) => Warning::IncompatiblePointers,
                None => Warning::IntConversion,
            };
            let (from, to) = (self.spell(from), self.spell(to.unqualified()));
            self.warn(kind, value, format!("{context} converts `{from}` to `{to}` without a cast"));
        }
        Ok(self.convert(value, to))
    }

    /// Integers that differ only in sign agree, as under the kernel's `-Wno-pointer-sign`.
    pub fn pointees_agree(&self, a: Type, b: Type) -> bool {
        let types = &self.types;
        types.is_void(a)
            || types.is_void(b)
            || types.compatible_unqualified(a, b)
            || types.is_integer(a) && types.is_integer(b) && types.bits(a) == types.bits(b)
    }

    /// Whether two integer types differ in width, or would on another target. A `size_t` is an
    /// `unsigned long` only on 64 bits.
    pub(super) fn are_distinct_integers(&self, a: Type, b: Type) -> bool {
        let (Kind::Int(x), Kind::Int(y)) = (self.types.kind(a), self.types.kind(b)) else {
            return false;
        };
        let bits = self.types.bits(a);
        bits != self.types.bits(b) || self.options.is_checked && bits > 8 && x.rank != y.rank
    }

    pub fn cast(&mut self, value: ExprId, to: Type, pos: Pos) -> Result<ExprId> {
        let (from, types) = (self.ty(value), &self.types);
        let mixes = |a, b| types.is_pointer(a) && types.is_float(b);
        if types.is_void(to)
            || types.is_real_or_complex(from) && types.is_real_or_complex(to)
            || types.is_scalar(from) && types.is_scalar(to) && !mixes(from, to) && !mixes(to, from)
        {
            self.check_pointer_cast(value, to, pos);
            // The result is no longer a bit-field, even in the same type.
            if from == to.unqualified() && self.field_width_of(value).is_some() {
                return Ok(self.node(ExprKind::Convert(value), from, pos));
            }
            return Ok(self.convert_at(value, to, pos));
        }
        // A cast to or from a vector keeps the bytes.
        let has_lanes = |ty| types.is_vector(ty) || types.is_integer(ty);
        if has_lanes(from) && has_lanes(to) && types.size(from) == types.size(to) {
            let is_same = from == to.unqualified();
            return Ok(if is_same {
                value
            } else {
                self.assembled(to.unqualified(), &[value], pos)
            });
        }
        if let Some(id) = types.record(to) {
            if types.compatible_unqualified(from, to) {
                return Ok(value);
            }
            let is_member =
                types.fields(id).iter().any(|field| types.compatible_unqualified(field.ty, from));
            if types.records[id].is_union && is_member {
                return self.union_of(value, to, pos);
            }
        }
        self.fail(pos, format!("cannot cast `{}` to `{}`", self.spell(from), self.spell(to)))
    }

    /// Like gcc, it passes over enums, `_Bool`, and a constant that is cast to a pointer.
    fn check_pointer_cast(&mut self, value: ExprId, to: Type, pos: Pos) {
        let (from, types) = (self.ty(value), &self.types);
        let is_plain = |ty| matches!(types.kind(ty), Kind::Int(_)) && !types.is_bool(ty);
        let is_variable =
            self.tree.constant(value).is_none() && self.field_width_of(value).is_none();
        let warning = match () {
            _ if types.is_pointer(from) && is_plain(to) => Warning::PointerToIntCast,
            _ if is_plain(from) && types.is_pointer(to) && is_variable => Warning::IntToPointerCast,
            _ => return,
        };
        if types.bits(from) != types.bits(to) {
            let (from, to) = (self.spell(from), self.spell(to));
            self.warn(warning, pos, format!("`{from}` is cast to `{to}`, which has another size"));
        }
    }

    /// A union that starts with `value`.
    pub fn union_of(&mut self, value: ExprId, union: Type, pos: Pos) -> Result<ExprId> {
        self.check_object_type(union, pos)?;
        Ok(self.assembled(union, &[value], pos))
    }

    /// The pointer that an array or a function turns into. Any other type stays.
    pub fn decayed(&mut self, ty: Type) -> Type {
        match self.types.array(ty) {
            Some((element, _)) => self.types.pointer_to(element),
            None if self.types.is_function(ty) => self.types.pointer_to(ty),
            None => ty,
        }
    }
}
