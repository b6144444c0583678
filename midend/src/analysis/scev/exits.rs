//! A loop's exits and their counts, and from those its backedge count and trip count.
//!
//! ```text
//! for (i = 0; i < n && i != m; i++)    =>    backedge count umin(n, m)
//! ```

use std::rc::Rc;

use smallvec::SmallVec;

use super::bits::{self, Sign};
use super::expr::{Expr, Extreme, Operands, Test};
use super::solver::{Doubt, Solution};
use super::{Context, Scev};
use crate::analysis::Loop;
use crate::analysis::guards::Guard;
use crate::ir::{Block, Cond, Terminator};

/// A loop with more exits than this has only its first ones counted.
const MAX_COUNTED_EXITS: usize = 8;

#[derive(Clone, Debug)]
pub struct Exit {
    pub from: Block,
    /// The index among the edges of `from`.
    pub edge: usize,
    pub to: Block,
    /// The exit is taken when the first of its tests fails. Those that have no count are missing
    /// here.
    pub tests: SmallVec<[ExitTest; 1]>,
    /// Whether `tests` has them all.
    pub is_counted: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ExitTest {
    /// `count` is the number of backedges before the test fails, in terms of what exists before the
    /// loop.
    pub solution: Solution,
    /// If the solution has a doubt: holds exactly when the count is right.
    pub proviso: Option<Test>,
}

/// How often a loop takes its backedge.
#[derive(Clone, Debug)]
pub struct BackedgeCount {
    /// Never too large, and exact if every proviso holds.
    pub count: Expr,
    pub provisos: SmallVec<[(Doubt, Test); 1]>,
}

/// How often a loop's body runs.
#[derive(Clone, Copy, Debug)]
pub struct TripCount {
    /// It is one bit wider than the backedge count if that can be its largest value.
    pub count: Expr,
    pub multiple: u128,
    pub is_certain: bool,
}

impl Scev<'_> {
    /// In reverse postorder, which for exits that have counts is the order in which a trip meets
    /// them.
    pub fn exits(&mut self, id: Loop) -> Rc<[Exit]> {
        if let Some(known) = &self.exits[id] {
            return known.clone();
        }
        let mut exits = Vec::new();
        for &from in &self.loops[id].blocks {
            let targets = self.function[from].terminator.successors().enumerate();
            let leaving = targets.filter(|&(_, to)| !self.loops.contains(id, to));
            exits.extend(leaving.map(|(edge, to)| Exit {
                from,
                edge,
                to,
                tests: SmallVec::new(),
                is_counted: false,
            }));
        }
        // An exit that some trips skip may let its test fail unseen, so it has no count.
        let counted: Vec<usize> =
            (0..exits.len()).filter(|&at| self.runs_every_trip(exits[at].from, id)).collect();
        for &index in counted.iter().take(MAX_COUNTED_EXITS) {
            // A proof about this exit may ask for the loop's counts, and then gets those of the
            // earlier exits.
            self.exits[id] = Some(exits[..].into());
            self.nested(|scev| scev.count_exit(&mut exits[index], id));
        }
        self.exits[id].insert(exits.into()).clone()
    }

    /// Whether a block runs exactly once on each trip that takes the backedge.
    pub fn runs_every_trip(&self, block: Block, id: Loop) -> bool {
        self.loops.innermost(block) == Some(id)
            && self.loops[id].latches.iter().all(|&latch| self.dominators.dominates(block, latch))
    }

    fn count_exit(&mut self, exit: &mut Exit, id: Loop) -> Option<()> {
        let Terminator::Branch { condition, .. } = self.function[exit.from].terminator else {
            return None;
        };
        let parts = Guard { condition, holds: exit.edge != 0 }.parts(self.function);
        for &Guard { condition, holds } in &parts {
            let test = self.test_of(condition, exit.from);
            exit.tests.extend(self.count_test(
                if holds { test } else { test.negated() },
                id,
                exit.from,
            ));
        }
        exit.is_counted = exit.tests.len() == parts.len();
        Some(())
    }

    fn count_test(&mut self, stay: Test, id: Loop, block: Block) -> Option<ExitTest> {
        let sides = [stay.left, stay.right];
        if !sides.iter().all(|&side| self.varies_by_header_alone(side, id)) {
            return None;
        }
        let entry = self.at_start(self.loops[id].header);
        // First without facts: they would move an extension inwards, and hide a narrow counter
        // that the solver can count at its own width.
        let [left, right] = sides.map(|side| self.plain_evolution_in(side, id));
        let mut solution =
            self.solve_test(Test::new(stay.cond, left, right), id, entry).or_else(|| {
                let [left, right] = sides.map(|side| self.evolution_in(side, id, block));
                self.solve_test(Test::new(stay.cond, left, right), id, entry)
            })?;
        if solution.doubt.is_none() {
            return Some(ExitTest { solution, proviso: None });
        }
        // The count is right exactly if the test fails on that trip. That may fold to an answer.
        let [left, right] = sides.map(|side| self.after(side, id, solution.count, None));
        let leaves = Test::new(stay.cond.negated(), left?, right?);
        match self.exprs.decide(leaves) {
            Some(false) => return None,
            Some(true) => solution.doubt = None,
            None => {}
        }
        Some(ExitTest { solution, proviso: solution.doubt.map(|_| leaves) })
    }

