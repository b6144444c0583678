//! Simplifies only the bodies that bear on the suspect functions: their own, those that they may be
//! inlined into, and all that these call.
//!
//! The result has every finding of the whole module, and perhaps more, since the bodies that are
//! left out might be dead, or pass constants.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::referenced_symbols;
use kjit_midend::ir::{Inlining, Linkage, Module, Symbol, SymbolKind};
use kjit_midend::transform::PassError;

use super::explain::Subject;
use super::{passes, subjects};
use crate::compilers::Pipeline;

/// For each symbol, the functions, objects and aliases that name it. A call through a pointer may
/// turn out to be direct, so taking an address counts as a call.
pub type Users = SecondaryMap<Symbol, Vec<Symbol>>;

pub fn users(module: &Module) -> Users {
    let mut users = Users::new();
    for symbol in module.symbols.keys() {
        for used in referenced_symbols(module, symbol) {
            if users[used].last() != Some(&symbol) {
                users[used].push(symbol);
            }
        }
    }
    users
}

/// `None` if nothing suspect is left.
///
/// Most suspects are cleared by the first caller that inlines them, as `kmalloc` clears the
/// assertion in its index. So this works outwards, and stops at a caller that inherits nothing.
pub fn simplified(
    module: &Module,
    users: &Users,
    is_suspect: impl Fn(Subject) -> bool,
    pipeline: Pipeline,
    verify: bool,
) -> Result<Option<Module>, PassError> {
    let suspects = subjects(module).filter(|&subject| is_suspect(subject));
    let mut frontier: Vec<Symbol> = suspects.map(|subject| subject.symbol).collect();
    if frontier.is_empty() {
        return Ok(None);
    }
    let mut module = module.clone();
    let (mut begun, mut hosts) = (EntitySet::new(), EntitySet::new());
    while !frontier.is_empty() {
        begin(&mut module, frontier.clone(), &mut begun, pipeline, verify)?;
        for symbol in std::mem::take(&mut frontier) {
            let holds = |function| is_suspect(Subject { module: &module, symbol, function });
            let is_heritable = |used| hosts.contains(used) && may_be_inlined(&module, used);
            if !hosts.contains(symbol)
                && (module.body(symbol).is_some_and(holds)
                    || referenced_symbols(&module, symbol).into_iter().any(is_heritable))
            {
                hosts.insert(symbol);
                frontier.extend(users[symbol].iter().filter(|_| may_be_inlined(&module, symbol)));
            }
        }
        // A function that calls many hosts is looked through once.
        frontier.sort_unstable();
        frontier.dedup();
    }
    if hosts.is_empty() {
        return Ok(None);
    }
    // Inlining may have made calls direct, and their callees are needed too.
    let kept = loop {
        let kept = with_callees(&module, hosts.iter().collect(), &EntitySet::new());
        if kept.iter().all(|symbol| begun.contains(symbol)) {
            break kept;
        }
        begin(&mut module, kept.iter().collect(), &mut begun, pipeline, verify)?;
    };
    for symbol in module.symbols.keys().filter(|&symbol| !kept.contains(symbol)) {
        for used in referenced_symbols(&module, symbol) {
            module.symbols[used].retained = true;
        }
        module.bodies[symbol] = None;
    }
    passes::finish(&mut module, pipeline, verify).map(|()| Some(module))
}

/// Gives the first passes to those of the functions and their callees that have not had them.
fn begin(
    module: &mut Module,
    functions: Vec<Symbol>,
    begun: &mut EntitySet<Symbol>,
    pipeline: Pipeline,
    verify: bool,
) -> Result<(), PassError> {
    let fresh = with_callees(module, functions, begun);
    begun.extend(fresh.iter());
    if fresh.iter().all(|symbol| module.body(symbol).is_none()) {
        return Ok(());
    }
    passes::begin(module, &|symbol| fresh.contains(symbol), pipeline, verify)
}

/// For an object, whether a load from it may become what it holds.
pub fn may_be_inlined(module: &Module, symbol: Symbol) -> bool {
    let data = &module.symbols[symbol];
    let (inlining, is_internal) = (data.attributes().inlining, data.linkage == Linkage::Internal);
    match &data.kind {
        SymbolKind::Function { .. } => {
            inlining != Inlining::Never && (is_internal || inlining != Inlining::Unspecified)
        }
        SymbolKind::Data(data) => is_internal || data.as_ref().is_some_and(|data| data.read_only),
        SymbolKind::Alias(_) => true,
    }
}

pub fn callees(module: &Module, symbol: Symbol) -> impl Iterator<Item = Symbol> {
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
