//! The words of each A32 instruction.

use kjit_midend::ir::Cond;

use super::buffer::{ALWAYS, BRANCH, Buffer, Literal, branch_field};
use super::inst::{Immediate, Inst, Offset, Op, Operand, Transfer, WORD_REACH};
use super::operands::with_immediate;
use super::{IP, LR, PC, SP};
use crate::code::{RelocationKind, RelocationTarget};
use crate::emit::frame::{Area, Frame};
use crate::emit::vcode::{Places, Reg};

pub const BX: u32 = 0x012f_ff10;
const BLX: u32 = 0x012f_ff30;
const BL: u32 = 0x0b00_0000;
const MOVW: u32 = 0x0300_0000;
const MOVT: u32 = 0x0340_0000;
const MUL: u32 = 0x0000_0090;
const MLA: u32 = 0x0020_0090;
const MLS: u32 = 0x0060_0090;
const UMULL: u32 = 0x0080_0090;
const SMULL: u32 = 0x00c0_0090;
const SBFX: u32 = 0x07a0_0050;
const UBFX: u32 = 0x07e0_0050;
const LDREX: u32 = 0x0190_0f9f;
const STREX: u32 = 0x0180_0f90;
const DMB_ISH: u32 = 0xf57f_f05b;

fn condition_field(cond: Cond) -> u32 {
    let number = match cond {
        Cond::Eq => 0x0,
        Cond::Ne => 0x1,
        Cond::Uge => 0x2,
        Cond::Ult => 0x3,
        Cond::Ugt => 0x8,
        Cond::Ule => 0x9,
        Cond::Sge => 0xa,
        Cond::Slt => 0xb,
        Cond::Sgt => 0xc,
        Cond::Sle => 0xd,
    };
    number << 28
}

/// The four places for a register, from the top: bits 16, 12, 8 and 0.
fn fields(registers: [u8; 4]) -> u32 {
    registers.into_iter().zip([16, 12, 8, 0]).map(|(register, at)| u32::from(register) << at).sum()
}

fn operand_field(operand: Operand<u8>) -> u32 {
    match operand {
        Operand::Immediate(Immediate(field)) => 1 << 25 | field,
        Operand::Shifted(value, shift, count) => {
            u32::from(count) << 7 | (shift as u32) << 5 | u32::from(value)
        }
        Operand::ShiftedBy(value, shift, count) => {
            fields([0, 0, count, value]) | (shift as u32) << 5 | 1 << 4
        }
    }
}

fn flag(set: bool, bit: u32) -> u32 {
    u32::from(set) << bit
}

pub struct ArmEncoder {
    pub(super) buffer: Buffer,
    pub(super) frame: Frame,
    pub(super) is_v7: bool,
    /// The condition of each instruction that is written.
    pub(super) cond: Option<Cond>,
}

impl ArmEncoder {
    pub(super) fn put(&mut self, word: u32) {
        self.buffer.put(self.cond.map_or(ALWAYS, condition_field) | word);
    }

    pub(super) fn under(&mut self, cond: Option<Cond>, write: impl FnOnce(&mut Self)) {
        let outer = self.cond;
        self.cond = cond.or(outer);
        write(self);
        self.cond = outer;
    }

    pub(super) fn branch_back(&mut self, to: u32) {
        self.put(BRANCH | branch_field(self.buffer.offset(), to));
    }

    pub(super) fn data(&mut self, op: Op, sets_flags: bool, to: u8, left: u8, right: Operand<u8>) {
        self.put(
            (op as u32) << 21
                | flag(sets_flags, 20)
                | fields([left, to, 0, 0])
                | operand_field(right),
        );
    }

    pub(super) fn add_constant(&mut self, to: u8, mut from: u8, value: i32) {
        if value == 0 && to != from {
            self.data(Op::Mov, false, to, 0, Operand::plain(from));
        }
        for part in Immediate::parts(value.unsigned_abs()) {
            self.data(
                if value < 0 { Op::Sub } else { Op::Add },
                false,
                to,
                from,
                Operand::Immediate(part),
            );
            from = to;
        }
    }

