//! Lets the targets in `fuzz/` reach the private parsers. Not part of the API.

use std::path::Path;

use crate::check::baseline::Baseline;
use crate::flags::{self, Flags};
use crate::{Result, Target};

/// Reads a command as a compilation database has it, and then its flags as a user would give them.
pub fn read_flags(command: &str) -> Result<()> {
    let words = flags::split(command).unwrap_or_default();
    let Some((compiler, words)) = words.split_first() else { return Ok(()) };
    let mut flags = Flags::default();
    flags.set_compiler(compiler);
    flags.apply_recorded(words, Path::new(""))?;
    let target = flags.target()?.unwrap_or(Target::HOST);
    flags.options_to_check(target)?;
    flags.apply(words)
}

/// Reads the file that `check --baseline` takes.
pub fn read_baseline(path: &Path) -> Result<()> {
    Baseline::read(path).map(drop)
}
