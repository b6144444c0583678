//! The passes, the table that names them, and the manager that runs them.
//!
//! Every pass takes verified IR to verified IR that behaves the same, so any list of them is a
//! correct pipeline.

mod bytes;
mod combine;
mod constants;
mod context;
mod dead_code;
pub mod edit;
mod expand_divisions;
mod if_convert;
mod inline;
mod is_constant;
mod licm;
pub mod loops;
mod manager;
mod memory;
mod promote;
mod reassociate;
mod simplify_cfg;
mod sink;
mod symbols;
mod table;
mod tail_calls;
mod thread_jumps;

pub use context::{Changed, Level, Options, PassContext};
pub use manager::{PassError, PassTime, Report, optimize, run_passes};
pub use table::{pass_names, pipeline};
