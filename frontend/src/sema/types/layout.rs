//! Lays out structs and unions as gcc does for each target, and finds their members.

use kjit_midend::ir;
use kjit_midend::target::{BitFields, Target};

use super::{RecordId, Type, Types};
use crate::names::Name;

pub struct Layout {
    pub size: u64,
    pub align: u32,
    /// The alignment without the record's own `aligned` attribute, by which ARM passes it.
    pub natural_align: u32,
    /// Unnamed bit-fields are left out.
    pub fields: Vec<Field>,
    /// What calling conventions see inside, if it is small enough for them to look.
    pub contents: Contents,
}

#[derive(Clone, Default)]
pub struct Contents {
    /// Each scalar and its offset. A bit-field counts as its bytes.
    pub scalars: Vec<(u32, ir::Type)>,
    /// The first element of each array of length zero, as if it were there.
    pub absent: Vec<(u32, ir::Type)>,
    /// It holds something that keeps it out of registers.
    pub in_memory: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// `None` for an anonymous struct or union.
    pub name: Option<Name>,
    pub ty: Type,
    pub offset: u64,
    pub align: u32,
    pub bits: Option<BitField>,
}

/// The bits `shift..shift + width` of the integer of `span` bytes at a field's offset.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
    pub span: u8,
}

impl BitField {
    /// The offset in the span of the byte that holds the bits from `8 * rank` up.
    pub fn byte(self, rank: u32, target: Target) -> u32 {
        if target.big_endian { u32::from(self.span) - 1 - rank } else { rank }
    }
}

pub struct DeclaredField {
    pub name: Option<Name>,
    pub ty: Type,
    pub width: Option<u8>,
    pub aligned: Option<u32>,
    pub packed: bool,
}

/// What attributes and pragmas say of a whole record.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    pub packed: bool,
    pub aligned: Option<u32>,
    pub pragma: Option<u32>,
}

impl Types {
    /// `None` if the record would be larger than `largest_size`.
    pub fn lay_out(
        &self,
        declared: &[DeclaredField],
        is_union: bool,
        packing: Packing,
    ) -> Option<Layout> {
        let mut starts = Vec::with_capacity(declared.len());
        let (mut end, mut natural_align) = (0u64, 1);
        for field in declared {
            let (start, align) = self.place(field, if is_union { 0 } else { end }, packing);
            let bits = field.width.map_or_else(|| 8 * self.size(field.ty).unwrap_or(0), u64::from);
            end = end.max(start.checked_add(bits).filter(|end| end / 8 <= self.largest_size())?);
            if field.name.is_some()
                || field.width.is_none()
                || self.target.bit_fields != BitFields::SystemV
            {
                natural_align = natural_align.max(align);
            }
            starts.push((start, align));
        }

        let align = natural_align.max(packing.aligned.unwrap_or(1));
        let size = end.div_ceil(8).next_multiple_of(align.into());
        let contents = self.contents(
            size,
            is_union,
            declared.iter().zip(starts.iter().map(|&(start, _)| start)),
        );
        let mut layout = Layout {
            size,
            align,
            natural_align,
            fields: Vec::with_capacity(declared.len()),
            contents,
        };
        for (&DeclaredField { name, ty, width, .. }, (start, align)) in declared.iter().zip(starts)
        {
            match width {
                None => {
                    layout.fields.push(Field { name, ty, offset: start / 8, align, bits: None })
                }
                Some(_) if name.is_none() => {}
                Some(width) => {
                    let (offset, bits) = container(start, width, size, self.target);
                    layout.fields.push(Field { name, ty, offset, align, bits: Some(bits) });
                }
            }
        }
        Some(layout)
    }

