//! Random statements: branches, switches, counted loops and calls.

use kjit_midend::ir::*;

use crate::generator::Generator;

const DEEPEST: u32 = 3;

impl Generator<'_> {
    pub fn statement(&mut self, depth: u32) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let ty = self.integer_type();
        let value = match self.rng.u32(..32) {
            0..3 if depth < DEEPEST => return self.branch(depth),
            3 if depth < DEEPEST => return self.switch(depth),
            4 | 5 if depth < DEEPEST => return self.counted_loop(depth),
            6 | 7 if !self.callees.is_empty() => return self.call(),
            8..13 => return self.store(ty),
            13 => return self.block_operation(),
            14 if self.one_in(4) => return self.dynamic_slot(depth),
            15 => self.atomic(ty),
            16 => self.floating(),
            17 | 18 => self.value(Type::I1),
            _ => self.expression(ty),
        };
        self.values.push(value);
    }

    pub fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..5).min(self.statements_left) {
            self.statement(depth + 1);
        }
    }

    /// A block with a few parameters, and their types.
    fn join(&mut self) -> (Block, Vec<Type>) {
        let block = self.function.add_block();
        let types: Vec<_> = (0..self.rng.u32(..4))
            .map(|_| if self.one_in(8) { Type::I1 } else { self.integer_type() })
            .collect();
        for &ty in &types {
            self.function.add_param(block, ty);
        }
        (block, types)
    }

    fn edge_to(&mut self, (target, types): &(Block, Vec<Type>)) -> Edge {
        Edge { target: *target, args: types.iter().map(|&ty| self.value(ty)).collect() }
    }

    fn enter(&mut self, block: Block) {
        self.block = block;
        self.values.extend(&self.function[block].params);
    }

    /// An edge that reaches the join, at once or through statements of its own.
    fn arm(&mut self, join: &(Block, Vec<Type>), depth: u32) -> Edge {
        if self.one_in(3) {
            return self.edge_to(join);
        }
        let (from, visible, start) = (self.block, self.values.len(), self.function.add_block());
        self.block = start;
        self.statements(depth);
        let edge = self.edge_to(join);
        self.function[self.block].terminator = Terminator::Jump(edge);
        self.block = from;
        self.values.truncate(visible);
        Edge::to(start)
    }

    fn branch(&mut self, depth: u32) {
        let (condition, join) = (self.value(Type::I1), self.join());
        let edges = [self.arm(&join, depth), self.arm(&join, depth)];
        let expected = self.one_in(4).then(|| self.rng.bool());
        self.function[self.block].terminator = Terminator::Branch { condition, edges, expected };
        self.enter(join.0);
    }

    fn switch(&mut self, depth: u32) {
        let (ty, join) = (self.integer_type(), self.join());
        let (value, mask) = (
            self.value(ty),
            self.rng.choice([7, 15, 15 | 1 << 7, 3 << 31 | 7, 7 << 32 | 1]).unwrap(),
        );
        let shift = self.rng.choice([0, 0, 5, u64::MAX - 3]).unwrap();
        let value = self.build().binary_const(BinaryOp::And, value, mask.into());
        let value = self.build().binary_const(BinaryOp::Add, value, shift.into());
        // With many cases, a loop round it is taken for an interpreter's.
        let most = if self.one_in(6) { 60 } else { 14 };
        let mut cases: Vec<u64> = (0..self.rng.u32(..most))
            .map(|_| (self.rng.u64(..) & mask).wrapping_add(shift) & ty.mask() as u64)
            .collect();
        cases.sort_unstable();
        cases.dedup();
        let mut edges: Vec<Edge> = Vec::new();
        for _ in 0..=cases.len() {
            let repeated = edges.last().cloned().filter(|_| self.one_in(3));
            edges.push(repeated.unwrap_or_else(|| self.arm(&join, depth + 1)));
        }
        self.function[self.block].terminator = Terminator::Switch { value, cases, edges };
        self.enter(join.0);
    }

    /// Counts down, and steps a pointer through the arena as `*p++` does.
    fn counted_loop(&mut self, depth: u32) {
        let (header, ty, exit) = (self.join(), self.integer_type(), self.function.add_block());
        let (rounds, start) = (self.function.int(ty, self.rng.i64(1..5)), self.arena_address(256));
        let mut entry = self.edge_to(&header);
        entry.args.extend([rounds, start]);
        self.function[self.block].terminator = Terminator::Jump(entry);
        self.enter(header.0);
        let [counter, pointer] =
            [ty, self.function.word].map(|ty| self.function.add_param(header.0, ty));
        let remaining = self.build().binary_const(BinaryOp::Add, counter, u128::MAX);
        let (element, direction) = (self.integer_type(), self.rng.choice([-1, 1]).unwrap());
        let stepped = self.build().offset(pointer, direction * i64::from(element.bytes()));
        if self.rng.bool() {
            let loaded = self.build().load(element, pointer, Access::natural(element));
            self.values.push(loaded);
        } else {
            let stored = self.value(element);
            self.build().store(pointer, stored, Access::natural(element));
        }
        self.statements(depth);
        let mut again = self.edge_to(&header);
        again.args.extend([remaining, stepped]);
        let (tested, last) = if self.rng.bool() { (counter, 1) } else { (remaining, 0) };
        let more = self.build().compare_const(Cond::Ne, tested, last);
        self.function[self.block].terminator = Terminator::branch(more, again, Edge::to(exit));
        self.block = exit;
    }

    fn call(&mut self) {
        let (symbol, signature) = self.rng.choice(self.callees).unwrap().clone();
        let result = signature.result.as_ref().unwrap();
        let result_address =
            signature.returns_aggregate().then(|| self.new_slot(result.size(), result.align()));
        let mut arguments = Vec::from_iter(result_address);
        for param in &signature.params {
            arguments.push(match param {
                AbiType::Scalar { ty, .. } => self.value(*ty),
                AbiType::Aggregate(aggregate) => self.address(aggregate.size, aggregate.align),
            });
        }
        let mut callee = self.function.symbol_addr(symbol);
        if self.one_in(3) {
            let cell = self.new_slot(8, 8);
            self.build().store(cell, callee, Access::aligned(8));
            let word = self.function.word;
            callee = self.build().load(word, cell, Access::natural(word));
        }
        let call = self.build().call(signature.clone(), callee, &arguments);
        self.receive(result_address.unwrap_or(call), result);
    }

    /// Makes a parameter or a result available to later statements.
    pub fn receive(&mut self, value: Value, abi: &AbiType) {
        let value = match *abi {
            AbiType::Aggregate(_) => return self.copy_to_arena(value, abi.size()),
            AbiType::Scalar { ty, .. } if ty.is_float() => {
                self.build().cast(CastOp::Bitcast, value, Type::int(ty.bits()).unwrap())
            }
            AbiType::Scalar { .. } => value,
        };
        self.values.push(value);
    }
}
