//! What is known at one point of a walk: each value's bounds, and how pairs of values compare.
//!
//! What a value's definition says holds for good. What a condition adds holds until the walk rolls
//! it back. A pass that rewrites as it goes makes the walk itself; `bounds_at` and `decide_at` make
//! just enough of it to answer one question about a finished function.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::guards::{self, Guard};
use super::{Bounds, ControlFlow, Shape};
use crate::ir::{BinaryOp, Block, CastOp, Cond, Function, Op, Terminator, Type, Value};

/// A set of the five ways in which two integers can compare: equal, or less or greater in each
/// signedness.
type Orders = u8;

const ANY_ORDER: Orders = 0b11111;

fn orders(cond: Cond) -> Orders {
    match cond {
        Cond::Eq => 0b00001,
        Cond::Ult => 0b00110,
        Cond::Ugt => 0b11000,
        Cond::Slt => 0b01010,
        Cond::Sgt => 0b10100,
        _ => ANY_ORDER & !orders(cond.negated()),
    }
}

enum Undo {
    Bounds(Value, Option<Bounds>),
    Orders((Value, Value), Orders),
}

pub struct Ranges {
    /// Where each value is in `bounds`. Those of which nothing is known, as of most, share its
    /// first place, which stays `None`.
    places: SecondaryMap<Value, u32>,
    bounds: Vec<Option<Bounds>>,
    orders: FxHashMap<(Value, Value), Orders>,
    log: Vec<Undo>,
}

/// How far a condition is followed into the values that it was computed from.
const DEPTH: u32 = 4;

impl Ranges {
    pub fn new(function: &Function) -> Ranges {
        let mut places = SecondaryMap::new();
        places.resize(function.values.len() + function.values.len() / 4);
        Ranges { places, bounds: vec![None], orders: FxHashMap::default(), log: Vec::new() }
    }

    fn known(&self, value: Value) -> Option<Bounds> {
        self.bounds[self.places[value] as usize]
    }

    fn known_mut(&mut self, value: Value) -> &mut Option<Bounds> {
        if self.places[value] == 0 {
            self.places[value] = self.bounds.len() as u32;
            self.bounds.push(None);
        }
        &mut self.bounds[self.places[value] as usize]
    }

    pub fn define(&mut self, value: Value, bounds: Option<Bounds>) {
        let bounds = bounds.filter(|&bounds| bounds != Bounds::any(bounds.ty));
        if bounds != self.known(value) {
            *self.known_mut(value) = bounds;
        }
    }

    #[inline]
    pub fn bounds(&self, function: &Function, value: Value) -> Option<Bounds> {
        let data = &function[value];
        match data.op {
            _ if !Bounds::tracks(data.ty) => None,
            Op::Const { low, .. } => Some(Bounds::exactly(data.ty, low)),
            _ => self.known(value).or_else(|| Some(Bounds::any(data.ty))),
        }
    }

    /// The only value that something other than a constant can have here.
    pub fn implied_constant(&self, value: Value) -> Option<u64> {
        self.known(value)?.constant()
    }

    pub fn decide(
        &self,
        function: &Function,
        cond: Cond,
        left: Value,
        right: Value,
    ) -> Option<bool> {
        if left > right {
            return self.decide(function, cond.swapped(), right, left);
        }
        let known = self.orders.get(&(left, right)).copied().unwrap_or(ANY_ORDER);
        let possible = if left == right { orders(Cond::Eq) } else { known };
        match possible & orders(cond) {
            0 => Some(false),
            holding if holding == possible => Some(true),
            _ => self.bounds(function, left)?.decides(cond, self.bounds(function, right)?),
        }
    }

    /// A point to roll back to.
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    pub fn roll_back(&mut self, mark: usize) {
        for undo in self.log.drain(mark..).rev() {
            match undo {
                Undo::Bounds(value, bounds) => self.bounds[self.places[value] as usize] = bounds,
                Undo::Orders(pair, ANY_ORDER) => drop(self.orders.remove(&pair)),
                Undo::Orders(pair, orders) => drop(self.orders.insert(pair, orders)),
            }
        }
    }

