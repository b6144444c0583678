//! What is known at one point of a walk: each value's bounds, and how pairs of values compare.
//!
//! What a value's definition says holds for good. What a condition adds holds until the walk rolls
//! it back.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::{Bounds, Shape};
use crate::ir::{BinaryOp, CastOp, Cond, Function, Op, Terminator, Type, Value};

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

pub struct Facts {
    bounds: SecondaryMap<Value, Option<Bounds>>,
    orders: FxHashMap<(Value, Value), Orders>,
    log: Vec<Undo>,
}

/// How far a condition is followed into the values that it was computed from.
const DEPTH: u32 = 4;

impl Facts {
    pub fn new(function: &Function) -> Facts {
        let mut bounds = SecondaryMap::new();
        bounds.resize(function.values.len() + function.values.len() / 4);
        Facts { bounds, orders: FxHashMap::default(), log: Vec::new() }
    }

    pub fn define(&mut self, value: Value, bounds: Option<Bounds>) {
        self.bounds[value] = bounds;
    }

    #[inline]
    pub fn bounds(&self, function: &Function, value: Value) -> Option<Bounds> {
        let data = &function[value];
        match data.op {
            _ if !Bounds::tracks(data.ty) => None,
            Op::Const { low, .. } => Some(Bounds::exactly(data.ty, low)),
            _ => self.bounds[value].or_else(|| Some(Bounds::any(data.ty))),
        }
    }

    /// The only value that something other than a constant can have here.
    pub fn implied_constant(&self, value: Value) -> Option<u64> {
        self.bounds[value].as_ref()?.constant()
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
                Undo::Bounds(value, bounds) => self.bounds[value] = bounds,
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
        self.log.push(Undo::Bounds(value, self.bounds[value].replace(new)));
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
