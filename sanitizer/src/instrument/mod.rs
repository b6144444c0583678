//! Adds the checks to a module.

mod aggregates;
mod annotations;
mod config;
mod frames;
mod locks;
mod rewrite;
mod simplify;
mod support;
mod unset;

use std::sync::{Arc, Mutex};

pub use annotations::lend_to_library;
use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_frontend::{MacroOption, Options};
use kjit_midend::analysis::CallGraph;
use kjit_midend::checks::{self, Checks, Sanitizer};
use kjit_midend::ir::{
    Builder, Data, Frame, Function, Inlining, Linkage, Loc, Module, Op, Symbol, SymbolData,
    SymbolKind, Terminator,
};
use kjit_midend::transform::PassError;
use rewrite::{Builtin, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};
use support::Support;

use crate::protocol::{FORBIDDEN, Notes, OWN_OBJECT};

/// Adjusts the frontend's options for a file of a program that has these checks.
pub fn configure(options: &mut Options, checks: Checks) {
    if checks == Checks::NONE {
        return;
    }
    let locks = checks.has(Sanitizer::Locking).then(locks::macros);
    let macros = annotations::macros().chain(locks.into_iter().flatten());
    options.macros.splice(..0, macros.map(MacroOption::Define));
    (options.checks, options.unconfigured) = (checks, config::REPLACED);
}

pub fn prepare(files: &mut Module, checks: Checks) {
    if checks.watch_memory() || checks.has(Sanitizer::Leaks) {
        annotations::honour_calls(files);
    }
    if checks.has(Sanitizer::Locking) {
        locks::announce_calls(files);
    }
    if checks.watch_memory() {
        wrap_addressed_builtins(files, &builtins(files));
    }
}

pub fn run(
    module: &mut Module,
    checks: Checks,
    (is_first, inlines): (bool, bool),
    notes: &Mutex<Notes>,
) -> Result<(), PassError> {
    let (exemptions, builtins) = (exemptions(module), builtins(module));
    let is_forced = |(symbol, function): (Symbol, &Function)| {
        (module.symbols[symbol].attributes().inlining == Inlining::Always)
            .then(|| function.name().clone())
    };
    let always_inlined: FxHashSet<_> = module.functions().filter_map(is_forced).collect();
    aggregates::pass_by_address(module, &called_unseen(module));
    simplify::run(module, inlines)?;
    let called_unseen = called_unseen(module);

    let order = CallGraph::new(module).callees_first;
    if is_first {
        support::define(module)?;
    }
    let support = Support::declare(module);
    let returned = add_object(module, Data { size: 8, align: 8, ..Data::default() });
    let outside = if checks.has(Sanitizer::Memory) { FORBIDDEN } else { 0 };
    let (notes, mut summaries) = (&mut *crate::lock(notes), SecondaryMap::new());
    for symbol in order {
        let Some(mut function) = module.bodies[symbol].take() else { continue };
        let unchecked_copies = aggregates::copy_to_slots(&mut function);
        let (layout, offsets) = frames::lay_out(&function);
        let pool = layout.map(|layout| {
            let pool = frames::pool(&layout, notes.frames.len(), outside, function.word);
            notes.frames.push(Arc::new(layout));
            add_object(module, pool)
        });
        let mut left = SecondaryMap::new();
        for id in function.frames.keys() {
            // As with gcc, what is always inlined is spared whatever its caller is.
            let outer = |frame: &&Frame| {
                let call = frame.called_from.filter(|_| always_inlined.contains(&frame.function));
                Some(&function.frames[call?.frame])
            };
            let frames = std::iter::successors(Some(&function.frames[id]), outer);
            let spared = frames.filter_map(|frame| exemptions.get(&frame.function).copied());
            left[id] = spared.fold(checks, Checks::without);
        }
        let around = Surroundings {
            module,
            support: &support,
            builtins: &builtins,
            summaries: &summaries,
            returned,
            checks: left,
            pool,
            offsets,
            unchecked_copies,
            is_called_unseen: called_unseen.contains(symbol),
        };
        summaries[symbol] = rewrite::run(&mut function, &around, notes);
        module.bodies[symbol] = Some(function);
        // It now writes shadows, and a call of it may find a bug although its result is unused.
        if let SymbolKind::Function { attributes, .. } = &mut module.symbols[symbol].kind {
            (attributes.no_writes, attributes.no_reads) = (false, false);
        }
    }
    Ok(())
}

