//! Reads the specifiers of a declaration, with the structs, unions and enums that they define (C11
//! 6.7.1 to 6.7.5).
//!
//! Whether a name is a type depends on the scopes, which lang-c does not keep as C does, so it
//! never sees these.

use super::Result;
use super::declarator::Naming;
use super::parser::{Binding, Parser, Span};
use super::split::{Mention, Need};
use crate::ast::*;
use crate::error::echo;
use crate::names::Name;
use crate::suggest;
use crate::words::*;

/// The keywords of an arithmetic type, which may come in any order.
#[derive(Default, PartialEq)]
struct TypeWords {
    base: Option<Name>,
    sign: Option<Name>,
    shorts: u8,
    longs: u8,
    complex: bool,
    repeated: bool,
}

impl TypeWords {
    fn add(&mut self, word: Name) {
        match word {
            SHORT => self.shorts = self.shorts.saturating_add(1),
            LONG => self.longs = self.longs.saturating_add(1),
            COMPLEX => self.complex = true,
            SIGNED | UNSIGNED => self.repeated |= self.sign.replace(word).is_some(),
            _ => self.repeated |= self.base.replace(word).is_some(),
        }
    }

    fn basic_type(&self) -> Option<BasicType> {
        use BasicType::*;
        let by_sign =
            |signed, unsigned| if self.sign == Some(UNSIGNED) { unsigned } else { signed };
        Some(match (self.base.unwrap_or(INT), self.shorts, self.longs, self.sign) {
            _ if self.repeated => return None,
            (INT, 0, 0, _) => by_sign(Int, UnsignedInt),
            (INT, 1, 0, _) => by_sign(Short, UnsignedShort),
            (INT, 0, 1, _) => by_sign(Long, UnsignedLong),
            (INT, 0, 2, _) => by_sign(LongLong, UnsignedLongLong),
            (INT128, 0, 0, _) => by_sign(Int128, UnsignedInt128),
            (CHAR, 0, 0, None) => Char,
            (CHAR, 0, 0, _) => by_sign(SignedChar, UnsignedChar),
            (VOID, 0, 0, None) => Void,
            (BOOL, 0, 0, None) => Bool,
            (FLOAT, 0, 0, None) => Float,
            (DOUBLE, 0, 0, None) => Double,
            (DOUBLE, 0, 1, None) => LongDouble,
            (FLOAT32, 0, 0, None) => Float32,
            (FLOAT32X, 0, 0, None) => Float32x,
            (FLOAT64, 0, 0, None) => Float64,
            (FLOAT64X, 0, 0, None) => Float64x,
            (FLOAT128 | GNU_FLOAT128, 0, 0, None) => Float128,
            (INT128_T, 0, 0, None) => Int128,
            (UINT128_T, 0, 0, None) => UnsignedInt128,
            (VA_LIST, 0, 0, None) => VaList,
            _ => return None,
        })
    }
}

impl Qualifiers {
    pub(super) fn add(&mut self, word: Name) {
        match word {
            CONST => self.is_const = true,
            VOLATILE => self.is_volatile = true,
            RESTRICT => self.is_restrict = true,
            ATOMIC => self.is_atomic = true,
            _ => self.in_segment = true,
        }
    }
}

fn storage(word: Name) -> Storage {
    match word {
        TYPEDEF => Storage::Typedef,
        EXTERN => Storage::Extern,
        STATIC => Storage::Static,
        AUTO => Storage::Auto,
        _ => Storage::Register,
    }
}

