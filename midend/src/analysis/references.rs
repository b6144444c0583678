//! Which symbols refer to which.

use cranelift_entity::EntitySet;

use crate::ir::{Module, Symbol, SymbolKind};

/// The symbols that a body, an initialiser or an alias names, with repeats.
pub fn referenced_symbols(module: &Module, symbol: Symbol) -> Vec<Symbol> {
    let mut found = Vec::new();
    match (&module.symbols[symbol].kind, module.body(symbol)) {
        (SymbolKind::Alias(target), _) => found.push(*target),
        (SymbolKind::Data(Some(data)), _) => found.extend(data.relocations.iter().map(|entry| entry.symbol)),
        (_, Some(body)) => body.uses().for_each(|used| found.extend(body.symbol(used))),
        _ => {}
    }
    found
}

/// Every function with a body, each after those that it can reach, except in a cycle.
pub fn callees_first(module: &Module) -> Vec<Symbol> {
    let mut seen = EntitySet::with_capacity(module.symbols.len());
    let mut order = Vec::new();
    let mut stack = Vec::new();
    for (root, _) in module.functions() {
        if seen.insert(root) {
            stack.push((root, referenced_symbols(module, root)));
        }
        while let Some((symbol, remaining)) = stack.last_mut() {
            match remaining.pop() {
                Some(next) if seen.insert(next) => stack.push((next, referenced_symbols(module, next))),
                Some(_) => {}
                None => {
                    order.extend(module.body(*symbol).map(|_| *symbol));
                    stack.pop();
                }
            }
        }
    }
    order
}
