//! The path that the ARM and x86 back ends share.

use kjit_midend::ir::{Module, Symbol};

use crate::code::Code;

/// Compiles one defined function for a 32-bit target.
pub fn compile(module: &Module, symbol: Symbol, _optimize: bool) -> Result<Code, String> {
    Err(format!("cannot compile `{}`: there is no back end for {}", module.symbols[symbol].name, module.target))
}
