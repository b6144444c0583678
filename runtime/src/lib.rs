//! The functions and objects that C finds without defining them, the same on every target.
//!
//! Each module uses only those before it: `guest` is the way into a program's memory, `libc` is the
//! C library, `kernel` is the machine under kernel code, `kunit` runs suites, `bind` chooses among
//! them for an undefined symbol, and `link` finds the rest in a compilation database.
//!
//! Internal to kjit: no stable API.

mod bind;
mod console;
mod error;
mod guest;
pub mod kernel;
pub mod kunit;
pub mod libc;
pub mod link;
pub mod types;

pub use bind::{bind, disagreements, prepare};
pub use console::Console;
pub use error::Error;
pub use guest::{Guest, Pointer, Runtime};
