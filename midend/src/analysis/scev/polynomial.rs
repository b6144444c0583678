//! Sums, products and recurrences in canonical form.
//!
//! Products are multiplied out, like terms are merged, and whatever exists before a loop joins that
//! loop's recurrence. Every rule here is an identity of wrapping arithmetic, and needs no fact.
//!
//! ```text
//! x + 2 * {a, +, b}    =>    {x + 2 * a, +, 2 * b}
//! ```

use smallvec::SmallVec;

use super::bits;
use super::expr::{Expr, Exprs, Kind, Operands};
use crate::analysis::Loop;

/// A product with more terms than this is not multiplied out.
const MAX_TERMS: usize = 32;
/// The most operands of a recurrence that a product may make.
const MAX_OPERANDS: usize = 9;

pub type Terms = SmallVec<[(Expr, u128); 4]>;

impl Exprs {
    pub fn add(&mut self, left: Expr, right: Expr) -> Expr {
        self.sum(self.width(left), 0, [(left, 1), (right, 1)])
    }

    pub fn sub(&mut self, left: Expr, right: Expr) -> Expr {
        self.sum(self.width(left), 0, [(left, 1), (right, u128::MAX)])
    }

    pub fn offset(&mut self, expr: Expr, by: i128) -> Expr {
        self.sum(self.width(expr), by as u128, [(expr, 1)])
    }

    pub fn scale(&mut self, expr: Expr, by: u128) -> Expr {
        self.sum(self.width(expr), 0, [(expr, by)])
    }

    pub fn negate(&mut self, expr: Expr) -> Expr {
        self.scale(expr, u128::MAX)
    }

    /// Any expression as a constant plus terms.
    pub fn terms(&self, expr: Expr) -> (u128, Terms) {
        match self.kind(expr) {
            &Kind::Const(constant) => (constant, Terms::new()),
            Kind::Sum(constant, terms) => (*constant, Terms::from_slice(terms)),
            _ => (0, Terms::from_slice(&[(expr, 1)])),
        }
    }

