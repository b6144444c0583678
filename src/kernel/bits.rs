//! The bit operations and bitmap functions that the kernel keeps out of line.

use kjit_jit::Fault;
use kjit_midend::ir::Type;

use crate::runtime::{Args, Builtin, Outcome};

pub const FUNCTIONS: &[Builtin] = &[
    ("_set_bit _test_and_set_bit", "", |a| change_bit(a, |_| true)),
    ("_clear_bit _test_and_clear_bit", "", |a| change_bit(a, |_| false)),
    ("_change_bit _test_and_change_bit", "", |a| change_bit(a, |bit| !bit)),
    ("__sw_hweight8 __sw_hweight16 __sw_hweight32 __sw_hweight64", "", |a| {
        Ok(a.word(0).count_ones().into())
    }),
    // A search from the first bit lacks the last argument, which then reads as zero.
    ("_find_first_bit _find_first_bit_le _find_next_bit _find_next_bit_le", "", |a| {
        find(a, 1, |[bit, _]| bit)
    }),
    (
        "_find_first_zero_bit _find_first_zero_bit_le _find_next_zero_bit _find_next_zero_bit_le",
        "",
        |a| find(a, 1, |[bit, _]| !bit),
    ),
    ("_find_first_and_bit _find_next_and_bit", "", |a| find(a, 2, |[one, other]| one && other)),
    ("_find_next_andnot_bit", "", |a| find(a, 2, |[one, other]| one && !other)),
    ("_find_next_or_bit", "", |a| find(a, 2, |[one, other]| one || other)),
    ("_find_last_bit", "", |a| {
        Ok(bitmap(a, 0, 1)?.iter().rposition(|&bit| bit).map_or(a.word(1), |index| index as u64))
    }),
    ("__find_nth_bit", "", |a| {
        let mut set = (0..).zip(bitmap(a, 0, 1)?).filter(|&(_, bit)| bit);
        Ok(set.nth(a.word(2) as usize).map_or(a.word(1), |(index, _)| index))
    }),
    ("__bitmap_weight", "", |a| Ok(bitmap(a, 0, 1)?.into_iter().filter(|&bit| bit).count() as u64)),
    ("__bitmap_set", "", |a| write_bitmap(a, a.word(1), (0..a.word(2)).map(|_| true))),
    ("__bitmap_clear", "", |a| write_bitmap(a, a.word(1), (0..a.word(2)).map(|_| false))),
    ("__bitmap_complement", "", |a| {
        write_bitmap(a, 0, bitmap(a, 1, 2)?.into_iter().map(|bit| !bit))
    }),
    ("__bitmap_and", "", |a| combine(a, |(one, other)| one && other)),
    ("__bitmap_andnot", "", |a| combine(a, |(one, other)| one && !other)),
    ("__bitmap_or", "", |a| combine(a, |(one, other)| one || other)),
    ("__bitmap_xor", "", |a| combine(a, |(one, other)| one != other)),
    ("__bitmap_equal", "", |a| Ok(pairs(a, 0)?.all(|(one, other)| one == other).into())),
    ("__bitmap_intersects", "", |a| Ok(pairs(a, 0)?.any(|(one, other)| one && other).into())),
    ("__bitmap_subset", "", |a| Ok(pairs(a, 0)?.all(|(one, other)| other || !one).into())),
];

/// Every target is little-endian, so a bitmap of words is one of bytes.
fn bit_at(args: &Args, map: u64, index: u64) -> Result<bool, Fault> {
    Ok(args.program().read_scalar(map + index / 8, Type::I8)? >> (index % 8) & 1 == 1)
}

fn set_bit_at(args: &Args, map: u64, index: u64, bit: bool) -> Result<(), Fault> {
    let byte = args.program().read_scalar(map + index / 8, Type::I8)?;
    args.program().write_scalar(
        map + index / 8,
        Type::I8,
        byte & !(1 << (index % 8)) | u128::from(bit) << (index % 8),
    )
}

pub fn read_bitmap(args: &Args, address: u64, bits: u64) -> Result<Vec<bool>, Fault> {
    let bytes = args.program().read_bytes(address, bits.div_ceil(8))?;
    Ok((0..bits as usize).map(|index| bytes[index / 8] >> (index % 8) & 1 == 1).collect())
}

/// The bitmap and its length, by the indices of their arguments.
fn bitmap(args: &Args, map: usize, length: usize) -> Result<Vec<bool>, Fault> {
    read_bitmap(args, args.word(map), args.word(length))
}

/// Two bitmaps and then their length, from the argument at `first` on.
fn pairs(args: &Args, first: usize) -> Result<impl Iterator<Item = (bool, bool)>, Fault> {
    Ok(bitmap(args, first, first + 2)?.into_iter().zip(bitmap(args, first + 1, first + 2)?))
}

/// Writes into the first argument, and gives whether any bit was set.
fn write_bitmap(args: &Args, start: u64, bits: impl Iterator<Item = bool>) -> Outcome {
    (start..).zip(bits).try_fold(0, |any, (index, bit)| {
        set_bit_at(args, args.word(0), index, bit).map(|()| any | u64::from(bit))
    })
}

fn combine(args: &Args, combined: fn((bool, bool)) -> bool) -> Outcome {
    write_bitmap(args, 0, pairs(args, 1)?.map(combined))
}

fn change_bit(args: &Args, change: fn(bool) -> bool) -> Outcome {
    let old = bit_at(args, args.word(1), args.word(0))?;
    set_bit_at(args, args.word(1), args.word(0), change(old)).map(|()| old.into())
}

/// The arguments are one or two bitmaps, their length, and where to start.
fn find(args: &Args, maps: usize, wanted: fn([bool; 2]) -> bool) -> Outcome {
    let length = args.word(maps);
    for index in args.word(maps + 1)..length {
        if wanted([
            bit_at(args, args.word(0), index)?,
            maps == 2 && bit_at(args, args.word(1), index)?,
        ]) {
            return Ok(index);
        }
    }
    Ok(length)
}
