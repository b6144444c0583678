//! Writes a function's blocks through an instruction set's encoder, with as few jumps as their
//! order allows.

use kjit_midend::ir::{Cond, Loc};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output, PRegSet};

use super::graph::Graph;
use super::layout::Layout;
use super::vcode::{Operation, Places, VCode};
use crate::code::{Code, TrapCause};

/// The most instructions that run under a condition in place of a branch around them.
const LONGEST_PREDICATED: usize = 4;

/// Turns instructions into bytes.
pub trait Encoder: Sized {
    type Inst;

    /// Lays out the frame, given the registers that the function changes.
    fn new(graph: &Graph, spills: usize, changed: PRegSet) -> Result<Self, String>;
    fn code(&mut self) -> &mut Code;
    fn prologue(&mut self);
    fn epilogue(&mut self);
    fn bind(&mut self, block: Block, starts_loop: bool);
    fn inst(&mut self, inst: &Self::Inst, places: Places);
    /// A move in which at least one side is a register. It leaves the flags alone.
    fn copy(&mut self, from: Allocation, to: Allocation);
    fn jump(&mut self, cond: Option<Cond>, to: Block);
    fn table(&mut self, index: u8, entries: Vec<Block>);
    fn trap(&mut self, cause: TrapCause);
    fn finish(self) -> Result<Code, String>;

    /// Whether `predicate` may govern the instruction, or with `None`, a move.
    fn can_predicate(_inst: Option<&Self::Inst>) -> bool {
        false
    }

    /// Makes the instructions that follow conditional, or unconditional again.
    fn predicate(&mut self, _cond: Option<Cond>) {}
}

struct Assembler<'a, E: Encoder> {
    encoder: E,
    code: &'a VCode<E::Inst>,
    allocation: &'a Output,
    layout: &'a Layout,
}

pub fn run<E: Encoder>(
    encoder: E,
    code: &VCode<E::Inst>,
    allocation: &Output,
) -> Result<Code, String> {
    let layout = Layout::new(code, allocation);
    let mut assembler = Assembler { encoder, code, allocation, layout: &layout };
    assembler.locate(
        code.insts
            .iter()
            .map(|inst| inst.loc)
            .find(|&loc| loc != Loc::UNKNOWN)
            .unwrap_or(Loc::UNKNOWN),
    );
    assembler.encoder.prologue();
    let mut rest = &layout.order[..];
    while let Some((&block, following)) = rest.split_first() {
        assembler.encoder.bind(block, layout.starts_loop[block.index()]);
        assembler.body(block);
        rest = assembler.exit(block, following);
    }
    assembler.encoder.finish()
}

impl<E: Encoder> Assembler<'_, E> {
    fn locate(&mut self, loc: Loc) {
        let Code { bytes, locations, .. } = self.encoder.code();
        if loc != Loc::UNKNOWN && locations.last().is_none_or(|&(_, last)| last != loc) {
            // A location that covers no bytes gives way to this one.
            locations.pop_if(|(offset, _)| *offset as usize == bytes.len());
            locations.push((bytes.len() as u32, loc));
        }
    }

    /// Writes all of a block but a final jump or branch.
    fn body(&mut self, block: Block) {
        for item in self.allocation.block_insts_and_edits(self.code, block) {
            let index = match item {
                InstOrEdit::Inst(index) => index,
                InstOrEdit::Edit(&Edit::Move { from, to }) => {
                    self.encoder.copy(from, to);
                    continue;
                }
            };
            let (inst, places) =
                (&self.code.insts[index.index()], Places(self.allocation.inst_allocs(index)));
            self.locate(inst.loc);
            match &inst.operation {
                Operation::Machine(inst) => self.encoder.inst(inst, places),
                Operation::Fault(cause) | Operation::Trap(cause) => {
                    self.encoder.trap(cause.clone())
                }
                Operation::Table(entries) => {
                    self.encoder.table(
                        places.number(0),
                        entries.iter().map(|&to| self.layout.target(to)).collect(),
                    );
                }
                Operation::Return => self.encoder.epilogue(),
                Operation::Entry | Operation::Jump | Operation::Branch(_) => {}
            }
        }
    }

    /// Leaves a block, and returns the blocks that are still to be written.
    fn exit<'b>(&mut self, block: Block, following: &'b [Block]) -> &'b [Block] {
        let successor = |index| self.layout.successor(self.code, block, index);
        let (last, following) = match *self.code.exit(block) {
            Operation::Jump => (successor(0), following),
            Operation::Branch(cond) => {
                let ways = [(cond, successor(0)), (cond.negated(), successor(1))];
                // The way that is not a conditional jump is the next block, or else the later one.
                let first_falls = following.first() == Some(&ways[0].1)
                    || (following.first() != Some(&ways[1].1) && ways[1].1 < ways[0].1);
                let [near, far] = if first_falls { ways } else { [ways[1], ways[0]] };
                self.branch(near, far, following)
            }
            _ => return following,
        };
        if following.first() != Some(&last) {
            self.encoder.jump(None, last);
        }
        following
    }

    /// Returns where control goes if it runs off the end of what is written, and the blocks that
    /// are left.
    fn branch<'b>(
        &mut self,
        near: (Cond, Block),
        far: (Cond, Block),
        following: &'b [Block],
    ) -> (Block, &'b [Block]) {
        let join_after = |index: usize, block| {
            (following.get(index) == Some(&block)).then(|| self.join_of_short(block))?
        };
        // A short arm, or two that meet, runs under a condition:
        //     beq 1f; str r1, [r0]; 1:    =>    strne r1, [r0]
        let (join, arms) = match join_after(0, near.1) {
            Some(join) if join == far.1 => (join, &[near][..]),
            Some(join) if join_after(1, far.1) == Some(join) => (join, &[near, far][..]),
            _ => {
                self.encoder.jump(Some(far.0), far.1);
                return (near.1, following);
            }
        };
        for &(cond, block) in arms {
            self.encoder.predicate(Some(cond));
            self.body(block);
        }
        self.encoder.predicate(None);
        (join, &following[arms.len()..])
    }

    /// Where a block jumps, if it can run under a condition.
    fn join_of_short(&self, block: Block) -> Option<Block> {
        let is_plain = |(count, item)| match item {
            _ if count > LONGEST_PREDICATED => false,
            InstOrEdit::Edit(_) => E::can_predicate(None),
            InstOrEdit::Inst(index) => match &self.code.insts[index.index()].operation {
                Operation::Machine(inst) => E::can_predicate(Some(inst)),
                operation => matches!(operation, Operation::Jump) && E::can_predicate(None),
            },
        };
        let mut items = self.allocation.block_insts_and_edits(self.code, block).enumerate();
        // The block loses its label, so nothing else may jump to it.
        (self.layout.entrances[block.index()] == 1 && items.all(is_plain))
            .then(|| self.layout.successor(self.code, block, 0))
    }
}
