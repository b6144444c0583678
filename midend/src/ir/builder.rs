//! Creates instructions, exactly as asked, for the caller to place.

use std::sync::Arc;

use super::{
    Access, Args, BinaryOp, Block, CastOp, Cond, Function, Loc, Op, Signature, Type, UnaryOp,
    Value, VectorOp,
};

pub struct Builder<'a> {
    pub function: &'a mut Function,
    /// Goes on each new instruction.
    pub loc: Loc,
    sink: Sink<'a>,
}

enum Sink<'a> {
    EndOf(Block),
    List(&'a mut Vec<Value>),
}

impl<'a> Builder<'a> {
    /// Appends to a block, before its terminator.
    pub fn at_end(function: &'a mut Function, block: Block, loc: Loc) -> Builder<'a> {
        Builder { function, loc, sink: Sink::EndOf(block) }
    }

    /// Appends to a list, for a pass that takes a block's instructions out and builds them up
    /// again.
    pub fn into_list(
        function: &'a mut Function,
        list: &'a mut Vec<Value>,
        loc: Loc,
    ) -> Builder<'a> {
        Builder { function, loc, sink: Sink::List(list) }
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = self.function.create(op, ty, args, self.loc);
        match &mut self.sink {
            Sink::EndOf(block) => self.function[*block].insts.push(inst),
            Sink::List(list) => list.push(inst),
        }
        inst
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        self.function.bits(ty, bits)
    }

    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.function.int(ty, value)
    }

    pub fn unary(&mut self, op: UnaryOp, value: Value) -> Value {
        self.emit(Op::Unary(op), self.ty(value), &[value])
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(Op::Binary(op), self.ty(left), &[left, right])
    }

    pub fn binary_const(&mut self, op: BinaryOp, left: Value, right: u128) -> Value {
        let right = self.bits(self.ty(left), right);
        self.binary(op, left, right)
    }

    pub fn scale(&mut self, value: Value, by: u128) -> Value {
        match by & self.ty(value).mask() {
            1 => value,
            power if power.is_power_of_two() => {
                self.binary_const(BinaryOp::Shl, value, power.trailing_zeros().into())
            }
            by => self.binary_const(BinaryOp::Mul, value, by),
        }
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.int(self.ty(value), 0);
        self.binary(BinaryOp::Sub, zero, value)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_const(BinaryOp::Xor, value, u128::MAX)
    }

    pub fn offset(&mut self, address: Value, bytes: i64) -> Value {
        if bytes == 0 { address } else { self.binary_const(BinaryOp::Add, address, bytes as u128) }
    }

    pub fn compare(&mut self, cond: Cond, left: Value, right: Value) -> Value {
        self.emit(Op::Compare(cond), Type::I1, &[left, right])
    }

    pub fn compare_const(&mut self, cond: Cond, left: Value, right: u128) -> Value {
        let right = self.bits(self.ty(left), right);
        self.compare(cond, left, right)
    }

    pub fn cast(&mut self, op: CastOp, value: Value, to: Type) -> Value {
        self.emit(Op::Cast(op), to, &[value])
    }

    /// Extends, truncates or leaves an integer.
    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        match self.ty(value).bits().cmp(&to.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.cast(CastOp::Trunc, value, to),
            std::cmp::Ordering::Less => {
                self.cast(if signed { CastOp::SExt } else { CastOp::ZExt }, value, to)
            }
        }
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    pub fn vector(&mut self, op: VectorOp, lane: Type, args: &[Value]) -> Value {
        self.emit(Op::Vector(lane, op), op.result(lane), args)
    }

    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Value {
        self.emit(Op::Load(access), ty, &[address])
    }

    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Value {
        self.emit(Op::Store(access), Type::Void, &[address, value])
    }

    pub fn call(&mut self, signature: Arc<Signature>, callee: Value, arguments: &[Value]) -> Value {
        let args: Args = std::iter::once(callee).chain(arguments.iter().copied()).collect();
        let ty = signature.result_type();
        self.emit(Op::Call(signature), ty, &args)
    }
}
