//! Edits that several passes make.

mod blocks;
mod clone;
mod expand;
mod repair;
mod ssa;

pub use blocks::{
    force_edge, remove_unreachable_blocks, retain_params, retarget, split_block, split_edge,
};
pub use clone::{Copies, clone_blocks};
pub use expand::expand_insts;
pub use repair::SsaRepair;
pub use ssa::{Renamer, SsaBuilder, Variable};
