//! `kjit run`.

use std::path::PathBuf;

use super::options::{Bounds, Shared};
use crate::{Error, Result};

/// Compile in memory and run
#[derive(clap::Args)]
pub struct Arguments {
    files: Vec<PathBuf>,
    #[command(flatten)]
    shared: Shared,
    #[command(flatten)]
    bounds: Bounds,
}

pub fn main(arguments: Arguments, compiler_flags: Vec<String>) -> Result<u8> {
    arguments.shared.recipe(&arguments.files, compiler_flags)?.plan()?;
    Err(Error::usage("running is not implemented yet"))
}
