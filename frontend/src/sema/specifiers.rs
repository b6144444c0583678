//! Declaration specifiers (C11 6.7.2): the type that a declaration starts from.

use super::attributes::{self, Specified};
use super::scope::Binding;
use super::tree::Attributes;
use super::types::{Precision, Qualifiers, Rank, Type};
use super::{Sema, tags};
use crate::ast::{self, At, BasicType, TypeSpecifier};
use crate::error::{Result, echo};
use crate::warning::Warning;

impl Sema {
    pub(super) fn specifiers(&mut self, specifiers: &ast::Specifiers) -> Result<Specified> {
        let ty = self.type_specifier(&specifiers.ty, specifiers.at)?;
        self.specifiers_around(specifiers, ty)
    }

    /// Applies everything but the type specifier.
    pub(super) fn specifiers_around(
        &mut self,
        specifiers: &ast::Specifiers,
        ty: Type,
    ) -> Result<Specified> {
        let mut attributes = Attributes { noreturn: specifiers.noreturn, ..Attributes::default() };
        attributes::read_attributes(self, &specifiers.attributes, &mut attributes)?;
        for operand in &specifiers.alignas {
            attributes.aligned = attributes.aligned.max(attributes::alignment(self, operand)?);
        }
        Ok(Specified { ty: self.qualify(ty, specifiers.qualifiers, specifiers.at)?, attributes })
    }

    /// `restrict` promises nothing that kjit uses, and x86's segments start at address zero.
    pub(super) fn qualify(&self, ty: Type, qualifiers: ast::Qualifiers, at: At) -> Result<Type> {
        let ty = if qualifiers.is_atomic { self.atomic_type(ty, at)? } else { ty };
        let qualifiers = Qualifiers::new(qualifiers.is_const, qualifiers.is_volatile);
        Ok(if self.types.is_function(ty) { ty } else { ty.qualified(qualifiers) })
    }

    fn atomic_type(&self, ty: Type, at: At) -> Result<Type> {
        if self.types.array(ty).is_some() || !matches!(self.types.size(ty), Some(1 | 2 | 4 | 8)) {
            let construct = format!(
                "`_Atomic` of `{}`, which is no value of 1, 2, 4 or 8 bytes,",
                self.spell(ty)
            );
            return self.unsupported(at, construct);
        }
        Ok(ty.qualified(Qualifiers::ATOMIC))
    }

    fn type_specifier(&mut self, specifier: &TypeSpecifier, at: At) -> Result<Type> {
        match specifier {
            TypeSpecifier::Implicit => {
                self.typed.warn(
                    Warning::ImplicitInt,
                    self.pos(at),
                    "the type is missing, and defaults to `int`",
                );
                Ok(Type::INT)
            }
            TypeSpecifier::Basic(basic) => self.basic_type(*basic, at),
            TypeSpecifier::Typedef(name) => match self.scopes.ordinary.get(name.name) {
                Some(Binding::Typedef(ty)) => Ok(ty),
                _ if self.doubtful.contains(&name.name) => Err(echo()),
                _ => self.fail(name.at, format!("`{}` is not a type", self.text(name.name))),
            },
            TypeSpecifier::Record(record) => tags::record_specifier(self, record),
            TypeSpecifier::Enum(specifier) => tags::enum_specifier(self, specifier),
            TypeSpecifier::Typeof { operand, unqualified } => {
                let ty = self.unevaluated_if(true, |sema| sema.type_of(operand))?;
                Ok(if *unqualified { ty.unqualified() } else { ty })
            }
            TypeSpecifier::Complex(basic) => match self.basic_type(*basic, at)? {
                part if self.types.is_arithmetic(part) && !self.types.is_bool(part) => {
                    Ok(self.typed.types.complex_of(part))
                }
                part => self.fail(at, format!("`{}` cannot be `_Complex`", self.spell(part))),
            },
            TypeSpecifier::Atomic(name) => {
                self.type_name(name).and_then(|ty| self.atomic_type(ty, at))
            }
            TypeSpecifier::Auto => {
                self.fail(at, "`__auto_type` needs one plain variable with an initialiser")
            }
        }
    }

    fn type_of(&mut self, operand: &ast::TypeOrExpr) -> Result<Type> {
        match operand {
            ast::TypeOrExpr::Type(name) => self.type_name(name),
            ast::TypeOrExpr::Expr(expr) => {
                let expr = self.expr(expr)?;
                let ty = self.ty(expr);
                if self.types.is_variably_modified(ty) {
                    self.pending_lengths.push(expr);
                }
                Ok(ty)
            }
        }
    }

    pub(super) fn basic_type(&mut self, basic: BasicType, at: At) -> Result<Type> {
        Ok(match basic {
            BasicType::Void => Type::VOID,
            BasicType::Bool => Type::BOOL,
            BasicType::Char => self.char_type(),
            BasicType::SignedChar => Type::integer(Rank::Char, true),
            BasicType::UnsignedChar => Type::UCHAR,
            BasicType::Short => Type::integer(Rank::Short, true),
            BasicType::UnsignedShort => Type::USHORT,
            BasicType::Int => Type::INT,
            BasicType::UnsignedInt => Type::UINT,
            BasicType::Long => Type::LONG,
            BasicType::UnsignedLong => Type::ULONG,
            BasicType::LongLong => Type::LONG_LONG,
            BasicType::UnsignedLongLong => Type::ULONG_LONG,
            BasicType::Int128 | BasicType::UnsignedInt128 if self.types.target.word.bits() < 64 => {
                return self
                    .fail(at, format!("`__int128` is not supported on {}", self.types.target));
            }
            BasicType::Int128 => Type::integer(Rank::Int128, true),
            BasicType::UnsignedInt128 => Type::integer(Rank::Int128, false),
            BasicType::Float => Type::FLOAT,
            BasicType::Double => Type::DOUBLE,
            BasicType::LongDouble => Type::LONG_DOUBLE,
            BasicType::Float32 => Type::floating(Precision::Float32),
            BasicType::Float32x => Type::floating(Precision::Float32x),
            BasicType::Float64 => Type::floating(Precision::Float64),
            BasicType::Float64x | BasicType::Float128
                if self.types.target.long_double_bytes == 8 =>
            {
                let target = self.types.target;
                return self.fail(at, format!("{target} has no floating type wider than `double`"));
            }
            BasicType::Float64x => Type::floating(Precision::Float64x),
            BasicType::Float128 => Type::floating(Precision::Float128),
            BasicType::VaList => self.typed.va_list_type(),
        })
    }
}
