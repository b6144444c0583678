//! Drives instruction selection, from the last node of a function to the first.
//!
//! A node gets instructions only if it has an effect, or if an instruction chosen earlier has asked
//! for its register. So an instruction covers several nodes simply by reading their operands and
//! not asking for them.

use cranelift_entity::{EntityRef, SecondaryMap};
use kjit_midend::ir::{Cond, Loc};
use regalloc2::{
    Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, VReg,
};
use smallvec::SmallVec;

use super::assemble::Encoder;
use super::graph::{Call, Exit, Graph, Kind, Label, Memory, Word};
use super::vcode::{BlockCode, Inst, Operation, Reg, VCode};

/// An instruction set.
pub trait Isa: Sized + 'static {
    type Inst: std::fmt::Debug;
    type Encoder: Encoder<Inst = Self::Inst>;

    const REGISTERS: Registers;

    /// Chooses the instructions for a node that is neither floating nor a `Select`.
    fn select(selector: &mut Selector<Self>, word: Word);

    /// Puts a constant or an address in `to`, and leaves the flags alone unless they are dead.
    fn materialize(selector: &mut Selector<Self>, floating: Kind, to: Word);

    /// Copies a word, and leaves the flags alone.
    fn copy(selector: &mut Selector<Self>, from: Word, to: Word);

    /// Sets the flags for a `Compare` node, and says under which condition it then holds.
    fn compare(selector: &mut Selector<Self>, compare: Word) -> Cond;

    /// Finishes a `Select` node whose comparison is in the flags, and leaves them alone.
    fn choose(selector: &mut Selector<Self>, cond: Cond, select: Word);

    /// Whether a floating argument of `user` is worth a register of its own.
    fn is_costly(graph: &Graph, user: Word, argument: usize) -> bool;
}

/// An instruction set's registers, by hardware number.
pub struct Registers {
    /// In the order of `Carrier::Int`.
    pub arguments: &'static [u8],
    pub results: &'static [u8],
    pub caller_saved: &'static [u8],
    pub callee_saved: &'static [u8],
    /// It is taken from the allocator only in a function that moves its stack pointer.
    pub frame_pointer: u8,
    /// What a jump through a table overwrites.
    pub table_scratch: &'static [u8],
    /// The largest offset at which a move reaches a spill, and the register to reserve for going
    /// beyond it.
    pub spill_reach: Option<(u32, u8)>,
    /// How many of the registers constants may compete for. With none, no constant is shared.
    pub for_sharing: usize,
}

pub const fn physical(number: u8) -> PReg {
    PReg::new(number as usize, RegClass::Int)
}

fn virtual_register(word: Word) -> VReg {
    VReg::new(word.index(), RegClass::Int)
}

#[derive(Clone, Copy, Default)]
struct State {
    /// An instruction reads its register.
    needed: bool,
    /// An instruction for another node defines it.
    claimed: bool,
    /// Two nodes have the same epoch if they are in one block and a load may move from one to the
    /// other.
    epoch: u32,
}

pub struct Selector<'a, I: Isa> {
    pub graph: &'a Graph,
    /// The blocks and their instructions are collected backwards.
    code: VCode<I::Inst>,
    states: SecondaryMap<Word, State>,
    block: Label,
    /// The nodes of the block that come before the one in hand.
    earlier: &'a [Word],
    epoch: u32,
    loc: Loc,
    operands: SmallVec<[Operand; 8]>,
    clobbers: PRegSet,
    /// Whether the instructions in hand only pass values on, so that a constant may be made by
    /// arithmetic.
    pub flags_are_dead: bool,
    /// Steps of an address that an earlier access makes on their behalf.
    pub folded_steps: SmallVec<[(Word, Word); 4]>,
}

