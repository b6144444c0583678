//! Types, signatures and operators: the words that the IR and the targets' descriptions share.
//! `ir` exports them all.

mod operators;
mod scalar;
mod signature;

pub use operators::{BinaryOp, CastOp, Cond, FloatCond, UnaryOp};
pub use scalar::Type;
pub use signature::{AbiType, Aggregate, Convention, Extension, Signature};
