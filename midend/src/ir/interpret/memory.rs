//! The reference interpreter's address space: function addresses, then a stack, then objects.

use super::Fault;
use crate::target::Target;

/// Below this, addresses are null or belong to functions and unresolved objects, and every access
/// faults.
pub const STACK_START: u64 = 0x1000_0000;
const STACK_BYTES: u64 = 8 << 20;
const OBJECTS_START: u64 = 0x2000_0000;
const OBJECT_BYTES: u64 = 1 << 30;

#[derive(Clone, PartialEq, Eq)]
pub struct Memory {
    target: Target,
    stack: Vec<u8>,
    objects: Vec<u8>,
}

/// Grows a region by a zeroed, aligned block.
fn grow(region: &mut Vec<u8>, limit: u64, size: u64, align: u32) -> Option<u64> {
    let start = (region.len() as u64).next_multiple_of(align.max(1).into());
    let end = start.checked_add(size.max(1)).filter(|&end| end <= limit)?;
    region.resize(end as usize, 0);
    Some(start)
}

impl Memory {
    pub(super) fn new(target: Target) -> Memory {
        Memory { target, stack: Vec::new(), objects: Vec::new() }
    }

    /// Zeroed memory that lasts as long as the interpreter.
    pub fn allocate(&mut self, size: u64, align: u32) -> Result<u64, Fault> {
        Ok(OBJECTS_START
            + grow(&mut self.objects, OBJECT_BYTES, size, align).ok_or(Fault::OutOfMemory)?)
    }

    pub(super) fn push(&mut self, size: u64, align: u32) -> Result<u64, Fault> {
        Ok(STACK_START
            + grow(&mut self.stack, STACK_BYTES, size, align).ok_or(Fault::StackOverflow)?)
    }

    pub(super) fn stack_top(&self) -> u64 {
        STACK_START + self.stack.len() as u64
    }

    pub(super) fn release_to(&mut self, top: u64) {
        self.stack.truncate(top.saturating_sub(STACK_START) as usize);
    }

    pub fn bytes(&mut self, address: u64, length: u64) -> Result<&mut [u8], Fault> {
        let (region, start) = if address < OBJECTS_START {
            (&mut self.stack, STACK_START)
        } else {
            (&mut self.objects, OBJECTS_START)
        };
        let offset = address.wrapping_sub(start) as usize;
        let bytes = region.get_mut(offset..).and_then(|rest| rest.get_mut(..length as usize));
        bytes.or((length == 0).then_some(&mut [])).ok_or(Fault::BadAddress(address))
    }

    pub fn load(&mut self, address: u64, size: u32) -> Result<u128, Fault> {
        Ok(self.target.decode(self.bytes(address, size.into())?.iter().copied()))
    }

    pub fn store(&mut self, address: u64, size: u32, bits: u128) -> Result<(), Fault> {
        self.write(address, &self.target.encode(bits, size as usize))
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.bytes(address, bytes.len() as u64)?.copy_from_slice(bytes);
        Ok(())
    }

    pub fn copy(&mut self, to: u64, from: u64, length: u64) -> Result<(), Fault> {
        let bytes = self.bytes(from, length)?.to_vec();
        self.write(to, &bytes)
    }

    /// A C string, without its terminator.
    pub fn string(&mut self, address: u64) -> Result<Vec<u8>, Fault> {
        let bytes = (address..).map(|at| self.load(at, 1).map(|byte| byte as u8));
        bytes.take_while(|byte| *byte != Ok(0)).collect()
    }
}
