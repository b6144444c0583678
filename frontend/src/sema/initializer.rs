//! Flattens an initialiser (C11 6.7.9) into a list of writes, in time linear in its text.
//!
//! Within each pair of braces, a stack of levels leads from the braced object down to the subobject
//! that comes next. A designator rebuilds the stack; an expression that meets an aggregate pushes
//! levels until it fits.

use kjit_midend::ir::Pos;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Sema;
use super::tree::{ExprId, GlobalId, Image, Initializer, Write};
use super::typed::{Typed, data};
use super::types::{BitField, Kind, Length, RecordId, Type};
use crate::ast::{self, At, Designator};
use crate::error::Result;
use crate::warning::Warning;

/// How many writes the ranges of one designator list may multiply out to, beyond its innermost
/// range.
const MOST_RANGE_COPIES: u64 = 1 << 20;

pub struct Initialized {
    /// With its length, if it was an array without one.
    pub ty: Type,
    pub writes: Vec<Write>,
    /// The end of the furthest write, which a flexible array member puts past the end of the type.
    pub extent: u64,
    /// The member last written in each union, by the union's offset.
    active_members: FxHashMap<(u64, RecordId), u64>,
}

#[derive(Clone, Copy)]
struct Object {
    ty: Type,
    offset: u64,
    bits: Option<BitField>,
    nesting: Nesting,
}

/// Where a subobject is in the whole. Only the whole has room for a flexible array member to grow.
#[derive(Clone, Copy, Default)]
struct Nesting {
    depth: u32,
    in_array: bool,
    in_nested_flexible_array: bool,
}

/// An aggregate, and which of its elements or fields comes next.
#[derive(Clone, Copy)]
struct Level {
    aggregate: Object,
    index: u64,
}

type Path = SmallVec<[Level; 4]>;

/// The elements of a `[first ... last]` before the last, which is the one that gets initialised.
#[derive(Clone, Copy)]
struct Range {
    extra: u64,
    stride: u64,
}

impl Object {
    fn whole(ty: Type) -> Object {
        Object { ty, offset: 0, bits: None, nesting: Nesting::default() }
    }
}

impl Initialized {
    fn new(ty: Type) -> Initialized {
        Initialized { ty, writes: Vec::new(), extent: 0, active_members: FxHashMap::default() }
    }

    /// The bytes of an object with static storage.
    pub fn image(&self, typed: &Typed, pos: Pos) -> Result<Image> {
        data::image(
            typed,
            &self.writes,
            typed.types.size(self.ty).unwrap_or(0).max(self.extent),
            pos,
        )
    }

    fn push(&mut self, write: Write, end: u64) {
        self.writes.push(write);
        self.extent = self.extent.max(end);
    }
}

pub fn written(sema: &mut Sema, ty: Type, initializer: &ast::Initializer) -> Result<Initialized> {
    let expr = match initializer {
        ast::Initializer::List(list) => return braced_initializer(sema, ty, list),
        ast::Initializer::Expr(expr) => expr,
    };
    // GNU C: `static int a[] = (int[]){ 1, 2 };`
    if let ast::ExprKind::CompoundLiteral(name, list) = &expr.kind
        && let Some((element, length)) = sema.types.array(ty)
        && let literal = sema.type_name(name)?
        && let Some((_, given)) = sema.types.array(literal)
        && sema.types.compatible_unqualified(ty, literal)
    {
        let length = if length == Length::Unknown { given } else { length };
        let ty = sema.typed.types.array_of(element, length);
        return braced_initializer(sema, ty, list);
    }
    let expr = sema.expr(expr)?;
    plain_initializer(&mut sema.typed, ty, expr)
}

pub fn plain_initializer(typed: &mut Typed, ty: Type, expr: ExprId) -> Result<Initialized> {
    let mut out = Initialized::new(ty);
    if typed.types.array(ty).is_some() && string_for(typed, ty, expr).is_none() {
        return typed
            .fail(expr, format!("the initialiser of `{}` must be in braces", typed.spell(ty)));
    }
    let length = write_expr(typed, Object::whole(ty), expr, &mut out)?;
    complete_array(typed, &mut out, length);
    Ok(out)
}

pub fn braced_initializer(
    sema: &mut Sema,
    ty: Type,
    list: &ast::InitializerList,
) -> Result<Initialized> {
    if sema.types.is_variable(ty) {
        return sema.fail(list.at, "a variable-length array cannot have an initialiser");
    }
    if sema.types.array(ty).is_none() {
        sema.check_object_type(ty, list.at)?;
    }
    let mut out = Initialized::new(ty);
    let length = write_list(sema, Object::whole(ty), list, &mut out)?;
    complete_array(&mut sema.typed, &mut out, length);
    Ok(out)
}

