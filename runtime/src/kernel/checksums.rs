//! The Internet checksum, which ARM and i686 have in assembly. Their headers clash with the kernel's
//! generic C for it.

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
];

/// Of little-endian halfwords, with each carry added back in.
fn sum(bytes: &[u8], start: u64) -> u32 {
    let terms =
        bytes.iter().zip([0, 8].into_iter().cycle()).map(|(&byte, at)| u64::from(byte) << at);
    let fold = |total: u64| (total >> 32) + (total & 0xffff_ffff);
    fold(fold(start + terms.sum::<u64>())) as u32
}
