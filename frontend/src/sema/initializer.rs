//! Flattens an initialiser (C11 6.7.9) into a list of writes, in time linear in its text.
//!
//! Within each pair of braces, a stack of levels leads from the braced object down to the subobject
//! that comes next. A designator rebuilds the stack; an expression that meets an aggregate pushes
//! levels until it fits.

use kjit_midend::ir::Pos;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::tree::{ExprId, GlobalId, Initializer, Write};
use super::types::{BitField, Kind, Length, RecordId, Type};
use super::{LARGEST_OBJECT, Result, Sema};
use crate::syntax::ast::{self, At, Designator};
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

    fn push(&mut self, write: Write, end: u64) {
        self.writes.push(write);
        self.extent = self.extent.max(end);
    }
}

impl Sema {
    pub(super) fn initializer(
        &mut self,
        ty: Type,
        initializer: &ast::Initializer,
    ) -> Result<Initialized> {
        let expr = match initializer {
            ast::Initializer::List(list) => return self.braced_initializer(ty, list),
            ast::Initializer::Expr(expr) => self.expr(expr)?,
        };
        self.plain_initializer(ty, expr)
    }

    pub(super) fn plain_initializer(&mut self, ty: Type, expr: ExprId) -> Result<Initialized> {
        let mut out = Initialized::new(ty);
        if self.types.array(ty).is_some() && self.string_for(ty, expr).is_none() {
            return self
                .fail(expr, format!("the initialiser of `{}` must be in braces", self.spell(ty)));
        }
        let length = self.write_expr(Object::whole(ty), expr, &mut out)?;
        self.complete_array(&mut out, length);
        Ok(out)
    }

    pub(super) fn braced_initializer(
        &mut self,
        ty: Type,
        list: &ast::InitializerList,
    ) -> Result<Initialized> {
        if self.types.is_variable(ty) {
            return self.fail(list.at, "a variable-length array cannot have an initialiser");
        }
        if self.types.array(ty).is_none() {
            self.check_object_type(ty, list.at)?;
        }
        let mut out = Initialized::new(ty);
        let length = self.write_list(Object::whole(ty), list, &mut out)?;
        self.complete_array(&mut out, length);
        Ok(out)
    }

    fn complete_array(&mut self, out: &mut Initialized, length: u64) {
        if let Some((element, Length::Unknown)) = self.types.array(out.ty) {
            out.ty = self.types.array_of(element, Length::Fixed(length));
        }
    }

    /// The writes for an object with automatic storage.
    pub(super) fn automatic(&self, initialized: Initialized, pos: Pos) -> Result<Initializer> {
        if self.types.size(initialized.ty).is_none_or(|size| initialized.extent > size) {
            return self
                .fail(pos, "only a static object's flexible array member can have an initialiser");
        }
        Ok(initialized.writes.into())
    }

    /// The literal, if `expr` is a string that can fill an array of type `ty`.
    fn string_for(&self, ty: Type, expr: ExprId) -> Option<GlobalId> {
        let ((element, _), (given, _)) = (self.types.array(ty)?, self.types.array(self.ty(expr))?);
        let fits =
            self.types.is_integer(element) && self.types.size(element) == self.types.size(given);
        self.as_string(expr).filter(|_| fits || self.types.compatible_unqualified(element, given))
    }

    /// Writes one expression to an object that takes it whole. For a string, gives its number of
    /// elements.
    fn write_expr(&mut self, object: Object, expr: ExprId, out: &mut Initialized) -> Result<u64> {
        let Object { ty, offset, bits, nesting } = object;
        // gcc lets a string, but no list, fill the flexible member of a struct inside a struct.
        if nesting.in_nested_flexible_array || nesting.in_array && self.is_flexible(ty) {
            return self
                .fail(expr, "a flexible array member cannot be initialised inside another object");
        }
        if let Some(literal) = self.string_for(ty, expr) {
            let whole = self.types.size(self.ty(expr)).unwrap_or(0);
            let size = whole.min(self.types.size(ty).unwrap_or(whole));
            self.clear(object, out);
            out.push(Write::String { offset, size, literal }, offset + size);
            return Ok(self.element_count(self.ty(expr)));
        }
        let value = self.rvalue(expr)?;
        let value = self.coerce(value, ty, "an initialiser")?;
        out.push(Write::Value { offset, bits, value }, offset + self.object_size(object));
        Ok(0)
    }

    fn is_flexible(&self, ty: Type) -> bool {
        matches!(self.types.kind(ty), Kind::Array(_, Length::Unknown))
    }

    fn object_size(&self, object: Object) -> u64 {
        object.bits.map_or_else(|| self.types.size(object.ty).unwrap_or(0), |bits| bits.span.into())
    }

    /// Forgets what earlier designators wrote to an object.
    fn clear(&self, object: Object, out: &mut Initialized) {
        if object.offset < out.extent {
            out.writes.push(Write::Zero { offset: object.offset, size: self.object_size(object) });
        }
    }

