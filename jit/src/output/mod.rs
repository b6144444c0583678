//! Compiled code in forms that leave the process: an ELF object, a listing, and a debugger's symbols.

mod dwarf;
mod elf;
mod listing;

pub(crate) use dwarf::symbol_file;
pub use elf::write_object;
pub use listing::disassemble;
