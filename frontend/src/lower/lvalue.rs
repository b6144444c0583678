//! Lvalues: where they are, and how they are read and written.

use kjit_midend::ir::{self, Access, BinaryOp, Value};
use kjit_midend::target::Target;

use super::Lowering;
use crate::sema::align_at;
use crate::sema::tree::{ExprId, ExprKind, GlobalId};
use crate::sema::types::{BitField, Type};

#[derive(Clone, Copy)]
pub struct Lvalue {
    pub address: Value,
    pub ty: Type,
    pub align: u32,
    pub bits: Option<BitField>,
}

/// The part of a bit-field that one memory access covers.
#[derive(Clone, Copy)]
struct Chunk {
    ty: ir::Type,
    offset: u64,
    /// Where the part starts in the accessed word, and in the field's value.
    shift: u32,
    position: u32,
    width: u32,
}

impl Lvalue {
    pub fn new(address: Value, ty: Type, align: u32) -> Lvalue {
        Lvalue { address, ty, align, bits: None }
    }

    pub fn access(&self, offset: u64) -> Access {
        Access { align: align_at(self.align, offset), volatile: self.ty.is_volatile() }
    }
}

/// One chunk if the field's span is a word, else one for each byte.
fn chunks(field: BitField, target: Target) -> impl Iterator<Item = Chunk> {
    let ty = ir::Type::int(8 * u32::from(field.span))
        .filter(|ty| ty.bytes() <= 8)
        .unwrap_or(ir::Type::I8);
    let (start, end) = (u32::from(field.shift), u32::from(field.shift) + u32::from(field.width));
    (0..end).step_by(ty.bits() as usize).map(move |at| {
        let (first, last) = (at.max(start), end.min(at + ty.bits()));
        Chunk {
            ty,
            offset: if ty == ir::Type::I8 { field.byte(at / 8, target).into() } else { 0 },
            shift: first - at,
            position: first - start,
            width: last - first,
        }
    })
}

