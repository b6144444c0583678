//! Atomic operations, all built from a compare-and-exchange.
//!
//! armv4t has no such instruction and no multiprocessors. There it is a load and a store, which is
//! atomic only if nothing interrupts it.

use kjit_midend::ir::{Access, AtomicOp, BinaryOp, Cond, Type, Value};
use kjit_midend::target::BackEnd;

use super::memory::Pointer;
use super::{Legalizer, Pair, is_wide};
use crate::emit::graph::{Exit, Kind, Word, Words};

impl Legalizer<'_> {
    pub(super) fn atomic(&mut self, op: AtomicOp, ty: Type, args: &[Value]) -> Option<Pair> {
        let args: Vec<Pair> = args.iter().map(|&arg| self.pair(arg)).collect();
        let Some(address) = args.first().map(|address| address.low) else {
            self.build.append(Kind::Fence, &[]);
            return None;
        };
        Some(match op {
            AtomicOp::Load if is_wide(ty) && self.target.back_end != BackEnd::Armv4t => {
                // Two loads could tear. Exchanging zero for zero changes nothing, and gives the
                // eight bytes as one.
                let zero = self.constant(0);
                self.compare_exchange(ty, address, zero, zero)
            }
            AtomicOp::Load => {
                let from = self.atomic_pointer(address, ty);
                let value = self.load_pair(from, ty);
                self.build.append(Kind::Fence, &[]);
                value
            }
            AtomicOp::CompareExchange => self.compare_exchange(ty, address, args[1], args[2]),
            _ => self.update(op, ty, address, args[1]),
        })
    }

    fn atomic_pointer(&mut self, address: Word, ty: Type) -> Pointer {
        self.pointer(address, Access { volatile: true, ..Access::natural(ty) })
    }

    fn compare_exchange(&mut self, ty: Type, address: Word, expected: Pair, new: Pair) -> Pair {
        if self.target.back_end == BackEnd::Armv4t {
            let place = self.atomic_pointer(address, ty);
            let old = self.load_pair(place, ty);
            let matches = self.compare(Cond::Eq, ty, old, expected);
            let stored = self.select(matches, ty, new, old);
            self.store_pair(place, stored, ty);
            return old;
        }
        // A narrow value is loaded zero-extended and compared as a word, so the expected one must
        // be clean too.
        let mut args = Words::from_slice(&[
            address,
            self.build.extend(expected.low, ty.bits(), false),
            new.low,
        ]);
        if is_wide(ty) {
            args.extend([expected.high, new.high]);
        }
        Pair::results(self.build.append(Kind::CompareExchange { bytes: ty.bytes() as u8 }, &args))
    }

    /// Reads, computes and exchanges, until no other thread has come between.
    fn update(&mut self, op: AtomicOp, ty: Type, address: Word, operand: Pair) -> Pair {
        //     do { old = *p; } while (cmpxchg(p, old, old + n) != old);
        // The plain load may tear, but then the exchange fails. `retry` splits the back edge, which
        // the allocator requires of an edge from a branch to a join.
        let [attempt, retry, done] = [(); 3].map(|()| self.add_inner_block());
        self.end_block(self.build.block, Exit::Jump, &[], &[attempt]);
        self.continue_in(attempt);
        let place = self.atomic_pointer(address, ty);
        let old = self.load_pair(place, ty);
        let new = self.updated(op, ty, old, operand);
        let found = self.compare_exchange(ty, address, old, new);
        let unchanged = self.compare(Cond::Eq, ty, found, old);
        self.branch(unchanged, done, retry);
        self.continue_in(retry);
        self.end_block(retry, Exit::Jump, &[], &[attempt]);
        self.continue_in(done);
        old
    }

    fn updated(&mut self, op: AtomicOp, ty: Type, old: Pair, operand: Pair) -> Pair {
        match op {
            AtomicOp::Add => self.binary(BinaryOp::Add, ty, old, operand),
            AtomicOp::Sub => self.binary(BinaryOp::Sub, ty, old, operand),
            AtomicOp::And => self.binary(BinaryOp::And, ty, old, operand),
            AtomicOp::Or => self.binary(BinaryOp::Or, ty, old, operand),
            AtomicOp::Xor => self.binary(BinaryOp::Xor, ty, old, operand),
            AtomicOp::Nand => {
                let (both, ones) =
                    (self.binary(BinaryOp::And, ty, old, operand), self.constant(u64::MAX));
                self.binary(BinaryOp::Xor, ty, both, ones)
            }
            _ => operand,
        }
    }
}
