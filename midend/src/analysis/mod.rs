//! Facts about a function. Each is a snapshot: a pass that changes what it describes computes it
//! again.

mod alias;
mod bounds;
mod control_flow;
pub mod guards;
mod incoming;
mod loops;
mod ranges;
mod references;
pub mod scev;
mod shape;

pub use alias::{Address, Aliases, Location, Object};
pub use bounds::Bounds;
pub use control_flow::ControlFlow;
pub use incoming::{Incoming, use_counts};
pub use loops::{Loop, LoopData, Loops};
pub use ranges::{RangeFinder, Ranges};
pub use references::{CallGraph, all_references, referenced_symbols};
pub use shape::{Expression, Shape};

pub use crate::ir::{Cfg, Dominators};
