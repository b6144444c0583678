//! Decodes the integer A32 instructions that compiled C uses, and refuses every other word.
//!
//! It is strict so that code which runs here runs on the hardware: an instruction newer than the
//! target is refused, and so is each encoding that the architecture calls UNPREDICTABLE.

use kjit_midend::target::{BackEnd, Target};

use super::inst::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Refusal {
    #[error("is newer than armv4t")]
    TooNew,
    #[error("has an unpredictable result")]
    Unpredictable,
    #[error("is not an instruction that kjit runs on this target")]
    Unknown,
}

type Decoded = Result<Inst, Refusal>;

const ALWAYS: u32 = 14;

/// `Op::passes` for each condition.
pub(super) const PASSES: [u16; 16] = {
    let (n, z, c, v) = (0xff00, 0xf0f0, 0xcccc, 0xaaaa);
    let (higher, less) = (c & !z, n ^ v);
    [z, !z, c, !c, n, !n, v, !v, higher, !higher, !less, less, !(less | z), less | z, !0, !0]
};

pub(super) fn decode(bits: u32, target: Target) -> Result<Op, Refusal> {
    let word = Word { bits, is_v7: target.back_end == BackEnd::Armv7 };
    let inst = word.inst()?;
    let writes_pc = match inst {
        Inst::DataImmediate { data, .. }
        | Inst::DataRegister { data, .. }
        | Inst::DataShifted { data, .. } => data.rd == PC,
        Inst::TransferImmediate { transfer, .. } | Inst::TransferRegister { transfer, .. } => {
            transfer.rt == PC
        }
        Inst::Multiple { registers, .. } => registers >> 15 != 0,
        Inst::Branch { .. } | Inst::BranchRegister { .. } => true,
        _ => false,
    };
    Ok(Op { inst: specialise(inst), passes: PASSES[word.field(28, 4) as usize], writes_pc })
}

fn specialise(inst: Inst) -> Inst {
    use {DataOp::*, Inst::*};
    match inst {
        DataImmediate { data: Data { op: Cmp, rn, .. }, value, .. } => {
            CompareImmediate { rn, value }
        }
        DataRegister { data: Data { op: Cmp, rn, .. }, rm } => CompareRegister { rn, rm },
        DataImmediate { data: Data { op, sets_flags: false, rd, rn }, value, .. } => match op {
            Mov => Constant { rd, value },
            Add => AddImmediate { rd, rn, value },
            Sub => AddImmediate { rd, rn, value: value.wrapping_neg() },
            _ => inst,
        },
        DataRegister { data: Data { op: Mov, sets_flags: false, rd, .. }, rm } => Move { rd, rm },
        DataRegister { data: Data { op: Add, sets_flags: false, rd, rn }, rm } => {
            AddShifted { rd, rn, rm, left: 0 }
        }
        DataShifted {
            data: Data { op: Add, sets_flags: false, rd, rn },
            rm,
            shift: Shift::Left,
            amount,
        } => AddShifted { rd, rn, rm, left: amount },
        TransferImmediate {
            transfer: Transfer { kind, rt, rn, indexing: Indexing::Offset },
            offset,
        } => match kind {
            Access::Ldr => LoadWord { rt, rn, offset },
            Access::Str => StoreWord { rt, rn, offset },
            _ => inst,
        },
        _ => inst,
    }
}

#[derive(Clone, Copy)]
struct Word {
    bits: u32,
    is_v7: bool,
}

fn predictable(condition: bool) -> Result<(), Refusal> {
    if condition { Ok(()) } else { Err(Refusal::Unpredictable) }
}

impl Word {
    fn field(self, lowest: u32, width: u32) -> u32 {
        self.bits >> lowest & ((1 << width) - 1)
    }

    fn bit(self, position: u32) -> bool {
        self.field(position, 1) != 0
    }

    /// Whether the bits under `mask`, below the condition, are those of `pattern`.
    fn is(self, mask: u32, pattern: u32) -> bool {
        self.bits & mask == pattern
    }

