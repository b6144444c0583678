//! Loads, stores, block copies and stack memory.

use kjit_midend::ir::{Access, Cond, Op, Type, Value};

use super::{Legalizer, Pair, is_wide};
use crate::emit::frame::{Area, LARGEST_FRAME};
use crate::emit::graph::{Alu, Kind, Memory, Word};

/// A copy or fill that takes at most this many stores is written out.
const INLINE_STORES: u32 = 32;

/// An address, and what is promised of it.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    base: Word,
    offset: i32,
    access: Access,
}

impl Pointer {
    pub(super) fn plus(self, bytes: u32) -> Pointer {
        // An offset keeps only the alignment of its lowest set bit.
        let align = self.access.align.min(1 << bytes.trailing_zeros().min(31));
        Pointer {
            offset: self.offset.wrapping_add_unsigned(bytes),
            access: Access { align, ..self.access },
            ..self
        }
    }

    fn memory(self, bytes: u32) -> Memory {
        Memory { bytes: bytes as u8, offset: self.offset, volatile: self.access.volatile }
    }
}

/// Cuts `length` bytes into accesses of at most `widest`, as offsets and sizes.
fn chunks(length: u32, widest: u32) -> impl Iterator<Item = (u32, u32)> {
    let at = move |offset: u32| {
        (offset < length).then(|| (offset, 1 << (length - offset).min(widest).ilog2()))
    };
    std::iter::successors(at(0), move |&(offset, size)| at(offset + size))
}

