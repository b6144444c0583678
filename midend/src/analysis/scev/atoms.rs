//! What is known of an atom wherever it exists: a range, and for a loop's counter the ends between
//! which it runs.

use smallvec::SmallVec;

use super::bits::{Range, Sign};
use super::expr::{Expr, Extreme, Kind};
use super::linear::{Atom, Linear};
use super::{Context, Scev};
use crate::analysis::Loop;
use crate::analysis::guards::sole_entry;
use crate::ir::{BinaryOp, Op, UnaryOp, Value};

pub(super) struct AtomData {
    pub expr: Expr,
    pub sign: Sign,
    pub range: Range,
    /// Sums that are not negative.
    pub facts: SmallVec<[Linear; 2]>,
    /// Those of the expression and of the facts.
    pub unknowns: u64,
    /// For a counter that never wraps, read with this sign.
    pub stride: Option<Stride>,
}

/// A step as a direction and an unsigned size.
#[derive(Clone, Copy)]
pub(super) struct Stride {
    pub descends: bool,
    pub size: Expr,
}

impl Scev<'_> {
    pub(super) fn atom(&mut self, expr: Expr, sign: Sign) -> Atom {
        if let Some(&atom) = self.atom_of.get(&(expr, sign)) {
            return atom;
        }
        // It is entered with the full range first, so that a proof about it cannot rest on its own
        // conclusion.
        let full = Range::full(self.exprs.width(expr), sign);
        let atom = self.atoms.push(AtomData {
            expr,
            sign,
            range: full,
            facts: SmallVec::new(),
            unknowns: self.exprs.unknowns(expr),
            stride: None,
        });
        self.atom_of.insert((expr, sign), atom);
        if let Some((param, id)) = self.as_header_param(expr) {
            self.nested(|scev| scev.bound_counter(atom, param, id));
        } else if let Some(range) =
            self.nested(|scev| scev.congruent_range(expr, sign)).filter(|r| r.is_within(full))
        {
            self.atoms[atom].range = range;
        }
        atom
    }

    /// The range of a sum from the ranges of its atoms alone.
    pub(super) fn interval(&self, sum: &Linear) -> Range {
        let end = |upper: bool| {
            sum.terms.iter().try_fold(sum.constant, |total, &(atom, coefficient)| {
                let range = self.atoms[atom].range;
                let bound = if (coefficient > 0) == upper { range.max } else { range.min };
                let bound =
                    Some(bound).filter(|&bound| bound != i128::MIN && bound != i128::MAX)?;
                total.checked_add(bound.checked_mul(coefficient)?)
            })
        };
        Range { min: end(false).unwrap_or(i128::MIN), max: end(true).unwrap_or(i128::MAX) }
    }

    fn rough_range(&mut self, expr: Expr, sign: Sign) -> Range {
        let lifted = self.lift(expr, sign, Context::ANYWHERE);
        self.interval(&lifted).intersect(Range::full(self.exprs.width(expr), sign))
    }

    /// Whether the expression is a product that cannot wrap.
    pub(super) fn is_exact_product(&mut self, expr: Expr, sign: Sign) -> bool {
        let full = Range::full(self.exprs.width(expr), sign);
        matches!(self.exprs.kind(expr), Kind::Product(_))
            && self.congruent_range(expr, sign).is_some_and(|range| range.is_within(full))
    }

    /// The range of some number that has the expression's bits.
    fn congruent_range(&mut self, expr: Expr, sign: Sign) -> Option<Range> {
        match self.exprs.kind(expr).clone() {
            Kind::Unknown(value) => self.range_of_operation(value),
            Kind::Product(factors) => {
                factors.iter().map(|&factor| self.rough_range(factor, sign)).reduce(Range::times)
            }
            Kind::Select(_, a, b) => {
                Some(self.rough_range(a, sign).union(self.rough_range(b, sign)))
            }
            Kind::Extreme(extreme, list) => {
                let pick = if matches!(extreme, Extreme::Min(_)) { i128::min } else { i128::max };
                let ranges = list.iter().map(|&operand| self.rough_range(operand, extreme.sign()));
                ranges.reduce(|a, b| Range { min: pick(a.min, b.min), max: pick(a.max, b.max) })
            }
            Kind::Div(dividend, divisor) => {
                let [dividend, divisor] =
                    [dividend, divisor].map(|side| self.rough_range(side, Sign::Unsigned));
                let min = if divisor.is_bounded() { dividend.min / divisor.max.max(1) } else { 0 };
                dividend.is_bounded().then(|| Range { min, max: dividend.max / divisor.min.max(1) })
            }
            Kind::Rem(_, divisor) => {
                let divisor = self.rough_range(divisor, Sign::Unsigned);
                divisor.is_bounded().then(|| Range { min: 0, max: divisor.max.max(1) - 1 })
            }
            _ => None,
        }
    }

    /// For the operations that have no expression of their own.
    fn range_of_operation(&mut self, value: Value) -> Option<Range> {
        let function = self.function;
        let (data, block) = (&function[value], self.placement[value].expand()?);
        let width = data.ty.bits();
        let op = match data.op {
            Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount) => {
                return Some(Range { min: 0, max: width.into() });
            }
            Op::Binary(op) if width <= 64 => op,
            _ => return None,
        };
        let mut operand = |index: usize, sign| {
            // Stopping here keeps a long hash from being read to its start.
            let arg = data.args[index];
            if matches!(function[arg].op, Op::Binary(BinaryOp::Xor | BinaryOp::Or)) {
                return Range::full(width, sign);
            }
            let expr = self.symbolic_at(arg, block);
            self.rough_range(expr, sign)
        };
        let by = function.signed_constant(data.args[1]).filter(|&by| by > 0);
        Some(match op {
            BinaryOp::And => Range {
                min: 0,
                max: operand(0, Sign::Unsigned).max.min(operand(1, Sign::Unsigned).max),
            },
            BinaryOp::Or => {
                let (left, right) = (operand(0, Sign::Unsigned), operand(1, Sign::Unsigned));
                let all_ones =
                    (left.max.max(right.max) as u128 + 1).next_power_of_two() as i128 - 1;
                Range { min: left.min.max(right.min), max: all_ones }
            }
            BinaryOp::LShr => Range { min: 0, max: operand(0, Sign::Unsigned).max },
            BinaryOp::Shl if function.constant(data.args[0]) == Some(1) => Range {
                min: 1,
                max: 1 << operand(1, Sign::Unsigned).max.min(i128::from(width) - 1),
            },
            BinaryOp::AShr => {
                let (count, range) = (by? % i128::from(width), operand(0, Sign::Signed));
                Range { min: range.min >> count, max: range.max >> count }
            }
            BinaryOp::SDiv => {
                let range = operand(0, Sign::Signed);
                Range { min: range.min / by?, max: range.max / by? }
            }
            BinaryOp::SRem => Range {
                min: if operand(0, Sign::Signed).min < 0 { 1 - by? } else { 0 },
                max: by? - 1,
            },
            _ => return None,
        })
    }

    pub(super) fn stride(&mut self, step: Expr) -> Stride {
        let (constant, terms) = self.exprs.terms(step);
        let leading = terms.first().map_or(constant, |&(_, coefficient)| coefficient);
        let descends = super::bits::signed(self.exprs.width(step), leading) < 0;
        Stride { descends, size: if descends { self.exprs.negate(step) } else { step } }
    }

    /// Proves that a counter never wraps, by its loop's counts or by induction, and records its
    /// ends.
    fn bound_counter(&mut self, atom: Atom, param: Value, id: Loop) -> Option<()> {
        let (start, step) = self.affine_param(param, id)?;
        let AtomData { sign, range: full, .. } = self.atoms[atom];
        let entry = self.at_start(self.loops[id].header);
        let stride = self.stride(step);
        // Turned so that the counter climbs.
        let direction = if stride.descends { -1 } else { 1 };
        let limit = Some(full)
            .filter(|full| full.is_bounded())
            .map(|r| if stride.descends { -r.min } else { r.max })?;
        let counter = Linear::atom(atom).scaled(direction)?;
        let first = self.lift(start, sign, entry).scaled(direction)?;
        let size = self.lift(stride.size, Sign::Unsigned, entry);

        // By count: the counter gets no further than `first + count * size`.
        let mut lasts: SmallVec<[Linear; 2]> = SmallVec::new();
        if size.terms.is_empty() {
            for count in self.certain_counts(id) {
                lasts.extend(
                    first.clone().plus(size.constant, &self.lift(count, Sign::Unsigned, entry)),
                );
            }
        }
        if !lasts.iter().any(|last| self.is_at_most(last, limit, entry)) {
            // By induction: if each step that is taken fits, none wraps.
            let backedge = self.on_backedge_uncached(id);
            let next = counter.clone().plus(1, &size)?;
            if !self.is_at_most(&next, limit, backedge) {
                return None;
            }
        }

        let low = self.interval(&first).min.max(-i128::MAX);
        let high = lasts.iter().map(|last| self.interval(last).max).fold(limit, i128::min);
        let range = if stride.descends {
            Range { min: -high, max: -low }
        } else {
            Range { min: low, max: high }
        };
        let above_first = counter.clone().plus(-1, &first);
        let ends = lasts.iter().chain([&first]).flat_map(|end| &end.terms);
        let unknowns = ends.fold(0, |all, &(other, _)| all | self.atoms[other].unknowns);
        let data = &mut self.atoms[atom];
        data.unknowns |= unknowns;
        data.facts = lasts
            .into_iter()
            .map(|last| last.plus(-1, &counter))
            .chain([above_first])
            .flatten()
            .collect();
        data.range = full.intersect(range);
        data.stride = Some(stride);
        Some(())
    }

    /// What holds whenever the backedge is taken. It is built apart from the blocks' contexts,
    /// which would otherwise keep what little is known of a counter while its proof is under way.
    fn on_backedge_uncached(&mut self, id: Loop) -> Context {
        let header = self.loops[id].header;
        let mut context = self.at_start(header);
        let [latch] = self.loops[id].latches[..] else { return context };
        let mut path: SmallVec<[_; 8]> =
            self.dominators.ancestors(latch).take_while(|&b| b != header).collect();
        while let Some(block) = path.pop() {
            if let Some(from) = sole_entry(self.cfg, self.dominators, block)
                .filter(|&from| self.loops.innermost(from) == Some(id))
            {
                context = self.with_branch(context, from, block);
            }
        }
        self.with_branch(context, latch, header)
    }
}
