//! Whether clang can count the trips to one exit test, and whether the count's division needs a
//! helper.
//!
//! Scalar evolution supplies the recurrence. The proof that it does not wrap is clang's own, and
//! weaker than kjit's: the bound's range, without guards, must leave room for one more step.

use kjit_midend::analysis::scev::{Expr, Scev, Sign};
use kjit_midend::analysis::{Bounds, Loop};
use kjit_midend::ir::{BinaryOp, Block, Cond, Op, Type, Value};

use crate::compilers::division::{expands_inline, is_free_divisor};
use crate::compilers::facts::Facts;
use crate::compilers::{Builds, Compiler};

#[derive(Clone, Copy, Default)]
pub struct Count {
    /// The builds that call a helper to compute it.
    pub builds: Builds,
    /// Whether the formula is short enough for clang to use beside a loop that stays.
    pub is_short: bool,
    /// Whether it descends from a 32-bit start. Only clang 14 then divides in 64 bits, and only if
    /// the loop stays.
    pub is_narrow: bool,
    /// The size of the step, if it is a constant.
    pub step: Option<u64>,
}

/// A test that keeps a loop going while `counter cond bound`.
struct Test {
    cond: Cond,
    start: Expr,
    step: Expr,
    bound: Value,
}

pub struct Counter<'a, 'f> {
    pub scev: &'a mut Scev<'f>,
    pub facts: &'a Facts<'f>,
    pub id: Loop,
    pub is_cold: bool,
}

impl Counter<'_, '_> {
    /// The count for a loop that goes on while `condition`, tested in `block`, has the outcome
    /// `stays`.
    pub fn count(&mut self, condition: Value, stays: bool, block: Block) -> Option<Count> {
        let data = &self.facts.function[condition];
        match data.op {
            Op::Compare(cond) => {
                let cond = if stays { cond } else { cond.negated() };
                let (left, right) = (data.args[0], data.args[1]);
                let test = self
                    .test(cond, left, right, block)
                    .or_else(|| self.test(cond.swapped(), right, left, block));
                self.solve(&test?)
            }
            Op::Binary(op) if op == if stays { BinaryOp::And } else { BinaryOp::Or } => {
                let is_compare =
                    |&part: &Value| matches!(self.facts.function[part].op, Op::Compare(_));
                data.args.iter().all(is_compare).then_some(())?;
                let (first, second) = (
                    self.count(data.args[0], stays, block)?,
                    self.count(data.args[1], stays, block)?,
                );
                Some(Count {
                    is_short: false,
                    ..if first.builds.is_empty() { second } else { first }
                })
            }
            _ => None,
        }
    }

    /// The start and step of a value that changes by the same amount on each trip.
    pub fn affine(&mut self, value: Value, block: Block) -> Option<(Expr, Expr)> {
        let expr = self.evolution(value, block)?;
        self.scev.exprs.as_affine(expr, self.id)
    }

    pub fn evolution(&mut self, value: Value, block: Block) -> Option<Expr> {
        self.facts.function.ty(value).is_int().then(|| {
            let expr = self.scev.symbolic(value);
            self.scev.evolution_in(expr, self.id, block)
        })
    }

    fn test(&mut self, cond: Cond, counter: Value, bound: Value, block: Block) -> Option<Test> {
        let is_fixed = self
            .evolution(bound, block)
            .is_some_and(|bound| self.scev.exprs.exists_before(bound, self.id));
        let (start, step) = self.affine(counter, block).filter(|_| is_fixed)?;
        (self.scev.exprs.as_constant(step) != Some(0)).then_some(Test { cond, start, step, bound })
    }