    /// Counts that the backedge count never exceeds.
    pub fn certain_counts(&mut self, id: Loop) -> Operands {
        let exits = self.exits(id);
        exits
            .iter()
            .flat_map(|exit| &exit.tests)
            .filter(|test| test.proviso.is_none())
            .map(|t| t.solution.count)
            .collect()
    }

    /// The number of backedges that have been taken when the loop leaves by this exit, if that is
    /// certain.
    pub fn exit_count(&mut self, id: Loop, exit: &Exit) -> Option<Expr> {
        let tests: SmallVec<[_; 2]> = exit.tests.iter().map(|&test| (test, false)).collect();
        let count = self
            .earliest(id, &tests)
            .filter(|count| exit.is_counted && count.provisos.is_empty())?;
        Some(count.count)
    }

    /// The least of the exits' counts, if every exit has one: a later exit's count says nothing by
    /// itself.
    pub fn backedge_count(&mut self, id: Loop) -> Option<BackedgeCount> {
        self.count_passes(id, |_| false)
    }

    /// `precedes_body` says of an exit that it leaves before the body runs, as a `while`'s own test
    /// does.
    pub fn trip_count(
        &mut self,
        id: Loop,
        precedes_body: impl Fn(&Exit) -> bool,
    ) -> Option<TripCount> {
        let BackedgeCount { count, provisos } =
            self.count_passes(id, |exit| !precedes_body(exit))?;
        let entry = self.at_start(self.loops[id].header);
        Some(TripCount {
            count,
            multiple: self.multiple(count, entry).max(1),
            is_certain: provisos.is_empty(),
        })
    }

    /// One more than a count, zero-extended by a bit if the count can be its largest value.
    pub fn trips_for(&mut self, mut count: Expr, entry: Context) -> Option<Expr> {
        let below_largest = Test::new(Cond::Ult, count, self.exprs.like(count, -1));
        if !self.proves(below_largest, entry) {
            let wider = Some(self.exprs.width(count) + 1).filter(|&wider| wider <= 128)?;
            count = self.exprs.resize(count, wider, Sign::Unsigned);
        }
        Some(self.exprs.offset(count, 1))
    }

    fn count_passes(
        &mut self,
        id: Loop,
        adds_one: impl Fn(&Exit) -> bool,
    ) -> Option<BackedgeCount> {
        let exits = self.exits(id);
        if !exits.iter().all(|exit| exit.is_counted) {
            return None;
        }
        let tests =
            exits.iter().flat_map(|exit| exit.tests.iter().map(|&test| (test, adds_one(exit))));
        self.earliest(id, &tests.collect::<SmallVec<[_; 2]>>())
    }

    /// The least of some tests' counts, to some of which one is added.
    fn earliest(&mut self, id: Loop, tests: &[(ExitTest, bool)]) -> Option<BackedgeCount> {
        let entry = self.at_start(self.loops[id].header);
        let may_miss = |test: &ExitTest| test.solution.doubt == Some(Doubt::MayMiss);
        let has_sure_test = !tests.iter().all(|(test, _)| may_miss(test));
        let mut counts = Operands::new();
        for &(test, adds_one) in tests {
            counts.push(if adds_one {
                self.trips_for(test.solution.count, entry)?
            } else {
                test.solution.count
            });
        }
        let width = counts.iter().map(|&count| self.exprs.width(count)).max()?;
        let mut provisos = SmallVec::new();
        for (count, (test, _)) in counts.iter_mut().zip(tests) {
            *count = self.exprs.resize(*count, width, Sign::Unsigned);
            match test.proviso {
                Some(is_met) if has_sure_test && may_miss(test) => {
                    // A test that is missed is never met, so another one ends the loop and the
                    // least count stays exact.
                    let never = self.exprs.constant(width, bits::mask(width));
                    *count = self.exprs.select(is_met, *count, never);
                }
                proviso => provisos.extend(test.solution.doubt.zip(proviso)),
            }
        }
        Some(BackedgeCount {
            count: self.extreme_in(Extreme::Min(Sign::Unsigned), &counts, entry),
            provisos,
        })
    }
}
