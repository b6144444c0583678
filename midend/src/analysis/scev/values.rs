//! Reads the IR as expressions.
//!
//! In this symbolic form a parameter of a loop's header is an unknown, so reading a value never
//! waits for the recurrence that it feeds. `recurrences` puts those in afterwards.
//!
//! ```text
//! t = i << 2; p = base + t    =>    p is `base + 4 * i`, where `i` is an unknown
//! ```

use smallvec::{SmallVec, smallvec};

use super::bits::Sign;
use super::expr::{Expr, Extreme, Kind, Test};
use super::{MAX_SIZE, Scev};
use crate::analysis::Loop;
use crate::analysis::guards::sole_entry;
use crate::ir::{BinaryOp, Block, CastOp, Cond, Op, Terminator, Type, Value};

/// One edge into a block, and what it passes to one parameter.
#[derive(Clone, Copy)]
pub(super) struct Incoming {
    pub from: Block,
    /// The index among the edges of `from`.
    pub edge: usize,
    pub value: Value,
}

impl Scev<'_> {
    /// An integer value where it is defined, in terms of the header parameters of the loops around
    /// it.
    pub fn symbolic(&mut self, value: Value) -> Expr {
        // A chain of operands can be as long as the function, so the walk keeps its own stack.
        let mut work: SmallVec<[Value; 8]> = smallvec![value];
        while let Some(&next) = work.last() {
            if self.symbolic[next].is_some() {
                work.pop();
                continue;
            }
            let function = self.function;
            let operands = if self.is_modelled(next) { &function[next].args[..] } else { &[] };
            match operands.iter().find(|&&operand| self.symbolic[operand].is_none()) {
                Some(&operand) => work.push(operand),
                None => self.define(next),
            }
        }
        self.symbolic[value].unwrap()
    }

    /// A value as a use in `block` sees it, which may be after the loop that defines it.
    pub fn symbolic_at(&mut self, value: Value, block: Block) -> Expr {
        let home = self.placement[value].expand().and_then(|home| self.loops.innermost(home));
        match home {
            Some(id) if !self.loops.contains(id, block) => self.unknown(value),
            _ => self.symbolic(value),
        }
    }

    /// The value itself, with nothing said of it.
    pub fn unknown(&mut self, value: Value) -> Expr {
        let rank = self.placement[value].expand().map_or(0, |block| self.cfg.rank(block));
        self.exprs.unknown(value, self.function.ty(value).bits(), rank as u32)
    }

    fn is_modelled(&self, value: Value) -> bool {
        use BinaryOp::*;
        let data = &self.function[value];
        let by_constant = || self.function.constant(data.args[1]);
        match data.op {
            Op::Binary(Add | Sub | Mul | UDiv | URem | UMin | UMax | SMin | SMax) => true,
            Op::Binary(Shl | LShr | And | Or) => by_constant().is_some(),
            Op::Binary(Xor) => by_constant() == Some(data.ty.mask()),
            Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) | Op::Compare(_) | Op::Select => {
                true
            }
            _ => false,
        }
    }

    fn define(&mut self, value: Value) {
        let expr = if let Some(constant) = self.function.constant(value) {
            Some(self.exprs.constant(self.function.ty(value).bits(), constant))
        } else if self.function[value].op == Op::Param {
            self.nested(|scev| scev.read_param(value))
        } else {
            self.is_modelled(value).then(|| self.read_inst(value)).flatten()
        };
        let expr = expr
            .filter(|&expr| self.exprs.size(expr) <= MAX_SIZE)
            .unwrap_or_else(|| self.unknown(value));
        self.symbolic[value] = expr.into();
        if self.exprs.size(expr) > 1 && self.holders[expr].is_none() {
            self.holders[expr] = value.into();
        }
    }

    /// A value that has already computed the expression when the loop is entered.
    pub fn holder(&self, expr: Expr, id: Loop) -> Option<Value> {
        let (value, header) = (self.holders[expr].expand()?, self.loops[id].header);
        let block = self.placement[value].expand().filter(|&block| block != header)?;
        // A value of a loop that has been left holds its last trip's result, whereas the
        // expression stands for any trip's.
        let is_current =
            self.loops.innermost(block).is_none_or(|around| self.loops.contains(around, header));
        (is_current && self.dominators.dominates(block, header)).then_some(value)
    }

    fn read_inst(&mut self, value: Value) -> Option<Expr> {
        let (data, block) = (&self.function[value], self.placement[value].expand()?);
        let args: SmallVec<[Expr; 3]> =
            data.args.iter().map(|&arg| self.symbolic_at(arg, block)).collect();
        let width = data.ty.bits();
        Some(match data.op {
            Op::Binary(op) => return self.read_binary(op, args[0], args[1]),
            Op::Cast(CastOp::SExt) => self.exprs.resize(args[0], width, Sign::Signed),
            Op::Cast(_) => self.exprs.resize(args[0], width, Sign::Unsigned),
            Op::Compare(cond) => {
                let (yes, no) = (self.exprs.constant(1, 1), self.exprs.constant(1, 0));
                self.exprs.select(Test::new(cond, args[0], args[1]), yes, no)
            }
            _ => {
                let test = self.test_of(data.args[0], block);
                self.exprs.select(test, args[1], args[2])
            }
        })
    }

    fn read_binary(&mut self, op: BinaryOp, left: Expr, right: Expr) -> Option<Expr> {
        let exprs = &mut self.exprs;
        let width = exprs.width(left);
        let constant = exprs.as_constant(right);
        let power = constant.map(|count| 1u128 << (count % u128::from(width)));
        Some(match op {
            BinaryOp::Add => exprs.add(left, right),
            BinaryOp::Sub | BinaryOp::Mul if width == 1 => return None,
            BinaryOp::Sub => exprs.sub(left, right),
            BinaryOp::Mul => exprs.mul(left, right),
            BinaryOp::UDiv => exprs.div(left, right),
            BinaryOp::URem => exprs.rem(left, right),
            BinaryOp::UMin => exprs.extreme(Extreme::Min(Sign::Unsigned), &[left, right]),
            BinaryOp::UMax => exprs.extreme(Extreme::Max(Sign::Unsigned), &[left, right]),
            BinaryOp::SMin => exprs.extreme(Extreme::Min(Sign::Signed), &[left, right]),
            BinaryOp::SMax => exprs.extreme(Extreme::Max(Sign::Signed), &[left, right]),
            // Only `x ^ -1` is modelled, and that is `-1 - x`.
            BinaryOp::Xor => exprs.sub(right, left),
            BinaryOp::Shl => exprs.scale(left, power?),
            BinaryOp::LShr => {
                let divisor = exprs.constant(width, power?);
                exprs.div(left, divisor)
            }
            // Bits that meet only zeros cannot carry: `(x << 2) | 3` is `4 * x + 3`.
            BinaryOp::Or if 128 - constant?.leading_zeros() <= exprs.trailing_zeros(left) => {
                exprs.add(left, right)
            }
            BinaryOp::And => {
                // A mask of one run of ones keeps the difference between two numbers of low bits.
                let mask = constant.filter(|&mask| mask != 0)?;
                let (from, length) = (mask.trailing_zeros(), mask.count_ones());
                if (mask >> from).trailing_ones() != length {
                    return None;
                }
                let (low, unit) =
                    (exprs.low_bits(left, from + length), exprs.constant(width, 1 << from));
                let units = exprs.div(low, unit);
                exprs.mul(units, unit)
            }
            _ => return None,
        })
    }

    /// What a condition tests, as `block` sees it.
    pub(super) fn test_of(&mut self, condition: Value, block: Block) -> Test {
        debug_assert_eq!(self.function.ty(condition), Type::I1);
        let data = &self.function[condition];
        match data.op {
            Op::Compare(cond) => Test::new(
                cond,
                self.symbolic_at(data.args[0], block),
                self.symbolic_at(data.args[1], block),
            ),
            _ => Test::new(Cond::Ne, self.symbolic_at(condition, block), self.exprs.constant(1, 0)),
        }
    }

    pub(super) fn incoming(&self, param: Value) -> SmallVec<[Incoming; 2]> {
        let block = self.placement[param].unwrap();
        let index = self.function[block]
            .params
            .iter()
            .position(|&other| other == param)
            .expect("a parameter");
        let edges = self.cfg.predecessors(block).iter().flat_map(|&from| {
            let to_block = self.function[from]
                .terminator
                .edges()
                .iter()
                .enumerate()
                .filter(|(_, e)| e.target == block);
            to_block.map(move |(edge, taken)| Incoming { from, edge, value: taken.args[index] })
        });
        edges.collect()
    }

    /// The loop whose header has this expression as a parameter.
    pub(super) fn as_header_param(&self, expr: Expr) -> Option<(Value, Loop)> {
        let Kind::Unknown(value) = *self.exprs.kind(expr) else { return None };
        let block =
            self.placement[value].expand().filter(|_| self.function[value].op == Op::Param)?;
        self.loops
            .innermost(block)
            .filter(|&id| self.loops[id].header == block)
            .map(|id| (value, id))
    }

    fn read_param(&mut self, param: Value) -> Option<Expr> {
        let block = self.placement[param].expand()?;
        let around = self.loops.innermost(block);
        let predecessors = self.cfg.predecessors(block);
        let is_forward = |&from: &Block| self.cfg.rank(from) < self.cfg.rank(block);
        if predecessors.is_empty() || predecessors.len() > 4 || !predecessors.iter().all(is_forward)
        {
            return None;
        }
        if predecessors.iter().any(|&from| self.loops.innermost(from) != around) {
            // Only a loop around needs to see through an inner loop. Elsewhere the computed value
            // is cheaper to use.
            return around.and_then(|_| self.after_inner_loop(param, None));
        }
        match *self.incoming(param) {
            [only] => Some(self.symbolic_at(only.value, only.from)),
            [first, second] => self.read_join(block, first, second),
            _ => None,
        }
    }

    /// The join of the two arms of a branch is a selection.
    fn read_join(&mut self, join: Block, first: Incoming, second: Incoming) -> Option<Expr> {
        let fork = self
            .dominators
            .parent(join)
            .filter(|&fork| self.loops.innermost(fork) == self.loops.innermost(join))?;
        let Terminator::Branch { condition, ref edges, .. } = self.function[fork].terminator else {
            return None;
        };
        let arm_of = |incoming: Incoming| {
            let leads_there = |target: Block| {
                sole_entry(self.cfg, self.dominators, target) == Some(fork)
                    && target != join
                    && self.dominators.dominates(target, incoming.from)
            };
            (incoming.from == fork)
                .then_some(incoming.edge)
                .or_else(|| edges.iter().position(|e| leads_there(e.target)))
        };
        let arms = match (arm_of(first)?, arm_of(second)?) {
            (0, 1) => [first, second],
            (1, 0) => [second, first],
            _ => return None,
        };
        let [if_true, if_false] = arms.map(|arm| self.symbolic_at(arm.value, arm.from));
        let test = self.test_of(condition, fork);
        let joined = self.exprs.select(test, if_true, if_false);
        // A selection evaluates both arms, so neither may name what only its own arm computes.
        (self.exprs.rank(joined) as usize <= self.cfg.rank(fork)).then_some(joined)
    }
}
