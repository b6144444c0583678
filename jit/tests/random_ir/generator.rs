//! Makes modules of random functions that always finish and never fault.

use std::sync::Arc;

use fastrand::Rng;
use kjit_midend::ir::*;
use kjit_midend::target::Target;

pub const ARENA_BYTES: u32 = 8192;

pub const INTEGERS: [Type; 7] =
    [Type::I8, Type::I16, Type::I32, Type::I32, Type::I32, Type::I64, Type::I64];

#[derive(Clone, Copy)]
pub struct Size {
    pub functions: u64,
    pub statements: u32,
}

pub struct Generator<'a> {
    pub rng: &'a mut Rng,
    pub function: Function,
    pub block: Block,
    /// The values that dominate the end of `block`.
    pub values: Vec<Value>,
    /// Initialised memory, each with its size.
    pub regions: Vec<(Value, u32)>,
    pub callees: &'a [(Symbol, Arc<Signature>)],
    pub statements_left: u32,
}

pub fn module(target: Target, seed: u64, size: Size) -> Module {
    let mut rng = Rng::with_seed(seed);
    let mut module = Module::new(target);
    let unit = module.units.push(Unit::new(Arc::new(NoSources)));
    let bytes = (0..ARENA_BYTES).map(|_| rng.u8(..)).collect();
    let data = Data { size: ARENA_BYTES.into(), align: 8, bytes, ..Data::default() };
    let arena = module.symbols.push(SymbolData::new(
        "arena".into(),
        Linkage::External,
        SymbolKind::Data(Some(data)),
    ));
    let mut callees = Vec::new();
    for index in (0..size.functions).rev() {
        let (name, signature): (Arc<str>, _) = match index {
            0 => ("main".into(), Arc::new(Signature::of_scalars(&[Type::I64; 2], Type::I64))),
            _ => (format!("f{index}").into(), Arc::new(signature(&mut rng, target))),
        };
        let function = Function::new(name.clone(), unit, signature.clone(), target.word());
        let (block, statements_left) = (function.entry(), size.statements);
        let generator = Generator {
            rng: &mut rng,
            function,
            block,
            values: vec![],
            regions: vec![],
            callees: &callees,
            statements_left,
        };
        let body = generator.body(arena);
        let kind = SymbolKind::Function {
            signature: signature.clone(),
            attributes: Attributes::default(),
        };
        let symbol = module.symbols.push(SymbolData::new(name, Linkage::External, kind));
        module.bodies[symbol] = Some(Box::new(body));
        callees.push((symbol, signature));
    }
    module
}

fn signature(rng: &mut Rng, target: Target) -> Signature {
    let abi_type = |rng: &mut Rng| match rng.u32(..8) {
        0 | 1 => {
            let align = 1 << rng.u32(..4);
            let size = align * if rng.u32(..8) == 0 { rng.u32(1..32) } else { rng.u32(1..5) };
            // x86-64 passes only the bytes that it knows of, and sorts them by their types.
            let floats = [Type::F32, Type::F64].into_iter().find(|ty| ty.bytes() == align);
            let mut scalar = |at| match floats {
                Some(float) if rng.bool() => (at, float),
                _ => (at, Type::int(8 * align).unwrap()),
            };
            let described = if size <= 16 { size } else { 0 };
            AbiType::Aggregate(Arc::new(Aggregate {
                size,
                align,
                scalars: (0..described).step_by(align as usize).map(&mut scalar).collect(),
                in_memory: false,
                is_x87: false,
            }))
        }
        2 => AbiType::scalar(if rng.bool() { Type::F32 } else { Type::F64 }),
        _ => AbiType::scalar(rng.choice(INTEGERS).unwrap()),
    };
    let convention = match target {
        Target::I686 => Convention {
            regparm: rng.u8(..4),
            reg_struct_return: rng.bool(),
            soft_float: rng.bool(),
        },
        _ => Convention::default(),
    };
    let params = (0..rng.u32(..8)).map(|_| abi_type(rng)).collect();
    Signature { params, result: Some(abi_type(rng)), fixed: None, convention }
}

