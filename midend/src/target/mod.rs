//! What a target is: a row of data, and what follows from it for calls and for helpers.
//!
//! The rest of kjit asks a target about its properties, and never which one it is. Only the back
//! ends and the translators of assembly look at `Description::back_end`.

mod abi;
mod description;
mod helpers;
mod processors;
mod rows;

pub use abi::{CallLayout, Carrier, Piece, Returned};
pub use description::{
    Abi, BackEnd, BitFields, Description, FpuSwitch, HelperNames, Kernel, Tuning, VaList, WideChar,
};
pub use helpers::{Operation, Policy, Support, Unrestricted};
pub use processors::{Features, Fpu, Processor, Thumb};
pub use rows::Target;
