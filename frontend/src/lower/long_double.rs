//! Moves a `double` in and out of x86's 80-bit format with integer operations alone.
//!
//! A `long double` computes as a `double`, but memory holds the ABI's format, so that the C library
//! reads the right value from an argument or through a pointer. Loading drops the extra precision.

use kjit_midend::ir::{BinaryOp, CastOp, Cond, Op, Type, UnaryOp, Value};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::sema::types::x87::{DOUBLE_SPECIAL, EXTRA_BITS, FRACTION_BITS, REBIAS, SPECIAL};

const LEADING_ONE: u64 = 1 << 63;

impl Lowering<'_> {
    pub fn store_long_double(&mut self, place: Lvalue, value: Value) {
        use BinaryOp::*;
        let code = &mut self.code;
        let bits = code.cast(CastOp::Bitcast, value, Type::I64);
        let top = code.binary_const(LShr, bits, FRACTION_BITS);
        let top = code.resize(top, Type::I32);
        let exponent = code.binary_const(And, top, DOUBLE_SPECIAL);
        let fraction = code.binary_const(Shl, bits, EXTRA_BITS);
        let fraction = code.binary_const(And, fraction, !LEADING_ONE);

        // A subnormal `double` is a normal number in the wide format.
        let is_tiny = code.compare_const(Cond::Eq, exponent, 0u8);
        let normal = code.binary_const(Or, fraction, LEADING_ONE);
        let significand = code.select(is_tiny, fraction, normal);
        let zeros = code.emit(Op::Unary(UnaryOp::Clz), Type::I64, &[significand]);
        let significand = code.binary(Shl, significand, zeros);
        let zeros = code.resize(zeros, Type::I32);
        let wide = code.binary_const(UMax, exponent, 1u8);
        let wide = code.binary_const(Add, wide, REBIAS);
        let wide = code.binary(Sub, wide, zeros);

        let (is_zero, zero) = (code.compare_const(Cond::Eq, zeros, 64u8), code.bits(Type::I32, 0));
        let wide = code.select(is_zero, zero, wide);
        let (is_special, special) = (
            code.compare_const(Cond::Eq, exponent, DOUBLE_SPECIAL),
            code.bits(Type::I32, SPECIAL.into()),
        );
        let wide = code.select(is_special, special, wide);
        let sign = code.binary_const(And, top, DOUBLE_SPECIAL + 1);
        let sign = code.binary_const(Shl, sign, 4u8);
        let head = code.binary(Or, wide, sign);

        code.store(place.address, significand, place.access(0));
        let (address, head) = (code.offset(place.address, 8), code.resize(head, Type::I16));
        code.store(address, head, place.access(8));
    }

    pub fn load_long_double(&mut self, place: Lvalue) -> Value {
        use BinaryOp::*;
        let code = &mut self.code;
        let significand = code.load(Type::I64, place.address, place.access(0));
        let address = code.offset(place.address, 8);
        let head = code.load(Type::I16, address, place.access(8));
        let head = code.resize(head, Type::I64);
        let wide = code.binary_const(And, head, SPECIAL);

        // The leading one lands in the exponent field and adds one to it; a subnormal's is shifted
        // below the field.
        let above = code.binary_const(Sub, wide, REBIAS + 1);
        let field = code.binary_const(SMax, above, 0u8);
        let below = code.binary(Sub, field, above);
        let below = code.binary_const(UMin, below, 63u8);
        let kept = code.binary_const(LShr, significand, EXTRA_BITS);
        let kept = code.binary(LShr, kept, below);
        let field = code.binary_const(UMin, field, DOUBLE_SPECIAL - 1);
        let field = code.binary_const(Shl, field, FRACTION_BITS);
        let magnitude = code.binary(Add, field, kept);

        let infinity = code.bits(Type::I64, u128::from(DOUBLE_SPECIAL) << FRACTION_BITS);
        let (is_special, clamped) =
            (code.compare_const(Cond::Eq, wide, SPECIAL), code.binary(UMin, magnitude, infinity));
        let magnitude = code.select(is_special, magnitude, clamped);
        let sign = code.binary_const(And, head, SPECIAL + 1);
        let sign = code.binary_const(Shl, sign, 48u8);
        let bits = code.binary(Or, magnitude, sign);
        code.cast(CastOp::Bitcast, bits, Type::F64)
    }
}
