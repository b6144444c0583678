//! Reads GNU attributes. Those that only guide warnings or optimisation are ignored; those that
//! would change what the code means, and are not implemented, are refused.

use std::sync::Arc;

use kjit_midend::target::Abi;

use super::types::{FunctionType, Kind, Type};
use super::{Result, Sema};
use crate::names::Name;
use crate::syntax::ast;

/// gcc's limit for ELF.
const LARGEST_ALIGNMENT: i128 = 1 << 28;

#[derive(Clone, Default)]
pub struct Attributes {
    pub aligned: Option<u32>,
    pub packed: bool,
    pub transparent_union: bool,
    pub mode: Option<ast::Ident>,
    pub regparm: Option<u8>,
    pub cleanup: Option<ast::Ident>,
    pub uninitialized: bool,
    pub section: Option<Arc<str>>,
    pub alias: Option<Arc<str>>,
    pub weak: bool,
    pub used: bool,
    pub always_inline: bool,
    pub noinline: bool,
    pub gnu_inline: bool,
    pub cold: bool,
    pub noreturn: bool,
    pub pure: bool,
    pub is_const: bool,
    pub constructor: bool,
    pub nonstring: bool,
    /// The member that holds the length of a flexible array.
    pub counted_by: Option<Name>,
}

impl Attributes {
    /// Adds what another declaration of the same function or object says.
    pub fn merge(&mut self, other: &Attributes) {
        self.aligned = self.aligned.max(other.aligned);
        self.section = other.section.clone().or(self.section.take());
        self.alias = other.alias.clone().or(self.alias.take());
        self.weak |= other.weak;
        self.used |= other.used;
        self.always_inline |= other.always_inline;
        self.noinline |= other.noinline;
        self.gnu_inline |= other.gnu_inline;
        self.cold |= other.cold;
        self.noreturn |= other.noreturn;
        self.pure |= other.pure;
        self.is_const |= other.is_const;
        self.constructor |= other.constructor;
        self.nonstring |= other.nonstring;
    }
}

impl Sema {
    pub(super) fn read_attributes(
        &mut self,
        list: &[ast::Attribute],
        into: &mut Attributes,
    ) -> Result<()> {
        list.iter().try_for_each(|attribute| self.read_attribute(attribute, into))
    }

    fn read_attribute(&mut self, attribute: &ast::Attribute, into: &mut Attributes) -> Result<()> {
        match self.text(attribute.name) {
            "aligned" => {
                let align = match attribute.arguments.first() {
                    Some(argument) => self.alignment(argument)?,
                    None => Some(self.types.target.biggest_align),
                };
                into.aligned = into.aligned.max(align);
            }
            "regparm" if self.types.target.abi == Abi::I386 => {
                let count = self.integer_constant(
                    self.sole_argument(attribute)?,
                    "the argument of `regparm`",
                )?;
                if !(0..=3).contains(&count) {
                    return self.fail(attribute.at, "`regparm` takes 0 to 3 registers");
                }
                into.regparm = Some(count as u8);
            }
            "packed" => into.packed = true,
            "transparent_union" => into.transparent_union = true,
            "mode" => into.mode = Some(self.word_argument(attribute)?),
            "cleanup" => into.cleanup = Some(self.word_argument(attribute)?),
            "uninitialized" => into.uninitialized = true,
            "section" => into.section = Some(self.string_argument(attribute)?),
            "alias" => into.alias = Some(self.string_argument(attribute)?),
            "weak" => into.weak = true,
            "used" | "retain" => into.used = true,
            "always_inline" => into.always_inline = true,
            "noinline" | "noipa" | "naked" => into.noinline = true,
            "gnu_inline" => into.gnu_inline = true,
            "cold" => into.cold = true,
            "noreturn" => into.noreturn = true,
            "pure" => into.pure = true,
            "const" => into.is_const = true,
            "nonstring" => into.nonstring = true,
            // clang also takes an expression, which only its sanitiser reads.
            "counted_by" => {
                into.counted_by = self.word_argument(attribute).ok().map(|word| word.name)
            }
            "constructor" => into.constructor = true,
            "vector_size" | "ext_vector_type" | "neon_vector_type" => {
                return self.unsupported(attribute.at, "a vector type");
            }
            name @ ("scalar_storage_order" | "ms_struct" | "ifunc" | "weakref" | "destructor") => {
                return self.unsupported(attribute.at, format_args!("the `{name}` attribute"));
            }
            _ => {}
        }
        Ok(())
    }

