//! Lowers the accesses to an `_Atomic` object, each as one operation on an integer of its size.

use kjit_midend::ir::{self, Access, AtomicOp, CastOp, Cond, Edge, Op, Terminator, Value};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::sema::tree::ExprId;

impl Lowering<'_> {
    /// The integer that an atomic object is accessed as. An array only has atomic elements.
    pub fn atomic_word(&self, place: Lvalue) -> Option<ir::Type> {
        let is_whole = place.bits.is_none() && self.types.array(place.ty).is_none();
        (place.ty.is_atomic() && is_whole).then(|| ir::Type::int(8 * self.size(place.ty) as u32))?
    }

    pub fn atomic_load(&mut self, place: Lvalue, word: ir::Type) -> Value {
        let bits = self.code.emit(Op::Atomic(AtomicOp::Load), word, &[place.address]);
        self.value_of_bits(place, bits)
    }

    pub fn atomic_store(&mut self, place: Lvalue, word: ir::Type, value: Value) {
        let bits = self.bits_of_value(place, word, value);
        self.code.emit(Op::Atomic(AtomicOp::Exchange), word, &[place.address, bits]);
    }

    /// Gives the old value and the new. `x *= 2` becomes
    ///
    ///     old = x; while ((found = compare_exchange(&x, old, old * 2)) != old) old = found;
    pub fn atomic_update(
        &mut self,
        place: Lvalue,
        word: ir::Type,
        target: ExprId,
        value: ExprId,
    ) -> (Value, Value) {
        let (pos, retry, done) = (self.code.pos, self.code.new_block(), self.code.new_block());
        let first = self.code.emit(Op::Atomic(AtomicOp::Load), word, &[place.address]);
        let expected = self.code.function.add_param(retry, word);
        self.code.jump_with(retry, &[first]);
        self.code.start(retry);
        let old = self.value_of_bits(place, expected);
        self.shared.insert(target, old);
        let new = self.value(value);
        self.code.pos = pos;
        let operands = [place.address, expected, self.bits_of_value(place, word, new)];
        let found = self.code.emit(Op::Atomic(AtomicOp::CompareExchange), word, &operands);
        let held = self.code.emit(Op::Compare(Cond::Eq), ir::Type::I1, &[found, expected]);
        self.code.terminate(Terminator::branch(held, Edge::to(done), Edge::with(retry, &[found])));
        self.code.start(done);
        (old, new)
    }

    fn value_of_bits(&mut self, place: Lvalue, bits: Value) -> Value {
        if self.types.is_aggregate(place.ty) {
            let copy = self.temporary(place.ty);
            self.code.store(copy.address, bits, copy.access(0));
            return copy.address;
        }
        let ty = self.types.value_type(place.ty);
        if ty.is_float() { self.code.cast(CastOp::Bitcast, bits, ty) } else { bits }
    }

    fn bits_of_value(&mut self, place: Lvalue, word: ir::Type, value: Value) -> Value {
        match place.ty {
            ty if self.types.is_aggregate(ty) => self.code.load(word, value, Access::aligned(1)),
            ty if self.types.is_float(ty) => self.code.cast(CastOp::Bitcast, value, word),
            _ => value,
        }
    }
}
