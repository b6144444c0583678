//! The meaning of each pure operation, on zero-extended bits. Folding, the interpreter and helpers
//! all use it.

use super::{BinaryOp, CastOp, Cond, FloatCond, Op, Type, UnaryOp, VectorOp};

/// Evaluates a pure operation. `operand` is the type of its first argument.
/// `None` is for a division by zero, or an operation that is not pure.
pub fn pure(op: &Op, result: Type, operand: Type, args: &[u128]) -> Option<u128> {
    match (op, args) {
        (&Op::Unary(op), &[value]) => Some(unary(op, result, value)),
        (&Op::Binary(op), &[left, right]) => binary(op, result, left, right),
        (&Op::Compare(cond), &[left, right]) => Some(compare(cond, operand, left, right).into()),
        (&Op::FloatCompare(cond), &[left, right]) => {
            Some(float_compare(cond, operand, left, right).into())
        }
        (&Op::Cast(op), &[value]) => Some(cast(op, operand, result, value)),
        (Op::Select, &[condition, if_true, if_false]) => {
            Some(if condition != 0 { if_true } else { if_false })
        }
        (&Op::Vector(lane, op), _) => Some(vector(op, lane, args)),
        _ => None,
    }
}

pub fn unary(op: UnaryOp, ty: Type, value: u128) -> u128 {
    let spare = 128 - ty.bits();
    match op {
        UnaryOp::Clz => (value.leading_zeros() - spare).into(),
        UnaryOp::Ctz => value.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::Popcount => value.count_ones().into(),
        UnaryOp::ByteSwap => value.swap_bytes() >> spare,
        UnaryOp::FNeg => value ^ ty.sign_bit(),
        UnaryOp::FAbs => value & !ty.sign_bit(),
    }
}

pub fn binary(op: BinaryOp, ty: Type, left: u128, right: u128) -> Option<u128> {
    if op.is_division() && right == 0 {
        return None;
    }
    let (signed_left, signed_right) = (ty.signed(left), ty.signed(right));
    let count = right as u32 % ty.bits();
    // Rounding to `double` and then to `float` gives the same as rounding once, for these four
    // operations.
    let float =
        |op: fn(f64, f64) -> f64| float_bits(ty, op(float_value(ty, left), float_value(ty, right)));
    let bits = match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Sub => left.wrapping_sub(right),
        BinaryOp::Mul => left.wrapping_mul(right),
        BinaryOp::UMulHigh => left.wrapping_mul(right).wrapping_shr(ty.bits()),
        BinaryOp::SMulHigh => {
            signed_left.wrapping_mul(signed_right).wrapping_shr(ty.bits()) as u128
        }
        BinaryOp::UDiv => left / right,
        BinaryOp::SDiv => signed_left.wrapping_div(signed_right) as u128,
        BinaryOp::URem => left % right,
        BinaryOp::SRem => signed_left.wrapping_rem(signed_right) as u128,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::Shl => left << count,
        BinaryOp::LShr => left >> count,
        BinaryOp::AShr => (signed_left >> count) as u128,
        BinaryOp::RotateLeft => left << count | left >> ((ty.bits() - count) % ty.bits()),
        BinaryOp::UMin => left.min(right),
        BinaryOp::UMax => left.max(right),
        BinaryOp::SMin => signed_left.min(signed_right) as u128,
        BinaryOp::SMax => signed_left.max(signed_right) as u128,
        BinaryOp::FAdd => float(|a, b| a + b),
        BinaryOp::FSub => float(|a, b| a - b),
        BinaryOp::FMul => float(|a, b| a * b),
        BinaryOp::FDiv => float(|a, b| a / b),
    };
    Some(bits & ty.mask())
}

pub fn compare(cond: Cond, ty: Type, left: u128, right: u128) -> bool {
    let order =
        if cond.is_signed() { ty.signed(left).cmp(&ty.signed(right)) } else { left.cmp(&right) };
    match cond {
        Cond::Eq => order.is_eq(),
        Cond::Ne => order.is_ne(),
        Cond::Ult | Cond::Slt => order.is_lt(),
        Cond::Ule | Cond::Sle => order.is_le(),
        Cond::Ugt | Cond::Sgt => order.is_gt(),
        Cond::Uge | Cond::Sge => order.is_ge(),
    }
}

