//! Flattens a loop's branches into selections, so that every lane can run the same instructions.
//!
//! ```text
//! if (a[i] < 0) t = 1; else t = 2;    =>    t = a[i] < 0 ? 1 : 2;
//! ```
//!
//! The new scalar instructions are in no block: they only say what the lanes are to compute.

use kjit_midend::analysis::guards::Guard;
use kjit_midend::ir::{BinaryOp, Block, Function, Loc, Op, Type, Value};
use kjit_midend::transform::loop_form::Form;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::loops::sweep::{Obstacle, Stream, Sweep};

#[derive(Default)]
pub struct Body {
    /// Every value that the loop defines, or that has been made up from those.
    varying: FxHashSet<Value>,
    /// The selection for each parameter of a block but the header, and each value's new spelling.
    stand_ins: FxHashMap<Value, Value>,
    /// The index of each stream to make, in order, with the value if it is a store.
    pub accesses: Vec<(usize, Option<Value>)>,
}

/// When each block runs. One that runs on every trip is missing.
type Conditions = FxHashMap<Block, Value>;

impl Body {
    pub fn flatten(function: &mut Function, form: &Form, sweep: &Sweep) -> Result<Body, Obstacle> {
        let (mut body, mut conditions) = (Body::default(), Conditions::default());
        for &block in form.blocks(sweep.id) {
            body.varying.extend(function[block].params.iter().chain(&function[block].insts));
            if block != sweep.shape.header {
                let is_sure = form.flow.dominators().dominates(block, sweep.shape.latch);
                let condition = body.join(function, form, block, &conditions);
                conditions.extend(condition.filter(|_| !is_sure).map(|when| (block, when)));
            }
        }
        let same =
            |a: &Stream, b: &Stream| (a.start, a.stride, a.bytes) == (b.start, b.stride, b.bytes);
        let is_sure = |stream: &Stream| !conditions.contains_key(&stream.block);
        let is_arm = |stream: &Stream| stream.is_store && !is_sure(stream);
        let mut next = 0;
        for group in sweep.streams.chunk_by(|a, b| is_arm(a) && is_arm(b) && same(a, b)) {
            let first = &group[0];
            // A load may be made for all lanes if every trip touches that element anyway.
            if !first.is_store && !sweep.streams.iter().any(|at| is_sure(at) && same(at, first)) {
                return Err(Obstacle::Conditional("read"));
            }
            // Stores in the arms of a branch are one store, if no trip gets past them all.
            if is_arm(first) && !covers_every_path(function, form, sweep, group) {
                return Err(Obstacle::Conditional("write"));
            }
            let mut stored = function[first.inst].args.get(1).copied();
            for arm in &group[1..] {
                let (new, old) = (function[arm.inst].args[1], stored.expect("it is a store"));
                if function.ty(new) != function.ty(old) {
                    return Err(Obstacle::Conditional("write"));
                }
                stored = Some(body.select(function, conditions[&arm.block], new, old));
            }
            body.accesses.push((next, stored));
            next += group.len();
        }
        Ok(body)
    }

    /// Gives a block's parameters their selections, and returns when the block runs.
    fn join(
        &mut self,
        function: &mut Function,
        form: &Form,
        block: Block,
        conditions: &Conditions,
    ) -> Option<Value> {
        let mut ways: Vec<(Option<Value>, Vec<Value>)> = Vec::new();
        for &from in form.flow.cfg.predecessors(block) {
            let terminator = function[from].terminator.clone();
            for (index, edge) in terminator.edges().iter().enumerate() {
                if edge.target != block {
                    continue;
                }
                let guard =
                    terminator.operand().map(|condition| Guard { condition, holds: index == 0 });
                let taken = guard.map(|guard| self.truth(function, guard));
                let when = match (conditions.get(&from).copied(), taken) {
                    (Some(a), Some(b)) => Some(self.binary(function, BinaryOp::And, a, b)),
                    (a, b) => a.or(b),
                };
                ways.push((when, edge.args.to_vec()));
            }
        }
        for (index, param) in function[block].params.clone().into_iter().enumerate() {
            // The ways exclude each other, so the last needs no test.
            let chosen = ways.iter().rev().map(|(when, args)| (*when, args[index])).reduce(
                |(_, other), (when, arg)| {
                    (None, when.map_or(arg, |when| self.select(function, when, arg, other)))
                },
            );
            self.stand_ins.extend(chosen.map(|(_, value)| (param, self.resolve(value))));
        }
        let whens: Vec<Value> = ways.iter().map(|way| way.0).collect::<Option<_>>()?;
        whens.into_iter().reduce(|a, b| self.binary(function, BinaryOp::Or, a, b))
    }

    fn truth(&mut self, function: &mut Function, guard: Guard) -> Value {
        if guard.holds {
            return guard.condition;
        }
        let one = function.bits(Type::I1, 1);
        self.binary(function, BinaryOp::Xor, guard.condition, one)
    }

    pub fn make(&mut self, function: &mut Function, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = function.create(op, ty, args, Loc::UNKNOWN);
        self.varying.insert(value);
        value
    }

    pub fn binary(&mut self, function: &mut Function, op: BinaryOp, a: Value, b: Value) -> Value {
        self.make(function, Op::Binary(op), function.ty(a), &[a, b])
    }

    pub fn select(&mut self, function: &mut Function, when: Value, a: Value, b: Value) -> Value {
        if a == b { a } else { self.make(function, Op::Select, function.ty(a), &[when, a, b]) }
    }

    /// The instruction, header parameter or invariant that a value comes to.
    pub fn resolve(&self, value: Value) -> Value {
        self.stand_ins.get(&value).map_or(value, |&next| self.resolve(next))
    }

    pub fn replace(&mut self, old: Value, new: Value) {
        self.stand_ins.insert(old, new);
    }

    pub fn values(&self) -> Vec<Value> {
        let mut values: Vec<Value> = self.varying.iter().copied().collect();
        values.sort_unstable();
        values
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(&value)
    }
}

fn covers_every_path(function: &Function, form: &Form, sweep: &Sweep, stores: &[Stream]) -> bool {
    // The blocks that a trip can enter without having stored. Their order puts causes first.
    let mut unstored = vec![sweep.shape.header];
    for &block in form.blocks(sweep.id) {
        if unstored.contains(&block) && stores.iter().all(|store| store.block != block) {
            unstored.extend(function[block].terminator.successors());
        }
    }
    !unstored.contains(&sweep.shape.latch)
}
