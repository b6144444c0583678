//! Rules for integer comparisons.

use super::Combiner;
use crate::analysis::{Address, Shape};
use crate::ir::BinaryOp::{Add, Sub, Xor};
use crate::ir::CastOp::{self, SExt, ZExt};
use crate::ir::{Cond, Linkage, Op, Symbol, SymbolKind, Type, Value, eval};

impl Combiner<'_> {
    pub(super) fn simplify_compare(
        &mut self,
        cond: Cond,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        if self.constant(left).is_some() {
            return Some(self.compare(cond.swapped(), right, left));
        }
        if let Some(holds) = self.ranges.decide(self.function, cond, left, right) {
            return Some(self.truth(holds));
        }
        if matches!(cond, Cond::Eq | Cond::Ne)
            && let Some(equal) = self.same_address(left, right)
        {
            return Some(self.truth(equal == (cond == Cond::Eq)));
        }
        match (self.shape(left), self.shape(right)) {
            (_, Shape::Const(bits)) => self.compare_with_constant(cond, left, bits),
            (Shape::Cast(op @ (ZExt | SExt), a), Shape::Cast(other, b))
                if op == other && self.ty(a) == self.ty(b) && self.ty(a) != Type::I1 =>
            {
                Some(self.compare(before_extension(cond, op), a, b))
            }
            _ => None,
        }
    }

    fn compare_with_constant(&mut self, cond: Cond, value: Value, bits: u128) -> Option<Value> {
        let ty = self.ty(value);
        let (lowest, highest) =
            if cond.is_signed() { (ty.sign_bit(), ty.mask() >> 1) } else { (0, ty.mask()) };
        match (cond, bits) {
            _ if ty == Type::I1 => {
                return Some(self.test_two_values(cond, value, ty, [1, 0], bits));
            }
            (Cond::Ule, _) if bits != highest => {
                return Some(self.compare_const(Cond::Ult, value, bits + 1));
            }
            (Cond::Sle, _) if bits != highest => {
                return Some(self.compare_const(Cond::Slt, value, bits.wrapping_add(1)));
            }
            (Cond::Uge, _) if bits != lowest => {
                return Some(self.compare_const(Cond::Ugt, value, bits - 1));
            }
            (Cond::Sge, _) if bits != lowest => {
                return Some(self.compare_const(Cond::Sgt, value, bits.wrapping_sub(1)));
            }
            (Cond::Ult, 1) => return Some(self.compare_const(Cond::Eq, value, 0)),
            (Cond::Ugt, 0) => return Some(self.compare_const(Cond::Ne, value, 0)),
            _ => {}
        }
        match self.shape(value) {
            Shape::Cast(op @ (ZExt | SExt), source) if self.ty(source) == Type::I1 => Some(
                self.test_two_values(cond, source, ty, [eval::cast(op, Type::I1, ty, 1), 0], bits),
            ),
            Shape::Cast(op @ (ZExt | SExt), source) => {
                let narrow = bits & self.ty(source).mask();
                let survives = eval::cast(op, self.ty(source), ty, narrow) == bits;
                survives.then(|| self.compare_const(before_extension(cond, op), source, narrow))
            }
            Shape::Select(condition, if_true, if_false) => {
                self.compare_choice(cond, condition, [if_true, if_false], bits)
            }
            // A sum with other uses is often a loop's next counter, whose test must not keep the
            // old one alive.
            Shape::Binary(op, a, b)
                if matches!(cond, Cond::Eq | Cond::Ne) && self.has_one_use(value) =>
            {
                match (op, self.constant(b)) {
                    (Add, Some(addend)) => {
                        Some(self.compare_const(cond, a, bits.wrapping_sub(addend)))
                    }
                    (Xor, Some(flipped)) => Some(self.compare_const(cond, a, bits ^ flipped)),
                    (Sub | Xor, None) if bits == 0 => Some(self.compare(cond, a, b)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// Compares a value that is the first of `values` when `condition` holds, and the second when
    /// it does not.
    fn test_two_values(
        &mut self,
        cond: Cond,
        condition: Value,
        ty: Type,
        values: [u128; 2],
        bits: u128,
    ) -> Value {
        match values.map(|value| eval::compare(cond, ty, value, bits)) {
            [true, false] => condition,
            [false, true] => self.not(condition),
            [always, _] => self.truth(always),
        }
    }

    /// Compares each arm of a selection, when that decides one of them.
    fn compare_choice(
        &mut self,
        cond: Cond,
        condition: Value,
        arms: [Value; 2],
        bits: u128,
    ) -> Option<Value> {
        let right = self.bits_like(arms[0], bits);
        let decided = arms.map(|arm| self.ranges.decide(self.function, cond, arm, right));
        let is_simple = |arm: Value| match self.shape(arm) {
            Shape::Cast(_, source) => self.ty(source) == Type::I1,
            _ => false,
        };
        if !(0..2).all(|index| decided[index].is_some() || is_simple(arms[index])) {
            return None;
        }
        let [if_true, if_false] = arms.map(|arm| self.compare(cond, arm, right));
        Some(self.select(condition, if_true, if_false))
    }

    /// Whether two values are equal, where their being offsets from one base, or addresses of
    /// objects, decides it.
    fn same_address(&self, left: Value, right: Value) -> Option<bool> {
        let (a, b) = (Address::of(self.function, left), Address::of(self.function, right));
        if a.base == b.base && self.ty(left) != Type::I128 {
            return Some(a.offset == b.offset);
        }
        let is_inside = |address: Address| {
            self.object_size(address.base).is_some_and(|size| (address.offset as u64) < size)
        };
        let differ = match self.constant(right) {
            Some(0) => {
                is_inside(a)
                    || self.function.symbol(left).is_some_and(|symbol| self.is_strong(symbol))
            }
            _ => is_inside(a) && is_inside(b),
        };
        differ.then_some(false)
    }

    fn object_size(&self, base: Value) -> Option<u64> {
        match self.function[base].op {
            Op::SlotAddr(slot) => Some(self.function.slots[slot].size.into()),
            Op::SymbolAddr(symbol) if self.is_strong(symbol) => {
                Some(self.context.symbols[symbol].data()?.size)
            }
            _ => None,
        }
    }

    fn is_strong(&self, symbol: Symbol) -> bool {
        let data = &self.context.symbols[symbol];
        data.linkage != Linkage::Weak && !matches!(data.kind, SymbolKind::Alias(_))
    }
}

/// The comparison of two values that gives the same as `cond` on their extensions.
fn before_extension(cond: Cond, extension: CastOp) -> Cond {
    if extension == ZExt { cond.unsigned() } else { cond }
}
