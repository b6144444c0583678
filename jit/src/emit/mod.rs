//! The path that the ARM and x86 back ends share.
//!
//! ```text
//! IR -> legalize -> graph of 32-bit words -> tidy -> select
//!    -> virtual registers -> allocate -> assemble -> Code
//! ```
//!
//! An instruction set takes part through two traits: `select::Isa` chooses instructions, and
//! `assemble::Encoder` writes their bytes. Condition flags are never a value. An instruction that
//! reads them follows the one that sets them, and nothing that may come between the two (a
//! constant, an address or a register move) changes them.

mod allocate;
pub(crate) mod assemble;
mod build;
mod constants;
pub(crate) mod frame;
pub(crate) mod graph;
mod layout;
mod legalize;
mod order;
pub(crate) mod select;
mod spills;
mod tidy;
pub(crate) mod vcode;

use kjit_midend::ir::{Module, Symbol};

use crate::code::Code;
use assemble::Encoder;
use select::Isa;

/// Compiles one defined function for a 32-bit target.
pub fn compile<I: Isa>(module: &Module, symbol: Symbol, optimize: bool) -> Result<Code, String> {
    let mut graph = legalize::run(module, symbol)?;
    tidy::remove_dead(&mut graph);
    if optimize {
        tidy::delay_increments(&mut graph);
        constants::share::<I>(&mut graph);
    }
    let code = select::run::<I>(&graph);
    let (mut allocation, changed) = allocate::run::<I>(&graph, &code)?;
    spills::clean(&code, &mut allocation);
    let encoder = I::Encoder::new(&graph, allocation.num_spillslots, changed)?;
    assemble::run(encoder, &code, &allocation)
}