    /// Learns what it means that a terminator took one of its edges.
    pub fn take_edge(&mut self, function: &Function, terminator: &Terminator, edge: usize) {
        match terminator {
            &Terminator::Branch { condition, .. } => self.assume(function, condition, edge == 0),
            Terminator::Switch { value, cases, .. } if edge < cases.len() => {
                self.narrow(function, *value, Bounds::exactly(function.ty(*value), cases[edge]));
            }
            _ => {}
        }
    }

    pub fn assume(&mut self, function: &Function, condition: Value, holds: bool) {
        self.narrow(function, condition, Bounds::exactly(Type::I1, holds.into()));
    }

    /// Learns that a value is within these bounds.
    pub fn narrow(&mut self, function: &Function, value: Value, bounds: Bounds) {
        self.narrow_within(function, value, bounds, DEPTH);
    }

    fn narrow_within(&mut self, function: &Function, value: Value, bounds: Bounds, depth: u32) {
        let shape = Shape::of(function, value);
        let Some(old) = self.bounds(function, value).filter(|_| !matches!(shape, Shape::Const(_)))
        else {
            return;
        };
        let new = old.intersection(bounds);
        if new == old {
            return;
        }
        let before = self.known_mut(value).replace(new);
        self.log.push(Undo::Bounds(value, before));
        // What is known of a result tells of its operands: `x + 5 < 9` puts `x` within -5 to 3.
        let Some(depth) = depth.checked_sub(1) else { return };
        match shape {
            Shape::Compare(cond, left, right) if let Some(holds) = new.constant() => {
                self.relate(
                    function,
                    if holds == 1 { cond } else { cond.negated() },
                    left,
                    right,
                    depth,
                );
            }
            Shape::Cast(CastOp::ZExt | CastOp::SExt, source) => {
                self.narrow_within(
                    function,
                    source,
                    new.cast(CastOp::Trunc, function.ty(source)),
                    depth,
                );
            }
            Shape::Binary(op, left, right) if let Some(other) = self.bounds(function, right) => {
                let any = Bounds::any(new.ty);
                let operand = match op {
                    BinaryOp::Add if other.constant().is_some() => new.binary(BinaryOp::Sub, other),
                    BinaryOp::Xor if other.constant().is_some() => new.binary(BinaryOp::Xor, other),
                    BinaryOp::And => {
                        Bounds { ones: new.ones, zeros: new.zeros & other.ones, ..any }
                    }
                    BinaryOp::Or => Bounds { zeros: new.zeros, ..any },
                    // `x >> 32 == 0` gives `x < 1 << 32`.
                    BinaryOp::LShr
                        if new.constant() == Some(0)
                            && let Some(count) = other.constant() =>
                    {
                        Bounds::unsigned(new.ty, 0, (1 << (count % u64::from(new.ty.bits()))) - 1)
                    }
                    _ => return,
                };
                self.narrow_within(function, left, operand, depth);
                if matches!(op, BinaryOp::And | BinaryOp::Or)
                    && new.ty == Type::I1
                    && other.constant().is_none()
                {
                    self.narrow_within(function, right, operand, depth);
                }
            }
            _ => {}
        }
    }

    fn relate(&mut self, function: &Function, cond: Cond, left: Value, right: Value, depth: u32) {
        let (pair, holding) =
            if left > right { ((right, left), cond.swapped()) } else { ((left, right), cond) };
        let known = self.orders.entry(pair).or_insert(ANY_ORDER);
        self.log.push(Undo::Orders(pair, *known));
        *known &= orders(holding);
        if let (Some(a), Some(b)) = (self.bounds(function, left), self.bounds(function, right)) {
            self.narrow_within(function, left, a.given(cond, b), depth);
            if b.constant().is_none() {
                self.narrow_within(function, right, b.given(cond.swapped(), a), depth);
            }
        }
    }
}

/// How many values one question may look at, and how far it goes from the first.
const EFFORT: u32 = 200;
const DEEPEST_EXPRESSION: u32 = 8;

/// Answers questions about a function that no longer changes.
pub struct RangeFinder {
    ranges: Ranges,
    /// Each parameter's block and index, unless the block heads a cycle.
    joins: FxHashMap<Value, (Block, usize)>,
    effort: u32,
}

impl RangeFinder {
    pub fn new(function: &Function, flow: &ControlFlow) -> RangeFinder {
        let blocks = flow.cfg.order()[1..].iter().filter(|&&block| !flow.heads_cycle(block));
        let joins = blocks.flat_map(|&block| {
            (0..).zip(&function[block].params).map(move |(index, &param)| (param, (block, index)))
        });
        RangeFinder { ranges: Ranges::new(function), joins: joins.collect(), effort: 0 }
    }

