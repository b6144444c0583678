//! Makes code fast: the pipelines, the loop passes, and every rule that weighs a cost.
//!
//! The checker's crate does not depend on this one, so nothing here can change a verdict.
//!
//! Internal to kjit: no stable API.

mod bytes;
mod context;
mod expand_divisions;
mod explain;
mod if_convert;
mod inline;
mod listings;
mod log;
mod loops;
mod open_code;
mod reassociate;
mod rules;
mod sink;
mod switch_on_index;
mod table;

use context::TunedContext;
pub use context::{Level, Options};
pub use explain::{Explanation, Outcome, explain_loops};
pub use kjit_midend::transform::{PassError, Report};
pub use listings::{dot, evolutions, prepare_for_listing};
pub use log::{Counts, LoopLog};
pub use table::{optimize, pass_names, pipeline, run_passes};
