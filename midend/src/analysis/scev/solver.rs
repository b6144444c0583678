//! Solves one test of a loop for the first trip on which it fails.
//!
//! A count is always a lower bound: the test holds on every earlier trip, whatever the inputs. What
//! may be in doubt is only whether it fails on that trip, so the loop's own test is all the
//! run-time check that a count needs.
//!
//! ```text
//! for (i = a; i < b; i += 4)     =>    (max(b, a) - a + 3) / 4, unless `i` wraps past `b`
//! for (i = a; i != b; i += 3)    =>    (b - a) * inverse(3), since `i` meets every value
//! ```

use super::bits::{self, Range, Sign};
use super::expr::{Expr, Extreme, Kind, Test};
use super::{Context, Scev};
use crate::analysis::Loop;
use crate::ir::Cond;

/// Why a test might still hold after its count, from the mildest doubt to the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// The counter may never meet its bound, and then the exit is never taken.
    MayMiss,
    /// Nothing wraps, but the step may be zero.
    ZeroStep,
    /// The counter may wrap around instead of passing its bound.
    MayWrap,
}

#[derive(Clone, Copy, Debug)]
pub struct Solution {
    pub count: Expr,
    pub doubt: Option<Doubt>,
    /// The first value of the side that moves.
    pub start: Expr,
    pub bound: Expr,
    /// What the distance is divided by, unless it is 1 or a modular inverse does the work.
    pub divisor: Option<Expr>,
}

impl Solution {
    fn doubting(mut self, doubt: Doubt, unless: bool) -> Solution {
        self.doubt = self.doubt.max((!unless).then_some(doubt));
        self
    }
}

/// One side of a test: its first value and its step.
type Side = (Expr, Expr);

