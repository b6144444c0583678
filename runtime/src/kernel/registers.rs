//! Device registers: the host's hook if there is one, and otherwise plain memory. `ioremap` gives the
//! physical address itself, so that is what a hook sees.

use std::ops::Range;
use std::time::Duration;

use kjit_midend::ir::Type::{self, I8, I16, I32, I64};
use rustc_hash::FxHashMap;

use super::clock::Clock;
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, builtins};

/// One `readl`, `writeb`, `ioread32` or the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterAccess {
    /// The register's address.
    pub address: u64,
    /// Its width in bytes.
    pub size: usize,
    /// The value of a write, or `None` for a read.
    pub written: Option<u64>,
    /// The time on the virtual clock.
    pub elapsed: Duration,
}

#[derive(Default)]
pub struct RegisterHook(pub Option<Box<dyn FnMut(RegisterAccess) -> u64 + Send>>);

/// What `ioremap` has mapped, and the bytes that have been written there.
#[derive(Default)]
struct Mapped(Vec<Range<u64>>, FxHashMap<u64, u8>);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn __kjit_read_register(at: u64, bytes: u64) -> u64 { read(c, Pointer(at), integer(bytes))? }
    fn __kjit_write_register(at: u64, bytes: u64, value: u64) -> u64 {
        access(c, Pointer(at), integer(bytes), Some(value))?
    }
    fn ioread8(at: Pointer) -> u32 { read(c, at, I8)? as u32 }
    fn ioread16(at: Pointer) -> u32 { read(c, at, I16)? as u32 }
    fn ioread32(at: Pointer) -> u32 { read(c, at, I32)? as u32 }
    fn ioread64(at: Pointer) -> u64 { read(c, at, I64)? }
    fn ioread16be(at: Pointer) -> u32 { (read(c, at, I16)? as u16).swap_bytes().into() }
    fn ioread32be(at: Pointer) -> u32 { (read(c, at, I32)? as u32).swap_bytes() }
    fn ioread64be(at: Pointer) -> u64 { read(c, at, I64)?.swap_bytes() }
    fn iowrite8(value: u8, at: Pointer) { write(c, at, I8, value)? }
    fn iowrite16(value: u16, at: Pointer) { write(c, at, I16, value)? }
    fn iowrite32(value: u32, at: Pointer) { write(c, at, I32, value)? }
    fn iowrite64(value: u64, at: Pointer) { write(c, at, I64, value)? }
    fn iowrite16be(value: u16, at: Pointer) { write(c, at, I16, value.swap_bytes())? }
    fn iowrite32be(value: u32, at: Pointer) { write(c, at, I32, value.swap_bytes())? }
    fn iowrite64be(value: u64, at: Pointer) { write(c, at, I64, value.swap_bytes())? }
    fn ioread8_rep(at: Pointer, to: Pointer, count: usize) { read_many(c, at, I8, to, count)? }
    fn ioread16_rep(at: Pointer, to: Pointer, count: usize) { read_many(c, at, I16, to, count)? }
    fn ioread32_rep(at: Pointer, to: Pointer, count: usize) { read_many(c, at, I32, to, count)? }
    fn iowrite8_rep(at: Pointer, from: Pointer, n: usize) { write_many(c, at, I8, from, n)? }
    fn iowrite16_rep(at: Pointer, from: Pointer, n: usize) { write_many(c, at, I16, from, n)? }
    fn iowrite32_rep(at: Pointer, from: Pointer, n: usize) { write_many(c, at, I32, from, n)? }
    fn __raw_readsb(at: Pointer, to: Pointer, n: u32) { read_many(c, at, I8, to, n as _)? }
    fn __raw_readsw(at: Pointer, to: Pointer, n: u32) { read_many(c, at, I16, to, n as _)? }
    fn __raw_readsl(at: Pointer, to: Pointer, n: u32) { read_many(c, at, I32, to, n as _)? }
    fn __raw_writesb(at: Pointer, from: Pointer, n: u32) { write_many(c, at, I8, from, n as _)? }
    fn __raw_writesw(at: Pointer, from: Pointer, n: u32) { write_many(c, at, I16, from, n as _)? }
    fn __raw_writesl(at: Pointer, from: Pointer, n: u32) { write_many(c, at, I32, from, n as _)? }
    fn memcpy_fromio | mmiocpy(to: Pointer, from: Pointer, length: usize) {
        (0..length).try_for_each(|offset| read_many(c, from + offset, I8, to + offset, 1))?
    }
    fn memcpy_toio(to: Pointer, from: Pointer, length: usize) {
        (0..length).try_for_each(|offset| write_many(c, to + offset, I8, from + offset, 1))?
    }
    fn arm_heavy_mb() {}
    fn ioremap | ioremap_wc | ioremap_uc | ioremap_wt
        | ioremap_cache(start: usize, size: usize) -> Pointer { map(c, start as u64, size) }
    fn ioremap | ioremap_wc | ioremap_uc | ioremap_wt
        | ioremap_cache(start: u64, size: usize) -> Pointer { map(c, start, size) }
    fn iounmap(at: Pointer) {}
];

fn map(guest: &Guest, start: u64, size: usize) -> Pointer {
    let start = start & guest.word().mask() as u64;
    guest.state::<Mapped>().0.push(start..start.saturating_add(size as u64));
    Pointer(start)
}

fn integer(bytes: u64) -> Type {
    Type::int(8 * bytes.min(8) as u32).unwrap_or(I64)
}

fn read(guest: &Guest, register: Pointer, ty: Type) -> Result<u64> {
    access(guest, register, ty, None)
}

fn write(guest: &Guest, register: Pointer, ty: Type, value: impl Into<u64>) -> Result<()> {
    access(guest, register, ty, Some(value.into())).map(drop)
}

fn access(guest: &Guest, Pointer(address): Pointer, ty: Type, written: Option<u64>) -> Result<u64> {
    let (size, mask) = (ty.bytes() as usize, ty.mask() as u64);
    let written = written.map(|value| value & mask);
    if let Some(hook) = &mut guest.state::<RegisterHook>().0 {
        let elapsed = Duration::from_nanos(guest.state::<Clock>().nanoseconds);
        return Ok(hook(RegisterAccess { address, size, written, elapsed }) & mask);
    }
    let Mapped(ranges, bytes) = &mut *guest.state::<Mapped>();
    if ranges.iter().any(|range| range.contains(&address)) {
        let places = (address..).take(size);
        bytes.extend(written.iter().flat_map(|value| places.clone().zip(value.to_le_bytes())));
        let byte = |at| u64::from(bytes.get(&at).copied().unwrap_or(0)) << (8 * (at - address));
        return Ok(places.map(byte).sum());
    }
    match written {
        Some(value) => guest.program.write_scalar(address, ty, value.into()).map(|()| 0),
        None => Ok(guest.program.read_scalar(address, ty)? as u64),
    }
}

fn read_many(guest: &Guest, register: Pointer, ty: Type, to: Pointer, count: usize) -> Result<()> {
    let mut places = (to.0..).step_by(ty.bytes() as usize).take(count);
    places.try_for_each(|at| guest.program.write_scalar(at, ty, read(guest, register, ty)?.into()))
}

fn write_many(guest: &Guest, register: Pointer, ty: Type, from: Pointer, n: usize) -> Result<()> {
    let mut places = (from.0..).step_by(ty.bytes() as usize).take(n);
    places.try_for_each(|at| write(guest, register, ty, guest.program.read_scalar(at, ty)? as u64))
}
