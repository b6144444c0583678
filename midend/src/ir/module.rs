//! Functions and objects, and the names by which they refer to each other.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::{Function, Loc, Pos, Position, Signature, Symbol, Unit, UnitId};
use crate::checks::Checks;
use crate::target::Target;

pub type Symbols = PrimaryMap<Symbol, SymbolData>;

#[derive(Clone, Debug)]
pub struct SymbolData {
    /// The linker's name. Internal symbols may share one.
    pub name: Arc<str>,
    pub linkage: Linkage,
    pub kind: SymbolKind,
    /// Reached from outside the IR (`used`, in a `section`, or asked for by the host): it is never
    /// removed, and nothing is assumed of its callers or of who writes it.
    pub retained: bool,
    pub section: Option<Arc<str>>,
    /// The message of a function's `error` attribute: a call that survives fails the build.
    pub error: Option<Arc<str>>,
    pub declared_at: Option<(UnitId, Pos)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    External,
    /// Another definition may win, so this one says nothing about the symbol. Left undefined, its
    /// address is null.
    Weak,
}

#[derive(Clone, Debug)]
pub enum SymbolKind {
    /// Defined if `Module::bodies` has it.
    Function {
        signature: Arc<Signature>,
        attributes: Attributes,
    },
    /// `None` if it is only declared.
    Data(Option<Data>),
    Alias(Symbol),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub inlining: Inlining,
    pub cold: bool,
    pub noreturn: bool,
    /// `pure` or `const`: an unused call can go.
    pub no_writes: bool,
    /// `const`.
    pub no_reads: bool,
    /// GNU `extern inline` or C99 `inline`: the body is for inlining, and does not define the
    /// symbol.
    pub inline_only: bool,
    /// Such a body, made private so that it can run. A real compiler emits no code for it.
    pub stands_in: bool,
    pub constructor: bool,
    /// It is declared as one of the C library's memory functions, and taken to do what that does.
    pub is_library: bool,
    /// What `no_sanitize` spares the body.
    pub unchecked: Checks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    Never,
    #[default]
    Unspecified,
    /// Declared `inline`.
    Hinted,
    Always,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    pub size: u64,
    pub align: u32,
    pub read_only: bool,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub relocations: Vec<DataRelocation>,
}

/// The word at `offset` holds the address of `symbol` plus `addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataRelocation {
    pub offset: u64,
    pub symbol: Symbol,
    pub addend: i64,
}

/// Bodies are kept apart from symbols, so that a pass can change one while it reads the other.
#[derive(Clone)]
pub struct Module {
    pub target: Target,
    pub symbols: Symbols,
    pub bodies: SecondaryMap<Symbol, Option<Box<Function>>>,
    pub units: PrimaryMap<UnitId, Unit>,
}

impl SymbolData {
    pub fn new(name: Arc<str>, linkage: Linkage, kind: SymbolKind) -> SymbolData {
        let (retained, section, error, declared_at) = Default::default();
        SymbolData { name, linkage, kind, retained, section, error, declared_at }
    }

    /// A function's attributes; anything else has the defaults.
    pub fn attributes(&self) -> Attributes {
        match self.kind {
            SymbolKind::Function { attributes, .. } => attributes,
            _ => Attributes::default(),
        }
    }

    pub fn data(&self) -> Option<&Data> {
        match &self.kind {
            SymbolKind::Data(data) => data.as_ref(),
            _ => None,
        }
    }
}

impl Module {
    pub fn new(target: Target) -> Module {
        Module {
            target,
            symbols: Symbols::new(),
            bodies: SecondaryMap::new(),
            units: PrimaryMap::new(),
        }
    }

    pub fn body(&self, symbol: Symbol) -> Option<&Function> {
        self.bodies[symbol].as_deref()
    }

    pub fn functions(&self) -> impl Iterator<Item = (Symbol, &Function)> {
        self.bodies.iter().filter_map(|(symbol, body)| Some((symbol, body.as_deref()?)))
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = (Symbol, &mut Function)> {
        self.bodies.iter_mut().filter_map(|(symbol, body)| Some((symbol, body.as_deref_mut()?)))
    }

    pub fn is_defined(&self, symbol: Symbol) -> bool {
        match &self.symbols[symbol].kind {
            SymbolKind::Function { attributes, .. } => {
                self.bodies[symbol].is_some() && !attributes.inline_only
            }
            SymbolKind::Data(data) => data.is_some(),
            SymbolKind::Alias(_) => true,
        }
    }

    /// Finds a symbol by a search of the whole table. A definition wins, and then one that is not
    /// internal.
    pub fn find(&self, name: &str) -> Option<Symbol> {
        let named = self.symbols.iter().filter(|(_, data)| &*data.name == name);
        named
            .min_by_key(|&(symbol, data)| {
                (!self.is_defined(symbol), data.linkage == Linkage::Internal)
            })
            .map(|(s, _)| s)
    }

    /// The symbol at the end of a chain of aliases.
    pub fn aliased(&self, symbol: Symbol) -> Symbol {
        let next = |&symbol: &Symbol| match self.symbols[symbol].kind {
            SymbolKind::Alias(of) => Some(of),
            _ => None,
        };
        // The bound ends a cycle.
        std::iter::successors(Some(symbol), next).take(self.symbols.len()).last().unwrap_or(symbol)
    }

    pub fn declared_position(&self, symbol: Symbol) -> Option<Position> {
        let (unit, pos) = self.symbols[symbol].declared_at?;
        self.units[unit].sources.position(pos)
    }

    /// The unit whose side tables describe a place in a function.
    pub fn unit_of(&self, function: &Function, loc: Loc) -> &Unit {
        &self.units[function.frames[loc.frame].unit]
    }

    pub fn position(&self, function: &Function, loc: Loc) -> Option<Position> {
        self.unit_of(function, loc).sources.position(loc.pos)
    }
}
