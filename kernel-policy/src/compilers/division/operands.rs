//! The questions that the rules ask about a division's operands and users.

use kjit_midend::analysis::{Bounds, Shape, guards};
use kjit_midend::ir::{
    BinaryOp, Block, CastOp, Cond, Linkage, Loc, Op, Terminator, Type, Value, WrittenOperand,
};
use rustc_hash::FxHashSet;

use super::Division;
use crate::compilers::view::DEEPEST_EXPRESSION;

impl Division<'_> {
    pub(super) fn is_remainder(&self) -> bool {
        matches!(self.op, BinaryOp::URem | BinaryOp::SRem)
    }

    pub(super) fn is_written_signed(&self) -> bool {
        matches!(self.op, BinaryOp::SDiv | BinaryOp::SRem)
    }

    pub(super) fn bounds(&self, value: Value) -> Option<Bounds> {
        self.view.bounds_at(value, self.block)
    }

    pub(super) fn most(&self, value: Value) -> u128 {
        self.view.most(value, Some(self.block))
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.most(value) < self.view.function.ty(value).sign_bit()
    }

    /// A signed division of operands that cannot be negative is done unsigned.
    pub(super) fn is_signed(&self) -> bool {
        self.is_written_signed()
            && !(self.is_non_negative(self.dividend) && self.is_non_negative(self.divisor))
    }

    /// Whether every use is a comparison `result cond other` that `accepts`.
    pub(super) fn is_only_compared(&self, accepts: impl Fn(Cond, Value) -> bool) -> bool {
        let shapes = self.view.uses(self.inst).iter().map(|used| Some(self.view.shape(used.inst?)));
        shapes.into_iter().all(|shape| match shape {
            Some(Shape::Compare(cond, left, right)) if left == self.inst => accepts(cond, right),
            Some(Shape::Compare(cond, left, _)) => accepts(cond.swapped(), left),
            _ => false,
        })
    }

    /// `x / 1000 > 5` is a test of the range of `x`.
    pub(super) fn is_range_test(&self) -> bool {
        !self.is_remainder()
            && self.constant.is_some()
            && self.is_only_compared(|_, other| self.view.is_constant(other))
    }

    /// The factors of the dividend, if it is a product that cannot wrap.
    pub(super) fn exact_product(&self) -> Option<(Value, Value)> {
        let (a, b) = self.view.binary(self.dividend, BinaryOp::Mul)?;
        let is_exact = if self.is_written_signed() {
            let (first, second) = (self.view.bounds(a)?, self.view.bounds(b)?);
            let magnitude = |of: Bounds| of.smin.unsigned_abs().max(of.smax.unsigned_abs());
            let most = magnitude(first).checked_mul(magnitude(second));
            most.is_some_and(|most| most <= i64::MAX as u64)
        } else {
            let most = self.view.most(a, None).checked_mul(self.view.most(b, None));
            most.is_some_and(|most| most <= self.ty.mask())
        };
        is_exact.then_some((a, b))
    }

    /// Whether the dividend is the divisor, shifted left with no loss.
    pub(super) fn is_shifted_divisor(&self) -> bool {
        let shifted = self.view.with_constant(self.dividend, BinaryOp::Shl);
        shifted.is_some_and(|(value, _)| value == self.divisor)
            && self.view.most(self.dividend, None) < self.ty.sign_bit()
    }

    /// Whether the divisor is a choice of constants that the dividend's own value makes.
    pub(super) fn is_chosen_by_dividend(&self) -> Option<bool> {
        let (view, choice) = (self.view, self.view.unextended(self.divisor));
        view.constants_by_path(choice)?;
        let condition = match view.shape(choice) {
            Shape::Select(condition, ..) => condition,
            _ => {
                let fork = view.flow.dominators().parent(view.block_of(choice)?)?;
                view.function[fork].terminator.operand()?
            }
        };
        let Shape::Compare(Cond::Eq | Cond::Ne, tested, _) = view.shape(condition) else {
            return None;
        };
        Some(view.unextended(tested) == view.unextended(self.dividend))
    }

    /// Whether it is computed before a loop, and branched on inside. The test then lies in another
    /// block, where clang's choice of instructions does not see it.
    pub(super) fn is_hoisted_from_its_test(&self) -> bool {
        let (view, loops) = (self.view, self.view.flow.loops());
        let Some(id) = loops.innermost(self.block) else { return false };
        let is_inside = |value| view.block_of(value).is_some_and(|at| loops.contains(id, at));
        let mut pending = vec![self.dividend];
        for _ in 0..DEEPEST_EXPRESSION {
            match pending.pop() {
                Some(value) if !is_inside(value) => {}
                Some(value) if view.function[value].op.is_pure() => {
                    pending.extend(&view.function[value].args)
                }
                Some(_) => return false,
                None => break,
            }
        }
        let terminator = &view.function[self.block].terminator;
        pending.is_empty()
            && terminator.operand().is_some_and(|test| view.only_user(self.inst) == Some(test))
            && terminator.successors().all(|next| loops.contains(id, next))
    }

    /// The other factor, if the value is a product of which the divisor is one.
    pub(super) fn cofactor(&self, product: Value) -> Option<Value> {
        let (a, b) = self.view.binary(product, BinaryOp::Mul)?;
        [(a, b), (b, a)].into_iter().find_map(|(own, other)| (own == self.divisor).then_some(other))
    }

    /// The remainder that goes with this quotient, or the quotient that goes with this remainder,
    /// where one is computed on every path to the other.
    pub(super) fn partner(&self) -> Option<Value> {
        let op = match self.op {
            BinaryOp::UDiv => BinaryOp::URem,
            BinaryOp::URem => BinaryOp::UDiv,
            BinaryOp::SDiv => BinaryOp::SRem,
            _ => BinaryOp::SDiv,
        };
        let dominators = self.view.flow.dominators();
        let is_in_line = |block: Block| {
            dominators.dominates(block, self.block) || dominators.dominates(self.block, block)
        };
        self.view.users(self.dividend).find(|&other| {
            self.view.binary(other, op) == Some((self.dividend, self.divisor))
                && self.view.block_of(other).is_some_and(is_in_line)
        })
    }

    /// Whether it is one half of `a / b * b + a % b`, and has no other use.
    pub(super) fn is_recombined(&self) -> Option<bool> {
        let (view, partner) = (self.view, self.partner()?);
        let (quotient, remainder) =
            if self.is_remainder() { (partner, self.inst) } else { (self.inst, partner) };
        let (multiple, sum) = (view.only_user(quotient)?, view.only_user(remainder)?);
        Some(
            self.cofactor(multiple)? == quotient
                && view.only_user(multiple)? == sum
                && view.binary(sum, BinaryOp::Add).is_some(),
        )
    }
}