    pub(super) fn constant(&mut self, to: u8, value: u32) {
        // An immediate is eight bits, rotated. Two instructions beat a load from the pool:
        //     0x00ff00ff    =>    mov r, #0xff; orr r, r, #0xff0000
        let in_two = |(first, second, bits): (Op, Op, u32)| match Immediate::parts(bits)
            .collect::<Vec<_>>()[..]
        {
            [low, high] => Some([(first, 0, low), (second, to, high)]),
            _ => None,
        };
        if let Some((op, immediate)) = with_immediate(Op::Mov, value) {
            self.data(op, false, to, 0, Operand::Immediate(immediate));
        } else if self.is_v7 {
            self.move_half(MOVW, to, value & 0xffff);
            if value >> 16 != 0 {
                self.move_half(MOVT, to, value >> 16);
            }
        } else if let Some(steps) =
            [(Op::Mov, Op::Orr, value), (Op::Mvn, Op::Bic, !value)].into_iter().find_map(in_two)
        {
            steps.into_iter().for_each(|(op, left, part)| {
                self.data(op, false, to, left, Operand::Immediate(part))
            });
        } else {
            self.literal(to, Literal::Number(value));
        }
    }

    fn move_half(&mut self, opcode: u32, to: u8, half: u32) {
        self.put(opcode | half >> 12 << 16 | u32::from(to) << 12 | half & 0xfff);
    }

    fn literal(&mut self, to: u8, literal: Literal) {
        self.buffer.refer_to_literal(literal);
        self.transfer(Transfer::LOAD_WORD, to, PC, Offset::Constant(0));
    }

    fn symbol_address(&mut self, to: u8, target: RelocationTarget, addend: i32) {
        // An object file keeps the addend of a `movw` in its sixteen bits.
        if !self.is_v7 || i16::try_from(addend).is_err() {
            return self.literal(to, Literal::Address(target, addend));
        }
        for (kind, opcode) in [(RelocationKind::ArmMovw, MOVW), (RelocationKind::ArmMovt, MOVT)] {
            self.buffer.relocate(kind, target, addend);
            self.move_half(opcode, to, 0);
        }
    }

    pub(super) fn transfer(&mut self, transfer: Transfer, data: u8, base: u8, offset: Offset<u8>) {
        let (is_load, bytes, signed) = match transfer {
            Transfer::Load { bytes, signed } => (true, bytes, signed),
            Transfer::Store { bytes } => (false, bytes, false),
        };
        let short = transfer.is_short();
        let (subtract, offset_field) = match offset {
            Offset::Constant(by) | Offset::Step(by) => {
                let size = by.unsigned_abs();
                (by < 0, if short { 1 << 22 | size >> 4 << 8 | size & 0xf } else { size })
            }
            Offset::Index { subtract, index, shift, count } => {
                (subtract, flag(!short, 25) | operand_field(Operand::Shifted(index, shift, count)))
            }
        };
        let kind = if short {
            0x90 | flag(signed, 6) | flag(bytes == 2, 5)
        } else {
            1 << 26 | flag(bytes == 1, 22)
        };
        let direction =
            flag(!matches!(offset, Offset::Step(_)), 24) | flag(!subtract, 23) | flag(is_load, 20);
        self.put(kind | direction | fields([base, data, 0, 0]) | offset_field);
    }

    /// Transfers a word at any offset. Only one that is out of reach overwrites `scratch`.
    pub(super) fn reach(
        &mut self,
        transfer: Transfer,
        data: u8,
        scratch: u8,
        mut base: u8,
        offset: i32,
    ) {
        let near = offset % (WORD_REACH as i32 + 1);
        if near != offset {
            self.add_constant(scratch, base, offset - near);
            base = scratch;
        }
        self.transfer(transfer, data, base, Offset::Constant(near));
    }

    fn compare_exchange(&mut self, bytes: u8) {
        //     1: ldrex r0, [r6]; cmp r0, r4; bne 2f; strex ip, r2, [r6]; cmp ip, #0; bne 1b; 2:
        // The size field counts word, doubleword, byte, halfword.
        let size = [2, 3, 0, 1][bytes.ilog2() as usize] << 21;
        self.fence();
        let top = self.buffer.offset();
        self.put(LDREX | size | fields([6, 0, 0, 0]));
        self.data(Op::Cmp, true, 0, 0, Operand::plain(4));
        if bytes == 8 {
            self.under(Some(Cond::Eq), |this| this.data(Op::Cmp, true, 0, 1, Operand::plain(5)));
        }
        // The branch skips the three instructions that follow.
        self.under(Some(Cond::Ne), |this| this.put(BRANCH | branch_field(0, 16)));
        self.put(STREX | size | fields([6, IP, 0, 2]));
        self.data(Op::Cmp, true, 0, IP, Operand::Immediate(Immediate::ZERO));
        self.under(Some(Cond::Ne), |this| this.branch_back(top));
        self.fence();
    }

