//! The builtins that count and move bits, and `abs`.

use kjit_midend::ir::{BinaryOp, Cond, Op, Pos, UnaryOp};

use super::Use;
use crate::sema::tree::ExprId;
use crate::sema::types::Type;
use crate::sema::{Result, Sema};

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

impl Sema {
    pub(super) fn bit_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        for (count, names) in COUNTS {
            if let Some(width) = names.iter().position(|&name| name == call.written) {
                let value = self
                    .sole_argument_as(call, [Type::UINT, Type::ULONG, Type::ULONG_LONG][width])?;
                self.note(call.pos, names[width], &[]);
                return Ok(Some(self.count_bits(count, value, call.pos)));
            }
        }
        let quad = if self.types.bits(Type::LONG) == 64 { Type::ULONG } else { Type::ULONG_LONG };
        match call.name {
            "bswap16" => self.byte_swap(call, Type::USHORT),
            "bswap32" => self.byte_swap(call, Type::UINT),
            "bswap64" => self.byte_swap(call, quad),
            "abs" => self.absolute(call, Type::INT),
            "labs" => self.absolute(call, Type::LONG),
            "llabs" | "imaxabs" => self.absolute(call, Type::LONG_LONG),
            _ => return Ok(None),
        }
        .map(Some)
    }

    pub(super) fn sole_argument_as(&mut self, call: Use, ty: Type) -> Result<ExprId> {
        let [argument] = self.arguments(call)?;
        self.argument_as(argument, ty)
    }

    fn byte_swap(&mut self, call: Use, ty: Type) -> Result<ExprId> {
        let value = self.sole_argument_as(call, ty)?;
        Ok(self.primitive(Op::Unary(UnaryOp::ByteSwap), ty, &[value], call.pos))
    }

    fn absolute(&mut self, call: Use, ty: Type) -> Result<ExprId> {
        let mut first = Vec::new();
        let value = self.sole_argument_as(call, ty)?;
        let value = self.share(value, &mut first);
        let negated = self.negate(value, call.pos);
        let result = self.binary(BinaryOp::SMax, value, negated, call.pos);
        Ok(self.sequence(first, result))
    }

    fn count_bits(&mut self, count: Count, value: ExprId, pos: Pos) -> ExprId {
        let mut first = Vec::new();
        let result = match count {
            Count::LeadingZeros => self.counted(UnaryOp::Clz, value, pos),
            Count::TrailingZeros => self.counted(UnaryOp::Ctz, value, pos),
            Count::Ones => self.counted(UnaryOp::Popcount, value, pos),
            Count::Parity => {
                let ones = self.counted(UnaryOp::Popcount, value, pos);
                self.binary_const(BinaryOp::And, ones, 1, pos)
            }
            Count::FirstSet => {
                let value = self.share(value, &mut first);
                let below = self.counted(UnaryOp::Ctz, value, pos);
                let (found, none) = (
                    self.binary_const(BinaryOp::Add, below, 1, pos),
                    self.constant(Type::INT, 0, pos),
                );
                self.conditional(value, found, none, pos)
            }
            Count::RedundantSigns => {
                let value = self.share(value, &mut first);
                let signs = self.sign_mask(value, pos);
                let magnitude = self.binary(BinaryOp::Xor, value, signs, pos);
                let zeros = self.counted(UnaryOp::Clz, magnitude, pos);
                self.binary_const(BinaryOp::Sub, zeros, 1, pos)
            }
        };
        self.sequence(first, result)
    }

    fn counted(&mut self, op: UnaryOp, value: ExprId, pos: Pos) -> ExprId {
        let count = self.primitive(Op::Unary(op), self.ty(value), &[value], pos);
        self.convert(count, Type::INT)
    }

    /// All ones if the top bit is set, else zero.
    pub(super) fn sign_mask(&mut self, value: ExprId, pos: Pos) -> ExprId {
        self.binary_const(BinaryOp::AShr, value, (self.types.bits(self.ty(value)) - 1).into(), pos)
    }

    /// 1 if the top bit is set, else 0.
    pub(super) fn is_negative(&mut self, value: ExprId, pos: Pos) -> ExprId {
        let zero = self.constant_like(value, 0);
        self.compare(Cond::Slt, value, zero, pos)
    }
}