fn complete_array(typed: &mut Typed, out: &mut Initialized, length: u64) {
    if let Some((element, Length::Unknown)) = typed.types.array(out.ty) {
        out.ty = typed.types.array_of(element, Length::Fixed(length));
    }
}

/// The writes for an object with automatic storage.
pub fn automatic(typed: &Typed, initialized: Initialized, pos: Pos) -> Result<Initializer> {
    if typed.types.size(initialized.ty).is_none_or(|size| initialized.extent > size) {
        return typed
            .fail(pos, "only a static object's flexible array member can have an initialiser");
    }
    Ok(initialized.writes.into())
}

/// The literal, if `expr` is a string that can fill an array of type `ty`.
fn string_for(typed: &Typed, ty: Type, expr: ExprId) -> Option<GlobalId> {
    let ((element, _), (given, _)) = (typed.types.array(ty)?, typed.types.array(typed.ty(expr))?);
    let fits =
        typed.types.is_integer(element) && typed.types.size(element) == typed.types.size(given);
    typed.as_string(expr).filter(|_| fits || typed.types.compatible_unqualified(element, given))
}

/// Writes one expression to an object that takes it whole. For a string, gives its number of
/// elements.
fn write_expr(
    typed: &mut Typed,
    object: Object,
    expr: ExprId,
    out: &mut Initialized,
) -> Result<u64> {
    let Object { ty, offset, bits, nesting } = object;
    // gcc lets a string, but no list, fill the flexible member of a struct inside a struct.
    if nesting.in_nested_flexible_array || nesting.in_array && is_flexible(typed, ty) {
        return typed
            .fail(expr, "a flexible array member cannot be initialised inside another object");
    }
    if let Some(literal) = string_for(typed, ty, expr) {
        let whole = typed.types.size(typed.ty(expr)).unwrap_or(0);
        let size = whole.min(typed.types.size(ty).unwrap_or(whole));
        clear(typed, object, out);
        out.push(Write::String { offset, size, literal }, offset + size);
        return Ok(element_count(typed, typed.ty(expr)));
    }
    let value = typed.rvalue(expr)?;
    let value = typed.coerce(value, ty, "an initialiser")?;
    out.push(Write::Value { offset, bits, value }, offset + object_size(typed, object));
    Ok(0)
}

fn is_flexible(typed: &Typed, ty: Type) -> bool {
    matches!(typed.types.kind(ty), Kind::Array(_, Length::Unknown))
}

fn object_size(typed: &Typed, object: Object) -> u64 {
    object.bits.map_or_else(|| typed.types.size(object.ty).unwrap_or(0), |bits| bits.span.into())
}

/// Forgets what earlier designators wrote to an object.
fn clear(typed: &Typed, object: Object, out: &mut Initialized) {
    if object.offset < out.extent {
        out.writes.push(Write::Zero { offset: object.offset, size: object_size(typed, object) });
    }
}

/// Writes a braced list to an object. For an array, gives the number of elements that it
/// reaches.
fn write_list(
    sema: &mut Sema,
    object: Object,
    list: &ast::InitializerList,
    out: &mut Initialized,
) -> Result<u64> {
    sema.check_undamaged(object.ty)?;
    if !sema.types.is_aggregate(object.ty) || sema.types.is_complex(object.ty) {
        return write_braced_scalar(sema, object, list, out);
    }
    clear(sema, object, out);
    let mut path: Path = smallvec![Level { aggregate: object, index: 0 }];
    let mut length = 0;
    for (position, item) in list.items.iter().enumerate() {
        let ranges = designate(sema, &item.designators, &mut path, out)?;
        let written = match &item.value {
            ast::Initializer::List(inner) => match next_object(sema, &mut path, out) {
                Some(next) => write_list(sema, next, inner, out).map(|_| Some(next))?,
                None => None,
            },
            ast::Initializer::Expr(expr) => {
                let expr = sema.expr(expr)?;
                // `char a[] = { "text" }`: the braces are optional, and the string fills the array
                // itself.
                if position == 0
                    && item.designators.is_empty()
                    && string_for(sema, object.ty, expr).is_some()
                {
                    return write_expr(&mut sema.typed, object, expr, out);
                }
                write_next(&mut sema.typed, &mut path, expr, out)?
            }
        };
        let Some(written) = written else {
            sema.typed.warn(
                Warning::Other,
                list.at,
                format!("this initialiser has more elements than `{}`", sema.spell(object.ty)),
            );
            continue;
        };
        sema.check_object_size(written.offset, list.at)?;
        repeat(&mut sema.typed, written, &ranges, list.at, out)?;
        length = length.max(path[0].index + 1);
        advance(sema, &mut path);
    }
    Ok(length)
}