    fn fence(&mut self) {
        if self.is_v7 {
            self.buffer.put(DMB_ISH);
        }
    }

    fn call_indirect(&mut self, mut callee: u8) {
        if self.is_v7 {
            return self.put(BLX | u32::from(callee));
        }
        // armv4t has no `blx`. `mov lr, pc` reads the address after the `bx`, and would overwrite a
        // callee that is in lr.
        if callee == LR {
            self.add_constant(IP, LR, 0);
            callee = IP;
        }
        self.add_constant(LR, PC, 0);
        self.put(BX | u32::from(callee));
    }

    pub(super) fn encode(&mut self, inst: Inst, places: Places) {
        let frame_base = self.frame_base();
        let base_of = |area| if area == Area::Outgoing { SP } else { frame_base };
        let reg = |register| match register {
            Reg::Operand(operand) => places.number(operand),
            Reg::StackPointer => SP,
            Reg::FramePointer => frame_base,
        };
        match inst {
            Inst::Data { cond, op, sets_flags, to, left, right } => {
                self.under(cond, |this| {
                    this.data(
                        op,
                        sets_flags,
                        to.map_or(0, reg),
                        left.map_or(0, reg),
                        right.map(reg),
                    )
                });
            }
            Inst::Copy { to, from } => self.add_constant(reg(to), reg(from), 0),
            Inst::Constant { to, value } => self.constant(reg(to), value),
            Inst::SymbolAddress { to, symbol, addend } => {
                self.symbol_address(reg(to), RelocationTarget::Symbol(symbol), addend)
            }
            Inst::FrameAddress { to, area, offset } => {
                self.add_constant(reg(to), base_of(area), self.frame.offset(area, offset))
            }
            Inst::LoadFrame { to, area, offset } => {
                self.reach(
                    Transfer::LOAD_WORD,
                    reg(to),
                    reg(to),
                    base_of(area),
                    self.frame.offset(area, offset),
                );
            }
            Inst::Transfer { transfer, data, base, offset } => {
                let offset = match offset {
                    Offset::Constant(by) => Offset::Constant(by),
                    Offset::Step(by) => Offset::Step(by),
                    Offset::Index { subtract, index, shift, count } => {
                        Offset::Index { subtract, index: reg(index), shift, count }
                    }
                };
                self.transfer(transfer, reg(data), reg(base), offset);
            }
            Inst::Multiply { to, left, right, addend, subtract } => {
                let opcode = addend.map_or(MUL, |_| if subtract { MLS } else { MLA });
                self.put(opcode | fields([reg(to), addend.map_or(0, reg), reg(right), reg(left)]));
            }
            Inst::MultiplyLong { signed, low, high, left, right } => {
                self.put(
                    if signed { SMULL } else { UMULL } | fields([high, low, right, left].map(reg)),
                );
            }
            Inst::Unary { op, to, from } => {
                self.put(op as u32 | fields([0, reg(to), 0, reg(from)]))
            }
            Inst::ExtractBits { signed, to, from, lowest, width } => {
                let opcode = if signed { SBFX } else { UBFX };
                self.put(
                    opcode | fields([width - 1, reg(to), 0, reg(from)]) | u32::from(lowest) << 7,
                );
            }
            Inst::CompareExchange { bytes } => self.compare_exchange(bytes),
            Inst::Fence => self.fence(),
            Inst::Call(callee) => {
                self.buffer.relocate(RelocationKind::ArmCall, callee, -8);
                self.put(BL);
            }
            Inst::CallIndirect(callee) => self.call_indirect(reg(callee)),
            Inst::GrowStack { bytes } => self.grow_stack(reg(bytes)),
        }
    }
}
