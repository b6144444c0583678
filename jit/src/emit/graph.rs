//! A function in which every value is one 32-bit word, and every operation is one that the target
//! has.
//!
//! It is SSA with block parameters, like the IR. Only a jump passes arguments, and no edge is
//! critical.

use std::ops::Index;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use kjit_midend::ir::{Cond, Loc, Symbol};
use kjit_midend::target::Target;
use smallvec::SmallVec;

use super::frame::{Area, FrameNeeds};
use crate::code::{RelocationTarget, TrapCause};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Word(u32);
entity_impl!(Word, "w");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "l");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
entity_impl!(CallId, "call");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TrapId(u32);
entity_impl!(TrapId, "trap");

pub type Words = SmallVec<[Word; 4]>;

impl Word {
    /// The other result of a node that has two.
    pub fn second(self) -> Word {
        Word::new(self.index() + 1)
    }
}

/// What a node computes. Each variant lists its arguments in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A parameter of a block, or an argument register.
    Param,
    Const(u32),
    Symbol(Symbol, i32),
    Frame(Area, i32),
    /// `[constant]`, kept in a register from here on.
    Shared,
    /// `[first]`: see `Word::second`. It is in no block.
    Second,

    /// `[left, right]`
    Alu(Alu),
    /// `[value]`, from this many low bits.
    SignExtend(u8),
    /// `[value]`
    Bits(BitOp),
    /// `[high, low, count]`: the high word of the pair after a left shift by the count modulo 32.
    /// For x86.
    FunnelLeft,
    /// `[low, high, count]`: the low word after a right shift.
    FunnelRight,
    /// `[left low, right low, left high, right high]`, for `Add` or `Sub`. Gives the low word, then
    /// the high one.
    Carrying(Alu),
    /// `[left, right]`. Gives the low word, then the high one.
    WideMul {
        signed: bool,
    },
    /// `[left, right]`. Gives the quotient, then the remainder. For x86.
    Divide {
        signed: bool,
    },
    /// `[left, right]`, or the arguments of `Carrying` with a condition that is "less" or its
    /// negation. Gives 0 or 1.
    Compare(Cond),
    /// `[compare, if_true, if_false]`
    Select,

    /// `[base]`. It extends with zeros.
    Load(Memory),
    /// `[base, value]`
    Store(Memory),
    /// `[address, expected, new]`, and for 8 bytes `[.., expected high, new high]`. Gives what the
    /// memory held.
    CompareExchange {
        bytes: u8,
    },
    Fence,
    /// `[to, from, count]`, in units of this size. For x86.
    CopyString {
        unit: u8,
    },
    /// `[to, value, count]`
    FillString {
        unit: u8,
    },
    /// `[address]`: loads x86's st0.
    PushFloat {
        bytes: u8,
    },
    /// `[address]`: stores it.
    PopFloat {
        bytes: u8,
    },
    /// `[register arguments..., callee if indirect]`. Gives two result registers.
    Call(CallId),
    /// `[bytes]`: lowers the stack pointer, and touches each page on the way.
    GrowStack,
    StackPointer,
    /// The end of the outgoing arguments, as they now lie.
    AboveOutgoing,
    /// `[value]`
    SetStackPointer,
    /// Faults in the middle of a block.
    Trap(TrapId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    /// These four take their count modulo 32.
    Shl,
    LShr,
    AShr,
    RotateLeft,
    /// ARM's own shifts: the count is the low byte, and 32 or more gives zero.
    ShlOut,
    LShrOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitOp {
    Clz,
    Ctz,
    ByteSwap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub bytes: u8,
    pub offset: i32,
    pub volatile: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// `None` for an indirect call.
    pub callee: Option<RelocationTarget>,
    /// A bit for each argument register in use, numbered as in `Carrier::Int`.
    pub registers: u8,
    /// The register of the first result.
    pub first_result: u8,
    pub callee_pops: u32,
}

impl Call {
    pub fn argument_registers(self) -> impl Iterator<Item = u8> {
        (0..4).filter(move |register| self.registers >> register & 1 != 0)
    }
}

impl Kind {
    /// Constants and addresses belong to no block, and are made where they are needed.
    pub fn is_unplaced(self) -> bool {
        matches!(self, Kind::Const(_) | Kind::Symbol(..) | Kind::Frame(..))
    }

    pub fn has_second(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Carrying(_) | WideMul { .. } | Divide { .. } | CompareExchange { .. } | Call(_)
        )
    }

    /// Whether the node must stay although nothing uses it. No load moves across such a node.
    pub fn has_effect(self) -> bool {
        use Kind::*;
        match self {
            Load(memory) => memory.volatile,
            Store(_) | CompareExchange { .. } | Fence | CopyString { .. } | FillString { .. } => {
                true
            }
            PushFloat { .. }
            | PopFloat { .. }
            | Call(_)
            | GrowStack
            | SetStackPointer
            | Trap(_) => true,
            Divide { .. } => true,
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub args: Words,
    pub loc: Loc,
    pub block: PackedOption<Label>,
    /// The bits that are known to be zero.
    pub zeros: u32,
    /// How many live nodes and exits use it, once `tidy::remove_dead` has run.
    pub uses: u32,
}

/// How a block ends. Each variant lists the block's `exit_args` in brackets.
#[derive(Clone, Debug)]
pub enum Exit {
    /// `[a word for each parameter]`
    Jump,
    /// `[compare]`: to the first successor if it holds.
    Branch,
    /// `[index]`, which is in range. Each entry is one of the successors.
    Table(Vec<Label>),
    /// `[a word for each result register]`
    Return,
    Trap(TrapCause),
}

#[derive(Clone, Debug)]
pub struct Block {
    pub params: Words,
    pub nodes: Vec<Word>,
    pub exit: Exit,
    pub exit_args: Words,
    pub exit_loc: Loc,
    pub successors: SmallVec<[Label; 2]>,
    pub cold: bool,
    /// The header of the innermost loop around it.
    pub header: PackedOption<Label>,
}

pub struct Graph {
    pub target: Target,
    pub symbol: Symbol,
    pub nodes: PrimaryMap<Word, Node>,
    pub blocks: PrimaryMap<Label, Block>,
    /// The entry comes first, a block follows those that dominate it, and each loop is in one
    /// piece.
    pub order: Vec<Label>,
    /// The words that arrive in registers, numbered as in `Carrier::Int`.
    pub arguments: Vec<(Word, u8)>,
    pub calls: PrimaryMap<CallId, Call>,
    pub traps: PrimaryMap<TrapId, TrapCause>,
    pub frame: FrameNeeds,
}

impl Graph {
    pub fn new(target: Target, symbol: Symbol) -> Graph {
        Graph {
            target,
            symbol,
            nodes: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            order: Vec::new(),
            arguments: Vec::new(),
            calls: PrimaryMap::new(),
            traps: PrimaryMap::new(),
            frame: FrameNeeds::default(),
        }
    }

    pub fn constant(&self, word: Word) -> Option<u32> {
        match self[word].kind {
            Kind::Const(value) => Some(value),
            _ => None,
        }
    }

    /// The operands of `word`, if it is this operation.
    pub fn operands(&self, word: Word, op: Alu) -> Option<(Word, Word)> {
        let node = &self[word];
        (node.kind == Kind::Alu(op)).then(|| (node.args[0], node.args[1]))
    }

    /// The same, if the right operand is a constant.
    pub fn with_constant(&self, word: Word, op: Alu) -> Option<(Word, u32)> {
        let (left, right) = self.operands(word, op)?;
        Some((left, self.constant(right)?))
    }

    /// The parameter and the constant, if `word` is their sum, as the step of a loop's variable is.
    pub fn as_step(&self, word: Word) -> Option<(Word, u32)> {
        self.with_constant(word, Alu::Add)
            .filter(|&(variable, _)| self[variable].kind == Kind::Param)
    }

    /// The value that `word` negates.
    pub fn negation_of(&self, word: Word) -> Option<Word> {
        self.operands(word, Alu::Sub)
            .filter(|&(left, _)| self.constant(left) == Some(0))
            .map(|(_, right)| right)
    }

    /// The value that `word` complements.
    pub fn complement_of(&self, word: Word) -> Option<Word> {
        self.with_constant(word, Alu::Xor)
            .filter(|&(_, mask)| mask == u32::MAX)
            .map(|(value, _)| value)
    }

    /// A bound on the unsigned value.
    pub fn largest(&self, word: Word) -> u32 {
        !self[word].zeros
    }
}

impl Index<Word> for Graph {
    type Output = Node;

    fn index(&self, word: Word) -> &Node {
        &self.nodes[word]
    }
}

impl Index<Label> for Graph {
    type Output = Block;

    fn index(&self, label: Label) -> &Block {
        &self.blocks[label]
    }
}
