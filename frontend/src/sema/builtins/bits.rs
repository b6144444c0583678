//! The builtins that count and move bits, and `abs`.

use kjit_midend::ir::{BinaryOp, Op, Pos, UnaryOp};

use super::{Use, sole_argument_as};
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::ExprId;
use crate::sema::typed::Typed;
use crate::sema::types::Type;

#[derive(Clone, Copy)]
enum Count {
    LeadingZeros,
    TrailingZeros,
    Ones,
    Parity,
    FirstSet,
    RedundantSigns,
}

/// The names for `int`, `long` and `long long`.
const COUNTS: [(Count, [&str; 3]); 6] = [
    (Count::LeadingZeros, ["__builtin_clz", "__builtin_clzl", "__builtin_clzll"]),
    (Count::TrailingZeros, ["__builtin_ctz", "__builtin_ctzl", "__builtin_ctzll"]),
    (Count::Ones, ["__builtin_popcount", "__builtin_popcountl", "__builtin_popcountll"]),
    (Count::Parity, ["__builtin_parity", "__builtin_parityl", "__builtin_parityll"]),
    (Count::FirstSet, ["__builtin_ffs", "__builtin_ffsl", "__builtin_ffsll"]),
    (Count::RedundantSigns, ["__builtin_clrsb", "__builtin_clrsbl", "__builtin_clrsbll"]),
];

pub(super) fn bit_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    for (count, names) in COUNTS {
        if let Some(width) = names.iter().position(|&name| name == call.written) {
            let value =
                sole_argument_as(sema, call, [Type::UINT, Type::ULONG, Type::ULONG_LONG][width])?;
            sema.typed.note(call.pos, names[width], &[]);
            return Ok(Some(count_bits(&mut sema.typed, count, value, call.pos)));
        }
    }
    let quad = if sema.types.bits(Type::LONG) == 64 { Type::ULONG } else { Type::ULONG_LONG };
    match call.name {
        "bswap16" => byte_swap(sema, call, Type::USHORT),
        "bswap32" => byte_swap(sema, call, Type::UINT),
        "bswap64" => byte_swap(sema, call, quad),
        "abs" => absolute(sema, call, Type::INT),
        "labs" => absolute(sema, call, Type::LONG),
        "llabs" | "imaxabs" => absolute(sema, call, Type::LONG_LONG),
        _ => return Ok(None),
    }
    .map(Some)
}

fn byte_swap(sema: &mut Sema, call: Use, ty: Type) -> Result<ExprId> {
    let value = sole_argument_as(sema, call, ty)?;
    Ok(sema.typed.primitive(Op::Unary(UnaryOp::ByteSwap), ty, &[value], call.pos))
}

fn absolute(sema: &mut Sema, call: Use, ty: Type) -> Result<ExprId> {
    let mut first = Vec::new();
    let value = sole_argument_as(sema, call, ty)?;
    let value = sema.typed.share(value, &mut first);
    let negated = sema.typed.negate(value, call.pos);
    let result = sema.typed.binary(BinaryOp::SMax, value, negated, call.pos);
    Ok(sema.typed.sequence(first, result))
}

fn count_bits(typed: &mut Typed, count: Count, value: ExprId, pos: Pos) -> ExprId {
    let mut first = Vec::new();
    let result = match count {
        Count::LeadingZeros => counted(typed, UnaryOp::Clz, value, pos),
        Count::TrailingZeros => counted(typed, UnaryOp::Ctz, value, pos),
        Count::Ones => counted(typed, UnaryOp::Popcount, value, pos),
        Count::Parity => {
            let ones = counted(typed, UnaryOp::Popcount, value, pos);
            typed.binary_const(BinaryOp::And, ones, 1, pos)
        }
        Count::FirstSet => {
            let value = typed.share(value, &mut first);
            let below = counted(typed, UnaryOp::Ctz, value, pos);
            let (found, none) = (
                typed.binary_const(BinaryOp::Add, below, 1, pos),
                typed.constant(Type::INT, 0, pos),
            );
            typed.conditional(value, found, none, pos)
        }
        Count::RedundantSigns => {
            let value = typed.share(value, &mut first);
            // Flipping a negative value turns its leading ones into zeros; one of them is the sign.
            let signs = typed.sign_mask(value, pos);
            let magnitude = typed.binary(BinaryOp::Xor, value, signs, pos);
            let zeros = counted(typed, UnaryOp::Clz, magnitude, pos);
            typed.binary_const(BinaryOp::Sub, zeros, 1, pos)
        }
    };
    typed.sequence(first, result)
}

fn counted(typed: &mut Typed, op: UnaryOp, value: ExprId, pos: Pos) -> ExprId {
    let count = typed.primitive(Op::Unary(op), typed.ty(value), &[value], pos);
    typed.convert(count, Type::INT)
}
