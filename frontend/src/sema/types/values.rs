//! How the IR holds a value of each scalar type, and converts it to another.

use kjit_midend::ir::float::{Format, Number};
use kjit_midend::ir::{self, CastOp, eval};
use smallvec::{SmallVec, smallvec};

use super::{Kind, Precision, Rank, Type, Types};

impl Types {
    pub fn format(&self, ty: Type) -> Option<Format> {
        let Kind::Float(precision) = self.kind(ty) else { return None };
        Some(match precision {
            Precision::Float | Precision::Float32 => Format::Single,
            Precision::Float32x | Precision::Double | Precision::Float64 => Format::Double,
            Precision::Float64x | Precision::LongDouble => Format::of_long_double(self.target),
            Precision::Float128 => Format::Quad,
        })
    }

    /// The format of a floating type that the IR has no type for.
    pub fn wide_format(&self, ty: Type) -> Option<Format> {
        self.format(ty).filter(|format| format.scalar().is_none())
    }

    /// The bits that a constant of a scalar type can have.
    pub fn mask(&self, ty: Type) -> u128 {
        let wide = |format: Format| format.sign_bit() | (format.sign_bit() - 1);
        self.wide_format(ty).map_or_else(|| self.value_type(ty).mask(), wide)
    }

    /// A scalar as one side of a conversion to or from a wide format. As in the IR, an integer
    /// narrower than `int` goes by way of one.
    pub fn as_number(&self, ty: Type) -> Number {
        match (self.format(ty), self.value_type(ty)) {
            (Some(format), _) => Number::Float(format),
            (None, narrow) if narrow.bits() < 32 => Number::Signed(ir::Type::I32),
            (None, integer) if self.is_signed(ty) => Number::Signed(integer),
            (None, integer) => Number::Unsigned(integer),
        }
    }

    /// The type of the IR value that stands for it. An aggregate or a wide float is its address.
    pub fn value_type(&self, ty: Type) -> ir::Type {
        match self.kind(ty) {
            Kind::Void => ir::Type::Void,
            Kind::Int(int) => self.rank_type(int.rank),
            Kind::Enum(id) => {
                self.enums[id].underlying.map_or(ir::Type::I32, |int| self.rank_type(int.rank))
            }
            Kind::Float(_) => {
                self.format(ty).and_then(Format::scalar).unwrap_or(self.target.word())
            }
            _ => self.target.word(),
        }
    }

    pub fn bits(&self, ty: Type) -> u32 {
        self.value_type(ty).bits()
    }

    pub(super) fn rank_type(&self, rank: Rank) -> ir::Type {
        match rank {
            Rank::Bool | Rank::PlainChar | Rank::Char => ir::Type::I8,
            Rank::Short => ir::Type::I16,
            Rank::Int => ir::Type::I32,
            Rank::Long => self.target.word(),
            Rank::LongLong => ir::Type::I64,
            Rank::Int128 => ir::Type::I128,
        }
    }

    /// The number that a constant of an integer type stands for. An `unsigned __int128` may come
    /// out negative.
    pub fn number(&self, ty: Type, bits: u128) -> i128 {
        if self.is_signed(ty) { self.value_type(ty).signed(bits) } else { bits as i128 }
    }

    /// Whether an integer type holds the number.
    pub fn holds(&self, ty: Type, number: i128) -> bool {
        self.number(ty, number as u128 & self.value_type(ty).mask()) == number
    }

    /// The casts, with the type that each gives, that convert one scalar to another which is not
    /// `_Bool`.
    pub fn conversion(&self, from: Type, to: Type) -> SmallVec<[(CastOp, ir::Type); 2]> {
        let (source, result) = (self.value_type(from), self.value_type(to));
        // Like gcc, extend a pointer with its sign.
        let extend =
            if self.is_signed(from) || self.is_pointer(from) { CastOp::SExt } else { CastOp::ZExt };
        match (source.is_float(), result.is_float()) {
            _ if source == result => smallvec![],
            (true, true) => smallvec![(CastOp::FloatResize, result)],
            (false, false) => {
                smallvec![(if result < source { CastOp::Trunc } else { extend }, result)]
            }
            (false, true) if source.bits() < 32 => {
                smallvec![(extend, ir::Type::I32), (CastOp::SIntToFloat, result)]
            }
            (false, true) if self.is_signed(from) => smallvec![(CastOp::SIntToFloat, result)],
            (false, true) => smallvec![(CastOp::UIntToFloat, result)],
            (true, false) if result.bits() < 32 => {
                smallvec![(CastOp::FloatToSInt, ir::Type::I32), (CastOp::Trunc, result)]
            }
            (true, false) if self.is_signed(to) => smallvec![(CastOp::FloatToSInt, result)],
            (true, false) => smallvec![(CastOp::FloatToUInt, result)],
        }
    }

    pub fn convert_bits(&self, bits: u128, from: Type, to: Type) -> u128 {
        if self.wide_format(from).or(self.wide_format(to)).is_some() {
            let bits = if self.is_signed(from) { self.number(from, bits) as u128 } else { bits };
            return self.as_number(from).convert(self.as_number(to), bits) & self.mask(to);
        }
        let step = |(bits, from), (op, to)| (eval::cast(op, from, to, bits), to);
        self.conversion(from, to).into_iter().fold((bits, self.value_type(from)), step).0
    }
}
