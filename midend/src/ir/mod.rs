//! SSA with block parameters.
//!
//! The IR wraps: there is no poison, no undef and no assumed termination, and every operation has
//! one result for every input, except that a division by zero traps. A pointer is an integer of the
//! target's word.

mod builder;
pub mod eval;
mod function;
pub mod interpret;
mod link;
mod module;
mod op;
mod signature;
mod source;
mod terminator;
pub mod text;
mod types;
mod verify;

pub use builder::Builder;
pub use function::{
    Args, Block, BlockData, Function, Replacements, Slot, SlotData, Value, ValueData,
};
pub use interpret::interpret;
pub use link::DuplicateSymbol;
pub use module::{
    Attributes, Data, DataRelocation, Inlining, Linkage, Module, Symbol, SymbolData, SymbolKind,
    Symbols,
};
pub use op::{Access, Asm, AsmOperand, AtomicOp, BinaryOp, CastOp, Cond, FloatCond, Op, UnaryOp};
pub use signature::{AbiType, Aggregate, Convention, Extension, Signature};
pub use source::{
    Frame, FrameId, Loc, MacroUse, NoSources, OperationNote, Pos, Position, SourceLoop, Sources,
    Unit, UnitId, WrittenOperand,
};
pub use terminator::{Edge, Terminator, Trap};
pub use types::Type;
pub use verify::{VerifyError, verify, verify_function};