    /// The bounds that follow from how the value is computed and, given a block, from the guards
    /// there. `None` if it is no integer of at most 64 bits.
    pub fn bounds_at(
        &mut self,
        function: &Function,
        flow: &ControlFlow,
        value: Value,
        at: Option<Block>,
    ) -> Option<Bounds> {
        self.effort = EFFORT;
        let guards = at.into_iter().flat_map(|at| guards::above(function, flow, at));
        self.under(function, guards, |this| this.derive(function, flow, value, DEEPEST_EXPRESSION))
    }

    /// The outcome of a comparison in a block, if it can have only one.
    pub fn decide_at(
        &mut self,
        function: &Function,
        flow: &ControlFlow,
        (cond, left, right): (Cond, Value, Value),
        at: Block,
    ) -> Option<bool> {
        let guards = guards::above(function, flow, at);
        self.under(function, guards, |this| this.ranges.decide(function, cond, left, right))
            .or_else(|| {
                let [left, right] =
                    [left, right].map(|side| self.bounds_at(function, flow, side, Some(at)));
                left?.decides(cond, right?)
            })
    }

    /// Asks a question while the guards, which come nearest first, are assumed.
    fn under<T>(
        &mut self,
        function: &Function,
        guards: impl IntoIterator<Item = Guard>,
        question: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mark = self.ranges.mark();
        let parts: Vec<Guard> =
            guards.into_iter().flat_map(|guard| guard.parts(function)).collect();
        for &Guard { condition, holds } in parts.iter().rev() {
            // No walk has defined the operands, and `x < (u64)small` is worth nothing without that.
            for &operand in &function[condition].args {
                if let Some(bounds) = Bounds::of(function, operand) {
                    self.ranges.narrow_within(function, operand, bounds, 0);
                }
            }
            self.ranges.assume(function, condition, holds);
        }
        let answer = question(self);
        self.ranges.roll_back(mark);
        answer
    }

    fn derive(
        &mut self,
        function: &Function,
        flow: &ControlFlow,
        value: Value,
        depth: u32,
    ) -> Option<Bounds> {
        let known = self.ranges.bounds(function, value)?;
        if depth == 0 || self.effort == 0 || known.constant().is_some() {
            return Some(known);
        }
        self.effort -= 1;
        // Each way in which the value can come about, with what is known on that way.
        let mut ways: Vec<(Value, Vec<Guard>)> = Vec::new();
        if let Shape::Select(condition, if_true, if_false) = Shape::of(function, value) {
            let arms = [(if_true, true), (if_false, false)];
            ways.extend(arms.map(|(arm, holds)| (arm, vec![Guard { condition, holds }])));
        } else if let Some(&(block, index)) = self.joins.get(&value) {
            for &from in flow.cfg.predecessors(block).iter().take(EFFORT as usize + 1) {
                // Both edges of a branch may lead here, so each has a guard of its own.
                let terminator = &function[from].terminator;
                let edges = terminator.edges().iter().enumerate();
                for (number, edge) in edges.filter(|(_, edge)| edge.target == block) {
                    let mut guards = Vec::new();
                    if let Terminator::Branch { condition, .. } = *terminator {
                        guards.push(Guard { condition, holds: number == 0 });
                    }
                    guards.extend(guards::above(function, flow, from));
                    ways.push((edge.args[index], guards));
                }
            }
        }
        let derived = if ways.len() > EFFORT as usize {
            None
        } else if ways.is_empty() {
            let data = &function[value];
            let operands = data.args.iter().filter(|_| data.op.is_pure());
            let operands: Vec<_> =
                operands.map(|&arg| (arg, self.derive(function, flow, arg, depth - 1))).collect();
            Bounds::derive(function, value, |arg| operands.iter().find(|(of, _)| *of == arg)?.1)
        } else {
            let each = ways.into_iter().filter_map(|(source, guards)| {
                self.under(function, guards, |this| this.derive(function, flow, source, depth - 1))
            });
            each.reduce(Bounds::union)
        };
        Some(derived.map_or(known, |derived| derived.intersection(known)))
    }
}
