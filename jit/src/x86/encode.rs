//! The bytes of each x86 instruction.

use kjit_midend::ir::Cond;
use regalloc2::Allocation;

use super::buffer::Buffer;
use super::inst::{Address, Arithmetic, Immediate, Inst, RegOrMem, Shift, Source, Unary};
use super::{BYTE_REGISTERS, EAX, EBP, EBX, ECX, EDX, ESI, ESP};
use crate::code::{RelocationKind, TrapCause};
use crate::emit::frame::{Area, Frame};
use crate::emit::vcode::{Places, Reg};

const LOCK: u8 = 0xf0;
const REPEAT: u8 = 0xf3;

/// A `RegOrMem` once registers are allocated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Register(u8),
    Memory { base: Option<u8>, index: Option<(u8, u8)>, displacement: Immediate },
}

impl Location {
    pub fn at(base: u8, offset: i32) -> Location {
        Location::Memory { base: Some(base), index: None, displacement: Immediate::number(offset) }
    }
}

pub fn condition_number(cond: Cond) -> u8 {
    match cond {
        Cond::Ult => 0x2,
        Cond::Uge => 0x3,
        Cond::Eq => 0x4,
        Cond::Ne => 0x5,
        Cond::Ule => 0x6,
        Cond::Ugt => 0x7,
        Cond::Slt => 0xc,
        Cond::Sge => 0xd,
        Cond::Sle => 0xe,
        Cond::Sgt => 0xf,
    }
}

pub struct X86Encoder {
    pub(super) buffer: Buffer,
    pub(super) frame: Frame,
}

impl X86Encoder {
    fn frame_base(&self) -> u8 {
        if self.frame.needs.dynamic { EBP } else { ESP }
    }

    pub(super) fn allocated(&self, allocation: Allocation) -> Location {
        match allocation.as_stack() {
            Some(slot) => Location::at(self.frame_base(), self.frame.spill_offset(slot)),
            None => Location::Register(allocation.index() as u8),
        }
    }

    fn register(&self, register: Reg, places: Places) -> u8 {
        match register {
            Reg::Operand(operand) => places.number(operand),
            Reg::StackPointer => ESP,
            Reg::FramePointer => self.frame_base(),
        }
    }

    fn memory(&self, address: Address, places: Places) -> Location {
        let Address { area, base, index, mut displacement } = address;
        let mut base = base.map(|base| self.register(base, places));
        if let Some(area) = area {
            base = Some(if area == Area::Outgoing { ESP } else { self.frame_base() });
            displacement.value = self.frame.offset(area, displacement.value);
        }
        Location::Memory {
            base,
            index: index.map(|(index, shift)| (self.register(index, places), shift)),
            displacement,
        }
    }

    fn location(&self, place: RegOrMem, places: Places) -> Location {
        match place {
            RegOrMem::Operand(Reg::Operand(operand)) => {
                self.allocated(places.0[usize::from(operand)])
            }
            RegOrMem::Operand(register) => Location::Register(self.register(register, places)),
            RegOrMem::Memory(address) => self.memory(address, places),
        }
    }

    /// An opcode, then its ModR/M byte with `field` in the middle, and the rest of the operand.
    pub(super) fn with_operand(&mut self, opcode: &[u8], field: u8, operand: Location) {
        self.buffer.put(opcode);
        let (base, index, displacement) = match operand {
            Location::Register(register) => {
                return self.buffer.put(&[0xc0 | field << 3 | register]);
            }
            Location::Memory { base, index, displacement } => (base, index, displacement),
        };
        // With no displacement, the number of ebp means "no base". As an index, that of esp means
        // "none".
        let (mode, bytes) = match (base, displacement.as_byte()) {
            (None, _) => (0, 4),
            (Some(base), Some(0)) if base != EBP => (0, 0),
            (_, Some(_)) => (0x40, 1),
            (_, None) => (0x80, 4),
        };
        let base = base.unwrap_or(EBP);
        match index.or((base == ESP).then_some((ESP, 0))) {
            Some((index, shift)) => {
                self.buffer.put(&[mode | field << 3 | ESP, shift << 6 | index << 3 | base])
            }
            None => self.buffer.put(&[mode | field << 3 | base]),
        }
        self.buffer.immediate(displacement, bytes);
    }

    /// Writes the prefix for two bytes, and returns the opcode's bit for more than one.
    fn size(&mut self, bytes: u8) -> u8 {
        if bytes == 2 {
            self.buffer.put(&[0x66]);
        }
        u8::from(bytes > 1)
    }

