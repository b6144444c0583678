//! What each instruction computes, in Cranelift's terms. It follows `Cpu::execute` case by case.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value};

use super::control::{FlagValues, Translator};
use crate::interpreter::inst::*;

/// A shifter's result, and its carry unless that is the old one.
type Operand = (Value, Option<Value>);

impl Translator<'_> {
    /// Makes its accesses, and leaves its results in `writes` and `new_flags`.
    pub fn operate(&mut self, inst: &Inst) {
        let plain = |op, rd, rn| Data { op, sets_flags: false, rd, rn };
        let compare = |rn| Data { op: DataOp::Cmp, sets_flags: true, rd: Reg(0), rn };
        let word = |kind, rt, rn| Transfer { kind, rt, rn, indexing: Indexing::Offset };
        match *inst {
            Inst::Constant { rd, value } => {
                self.with_immediate(plain(DataOp::Mov, rd, PC), value, false)
            }
            Inst::Move { rd, rm } => {
                self.with_shifted(plain(DataOp::Mov, rd, PC), rm, Shift::Left, 0)
            }
            Inst::AddImmediate { rd, rn, value } => {
                self.with_immediate(plain(DataOp::Add, rd, rn), value, false)
            }
            Inst::AddShifted { rd, rn, rm, left } => {
                self.with_shifted(plain(DataOp::Add, rd, rn), rm, Shift::Left, left)
            }
            Inst::CompareImmediate { rn, value } => self.with_immediate(compare(rn), value, false),
            Inst::CompareRegister { rn, rm } => self.with_shifted(compare(rn), rm, Shift::Left, 0),
            Inst::LoadWord { rt, rn, offset } => {
                self.transfer_at(word(Access::Ldr, rt, rn), offset)
            }
            Inst::StoreWord { rt, rn, offset } => {
                self.transfer_at(word(Access::Str, rt, rn), offset)
            }
            Inst::DataImmediate { data, value, rotated } => {
                self.with_immediate(data, value, rotated)
            }
            Inst::DataRegister { data, rm } => self.with_shifted(data, rm, Shift::Left, 0),
            Inst::DataShifted { data, rm, shift, amount } => {
                self.with_shifted(data, rm, shift, amount)
            }
            Inst::DataShiftedByRegister { data, rm, shift, rs } => {
                let operand = self.shift_by_register(rm, shift, rs, data.sets_flags);
                self.data(data, operand);
            }
            Inst::MoveTop { rd, value } => {
                let top = self.word(u32::from(value) << 16);
                self.insert(rd, top, 0xffff_0000);
            }
            Inst::Multiply { op, rd, rn, rm, ra, sets_flags } => {
                let (left, right) = (self.read(rn), self.read(rm));
                let addend = match ra {
                    Some(ra) => self.read(ra),
                    None => self.word(0),
                };
                let product = match op {
                    Product::SignedHigh => self.builder.ins().smulhi(left, right),
                    _ => self.builder.ins().imul(left, right),
                };
                let result = match op {
                    Product::Subtracted => self.builder.ins().isub(addend, product),
                    _ => self.builder.ins().iadd(product, addend),
                };
                self.writes.push((rd, result));
                self.logical_flags(sets_flags, result, None);
            }
            Inst::MultiplyLong { op, low, high, rn, rm, sets_flags } => {
                let result = self.long_product(op, [low, high], [rn, rm]);
                let upper = self.builder.ins().ushr_imm_u(result, 32);
                for (register, half) in [(low, result), (high, upper)] {
                    let half = self.builder.ins().ireduce(I32, half);
                    self.writes.push((register, half));
                }
                self.logical_flags(sets_flags, result, None);
            }
            Inst::Unary { op, rd, rm } => {
                let value = self.read(rm);
                let swapped = self.builder.ins().bswap(value);
                let ins = self.builder.ins();
                let result = match op {
                    Unary::Clz => ins.clz(value),
                    Unary::Rbit => ins.bitrev(value),
                    Unary::Rev => swapped,
                    Unary::Rev16 => ins.rotl_imm_u(swapped, 16),
                    Unary::Revsh => ins.sshr_imm_u(swapped, 16),
                };
                self.writes.push((rd, result));
            }
            Inst::Extract { rd, rn, lowest, width, signed } => {
                let (value, _) = self.shift(rn, Shift::Right, lowest);
                let result = self.extend(value, width, signed);
                self.writes.push((rd, result));
            }
            Inst::Extend { rd, rm, add, rotation, width, signed } => {
                let (value, _) = self.shift(rm, Shift::Rotate, rotation);
                let mut result = self.extend(value, width, signed);
                if let Some(addend) = add.map(|rn| self.read(rn)) {
                    result = self.builder.ins().iadd(result, addend);
                }
                self.writes.push((rd, result));
            }
            Inst::Insert { rd, rn, mask } => {
                let field = match rn {
                    Some(rn) => self.shift(rn, Shift::Left, mask.trailing_zeros() as u8).0,
                    None => self.word(0),
                };
                self.insert(rd, field, mask);
            }
            Inst::TransferImmediate { transfer, offset } => self.transfer_at(transfer, offset),
            Inst::TransferRegister { transfer, rm, shift, amount, subtract } => {
                let (offset, _) = self.shift(rm, shift, amount);
                let offset = if subtract { self.builder.ins().ineg(offset) } else { offset };
                self.transfer(transfer, offset);
            }
            Inst::Multiple { load, rn, registers, first, step } => {
                let base = self.read(rn);
                let address = self.builder.ins().iadd_imm_s(base, i64::from(first));
                let listed = (0..16).filter(|number| registers >> number & 1 != 0).map(Reg);
                self.words(load, address, 3, listed);
                if step != 0 {
                    let moved = self.builder.ins().iadd_imm_s(base, i64::from(step));
                    self.writes.push((rn, moved));
                }
            }
            Inst::BranchRegister { rm, .. } => {
                let target = self.read(rm);
                self.writes.push((PC, target));
            }
            Inst::Branch { .. } | Inst::Nothing => {}
            Inst::Swap { .. }
            | Inst::LoadExclusive { .. }
            | Inst::StoreExclusive { .. }
            | Inst::ClearExclusive
            | Inst::Refused => unreachable!("these are left to the interpreter"),
        }
    }

    fn with_immediate(&mut self, data: Data, value: u32, rotated: bool) {
        let carry = rotated.then(|| self.builder.ins().iconst(I8, i64::from(value >> 31)));
        let value = self.word(value);
        self.data(data, (value, carry));
    }

    fn with_shifted(&mut self, data: Data, rm: Reg, shift: Shift, amount: u8) {
        let operand = self.shift(rm, shift, amount);
        self.data(data, operand);
    }

    fn bit(&mut self, value: Value, position: u8) -> Value {
        let lowered = self.builder.ins().ushr_imm_u(value, i64::from(position));
        let byte = self.builder.ins().ireduce(I8, lowered);
        self.builder.ins().band_imm_u(byte, 1)
    }

    fn carry(&mut self) -> Value {
        let carry = self.flags().bits[2];
        self.builder.ins().uextend(I32, carry)
    }

    fn shift(&mut self, rm: Reg, shift: Shift, amount: u8) -> Operand {
        let (value, count) = (self.read(rm), i64::from(amount));
        let result = match shift {
            _ if amount == 0 => return (value, None),
            Shift::Left => self.builder.ins().ishl_imm_u(value, count),
            Shift::Right if amount == 32 => self.word(0),
            Shift::Right => self.builder.ins().ushr_imm_u(value, count),
            Shift::Arithmetic => self.builder.ins().sshr_imm_u(value, count.min(31)),
            Shift::Rotate => self.builder.ins().rotr_imm_u(value, count),
            Shift::ThroughCarry => {
                let carry = self.carry();
                let top = self.builder.ins().ishl_imm_u(carry, 31);
                let rest = self.builder.ins().ushr_imm_u(value, 1);
                self.builder.ins().bor(top, rest)
            }
        };
        let last_out = if shift == Shift::Left { 32 - amount } else { amount - 1 };
        (result, Some(self.bit(value, last_out)))
    }

    /// As `alu::shift` does, it works in 64 bits, where the bit that leaves stays beside the result.
    fn shift_by_register(&mut self, rm: Reg, shift: Shift, rs: Reg, needs_carry: bool) -> Operand {
        let (value, amount) = (self.read(rm), self.read(rs));
        let amount = self.builder.ins().band_imm_u(amount, 0xff);
        let most = self.word(33);
        let count = self.builder.ins().umin(amount, most);
        let wide = self.builder.ins().uextend(I64, value);
        let (result, carry) = if shift == Shift::Left {
            let shifted = self.builder.ins().ishl(wide, count);
            (self.builder.ins().ireduce(I32, shifted), self.bit(shifted, 32))
        } else if shift == Shift::Rotate {
            let rotated = self.builder.ins().rotr(value, amount);
            (rotated, self.bit(rotated, 31))
        } else {
            let raised = self.builder.ins().ishl_imm_u(wide, 32);
            let shifted = match shift {
                Shift::Right => self.builder.ins().ushr(raised, count),
                _ => self.builder.ins().sshr(raised, count),
            };
            let high = self.builder.ins().ushr_imm_u(shifted, 32);
            (self.builder.ins().ireduce(I32, high), self.bit(shifted, 31))
        };
        let old = needs_carry.then(|| self.flags().bits[2]);
        (result, old.map(|old| self.builder.ins().select(amount, carry, old)))
    }

    fn data(&mut self, Data { op, sets_flags, rd, rn }: Data, (right, shifted_out): Operand) {
        use DataOp::*;
        let left = if matches!(op, Mov | Mvn) { right } else { self.read(rn) };
        let (left, right) = if matches!(op, Rsb | Rsc) { (right, left) } else { (left, right) };
        // A subtraction with carry adds the complement.
        let right = if matches!(op, Bic | Mvn | Sbc | Rsc) {
            self.builder.ins().bnot(right)
        } else {
            right
        };
        let carry_in = matches!(op, Adc | Sbc | Rsc).then(|| self.carry());
        let ins = self.builder.ins();
        let partial = match op {
            And | Tst | Bic => ins.band(left, right),
            Eor | Teq => ins.bxor(left, right),
            Orr => ins.bor(left, right),
            Mov | Mvn => right,
            Sub | Cmp | Rsb => ins.isub(left, right),
            Add | Cmn | Adc | Sbc | Rsc => ins.iadd(left, right),
        };
        let result = carry_in.map_or(partial, |carry| self.builder.ins().iadd(partial, carry));
        if !matches!(op, Tst | Teq | Cmp | Cmn) {
            self.writes.push((rd, result));
        }
        if !sets_flags || matches!(op, And | Tst | Bic | Eor | Teq | Orr | Mov | Mvn) {
            return self.logical_flags(sets_flags, result, shifted_out);
        }
        // It overflows if the result's sign differs from the left operand's and, for a sum, from
        // the right one's too; for a difference, if the operands' signs differ.
        let subtracts = matches!(op, Sub | Cmp | Rsb);
        let flipped = self.builder.ins().bxor(left, result);
        let apart = self.builder.ins().bxor(right, if subtracts { left } else { result });
        let both = self.builder.ins().band(flipped, apart);
        let overflow = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, both, 0);
        let mut carry = match subtracts {
            true => self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, left, right),
            false => self.builder.ins().icmp(IntCC::UnsignedLessThan, partial, left),
        };
        if carry_in.is_some() {
            let again = self.builder.ins().icmp(IntCC::UnsignedLessThan, result, partial);
            carry = self.builder.ins().bor(carry, again);
        }
        self.set_flags(result, [carry, overflow], subtracts.then_some((left, right)));
    }

    fn logical_flags(&mut self, sets_flags: bool, result: Value, carry: Option<Value>) {
        if sets_flags {
            let [_, _, old_carry, overflow] = self.flags().bits;
            self.set_flags(result, [carry.unwrap_or(old_carry), overflow], None);
        }
    }

    fn set_flags(&mut self, result: Value, [c, v]: [Value; 2], compared: Option<(Value, Value)>) {
        let n = self.builder.ins().icmp_imm_s(IntCC::SignedLessThan, result, 0);
        let z = self.builder.ins().icmp_imm_s(IntCC::Equal, result, 0);
        self.new_flags = Some(FlagValues { bits: [n, z, c, v], compared, is_stored: false });
    }

    fn long_product(&mut self, op: LongProduct, old: [Reg; 2], factors: [Reg; 2]) -> Value {
        let mut wide = |register, signed| match (self.read(register), signed) {
            (value, true) => self.builder.ins().sextend(I64, value),
            (value, false) => self.builder.ins().uextend(I64, value),
        };
        let signed = matches!(op, LongProduct::Smull | LongProduct::Smlal);
        let [left, right] = factors.map(|register| wide(register, signed));
        if matches!(op, LongProduct::Umull | LongProduct::Smull) {
            return self.builder.ins().imul(left, right);
        }
        let [low, mut high] = old.map(|register| wide(register, false));
        if op != LongProduct::Umaal {
            high = self.builder.ins().ishl_imm_u(high, 32);
        }
        let (product, addend) =
            (self.builder.ins().imul(left, right), self.builder.ins().iadd(low, high));
        self.builder.ins().iadd(product, addend)
    }

    fn extend(&mut self, value: Value, width: u8, signed: bool) -> Value {
        let spare = i64::from(32 - width);
        if !signed {
            return self.builder.ins().band_imm_u(value, i64::from(u32::MAX >> spare));
        }
        let raised = self.builder.ins().ishl_imm_u(value, spare);
        self.builder.ins().sshr_imm_u(raised, spare)
    }

    fn insert(&mut self, rd: Reg, field: Value, mask: u32) {
        let old = self.read(rd);
        let kept = self.builder.ins().band_imm_u(old, i64::from(!mask));
        let field = self.builder.ins().band_imm_u(field, i64::from(mask));
        let result = self.builder.ins().bor(kept, field);
        self.writes.push((rd, result));
    }

    fn transfer_at(&mut self, transfer: Transfer, offset: i32) {
        let offset = self.word(offset as u32);
        self.transfer(transfer, offset);
    }

    fn transfer(&mut self, Transfer { kind, rt, rn, indexing }: Transfer, offset: Value) {
        let base = self.read(rn);
        let moved = self.builder.ins().iadd(base, offset);
        let address = if indexing == Indexing::After { base } else { moved };
        let alignment = self.strictness & u32::from(kind.bytes() - 1);
        let flags = MemFlagsData::new().with_notrap();
        match kind {
            Access::Ldr | Access::Str => self.words(kind == Access::Ldr, address, alignment, [rt]),
            Access::Ldrd | Access::Strd => {
                self.words(kind == Access::Ldrd, address, 3, [rt, Reg(rt.0 + 1)])
            }
            Access::Strb | Access::Strh => {
                let ((host, at), value) = (self.checked(address, alignment, true), self.read(rt));
                let value =
                    self.builder.ins().ireduce(if kind == Access::Strb { I8 } else { I16 }, value);
                self.builder.ins().store(flags, value, host, at);
            }
            Access::Ldrb | Access::Ldrh | Access::Ldrsb | Access::Ldrsh => {
                let (host, at) = self.checked(address, alignment, false);
                let ins = self.builder.ins();
                let value = match kind {
                    Access::Ldrb => ins.uload8(I32, flags, host, at),
                    Access::Ldrh => ins.uload16(I32, flags, host, at),
                    Access::Ldrsb => ins.sload8(I32, flags, host, at),
                    _ => ins.sload16(I32, flags, host, at),
                };
                self.writes.push((rt, value));
            }
        }
        if indexing != Indexing::Offset {
            self.writes.push((rn, moved));
        }
    }

    /// Loads or stores up to 16 registers, which one check covers.
    fn words(
        &mut self,
        loads: bool,
        address: Value,
        alignment: u32,
        registers: impl IntoIterator<Item = Reg>,
    ) {
        let ((host, first), flags) =
            (self.checked(address, alignment, !loads), MemFlagsData::new().with_notrap());
        for (at, register) in (first..).step_by(4).zip(registers) {
            if loads {
                let value = self.builder.ins().load(I32, flags, host, at);
                self.writes.push((register, value));
            } else {
                let value = self.read(register);
                self.builder.ins().store(flags, value, host, at);
            }
        }
    }
}
