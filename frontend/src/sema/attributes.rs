//! Reads GNU attributes. Those that only guide warnings or optimisation are ignored; those that
//! would change what the code means, and are not implemented, are refused.

use std::sync::Arc;

use kjit_midend::checks::Checks;
use kjit_midend::target::Abi;

use super::Sema;
use super::tree::Attributes;
use super::typed::Typed;
use super::types::{FunctionType, Kind, Type};
use crate::ast;
use crate::error::Result;

/// A type, with the attributes of the declaration that it comes from.
pub struct Specified {
    pub ty: Type,
    pub attributes: Attributes,
}

/// gcc's limit for ELF.
const LARGEST_ALIGNMENT: i128 = 1 << 28;

/// Each lane of each operation becomes code of its own.
const MOST_LANES: u64 = 256;

pub fn read_attributes(
    sema: &mut Sema,
    list: &[ast::Attribute],
    into: &mut Attributes,
) -> Result<()> {
    list.iter().try_for_each(|attribute| read_attribute(sema, attribute, into))
}

fn read_attribute(
    sema: &mut Sema,
    attribute: &ast::Attribute,
    into: &mut Attributes,
) -> Result<()> {
    match sema.text(attribute.name) {
        "aligned" => {
            let align = match attribute.arguments.first() {
                Some(argument) => alignment(sema, argument)?,
                None => Some(sema.types.target.biggest_align),
            };
            into.aligned = into.aligned.max(align);
        }
        "regparm" if sema.types.target.abi == Abi::I386 => {
            let count = sema
                .integer_constant(sole_argument(sema, attribute)?, "the argument of `regparm`")?;
            if !(0..=3).contains(&count) {
                return sema.fail(attribute.at, "`regparm` takes 0 to 3 registers");
            }
            into.regparm = Some(count as u8);
        }
        "packed" => into.packed = true,
        "transparent_union" => into.transparent_union = true,
        "mode" => into.mode = Some(word_argument(sema, attribute)?),
        "cleanup" => into.cleanup = Some(word_argument(sema, attribute)?),
        "uninitialized" => into.uninitialized = true,
        "section" => into.section = Some(string_argument(sema, attribute)?),
        "alias" => into.alias = Some(string_argument(sema, attribute)?),
        "error" => into.error = string_argument(sema, attribute).ok(),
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
        "counted_by" => into.counted_by = word_argument(sema, attribute).ok().map(|word| word.name),
        name if let Some(kind) = name.strip_prefix("no_sanitize") => {
            let strings = attribute.arguments.iter().filter_map(|argument| match &argument.kind {
                ast::ExprKind::String(string) => std::str::from_utf8(&string.bytes).ok(),
                _ => None,
            });
            let words = strings.flat_map(|list| list.split(',')).chain(kind.strip_prefix('_'));
            into.unchecked =
                words.map(Checks::named_by_attribute).fold(into.unchecked, Checks::with);
        }
        "alloc_size" => {
            let position = |argument| Ok(sema.integer_constant(argument, "a position")? as usize);
            let positions = attribute.arguments.iter().map(position).collect::<Result<_>>()?;
            into.alloc_size = Some(positions).filter(|_| !attribute.arguments.is_empty());
        }
        "constructor" => into.constructor = Some(priority(sema, attribute)?),
        "destructor" => into.destructor = Some(priority(sema, attribute)?),
        "weakref" => {
            into.weakref = true;
            if !attribute.arguments.is_empty() {
                into.alias = Some(string_argument(sema, attribute)?);
            }
        }
        "vector_size" => {
            let size =
                sema.integer_constant(sole_argument(sema, attribute)?, "the size of a vector")?;
            into.vector_size = Some((size.try_into().unwrap_or(0), attribute.at));
        }
        name @ ("scalar_storage_order"
        | "ms_struct"
        | "ifunc"
        | "ext_vector_type"
        | "neon_vector_type") => {
            return sema.unsupported(attribute.at, format_args!("the `{name}` attribute"));
        }
        _ => {}
    }
    Ok(())
}

/// Of a constructor or destructor. One that has none comes after all that do.
fn priority(sema: &mut Sema, attribute: &ast::Attribute) -> Result<u32> {
    let Some(argument) = attribute.arguments.first() else { return Ok(u16::MAX.into()) };
    match u16::try_from(sema.integer_constant(argument, "a priority")?) {
        Ok(priority) => Ok(priority.into()),
        Err(_) => sema.fail(argument.at, "a priority must be from 0 to 65535"),
    }
}

