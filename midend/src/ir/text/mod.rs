//! The IR as text. Printing numbers values and blocks in layout order, so equal functions print
//! equally. Source locations and side tables are left out.
//!
//! ```text
//! target armv7                                   ; x86_64 if absent
//! data internal @table size 8 align 4 readonly bytes "0100" { 4: @sum + 0 }
//! data @elsewhere
//! function @printk(i32, ...) -> i32
//! function @sum(i32) -> i64 {
//!     slot buffer size 16 align 4
//! entry(n: i32):
//!     jump head(0i32, 0i64)
//! head(i: i32, total: i64):
//!     more: i1 = ult i, n
//!     branch more, body, done
//! body:
//!     store.4 $buffer, i                         ; the alignment, then `.volatile` if so
//!     wide: i64 = zext i
//!     added: i64 = add total, wide
//!     next: i32 = add i, 1i32
//!     printed: i32 = call (i32, ..., i32) -> i32 @printk, @table, i
//!     jump head(next, added)
//! done:
//!     return total                               ; or: switch n [1: body, 7: head(n, 0i64)] done
//! }
//! ```

mod lexer;
mod parse;
mod parse_body;
mod parse_types;
mod print;
mod spelling;

pub use lexer::ParseError;
pub use parse::parse;
pub use print::{Printer, print};
