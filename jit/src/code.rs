//! What a back end hands to the linker and to the object writer.

use kjit_midend::ir::{Loc, Symbol};

/// One function's machine code, with its literal pools and jump tables, before it has an address.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub align: u32,
    pub relocations: Vec<Relocation>,
    /// The source of the code from each offset on, in order of offset.
    pub locations: Vec<(u32, Loc)>,
    /// The instructions that fault on purpose, in order of offset.
    pub traps: Vec<(u32, TrapCause)>,
    /// The parts of `bytes` that are not instructions.
    pub data: Vec<std::ops::Range<u32>>,
    /// `None` if the stack pointer moves between the prologue and the epilogue.
    pub frame: Option<FrameShape>,
}

/// What leads from a function's stack pointer to its caller.
#[derive(Clone, Copy, Debug)]
pub struct FrameShape {
    /// The distance to the stack pointer as it was before the call.
    pub size: u32,
    /// The distance to the return address, unless that stays in a register.
    pub return_address: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: RelocationTarget,
    /// Whatever the bytes hold in the field is ignored.
    pub addend: i64,
}

/// With `S` the target, `A` the addend and `P` the place, as in ELF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// `S + A`
    Absolute32,
    Absolute64,
    /// `S + A - P`, for a defined symbol.
    Relative32,
    /// `S + A - P`, in an x86 call or jump. The linker may go through a stub.
    Call32,
    /// `G + A - P`, where `G` is a word that holds `S`.
    GotRelative32,
    /// `(S + A - P) >> 2`, in a `bl`. `A` is -8.
    ArmCall,
    /// The same in a `b`, or in a conditional `bl`.
    ArmJump,
    /// The halves of `S + A`, in a `movw` and a `movt`.
    ArmMovw,
    ArmMovt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RelocationTarget {
    Symbol(Symbol),
    /// A runtime helper or `mem*` function, with the name and the convention that gcc gives it.
    Helper(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TrapCause {
    Unreachable,
    /// `__builtin_trap`.
    Explicit,
    DivisionByZero,
    /// An `asm` that kjit cannot run, with its template.
    Asm(String),
}
