//! The values of a loop after some number of backedges, in terms of what exists before the loop.
//!
//! A caller that can test at run time passes a list, and gets more answers, with the tests that
//! they rest on. Nothing that rests on a test is cached.
//!
//! ```text
//! {a, +, b, +, c} after n backedges    =>    a + b * n + c * choose(n, 2)
//! ```

use super::bits::Sign;
use super::expr::{Expr, Kind, Operands, Test};
use super::{MAX_SIZE, Scev};
use crate::analysis::Loop;
use crate::ir::{Cond, Op, Value};

/// Tests that must all hold, or `None` if nothing may be assumed.
pub type Assumptions<'a> = Option<&'a mut Vec<Test>>;

const MAX_CLOSED_FORM: u32 = 16 * MAX_SIZE;
const MAX_ASSUMPTIONS: usize = 8;

impl Scev<'_> {
    /// An integer value of the loop on the trip that follows `count` backedges.
    pub fn exit_value(&mut self, value: Value, id: Loop, count: Expr) -> Option<Expr> {
        let expr = self.symbolic_at(value, self.loops[id].header);
        self.after(expr, id, count, None)
    }

    /// The same for a symbolic expression. The loop must really take that many backedges.
    pub fn after(
        &mut self,
        expr: Expr,
        id: Loop,
        count: Expr,
        mut assumed: Assumptions,
    ) -> Option<Expr> {
        if self.exprs.exists_before(expr, id) {
            return Some(expr);
        }
        let result = if let Kind::Unknown(_) = self.exprs.kind(expr) {
            let (param, _) = self.as_header_param(expr).filter(|&(_, of)| of == id)?;
            self.nested(|scev| scev.param_after(param, id, count, assumed))?
        } else {
            let operands = self.exprs.operands(expr).into_iter();
            let operands = operands
                .map(|e| self.after(e, id, count, assumed.as_deref_mut()))
                .collect::<Option<Operands>>()?;
            self.exprs.rebuild(expr, &operands)
        };
        (self.exprs.size(result) <= MAX_CLOSED_FORM).then_some(result)
    }

    fn param_after(
        &mut self,
        param: Value,
        id: Loop,
        count: Expr,
        assumed: Assumptions,
    ) -> Option<Expr> {
        if let Some(recurrence) = self.recurrence(param, id) {
            let (sign, counter) = match *self.exprs.kind(recurrence) {
                Kind::Extend(sign, narrow) => (sign, narrow),
                _ => (Sign::Unsigned, recurrence),
            };
            let operands = self.exprs.as_polynomial(counter, id)?;
            let last = self.exprs.evaluate(&operands, count);
            return Some(self.exprs.resize(last, self.exprs.width(recurrence), sign));
        }
        let (start, next) = self.start_and_next(param, id)?;
        let resolved = self.plain_evolution_in(next, id);
        let is_opaque = |part| {
            matches!(self.exprs.kind(part), Kind::Unknown(_)) && !self.exprs.exists_before(part, id)
        };
        if !self.exprs.any(resolved, &mut { is_opaque }) {
            // It only remembers something of the trip before.
            let (before, zero) = (self.exprs.offset(count, -1), self.exprs.like(count, 0));
            let remembered = self.after(next, id, before, None)?;
            return Some(self.exprs.select(Test::new(Cond::Eq, count, zero), start, remembered));
        }
        let recurrence = self.assumed_recurrence(param, id, count, assumed?)?;
        let operands = self.exprs.as_polynomial(recurrence, id)?;
        Some(self.exprs.evaluate(&operands, count))
    }

    /// A recurrence that holds for `count` backedges if inner loops end as counted and extended
    /// values do not wrap.
    fn assumed_recurrence(
        &mut self,
        param: Value,
        id: Loop,
        count: Expr,
        assumed: &mut Vec<Test>,
    ) -> Option<Expr> {
        let (start, next) = self.start_and_next(param, id)?;
        let mut on_each_trip = Vec::new();
        let next = self.through_inner_loops(next, id, &mut on_each_trip)?;
        for test in on_each_trip {
            self.assume_on_each_trip(test, id, count, assumed)?;
        }
        let own = self.unknown(param);
        let step = self.exprs.sub(next, own);
        let step = self.on_backedge(step, id)?;
        let step = self.assume_no_wrap(step, id, count, assumed)?;
        self.accumulate(start, step, id)
    }

    /// A test that does not change is made once. A line that is below a limit at both ends is below
    /// it throughout.
    fn assume_on_each_trip(
        &mut self,
        test: Test,
        id: Loop,
        count: Expr,
        assumed: &mut Vec<Test>,
    ) -> Option<()> {
        if self.exprs.exists_before(test.left, id) && self.exprs.exists_before(test.right, id) {
            assumed.push(test);
            return Some(());
        }
        let line = self.on_backedge(test.left, id)?;
        let (first, step) = self.exprs.as_affine(line, id)?;
        // With these sizes the line cannot leave the range and wrap back into it.
        self.exprs.as_signed(step).filter(|step| step.unsigned_abs() < 1 << 31)?;
        self.exprs
            .as_constant(test.right)
            .filter(|&limit| limit <= 1 << 32 && test.cond == Cond::Ult)?;
        (self.exprs.width(line) == 64 && self.exprs.width(count) <= 32).then(|| {
            let last = self.exprs.evaluate(&[first, step], count);
            assumed.extend([first, last].map(|left| Test { left, ..test }));
        })
    }

    fn through_inner_loops(
        &mut self,
        expr: Expr,
        id: Loop,
        assumed: &mut Vec<Test>,
    ) -> Option<Expr> {
        match *self.exprs.kind(expr) {
            _ if self.exprs.exists_before(expr, id) || self.as_header_param(expr).is_some() => {
                Some(expr)
            }
            Kind::Unknown(value) if self.function[value].op == Op::Param => self.nested(|scev| {
                let summary = scev.after_inner_loop(value, Some(assumed))?;
                scev.through_inner_loops(
                    Some(summary).filter(|_| assumed.len() <= MAX_ASSUMPTIONS)?,
                    id,
                    assumed,
                )
            }),
            Kind::Unknown(_) => None,
            _ => {
                let operands = self.exprs.operands(expr).into_iter();
                let operands = operands
                    .map(|e| self.through_inner_loops(e, id, assumed))
                    .collect::<Option<Operands>>()?;
                Some(self.exprs.rebuild(expr, &operands))
                    .filter(|&result| self.exprs.size(result) <= MAX_SIZE)
            }
        }
    }

    /// A polynomial that equals an evolution for `count` backedges, if the narrow counters that it
    /// extends do not wrap in that time.
    pub fn assume_no_wrap(
        &mut self,
        expr: Expr,
        id: Loop,
        count: Expr,
        assumed: &mut Vec<Test>,
    ) -> Option<Expr> {
        if self.exprs.as_polynomial(expr, id).is_some() {
            return Some(expr);
        }
        match *self.exprs.kind(expr) {
            Kind::Sum(..) | Kind::Product(_) => {
                let operands = self.exprs.operands(expr).into_iter();
                let operands = operands
                    .map(|e| self.assume_no_wrap(e, id, count, assumed))
                    .collect::<Option<Operands>>()?;
                Some(self.exprs.rebuild(expr, &operands))
            }
            Kind::Extend(sign, narrow) => {
                let (start, step) = self.exprs.as_affine(narrow, id)?;
                self.assume_in_range(start, step, sign, id, count, assumed)?;
                let width = self.exprs.width(expr);
                let wide = [
                    self.exprs.resize(start, width, sign),
                    self.exprs.resize(step, width, Sign::Signed),
                ];
                Some(self.exprs.rec(id, &wide))
            }
            _ => None,
        }
    }

    /// A line stays in range if its last point does, which 64 bits can tell for up to 32 bits of
    /// step and of count.
    fn assume_in_range(
        &mut self,
        start: Expr,
        step: Expr,
        sign: Sign,
        id: Loop,
        count: Expr,
        assumed: &mut Vec<Test>,
    ) -> Option<()> {
        let width = Some(self.exprs.width(start))
            .filter(|&width| width <= 32 && self.exprs.width(count) <= 64)?;
        let exprs = &mut self.exprs;
        let (start, step) = (exprs.resize(start, 64, sign), exprs.resize(step, 64, Sign::Signed));
        let count = exprs.resize(count, 64, Sign::Unsigned);
        let last = exprs.evaluate(&[start, step], count);
        // Adding 2^(width - 1) maps the signed range onto the unsigned one: one test serves both.
        let last = exprs.offset(last, sign.smallest(width) as i128);
        let tests = [(count, 32), (last, width)]
            .map(|(e, bits)| Test::new(Cond::Ult, e, exprs.constant(64, 1 << bits)));
        let entry = self.at_start(self.loops[id].header);
        for test in tests {
            match self.outcome(test, entry) {
                Some(true) => {}
                // A narrower value is a mask or a byte, which is meant to wrap.
                None if width == 16 || width == 32 => {
                    assumed.extend(Some(test).filter(|test| !assumed.contains(test)))
                }
                _ => return None,
            }
        }
        Some(())
    }

    /// The value of a parameter of a block that only the exits of one loop lead to, and all with
    /// the same value.
    pub(super) fn after_inner_loop(
        &mut self,
        param: Value,
        mut assumed: Assumptions,
    ) -> Option<Expr> {
        let (block, incoming) = (self.placement[param].expand()?, self.incoming(param));
        let first = *incoming.first()?;
        let id = self
            .loops
            .innermost(first.from)
            .filter(|&id| self.loops[id].parent == self.loops.innermost(block))?;
        if incoming
            .iter()
            .any(|other| other.value != first.value || self.loops.innermost(other.from) != Some(id))
        {
            return None;
        }
        let backedges = self.backedge_count(id)?;
        if !backedges.provisos.is_empty() {
            assumed.as_deref_mut()?.extend(backedges.provisos.iter().map(|&(_, test)| test));
        }
        let leaving = self.symbolic_at(first.value, first.from);
        self.after(leaving, id, backedges.count, assumed)
    }
}