impl Generator<'_> {
    pub fn build(&mut self) -> Builder<'_> {
        Builder::at_end(&mut self.function, self.block, Loc::UNKNOWN)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn integer_type(&mut self) -> Type {
        self.rng.choice(INTEGERS).unwrap()
    }

    fn body(mut self, arena: Symbol) -> Function {
        let signature = self.function.signature.clone();
        let mut params = self.function[self.block].params.clone();
        let result_address = signature.returns_aggregate().then(|| params.remove(0));
        self.regions.push((self.function.symbol_addr(arena), ARENA_BYTES));
        for (param, abi) in params.into_iter().zip(&signature.params) {
            self.receive(param, abi);
        }
        for _ in 0..self.rng.u32(..3) {
            self.add_slot();
        }
        while self.statements_left > 0 {
            self.statement(0);
        }
        let digest = self.digest(0);
        let result = match result_address {
            Some(address) => {
                self.observe(digest);
                self.copy_from_arena(address, signature.result.as_ref().unwrap().size());
                None
            }
            None => Some(self.convert(digest, signature.result_type())),
        };
        self.function[self.block].terminator = Terminator::Return(result);
        self.function
    }

    /// Folds together some of the values from this index on.
    pub fn digest(&mut self, from: usize) -> Value {
        let mut digest = self.value(Type::I64);
        for index in from..self.values.len() {
            if self.one_in(3) {
                let value = self.convert(self.values[index], Type::I64);
                let rotated = self.build().binary_const(BinaryOp::RotateLeft, digest, 7);
                digest = self.build().binary(BinaryOp::Add, rotated, value);
            }
        }
        digest
    }

    fn constant(&mut self, ty: Type) -> Value {
        let power = 1u64 << self.rng.u32(..ty.bits());
        let bits = match self.rng.u32(..9) {
            0 => self.rng.u64(..),
            1 => self.rng.u64(..) << 32,
            2 => power,
            3 => power - 1,
            4 => power + 1,
            5 => power.wrapping_neg(),
            6 => self.rng.i64(-2..3) as u64,
            7 => self.rng.choice([0xff, 0xffff, 0xffff_ffff, 31, 32, 63]).unwrap(),
            _ => self.rng.u64(..70),
        };
        self.function.bits(ty, bits.into())
    }

    /// Any integer as any type. A float is never a NaN, whose bits the targets need not agree on.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        let signed = self.rng.bool();
        match to {
            _ if self.function.ty(value) == to => value,
            Type::I1 => {
                let (cond, other) =
                    (self.rng.choice(Cond::ALL).unwrap(), self.value(self.function.ty(value)));
                self.build().compare(cond, value, other)
            }
            Type::F32 | Type::F64 => {
                let width = if self.rng.bool() { Type::I32 } else { Type::I64 };
                let value = self.convert(value, width);
                self.build().cast(
                    if signed { CastOp::SIntToFloat } else { CastOp::UIntToFloat },
                    value,
                    to,
                )
            }
            _ => self.build().resize(value, to, signed),
        }
    }

    /// A constant, a fresh expression with this one use, or an earlier value.
    pub fn value(&mut self, ty: Type) -> Value {
        if ty.is_float() || ty == Type::I1 && !self.one_in(4) {
            let width = self.integer_type();
            let integer = self.value(width);
            return self.convert(integer, ty);
        }
        if self.values.is_empty() || self.one_in(4) {
            return self.constant(ty);
        }
        if self.one_in(3) {
            return self.expression(ty);
        }
        let reach = if self.one_in(4) { self.values.len() } else { self.values.len().min(4) };
        let value = self.values[self.values.len() - 1 - self.rng.usize(..reach)];
        self.convert(value, ty)
    }

    pub fn expression(&mut self, ty: Type) -> Value {
        use BinaryOp::*;
        match self.rng.u32(..20) {
            _ if ty == Type::I1 => self.binary(ty, &[And, Or, Xor]),
            0..3 => self.load(ty),
            3 | 4 => {
                let args = [self.value(Type::I1), self.value(ty), self.value(ty)];
                self.build().emit(Op::Select, ty, &args)
            }
            5 => {
                let op = self
                    .rng
                    .choice([UnaryOp::Clz, UnaryOp::Ctz, UnaryOp::Popcount, UnaryOp::ByteSwap])
                    .unwrap();
                let value = self.value(ty);
                self.build().unary(op, value)
            }
            6 => {
                let condition = self.value(Type::I1);
                self.convert(condition, ty)
            }
            7 => self.binary(ty, &[UMulHigh, SMulHigh, UDiv, SDiv, URem, SRem]),
            8 => self.binary(ty, &[UMin, UMax, SMin, SMax]),
            9..12 => self.binary(ty, &[Shl, LShr, AShr, RotateLeft]),
            _ => self.binary(ty, &[Add, Add, Sub, Mul, And, Or, Xor]),
        }
    }

    fn binary(&mut self, ty: Type, ops: &[BinaryOp]) -> Value {
        let (op, left, mut right) =
            (*self.rng.choice(ops).unwrap(), self.value(ty), self.value(ty));
        if op.is_division() {
            let (is_zero, minus_one) =
                (self.build().compare_const(Cond::Eq, right, 0), self.function.int(ty, -1));
            right = self.build().select(is_zero, minus_one, right);
        }
        self.build().binary(op, left, right)
    }

    /// A floating computation on numbers that are finite, or a quotient that may not be, as an
    /// integer.
    pub fn floating(&mut self) -> Value {
        use {BinaryOp::*, FloatCond::*};
        let (ty, other) =
            if self.rng.bool() { (Type::F32, Type::F64) } else { (Type::F64, Type::F32) };
        let (op, left, right) =
            (self.rng.choice([FAdd, FSub, FMul, FDiv]).unwrap(), self.value(ty), self.value(ty));
        let result = self.build().binary(op, left, right);
        let result = match self.rng.u32(..4) {
            0 => self.build().unary(UnaryOp::FNeg, result),
            1 => self.build().unary(UnaryOp::FAbs, result),
            2 => self.build().cast(CastOp::FloatResize, result, other),
            _ => {
                let cond = self.rng.choice([Eq, Ne, Lt, Le, Gt, Ge, Unordered]).unwrap();
                return self.build().emit(Op::FloatCompare(cond), Type::I1, &[result, left]);
            }
        };
        let op = if self.rng.bool() { CastOp::FloatToSInt } else { CastOp::FloatToUInt };
        let to = if self.rng.bool() { Type::I32 } else { Type::I64 };
        self.build().cast(op, result, to)
    }
}
