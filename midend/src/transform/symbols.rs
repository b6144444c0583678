//! Passes over the whole module. None renumbers a symbol, and none assumes anything of one that is
//! `retained`.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::Changed;
use crate::analysis::{Aliases, CallGraph, Cfg, Object, all_references, referenced_symbols};
use crate::ir::{
    AbiType, Linkage, Module, Op, Replacements, Symbol, SymbolKind, Symbols, Value, ValueData,
};

/// Makes code name what an alias stands for, unless either may be overridden.
pub fn resolve_aliases(module: &mut Module) -> Changed {
    const LONGEST_CHAIN: usize = 16;
    let symbols = &module.symbols;
    let is_strong = |symbol: Symbol| symbols[symbol].linkage != Linkage::Weak;
    let step = |&symbol: &Symbol| match symbols[symbol].kind {
        SymbolKind::Alias(target) if is_strong(symbol) && is_strong(target) => Some(target),
        _ => None,
    };
    if !symbols.keys().any(|symbol| step(&symbol).is_some()) {
        return Changed::No;
    }
    let resolve = |symbol| {
        std::iter::successors(Some(symbol), step).take(LONGEST_CHAIN).last().unwrap_or(symbol)
    };
    module.bodies.values_mut().flatten().for_each(|body| body.map_symbols(resolve));
    Changed::Yes
}

/// Drops the definitions that nothing outside the module can reach. Their symbols stay, as
/// declarations.
pub fn remove_unused(module: &mut Module) -> Changed {
    let is_root = |&symbol: &Symbol| {
        let data = &module.symbols[symbol];
        data.retained
            || data.attributes().constructor
            || (data.linkage != Linkage::Internal && module.is_defined(symbol))
    };
    let mut work: Vec<Symbol> = module.symbols.keys().filter(is_root).collect();
    let mut reached = EntitySet::with_capacity(module.symbols.len());
    let named = all_references(module);
    while let Some(symbol) = work.pop() {
        if reached.insert(symbol) {
            work.extend(&named[symbol.index()]);
        }
    }
    let mut changed = false;
    for (symbol, data) in module.symbols.iter_mut().filter(|&(symbol, _)| !reached.contains(symbol))
    {
        match data.kind {
            SymbolKind::Function { .. } => changed |= module.bodies[symbol].take().is_some(),
            SymbolKind::Data(None) => {}
            _ => (data.kind, changed) = (SymbolKind::Data(None), true),
        }
    }
    changed.into()
}

/// Whether the module's own code is all that can use the symbol.
fn is_private(symbols: &Symbols, symbol: Symbol) -> bool {
    let data = &symbols[symbol];
    data.linkage == Linkage::Internal && !data.retained && !data.attributes().constructor
}

/// Makes a static object read-only when nothing writes it and its address goes nowhere.
pub fn constant_statics(module: &mut Module) -> Changed {
    let symbols = &module.symbols;
    let mut unwritten = EntitySet::with_capacity(symbols.len());
    for (symbol, data) in symbols {
        if is_private(symbols, symbol)
            && data.section.is_none()
            && data.data().is_some_and(|data| !data.read_only)
        {
            unwritten.insert(symbol);
        }
    }
    for symbol in symbols.keys().filter(|&symbol| module.body(symbol).is_none()) {
        referenced_symbols(module, symbol)
            .into_iter()
            .for_each(|exposed| _ = unwritten.remove(exposed));
    }
    for (_, function) in module.functions() {
        let is_candidate = |data: &ValueData| match data.op {
            Op::SymbolAddr(symbol) => unwritten.contains(symbol),
            _ => false,
        };
        if function.values.values().any(is_candidate) {
            let aliases = Aliases::new(function, &Cfg::new(function), symbols);
            let writes = function.insts().filter(|&inst| function[inst].op.writes_memory());
            let written = writes.filter_map(|inst| aliases.object(*function[inst].args.first()?));
            for object in written.chain(aliases.escaped()) {
                if let Object::Symbol(symbol) = object {
                    unwritten.remove(symbol);
                }
            }
        }
    }
    for symbol in unwritten.iter() {
        if let SymbolKind::Data(Some(data)) = &mut module.symbols[symbol].kind {
            data.read_only = true;
        }
    }
    unwritten.iter().next().is_some().into()
}

/// Gives a static function the constants and addresses that all of its calls pass.
pub fn constant_arguments(module: &mut Module) -> Changed {
    let mut calls: SecondaryMap<Symbol, Vec<(Symbol, Value)>> = SecondaryMap::new();
    for (caller, function) in module.functions() {
        for call in function.insts() {
            if let (Some(callee), Op::Call(signature)) =
                (function.direct_callee(call), &function[call].op)
                && is_private(&module.symbols, callee)
                && module.body(callee).is_some_and(|body| body.signature == *signature)
            {
                calls[callee].push((caller, call));
            }
        }
    }
    if calls.is_empty() {
        return Changed::No;
    }
    let graph = CallGraph::new(module);
    let mut changed = Changed::No;
    for &callee in graph.callees_first.iter().rev() {
        if calls[callee].len() == graph.references[callee] as usize {
            changed |= specialize(module, callee, &calls[callee]);
        }
    }
    changed
}

fn specialize(module: &mut Module, callee: Symbol, calls: &[(Symbol, Value)]) -> Changed {
    let Some(body) = module.body(callee) else { return Changed::No };
    let params =
        body[body.entry()].params.iter().enumerate().rev().zip(body.signature.params.iter().rev());
    let scalars =
        params.filter(|(_, abi)| matches!(abi, AbiType::Scalar { .. })).map(|(param, _)| param);
    let agreed = |(index, &param): (usize, &Value)| {
        let mut passed = calls.iter().filter_map(|&(caller, call)| {
            let function = module.body(caller)?;
            let argument = function[call].args[1 + index];
            (caller != callee || argument != param).then(|| &function[argument].op)
        });
        let first =
            passed.next().filter(|op| matches!(op, Op::Const { .. } | Op::SymbolAddr(_)))?;
        passed.all(|op| op == first).then(|| (param, first.clone()))
    };
    let constants: Vec<(Value, Op)> = scalars.filter_map(agreed).collect();
    let Some(body) = module.bodies[callee].as_deref_mut() else { return Changed::No };
    let mut replacements = Replacements::default();
    for (param, op) in constants {
        replacements.insert(param, body.unplaced(op, body.ty(param)));
    }
    replacements.apply(body);
    (!replacements.is_empty()).into()
}
