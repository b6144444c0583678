//! Scalar evolution: how integers change from trip to trip, and how many trips a loop makes.
//!
//! ```text
//! values -> symbolic expressions -> recurrences -> exit counts -> trip counts, exit values
//!                    \                   |             /
//!                     guards -> linear sums -> prover
//! ```
//!
//! Expressions are unique and carry no facts; a fact belongs to a `Context`, which stands for a
//! place in the function. A `Scev` borrows its function, so it cannot outlive a change to it: a
//! pass plans first, keeps the `Exprs`, and then rewrites. It needs no loop form, but sees through
//! an inner loop only in closed SSA.

mod atoms;
pub mod bits;
mod exit_values;
mod exits;
mod expr;
mod guards;
mod linear;
mod operators;
mod polynomial;
mod print;
mod prover;
mod recurrences;
mod simplify;
mod solver;
mod values;

use std::rc::Rc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

pub use bits::{Range, Sign};
pub use exits::{BackedgeCount, Exit, ExitTest, TripCount};
pub use expr::{Expr, Exprs, Extreme, Kind, Operands, Test};
pub use polynomial::Terms;
pub use print::Printer;
pub use solver::{Doubt, Solution};

use super::{Cfg, Dominators, Loop, Loops};
use crate::ir::{Block, Function, Op, Value};

/// A value whose expression would have more nodes than this is an unknown.
const MAX_SIZE: u32 = 256;
/// How deeply one question may lead to another before it goes unanswered.
const MAX_DEPTH: u32 = 24;

/// A set of facts. It counts from 1 in `Scev::guards`; 0 is the empty set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(u32);

impl Context {
    pub const ANYWHERE: Context = Context(0);
}

/// Answers are computed on demand. Ask only about integer values and blocks that are reachable.
pub struct Scev<'f> {
    pub exprs: Exprs,
    pub function: &'f Function,
    pub cfg: &'f Cfg,
    pub dominators: &'f Dominators,
    pub loops: &'f Loops,
    placement: SecondaryMap<Value, PackedOption<Block>>,
    assumes: SecondaryMap<Block, bool>,
    depth: u32,

    symbolic: SecondaryMap<Value, PackedOption<Expr>>,
    holders: SecondaryMap<Expr, PackedOption<Value>>,
    recurrences: FxHashMap<Value, Option<Expr>>,
    exits: SecondaryMap<Loop, Option<Rc<[Exit]>>>,
    contexts: SecondaryMap<Block, Option<Context>>,
    guards: Vec<guards::Premise>,
    atoms: PrimaryMap<linear::Atom, atoms::AtomData>,
    atom_of: FxHashMap<(Expr, Sign), linear::Atom>,
    lifted: FxHashMap<(Expr, Sign, Context), Option<linear::Linear>>,
}

impl<'f> Scev<'f> {
    pub fn new(
        function: &'f Function,
        cfg: &'f Cfg,
        dominators: &'f Dominators,
        loops: &'f Loops,
    ) -> Scev<'f> {
        let mut exprs = Exprs::new();
        for id in loops.inner_first() {
            exprs.header_ranks[id] = cfg.rank(loops[id].header) as u32;
        }
        let mut assumes = SecondaryMap::new();
        for &block in cfg.order() {
            if function[block].insts.iter().any(|&inst| matches!(function[inst].op, Op::Assume)) {
                assumes[block] = true;
            }
        }
        Scev {
            exprs,
            function,
            cfg,
            dominators,
            loops,
            placement: function.placement(),
            assumes,
            depth: 0,
            symbolic: SecondaryMap::with_capacity(function.values.len()),
            holders: SecondaryMap::new(),
            recurrences: FxHashMap::default(),
            exits: SecondaryMap::new(),
            contexts: SecondaryMap::new(),
            guards: Vec::new(),
            atoms: PrimaryMap::new(),
            atom_of: FxHashMap::default(),
            lifted: FxHashMap::default(),
        }
    }

    /// The block that defines a value, unless it is a constant or an address.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self.placement[value].expand()
    }

    pub fn is_defined_in(&self, value: Value, id: Loop) -> bool {
        self.block_of(value).is_some_and(|block| self.loops.contains(id, block))
    }

    fn nested<T>(&mut self, question: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let answer = question(self);
        self.depth -= 1;
        answer
    }
}
