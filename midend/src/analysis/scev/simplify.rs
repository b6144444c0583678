//! Rewrites that hold only in a context, and what the context says of divisibility.

use super::bits::{self, Sign};
use super::expr::{Expr, Extreme, Kind, Operands, Test};
use super::{Context, Scev};
use crate::ir::{BinaryOp, Cond, Op};

impl Scev<'_> {
    /// An expression that is equal wherever the context holds, without the choices that the context
    /// settles.
    pub fn simplify(&mut self, expr: Expr, context: Context) -> Expr {
        let operands: Operands =
            self.exprs.operands(expr).into_iter().map(|e| self.simplify(e, context)).collect();
        let expr = self.exprs.rebuild(expr, &operands);
        match self.exprs.kind(expr).clone() {
            Kind::Extreme(extreme, list) => self.extreme_in(extreme, &list, context),
            Kind::Select(test, if_true, if_false) => self
                .outcome(test, context)
                .map_or(expr, |holds| if holds { if_true } else { if_false }),
            _ => expr,
        }
    }

    /// An extreme without the operands that cannot win.
    pub(super) fn extreme_in(
        &mut self,
        extreme: Extreme,
        operands: &[Expr],
        context: Context,
    ) -> Expr {
        let all = self.exprs.extreme(extreme, operands);
        let mut kept = match self.exprs.kind(all) {
            Kind::Extreme(kind, list) if *kind == extreme => Operands::from_slice(list),
            _ => return all,
        };
        for index in (0..kept.len()).rev() {
            let loser = kept[index];
            let beats = |&other: &Expr| {
                other != loser
                    && self.proves(Test::new(extreme.prefers_left(), other, loser), context)
            };
            if kept.iter().any(beats) {
                kept.remove(index);
            }
        }
        self.exprs.extreme(extreme, &kept)
    }

    /// A number that always divides the expression, read as unsigned. It is zero if the expression
    /// is.
    pub fn multiple(&mut self, expr: Expr, context: Context) -> u128 {
        self.multiple_as(expr, Sign::Unsigned, context)
    }

    fn multiple_as(&mut self, expr: Expr, sign: Sign, context: Context) -> u128 {
        let lifted = self.lift(expr, sign, context);
        let is_opaque = lifted
            .as_atom()
            .is_some_and(|atom| (self.atoms[atom].expr, self.atoms[atom].sign) == (expr, sign));
        // Only a sum that was lifted is known not to wrap. Wrapping keeps the powers of two, and
        // nothing else.
        let by_structure = if is_opaque {
            self.multiple_of_atom(expr, sign, context)
        } else {
            lifted.terms.iter().fold(
                lifted.constant.unsigned_abs(),
                |common, &(atom, coefficient)| {
                    let of_atom =
                        self.multiple_as(self.atoms[atom].expr, self.atoms[atom].sign, context);
                    let coefficient = coefficient.unsigned_abs();
                    bits::gcd(common, of_atom.checked_mul(coefficient).unwrap_or(coefficient))
                },
            )
        };
        let power = 1u128 << self.exprs.trailing_zeros(expr).min(127);
        let tests: Vec<Test> = self.tests(context).filter(|test| test.cond == Cond::Eq).collect();
        let by_guards =
            tests.into_iter().filter_map(|test| self.guarded_multiple(test, expr, sign, context));
        // Each of these divides the expression, and so their least common multiple does.
        by_guards
            .chain([power])
            .fold(by_structure, |a, b| (a / bits::gcd(a, b)).checked_mul(b).unwrap_or(a))
    }

    fn multiple_of_atom(&mut self, expr: Expr, sign: Sign, context: Context) -> u128 {
        let choices = match *self.exprs.kind(expr) {
            Kind::Extreme(..) => self.exprs.operands(expr),
            Kind::Select(_, if_true, if_false) => Operands::from_slice(&[if_true, if_false]),
            Kind::Div(dividend, divisor) if sign == Sign::Unsigned => {
                let multiple = self.multiple(dividend, context);
                let exact =
                    self.exprs.as_constant(divisor).filter(|&by| multiple.is_multiple_of(by));
                return exact.map_or(1, |by| multiple / by);
            }
            _ => return 1,
        };
        choices
            .into_iter()
            .fold(0, |common, choice| bits::gcd(common, self.multiple_as(choice, sign, context)))
    }

    /// The divisor in a guard of the form `expr % divisor == 0`.
    fn guarded_multiple(
        &mut self,
        test: Test,
        expr: Expr,
        sign: Sign,
        context: Context,
    ) -> Option<u128> {
        let remainder =
            Some(test.left).filter(|_| self.exprs.as_constant(test.right) == Some(0))?;
        let (dividend, divisor, read_as) = match *self.exprs.kind(remainder) {
            Kind::Rem(dividend, divisor) => {
                (dividend, self.exprs.as_constant(divisor)?, Sign::Unsigned)
            }
            Kind::Extend(_, low) => {
                let count =
                    Some(self.exprs.width(low)).filter(|&count| count < self.exprs.width(expr))?;
                return (self.exprs.resize(expr, count, sign) == low).then_some(1 << count);
            }
            Kind::Unknown(value) if self.function[value].op == Op::Binary(BinaryOp::SRem) => {
                let args = &self.function[value].args;
                let divisor =
                    self.function.signed_constant(args[1]).filter(|&divisor| divisor != 0)?;
                (
                    self.symbolic_at(args[0], self.placement[value].expand()?),
                    divisor.unsigned_abs(),
                    Sign::Signed,
                )
            }
            _ => return None,
        };
        let not_negative = Test::new(Cond::Sge, expr, self.exprs.like(expr, 0));
        (dividend == expr
            && (read_as == sign || divisor.is_power_of_two() || self.proves(not_negative, context)))
        .then_some(divisor)
    }
}
