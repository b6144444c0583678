//! Tells the functions that may hold a finding from those that cannot, which are nearly all.

use std::cell::LazyCell;

use cranelift_entity::EntitySet;
use kjit_midend::analysis::{CallGraph, Cfg, referenced_symbols};
use kjit_midend::ir::{BinaryOp, Block, Function, Inlining, Module, Op, Symbol, Terminator, Value};
use rustc_hash::FxHashSet;

use super::Judge;
use super::excerpt::{Users, callees, may_be_inlined};
use super::explain::Subject;
use crate::assertions;
use crate::compilers::division::Divisor;
use crate::compilers::switches;

impl Judge<'_> {
    pub(super) fn may_hold_finding(&self, subject: Subject) -> bool {
        asserts(subject)
            || self.may_need_helper(subject)
            || counts_wide(subject.function, subject.symbol)
    }

    /// Whether the function has an operation for which some build may call a missing helper.
    pub(super) fn may_need_helper(&self, subject: Subject) -> bool {
        let function = subject.function;
        let dispatches =
            |&block: &Block| matches!(function[block].terminator, Terminator::Switch { .. });
        if function.layout.iter().any(dispatches) && switches::has_helpers(self.column) {
            return true;
        }
        function.insts().any(|inst| {
            let data = &function[inst];
            match data.op {
                Op::Binary(op) if op.is_division() && is_wide(function, inst) => {
                    let divisor = function.constant(data.args[1]);
                    let divisor = divisor.map(|bits| Divisor::new(op, data.ty, bits));
                    // Any other constant may need a helper where the code is cold.
                    divisor.filter(|divisor| divisor.is_trivial()).is_none_or(|divisor| {
                        !(divisor.builds_that_call(self.column) & self.builds).is_empty()
                    })
                }
                Op::Binary(op) if op.is_float() => true,
                Op::Cast(_) => data.ty.is_float() || function.ty(data.args[0]).is_float(),
                Op::FloatCompare(_) => true,
                Op::Call(_) => self
                    .wide_float_helper(subject, inst)
                    .or(self.forbidden_callee(subject, inst))
                    .is_some(),
                _ => !self.builtin_needs(subject, inst).is_empty(),
            }
        })
    }
}

pub fn asserts(subject: Subject) -> bool {
    assertions::calls(subject.module, subject.function).next().is_some()
}

/// Whether the function adds or compares in two words, in a loop or on its way to calling itself.
pub fn counts_wide(function: &Function, symbol: Symbol) -> bool {
    repeats(function, symbol, |inst| is_wide_step(function, inst))
}

/// Finds the functions that `counts_wide` may hold of once their calls are inlined.
pub struct Counters {
    /// What may bring a wide step to the function that names it.
    stepping: EntitySet<Symbol>,
    /// One of those has its address taken, and so may be what an indirect call turns out to reach.
    has_callback: bool,
    /// One function of each cycle of calls, or more.
    recursive: EntitySet<Symbol>,
}

impl Counters {
    pub fn new(module: &Module, users: &Users) -> Counters {
        let steps = |function: &Function| function.insts().any(|it| is_wide_step(function, it));
        let own = module.functions().filter(|(_, function)| steps(function));
        let mut pending: Vec<Symbol> = own.map(|(symbol, _)| symbol).collect();
        let (mut stepping, mut naming) = (EntitySet::new(), EntitySet::new());
        while let Some(symbol) = pending.pop() {
            if may_be_inlined(module, symbol) && stepping.insert(symbol) {
                pending.extend(&users[symbol]);
                naming.extend(users[symbol].iter().copied());
            }
        }
        let graph = LazyCell::new(|| CallGraph::new(module));
        let (mut has_callback, mut recursive) = (false, EntitySet::new());
        for user in naming.iter() {
            let called: FxHashSet<Symbol> = callees(module, user).collect();
            let named = referenced_symbols(module, user).into_iter();
            for symbol in named.filter(|&symbol| stepping.contains(symbol)) {
                if !called.contains(&symbol) {
                    // A driver's tables of operations are for other files to call through.
                    let is_inline =
                        module.symbols[symbol].attributes().inlining != Inlining::Unspecified;
                    has_callback |=
                        module.body(symbol).is_some() && (is_inline || module.body(user).is_some());
                } else if graph.heights[user] <= graph.heights[symbol] {
                    recursive.insert(user);
                }
            }
        }
        Counters { stepping, has_callback, recursive }
    }

    pub fn may_count(&self, Subject { function, symbol, .. }: Subject) -> bool {
        let may_step = |inst| match function.direct_callee(inst) {
            Some(callee) => self.stepping.contains(callee),
            None => self.has_callback && matches!(function[inst].op, Op::Call(_)),
        };
        match self.recursive.contains(symbol) {
            true => function.insts().any(may_step),
            false => repeats(function, symbol, may_step),
        }
    }
}

fn is_wide_step(function: &Function, inst: Value) -> bool {
    matches!(function[inst].op, Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Compare(_))
        && is_wide(function, function[inst].args[0])
}

/// Whether an instruction that is `wanted` may be in a loop, or the function has one and calls itself.
fn repeats(function: &Function, symbol: Symbol, wanted: impl Fn(Value) -> bool) -> bool {
    if !function.insts().any(&wanted) {
        return false;
    }
    if function.insts().any(|inst| function.direct_callee(inst) == Some(symbol)) {
        return true;
    }
    // In reverse postorder, a block of any cycle lies between the ends of an edge that goes back.
    // That holds too of a cycle with two entries, which simplifying may make a loop of.
    let (cfg, mut earliest) = (Cfg::new(function), usize::MAX);
    cfg.order().iter().rev().any(|&block| {
        let successors = function[block].terminator.successors();
        earliest = successors.map(|next| cfg.rank(next)).fold(earliest, usize::min);
        earliest <= cfg.rank(block) && function[block].insts.iter().any(|&inst| wanted(inst))
    })
}

fn is_wide(function: &Function, value: Value) -> bool {
    function.ty(value).bits() > function.word.bits()
}
