//! What a value computes. Each variant lists its arguments in brackets.

use std::sync::Arc;

use super::{BinaryOp, CastOp, Cond, FloatCond, Signature, Slot, Symbol, Type, UnaryOp, VectorOp};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A parameter of a block.
    Param,
    /// The bits of an integer or a float, zero-extended. Two halves keep `Op` from needing 16-byte
    /// alignment.
    Const {
        low: u64,
        high: u64,
    },
    SymbolAddr(Symbol),
    SlotAddr(Slot),

    /// `[value]`
    Unary(UnaryOp),
    /// `[left, right]`, both of the result's type.
    Binary(BinaryOp),
    /// `[left, right]`
    Compare(Cond),
    /// `[left, right]`
    FloatCompare(FloatCond),
    /// `[value]`
    Cast(CastOp),
    /// `[condition, if_true, if_false]`
    Select,
    /// With the type of its lanes.
    Vector(Type, VectorOp),

    /// `[address]`
    Load(Access),
    /// `[address, value]`
    Store(Access),
    /// `[to, from, length]`. The regions are disjoint or the same.
    MemCopy(Access),
    /// `[to, from, length]`. The regions may overlap.
    MemMove,
    /// `[to, byte: i8, length]`
    MemSet(Access),
    /// Sequentially consistent. `[address, operands...]`; the result is what the memory held
    /// before.
    Atomic(AtomicOp),

    /// `[callee, arguments...]`. `Signature` says how aggregates appear. A direct call's signature
    /// can differ from its callee's, in old-style C or through a cast.
    Call(Arc<Signature>),
    /// `[inputs...]`. It has no result of its own: `AsmOutput`s read them.
    Asm(Arc<Asm>),
    /// `[asm]`. It stays in the block of its `asm`, after it.
    AsmOutput(u32),

    /// `[value]`: `__builtin_constant_p`, an `i1` that is true once the value has folded. Whatever
    /// is left of it when the code runs is false.
    IsConstant,
    /// `[condition]`. Analyses may rely on it wherever it dominates; it emits no code.
    Assume,
    /// `[address]`. Asks for it to be brought into the cache. Any address will do.
    Prefetch,
    /// `[address]`. Fills in the target's `va_list`, for which the frontend spells out `va_arg`.
    VaStart,
    /// `[size]`. 16-byte aligned memory that lasts until the function returns or a `StackRestore`
    /// releases it.
    Alloca,
    StackSave,
    /// `[saved]`
    StackRestore,
}

impl Op {
    /// Constants and addresses belong to no block, and are available everywhere.
    pub fn is_unplaced(&self) -> bool {
        matches!(self, Op::Const { .. } | Op::SymbolAddr(_) | Op::SlotAddr(_))
    }

