//! Loads, stores, block moves and atomics.

use cranelift_codegen::ir::{self as clif, AtomicRmwOp, InstBuilder, MemFlagsData, types};
use cranelift_entity::SecondaryMap;
use kjit_midend::ir::CastOp::{self, Bitcast, SExt, ZExt};
use kjit_midend::ir::{Access, AtomicOp, BinaryOp, Function, Op, Slot, SlotData, Type, Value};

use super::output::PREFETCH;
use super::{Translator, WORD, clif_type};

/// A longer block move calls the C library's.
const INLINE_BYTES: u128 = 128;
/// Cranelift aligns the stack no further.
pub const STACK_ALIGN: u32 = 16;

/// A load that may trap is never dropped, which is what `volatile` needs.
fn flags(access: Access) -> MemFlagsData {
    if access.volatile { MemFlagsData::new() } else { plain() }
}

pub fn plain() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

pub fn inline_length(function: &Function, length: Value) -> Option<u32> {
    function.constant(length).filter(|&bytes| bytes <= INLINE_BYTES).map(|bytes| bytes as u32)
}

/// The slot that an address lies in, and how far in, if the stack pointer alone gives it.
pub fn place_in_frame(function: &Function, address: Value) -> Option<(Slot, i32)> {
    let data = &function[address];
    match data.op {
        Op::SlotAddr(slot) => Some((slot, 0)),
        Op::Binary(BinaryOp::Add) => {
            let Op::SlotAddr(slot) = function[data.args[0]].op else { return None };
            let offset = i32::try_from(function.constant(data.args[1])?).ok()?;
            let SlotData { size, align, .. } = function.slots[slot];
            ((offset as u32) < size && align <= STACK_ALIGN).then_some((slot, offset))
        }
        _ => None,
    }
}

/// Covers `size` bytes with integers, widest first.
pub fn chunks(size: u32) -> impl Iterator<Item = (u32, clif::Type)> {
    Type::I64.chunks(0, size).map(|(offset, ty)| (offset, clif_type(ty)))
}

/// For each value, a cast of it that a load could make for nothing.
pub fn wanted_casts(function: &Function) -> SecondaryMap<Value, Option<CastOp>> {
    let mut casts = SecondaryMap::new();
    for data in function.insts().map(|inst| &function[inst]) {
        match data.op {
            Op::Cast(SExt) => casts[data.args[0]] = Some(SExt),
            Op::Cast(cast @ (ZExt | Bitcast)) => _ = casts[data.args[0]].get_or_insert(cast),
            _ => {}
        }
    }
    casts
}

