//! The walk's view of control flow: which edges can be taken, and what they bring to their targets.

use cranelift_entity::packed_option::PackedOption;

use super::Combiner;
use crate::analysis::Bounds;
use crate::ir::{BinaryOp, Block, Cond, Terminator, Value};

/// The edges to a block that the walk has found so far.
#[derive(Clone, Default)]
pub(super) struct Arrival {
    edges: u32,
    last: (PackedOption<Block>, usize),
    /// For each parameter, the argument that all of them pass, and the bounds of all.
    params: Vec<(Option<Value>, Option<Bounds>)>,
    /// Once the block is done, the facts that hold at its end.
    facts: Option<usize>,
}

impl Arrival {
    pub fn is_reached(&self) -> bool {
        self.facts.is_some()
    }
}

impl Combiner<'_> {
    /// Returns whether the block can be reached.
    pub(super) fn enter(&mut self, block: Block) -> bool {
        self.block = block;
        let (cfg, dominators) = (&self.flow.cfg, self.flow.dominators());
        let Some(parent) = dominators.parent(block) else { return true };
        let Some(mark) = self.arrivals[parent].facts else { return false };
        self.ranges.roll_back(mark);
        // A cycle with a second entry that the walk has yet to see may be reached by that alone.
        let is_unseen_entry =
            |&from: &Block| cfg.rank(from) > cfg.rank(block) && !dominators.dominates(block, from);
        let heads_cycle = self.flow.heads_cycle(block);
        if heads_cycle && cfg.predecessors(block).iter().any(is_unseen_entry) {
            return true;
        }
        let Arrival { edges, last: (from, edge), params, .. } =
            std::mem::take(&mut self.arrivals[block]);
        // A back edge adds nothing to this: it cannot change what was tested before the loop.
        if let (1, Some(from)) = (edges, from.expand()) {
            self.ranges.take_edge(self.function, &self.function[from].terminator, edge);
        }
        for (index, (only, bounds)) in params.into_iter().enumerate() {
            let param = self.function[block].params[index];
            match only {
                Some(value) => self.replace(param, value),
                None => self.ranges.define(param, bounds),
            }
        }
        edges > 0
    }

    pub(super) fn visit_terminator(&mut self) {
        let mut terminator =
            std::mem::replace(&mut self.function[self.block].terminator, Terminator::Return(None));
        terminator.map_uses(|used| self.current(used));
        while let Some(simpler) = self.simplify_terminator(&terminator) {
            terminator = simpler;
            self.changed = true;
        }
        for index in 0..terminator.edges().len() {
            self.arrive(&terminator, index);
        }
        self.function[self.block].terminator = terminator;
        self.function[self.block].insts.append(&mut self.insts);
        self.arrivals[self.block].facts = Some(self.ranges.mark());
    }

    fn simplify_terminator(&mut self, terminator: &Terminator) -> Option<Terminator> {
        let (operand, first) = (terminator.operand()?, terminator.edges().first()?);
        if let Some(bits) = self.constant(operand) {
            return terminator.edge_for(bits).cloned().map(Terminator::Jump);
        }
        if terminator.edges()[1..].iter().all(|edge| edge == first) {
            return Some(Terminator::Jump(first.clone()));
        }
        match terminator {
            Terminator::Branch { edges: [if_true, if_false], expected, .. } => {
                let (condition, 1) = self.with_constant(operand, BinaryOp::Xor)? else {
                    return None;
                };
                let edges = [if_false.clone(), if_true.clone()];
                Some(Terminator::Branch {
                    condition,
                    edges,
                    expected: expected.map(|holds| !holds),
                })
            }
            Terminator::Switch { cases, edges, .. } if cases.len() == 1 => {
                (self.loc, self.fuel) = (self.function[self.block].terminator_loc, super::FUEL);
                let condition = self.compare_const(Cond::Eq, operand, cases[0].into());
                Some(Terminator::branch(condition, edges[0].clone(), edges[1].clone()))
            }
            Terminator::Switch { cases, edges, .. } => {
                let (bounds, default) = (self.bounds(operand)?, edges.last()?);
                let matters = |&index: &usize| {
                    bounds.decides(Cond::Eq, Bounds::exactly(bounds.ty, cases[index]))
                        != Some(false)
                        && edges[index] != *default
                };
                let kept: Vec<usize> = (0..cases.len()).filter(matters).collect();
                (kept.len() < cases.len()).then(|| Terminator::Switch {
                    value: operand,
                    cases: kept.iter().map(|&index| cases[index]).collect(),
                    edges: kept
                        .iter()
                        .map(|&index| &edges[index])
                        .chain([default])
                        .cloned()
                        .collect(),
                })
            }
            _ => None,
        }
    }

    fn arrive(&mut self, terminator: &Terminator, index: usize) {
        let edge = &terminator.edges()[index];
        let arrival = &mut self.arrivals[edge.target];
        arrival.edges += 1;
        arrival.last = (self.block.into(), index);
        // The arguments of back edges are still to come, so a header's parameters can be anything.
        if edge.args.is_empty() || self.flow.heads_cycle(edge.target) {
            return;
        }
        let mark = self.ranges.mark();
        self.ranges.take_edge(self.function, terminator, index);
        for (position, &arg) in edge.args.iter().enumerate() {
            let bounds = self.ranges.bounds(self.function, arg);
            match arrival.params.get_mut(position) {
                None => arrival.params.push((Some(arg), bounds)),
                Some((only, all)) => {
                    *only = only.filter(|&value| value == arg);
                    *all = all.zip(bounds).map(|(all, bounds)| all.union(bounds));
                }
            }
        }
        self.ranges.roll_back(mark);
    }
}
