//! Links a program against the other files of its compilation database, as it runs.
//!
//! `scan` and `index` say which files may define a name, and `files` finds out by compiling them.
//! `piece` cuts one function or object out of such a file, and `linker` adds pieces to the running
//! program when its code first gets to them. `tables`, `blobs`, `startup` and `setup` are what
//! the kernel's own link and boot do, and `parts` says how much of a kernel can run.
//!
//! For a name, the first of these wins: what the host supplies, a listed file, the runtime's
//! machine, a file of the database, and the runtime's stand-ins for portable code.

mod blobs;
mod files;
mod index;
mod linker;
mod parts;
mod piece;
mod scan;
mod setup;
mod startup;
mod tables;

use std::path::{Path, PathBuf};

pub use index::{Index, cache_file, write_cache};
use kjit_jit::{Binding, Compiled};
use kjit_midend::ir::{Module, Symbol, SymbolData};
use kjit_midend::target::Policy;
pub use linker::{Linker, Origin};

use crate::error::Result;

/// Makes a module's tables, and keeps them and its initcalls from the optimiser. Gives those.
pub fn keep(module: &mut Module) -> Vec<Symbol> {
    tables::define_all(module);
    let calls = Vec::from_iter(startup::initcalls(module).into_iter().map(|(_, call)| call));
    calls.iter().for_each(|&call| module.symbols[call].retained = true);
    calls
}

/// A compilation database, with the compiler and the host's supplies.
pub trait Tree: Send {
    fn index(&self) -> Result<Index>;
    /// One file's IR, without what is mocked. Its declarations join the runtime's types.
    fn lower(&self, file: &Path) -> Result<Module>;
    /// The sources and headers of all that has been compiled so far.
    fn files_read(&self) -> Vec<PathBuf>;
    fn optimize(&self, module: &mut Module) -> Result<()>;
    fn emit(&self, module: &Module) -> Result<Compiled>;
    fn policy(&self) -> &'static dyn Policy;
    fn supplies(&self, name: &str) -> bool;
    /// What the host supplies, or else the runtime.
    fn bind(&self, symbol: &SymbolData) -> Binding;
}
