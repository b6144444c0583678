//! Blocks and the edges between them.
//!
//! An edge out of a branch gets a block of its own if it carries arguments or is critical. The
//! register allocator puts its moves there, and the assembler skips the block if there are none.

use kjit_midend::ir::{self, Edge, Loc, Terminator, Trap, Type};
use smallvec::SmallVec;

use super::{Legalizer, Pair, is_wide};
use crate::code::TrapCause;
use crate::cold::is_unexpected;
use crate::emit::graph::{Block, Exit, Label, Word, Words};

/// Where a block goes in the order. Blocks with equal positions stay in the order of their
/// creation.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The rank of a block of the IR.
    rank: u32,
    side: Side,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Side {
    #[default]
    EdgeInto,
    /// The blocks of its own code are numbered as they are filled.
    Within(u32),
    EdgeBackFrom,
}

impl Legalizer<'_> {
    pub(super) fn create_blocks(&mut self) {
        let (function, order) = (self.function, self.order);
        for (rank, &block) in (0..).zip(&order.blocks) {
            let label =
                self.add_block(Position { rank, side: Side::Within(0) }, order.cold[block], None);
            self.labels[block] = label.into();
            let header = order.loops.innermost(block).map(|id| self.label(order.loops[id].header));
            self.build.graph.blocks[label].header = header.into();
            for next in function[block].terminator.successors() {
                self.edges_into[next] += 1;
            }
            if block != function.entry() {
                for &param in &function[block].params {
                    self.values[param] = Some(self.add_param(label, function.ty(param)));
                }
            }
        }
    }

    pub(super) fn label(&self, block: ir::Block) -> Label {
        self.labels[block].expect("the block is reachable")
    }

    fn add_block(&mut self, position: Position, cold: bool, header: Option<Label>) -> Label {
        let label = self.build.graph.blocks.push(Block {
            params: Words::new(),
            nodes: Vec::new(),
            exit: Exit::Trap(TrapCause::Unreachable),
            exit_args: Words::new(),
            exit_loc: Loc::UNKNOWN,
            successors: SmallVec::new(),
            cold,
            header: header.into(),
        });
        self.positions[label] = position;
        label
    }

    /// A further block for the code of the current block of the IR.
    pub(super) fn add_inner_block(&mut self) -> Label {
        let current = &self.build.graph[self.build.block];
        self.add_block(self.positions[self.build.block], current.cold, current.header.expand())
    }

    /// Goes on in an inner block, which follows all that has been filled so far.
    pub(super) fn continue_in(&mut self, label: Label) {
        self.inner_blocks += 1;
        self.positions[label].side = Side::Within(self.inner_blocks);
        self.build.block = label;
    }

    pub(super) fn add_param(&mut self, label: Label, ty: Type) -> Pair {
        let low = self.build.param(label);
        let pair = if is_wide(ty) {
            Pair { low, high: self.build.param(label) }
        } else {
            Pair::single(low)
        };
        if ty == Type::I1 {
            self.build.graph.nodes[low].zeros = !1;
        }
        self.build.graph.blocks[label].params.extend(pair.words(ty));
        pair
    }

    pub(super) fn end_block(
        &mut self,
        label: Label,
        exit: Exit,
        args: &[Word],
        successors: &[Label],
    ) {
        let block = &mut self.build.graph.blocks[label];
        block.exit = exit;
        block.exit_args = Words::from_slice(args);
        block.exit_loc = self.build.loc;
        block.successors = SmallVec::from_slice(successors);
    }

    pub(super) fn branch(&mut self, condition: Word, if_true: Label, if_false: Label) {
        let test = self.build.test(condition);
        self.end_block(self.build.block, Exit::Branch, &[test], &[if_true, if_false]);
    }

    pub(super) fn terminator(&mut self, terminator: &Terminator) {
        match terminator {
            Terminator::Jump(edge) => self.jump(self.build.block, edge),
            Terminator::Branch { condition, edges, .. } => {
                let [if_true, if_false] = [0, 1].map(|index| match &edges[index] {
                    edge if edge.args.is_empty() && self.edges_into[edge.target] == 1 => {
                        self.label(edge.target)
                    }
                    edge => self.edge_block(edge, is_unexpected(terminator, index)),
                });
                let condition = self.word(*condition);
                self.branch(condition, if_true, if_false);
            }
            Terminator::Switch { value, cases, edges } => self.switch(*value, cases, edges),
            Terminator::Return(value) => {
                let results = self.give_result(*value);
                self.end_block(self.build.block, Exit::Return, &results, &[]);
            }
            Terminator::Trap(trap) => {
                let cause = if *trap == Trap::Explicit {
                    TrapCause::Explicit
                } else {
                    TrapCause::Unreachable
                };
                self.end_block(self.build.block, Exit::Trap(cause), &[], &[]);
            }
        }
    }

    pub(super) fn jump(&mut self, from: Label, edge: &Edge) {
        let mut args = Words::new();
        for &arg in &edge.args {
            args.extend(self.pair(arg).words(self.function.ty(arg)));
        }
        self.end_block(from, Exit::Jump, &args, &[self.label(edge.target)]);
    }

    /// A new block that takes the edge. It is outside any loop that the edge leaves or enters.
    pub(super) fn edge_block(&mut self, edge: &Edge, unexpected: bool) -> Label {
        let (from, to) = (self.build.block, self.label(edge.target));
        let graph = &self.build.graph;
        let cold = unexpected || graph[from].cold || graph[to].cold;
        let (position, header) = if self.positions[to].rank <= self.positions[from].rank {
            (Position { side: Side::EdgeBackFrom, ..self.positions[from] }, graph[to].header)
        } else {
            let loops = &self.order.loops;
            let around = loops
                .enclosing(edge.target)
                .map(|id| loops[id].header)
                .find(|&header| header != edge.target);
            (
                Position { side: Side::EdgeInto, ..self.positions[to] },
                around.map(|header| self.label(header)).into(),
            )
        };
        let label = self.add_block(position, cold, header.expand());
        self.jump(label, edge);
        label
    }
}
