//! How a block ends.

use super::{Args, Block, Value};

/// A jump, with a value for each parameter of its target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub args: Args,
}

impl Edge {
    pub fn to(target: Block) -> Edge {
        Edge { target, args: Args::new() }
    }

    pub fn with(target: Block, args: &[Value]) -> Edge {
        Edge { target, args: Args::from_slice(args) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Trap {
    /// `__builtin_unreachable`, or after a `noreturn` call. Passes may assume that it is never
    /// reached.
    Unreachable,
    /// `__builtin_trap`.
    Explicit,
}

/// Several edges may lead to one block. The address of a label is a small number, so a computed
/// `goto` is a switch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Terminator {
    Jump(Edge),
    /// The first edge is taken when the condition holds. `expected` is the source's hint at the
    /// condition.
    Branch {
        condition: Value,
        edges: [Edge; 2],
        expected: Option<bool>,
    },
    /// On an integer of 8 to 64 bits. `cases` are distinct and zero-extended; `edges` has one for
    /// each, then the default.
    Switch {
        value: Value,
        cases: Vec<u64>,
        edges: Vec<Edge>,
    },
    Return(Option<Value>),
    Trap(Trap),
}

impl Terminator {
    pub fn branch(condition: Value, if_true: Edge, if_false: Edge) -> Terminator {
        Terminator::Branch { condition, edges: [if_true, if_false], expected: None }
    }

    pub fn edges(&self) -> &[Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_ref(edge),
            Terminator::Branch { edges, .. } => edges,
            Terminator::Switch { edges, .. } => edges,
            Terminator::Return(_) | Terminator::Trap(_) => &[],
        }
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Terminator::Jump(edge) => std::slice::from_mut(edge),
            Terminator::Branch { edges, .. } => edges,
            Terminator::Switch { edges, .. } => edges,
            Terminator::Return(_) | Terminator::Trap(_) => &mut [],
        }
    }

    pub fn successors(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator {
        self.edges().iter().map(|edge| edge.target)
    }

    /// The value that it tests or returns.
    pub fn operand(&self) -> Option<Value> {
        match *self {
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => {
                Some(value)
            }
            Terminator::Return(value) => value,
            Terminator::Jump(_) | Terminator::Trap(_) => None,
        }
    }

    /// The operand, then the arguments of every edge.
    pub fn uses(&self) -> impl Iterator<Item = Value> {
        self.operand()
            .into_iter()
            .chain(self.edges().iter().flat_map(|edge| edge.args.iter().copied()))
    }

    pub fn map_uses(&mut self, mut map: impl FnMut(Value) -> Value) {
        if let Terminator::Branch { condition: value, .. }
        | Terminator::Switch { value, .. }
        | Terminator::Return(Some(value)) = self
        {
            *value = map(*value);
        }
        for arg in self.edges_mut().iter_mut().flat_map(|edge| &mut edge.args) {
            *arg = map(*arg);
        }
    }

    /// The edge that is taken when the operand has these bits.
    pub fn edge_for(&self, operand: u128) -> Option<&Edge> {
        let index = match self {
            Terminator::Branch { .. } => usize::from(operand == 0),
            Terminator::Switch { cases, .. } => {
                cases.iter().position(|&case| u128::from(case) == operand).unwrap_or(cases.len())
            }
            _ => 0,
        };
        self.edges().get(index)
    }
}