/// Narrowing to one word.
impl Division<'_> {
    /// gcc narrows in its front end, so only by the types as they are written.
    pub(super) fn is_narrow_as_written(&self) -> bool {
        let Some([left, right]) = self.note.map(|note| &note.operands[..]) else { return false };
        let function = self.view.function;
        let is_narrow = |operand: &WrittenOperand| {
            operand.narrowest_bits <= function.word.bits()
                && (self.is_written_signed() || !operand.narrowest_signed)
        };
        let holds = |operand: &WrittenOperand, constant: Option<i128>| {
            let bits = operand.narrowest_bits - u32::from(operand.narrowest_signed);
            let least = if operand.narrowest_signed { -1 << bits } else { 0 };
            constant.is_some_and(|constant| (least..1 << bits).contains(&constant))
        };
        let written = |operand: &WrittenOperand, value| {
            // The front end folds `c ? 10 : 10` too.
            let is_folded =
                operand.terms.len() > 1 && operand.terms.iter().all(|it| it.constant.is_some());
            function.signed_constant(value).filter(|_| operand.is_constant || is_folded)
        };
        let (numerator, denominator) = (written(left, self.dividend), written(right, self.divisor));
        let same_sign =
            is_narrow(left) && is_narrow(right) && left.narrowest_signed == right.narrowest_signed;
        let fits_one_type = (same_sign && left.narrowest_bits == right.narrowest_bits)
            || (is_narrow(left) && holds(left, denominator))
            || (is_narrow(right) && holds(right, numerator));
        // The least value divided by -1 would overflow the narrow type.
        let cannot_overflow = !left.signed || denominator.is_some_and(|value| value != -1);
        let user = self.view.only_user(self.inst);
        let is_truncated = user.is_some_and(|user| self.view.cast(user, CastOp::Trunc).is_some());
        (cannot_overflow && fits_one_type)
            || (same_sign && is_truncated && self.op == BinaryOp::UDiv)
    }

    /// Whether both operands are extended from one type, or are constants that fit it.
    pub(super) fn is_narrow_by_extension(&self) -> bool {
        let dividend = self.simplified_dividend();
        let written = self.note.and_then(|note| note.operands.first());
        // A bit-field is read in a word, whatever its declared type.
        let field = written.filter(|it| !it.narrowest_bits.is_power_of_two());
        let left = field.map(|_| self.view.function.word);
        let is_extended =
            match (left.or(self.source_type(dividend)), self.source_type(self.divisor)) {
                (Some(left), Some(right)) => left == right,
                (Some(_), None) => self.constant.is_some(),
                (None, Some(_)) => self.view.is_constant(dividend),
                (None, None) => false,
            };
        is_extended && self.is_narrow_by_range(None)
    }

    /// The type that a value is extended from, once masks, shifts and choices are done in that type.
    fn source_type(&self, mut value: Value) -> Option<Type> {
        let view = self.view;
        for _ in 0..DEEPEST_EXPRESSION {
            value = match view.shape(value) {
                Shape::Cast(CastOp::ZExt | CastOp::SExt, of) => return Some(view.function.ty(of)),
                Shape::Binary(BinaryOp::And | BinaryOp::LShr, of, by) if view.is_constant(by) => of,
                _ => view.choices(value)?.into_iter().find(|&choice| !view.is_constant(choice))?,
            };
        }
        None
    }

    /// Whether both operands fit a word, by their definitions and the conditions at a block.
    pub(super) fn is_narrow_by_range(&self, at: Option<Block>) -> bool {
        let (dividend, word) = (self.simplified_dividend(), self.view.function.word);
        let fits = |value, signed| self.view.fits(value, at, word, signed);
        let divisor_fits = |signed: bool| match self.constant {
            Some(bits) if signed => word.signed(bits & word.mask()) == self.ty.signed(bits),
            Some(bits) => bits <= word.mask(),
            None => fits(self.divisor, signed),
        };
        if !self.is_signed() {
            return fits(dividend, false) && divisor_fits(false);
        }
        let least = word.signed(word.sign_bit()) as i64;
        // A product never has the least value that its bits can hold.
        let spare = u32::from(self.view.binary(dividend, BinaryOp::Mul).is_some());
        let cannot_overflow = self.bounds(dividend).is_some_and(|bounds| bounds.smin > least)
            || self.view.signed_bits(dividend, DEEPEST_EXPRESSION) < word.bits() + spare
            || self.bounds(self.divisor).is_some_and(|bounds| bounds.smin > -1 || bounds.smax < -1)
            || self.is_non_negative(self.divisor)
            || self.constant.is_some();
        fits(dividend, true) && divisor_fits(true) && cannot_overflow
    }

    /// Whether a term of the dividend is a value that may be negative, shifted left. Only the newer
    /// clangs know the range of that.
    pub(super) fn has_signed_shift(&self) -> bool {
        self.is_signed() && self.shifts_signed(self.simplified_dividend(), DEEPEST_EXPRESSION)
    }

    fn shifts_signed(&self, value: Value, depth: u32) -> bool {
        match self.view.shape(value) {
            Shape::Binary(BinaryOp::Shl, shifted, _) => !self.is_non_negative(shifted),
            Shape::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) if depth > 0 => {
                self.shifts_signed(a, depth - 1) || self.shifts_signed(b, depth - 1)
            }
            _ => false,
        }
    }

    /// The dividend that is left once clang has merged a constant factor or shift into a constant
    /// divisor. `(x >> 32) / 1000` becomes `x / (1000 << 32)`, and so is no longer narrow.
    fn simplified_dividend(&self) -> Value {
        let Some(divisor) = self.constant.filter(|_| !self.is_remainder()) else {
            return self.dividend;
        };
        let room = divisor.leading_zeros().saturating_sub(128 - self.ty.bits());
        let scaled = self.exact_product().filter(|&(_, factor)| {
            self.view.constant(factor).is_some_and(|factor| divisor.is_multiple_of(factor))
        });
        let shifted = self.view.with_constant(self.dividend, BinaryOp::LShr);
        let shifted = shifted.filter(|&(_, count)| count < room.into()).map(|(value, _)| value);
        scaled.map(|(value, _)| value).or(shifted).unwrap_or(self.dividend)
    }

    /// Whether it is all that one arm of an `if` does. A compiler may then run it before the test,
    /// and forget the condition.
    pub(super) fn is_in_short_arm(&self) -> bool {
        let data = &self.view.function[self.block];
        let goes_on = match &data.terminator {
            Terminator::Jump(edge) => !self.view.flow.heads_cycle(edge.target),
            terminator => matches!(terminator, Terminator::Return(_)),
        };
        goes_on && data.insts == [self.inst] && self.view.is_harmless(self.block)
    }
}

