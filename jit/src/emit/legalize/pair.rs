//! Arithmetic on 64-bit integers, inline and without branches.

use kjit_midend::ir::{BinaryOp, Cond, Type};

use super::{Legalizer, Pair};
use crate::emit::graph::{Alu, Kind, Word};

impl Legalizer<'_> {
    pub(super) fn pair_binary(&mut self, op: BinaryOp, left: Pair, right: Pair) -> Pair {
        match op {
            BinaryOp::Add => self.carrying(Alu::Add, left, right),
            BinaryOp::Sub => self.carrying(Alu::Sub, left, right),
            BinaryOp::And => self.each_word(Alu::And, left, right),
            BinaryOp::Or => self.each_word(Alu::Or, left, right),
            BinaryOp::Xor => self.each_word(Alu::Xor, left, right),
            BinaryOp::Mul => self.multiply(left, right),
            BinaryOp::UMulHigh => self.unsigned_high_product(left, right),
            BinaryOp::SMulHigh => self.signed_high_product(left, right),
            BinaryOp::Shl => self.shift_left(left, right.low),
            BinaryOp::LShr => self.shift_right(Alu::LShr, left, right.low),
            BinaryOp::AShr => self.shift_right(Alu::AShr, left, right.low),
            BinaryOp::RotateLeft => self.rotate_left(left, right.low),
            _ => unreachable!("`binary` handles {op:?} for every width"),
        }
    }

    fn each_word(&mut self, op: Alu, left: Pair, right: Pair) -> Pair {
        Pair {
            low: self.build.alu(op, left.low, right.low),
            high: self.build.alu(op, left.high, right.high),
        }
    }

    fn carrying(&mut self, op: Alu, left: Pair, right: Pair) -> Pair {
        let graph = &self.build.graph;
        let (left_most, right_most) = (graph.largest(left.low), graph.largest(right.low));
        // When the low words cannot carry, the halves are independent:
        //     x + ((u64)y << 32)    =>    high += y
        if right_most == 0 || (op == Alu::Add && left_most.checked_add(right_most).is_some()) {
            return self.each_word(op, left, right);
        }
        // Instructions take a constant only on the right.
        let swap = op == Alu::Add && graph.constant(left.low).is_some();
        let (left, right) = if swap { (right, left) } else { (left, right) };
        Pair::results(
            self.build.pure(Kind::Carrying(op), &[left.low, right.low, left.high, right.high]),
        )
    }

    pub(super) fn wide_multiply(&mut self, left: Word, right: Word, signed: bool) -> Pair {
        let graph = &self.build.graph;
        // A product below 2^32, or 2^31 if signed, has a high word of zero, as that of two `u16`s
        // does.
        let fits = graph
            .largest(left)
            .checked_mul(graph.largest(right))
            .is_some_and(|most| !signed || most >> 31 == 0);
        if fits {
            return Pair {
                low: self.build.alu(Alu::Mul, left, right),
                high: self.build.constant(0),
            };
        }
        let args = if graph.constant(left).is_some() { [right, left] } else { [left, right] };
        Pair::results(self.build.pure(Kind::WideMul { signed }, &args))
    }

    /// Whether the pair is its low word with the sign extended.
    fn is_sign_extended(&self, pair: Pair) -> bool {
        let graph = &self.build.graph;
        graph.with_constant(pair.high, Alu::AShr) == Some((pair.low, 31))
            || (graph.largest(pair.high) == 0 && graph.largest(pair.low) >> 31 == 0)
            || self.constant_of(pair).is_some_and(|value| i32::try_from(value as i64).is_ok())
    }

    fn multiply(&mut self, left: Pair, right: Pair) -> Pair {
        if let Some(factor) = self.constant_of(right).filter(|factor| factor.is_power_of_two()) {
            let count = self.build.constant(factor.ilog2());
            return self.shift_left(left, count);
        }
        //     (s64)a * b    =>    smull, for `int a, b`
        if self.is_sign_extended(left) && self.is_sign_extended(right) {
            return self.wide_multiply(left.low, right.low, true);
        }
        // Modulo 2^64, (a * 2^32 + b) * (c * 2^32 + d) is b * d + (a * d + b * c) * 2^32, so the
        // two crossed products matter only in their low words.
        let first = self.build.alu(Alu::Mul, left.high, right.low);
        let second = self.build.alu(Alu::Mul, left.low, right.high);
        let crossed = self.build.alu(Alu::Add, first, second);
        let product = self.wide_multiply(left.low, right.low, false);
        Pair { low: product.low, high: self.build.alu(Alu::Add, product.high, crossed) }
    }

    /// Long multiplication in base 2^32. A product of two words has room for two more words, so no
    /// sum overflows.
    fn unsigned_high_product(&mut self, left: Pair, right: Pair) -> Pair {
        let lowest = self.wide_multiply(left.low, right.low, false);
        let first = self.wide_multiply(left.high, right.low, false);
        let first = self.add_word(first, lowest.high);
        let second = self.wide_multiply(left.low, right.high, false);
        let second = self.add_word(second, first.low);
        let highest = self.wide_multiply(left.high, right.high, false);
        let highest = self.add_word(highest, first.high);
        self.add_word(highest, second.high)
    }

    fn add_word(&mut self, pair: Pair, word: Word) -> Pair {
        let high = self.build.constant(0);
        self.carrying(Alu::Add, pair, Pair { low: word, high })
    }

    /// Read as unsigned, a negative factor is 2^64 too large, which adds the other factor to the
    /// high half.
    fn signed_high_product(&mut self, left: Pair, right: Pair) -> Pair {
        let mut product = self.unsigned_high_product(left, right);
        for (factor, other) in [(left, right), (right, left)] {
            let sign = self.build.alu_const(Alu::AShr, factor.high, 31);
            let excess = self.each_word(Alu::And, other, Pair { low: sign, high: sign });
            product = self.carrying(Alu::Sub, product, excess);
        }
        product
    }

    /// `near` shifted by the count modulo 32, with bits of `far` coming in behind it.
    fn funnel(&mut self, op: Alu, near: Word, far: Word, count: Word) -> Word {
        let build = &mut self.build;
        let count = build.alu_const(Alu::And, count, 31);
        let (kind, back) = if op == Alu::Shl {
            (Kind::FunnelLeft, Alu::LShrOut)
        } else {
            (Kind::FunnelRight, Alu::ShlOut)
        };
        let known = |word| build.graph.constant(word);
        // x86 has `shld` and `shrd` for this. With a constant count and a constant word, half of
        // the expansion folds away, which is better still.
        match (known(count), known(near), known(far)) {
            (Some(0), ..) | (.., Some(0)) => return build.alu(op, near, count),
            (Some(_), Some(_), _) | (Some(_), _, Some(_)) => {}
            _ if !self.target.back_end.is_arm() => return build.pure(kind, &[near, far, count]),
            _ => {}
        }
        //     near << n | far >> (32 - n)
        // For n = 0 the second shift is by 32 and must give zero, which the `Out` shifts do.
        let rest = build.subtract_from(32, count);
        let (kept, incoming) = (build.alu(op, near, count), build.alu(back, far, rest));
        build.alu(Alu::Or, kept, incoming)
    }

    /// The mask changes nothing, but ARM needs it and has made it for the funnel already.
    fn word_by_count(&mut self, op: Alu, word: Word, count: Word) -> Word {
        let count = self.build.alu_const(Alu::And, count, 31);
        self.build.alu(op, word, count)
    }

    /// Whether a shift by `count` moves a whole word.
    fn crosses_words(&mut self, count: Word) -> Word {
        let bit = self.build.alu_const(Alu::And, count, 32);
        self.build.compare_const(Cond::Ne, bit, 0)
    }

    fn shift_left(&mut self, value: Pair, count: Word) -> Pair {
        // Shift by the count modulo 32, then move the low word up if bit 5 is set:
        //     x << 40    =>    high = x.low << 8, low = 0
        let high = self.funnel(Alu::Shl, value.high, value.low, count);
        let low = self.word_by_count(Alu::Shl, value.low, count);
        let (crosses, zero) = (self.crosses_words(count), self.build.constant(0));
        let high = self.build.select(crosses, low, high);
        Pair { high, low: self.build.select(crosses, zero, low) }
    }

    fn shift_right(&mut self, op: Alu, value: Pair, count: Word) -> Pair {
        // The mirror of `shift_left`. What comes in from above is zero, or copies of the sign.
        let low = self.funnel(Alu::LShr, value.low, value.high, count);
        let fill = if op == Alu::AShr {
            self.build.alu_const(op, value.high, 31)
        } else {
            self.build.constant(0)
        };
        let high = self.word_by_count(op, value.high, count);
        let crosses = self.crosses_words(count);
        self.select(crosses, Type::I64, Pair { low: high, high: fill }, Pair { low, high })
    }

    fn rotate_left(&mut self, value: Pair, count: Word) -> Pair {
        let crosses = self.crosses_words(count);
        // Rotating by 32 exchanges the words, which leaves a rotation by the count modulo 32.
        let Pair { low, high } =
            self.select(crosses, Type::I64, Pair { low: value.high, high: value.low }, value);
        Pair {
            low: self.funnel(Alu::Shl, low, high, count),
            high: self.funnel(Alu::Shl, high, low, count),
        }
    }

    pub(super) fn pair_compare(&mut self, cond: Cond, left: Pair, right: Pair) -> Word {
        use Cond::*;
        // With one high word the low words decide, and they have no sign of their own.
        if left.high == right.high {
            let unsigned = [Eq, Ne, Ult, Ule, Ugt, Uge, Ult, Ule, Ugt, Uge][cond as usize];
            return self.build.compare(unsigned, left.low, right.low);
        }
        if self.is_sign_extended(left) && self.is_sign_extended(right) {
            return self.build.compare(cond, left.low, right.low);
        }
        let largest = if cond.is_signed() { i64::MAX as u64 } else { u64::MAX };
        match (cond, self.constant_of(right)) {
            (Eq | Ne, _) => {
                let difference = self.each_word(Alu::Xor, left, right);
                let any = self.build.alu(Alu::Or, difference.low, difference.high);
                self.build.compare_const(cond, any, 0)
            }
            // A subtraction in two steps leaves the flags right for "less", but not for "equal".
            (Ule | Ugt | Sle | Sgt, Some(limit)) if limit != largest => {
                //     x <= 9    =>    x < 10
                let next = self.constant(limit.wrapping_add(1));
                let cond = [Eq, Ne, Ult, Ult, Uge, Uge, Slt, Slt, Sge, Sge][cond as usize];
                self.pair_compare(cond, left, next)
            }
            (Ule | Ugt | Sle | Sgt, _) => self.pair_compare(cond.swapped(), right, left),
            // Only "less" and its negation are left, and no low word is less than zero:
            //     x < 5ull << 32    =>    x.high < 5
            _ if self.build.graph.largest(right.low) == 0 => {
                self.build.compare(cond, left.high, right.high)
            }
            _ => {
                self.build.pure(Kind::Compare(cond), &[left.low, right.low, left.high, right.high])
            }
        }
    }
}
