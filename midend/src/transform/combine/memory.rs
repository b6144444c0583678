//! Rules for instructions that are not pure: loads of constants, short copies and fills, and
//! assumptions.

use super::Combiner;
use crate::analysis::Address;
use crate::ir::{Access, BinaryOp, CastOp, Linkage, Op, Type, Value};

impl Combiner<'_> {
    /// Returns the value that stands for the instruction, having placed whatever must run.
    pub(super) fn visit_effect(&mut self, inst: Value) -> Value {
        let data = &self.function[inst];
        let is_done = match data.op {
            Op::Load(Access { volatile: false, .. }) => {
                match self.constant_load(data.args[0], data.ty) {
                    Some(value) => return value,
                    None => false,
                }
            }
            Op::MemCopy(access) | Op::MemSet(access) if !access.volatile => {
                self.shorten(inst, access)
            }
            Op::Assume => {
                let condition = data.args[0];
                self.ranges.assume(self.function, condition, true);
                self.constant(condition).is_some()
            }
            _ => false,
        };
        if is_done {
            self.changed = true;
        } else {
            self.insts.push(inst);
        }
        inst
    }

    fn constant_load(&mut self, address: Value, ty: Type) -> Option<Value> {
        let address = Address::of(self.function, address);
        let symbol = &self.context.symbols[self.function.symbol(address.base)?];
        let data =
            symbol.data().filter(|data| data.read_only && symbol.linkage != Linkage::Weak)?;
        let start = u64::try_from(address.offset).ok()?;
        let end = Some(start + u64::from(ty.bytes())).filter(|&end| end <= data.size)?;
        let word = self.function.word;
        let first = data
            .relocations
            .partition_point(|entry| entry.offset + u64::from(word.bytes()) <= start);
        match data.relocations.get(first).filter(|entry| entry.offset < end) {
            Some(entry) if entry.offset == start && ty == word => {
                let target = self.function.symbol_addr(entry.symbol);
                Some(self.binary_const(BinaryOp::Add, target, entry.addend as u128))
            }
            Some(_) => None,
            None => {
                let byte = |at: u64| data.bytes.get(at as usize).copied().unwrap_or(0);
                Some(self.function.bits(ty, self.context.target.decode((start..end).map(byte))))
            }
        }
    }

    /// Replaces a copy or a fill of nothing, or of one scalar. Returns whether it did.
    fn shorten(&mut self, inst: Value, access: Access) -> bool {
        let [to, source, length] = self.function[inst].args[..] else { return false };
        let ty = match self.constant(length) {
            Some(0) => return true,
            Some(bytes @ 1..=8) if let Some(ty) = Type::int(8 * bytes as u32) => ty,
            _ => return false,
        };
        let value = if matches!(self.function[inst].op, Op::MemSet(_)) {
            let byte = self.resize(source, ty, CastOp::ZExt);
            self.binary_const(BinaryOp::Mul, byte, ty.mask() / 0xff)
        } else {
            let load = self.function.create(Op::Load(access), ty, &[source], self.loc);
            self.visit_effect(load)
        };
        let store = self.function.create(Op::Store(access), Type::Void, &[to, value], self.loc);
        self.insts.push(store);
        true
    }
}