    pub fn sum(
        &mut self,
        width: u32,
        mut constant: u128,
        addends: impl IntoIterator<Item = (Expr, u128)>,
    ) -> Expr {
        let mut terms = Terms::new();
        for (addend, scale) in addends {
            debug_assert_eq!(self.width(addend), width);
            let (offset, inner) = self.terms(addend);
            constant = constant.wrapping_add(offset.wrapping_mul(scale));
            terms.extend(
                inner
                    .into_iter()
                    .map(|(term, coefficient)| (term, coefficient.wrapping_mul(scale))),
            );
        }
        terms.sort_unstable_by_key(|&(term, _)| term);
        terms.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if same { later.1 } else { 0 });
            same
        });
        terms.retain(|(_, coefficient)| {
            *coefficient &= bits::mask(width);
            *coefficient != 0
        });
        match self.innermost_loop(terms.iter().map(|&(term, _)| term)) {
            Some(id) => self.sum_with_recurrences(id, width, constant, terms),
            None => self.finish_sum(width, constant, &terms),
        }
    }

    fn finish_sum(&mut self, width: u32, constant: u128, terms: &[(Expr, u128)]) -> Expr {
        match (constant & bits::mask(width), terms) {
            (constant, []) => self.constant(width, constant),
            (0, &[(term, 1)]) => term,
            (constant, _) => self.intern(Kind::Sum(constant, terms.into()), width),
        }
    }

    pub(super) fn innermost_loop(&self, exprs: impl IntoIterator<Item = Expr>) -> Option<Loop> {
        let loops = exprs.into_iter().filter_map(|expr| match *self.kind(expr) {
            Kind::Rec(id, _) => Some(id),
            _ => None,
        });
        loops.max_by_key(|&id| self.header_ranks[id])
    }

    fn sum_with_recurrences(&mut self, id: Loop, width: u32, constant: u128, terms: Terms) -> Expr {
        // Recurrences of one loop add operand by operand. A term that the loop computes in some
        // other way cannot join them, and stays outside.
        let mut columns: SmallVec<[Terms; 2]> = SmallVec::new();
        let mut later = Terms::new();
        for (term, coefficient) in terms {
            let Some(operands) = self.as_polynomial(term, id) else {
                later.push((term, coefficient));
                continue;
            };
            columns.resize(columns.len().max(operands.len()), Terms::new());
            for (column, operand) in columns.iter_mut().zip(operands) {
                column.push((operand, coefficient));
            }
        }
        let constants = std::iter::once(constant).chain(std::iter::repeat(0));
        let operands: Operands = columns
            .into_iter()
            .zip(constants)
            .map(|(column, constant)| self.sum(width, constant, column))
            .collect();
        let recurrence = self.rec(id, &operands);
        // The steps may have cancelled, and left something that belongs to a loop further out.
        if self.exists_before(recurrence, id) {
            later.push((recurrence, 1));
            return self.sum(width, 0, later);
        }
        later.insert(later.partition_point(|&(term, _)| term < recurrence), (recurrence, 1));
        self.finish_sum(width, 0, &later)
    }

    /// The operands of a recurrence of the loop; a value that exists before the loop is one of
    /// degree zero.
    pub fn as_polynomial(&self, expr: Expr, id: Loop) -> Option<Operands> {
        match self.kind(expr) {
            Kind::Rec(of, operands) if *of == id => Some(Operands::from_slice(operands)),
            _ => self.exists_before(expr, id).then(|| Operands::from_slice(&[expr])),
        }
    }

    /// The operands must exist before the loop.
    pub fn rec(&mut self, id: Loop, mut operands: &[Expr]) -> Expr {
        debug_assert!(operands.iter().all(|&operand| self.exists_before(operand, id)));
        while let [rest @ .., last] = operands
            && !rest.is_empty()
            && self.as_constant(*last) == Some(0)
        {
            operands = rest;
        }
        match *operands {
            [start] => start,
            _ => self.intern(Kind::Rec(id, operands.into()), self.width(operands[0])),
        }
    }

    pub fn mul(&mut self, left: Expr, right: Expr) -> Expr {
        match (self.as_constant(left), self.as_constant(right)) {
            (Some(constant), _) => return self.scale(right, constant),
            (_, Some(constant)) => return self.scale(left, constant),
            _ => {}
        }
        let ((left_constant, left_terms), (right_constant, right_terms)) =
            (self.terms(left), self.terms(right));
        if left_terms.len() * right_terms.len() > MAX_TERMS {
            return self.monomial(left, right);
        }
        let mut addends = Terms::from_slice(&[(right, left_constant)]);
        for &(a, a_scale) in &left_terms {
            addends.push((a, a_scale.wrapping_mul(right_constant)));
            for &(b, b_scale) in &right_terms {
                let product = self.mul_recurrences(a, b).unwrap_or_else(|| self.monomial(a, b));
                addends.push((product, a_scale.wrapping_mul(b_scale)));
            }
        }
        self.sum(self.width(left), 0, addends)
    }

    fn monomial(&mut self, left: Expr, right: Expr) -> Expr {
        let mut factors = Operands::new();
        for side in [left, right] {
            match self.kind(side) {
                Kind::Product(inner) => factors.extend_from_slice(inner),
                _ => factors.push(side),
            }
        }
        factors.sort_unstable();
        self.intern(Kind::Product(factors[..].into()), self.width(left))
    }

    fn mul_recurrences(&mut self, left: Expr, right: Expr) -> Option<Expr> {
        let id = self.innermost_loop([left, right])?;
        let (left, right) = (self.as_polynomial(left, id)?, self.as_polynomial(right, id)?);
        let length = Some(left.len() + right.len() - 1).filter(|&length| length <= MAX_OPERANDS)?;
        // choose(k, i) * choose(k, j) is the sum, over n, of choose(k, n) * choose(n, i) *
        // choose(i, n - j).
        let mut columns = vec![Terms::new(); length];
        for (i, &a) in (0..).zip(&left) {
            for (j, &b) in (0..).zip(&right) {
                let product = self.mul(a, b);
                for n in u32::max(i, j)..=i + j {
                    columns[n as usize]
                        .push((product, bits::choose(n.into(), i) * bits::choose(i.into(), n - j)));
                }
            }
        }
        let width = self.width(left[0]);
        let operands: Operands =
            columns.into_iter().map(|column| self.sum(width, 0, column)).collect();
        Some(self.rec(id, &operands))
    }

    /// The value of a recurrence's operands after `count` backedges. The count is unsigned, and of
    /// any width.
    pub fn evaluate(&mut self, operands: &[Expr], count: Expr) -> Expr {
        let width = self.width(operands[0]);
        let mut addends = Terms::new();
        for (k, &operand) in (0..).zip(operands) {
            let coefficient = self.choose(count, k, width);
            addends.push((self.mul(operand, coefficient), 1));
        }
        self.sum(width, 0, addends)
    }

    /// How many of the low bits are always zero.
    pub fn trailing_zeros(&self, expr: Expr) -> u32 {
        let least = |list: &[Expr]| {
            list.iter().map(|&operand| self.trailing_zeros(operand)).min().unwrap_or(0)
        };
        let zeros = match self.kind(expr) {
            Kind::Const(constant) => constant.trailing_zeros(),
            Kind::Sum(constant, terms) => {
                let of_terms = terms
                    .iter()
                    .map(|&(term, scale)| self.trailing_zeros(term) + scale.trailing_zeros());
                of_terms.fold(constant.trailing_zeros(), u32::min)
            }
            Kind::Product(factors) => {
                factors.iter().map(|&factor| self.trailing_zeros(factor)).sum()
            }
            &Kind::Extend(_, operand) | &Kind::Trunc(operand) => self.trailing_zeros(operand),
            Kind::Extreme(_, list) | Kind::Rec(_, list) => least(list),
            &Kind::Select(_, if_true, if_false) => least(&[if_true, if_false]),
            Kind::Unknown(_) | Kind::Div(..) | Kind::Rem(..) | Kind::Choose(..) => 0,
        };
        zeros.min(self.width(expr))
    }
}
