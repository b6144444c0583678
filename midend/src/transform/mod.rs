//! The simplifications that gcc and clang both make, and the manager that runs passes.
//!
//! `check` relies on these alone, so nothing here knows a level or a policy, and nothing rewrites
//! a division or moves it to another path. A change here can change a verdict. What only makes
//! code faster belongs in `kjit-optimizer`, which the checker's crate cannot see; where that wants
//! more of a pass, it passes in its own rules or limits.
//!
//! Every pass takes verified IR to verified IR that behaves the same, so any list of them is a
//! correct pipeline.

pub mod combine;
mod constants;
mod context;
pub mod dead_code;
pub mod edit;
pub mod inline;
mod is_constant;
pub mod licm;
pub mod loop_form;
mod manager;
pub mod memory;
pub mod object_sizes;
pub mod promote;
pub mod simplify_cfg;
mod symbols;
mod table;
mod tail_calls;
pub mod thread_jumps;
pub mod unroll;

pub use context::{Changed, PassContext};
pub use manager::{Action, Options, Pass, PassError, PassTime, Report, run_passes};
pub use table::{pass, pass_names, simplify};
