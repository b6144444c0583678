//! Solves a header's parameters for their recurrences, and puts those into symbolic expressions.
//!
//! ```text
//! for (i = 0, s = 0; ; s += i, i++)    =>    i = {0, +, 1}    s = {0, +, 0, +, 1}
//! ```

use super::bits::{self, Sign};
use super::expr::{Expr, Kind, Operands};
use super::{MAX_SIZE, Scev};
use crate::analysis::Loop;
use crate::ir::{Block, Value};

/// The most operands of a recurrence, and so one more than its degree.
const MAX_OPERANDS: usize = 10;

/// A place in a loop, at which its parameters are replaced.
#[derive(Clone, Copy)]
struct Viewpoint {
    id: Loop,
    /// The block whose facts may be used.
    block: Option<Block>,
}

impl Scev<'_> {
    /// An integer value as recurrences of all the loops around its definition.
    pub fn evolution(&mut self, value: Value) -> Expr {
        let expr = self.symbolic(value);
        self.placement[value].expand().map_or(expr, |block| self.evolution_at(expr, block))
    }

    /// A symbolic expression as recurrences of all the loops around a block, with the help of that
    /// block's facts.
    pub fn evolution_at(&mut self, expr: Expr, block: Block) -> Expr {
        let loops = self.loops;
        loops.enclosing(block).fold(expr, |expr, id| self.evolution_in(expr, id, block))
    }

    /// The same for one loop. The parameters of the loops around it stay unknowns.
    pub fn evolution_in(&mut self, expr: Expr, id: Loop, block: Block) -> Expr {
        let resolved = self.resolve(expr, Viewpoint { id, block: Some(block) });
        if self.exprs.size(resolved) <= 4 * MAX_SIZE { resolved } else { expr }
    }

    /// The same again, but with no fact, so that extensions stay as they are.
    pub(super) fn plain_evolution_in(&mut self, expr: Expr, id: Loop) -> Expr {
        self.resolve(expr, Viewpoint { id, block: None })
    }

    /// The value with which a parameter of the header enters the loop, and the one that the
    /// backedge gives it.
    pub(super) fn start_and_next(&mut self, param: Value, id: Loop) -> Option<(Expr, Expr)> {
        let mut ends = [None, None];
        for incoming in self.incoming(param) {
            let is_backedge = self.loops.contains(id, incoming.from);
            let seen_from = if is_backedge { incoming.from } else { self.loops[id].header };
            let expr = self.symbolic_at(incoming.value, seen_from);
            if *ends[usize::from(is_backedge)].get_or_insert(expr) != expr {
                return None;
            }
        }
        Some((ends[0].filter(|&start| self.exprs.exists_before(start, id))?, ends[1]?))
    }

    /// The start and step of a parameter that gains the same amount on every trip.
    pub fn affine_param(&mut self, param: Value, id: Loop) -> Option<(Expr, Expr)> {
        let (start, next) = self.start_and_next(param, id)?;
        let own = self.unknown(param);
        let step = self.exprs.sub(next, own);
        self.exprs.exists_before(step, id).then_some((start, step))
    }

    /// Whether an integer parameter of the header is a counter that never wraps, read with this
    /// sign.
    pub fn never_wraps(&mut self, param: Value, sign: Sign) -> bool {
        let own = self.unknown(param);
        let atom = self.atom(own, sign);
        self.atoms[atom].stride.is_some()
    }

    pub(super) fn recurrence(&mut self, param: Value, id: Loop) -> Option<Expr> {
        if let Some(&known) = self.recurrences.get(&param) {
            return known;
        }
        // Parameters may feed each other in a circle. One that meets itself on the way stays an
        // unknown, which is always true.
        self.recurrences.insert(param, None);
        let solved = self.nested(|scev| scev.solve(param, id));
        self.recurrences.insert(param, solved);
        solved
    }

    fn solve(&mut self, param: Value, id: Loop) -> Option<Expr> {
        let (start, next) = self.start_and_next(param, id)?;
        let own = self.unknown(param);
        let step = self.exprs.sub(next, own);
        // `s += e`, with no `s` in `e`: `s` is its start plus the sum of `e` over the trips so far.
        if !self.exprs.any(step, &mut |part| part == own) {
            let step = self.on_backedge(step, id)?;
            return self.accumulate(start, step, id);
        }
        // A counter that is masked on every trip is a narrower one, extended.
        if let Kind::Extend(sign, narrow) = *self.exprs.kind(next) {
            let (width, wide) = (self.exprs.width(narrow), self.exprs.width(next));
            let [own_low, start_low] =
                [own, start].map(|expr| self.exprs.resize(expr, width, sign));
            let step = self.exprs.sub(narrow, own_low);
            // `i = (u8)(i + 3)` is `(u32){start, +, 3}` at 8 bits, if the start fits those too.
            if self.exprs.exists_before(step, id)
                && self.exprs.resize(start_low, wide, sign) == start
            {
                let counter = self.exprs.rec(id, &[start_low, step]);
                return Some(self.exprs.resize(counter, wide, sign));
            }
        }
        // A copy of a counter that is one trip behind it.
        let next = self.plain_evolution_in(next, id);
        let (second, step) = self.exprs.as_affine(next, id)?;
        (self.exprs.sub(second, step) == start).then(|| self.exprs.rec(id, &[start, step]))
    }

    /// The evolution of an expression over the trips that take the backedge, if only the header
    /// makes it vary.
    pub(super) fn on_backedge(&mut self, expr: Expr, id: Loop) -> Option<Expr> {
        if !self.varies_by_header_alone(expr, id) {
            return None;
        }
        // Facts cost proofs, so they are tried only if the plain form is no polynomial.
        let plain = self.plain_evolution_in(expr, id);
        match self.loops[id].latches[..] {
            [latch] if self.exprs.as_polynomial(plain, id).is_none() => {
                let context = self.at_start(latch);
                let simpler = self.simplify(expr, context);
                Some(self.evolution_in(simpler, id, latch))
            }
            _ => Some(plain),
        }
    }

    pub(super) fn varies_by_header_alone(&self, expr: Expr, id: Loop) -> bool {
        !self.exprs.any(expr, &mut |part| {
            matches!(self.exprs.kind(part), Kind::Unknown(_))
                && !self.exprs.exists_before(part, id)
                && self.as_header_param(part).is_none_or(|(_, of)| of != id)
        })
    }

    /// The recurrence that adds up a polynomial step.
    pub(super) fn accumulate(&mut self, start: Expr, step: Expr, id: Loop) -> Option<Expr> {
        let mut operands =
            self.exprs.as_polynomial(step, id).filter(|operands| operands.len() < MAX_OPERANDS)?;
        operands.insert(0, start);
        Some(self.exprs.rec(id, &operands)).filter(|&sum| self.exprs.size(sum) <= 4 * MAX_SIZE)
    }

    fn resolve(&mut self, expr: Expr, from: Viewpoint) -> Expr {
        if self.exprs.exists_before(expr, from.id) {
            return expr;
        }
        let special = match (self.exprs.kind(expr), from.block) {
            (Kind::Unknown(_), _) => match self.as_header_param(expr) {
                Some((param, id)) if id == from.id => self.recurrence(param, id),
                _ => None,
            },
            (&Kind::Extend(sign, narrow), Some(block)) => {
                self.resolve_extension(narrow, sign, self.exprs.width(expr), from.id, block)
            }
            (&Kind::Choose(n, k), Some(block)) => {
                self.resolve_binomial(n, k, self.exprs.width(expr), from.id, block)
            }
            _ => None,
        };
        special.unwrap_or_else(|| {
            let operands: Operands =
                self.exprs.operands(expr).into_iter().map(|e| self.resolve(e, from)).collect();
            let is_too_big =
                operands.iter().any(|&operand| self.exprs.size(operand) > 4 * MAX_SIZE);
            if is_too_big { expr } else { self.exprs.rebuild(expr, &operands) }
        })
    }

    /// Moves an extension inwards, through sums that do not wrap here, to counters that never do.
    fn resolve_extension(
        &mut self,
        narrow: Expr,
        sign: Sign,
        width: u32,
        id: Loop,
        block: Block,
    ) -> Option<Expr> {
        if !self.varies_by_header_alone(narrow, id) {
            return None;
        }
        let context = self.at_start(block);
        // `(s64)(2 * i + 1)` is `2 * (s64)i + 1` only where the narrow sum does not wrap, which is
        // what lifting proves. Each term is then extended by itself.
        let lifted = self.lift(narrow, sign, context);
        let mut wide = self.exprs.constant(width, lifted.constant as u128);
        for &(atom, coefficient) in &lifted.terms {
            let (expr, sign) = (self.atoms[atom].expr, self.atoms[atom].sign);
            let term = match (self.as_header_param(expr), self.atoms[atom].stride) {
                _ if self.exprs.exists_before(expr, id) => self.exprs.resize(expr, width, sign),
                (Some((param, _)), Some(stride)) => {
                    let (start, _) = self.affine_param(param, id)?;
                    let size = self.exprs.resize(stride.size, width, Sign::Unsigned);
                    let step = if stride.descends { self.exprs.negate(size) } else { size };
                    let start = self.exprs.resize(start, width, sign);
                    self.exprs.rec(id, &[start, step])
                }
                _ if self.is_exact_product(expr, sign) => {
                    let mut factors = self.exprs.operands(expr).into_iter();
                    factors.try_fold(self.exprs.constant(width, 1), |product, factor| {
                        let factor = self.resolve_extension(factor, sign, width, id, block)?;
                        Some(self.exprs.mul(product, factor))
                    })?
                }
                _ => return None,
            };
            wide = self.exprs.sum(width, 0, [(wide, 1), (term, coefficient as u128)]);
        }
        Some(wide)
    }

    /// By Vandermonde's identity, choose(a + s * t, k) is the sum of choose(a, k - j) * choose(s *
    /// t, j).
    fn resolve_binomial(
        &mut self,
        n: Expr,
        k: u32,
        width: u32,
        id: Loop,
        block: Block,
    ) -> Option<Expr> {
        // `a` is the value on the first trip, so the block must run on that trip too.
        let on_every_trip =
            self.loops[id].latches.iter().all(|&latch| self.dominators.dominates(block, latch));
        if !on_every_trip || self.exprs.width(n) > 64 {
            return None;
        }
        let exact = self.resolve_extension(n, Sign::Unsigned, 128, id, block)?;
        let (start, step) = self.exprs.as_affine(exact, id)?;
        let step =
            self.exprs.as_signed(step).filter(|step| step.unsigned_abs() <= u64::MAX.into())?;
        let start = self.exprs.resize(start, self.exprs.width(n), Sign::Unsigned);
        let mut total = self.exprs.constant(width, 0);
        for j in 0..=k {
            // The operands of a recurrence are the forward differences of its first values.
            let mut differences: Vec<u128> =
                (0..=j).map(|t| bits::choose_signed(step * i128::from(t), j)).collect();
            for order in 1..differences.len() {
                for at in (order..differences.len()).rev() {
                    differences[at] = differences[at].wrapping_sub(differences[at - 1]);
                }
            }
            let operands: Operands =
                differences.into_iter().map(|d| self.exprs.constant(width, d)).collect();
            let (varying, fixed) =
                (self.exprs.rec(id, &operands), self.exprs.choose(start, k - j, width));
            let term = self.exprs.mul(varying, fixed);
            total = self.exprs.add(total, term);
        }
        Some(total)
    }
}
