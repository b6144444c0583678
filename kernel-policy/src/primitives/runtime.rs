//! What translated code needs from outside the function.

use std::sync::Arc;

use kjit_midend::ir::{
    Attributes, Builder, Function, Linkage, Signature, Symbol, SymbolData, SymbolKind, Symbols,
    Type, Value,
};
use rustc_hash::FxHashMap;

/// A function of the runtime. Each takes and returns 64-bit integers, on every target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Hook {
    /// `(address, bytes) -> value`
    ReadRegister,
    /// `(address, bytes, value)`
    WriteRegister,
    /// `(address, bytes) -> value`, with zero for bytes that cannot be read.
    LoadZeroPadded,
    /// `(address, bytes, is_write) -> error`, which is zero if user memory may be used so.
    UserError,
    /// `() -> task`
    Current,
    /// `() -> thread_info`
    ThreadInfo,
    /// `() -> ticks`
    Jiffies,
    /// `() -> nanoseconds`
    Nanoseconds,
    /// `(is_warning)`
    Bug,
}

impl Hook {
    pub const fn name(self) -> &'static str {
        match self {
            Hook::ReadRegister => "__kjit_read_register",
            Hook::WriteRegister => "__kjit_write_register",
            Hook::LoadZeroPadded => "__kjit_load_zero_padded",
            Hook::UserError => "__kjit_user_error",
            Hook::Current => "__kjit_current",
            Hook::ThreadInfo => "__kjit_thread_info",
            Hook::Jiffies => "__kjit_jiffies",
            Hook::Nanoseconds => "__kjit_nanoseconds",
            Hook::Bug => "__kjit_bug",
        }
    }
}

/// Adds symbols to the module on first use.
pub struct Imports<'a> {
    symbols: &'a mut Symbols,
    hooks: FxHashMap<Hook, Symbol>,
    interrupts_off: Option<Symbol>,
}

impl<'a> Imports<'a> {
    pub fn new(symbols: &'a mut Symbols) -> Imports<'a> {
        Imports { symbols, hooks: FxHashMap::default(), interrupts_off: None }
    }

    pub fn name(&self, symbol: Symbol) -> Arc<str> {
        self.symbols[symbol].name.clone()
    }

    /// The variable of this name, which is external unless the module has it.
    pub fn variable(&mut self, name: &str) -> Symbol {
        let own = self.symbols.iter().find(|(_, data)| &*data.name == name).map(|(it, _)| it);
        let external = || SymbolData::new(name.into(), Linkage::External, SymbolKind::Data(None));
        own.unwrap_or_else(|| self.symbols.push(external()))
    }

    /// Whether the value is the address of an object that has one of these names, and that the
    /// module leaves undefined.
    pub fn is_extern(&self, function: &Function, address: Value, names: &[&str]) -> bool {
        function.symbol(address).map(|symbol| &self.symbols[symbol]).is_some_and(|symbol| {
            matches!(symbol.kind, SymbolKind::Data(None)) && names.contains(&&*symbol.name)
        })
    }

    pub fn call(&mut self, builder: &mut Builder, hook: Hook, arguments: &[Value]) -> Value {
        let arguments: Vec<Value> =
            arguments.iter().map(|&argument| builder.resize(argument, Type::I64, false)).collect();
        let signature =
            Arc::new(Signature::of_scalars(&vec![Type::I64; arguments.len()], Type::I64));
        let symbol = *self.hooks.entry(hook).or_insert_with(|| {
            let kind = SymbolKind::Function {
                signature: signature.clone(),
                attributes: Attributes::default(),
            };
            self.symbols.push(SymbolData::new(hook.name().into(), Linkage::External, kind))
        });
        let callee = builder.function.symbol_addr(symbol);
        builder.call(signature, callee, &arguments)
    }

    /// A word that is 1 while the code believes that it has masked interrupts. The runtime
    /// defines it, since every file must have the same.
    pub fn interrupts_off(&mut self) -> Symbol {
        *self.interrupts_off.get_or_insert_with(|| {
            let (name, kind) = ("__kjit_interrupts_off".into(), SymbolKind::Data(None));
            self.symbols.push(SymbolData::new(name, Linkage::External, kind))
        })
    }
}
