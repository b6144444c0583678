//! The checks that running code makes of itself, its backtraces, and its coverage.

mod bugs;
#[path = "../common/mod.rs"]
mod common;
mod coverage;
mod reports;
