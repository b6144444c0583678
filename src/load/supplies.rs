//! What the host puts in place of C's own functions and objects.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use kjit_jit::Binding;
use kjit_midend::ir::{self, Attributes, Linkage, SymbolData, SymbolKind};
use rustc_hash::FxHashMap;

use crate::module::Shared;
use crate::types::Types;
use crate::{Callback, Error, Result};

/// What stands for a C name. Of two for one name, the later counts.
#[derive(Clone, Debug)]
pub enum Supply {
    /// In place of any definition.
    Mock(Callback),
    /// For want of a definition.
    Function(Callback),
    /// Zeroed storage, for want of a definition.
    Object,
    /// A function or object of this process, for want of a definition.
    Address(usize),
}

/// Each supply with its C name, by the name that the linker knows.
pub type Supplies = FxHashMap<String, (String, Supply)>;

/// `in_tree` says whether a file that may be linked on demand seems to define a name.
pub fn by_link_name(
    supplies: Vec<(String, Supply)>,
    types: &Types,
    in_tree: impl Fn(&str) -> bool,
) -> Result<Supplies> {
    let mut found = Supplies::default();
    for (name, supply) in supplies {
        let link_name = match (&supply, types.function(&name)) {
            (Supply::Object, _) if types.global(&name).is_some() => name.clone(),
            (Supply::Object, _) => {
                return Err(Error::not_found("global", &name, types.global_names()));
            }
            (_, Some(function)) => function.link_name,
            (Supply::Function(_) | Supply::Address(_), None) => name.clone(),
            (Supply::Mock(_), None) if in_tree(&name) => name.clone(),
            (Supply::Mock(_), None) => {
                let mut error = Error::not_found("function", &name, types.function_names());
                error.first_mut().message += " to mock (a macro is not one)";
                return Err(error);
            }
        };
        if !matches!(
            (&supply, found.get(&link_name)),
            (Supply::Function(_) | Supply::Address(_), Some((_, Supply::Mock(_))))
        ) {
            found.insert(link_name, (name, supply));
        }
    }
    Ok(found)
}

/// Leaves each mocked function a plain declaration, of which the optimiser can assume nothing.
pub fn remove_mocked(module: &mut ir::Module, supplies: &Supplies) {
    if supplies.is_empty() {
        return;
    }
    for symbol in module.symbols.keys() {
        let Some((_, supply @ (Supply::Mock(_) | Supply::Function(_) | Supply::Address(_)))) =
            supplies.get(&*module.symbols[symbol].name)
        else {
            continue;
        };
        let SymbolKind::Function { signature, .. } = &module.symbols[module.aliased(symbol)].kind
        else {
            continue;
        };
        if matches!(supply, Supply::Mock(_)) || !module.is_defined(symbol) {
            let kind = SymbolKind::Function {
                signature: signature.clone(),
                attributes: Attributes::default(),
            };
            module.bodies[symbol] = None;
            module.symbols[symbol] =
                SymbolData { kind, linkage: Linkage::External, ..module.symbols[symbol].clone() };
        }
    }
}

/// What the host supplies for a symbol, or else the runtime.
pub fn bind(supplies: &Supplies, symbol: &SymbolData, shared: &Arc<Shared>) -> Binding {
    supplied(supplies, symbol, shared)
        .or_else(|| shared.instruments.as_ref()?.bind(shared.runtime.word(), symbol))
        .unwrap_or_else(|| kjit_runtime::bind(&shared.runtime, symbol))
}

fn supplied(supplies: &Supplies, symbol: &SymbolData, shared: &Arc<Shared>) -> Option<Binding> {
    let ((name, supply), types) = (supplies.get(&*symbol.name)?, &shared.runtime.types);
    Some(match supply {
        Supply::Mock(callback) | Supply::Function(callback) => {
            let declared =
                types.unit(unit_of(symbol)).function(name).or_else(|| types.function(name))?;
            Binding::Function(callback.serve(
                name.as_str().into(),
                declared.signature,
                shared.clone(),
            ))
        }
        &Supply::Address(address) => Binding::Foreign(address as u64),
        Supply::Object => {
            let ty = types.global(name)?;
            Binding::Object(ir::Data { size: ty.size()?, align: ty.align(), ..ir::Data::default() })
        }
    })
}

pub fn unit_of(symbol: &SymbolData) -> usize {
    symbol.declared_at.map_or(0, |(unit, _)| unit.index())
}