fn ones(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

impl Lowering<'_> {
    pub fn place(&mut self, id: ExprId) -> Lvalue {
        self.place_for(id, true)
    }

    /// An expression that is no lvalue is put in memory first.
    pub fn place_for(&mut self, id: ExprId, is_accessed: bool) -> Lvalue {
        let expr = &self.tree[id];
        let address = match expr.kind {
            ExprKind::Local(local) => return self.local_place(local),
            ExprKind::Literal(local, ref writes) => {
                let place = self.local_place(local);
                self.code.pos = expr.pos;
                self.initialize(place, writes);
                return place;
            }
            ExprKind::Member { base, offset, bits, .. } => {
                let base = self.place_for(base, is_accessed);
                self.code.pos = expr.pos;
                return Lvalue { bits, ..self.part(base, offset, expr.ty) };
            }
            ExprKind::Global(global) if self.tree.globals[global].is_thread_local => {
                self.thread_local(global)
            }
            ExprKind::Global(global) => {
                self.output.check_reference(self.sema, global, expr.pos);
                let symbol = self.output.symbol(self.sema, global);
                self.code.function.symbol_addr(symbol)
            }
            ExprKind::Deref { pointer, .. } => {
                self.checked_element(id, is_accessed).unwrap_or_else(|| self.value(pointer))
            }
            _ if self.types.is_aggregate(expr.ty) => self.value(id),
            _ => {
                let place = self.temporary(expr.ty);
                self.assign(place, id);
                return place;
            }
        };
        Lvalue::new(address, expr.ty, self.sema.place_align(id))
    }

    /// The symbol of a thread-local object holds only its first value, which the runtime copies for
    /// each thread. Asking for that copy is slow, so a function asks once, as it starts.
    fn thread_local(&mut self, id: GlobalId) -> Value {
        if let Some(&address) = self.thread_locals.get(&id) {
            return address;
        }
        let (symbol, word) = (self.output.symbol(self.sema, id), self.code.function.word);
        let size = self.sema.tentative_size(id).unwrap_or(0);
        let arguments = [
            self.code.function.symbol_addr(symbol),
            self.code.word(size),
            self.code.word(self.sema.global_align(id).into()),
        ];
        let signature = ir::Signature::of_scalars(&[word; 3], word);
        let address =
            self.output.call(&mut self.code, "__kjit_thread_local", signature, &arguments);
        // No value may live across a `setjmp`.
        if self.frame.is_none() && self.code.hoist_to_entry() {
            self.thread_locals.insert(id, address);
        }
        address
    }

    /// The subobject at an offset.
    pub fn part(&mut self, whole: Lvalue, offset: u64, ty: Type) -> Lvalue {
        Lvalue::new(self.code.offset(whole.address, offset), ty, align_at(whole.align, offset))
    }

    /// The value in a place. That of an aggregate is its address.
    pub fn load(&mut self, place: Lvalue) -> Value {
        match place.bits {
            Some(field) => self.load_bit_field(place, field),
            None if let Some(word) = self.atomic_word(place) => self.atomic_load(place, word),
            None if self.types.is_aggregate(place.ty) => place.address,
            None if let Some(wide) = self.types.wide_format(place.ty) => {
                self.wide_copy(wide, place.address, place.access(0))
            }
            None => self.code.load(self.types.value_type(place.ty), place.address, place.access(0)),
        }
    }

    /// Stores a scalar, and gives what the place then holds.
    pub fn store(&mut self, place: Lvalue, value: Value) -> Value {
        match place.bits {
            Some(field) => return self.store_bit_field(place, field, value),
            None if let Some(word) = self.atomic_word(place) => {
                self.atomic_store(place, word, value)
            }
            None if self.types.wide_format(place.ty).is_some() => {
                let access = Access { align: place.align.min(4), ..place.access(0) };
                self.code.copy(place.address, value, self.size(place.ty), access)
            }
            None => self.code.store(place.address, value, place.access(0)),
        }
        value
    }

    /// Evaluates an expression into a place.
    pub fn assign(&mut self, place: Lvalue, source: ExprId) -> Value {
        let pos = self.code.pos;
        let value = self.value(source);
        self.code.pos = pos;
        self.put(place, value, source)
    }

    /// Stores the value that `source` has given, aggregate or not.
    pub fn put(&mut self, place: Lvalue, value: Value, source: ExprId) -> Value {
        if !self.types.is_aggregate(place.ty) || self.atomic_word(place).is_some() {
            return self.store(place, value);
        }
        let reads_volatile = match self.tree[source].kind {
            ExprKind::Read(from) => self.tree[from].ty.is_volatile(),
            _ => false,
        };
        let align = place.align.min(self.sema.place_align(source));
        let access = Access { align, volatile: place.ty.is_volatile() || reads_volatile };
        self.code.copy(place.address, value, self.size(place.ty), access);
        place.address
    }

    fn load_bit_field(&mut self, place: Lvalue, field: BitField) -> Value {
        let ty = self.types.value_type(place.ty);
        let mut value = self.code.bits(ty, 0);
        for chunk in chunks(field, self.types.target) {
            let address = self.code.offset(place.address, chunk.offset);
            let word = self.code.load(chunk.ty, address, place.access(chunk.offset));
            let part = self.code.binary_const(BinaryOp::LShr, word, chunk.shift);
            let part = self.code.resize(part, ty);
            let part = self.code.binary_const(BinaryOp::Shl, part, chunk.position);
            value = self.code.binary(BinaryOp::Or, part, value);
        }
        self.narrow(value, field.width, place.ty)
    }

    fn store_bit_field(&mut self, place: Lvalue, field: BitField, value: Value) -> Value {
        for chunk in chunks(field, self.types.target) {
            let address = self.code.offset(place.address, chunk.offset);
            let part = self.code.binary_const(BinaryOp::LShr, value, chunk.position);
            let mut word = self.code.resize(part, chunk.ty);
            // The word holds other fields too, whose bits must be kept.
            if chunk.width < chunk.ty.bits() {
                let part = self.code.binary_const(BinaryOp::And, word, ones(chunk.width));
                let part = self.code.binary_const(BinaryOp::Shl, part, chunk.shift);
                let old = self.code.load(chunk.ty, address, place.access(chunk.offset));
                let rest =
                    self.code.binary_const(BinaryOp::And, old, !(ones(chunk.width) << chunk.shift));
                word = self.code.binary(BinaryOp::Or, rest, part);
            }
            self.code.store(address, word, place.access(chunk.offset));
        }
        self.narrow(value, field.width, place.ty)
    }

    /// Keeps the low bits of a value, and extends them by the sign of its type.
    pub fn narrow(&mut self, value: Value, width: u8, ty: Type) -> Value {
        let spare = self.types.bits(ty) - u32::from(width);
        if spare != 0 && !self.types.is_signed(ty) {
            return self.code.binary_const(BinaryOp::And, value, ones(width.into()));
        }
        // Moving the field's top bit to the top and back spreads its sign.
        let high = self.code.binary_const(BinaryOp::Shl, value, spare);
        self.code.binary_const(BinaryOp::AShr, high, spare)
    }
}
