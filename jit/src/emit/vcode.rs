//! Machine instructions on virtual registers, in the form that `regalloc2` reads.

use std::ops::Range;

use kjit_midend::ir::{Cond, Loc};
use regalloc2::{Allocation, Block, InstRange, Operand, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use crate::code::TrapCause;

/// A register that an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reg {
    /// Wherever the allocator puts the instruction's operand with this index.
    Operand(u8),
    StackPointer,
    /// The stack pointer as the prologue left it.
    FramePointer,
}

/// The places of one instruction's operands.
#[derive(Clone, Copy)]
pub struct Places<'a>(pub &'a [Allocation]);

impl Places<'_> {
    /// The hardware number of an operand that must be in a register.
    pub fn number(self, operand: u8) -> u8 {
        self.0[usize::from(operand)].as_reg().expect("the operand asked for a register").hw_enc()
            as u8
    }
}

#[derive(Debug)]
pub enum Operation<M> {
    Machine(M),
    /// Defines the argument registers.
    Entry,
    /// Faults in the middle of a block.
    Fault(TrapCause),
    Jump,
    /// To the first successor, if the flags say that a comparison held.
    Branch(Cond),
    /// Its one operand is the index.
    Table(Vec<Block>),
    Return,
    Trap(TrapCause),
}

pub struct Inst<M> {
    pub operation: Operation<M>,
    pub operands: Range<u32>,
    pub clobbers: PRegSet,
    pub loc: Loc,
}

#[derive(Default)]
pub struct BlockCode {
    pub insts: Range<usize>,
    pub params: SmallVec<[VReg; 4]>,
    pub jump_args: SmallVec<[VReg; 4]>,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub cold: bool,
}

/// The blocks are numbered as they stand in the graph's order.
pub struct VCode<M> {
    pub insts: Vec<Inst<M>>,
    pub operands: Vec<Operand>,
    pub blocks: Vec<BlockCode>,
    pub registers: usize,
}

impl<M> VCode<M> {
    pub fn exit(&self, block: Block) -> &Operation<M> {
        &self.insts[self.blocks[block.index()].insts.end - 1].operation
    }
}

impl<M> regalloc2::Function for VCode<M> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].operation, Operation::Return | Operation::Trap(_))
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(
            self.insts[inst.index()].operation,
            Operation::Jump | Operation::Branch(_) | Operation::Table(_)
        )
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].jump_args
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        let operands = &self.insts[inst.index()].operands;
        &self.operands[operands.start as usize..operands.end as usize]
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        self.insts[inst.index()].clobbers
    }

    fn num_vregs(&self) -> usize {
        self.registers
    }

    fn spillslot_size(&self, _: RegClass) -> usize {
        1
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }
}
