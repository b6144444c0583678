//! Which symbols refer to which.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Module, Symbol, SymbolKind};

/// The symbols that a body, an initialiser or an alias names, with repeats.
pub fn referenced_symbols(module: &Module, symbol: Symbol) -> Vec<Symbol> {
    let mut found = Vec::new();
    match (&module.symbols[symbol].kind, module.body(symbol)) {
        (SymbolKind::Alias(target), _) => found.push(*target),
        (SymbolKind::Data(Some(data)), _) => {
            found.extend(data.relocations.iter().map(|entry| entry.symbol))
        }
        (_, Some(body)) => body.uses().for_each(|used| found.extend(body.symbol(used))),
        _ => {}
    }
    found
}

#[derive(Default)]
pub struct CallGraph {
    /// Every function with a body, each after those that it can reach, except in a cycle.
    pub callees_first: Vec<Symbol>,
    /// How many times each symbol is named.
    pub references: SecondaryMap<Symbol, u32>,
    /// A number for each symbol that is greater than those of all that it names, except in a cycle.
    pub heights: SecondaryMap<Symbol, u32>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let mut graph = CallGraph::default();
        let mut seen = EntitySet::with_capacity(module.symbols.len());
        let mut finished = seen.clone();
        let mut stack = Vec::new();
        for root in module.symbols.keys() {
            if seen.insert(root) {
                stack.push((root, referenced_symbols(module, root)));
            }
            while let Some((symbol, remaining)) = stack.last_mut() {
                if let Some(next) = remaining.pop() {
                    graph.references[next] += 1;
                    if seen.insert(next) {
                        stack.push((next, referenced_symbols(module, next)));
                    } else if finished.contains(next) {
                        graph.raise(*symbol, next);
                    }
                } else {
                    let symbol = *symbol;
                    graph.callees_first.extend(module.body(symbol).map(|_| symbol));
                    finished.insert(symbol);
                    stack.pop();
                    stack.last().into_iter().for_each(|&(user, _)| graph.raise(user, symbol));
                }
            }
        }
        graph
    }

    fn raise(&mut self, user: Symbol, used: Symbol) {
        self.heights[user] = self.heights[user].max(self.heights[used] + 1);
    }
}
