//! A32's arithmetic on values and flags, apart from registers and memory.

use super::inst::{DataOp, Shift, Unary};

/// N, Z, C and V, from bit 3 down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(super) struct Flags(pub u32);

impl Flags {
    #[inline(always)]
    pub fn new(negative: bool, zero: bool, carry: bool, overflow: bool) -> Flags {
        Flags(
            u32::from(negative) << 3
                | u32::from(zero) << 2
                | u32::from(carry) << 1
                | u32::from(overflow),
        )
    }

    #[inline(always)]
    pub fn carry(self) -> bool {
        self.0 & 2 != 0
    }

    #[inline(always)]
    pub fn overflow(self) -> bool {
        self.0 & 1 != 0
    }
}

/// The barrel shifter: the value, and the last bit shifted out, or `carry` if none was.
#[inline(always)]
pub(super) fn shift(value: u32, shift: Shift, amount: u8, carry: bool) -> (u32, bool) {
    if amount == 0 {
        return (value, carry);
    }
    // In 64 bits, the bit that leaves stays beside the result.
    let low_half = |wide: u64| (wide as u32, wide >> 32 & 1 != 0);
    let high_half = |wide: u64| ((wide >> 32) as u32, wide >> 31 & 1 != 0);
    let wide = u64::from(value);
    match shift {
        Shift::Left => low_half(wide << amount.min(33)),
        Shift::Right => high_half(wide << 32 >> amount.min(33)),
        Shift::Arithmetic => high_half(((wide << 32) as i64 >> amount.min(32)) as u64),
        Shift::Rotate => {
            let rotated = value.rotate_right(amount.into());
            (rotated, rotated >> 31 != 0)
        }
        Shift::ThroughCarry => (u32::from(carry) << 31 | value >> 1, value & 1 != 0),
    }
}

/// The result of an operation, which a comparison discards.
#[inline(always)]
pub(super) fn result(op: DataOp, left: u32, right: u32, carry: bool) -> u32 {
    match op {
        DataOp::And | DataOp::Tst => left & right,
        DataOp::Eor | DataOp::Teq => left ^ right,
        DataOp::Orr => left | right,
        DataOp::Bic => left & !right,
        DataOp::Mov => right,
        DataOp::Mvn => !right,
        DataOp::Add | DataOp::Cmn => left.wrapping_add(right),
        DataOp::Sub | DataOp::Cmp => left.wrapping_sub(right),
        DataOp::Rsb => right.wrapping_sub(left),
        DataOp::Adc => left.wrapping_add(right).wrapping_add(carry.into()),
        DataOp::Sbc => left.wrapping_add(!right).wrapping_add(carry.into()),
        DataOp::Rsc => right.wrapping_add(!left).wrapping_add(carry.into()),
    }
}

/// The same with its flags. A logical operation takes its carry from the shifter.
#[inline(always)]
pub(super) fn result_and_flags(
    op: DataOp,
    left: u32,
    (right, shifted_out): (u32, bool),
    old: Flags,
) -> (u32, Flags) {
    let (left, right, carry) = match op {
        DataOp::Add | DataOp::Cmn => (left, right, false),
        DataOp::Sub | DataOp::Cmp => (left, !right, true),
        DataOp::Rsb => (!left, right, true),
        DataOp::Adc => (left, right, old.carry()),
        DataOp::Sbc => (left, !right, old.carry()),
        DataOp::Rsc => (!left, right, old.carry()),
        _ => {
            let value = result(op, left, right, false);
            return (value, Flags::new(value >> 31 != 0, value == 0, shifted_out, old.overflow()));
        }
    };
    let wide = u64::from(left) + u64::from(right) + u64::from(carry);
    let sum = wide as u32;
    (
        sum,
        Flags::new(
            sum >> 31 != 0,
            sum == 0,
            wide >> 32 != 0,
            ((left ^ sum) & (right ^ sum)) >> 31 != 0,
        ),
    )
}

#[inline(always)]
pub(super) fn compare(left: u32, right: u32) -> Flags {
    let (difference, overflow) = (left as i32).overflowing_sub(right as i32);
    Flags::new(difference < 0, difference == 0, left >= right, overflow)
}

pub(super) fn unary(op: Unary, value: u32) -> u32 {
    match op {
        Unary::Clz => value.leading_zeros(),
        Unary::Rbit => value.reverse_bits(),
        Unary::Rev => value.swap_bytes(),
        Unary::Rev16 => value.swap_bytes().rotate_left(16),
        Unary::Revsh => (value as i16).swap_bytes() as u32,
    }
}

/// The low `width` bits, extended.
#[inline(always)]
pub(super) fn extend(value: u32, width: u8, signed: bool) -> u32 {
    let spare = 32 - width;
    if signed { ((value << spare) as i32 >> spare) as u32 } else { value << spare >> spare }
}
