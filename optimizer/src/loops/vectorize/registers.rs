//! Builds vector instructions, keeps their cost, and makes up for those that the machine lacks.
//!
//! A value for all the trips that are made at once takes one register for lanes of the narrowest
//! width, two for twice that, and so on. Its registers are in the order of the trips,
//! or in the opposite order if the plan is mirrored.

use kjit_midend::ir::BinaryOp::{self, Add, And, LShr, Mul, Or, Sub, Xor};
use kjit_midend::ir::eval::{self, vector_of};
use kjit_midend::ir::{Builder, CastOp, Cond, Function, Loc, Op, Type, Value, VectorOp};
use smallvec::{SmallVec, smallvec};

pub type Parts = SmallVec<[Value; 4]>;

pub struct Registers<'a> {
    pub function: &'a mut Function,
    /// What runs once, before the vector loop.
    pub setup: Vec<Value>,
    pub insts: Vec<Value>,
    pub loc: Loc,
    /// Roughly the machine instructions that `insts` take.
    pub cost: u32,
}

/// The integer type of so many bits.
pub fn int(bits: u32) -> Type {
    Type::int(bits).expect("a lane has 8 to 64 bits")
}

impl Registers<'_> {
    pub fn before(&mut self) -> Builder<'_> {
        Builder::into_list(self.function, &mut self.setup, self.loc)
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder::into_list(self.function, &mut self.insts, self.loc)
    }

    pub fn emit(&mut self, op: VectorOp, lane: Type, args: &[Value]) -> Value {
        let known: Option<SmallVec<[u128; 3]>> =
            args.iter().map(|&arg| self.function.constant(arg)).collect();
        let ty = op.result(lane);
        if let Some(bits) =
            known.and_then(|args| eval::pure(&Op::Vector(lane, op), ty, lane, &args))
        {
            return self.function.bits(ty, bits);
        }
        use BinaryOp::{AShr, SMax, SMin, Shl, UMax, UMin};
        self.cost += match (op, lane) {
            (VectorOp::Binary(Mul | AShr), Type::I64) | (VectorOp::Binary(AShr), Type::I8) => 6,
            (VectorOp::Binary(UMin | UMax | SMin | SMax), Type::I64) => 5,
            (VectorOp::Cast(CastOp::FloatToSInt, _), _) => 6,
            (VectorOp::Binary(Mul), Type::I32) | (VectorOp::Binary(Shl | LShr), Type::I8) => 2,
            (VectorOp::Blend, _) => 2,
            _ => 1,
        };
        self.builder().vector(op, lane, args)
    }

    pub fn constant(&mut self, lane: Type, bits: u128) -> Value {
        self.function.bits(Type::V128, vector_of(lane, std::iter::repeat(bits)))
    }

    pub fn binary(&mut self, op: BinaryOp, lane: Type, a: Value, b: Value) -> Value {
        match (op, lane) {
            (Mul, Type::I8) => self.multiply_bytes(a, b),
            (Add | Sub | Or | Xor, _) if self.function.constant(b) == Some(0) => a,
            (Add | Xor, _)
                if let Some((x, first)) = self.operands(a, op, lane)
                    && [first, b].iter().all(|&term| self.function.constant(term).is_some()) =>
            {
                let both = self.emit(VectorOp::Binary(op), lane, &[first, b]);
                self.binary(op, lane, x, both)
            }
            _ => self.emit(VectorOp::Binary(op), lane, &[a, b]),
        }
    }

    fn operands(&self, value: Value, op: BinaryOp, lane: Type) -> Option<(Value, Value)> {
        let data = &self.function[value];
        (data.op == Op::Vector(lane, VectorOp::Binary(op))).then(|| (data.args[0], data.args[1]))
    }

    pub fn binary_const(&mut self, op: BinaryOp, lane: Type, a: Value, bits: u128) -> Value {
        let b = match op {
            BinaryOp::Shl | LShr | BinaryOp::AShr => self.function.bits(lane, bits),
            _ => self.constant(lane, bits),
        };
        self.binary(op, lane, a, b)
    }

    pub fn each(&mut self, op: BinaryOp, lane: Type, a: &[Value], b: &[Value]) -> Parts {
        a.iter().zip(b).map(|(&a, &b)| self.binary(op, lane, a, b)).collect()
    }

    pub fn each_const(&mut self, op: BinaryOp, lane: Type, a: &[Value], bits: u128) -> Parts {
        a.iter().map(|&a| self.binary_const(op, lane, a, bits)).collect()
    }

    /// In 16-bit lanes, the low byte of a product is that of the low bytes' product. The high bytes
    /// are multiplied apart, with one of them left in place.
    fn multiply_bytes(&mut self, a: Value, b: Value) -> Value {
        let low = self.binary(Mul, Type::I16, a, b);
        let low = self.binary_const(And, Type::I16, low, 0x00ff);
        let a = self.binary_const(LShr, Type::I16, a, 8);
        let b = self.binary_const(And, Type::I16, b, 0xff00);
        let high = self.binary(Mul, Type::I16, a, b);
        self.binary(Or, Type::I16, low, high)
    }

    /// The machine compares only for equality and for signed order, strictly.
    pub fn compare(&mut self, cond: Cond, lane: Type, a: Value, b: Value) -> Value {
        match cond {
            Cond::Eq | Cond::Sgt | Cond::Slt => self.emit(VectorOp::Compare(cond), lane, &[a, b]),
            Cond::Ugt | Cond::Ult => {
                let [a, b] = [a, b].map(|side| self.binary_const(Add, lane, side, lane.sign_bit()));
                self.compare(if cond == Cond::Ugt { Cond::Sgt } else { Cond::Slt }, lane, a, b)
            }
            _ => {
                let opposite = self.compare(cond.negated(), lane, a, b);
                self.binary_const(Xor, lane, opposite, u128::MAX)
            }
        }
    }

    /// `a` where the mask is set, and `b` elsewhere.
    pub fn blend(&mut self, lane: Type, mask: Value, a: Value, b: Value) -> Value {
        // `c ? b + k : b` is `b + (k & c)`, and likewise wherever zero changes nothing.
        for op in [Add, Sub, Or, Xor] {
            if let Some((_, change)) = self.operands(a, op, lane).filter(|&(from, _)| from == b) {
                let change = self.binary(And, lane, mask, change);
                return self.binary(op, lane, b, change);
            }
        }
        match self.operands(mask, Xor, lane) {
            Some((opposite, ones)) if self.function.constant(ones) == Some(u128::MAX) => {
                self.blend(lane, opposite, b, a)
            }
            _ if self.function.constant(b) == Some(0) => self.binary(And, lane, mask, a),
            _ => self.emit(VectorOp::Blend, lane, &[mask, a, b]),
        }
    }

    /// The machine rounds up, which is one too many if the sum is odd.
    pub fn average(&mut self, lane: Type, a: Value, b: Value, rounds_up: bool) -> Value {
        let mean = self.emit(VectorOp::Average, lane, &[a, b]);
        if rounds_up {
            return mean;
        }
        let differing = self.binary(Xor, lane, a, b);
        let odd = self.binary_const(And, lane, differing, 1);
        self.binary(Sub, lane, mean, odd)
    }

    /// `pick` gives, for each byte of the result, the index of one of the 32 bytes of `a` and `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, pick: impl Fn(u32) -> u32) -> Value {
        let picks = vector_of(Type::I8, (0..16).map(|at| pick(at).into()));
        let picks = self.function.bits(Type::V128, picks);
        self.emit(VectorOp::Shuffle, Type::I8, &[a, b, picks])
    }

    /// The lanes in the opposite order.
    pub fn reverse(&mut self, vector: Value, bytes: u32) -> Value {
        self.shuffle(vector, vector, |at| at ^ (16 - bytes))
    }

    /// Converts to lanes of the same width, of twice that, or of half of it.
    pub fn convert(&mut self, op: CastOp, from: Type, to: Type, parts: &[Value]) -> Parts {
        let mut results = Parts::new();
        for &part in parts {
            results.push(self.emit(VectorOp::Cast(op, to), from, &[part]));
            if to.bits() > from.bits() {
                let high = self.shuffle(part, part, |at| at | 8);
                results.push(self.emit(VectorOp::Cast(op, to), from, &[high]));
            }
        }
        if to.bits() >= from.bits() {
            return results;
        }
        let low_halves = |at| if at < 8 { at } else { at + 8 };
        results.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], low_halves)).collect()
    }

    pub fn widen(&mut self, mut parts: Parts, mut from: u32, to: u32, signed: bool) -> Parts {
        while from < to {
            if signed {
                parts = self.convert(CastOp::SExt, int(from), int(2 * from), &parts);
            } else {
                // Each lane is followed by a lane of zeros.
                let (size, zero) = (from / 8, self.constant(Type::I8, 0));
                let pick =
                    |half, at| half + at / (2 * size) * size + at % size + at / size % 2 * 16;
                let halves = parts.into_iter().flat_map(|part| [(part, 0), (part, 8)]);
                parts = halves
                    .map(|(part, half)| self.shuffle(part, zero, |at| pick(half, at)))
                    .collect();
            }
            from *= 2;
        }
        parts
    }

    /// Keeps the low bits of each lane. `fits` has the sign with which the lanes' numbers are known
    /// to fit the narrow lanes, which spares clearing their high bits before they are packed.
    pub fn narrow(
        &mut self,
        mut parts: Parts,
        mut from: u32,
        to: u32,
        fits: Option<bool>,
    ) -> Parts {
        if from == 64 && to < 64 {
            let low_words = |at| at / 4 * 8 + at % 4;
            parts = parts.chunks(2).map(|pair| self.shuffle(pair[0], pair[1], low_words)).collect();
            from = 32;
        }
        if from > to && fits.is_none() {
            parts = self.each_const(And, int(from), &parts, int(to).mask());
        }
        while from > to {
            // On the way from 32 bits to 8, either kind of byte fits a signed 16 bits.
            let is_signed = fits == Some(true) || from > 2 * to;
            let op = if is_signed { VectorOp::PackSigned } else { VectorOp::PackUnsigned };
            parts = parts.chunks(2).map(|pair| self.emit(op, int(from), pair)).collect();
            from /= 2;
        }
        parts
    }

    /// Combines the registers, two by two.
    pub fn fold(&mut self, op: BinaryOp, lane: Type, mut parts: Parts) -> Value {
        while parts.len() > 1 {
            let combine = |pair: &[Value]| match *pair {
                [a, b] => self.binary(op, lane, a, b),
                _ => pair[0],
            };
            parts = parts.chunks(2).map(combine).collect();
        }
        parts[0]
    }

    /// Combines the lanes of one register into a scalar.
    pub fn across(&mut self, op: BinaryOp, lane: Type, mut vector: Value) -> Value {
        for bytes in [8, 4, 2, 1].into_iter().filter(|&bytes| bytes >= lane.bytes()) {
            let exchanged = self.shuffle(vector, vector, |at| at ^ bytes);
            vector = self.fold(op, lane, smallvec![vector, exchanged]);
        }
        self.emit(VectorOp::First, lane, &[vector])
    }
}