    /// Whether the result depends on the arguments alone. A division is pure, but see
    /// `Function::can_speculate`.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Unary(_)
                | Op::Binary(_)
                | Op::Compare(_)
                | Op::FloatCompare(_)
                | Op::Cast(_)
                | Op::Select
                | Op::Vector(..)
                | Op::IsConstant
        )
    }

    /// Whether the instruction must stay although nothing uses its result.
    pub fn has_side_effects(&self) -> bool {
        match self {
            Op::Load(access) => access.volatile,
            Op::Asm(asm) => asm.volatile || asm.writes_memory(),
            Op::Assume | Op::Prefetch | Op::StackRestore => true,
            _ => self.writes_memory(),
        }
    }

    /// Whether it stays only to make code better, so that a pass may drop it with its loop.
    pub fn is_hint(&self) -> bool {
        matches!(self, Op::Assume | Op::Prefetch)
    }

    pub fn writes_memory(&self) -> bool {
        match self {
            Op::Asm(asm) => asm.writes_memory(),
            _ => matches!(
                self,
                Op::Store(_)
                    | Op::MemCopy(_)
                    | Op::MemMove
                    | Op::MemSet(_)
                    | Op::Atomic(_)
                    | Op::Call(_)
                    | Op::VaStart
            ),
        }
    }

    pub fn reads_memory(&self) -> bool {
        match self {
            Op::Asm(asm) => asm.writes_memory() || asm.inputs.iter().any(|input| input.in_memory),
            _ => matches!(
                self,
                Op::Load(_) | Op::MemCopy(_) | Op::MemMove | Op::Atomic(_) | Op::Call(_)
            ),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// What the source promises of the address, in bytes.
    pub align: u32,
    pub volatile: bool,
}

impl Access {
    pub fn aligned(align: u32) -> Access {
        Access { align, volatile: false }
    }

    pub fn natural(ty: Type) -> Access {
        Access::aligned(ty.bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// No arguments and no result.
    Fence,
    /// No operand.
    Load,
    /// An atomic store is one whose result is unused.
    Exchange,
    /// The operands are the expected value, then the new one.
    CompareExchange,
    Add,
    Sub,
    And,
    Or,
    Xor,
    Nand,
}

/// An inline `asm` statement, opaque but for its operands.
///
/// The instruction's arguments are, in order: for each output, its address if it is in memory, else
/// its old value if the constraint has a `+`, else nothing; then for each input, its address or its
/// value.
///
/// `AsmOutput(n)` reads output `n`, if that is not in memory. For `asm goto`,
/// `AsmOutput(outputs.len())` is an `i32` on which the block then switches: 0 to fall through, and
/// `1 + n` for label `n`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Asm {
    pub template: String,
    pub outputs: Vec<AsmOperand>,
    pub inputs: Vec<AsmOperand>,
    pub clobbers: Vec<String>,
    pub labels: Vec<String>,
    /// Written `volatile`, or without outputs, or with labels.
    pub volatile: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AsmOperand {
    pub name: Option<String>,
    pub constraint: String,
    /// The register of a `register T x asm("r0")` variable.
    pub register: Option<String>,
    /// The size of the C operand.
    pub bytes: u32,
    pub in_memory: bool,
}

impl Asm {
    pub fn writes_memory(&self) -> bool {
        self.clobbers.iter().any(|name| name == "memory")
            || self.outputs.iter().any(|output| output.in_memory)
    }

    /// Whether it does nothing, so that each output is its tied input. Even without instructions,
    /// an output in a named register gets whatever input lies there: that is how i686's `do_div`
    /// splits a 64-bit value.
    pub fn is_empty(&self) -> bool {
        let names_register = |operand: &AsmOperand| {
            !operand.in_memory
                && (operand.register.is_some()
                    || operand.constraint.contains(['a', 'b', 'c', 'd', 'A', 'S', 'D']))
        };
        let is_moved =
            |(index, output)| names_register(output) && self.tied_argument(index).is_none();
        self.template.trim().is_empty() && !self.outputs.iter().enumerate().any(is_moved)
    }

    /// The index of the argument that holds an operand's address or incoming value. Outputs are
    /// numbered first.
    pub fn argument_of(&self, operand: usize) -> Option<usize> {
        let has_argument =
            |output: &&AsmOperand| output.in_memory || output.constraint.contains('+');
        let before = self.outputs.iter().take(operand).filter(has_argument).count();
        match self.outputs.get(operand) {
            Some(output) => has_argument(&output).then_some(before),
            None => Some(before + operand - self.outputs.len()),
        }
    }

    /// The index of the argument that an output's register holds on entry, by a `+` or a matching
    /// constraint.
    pub fn tied_argument(&self, output: usize) -> Option<usize> {
        let name = self.outputs.get(output)?.name.as_deref();
        let matches = |input: &AsmOperand| {
            // `%` lets the compiler swap two operands, and `rm0` offers it other places; neither is
            // needed.
            let tie =
                input.constraint.trim_start_matches(|c: char| c == '%' || c.is_ascii_alphabetic());
            let by_name = tie.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
            tie.parse() == Ok(output) || (by_name.is_some() && by_name == name)
        };
        self.argument_of(output).or_else(|| {
            self.argument_of(self.outputs.len() + self.inputs.iter().position(matches)?)
        })
    }
}
