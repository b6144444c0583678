//! An A32 instruction with its fields taken apart, which is done once, when the program loads.

use std::ops::{Index, IndexMut};

/// A register's number, from 0 to 15.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reg(pub u8);

pub(super) const SP: Reg = Reg(13);
pub(super) const LR: Reg = Reg(14);
pub(super) const PC: Reg = Reg(15);

impl Index<Reg> for [u32; 16] {
    type Output = u32;

    #[inline(always)]
    fn index(&self, register: Reg) -> &u32 {
        &self[usize::from(register.0 & 15)]
    }
}

impl IndexMut<Reg> for [u32; 16] {
    #[inline(always)]
    fn index_mut(&mut self, register: Reg) -> &mut u32 {
        &mut self[usize::from(register.0 & 15)]
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    pub inst: Inst,
    /// Bit `n` is set if the condition holds when the flags NZCV make the number `n`.
    pub passes: u16,
    pub writes_pc: bool,
}

impl Op {
    pub const REFUSED: Op = Op { inst: Inst::Refused, passes: u16::MAX, writes_pc: false };
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Inst {
    // The commonest forms of the general instructions that follow, which then take one dispatch
    // rather than two.
    Constant {
        rd: Reg,
        value: u32,
    },
    Move {
        rd: Reg,
        rm: Reg,
    },
    AddImmediate {
        rd: Reg,
        rn: Reg,
        value: u32,
    },
    AddShifted {
        rd: Reg,
        rn: Reg,
        rm: Reg,
        left: u8,
    },
    CompareImmediate {
        rn: Reg,
        value: u32,
    },
    CompareRegister {
        rn: Reg,
        rm: Reg,
    },
    LoadWord {
        rt: Reg,
        rn: Reg,
        offset: i32,
    },
    StoreWord {
        rt: Reg,
        rn: Reg,
        offset: i32,
    },

    /// A rotated immediate gives the carry of a logical operation.
    DataImmediate {
        data: Data,
        value: u32,
        rotated: bool,
    },
    DataRegister {
        data: Data,
        rm: Reg,
    },
    DataShifted {
        data: Data,
        rm: Reg,
        shift: Shift,
        amount: u8,
    },
    DataShiftedByRegister {
        data: Data,
        rm: Reg,
        shift: Shift,
        rs: Reg,
    },
    MoveTop {
        rd: Reg,
        value: u16,
    },
    /// Without `ra`, the result is the product alone.
    Multiply {
        op: Product,
        rd: Reg,
        rn: Reg,
        rm: Reg,
        ra: Option<Reg>,
        sets_flags: bool,
    },
    MultiplyLong {
        op: LongProduct,
        low: Reg,
        high: Reg,
        rn: Reg,
        rm: Reg,
        sets_flags: bool,
    },
    Unary {
        op: Unary,
        rd: Reg,
        rm: Reg,
    },
    /// `ubfx` and `sbfx`.
    Extract {
        rd: Reg,
        rn: Reg,
        lowest: u8,
        width: u8,
        signed: bool,
    },
    /// `uxtb`, `sxtah` and their kin.
    Extend {
        rd: Reg,
        rm: Reg,
        add: Option<Reg>,
        rotation: u8,
        width: u8,
        signed: bool,
    },
    /// `bfi`, or `bfc` without `rn`.
    Insert {
        rd: Reg,
        rn: Option<Reg>,
        mask: u32,
    },
    TransferImmediate {
        transfer: Transfer,
        offset: i32,
    },
    TransferRegister {
        transfer: Transfer,
        rm: Reg,
        shift: Shift,
        amount: u8,
        subtract: bool,
    },
    /// The lowest register goes at `rn + first`, and then `rn` moves by `step`.
    Multiple {
        load: bool,
        rn: Reg,
        registers: u16,
        first: i8,
        step: i8,
    },
    Swap {
        rt: Reg,
        rt2: Reg,
        rn: Reg,
        byte: bool,
    },
    LoadExclusive {
        rt: Reg,
        rn: Reg,
        kind: Access,
    },
    StoreExclusive {
        status: Reg,
        rt: Reg,
        rn: Reg,
        kind: Access,
    },
    ClearExclusive,
    /// From the instruction's own address.
    Branch {
        offset: i32,
        link: bool,
    },
    BranchRegister {
        rm: Reg,
        link: bool,
    },
    /// Hints and barriers.
    Nothing,
    Refused,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Data {
    pub op: DataOp,
    pub sets_flags: bool,
    pub rd: Reg,
    pub rn: Reg,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DataOp {
    And,
    Eor,
    Sub,
    Rsb,
    Add,
    Adc,
    Sbc,
    Rsc,
    Tst,
    Teq,
    Cmp,
    Cmn,
    Orr,
    Mov,
    Bic,
    Mvn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shift {
    Left,
    Right,
    Arithmetic,
    Rotate,
    /// `rrx`
    ThroughCarry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Product {
    /// `mul` and `mla`
    Low,
    /// `mls`
    Subtracted,
    /// `smmul` and `smmla`
    SignedHigh,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LongProduct {
    Umull,
    Umlal,
    Smull,
    Smlal,
    Umaal,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Unary {
    Clz,
    Rbit,
    Rev,
    Rev16,
    Revsh,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Transfer {
    pub kind: Access,
    pub rt: Reg,
    pub rn: Reg,
    pub indexing: Indexing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Indexing {
    Offset,
    Before,
    After,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Ldr,
    Ldrb,
    Ldrh,
    Ldrsb,
    Ldrsh,
    Ldrd,
    Str,
    Strb,
    Strh,
    Strd,
}

impl Access {
    pub fn bytes(self) -> u8 {
        match self {
            Access::Ldrb | Access::Ldrsb | Access::Strb => 1,
            Access::Ldrh | Access::Ldrsh | Access::Strh => 2,
            Access::Ldr | Access::Str => 4,
            Access::Ldrd | Access::Strd => 8,
        }
    }
}
