//! Translates a region's blocks, conditions and jumps, and keeps the processor's state.
//!
//! Each register is stored as it is written, and remembered until the next label. The flags are
//! stored only on a way out after which they may be read. So leaving takes almost no code, and
//! Cranelift has little to keep in registers.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, Function, InstBuilder, MemFlagsData, Signature, Value,
};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::region::{Region, is_left_out, needs_flags};
use super::{INTERPRET, index_of};
use crate::interpreter::cpu::Cpu;
use crate::interpreter::decode::PASSES;
use crate::interpreter::inst::{Inst, LR, Op, PC, Reg, SP};
use crate::interpreter::memory::Memory;

/// Only what is used of these is computed.
#[derive(Clone, Copy)]
pub struct FlagValues {
    /// N, Z, C and V, each a byte that holds 0 or 1.
    pub bits: [Value; 4],
    /// The operands, if the flags are those of their comparison.
    pub compared: Option<(Value, Value)>,
    pub is_stored: bool,
}

/// What is at hand in the current block.
#[derive(Clone, Default)]
struct Known {
    registers: [Option<Value>; 15],
    flags: Option<FlagValues>,
}

pub struct Translator<'a> {
    pub builder: FunctionBuilder<'a>,
    /// The registers that the current instruction writes, once all of its checks have passed.
    pub writes: SmallVec<[(Reg, Value); 2]>,
    pub new_flags: Option<FlagValues>,
    pub strictness: u32,
    ops: &'a [Op],
    memory: &'a Memory,
    /// The processor, the memory and its size, as they were passed.
    arguments: [Value; 3],
    /// How many addresses, from the first that is not read-only, may be written.
    writable: Value,
    labels: FxHashMap<usize, Block>,
    /// Each takes the pc and the answer.
    dispatch: Block,
    exit: Block,
    budget: Variable,
    index: usize,
    /// The instructions that have run since the budget was last charged.
    uncharged: i64,
    known: Known,
}

fn trusted() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

fn place_of(register: Reg) -> i32 {
    (offset_of!(Cpu, r) + 4 * usize::from(register.0 & 15)) as i32
}

pub fn translate(
    region: &Region,
    ops: &[Op],
    cpu: &Cpu,
    memory: &Memory,
    function: &mut Function,
    isa: &dyn TargetIsa,
) {
    function.signature = Signature::new(CallConv::SystemV);
    function.signature.params = vec![AbiParam::new(I64); 4];
    function.signature.returns = vec![AbiParam::new(I32)];
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(function, &mut context);
    let [entry, dispatch, outside, exit] = [(); 4].map(|()| builder.create_block());
    let labels: FxHashMap<_, _> =
        region.labels.iter().map(|&label| (label, builder.create_block())).collect();
    let budget = builder.declare_var(I64);

    builder.append_block_params_for_function_params(entry);
    builder.switch_to_block(entry);
    let [state, start, size, left] = [0, 1, 2, 3].map(|at| builder.block_params(entry)[at]);
    let granted = builder.ins().load(I64, trusted(), left, 0);
    builder.def_var(budget, granted);
    let read_only = builder.ins().iconst(I64, memory.read_only() as i64);
    let end = builder.ins().umax(size, read_only);
    let writable = builder.ins().isub(end, read_only);
    let pc = builder.ins().load(I32, trusted(), state, place_of(PC));
    let answer = builder.ins().iconst(I32, i64::from(INTERPRET));
    builder.ins().jump(dispatch, &[pc.into(), answer.into()]);

    let [pc, answer] = [(); 2].map(|()| builder.append_block_param(dispatch, I32));
    builder.switch_to_block(dispatch);
    let mut switch = Switch::new();
    for &index in &region.entries {
        switch.set_entry(u128::from(memory.base()) + 4 * index as u128, labels[&index]);
    }
    switch.emit(&mut builder, pc, outside);
    builder.switch_to_block(outside);
    builder.ins().jump(exit, &[pc.into(), answer.into()]);

    let [pc, answer] = [(); 2].map(|()| builder.append_block_param(exit, I32));
    builder.switch_to_block(exit);
    let remaining = builder.use_var(budget);
    builder.ins().store(trusted(), remaining, left, 0);
    builder.ins().store(trusted(), pc, state, place_of(PC));
    builder.ins().return_(&[answer]);

    let mut translator = Translator {
        builder,
        writes: SmallVec::new(),
        new_flags: None,
        strictness: cpu.strictness,
        ops,
        memory,
        arguments: [state, start, size],
        writable,
        labels,
        dispatch,
        exit,
        budget,
        index: 0,
        uncharged: 0,
        known: Known::default(),
    };
    region.labels.iter().for_each(|&label| translator.block(region, label));
    translator.builder.seal_all_blocks();
    translator.builder.finalize(isa.frontend_config());
}

