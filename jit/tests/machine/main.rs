//! The linker and the three machines, driven by IR text on every target.

mod calls;
mod faults;
mod linking;
mod objects;
mod process;
mod support;