    /// A field's first bit when the one before it ends at `after`, and the alignment that it asks
    /// of its record.
    fn place(&self, field: &DeclaredField, after: u64, packing: Packing) -> (u64, u32) {
        let round = |bit: u64, align: u32| bit.next_multiple_of(8 * u64::from(align));
        let limit = |align: u32| align.min(packing.pragma.unwrap_or(u32::MAX));
        // For a bit-field, the pragma takes the place of the attribute.
        let packed =
            (field.packed || packing.packed) && (field.width.is_none() || packing.pragma.is_none());
        let type_align = self.align(field.ty);
        let align = limit(field.aligned.unwrap_or(1).max(if packed { 1 } else { type_align }));
        match field.width {
            None => (round(after, align), align),
            // A bit-field that fills an aligned integer counts as that integer. One of no width
            // starts a new word.
            Some(width) if self.target.bit_fields == BitFields::Packed => {
                let asked = field.aligned.unwrap_or(1);
                if width == 0 {
                    let align = asked.max(self.target.biggest_align);
                    return (round(after, align), align);
                }
                let start = field.aligned.map_or(after, |aligned| round(after, limit(aligned)));
                let as_integer = (u32::from(width) / 8).clamp(1, self.target.member_align);
                let is_integer = matches!(width, 16 | 32 | 64)
                    && !(field.packed || packing.packed)
                    && round(start, as_integer) == start;
                (start, limit(asked.max(if is_integer { as_integer } else { 1 })))
            }
            Some(0) => {
                let align = type_align.max(field.aligned.unwrap_or(1));
                (round(after, align), align)
            }
            Some(width) => {
                let start = field.aligned.map_or(after, |aligned| round(after, limit(aligned)));
                let unit = 8 * u64::from(type_align);
                let straddles = (start % unit + u64::from(width)).div_ceil(unit)
                    > u64::from(self.bits(field.ty)) / unit;
                let is_whole_word =
                    matches!(width, 8 | 16 | 32 | 64) && start.is_multiple_of(width.into());
                let moves = straddles && !is_whole_word && !packed && packing.pragma.is_none();
                (if moves { round(start, type_align) } else { start }, align)
            }
        }
    }

    /// Completes a record. The error is the name of a member that it has twice.
    pub fn define_record(&mut self, id: RecordId, layout: Layout) -> Result<(), Name> {
        let mut names = Vec::new();
        for (index, field) in layout.fields.iter().enumerate() {
            self.visit_members(*field, &mut |member| names.extend(member.name));
            for name in names.drain(..) {
                if self.members.insert((id, name), index).is_some() {
                    return Err(name);
                }
            }
        }
        self.records[id].layout = Some(layout);
        Ok(())
    }

    /// Visits a named field, or each member of an anonymous one, with offsets from the same origin
    /// as the field's.
    pub fn visit_members(&self, field: Field, visit: &mut impl FnMut(Field)) {
        match self.record(field.ty) {
            Some(id) if field.name.is_none() => {
                for inner in self.fields(id) {
                    self.visit_members(
                        Field { offset: field.offset + inner.offset, ..*inner },
                        visit,
                    );
                }
            }
            _ => visit(field),
        }
    }

    pub fn fields(&self, id: RecordId) -> &[Field] {
        self.records[id].layout.as_ref().map_or(&[], |layout| &layout.fields)
    }

    /// The index of the field that is the member, or that anonymously contains it.
    pub fn field_index(&self, id: RecordId, name: Name) -> Option<usize> {
        self.members.get(&(id, name)).copied()
    }

    /// A member, however deep in anonymous fields, with its offset from the start of `ty` and
    /// `ty`'s qualifiers.
    pub fn member(&self, ty: Type, name: Name) -> Option<Field> {
        let id = self.record(ty)?;
        let field = *self.fields(id).get(self.field_index(id, name)?)?;
        let ty = field.ty.qualified(ty.qualifiers());
        if field.name.is_some() {
            return Some(Field { ty, ..field });
        }
        self.member(ty, name).map(|inner| Field { offset: field.offset + inner.offset, ..inner })
    }
}

/// The smallest aligned word inside the record that holds a bit-field, or failing that just the
/// bytes it touches.
fn container(start: u64, width: u8, record_size: u64, target: Target) -> (u64, BitField) {
    let end = (start + u64::from(width)).div_ceil(8);
    let mut words = [1, 2, 4, 8].into_iter().map(|span| (start / 8 / span * span, span));
    let word = words.find(|(offset, span)| (end..=record_size).contains(&(offset + span)));
    let (offset, span) = word.unwrap_or((start / 8, end - start / 8));
    // A big-endian target fills a word from its top bit down.
    let before = start - 8 * offset;
    let shift = if target.big_endian { 8 * span - before - u64::from(width) } else { before };
    (offset, BitField { shift: shift as u8, width, span: span as u8 })
}
