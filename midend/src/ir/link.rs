//! Joins translation units into one module, as a linker joins objects.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use super::{Linkage, Module, Position, Symbol, SymbolKind, UnitId};

#[derive(Clone, Debug, thiserror::Error)]
#[error("`{name}` is defined twice")]
pub struct DuplicateSymbol {
    pub name: Arc<str>,
    pub first: Option<Position>,
    pub second: Option<Position>,
}

/// Of two symbols with one name, the greater claim wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    WeakReference,
    Reference,
    InlineBody,
    WeakDefinition,
    Definition,
}

type PerSymbol<T> = PrimaryMap<Symbol, T>;

impl Module {
    /// Adds the units of another module of the same target. This module's symbols keep their
    /// numbers.
    pub fn link(&mut self, mut other: Module) -> Result<(), DuplicateSymbol> {
        let (renamed, winners) = self.resolve_names(&other)?;
        let first_unit = self.units.len();
        let moved = |unit: &mut UnitId| *unit = UnitId::new(first_unit + unit.index());
        for (old, mut data) in other.symbols {
            let new = renamed[old];
            let retained = data.retained || self.symbols[new].retained;
            if winners[old] {
                match &mut data.kind {
                    SymbolKind::Data(Some(contents)) => {
                        contents.relocations.iter_mut().for_each(|r| r.symbol = renamed[r.symbol])
                    }
                    SymbolKind::Alias(of) => *of = renamed[*of],
                    SymbolKind::Data(None) | SymbolKind::Function { .. } => {}
                }
                data.declared_at.iter_mut().for_each(|(unit, _)| moved(unit));
                self.symbols[new] = data;
                self.bodies[new] = other.bodies[old].take().map(|mut body| {
                    body.map_symbols(|symbol| renamed[symbol]);
                    body.frames.values_mut().for_each(|frame| moved(&mut frame.unit));
                    body
                });
            }
            self.symbols[new].retained = retained;
        }
        for (_, unit) in other.units {
            self.units.push(unit);
        }
        Ok(())
    }

    /// For each of `other`'s symbols: its number here, and whether it takes that place.
    fn resolve_names(
        &mut self,
        other: &Module,
    ) -> Result<(PerSymbol<Symbol>, PerSymbol<bool>), DuplicateSymbol> {
        let shared = self.symbols.iter().filter(|(_, data)| data.linkage != Linkage::Internal);
        let mut by_name: FxHashMap<Arc<str>, (Symbol, Claim)> = shared
            .map(|(symbol, data)| (data.name.clone(), (symbol, self.claim(symbol))))
            .collect();
        let (mut renamed, mut winners) = (PrimaryMap::new(), PrimaryMap::new());
        for (symbol, data) in &other.symbols {
            let claim = other.claim(symbol);
            let mut add = || {
                self.symbols.push(super::SymbolData::new(
                    data.name.clone(),
                    data.linkage,
                    SymbolKind::Data(None),
                ))
            };
            let (new, wins) = match by_name.entry(data.name.clone()) {
                _ if data.linkage == Linkage::Internal => (add(), true),
                Entry::Vacant(entry) => (entry.insert((add(), claim)).0, true),
                Entry::Occupied(mut entry) => {
                    let (existing, held) = *entry.get();
                    if claim == Claim::Definition && held == Claim::Definition {
                        let (first, second) =
                            (self.declared_position(existing), other.declared_position(symbol));
                        return Err(DuplicateSymbol { name: data.name.clone(), first, second });
                    }
                    entry.insert((existing, claim.max(held)));
                    (existing, claim > held)
                }
            };
            renamed.push(new);
            winners.push(wins);
        }
        Ok((renamed, winners))
    }

    fn claim(&self, symbol: Symbol) -> Claim {
        match (self.is_defined(symbol), self.symbols[symbol].linkage == Linkage::Weak) {
            (true, false) => Claim::Definition,
            (true, true) => Claim::WeakDefinition,
            (false, _) if self.body(symbol).is_some() => Claim::InlineBody,
            (false, false) => Claim::Reference,
            (false, true) => Claim::WeakReference,
        }
    }
}