    fn any_register(self, lowest: u32) -> Reg {
        Reg(self.field(lowest, 4) as u8)
    }

    fn register(self, lowest: u32) -> Result<Reg, Refusal> {
        predictable(self.any_register(lowest) != PC).map(|()| self.any_register(lowest))
    }

    /// A field in which 15 means that there is no register.
    fn optional_register(self, lowest: u32) -> Option<Reg> {
        self.register(lowest).ok()
    }

    fn needs_v7(self) -> Result<(), Refusal> {
        if self.is_v7 { Ok(()) } else { Err(Refusal::TooNew) }
    }

    fn inst(self) -> Decoded {
        if self.field(28, 4) > ALWAYS {
            return self.unconditional();
        }
        // Where a comparison would leave the flags alone, other instructions live.
        let not_data = self.is(0x0190_0000, 0x0100_0000);
        match self.field(25, 3) {
            0b000 if self.is(0x0100_00f0, 0x0000_0090) => self.multiply(),
            0b000 if self.is(0x0100_00f0, 0x0100_0090) => self.synchronisation(),
            0b000 if self.is(0x90, 0x90) => self.extra_transfer(),
            0b000 if not_data => self.miscellaneous(),
            0b001 if not_data => self.wide_immediate(),
            0b000 | 0b001 => self.data(),
            0b011 if self.bit(4) => self.media(),
            0b010 | 0b011 => self.word_or_byte_transfer(),
            0b100 => self.multiple(),
            0b101 => {
                Ok(Inst::Branch { offset: ((self.bits << 8) as i32 >> 6) + 8, link: self.bit(24) })
            }
            _ => Err(Refusal::Unknown),
        }
    }

    fn unconditional(self) -> Decoded {
        let inst = match self.bits {
            0xf57f_f01f => Inst::ClearExclusive,
            // `dsb`, `dmb` and `isb`, and then `pld` with an immediate.
            0xf57f_f040..=0xf57f_f06f => Inst::Nothing,
            _ if self.is(0x0f70_f000, 0x0550_f000) => Inst::Nothing,
            _ => return Err(Refusal::Unknown),
        };
        self.needs_v7().map(|()| inst)
    }

    fn data(self) -> Decoded {
        use DataOp::*;
        let op = [And, Eor, Sub, Rsb, Add, Adc, Sbc, Rsc, Tst, Teq, Cmp, Cmn, Orr, Mov, Bic, Mvn]
            [self.field(21, 4) as usize];
        let data = Data {
            op,
            sets_flags: self.bit(20),
            rd: self.any_register(12),
            rn: self.any_register(16),
        };
        predictable(match op {
            Tst | Teq | Cmp | Cmn => data.rd == Reg(0),
            Mov | Mvn => data.rn == Reg(0),
            _ => true,
        })?;
        // This would be a return from an exception.
        predictable(data.rd != PC || !data.sets_flags)?;
        if self.bit(25) {
            let rotation = 2 * self.field(8, 4);
            return Ok(Inst::DataImmediate {
                data,
                value: self.field(0, 8).rotate_right(rotation),
                rotated: rotation != 0,
            });
        }
        if self.bit(4) {
            predictable(data.rd != PC && data.rn != PC)?;
            return Ok(Inst::DataShiftedByRegister {
                data,
                rm: self.register(0)?,
                shift: self.shift(),
                rs: self.register(8)?,
            });
        }
        Ok(match self.immediate_shift() {
            (_, 0) => Inst::DataRegister { data, rm: self.any_register(0) },
            (shift, amount) => Inst::DataShifted { data, rm: self.any_register(0), shift, amount },
        })
    }

    fn shift(self) -> Shift {
        [Shift::Left, Shift::Right, Shift::Arithmetic, Shift::Rotate][self.field(5, 2) as usize]
    }

