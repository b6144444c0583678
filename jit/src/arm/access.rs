//! Chooses the addressing mode of each ARM load and store.

use super::Arm;
use super::inst::{Inst, Offset, Op, Operand, SHORT_REACH, Shift, Transfer};
use super::operands::{Form, with_immediate};
use crate::emit::frame::Area;
use crate::emit::graph::{Alu, Kind, Memory, Word};
use crate::emit::select::Selector;
use crate::emit::vcode::Reg;

/// How many nodes before the step of a pointer are searched for an access that can make the step.
const STEP_WINDOW: usize = 32;

impl Selector<'_, Arm> {
    /// Selects `access`, whose `data` is the stored word or the result.
    pub(super) fn transfer(&mut self, transfer: Transfer, access: Word, data: Word) {
        let node = &self.graph[access];
        let (Kind::Load(Memory { offset, .. }) | Kind::Store(Memory { offset, .. })) = node.kind
        else {
            unreachable!("only loads and stores transfer")
        };
        let (base, offset) = match (self.take_step(access), self.graph[node.args[0]].kind) {
            (Some((stepped, by)), _) => (self.overwrite(node.args[0], stepped), Offset::Step(by)),
            (_, Kind::Frame(area, start)) if transfer == Transfer::LOAD_WORD => {
                let inst = Inst::LoadFrame {
                    to: self.write(data),
                    area,
                    offset: start.wrapping_add(offset),
                };
                return self.push(inst);
            }
            (_, Kind::Frame(area, start)) => {
                self.in_frame(transfer, area, start.wrapping_add(offset))
            }
            _ => self
                .indexed(transfer, node.args[0], offset)
                .unwrap_or_else(|| self.displaced(transfer, node.args[0], offset)),
        };
        let data = if matches!(transfer, Transfer::Store { .. }) {
            self.read(data)
        } else {
            self.write(data)
        };
        self.push(Inst::Transfer { transfer, data, base, offset });
    }

    fn in_frame(&mut self, transfer: Transfer, area: Area, offset: i32) -> (Reg, Offset) {
        let known = self.graph.frame.early_offset(area).map(|start| start.wrapping_add(offset));
        match known.filter(|known| known.unsigned_abs() <= transfer.reach()) {
            Some(known) if area == Area::Outgoing => (Reg::StackPointer, Offset::Constant(known)),
            Some(known) => (Reg::FramePointer, Offset::Constant(known)),
            None => {
                let address = self.materialized(Kind::Frame(area, offset));
                (self.read(address), Offset::Constant(0))
            }
        }
    }

    fn indexed(&mut self, transfer: Transfer, address: Word, offset: i32) -> Option<(Reg, Offset)> {
        let is_sum = matches!(self.graph[address].kind, Kind::Alu(Alu::Add | Alu::Sub));
        //     p[i]    =>    ldr r, [p, i, lsl #2]
        // It pays only if the sum then needs no instruction of its own.
        let worthwhile =
            self.is_local(address) && self.graph[address].uses <= 2 && !self.is_needed(address);
        let form = self.as_data(address).filter(|_| is_sum && offset == 0 && worthwhile)?;
        let (base, index, shift, count) = match (form.op, form.right) {
            // Halfword and signed transfers cannot shift their index.
            (Op::Add | Op::Sub, Operand::Shifted(index, shift, count))
                if count == 0 || !transfer.is_short() =>
            {
                (form.left?, index, shift, count)
            }
            _ => (self.graph.operands(address, Alu::Add))
                .map(|(base, index)| (base, index, Shift::Lsl, 0))?,
        };
        let subtract = self.graph[address].kind == Kind::Alu(Alu::Sub);
        Some((self.read(base), Offset::Index { subtract, index: self.read(index), shift, count }))
    }

    fn displaced(&mut self, transfer: Transfer, mut base: Word, offset: i32) -> (Reg, Offset) {
        if offset.unsigned_abs() <= transfer.reach() {
            return (self.read(base), Offset::Constant(offset));
        }
        //     [p, #0x12345]    =>    add t, p, #0x12000; [t, #0x345]
        let near = offset as u32 & transfer.reach();
        if let Some((op, far)) = with_immediate(Op::Add, offset as u32 - near) {
            base = self.computed(Form::new(op, base, Operand::Immediate(far)));
            return (self.read(base), Offset::Constant(near as i32));
        }
        let index = self.materialized(Kind::Const(offset as u32));
        (
            self.read(base),
            Offset::Index { subtract: false, index: self.read(index), shift: Shift::Lsl, count: 0 },
        )
    }

    /// Leaves the step of a pointer to the access that last uses its old value, if there is one.
    pub(super) fn fold_step(&mut self, stepped: Word) -> bool {
        let graph = self.graph;
        let Some((pointer, by)) = graph.as_step(stepped) else { return false };
        if !self.dies(pointer) || (by as i32).unsigned_abs() > SHORT_REACH {
            return false;
        }
        //     ldr r, [p]; add p, p, #4    =>    ldr r, [p], #4
        let last_use =
            self.preceding().take(STEP_WINDOW).find(|&word| graph[word].args.contains(&pointer));
        let Some(access) = last_use.filter(|&access| match graph[access].kind {
            Kind::Load(memory) => memory.offset == 0,
            // Storing the base register of a store that writes it back is unpredictable.
            Kind::Store(memory) => memory.offset == 0 && graph[access].args[1] != pointer,
            _ => false,
        }) else {
            return false;
        };
        if self.folded_steps.iter().any(|&(taken, _)| taken == access) {
            return false;
        }
        self.folded_steps.push((access, stepped));
        self.require(access);
        true
    }

    fn take_step(&mut self, access: Word) -> Option<(Word, i32)> {
        let position = self.folded_steps.iter().position(|&(taken, _)| taken == access)?;
        let (_, stepped) = self.folded_steps.swap_remove(position);
        self.graph.as_step(stepped).map(|(_, by)| (stepped, by as i32))
    }
}
