//! Operations on the lanes of a `v128`: their operands and their types. `eval` has their meaning.
//!
//! Lane 0 is the lowest, and comes first in memory. Each operation has a lane type, which is that
//! of its operands.

use super::{BinaryOp, CastOp, Cond, FloatCond, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// `[scalar]` in every lane.
    Splat,
    /// `[vector]`: lane 0, as a scalar.
    First,
    /// `[left, right]`, lane by lane. A shift takes one scalar count for all.
    Binary(BinaryOp),
    /// `[left, right]`: all ones in each lane where it holds, and else zero.
    Compare(Cond),
    FloatCompare(FloatCond),
    /// `[first, second, constant]`: each byte of the constant picks one of the 32 bytes before it.
    Shuffle,
    /// `[vector]`. Converts as many lanes as both types have, from lane 0 up. The rest are zero.
    Cast(CastOp, Type),
    /// `[low, high]`: signed lanes, clamped to the signed or the unsigned range of half the width.
    PackSigned,
    PackUnsigned,
    /// `[left, right]`: the signed products of `i16` lanes, added in pairs to give `i32` lanes.
    MulAddPairs,
    /// `[mask, set, clear]`: each bit from `set` where the mask has a one, and else from `clear`.
    Blend,
    /// `[left, right]`: the mean of unsigned lanes, rounded up.
    Average,
}

/// The conversions that exist, from a lane type to another.
pub const VECTOR_CASTS: [(Type, CastOp, Type); 8] = [
    (Type::I8, CastOp::SExt, Type::I16),
    (Type::I16, CastOp::SExt, Type::I32),
    (Type::I32, CastOp::SExt, Type::I64),
    (Type::I32, CastOp::SIntToFloat, Type::F32),
    (Type::I32, CastOp::SIntToFloat, Type::F64),
    (Type::F32, CastOp::FloatToSInt, Type::I32),
    (Type::F32, CastOp::FloatResize, Type::F64),
    (Type::F64, CastOp::FloatResize, Type::F32),
];

impl VectorOp {
    /// Whether it exists for this lane type, with these operands and this result.
    pub fn accepts(self, lane: Type, args: &[Type], result: Type) -> bool {
        use BinaryOp::*;
        use Type::{I8, I16, I32, V128};
        let two = args == [V128; 2];
        let fits = match self {
            VectorOp::Splat => args == [lane],
            VectorOp::First => args == [V128],
            VectorOp::Binary(Shl | LShr | AShr) => lane.is_int() && args == [V128, lane],
            VectorOp::Binary(Mul) => two && lane.is_int() && lane != I8,
            VectorOp::Binary(Add | Sub | And | Or | Xor | UMin | UMax | SMin | SMax)
            | VectorOp::Compare(_) => two && lane.is_int(),
            VectorOp::Binary(op) => two && op.is_float() && lane.is_float(),
            VectorOp::FloatCompare(_) => two && lane.is_float(),
            VectorOp::Shuffle => args == [V128; 3] && lane == I8,
            VectorOp::Cast(op, to) => args == [V128] && VECTOR_CASTS.contains(&(lane, op, to)),
            VectorOp::PackSigned | VectorOp::PackUnsigned => two && matches!(lane, I16 | I32),
            VectorOp::MulAddPairs => two && lane == I16,
            VectorOp::Blend => args == [V128; 3] && lane.is_int(),
            VectorOp::Average => two && matches!(lane, I8 | I16),
        };
        fits && (8..=64).contains(&lane.bits()) && result == self.result(lane)
    }

    pub fn result(self, lane: Type) -> Type {
        if self == VectorOp::First { lane } else { Type::V128 }
    }
}
