//! Struct, union and enum specifiers (C11 6.7.2.1 to 6.7.2.3).

use super::Sema;
use super::attributes::{self, Specified};
use super::scope::Binding;
use super::tree::{Attributes, Bits, ExprId, ExprKind};
use super::typed::Typed;
use super::types::{DeclaredField, Enum, EnumId, Kind, Length, Packing, RecordId, Type};
use crate::ast::{self, At};
use crate::error::{Result, echo};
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

/// The type that a tag names, which is new if it is not in scope or, given `here`, not in the
/// innermost scope.
fn tagged_type(
    sema: &mut Sema,
    keyword: Keyword,
    tag: Option<ast::Ident>,
    here: bool,
) -> Result<Type> {
    let tags = &sema.scopes.tags;
    if let Some(tag) = tag.filter(|tag| !here && sema.doubtful.contains(&tag.name))
        && tags.get(tag.name).is_none_or(|ty| !sema.types.is_complete(ty))
    {
        return Err(echo());
    }
    if let Some(tag) = tag
        && let Some(ty) = if here { tags.get_here(tag.name) } else { tags.get(tag.name) }
    {
        let found = match sema.types.record(ty) {
            Some(id) if sema.types.records[id].is_union => Keyword::Union,
            Some(_) => Keyword::Struct,
            None => Keyword::Enum,
        };
        if found != keyword {
            return sema
                .fail(tag.at, format!("this tag is already declared as `{}`", sema.spell(ty)));
        }
        return Ok(ty);
    }
    let name = tag.map(|tag| tag.name);
    let kind = match keyword {
        Keyword::Enum => Kind::Enum(sema.typed.types.enums.push(Enum {
            tag: name,
            underlying: None,
            range: None,
        })),
        _ => Kind::Record(sema.typed.types.new_record(name, keyword == Keyword::Union)),
    };
    let ty = sema.typed.types.intern(kind);
    if let Some(name) = name {
        sema.scopes.tags.insert(name, ty);
    }
    Ok(ty)
}

/// `struct s;` alone, which hides any outer `struct s`.
pub fn forward_declare(sema: &mut Sema, record: &ast::Record) -> Result<()> {
    tagged_type(sema, Keyword::of(record), record.tag, true).map(drop)
}

fn check_undefined(typed: &Typed, ty: Type, at: At) -> Result<()> {
    if typed.types.is_complete(ty) {
        return typed.fail(at, format!("redefinition of `{}`", typed.spell(ty)));
    }
    Ok(())
}

pub fn record_specifier(sema: &mut Sema, record: &ast::Record) -> Result<Type> {
    let ty = tagged_type(sema, Keyword::of(record), record.tag, record.members.is_some())?;
    let (Some(members), Some(id)) = (&record.members, sema.types.record(ty)) else {
        return Ok(ty);
    };
    let failures = sema.failures;
    let fields = declared_fields(sema, id, members)?;
    if sema.failures != failures {
        sema.typed.damaged.insert(id);
    }
    check_undefined(sema, ty, record.at)?;

    let mut attributes = Attributes::default();
    attributes::read_attributes(sema, &record.attributes, &mut attributes)?;
    let packing =
        Packing { packed: attributes.packed, aligned: attributes.aligned, pragma: record.pack };
    let Some(layout) = sema.types.lay_out(&fields, record.is_union, packing) else {
        return sema.fail(
            record.at,
            format!("`{}` is larger than the limit on object size", sema.spell(ty)),
        );
    };
    if let Err(name) = sema.typed.types.define_record(id, layout) {
        return sema.fail(
            record.at,
            format!("`{}` has two members named `{}`", sema.spell(ty), sema.text(name)),
        );
    }
    sema.typed.types.records[id].transparent = attributes.transparent_union;
    Ok(ty)
}

fn declared_fields(
    sema: &mut Sema,
    id: RecordId,
    members: &[ast::Member],
) -> Result<Vec<DeclaredField>> {
    let mut fields = Vec::with_capacity(members.len());
    let mut flexible = None;
    for member in members {
        let added =
            sema.attempt(|sema| add_member(sema, id, member, &mut fields, &mut flexible))?;
        if let (None, ast::Member::Fields { declarators, .. }) = (added, member) {
            sema.typed.doubtful.extend(declarators.iter().filter_map(|each| each.declarator.name));
        }
    }
    Ok(fields)
}

