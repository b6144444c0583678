//! Sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! It assumes the best until an edge proves otherwise, and so finds what `combine` cannot: values
//! that stay constant round a loop. It only rewrites their uses, and `combine` then folds the
//! branches.
//!
//! ```text
//! x = 1; while (more()) x = 2 - x; return x;    =>    while (more()); return 1;
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Changed, PassContext};
use crate::ir::{Block, Function, Op, Value, eval};

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    if !context.flow(function).has_cycle() {
        return Changed::No;
    }
    let states = Solver::new(function).solve();
    let mut changed = false;
    function.map_uses(|used| match states[used] {
        State::Constant(constant) if constant != used => {
            changed = true;
            constant
        }
        _ => used,
    });
    changed.into()
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    Unseen,
    /// A constant or an address.
    Constant(Value),
    Varying,
}

#[derive(Clone, Copy)]
enum User {
    Inst(Value),
    /// A terminator's operand.
    Choice,
    /// The argument of an edge that can be taken, with the parameter that receives it.
    Argument(Value),
}

struct Solver<'a> {
    function: &'a mut Function,
    states: SecondaryMap<Value, State>,
    /// Each value's newest use in a block that has been reached. Links count from 1.
    heads: SecondaryMap<Value, u32>,
    links: Vec<(Block, User, u32)>,
    reached: EntitySet<Block>,
    new_blocks: Vec<Block>,
    lowered: Vec<Value>,
}

impl Solver<'_> {
    fn new(function: &mut Function) -> Solver<'_> {
        let mut solver = Solver {
            states: SecondaryMap::with_capacity(function.values.len()),
            heads: SecondaryMap::with_capacity(function.values.len()),
            links: Vec::new(),
            reached: EntitySet::new(),
            new_blocks: vec![function.entry()],
            lowered: Vec::new(),
            function,
        };
        for &param in &solver.function[solver.function.entry()].params {
            solver.states[param] = State::Varying;
        }
        solver
    }

    fn solve(mut self) -> SecondaryMap<Value, State> {
        loop {
            if let Some(value) = self.lowered.pop() {
                let mut link = self.heads[value];
                while link != 0 {
                    let (block, user, next) = self.links[link as usize - 1];
                    self.revisit(block, user, value);
                    link = next;
                }
            } else if let Some(block) = self.new_blocks.pop() {
                for index in 0..self.function[block].insts.len() {
                    let inst = self.function[block].insts[index];
                    self.evaluate(inst);
                    if self.states[inst] != State::Varying {
                        self.function[inst]
                            .args
                            .clone()
                            .into_iter()
                            .for_each(|arg| self.watch(arg, block, User::Inst(inst)));
                    }
                }
                if let Some(operand) = self.function[block].terminator.operand() {
                    self.watch(operand, block, User::Choice);
                }
                self.follow_edges(block);
            } else {
                return self.states;
            }
        }
    }

    fn state(&self, value: Value) -> State {
        if self.function[value].op.is_unplaced() {
            State::Constant(value)
        } else {
            self.states[value]
        }
    }

    fn watch(&mut self, value: Value, block: Block, user: User) {
        if self.state(value) != State::Varying && !self.function[value].op.is_unplaced() {
            self.links.push((block, user, self.heads[value]));
            self.heads[value] = self.links.len() as u32;
        }
    }

    fn revisit(&mut self, block: Block, user: User, value: Value) {
        match user {
            User::Inst(inst) => self.evaluate(inst),
            User::Choice => self.follow_edges(block),
            User::Argument(param) => self.lower(param, self.state(value)),
        }
    }

    fn lower(&mut self, value: Value, state: State) {
        let old = self.states[value];
        if old != state && old != State::Varying {
            self.states[value] = if old == State::Unseen { state } else { State::Varying };
            self.lowered.push(value);
        }
    }

    /// Every operand has been seen, since its block dominates.
    fn evaluate(&mut self, inst: Value) {
        let state = self.constant_result(inst).map_or(State::Varying, State::Constant);
        self.lower(inst, state);
    }

    fn constant_result(&mut self, inst: Value) -> Option<Value> {
        let data = &self.function[inst];
        if !data.op.is_pure() || data.op == Op::IsConstant {
            return None;
        }
        if data.op == Op::Select {
            let State::Constant(chosen) =
                self.state(data.args[2 - self.number(data.args[0])? as usize])
            else {
                return None;
            };
            return Some(chosen);
        }
        let mut args = [0; 3];
        for (bits, &arg) in args.iter_mut().zip(&data.args) {
            *bits = self.number(arg)?;
        }
        let bits = eval::pure(
            &data.op,
            data.ty,
            self.function.ty(data.args[0]),
            &args[..data.args.len()],
        )?;
        Some(self.function.bits(data.ty, bits))
    }

    fn number(&self, value: Value) -> Option<u128> {
        let State::Constant(constant) = self.state(value) else { return None };
        self.function.constant(constant)
    }

    /// Runs at most twice for a block: once for a constant operand, and once for a varying one.
    fn follow_edges(&mut self, block: Block) {
        let terminator = &self.function[block].terminator;
        let chosen =
            terminator.operand().and_then(|operand| terminator.edge_for(self.number(operand)?));
        for edge in chosen.map_or(terminator.edges(), std::slice::from_ref).to_vec() {
            for (index, &arg) in edge.args.iter().enumerate() {
                let param = self.function[edge.target].params[index];
                self.lower(param, self.state(arg));
                self.watch(arg, block, User::Argument(param));
            }
            if self.reached.insert(edge.target) {
                self.new_blocks.push(edge.target);
            }
        }
    }
}
