//! Edits that several passes make.

mod blocks;
mod clone;
mod repair;
mod ssa;

pub use blocks::{force_edge, retarget, remove_unreachable_blocks, retain_params, split_block, split_edge};
pub use clone::{Copies, clone_blocks};
pub use repair::SsaRepair;
pub use ssa::{Renamer, SsaBuilder, Variable};