/// `flexible` is where a flexible array member has been declared.
fn add_member(
    sema: &mut Sema,
    id: RecordId,
    member: &ast::Member,
    fields: &mut Vec<DeclaredField>,
    flexible: &mut Option<At>,
) -> Result<()> {
    let (specifiers, declarators) = match member {
        ast::Member::Fields { specifiers, declarators } => (specifiers, declarators),
        ast::Member::StaticAssert(assertion) => return sema.static_assert(assertion),
        ast::Member::Broken(names) => return sema.broken(names),
    };
    let specified = sema.specifiers(specifiers)?;
    if declarators.is_empty() {
        fields.extend(anonymous_member(sema, specifiers, &specified)?);
    }
    for declarator in declarators {
        if let Some(at) = flexible.take() {
            return sema.fail(at, "a flexible array member must be the last member");
        }
        let field = declared_field(sema, id, &specified, declarator)?;
        if matches!(sema.types.kind(field.ty), Kind::Array(_, Length::Unknown)) {
            *flexible = Some(declarator.declarator.at);
        }
        fields.push(field);
    }
    Ok(())
}

/// What a member declaration without a declarator adds. C11 has only `struct { int a; };`, and
/// Microsoft's extension also `struct tag;`, `struct tag { int a; };` and `typedef_name;`.
fn anonymous_member(
    sema: &mut Sema,
    specifiers: &ast::Specifiers,
    &Specified { ty, attributes: Attributes { aligned, packed, .. } }: &Specified,
) -> Result<Option<DeclaredField>> {
    let is_standard =
        matches!(&specifiers.ty, ast::TypeSpecifier::Record(record) if record.tag.is_none());
    if sema.types.record(ty).is_none() {
        return Ok(None);
    }
    if !is_standard && !sema.options.ms_extensions {
        let message =
            format!("without `-fms-extensions`, `{}` adds no member here", sema.spell(ty));
        sema.typed.warn(Warning::Other, specifiers.at, message);
        return Ok(None);
    }
    check_member_type(sema, ty, specifiers.at)?;
    Ok(Some(DeclaredField { name: None, ty, width: None, aligned, packed }))
}

fn check_member_type(typed: &Typed, ty: Type, at: At) -> Result<()> {
    if typed.types.is_variable(ty) {
        return typed.unsupported(at, "a variable-length array in a struct or union");
    }
    if !typed.types.is_complete(ty) && typed.types.array(ty).is_none() {
        return typed
            .fail(at, format!("a member cannot have the incomplete type `{}`", typed.spell(ty)));
    }
    Ok(())
}

fn declared_field(
    sema: &mut Sema,
    record: RecordId,
    specified: &Specified,
    field: &ast::FieldDeclarator,
) -> Result<DeclaredField> {
    let ast::Declarator { at, name, .. } = field.declarator;
    let Specified { ty, attributes } = sema.declarator(specified, &field.declarator)?;
    check_member_type(sema, ty, at)?;
    if let Some(name) = name.filter(|_| attributes.nonstring || attributes.counted_by.is_some()) {
        sema.typed.tree.member_attributes.insert((record, name), attributes.clone());
    }
    let width = field
        .width
        .as_ref()
        .map(|width| field_width(sema, width, ty, name.is_some()))
        .transpose()?;
    Ok(DeclaredField { name, ty, width, aligned: attributes.aligned, packed: attributes.packed })
}

fn field_width(sema: &mut Sema, width: &ast::Expr, ty: Type, is_named: bool) -> Result<u8> {
    if !sema.types.is_integer(ty) {
        return sema
            .fail(width.at, format!("a bit-field cannot have the type `{}`", sema.spell(ty)));
    }
    let widest = if sema.types.is_bool(ty) { 1 } else { sema.types.bits(ty) };
    match sema.integer_constant(width, "the width of a bit-field")? {
        ..0 => sema.fail(width.at, "negative width in a bit-field"),
        0 if is_named => sema.fail(width.at, "a named bit-field cannot have a width of zero"),
        bits if bits > widest.into() => sema.fail(
            width.at,
            format!("a bit-field of {bits} bits is wider than `{}`", sema.spell(ty)),
        ),
        bits => Ok(bits as u8),
    }
}

