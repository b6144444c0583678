//! Decides which slots are promoted, and where each is cut.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::ir::{BinaryOp, Block, Function, Op, Slot, Type, Value};
use crate::transform::edit::{SsaBuilder, Variable};

/// A longer copy or fill stays in memory, where it is cheaper than in spilled registers.
const LONGEST_COPY: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlotOffset {
    slot: Slot,
    pub offset: u32,
}

impl SlotOffset {
    pub fn plus(self, bytes: u32) -> SlotOffset {
        SlotOffset { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

pub struct Piece {
    pub offset: u32,
    pub ty: Type,
    pub variable: Variable,
}

impl Piece {
    pub fn end(&self) -> u32 {
        self.offset + self.ty.bytes()
    }

    pub fn lies_within(&self, place: SlotOffset, length: u32) -> bool {
        place.offset <= self.offset && self.end() <= place.offset + length
    }
}

/// The bytes that an access touches. A copy or a fill has the type `Void`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Extent {
    place: SlotOffset,
    length: u32,
    ty: Type,
}

#[derive(Clone, Default)]
struct SlotPlan {
    stays: bool,
    /// Spares sorting the many accesses of a plain scalar.
    last_extent: Option<Extent>,
    pieces: Range<usize>,
}

#[derive(Default)]
pub struct Plan {
    places: SecondaryMap<Value, Option<SlotOffset>>,
    slots: SecondaryMap<Slot, SlotPlan>,
    pieces: Vec<Piece>,
    extents: Vec<Extent>,
    /// In program order, with whether each writes.
    accesses: Vec<(Block, Extent, bool)>,
}

impl Plan {
    /// Declares the pieces, and their reads and writes, to `ssa`. `None` if nothing can be
    /// promoted.
    pub fn new(function: &Function, cfg: &Cfg, ssa: &mut SsaBuilder) -> Option<Plan> {
        let mut plan = Plan::default();
        plan.places.resize(function.values.len());
        for (value, data) in &function.values {
            if let Op::SlotAddr(slot) = data.op {
                plan.places[value] = Some(SlotOffset { slot, offset: 0 });
            }
        }
        for &block in cfg.order() {
            function[block].insts.iter().for_each(|&inst| plan.survey(function, block, inst));
            function[block].terminator.uses().for_each(|used| plan.keep_in_memory(used));
        }
        let mut extents = std::mem::take(&mut plan.extents);
        extents.retain(|extent| !plan.slots[extent.place.slot].stays);
        extents.sort_unstable();
        for extents in extents.chunk_by(|a, b| a.place.slot == b.place.slot) {
            plan.cut(function, extents, ssa);
        }
        for &(block, Extent { place, length, .. }, writes) in &plan.accesses {
            for piece in plan.pieces(place, length) {
                if !writes || !piece.lies_within(place, length) {
                    ssa.note_read(piece.variable, block);
                }
                if writes {
                    ssa.note_write(piece.variable, block);
                }
            }
        }
        (!plan.pieces.is_empty()).then_some(plan)
    }

    /// Where an address points, if its slot is promoted.
    pub fn place(&self, address: Value) -> Option<SlotOffset> {
        self.places[address].filter(|place| !self.slots[place.slot].stays)
    }

    /// The pieces that a range touches.
    pub fn pieces(&self, place: SlotOffset, length: u32) -> impl Iterator<Item = &Piece> {
        let pieces = &self.pieces[self.slots[place.slot].pieces.clone()];
        let first = pieces.partition_point(|piece| piece.end() <= place.offset);
        pieces[first..].iter().take_while(move |piece| piece.offset < place.offset + length)
    }

    fn survey(&mut self, function: &Function, block: Block, inst: Value) {
        let data = &function[inst];
        let args = &data.args[..];
        if !args.iter().any(|&arg| self.places[arg].is_some()) {
            return;
        }
        let small =
            |arg: Value| function.signed_constant(arg).and_then(|value| i32::try_from(value).ok());
        let length = || {
            small(args[2])
                .map(|length| length as u32)
                .filter(|length| (1..=LONGEST_COPY).contains(length))
        };
        let mut access = |index: usize, length: u32, ty: Type, writes: bool| {
            if let Some(place) = self.places[args[index]] {
                self.record(function, block, Extent { place, length, ty }, writes);
            }
        };
        let understood = match data.op {
            Op::Load(how) if !how.volatile => {
                access(0, data.ty.bytes(), data.ty, false);
                1
            }
            Op::Store(how) if !how.volatile => {
                access(0, function.ty(args[1]).bytes(), function.ty(args[1]), true);
                1
            }
            Op::MemCopy(how) | Op::MemSet(how)
                if let (false, Some(length)) = (how.volatile, length()) =>
            {
                access(1, length, Type::Void, false);
                access(0, length, Type::Void, true);
                2
            }
            Op::Binary(BinaryOp::Add) if let Some(step) = small(args[1]) => {
                self.places[inst] = self.places[args[0]].map(|place| place.plus(step as u32));
                2
            }
            _ => 0,
        };
        args[understood..].iter().for_each(|&arg| self.keep_in_memory(arg));
    }

    fn record(&mut self, function: &Function, block: Block, extent: Extent, writes: bool) {
        let slot = &mut self.slots[extent.place.slot];
        let end = extent.place.offset.checked_add(extent.length);
        slot.stays |= extent.ty == Type::V128;
        slot.stays |= end.is_none_or(|end| end > function.slots[extent.place.slot].size);
        if !slot.stays {
            self.accesses.push((block, extent, writes));
            if slot.last_extent.replace(extent) != Some(extent) {
                self.extents.push(extent);
            }
        }
    }

    fn keep_in_memory(&mut self, address: Value) {
        if let Some(place) = self.places[address] {
            self.slots[place.slot].stays = true;
        }
    }

    /// Scalar accesses that overlap share a piece. The bytes that only copies and fills touch are
    /// cut into words.
    fn cut(&mut self, function: &Function, extents: &[Extent], ssa: &mut SsaBuilder) {
        let slot = extents[0].place.slot;
        let data = &function.slots[slot];
        let first = self.pieces.len();
        let mut add = |(offset, ty): (u32, Type)| {
            let name = data.name.clone().filter(|_| ty.bytes() == data.size);
            self.pieces.push(Piece { offset, ty, variable: ssa.declare(ty, name) });
        };
        let mut copied = merged(extents.iter().filter(|extent| extent.ty == Type::Void)).peekable();
        let mut done = 0;
        let scalars = merged(extents.iter().filter(|extent| extent.ty != Type::Void));
        for (bytes, ty) in scalars.chain([(data.size..data.size, Type::Void)]) {
            while let Some((range, _)) =
                copied.peek().filter(|(range, _)| range.start < bytes.start)
            {
                function
                    .word
                    .chunks(range.start.max(done), range.end.min(bytes.start))
                    .for_each(&mut add);
                if range.end > bytes.start {
                    break;
                }
                copied.next();
            }
            if ty.bytes() == bytes.end - bytes.start && !bytes.is_empty() {
                add((bytes.start, ty));
            } else {
                function.word.chunks(bytes.start, bytes.end).for_each(&mut add);
            }
            done = bytes.end;
        }
        self.slots[slot].pieces = first..self.pieces.len();
    }
}

/// Joins sorted extents that overlap. Each range comes with the type of its widest access.
fn merged<'a>(
    extents: impl Iterator<Item = &'a Extent>,
) -> impl Iterator<Item = (Range<u32>, Type)> {
    let mut extents = extents.peekable();
    std::iter::from_fn(move || {
        let first = extents.next()?;
        let (mut range, mut ty) = (first.place.offset..first.place.offset + first.length, first.ty);
        while let Some(next) = extents.next_if(|next| next.place.offset < range.end) {
            range.end = range.end.max(next.place.offset + next.length);
            ty = if next.ty.bytes() > ty.bytes() { next.ty } else { ty };
        }
        Some((range, ty))
    })
}
