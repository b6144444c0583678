//! The loops for which clang computes a trip count with a division that the source does not have.
//! gcc never does.

mod count;

use cranelift_entity::EntitySet;
use kjit_midend::analysis::Loop;
use kjit_midend::analysis::scev::{Kind, Scev};
use kjit_midend::ir::{Block, CastOp, Edge, Loc, Op, Terminator, Value};

use super::Builds;
use super::facts::Facts;
use count::{Count, Counter};

/// Why clang wants the count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The loop does nothing else, and goes.
    Replace,
    /// The loop stays, but a count of its trips is used after it.
    Recount,
    /// A pragma asks for unrolling.
    Unroll,
}

pub struct DividingLoop {
    pub loc: Loc,
    pub purpose: Purpose,
    pub builds: Builds,
    pub step: Option<u64>,
}

struct Exit<'a> {
    from: Block,
    edge: &'a Edge,
    count: Option<Count>,
}

/// `wanted` says for which purposes clang may count a loop, given its place.
pub fn dividing_loops(
    facts: &Facts,
    is_cold: bool,
    wanted: impl Fn(Purpose, Loc) -> bool,
) -> Vec<DividingLoop> {
    let (function, flow) = (facts.function, &facts.flow);
    let mut scev = Scev::new(function, &flow.cfg, flow.dominators(), flow.loops());
    let examine = |id: Loop| {
        let header = &function[flow.loops()[id].header];
        let loc = header.source_loop.unwrap_or(header.terminator_loc);
        let mut counter = Counter { scev: &mut scev, facts, id, is_cold };
        let exits = counter.exits();
        let dividing = exits
            .iter()
            .filter_map(|exit| Some((exit, exit.count.filter(|count| !count.builds.is_empty())?)));
        dividing.into_iter().find_map(|(exit, count)| {
            let mut purposes = [Purpose::Replace, Purpose::Recount, Purpose::Unroll].into_iter();
            let purpose = purposes.find(|&purpose| {
                wanted(purpose, loc)
                    && match purpose {
                        Purpose::Replace => !count.is_narrow && counter.can_be_replaced(&exits),
                        Purpose::Recount => count.is_short && counter.trips_are_used_after(exit),
                        Purpose::Unroll => exits.len() == 1,
                    }
            })?;
            Some(DividingLoop { loc, purpose, builds: count.builds, step: count.step })
        })
    };
    flow.loops().inner_first().filter_map(examine).collect()
}

impl<'f> Counter<'_, 'f> {
    fn blocks(&self) -> &'f [Block] {
        &self.scev.loops[self.id].blocks
    }

    fn contains(&self, block: Block) -> bool {
        self.scev.loops.contains(self.id, block)
    }

    fn values(&self) -> impl Iterator<Item = (Block, Value)> + use<'f> {
        let function = self.scev.function;
        let of = move |&block: &Block| {
            function[block].params.iter().chain(&function[block].insts).map(move |&v| (block, v))
        };
        self.blocks().iter().flat_map(of)
    }

    fn exits(&mut self) -> Vec<Exit<'f>> {
        let mut exits = Vec::new();
        for &from in self.blocks() {
            let terminator = &self.scev.function[from].terminator;
            for (index, edge) in terminator.edges().iter().enumerate() {
                if self.contains(edge.target) {
                    continue;
                }
                let count = match *terminator {
                    Terminator::Branch { condition, .. }
                        if self.scev.runs_every_trip(from, self.id) =>
                    {
                        self.count(condition, index != 0, from)
                    }
                    _ => None,
                };
                exits.push(Exit { from, edge, count });
            }
        }
        exits
    }

    /// Whether the loop has no effect, and every value that leaves it has a closed form.
    fn can_be_replaced(&mut self, exits: &[Exit]) -> bool {
        let function = self.scev.function;
        let has_effect = |(_, value): (_, Value)| {
            function[value].op.has_side_effects() && function[value].op != Op::Assume
        };
        if exits.iter().any(|exit| exit.count.is_none()) || self.values().any(has_effect) {
            return false;
        }
        let leaves = |&(_, value): &(_, Value)| {
            exits.iter().any(|exit| exit.edge.args.contains(&value))
                || self.facts.uses(value).iter().any(|used| !self.contains(used.block))
        };
        let leaving: Vec<_> = self.values().filter(leaves).collect();
        !leaving.is_empty()
            && leaving.into_iter().all(|(block, value)| self.has_closed_form(value, block))
    }

    fn has_closed_form(&mut self, value: Value, block: Block) -> bool {
        self.evolution(value, block).is_some_and(|expr| {
            let exprs = &self.scev.exprs;
            !exprs.any(expr, &mut |part| {
                matches!(exprs.kind(part), Kind::Unknown(_)) && !exprs.exists_before(part, self.id)
            })
        })
    }

    /// Whether a narrow count of the trips, which the loop has no other need for, is used after
    /// this exit.
    fn trips_are_used_after(&mut self, exit: &Exit) -> bool {
        let (facts, function) = (self.facts, self.scev.function);
        let after = self.blocks_after(exit);
        function[self.scev.loops[self.id].header].params.iter().any(|&value| {
            let counts_trips = self.affine(value, exit.from).is_some_and(|(start, step)| {
                matches!(self.scev.exprs.as_constant(start), Some(0 | 1))
                    && self.scev.exprs.as_constant(step) == Some(1)
            });
            let is_narrow = function.ty(value).bits() <= function.word.bits();
            let mut later_uses = facts.uses(value).iter().filter(|used| after.contains(used.block));
            let is_used = if is_narrow {
                exit.edge.args.contains(&value) || later_uses.next().is_some()
            } else {
                later_uses.any(|used| {
                    used.inst.is_some_and(|user| facts.cast(user, CastOp::Trunc).is_some())
                })
            };
            counts_trips && is_used && !self.reaches_memory_or_call(value)
        })
    }

    fn blocks_after(&self, exit: &Exit) -> EntitySet<Block> {
        let (mut reached, mut pending) = (EntitySet::new(), vec![exit.edge.target]);
        while let Some(block) = pending.pop() {
            if !self.contains(block) && reached.insert(block) {
                pending.extend(self.scev.function[block].terminator.successors());
            }
        }
        reached
    }

    fn reaches_memory_or_call(&self, value: Value) -> bool {
        let (mut reached, mut pending) = (EntitySet::new(), vec![value]);
        while let Some(value) = pending.pop() {
            let op = &self.scev.function[value].op;
            if op.has_side_effects() || op.reads_memory() {
                return true;
            }
            let users = self
                .facts
                .uses(value)
                .iter()
                .filter(|used| self.contains(used.block))
                .filter_map(|used| used.inst);
            pending.extend(users.filter(|&user| reached.insert(user)));
        }
        false
    }
}