pub fn enum_specifier(sema: &mut Sema, specifier: &ast::Enum) -> Result<Type> {
    let ty = tagged_type(sema, Keyword::Enum, specifier.tag, specifier.enumerators.is_some())?;
    if let (Some(underlying), Kind::Enum(id)) = (&specifier.underlying, sema.types.kind(ty)) {
        return fixed_enum(sema, specifier, underlying, id).map(|()| ty);
    }
    let (Some(enumerators), Kind::Enum(id)) = (&specifier.enumerators, sema.types.kind(ty)) else {
        return Ok(ty);
    };
    check_undefined(sema, ty, specifier.at)?;

    let (mut least, mut greatest) = (0, 0);
    let mut wide = Vec::new();
    let (mut previous, mut follows_failure) = (None, false);
    for enumerator in enumerators {
        // An enumerator that counts on from a failed one has no known value either.
        let declared = match follows_failure && enumerator.value.is_none() {
            true => None,
            false => sema.attempt(|sema| declare_enumerator(sema, enumerator, previous))?,
        };
        follows_failure = declared.is_none();
        let Some((constant, value)) = declared else {
            sema.typed.doubtful.insert(enumerator.name.name);
            continue;
        };
        (least, greatest) = (least.min(value), greatest.max(value));
        previous = Some((constant, value));
        if sema.ty(constant) != Type::INT {
            wide.push((constant, value));
        }
    }

    let mut attributes = Attributes::default();
    attributes::read_attributes(sema, &specifier.attributes, &mut attributes)?;
    // As in gcc, the type is the smallest that holds every value, and unsigned unless one is
    // negative.
    let sizes: &[u64] = if attributes.packed { &[1, 2, 4, 8] } else { &[4, 8] };
    let mut candidates =
        sizes.iter().filter_map(|&bytes| sema.types.integer_of_size(bytes, least < 0));
    let fitting =
        candidates.find(|&ty| sema.types.holds(ty, least) && sema.types.holds(ty, greatest));
    let underlying = attributes::attributed_type(
        &mut sema.typed,
        fitting.unwrap_or(Type::LONG_LONG),
        &attributes,
    )?;
    sema.typed.types.enums[id].underlying = sema.types.int(underlying);
    sema.typed.types.enums[id].range = Some((least, greatest));

    // As in gcc, an enumerator that is no `int` has the type of its enum from now on.
    for (constant, value) in wide {
        let node = &mut sema.typed.tree.exprs[constant];
        node.kind =
            ExprKind::Const(Bits::new(value as u128 & sema.typed.types.value_type(ty).mask()));
        node.ty = ty;
    }
    Ok(ty)
}

/// C23's `enum e : short { ... }`, whose enumerators have the type of the enum.
fn fixed_enum(
    sema: &mut Sema,
    specifier: &ast::Enum,
    underlying: &ast::Specifiers,
    id: EnumId,
) -> Result<()> {
    let written = sema.specifiers(underlying)?.ty;
    let Kind::Int(int) = sema.types.kind(written) else {
        return sema
            .fail(underlying.at, format!("an enum cannot be based on `{}`", sema.spell(written)));
    };
    let ty = sema.typed.types.intern(Kind::Enum(id));
    if sema.typed.types.enums[id].underlying.replace(int).is_some_and(|earlier| earlier != int) {
        return sema
            .fail(specifier.at, format!("`{}` was based on another type before", sema.spell(ty)));
    }
    let mut next = 0;
    for ast::Enumerator { name, value } in specifier.enumerators.iter().flatten() {
        if let Some(value) = value {
            next = sema.integer_constant(value, "the value of an enumerator")?;
        }
        if !sema.types.holds(ty, next) {
            return sema.fail(
                name.at,
                format!("the value of this enumerator overflows `{}`", sema.spell(written)),
            );
        }
        let constant = sema.typed.constant(ty, next as u128, sema.pos(name.at));
        sema.declare(*name, Binding::Enumerator(constant))?;
        next += 1;
    }
    Ok(())
}

fn declare_enumerator(
    sema: &mut Sema,
    enumerator: &ast::Enumerator,
    previous: Option<(ExprId, i128)>,
) -> Result<(ExprId, i128)> {
    let (ty, value) = match (&enumerator.value, previous) {
        (Some(value), _) => sema.typed_integer_constant(value, "the value of an enumerator")?,
        (None, Some((constant, value))) => (sema.ty(constant), value.wrapping_add(1)),
        (None, None) => (Type::INT, 0),
    };
    if !sema.types.holds(ty, value) {
        return sema.fail(
            enumerator.name.at,
            format!("the value of this enumerator overflows `{}`", sema.spell(ty)),
        );
    }
    let ty = if sema.types.holds(Type::INT, value) { Type::INT } else { ty };
    let constant = sema.typed.constant(ty, value as u128, sema.pos(enumerator.name.at));
    sema.declare(enumerator.name, Binding::Enumerator(constant))?;
    Ok((constant, value))
}
