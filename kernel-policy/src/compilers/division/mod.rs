//! Which builds call a helper for a division or remainder that is twice as wide as a register: all
//! of them, but those that a rule spares.

mod operands;
pub(super) mod rules;

use kjit_midend::ir::{BinaryOp, Block, Op, OperationNote, Type, Value};

use super::view::View;
use super::{Builds, Column};

/// A constant that something is divided by.
#[derive(Clone, Copy)]
pub struct Divisor {
    pub bits: u128,
    pub ty: Type,
    pub is_signed: bool,
    pub is_remainder: bool,
}

impl Divisor {
    pub fn new(op: BinaryOp, ty: Type, bits: u128) -> Divisor {
        let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
        Divisor { bits, ty, is_signed, is_remainder: matches!(op, BinaryOp::URem | BinaryOp::SRem) }
    }

    /// The builds that call a helper to divide an unknown value by it.
    pub fn builds_that_call(self, column: &Column) -> Builds {
        column.all() - column.holding(rules::CONSTANTS, |applies| applies(self))
    }

    fn magnitude(self) -> u128 {
        if self.is_signed { self.ty.signed(self.bits).unsigned_abs() } else { self.bits }
    }

    /// Whether shifts, masks or one comparison do the work.
    pub fn is_trivial(self) -> bool {
        let magnitude = self.magnitude();
        magnitude == 0 || magnitude.is_power_of_two() || magnitude >= self.ty.sign_bit()
    }

    fn word_bits(self) -> u32 {
        self.ty.bits() / 2
    }

    /// Adding up the dividend's chunks of `width` bits keeps its remainder when 2^width is 1 modulo
    /// the divisor's odd part. A narrow remainder and an exact multiplication then do the rest.
    fn sums_by(self, width: u32) -> bool {
        // A remainder ignores the divisor's sign. A quotient's expansion takes no negative one.
        let value = if self.is_remainder { self.magnitude() } else { self.bits };
        !self.is_trivial() && (1 << width) % (value >> value.trailing_zeros()) == 1
    }

    /// gcc tries the widths that leave room for the carries.
    fn sums_by_short_chunks(self) -> bool {
        (self.word_bits() / 2..=self.word_bits() - 2).any(|width| self.sums_by(width))
    }

    fn sums_by_halves(self) -> bool {
        !self.is_signed && self.sums_by(self.word_bits())
    }
}

#[derive(Clone, Copy)]
pub struct Division<'a> {
    view: &'a View<'a>,
    note: Option<&'a OperationNote>,
    inst: Value,
    block: Block,
    op: BinaryOp,
    ty: Type,
    dividend: Value,
    divisor: Value,
    /// The divisor's value. In a merged chain, the product of all the divisors.
    constant: Option<u128>,
}

impl<'a> Division<'a> {
    /// `None` if the instruction is no division.
    pub fn new(
        view: &'a View<'a>,
        inst: Value,
        note: Option<&'a OperationNote>,
    ) -> Option<Division<'a>> {
        let data = &view.function[inst];
        let Op::Binary(op) = data.op else { return None };
        let (dividend, divisor, block) = (data.args[0], data.args[1], view.block_of(inst)?);
        let (ty, constant) = (data.ty, view.constant(divisor));
        let division = Division { view, note, inst, block, op, ty, dividend, divisor, constant };
        op.is_division().then_some(division)
    }

    pub fn builds_that_call(&self, column: &Column) -> Builds {
        // A link that only the next one uses is judged as part of the whole chain.
        let user = self.view.only_user(self.inst);
        let next = user.and_then(|user| Division::new(self.view, user, None));
        if next.is_some_and(|next| next.dividend == self.inst && next.merged().is_some()) {
            return Builds::NONE;
        }
        let Some(merged) = self.merged() else { return self.unspared(column) };
        let merging = column.holding(rules::CHAINS, |applies| applies(self));
        let (whole, last) = (merged.unspared(column), self.unspared(column));
        // A build that does not merge them still needs no helper if it expands the last.
        whole & (merging | last)
    }

    fn unspared(&self, column: &Column) -> Builds {
        let calling = match self.constant {
            Some(bits) => self.by(bits).builds_that_call(column),
            None => column.all(),
        };
        calling - column.holding(rules::OPERANDS, |applies| applies(self))
    }

    /// The builds that compute this together with its quotient or remainder, each with the helper
    /// that it calls for both.
    pub fn shared_helpers<'c>(&self, column: &'c Column) -> &'c [(&'static str, Builds)] {
        let rule = rules::PAIRS.iter().find(|rule| (rule.applies)(self));
        rule.map_or(&[], |rule| column.helpers(rule.name))
    }

    fn by(&self, bits: u128) -> Divisor {
        Divisor { is_signed: self.is_signed(), ..Divisor::new(self.op, self.ty, bits) }
    }

    /// `x / 10 / 10 / 10` as `x / 1000`.
    fn merged(&self) -> Option<Division<'a>> {
        let (mut dividend, mut product) = (self.dividend, self.constant?);
        let is_positive = |bits: u128| bits != 0 && bits < self.ty.sign_bit();
        while let Some((inner, factor)) = self.view.with_constant(dividend, self.op)
            && !self.is_remainder()
            && is_positive(factor)
            && is_positive(product)
        {
            (dividend, product) = (inner, product.saturating_mul(factor).min(self.ty.sign_bit()));
        }
        (dividend != self.dividend).then_some(Division {
            dividend,
            constant: Some(product),
            ..*self
        })
    }
}
