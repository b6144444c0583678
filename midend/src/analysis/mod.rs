//! Facts about a function. Each is a snapshot: a pass that changes what it describes computes it
//! again.

mod alias;
mod bounds;
mod cfg;
mod control_flow;
mod dominators;
mod facts;
mod incoming;
mod loops;
mod references;
pub mod scev;
mod shape;

pub use alias::{Address, Aliases, Location, Object};
pub use bounds::Bounds;
pub use cfg::Cfg;
pub use control_flow::ControlFlow;
pub use dominators::Dominators;
pub use facts::Facts;
pub use incoming::{Incoming, use_counts};
pub use loops::{Loop, LoopData, Loops};
pub use references::{CallGraph, referenced_symbols};
pub use shape::{Expression, Shape};