fn write_braced_scalar(
    sema: &mut Sema,
    object: Object,
    list: &ast::InitializerList,
    out: &mut Initialized,
) -> Result<u64> {
    if list.items.len() > 1 {
        sema.typed.warn(
            Warning::Other,
            list.at,
            "the initialiser of a scalar has more than one element",
        );
    }
    let expr = match list.items.first() {
        None => sema.typed.constant(Type::INT, 0, sema.pos(list.at)),
        Some(item) if !item.designators.is_empty() => {
            return sema.fail(
                list.at,
                format!("a designator cannot be applied to `{}`", sema.spell(object.ty)),
            );
        }
        Some(ast::InitializerItem { value: ast::Initializer::List(inner), .. }) => {
            return write_list(sema, object, inner, out);
        }
        Some(ast::InitializerItem { value: ast::Initializer::Expr(expr), .. }) => {
            sema.expr(expr)?
        }
    };
    write_expr(&mut sema.typed, object, expr, out)
}

/// Writes an expression to the first subobject that takes it whole, as if braces had been
/// there.
fn write_next(
    typed: &mut Typed,
    path: &mut Path,
    expr: ExprId,
    out: &mut Initialized,
) -> Result<Option<Object>> {
    while let Some(next) = next_object(typed, path, out) {
        let takes_it = match typed.types.kind(next.ty) {
            Kind::Array(..) => string_for(typed, next.ty, expr).is_some(),
            Kind::Vector(..) => typed.types.is_vector(typed.ty(expr)),
            Kind::Record(_) => typed.types.compatible_unqualified(next.ty, typed.ty(expr)),
            _ => true,
        };
        if takes_it {
            return write_expr(typed, next, expr, out).map(|_| Some(next));
        }
        // As in gcc, an aggregate without room still uses up the expression.
        if typed.types.size(next.ty) == Some(0) {
            return Ok(Some(next));
        }
        path.push(Level { aggregate: next, index: 0 });
    }
    Ok(None)
}

fn element_count(typed: &Typed, aggregate: Type) -> u64 {
    match typed.types.kind(aggregate) {
        Kind::Array(_, Length::Fixed(count)) => count,
        Kind::Vector(_, count) => count.into(),
        Kind::Record(id) => typed.types.fields(id).len() as u64,
        _ => u64::MAX,
    }
}

/// The subobject that comes next, after leaving the levels that are full. `None` if the braced
/// object is.
fn next_object(typed: &Typed, path: &mut Path, out: &mut Initialized) -> Option<Object> {
    loop {
        let level = *path.last()?;
        if level.index < element_count(typed, level.aggregate.ty) {
            return Some(subobject(typed, level, out));
        }
        if path.len() == 1 {
            return None;
        }
        path.pop();
        advance(typed, path);
    }
}

fn advance(typed: &Typed, path: &mut Path) {
    let Some(level) = path.last_mut() else { return };
    let is_union =
        typed.types.record(level.aggregate.ty).is_some_and(|id| typed.types.records[id].is_union);
    level.index = if is_union { element_count(typed, level.aggregate.ty) } else { level.index + 1 };
}

/// The subobject that a level points at. Turning to another member of a union discards the last
/// one.
fn subobject(typed: &Typed, Level { aggregate, index }: Level, out: &mut Initialized) -> Object {
    let mut nesting = Nesting { depth: aggregate.nesting.depth + 1, ..aggregate.nesting };
    let Some(id) = typed.types.record(aggregate.ty) else {
        let element = match typed.types.kind(aggregate.ty) {
            Kind::Array(element, _) | Kind::Vector(element, _) => element,
            _ => aggregate.ty,
        };
        let offset = aggregate.offset + index * typed.types.size(element).unwrap_or(0);
        nesting.in_array = true;
        nesting.in_nested_flexible_array |=
            aggregate.nesting.depth > 1 && is_flexible(typed, aggregate.ty);
        return Object { ty: element, offset, bits: None, nesting };
    };
    if typed.types.records[id].is_union
        && out
            .active_members
            .insert((aggregate.offset, id), index)
            .is_some_and(|last| last != index)
    {
        clear(typed, aggregate, out);
    }
    let field = typed.types.fields(id)[index as usize];
    Object { ty: field.ty, offset: aggregate.offset + field.offset, bits: field.bits, nesting }
}

