//! The frame and the control flow of an x86 function. `encode` writes the instructions between.

use kjit_midend::ir::Cond;
use regalloc2::{Allocation, Block, PRegSet};

use super::buffer::Buffer;
use super::encode::{Location, X86Encoder, condition_number};
use super::inst::{Arithmetic, Immediate, Inst};
use super::{EAX, EBP, EBX, ESP, X86};
use crate::code::{Code, TrapCause};
use crate::emit::assemble::Encoder;
use crate::emit::frame::{Frame, PROBE_INTERVAL};
use crate::emit::graph::Graph;
use crate::emit::select::{Isa, physical};
use crate::emit::vcode::Places;

impl Encoder for X86Encoder {
    type Inst = Inst;

    fn new(graph: &Graph, spills: usize, changed: PRegSet) -> Result<X86Encoder, String> {
        let frame = |changed: PRegSet| {
            let saved = X86::REGISTERS
                .callee_saved
                .iter()
                .filter(|&&register| changed.contains(physical(register)));
            Frame::new(&graph.frame, spills, saved.copied().collect(), 4)
        };
        // Probing takes a register, and `regparm` may have filled all that are free.
        let plain = frame(changed)?;
        let frame = if plain.needs_probes() { frame(changed.with(physical(EBX)))? } else { plain };
        Ok(X86Encoder { buffer: Buffer::new(graph.symbol, graph.order.len()), frame })
    }

    fn code(&mut self) -> &mut Code {
        &mut self.buffer.code
    }

    fn prologue(&mut self) {
        for &register in &self.frame.saved {
            self.buffer.put(&[0x50 | register]);
        }
        if self.frame.needs_probes() {
            self.move_immediate(
                4,
                Location::Register(EBX),
                Immediate::number(self.frame.size as i32),
            );
            self.grow_stack(EBX);
        } else {
            self.adjust(Arithmetic::Sub, ESP, self.frame.size);
        }
        if self.frame.needs.dynamic {
            self.move_between(4, Location::Register(EBP), Location::Register(ESP));
        }
    }

    fn epilogue(&mut self) {
        if self.frame.needs.dynamic {
            self.move_between(4, Location::Register(ESP), Location::Register(EBP));
        }
        self.adjust(Arithmetic::Add, ESP, self.frame.size);
        for &register in self.frame.saved.iter().rev() {
            self.buffer.put(&[0x58 | register]);
        }
        match self.frame.needs.callee_pops {
            0 => self.buffer.put(&[0xc3]),
            pops => self.buffer.put(&[0xc2, pops as u8, 0]),
        }
    }

    fn bind(&mut self, block: Block, starts_loop: bool) {
        if starts_loop {
            self.buffer.align();
        }
        self.buffer.bind(block);
    }

    fn inst(&mut self, inst: &Inst, places: Places) {
        self.encode(*inst, places);
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        self.move_between(4, self.allocated(to), self.allocated(from));
    }

    fn jump(&mut self, cond: Option<Cond>, to: Block) {
        self.buffer.jump(cond.map(condition_number), to);
    }

    fn table(&mut self, index: u8, entries: Vec<Block>) {
        // jmp *table(,index,4)
        self.buffer.put(&[0xff, 0x24, 0x85 | index << 3]);
        self.buffer.table_address(entries);
    }

    fn trap(&mut self, cause: TrapCause) {
        self.mark_trap(cause);
        self.buffer.put(&[0x0f, 0x0b]);
    }

    fn finish(self) -> Result<Code, String> {
        Ok(Code { frame: self.frame.shape(Some(4)), ..self.buffer.finish() })
    }
}

impl X86Encoder {
    pub(super) fn mark_trap(&mut self, cause: TrapCause) {
        self.buffer.code.traps.push((self.buffer.offset(), cause));
    }

    pub(super) fn adjust(&mut self, op: Arithmetic, register: u8, by: u32) {
        if by != 0 {
            self.arithmetic_immediate(
                op,
                4,
                Location::Register(register),
                Immediate::number(by as i32),
            );
        }
    }

    /// Lowers the stack pointer by the register's value, at most a page at a time, and reads at
    /// each stop.
    pub(super) fn grow_stack(&mut self, bytes: u8) {
        let touch = |this: &mut Self| this.with_operand(&[0x85], EAX, Location::at(ESP, 0));
        let top = self.buffer.offset();
        self.adjust(Arithmetic::Cmp, bytes, PROBE_INTERVAL);
        self.skipping(Some(Cond::Ult), |this| {
            this.adjust(Arithmetic::Sub, ESP, PROBE_INTERVAL);
            touch(this);
            this.adjust(Arithmetic::Sub, bytes, PROBE_INTERVAL);
            this.buffer.put(&[0xeb, top.wrapping_sub(this.buffer.offset() + 2) as u8]);
        });
        self.arithmetic_between(
            Arithmetic::Sub,
            4,
            Location::Register(ESP),
            Location::Register(bytes),
        );
        touch(self);
    }

    /// Writes a short jump over what `skipped` writes.
    pub(super) fn skipping(&mut self, cond: Option<Cond>, skipped: impl FnOnce(&mut Self)) {
        self.buffer.put(&[cond.map_or(0xeb, |cond| 0x70 | condition_number(cond)), 0]);
        let start = self.buffer.offset();
        skipped(self);
        self.buffer.code.bytes[start as usize - 1] = (self.buffer.offset() - start) as u8;
    }
}