impl Translator<'_> {
    /// From a label to the next, or to the first jump that is always taken.
    fn block(&mut self, region: &Region, label: usize) {
        let is_inside =
            |index: &usize| region.indices.contains(index) && !region.labels.contains(index);
        let end = label + 1 + (label + 1..).take_while(is_inside).count();
        self.builder.switch_to_block(self.labels[&label]);
        (self.index, self.uncharged, self.known) = (label, 0, Known::default());
        let budget = self.builder.use_var(self.budget);
        let is_short =
            self.builder.ins().icmp_imm_u(IntCC::UnsignedLessThan, budget, (end - label) as i64);
        self.give_up_if(is_short);
        for index in label..end {
            self.index = index;
            if !self.instruction(self.ops[index]) {
                return;
            }
        }
        self.go_to(self.address_of(end));
    }

    /// Returns whether the next instruction can follow it.
    fn instruction(&mut self, op: Op) -> bool {
        if is_left_out(&op.inst) {
            self.give_up();
            return false;
        }
        let condition = (op.passes != u16::MAX).then(|| self.condition(op.passes));
        if let Inst::Branch { offset, link: false } = op.inst {
            return self.branch(condition, self.address_of(self.index).wrapping_add_signed(offset));
        }
        let touches_memory = matches!(
            op.inst,
            Inst::LoadWord { .. }
                | Inst::StoreWord { .. }
                | Inst::TransferImmediate { .. }
                | Inst::TransferRegister { .. }
                | Inst::Multiple { .. }
        );
        let Some(condition) = condition.filter(|_| touches_memory || op.writes_pc) else {
            // A condition on plain arithmetic becomes a selection of its results.
            let goes_on = self.perform(&op.inst, condition);
            self.uncharged += 1;
            return goes_on;
        };
        let [taken, after] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(condition, taken, &[], after, &[]);
        self.builder.switch_to_block(taken);
        let (mut known, uncharged) = (self.known.clone(), self.uncharged);
        if self.perform(&op.inst, None) {
            self.builder.ins().jump(after, &[]);
            // What it loaded or wrote exists on one way only. It has changed no flag.
            for (before, now) in known.registers.iter_mut().zip(self.known.registers) {
                *before = before.filter(|_| *before == now);
            }
        }
        self.builder.switch_to_block(after);
        (self.known, self.uncharged) = (known, uncharged + 1);
        true
    }

    /// Returns whether it leaves the pc alone.
    fn perform(&mut self, inst: &Inst, condition: Option<Value>) -> bool {
        match *inst {
            Inst::Branch { link: true, .. } | Inst::BranchRegister { link: true, .. } => {
                let next = self.word(self.address_of(self.index + 1));
                self.writes.push((LR, next));
            }
            _ => {}
        }
        self.operate(inst);
        let (mut writes, mut flags) = (std::mem::take(&mut self.writes), self.new_flags.take());
        for (register, value) in &mut writes {
            if let Some(condition) = condition {
                let old = self.read(*register);
                *value = self.builder.ins().select(condition, *value, old);
            }
            if *register == SP {
                let at = offset_of!(Cpu, stack_bottom) as i32;
                let bottom = self.builder.ins().load(I32, trusted(), self.arguments[0], at);
                let overflows = self.builder.ins().icmp(IntCC::SignedLessThan, *value, bottom);
                // Any store that it has made will be made again, to the same effect.
                self.give_up_if(overflows);
            }
        }
        if let (Some(condition), Some(new)) = (condition, &mut flags) {
            let old = self.flags().bits;
            new.bits =
                [0, 1, 2, 3].map(|at| self.builder.ins().select(condition, new.bits[at], old[at]));
            new.compared = None;
        }
        self.known.flags = flags.or(self.known.flags);
        let mut target = None;
        for (register, value) in writes {
            if register == PC {
                target = Some(value);
            } else {
                self.builder.ins().store(trusted(), value, self.arguments[0], place_of(register));
                self.known.registers[usize::from(register.0)] = Some(value);
            }
        }
        match (*inst, target) {
            (Inst::Branch { offset, .. }, _) => {
                self.branch(None, self.address_of(self.index).wrapping_add_signed(offset))
            }
            (_, Some(target)) => {
                self.uncharged += 1;
                self.charge();
                self.store_flags();
                let answer = self.word(self.index as u32);
                self.builder.ins().jump(self.dispatch, &[target.into(), answer.into()]);
                false
            }
            _ => true,
        }
    }

    fn branch(&mut self, condition: Option<Value>, address: u32) -> bool {
        self.uncharged += 1;
        self.charge();
        let Some(condition) = condition else {
            self.go_to(address);
            return false;
        };
        let (index, after) = (index_of(self.memory.base(), address), self.builder.create_block());
        match self.labels.get(&index) {
            Some(&label) if !self.owes_flags(index) => {
                self.builder.ins().brif(condition, label, &[], after, &[]);
            }
            _ => {
                let taken = self.builder.create_block();
                self.builder.ins().brif(condition, taken, &[], after, &[]);
                self.builder.switch_to_block(taken);
                self.go_to(address);
            }
        }
        self.builder.switch_to_block(after);
        true
    }

    fn go_to(&mut self, address: u32) {
        let index = index_of(self.memory.base(), address);
        let Some(&label) = self.labels.get(&index) else {
            return self.leave(address, self.index as u32);
        };
        self.settle(index);
        self.builder.ins().jump(label, &[]);
    }

    /// Brings the budget and the flags up to date, on a way to this instruction that nothing else
    /// in the block takes.
    fn settle(&mut self, index: usize) {
        let uncharged = self.uncharged;
        self.charge();
        self.uncharged = uncharged;
        if self.owes_flags(index) {
            self.store_flags();
        }
    }

    fn leave(&mut self, address: u32, answer: u32) {
        self.settle(index_of(self.memory.base(), address));
        let arguments: [BlockArg; 2] = [self.word(address).into(), self.word(answer).into()];
        self.builder.ins().jump(self.exit, &arguments);
    }

    /// Leaves the current instruction to the interpreter.
    fn give_up(&mut self) {
        self.leave(self.address_of(self.index), INTERPRET);
    }

    fn give_up_if(&mut self, condition: Value) {
        let [cold, after] = [(); 2].map(|()| self.builder.create_block());
        self.builder.ins().brif(condition, cold, &[], after, &[]);
        self.builder.switch_to_block(cold);
        self.builder.set_cold_block(cold);
        self.give_up();
        self.builder.switch_to_block(after);
    }

    fn charge(&mut self) {
        if self.uncharged != 0 {
            let budget = self.builder.use_var(self.budget);
            let left = self.builder.ins().iadd_imm_s(budget, -std::mem::take(&mut self.uncharged));
            self.builder.def_var(self.budget, left);
        }
    }

    fn address_of(&self, index: usize) -> u32 {
        self.memory.base() + 4 * index as u32
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.builder.ins().iconst(I32, i64::from(bits))
    }

    pub fn read(&mut self, register: Reg) -> Value {
        if register == PC {
            return self.word(self.address_of(self.index) + 8);
        }
        let (builder, state) = (&mut self.builder, self.arguments[0]);
        *self.known.registers[usize::from(register.0)]
            .get_or_insert_with(|| builder.ins().load(I32, trusted(), state, place_of(register)))
    }

    pub fn flags(&mut self) -> FlagValues {
        let (builder, state) = (&mut self.builder, self.arguments[0]);
        *self.known.flags.get_or_insert_with(|| {
            let all = builder.ins().load(I32, trusted(), state, offset_of!(Cpu, flags) as i32);
            let bits = [8, 4, 2, 1].map(|bit| {
                let flag = builder.ins().band_imm_u(all, bit);
                builder.ins().icmp_imm_u(IntCC::NotEqual, flag, 0)
            });
            FlagValues { bits, compared: None, is_stored: true }
        })
    }

    fn owes_flags(&self, index: usize) -> bool {
        self.known.flags.is_some_and(|flags| !flags.is_stored) && needs_flags(self.ops, index)
    }

    fn store_flags(&mut self) {
        let Some(flags) = self.known.flags.filter(|flags| !flags.is_stored) else { return };
        let zero = self.builder.ins().iconst(I8, 0);
        let all = flags.bits.into_iter().fold(zero, |higher, bit| {
            let doubled = self.builder.ins().iadd(higher, higher);
            self.builder.ins().iadd(doubled, bit)
        });
        let all = self.builder.ins().uextend(I32, all);
        self.builder.ins().store(trusted(), all, self.arguments[0], offset_of!(Cpu, flags) as i32);
    }

    fn condition(&mut self, passes: u16) -> Value {
        use IntCC::*;
        let code = PASSES.iter().position(|&known| known == passes).expect("it was decoded");
        let FlagValues { bits: [n, z, c, v], compared, .. } = self.flags();
        // Conditions come in pairs, of which the second is the opposite of the first.
        let order = [
            Some(Equal),
            Some(UnsignedGreaterThanOrEqual),
            None,
            None,
            Some(UnsignedGreaterThan),
            Some(SignedGreaterThanOrEqual),
            Some(SignedGreaterThan),
        ];
        let ins = self.builder.ins();
        if let (Some((left, right)), Some(order)) = (compared, order[code / 2]) {
            use cranelift_codegen::ir::condcodes::CondCode;
            return ins.icmp(if code % 2 == 0 { order } else { order.complement() }, left, right);
        }
        let holds = match code / 2 {
            at @ 0..4 => [z, c, n, v][at],
            4 => ins.icmp(UnsignedGreaterThan, c, z),
            5 => ins.icmp(Equal, n, v),
            _ => {
                let at_least = ins.icmp(Equal, n, v);
                self.builder.ins().icmp(UnsignedGreaterThan, at_least, z)
            }
        };
        if code % 2 == 0 { holds } else { self.builder.ins().bxor_imm_u(holds, 1) }
    }

    /// Where the host has the guest's bytes from this address to `MARGIN` after it. If any of them
    /// may be refused, or a bit of `alignment` is set in the address, the interpreter decides.
    pub fn checked(&mut self, address: Value, alignment: u32, writes: bool) -> (Value, i32) {
        if alignment != 0 {
            let misaligned = self.builder.ins().band_imm_u(address, i64::from(alignment));
            self.give_up_if(misaligned);
        }
        let (first, count) = match writes {
            true => (self.memory.read_only() as u32, self.writable),
            false => (0, self.arguments[2]),
        };
        // An address below the first wraps to one far above the last.
        let lowest = self.word(self.memory.base() + first);
        let offset = self.builder.ins().isub(address, lowest);
        let offset = self.builder.ins().uextend(I64, offset);
        let is_outside = self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, offset, count);
        self.give_up_if(is_outside);
        (self.builder.ins().iadd(self.arguments[1], offset), first as i32)
    }
}