    fn solve(&mut self, test: &Test) -> Option<Count> {
        let ascends = match test.cond {
            Cond::Ult | Cond::Ule | Cond::Slt | Cond::Sle => true,
            Cond::Ugt | Cond::Uge | Cond::Sgt | Cond::Sge => false,
            // An odd step meets every value, and a multiplication tells when.
            Cond::Ne | Cond::Eq => {
                return (self.scev.exprs.as_constant(test.step)? % 2 == 1).then(Count::default);
            }
        };
        let is_strict = matches!(test.cond, Cond::Ult | Cond::Slt | Cond::Ugt | Cond::Sgt);
        let bound = self.facts.bounds(test.bound)?;
        let (size, by_shift) = self.step_size(test.step, ascends, bound.ty)?;
        // Clang 19 takes a climbing loop to end, and so its step not to be zero.
        if size.smin < i64::from(!ascends)
            || !leaves_room(bound, size.umax - u64::from(is_strict), test.cond, ascends)
        {
            return None;
        }
        let (step, word) = (size.constant(), self.facts.function.word);
        let has_constant_start = self.scev.exprs.as_constant(test.start).is_some();
        let is_free = bound.ty.bits() <= word.bits()
            || by_shift
            || step.is_some_and(|step| is_free_divisor(step.into(), false, bound.ty))
            || (has_constant_start && bound.constant().is_some() && step.is_some())
            || (size.umin == 0 && self.is_narrow(test.start));
        let is_narrow = !ascends && bound.is_non_negative() && self.is_narrow(test.start);
        let builds = Builds::such_that(|compiler, for_size| match step {
            _ if is_free
                || compiler == Compiler::Gcc
                || (is_narrow && compiler == Compiler::Clang19) =>
            {
                false
            }
            Some(step) => {
                for_size || self.is_cold || !expands_inline(compiler, step.into(), false, word)
            }
            None => compiler == Compiler::Clang19,
        });
        let is_short =
            if ascends { has_constant_start && is_strict } else { bound.constant().is_some() };
        Some(Count { builds, is_short, is_narrow, step })
    }

    /// The bounds of the distance that one step covers, and whether it is a shifted power of two.
    fn step_size(&mut self, step: Expr, ascends: bool, ty: Type) -> Option<(Bounds, bool)> {
        let size = if ascends { step } else { self.scev.exprs.negate(step) };
        if let Some(constant) = self.scev.exprs.as_constant(size) {
            return Some((Bounds::exactly(ty, constant as u64), false));
        }
        let (function, members) = (self.facts.function, &self.facts.flow.loops()[self.id]);
        let insts = members.blocks.iter().flat_map(|&block| &function[block].insts);
        let sums = insts.filter(|&&inst| {
            matches!(function[inst].op, Op::Binary(BinaryOp::Add | BinaryOp::Sub))
        });
        let value = sums
            .flat_map(|&sum| &function[sum].args)
            .copied()
            .find(|&arg| self.scev.symbolic(arg) == size)?;
        let power =
            self.facts.binary(value, BinaryOp::Shl).and_then(|(power, _)| function.constant(power));
        let bounds = if ascends {
            self.facts.bounds_at(value, members.header)
        } else {
            self.facts.bounds(value)
        };
        Some((bounds.filter(|bounds| bounds.umax > 0)?, power.is_some_and(u128::is_power_of_two)))
    }

    fn is_narrow(&mut self, start: Expr) -> bool {
        let entry = self.scev.at_start(self.scev.loops[self.id].header);
        self.scev.range(start, Sign::Unsigned, entry).max <= self.facts.function.word.mask() as i128
    }
}

/// Whether a counter can pass the bound by `overshoot` without wrapping.
fn leaves_room(bound: Bounds, overshoot: u64, cond: Cond, ascends: bool) -> bool {
    let all = Bounds::any(bound.ty);
    let room = match (ascends, cond.is_signed()) {
        (true, true) => all.smax.abs_diff(bound.smax),
        (true, false) => all.umax - bound.umax,
        (false, true) => all.smin.abs_diff(bound.smin),
        (false, false) => bound.umin,
    };
    overshoot <= room
}