    fn immediate_shift(self) -> (Shift, u8) {
        match (self.shift(), self.field(7, 5) as u8) {
            (Shift::Rotate, 0) => (Shift::ThroughCarry, 1),
            (shift @ (Shift::Right | Shift::Arithmetic), 0) => (shift, 32),
            written => written,
        }
    }

    fn wide_immediate(self) -> Decoded {
        let value = (self.field(16, 4) << 12 | self.field(0, 12)) as u16;
        let inst = match self.field(21, 2) {
            0b00 => Inst::Constant { rd: self.register(12)?, value: value.into() },
            0b10 => Inst::MoveTop { rd: self.register(12)?, value },
            // `nop` and `yield`
            _ if self.is(0x0fff_fffe, 0x0320_f000) => Inst::Nothing,
            _ => return Err(Refusal::Unknown),
        };
        self.needs_v7().map(|()| inst)
    }

    fn miscellaneous(self) -> Decoded {
        if self.is(0x0fff_fff0, 0x012f_ff10) {
            return Ok(Inst::BranchRegister { rm: self.any_register(0), link: false });
        }
        let inst = if self.is(0x0fff_fff0, 0x012f_ff30) {
            Inst::BranchRegister { rm: self.register(0)?, link: true }
        } else if self.is(0x0fff_0ff0, 0x016f_0f10) {
            self.unary(Unary::Clz)?
        } else {
            return Err(Refusal::Unknown);
        };
        self.needs_v7().map(|()| inst)
    }

    fn unary(self, op: Unary) -> Decoded {
        Ok(Inst::Unary { op, rd: self.register(12)?, rm: self.register(0)? })
    }

    fn multiply(self) -> Decoded {
        let (rd, ra, rm, rn) =
            (self.register(16)?, self.register(12)?, self.register(8)?, self.register(0)?);
        let sets_flags = self.bit(20);
        let kind = self.field(21, 3);
        if matches!(kind, 0b010 | 0b011) {
            self.needs_v7().and(if sets_flags { Err(Refusal::Unknown) } else { Ok(()) })?;
        }
        // Before armv6, the multiplier went on reading its first operand while it wrote the result.
        predictable(self.is_v7 || rd != rn)?;
        let short = |op, ra| Ok(Inst::Multiply { op, rd, rn, rm, ra, sets_flags });
        let op = match kind {
            0b000 => return predictable(ra == Reg(0)).and(short(Product::Low, None)),
            0b001 => return short(Product::Low, Some(ra)),
            0b011 => return short(Product::Subtracted, Some(ra)),
            0b010 => LongProduct::Umaal,
            0b100 => LongProduct::Umull,
            0b101 => LongProduct::Umlal,
            0b110 => LongProduct::Smull,
            _ => LongProduct::Smlal,
        };
        predictable(rd != ra && (self.is_v7 || ra != rn))?;
        Ok(Inst::MultiplyLong { op, low: ra, high: rd, rn, rm, sets_flags })
    }

    fn media(self) -> Decoded {
        let (lowest, other) = (self.field(7, 5), self.field(16, 5));
        let inst = if self.is(0x0fff_0f70, 0x06bf_0f30) {
            self.unary(if self.bit(7) { Unary::Rev16 } else { Unary::Rev })?
        } else if self.is(0x0fff_0f70, 0x06ff_0f30) {
            self.unary(if self.bit(7) { Unary::Revsh } else { Unary::Rbit })?
        } else if self.is(0x0fa0_03f0, 0x06a0_0070) {
            Inst::Extend {
                rd: self.register(12)?,
                rm: self.register(0)?,
                add: self.optional_register(16),
                rotation: 8 * self.field(10, 2) as u8,
                width: if self.bit(20) { 16 } else { 8 },
                signed: !self.bit(22),
            }
        } else if self.is(0x0fa0_0070, 0x07a0_0050) {
            predictable(lowest + other < 32)?;
            let (rd, rn) = (self.register(12)?, self.register(0)?);
            Inst::Extract {
                rd,
                rn,
                lowest: lowest as u8,
                width: other as u8 + 1,
                signed: !self.bit(22),
            }
        } else if self.is(0x0fe0_0070, 0x07c0_0010) {
            predictable(lowest <= other)?;
            let mask = u32::MAX >> (31 - other) & u32::MAX << lowest;
            Inst::Insert { rd: self.register(12)?, rn: self.optional_register(0), mask }
        } else if self.is(0x0ff0_00f0, 0x0750_0010) {
            let (rd, rn, rm) = (self.register(16)?, self.register(0)?, self.register(8)?);
            Inst::Multiply {
                op: Product::SignedHigh,
                rd,
                rn,
                rm,
                ra: self.optional_register(12),
                sets_flags: false,
            }
        } else {
            // `udiv` and `sdiv` end here too: they are an extension to armv7-a.
            return Err(Refusal::Unknown);
        };
        self.needs_v7().map(|()| inst)
    }