/// Applies `vector_size`, which belongs to the innermost type wherever it is written, and any `mode`
/// before it.
pub fn vector_type(typed: &mut Typed, mut lane: Type, attributes: &mut Attributes) -> Result<Type> {
    let Some((size, at)) = attributes.vector_size.take() else { return Ok(lane) };
    if let Some(mode) = attributes.mode.take() {
        lane = type_of_mode(typed, mode, lane)?.qualified(lane.qualifiers());
    }
    let is_number = typed.types.is_arithmetic(lane) && !typed.types.is_bool(lane);
    let stride = typed.types.size(lane).filter(|_| is_number).unwrap_or(u64::MAX);
    let count = u64::from(size) / stride;
    if !size.is_power_of_two()
        || !(1..=MOST_LANES).contains(&count)
        || count * stride != size.into()
    {
        let lane = typed.spell(lane);
        let rule = format!("a power of two of numbers, up to {MOST_LANES}");
        return typed.fail(at, format!("a vector holds {rule}, not {size} bytes of `{lane}`"));
    }
    Ok(typed.types.vector_of(lane, count as u32))
}

/// The operand of `aligned` or `_Alignas`, where zero asks for nothing.
pub fn alignment(sema: &mut Sema, operand: &ast::Expr) -> Result<Option<u32>> {
    match sema.integer_constant(operand, "an alignment")? {
        0 => Ok(None),
        align @ 1..=LARGEST_ALIGNMENT if align.count_ones() == 1 => Ok(Some(align as u32)),
        align => {
            sema.fail(operand.at, format!("the alignment {align} is not a power of two up to 2^28"))
        }
    }
}

fn sole_argument<'a>(typed: &Typed, attribute: &'a ast::Attribute) -> Result<&'a ast::Expr> {
    match &attribute.arguments[..] {
        [argument] => Ok(argument),
        _ => typed.fail(
            attribute.at,
            format!("the `{}` attribute takes one argument", typed.text(attribute.name)),
        ),
    }
}

fn word_argument(typed: &Typed, attribute: &ast::Attribute) -> Result<ast::Ident> {
    match *sole_argument(typed, attribute)? {
        ast::Expr { at, kind: ast::ExprKind::Name(name) } => Ok(ast::Ident { name, at }),
        _ => typed.fail(
            attribute.at,
            format!("the `{}` attribute takes a name", typed.text(attribute.name)),
        ),
    }
}

fn string_argument(typed: &Typed, attribute: &ast::Attribute) -> Result<Arc<str>> {
    match &sole_argument(typed, attribute)?.kind {
        ast::ExprKind::String(string) => Ok(String::from_utf8_lossy(&string.bytes).into()),
        _ => typed.fail(
            attribute.at,
            format!("the `{}` attribute takes a string", typed.text(attribute.name)),
        ),
    }
}

/// Applies the attributes that change the type of what is declared.
pub fn attributed_type(typed: &mut Typed, mut ty: Type, attributes: &Attributes) -> Result<Type> {
    if let Some(mode) = attributes.mode {
        ty = type_of_mode(typed, mode, ty)?.qualified(ty.qualifiers());
    }
    Ok(attributes.regparm.map_or(ty, |count| with_regparm(typed, ty, count)))
}

fn type_of_mode(typed: &Typed, mode: ast::Ident, ty: Type) -> Result<Type> {
    let name = typed.text(mode.name).trim_matches('_');
    let integer =
        |bytes| typed.types.int(ty).and_then(|int| typed.types.integer_of_size(bytes, int.signed));
    let found = match name {
        "QI" | "byte" => integer(1),
        "HI" => integer(2),
        "SI" => integer(4),
        "DI" => integer(8),
        "TI" => integer(16),
        "word" | "pointer" | "unwind_word" => integer(typed.types.target.word().bytes().into()),
        "SF" if typed.types.is_float(ty) => Some(Type::FLOAT),
        "DF" if typed.types.is_float(ty) => Some(Type::DOUBLE),
        _ => None,
    };
    found.map_or_else(
        || typed.unsupported(mode.at, format_args!("the mode `{name}` for `{}`", typed.spell(ty))),
        Ok,
    )
}

fn with_regparm(typed: &mut Typed, ty: Type, count: u8) -> Type {
    if let Some(function) = typed.types.function(ty) {
        return typed
            .types
            .function_of(FunctionType { regparm: Some(count), ..FunctionType::clone(function) });
    }
    let derived = match typed.types.kind(ty) {
        Kind::Pointer(pointee) => Kind::Pointer(with_regparm(typed, pointee, count)),
        Kind::Array(element, length) => Kind::Array(with_regparm(typed, element, count), length),
        _ => return ty,
    };
    typed.types.intern(derived).qualified(ty.qualifiers())
}
