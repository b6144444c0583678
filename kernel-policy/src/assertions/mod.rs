//! Build assertions: calls that the optimiser must remove, or the build fails.
//!
//! A kernel has thousands, and gcc folds some that kjit cannot. So it is not enough that a call
//! survives kjit's passes. `search` must also find inputs on which a run of the code arrives at it,
//! since no compiler may remove a call that can be made.

mod memory;
mod route;
mod run;
mod search;

use kjit_midend::ir::{Function, Linkage, Module, Symbol, Value};

pub use search::Search;

/// Linux declares these and, beside any name that starts with `__bad_`, never defines them.
const UNDEFINED_ON_PURPOSE: &[&str] = &[
    "__get_user_bad",
    "__put_user_bad",
    "__get_user_unknown",
    "__put_user_unknown",
    "__get_dbe_unknown",
    "__put_dbe_unknown",
    "__try_cmpxchg_user_wrong_size",
    "__xchg_called_with_bad_pointer",
    "__cmpxchg_called_with_bad_pointer",
    "__generic_xchg_called_with_bad_pointer",
    "__invalid_xchg_size",
    "__invalid_cmpxchg_size",
    "wrong_size_cmpxchg",
    "___bad_yield_to_preempted",
    "___bad_yield_to_any",
    "___bad_prod_cpu",
    "__this_fixmap_does_not_exist",
];

/// These have the `error` attribute, which an object does not record.
const MARKED: &[&str] = &[
    "__compiletime_assert",
    "__read_overflow",
    "__read_overflow2",
    "__write_overflow",
    "__field_overflow",
    "__xchg_wrong_size",
    "__cmpxchg_wrong_size",
    "__xadd_wrong_size",
];

/// Whether an undefined symbol is an assertion, by its name alone.
pub fn is_named(symbol: &str) -> bool {
    symbol.starts_with("__bad_")
        || UNDEFINED_ON_PURPOSE.contains(&symbol)
        || MARKED.contains(&stem(symbol))
}

/// The name without the number that each `BUILD_BUG_ON` gets, which any edit above it changes.
pub fn stem(symbol: &str) -> &str {
    if symbol.starts_with(MARKED[0]) { MARKED[0] } else { symbol }
}

pub fn is_assertion(module: &Module, symbol: Symbol) -> bool {
    let data = &module.symbols[symbol];
    data.error.is_some()
        || is_named(&data.name) && data.linkage == Linkage::External && !module.is_defined(symbol)
}

/// A function's calls of assertions, each with its callee.
pub fn calls(module: &Module, function: &Function) -> impl Iterator<Item = (Value, Symbol)> {
    let calls = function.insts().filter_map(|inst| Some((inst, function.direct_callee(inst)?)));
    calls.filter(|&(_, callee)| is_assertion(module, callee))
}

pub fn advice(symbol: &str) -> &'static str {
    let advice = [
        ("delay", "wait with `mdelay`, or sleep with `fsleep`"),
        ("xchg", "exchange a value of a size that this architecture can, such as an `int`"),
        ("_user_", "move a value of this size with `copy_from_user` or `copy_to_user`"),
        ("__read_overflow", "read no more than the object holds"),
        ("__write_overflow", "write no more than the object holds"),
        ("__bad_copy", "copy no more than the object holds"),
    ];
    let found = advice.into_iter().find(|(part, _)| symbol.contains(part));
    let general = "make the condition hold on this target, by values that the compiler can see";
    found.map_or(general, |(_, advice)| advice)
}