/// Points the path at what the designators name, if there are any.
fn designate(
    sema: &mut Sema,
    designators: &[Designator],
    path: &mut Path,
    out: &mut Initialized,
) -> Result<Vec<Range>> {
    let mut ranges = Vec::new();
    let mut aggregate = path[0].aggregate;
    if !designators.is_empty() {
        path.clear();
    }
    for designator in designators {
        let (first, last) = match designator {
            Designator::Member(member) => {
                aggregate = designate_member(&mut sema.typed, aggregate, *member, path, out)?;
                continue;
            }
            Designator::Index(index) => (None, index),
            Designator::Range(first, last) => (Some(first), last),
        };
        let level = Level { aggregate, index: designated_index(sema, aggregate.ty, last)? };
        let element = subobject(sema, level, out);
        if let Some(first) = first {
            let Some(extra) = level.index.checked_sub(designated_index(sema, aggregate.ty, first)?)
            else {
                return sema.fail(first.at, "the range of this designator is empty");
            };
            ranges.push(Range { extra, stride: object_size(sema, element) });
        }
        path.push(level);
        aggregate = element;
    }
    Ok(ranges)
}

fn designate_member(
    typed: &mut Typed,
    mut aggregate: Object,
    member: ast::Ident,
    path: &mut Path,
    out: &mut Initialized,
) -> Result<Object> {
    loop {
        let found = typed
            .types
            .record(aggregate.ty)
            .and_then(|id| Some((id, typed.types.field_index(id, member.name)?)));
        let Some((id, index)) = found else {
            return typed.no_member(aggregate.ty, member.name, typed.pos(member.at));
        };
        let level = Level { aggregate, index: index as u64 };
        path.push(level);
        aggregate = subobject(typed, level, out);
        // An anonymous member only contains the name, so go on into it.
        if typed.types.fields(id)[index].name.is_some() {
            return Ok(aggregate);
        }
    }
}

fn designated_index(sema: &mut Sema, array: Type, index: &ast::Expr) -> Result<u64> {
    let Some((element, _)) = sema.types.array(array) else {
        return sema
            .fail(index.at, format!("an index cannot designate part of `{}`", sema.spell(array)));
    };
    let number = sema.integer_constant(index, "the index in a designator")?;
    let Some(number) =
        u64::try_from(number).ok().filter(|&number| number < element_count(sema, array))
    else {
        return sema
            .fail(index.at, format!("the index {number} is outside `{}`", sema.spell(array)));
    };
    sema.check_object_size(
        number.saturating_mul(sema.types.size(element).unwrap_or(0).max(1)),
        index.at,
    )?;
    Ok(number)
}

/// Copies what was written to the last element of some ranges to their other elements.
fn repeat(
    typed: &mut Typed,
    written: Object,
    ranges: &[Range],
    at: At,
    out: &mut Initialized,
) -> Result<()> {
    let size = object_size(typed, written);
    let Some((&innermost, outer)) = ranges.split_last().filter(|_| size != 0) else {
        return Ok(());
    };
    // A bit-field shares its bytes, so its write is made again in place of a copy.
    let bit_field = out.writes.last().copied().filter(|_| written.bits.is_some());
    let expanded = if bit_field.is_some() { ranges } else { outer };
    if expanded.iter().fold(1u64, |copies, range| copies.saturating_mul(range.extra + 1))
        > MOST_RANGE_COPIES
    {
        return typed
            .fail(at, format!("nested ranges may designate at most {MOST_RANGE_COPIES} places"));
    }
    // Each outer range multiplies the places, counting back from its last element. The innermost
    // stays one `Repeat` for each, however long it is.
    let mut offsets = vec![written.offset];
    for &Range { extra, stride } in expanded {
        offsets = offsets
            .iter()
            .flat_map(|offset| (0..=extra).map(move |back| offset - back * stride))
            .collect();
    }
    for offset in offsets {
        let Range { extra, stride } = innermost;
        out.writes.push(match bit_field {
            Some(Write::Value { bits, value, .. }) if !typed.tree.has_side_effects(value) => {
                Write::Value { offset, bits, value }
            }
            Some(_) => {
                return typed
                    .unsupported(at, "a side effect in the initialiser of a range of bit-fields");
            }
            None => Write::Repeat {
                from: written.offset,
                size,
                to: offset - extra * stride,
                stride,
                count: extra + 1,
            },
        });
    }
    Ok(())
}
