//! The processor: its registers, and the loop that executes decoded instructions.

use kjit_midend::target::Target;

use super::alu::{self, Flags};
use super::inst::*;
use super::memory::Memory;
use crate::fault::Touch;
use crate::machine::Registers;

/// Why the loop stopped. The pc is then that of the instruction at fault, or of the next to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(super) enum Exit {
    /// The pc is not that of any word of the code.
    Left,
    /// The budget is spent.
    Paused,
    Refused,
    BadAddress(u32, Touch),
    Unaligned(u32, u8),
    StackOverflow,
    DivisionByZero,
}

#[derive(Clone)]
pub(super) struct Cpu {
    pub r: [u32; 16],
    pub flags: Flags,
    /// The address that the last `ldrex` marked.
    pub exclusive: Option<u32>,
    /// The bits of an address that alignment applies to, in a single load or store: none on armv7.
    pub strictness: u32,
    pub stack_bottom: u32,
}

impl Cpu {
    pub fn new(target: Target, stack_bottom: u32) -> Cpu {
        let strictness = if target.features.unaligned_access { 0 } else { 3 };
        Cpu { r: [0; 16], flags: Flags::default(), exclusive: None, strictness, stack_bottom }
    }

    pub fn load_arguments(&mut self, registers: &Registers) {
        self.r
            .iter_mut()
            .zip(&registers.ints[..4])
            .for_each(|(register, &word)| *register = word as u32);
    }

    pub fn store_arguments(&self, registers: &mut Registers) {
        registers
            .ints
            .iter_mut()
            .zip(&self.r[..4])
            .for_each(|(word, &register)| *word = register.into());
    }

    /// A real helper need keep neither ip nor the flags, so code that counts on them goes wrong
    /// here too.
    pub fn return_from_helper(&mut self) {
        self.r[PC] = self.r[LR];
        self.r[12] = 0xdead_c0de;
        self.flags.0 ^= 15;
        self.exclusive = None;
    }

    pub fn pair(&self, low: u8, high: u8) -> u64 {
        u64::from(self.r[Reg(high)]) << 32 | u64::from(self.r[Reg(low)])
    }

    pub fn set_pair(&mut self, low: u8, high: u8, value: u64) {
        (self.r[Reg(low)], self.r[Reg(high)]) = (value as u32, (value >> 32) as u32);
    }

    /// Runs `ops`, which begin at the pc, as far as the first jump that is taken. It takes one from
    /// `budget`, which must not be zero, for each instruction.
    #[inline(always)]
    pub fn run_to_jump(
        &mut self,
        ops: &[Op],
        memory: &mut Memory,
        budget: &mut u64,
    ) -> Result<(), Exit> {
        let (start, allowed) = (self.r[PC], &ops[..ops.len().min(*budget as usize)]);
        let mut rest = allowed.iter();
        let outcome = self.run_straight(&mut rest, start, memory);
        let count = allowed.len() - rest.len();
        *budget -= count as u64;
        outcome.inspect_err(|_| self.r[PC] = start + 4 * (count as u32 - 1))
    }

    /// Leaves the pc at the next instruction, unless there is a fault.
    #[inline(always)]
    fn run_straight(
        &mut self,
        ops: &mut std::slice::Iter<Op>,
        start: u32,
        memory: &mut Memory,
    ) -> Result<(), Exit> {
        let mut next = start;
        for op in ops {
            next += 4;
            if op.passes != u16::MAX && u32::from(op.passes) >> self.flags.0 & 1 == 0 {
                continue;
            }
            self.r[PC] = next + 4;
            self.execute(&op.inst, next - 4, memory)?;
            // As a signed number, a stack pointer that has wrapped past zero is also too low.
            if (self.r[SP] as i32) < self.stack_bottom as i32 {
                return Err(Exit::StackOverflow);
            }
            if op.writes_pc {
                return Ok(());
            }
        }
        self.r[PC] = next;
        Ok(())
    }

