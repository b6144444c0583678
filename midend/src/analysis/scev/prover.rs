//! Bounds and comparisons, proved in a context.
//!
//! A sum is bounded by eliminating its atoms, latest first, each against a fact, its definition or
//! its range. The search is cut off after a fixed number of steps, so a failure means "not proved",
//! never "false".
//!
//! ```text
//! to bound n - i, given m - i - 1 >= 0:  subtract the guard, and n - m + 1 is left
//! ```

use smallvec::SmallVec;

use super::bits::{self, Range, Sign};
use super::expr::{Expr, Extreme, Kind, Test};
use super::linear::{Atom, Linear};
use super::{Context, Scev};
use crate::ir::Cond;

const MAX_STEPS: u32 = 64;
/// How many of a context's facts one chain of eliminations may use.
const MAX_CHAIN: u32 = 4;

struct Search {
    context: Context,
    /// Indices in `Scev::guards`.
    facts: SmallVec<[usize; 16]>,
    steps: u32,
    /// A bound short of the goal is of no use, so whatever cannot reach that is dropped.
    is_all_or_nothing: bool,
}

/// What one chain of eliminations has used up.
#[derive(Clone, Copy, Default)]
struct Chain {
    /// A bit for each of the search's facts.
    facts: u64,
    /// The expression whose other reading has just been taken.
    turned: Option<Expr>,
}