    /// Writes a braced list to an object. For an array, gives the number of elements that it
    /// reaches.
    fn write_list(
        &mut self,
        object: Object,
        list: &ast::InitializerList,
        out: &mut Initialized,
    ) -> Result<u64> {
        if !self.types.is_aggregate(object.ty) {
            return self.write_braced_scalar(object, list, out);
        }
        self.clear(object, out);
        let mut path: Path = smallvec![Level { aggregate: object, index: 0 }];
        let mut length = 0;
        for (position, item) in list.items.iter().enumerate() {
            let ranges = self.designate(&item.designators, &mut path, out)?;
            let written = match &item.value {
                ast::Initializer::List(inner) => match self.next_object(&mut path, out) {
                    Some(next) => self.write_list(next, inner, out).map(|_| Some(next))?,
                    None => None,
                },
                ast::Initializer::Expr(expr) => {
                    let expr = self.expr(expr)?;
                    if position == 0
                        && item.designators.is_empty()
                        && self.string_for(object.ty, expr).is_some()
                    {
                        return self.write_expr(object, expr, out);
                    }
                    self.write_next(&mut path, expr, out)?
                }
            };
            let Some(written) = written else {
                self.warn(
                    Warning::Other,
                    list.at,
                    format!("this initialiser has more elements than `{}`", self.spell(object.ty)),
                );
                continue;
            };
            self.check_object_size(written.offset, list.at)?;
            self.repeat(written, &ranges, list.at, out)?;
            length = length.max(path[0].index + 1);
            self.advance(&mut path);
        }
        Ok(length)
    }

    fn write_braced_scalar(
        &mut self,
        object: Object,
        list: &ast::InitializerList,
        out: &mut Initialized,
    ) -> Result<u64> {
        if list.items.len() > 1 {
            self.warn(
                Warning::Other,
                list.at,
                "the initialiser of a scalar has more than one element",
            );
        }
        let expr = match list.items.first() {
            None => self.constant(object.ty.unqualified(), 0, self.pos(list.at)),
            Some(item) if !item.designators.is_empty() => {
                return self.fail(
                    list.at,
                    format!("a designator cannot be applied to `{}`", self.spell(object.ty)),
                );
            }
            Some(ast::InitializerItem { value: ast::Initializer::List(inner), .. }) => {
                return self.write_list(object, inner, out);
            }
            Some(ast::InitializerItem { value: ast::Initializer::Expr(expr), .. }) => {
                self.expr(expr)?
            }
        };
        self.write_expr(object, expr, out)
    }

    /// Writes an expression to the first subobject that takes it whole, as if braces had been
    /// there.
    fn write_next(
        &mut self,
        path: &mut Path,
        expr: ExprId,
        out: &mut Initialized,
    ) -> Result<Option<Object>> {
        while let Some(next) = self.next_object(path, out) {
            let takes_it = match self.types.kind(next.ty) {
                Kind::Array(..) => self.string_for(next.ty, expr).is_some(),
                Kind::Record(_) => self.types.compatible_unqualified(next.ty, self.ty(expr)),
                _ => true,
            };
            if takes_it {
                return self.write_expr(next, expr, out).map(|_| Some(next));
            }
            // As in gcc, an aggregate without room still uses up the expression.
            if self.types.size(next.ty) == Some(0) {
                return Ok(Some(next));
            }
            path.push(Level { aggregate: next, index: 0 });
        }
        Ok(None)
    }

    fn element_count(&self, aggregate: Type) -> u64 {
        match self.types.kind(aggregate) {
            Kind::Array(_, Length::Fixed(count)) => count,
            Kind::Record(id) => self.types.fields(id).len() as u64,
            _ => u64::MAX,
        }
    }

    /// The subobject that comes next, after leaving the levels that are full. `None` if the braced
    /// object is.
    fn next_object(&self, path: &mut Path, out: &mut Initialized) -> Option<Object> {
        loop {
            let level = *path.last()?;
            if level.index < self.element_count(level.aggregate.ty) {
                return Some(self.enter(level, out));
            }
            if path.len() == 1 {
                return None;
            }
            path.pop();
            self.advance(path);
        }
    }

    fn advance(&self, path: &mut Path) {
        let Some(level) = path.last_mut() else { return };
        let is_union =
            self.types.record(level.aggregate.ty).is_some_and(|id| self.types.records[id].is_union);
        level.index =
            if is_union { self.element_count(level.aggregate.ty) } else { level.index + 1 };
    }

