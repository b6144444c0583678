//! Counts and reorders bits. Where the target has no instruction, the code is inline, since Linux
//! lacks the helpers.

use kjit_midend::ir::{Cond, Type, UnaryOp, Value};
use kjit_midend::target::BackEnd;

use super::{Legalizer, Pair, is_wide};
use crate::emit::graph::{Alu, BitOp, Kind, Word};

impl Legalizer<'_> {
    pub(super) fn unary(&mut self, op: UnaryOp, ty: Type, value: Value) -> Pair {
        let value = self.pair(value);
        match op {
            UnaryOp::FNeg => self.change_sign(Alu::Xor, 1 << 31, ty, value),
            UnaryOp::FAbs => self.change_sign(Alu::And, !(1 << 31), ty, value),
            UnaryOp::ByteSwap if is_wide(ty) => {
                Pair { low: self.byte_swap(value.high), high: self.byte_swap(value.low) }
            }
            _ if is_wide(ty) => {
                Pair { low: self.count_in_pair(op, value), high: self.build.constant(0) }
            }
            _ => Pair::single(self.word_unary(op, ty.bits(), value.low)),
        }
    }

    fn word_unary(&mut self, op: UnaryOp, bits: u32, word: Word) -> Word {
        match op {
            UnaryOp::ByteSwap => {
                let swapped = self.byte_swap(word);
                self.build.alu_const(Alu::LShr, swapped, 32 - bits)
            }
            UnaryOp::Ctz => {
                // A bit just above a narrow value makes zero count as its width:
                //     ctz16(x)    =>    ctz32(x | 0x10000)
                let stopped = self.build.alu_const(Alu::Or, word, 1u32.unbounded_shl(bits));
                self.trailing_zeros(stopped)
            }
            UnaryOp::Clz => {
                let extended = self.build.extend(word, bits, false);
                let count = self.leading_zeros(extended);
                self.build.alu_const(Alu::Sub, count, 32 - bits)
            }
            _ => {
                let extended = self.build.extend(word, bits, false);
                self.population(extended)
            }
        }
    }

    fn count_in_pair(&mut self, op: UnaryOp, value: Pair) -> Word {
        if op == UnaryOp::Popcount {
            let (low, high) = (self.population(value.low), self.population(value.high));
            return self.build.alu(Alu::Add, low, high);
        }
        // One count serves: of the word at the end that is searched from, or if that is zero, of
        // the other, plus 32.
        let (first, second) =
            if op == UnaryOp::Clz { (value.high, value.low) } else { (value.low, value.high) };
        let (whole, none) = (self.build.constant(32), self.build.constant(0));
        let first_is_zero = self.build.compare(Cond::Eq, first, none);
        let searched = self.build.select(first_is_zero, second, first);
        let skipped = self.build.select(first_is_zero, whole, none);
        let count = self.word_unary(op, 32, searched);
        self.build.alu(Alu::Add, count, skipped)
    }

    fn native(&mut self, op: BitOp, word: Word) -> Option<Word> {
        (self.target.back_end != BackEnd::Armv4t).then(|| self.build.pure(Kind::Bits(op), &[word]))
    }

    /// `word` combined by `op` with a copy of itself that is shifted.
    fn with_shifted(&mut self, op: Alu, word: Word, shift: Alu, count: u32) -> Word {
        let shifted = self.build.alu_const(shift, word, count);
        self.build.alu(op, word, shifted)
    }

    fn leading_zeros(&mut self, word: Word) -> Word {
        self.native(BitOp::Clz, word).unwrap_or_else(|| {
            // Copying the top bit into all those below leaves as many ones as there are significant
            // bits:
            //     0b0010_1000    =>    0b0011_1111
            let smeared = [1, 2, 4, 8, 16]
                .into_iter()
                .fold(word, |w, by| self.with_shifted(Alu::Or, w, Alu::LShr, by));
            let significant = self.population(smeared);
            self.build.subtract_from(32, significant)
        })
    }

    fn trailing_zeros(&mut self, word: Word) -> Word {
        self.native(BitOp::Ctz, word).unwrap_or_else(|| {
            // `(x - 1) & ~x` has a one for each trailing zero, and 32 of them for zero.
            let less = self.build.alu_const(Alu::Sub, word, 1);
            let clear = self.build.alu_const(Alu::Xor, word, u32::MAX);
            let below_lowest = self.build.alu(Alu::And, less, clear);
            self.population(below_lowest)
        })
    }

    /// Adds neighbouring fields of 1, 2 and 4 bits, and then the four bytes.
    fn population(&mut self, word: Word) -> Word {
        let build = &mut self.build;
        let odd = build.alu_const(Alu::LShr, word, 1);
        let odd = build.alu_const(Alu::And, odd, 0x5555_5555);
        // Two bits `ab` are the number 2a + b, so taking `a` away leaves a + b.
        let twos = build.alu(Alu::Sub, word, odd);
        let upper = build.alu_const(Alu::LShr, twos, 2);
        let [lower, upper] = [twos, upper].map(|half| build.alu_const(Alu::And, half, 0x3333_3333));
        let fours = build.alu(Alu::Add, lower, upper);
        let bytes = self.with_shifted(Alu::Add, fours, Alu::LShr, 4);
        let bytes = self.build.alu_const(Alu::And, bytes, 0x0f0f_0f0f);
        // Either way the top byte gets the sum of all four. ARM shifts an operand for nothing.
        let total = if self.target.back_end.is_arm() {
            [8, 16]
                .into_iter()
                .fold(bytes, |sum, count| self.with_shifted(Alu::Add, sum, Alu::Shl, count))
        } else {
            self.build.alu_const(Alu::Mul, bytes, 0x0101_0101)
        };
        self.build.alu_const(Alu::LShr, total, 24)
    }

    /// A rotation puts two of the bytes in place, and the other two are then exchanged by their
    /// difference.
    fn byte_swap(&mut self, word: Word) -> Word {
        self.native(BitOp::ByteSwap, word).unwrap_or_else(|| {
            // With the bytes ABCD, the rotation is DABC. The difference, masked and shifted, is (A
            // ^ C) in the second byte and in the fourth, which turns that into DCBA.
            let difference = self.with_shifted(Alu::Xor, word, Alu::RotateLeft, 16);
            let difference = self.build.alu_const(Alu::And, difference, 0xff00_ffff);
            let difference = self.build.alu_const(Alu::LShr, difference, 8);
            let rotated = self.build.alu_const(Alu::RotateLeft, word, 24);
            self.build.alu(Alu::Xor, rotated, difference)
        })
    }
}
