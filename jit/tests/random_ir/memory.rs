//! Random accesses, all inside initialised memory. No address ever becomes data.

use kjit_midend::ir::*;

use crate::generator::Generator;

/// The smallest region, which is also the most that one access takes.
const SMALLEST_REGION: u32 = 256;

impl Generator<'_> {
    pub fn new_slot(&mut self, size: u32, align: u32) -> Value {
        let slot = self.function.slots.push(SlotData { size, align, name: None });
        self.function.slot_addr(slot)
    }

    pub fn add_slot(&mut self) {
        let size = self.rng.choice([SMALLEST_REGION, SMALLEST_REGION, 1024, 8192]).unwrap();
        let align = self.rng.choice([8, 8, 16, 64]).unwrap();
        let slot = self.new_slot(size, align);
        self.add_region(slot, size, align);
    }

    fn add_region(&mut self, address: Value, size: u32, align: u32) {
        let misalignment = self.build().binary_const(BinaryOp::And, address, (align - 1).into());
        self.values.push(misalignment);
        self.copy_from_arena(address, size);
        self.regions.push((address, size));
    }

    pub fn dynamic_slot(&mut self, depth: u32) {
        let word = self.function.word;
        let (saved, extra) = (self.build().emit(Op::StackSave, word, &[]), self.value(word));
        let extra = self.build().binary_const(BinaryOp::And, extra, 0x3fff);
        let size = self.build().offset(extra, SMALLEST_REGION.into());
        let address = self.build().emit(Op::Alloca, word, &[size]);
        self.add_region(address, SMALLEST_REGION, 16);
        self.statements(depth);
        self.regions.pop();
        self.build().emit(Op::StackRestore, Type::Void, &[saved]);
    }

    pub fn arena_address(&mut self, offset: i64) -> Value {
        let arena = self.regions[0].0;
        self.build().offset(arena, offset)
    }

    fn copy(&mut self, to: Value, from: Value, size: u32) {
        let size = self.function.bits(self.function.word, size.into());
        self.build().emit(Op::MemCopy(Access::aligned(1)), Type::Void, &[to, from, size]);
    }

    pub fn copy_from_arena(&mut self, to: Value, size: u32) {
        self.copy(to, self.regions[0].0, size);
    }

    pub fn copy_to_arena(&mut self, from: Value, size: u32) {
        let offset = self.rng.i64(0..4096);
        let to = self.arena_address(offset);
        self.copy(to, from, size);
    }

    pub fn observe(&mut self, value: Value) {
        let arena = self.regions[0].0;
        self.build().store(arena, value, Access::aligned(8));
    }

    /// A region's start, plus a constant, plus often a scaled index.
    pub fn address(&mut self, size: u32, align: u32) -> Value {
        let (mut address, mut room) = *self.rng.choice(&self.regions).unwrap();
        room -= size;
        let scale = align << self.rng.u32(..2);
        if room >= 7 * scale && self.rng.bool() {
            let index = self.value(self.function.word);
            let index = self.build().binary_const(BinaryOp::And, index, 7);
            let scaled = self.build().binary_const(BinaryOp::Shl, index, scale.ilog2().into());
            address = self.build().binary(BinaryOp::Add, address, scaled);
            room -= 7 * scale;
        }
        let furthest = self.rng.choice([0, 16, room]).unwrap().min(room);
        let offset = self.rng.u32(..=furthest) / align * align;
        self.build().offset(address, offset.into())
    }

    fn access(&mut self, ty: Type) -> (Value, Access) {
        let align =
            if self.one_in(4) { 1 << self.rng.u32(..=ty.bytes().ilog2()) } else { ty.bytes() };
        (self.address(ty.bytes(), align), Access { align, volatile: self.one_in(10) })
    }

    pub fn load(&mut self, ty: Type) -> Value {
        let (address, access) = self.access(ty);
        self.build().load(ty, address, access)
    }

    pub fn store(&mut self, ty: Type) {
        let ((address, access), mut value) = (self.access(ty), self.value(ty));
        if self.one_in(3) {
            let op = self
                .rng
                .choice([BinaryOp::Add, BinaryOp::Sub, BinaryOp::And, BinaryOp::Xor])
                .unwrap();
            let old = self.build().load(ty, address, access);
            let (left, right) = if self.rng.bool() { (old, value) } else { (value, old) };
            value = self.build().binary(op, left, right);
        }
        self.build().store(address, value, access);
    }

    pub fn block_operation(&mut self) {
        let access = Access::aligned(1 << self.rng.u32(..3));
        let length = if self.rng.bool() {
            self.function.int(self.function.word, self.rng.i64(0..200))
        } else {
            let length = self.value(self.function.word);
            self.build().binary_const(BinaryOp::And, length, 0x7f)
        };
        let to = self.address(200, access.align);
        if self.rng.bool() {
            let byte = self.value(Type::I8);
            self.build().emit(Op::MemSet(access), Type::Void, &[to, byte, length]);
        } else {
            // The two addresses may overlap, so the bytes go by way of a slot.
            let (from, between) = (self.address(200, access.align), self.new_slot(200, 4));
            self.build().emit(Op::MemCopy(access), Type::Void, &[between, from, length]);
            self.build().emit(Op::MemCopy(access), Type::Void, &[to, between, length]);
        }
    }

    pub fn atomic(&mut self, ty: Type) -> Value {
        use AtomicOp::*;
        let op = self
            .rng
            .choice([Load, Exchange, CompareExchange, Add, Sub, And, Or, Xor, Nand])
            .unwrap();
        let mut args = vec![self.address(ty.bytes(), ty.bytes())];
        if op == CompareExchange {
            args.push(if self.rng.bool() {
                self.build().load(ty, args[0], Access::natural(ty))
            } else {
                self.value(ty)
            });
        }
        if op != Load {
            args.push(self.value(ty));
        }
        self.build().emit(Op::Atomic(Fence), Type::Void, &[]);
        self.build().emit(Op::Atomic(op), ty, &args)
    }
}