impl Scev<'_> {
    pub fn range(&mut self, expr: Expr, sign: Sign, context: Context) -> Range {
        let sum = self.lift(expr, sign, context);
        let min = self.lower_bound(&sum, i128::MAX, context);
        let negated = sum.scaled(-1).map(|negated| self.lower_bound(&negated, i128::MAX, context));
        let max = negated.and_then(i128::checked_neg).unwrap_or(i128::MAX);
        Range { min, max }.intersect(Range::full(self.exprs.width(expr), sign))
    }

    pub fn proves(&mut self, test: Test, context: Context) -> bool {
        let test = test.ascending();
        if let Some(outcome) = self.exprs.decide(test) {
            return outcome;
        }
        if self.tests(context).any(|known| known == test || known == test.swapped()) {
            return true;
        }
        let with = |cond| Test { cond, ..test };
        match test.cond {
            Cond::Eq => {
                [Cond::Ule, Cond::Uge].into_iter().all(|cond| self.proves(with(cond), context))
            }
            Cond::Ne => [Cond::Ugt, Cond::Ult, Cond::Sgt, Cond::Slt]
                .into_iter()
                .any(|c| self.proves(with(c), context)),
            _ => self.gap(test, context).is_some_and(|gap| self.is_at_least(&gap, 0, context)),
        }
    }

    /// The outcome of a test, if it is proved to have only one.
    pub fn outcome(&mut self, test: Test, context: Context) -> Option<bool> {
        [true, false]
            .into_iter()
            .find(|&holds| self.proves(if holds { test } else { test.negated() }, context))
    }

    /// The sum that is not negative exactly when a `<` or `<=` holds.
    pub(super) fn gap(&mut self, test: Test, context: Context) -> Option<Linear> {
        let [left, right] =
            [test.left, test.right].map(|side| self.lift(side, test.sign(), context));
        right.plus(-1, &left)?.offset(-i128::from(test.is_strict()))
    }

    pub(super) fn is_at_least(&mut self, sum: &Linear, bound: i128, context: Context) -> bool {
        self.interval(sum).max >= bound && self.lower_bound(sum, bound, context) >= bound
    }

    pub(super) fn is_at_most(&mut self, sum: &Linear, bound: i128, context: Context) -> bool {
        sum.scaled(-1).is_some_and(|negated| self.is_at_least(&negated, -bound, context))
    }

    /// The best lower bound that is found, or the first that reaches the goal.
    fn lower_bound(&mut self, sum: &Linear, goal: i128, context: Context) -> i128 {
        let rough = self.interval(sum).min;
        if rough >= goal {
            return rough;
        }
        let unknowns = sum.terms.iter().fold(0, |all, &(atom, _)| all | self.atoms[atom].unknowns);
        let facts = self.guards_about(unknowns, context);
        self.eliminate(
            sum,
            goal,
            Chain::default(),
            &mut Search { context, facts, steps: MAX_STEPS, is_all_or_nothing: goal != i128::MAX },
        )
    }

    fn eliminate(&mut self, sum: &Linear, goal: i128, chain: Chain, search: &mut Search) -> i128 {
        let Range { min: mut best, max } = self.interval(sum);
        if search.is_all_or_nothing && max < goal {
            return best;
        }
        // Facts bound later values by earlier ones, so going from the latest leads towards the
        // function's inputs and not in a circle.
        let latest = sum.terms.iter().map(|term| term.0).max_by_key(|&atom| {
            let expr = self.atoms[atom].expr;
            (self.exprs.rank(expr), self.exprs.size(expr), atom)
        });
        let Some(atom) = latest.filter(|_| best < goal && search.steps > 0) else { return best };
        search.steps -= 1;
        let coefficient = sum.coefficient(atom);

        let (mut rest, mut facts) = (Linear::default(), SmallVec::new());
        self.bounds_on(atom, coefficient > 0, chain, search, &mut facts);
        for &(ref fact, chain) in &facts {
            // Scaled so that the atom cancels: `scale * sum >= scale * sum - weight * fact`.
            let (scale, weight) =
                (fact.coefficient(atom).unsigned_abs(), coefficient.unsigned_abs());
            let common = if scale == 1 { 1 } else { bits::gcd(scale, weight) };
            let (Ok(scale), Ok(weight)) =
                (i128::try_from(scale / common), i128::try_from(weight / common))
            else {
                continue;
            };
            if rest.set((scale, sum), (-weight, fact)).is_none() {
                continue;
            }
            // Sums are integers: `scale * sum > scale * (goal - 1)` gives `sum >= goal`, and
            // for the same reason the bound that comes back is rounded up.
            let found = self.eliminate(
                &rest,
                goal.saturating_sub(1).saturating_mul(scale).saturating_add(1),
                chain,
                search,
            );
            if found != i128::MIN {
                best = best.max(found.div_euclid(scale) + i128::from(found.rem_euclid(scale) != 0));
            }
            if best >= goal {
                return best;
            }
        }
        for cases in &self.cases_of(atom, coefficient > 0, chain, search) {
            let chain = Chain { turned: Some(self.atoms[atom].expr), ..chain };
            // Which case applies is unknown, so only the worst of them counts.
            let mut worst = i128::MAX;
            let useless = if search.is_all_or_nothing { goal - 1 } else { best };
            for case in cases {
                let replaced = rest.set((1, sum), (-coefficient, &Linear::atom(atom)));
                worst = worst.min(match replaced.and_then(|()| rest.add(coefficient, case)) {
                    Some(()) if worst > useless => self.eliminate(&rest, goal, chain, search),
                    _ => i128::MIN,
                });
            }
            best = best.max(worst);
            if best >= goal {
                break;
            }
        }
        best
    }

    /// The facts that bound an atom from below, or from above.
    fn bounds_on(
        &mut self,
        atom: Atom,
        below: bool,
        chain: Chain,
        search: &Search,
        bounds: &mut SmallVec<[(Linear, Chain); 2]>,
    ) {
        let helps = |fact: &Linear| fact.coefficient(atom).signum() == if below { 1 } else { -1 };
        if chain.facts.count_ones() < MAX_CHAIN {
            for (bit, &index) in
                search.facts.iter().enumerate().filter(|(bit, _)| chain.facts >> bit & 1 == 0)
            {
                let facts = self.guards[index].gaps.iter().flatten().filter(|fact| helps(fact));
                bounds.extend(
                    facts.map(|fact| {
                        (fact.clone(), Chain { facts: chain.facts | 1 << bit, ..chain })
                    }),
                );
            }
        }
        bounds.extend(
            self.atoms[atom]
                .facts
                .iter()
                .filter(|fact| helps(fact))
                .map(|fact| (fact.clone(), chain)),
        );
        bounds.extend(
            self.definition(atom, below, search.context)
                .into_iter()
                .flatten()
                .map(|fact| (fact, chain)),
        );
    }

    /// The bounds that an operator puts on its result.
    fn definition(
        &mut self,
        atom: Atom,
        below: bool,
        context: Context,
    ) -> SmallVec<[Option<Linear>; 2]> {
        let (own, sign) = (Linear::atom(atom), self.atoms[atom].sign);
        let mut bounds = SmallVec::new();
        match self.exprs.kind(self.atoms[atom].expr).clone() {
            Kind::Extreme(extreme, list)
                if extreme.sign() == sign && below == matches!(extreme, Extreme::Max(_)) =>
            {
                for &operand in list.iter() {
                    let excess = own.clone().plus(-1, &self.lift(operand, sign, context));
                    bounds
                        .push(excess.and_then(|excess| excess.scaled(if below { 1 } else { -1 })));
                }
            }
            Kind::Div(dividend, divisor) if sign == Sign::Unsigned => {
                // For `q = x / c`, the remainder `x - c * q` is between 0 and `c - 1`. Any
                // other divisor is at least 1, which gives only `q <= x`.
                let by = self.exprs.as_constant(divisor).and_then(|by| i128::try_from(by).ok());
                let remainder = self.lift(dividend, sign, context).plus(-by.unwrap_or(1), &own);
                bounds.push(if below {
                    by.and_then(|by| Linear::constant(by - 1).plus(-1, &remainder?))
                } else {
                    remainder
                });
            }
            Kind::Rem(dividend, divisor) if sign == Sign::Unsigned && !below => {
                bounds.extend(
                    [dividend, divisor]
                        .map(|operand| self.lift(operand, sign, context).plus(-1, &own)),
                );
            }
            _ => {}
        }
        bounds
    }

    /// Lists of sums, in each of which one sum always bounds the atom.
    fn cases_of(
        &mut self,
        atom: Atom,
        below: bool,
        chain: Chain,
        search: &mut Search,
    ) -> SmallVec<[Cases; 2]> {
        let (expr, sign, range) =
            (self.atoms[atom].expr, self.atoms[atom].sign, self.atoms[atom].range);
        let mut lists: SmallVec<[Cases; 2]> = SmallVec::new();
        let end = if below { range.min } else { range.max };
        if end != i128::MIN && end != i128::MAX {
            lists.push([Linear::constant(end)].into_iter().collect());
        }
        let choices = match *self.exprs.kind(expr) {
            Kind::Extreme(extreme, _)
                if extreme.sign() == sign && below == matches!(extreme, Extreme::Min(_)) =>
            {
                self.exprs.operands(expr)
            }
            Kind::Select(_, if_true, if_false) => [if_true, if_false].into_iter().collect(),
            _ => SmallVec::new(),
        };
        if !choices.is_empty() {
            lists.push(
                choices.into_iter().map(|choice| self.lift(choice, sign, search.context)).collect(),
            );
        }
        // The unsigned reading is never the smaller one, and the two are equal while the sign bit
        // is clear.
        if let Some(&twin) =
            self.atom_of.get(&(expr, sign.other())).filter(|_| chain.turned != Some(expr))
            && (below == (sign == Sign::Unsigned) || self.has_clear_sign(atom, twin, search))
        {
            lists.push([Linear::atom(twin)].into_iter().collect());
        }
        lists
    }

    fn has_clear_sign(&mut self, atom: Atom, twin: Atom, search: &mut Search) -> bool {
        let expr = self.atoms[atom].expr;
        let (signed, unsigned) =
            if self.atoms[atom].sign == Sign::Signed { (atom, twin) } else { (twin, atom) };
        let chain = Chain { facts: 0, turned: Some(expr) };
        let limit = -Range::full(self.exprs.width(expr).min(126), Sign::Signed).max;
        let negated = Linear { constant: 0, terms: [(unsigned, -1)].into_iter().collect() };
        self.eliminate(&Linear::atom(signed), 0, chain, search) >= 0
            || self.eliminate(&negated, limit, chain, search) >= limit
    }
}

type Cases = SmallVec<[Linear; 1]>;
