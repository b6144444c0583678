//! The check of each load, store and range.
//!
//!     x = *p;    =>    x = *p;  unset = 0;
//!                      if (*(p + distances[p >> 26]) != 0) unset = load(p, 4);
//!
//! A scalar access comes before its check. It can then harm only a gap or a freed block, and a wild
//! one faults as it would have without the check.

use kjit_midend::analysis::Address;
use kjit_midend::checks::Sanitizer;
use kjit_midend::ir::{Access, BinaryOp, Builder, Cond, Op, Type, Value};

use super::{Builtin, Rewriter};
use crate::instrument::unset::{Origin, is_followed};
use crate::protocol::{self, FENCE, Request};

impl Rewriter<'_> {
    pub(super) fn checks_memory(&self) -> bool {
        self.around.has(self.loc, Sanitizer::Memory)
            || self.around.has(self.loc, Sanitizer::Uninitialized)
    }

    pub(super) fn load(&mut self, inst: Value, access: Access) {
        let (address, ty) = (self.function[inst].args[0], self.function.ty(inst));
        self.require_set(address, "an address");
        self.keep(inst);
        let bytes = u64::from(ty.bytes());
        if !self.checks_memory() || self.around.is_safe_to_read(self.function, address, Some(bytes))
        {
            return;
        }
        let (support, size) = (self.around.support, self.word(bytes));
        let Some(shadow) = self.load_shadow(address, ty, access) else {
            support.read.call(&mut self.code(), &[address, size]);
            return;
        };
        let is_odd = self.code().compare_const(Cond::Ne, shadow, 0);
        let has_twin = self.origins[inst] != Origin::Nowhere;
        self.twins[inst] = self.rarely(is_odd, |code| {
            let twin = support.load.call(code, &[address, size]);
            has_twin.then(|| code.resize(twin, ty, false))
        });
    }

    pub(super) fn store(&mut self, inst: Value, ty: Type, twin: Option<Value>, access: Access) {
        let (address, bytes) = (self.function[inst].args[0], u64::from(ty.bytes()));
        self.require_set(address, "an address");
        self.keep(inst);
        if self.around.is_unwatched(self.function, address, Some(bytes)) {
            return;
        }
        let (support, size) = (self.around.support, self.word(bytes));
        let Some(shadow) = self.load_shadow(address, ty, access) else {
            return self.write_range(address, size, None);
        };
        let twin = twin.unwrap_or_else(|| self.function.bits(self.function.ty(shadow), 0));
        let differs = self.code().compare(Cond::Ne, shadow, twin);
        let (checks, unchecked) = (self.checks_memory(), self.word(Request::WriteUnchecked as u64));
        self.rarely(differs, |code| {
            match checks {
                true => support.store.call(code, &[address, size, twin]),
                false => support.request.call(code, &[unchecked, address, size, size]),
            };
            None
        });
    }

    /// `None` if the type is too wide for one integer.
    fn load_shadow(&mut self, address: Value, ty: Type, access: Access) -> Option<Value> {
        let ty = Type::int(ty.bits()).filter(|&ty| is_followed(ty))?;
        let Address { base, offset } = Address::of(self.function, address);
        let (base, offset) =
            if offset.unsigned_abs() < FENCE - 8 { (base, offset) } else { (address, 0) };
        let shadow_of_base = match (self.frame, self.distances.get(&base)) {
            (_, Some(&known)) => known,
            (Some((frame, distance)), _) if base == frame => {
                self.code().binary(BinaryOp::Add, base, distance)
            }
            _ => {
                let distance = self.look_up(base);
                self.code().binary(BinaryOp::Add, base, distance)
            }
        };
        self.distances.insert(base, shadow_of_base);
        let mut code = self.code();
        let shadow = code.offset(shadow_of_base, offset);
        Some(code.load(ty, shadow, Access::aligned(access.align)))
    }

    pub(super) fn look_up(&mut self, address: Value) -> Value {
        let (word, table) = (self.function.word, self.around.support.table);
        let mut code = self.code();
        let granule =
            code.binary_const(BinaryOp::LShr, address, protocol::granule_bits(word).into());
        let last = protocol::table_entries(word) - 1;
        let index = code.binary_const(BinaryOp::And, granule, last.into());
        let (offset, table) =
            (code.scale(index, word.bytes().into()), code.function.symbol_addr(table));
        let entry = code.binary(BinaryOp::Add, table, offset);
        code.load(word, entry, Access::natural(word))
    }

    /// `arguments` are those of `memcpy`, `memset` or `memcmp`.
    pub(super) fn range(&mut self, inst: Value, builtin: Builtin, arguments: &[Value]) {
        let &[first, second, size] = arguments else { return self.keep(inst) };
        self.require_set(first, "an address");
        self.require_set(size, "a length");
        let (support, bytes) =
            (self.around.support, self.function.constant(size).map(|n| n as u64));
        let is_unwatched = self.around.is_unwatched(self.function, first, bytes);
        let is_safe = self.around.is_safe_to_read(self.function, second, bytes);
        match builtin {
            Builtin::Fill if !is_unwatched => self.write_range(first, size, self.twins[second]),
            Builtin::Copy if !is_unwatched && (is_safe || !self.checks_memory()) => {
                self.write_range(first, size, None)
            }
            // A global counts as initialised, whatever is copied into it by name.
            Builtin::Copy
                if self.function.symbol(Address::of(self.function, first).base).is_some() =>
            {
                support.read.call(&mut self.code(), &[second, size]);
                self.write_range(first, size, None)
            }
            Builtin::Copy if !is_safe && self.checks_memory() => {
                self.require_set(second, "an address");
                match is_unwatched {
                    true => self.unless_clean(inst, &[second], size, |code| {
                        support.read.call(code, &[second, size]);
                    }),
                    false => self.unless_clean(inst, &[first, second], size, |code| {
                        support.copy.call(code, &[first, size, second]);
                    }),
                }
            }
            Builtin::Compare if self.checks_memory() => {
                support.compare.call(&mut self.code(), &[first, size, second]);
            }
            _ => {}
        }
        self.keep(inst);
    }

    /// Runs the check of a copy. A short one first looks inline for a shadow that is not zero.
    fn unless_clean(
        &mut self,
        copy: Value,
        ranges: &[Value],
        size: Value,
        check: impl FnOnce(&mut Builder),
    ) {
        const MOST_PIECES: u64 = 4;
        let (word, bytes) = (self.function.word, self.function.constant(size).unwrap_or(0) as u64);
        let align = match self.function[copy].op {
            Op::MemCopy(access) => access.align.min(word.bytes()),
            _ => 1,
        };
        let step = u64::from(align).min(1 << bytes.trailing_zeros().min(3));
        let ty = Type::int(8 * step as u32).filter(|_| (1..=MOST_PIECES * step).contains(&bytes));
        let Some(ty) = ty else { return check(&mut self.code()) };
        let (mut seen, access) = (self.function.bits(ty, 0), Access::aligned(step as u32));
        for &range in ranges {
            for offset in (0..bytes).step_by(step as usize) {
                let address = self.code().offset(range, offset as i64);
                let shadow = self.load_shadow(address, ty, access).unwrap_or(seen);
                seen = self.code().binary(BinaryOp::Or, seen, shadow);
            }
        }
        let is_odd = self.code().compare_const(Cond::Ne, seen, 0);
        self.rarely(is_odd, |code| {
            check(code);
            None
        });
    }

    pub(super) fn write_range(&mut self, address: Value, size: Value, twin: Option<Value>) {
        if !self.checks_memory() {
            return self.write_unchecked(address, size);
        }
        let twin = twin.unwrap_or_else(|| self.word(0));
        self.around.support.fill.call(&mut self.code(), &[address, size, twin]);
    }

    pub(super) fn write_unchecked(&mut self, address: Value, size: Value) {
        let request = self.word(Request::WriteUnchecked as u64);
        self.around.support.request.call(&mut self.code(), &[request, address, size, size]);
    }
}