impl Legalizer<'_> {
    pub(super) fn pointer(&mut self, address: Word, access: Access) -> Pointer {
        let (base, offset) = self.build.split_offset(address);
        Pointer { base, offset, access }
    }

    fn widest_access(&self, access: Access) -> u32 {
        if self.target.features.unaligned_access { 4 } else { access.align.clamp(1, 4) }
    }

    /// Reads one to four bytes, and no more.
    pub(super) fn load(&mut self, from: Pointer, bytes: u32) -> Word {
        // On armv4t a packed word is put together from its bytes:
        //     p[0] | p[1] << 8 | p[2] << 16 | p[3] << 24
        let mut word = self.build.constant(0);
        for (offset, size) in chunks(bytes, self.widest_access(from.access)) {
            let part = self.build.append(Kind::Load(from.plus(offset).memory(size)), &[from.base]);
            let part = self.build.alu_const(Alu::Shl, part, 8 * offset);
            word = self.build.alu(Alu::Or, word, part);
        }
        word
    }

    pub(super) fn store(&mut self, to: Pointer, word: Word, bytes: u32) {
        let word = self.build.low_bits(word, 8 * bytes);
        for (offset, size) in chunks(bytes, self.widest_access(to.access)) {
            let part = self.build.alu_const(Alu::LShr, word, 8 * offset);
            self.build.append(Kind::Store(to.plus(offset).memory(size)), &[to.base, part]);
        }
    }

    pub(super) fn load_pair(&mut self, from: Pointer, ty: Type) -> Pair {
        let low = self.load(from, ty.bytes().min(4));
        if is_wide(ty) { Pair { low, high: self.load(from.plus(4), 4) } } else { Pair::single(low) }
    }

    pub(super) fn store_pair(&mut self, to: Pointer, value: Pair, ty: Type) {
        for (offset, word) in [0, 4].into_iter().zip(value.words(ty)) {
            self.store(to.plus(offset), word, ty.bytes().min(4));
        }
    }

    pub(super) fn load_value(&mut self, ty: Type, address: Value, access: Access) -> Pair {
        let address = self.word(address);
        let from = self.pointer(address, access);
        self.load_pair(from, ty)
    }

    pub(super) fn store_value(&mut self, address: Value, value: Value, access: Access) {
        let (address, pair) = (self.word(address), self.pair(value));
        let to = self.pointer(address, access);
        self.store_pair(to, pair, self.function.ty(value));
    }

    fn inline_chunks(
        &self,
        length: Word,
        access: Access,
    ) -> Option<impl Iterator<Item = (u32, u32)> + use<>> {
        let widest = self.widest_access(access);
        let length =
            self.build.graph.constant(length).filter(|&length| length <= INLINE_STORES * widest)?;
        Some(chunks(length, widest))
    }

    /// It never disturbs the outgoing arguments, so a call can use it to fill them in.
    pub(super) fn copy(&mut self, to: Word, from: Word, length: Word, access: Access) {
        if let Some(chunks) = self.inline_chunks(length, access) {
            let (to, from) = (self.pointer(to, access), self.pointer(from, access));
            for (offset, size) in chunks {
                let word = self.load(from.plus(offset), size);
                self.store(to.plus(offset), word, size);
            }
        } else if self.target.back_end.is_arm() {
            self.call_helper(
                "memcpy",
                Type::I32,
                &[to, from, length].map(Pair::single),
                Type::Void,
                0,
            );
        } else {
            let (unit, count) = self.string_units(length);
            self.build.append(Kind::CopyString { unit }, &[to, from, count]);
        }
    }

    pub(super) fn fill(&mut self, to: Word, byte: Word, length: Word, access: Access) {
        let byte = self.build.extend(byte, 8, false);
        // The product repeats the byte in all four places.
        let pattern = self.build.alu_const(Alu::Mul, byte, 0x0101_0101);
        if let Some(chunks) = self.inline_chunks(length, access) {
            let to = self.pointer(to, access);
            for (offset, size) in chunks {
                self.store(to.plus(offset), pattern, size);
            }
        } else if self.target.back_end.is_arm() {
            self.call_helper(
                "memset",
                Type::I32,
                &[to, byte, length].map(Pair::single),
                Type::Void,
                0,
            );
        } else {
            let (unit, count) = self.string_units(length);
            self.build.append(
                Kind::FillString { unit },
                &[to, if unit == 1 { byte } else { pattern }, count],
            );
        }
    }

    /// x86 uses its string instructions: under `-mregparm` there is no one way to call `memcpy`.
    fn string_units(&mut self, length: Word) -> (u8, Word) {
        // `largest` has a zero for each bit that is known to be zero, so this length is whole
        // words.
        if self.build.graph.largest(length) & 3 == 0 {
            (4, self.build.alu_const(Alu::LShr, length, 2))
        } else {
            (1, length)
        }
    }

    /// Gives an address to each slot that is in use, the small ones first.
    pub(super) fn place_slots(&mut self) {
        let function = self.function;
        if function.slots.is_empty() {
            return;
        }
        let slot_of = |value: Value| {
            if let Op::SlotAddr(slot) = function[value].op { Some(slot) } else { None }
        };
        let mut used: Vec<_> = function.uses().filter_map(slot_of).collect();
        // Scalars then lie within one instruction's reach of the stack pointer, however large the
        // arrays are.
        used.sort_unstable_by_key(|&slot| (function.slots[slot].size, slot));
        used.dedup();
        for slot in used {
            self.slots[slot] =
                self.frame_memory(function.slots[slot].size, function.slots[slot].align).into();
        }
    }

    /// Memory that is aligned more strictly than the stack is found within a larger slot.
    pub(super) fn frame_memory(&mut self, size: u32, align: u32) -> Word {
        let frame = &mut self.build.graph.frame;
        let slack = align.saturating_sub(frame.align);
        let (area, offset) =
            frame.reserve(size.max(1).saturating_add(slack), align.clamp(4, frame.align));
        let start = self.frame_address(area, offset);
        if slack == 0 { start } else { self.round_down(start, slack, align) }
    }

    pub(super) fn frame_address(&mut self, area: Area, offset: i32) -> Word {
        self.build.pure(Kind::Frame(area, offset), &[])
    }

    /// The last multiple of `align` that is at most `word + slack`.
    fn round_down(&mut self, word: Word, slack: u32, align: u32) -> Word {
        let end = self.build.alu_const(Alu::Add, word, slack);
        self.build.alu_const(Alu::And, end, align.wrapping_neg())
    }

    /// The new memory lies above the outgoing arguments, which move down with the stack pointer.
    pub(super) fn alloca(&mut self, size: Value) -> Word {
        let (size, limit) = (self.word(size), self.build.constant(LARGEST_FRAME));
        let frame = &mut self.build.graph.frame;
        frame.dynamic = true;
        let slack = 16 - frame.align;
        // Rounding must not wrap a huge size to a small one. The limit still overflows any stack.
        let reasonable = self.build.compare(Cond::Ult, size, limit);
        let size = self.build.select(reasonable, size, limit);
        // The size is rounded up, with room to round the start up to 16 on a stack aligned to 8.
        let size = self.round_down(size, 15 + 2 * slack, 16);
        self.build.append(Kind::GrowStack, &[size]);
        let start = self.build.append(Kind::AboveOutgoing, &[]);
        self.round_down(start, slack, 16)
    }
}
