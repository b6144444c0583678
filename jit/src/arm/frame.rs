//! The frame and the control flow of an ARM function. `encode` writes the instructions between.

use kjit_midend::ir::Cond;
use kjit_midend::target::BackEnd;
use regalloc2::{Allocation, Block, PRegSet};

use super::buffer::{BRANCH, Buffer};
use super::encode::{ArmEncoder, BX};
use super::inst::{Immediate, Inst, Offset, Op, Operand, Shift, Transfer};
use super::{Arm, FP, IP, LR, PC, SP};
use crate::code::{Code, TrapCause};
use crate::emit::assemble::Encoder;
use crate::emit::frame::{Frame, PROBE_INTERVAL};
use crate::emit::graph::Graph;
use crate::emit::select::{Isa, physical};
use crate::emit::vcode::Places;

const PUSH: u32 = 0x092d_0000;
const POP: u32 = 0x08bd_0000;
/// It is undefined in every version of the architecture.
const UDF: u32 = 0x07f0_00f0;

/// The bytes that r0 to r3 take when they are pushed.
const HOME_BYTES: u32 = 16;

/// Pushing a register that holds no result aligns the stack without an instruction of its own.
const PADDING: u8 = 3;

impl Encoder for ArmEncoder {
    type Inst = Inst;

    fn new(graph: &Graph, spills: usize, mut changed: PRegSet) -> Result<ArmEncoder, String> {
        let homes = if graph.frame.homes_arguments { HOME_BYTES } else { 0 };
        let frame = |changed: PRegSet| {
            let saved = [PADDING]
                .iter()
                .chain(Arm::REGISTERS.callee_saved)
                .filter(|&&saved| changed.contains(physical(saved)));
            Frame::new(&graph.frame, spills, saved.copied().collect(), homes)
        };
        changed.remove(physical(PADDING));
        let (plain, padded) = (frame(changed)?, frame(changed.with(physical(PADDING)))?);
        let frame = match plain.size {
            // Probing overwrites lr.
            _ if plain.needs_probes() => frame(changed.with(physical(LR)))?,
            //     push {lr}; sub sp, sp, #4    =>    push {r3, lr}
            4 if padded.size == 0 => padded,
            _ => plain,
        };
        Ok(ArmEncoder {
            buffer: Buffer::new(graph.order.len()),
            frame,
            is_v7: graph.target.back_end == BackEnd::Armv7,
            cond: None,
        })
    }

    fn code(&mut self) -> &mut Code {
        &mut self.buffer.code
    }

    fn prologue(&mut self) {
        if self.frame.needs.homes_arguments {
            self.put(PUSH | 0b1111);
        }
        self.multiple(PUSH, self.saved_mask());
        if self.frame.needs_probes() {
            self.constant(IP, self.frame.size);
            self.grow_stack(IP);
        } else {
            self.add_constant(SP, SP, -(self.frame.size as i32));
        }
        if self.frame.needs.dynamic {
            self.add_constant(FP, SP, 0);
        }
    }

    fn epilogue(&mut self) {
        self.buffer.make_room(0);
        self.add_constant(SP, self.frame_base(), self.frame.size as i32);
        let (saved, homes) = (self.saved_mask(), self.frame.needs.homes_arguments);
        // On armv4t only `bx` can return to a caller in Thumb state.
        if self.is_v7 && !homes && saved & 1 << LR != 0 {
            self.multiple(POP, saved ^ (1 << LR | 1 << PC));
        } else {
            self.multiple(POP, saved);
            self.add_constant(SP, SP, if homes { HOME_BYTES as i32 } else { 0 });
            self.put(BX | u32::from(LR));
        }
        self.buffer.barrier();
    }

    fn bind(&mut self, block: Block, _: bool) {
        self.buffer.bind(block);
    }

    fn inst(&mut self, inst: &Inst, places: Places) {
        self.buffer.make_room(0);
        self.encode(*inst, places);
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        self.buffer.make_room(0);
        let (from_register, to_register) = (from.index() as u8, to.index() as u8);
        match (from.as_stack(), to.as_stack()) {
            (Some(slot), _) => {
                self.reach(
                    Transfer::LOAD_WORD,
                    to_register,
                    to_register,
                    self.frame_base(),
                    self.frame.spill_offset(slot),
                );
            }
            (_, Some(slot)) => {
                self.reach(
                    Transfer::Store { bytes: 4 },
                    from_register,
                    IP,
                    self.frame_base(),
                    self.frame.spill_offset(slot),
                );
            }
            _ => self.add_constant(to_register, from_register, 0),
        }
    }

    fn jump(&mut self, cond: Option<Cond>, to: Block) {
        self.buffer.make_room(0);
        self.buffer.refer_to(to);
        self.under(cond, |this| this.put(BRANCH));
        if cond.is_none() {
            self.buffer.barrier();
        }
    }

    /// The load reads pc as the start of the table, and the addition reads it as one word more.
    fn table(&mut self, index: u8, entries: Vec<Block>) {
        self.buffer.make_room(4 * entries.len() as u32);
        self.transfer(
            Transfer::LOAD_WORD,
            IP,
            PC,
            Offset::Index { subtract: false, index, shift: Shift::Lsl, count: 2 },
        );
        self.data(Op::Add, false, PC, PC, Operand::plain(IP));
        self.buffer.table(self.buffer.offset() + 4, &entries);
        self.buffer.barrier();
    }

    fn trap(&mut self, cause: TrapCause) {
        self.buffer.make_room(0);
        self.buffer.code.traps.push((self.buffer.offset(), cause));
        self.put(UDF);
    }

    fn finish(self) -> Result<Code, String> {
        let homes = if self.frame.needs.homes_arguments { HOME_BYTES } else { 0 };
        let frame = self.frame.shape(self.frame.saved.contains(&LR).then_some(homes + 4));
        Ok(Code { frame, ..self.buffer.finish()? })
    }

    fn can_predicate(inst: Option<&Inst>) -> bool {
        inst.is_none_or(|inst| match inst {
            Inst::Data { cond, sets_flags, .. } => cond.is_none() && !sets_flags,
            Inst::CompareExchange { .. } | Inst::Fence | Inst::GrowStack { .. } => false,
            Inst::Call(_) | Inst::CallIndirect(_) => false,
            _ => true,
        })
    }

    fn predicate(&mut self, cond: Option<Cond>) {
        self.cond = cond;
    }
}

impl ArmEncoder {
    pub(super) fn frame_base(&self) -> u8 {
        if self.frame.needs.dynamic { FP } else { SP }
    }

    fn saved_mask(&self) -> u32 {
        self.frame.saved.iter().map(|register| 1 << register).sum()
    }

    fn multiple(&mut self, opcode: u32, registers: u32) {
        if registers != 0 {
            self.put(opcode | registers);
        }
    }

    /// Lowers the stack pointer by the register's value, at most a page at a time, and reads into
    /// lr at each stop.
    pub(super) fn grow_stack(&mut self, bytes: u8) {
        let page =
            Operand::Immediate(Immediate::new(PROBE_INTERVAL).expect("it is a power of two"));
        let touch =
            |this: &mut Self| this.transfer(Transfer::LOAD_WORD, LR, SP, Offset::Constant(0));
        let top = self.buffer.offset();
        self.data(Op::Cmp, true, 0, bytes, page);
        self.under(Some(Cond::Uge), |this| {
            this.data(Op::Sub, false, SP, SP, page);
            touch(this);
            this.data(Op::Sub, false, bytes, bytes, page);
            this.branch_back(top);
        });
        self.data(Op::Sub, false, SP, SP, Operand::plain(bytes));
        touch(self);
    }
}
