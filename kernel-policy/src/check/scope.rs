//! Spares the optimiser the functions that can hold no finding, which in most files is all of them.

use std::cell::LazyCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::referenced_symbols;
use kjit_midend::ir::{
    BinaryOp, Block, Function, Inlining, Linkage, Module, Op, Symbol, SymbolKind, Terminator, Value,
};
use kjit_midend::transform::PassError;

use super::explain::Subject;
use super::{Judge, passes, subjects};
use crate::assertions;
use crate::compilers::division::Divisor;
use crate::compilers::{Pipeline, switches};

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
    steps_wide(function) && repeats(function, symbol)
}

/// The functions that `counts_wide` may hold of once their calls are inlined.
pub fn may_count_wide(module: &Module) -> Vec<Symbol> {
    let stepping = module.functions().filter(|(_, function)| steps_wide(function));
    let mut pending: Vec<Symbol> = stepping.map(|(symbol, _)| symbol).collect();
    let (callers, mut reached) = (LazyCell::new(|| callers(module)), EntitySet::new());
    while let Some(symbol) = pending.pop() {
        if reached.insert(symbol) && may_be_inlined(module, symbol) {
            pending.extend(&callers[symbol]);
        }
    }
    reached.iter().filter(|&it| module.body(it).is_some_and(|body| repeats(body, it))).collect()
}

fn steps_wide(function: &Function) -> bool {
    function.insts().any(|inst| {
        matches!(function[inst].op, Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::Compare(_))
            && is_wide(function, function[inst].args[0])
    })
}

fn repeats(function: &Function, symbol: Symbol) -> bool {
    function.layout.iter().any(|&block| function[block].source_loop.is_some())
        || function.insts().any(|inst| function.direct_callee(inst) == Some(symbol))
}

fn is_wide(function: &Function, value: Value) -> bool {
    function.ty(value).bits() > function.word.bits()
}

/// The simplified bodies that bear on the suspects: their own, those that they may be inlined into,
/// and all that these call. It has every finding of the whole, and perhaps more, since the bodies
/// that are left out might be dead, or pass constants.
///
/// Most suspects are cleared by the first caller that inlines them, as `kmalloc` clears the
/// assertion in its index. So it works outwards, and stops where nothing suspect is left. The
/// `frontier` starts as the functions that only inlining could make suspect.
pub fn excerpt(
    module: &Module,
    mut frontier: Vec<Symbol>,
    is_suspect: impl Fn(Subject) -> bool,
    pipeline: Pipeline,
    verify: bool,
) -> Result<Option<Module>, PassError> {
    let suspects = subjects(module).filter(|&subject| is_suspect(subject));
    frontier.extend(suspects.map(|subject| subject.symbol));
    if frontier.is_empty() {
        return Ok(None);
    }
    let (callers, mut module) = (callers(module), module.clone());
    let (mut begun, mut hosts) = (EntitySet::new(), EntitySet::new());
    while !frontier.is_empty() {
        let fresh = with_callees(&module, frontier.clone(), &begun);
        if !fresh.is_empty() {
            passes::begin(&mut module, &|symbol| fresh.contains(symbol), pipeline, verify)?;
            begun.extend(fresh.iter());
        }
        for symbol in std::mem::take(&mut frontier) {
            let Some(function) = module.body(symbol).filter(|_| !hosts.contains(symbol)) else {
                continue;
            };
            let may_inherit = |callee| hosts.contains(callee) && may_be_inlined(&module, callee);
            if is_suspect(Subject { module: &module, symbol, function })
                || callees(&module, symbol).any(may_inherit)
            {
                hosts.insert(symbol);
                if may_be_inlined(&module, symbol) {
                    frontier.extend(&callers[symbol]);
                }
            }
        }
    }
    if hosts.is_empty() {
        return Ok(None);
    }
    let kept = with_callees(&module, hosts.iter().collect(), &EntitySet::new());
    for symbol in module.symbols.keys().filter(|&it| !kept.contains(it) || !begun.contains(it)) {
        if module.body(symbol).is_some()
            || matches!(module.symbols[symbol].kind, SymbolKind::Data(_))
        {
            for used in referenced_symbols(&module, symbol) {
                module.symbols[used].retained = true;
            }
            module.bodies[symbol] = None;
        }
    }
    passes::finish(&mut module, pipeline, verify)?;
    Ok(Some(module))
}

fn may_be_inlined(module: &Module, symbol: Symbol) -> bool {
    let data = &module.symbols[symbol];
    let inlining = data.attributes().inlining;
    inlining != Inlining::Never
        && (data.linkage == Linkage::Internal || inlining != Inlining::Unspecified)
}

fn callers(module: &Module) -> SecondaryMap<Symbol, Vec<Symbol>> {
    let mut callers = SecondaryMap::<Symbol, Vec<Symbol>>::new();
    for (symbol, _) in module.functions() {
        callees(module, symbol).for_each(|callee| callers[callee].push(symbol));
    }
    callers
}

fn callees(module: &Module, symbol: Symbol) -> impl Iterator<Item = Symbol> {
    let body = module.body(symbol).into_iter();
    body.flat_map(|body| body.insts().filter_map(|inst| body.direct_callee(inst)))
}

/// The functions and all that they reach, short of the `known` ones.
fn with_callees(
    module: &Module,
    mut pending: Vec<Symbol>,
    known: &EntitySet<Symbol>,
) -> EntitySet<Symbol> {
    let mut reached = EntitySet::new();
    while let Some(symbol) = pending.pop() {
        if !known.contains(symbol) && reached.insert(symbol) {
            pending.extend(callees(module, symbol));
        }
    }
    reached
}