/// The functions that may have callers which know nothing of them.
fn called_unseen(module: &Module) -> EntitySet<Symbol> {
    let mut found = EntitySet::new();
    for (symbol, data) in &module.symbols {
        found.extend(data.retained.then_some(symbol));
        found.extend(Some(module.aliased(symbol)).filter(|&meant| meant != symbol));
        found.extend(data.data().iter().flat_map(|data| &data.relocations).map(|it| it.symbol));
    }
    for (_, function) in module.functions() {
        let ends = function.layout.iter().flat_map(|&block| function[block].terminator.uses());
        found.extend(ends.filter_map(|value| function.symbol(value)));
        for inst in function.insts() {
            let callees = usize::from(matches!(function[inst].op, Op::Call(_)));
            found.extend(
                function[inst].args[callees..].iter().filter_map(|&it| function.symbol(it)),
            );
        }
    }
    found
}

fn add_object(module: &mut Module, data: Data) -> Symbol {
    let kind = SymbolKind::Data(Some(data));
    module.symbols.push(SymbolData::new(OWN_OBJECT.into(), Linkage::Internal, kind))
}

/// What each annotated function is spared, by the name that its inlined copies keep.
fn exemptions(module: &Module) -> FxHashMap<Arc<str>, Checks> {
    let spared = |(symbol, function): (Symbol, &Function)| {
        let unchecked = module.symbols[symbol].attributes().unchecked;
        (unchecked != Checks::NONE).then(|| (function.name().clone(), unchecked))
    };
    module.functions().filter_map(spared).collect()
}

fn builtins(module: &Module) -> FxHashMap<Symbol, Builtin> {
    let builtin = |(symbol, data): (Symbol, &SymbolData)| {
        let builtin = match &*data.name {
            "memcpy" | "memmove" => Builtin::Copy,
            "memset" => Builtin::Fill,
            "memcmp" | "bcmp" => Builtin::Compare,
            checks::UNSET => Builtin::Unset,
            _ => return None,
        };
        (!module.is_defined(symbol)).then_some((symbol, builtin))
    };
    module.symbols.iter().filter_map(builtin).collect()
}

/// A builtin is checked where it is called by name. So a pointer to one becomes a pointer to a
/// function that calls it by name.
fn wrap_addressed_builtins(module: &mut Module, builtins: &FxHashMap<Symbol, Builtin>) {
    let Some(unit) = module.units.keys().next() else { return };
    let mut wrappers = FxHashMap::default();
    for builtin in module.symbols.keys().filter(|symbol| builtins.contains_key(symbol)) {
        let SymbolData { name, kind, .. } = module.symbols[builtin].clone();
        let SymbolKind::Function { signature, .. } = &kind else { continue };
        let mut body = Function::new(name, unit, signature.clone(), module.target.word());
        let (entry, callee) = (body.entry(), body.symbol_addr(builtin));
        let params = body[entry].params.clone();
        let mut code = Builder::at_end(&mut body, entry, Loc::UNKNOWN);
        let result = code.call(signature.clone(), callee, &params);
        body[entry].terminator = Terminator::Return(signature.result.as_ref().map(|_| result));
        let wrapper =
            module.symbols.push(SymbolData::new(".wrapper".into(), Linkage::Internal, kind));
        module.bodies[wrapper] = Some(Box::new(body));
        wrappers.insert(builtin, wrapper);
    }
    for (_, function) in module.functions_mut() {
        let wrap = |function: &mut Function, value| {
            let wrapper = function.symbol(value).and_then(|symbol| wrappers.get(&symbol));
            wrapper.map_or(value, |&wrapper| function.symbol_addr(wrapper))
        };
        for inst in function.insts().collect::<Vec<_>>() {
            let callees = usize::from(matches!(function[inst].op, Op::Call(_)));
            for index in callees..function[inst].args.len() {
                function[inst].args[index] = wrap(function, function[inst].args[index]);
            }
        }
        for block in function.layout.clone() {
            let mut terminator = function[block].terminator.clone();
            terminator.map_uses(|value| wrap(function, value));
            function[block].terminator = terminator;
        }
    }
    for data in module.symbols.values_mut() {
        if let SymbolKind::Data(Some(data)) = &mut data.kind {
            for relocation in &mut data.relocations {
                relocation.symbol = *wrappers.get(&relocation.symbol).unwrap_or(&relocation.symbol);
            }
        }
    }
}
