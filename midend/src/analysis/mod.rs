//! Facts about a function. Each is a snapshot: a pass that changes what it describes computes it again.

mod cfg;
mod dominators;
mod loops;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::{Loop, LoopData, Loops};
