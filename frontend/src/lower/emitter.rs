//! Appends instructions to a function, folding those on constants, and keeps track of which code
//! can run.
//!
//! After a jump there is no live block until one is started that something leads to. Whatever is
//! emitted meanwhile goes nowhere, so an expression may stop half way, as at a `noreturn` call,
//! without its callers knowing.

use cranelift_entity::EntitySet;
use kjit_midend::ir::{
    Access, BinaryOp, Block, CastOp, Cond, Edge, Function, Loc, Op, Pos, SlotData, Terminator,
    Type, Value, eval,
};
use smallvec::SmallVec;

pub struct Emitter {
    pub function: Function,
    /// Goes on each new instruction.
    pub pos: Pos,
    current: Option<Block>,
    /// The blocks that live code leads to.
    reached: EntitySet<Block>,
    /// The blocks in the order in which they were started.
    order: Vec<Block>,
}

impl Emitter {
    pub fn new(function: Function, pos: Pos) -> Emitter {
        let entry = function.entry();
        Emitter {
            function,
            pos,
            current: Some(entry),
            reached: EntitySet::new(),
            order: vec![entry],
        }
    }

    /// Leaves out the blocks that were started for a `goto` which turned out to be dead.
    pub fn finish(mut self) -> Function {
        let mut reachable = EntitySet::new();
        let mut stack = vec![self.function.entry()];
        while let Some(block) = stack.pop() {
            if reachable.insert(block) {
                stack.extend(self.function[block].terminator.successors());
            }
        }
        self.order.retain(|&block| reachable.contains(block));
        self.function.layout = self.order;
        self.function
    }

    pub fn is_live(&self) -> bool {
        self.current.is_some()
    }

    pub fn new_block(&mut self) -> Block {
        self.function.add_block()
    }

    /// Falls into a block, which is live if anything leads to it so far.
    pub fn start(&mut self, block: Block) {
        self.jump(block);
        if self.reached.contains(block) {
            self.current = Some(block);
            self.order.push(block);
        }
    }

    /// Falls into a block that code further down may jump back to.
    pub fn start_live(&mut self, block: Block) {
        self.reached.insert(block);
        self.start(block);
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let Some(block) = self.current.take() else { return };
        let known = terminator.operand().and_then(|operand| self.function.constant(operand));
        let terminator = known
            .and_then(|bits| terminator.edge_for(bits))
            .cloned()
            .map_or(terminator, Terminator::Jump);
        for successor in terminator.successors() {
            self.reached.insert(successor);
        }
        let data = &mut self.function[block];
        (data.terminator, data.terminator_loc) = (terminator, Loc::at(self.pos));
    }

    pub fn jump(&mut self, target: Block) {
        self.jump_with(target, &[]);
    }

    pub fn jump_with(&mut self, target: Block, arguments: &[Value]) {
        self.terminate(Terminator::Jump(Edge::with(target, arguments)));
    }

    pub fn branch(
        &mut self,
        condition: Value,
        if_true: Block,
        if_false: Block,
        expected: Option<bool>,
    ) {
        self.terminate(Terminator::Branch {
            condition,
            edges: [Edge::to(if_true), Edge::to(if_false)],
            expected,
        });
    }

    pub fn emit(&mut self, op: Op, ty: Type, arguments: &[Value]) -> Value {
        if op.is_pure()
            && let Some(known) = arguments
                .iter()
                .map(|&value| self.function.constant(value))
                .collect::<Option<SmallVec<[u128; 3]>>>()
            && let Some(bits) = if op == Op::IsConstant {
                Some(1)
            } else {
                eval::pure(&op, ty, self.ty(arguments[0]), &known)
            }
        {
            return self.bits(ty, bits);
        }
        let inst = self.function.create(op, ty, arguments, Loc::at(self.pos));
        if let Some(block) = self.current {
            self.function[block].insts.push(inst);
        }
        inst
    }

    /// Moves the last instruction, which uses only constants, to the start of the function. It
    /// cannot if that was dead code.
    pub fn hoist_to_entry(&mut self) -> bool {
        let (Some(block), entry) = (self.current, self.function.entry()) else { return false };
        let last = self.function[block].insts.pop();
        self.function[entry].insts.splice(0..0, last);
        true
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        self.function.bits(ty, bits)
    }

    pub fn word(&mut self, number: u64) -> Value {
        self.bits(self.function.word, number.into())
    }

    pub fn slot(&mut self, data: SlotData) -> Value {
        let slot = self.function.slots.push(data);
        self.function.slot_addr(slot)
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        use BinaryOp::*;
        match (op, self.function.constant(right)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, Some(0)) | (Mul, Some(1)) => left,
            _ => self.emit(Op::Binary(op), self.ty(left), &[left, right]),
        }
    }

    pub fn binary_const(&mut self, op: BinaryOp, left: Value, right: impl Into<u128>) -> Value {
        let right = self.bits(self.ty(left), right.into());
        self.binary(op, left, right)
    }

    pub fn offset(&mut self, address: Value, bytes: u64) -> Value {
        if bytes == 0 { address } else { self.binary_const(BinaryOp::Add, address, bytes) }
    }

    pub fn compare_const(&mut self, cond: Cond, left: Value, right: impl Into<u128>) -> Value {
        let right = self.bits(self.ty(left), right.into());
        self.emit(Op::Compare(cond), Type::I1, &[left, right])
    }

    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.emit(Op::Cast(op), to, &[value])
    }

    /// Extends an integer with zeros, truncates it or leaves it.
    pub fn resize(&mut self, value: Value, to: Type) -> Value {
        match self.ty(value).cmp(&to) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.cast(CastOp::ZExt, value, to),
            std::cmp::Ordering::Greater => self.cast(CastOp::Trunc, value, to),
        }
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.emit(
            Op::Load(Access { align: access.align.min(ty.bytes()), ..access }),
            ty,
            &[address],
        )
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) {
        let access = Access { align: access.align.min(self.ty(value).bytes()), ..access };
        self.emit(Op::Store(access), Type::Void, &[address, value]);
    }

    pub fn copy(&mut self, to: Value, from: Value, size: u64, access: Access) {
        if size != 0 {
            let size = self.word(size);
            self.emit(Op::MemCopy(access), Type::Void, &[to, from, size]);
        }
    }

    pub fn fill(&mut self, to: Value, byte: u8, size: u64, align: u32) {
        if size != 0 {
            let (byte, size) = (self.bits(Type::I8, byte.into()), self.word(size));
            self.emit(Op::MemSet(Access::aligned(align)), Type::Void, &[to, byte, size]);
        }
    }
}
