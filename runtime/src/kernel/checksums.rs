//! The Internet checksum, which ARM and i686 have in assembly. Their headers clash with the kernel's
//! generic C for it. And the CRC-32, whose file needs a table that only a full build makes.

use super::boot;
use crate::error::Error;
use crate::guest::{Builtin, Pointer, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn csum_partial(bytes: Pointer, length: u32, start: u32) -> u32 {
        sum(&c.bytes(bytes, length as usize)?, start.into())
    }
    fn csum_partial_copy_nocheck
        | csum_partial_copy_generic(from: Pointer, to: Pointer, length: u32) -> u32 {
        let bytes = c.bytes(from, length as usize)?;
        c.write(to, &bytes).map(|_| sum(&bytes, u32::MAX.into()))?
    }
    fn __csum_ipv6_magic(from: Pointer, to: Pointer, size: u32, protocol: u32, start: u32) -> u32 {
        let rest = [size, protocol, start].into_iter().map(u64::from).sum();
        sum(&[c.bytes(from, 16)?, c.bytes(to, 16)?].concat(), rest)
    }
    fn crc32_le(start: u32, bytes: Pointer, length: usize) -> u32 {
        // A listed file may be a test of the kernel's own.
        if !boot::is_linked(c, c.raw.return_address()) {
            let why = "its file needs `crc32table.h`, so build the kernel first";
            Err(Error::Lacks("crc32_le".into(), why.into()))?;
        }
        let step = |crc: u32, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
        let add = |crc, &byte: &u8| (0..8).fold(crc ^ u32::from(byte), step);
        c.bytes(bytes, length)?.iter().fold(start, add)
    }
];

/// Of little-endian halfwords, with each carry added back in.
fn sum(bytes: &[u8], start: u64) -> u32 {
    let terms =
        bytes.iter().zip([0, 8].into_iter().cycle()).map(|(&byte, at)| u64::from(byte) << at);
    let fold = |total: u64| (total >> 32) + (total & 0xffff_ffff);
    fold(fold(start + terms.sum::<u64>())) as u32
}
