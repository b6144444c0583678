//! Struct, union and enum specifiers (C11 6.7.2.1 to 6.7.2.3).

use super::attributes::Attributes;
use super::scope::Binding;
use super::specifiers::Specified;
use super::tree::{Bits, ExprId, ExprKind};
use super::types::{DeclaredField, Enum, Kind, Length, Packing, RecordId, Type};
use super::{Result, Sema};
use crate::syntax::ast::{self, At};
use crate::warning::Warning;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Keyword {
    Struct,
    Union,
    Enum,
}

impl Keyword {
    fn of(record: &ast::Record) -> Keyword {
        if record.is_union { Keyword::Union } else { Keyword::Struct }
    }
}

impl Sema {
    /// The type that a tag names, which is new if it is not in scope or, given `here`, not in the
    /// innermost scope.
    fn tagged_type(
        &mut self,
        keyword: Keyword,
        tag: Option<ast::Ident>,
        here: bool,
    ) -> Result<Type> {
        let tags = &self.scopes.tags;
        if let Some(tag) = tag
            && let Some(ty) = if here { tags.get_here(tag.name) } else { tags.get(tag.name) }
        {
            let found = match self.types.record(ty) {
                Some(id) if self.types.records[id].is_union => Keyword::Union,
                Some(_) => Keyword::Struct,
                None => Keyword::Enum,
            };
            if found != keyword {
                return self
                    .fail(tag.at, format!("this tag is already declared as `{}`", self.spell(ty)));
            }
            return Ok(ty);
        }
        let name = tag.map(|tag| tag.name);
        let kind = match keyword {
            Keyword::Enum => {
                Kind::Enum(self.types.enums.push(Enum { tag: name, underlying: None }))
            }
            _ => Kind::Record(self.types.new_record(name, keyword == Keyword::Union)),
        };
        let ty = self.types.intern(kind);
        if let Some(name) = name {
            self.scopes.tags.insert(name, ty);
        }
        Ok(ty)
    }

    /// `struct s;` alone, which hides any outer `struct s`.
    pub(super) fn forward_declare(&mut self, record: &ast::Record) -> Result<()> {
        self.tagged_type(Keyword::of(record), record.tag, true).map(drop)
    }

    fn check_undefined(&self, ty: Type, at: At) -> Result<()> {
        if self.types.is_complete(ty) {
            return self.fail(at, format!("redefinition of `{}`", self.spell(ty)));
        }
        Ok(())
    }

    pub(super) fn record_specifier(&mut self, record: &ast::Record) -> Result<Type> {
        let ty = self.tagged_type(Keyword::of(record), record.tag, record.members.is_some())?;
        let (Some(members), Some(id)) = (&record.members, self.types.record(ty)) else {
            return Ok(ty);
        };
        let fields = self.members(id, members)?;
        self.check_undefined(ty, record.at)?;

        let mut attributes = Attributes::default();
        self.read_attributes(&record.attributes, &mut attributes)?;
        let packing =
            Packing { packed: attributes.packed, aligned: attributes.aligned, pragma: record.pack };
        let Some(layout) = self.types.lay_out(&fields, record.is_union, packing) else {
            return self.fail(
                record.at,
                format!("`{}` is larger than the limit on object size", self.spell(ty)),
            );
        };
        if let Err(name) = self.types.define_record(id, layout) {
            return self.fail(
                record.at,
                format!("`{}` has two members named `{}`", self.spell(ty), self.text(name)),
            );
        }
        self.types.records[id].transparent = attributes.transparent_union;
        Ok(ty)
    }

    fn members(&mut self, id: RecordId, members: &[ast::Member]) -> Result<Vec<DeclaredField>> {
        let mut fields = Vec::with_capacity(members.len());
        let mut flexible = None;
        for member in members {
            let (specifiers, declarators) = match member {
                ast::Member::Fields { specifiers, declarators } => (specifiers, declarators),
                ast::Member::StaticAssert(assertion) => {
                    self.static_assert(assertion)?;
                    continue;
                }
            };
            let specified = self.specifiers(specifiers)?;
            if declarators.is_empty() {
                fields.extend(self.anonymous_member(specifiers, &specified)?);
            }
            for declarator in declarators {
                if let Some(at) = flexible {
                    return self.fail(at, "a flexible array member must be the last member");
                }
                let field = self.field(id, &specified, declarator)?;
                if matches!(self.types.kind(field.ty), Kind::Array(_, Length::Unknown)) {
                    flexible = Some(declarator.declarator.at);
                }
                fields.push(field);
            }
        }
        Ok(fields)
    }

    /// What a member declaration without a declarator adds. C11 has only `struct { int a; };`, and
    /// Microsoft's extension also `struct tag;`, `struct tag { int a; };` and `typedef_name;`.
    fn anonymous_member(
        &mut self,
        specifiers: &ast::Specifiers,
        &Specified { ty, attributes: Attributes { aligned, packed, .. } }: &Specified,
    ) -> Result<Option<DeclaredField>> {
        let is_standard =
            matches!(&specifiers.ty, ast::TypeSpecifier::Record(record) if record.tag.is_none());
        if self.types.record(ty).is_none() {
            return Ok(None);
        }
        if !is_standard && !self.options.ms_extensions {
            let message =
                format!("without `-fms-extensions`, `{}` adds no member here", self.spell(ty));
            self.warn(Warning::Other, specifiers.at, message);
            return Ok(None);
        }
        self.check_member_type(ty, specifiers.at)?;
        Ok(Some(DeclaredField { name: None, ty, width: None, aligned, packed }))
    }

