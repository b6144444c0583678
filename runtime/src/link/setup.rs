//! The variables that are not ready until an `__init` function of their file has run, where that function
//! is no initcall: the boot, or another file's initcall, calls it by name.
//!
//!     static struct kmem_cache *cache;
//!     int __init extents_init(void) { cache = kmem_cache_create(...); ... }

use kjit_midend::ir::{Function, Linkage, Module, Op, Symbol, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::startup::initcalls;

/// For each such variable, the first function that may set it. A later one may be there to undo that.
pub type Setters = FxHashMap<Symbol, Symbol>;

/// Leaves out what the file's own initcalls see to.
pub fn setters(module: &Module) -> Setters {
    let own = reached(module, initcalls(module).into_iter().map(|(_, call)| call).collect());
    let set_by = |functions: &FxHashSet<Symbol>| -> FxHashSet<Symbol> {
        let bodies = functions.iter().filter_map(|&function| module.body(function));
        bodies.flat_map(may_write).filter(|&symbol| is_variable(module, symbol)).collect()
    };
    let mut entries = Vec::from_iter(entries(module).filter(|entry| !own.contains(entry)));
    entries.sort_by_key(|&entry| module.symbols[entry].declared_at.map(|(_, at)| at));
    let reach = Vec::from_iter(entries.iter().map(|&entry| reached(module, vec![entry])));
    let (mut setters, seen_to) = (Setters::default(), set_by(&own));
    for (&entry, functions) in entries.iter().zip(&reach) {
        // One that another of them calls is only a step of that.
        if reach.iter().filter(|functions| functions.contains(&entry)).count() == 1 {
            for &variable in set_by(functions).difference(&seen_to) {
                setters.entry(variable).or_insert(entry);
            }
        }
    }
    setters
}

/// How a file comes to call a function of another.
pub enum Caller {
    Initcall,
    /// An `__init` function that a further file calls.
    Entry(Symbol),
}

pub fn caller(module: &Module, name: &str) -> Option<Caller> {
    let callee = module.find(name)?;
    let leads_there = |from: Symbol| {
        let mut bodies = reached(module, vec![from]).into_iter().filter_map(|it| module.body(it));
        bodies.any(|body| body.uses().any(|value| body.symbol(value) == Some(callee)))
    };
    let by_initcall = initcalls(module).into_iter().any(|(_, call)| leads_there(call));
    let by_entry = || entries(module).find(|&entry| leads_there(entry)).map(Caller::Entry);
    by_initcall.then_some(Caller::Initcall).or_else(by_entry)
}

/// Whether a function can be called with no knowledge of its caller.
pub fn can_run(module: &Module, function: Symbol) -> bool {
    module.body(function).map(|body| &body.signature).is_some_and(|signature| {
        signature.params.is_empty() && matches!(signature.result_type(), Type::Void | Type::I32)
    })
}

/// In a file that never starts: each scalar that its boot assigns to, with a function that does.
pub fn never_set(module: &Module) -> FxHashMap<Symbol, Symbol> {
    let first = initcalls(module).into_iter().map(|(_, call)| call).chain(entries(module));
    let mut functions = Vec::from_iter(reached(module, first.collect()));
    functions.sort();
    let mut variables = FxHashMap::default();
    for (function, body) in functions.into_iter().filter_map(|it| Some((it, module.body(it)?))) {
        let stores = body.insts().filter(|&inst| matches!(body[inst].op, Op::Store(_)));
        let stores = stores.filter(|&store| body.constant(body[store].args[1]) != Some(0));
        let assigned = stores.filter_map(|store| body.symbol(body[store].args[0]));
        let is_scalar = |symbol| module.symbols[symbol].data().is_some_and(|data| data.size <= 8);
        let assigned = assigned.filter(|&symbol| is_zeroed(module, symbol) && is_scalar(symbol));
        variables.extend(assigned.map(|variable| (variable, function)));
    }
    variables
}

fn is_init(module: &Module, symbol: Symbol) -> bool {
    module.symbols[symbol].section.as_deref() == Some(".init.text") && module.body(symbol).is_some()
}

/// The `__init` functions that other files can call.
fn entries(module: &Module) -> impl Iterator<Item = Symbol> {
    let external = module.symbols.iter().filter(|(_, data)| data.linkage == Linkage::External);
    external.map(|(symbol, _)| symbol).filter(|&symbol| is_init(module, symbol))
}

/// These, and the `__init` functions that they lead to.
fn reached(module: &Module, mut pending: Vec<Symbol>) -> FxHashSet<Symbol> {
    let mut seen = FxHashSet::default();
    while let Some(function) = pending.pop() {
        if let Some(body) = module.body(function).filter(|_| seen.insert(function)) {
            let used = body.uses().filter_map(|value| body.symbol(value));
            pending.extend(used.filter(|&symbol| is_init(module, symbol)));
        }
    }
    seen
}

/// The symbols that a function does more with than load from.
fn may_write(body: &Function) -> impl Iterator<Item = Symbol> {
    let others = body.insts().filter(|&inst| !matches!(body[inst].op, Op::Load(_)));
    others.flat_map(|inst| body[inst].args.iter().filter_map(|&value| body.symbol(value)))
}

pub fn is_variable(module: &Module, symbol: Symbol) -> bool {
    module.symbols[symbol].data().is_some_and(|data| !data.read_only)
}

fn is_zeroed(module: &Module, symbol: Symbol) -> bool {
    module.symbols[symbol].data().is_some_and(|data| {
        !data.read_only && data.relocations.is_empty() && data.bytes.iter().all(|&byte| byte == 0)
    })
}
