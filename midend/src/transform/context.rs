//! What a pass is told, and what it answers.

use std::cell::RefCell;
use std::rc::Rc;

use cranelift_entity::SecondaryMap;

use super::loops::LoopLog;
use crate::analysis::{CallGraph, ControlFlow};
use crate::ir::{Function, Module, Symbol, Symbols};
use crate::target::{Operation, Policy, Support, Target};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    O0,
    #[default]
    O2,
    Os,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub level: Level,
    pub policy: &'a dyn Policy,
    /// Leave each division and floating operation as the source has it, unless its operands are
    /// constant.
    pub as_written: bool,
    /// Verify a function after each pass that changes it.
    pub verify: bool,
    /// Fill in `Report::times`.
    pub time: bool,
    /// Function passes run only on the functions that this accepts.
    pub only: Option<&'a dyn Fn(Symbol) -> bool>,
    /// Where the loop passes record what they find and do.
    pub loop_log: Option<&'a LoopLog>,
}

impl<'a> Options<'a> {
    pub fn new(level: Level, policy: &'a dyn Policy) -> Options<'a> {
        Options {
            level,
            policy,
            as_written: false,
            verify: cfg!(debug_assertions),
            time: false,
            only: None,
            loop_log: None,
        }
    }
}

/// The surroundings of the function that a pass works on.
pub struct PassContext<'a> {
    pub target: Target,
    pub level: Level,
    pub policy: &'a dyn Policy,
    pub as_written: bool,
    pub loop_log: Option<&'a LoopLog>,
    pub symbols: &'a Symbols,
    /// How many times each symbol was named when this run of function passes began.
    pub references: &'a SecondaryMap<Symbol, u32>,
    /// The function's own symbol.
    pub symbol: Symbol,
    /// The module, less the body that is being changed.
    pub module: &'a Module,
    flow: RefCell<Option<Rc<ControlFlow>>>,
}

impl<'a> PassContext<'a> {
    pub(super) fn new(
        module: &'a Module,
        graph: &'a CallGraph,
        symbol: Symbol,
        options: &Options<'a>,
    ) -> PassContext<'a> {
        PassContext {
            target: module.target,
            level: options.level,
            policy: options.policy,
            symbols: &module.symbols,
            symbol,
            as_written: options.as_written,
            loop_log: options.loop_log,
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

    /// Whether a pass may create the operation.
    pub fn permits(&self, operation: Operation) -> bool {
        !matches!(self.policy.support(self.target, operation), Support::Forbidden(_))
    }

    pub fn optimizes_for_size(&self) -> bool {
        self.level == Level::Os || self.symbols[self.symbol].attributes().cold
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
