//! Spares the optimiser the functions that can hold no finding, which in most files is all of them.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::referenced_symbols;
use kjit_midend::ir::{
    BinaryOp, Block, Function, Inlining, Linkage, Module, Op, Symbol, SymbolKind, Terminator, Value,
};

use super::Judge;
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

/// Whether the function loops or calls itself, and adds or compares in two words.
pub fn counts_wide(function: &Function, symbol: Symbol) -> bool {
    let is_wide_step = |inst: Value| {
        matches!(function[inst].op, Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Compare(_))
            && is_wide(function, function[inst].args[0])
    };
    let loops = || {
        function.layout.iter().any(|&block| function[block].source_loop.is_some())
            || function.insts().any(|inst| function.direct_callee(inst) == Some(symbol))
    };
    function.insts().any(is_wide_step) && loops()
}

fn is_wide(function: &Function, value: Value) -> bool {
    function.ty(value).bits() > function.word.bits()
}

/// A copy of the module with only the bodies that bear on `suspects`: their own, those that they
/// may be inlined into, and all that these call. It has every finding of the whole, and perhaps
/// more, since the bodies that are left out might be dead, or pass constants.
pub fn excerpt(module: &Module, suspects: &[Symbol]) -> Module {
    let mut callees = SecondaryMap::<Symbol, Vec<Symbol>>::new();
    let mut callers = SecondaryMap::<Symbol, Vec<Symbol>>::new();
    for (symbol, function) in module.functions() {
        for callee in function.insts().filter_map(|inst| function.direct_callee(inst)) {
            callees[symbol].push(callee);
            callers[callee].push(symbol);
        }
    }
    let hosts = closure(suspects.to_vec(), |symbol| {
        let data = &module.symbols[symbol];
        let inlining = data.attributes().inlining;
        let may_be_inlined = inlining != Inlining::Never
            && (data.linkage == Linkage::Internal || inlining != Inlining::Unspecified);
        if may_be_inlined { &callers[symbol] } else { &[] }
    });
    let kept = closure(hosts.iter().collect(), |symbol| &callees[symbol]);

    let mut excerpt = Module {
        symbols: module.symbols.clone(),
        units: module.units.clone(),
        ..Module::new(module.target)
    };
    for (symbol, data) in &module.symbols {
        if kept.contains(symbol) {
            excerpt.bodies[symbol] = module.bodies[symbol].clone();
        } else if module.body(symbol).is_some() || matches!(data.kind, SymbolKind::Data(_)) {
            referenced_symbols(module, symbol)
                .into_iter()
                .for_each(|used| excerpt.symbols[used].retained = true);
        }
    }
    excerpt
}

fn closure<'a>(
    mut pending: Vec<Symbol>,
    next: impl Fn(Symbol) -> &'a [Symbol],
) -> EntitySet<Symbol> {
    let mut reached = EntitySet::new();
    while let Some(symbol) = pending.pop() {
        if reached.insert(symbol) {
            pending.extend(next(symbol));
        }
    }
    reached
}
