//! Whether clang can count the trips to one exit test, and whether the count's division needs a
//! helper.
//!
//! Scalar evolution supplies the recurrence. The proof that it does not wrap is clang's own, and
//! weaker than kjit's: the bound's range, without guards, must leave room for one more step.

use kjit_midend::analysis::scev::{Expr, Scev, Sign};
use kjit_midend::analysis::{Bounds, Loop};
use kjit_midend::ir::{BinaryOp, Block, Cond, Op, Type, Value};

use crate::compilers::division::Divisor;
use crate::compilers::view::View;

/// How much is known of one end of a count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Constant,
    /// It fits a word, unsigned.
    Narrow,
    /// It fits a word, signed.
    SignedNarrow,
    Wide,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Constant(u64),
    Variable,
    /// A variable that only a test before the loop keeps from being negative.
    Guarded,
}

/// A count whose formula is a wide division of the distance by the step.
#[derive(Clone, Copy)]
pub struct Quotient {
    pub step: Step,
    pub start: End,
    pub bound: End,
    pub ascends: bool,
    pub is_signed: bool,
    /// Whether the formula is short enough for clang to use beside a loop that stays.
    pub is_short: bool,
    /// Whether the step may be zero.
    pub may_stall: bool,
    /// Whether it goes on just while a whole step is left, so that the count is a plain quotient.
    pub ends_below_step: bool,
}

impl Quotient {
    pub fn has_narrow_bound(self) -> bool {
        matches!(self.bound, End::Narrow | End::SignedNarrow)
    }

    pub fn has_narrow_start(self) -> bool {
        matches!(self.start, End::Narrow | End::SignedNarrow)
    }

    pub fn has_constant_step(self) -> bool {
        matches!(self.step, Step::Constant(_))
    }
}

/// A count that the compiler can find. It is `None` if it needs no wide division.
pub type Count = Option<Quotient>;

/// A test that keeps a loop going while `counter cond bound`.
struct Test {
    cond: Cond,
    start: Expr,
    step: Expr,
    bound: Value,
}

pub struct Counter<'a, 'f> {
    pub scev: &'a mut Scev<'f>,
    pub view: &'a View<'f>,
    pub id: Loop,
}

impl Counter<'_, '_> {
    /// The count for a loop that goes on while `condition`, tested in `block`, has the outcome
    /// `stays`.
    pub fn count(&mut self, condition: Value, stays: bool, block: Block) -> Option<Count> {
        let data = &self.view.function[condition];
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
                    |&part: &Value| matches!(self.view.function[part].op, Op::Compare(_));
                data.args.iter().all(is_compare).then_some(())?;
                let (first, second) = (
                    self.count(data.args[0], stays, block)?,
                    self.count(data.args[1], stays, block)?,
                );
                // The loop ends at the lesser of the two counts, which takes both to find.
                Some(first.or(second).map(|count| Quotient { is_short: false, ..count }))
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
        self.view.function.ty(value).is_int().then(|| {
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
                return (self.scev.exprs.as_constant(test.step)? % 2 == 1).then_some(None);
            }
        };
        let is_strict = matches!(test.cond, Cond::Ult | Cond::Slt | Cond::Ugt | Cond::Sgt);
        let bound = self.view.bounds(test.bound)?;
        let (size, step) = self.step_size(test.step, ascends, bound.ty)?;
        // Clang 19 takes a climbing loop to end, and so its step not to be zero.
        if size.smin < i64::from(!ascends)
            || !leaves_room(bound, size.umax - u64::from(is_strict), test.cond, ascends)
        {
            return None;
        }
        let word = self.view.function.word;
        let (start, end) = (self.start(test.start), end_of(bound, word));
        let is_free = match step {
            _ if bound.ty.bits() <= word.bits() => true,
            None => true,
            Some(Step::Constant(_)) => start == End::Constant && end == End::Constant,
            // For a step that may be zero, clang finds a count only from a wide start, and only if
            // the step itself is one word.
            Some(_) => {
                size.umin == 0
                    && (matches!(start, End::Constant | End::Narrow) || !size.fits(word, false))
            }
        };
        let is_short =
            if ascends { start == End::Constant && is_strict } else { end == End::Constant };
        let is_signed = test.cond.is_signed();
        let step = step.filter(|_| !is_free);
        let may_stall = size.umin == 0;
        let least = bound.constant().and_then(|bound| bound.checked_add(is_strict.into()));
        let ends_below_step = least == Some(size.umax);
        Some(step.map(|step| Quotient {
            step,
            start,
            bound: end,
            ascends,
            is_signed,
            is_short,
            may_stall,
            ends_below_step,
        }))
    }

    /// The bounds of the distance that one step covers, and its kind, unless a shift divides by it.
    fn step_size(&mut self, step: Expr, ascends: bool, ty: Type) -> Option<(Bounds, Option<Step>)> {
        let size = if ascends { step } else { self.scev.exprs.negate(step) };
        if let Some(constant) = self.scev.exprs.as_constant(size) {
            let is_shift = Divisor::new(BinaryOp::UDiv, ty, constant).is_trivial();
            let step = (!is_shift).then_some(Step::Constant(constant as u64));
            return Some((Bounds::exactly(ty, constant as u64), step));
        }
        let (function, members) = (self.view.function, &self.view.flow.loops()[self.id]);
        let insts = members.blocks.iter().flat_map(|&block| &function[block].insts);
        let sums = insts.filter(|&&inst| {
            matches!(function[inst].op, Op::Binary(BinaryOp::Add | BinaryOp::Sub))
        });
        let value = sums
            .flat_map(|&sum| &function[sum].args)
            .copied()
            .find(|&arg| self.scev.symbolic(arg) == size)?;
        let power =
            self.view.binary(value, BinaryOp::Shl).and_then(|(power, _)| function.constant(power));
        let bounds = self.view.bounds_at(value, ascends.then_some(members.header))?;
        let is_guarded = !self.view.bounds(value)?.is_non_negative();
        let step = if is_guarded { Step::Guarded } else { Step::Variable };
        let is_shift = power.is_some_and(u128::is_power_of_two);
        (bounds.umax > 0).then_some((bounds, (!is_shift).then_some(step)))
    }

    pub fn start(&mut self, start: Expr) -> End {
        let entry = self.scev.at_start(self.scev.loops[self.id].header);
        let most = self.view.function.word.mask() as i128;
        let signed = self.scev.range(start, Sign::Signed, entry);
        match () {
            _ if self.scev.exprs.as_constant(start).is_some() => End::Constant,
            _ if self.scev.range(start, Sign::Unsigned, entry).max <= most => End::Narrow,
            _ if -most <= signed.min && signed.max <= most => End::SignedNarrow,
            _ => End::Wide,
        }
    }
}

fn end_of(bounds: Bounds, word: Type) -> End {
    match () {
        _ if bounds.constant().is_some() => End::Constant,
        _ if bounds.fits(word, false) => End::Narrow,
        _ if bounds.fits(word, true) => End::SignedNarrow,
        _ => End::Wide,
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
