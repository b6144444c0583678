//! The bit operations that ARM has in assembly, or the built-in headers declare. Every target that
//! runs is little-endian, so a bitmap of words is one of bytes.

use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn _set_bit | _test_and_set_bit(bit: u32, map: Pointer) -> i32 {
        change(c, map, bit as usize, |_| true)?.into()
    }
    fn _clear_bit | _test_and_clear_bit(bit: u32, map: Pointer) -> i32 {
        change(c, map, bit as usize, |_| false)?.into()
    }
    fn _change_bit | _test_and_change_bit(bit: u32, map: Pointer) -> i32 {
        change(c, map, bit as usize, |old| !old)?.into()
    }
    fn __sw_hweight8 | __sw_hweight16 | __sw_hweight32(bits: u32) -> u32 { bits.count_ones() }
    fn __sw_hweight64(bits: u64) -> usize { bits.count_ones() as usize }
    fn _find_first_bit | _find_first_bit_le(map: Pointer, size: usize) -> usize {
        find(c, map, 0..size, true)?
    }
    fn _find_next_bit | _find_next_bit_le(map: Pointer, size: usize, from: usize) -> usize {
        find(c, map, from..size, true)?
    }
    fn _find_first_zero_bit | _find_first_zero_bit_le(map: Pointer, size: usize) -> usize {
        find(c, map, 0..size, false)?
    }
    fn _find_next_zero_bit | _find_next_zero_bit_le(map: Pointer, size: usize, at: usize) -> usize {
        find(c, map, at..size, false)?
    }
    fn _find_last_bit(map: Pointer, size: usize) -> usize {
        read_bitmap(c, map, size)?.iter().rposition(|&bit| bit).unwrap_or(size)
    }
];

/// Gives the old bit.
fn change(guest: &Guest, map: Pointer, index: usize, new: impl Fn(bool) -> bool) -> Result<bool> {
    let mask = 1u8 << (index % 8);
    let changed = |byte: u8| if new(byte & mask != 0) { byte | mask } else { byte & !mask };
    Ok(guest.update(map + index / 8, changed)? & mask != 0)
}

pub fn read_bitmap(guest: &Guest, map: Pointer, size: usize) -> Result<Vec<bool>> {
    let bytes = guest.bytes(map, size.div_ceil(8))?;
    Ok((0..size).map(|index| bytes[index / 8] >> (index % 8) & 1 == 1).collect())
}

/// The first index in the range whose bit is as wanted, or else the end of the range.
fn find(guest: &Guest, map: Pointer, range: std::ops::Range<usize>, wanted: bool) -> Result<usize> {
    for index in range.clone() {
        if (guest.load::<u8>(map + index / 8)? >> (index % 8) & 1 == 1) == wanted {
            return Ok(index);
        }
    }
    Ok(range.end)
}
