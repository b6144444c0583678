//! Rebuilds one function, block by block, with a check at each access and at each decision that may
//! rest on uninitialised bits.

mod accesses;
mod decisions;
mod surroundings;

use cranelift_entity::SecondaryMap;
use kjit_midend::ir::{
    Access, AtomicOp, Block, Builder, Cfg, Edge, Function, Loc, Op, Terminator, Trap, Type, Value,
};
use rustc_hash::FxHashMap;
pub use surroundings::{Builtin, Summary, Surroundings};

use super::unset::{self, Origin};
use crate::protocol::Notes;

struct Rewriter<'a> {
    around: &'a Surroundings<'a>,
    notes: &'a mut Notes,
    function: &'a mut Function,
    block: Block,
    loc: Loc,
    origins: SecondaryMap<Value, Origin>,
    twins: SecondaryMap<Value, Option<Value>>,
    /// The frame, and the distance to its shadow.
    frame: Option<(Value, Value)>,
    /// By pointer, within one block of the source.
    distances: FxHashMap<Value, Value>,
    /// The values that must be initialised.
    deciders: Vec<(Value, Loc)>,
    returns_twin: bool,
}

pub fn run(function: &mut Function, around: &Surroundings, notes: &mut Notes) -> Summary {
    let (order, entry) = (Cfg::new(function).order().to_vec(), function.entry());
    function.layout.clone_from(&order);
    let origins = unset::origins(function, &order, |inst| around.origin(function, inst));
    let mut results = order.iter().filter_map(|&block| match function[block].terminator {
        Terminator::Return(result) => result,
        _ => None,
    });
    let returns_twin = results.any(|result| origins[result] != Origin::Nowhere);

    // The twins of a block's parameters follow them.
    let mut twins = SecondaryMap::new();
    for &block in &order {
        for param in function[block].params.clone() {
            if origins[param] != Origin::Nowhere {
                twins[param] = Some(function.add_param(block, function.ty(param)));
            }
        }
    }
    let mut rewriter = Rewriter {
        around,
        notes,
        function,
        block: entry,
        loc: Loc::UNKNOWN,
        origins,
        twins,
        frame: None,
        distances: FxHashMap::default(),
        deciders: Vec::new(),
        returns_twin,
    };
    order.into_iter().for_each(|block| rewriter.rebuild(block));
    let deciders = std::mem::take(&mut rewriter.deciders);
    let needed = unset::with_inputs(function, deciders);
    let needs = function[entry].params.iter().map(|&param| needed[param]).collect();
    function.compact();
    Summary { needs, returns_twin }
}