    /// An opcode that has a bit for the direction, as well as one for the size.
    fn between(&mut self, opcode: u8, bytes: u8, to: Location, from: Location) {
        let opcode = opcode | self.size(bytes);
        match (to, from) {
            (_, Location::Register(from)) => self.with_operand(&[opcode], from, to),
            (Location::Register(to), _) => self.with_operand(&[opcode | 2], to, from),
            _ => unreachable!("at most one side is in memory"),
        }
    }

    pub(super) fn move_between(&mut self, bytes: u8, to: Location, from: Location) {
        if to != from {
            self.between(0x88, bytes, to, from);
        }
    }

    pub(super) fn arithmetic_between(
        &mut self,
        op: Arithmetic,
        bytes: u8,
        to: Location,
        from: Location,
    ) {
        self.between((op as u8) << 3, bytes, to, from);
    }

    fn with_immediate(
        &mut self,
        opcode: u8,
        field: u8,
        bytes: u8,
        operand: Location,
        immediate: Immediate,
    ) {
        let opcode = opcode | self.size(bytes);
        self.with_operand(&[opcode], field, operand);
        self.buffer.immediate(immediate, bytes);
    }

    pub(super) fn move_immediate(&mut self, bytes: u8, to: Location, immediate: Immediate) {
        let Location::Register(to) = to else {
            return self.with_immediate(0xc6, 0, bytes, to, immediate);
        };
        self.buffer.put(&[0xb8 | to]);
        self.buffer.immediate(immediate, 4);
    }

    pub(super) fn arithmetic_immediate(
        &mut self,
        op: Arithmetic,
        bytes: u8,
        to: Location,
        immediate: Immediate,
    ) {
        match (immediate.as_byte(), to) {
            (Some(0), Location::Register(register)) if op == Arithmetic::Cmp => {
                self.with_operand(&[0x85], register, to)
            }
            (Some(byte), _) if bytes > 1 => {
                self.size(bytes);
                self.with_operand(&[0x83], op as u8, to);
                self.buffer.put(&[byte]);
            }
            _ => self.with_immediate(0x80, op as u8, bytes, to, immediate),
        }
    }

    /// The opcodes are for a count in cl, and for a constant one.
    fn counted(&mut self, opcodes: [&[u8]; 2], field: u8, register: u8, count: Option<u8>) {
        self.with_operand(
            opcodes[usize::from(count.is_some())],
            field,
            Location::Register(register),
        );
        self.buffer.put(count.as_slice());
    }

    fn shift(&mut self, op: Shift, register: u8, count: Option<u8>) {
        self.counted([&[0xd3], &[0xc1]], op as u8, register, count);
    }

    fn extend(&mut self, signed: bool, bytes: u8, to: u8, mut from: Location) {
        if bytes == 1 && matches!(from, Location::Register(BYTE_REGISTERS..)) {
            self.move_between(4, Location::Register(to), from);
            from = Location::Register(to);
            match (to, signed) {
                (..BYTE_REGISTERS, _) => {}
                (_, false) => return self.adjust(Arithmetic::And, to, 0xff),
                (_, true) => {
                    return [Shift::Shl, Shift::Sar]
                        .into_iter()
                        .for_each(|op| self.shift(op, to, Some(24)));
                }
            }
        }
        self.with_operand(&[0x0f, 0xb6 | u8::from(signed) << 3 | (bytes - 1)], to, from);
    }

    fn clear(&mut self, to: Location) {
        match to {
            Location::Register(_) => self.arithmetic_between(Arithmetic::Xor, 4, to, to),
            Location::Memory { .. } => self.move_immediate(4, to, Immediate::default()),
        }
    }

    fn divide(&mut self, signed: bool, may_overflow: bool) {
        if may_overflow {
            // Dividing the negated number by 1 gives the same result, and wraps where `idiv` would
            // fault.
            self.adjust(Arithmetic::Cmp, ECX, u32::MAX);
            self.skipping(Some(Cond::Ne), |this| {
                this.with_operand(&[0xf7], Unary::Neg as u8, Location::Register(EAX));
                this.clear(Location::Register(EDX));
                // jmp over the `cdq` and the `idiv`
                this.buffer.put(&[0xeb, 3]);
            });
        }
        if signed {
            self.buffer.put(&[0x99])
        } else {
            self.clear(Location::Register(EDX))
        }
        self.mark_trap(TrapCause::DivisionByZero);
        self.with_operand(&[0xf7], 6 | u8::from(signed), Location::Register(ECX));
    }

    fn compare_exchange(&mut self, bytes: u8) {
        self.buffer.put(&[LOCK]);
        if bytes == 8 {
            return self.with_operand(&[0x0f, 0xc7], 1, Location::at(ESI, 0));
        }
        let opcode = 0xb0 | self.size(bytes);
        self.with_operand(&[0x0f, opcode], EBX, Location::at(ESI, 0));
    }