impl Scev<'_> {
    /// `stay` is in terms of the loop's recurrences, and `entry` holds when the loop is entered.
    pub(super) fn solve_test(&mut self, stay: Test, id: Loop, entry: Context) -> Option<Solution> {
        let stay = if self.exprs.exists_before(stay.left, id) { stay.swapped() } else { stay };
        if self.exprs.exists_before(stay.left, id) {
            // Neither side moves, so the test fails at once or never.
            let count = self.exprs.constant(8, 0);
            return Some(Solution {
                count,
                doubt: Some(Doubt::MayMiss),
                start: stay.left,
                bound: stay.right,
                divisor: None,
            });
        }
        if let Kind::Extend(sign, narrow) = *self.exprs.kind(stay.left) {
            return self.solve_extended(stay, sign, narrow, id, entry);
        }
        let ordered = stay.ascending();
        let (left, right) =
            (self.exprs.as_affine(ordered.left, id)?, self.exprs.as_affine(ordered.right, id)?);
        match stay.cond {
            Cond::Eq | Cond::Ne => {
                let step = self.exprs.sub(left.1, right.1);
                self.solve_equality(stay.cond, left.0, step, right.0, entry)
            }
            _ => self.solve_order(ordered, left, right, entry),
        }
    }

    /// A narrow counter that C has promoted is compared at its own width, with the bound clamped to
    /// its range.
    fn solve_extended(
        &mut self,
        stay: Test,
        sign: Sign,
        narrow: Expr,
        id: Loop,
        entry: Context,
    ) -> Option<Solution> {
        let (width, wide) = (self.exprs.width(narrow), self.exprs.width(stay.left));
        let order = if sign == Sign::Signed { stay.sign() } else { Sign::Unsigned };
        let ascends = stay.ascending() == stay;
        let turned = |cond: Cond| if ascends { cond } else { cond.swapped() };
        let cut = self.exprs.resize(stay.right, width, sign);
        let fits = self.exprs.resize(cut, wide, sign) == stay.right;
        if fits || stay.is_equality() {
            let ordered = turned(if stay.is_strict() { order.less() } else { order.at_most() });
            let solution = self.solve_test(
                Test::new(if stay.is_equality() { stay.cond } else { ordered }, narrow, cut),
                id,
                entry,
            )?;
            let fits = fits
                || self.exprs.exists_before(stay.right, id) && {
                    let bound = self.lift(stay.right, sign, entry);
                    self.stays_within(&bound, Range::full(width, sign), entry)
                };
            // With a bound out of range, `!=` holds for ever, and any count is a lower bound. `==`
            // might fail before its count.
            let is_lower_bound = fits || stay.cond == Cond::Ne;
            return is_lower_bound.then(|| solution.doubting(Doubt::MayWrap, fits));
        }
        if !self.exprs.exists_before(stay.right, id) || (order != sign && !ascends) {
            return None;
        }
        // `u8 i; i <= n` becomes `i < clamp(n + 1, 0, 255)`. That never fails later than the real
        // test does, and fails on the same trip if the real one fails for 255.
        let limits = Range::full(width, sign).intersect(Range::full(wide, stay.sign()));
        let (min, max) =
            (self.exprs.like(stay.right, limits.min), self.exprs.like(stay.right, limits.max));
        let slack = if stay.is_strict() {
            0
        } else if ascends {
            1
        } else {
            -1
        };
        let strict = self.exprs.offset(stay.right, slack);
        let raised = self.extreme_in(Extreme::Max(stay.sign()), &[strict, min], entry);
        let clamped = self.extreme_in(Extreme::Min(stay.sign()), &[raised, max], entry);
        let bound = self.exprs.resize(clamped, width, sign);
        let solution =
            self.solve_test(Test::new(turned(order.less()), narrow, bound), id, entry)?;
        let fails_at_the_end =
            Test::new(stay.cond.negated(), if ascends { max } else { min }, stay.right);
        Some(solution.doubting(Doubt::MayWrap, self.proves(fails_at_the_end, entry)))
    }

    fn solve_equality(
        &mut self,
        cond: Cond,
        start: Expr,
        step: Expr,
        bound: Expr,
        entry: Context,
    ) -> Option<Solution> {
        let (zero, one) = (self.exprs.like(start, 0), self.exprs.like(start, 1));
        let solution = Solution { count: zero, doubt: None, start, bound, divisor: None };
        if cond == Cond::Eq {
            // `while (i == b) i += step` makes one trip at most, unless the step is zero.
            let count = self.exprs.select(Test::new(cond, start, bound), one, zero);
            let moves = self.proves(Test::new(Cond::Ne, step, zero), entry);
            return Some(Solution { count, ..solution }.doubting(Doubt::ZeroStep, moves));
        }
        let stride = self.stride(step);
        let distance = if stride.descends {
            self.exprs.sub(start, bound)
        } else {
            self.exprs.sub(bound, start)
        };
        let quotient = self.exprs.div(distance, stride.size);
        let divided = Solution { count: quotient, divisor: Some(stride.size), ..solution };
        let size = match self.exprs.as_constant(stride.size) {
            Some(0) => return None,
            Some(1) => return Some(Solution { count: distance, ..solution }),
            Some(size) => size,
            None => return Some(divided.doubting(Doubt::MayWrap, false)),
        };
        let multiple = self.multiple(distance, entry);
        if multiple.is_multiple_of(size) {
            return Some(divided);
        }
        // The counter may go round several times. Its odd part is undone by the inverse, modulo the
        // bits that move.
        let twos = size.trailing_zeros();
        let unit = self.exprs.constant(self.exprs.width(start), 1 << twos);
        let units = self.exprs.div(distance, unit);
        let product = self.exprs.scale(units, bits::inverse(size >> twos));
        let count = if size >> twos == 1 {
            units
        } else {
            self.exprs.low_bits(product, self.exprs.width(start) - twos)
        };
        Some(
            Solution { count, ..solution }
                .doubting(Doubt::MayMiss, multiple.trailing_zeros() >= twos),
        )
    }

    /// `left < right` or `left <= right`, where the left side climbs, the right side falls, or
    /// both.
    fn solve_order(
        &mut self,
        stay: Test,
        left: Side,
        right: Side,
        entry: Context,
    ) -> Option<Solution> {
        let (sign, strict) = (stay.sign(), stay.is_strict());
        let (climb, fall) = (left.1, self.exprs.negate(right.1));
        let (climbs, falls) =
            (self.exprs.as_constant(climb) != Some(0), self.exprs.as_constant(fall) != Some(0));
        let directions = [climb, fall].map(|step| self.exprs.as_signed(step).map(i128::signum));
        match directions {
            [Some(-1), Some(0)] | [Some(0), Some(-1)] => {
                return self.solve_wrapping(stay, left, right, entry);
            }
            [Some(1), Some(1)] | [_, Some(0)] | [Some(0), _] => {}
            _ => return None,
        }
        // `i <= n` is `i < n + 1`. If that wraps, the count only shrinks, and `has_room` fails.
        let (low, high) = match (strict, climbs) {
            (true, _) => (left.0, right.0),
            (false, true) => (left.0, self.exprs.offset(right.0, 1)),
            (false, false) => (self.exprs.offset(left.0, -1), right.0),
        };
        let step = self.exprs.add(climb, fall);
        // A test that fails from the start has a distance of zero, not a negative one.
        let farthest = self.extreme_in(Extreme::Max(sign), &[high, low], entry);
        let distance = self.exprs.sub(farthest, low);

        let is_exact = self.exprs.as_constant(step).is_some_and(|step| {
            let apart = self.exprs.sub(high, low);
            step.is_power_of_two() && self.exprs.trailing_zeros(apart) >= step.trailing_zeros()
                || self.multiple(distance, entry).is_multiple_of(step)
        });
        // A counter that lands exactly on its bound stops there. Any other oversteps it, and needs
        // room to do so without wrapping.
        let is_safe = (strict && is_exact)
            || (!climbs || self.has_room(right.0, climb, 1, stay, entry))
                && (!falls || self.has_room(left.0, fall, -1, stay, entry));
        let moves = Test::new(Cond::Ugt, step, self.exprs.like(step, 0));
        let moves = self.proves(moves, entry);
        let count = match is_exact {
            true => self.exprs.div(distance, step),
            false => self.divide_up(distance, step, is_safe && moves && climbs != falls, entry),
        };
        let (start, bound) = if climbs { (left.0, right.0) } else { (right.0, left.0) };
        let divisor = Some(step).filter(|&step| self.exprs.as_constant(step) != Some(1));
        let solution = Solution { count, doubt: None, start, bound, divisor };
        Some(solution.doubting(Doubt::ZeroStep, moves).doubting(Doubt::MayWrap, is_safe))
    }

    /// Whether a step in this direction, from the last value that passes the test against `bound`,
    /// cannot wrap.
    fn has_room(
        &mut self,
        bound: Expr,
        step: Expr,
        direction: i128,
        stay: Test,
        entry: Context,
    ) -> bool {
        // `i < n` leaves `i + 1 <= n`.
        if stay.is_strict() && self.exprs.as_constant(step) == Some(1) {
            return true;
        }
        let full = Range::full(self.exprs.width(bound).min(126), stay.sign());
        let limit = if direction > 0 { full.max } else { -full.min };
        let (bound, step) =
            (self.lift(bound, stay.sign(), entry), self.lift(step, Sign::Unsigned, entry));
        step.plus(direction, &bound)
            .is_some_and(|end| self.is_at_most(&end, limit + i128::from(stay.is_strict()), entry))
    }

    /// The quotient, rounded up. `has_room` says that `distance + step - 1` cannot overflow.
    fn divide_up(&mut self, distance: Expr, step: Expr, has_room: bool, entry: Context) -> Expr {
        if !has_room {
            let one = self.exprs.like(distance, 1);
            // min(d, 1) + (d - min(d, 1)) / step rounds up too, and has no sum that could overflow.
            let first = self.extreme_in(Extreme::Min(Sign::Unsigned), &[distance, one], entry);
            let rest = self.exprs.sub(distance, first);
            let others = self.exprs.div(rest, step);
            return self.exprs.add(first, others);
        }
        let spare = self.exprs.offset(step, -1);
        let mut padded = self.exprs.add(distance, spare);
        // Repeated subtraction gives max(x, step - 1) here, whose quotient is that of x.
        if let Kind::Extreme(Extreme::Max(Sign::Unsigned), list) = self.exprs.kind(padded)
            && let [a, b] = list[..]
            && (a == spare || b == spare)
        {
            padded = if a == spare { b } else { a };
        }
        self.exprs.div(padded, step)
    }

    /// A counter that moves away from its bound stops only by wrapping. Measured from the bound, it
    /// climbs to a limit.
    fn solve_wrapping(
        &mut self,
        stay: Test,
        left: Side,
        right: Side,
        entry: Context,
    ) -> Option<Solution> {
        let (width, sign) = (self.exprs.width(left.0), stay.sign());
        let left_moves = self.exprs.as_constant(left.1) != Some(0);
        // `while (i < n) i--` is `while (n - 1 - i <u n - smallest)`, whose left side climbs.
        let apart = self.exprs.sub(right.0, left.0);
        let offset = (
            self.exprs.offset(apart, -i128::from(stay.is_strict())),
            self.exprs.sub(right.1, left.1),
        );
        let end = self
            .exprs
            .constant(width, if left_moves { sign.smallest(width) } else { sign.largest(width) });
        let span =
            if left_moves { self.exprs.sub(right.0, end) } else { self.exprs.sub(end, left.0) };
        let (limit, zero) =
            (self.exprs.offset(span, i128::from(!stay.is_strict())), self.exprs.like(span, 0));
        self.exprs.as_signed(offset.1).filter(|&step| step > 0)?;
        let solution =
            self.solve_order(Test::new(Cond::Ult, offset.0, limit), offset, (limit, zero), entry)?;
        let can_fail = stay.is_strict() || self.proves(Test::new(Cond::Ne, limit, zero), entry);
        let (start, bound) = if left_moves { (left.0, right.0) } else { (right.0, left.0) };
        Some(Solution { start, bound, ..solution }.doubting(Doubt::MayWrap, can_fail))
    }
}