impl Rewriter<'_> {
    fn code(&mut self) -> Builder<'_> {
        Builder::at_end(self.function, self.block, self.loc)
    }

    fn word(&mut self, number: u64) -> Value {
        self.function.bits(self.function.word, number.into())
    }

    fn twin_or_zero(&mut self, value: Value) -> Value {
        self.twins[value].unwrap_or_else(|| self.function.bits(self.function.ty(value), 0))
    }

    fn rebuild(&mut self, block: Block) {
        let data = &mut self.function[block];
        let (insts, end) = (std::mem::take(&mut data.insts), data.terminator_loc);
        let mut terminator = data.terminator.clone();
        self.block = block;
        self.distances.clear();
        if let Some(pool) = self.around.pool.filter(|_| block == self.function.entry()) {
            let pool = self.function.symbol_addr(pool);
            let frame = self.around.support.enter.call(&mut self.code(), &[pool]);
            self.frame = Some((frame, self.look_up(frame)));
        }
        for inst in insts {
            self.loc = self.function[inst].loc;
            self.instruction(inst);
        }
        self.loc = end;
        self.finish(&mut terminator);
        let last = &mut self.function[self.block];
        (last.terminator, last.terminator_loc) = (terminator, end);
    }

    fn finish(&mut self, terminator: &mut Terminator) {
        // The frontend's checks are branches too, but not the program's.
        let is_check =
            |edge: &Edge| self.function[edge.target].terminator == Terminator::Trap(Trap::Explicit);
        match *terminator {
            Terminator::Branch { ref edges, .. } if edges.iter().any(is_check) => {}
            Terminator::Branch { condition: value, .. } | Terminator::Switch { value, .. } => {
                self.require_set(value, "a branch")
            }
            Terminator::Return(Some(result)) if self.returns_twin => {
                if self.around.is_called_unseen {
                    self.require_partly_set(result, "the result");
                }
                let (cell, twin) =
                    (self.function.symbol_addr(self.around.returned), self.twin_or_zero(result));
                let access = Access::natural(self.function.ty(twin));
                self.code().store(cell, twin, access);
            }
            _ => {}
        }
        for edge in terminator.edges_mut() {
            for index in 0..edge.args.len() {
                if self.twins[self.function[edge.target].params[index]].is_some() {
                    let twin = self.twin_or_zero(edge.args[index]);
                    edge.args.push(twin);
                }
            }
        }
        terminator.map_uses(|value| self.moved(value));
        if let (Terminator::Return(_), Some(pool), Some((frame, _))) =
            (&terminator, self.around.pool, self.frame)
        {
            let pool = self.function.symbol_addr(pool);
            self.around.support.leave.call(&mut self.code(), &[pool, frame]);
        }
    }

    /// The value, or for the address of a local that has moved, its place in the frame.
    fn moved(&mut self, value: Value) -> Value {
        match (&self.function[value].op, self.frame) {
            (&Op::SlotAddr(slot), Some((frame, _)))
                if let Some(offset) = self.around.offsets[slot] =>
            {
                self.code().offset(frame, offset as i64)
            }
            _ => value,
        }
    }

    /// Puts an instruction of the source in its place.
    fn keep(&mut self, inst: Value) {
        self.function[self.block].insts.push(inst);
    }

    fn instruction(&mut self, inst: Value) {
        for index in 0..self.function[inst].args.len() {
            self.function[inst].args[index] = self.moved(self.function[inst].args[index]);
        }
        let data = self.function[inst].clone();
        let args = &data.args[..];
        match data.op {
            _ if self.around.unchecked_copies.contains(&inst) => self.keep(inst),
            Op::Load(access) => self.load(inst, access),
            Op::Atomic(AtomicOp::Load) => self.load(inst, Access::natural(data.ty)),
            Op::Store(access) => {
                // A parameter has no twin to store.
                self.deciders.push((args[1], self.loc));
                self.store(inst, self.function.ty(args[1]), self.twins[args[1]], access)
            }
            Op::Atomic(op) if op != AtomicOp::Fence => {
                let ty = self.function.ty(args[1]);
                self.store(inst, ty, None, Access::natural(ty))
            }
            Op::MemCopy(_) => self.range(inst, Builtin::Copy, args),
            Op::MemSet(_) => self.range(inst, Builtin::Fill, args),
            Op::Call(signature) => self.call(inst, &signature),
            Op::VaStart => {
                self.keep(inst);
                let size = self.word(if self.function.word == Type::I64 { 24 } else { 4 });
                self.write_range(args[0], size, None);
            }
            Op::Alloca => {
                self.keep(inst);
                self.write_unchecked(inst, args[0]);
            }
            _ => {
                self.keep(inst);
                if self.origins[inst] != Origin::Nowhere {
                    let twins: Vec<_> = args.iter().map(|&arg| self.twins[arg]).collect();
                    self.twins[inst] = unset::derive(&mut self.code(), inst, &twins);
                }
            }
        }
    }

    /// Runs some code only if the condition holds. Gives that code's value, or else zero.
    fn rarely(
        &mut self,
        condition: Value,
        emit: impl FnOnce(&mut Builder) -> Option<Value>,
    ) -> Option<Value> {
        let mut insts = Vec::new();
        let value = emit(&mut Builder::into_list(self.function, &mut insts, self.loc));
        let zero = value.map(|value| self.function.bits(self.function.ty(value), 0));
        let rare = self.fork(condition, zero.as_slice());
        self.function[rare].insts = insts;
        self.function[rare].terminator = Terminator::Jump(Edge::with(self.block, value.as_slice()));
        value.map(|value| self.function.add_param(self.block, self.function.ty(value)))
    }

    /// Gives a new block for when the condition holds, and goes on in another.
    fn fork(&mut self, condition: Value, arguments: &[Value]) -> Block {
        let (rare, usual) = (self.function.add_block(), self.function.add_block());
        let edges = [Edge::to(rare), Edge::with(usual, arguments)];
        let data = &mut self.function[std::mem::replace(&mut self.block, usual)];
        data.terminator = Terminator::Branch { condition, edges, expected: Some(false) };
        data.terminator_loc = self.loc;
        self.function[rare].terminator_loc = self.loc;
        rare
    }
}