    fn check_member_type(&self, ty: Type, at: At) -> Result<()> {
        if self.types.is_variable(ty) {
            return self.unsupported(at, "a variable-length array in a struct or union");
        }
        if !self.types.is_complete(ty) && self.types.array(ty).is_none() {
            return self.fail(
                at,
                format!("a member cannot have the incomplete type `{}`", self.spell(ty)),
            );
        }
        Ok(())
    }

    fn field(
        &mut self,
        record: RecordId,
        specified: &Specified,
        field: &ast::FieldDeclarator,
    ) -> Result<DeclaredField> {
        let ast::Declarator { at, name, .. } = field.declarator;
        let Specified { ty, attributes } = self.declarator(specified, &field.declarator)?;
        self.check_member_type(ty, at)?;
        if let Some(name) = name.filter(|_| attributes.nonstring || attributes.counted_by.is_some())
        {
            self.tree.member_attributes.insert((record, name), attributes.clone());
        }
        let width = field
            .width
            .as_ref()
            .map(|width| self.field_width(width, ty, name.is_some()))
            .transpose()?;
        Ok(DeclaredField {
            name,
            ty,
            width,
            aligned: attributes.aligned,
            packed: attributes.packed,
        })
    }

    fn field_width(&mut self, width: &ast::Expr, ty: Type, is_named: bool) -> Result<u8> {
        if !self.types.is_integer(ty) {
            return self
                .fail(width.at, format!("a bit-field cannot have the type `{}`", self.spell(ty)));
        }
        let widest = if self.types.is_bool(ty) { 1 } else { self.types.bits(ty) };
        match self.integer_constant(width, "the width of a bit-field")? {
            ..0 => self.fail(width.at, "negative width in a bit-field"),
            0 if is_named => self.fail(width.at, "a named bit-field cannot have a width of zero"),
            bits if bits > widest.into() => self.fail(
                width.at,
                format!("a bit-field of {bits} bits is wider than `{}`", self.spell(ty)),
            ),
            bits => Ok(bits as u8),
        }
    }

    pub(super) fn enum_specifier(&mut self, specifier: &ast::Enum) -> Result<Type> {
        let ty = self.tagged_type(Keyword::Enum, specifier.tag, specifier.enumerators.is_some())?;
        let (Some(enumerators), Kind::Enum(id)) = (&specifier.enumerators, self.types.kind(ty))
        else {
            return Ok(ty);
        };
        self.check_undefined(ty, specifier.at)?;

        let (mut least, mut greatest) = (0, 0);
        let mut wide = Vec::new();
        let mut previous = None;
        for enumerator in enumerators {
            let (constant, value) = self.enumerator(enumerator, previous)?;
            (least, greatest) = (least.min(value), greatest.max(value));
            previous = Some((constant, value));
            if self.ty(constant) != Type::INT {
                wide.push((constant, value));
            }
        }

        let mut attributes = Attributes::default();
        self.read_attributes(&specifier.attributes, &mut attributes)?;
        let sizes: &[u64] = if attributes.packed { &[1, 2, 4, 8] } else { &[4, 8] };
        let mut candidates =
            sizes.iter().filter_map(|&bytes| self.types.integer_of_size(bytes, least < 0));
        let fitting =
            candidates.find(|&ty| self.types.holds(ty, least) && self.types.holds(ty, greatest));
        let underlying = self.attributed_type(fitting.unwrap_or(Type::LONG_LONG), &attributes)?;
        self.types.enums[id].underlying = self.types.int(underlying);

        // As in gcc, an enumerator that is no `int` has the type of its enum from now on.
        for (constant, value) in wide {
            let node = &mut self.tree.exprs[constant];
            node.kind =
                ExprKind::Const(Bits::new(value as u128 & self.types.value_type(ty).mask()));
            node.ty = ty;
        }
        Ok(ty)
    }

    fn enumerator(
        &mut self,
        enumerator: &ast::Enumerator,
        previous: Option<(ExprId, i128)>,
    ) -> Result<(ExprId, i128)> {
        let (ty, value) = match (&enumerator.value, previous) {
            (Some(value), _) => self.typed_integer_constant(value, "the value of an enumerator")?,
            (None, Some((constant, value))) => (self.ty(constant), value.wrapping_add(1)),
            (None, None) => (Type::INT, 0),
        };
        if !self.types.holds(ty, value) {
            return self.fail(
                enumerator.name.at,
                format!("the value of this enumerator overflows `{}`", self.spell(ty)),
            );
        }
        let ty = if self.types.holds(Type::INT, value) { Type::INT } else { ty };
        let constant = self.constant(ty, value as u128, self.pos(enumerator.name.at));
        self.declare(enumerator.name, Binding::Enumerator(constant))?;
        Ok((constant, value))
    }
}
