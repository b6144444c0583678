//! How much input the frontend takes. `docs/limits.md` lists these for users.

use crate::error::{Diagnostic, Severity};

/// One source file.
pub const FILE_BYTES: usize = 64 << 20;

/// All the files of one translation unit, each counted once.
pub const UNIT_BYTES: usize = 512 << 20;

pub const INCLUDE_DEPTH: usize = 200;

/// How often one translation unit enters a file.
pub const INCLUSIONS: u32 = 100_000;

/// The tokens that one use of a macro makes, with all that it makes on the way. Linux's
/// `pack_fields` makes 11 million, and one file uses it six times.
pub const TOKENS_OF_ONE_MACRO: u64 = 32 << 20;

/// The tokens that all the macros of a translation unit make, and all that it reads from files.
pub const TOKENS_OF_ALL_MACROS: u64 = 128 << 20;

/// One token that `#` or `##` makes.
pub const TOKEN_BYTES: usize = 1 << 20;

/// All the tokens that `#` and `##` make in a translation unit.
pub const MADE_TEXT_BYTES: usize = 256 << 20;

/// Brackets inside brackets, and macro calls inside the arguments of others.
pub const BRACKETS: usize = 1024;

/// The depth of a syntax tree. Each operator of `a + b + c` adds one.
pub const NESTING: u32 = 4096;

/// The tokens of one expression, declarator or statement, not counting what is inside its brackets.
pub const PIECE_TOKENS: usize = 16 << 10;

/// Enough for any recursion within the limits above, in a debug build too. Untouched pages cost
/// nothing.
pub const STACK_BYTES: usize = 64 << 20;

/// A session starts afresh when its caches hold about this much.
pub const CACHE_BYTES: usize = 192 << 20;

/// The warnings of the preprocessor, and those of the later stages.
const WARNINGS: usize = 1000;

/// The errors of one translation unit.
pub const ERRORS: usize = 20;

/// Whether one more message is kept. No number of warnings can crowd out the first error.
pub fn has_room(kept: &[Diagnostic], severity: Severity) -> bool {
    let most = if severity == Severity::Error { ERRORS } else { WARNINGS };
    kept.iter().filter(|other| other.severity == severity).count() < most
}