pub fn run<I: Isa>(graph: &Graph) -> VCode<I::Inst> {
    let mut selector = Selector::<I> {
        graph,
        code: VCode {
            insts: Vec::with_capacity(graph.nodes.len()),
            operands: Vec::with_capacity(2 * graph.nodes.len()),
            blocks: Vec::with_capacity(graph.order.len()),
            registers: graph.nodes.len(),
        },
        states: SecondaryMap::with_capacity(graph.nodes.len()),
        block: graph.order[0],
        earlier: &[],
        epoch: 0,
        loc: Loc::UNKNOWN,
        operands: SmallVec::new(),
        clobbers: PRegSet::empty(),
        flags_are_dead: false,
        folded_steps: SmallVec::new(),
    };
    let mut numbers = SecondaryMap::with_default(regalloc2::Block::invalid());
    for (index, &label) in graph.order.iter().enumerate() {
        numbers[label] = regalloc2::Block::new(index);
    }
    let mut epochs = 0;
    for &label in graph.order.iter().rev() {
        epochs += 1;
        for &word in &graph[label].nodes {
            selector.states[word].epoch = epochs;
            // A load that moved past the step of its pointer would keep the old value and the new
            // one alive at once.
            let steps_in_loop = graph[label].header.is_some() && graph.as_step(word).is_some();
            epochs += u32::from(graph[word].kind.has_effect() || steps_in_loop);
        }
        selector.epoch = epochs;
        selector.select_block(label, &numbers);
    }
    turn_around(selector.code)
}

fn turn_around<M>(mut code: VCode<M>) -> VCode<M> {
    code.insts.reverse();
    code.blocks.reverse();
    let total = code.insts.len();
    for index in 0..code.blocks.len() {
        let block = &mut code.blocks[index];
        block.insts = total - block.insts.end..total - block.insts.start;
        for next in block.successors.clone() {
            code.blocks[next.index()].predecessors.push(regalloc2::Block::new(index));
        }
    }
    code
}

impl<'a, I: Isa> Selector<'a, I> {
    fn select_block(&mut self, label: Label, numbers: &SecondaryMap<Label, regalloc2::Block>) {
        let block = &self.graph[label];
        let start = self.code.insts.len();
        (self.block, self.earlier, self.loc) = (label, &block.nodes, block.exit_loc);
        let jump_args = self.in_order(|this| this.select_exit(numbers));
        while let Some((&word, earlier)) = self.earlier.split_last() {
            self.earlier = earlier;
            if self.is_wanted(word) {
                (self.epoch, self.loc) = (self.states[word].epoch, self.graph[word].loc);
                self.in_order(|this| this.select_node(word));
            }
        }
        if label == self.graph.order[0] {
            for &(word, register) in &self.graph.arguments {
                if self.states[word].needed {
                    self.write_fixed(word, I::REGISTERS.arguments[usize::from(register)]);
                }
            }
            self.finish(Operation::Entry);
        }
        self.code.blocks.push(BlockCode {
            insts: start..self.code.insts.len(),
            params: block.params.iter().copied().map(virtual_register).collect(),
            jump_args,
            successors: block.successors.iter().map(|&next| numbers[next]).collect(),
            predecessors: SmallVec::new(),
            cold: block.cold,
        });
    }

    /// Lets `select` push instructions in the order in which they run.
    fn in_order<T>(&mut self, select: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.code.insts.len();
        let result = select(self);
        self.code.insts[start..].reverse();
        result
    }

    fn is_wanted(&self, word: Word) -> bool {
        let (kind, state) = (self.graph[word].kind, self.states[word]);
        !state.claimed
            && (state.needed
                || kind.has_effect()
                || (kind.has_second() && self.is_needed(word.second())))
    }

    fn select_node(&mut self, word: Word) {
        let graph = self.graph;
        let node = &graph[word];
        self.flags_are_dead = matches!(node.kind, Kind::Call(_));
        match node.kind {
            Kind::Shared => I::materialize(self, graph[node.args[0]].kind, word),
            Kind::Trap(trap) => self.finish(Operation::Fault(graph.traps[trap].clone())),
            Kind::Select => {
                // Neighbours on one condition, such as the halves of a pair, share the comparison.
                let is_alike = |other: &&Word| {
                    graph[**other].kind == Kind::Select && graph[**other].args[0] == node.args[0]
                };
                let others = self.earlier.iter().rev().take_while(is_alike).count();
                let (earlier, others) = self.earlier.split_at(self.earlier.len() - others);
                self.earlier = earlier;
                let cond = I::compare(self, node.args[0]);
                for &select in others.iter().chain([&word]) {
                    I::choose(self, cond, select);
                }
            }
            _ => I::select(self, word),
        }
    }

