//! Turns expressions into instructions.
//!
//! An expression of any width is held, zero-extended, in the narrowest type that has room for it.
//! The code cannot trap, wherever it is placed. It may divide, so the expression must have come
//! through `legalize`.

use kjit_midend::analysis::scev::{Expr, Exprs, Extreme, Kind, Sign, Test, bits};
use kjit_midend::ir::{BinaryOp, Builder, CastOp, Cond, Function, Type, Value};
use rustc_hash::FxHashMap;

use super::binomial;

pub struct Expander<'a> {
    pub builder: Builder<'a>,
    exprs: &'a Exprs,
    done: FxHashMap<Expr, Value>,
}

/// The type that holds an expression of this width.
pub fn container(width: u32) -> Type {
    Type::int(width.next_power_of_two().max(8)).expect("an expression has at most 128 bits")
}

impl<'a> Expander<'a> {
    pub fn new(builder: Builder<'a>, exprs: &'a Exprs) -> Expander<'a> {
        Expander { builder, exprs, done: FxHashMap::default() }
    }

    /// Appends to a block, with the place of its terminator.
    pub fn at_end(
        function: &'a mut Function,
        block: kjit_midend::ir::Block,
        exprs: &'a Exprs,
    ) -> Expander<'a> {
        let loc = function[block].terminator_loc;
        Expander::new(Builder::at_end(function, block, loc), exprs)
    }

    /// An expression without recurrences. One of a single bit becomes an `i1`.
    pub fn value(&mut self, expr: Expr) -> Value {
        let held = self.held(expr);
        if self.exprs.width(expr) == 1 {
            self.builder.compare_const(Cond::Ne, held, 0)
        } else {
            held
        }
    }

    pub fn test(&mut self, test: Test) -> Value {
        let [left, right] = [test.left, test.right].map(|side| self.read_as(side, test.sign()));
        self.builder.compare(test.cond, left, right)
    }

    fn held(&mut self, expr: Expr) -> Value {
        if let Some(&value) = self.done.get(&expr) {
            return value;
        }
        let width = self.exprs.width(expr);
        let mut value = self.compute(expr, container(width));
        if width != container(width).bits() && self.exprs.as_constant(expr).is_none() {
            value = self.builder.binary_const(BinaryOp::And, value, bits::mask(width));
        }
        self.done.insert(expr, value);
        value
    }

    /// With the spare bits of its type filled as the sign says.
    fn read_as(&mut self, expr: Expr, sign: Sign) -> Value {
        let value = self.held(expr);
        let spare = u128::from(self.builder.ty(value).bits() - self.exprs.width(expr));
        if sign == Sign::Unsigned || spare == 0 {
            return value;
        }
        let raised = self.builder.binary_const(BinaryOp::Shl, value, spare);
        self.builder.binary_const(BinaryOp::AShr, raised, spare)
    }

    /// The spare bits of the result may hold anything.
    fn compute(&mut self, expr: Expr, ty: Type) -> Value {
        let exprs = self.exprs;
        match *exprs.kind(expr) {
            Kind::Const(constant) => self.builder.bits(ty, constant),
            Kind::Unknown(value) => self.builder.resize(value, ty, false),
            Kind::Sum(constant, ref terms) => self.sum(exprs.width(expr), constant, terms),
            Kind::Product(ref factors) => self.fold(BinaryOp::Mul, factors, Sign::Unsigned),
            Kind::Div(dividend, divisor) => self.divide(BinaryOp::UDiv, dividend, divisor),
            Kind::Rem(dividend, divisor) => self.divide(BinaryOp::URem, dividend, divisor),
            Kind::Extend(sign, operand) => {
                let narrow = self.read_as(operand, sign);
                self.builder.resize(narrow, ty, sign == Sign::Signed)
            }
            Kind::Trunc(operand) => {
                let wide = self.held(operand);
                self.builder.resize(wide, ty, false)
            }
            Kind::Extreme(extreme, ref list) => {
                let op = match extreme {
                    Extreme::Min(Sign::Unsigned) => BinaryOp::UMin,
                    Extreme::Max(Sign::Unsigned) => BinaryOp::UMax,
                    Extreme::Min(Sign::Signed) => BinaryOp::SMin,
                    Extreme::Max(Sign::Signed) => BinaryOp::SMax,
                };
                self.fold(op, list, extreme.sign())
            }
            Kind::Select(test, if_true, if_false) => {
                let (condition, if_true, if_false) =
                    (self.test(test), self.held(if_true), self.held(if_false));
                self.builder.select(condition, if_true, if_false)
            }
            Kind::Choose(n, k) => {
                let n = self.held(n);
                binomial::emit(&mut self.builder, n, k, ty)
            }
            Kind::Rec(..) => unreachable!(
                "a recurrence is evaluated, or given a variable, before it is expanded"
            ),
        }
    }

    fn fold(&mut self, op: BinaryOp, list: &[Expr], sign: Sign) -> Value {
        let first = self.read_as(list[0], sign);
        list[1..].iter().fold(first, |result, &next| {
            let next = self.read_as(next, sign);
            self.builder.binary(op, result, next)
        })
    }

    fn sum(&mut self, width: u32, constant: u128, terms: &[(Expr, u128)]) -> Value {
        let mut terms = terms.to_vec();
        terms.sort_by_key(|&(_, coefficient)| bits::signed(width, coefficient) < 0);
        let mut total: Option<Value> = None;
        for (term, coefficient) in terms {
            let coefficient = bits::signed(width, coefficient);
            let term = self.held(term);
            let scaled = self.builder.scale(term, coefficient.unsigned_abs());
            total = Some(match (total, coefficient < 0) {
                (None, false) => scaled,
                (None, true) => self.builder.negate(scaled),
                (Some(total), false) => self.builder.binary(BinaryOp::Add, total, scaled),
                (Some(total), true) => self.builder.binary(BinaryOp::Sub, total, scaled),
            });
        }
        let total = total.expect("a sum has a term");
        if constant == 0 {
            total
        } else {
            self.builder.binary_const(BinaryOp::Add, total, constant)
        }
    }

    fn divide(&mut self, op: BinaryOp, dividend: Expr, divisor: Expr) -> Value {
        let (left, mut right) = (self.held(dividend), self.held(divisor));
        match self.exprs.as_constant(divisor) {
            Some(power) if power.is_power_of_two() && op == BinaryOp::UDiv => {
                return self.builder.binary_const(
                    BinaryOp::LShr,
                    left,
                    power.trailing_zeros().into(),
                );
            }
            Some(_) => {}
            // The guard that kept the divisor from zero may come after this place.
            None => right = self.builder.binary_const(BinaryOp::UMax, right, 1),
        }
        let ty = self.builder.ty(left);
        if ty.bits() >= 32 {
            return self.builder.binary(op, left, right);
        }
        let [left, right] =
            [left, right].map(|side| self.builder.cast(CastOp::ZExt, side, Type::I32));
        let result = self.builder.binary(op, left, right);
        self.builder.cast(CastOp::Trunc, result, ty)
    }
}