    pub(super) fn encode(&mut self, inst: Inst, places: Places) {
        let reg = |register| self.register(register, places);
        let at = |place| self.location(place, places);
        match inst {
            Inst::Move { bytes, to, from: Source::RegOrMem(from) } => {
                self.move_between(bytes, at(to), at(from))
            }
            Inst::Move { bytes, to, from: Source::Immediate(from) } => {
                self.move_immediate(bytes, at(to), from)
            }
            Inst::Clear(place) => self.clear(at(place)),
            Inst::Extend { signed, bytes, to, from } => {
                self.extend(signed, bytes, reg(to), at(from))
            }
            Inst::Lea { to, address } => {
                self.with_operand(&[0x8d], reg(to), self.memory(address, places))
            }
            Inst::Arithmetic { op, bytes, to, from } => match from {
                Source::RegOrMem(from) => self.arithmetic_between(op, bytes, at(to), at(from)),
                Source::Immediate(from) => self.arithmetic_immediate(op, bytes, at(to), from),
            },
            Inst::Test { bytes, left, right: Source::RegOrMem(right) } => {
                self.between(0x84, bytes, at(left), at(right))
            }
            Inst::Test { bytes, left, right: Source::Immediate(mask) } => {
                self.with_immediate(0xf6, 0, bytes, at(left), mask)
            }
            Inst::Unary { op, place } => self.with_operand(&[0xf7], op as u8, at(place)),
            Inst::Multiply { to, by } => self.with_operand(&[0x0f, 0xaf], reg(to), at(by)),
            Inst::MultiplyConstant { to, from, by } => {
                let short = i8::try_from(by).is_ok();
                self.with_operand(&[if short { 0x6b } else { 0x69 }], reg(to), at(from));
                self.buffer.immediate(Immediate::number(by), if short { 1 } else { 4 });
            }
            Inst::Divide { signed, may_overflow } => self.divide(signed, may_overflow),
            Inst::Shift { op, to, count } => self.shift(op, reg(to), count),
            Inst::DoubleShift { left, to, from, count } => {
                let opcode = if left { 0xa4 } else { 0xac };
                self.counted([&[0x0f, opcode + 1], &[0x0f, opcode]], reg(from), reg(to), count);
            }
            Inst::BitScan { reverse, to, from } => {
                self.with_operand(&[0x0f, 0xbc | u8::from(reverse)], reg(to), at(from))
            }
            Inst::ByteSwap(register) => {
                let opcode = 0xc8 | reg(register);
                self.buffer.put(&[0x0f, opcode]);
            }
            Inst::SetIf { cond, to } => {
                let to = reg(to);
                self.with_operand(
                    &[0x0f, 0x90 | condition_number(cond)],
                    0,
                    Location::Register(to),
                );
                self.extend(false, 1, to, Location::Register(to));
            }
            Inst::MoveIf { cond, to, from } => {
                self.with_operand(&[0x0f, 0x40 | condition_number(cond)], reg(to), at(from))
            }
            Inst::CompareExchange { bytes } => self.compare_exchange(bytes),
            Inst::Fence => {
                self.buffer.put(&[LOCK]);
                self.arithmetic_immediate(
                    Arithmetic::Or,
                    4,
                    Location::at(ESP, 0),
                    Immediate::default(),
                );
            }
            Inst::CopyString { unit } => self.buffer.put(&[REPEAT, 0xa4 | u8::from(unit > 1)]),
            Inst::FillString { unit } => self.buffer.put(&[REPEAT, 0xaa | u8::from(unit > 1)]),
            Inst::Float { store, bytes, address } => {
                let (opcode, operation) = match bytes {
                    4 => (0xd9, if store { 3 } else { 0 }),
                    8 => (0xdd, if store { 3 } else { 0 }),
                    _ => (0xdb, if store { 7 } else { 5 }),
                };
                self.with_operand(&[opcode], operation, self.memory(address, places));
            }
            Inst::Call { callee, pops } => {
                self.buffer.put(&[0xe8]);
                self.buffer.relocated(RelocationKind::Call32, callee, -4);
                self.adjust(Arithmetic::Sub, ESP, pops);
            }
            Inst::CallIndirect { callee, pops } => {
                self.with_operand(&[0xff], 2, at(callee));
                self.adjust(Arithmetic::Sub, ESP, pops);
            }
            Inst::GrowStack { bytes } => self.grow_stack(reg(bytes)),
        }
    }
}
