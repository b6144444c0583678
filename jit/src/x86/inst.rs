//! The x86 instructions that the back end uses. A few stand for short sequences with jumps of their
//! own.

use kjit_midend::ir::{Cond, Symbol};

use crate::code::RelocationTarget;
use crate::emit::frame::Area;
use crate::emit::vcode::Reg;

/// A constant, or a symbol's address plus a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Immediate {
    pub symbol: Option<Symbol>,
    pub value: i32,
}

impl Immediate {
    pub fn number(value: i32) -> Immediate {
        Immediate { symbol: None, value }
    }

    pub fn as_byte(self) -> Option<u8> {
        i8::try_from(self.value).ok().filter(|_| self.symbol.is_none()).map(|byte| byte as u8)
    }
}

/// `base + (index << shift) + displacement`. With an `area` there is no `base`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address<R = Reg> {
    pub area: Option<Area>,
    pub base: Option<R>,
    pub index: Option<(R, u8)>,
    pub displacement: Immediate,
}

impl<R> Address<R> {
    pub fn absolute(value: i32) -> Address<R> {
        Address { area: None, base: None, index: None, displacement: Immediate::number(value) }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum RegOrMem {
    /// A register, or a spill slot if the operand allows one.
    Operand(Reg),
    Memory(Address),
}

#[derive(Clone, Copy, Debug)]
pub enum Source {
    RegOrMem(RegOrMem),
    Immediate(Immediate),
}

/// The values are the operations' numbers in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add = 0,
    Or = 1,
    Adc = 2,
    Sbb = 3,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

#[derive(Clone, Copy, Debug)]
pub enum Shift {
    Rol = 0,
    Ror = 1,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

#[derive(Clone, Copy, Debug)]
pub enum Unary {
    Not = 2,
    Neg = 3,
    /// These two multiply eax, into edx and eax.
    Mul = 4,
    IMul = 5,
}

/// At most one side of an instruction is in memory. A `count` of `None` is cl.
#[derive(Clone, Copy, Debug)]
pub enum Inst {
    Move {
        bytes: u8,
        to: RegOrMem,
        from: Source,
    },
    /// Moves zero, and may change the flags.
    Clear(RegOrMem),
    /// From one or two bytes.
    Extend {
        signed: bool,
        bytes: u8,
        to: Reg,
        from: RegOrMem,
    },
    Lea {
        to: Reg,
        address: Address,
    },
    Arithmetic {
        op: Arithmetic,
        bytes: u8,
        to: RegOrMem,
        from: Source,
    },
    Test {
        bytes: u8,
        left: RegOrMem,
        right: Source,
    },
    Unary {
        op: Unary,
        place: RegOrMem,
    },
    Multiply {
        to: Reg,
        by: RegOrMem,
    },
    MultiplyConstant {
        to: Reg,
        from: RegOrMem,
        by: i32,
    },
    /// Divides eax by ecx, into eax and edx. `may_overflow` guards the smallest number divided by
    /// -1.
    Divide {
        signed: bool,
        may_overflow: bool,
    },
    Shift {
        op: Shift,
        to: Reg,
        count: Option<u8>,
    },
    DoubleShift {
        left: bool,
        to: Reg,
        from: Reg,
        count: Option<u8>,
    },
    /// `bsr` or `bsf`. A zero sets the zero flag, and leaves anything in `to`.
    BitScan {
        reverse: bool,
        to: Reg,
        from: RegOrMem,
    },
    ByteSwap(Reg),
    /// Sets the whole register to 0 or 1.
    SetIf {
        cond: Cond,
        to: Reg,
    },
    MoveIf {
        cond: Cond,
        to: Reg,
        from: RegOrMem,
    },
    /// With the old value in eax (and edx), the new one in ebx (and ecx), and the address in esi.
    CompareExchange {
        bytes: u8,
    },
    Fence,
    CopyString {
        unit: u8,
    },
    FillString {
        unit: u8,
    },
    Float {
        store: bool,
        bytes: u8,
        address: Address,
    },
    Call {
        callee: RelocationTarget,
        pops: u32,
    },
    CallIndirect {
        callee: RegOrMem,
        pops: u32,
    },
    /// It uses up the register.
    GrowStack {
        bytes: Reg,
    },
}
