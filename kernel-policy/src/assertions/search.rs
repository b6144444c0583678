//! Looks for inputs on which a run arrives at a call. It changes one input at a time, guided by
//! the comparisons that the last run made, and keeps each change that loses no ground.
//!
//! A run answers no to `__builtin_constant_p`. That is right only if the operand does vary, so a
//! second run must come the same way with another value. Otherwise the answer is in doubt, and the
//! search starts again without it.

use fastrand::Rng;
use kjit_midend::ir::{Module, Symbol, Type, Value};

use super::route::{Callers, Leg};
use super::run::{Choices, Comparison, Input, Question, Trace, World};
use crate::compilers::Pipeline;

/// The runs that look for one arrival, and those that look for one other value.
const TRIES: usize = 600;
const TRIES_TO_VARY: usize = 48;
/// After this many runs that gain no ground, the search starts from other inputs.
const PATIENCE: usize = 100;
/// The instructions that are run for one call, and for all of a file's.
const STEPS_FOR_CALL: usize = 400_000;
const STEPS_FOR_FILE: usize = 20_000_000;

pub struct Search<'a> {
    world: World<'a>,
    callers: Callers<'a>,
    random: Rng,
    steps: usize,
    last_step: usize,
}

impl<'a> Search<'a> {
    /// The module must still hold each `__builtin_constant_p` that has not folded.
    pub fn new(module: &'a Module, pipeline: Pipeline) -> Search<'a> {
        let (world, callers) = (World::new(module), Callers::new(module, pipeline));
        Search { world, callers, random: Rng::with_seed(0), steps: 0, last_step: 0 }
    }

    /// Whether it can show that no compiler removes the call.
    pub fn arrives_at(&mut self, function: Symbol, call: Value) -> bool {
        // The answer for one call must not change with the calls before it.
        self.random.seed(0);
        self.last_step = (self.steps + STEPS_FOR_CALL).min(STEPS_FOR_FILE);
        self.callers.routes(function, call).iter().any(|route| self.arrives_by(route))
    }

    fn arrives_by(&mut self, route: &[Leg]) -> bool {
        self.world.doubted.clear();
        while let Some((choices, trace)) = self.find(route) {
            let mut asked = trace.questions.clone();
            asked.sort_by_key(|question| question.site);
            asked.dedup_by_key(|question| question.site);
            asked.retain(|question| !self.varies(route, &choices, &trace, question));
            if asked.is_empty() {
                return true;
            }
            self.world.doubted.extend(asked.iter().map(|question| question.site));
        }
        false
    }

    fn run(&mut self, route: &[Leg], choices: &Choices) -> Option<Trace> {
        let trace = (self.steps < self.last_step).then(|| self.world.run(route, choices))?;
        self.steps += trace.steps;
        Some(trace)
    }

    fn find(&mut self, route: &[Leg]) -> Option<(Choices, Trace)> {
        let mut choices = Choices::default();
        let (mut best, mut idle) = (self.run(route, &choices)?, 0);
        for _ in 0..TRIES {
            if best.has_arrived {
                return Some((choices, best));
            }
            // Mostly the comparison that sent the run astray, but at times an earlier one: another
            // way may avoid it.
            let is_blamed = |it: &&Comparison| it.inputs & best.blame != 0;
            let blamed: Vec<_> = best.comparisons.iter().filter(is_blamed).copied().collect();
            let is_direct = !blamed.is_empty() && self.random.u8(..3) != 0;
            let comparison = self.recent(if is_direct { &blamed } else { &best.comparisons })?;
            let inputs = inputs_in(&best, comparison.inputs);
            let input = self.recent(&inputs)?;
            let mut changed = choices.clone();
            changed.insert(input.site, self.another(input, comparison.sides));
            let trace = self.run(route, &changed)?;
            idle = if trace.progress > best.progress { 0 } else { idle + 1 };
            if trace.has_arrived || trace.progress >= best.progress || idle % PATIENCE == 0 {
                (choices, best) = (changed, trace);
            }
        }
        None
    }

    fn varies(
        &mut self,
        route: &[Leg],
        choices: &Choices,
        trace: &Trace,
        asked: &Question,
    ) -> bool {
        let mut inputs = inputs_in(trace, asked.operand.inputs);
        inputs.retain(|input| !input.is_local);
        let related = trace.comparisons.iter().filter(|it| it.inputs & asked.operand.inputs != 0);
        let related: Vec<_> = related.map(|it| it.sides).collect();
        let mut attempt = || {
            let input = self.recent(&inputs)?;
            let sides = self.recent(&related).unwrap_or_default();
            let mut changed = choices.clone();
            changed.insert(input.site, self.another(input, sides));
            let is_other = |again: &Question| {
                (again.site, again.path) == (asked.site, asked.path)
                    && again.operand.bits != asked.operand.bits
            };
            Some(self.run(route, &changed)?.questions.iter().any(is_other))
        };
        (0..TRIES_TO_VARY).map_while(|_| attempt()).any(|has_varied| has_varied)
    }

    /// One of the items, and more likely a late one.
    fn recent<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        let count = Some(items.len()).filter(|&count| count > 0)?;
        let span = count.min(1 << self.random.u32(..=count.next_power_of_two().ilog2()));
        Some(items[count - 1 - self.random.usize(..span)])
    }

    /// A value of the input that may turn a comparison of these two numbers the other way.
    fn another(&mut self, input: Input, [left, right]: [u128; 2]) -> u128 {
        let Input { bits: old, ty, .. } = input;
        let (bit, nudge) = (self.random.u32(..ty.bits()), self.random.i128(-1..=1) as u128);
        let gap = right.wrapping_sub(left).wrapping_add(nudge);
        let new = match self.random.u8(..12) {
            0..=2 => old.wrapping_add(gap),
            3 => old.wrapping_sub(gap),
            4 => old ^ left ^ right,
            5 => old ^ (left ^ right) << bit,
            6 => old ^ 1 << bit,
            7 => right.wrapping_add(nudge),
            8 => nudge,
            9 => self.random.u128(..16),
            10 => self.random.u128(..) & ty.mask() >> bit,
            _ => self.random.u128(..),
        };
        // The IR does not tell a `_Bool` from a byte, but a compiler knows that one is at most 1.
        if ty == Type::I8 && right <= 2 { new & 1 } else { new }
    }
}

fn inputs_in(trace: &Trace, mask: u64) -> Vec<Input> {
    let numbered = trace.inputs.iter().enumerate();
    numbered.filter(|(number, _)| mask >> (number % 64) & 1 != 0).map(|(_, &input)| input).collect()
}
