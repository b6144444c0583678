//! Finds a variable that only gathers what the trips give it, by an operator whose order is free.
//!
//! ```text
//! if (c) s += a; s -= b;    =>    s += (c ? a : 0) - b;
//! ```
//!
//! The right side is the trip's share. Nothing here checks that the shares, the stores or the
//! conditions are free of the variable: no vector can be made for it, so a use is refused there.

use kjit_midend::analysis::Shape;
use kjit_midend::ir::BinaryOp::{self, Add, And, Mul, Or, SMax, SMin, Sub, UMax, UMin, Xor};
use kjit_midend::ir::{CastOp, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::body::Body;
use super::name;
use crate::loops::sweep::Obstacle;

pub struct Reduction {
    pub op: BinaryOp,
    pub share: Value,
}

/// The operand that leaves the other unchanged.
pub fn identity(op: BinaryOp, ty: Type) -> u128 {
    match op {
        Mul => 1,
        And | UMin => ty.mask(),
        SMin => ty.mask() >> 1,
        SMax => ty.sign_bit(),
        _ => 0,
    }
}

pub fn find(
    function: &mut Function,
    body: &mut Body,
    param: Value,
    next: Value,
) -> Result<Reduction, Obstacle> {
    let ty = function.ty(param);
    if ty.is_float() && matches!(function[body.resolve(next)].op, Op::Binary(_)) {
        return Err(Obstacle::FloatOrder(name(function, param)));
    }
    let operators = [Add, Or, Xor, And, SMax, SMin, UMax, UMin, Mul];
    let found = operators.into_iter().filter(|_| ty.is_int()).find_map(|op| {
        let is_possible = ty != Type::I1 || matches!(op, And | Or | Xor);
        let identity = function.bits(ty, identity(op, ty));
        let shares = FxHashMap::from_iter([(param, Some(identity))]);
        let mut finder = Finder { function, body, op, identity, shares };
        Some(Reduction { op, share: is_possible.then(|| finder.share(next))?? })
    });
    found.ok_or_else(|| Obstacle::Carried(name(function, param)))
}

struct Finder<'a> {
    function: &'a mut Function,
    body: &'a mut Body,
    op: BinaryOp,
    identity: Value,
    shares: FxHashMap<Value, Option<Value>>,
}

impl Finder<'_> {
    /// The `s` for which the value's low bits are `variable op s`.
    fn share(&mut self, value: Value) -> Option<Value> {
        let value = self.body.resolve(value);
        if let Some(&known) = self.shares.get(&value) {
            return known;
        }
        let share = self.body.varies(value).then(|| self.derive(value)).flatten();
        self.shares.insert(value, share);
        share
    }

    fn derive(&mut self, value: Value) -> Option<Value> {
        let ty = self.function.ty(self.identity);
        // A narrow variable is widened for its arithmetic. Low bits ignore that, but order does not.
        let ignores_high_bits = !matches!(self.op, SMax | SMin | UMax | UMin) && ty != Type::I1;
        match Shape::of(self.function, value) {
            Shape::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc, source)
                if ignores_high_bits && self.function.ty(value) >= ty =>
            {
                self.share(source)
            }
            Shape::Select(condition, if_true, if_false) => {
                let (if_true, if_false) = (self.share(if_true)?, self.share(if_false)?);
                Some(self.body.select(self.function, condition, if_true, if_false))
            }
            Shape::Binary(op, left, right) if op == self.op || (op, self.op) == (Sub, Add) => {
                let (share, mut term) = match self.share(left) {
                    Some(share) => (share, right),
                    None if op != Sub => (self.share(right)?, left),
                    None => return None,
                };
                if self.function.ty(term) != ty {
                    term = self.body.make(self.function, Op::Cast(CastOp::Trunc), ty, &[term]);
                }
                let is_first = share == self.identity && op != Sub;
                Some(if is_first { term } else { self.body.binary(self.function, op, share, term) })
            }
            _ => None,
        }
    }
}
