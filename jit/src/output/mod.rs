//! Compiled code in forms that leave the process: an ELF object, and a listing.

mod elf;
mod listing;

pub use elf::write_object;
pub use listing::disassemble;
