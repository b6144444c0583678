//! The bit operations and bitmap functions that the kernel keeps out of line. Every target that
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
        find(c, [map; 2], 0..size, |bit, _| bit)?
    }
    fn _find_next_bit | _find_next_bit_le(map: Pointer, size: usize, from: usize) -> usize {
        find(c, [map; 2], from..size, |bit, _| bit)?
    }
    fn _find_first_zero_bit | _find_first_zero_bit_le(map: Pointer, size: usize) -> usize {
        find(c, [map; 2], 0..size, |bit, _| !bit)?
    }
    fn _find_next_zero_bit | _find_next_zero_bit_le(map: Pointer, size: usize, at: usize) -> usize {
        find(c, [map; 2], at..size, |bit, _| !bit)?
    }
    fn _find_first_and_bit(one: Pointer, other: Pointer, size: usize) -> usize {
        find(c, [one, other], 0..size, |one, other| one && other)?
    }
    fn _find_next_and_bit(one: Pointer, other: Pointer, size: usize, from: usize) -> usize {
        find(c, [one, other], from..size, |one, other| one && other)?
    }
    fn _find_next_andnot_bit(one: Pointer, other: Pointer, size: usize, from: usize) -> usize {
        find(c, [one, other], from..size, |one, other| one && !other)?
    }
    fn _find_next_or_bit(one: Pointer, other: Pointer, size: usize, from: usize) -> usize {
        find(c, [one, other], from..size, |one, other| one || other)?
    }
    fn _find_last_bit(map: Pointer, size: usize) -> usize {
        read_bitmap(c, map, size)?.iter().rposition(|&bit| bit).unwrap_or(size)
    }
    fn __find_nth_bit(map: Pointer, size: usize, nth: usize) -> usize {
        let bits = read_bitmap(c, map, size)?;
        (0..size).filter(|&index| bits[index]).nth(nth).unwrap_or(size)
    }
    fn __bitmap_weight(map: Pointer, size: u32) -> u32 {
        pairs(c, map, map, size)?.filter(|&(bit, _)| bit).count() as u32
    }
    fn __bitmap_set(map: Pointer, from: u32, n: u32) { write(c, map, from, (0..n).map(|_| true))?; }
    fn __bitmap_clear(map: Pointer, at: u32, n: u32) { write(c, map, at, (0..n).map(|_| false))?; }
    fn __bitmap_complement(to: Pointer, from: Pointer, size: u32) {
        write(c, to, 0, pairs(c, from, from, size)?.map(|(bit, _)| !bit))?;
    }
    fn __bitmap_and(to: Pointer, one: Pointer, other: Pointer, size: u32) -> bool {
        write(c, to, 0, pairs(c, one, other, size)?.map(|(one, other)| one && other))?
    }
    fn __bitmap_andnot(to: Pointer, one: Pointer, other: Pointer, size: u32) -> bool {
        write(c, to, 0, pairs(c, one, other, size)?.map(|(one, other)| one && !other))?
    }
    fn __bitmap_or(to: Pointer, one: Pointer, other: Pointer, size: u32) {
        write(c, to, 0, pairs(c, one, other, size)?.map(|(one, other)| one || other))?;
    }
    fn __bitmap_xor(to: Pointer, one: Pointer, other: Pointer, size: u32) {
        write(c, to, 0, pairs(c, one, other, size)?.map(|(one, other)| one != other))?;
    }
    fn __bitmap_equal(one: Pointer, other: Pointer, size: u32) -> bool {
        pairs(c, one, other, size)?.all(|(one, other)| one == other)
    }
    fn __bitmap_intersects(one: Pointer, other: Pointer, size: u32) -> bool {
        pairs(c, one, other, size)?.any(|(one, other)| one && other)
    }
    fn __bitmap_subset(one: Pointer, other: Pointer, size: u32) -> bool {
        pairs(c, one, other, size)?.all(|(one, other)| other || !one)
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

type Pairs = std::iter::Zip<std::vec::IntoIter<bool>, std::vec::IntoIter<bool>>;

fn pairs(guest: &Guest, one: Pointer, other: Pointer, size: u32) -> Result<Pairs> {
    let read = |map| read_bitmap(guest, map, size as usize);
    Ok(read(one)?.into_iter().zip(read(other)?))
}

/// Gives whether any bit was set.
fn write(guest: &Guest, map: Pointer, from: u32, bits: impl Iterator<Item = bool>) -> Result<bool> {
    let put = |any, (index, bit)| change(guest, map, index, |_| bit).map(|_| any | bit);
    (from as usize..).zip(bits).try_fold(false, put)
}

/// The first index at which the two maps' bits are as wanted, or else the end of the range.
fn find(
    guest: &Guest,
    maps: [Pointer; 2],
    range: std::ops::Range<usize>,
    wanted: fn(bool, bool) -> bool,
) -> Result<usize> {
    for index in range.clone() {
        let bit = |map| guest.load(map + index / 8).map(|byte: u8| byte >> (index % 8) & 1 == 1);
        if wanted(bit(maps[0])?, bit(maps[1])?) {
            return Ok(index);
        }
    }
    Ok(range.end)
}
