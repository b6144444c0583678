//! Operations on lanes. Cranelift's vectors are typed and the IR's are not, so each operation casts
//! its operands, which costs no instruction.

use cranelift_codegen::ir::{self as clif, Endianness, InstBuilder, MemFlagsData, types};
use cranelift_entity::SecondaryMap;
use kjit_midend::ir::{BinaryOp, CastOp, Function, Op, Type, Value, VectorOp};

use super::scalar::{float_code, int_code};
use super::{Translator, clif_type};

pub fn vector_type(lane: Type) -> clif::Type {
    clif_type(lane).by(128 / lane.bits()).expect("a lane has 8 to 64 bits")
}

pub fn lane_types(function: &Function) -> SecondaryMap<Value, Option<Type>> {
    let mut lanes = SecondaryMap::new();
    for data in function.insts().map(|inst| &function[inst]) {
        if let Op::Vector(lane, _) = data.op {
            data.args.iter().for_each(|&arg| lanes[arg] = Some(lane));
        }
    }
    lanes
}

impl Translator<'_> {
    pub fn vector_constant(&mut self, lane: Type, bits: u128) -> clif::Value {
        let constant = self.builder.func.dfg.constants.insert(bits.to_le_bytes()[..].into());
        self.builder.ins().vconst(vector_type(lane), constant)
    }

    pub fn as_lanes(&mut self, value: Value, lane: Type) -> clif::Value {
        let value = match (self.held(value), self.function.constant(value)) {
            (Some(held), _) => held,
            (None, Some(bits)) => return self.vector_constant(lane, bits),
            (None, None) => self.values[value].expect("a definition dominates its uses"),
        };
        if self.builder.func.dfg.value_type(value) == vector_type(lane) {
            return value;
        }
        let flags = MemFlagsData::new().with_endianness(Endianness::Little);
        self.builder.ins().bitcast(vector_type(lane), flags, value)
    }

    pub fn vector(&mut self, op: VectorOp, lane: Type, args: &[Value]) -> clif::Value {
        let mut operand = |value: Value| match self.function.ty(value) {
            Type::V128 => self.as_lanes(value, lane),
            _ => self.value(value),
        };
        let a = operand(args[0]);
        // Cranelift has a better shuffle for one vector than for two that are the same.
        let b = args.get(1).filter(|&&second| second != args[0]).map_or(a, |&b| operand(b));
        let c = if op == VectorOp::Blend { operand(args[2]) } else { a };
        let ins = self.builder.ins();
        match op {
            VectorOp::Splat => ins.splat(vector_type(lane), a),
            VectorOp::First => ins.extractlane(a, 0),
            VectorOp::Binary(BinaryOp::UMin) => ins.umin(a, b),
            VectorOp::Binary(BinaryOp::UMax) => ins.umax(a, b),
            VectorOp::Binary(BinaryOp::SMin) => ins.smin(a, b),
            VectorOp::Binary(BinaryOp::SMax) => ins.smax(a, b),
            VectorOp::Binary(op) => self.arithmetic(op, lane, a, b),
            VectorOp::Compare(cond) => ins.icmp(int_code(cond), a, b),
            VectorOp::FloatCompare(cond) => ins.fcmp(float_code(cond), a, b),
            VectorOp::Shuffle => {
                let picks = self.function.constant(args[2]).expect("a pattern is a constant");
                let picks = picks.to_le_bytes().map(|pick| pick % 32);
                let pattern = self.builder.func.dfg.immediates.push(picks[..].into());
                self.builder.ins().shuffle(a, b, pattern)
            }
            VectorOp::Cast(CastOp::SExt, _) => ins.swiden_low(a),
            VectorOp::Cast(CastOp::SIntToFloat, Type::F32) => ins.fcvt_from_sint(types::F32X4, a),
            VectorOp::Cast(CastOp::SIntToFloat, _) => {
                let wide = ins.swiden_low(a);
                self.builder.ins().fcvt_from_sint(types::F64X2, wide)
            }
            VectorOp::Cast(CastOp::FloatToSInt, _) => ins.fcvt_to_sint_sat(types::I32X4, a),
            VectorOp::Cast(_, Type::F64) => ins.fvpromote_low(a),
            VectorOp::Cast(..) => ins.fvdemote(a),
            VectorOp::Blend => ins.bitselect(a, b, c),
            VectorOp::Average => ins.avg_round(a, b),
            VectorOp::PackSigned => ins.snarrow(a, b),
            VectorOp::PackUnsigned => ins.unarrow(a, b),
            // This is the pattern for which Cranelift selects `pmaddwd`.
            VectorOp::MulAddPairs => {
                let [a_low, b_low] = [a, b].map(|side| self.builder.ins().swiden_low(side));
                let [a_high, b_high] = [a, b].map(|side| self.builder.ins().swiden_high(side));
                let low = self.builder.ins().imul(a_low, b_low);
                let high = self.builder.ins().imul(a_high, b_high);
                self.builder.ins().iadd_pairwise(low, high)
            }
        }
    }
}