    fn select_exit(
        &mut self,
        numbers: &SecondaryMap<Label, regalloc2::Block>,
    ) -> SmallVec<[VReg; 4]> {
        let block = &self.graph[self.block];
        let mut jump_args = SmallVec::new();
        self.flags_are_dead = !matches!(block.exit, Exit::Branch);
        let operation = match &block.exit {
            Exit::Jump => {
                jump_args.extend(block.exit_args.iter().map(|&arg| self.register_of(arg)));
                Operation::Jump
            }
            Exit::Branch => Operation::Branch(I::compare(self, block.exit_args[0])),
            Exit::Table(entries) => {
                self.read(block.exit_args[0]);
                self.clobber(I::REGISTERS.table_scratch);
                Operation::Table(entries.iter().map(|&entry| numbers[entry]).collect())
            }
            Exit::Return => {
                self.read_all(&block.exit_args, I::REGISTERS.results);
                Operation::Return
            }
            Exit::Trap(cause) => Operation::Trap(cause.clone()),
        };
        self.finish(operation);
        jump_args
    }

    fn finish(&mut self, operation: Operation<I::Inst>) {
        let start = self.code.operands.len() as u32;
        self.code.operands.extend(self.operands.drain(..));
        let (operands, clobbers) =
            (start..self.code.operands.len() as u32, std::mem::take(&mut self.clobbers));
        self.code.insts.push(Inst { operation, operands, clobbers, loc: self.loc });
    }

    /// Appends an instruction, with the operands that were named since the last one.
    pub fn push(&mut self, inst: I::Inst) {
        self.finish(Operation::Machine(inst));
    }

    /// Appends instructions that come before the one whose operands are being named.
    pub fn beforehand<T>(&mut self, select: impl FnOnce(&mut Self) -> T) -> T {
        let pending = (std::mem::take(&mut self.operands), std::mem::take(&mut self.clobbers));
        let result = select(self);
        (self.operands, self.clobbers) = pending;
        result
    }

    /// A register that stands for no node. The graph knows nothing of it.
    pub fn temporary(&mut self) -> Word {
        self.code.registers += 1;
        Word::new(self.code.registers - 1)
    }

    /// A temporary that holds a constant or an address.
    pub fn materialized(&mut self, floating: Kind) -> Word {
        let temporary = self.temporary();
        self.beforehand(|this| I::materialize(this, floating, temporary));
        temporary
    }

    fn register_of(&mut self, word: Word) -> VReg {
        match self.graph.nodes.get(word) {
            Some(node) if node.kind.is_unplaced() => {
                return virtual_register(self.materialized(node.kind));
            }
            Some(_) => self.states[word].needed = true,
            None => {}
        }
        virtual_register(word)
    }

    fn add_operand(&mut self, operand: Operand) -> Reg {
        self.operands.push(operand);
        Reg::Operand(self.operands.len() as u8 - 1)
    }

    pub fn read_with(
        &mut self,
        word: Word,
        constraint: OperandConstraint,
        position: OperandPos,
    ) -> Reg {
        let register = self.register_of(word);
        self.add_operand(Operand::new(register, constraint, OperandKind::Use, position))
    }

    pub fn read(&mut self, word: Word) -> Reg {
        self.read_with(word, OperandConstraint::Reg, OperandPos::Early)
    }

    /// Reads a register that no result may share.
    pub fn read_late(&mut self, word: Word) -> Reg {
        self.read_with(word, OperandConstraint::Reg, OperandPos::Late)
    }

    /// A word that lives on is copied first. The allocator would otherwise want that register for
    /// the word's whole life, and spill it on finding that it cannot have it.
    pub fn read_fixed(&mut self, mut word: Word, register: u8) -> Reg {
        if !self.dies(word) || self.is_loop_variable(word) {
            let copy = self.temporary();
            self.beforehand(|this| I::copy(this, word, copy));
            word = copy;
        }
        self.read_with(word, OperandConstraint::FixedReg(physical(register)), OperandPos::Early)
    }

    pub fn read_all(&mut self, words: &[Word], registers: &[u8]) {
        for (&word, &register) in words.iter().zip(registers) {
            self.read_fixed(word, register);
        }
    }

