//! Removes the traffic to spill slots that the allocator leaves when registers are scarce.
//!
//! It stores a value after each change, and may read it back while a register still holds it. Both
//! are repaired within a block, without moving any value that is read later.

use regalloc2::{
    Allocation, Block, Edit, Function, Inst, InstOrEdit, OperandConstraint, OperandKind, Output,
};

use super::vcode::VCode;

#[derive(Clone, Copy)]
enum Step {
    /// An index into the edits.
    Move(usize),
    Inst(Inst),
}

pub fn clean<M>(code: &VCode<M>, allocation: &mut Output) {
    if allocation.num_spillslots == 0 {
        return;
    }
    let mut edits = 0..;
    let mut overwritten_in = vec![Block::invalid(); allocation.num_spillslots];
    for block in (0..code.blocks.len()).map(Block::new) {
        let step = |item| match item {
            InstOrEdit::Inst(inst) => Step::Inst(inst),
            InstOrEdit::Edit(_) => Step::Move(edits.next().expect("the range is endless")),
        };
        let steps: Vec<Step> = allocation.block_insts_and_edits(code, block).map(step).collect();
        read_from_registers(code, allocation, &steps);
        drop_dead_stores(code, allocation, &steps, block, &mut overwritten_in);
    }
    // Both steps cancel a move by making its two sides the same.
    allocation.edits.retain(|(_, Edit::Move { from, to })| from != to);
}

fn places(allocation: &mut Output, inst: Inst) -> &mut [Allocation] {
    &mut allocation.allocs[allocation.inst_alloc_offsets[inst.index()] as usize..]
}

/// For each register, a spill slot that has the same contents.
struct Copies([Allocation; 16]);

impl Copies {
    fn holder(&self, slot: Allocation) -> Option<Allocation> {
        let register = self.0.iter().position(|&held| held == slot && slot.is_stack())?;
        Some(Allocation::reg(super::select::physical(register as u8)))
    }

    fn forget(&mut self, changed: Allocation) {
        match changed.as_reg() {
            Some(register) => self.0[register.hw_enc()] = Allocation::none(),
            None => self
                .0
                .iter_mut()
                .filter(|held| **held == changed)
                .for_each(|held| *held = Allocation::none()),
        }
    }
}

fn read_from_registers<M>(code: &VCode<M>, allocation: &mut Output, steps: &[Step]) {
    let mut copies = Copies([Allocation::none(); 16]);
    for &step in steps {
        match step {
            Step::Move(index) => {
                let Edit::Move { from, to } = &mut allocation.edits[index].1;
                //     str r4, [slot]; ldr r5, [slot]    =>    str r4, [slot]; mov r5, r4
                let source = *from;
                *from = copies.holder(source).unwrap_or(source);
                copies.forget(*to);
                match (source.as_reg(), to.as_reg()) {
                    (Some(from), Some(to)) => copies.0[to.hw_enc()] = copies.0[from.hw_enc()],
                    (Some(from), None) => copies.0[from.hw_enc()] = *to,
                    (None, _) => copies.0[to.index()] = source,
                }
            }
            Step::Inst(inst) => {
                let (operands, places) = (code.inst_operands(inst), places(allocation, inst));
                for (operand, place) in operands.iter().zip(&mut *places) {
                    // Only an operand that may be anywhere can be a slot, and so can change.
                    if operand.kind() == OperandKind::Use
                        && operand.constraint() == OperandConstraint::Any
                    {
                        *place = copies.holder(*place).unwrap_or(*place);
                    }
                }
                let results = operands
                    .iter()
                    .zip(&*places)
                    .filter(|(operand, _)| operand.kind() == OperandKind::Def);
                let clobbers = code.inst_clobbers(inst).into_iter().map(Allocation::reg);
                results
                    .map(|(_, &place)| place)
                    .chain(clobbers)
                    .for_each(|changed| copies.forget(changed));
            }
        }
    }
}

/// `overwritten_in` says of each slot whether this block writes it again before it is read.
fn drop_dead_stores<M>(
    code: &VCode<M>,
    allocation: &mut Output,
    steps: &[Step],
    block: Block,
    overwritten_in: &mut [Block],
) {
    // Going backwards, a store is dead if another to its slot has been seen and no load since. The
    // last store of a block always stays, as a successor may read it.
    for &step in steps.iter().rev() {
        match step {
            Step::Move(index) => {
                let Edit::Move { from, to } = &mut allocation.edits[index].1;
                if from.is_stack() {
                    overwritten_in[from.index()] = Block::invalid();
                } else if to.is_stack()
                    && std::mem::replace(&mut overwritten_in[to.index()], block) == block
                {
                    *to = *from;
                }
            }
            Step::Inst(inst) => {
                for (operand, place) in
                    code.inst_operands(inst).iter().zip(places(allocation, inst))
                {
                    if place.is_stack() && operand.kind() == OperandKind::Use {
                        overwritten_in[place.index()] = Block::invalid();
                    }
                }
            }
        }
    }
}
