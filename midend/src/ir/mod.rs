//! SSA with block parameters.
//!
//! The IR wraps: there is no poison, no undef and no assumed termination, and every operation has
//! one result for every input, except that a division by zero traps. A pointer is an integer of the
//! target's word.

mod builder;
mod cfg;
mod dominators;
mod entities;
pub mod eval;
pub mod float;
mod function;
pub mod interpret;
mod link;
mod module;
mod op;
mod source;
mod terminator;
pub mod text;
mod vector;
mod verify;

pub use builder::Builder;
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use entities::{Args, Block, Slot, Symbol, Value};
pub use function::{BlockData, Function, Replacements, SlotData, ValueData};
pub use interpret::interpret;
pub use link::DuplicateSymbol;
pub use module::{
    Attributes, Data, DataRelocation, Inlining, Linkage, Module, SymbolData, SymbolKind, Symbols,
};
pub use op::{Access, Asm, AsmOperand, AtomicOp, Op};
pub use source::{
    Frame, FrameId, Loc, MacroUse, NoSources, OperationNote, Pos, Position, SourceLoop, Sources,
    Term, TermRole, Unit, UnitId, WrittenOperand, WrittenToken,
};
pub use terminator::{Edge, Terminator, Trap};
pub use vector::{VECTOR_CASTS, VectorOp};
pub use verify::{VerifyError, verify, verify_function};

pub use crate::types::*;
