//! What the native runner and the interpreter both ask of the program that they run.

use std::ops::{Index, IndexMut};
use std::sync::OnceLock;
use std::time::Duration;

use kjit_midend::target::{BackEnd, CallLayout, Carrier, Piece, Returned, Target};

use crate::fault::Fault;
use crate::link::Map;

/// The guest's stack, on every target: what Linux gives a process.
pub(crate) const STACK_BYTES: u64 = 8 << 20;

/// Bounds on each outermost call. A call back in from a host function shares what is left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub timeout: Option<Duration>,
    /// In instructions; only the interpreter counts them.
    pub fuel: Option<u64>,
}

/// The outside tools that are told about native code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Observers {
    /// Through gdb's JIT interface. It knows only x86_64 code.
    pub debugger: bool,
    pub perf: bool,
}

pub(crate) trait Host {
    fn map(&self) -> &Map;
    fn limits(&self) -> Limits;
    /// Runs a host function, and replaces the arguments in `registers` with its result.
    /// `sp` is the stack pointer as it was just before the call instruction.
    fn serve(
        &self,
        index: u32,
        registers: &mut Registers,
        sp: u64,
        return_address: u64,
    ) -> Result<(), Fault>;
}

/// `Host::serve` at a fixed address, which native code can carry in a stub.
pub(crate) type Server =
    OnceLock<Box<dyn Fn(u32, &mut Registers, u64, u64) -> Result<(), Fault> + Send + Sync>>;

/// The registers that carry arguments, and afterwards results, numbered as `Carrier` numbers them.
/// The code in `native::switch` knows this layout.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Registers {
    pub ints: [u64; 6],
    pub floats: [u64; 8],
    /// The size of a result that is in st0, and so at the start of `floats`; otherwise zero.
    pub x87_bytes: u32,
    /// On i686, what a host function takes off its caller's stack.
    pub callee_pops: u32,
}

impl Registers {
    pub fn for_call(target: Target, layout: &CallLayout) -> Registers {
        let x87_bytes = match &layout.returned {
            returned if returned.is_x87() => Piece::X87.size,
            Returned::Registers(pieces) if target.back_end == BackEnd::I686 => pieces
                .iter()
                .find(|piece| piece.place == Carrier::Float(0))
                .map_or(0, |piece| piece.size),
            _ => 0,
        };
        Registers { x87_bytes, callee_pops: layout.callee_pops, ..Registers::default() }
    }
}

impl Index<Carrier> for Registers {
    type Output = u64;

    #[inline]
    fn index(&self, place: Carrier) -> &u64 {
        match place {
            Carrier::Int(number) => &self.ints[usize::from(number)],
            Carrier::Float(number) => &self.floats[usize::from(number)],
            Carrier::Stack(_) => unreachable!("the stack is not a register"),
        }
    }
}

impl IndexMut<Carrier> for Registers {
    #[inline]
    fn index_mut(&mut self, place: Carrier) -> &mut u64 {
        match place {
            Carrier::Int(number) => &mut self.ints[usize::from(number)],
            Carrier::Float(number) => &mut self.floats[usize::from(number)],
            Carrier::Stack(_) => unreachable!("the stack is not a register"),
        }
    }
}