impl Translator<'_> {
    /// Cranelift has no volatile flag, but it neither merges nor drops accesses across a sequence
    /// point.
    fn fenced<T>(&mut self, access: Access, emit: impl FnOnce(&mut Self) -> T) -> T {
        if !access.volatile {
            return emit(self);
        }
        self.builder.ins().sequence_point();
        let result = emit(self);
        self.builder.ins().sequence_point();
        result
    }

    /// The machine extends as it loads, and loads a float's bits into either kind of register.
    /// Saying so spares a cast, which Cranelift would not remove.
    pub fn load(&mut self, inst: Value, access: Access) -> clif::Value {
        let (ty, (address, offset)) =
            (self.function.ty(inst), self.address(self.function[inst].args[0]));
        if ty == Type::V128 {
            // Cranelift folds a load into its user only if it has the user's type.
            let ty = super::vector::vector_type(self.lanes[inst].unwrap_or(Type::I8));
            return self.fenced(access, |this| {
                this.builder.ins().load(ty, flags(access), address, offset)
            });
        }
        let (wanted, flags) = (self.wanted_casts[inst], flags(access));
        let (value, cast) = self.fenced(access, |this| {
            let ins = this.builder.ins();
            match (ty, wanted) {
                (Type::I8, Some(SExt)) => (ins.sload8(WORD, flags, address, offset), wanted),
                (Type::I8, _) => (ins.uload8(WORD, flags, address, offset), Some(ZExt)),
                (Type::I16, Some(SExt)) => (ins.sload16(WORD, flags, address, offset), wanted),
                (Type::I16, _) => (ins.uload16(WORD, flags, address, offset), Some(ZExt)),
                (Type::I32, Some(SExt)) => (ins.sload32(flags, address, offset), wanted),
                (Type::I32, Some(ZExt)) => (ins.uload32(flags, address, offset), wanted),
                (Type::I32, Some(Bitcast)) => {
                    (ins.load(types::F32, flags, address, offset), wanted)
                }
                (Type::I64, Some(Bitcast)) => {
                    (ins.load(types::F64, flags, address, offset), wanted)
                }
                _ => (ins.load(clif_type(ty), flags, address, offset), None),
            }
        });
        self.loaded[inst] = cast.map(|cast| (cast, value));
        self.reinterpret(value, clif_type(ty))
    }

    /// The register that the value's load filled, if that made this cast.
    pub fn loaded_as(&self, value: Value, cast: CastOp) -> Option<clif::Value> {
        self.loaded[value].filter(|&(made, _)| made == cast).map(|(_, register)| register)
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        let ((address, offset), value) = (self.address(address), self.value(value));
        self.fenced(access, |this| this.builder.ins().store(flags(access), value, address, offset));
    }

    /// A base and a displacement. Cranelift updates memory in one instruction only if the load and
    /// the store name the same two.
    fn address(&mut self, address: Value) -> (clif::Value, i32) {
        let sum = self.function.with_constant(address, BinaryOp::Add);
        match sum.and_then(|(base, offset)| Some((base, i32::try_from(offset as i64).ok()?))) {
            Some((base, offset)) => (self.value(base), offset),
            None => (self.value(address), 0),
        }
    }

    /// Cranelift has no prefetch, so this is a marked load, which `output` then rewrites.
    pub fn prefetch(&mut self, address: Value) {
        let (address, flags) = (self.value(address), plain().with_trap_code(Some(PREFETCH)));
        self.builder.ins().uload8(WORD, flags, address, 0);
    }

    pub fn copy(&mut self, to: Value, from: Value, length: Value, access: Access) {
        let Some(size) = inline_length(self.function, length) else {
            let arguments = [to, from, length].map(|value| (Type::I64, self.detached_value(value)));
            self.call_helper("memcpy", &arguments, Type::Void);
            return;
        };
        let (to, from) = (self.value(to), self.value(from));
        self.fenced(access, |this| {
            for (offset, ty) in chunks(size) {
                let value = this.builder.ins().load(ty, flags(access), from, offset as i32);
                this.builder.ins().store(flags(access), value, to, offset as i32);
            }
        });
    }

    pub fn fill(&mut self, to: Value, byte: Value, length: Value, access: Access) {
        let (Some(size), Some(byte)) =
            (inline_length(self.function, length), self.function.constant(byte))
        else {
            let arguments = [
                self.detached_value(to),
                self.zero_extend(byte, WORD),
                self.detached_value(length),
            ]
            .map(|value| (Type::I64, value));
            self.call_helper("memset", &arguments, Type::Void);
            return;
        };
        let (to, pattern) = (self.value(to), u64::from_le_bytes([byte as u8; 8]));
        self.fenced(access, |this| {
            for (offset, ty) in chunks(size) {
                let value = this.builder.ins().iconst(ty, (pattern >> (64 - ty.bits())) as i64);
                this.builder.ins().store(flags(access), value, to, offset as i32);
            }
        });
    }

    pub fn atomic(&mut self, op: AtomicOp, ty: Type, args: &[Value]) -> Option<clif::Value> {
        let args: Vec<_> = args.iter().map(|&arg| self.value(arg)).collect();
        let (ins, ty, flags) = (self.builder.ins(), clif_type(ty), MemFlagsData::new());
        let update = match op {
            AtomicOp::Fence => {
                ins.fence();
                return None;
            }
            AtomicOp::Load => return Some(ins.atomic_load(ty, flags, args[0])),
            AtomicOp::CompareExchange => {
                return Some(ins.atomic_cas(flags, args[0], args[1], args[2]));
            }
            AtomicOp::Exchange => AtomicRmwOp::Xchg,
            AtomicOp::Add => AtomicRmwOp::Add,
            AtomicOp::Sub => AtomicRmwOp::Sub,
            AtomicOp::And => AtomicRmwOp::And,
            AtomicOp::Or => AtomicRmwOp::Or,
            AtomicOp::Xor => AtomicRmwOp::Xor,
            AtomicOp::Nand => AtomicRmwOp::Nand,
        };
        Some(ins.atomic_rmw(ty, flags, update, args[0], args[1]))
    }

    /// Reads up to eight bytes into a word, and none beyond them.
    pub fn load_bytes(&mut self, address: clif::Value, offset: u32, size: u32) -> clif::Value {
        let mut word = None;
        for (at, ty) in chunks(size) {
            let part = self.builder.ins().load(ty, plain(), address, (offset + at) as i32);
            let part = self.reinterpret(part, WORD);
            word = Some(word.map_or(part, |low| {
                let high = self.builder.ins().ishl_imm_u(part, i64::from(8 * at));
                self.builder.ins().bor(low, high)
            }));
        }
        word.unwrap_or_else(|| self.constant(Type::I64, 0))
    }

    /// Writes the low `size` bytes of a register.
    pub fn store_bytes(
        &mut self,
        register: clif::Value,
        address: clif::Value,
        offset: u32,
        size: u32,
    ) {
        let word = self.reinterpret(register, WORD);
        for (at, ty) in chunks(size) {
            let shifted =
                if at == 0 { word } else { self.builder.ins().ushr_imm_u(word, i64::from(8 * at)) };
            let part = self.reinterpret(shifted, ty);
            self.builder.ins().store(plain(), part, address, (offset + at) as i32);
        }
    }
}
