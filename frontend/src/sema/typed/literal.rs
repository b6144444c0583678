//! The types of constants and string literals (C11 6.4.4 and 6.4.5).

use kjit_midend::ir::Pos;
use kjit_midend::target::WideChar;

use super::Typed;
use crate::ast::{self, Encoding};
use crate::sema::tree::{Definition, ExprId, ExprKind, Global, GlobalId, Image};
use crate::sema::types::{Length, Rank, Type};

impl Typed {
    pub fn integer_literal(&mut self, literal: ast::IntegerLiteral, pos: Pos) -> ExprId {
        let ranks = [Rank::Int, Rank::Long, Rank::LongLong].into_iter().skip(literal.longs.into());
        let is_allowed = |signed: bool| {
            if signed { !literal.is_unsigned } else { literal.is_unsigned || !literal.is_decimal }
        };
        let candidates = ranks
            .flat_map(|rank| [(rank, true), (rank, false)])
            .filter(|&(_, signed)| is_allowed(signed));
        let mut candidates = candidates.map(|(rank, signed)| Type::integer(rank, signed));
        let ty = candidates
            .find(|&ty| self.types.holds(ty, literal.value.into()))
            .unwrap_or(Type::ULONG_LONG);
        self.constant(ty, literal.value.into(), pos)
    }

    pub fn character_literal(&mut self, literal: ast::CharacterLiteral, pos: Pos) -> ExprId {
        let ty = if literal.encoding == Encoding::Narrow {
            Type::INT
        } else {
            self.element_type(literal.encoding)
        };
        self.constant(ty, literal.value as u128, pos)
    }

    fn element_type(&self, encoding: Encoding) -> Type {
        match (encoding, self.types.target.wchar) {
            (Encoding::Narrow, _) => self.char_type(),
            (Encoding::Utf16, _) => Type::USHORT,
            (Encoding::Wide, _) if self.options.short_wchar => Type::USHORT,
            (Encoding::Wide, WideChar::Int) => Type::INT,
            (Encoding::Wide, WideChar::Long) => Type::LONG,
            (Encoding::Wide | Encoding::Utf32, _) => Type::UINT,
        }
    }

    /// Equal strings are one object.
    pub fn string_literal(&mut self, bytes: &[u8], encoding: Encoding, pos: Pos) -> ExprId {
        let element = self.element_type(encoding);
        let stride = u64::from(self.types.bits(element) / 8);
        let ty = self.types.array_of(element, Length::Fixed(bytes.len() as u64 / stride + 1));
        let key = (Box::from(bytes), element);
        let global = self.strings.get(&key).copied().unwrap_or_else(|| {
            let image = Image {
                size: bytes.len() as u64 + stride,
                bytes: bytes.to_vec(),
                ..Image::default()
            };
            let global = self.anonymous_object(
                ty.qualified(crate::sema::types::Qualifiers::CONST),
                image,
                pos,
            );
            self.strings.insert(key, global);
            global
        });
        self.node(ExprKind::Global(global), ty, pos)
    }

    pub fn anonymous_object(&mut self, ty: Type, image: Image, pos: Pos) -> GlobalId {
        let definition = Definition::Data(image);
        self.tree.globals.push(Global {
            is_internal: true,
            definition,
            ..Global::new(None, ty, pos)
        })
    }

    /// The object of a string literal, unless it has decayed.
    pub fn as_string(&self, expr: ExprId) -> Option<GlobalId> {
        let ExprKind::Global(id) = self.tree[expr].kind else { return None };
        (self.tree.globals[id].name.is_none() && self.types.array(self.ty(expr)).is_some())
            .then_some(id)
    }
}