impl Parser<'_> {
    /// There may be none at all.
    pub fn specifiers(&mut self, start: usize) -> Result<(Specifiers, usize)> {
        let mut specifiers = Specifiers {
            at: self.at(start),
            storage: None,
            thread_local: false,
            inline: false,
            noreturn: false,
            constexpr: false,
            qualifiers: Qualifiers::default(),
            ty: TypeSpecifier::Implicit,
            attributes: Vec::new(),
            alignas: Vec::new(),
        };
        let (mut words, mut index) = (TypeWords::default(), start);
        loop {
            let has_type =
                words != TypeWords::default() || !matches!(specifiers.ty, TypeSpecifier::Implicit);
            let word = self.name(index);
            if word.is_between(VOID, VA_LIST) && matches!(specifiers.ty, TypeSpecifier::Implicit) {
                words.add(word);
                index += 1;
            } else if word.is_type_specifier() || word == ATOMIC && self.name(index + 1) == L_PAREN
            {
                if has_type {
                    return Err(self.second_type(index, &specifiers));
                }
                (specifiers.ty, index) =
                    self.nested(index, |this| this.compound_specifier(index))?;
            } else if word.is_specifier() || word == EXTENSION {
                index = self.other_specifier(index, &mut specifiers)?;
            } else if has_type {
                // After a type, a typedef name is the thing declared: `unsigned T;`, `T T;`.
                break;
            } else if self.is_typedef(index) {
                self.use_name(word);
                specifiers.ty = TypeSpecifier::Typedef(self.ident(index)?);
                index += 1;
            } else if self.is_unknown_type(index)
                || self.tokens.is_name(index) && self.name(index + 1) == STAR
            {
                return Err(self.unknown_type(index));
            } else {
                break;
            }
        }
        if words != TypeWords::default() {
            if words == (TypeWords { complex: true, ..TypeWords::default() }) {
                words.add(DOUBLE);
            }
            let basic = words
                .basic_type()
                .ok_or_else(|| self.error(start, "these keywords do not make a type"))?;
            specifiers.ty = if words.complex {
                TypeSpecifier::Complex(basic)
            } else {
                TypeSpecifier::Basic(basic)
            };
        }
        Ok((specifiers, index))
    }

    /// Whether a name is followed by what could only follow a type.
    pub fn is_unknown_type(&self, index: usize) -> bool {
        self.tokens.is_name(index)
            && (self.tokens.is_name(index + 1) || self.name(index + 1).is_qualifier())
    }

    #[cold]
    pub fn unknown_type(&self, index: usize) -> crate::error::Error {
        let (name, text) = (self.name(index), self.text(index));
        if self.workspace.doubtful_types.contains(&name) {
            return echo();
        }
        if ["_Float", "_Decimal", "__float", "__fp16", "_BitInt"]
            .iter()
            .any(|start| text.starts_with(start))
        {
            return self.error(index, format!("`{text}` is not supported"));
        }
        let error = self.error(index, format!("unknown type name `{text}`"));
        let fits = |other: Name| other.is_specifier() || self.names_type(other);
        suggest::declared(error, self.map.names(), name, fits)
    }

    #[cold]
    fn second_type(&self, index: usize, specifiers: &Specifiers) -> crate::error::Error {
        match specifiers.ty {
            TypeSpecifier::Record(_) | TypeSpecifier::Enum(_) => self.expected(index, "`;`"),
            _ => self.error(index, "two types in one declaration"),
        }
    }

    fn other_specifier(&mut self, index: usize, specifiers: &mut Specifiers) -> Result<usize> {
        match self.name(index) {
            ATTRIBUTE => return self.attributes(index, &mut specifiers.attributes),
            ALIGNAS => {
                specifiers.alignas.push(
                    match self.type_or_expression(self.parenthesized(index + 1)?)? {
                        TypeOrExpr::Expr(alignment) => alignment,
                        ty => Expr {
                            at: self.at(index),
                            kind: ExprKind::AlignOf { operand: ty.into(), preferred: false },
                        },
                    },
                );
                return Ok(self.tokens.after(index + 1));
            }
            THREAD_LOCAL => specifiers.thread_local = true,
            INLINE => specifiers.inline = true,
            NORETURN => specifiers.noreturn = true,
            CONSTEXPR => (specifiers.constexpr, specifiers.qualifiers.is_const) = (true, true),
            EXTENSION => {}
            word if word.is_qualifier() => specifiers.qualifiers.add(word),
            word => {
                if specifiers.storage.replace(storage(word)).is_some() {
                    return Err(self.error(index, "two storage classes in one declaration"));
                }
            }
        }
        Ok(index + 1)
    }

    fn compound_specifier(&mut self, index: usize) -> Result<(TypeSpecifier, usize)> {
        let ty = match self.name(index) {
            STRUCT | UNION | ENUM => return self.tagged(index),
            AUTO_TYPE => return Ok((TypeSpecifier::Auto, index + 1)),
            ATOMIC => TypeSpecifier::Atomic(self.type_name(self.inside(index + 1))?.into()),
            word => TypeSpecifier::Typeof {
                operand: self.type_or_expression(self.parenthesized(index + 1)?)?.into(),
                unqualified: word == TYPEOF_UNQUAL,
            },
        };
        Ok((ty, self.tokens.after(index + 1)))
    }

    fn tagged(&mut self, keyword: usize) -> Result<(TypeSpecifier, usize)> {
        let mut attributes = Vec::new();
        let mut index = self.attributes(keyword + 1, &mut attributes)?;
        let mut tag = None;
        if !matches!(self.name(index), L_BRACE | COLON) {
            tag = Some(self.ident(index)?);
            self.workspace.needs.push(match (self.name(keyword), self.name(index + 1)) {
                (STRUCT, STAR) => Need::Pointee { tag: self.name(index), member: None },
                _ => Need::Name(Mention::Tag(self.name(index))),
            });
            index += 1;
        }
        let mut underlying = None;
        // In `enum e : 3`, the colon starts the width of a bit-field.
        if self.name(keyword) == ENUM && self.name(index) == COLON && self.starts_type(index + 1) {
            let specifiers;
            (specifiers, index) = self.specifiers(index + 1)?;
            underlying = Some(specifiers);
        }
        if tag.is_none() {
            self.expect(index, L_BRACE)?;
        }
        let (at, body) = (self.at(keyword), (self.name(index) == L_BRACE).then_some(index));
        let (mut members, mut enumerators) = (None, None);
        if let Some(brace) = body {
            if self.name(keyword) == ENUM {
                enumerators = Some(self.enumerators(brace)?);
            } else {
                members = Some(self.members(self.inside(brace))?);
            }
            index = self.attributes(self.tokens.after(brace), &mut attributes)?;
        }
        let ty = if self.name(keyword) == ENUM {
            TypeSpecifier::Enum(Box::new(Enum { at, tag, enumerators, underlying, attributes }))
        } else {
            // gcc lays a struct out at its end, under the pragma in force there.
            let (is_union, pack) =
                (self.name(keyword) == UNION, body.and_then(|_| self.tokens.pack(index - 1)));
            TypeSpecifier::Record(Box::new(Record { at, is_union, tag, members, attributes, pack }))
        };
        Ok((ty, index))
    }

    fn enumerators(&mut self, brace: usize) -> Result<Vec<Enumerator>> {
        self.ident(brace + 1)?;
        self.list(self.braced_list(brace), |this, span| {
            let name = this.ident(span.start)?;
            let index = this.tokens.after_attributes(span.start + 1);
            let value = if this.name(index) == ASSIGN {
                Some(this.expression(index + 1..span.end)?)
            } else {
                this.expect_end(index, &span).map(|()| None)?
            };
            // In scope only after its value: in `enum { T = sizeof(T) }`, the second `T` is the
            // outer one.
            this.bind(name.name, Binding::Value);
            Ok(Enumerator { name, value })
        })
    }

    fn members(&mut self, span: Span) -> Result<Vec<Member>> {
        let (mut members, mut index) = (Vec::new(), span.start);
        while index < span.end {
            let end = self.find(index, SEMICOLON);
            if index < end {
                let member = self.member(index..end);
                members.push(
                    member
                        .or_else(|error| self.skip_part(error, index..end).map(Member::Broken))?,
                );
            }
            index = end + 1;
        }
        Ok(members)
    }

    fn member(&mut self, span: Span) -> Result<Member> {
        if self.name(span.start) == STATIC_ASSERT {
            let assertion = self.static_assert(span.start)?;
            self.expect_end(self.tokens.after(span.start + 1), &span)?;
            return Ok(Member::StaticAssert(assertion));
        }
        let first_need = self.workspace.needs.len();
        let (specifiers, next) = self.required_specifiers(span.start)?;
        let declarators = self.list(next..span.end, Self::field)?;
        // An expression among its tokens could look through a pointer: `sizeof *(struct s *)0`.
        let may_hold_expression = |index| {
            let word = self.name(index);
            matches!(
                word,
                L_BRACKET | L_BRACE | COLON | TYPEOF | TYPEOF_UNQUAL | ALIGNAS | ATTRIBUTE
            )
        };
        if let [only] = &declarators[..]
            && !span.clone().any(may_hold_expression)
        {
            for need in &mut self.workspace.needs[first_need..] {
                if let Need::Pointee { member, .. } = need {
                    *member = only.declarator.name;
                }
            }
        }
        Ok(Member::Fields { specifiers, declarators })
    }

    fn field(&mut self, span: Span) -> Result<FieldDeclarator> {
        let is_unnamed = self.name(span.start) == COLON;
        let (mut declarator, mut index) =
            self.declarator(span.start, if is_unnamed { Naming::Abstract } else { Naming::Named })?;
        let mut width = None;
        if self.name(index) == COLON {
            let end = self.find(index + 1, ATTRIBUTE).min(span.end);
            width = Some(self.expression(index + 1..end)?);
            index = self.attributes(end, &mut declarator.attributes)?;
        }
        if index != span.end {
            return Err(self.expected(index, "`;`"));
        }
        Ok(FieldDeclarator { declarator, width })
    }

    /// The specifiers of a member, a parameter or a type name.
    pub fn required_specifiers(&mut self, start: usize) -> Result<(Specifiers, usize)> {
        match self.specifiers(start)? {
            (_, index) if index == start && self.tokens.is_name(start) => {
                Err(self.unknown_type(start))
            }
            (_, index) if index == start => Err(self.expected(start, "a type")),
            found => Ok(found),
        }
    }
}
