//! Which symbols refer to which.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use rayon::prelude::*;

use crate::ir::{Module, Symbol, SymbolKind};

/// From this many values in a module on, threads save more in reading it than they cost.
const PARALLEL_VALUES: usize = 100_000;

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

/// What each symbol refers to, by its index.
pub fn all_references(module: &Module) -> Vec<Vec<Symbol>> {
    let of = |index| referenced_symbols(module, Symbol::new(index));
    let values: usize = module.functions().map(|(_, body)| body.values.len()).sum();
    match values >= PARALLEL_VALUES {
        true => (0..module.symbols.len()).into_par_iter().map(of).collect(),
        false => (0..module.symbols.len()).map(of).collect(),
    }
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
        let (mut stack, mut named) = (Vec::new(), all_references(module));
        for root in module.symbols.keys() {
            if seen.insert(root) {
                stack.push((root, std::mem::take(&mut named[root.index()])));
            }
            while let Some((symbol, remaining)) = stack.last_mut() {
                if let Some(next) = remaining.pop() {
                    graph.references[next] += 1;
                    if seen.insert(next) {
                        stack.push((next, std::mem::take(&mut named[next.index()])));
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