    fn word_or_byte_transfer(self) -> Decoded {
        let kind = [Access::Str, Access::Ldr, Access::Strb, Access::Ldrb]
            [(2 * self.field(22, 1) + self.field(20, 1)) as usize];
        if !self.bit(25) {
            return self.transfer_immediate(kind, self.field(0, 12));
        }
        let (shift, amount) = self.immediate_shift();
        self.transfer_register(kind, shift, amount)
    }

    fn extra_transfer(self) -> Decoded {
        let kind = match (self.field(5, 2), self.bit(20)) {
            (0b01, false) => Access::Strh,
            (0b01, true) => Access::Ldrh,
            (0b10, true) => Access::Ldrsb,
            (0b11, true) => Access::Ldrsh,
            (0b10, false) => self.needs_v7().map(|()| Access::Ldrd)?,
            _ => self.needs_v7().map(|()| Access::Strd)?,
        };
        if self.bit(22) {
            return self.transfer_immediate(kind, self.field(8, 4) << 4 | self.field(0, 4));
        }
        predictable(self.field(8, 4) == 0)?;
        predictable(
            kind != Access::Ldrd || !overlaps(self.any_register(0), self.any_register(12), kind),
        )?;
        self.transfer_register(kind, Shift::Left, 0)
    }

    fn transfer_immediate(self, kind: Access, size: u32) -> Decoded {
        let offset = if self.bit(23) { size as i32 } else { -(size as i32) };
        Ok(Inst::TransferImmediate { transfer: self.transfer(kind)?, offset })
    }

    fn transfer_register(self, kind: Access, shift: Shift, amount: u8) -> Decoded {
        let (transfer, rm) = (self.transfer(kind)?, self.register(0)?);
        predictable(self.is_v7 || transfer.indexing == Indexing::Offset || rm != transfer.rn)?;
        Ok(Inst::TransferRegister { transfer, rm, shift, amount, subtract: !self.bit(23) })
    }

    fn transfer(self, kind: Access) -> Result<Transfer, Refusal> {
        let indexing = match (self.bit(24), self.bit(21)) {
            (true, false) => Indexing::Offset,
            (true, true) => Indexing::Before,
            (false, false) => Indexing::After,
            (false, true) => return Err(Refusal::Unknown),
        };
        // What a store of pc writes differs from one processor to the next.
        let rt = if kind == Access::Ldr {
            self.any_register(12)
        } else {
            self.first_register(12, kind)?
        };
        let rn = self.any_register(16);
        predictable(indexing == Indexing::Offset || (rn != PC && !overlaps(rn, rt, kind)))?;
        Ok(Transfer { kind, rt, rn, indexing })
    }

    /// A doubleword goes in an even register and the next.
    fn first_register(self, lowest: u32, kind: Access) -> Result<Reg, Refusal> {
        let rt = self.register(lowest)?;
        predictable(kind.bytes() < 8 || (rt.0.is_multiple_of(2) && rt != LR)).map(|()| rt)
    }