    /// The subobject that a level points at. Turning to another member of a union discards the last
    /// one.
    fn enter(&self, Level { aggregate, index }: Level, out: &mut Initialized) -> Object {
        let mut nesting = Nesting { depth: aggregate.nesting.depth + 1, ..aggregate.nesting };
        let Some(id) = self.types.record(aggregate.ty) else {
            let element =
                self.types.array(aggregate.ty).map_or(aggregate.ty, |(element, _)| element);
            let offset = aggregate.offset + index * self.types.size(element).unwrap_or(0);
            nesting.in_array = true;
            nesting.in_nested_flexible_array |=
                aggregate.nesting.depth > 1 && self.is_flexible(aggregate.ty);
            return Object { ty: element, offset, bits: None, nesting };
        };
        if self.types.records[id].is_union
            && out
                .active_members
                .insert((aggregate.offset, id), index)
                .is_some_and(|last| last != index)
        {
            self.clear(aggregate, out);
        }
        let field = self.types.fields(id)[index as usize];
        Object { ty: field.ty, offset: aggregate.offset + field.offset, bits: field.bits, nesting }
    }

    /// Points the path at what the designators name, if there are any.
    fn designate(
        &mut self,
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
                    aggregate = self.designate_member(aggregate, *member, path, out)?;
                    continue;
                }
                Designator::Index(index) => (None, index),
                Designator::Range(first, last) => (Some(first), last),
            };
            let level = Level { aggregate, index: self.designated_index(aggregate.ty, last)? };
            let element = self.enter(level, out);
            if let Some(first) = first {
                let Some(extra) =
                    level.index.checked_sub(self.designated_index(aggregate.ty, first)?)
                else {
                    return self.fail(first.at, "the range of this designator is empty");
                };
                ranges.push(Range { extra, stride: self.object_size(element) });
            }
            path.push(level);
            aggregate = element;
        }
        Ok(ranges)
    }

    fn designate_member(
        &mut self,
        mut aggregate: Object,
        member: ast::Ident,
        path: &mut Path,
        out: &mut Initialized,
    ) -> Result<Object> {
        loop {
            let found = self
                .types
                .record(aggregate.ty)
                .and_then(|id| Some((id, self.types.field_index(id, member.name)?)));
            let Some((id, index)) = found else {
                return self.no_member(aggregate.ty, member.name, self.pos(member.at));
            };
            let level = Level { aggregate, index: index as u64 };
            path.push(level);
            aggregate = self.enter(level, out);
            if self.types.fields(id)[index].name.is_some() {
                return Ok(aggregate);
            }
        }
    }

    fn designated_index(&mut self, array: Type, index: &ast::Expr) -> Result<u64> {
        let Some((element, _)) = self.types.array(array) else {
            return self.fail(
                index.at,
                format!("an index cannot designate part of `{}`", self.spell(array)),
            );
        };
        let number = self.integer_constant(index, "the index in a designator")?;
        let Some(number) =
            u64::try_from(number).ok().filter(|&number| number < self.element_count(array))
        else {
            return self
                .fail(index.at, format!("the index {number} is outside `{}`", self.spell(array)));
        };
        self.check_object_size(
            number.saturating_mul(self.types.size(element).unwrap_or(0).max(1)),
            index.at,
        )?;
        Ok(number)
    }

    /// Copies what was written to the last element of some ranges to their other elements.
    fn repeat(
        &mut self,
        written: Object,
        ranges: &[Range],
        at: At,
        out: &mut Initialized,
    ) -> Result<()> {
        let size = self.object_size(written);
        let Some((&innermost, outer)) = ranges.split_last().filter(|_| size != 0) else {
            return Ok(());
        };
        // A bit-field shares its bytes, so its write is made again in place of a copy.
        let bit_field = out.writes.last().copied().filter(|_| written.bits.is_some());
        let expanded = if bit_field.is_some() { ranges } else { outer };
        if expanded.iter().fold(1u64, |copies, range| copies.saturating_mul(range.extra + 1))
            > MOST_RANGE_COPIES
        {
            return self.fail(
                at,
                format!("nested ranges may designate at most {MOST_RANGE_COPIES} places"),
            );
        }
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
                Some(Write::Value { bits, value, .. }) if !self.has_side_effects(value) => {
                    Write::Value { offset, bits, value }
                }
                Some(_) => {
                    return self.unsupported(
                        at,
                        "a side effect in the initialiser of a range of bit-fields",
                    );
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

    /// Refuses a type that a variable, an argument or a value cannot have.
    pub(super) fn check_object_type(&self, ty: Type, place: impl super::Locate) -> Result<()> {
        if !self.types.is_complete(ty) {
            return self.fail(
                place,
                format!(
                    "an object or a value cannot have the incomplete type `{}`",
                    self.spell(ty)
                ),
            );
        }
        self.check_object_size(self.types.size(ty).unwrap_or(0), place)
    }

    pub(super) fn check_object_size(&self, size: u64, place: impl super::Locate) -> Result<()> {
        if size > LARGEST_OBJECT {
            return self.fail(
                place,
                format!("an object of {size} bytes is larger than the limit on object size, 1 GiB"),
            );
        }
        Ok(())
    }
}
