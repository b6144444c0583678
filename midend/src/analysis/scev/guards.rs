//! What is known at a place: the branches and assumptions that dominate it.
//!
//! A context is a list that shares its tail with the contexts of its dominators. Every proof names
//! its context.

use smallvec::SmallVec;

use super::bits::Sign;
use super::expr::Test;
use super::linear::Linear;
use super::{Context, Scev};
use crate::analysis::guards::{Guard, sole_entry};
use crate::ir::{Block, Cond, Op};

/// How many dominators are read for a block, and how many guards a proof sees: the nearest ones.
const MAX_DOMINATORS: usize = 64;
const MAX_GUARDS: usize = 48;

pub(super) struct Premise {
    rest: Context,
    test: Test,
    /// Sums that the test keeps from being negative. Most guards bear on no proof, so they are
    /// lifted on demand.
    pub gaps: Option<Vec<Linear>>,
}

impl Scev<'_> {
    /// What holds at the start of a block. For a loop's header, that is what holds on entry to the
    /// loop.
    pub fn at_start(&mut self, block: Block) -> Context {
        let above = std::iter::successors(Some(block), |&block| self.guarding_block(block));
        let missing: SmallVec<[Block; 8]> =
            above.take_while(|&b| self.contexts[b].is_none()).take(MAX_DOMINATORS).collect();
        for &next in missing.iter().rev() {
            let mut context = Context::ANYWHERE;
            if let Some(above) = self.guarding_block(next) {
                context = self.with_assumptions(self.contexts[above].unwrap_or(context), above);
                if sole_entry(self.cfg, self.dominators, next) == Some(above) {
                    context = self.with_branch(context, above, next);
                }
            }
            self.contexts[next] = Some(context);
        }
        self.contexts[block].unwrap_or(Context::ANYWHERE)
    }

    /// What holds at a block's terminator.
    pub fn at_end(&mut self, block: Block) -> Context {
        let context = self.at_start(block);
        self.with_assumptions(context, block)
    }

    /// The nearest dominator that is not in a loop which has been left, since that loop's values
    /// have moved on.
    fn guarding_block(&self, block: Block) -> Option<Block> {
        let mut above = self.dominators.parent(block)?;
        while let Some(left) =
            self.loops.innermost(above).filter(|&id| !self.loops.contains(id, block))
        {
            above = self.dominators.parent(self.loops[left].header)?;
        }
        Some(above)
    }

    fn with_assumptions(&mut self, mut context: Context, block: Block) -> Context {
        if self.assumes[block] {
            let function = self.function;
            for &inst in
                function[block].insts.iter().filter(|&&inst| function[inst].op == Op::Assume)
            {
                let guard = Guard { condition: function[inst].args[0], holds: true };
                context = self.with_guard(context, guard, block);
            }
        }
        context
    }

    /// Adds what is learnt by going from one block to the next.
    pub(super) fn with_branch(&mut self, context: Context, from: Block, to: Block) -> Context {
        Guard::between(self.function, from, to)
            .map_or(context, |guard| self.with_guard(context, guard, from))
    }

    fn with_guard(&mut self, mut context: Context, guard: Guard, block: Block) -> Context {
        for Guard { condition, holds } in guard.parts(self.function) {
            let test = self.test_of(condition, block);
            context = self.assume(context, if holds { test } else { test.negated() });
        }
        context
    }

    /// The context in which the test holds too.
    pub fn assume(&mut self, context: Context, test: Test) -> Context {
        self.guards.push(Premise { rest: context, test: test.ascending(), gaps: None });
        Context(self.guards.len() as u32)
    }

    /// The guards that mention one of these unknowns, or share one with a guard that does. They
    /// have been lifted.
    pub(super) fn guards_about(
        &mut self,
        mut unknowns: u64,
        context: Context,
    ) -> SmallVec<[usize; 16]> {
        let about = |index: usize| {
            self.exprs.unknowns(self.guards[index].test.left)
                | self.exprs.unknowns(self.guards[index].test.right)
        };
        unknowns = self
            .guards_of(context)
            .map(about)
            .filter(|of_guard| of_guard & unknowns != 0)
            .fold(unknowns, |a, b| a | b);
        let relevant: SmallVec<[usize; 16]> =
            self.guards_of(context).filter(|&index| about(index) & unknowns != 0).collect();
        for &index in relevant.iter().rev() {
            if self.guards[index].gaps.is_none() {
                // Lifting a guard takes proofs, which may not use the guard itself.
                self.guards[index].gaps = Some(Vec::new());
                self.guards[index].gaps = self.nested(|scev| {
                    Some(scev.gaps(scev.guards[index].test, scev.guards[index].rest))
                });
            }
        }
        relevant
    }

    fn gaps(&mut self, test: Test, context: Context) -> Vec<Linear> {
        if !test.is_equality() {
            return self.gap(test, context).into_iter().collect();
        }
        let mut gaps = Vec::new();
        for sign in [Sign::Unsigned, Sign::Signed] {
            for side in [test, test.swapped()] {
                let at_most = Test { cond: sign.at_most(), ..side };
                if test.cond == Cond::Eq {
                    gaps.extend(self.gap(at_most, context));
                } else if self.may_be_ordered(at_most) && self.proves(at_most, context) {
                    // `a != b` is no inequality by itself, but it makes a known `a <= b` strict.
                    gaps.extend(self.gap(Test { cond: sign.less(), ..side }, context));
                }
            }
        }
        gaps
    }

    /// Whether it is worth a proof that two unequal values are in order: most are pointers, flags
    /// and data.
    fn may_be_ordered(&self, Test { cond, left, right }: Test) -> bool {
        let (width, sign) =
            (self.exprs.width(left), if cond.is_signed() { Sign::Signed } else { Sign::Unsigned });
        match (self.exprs.as_constant(left), self.exprs.as_constant(right)) {
            (Some(constant), _) if constant == sign.smallest(width) => true,
            (_, Some(constant)) if constant == sign.largest(width) => true,
            _ => [left, right].into_iter().any(|side| self.as_header_param(side).is_some()),
        }
    }

    /// The indices in `guards` of a context's guards, nearest first.
    fn guards_of(&self, context: Context) -> impl Iterator<Item = usize> {
        let index = |context: Context| (context.0 as usize).checked_sub(1);
        std::iter::successors(index(context), move |&at| index(self.guards[at].rest))
            .take(MAX_GUARDS)
    }

    pub(super) fn tests(&self, context: Context) -> impl Iterator<Item = Test> {
        self.guards_of(context).map(|index| self.guards[index].test)
    }
}