    fn multiple(self) -> Decoded {
        if self.bit(22) {
            return Err(Refusal::Unknown);
        }
        let (load, rn, registers, writes_back) =
            (self.bit(20), self.register(16)?, self.bits as u16, self.bit(21));
        let stored_first = !load && registers.trailing_zeros() == rn.0.into();
        predictable(registers != 0 && (load || registers >> 15 == 0))?;
        predictable(!writes_back || registers >> rn.0 & 1 == 0 || stored_first)?;
        let size = 4 * registers.count_ones() as i8;
        let (first, step) = match (self.bit(23), self.bit(24)) {
            (true, before) => (if before { 4 } else { 0 }, size),
            (false, before) => (if before { -size } else { 4 - size }, -size),
        };
        Ok(Inst::Multiple { load, rn, registers, first, step: if writes_back { step } else { 0 } })
    }

    fn synchronisation(self) -> Decoded {
        let (rn, rd) = (self.register(16)?, self.register(12)?);
        // armv7 processors may lack `swp`.
        if self.is(0x00b0_0f00, 0) && !self.is_v7 {
            let rt2 = self.register(0)?;
            return predictable(rn != rd && rn != rt2).map(|()| Inst::Swap {
                rt: rd,
                rt2,
                rn,
                byte: self.bit(22),
            });
        }
        if !self.is(0x0080_0f00, 0x0080_0f00) {
            return Err(Refusal::Unknown);
        }
        self.needs_v7()?;
        let size = self.field(21, 2) as usize;
        if self.bit(20) {
            let kind = [Access::Ldr, Access::Ldrd, Access::Ldrb, Access::Ldrh][size];
            predictable(self.field(0, 4) == 15)?;
            return Ok(Inst::LoadExclusive { rt: self.first_register(12, kind)?, rn, kind });
        }
        let kind = [Access::Str, Access::Strd, Access::Strb, Access::Strh][size];
        let rt = self.first_register(0, kind)?;
        predictable(rd != rn && !overlaps(rd, rt, kind)).map(|()| Inst::StoreExclusive {
            status: rd,
            rt,
            rn,
            kind,
        })
    }
}

/// Whether `register` is one of those that an access of `rt` transfers.
fn overlaps(register: Reg, rt: Reg, kind: Access) -> bool {
    register == rt || (kind.bytes() == 8 && register.0 == rt.0 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_what_the_architecture_lacks() {
        let (runs, too_new, unknown) = (None, Some(Refusal::TooNew), Some(Refusal::Unknown));
        let unpredictable = Some(Refusal::Unpredictable);
        for (word, text, on_v4t, on_v7) in [
            (0xe12f_ff1e, "bx lr", runs, runs),
            (0xe301_0234, "movw r0, #0x1234", too_new, runs),
            (0xe16f_0f11, "clz r0, r1", too_new, runs),
            (0xe1c2_00d0, "ldrd r0, r1, [r2]", too_new, runs),
            (0xe12f_ff33, "blx r3", too_new, runs),
            (0xe6ef_0071, "uxtb r0, r1", too_new, runs),
            (0xe060_3291, "mls r0, r1, r2, r3", too_new, runs),
            (0xe191_0f9f, "ldrex r0, [r1]", too_new, runs),
            (0xf57f_f05b, "dmb ish", too_new, runs),
            (0xe730_f211, "udiv r0, r1, r2", unknown, unknown),
            (0xef00_0000, "svc #0", unknown, unknown),
            (0xee30_0a20, "vadd.f32 s0, s0, s1", unknown, unknown),
            (0xe000_0190, "mul r0, r0, r1", unpredictable, runs),
            (0xe490_0004, "ldr r0, [r0], #4", unpredictable, unpredictable),
            (0xe1c2_10d0, "ldrd r1, r2, [r2]", too_new, unpredictable),
        ] {
            assert_eq!(decode(word, Target::Armv4t).err(), on_v4t, "{text} on armv4t");
            assert_eq!(decode(word, Target::Armv7).err(), on_v7, "{text} on armv7");
        }
    }
}
