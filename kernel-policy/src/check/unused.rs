//! Cuts the values that leave a function and are then never used, as both compilers do within a
//! file: stores to a static that nothing reads, and the arguments and results of static functions
//! that the other side ignores.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::{Address, use_counts};
use kjit_midend::ir::{Function, Linkage, Module, Op, Symbol, SymbolKind, Terminator, Value};

/// What the rest of the module does with each symbol.
#[derive(Default)]
struct Usage {
    /// Named in any way but as a direct callee or as the place of a plain store.
    escapes: EntitySet<Symbol>,
    result_is_used: EntitySet<Symbol>,
    /// For each function, whether it uses each parameter.
    reads_param: SecondaryMap<Symbol, Vec<bool>>,
}

/// The computations that fed those values are left for `dead-code`.
pub fn cut(module: &mut Module) {
    let usage = Usage::of(module);
    let symbols = &module.symbols;
    let is_private = |symbol: Symbol| {
        symbols[symbol].linkage == Linkage::Internal
            && !symbols[symbol].retained
            && !usage.escapes.contains(symbol)
    };
    for (symbol, function) in module.bodies.iter_mut() {
        let Some(function) = function else { continue };
        for inst in function.insts().collect::<Vec<_>>() {
            if stored_symbol(function, inst).is_some_and(is_private) {
                zero_argument(function, inst, 1);
            } else if let Some(callee) =
                function.direct_callee(inst).filter(|&callee| is_private(callee))
            {
                let ignored =
                    usage.reads_param[callee].iter().enumerate().filter(|&(_, &is_read)| !is_read);
                ignored.for_each(|(index, _)| zero_argument(function, inst, 1 + index));
            }
        }
        if is_private(symbol) && !usage.result_is_used.contains(symbol) {
            for block in function.layout.clone() {
                if let Terminator::Return(Some(value)) = function[block].terminator {
                    function[block].terminator =
                        Terminator::Return(Some(function.bits(function.ty(value), 0)));
                }
            }
        }
    }
}

impl Usage {
    fn of(module: &Module) -> Usage {
        let mut usage = Usage::default();
        for data in module.symbols.values() {
            match &data.kind {
                SymbolKind::Alias(target) => usage.escapes.extend([*target]),
                SymbolKind::Data(Some(data)) => {
                    usage.escapes.extend(data.relocations.iter().map(|entry| entry.symbol))
                }
                _ => {}
            }
        }
        for (symbol, function) in module.functions() {
            let mut counts = use_counts(function);
            usage.reads_param[symbol] =
                function[function.entry()].params.iter().map(|&param| counts[param] > 0).collect();
            for inst in function.insts() {
                let callee = function.direct_callee(inst);
                usage.result_is_used.extend(callee.filter(|_| counts[inst] > 0));
                if callee.is_some() || stored_symbol(function, inst).is_some() {
                    counts[function[inst].args[0]] -= 1;
                }
            }
            // An offset from a symbol is harmless if only stores use it.
            for inst in function.insts() {
                let base = Address::of(function, inst).base;
                if counts[inst] == 0 && base != inst && function[inst].args[0] == base {
                    counts[base] -= 1;
                }
            }
            usage.escapes.extend(
                function
                    .uses()
                    .filter(|&used| counts[used] > 0)
                    .filter_map(|used| function.symbol(used)),
            );
        }
        usage
    }
}

fn stored_symbol(function: &Function, inst: Value) -> Option<Symbol> {
    let is_plain_store = matches!(function[inst].op, Op::Store(access) if !access.volatile);
    is_plain_store
        .then(|| function.symbol(Address::of(function, function[inst].args[0]).base))
        .flatten()
}

fn zero_argument(function: &mut Function, inst: Value, index: usize) {
    if let Some(&old) = function[inst].args.get(index) {
        function[inst].args[index] = function.bits(function.ty(old), 0);
    }
}
