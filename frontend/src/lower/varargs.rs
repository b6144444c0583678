//! Spells out `va_arg` for each target, asking `Target::classify` which registers an argument would
//! take.

use kjit_midend::ir::{self, AbiType, Access, BinaryOp, Cond, Signature, Value};
use kjit_midend::target::{self, Abi, CallLayout};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::sema::types::Type;

/// Offsets in System V's `va_list`.
const OVERFLOW_AREA: u64 = 8;
const SAVE_AREA: u64 = 16;

/// One kind of register in System V's save area.
struct Bank {
    /// Where the `va_list` keeps the offset of the next one.
    cursor: u64,
    stride: u32,
    end: u32,
}

const BANKS: [Bank; 2] =
    [Bank { cursor: 0, stride: 8, end: 48 }, Bank { cursor: 4, stride: 16, end: 176 }];

impl Lowering<'_> {
    pub fn va_arg(&mut self, list: Value, ty: Type) -> Value {
        let passed = self.types.abi_type(ty);
        let result = self.temporary(ty);
        match self.types.target.abi {
            _ if passed.size() == 0 => {}
            Abi::I386 | Abi::Stack => self.take_from_stack(list, &passed, 4, result),
            Abi::Aapcs => self.take_from_stack(list, &passed, passed.align().clamp(4, 8), result),
            Abi::SystemV64 => self.take_system_v(list, &passed, result),
        }
        self.load(result)
    }

    /// Copies an argument out of memory, and moves the pointer at `cursor` past it.
    fn take_from_stack(&mut self, cursor: Value, passed: &AbiType, align: u32, result: Lvalue) {
        let word = self.code.function.word;
        let mut address = self.code.load(word, cursor, Access::natural(word));
        if align > word.bytes() {
            address = self.code.offset(address, (align - 1).into());
            address = self.code.binary_const(BinaryOp::And, address, !u64::from(align - 1));
        }
        let next = self.code.offset(address, passed.size().next_multiple_of(word.bytes()).into());
        self.code.store(cursor, next, Access::natural(word));
        self.transfer(result, 0, address, passed.size());
    }

    fn transfer(&mut self, result: Lvalue, offset: u32, from: Value, size: u32) {
        let to = self.code.offset(result.address, offset.into());
        let access = Access::aligned(
            result.access(offset.into()).align.min(self.code.function.word.bytes()),
        );
        if self.types.travels_by_address(result.ty) || u64::from(size) != self.size(result.ty) {
            self.code.copy(to, from, size.into(), access);
        } else {
            let value = self.code.load(self.types.value_type(result.ty), from, access);
            self.store(result, value);
        }
    }

    fn take_system_v(&mut self, list: Value, passed: &AbiType, result: Lvalue) {
        let layout = self
            .types
            .target
            .classify(&Signature { params: vec![passed.clone()], ..Signature::default() });
        let (on_stack, done) = (self.code.new_block(), self.code.new_block());
        if layout.stack_bytes == 0 {
            self.take_from_registers(list, &layout, result, on_stack);
            self.code.jump(done);
        }
        self.code.start(on_stack);
        let cursor = self.code.offset(list, OVERFLOW_AREA);
        self.take_from_stack(cursor, passed, passed.align().max(8), result);
        self.code.start(done);
    }

    /// Goes to `exhausted` unless there are registers left for the whole argument.
    fn take_from_registers(
        &mut self,
        list: Value,
        layout: &CallLayout,
        result: Lvalue,
        exhausted: ir::Block,
    ) {
        let access = Access::natural(ir::Type::I32);
        let needs = [layout.int_registers, layout.float_registers].map(u32::from);
        // An argument is never split, so test both banks before taking from either.
        for (bank, needed) in BANKS.iter().zip(needs).filter(|&(_, needed)| needed != 0) {
            let cursor = self.code.offset(list, bank.cursor);
            let used = self.code.load(ir::Type::I32, cursor, access);
            let (fits, next) = (
                self.code.compare_const(Cond::Ule, used, bank.end - needed * bank.stride),
                self.code.new_block(),
            );
            self.code.branch(fits, next, exhausted, None);
            self.code.start(next);
        }
        let area = self.code.offset(list, SAVE_AREA);
        let area = self.code.load(ir::Type::I64, area, Access::natural(ir::Type::I64));
        for piece in &layout.params[0] {
            let bank = &BANKS[usize::from(matches!(piece.place, target::Carrier::Float(_)))];
            let cursor = self.code.offset(list, bank.cursor);
            let used = self.code.load(ir::Type::I32, cursor, access);
            let next = self.code.offset(used, bank.stride.into());
            self.code.store(cursor, next, access);
            let used = self.code.resize(used, ir::Type::I64);
            let address = self.code.binary(BinaryOp::Add, area, used);
            self.transfer(result, piece.offset, address, piece.size);
        }
    }
}
