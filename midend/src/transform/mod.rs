//! The passes, the table that names them, and the manager that runs them.
//!
//! Every pass takes verified IR to verified IR that behaves the same, so any list of them is a correct pipeline.

mod context;
mod dead_code;
pub mod edit;
mod manager;
mod table;

pub use context::{Changed, Level, Options, PassContext};
pub use manager::{PassError, PassTime, Report, optimize, run_passes};
pub use table::{pass_names, pipeline};