/// Powers of two that are not constants.
impl Division<'_> {
    /// For a divisor `power << n`: the power, and whether the shift is narrower than the division.
    pub(super) fn shifted_power(&self) -> Option<(u128, bool)> {
        let view = self.view;
        let narrow = view.cast(self.divisor, CastOp::ZExt);
        let mut shift = narrow.unwrap_or(self.divisor);
        // `(1 << n) * 8` is `8 << n`.
        let scaled = view.with_constant(shift, BinaryOp::Mul).filter(|&(_, by)| is_power(by));
        if let Some((inner, _)) = scaled.or_else(|| view.with_constant(shift, BinaryOp::Shl)) {
            shift = inner;
        }
        let (power, _) = view.binary(shift, BinaryOp::Shl)?;
        let power = view.constant(power).filter(|&power| is_power(power))?;
        (!self.is_written_signed() || self.is_non_negative(self.dividend))
            .then_some((power, narrow.is_some()))
    }

    /// Whether the divisor is surely an `int`'s shift made unsigned, as in `u32 size = 1 << bits`.
    /// The IR has no signs, so an unsigned shift that has gone may have been merged into this one.
    pub(super) fn is_by_signed_narrow_shift(&self) -> bool {
        let (view, function) = (self.view, self.view.function);
        let Some(shift) = view.cast(self.divisor, CastOp::ZExt) else { return false };
        let is_shift = |inst| view.binary(inst, BinaryOp::Shl).is_some();
        let others = function.insts().filter(|&inst| inst != shift && is_shift(inst));
        let others: FxHashSet<Loc> = others.map(|inst| function[inst].loc).collect();
        is_shift(shift)
            && function.frames.iter().all(|(frame, of)| {
                let unsigned = view.module.units[of.unit].unsigned_shifts.get(&of.function);
                unsigned.into_iter().flatten().all(|&pos| others.contains(&Loc { pos, frame }))
            })
    }

    /// Whether the divisor is a `?:` between powers of two, however nested.
    pub(super) fn is_choice_of_powers(&self) -> bool {
        let choice = self.view.unextended(self.divisor);
        let constants = self.view.constants_by_path(choice);
        !self.is_signed()
            && self.view.choices(choice).is_some()
            && constants.is_some_and(|constants| constants.into_iter().all(is_power))
    }

    /// Whether the divisor is `flag + 1`, or `flag ? 2 : 1`, which compilers make the same. The IR
    /// has a `_Bool` as a byte, so a choice by any byte counts.
    pub(super) fn is_flag_plus_one(&self) -> bool {
        let (view, divisor) = (self.view, self.view.unextended(self.divisor));
        let terms = self.note.and_then(|note| note.operands.get(1)).map_or(&[][..], |it| &it.terms);
        let is_sum = view.with_constant(divisor, BinaryOp::Add).is_some_and(|(_, one)| one == 1)
            && terms.iter().any(|term| matches!(&*term.type_name, "_Bool" | "bool"));
        let fork = view.block_of(divisor).and_then(|join| view.flow.dominators().parent(join));
        let condition = fork.and_then(|fork| view.function[fork].terminator.operand());
        let is_choice = condition.is_some_and(|condition| match view.shape(condition) {
            Shape::Compare(_, flag, zero) => {
                view.function.ty(flag) == Type::I8 && view.is_zero(zero)
            }
            _ => false,
        });
        let is_one_or_two = self.bounds(divisor).is_some_and(|bounds| bounds.umax == 2);
        !self.is_written_signed() && (is_sum || is_choice && is_one_or_two)
    }

    /// Whether the divisor is `1 << n` as an `int`, for an `n` that keeps it positive.
    pub(super) fn is_positive_shift(&self) -> Option<bool> {
        let shift = self.view.cast(self.divisor, CastOp::SExt)?;
        let (power, count) = self.view.binary(shift, BinaryOp::Shl)?;
        let power = self.view.constant(power).filter(|&power| is_power(power))?;
        let highest = self.bounds(count)?.umax.saturating_add(power.ilog2().into());
        Some(
            !self.is_written_signed() && highest < (self.view.function.ty(shift).bits() - 1).into(),
        )
    }

    /// Whether the divisor doubles from one constant to another in a loop. Such a loop has few
    /// trips, and is unrolled.
    pub(super) fn doubles_in_loop(&self) -> bool {
        let (view, counter) = (self.view, self.view.unextended(self.divisor));
        let is_doubled = |value| {
            let product = view.with_constant(value, BinaryOp::Mul).filter(|&(_, by)| is_power(by));
            product
                .or(view.with_constant(value, BinaryOp::Shl))
                .is_some_and(|(of, _)| of == counter)
        };
        let is_limit =
            |user| matches!(view.shape(user), Shape::Compare(_, _, to) if view.is_constant(to));
        view.incoming.of(counter).any(is_doubled)
            && view
                .incoming
                .of(counter)
                .all(|of| is_doubled(of) || view.constant(of).is_some_and(is_power))
            && view.users(counter).any(is_limit)
    }

    /// Whether the divisor has at most one bit set, by any reasoning.
    pub(super) fn has_single_bit(&self) -> bool {
        let view = self.view;
        let divisor = view.unextended(self.divisor);
        // `if (b & (b - 1)) return;`
        let is_tested = |guard: guards::Guard| {
            let Shape::Compare(cond, masked, zero) = view.shape(guard.condition) else {
                return false;
            };
            let clears_lowest = |(a, b): (Value, Value)| {
                a == divisor && view.binary(b, BinaryOp::Add).is_some_and(|(of, _)| of == a)
            };
            let operands = view.binary(masked, BinaryOp::And);
            cond == if guard.holds { Cond::Eq } else { Cond::Ne }
                && view.is_zero(zero)
                && operands.is_some_and(|(a, b)| clears_lowest((a, b)) || clears_lowest((b, a)))
        };
        !self.is_signed()
            && self.constant.is_none()
            && (self.is_single_bit(self.divisor, DEEPEST_EXPRESSION)
                || guards::above(view.function, &view.flow, self.block).any(is_tested))
    }

    fn is_single_bit(&self, value: Value, depth: u32) -> bool {
        let view = self.view;
        let inner = |value| depth > 0 && self.is_single_bit(value, depth - 1);
        let negates = |a, b| {
            matches!(view.shape(a), Shape::Binary(BinaryOp::Sub, zero, of)
            if view.is_zero(zero) && of == b)
        };
        match view.shape(value) {
            Shape::Const(bits) => bits.count_ones() <= 1,
            _ if view.bounds(value).is_some_and(|bounds| bounds.umax <= 2) => true,
            Shape::Cast(CastOp::ZExt | CastOp::Trunc, of)
            | Shape::Binary(BinaryOp::Shl | BinaryOp::LShr, of, _) => inner(of),
            Shape::Cast(CastOp::SExt, of) => self.is_non_negative(of) && inner(of),
            Shape::Binary(BinaryOp::And, a, b) => {
                inner(a) || inner(b) || negates(a, b) || negates(b, a)
            }
            Shape::Binary(BinaryOp::Mul, a, b) | Shape::Select(_, a, b) => inner(a) && inner(b),
            _ => {
                let mut incoming = view.incoming.of(value).peekable();
                incoming.peek().is_some() && incoming.all(inner)
            }
        }
    }

    /// Whether one path divides by 1, and so needs no division. gcc then gives each other path a
    /// division by its own constant, but it moves none across a call.
    pub(super) fn splits_by_path(&self) -> bool {
        let (view, function) = (self.view, self.view.function);
        let Some(constants) = view.constants_by_path(self.divisor) else { return false };
        let is_cheap = |&bits: &u128| {
            let divisor = self.by(bits);
            divisor.is_trivial() || divisor.sums_by_short_chunks() || divisor.sums_by_halves()
        };
        let mut before = function[self.block].insts.iter().take_while(|&&inst| inst != self.inst);
        constants.contains(&1)
            && constants.iter().all(is_cheap)
            && !before.any(|&inst| matches!(function[inst].op, Op::Call(_)))
    }

    /// Whether the divisor comes from a static function that returns one trivial constant.
    pub(super) fn is_by_constant_result(&self) -> Option<bool> {
        let module = self.view.module;
        let callee = self.view.function.direct_callee(self.view.unextended(self.divisor))?;
        let body = module.body(callee)?;
        let mut results = body.layout.iter().filter_map(|&block| match body[block].terminator {
            Terminator::Return(value) => Some(body.constant(value?)),
            _ => None,
        });
        let first = results.next()??;
        Some(
            module.symbols[callee].linkage != Linkage::Weak
                && self.by(first).is_trivial()
                && results.all(|result| result == Some(first)),
        )
    }

    /// Whether the divisor is a static variable to which the file only ever assigns one power of
    /// two. Clang keeps a flag in its place, and chooses between that and the first value.
    pub(super) fn is_by_two_valued_static(&self) -> Option<bool> {
        let (module, function) = (self.view.module, self.view.function);
        let load = &function[self.view.unextended(self.divisor)];
        matches!(load.op, Op::Load(access) if !access.volatile).then_some(())?;
        let variable = function.symbol(load.args[0])?;
        let mut stored = module.functions().flat_map(|(_, body)| {
            let is_store = move |&inst: &Value| {
                matches!(body[inst].op, Op::Store(_))
                    && body.symbol(body[inst].args[0]) == Some(variable)
            };
            body.insts().filter(is_store).map(move |inst| body.constant(body[inst].args[1]))
        });
        let (first, initial) = (stored.next()??, &module.symbols[variable].data()?.bytes);
        Some(
            module.symbols[variable].linkage == Linkage::Internal
                && !self.is_signed()
                && initial.iter().map(|byte| byte.count_ones()).sum::<u32>() <= 1
                && is_power(first)
                && stored.all(|value| value == Some(first)),
        )
    }
}

fn is_power(bits: u128) -> bool {
    bits.is_power_of_two()
}
