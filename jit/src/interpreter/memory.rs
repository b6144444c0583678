//! The interpreter's memory: one run of bytes, of which the first part is read-only. It may move as
//! it grows, until it is fixed.

use std::io;

use memmap2::MmapMut;

/// No memory is at or above this address.
const END: u64 = 0x8000_0000;

pub(super) struct Memory {
    base: u32,
    read_only: usize,
    size: usize,
    mapping: MmapMut,
}

impl Memory {
    pub fn new(base: u32, read_only: usize, size: usize) -> io::Result<Memory> {
        Ok(Memory { base, read_only, size, mapping: MmapMut::map_anon(size)? })
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        &self.mapping[..self.size]
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.mapping[..self.size]
    }

    /// Takes all the room that it could ever need, and gives the host's address for one in it.
    pub fn fix(&mut self, address: u32) -> io::Result<*mut u8> {
        self.reserve((END - u64::from(self.base)) as usize)?;
        Ok(self.mapping.as_mut_ptr().wrapping_add(self.offset(address)))
    }

    fn reserve(&mut self, size: usize) -> io::Result<()> {
        if size > self.mapping.len() { enlarge(&mut self.mapping, size) } else { Ok(()) }
    }

    pub fn base(&self) -> u32 {
        self.base
    }

    /// What the guest can only read, and the rest.
    pub fn parts_mut(&mut self) -> (&mut [u8], &mut [u8]) {
        self.mapping[..self.size].split_at_mut(self.read_only)
    }

    /// How many of the first bytes the guest can only read.
    pub fn read_only(&self) -> usize {
        self.read_only
    }

    /// Its start and its size, until it next grows.
    pub fn whole(&mut self) -> (*mut u8, usize) {
        (self.mapping.as_mut_ptr(), self.size)
    }

    /// Adds zeroed bytes at the end, and gives their address.
    pub fn grow(&mut self, bytes: u64) -> Option<u32> {
        let start = u64::from(self.base) + self.size as u64;
        if bytes > END.saturating_sub(start) {
            return None;
        }
        let size = self.size + bytes as usize;
        self.reserve(size).ok()?;
        self.size = size;
        Some(start as u32)
    }

    #[inline(always)]
    pub fn load<const N: usize>(&self, address: u32) -> Option<[u8; N]> {
        let offset = self.offset(address);
        self.bytes().get(offset..offset + N)?.try_into().ok()
    }

    #[inline(always)]
    pub fn store<const N: usize>(&mut self, address: u32, bytes: [u8; N]) -> Option<()> {
        let offset = Some(self.offset(address)).filter(|&offset| offset >= self.read_only)?;
        self.bytes_mut().get_mut(offset..offset + N).map(|place| place.copy_from_slice(&bytes))
    }

    /// On failure, gives the first address that is out of bounds.
    pub fn readable(&self, address: u32, length: usize) -> Result<&[u8], u32> {
        Ok(&self.bytes()[self.check(address, length, 0)?])
    }

    pub fn writable(&mut self, address: u32, length: usize) -> Result<&mut [u8], u32> {
        let range = self.check(address, length, self.read_only)?;
        Ok(&mut self.bytes_mut()[range])
    }

    /// Both ranges must have passed their checks.
    pub fn copy(&mut self, to: u32, from: u32, length: usize) {
        if length > 0 {
            let (to, from) = (self.offset(to), self.offset(from));
            self.bytes_mut().copy_within(from..from + length, to);
        }
    }

    fn check(
        &self,
        address: u32,
        length: usize,
        lowest: usize,
    ) -> Result<std::ops::Range<usize>, u32> {
        let offset = self.offset(address);
        if length == 0 {
            Ok(0..0)
        } else if !(lowest..self.size).contains(&offset) {
            Err(address)
        } else if length > self.size - offset {
            Err(self.base + self.size as u32)
        } else {
            Ok(offset..offset + length)
        }
    }

    #[inline(always)]
    fn offset(&self, address: u32) -> usize {
        address.wrapping_sub(self.base) as usize
    }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn enlarge(bytes: &mut MmapMut, size: usize) -> io::Result<()> {
    // SAFETY: the mapping is anonymous, so there is no file whose end it could pass.
    unsafe { bytes.remap(size, memmap2::RemapOptions::new().may_move(true)) }
}

/// Only Linux can move pages without copying them.
#[cfg(not(target_os = "linux"))]
fn enlarge(bytes: &mut MmapMut, size: usize) -> io::Result<()> {
    let old = std::mem::replace(bytes, MmapMut::map_anon(size)?);
    bytes[..old.len()].copy_from_slice(&old);
    Ok(())
}
