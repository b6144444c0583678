//! The operators that are not polynomial: casts, division, extremes, selection and binomial
//! coefficients.
//!
//! As in `polynomial`, each rule is an identity. A rule that needs a fact is in `simplify`.

use std::cmp::Ordering;

use super::bits::{self, Sign};
use super::expr::{Expr, Exprs, Extreme, Kind, Operands, Test};
use super::polynomial::Terms;
use crate::ir::Cond;

impl Exprs {
    /// Extends, truncates or leaves an expression.
    pub fn resize(&mut self, expr: Expr, width: u32, sign: Sign) -> Expr {
        match self.width(expr).cmp(&width) {
            Ordering::Equal => expr,
            Ordering::Less => self.extend(expr, width, sign),
            Ordering::Greater => self.truncate(expr, width),
        }
    }

    fn extend(&mut self, expr: Expr, width: u32, sign: Sign) -> Expr {
        match *self.kind(expr) {
            Kind::Const(constant) if sign == Sign::Unsigned => self.constant(width, constant),
            Kind::Const(constant) => {
                self.constant(width, bits::signed(self.width(expr), constant) as u128)
            }
            // After a zero extension the top bit is clear, so either extension adds more zeros.
            Kind::Extend(first, inner) if first == sign || first == Sign::Unsigned => {
                self.extend(inner, width, first)
            }
            _ => self.intern(Kind::Extend(sign, expr), width),
        }
    }

    fn truncate(&mut self, expr: Expr, width: u32) -> Expr {
        let mut operands = self.operands(expr);
        // The low bits of a sum or a product depend on the low bits of its operands alone.
        if matches!(self.kind(expr), Kind::Sum(..) | Kind::Product(_) | Kind::Rec(..)) {
            operands.iter_mut().for_each(|operand| *operand = self.truncate(*operand, width));
        }
        match self.kind(expr).clone() {
            Kind::Const(constant) => self.constant(width, constant),
            Kind::Extend(sign, inner) => self.resize(inner, width, sign),
            Kind::Trunc(inner) => self.truncate(inner, width),
            Kind::Choose(n, k) => self.choose(n, k, width),
            Kind::Select(test, if_true, if_false) => {
                let (if_true, if_false) =
                    (self.truncate(if_true, width), self.truncate(if_false, width));
                self.select(test, if_true, if_false)
            }
            Kind::Sum(constant, terms) => self.sum(
                width,
                constant,
                operands.into_iter().zip(terms.iter().map(|&(_, scale)| scale)),
            ),
            Kind::Product(_) | Kind::Rec(..) => self.rebuild(expr, &operands),
            _ => self.intern(Kind::Trunc(expr), width),
        }
    }

    /// The low bits of an expression, at its own width.
    pub fn low_bits(&mut self, expr: Expr, count: u32) -> Expr {
        if count == 0 {
            return self.like(expr, 0);
        }
        let low = self.resize(expr, count, Sign::Unsigned);
        self.resize(low, self.width(expr), Sign::Unsigned)
    }

    pub fn div(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let width = self.width(dividend);
        match (self.as_constant(dividend), self.as_constant(divisor)) {
            (Some(0), _) | (_, Some(0 | 1)) => dividend,
            (Some(left), Some(right)) => self.constant(width, left / right),
            _ => self.intern(Kind::Div(dividend, divisor), width),
        }
    }

    pub fn rem(&mut self, dividend: Expr, divisor: Expr) -> Expr {
        let width = self.width(dividend);
        match (self.as_constant(dividend), self.as_constant(divisor)) {
            (Some(0), _) | (_, Some(0)) => self.constant(width, 0),
            (Some(left), Some(right)) => self.constant(width, left % right),
            (_, Some(power)) if power.is_power_of_two() => {
                self.low_bits(dividend, power.trailing_zeros())
            }
            _ => self.intern(Kind::Rem(dividend, divisor), width),
        }
    }

