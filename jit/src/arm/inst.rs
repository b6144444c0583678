//! The A32 instructions that the back end uses. A few stand for short sequences.

use kjit_midend::ir::{Cond, Symbol};

use crate::code::RelocationTarget;
use crate::emit::frame::Area;
use crate::emit::vcode::Reg;

/// The largest offset of a load or store of a word or an unsigned byte.
pub const WORD_REACH: u32 = 4095;

/// The same for a halfword or a signed byte.
pub const SHORT_REACH: u32 = 255;

/// A constant that is eight bits rotated by an even amount, as its twelve-bit field.
#[derive(Clone, Copy, Debug)]
pub struct Immediate(pub u32);

impl Immediate {
    pub const ZERO: Immediate = Immediate(0);
    pub const ONE: Immediate = Immediate(1);

    pub fn new(value: u32) -> Option<Immediate> {
        let turns = (0..16).find(|turns| value.rotate_left(2 * turns) <= 0xff)?;
        Some(Immediate(turns << 8 | value.rotate_left(2 * turns)))
    }

    /// Immediates with no bit in common that add up to `value`. There are at most four.
    pub fn parts(mut value: u32) -> impl Iterator<Item = Immediate> {
        std::iter::from_fn(move || {
            let lowest = value & 0xffu32.checked_shl(value.trailing_zeros() & !1)?;
            let part = if Immediate::new(value).is_some() { value } else { lowest };
            value ^= part;
            Immediate::new(part)
        })
    }
}

/// The values are the operations' numbers in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    And = 0,
    Eor = 1,
    Sub = 2,
    Rsb = 3,
    Add = 4,
    Adc = 5,
    Sbc = 6,
    Rsc = 7,
    Tst = 8,
    Cmp = 10,
    Cmn = 11,
    Orr = 12,
    Mov = 13,
    Bic = 14,
    Mvn = 15,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Lsl = 0,
    Lsr = 1,
    Asr = 2,
    Ror = 3,
}

/// The flexible second operand.
#[derive(Clone, Copy, Debug)]
pub enum Operand<R = Reg> {
    Immediate(Immediate),
    /// By 1 to 31, or left by 0.
    Shifted(R, Shift, u8),
    ShiftedBy(R, Shift, R),
}

impl<R> Operand<R> {
    pub fn plain(register: R) -> Operand<R> {
        Operand::Shifted(register, Shift::Lsl, 0)
    }

    pub fn map<S>(self, mut name: impl FnMut(R) -> S) -> Operand<S> {
        match self {
            Operand::Immediate(immediate) => Operand::Immediate(immediate),
            Operand::Shifted(value, shift, count) => Operand::Shifted(name(value), shift, count),
            Operand::ShiftedBy(value, shift, count) => {
                Operand::ShiftedBy(name(value), shift, name(count))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transfer {
    Store { bytes: u8 },
    Load { bytes: u8, signed: bool },
}

impl Transfer {
    pub const LOAD_WORD: Transfer = Transfer::Load { bytes: 4, signed: false };

    /// Halfwords and signed bytes have an encoding with a shorter offset and no shift.
    pub fn is_short(self) -> bool {
        matches!(
            self,
            Transfer::Store { bytes: 2 }
                | Transfer::Load { bytes: 2, .. }
                | Transfer::Load { signed: true, .. }
        )
    }

    pub fn reach(self) -> u32 {
        if self.is_short() { SHORT_REACH } else { WORD_REACH }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Offset<R = Reg> {
    Constant(i32),
    Index {
        subtract: bool,
        index: R,
        shift: Shift,
        count: u8,
    },
    /// The access is at the base, which then moves by this much.
    Step(i32),
}

/// armv7's operations on one register, with their encodings.
#[derive(Clone, Copy, Debug)]
pub enum Unary {
    Clz = 0x016f_0f10,
    Rbit = 0x06ff_0f30,
    Rev = 0x06bf_0f30,
}

#[derive(Clone, Copy, Debug)]
pub enum Inst {
    /// A comparison has no `to`, and a move has no `left`.
    Data {
        cond: Option<Cond>,
        op: Op,
        sets_flags: bool,
        to: Option<Reg>,
        left: Option<Reg>,
        right: Operand,
    },
    Copy {
        to: Reg,
        from: Reg,
    },
    Constant {
        to: Reg,
        value: u32,
    },
    SymbolAddress {
        to: Reg,
        symbol: Symbol,
        addend: i32,
    },
    FrameAddress {
        to: Reg,
        area: Area,
        offset: i32,
    },
    /// Loads a word at any offset.
    LoadFrame {
        to: Reg,
        area: Area,
        offset: i32,
    },
    Transfer {
        transfer: Transfer,
        data: Reg,
        base: Reg,
        offset: Offset,
    },
    /// The product, or `addend` plus it, or on armv7 `addend` minus it.
    Multiply {
        to: Reg,
        left: Reg,
        right: Reg,
        addend: Option<Reg>,
        subtract: bool,
    },
    MultiplyLong {
        signed: bool,
        low: Reg,
        high: Reg,
        left: Reg,
        right: Reg,
    },
    Unary {
        op: Unary,
        to: Reg,
        from: Reg,
    },
    /// For armv7.
    ExtractBits {
        signed: bool,
        to: Reg,
        from: Reg,
        lowest: u8,
        width: u8,
    },
    /// For armv7. The address is in r6, the expected value in r4 and r5, and the new one in r2 and
    /// r3. It leaves the old value in r0 and r1, and overwrites ip.
    CompareExchange {
        bytes: u8,
    },
    Fence,
    Call(RelocationTarget),
    CallIndirect(Reg),
    /// It uses up the register, and overwrites lr.
    GrowStack {
        bytes: Reg,
    },
}