    /// The operand of `aligned` or `_Alignas`, where zero asks for nothing.
    pub(super) fn alignment(&mut self, operand: &ast::Expr) -> Result<Option<u32>> {
        match self.integer_constant(operand, "an alignment")? {
            0 => Ok(None),
            align @ 1..=LARGEST_ALIGNMENT if align.count_ones() == 1 => Ok(Some(align as u32)),
            align => self.fail(
                operand.at,
                format!("the alignment {align} is not a power of two up to 2^28"),
            ),
        }
    }

    fn sole_argument<'a>(&self, attribute: &'a ast::Attribute) -> Result<&'a ast::Expr> {
        match &attribute.arguments[..] {
            [argument] => Ok(argument),
            _ => self.fail(
                attribute.at,
                format!("the `{}` attribute takes one argument", self.text(attribute.name)),
            ),
        }
    }

    fn word_argument(&self, attribute: &ast::Attribute) -> Result<ast::Ident> {
        match *self.sole_argument(attribute)? {
            ast::Expr { at, kind: ast::ExprKind::Name(name) } => Ok(ast::Ident { name, at }),
            _ => self.fail(
                attribute.at,
                format!("the `{}` attribute takes a name", self.text(attribute.name)),
            ),
        }
    }

    fn string_argument(&self, attribute: &ast::Attribute) -> Result<Arc<str>> {
        match &self.sole_argument(attribute)?.kind {
            ast::ExprKind::String(string) => Ok(String::from_utf8_lossy(&string.bytes).into()),
            _ => self.fail(
                attribute.at,
                format!("the `{}` attribute takes a string", self.text(attribute.name)),
            ),
        }
    }

    /// Applies the attributes that change the type of what is declared.
    pub(super) fn attributed_type(
        &mut self,
        mut ty: Type,
        attributes: &Attributes,
    ) -> Result<Type> {
        if let Some(mode) = attributes.mode {
            ty = self.type_of_mode(mode, ty)?.qualified(ty.qualifiers());
        }
        Ok(attributes.regparm.map_or(ty, |count| self.with_regparm(ty, count)))
    }

    pub(super) fn type_of_mode(&self, mode: ast::Ident, ty: Type) -> Result<Type> {
        let name = self.text(mode.name).trim_matches('_');
        let integer = |bytes| {
            self.types.int(ty).and_then(|int| self.types.integer_of_size(bytes, int.signed))
        };
        let found = match name {
            "QI" | "byte" => integer(1),
            "HI" => integer(2),
            "SI" => integer(4),
            "DI" => integer(8),
            "TI" => integer(16),
            "word" | "pointer" | "unwind_word" => integer(self.types.target.word().bytes().into()),
            "SF" if self.types.is_float(ty) => Some(Type::FLOAT),
            "DF" if self.types.is_float(ty) => Some(Type::DOUBLE),
            _ => None,
        };
        found.map_or_else(
            || {
                self.unsupported(
                    mode.at,
                    format_args!("the mode `{name}` for `{}`", self.spell(ty)),
                )
            },
            Ok,
        )
    }

    fn with_regparm(&mut self, ty: Type, count: u8) -> Type {
        if let Some(function) = self.types.function(ty) {
            return self.types.function_of(FunctionType {
                regparm: Some(count),
                ..FunctionType::clone(function)
            });
        }
        let derived = match self.types.kind(ty) {
            Kind::Pointer(pointee) => Kind::Pointer(self.with_regparm(pointee, count)),
            Kind::Array(element, length) => Kind::Array(self.with_regparm(element, count), length),
            _ => return ty,
        };
        self.types.intern(derived).qualified(ty.qualifiers())
    }
}
