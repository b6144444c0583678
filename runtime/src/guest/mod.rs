//! What every runtime function works with: a program's memory, its declarations, and the state that
//! each family of functions keeps for it.

mod builtin;
mod memory;
mod record;
mod scalar;

pub(crate) use builtin::builtins;
pub use builtin::{Argument, Builtin, Call, Ignored, List, Opaque, Rest, Text, plain};
pub use memory::{Guest, Need, Runtime};
pub use record::Record;
pub use scalar::{Pointer, Scalar};