    pub fn extreme(&mut self, extreme: Extreme, operands: &[Expr]) -> Expr {
        let width = self.width(operands[0]);
        let (smallest, largest) = (extreme.sign().smallest(width), extreme.sign().largest(width));
        let (neutral, absorbing) = match extreme {
            Extreme::Min(_) => (largest, smallest),
            Extreme::Max(_) => (smallest, largest),
        };
        let mut list = Operands::new();
        for &operand in operands {
            match self.kind(operand) {
                Kind::Extreme(inner, nested) if *inner == extreme => list.extend_from_slice(nested),
                _ => list.push(operand),
            }
        }
        let constants = list.iter().filter_map(|&operand| self.as_constant(operand));
        let constant = constants.fold(neutral, |a, b| {
            if bits::compare(extreme.prefers_left(), width, a, b) { a } else { b }
        });
        list.retain(|operand| constant != absorbing && self.as_constant(*operand).is_none());
        list.sort_unstable();
        list.dedup();
        if constant != neutral || list.is_empty() {
            list.push(self.constant(width, constant));
        }
        match *list {
            [only] => only,
            _ => self.intern(Kind::Extreme(extreme, list[..].into()), width),
        }
    }

    /// The outcome of a test of constants, or of an expression against itself.
    pub fn decide(&self, test: Test) -> Option<bool> {
        let (left, right) = match test.left == test.right {
            true => (0, 0),
            false => (self.as_constant(test.left)?, self.as_constant(test.right)?),
        };
        Some(bits::compare(test.cond, self.width(test.left), left, right))
    }

    pub fn select(&mut self, test: Test, if_true: Expr, if_false: Expr) -> Expr {
        if let Some(holds) = self.decide(test).or((if_true == if_false).then_some(true)) {
            return if holds { if_true } else { if_false };
        }
        let test = test.ascending();
        if (if_true, if_false) == (test.left, test.right)
            || (if_false, if_true) == (test.left, test.right)
        {
            return match test.cond {
                Cond::Eq => if_false,
                Cond::Ne => if_true,
                _ if if_true == test.left => {
                    self.extreme(Extreme::Min(test.sign()), &[if_true, if_false])
                }
                _ => self.extreme(Extreme::Max(test.sign()), &[if_true, if_false]),
            };
        }
        if let Some(recurrence) = self.select_recurrences(test, if_true, if_false) {
            return recurrence;
        }
        // What both sides add is added outside, so that `if (c) sum += x` shows `sum` with a step.
        let width = self.width(if_true);
        let of_false = self.terms(if_false).1;
        let shared: Terms =
            self.terms(if_true).1.into_iter().filter(|term| of_false.contains(term)).collect();
        let shared = self.sum(width, 0, shared);
        let (if_true, if_false) = (self.sub(if_true, shared), self.sub(if_false, shared));
        let choice = self.intern(Kind::Select(test, if_true, if_false), width);
        self.add(shared, choice)
    }

    /// A choice that is made before a loop is made for each operand.
    fn select_recurrences(&mut self, test: Test, if_true: Expr, if_false: Expr) -> Option<Expr> {
        let is_made_before =
            |&id: &_| self.exists_before(test.left, id) && self.exists_before(test.right, id);
        let id = self.innermost_loop([if_true, if_false]).filter(is_made_before)?;
        let arms = [self.as_polynomial(if_true, id)?, self.as_polynomial(if_false, id)?];
        let zero = self.like(if_true, 0);
        let choose = |index: usize| {
            let [if_true, if_false] =
                arms.each_ref().map(|arm| arm.get(index).copied().unwrap_or(zero));
            self.select(test, if_true, if_false)
        };
        let operands: Operands = (0..arms[0].len().max(arms[1].len())).map(choose).collect();
        Some(self.rec(id, &operands))
    }

    /// The low `width` bits of the binomial coefficient of the unsigned number `n`.
    pub fn choose(&mut self, n: Expr, k: u32, width: u32) -> Expr {
        match (self.kind(n), k) {
            (_, 0) => self.constant(width, 1),
            (_, 1) => self.resize(n, width, Sign::Unsigned),
            (&Kind::Const(n), _) => self.constant(width, bits::choose(n, k)),
            (&Kind::Extend(Sign::Unsigned, narrow), _) => self.choose(narrow, k, width),
            _ => self.intern(Kind::Choose(n, k), width),
        }
    }
}