pub fn float_compare(cond: FloatCond, ty: Type, left: u128, right: u128) -> bool {
    let (left, right) = (float_value(ty, left), float_value(ty, right));
    match cond {
        FloatCond::Eq => left == right,
        FloatCond::Ne => left != right,
        FloatCond::Lt => left < right,
        FloatCond::Le => left <= right,
        FloatCond::Gt => left > right,
        FloatCond::Ge => left >= right,
        FloatCond::Unordered => left.is_nan() || right.is_nan(),
    }
}

pub fn cast(op: CastOp, from: Type, to: Type, value: u128) -> u128 {
    let bits = match op {
        CastOp::ZExt | CastOp::Trunc | CastOp::Bitcast => value,
        CastOp::SExt => from.signed(value) as u128,
        // Going through `double` would round twice.
        CastOp::SIntToFloat if to == Type::F32 => (from.signed(value) as f32).to_bits().into(),
        CastOp::UIntToFloat if to == Type::F32 => (value as f32).to_bits().into(),
        CastOp::SIntToFloat => float_bits(to, from.signed(value) as f64),
        CastOp::UIntToFloat => float_bits(to, value as f64),
        CastOp::FloatToSInt => {
            let smallest = to.signed(to.sign_bit());
            (float_value(from, value) as i128).clamp(smallest, !smallest) as u128
        }
        CastOp::FloatToUInt => (float_value(from, value) as u128).min(to.mask()),
        CastOp::FloatResize => float_bits(to, float_value(from, value)),
    };
    bits & to.mask()
}

pub fn float_value(ty: Type, bits: u128) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

pub fn float_bits(ty: Type, value: f64) -> u128 {
    if ty == Type::F32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

/// The lanes of a vector, each zero-extended.
fn lanes(lane: Type, vector: u128) -> impl Iterator<Item = u128> {
    (0..128).step_by(lane.bits() as usize).map(move |at| vector >> at & lane.mask())
}

/// The vector with these lanes, cut to their type. Missing lanes are zero.
pub fn vector_of(lane: Type, lanes: impl IntoIterator<Item = u128>) -> u128 {
    let places = (0..128).step_by(lane.bits() as usize);
    places.zip(lanes).fold(0, |vector, (at, bits)| vector | (bits & lane.mask()) << at)
}

fn vector(op: VectorOp, lane: Type, args: &[u128]) -> u128 {
    let each = |apply: &dyn Fn(u128, u128) -> u128| {
        vector_of(lane, lanes(lane, args[0]).zip(lanes(lane, args[1])).map(|(a, b)| apply(a, b)))
    };
    let both = || lanes(lane, args[0]).chain(lanes(lane, args[1]));
    let mask = |holds: bool| if holds { u128::MAX } else { 0 };
    match op {
        VectorOp::Splat => vector_of(lane, std::iter::repeat(args[0])),
        VectorOp::First => args[0] & lane.mask(),
        VectorOp::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)) => {
            each(&|a, _| binary(op, lane, a, args[1]).unwrap_or_default())
        }
        VectorOp::Binary(op) => each(&|a, b| binary(op, lane, a, b).unwrap_or_default()),
        VectorOp::Compare(cond) => each(&|a, b| mask(compare(cond, lane, a, b))),
        VectorOp::FloatCompare(cond) => each(&|a, b| mask(float_compare(cond, lane, a, b))),
        VectorOp::Shuffle => {
            let pick = |index: u128| both().nth(index as usize % 32).unwrap_or_default();
            vector_of(lane, lanes(lane, args[2]).map(pick))
        }
        VectorOp::Cast(op, to) => {
            vector_of(to, lanes(lane, args[0]).map(|a| cast(op, lane, to, a)))
        }
        VectorOp::PackSigned | VectorOp::PackUnsigned => {
            let half = if lane == Type::I16 { Type::I8 } else { Type::I16 };
            let least = if op == VectorOp::PackSigned { half.signed(half.sign_bit()) } else { 0 };
            let most = least + half.mask() as i128;
            vector_of(half, both().map(|a| lane.signed(a).clamp(least, most) as u128))
        }
        VectorOp::Blend => args[0] & args[1] | !args[0] & args[2],
        VectorOp::Average => each(&|a, b| (a + b).div_ceil(2)),
        VectorOp::MulAddPairs => {
            let numbers: Vec<i128> = both().map(|a| lane.signed(a)).collect();
            let product = |at: usize| numbers[at] * numbers[8 + at];
            vector_of(Type::I32, (0..4).map(|at| (product(2 * at) + product(2 * at + 1)) as u128))
        }
    }
}
