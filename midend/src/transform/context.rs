//! What a pass is told, and what it answers.

use std::cell::RefCell;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use crate::analysis::{CallGraph, ControlFlow};
use crate::ir::{Function, Module, Symbol, Symbols};
use crate::target::Target;

/// The surroundings of the function that a pass works on.
pub struct PassContext<'a> {
    pub target: Target,
    pub symbols: &'a Symbols,
    /// How many times each symbol was named when this run of function passes began.
    pub references: &'a SecondaryMap<Symbol, u32>,
    /// The function's own symbol.
    pub symbol: Symbol,
    /// The module, less the bodies that are being changed.
    pub module: &'a Module,
    flow: RefCell<Option<Rc<ControlFlow>>>,
}

impl<'a> PassContext<'a> {
    pub(super) fn new(module: &'a Module, graph: &'a CallGraph, symbol: Symbol) -> PassContext<'a> {
        PassContext {
            target: module.target,
            symbols: &module.symbols,
            symbol,
            references: &graph.references,
            module,
            flow: RefCell::default(),
        }
    }

    /// The CFG, dominators and loops of the function as it is now. They are computed again only if
    /// an edge changed.
    pub fn flow(&self, function: &Function) -> Rc<ControlFlow> {
        let mut cached = self.flow.borrow_mut();
        cached.take_if(|flow| !flow.describes(function));
        cached.get_or_insert_with(|| Rc::new(ControlFlow::new(function))).clone()
    }

    pub fn is_cold(&self) -> bool {
        self.symbols[self.symbol].attributes().cold
    }
}

/// The manager does not repeat a pass that answered `No` until another has answered `Yes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Changed {
    #[default]
    No,
    Yes,
}

impl From<bool> for Changed {
    fn from(changed: bool) -> Changed {
        if changed { Changed::Yes } else { Changed::No }
    }
}

impl std::ops::BitOr for Changed {
    type Output = Changed;

    fn bitor(self, other: Changed) -> Changed {
        if self == Changed::Yes { self } else { other }
    }
}

impl std::ops::BitOrAssign for Changed {
    fn bitor_assign(&mut self, other: Changed) {
        *self = *self | other;
    }
}