    #[inline(always)]
    pub fn execute(&mut self, inst: &Inst, pc: u32, memory: &mut Memory) -> Result<(), Exit> {
        match *inst {
            Inst::Constant { rd, value } => self.r[rd] = value,
            Inst::Move { rd, rm } => self.r[rd] = self.r[rm],
            Inst::AddImmediate { rd, rn, value } => self.r[rd] = self.r[rn].wrapping_add(value),
            Inst::AddShifted { rd, rn, rm, left } => {
                self.r[rd] = self.r[rn].wrapping_add(self.r[rm] << left)
            }
            Inst::CompareImmediate { rn, value } => self.flags = alu::compare(self.r[rn], value),
            Inst::CompareRegister { rn, rm } => self.flags = alu::compare(self.r[rn], self.r[rm]),
            Inst::LoadWord { rt, rn, offset } => {
                self.access(Access::Ldr, rt, self.r[rn].wrapping_add_signed(offset), memory)?
            }
            Inst::StoreWord { rt, rn, offset } => {
                self.access(Access::Str, rt, self.r[rn].wrapping_add_signed(offset), memory)?
            }
            Inst::DataImmediate { data, value, rotated } => {
                self.data(
                    data,
                    (value, if rotated { value >> 31 != 0 } else { self.flags.carry() }),
                );
            }
            Inst::DataRegister { data, rm } => self.data(data, (self.r[rm], self.flags.carry())),
            Inst::DataShifted { data, rm, shift, amount } => {
                self.data(data, alu::shift(self.r[rm], shift, amount, self.flags.carry()))
            }
            Inst::DataShiftedByRegister { data, rm, shift, rs } => {
                self.data(
                    data,
                    alu::shift(self.r[rm], shift, self.r[rs] as u8, self.flags.carry()),
                );
            }
            Inst::MoveTop { rd, value } => {
                self.r[rd] = u32::from(value) << 16 | self.r[rd] & 0xffff
            }
            Inst::Multiply { op, rd, rn, rm, ra, sets_flags } => {
                let product = i64::from(self.r[rn] as i32) * i64::from(self.r[rm] as i32);
                let addend = ra.map_or(0, |ra| self.r[ra]);
                self.r[rd] = match op {
                    Product::Low => addend.wrapping_add(product as u32),
                    Product::Subtracted => addend.wrapping_sub(product as u32),
                    Product::SignedHigh => addend.wrapping_add((product >> 32) as u32),
                };
                self.product_flags(sets_flags, (self.r[rd] as i32).into());
            }
            Inst::MultiplyLong { op, low, high, rn, rm, sets_flags } => {
                let value = self.long_product(op, self.pair(low.0, high.0), self.r[rn], self.r[rm]);
                self.set_pair(low.0, high.0, value);
                self.product_flags(sets_flags, value as i64);
            }
            Inst::Unary { op, rd, rm } => self.r[rd] = alu::unary(op, self.r[rm]),
            Inst::Extract { rd, rn, lowest, width, signed } => {
                self.r[rd] = alu::extend(self.r[rn] >> lowest, width, signed)
            }
            Inst::Extend { rd, rm, add, rotation, width, signed } => {
                let value = alu::extend(self.r[rm].rotate_right(rotation.into()), width, signed);
                self.r[rd] = value.wrapping_add(add.map_or(0, |rn| self.r[rn]));
            }
            Inst::Insert { rd, rn, mask } => {
                self.r[rd] = self.r[rd] & !mask
                    | rn.map_or(0, |rn| self.r[rn]) << mask.trailing_zeros() & mask;
            }
            Inst::TransferImmediate { transfer, offset } => {
                self.transfer(transfer, offset as u32, memory)?
            }
            Inst::TransferRegister { transfer, rm, shift, amount, subtract } => {
                let (offset, _) = alu::shift(self.r[rm], shift, amount, self.flags.carry());
                self.transfer(
                    transfer,
                    if subtract { offset.wrapping_neg() } else { offset },
                    memory,
                )?;
            }
            Inst::Multiple { load, rn, registers, first, step } => {
                self.multiple(
                    load,
                    registers,
                    self.r[rn].wrapping_add_signed(first.into()),
                    memory,
                )?;
                self.r[rn] = self.r[rn].wrapping_add_signed(step.into());
            }
            Inst::Branch { offset, link } => self.branch(pc.wrapping_add_signed(offset), link, pc),
            Inst::BranchRegister { rm, link } => self.branch(self.r[rm], link, pc),
            Inst::Nothing => {}
            Inst::Refused => return Err(Exit::Refused),
            Inst::Swap { .. }
            | Inst::LoadExclusive { .. }
            | Inst::StoreExclusive { .. }
            | Inst::ClearExclusive => {
                self.synchronise(inst, memory)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn data(&mut self, Data { op, sets_flags, rd, rn }: Data, operand: (u32, bool)) {
        if !sets_flags {
            self.r[rd] = alu::result(op, self.r[rn], operand.0, self.flags.carry());
            return;
        }
        let value;
        (value, self.flags) = alu::result_and_flags(op, self.r[rn], operand, self.flags);
        if !matches!(op, DataOp::Tst | DataOp::Teq | DataOp::Cmp | DataOp::Cmn) {
            self.r[rd] = value;
        }
    }

    #[inline(always)]
    fn long_product(&self, op: LongProduct, old: u64, left: u32, right: u32) -> u64 {
        let unsigned = u64::from(left) * u64::from(right);
        let signed = (i64::from(left as i32) * i64::from(right as i32)) as u64;
        match op {
            LongProduct::Umull => unsigned,
            LongProduct::Umlal => unsigned.wrapping_add(old),
            LongProduct::Smull => signed,
            LongProduct::Smlal => signed.wrapping_add(old),
            LongProduct::Umaal => unsigned + (old >> 32) + (old & 0xffff_ffff),
        }
    }

    #[inline(always)]
    fn product_flags(&mut self, sets_flags: bool, value: i64) {
        if sets_flags {
            self.flags =
                Flags::new(value < 0, value == 0, self.flags.carry(), self.flags.overflow());
        }
    }

    #[inline(always)]
    fn branch(&mut self, to: u32, link: bool, pc: u32) {
        self.r[PC] = to;
        if link {
            self.r[LR] = pc + 4;
        }
    }

    #[inline(always)]
    fn transfer(
        &mut self,
        Transfer { kind, rt, rn, indexing }: Transfer,
        offset: u32,
        memory: &mut Memory,
    ) -> Result<(), Exit> {
        let (base, moved) = (self.r[rn], self.r[rn].wrapping_add(offset));
        self.access(kind, rt, if indexing == Indexing::After { base } else { moved }, memory)?;
        if indexing != Indexing::Offset {
            self.r[rn] = moved;
        }
        Ok(())
    }

    #[inline(always)]
    fn access(
        &mut self,
        kind: Access,
        rt: Reg,
        address: u32,
        memory: &mut Memory,
    ) -> Result<(), Exit> {
        let (value, strictness) = (self.r[rt], self.strictness);
        match kind {
            Access::Ldr => self.r[rt] = u32::from_le_bytes(load(memory, address, strictness)?),
            Access::Ldrb => self.r[rt] = u8::from_le_bytes(load(memory, address, 0)?).into(),
            Access::Ldrh => {
                self.r[rt] = u16::from_le_bytes(load(memory, address, strictness)?).into()
            }
            Access::Ldrsb => self.r[rt] = i8::from_le_bytes(load(memory, address, 0)?) as u32,
            Access::Ldrsh => {
                self.r[rt] = i16::from_le_bytes(load(memory, address, strictness)?) as u32
            }
            Access::Ldrd => {
                self.set_pair(rt.0, rt.0 + 1, u64::from_le_bytes(load(memory, address, 3)?))
            }
            Access::Str => store(memory, address, strictness, value.to_le_bytes())?,
            Access::Strb => store(memory, address, 0, [value as u8])?,
            Access::Strh => store(memory, address, strictness, (value as u16).to_le_bytes())?,
            Access::Strd => store(memory, address, 3, self.pair(rt.0, rt.0 + 1).to_le_bytes())?,
        }
        Ok(())
    }

    fn multiple(
        &mut self,
        is_load: bool,
        mut registers: u16,
        mut address: u32,
        memory: &mut Memory,
    ) -> Result<(), Exit> {
        while registers != 0 {
            let register = Reg(registers.trailing_zeros() as u8);
            if is_load {
                self.r[register] = u32::from_le_bytes(load(memory, address, 3)?);
            } else {
                store(memory, address, 3, self.r[register].to_le_bytes())?;
            }
            registers &= registers - 1;
            address = address.wrapping_add(4);
        }
        Ok(())
    }

    #[inline(never)]
    fn synchronise(&mut self, inst: &Inst, memory: &mut Memory) -> Result<(), Exit> {
        let aligned = |address: u32, kind: Access| match address.is_multiple_of(kind.bytes().into())
        {
            true => Ok(address),
            false => Err(Exit::Unaligned(address, kind.bytes())),
        };
        match *inst {
            Inst::Swap { rt, rt2, rn, byte } => {
                let (address, new) = (self.r[rn], self.r[rt2]);
                self.access(if byte { Access::Ldrb } else { Access::Ldr }, rt, address, memory)?;
                if byte {
                    store(memory, address, 0, [new as u8])?
                } else {
                    store(memory, address, 3, new.to_le_bytes())?
                }
            }
            Inst::LoadExclusive { rt, rn, kind } => {
                self.exclusive = Some(self.r[rn]);
                self.access(kind, rt, aligned(self.r[rn], kind)?, memory)?;
            }
            Inst::StoreExclusive { status, rt, rn, kind } => {
                let address = aligned(self.r[rn], kind)?;
                let succeeds = self.exclusive.take() == Some(address);
                if succeeds {
                    self.access(kind, rt, address, memory)?;
                }
                self.r[status] = (!succeeds).into();
            }
            _ => self.exclusive = None,
        }
        Ok(())
    }
}

/// The address must be a multiple of `N`, as far as the bits of `strictness` go.
#[inline(always)]
fn check_alignment<const N: usize>(address: u32, strictness: u32) -> Result<(), Exit> {
    if address & strictness & (N as u32 - 1) == 0 {
        Ok(())
    } else {
        Err(Exit::Unaligned(address, N as u8))
    }
}

#[inline(always)]
fn load<const N: usize>(memory: &Memory, address: u32, strictness: u32) -> Result<[u8; N], Exit> {
    let bytes = memory.load(address).ok_or(Exit::BadAddress(address, Touch::Read))?;
    check_alignment::<N>(address, strictness).map(|()| bytes)
}

#[inline(always)]
fn store<const N: usize>(
    memory: &mut Memory,
    address: u32,
    strictness: u32,
    bytes: [u8; N],
) -> Result<(), Exit> {
    check_alignment::<N>(address, strictness)?;
    memory.store(address, bytes).ok_or(Exit::BadAddress(address, Touch::Write))
}
