//! What is known around the function that is being rebuilt.

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::Address;
use kjit_midend::checks::{Checks, Sanitizer};
use kjit_midend::ir::{FrameId, Function, Loc, Module, Op, Signature, Slot, Symbol, Value};
use rustc_hash::FxHashMap;

use crate::instrument::frames::slot_holding;
use crate::instrument::support::Support;
use crate::instrument::unset::Origin;
use crate::protocol::COUNTERS;

/// What the callers of an instrumented function need to know.
#[derive(Clone, Default)]
pub struct Summary {
    /// For each argument, where the function first needs it to be initialised, if it does.
    pub(super) needs: Vec<Option<Loc>>,
    /// It leaves the twin of its result in `Surroundings::returned`.
    pub(super) returns_twin: bool,
}

/// The linker's own routines, which are no more instrumented than the processor is.
#[derive(Clone, Copy)]
pub enum Builtin {
    Copy,
    Fill,
    Compare,
    /// The frontend's mark of a new variable.
    Unset,
}

pub struct Surroundings<'a> {
    /// Less the body that is being rebuilt.
    pub module: &'a Module,
    pub support: &'a Support,
    pub builtins: &'a FxHashMap<Symbol, Builtin>,
    pub summaries: &'a SecondaryMap<Symbol, Summary>,
    pub returned: Symbol,
    /// What is left of the checks in each of the function's inlined frames.
    pub checks: SecondaryMap<FrameId, Checks>,
    /// The function's pool of frames, and where its slots are in each.
    pub pool: Option<Symbol>,
    pub offsets: SecondaryMap<Slot, Option<u64>>,
    pub unchecked_copies: Vec<Value>,
    /// Some caller would not look for the twin of the result.
    pub is_called_unseen: bool,
}

impl Surroundings<'_> {
    pub(super) fn has(&self, loc: Loc, kind: Sanitizer) -> bool {
        self.checks[loc.frame].has(kind)
    }

    /// Whether the bytes plainly lie in a counter, or in a local on the machine's stack.
    pub(super) fn is_unwatched(
        &self,
        function: &Function,
        address: Value,
        size: Option<u64>,
    ) -> bool {
        let global = function.symbol(Address::of(function, address).base);
        global.is_some_and(|global| self.module.symbols[global].name.starts_with(COUNTERS))
            || slot_holding(function, address, size).is_some_and(|it| self.offsets[it].is_none())
    }

    /// Whether reading the bytes needs no look at their shadow. A global starts initialised.
    pub(super) fn is_safe_to_read(
        &self,
        function: &Function,
        address: Value,
        size: Option<u64>,
    ) -> bool {
        let Address { base, offset } = Address::of(function, address);
        let global = function.symbol(base).and_then(|symbol| self.module.symbols[symbol].data());
        let end = u64::try_from(offset).ok().zip(size).and_then(|(at, size)| at.checked_add(size));
        global.zip(end).is_some_and(|(global, end)| end <= global.size)
            || self.is_unwatched(function, address, size)
    }

    pub(super) fn origin(&self, function: &Function, inst: Value) -> Origin {
        let data = &function[inst];
        let is_source = match (&data.op, function.direct_callee(inst)) {
            _ if !self.has(data.loc, Sanitizer::Uninitialized) => false,
            (Op::Load(_), _) => {
                !self.is_safe_to_read(function, data.args[0], Some(data.ty.bytes().into()))
            }
            (_, Some(callee)) if matches!(self.builtins.get(&callee), Some(Builtin::Unset)) => {
                return Origin::Variable(data.loc);
            }
            (Op::Call(signature), Some(callee)) => {
                self.summary(callee, signature).is_some_and(|summary| summary.returns_twin)
            }
            _ => false,
        };
        if is_source { Origin::Anywhere } else { Origin::Nowhere }
    }

    pub(super) fn summary(&self, callee: Symbol, signature: &Signature) -> Option<&Summary> {
        let is_plain_call =
            *self.module.body(callee)?.signature == *signature && self.module.is_defined(callee);
        is_plain_call.then(|| &self.summaries[callee])
    }
}
