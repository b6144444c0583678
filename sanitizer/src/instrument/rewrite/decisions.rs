//! The check that a value is initialised, where the code acts on it or hands it to a call.

use kjit_midend::checks::Sanitizer;
use kjit_midend::ir::{
    AbiType, Access, BinaryOp, Builder, Cond, Edge, Op, Signature, Terminator, Trap, Type, Value,
};

use super::{Builtin, Rewriter};
use crate::instrument::unset::Origin;
use crate::protocol::UnsetUse;

impl Rewriter<'_> {
    pub(super) fn call(&mut self, inst: Value, signature: &Signature) {
        let (around, args) = (self.around, self.function[inst].args.clone());
        let callee = self.function.symbol(args[0]);
        match callee.and_then(|callee| around.builtins.get(&callee)) {
            Some(Builtin::Unset) => {
                // `x | 0` is the byte itself, under the name that its users know.
                let zero = self.function.bits(Type::I8, 0);
                self.function[inst].op = Op::Binary(BinaryOp::Or);
                self.function[inst].args = [args[1], zero].into_iter().collect();
                let is_followed = self.origins[inst] != Origin::Nowhere;
                self.twins[inst] = is_followed.then(|| self.function.bits(Type::I8, 0xff));
                return self.keep(inst);
            }
            Some(&builtin) => return self.range(inst, builtin, &args[1..]),
            None => self.require_set(args[0], "a call"),
        }
        let summary = callee.and_then(|callee| around.summary(callee, signature));
        // An argument leaves its twin behind. As for the kernel's KMSAN, it is then a bug to pass
        // one, unless the callee is known to have no need of it.
        for (index, &argument) in args[1..].iter().enumerate() {
            let need = summary.map(|summary| summary.needs.get(index).copied().flatten());
            if need != Some(None) {
                let known = self.notes.uses.len();
                self.require_partly_set(argument, "an argument");
                if let Some(note) = self.notes.uses.get_mut(known) {
                    let place = need.flatten().zip(callee.and_then(|it| around.module.body(it)));
                    note.needed = place.and_then(|(loc, body)| around.module.position(body, loc));
                }
            }
        }
        // The back end copies an aggregate argument.
        for (ty, &argument) in signature.params.iter().rev().zip(args.iter().rev()) {
            if matches!(ty, AbiType::Aggregate(_)) && self.checks_memory() {
                let size = self.word(ty.size().into());
                around.support.read.call(&mut self.code(), &[argument, size]);
            }
        }
        self.keep(inst);
        if self.origins[inst] != Origin::Nowhere {
            let (cell, ty) = (self.function.symbol_addr(around.returned), self.function.ty(inst));
            self.twins[inst] = Some(self.code().load(ty, cell, Access::natural(ty)));
        }
    }

    pub(super) fn require_set(&mut self, value: Value, what: &str) {
        self.require(value, what, |code, twin| match code.ty(twin) {
            Type::I1 => twin,
            _ => code.compare_const(Cond::Ne, twin, 0),
        })
    }

    /// The callee may look only at the bits that are set.
    pub(super) fn require_partly_set(&mut self, value: Value, what: &str) {
        self.require(value, what, |code, twin| code.compare_const(Cond::Eq, twin, u128::MAX))
    }

    fn require(&mut self, value: Value, what: &str, is_bad: fn(&mut Builder, Value) -> Value) {
        if !self.around.has(self.loc, Sanitizer::Uninitialized) {
            return;
        }
        self.deciders.push((value, self.loc));
        let Some(twin) = self.twins[value] else { return };
        let declared = match self.origins[value] {
            Origin::Variable(loc) => self.around.module.position(self.function, loc),
            _ => None,
        };
        let note = self.word(self.notes.uses.len() as u64);
        self.notes.uses.push(UnsetUse { what: what.into(), declared, needed: None });
        let is_bad = is_bad(&mut self.code(), twin);
        // The first half of the rule for `==` nearly always clears it.
        let bad = match (&self.function[is_bad].op, &self.function[is_bad].args[..]) {
            (Op::Binary(BinaryOp::And), &[first, second]) => {
                let (doubtful, bad) = (self.fork(first, &[]), self.function.add_block());
                let edges = [Edge::to(bad), Edge::to(self.block)];
                self.function[doubtful].terminator =
                    Terminator::Branch { condition: second, edges, expected: None };
                self.function[bad].terminator_loc = self.loc;
                bad
            }
            _ => self.fork(is_bad, &[]),
        };
        self.around
            .support
            .used_unset
            .call(&mut Builder::at_end(self.function, bad, self.loc), &[note]);
        self.function[bad].terminator = Terminator::Trap(Trap::Explicit);
    }
}