    pub fn write_with(&mut self, word: Word, constraint: OperandConstraint) -> Reg {
        self.add_operand(Operand::new(
            virtual_register(word),
            constraint,
            OperandKind::Def,
            OperandPos::Late,
        ))
    }

    pub fn write(&mut self, word: Word) -> Reg {
        self.write_with(word, OperandConstraint::Reg)
    }

    pub fn write_fixed(&mut self, word: Word, register: u8) -> Reg {
        self.write_with(word, OperandConstraint::FixedReg(physical(register)))
    }

    /// One register that holds `old` before the instruction and `new` after it. An instruction has
    /// at most one.
    pub fn overwrite(&mut self, old: Word, new: Word) -> Reg {
        self.read(old);
        self.write_with(new, OperandConstraint::Reuse(self.operands.len() - 1))
    }

    pub fn clobber(&mut self, registers: &[u8]) {
        self.clobbers.union_from(registers.iter().copied().map(physical).collect());
    }

    /// Names a call's registers, and returns the word that holds the callee of an indirect call.
    pub fn call_operands(&mut self, word: Word, call: Call) -> Option<Word> {
        let args = &self.graph[word].args;
        for (&arg, register) in args.iter().zip(call.argument_registers()) {
            self.read_fixed(arg, I::REGISTERS.arguments[usize::from(register)]);
        }
        self.clobber(I::REGISTERS.caller_saved);
        let registers = &I::REGISTERS.results[usize::from(call.first_result)..];
        for (result, &register) in [word, word.second()].into_iter().zip(registers) {
            if self.is_needed(result) {
                self.write_fixed(result, register);
                self.clobbers.remove(physical(register));
            }
        }
        args.last().copied().filter(|_| call.callee.is_none())
    }

    pub fn is_needed(&self, word: Word) -> bool {
        self.states[word].needed
    }

    /// A guess at whether the node in hand is the last to read `word`. Ask before naming it as an
    /// operand.
    pub fn dies(&self, word: Word) -> bool {
        let Some(home) = self.graph.nodes.get(word).and_then(|node| node.block.expand()) else {
            return true;
        };
        !self.is_needed(word) && self.graph[home].header == self.graph[self.block].header
    }

    /// Whether the word is likely to share its register with the earlier and later values of a
    /// loop's variable.
    fn is_loop_variable(&self, word: Word) -> bool {
        let Some(node) = self.graph.nodes.get(word) else { return false };
        self.graph[self.block].header.is_some() && node.kind == Kind::Param
    }

    pub fn is_local(&self, word: Word) -> bool {
        self.graph[word].block == self.block.into()
    }

    /// Whether covering `word` with the instruction in hand saves computing it.
    pub fn can_cover(&self, word: Word) -> bool {
        self.graph[word].uses == 1 && self.is_local(word) && !self.is_needed(word)
    }

    /// The base and the access of a load that may happen here instead.
    pub fn movable_load(&self, word: Word) -> Option<(Word, Memory)> {
        let node = self.graph.nodes.get(word)?;
        let Kind::Load(memory) = node.kind else { return None };
        (!memory.volatile && self.can_cover(word) && self.states[word].epoch == self.epoch)
            .then(|| (node.args[0], memory))
    }

    /// Gives the instruction in hand the place of a load that it covers, since that is what may
    /// fault.
    pub fn blame(&mut self, load: Word) {
        self.loc = self.graph[load].loc;
    }

    /// The nodes before the one in hand, nearest first.
    pub fn preceding(&self) -> impl Iterator<Item = Word> + use<'a, I> {
        self.earlier.iter().rev().copied()
    }

    /// Lets the instruction for `compare` define its left operand too, if no other node lies
    /// between.
    pub fn claim_operand(&mut self, compare: Word) -> bool {
        let (operand, is_covered) = (self.graph[compare].args[0], self.graph[compare].uses == 1);
        let adjacent =
            self.preceding().find(|&word| word != compare || !is_covered) == Some(operand);
        self.states[operand].claimed |= adjacent;
        adjacent
    }

    /// Makes sure that `word` gets an instruction of its own.
    pub fn require(&mut self, word: Word) {
        self.states[word].needed = true;
    }
}
