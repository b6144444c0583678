//! The sanitizer's checks that need C's types: indexes, shifts, signed overflow, and the values of
//! `bool` and `enum`. Each is a branch to a call that reports it.

use std::sync::Arc;

use kjit_midend::checks::{self, Sanitizer};
use kjit_midend::ir::{
    self, Access, Attributes, BinaryOp, CastOp, Cond, Linkage, Loc, Op, Signature, SymbolData,
    SymbolKind, Terminator, Trap, Value,
};

use super::Lowering;
use super::lvalue::Lvalue;
use crate::sema::tree::{ExprId, ExprKind};
use crate::sema::types::{Kind, Length};

/// Functions return these in variables of any `enum` type.
const ERROR_NUMBERS: i128 = 4095;

impl Lowering<'_> {
    pub fn checks(&self, kind: Sanitizer) -> bool {
        self.sanitizers.has(kind) && self.code.is_live()
    }

    /// Fills a new variable with a byte that is known to be uninitialised.
    pub fn fill_as_unset(&mut self, place: Lvalue, byte: u8) {
        let attributes = Attributes { no_writes: true, no_reads: true, ..Attributes::default() };
        let (byte, size) = (self.code.bits(ir::Type::I8, byte.into()), self.size(place.ty));
        let byte = self.call_sanitizer(checks::UNSET, attributes, &[byte], ir::Type::I8);
        let arguments = [place.address, byte, self.code.word(size)];
        self.code.emit(Op::MemSet(Access::aligned(place.align)), ir::Type::Void, &arguments);
    }

    /// The operand of `__builtin_constant_p` is never evaluated, so nothing in it is a bug. Its
    /// loads lose their places, by which the sanitizer knows that they need not be kept.
    pub fn unevaluated<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let (sanitizers, known) =
            (std::mem::take(&mut self.sanitizers), self.code.function.values.len());
        let value = lower(self);
        self.sanitizers = sanitizers;
        if sanitizers != checks::Checks::NONE {
            let made = self.code.function.values.values_mut().skip(known);
            made.filter(|data| matches!(data.op, Op::Load(_))).for_each(|it| it.loc = Loc::UNKNOWN);
        }
        value
    }

    /// Checks the operands of `id`, a binary operation that is about to be emitted.
    pub fn check_operation(&mut self, id: ExprId, op: BinaryOp, left: Value, right: Value) {
        use BinaryOp::*;
        let (ty, written) = (self.code.ty(left), self.tree[id].ty);
        match op {
            _ if !self.tree.spelled_operations.contains(&id) => {}
            Shl | LShr | AShr if self.checks(Sanitizer::Shift) => {
                let is_bad = self.code.compare_const(Cond::Uge, right, ty.bits());
                let message = format!("shift by %d of a {}-bit value", ty.bits());
                self.fail_if(is_bad, Sanitizer::Shift, &message, &[right]);
            }
            Add | Sub | Mul | SDiv
                if self.checks(Sanitizer::SignedOverflow)
                    && self.types.is_integer(written)
                    && self.types.is_signed(written)
                    && ty <= ir::Type::I64 =>
            {
                let (sign, is_bad) = self.overflows(op, left, right);
                let name = self.sema.spell(written.unqualified());
                let message = format!("signed overflow: %d {sign} %d does not fit in `{name}`");
                self.fail_if(is_bad, Sanitizer::SignedOverflow, &message, &[left, right]);
            }
            _ => {}
        }
    }

    fn overflows(&mut self, op: BinaryOp, left: Value, right: Value) -> (char, Value) {
        use BinaryOp::*;
        let (ty, code) = (self.code.ty(left), &mut self.code);
        if op == SDiv {
            let is_least = code.compare_const(Cond::Eq, left, ty.sign_bit());
            let is_minus_one = code.compare_const(Cond::Eq, right, ty.mask());
            return ('/', code.binary(And, is_least, is_minus_one));
        }
        let result = code.binary(op, left, right);
        if op == Mul {
            // The product fits if its high half only repeats the sign of its low half.
            let high = code.binary(SMulHigh, left, right);
            let sign = code.binary_const(AShr, result, ty.bits() - 1);
            return ('*', code.emit(Op::Compare(Cond::Ne), ir::Type::I1, &[high, sign]));
        }
        // A sum wraps if its sign is that of neither operand, and `a - b` is `a` as a sum.
        let [sum, one, other] =
            if op == Add { [result, left, right] } else { [left, result, right] };
        let (first, second) = (code.binary(Xor, sum, one), code.binary(Xor, sum, other));
        let both = code.binary(And, first, second);
        (if op == Add { '+' } else { '-' }, code.compare_const(Cond::Slt, both, 0u8))
    }

    /// Checks the value that was just read from the lvalue `source`.
    pub fn check_loaded(&mut self, source: ExprId, place: Lvalue, value: Value) {
        if place.bits.is_some() || self.sanitizers == checks::Checks::NONE {
            return;
        }
        let is_plain_variable = matches!(self.tree[source].kind,
            ExprKind::Local(local) if !self.tree.addressed_locals.contains(&local));
        match self.types.kind(place.ty) {
            _ if self.checks(Sanitizer::Bool)
                && self.types.is_bool(place.ty)
                && !is_plain_variable =>
            {
                let is_bad = self.code.compare_const(Cond::Ugt, value, 1u8);
                self.fail_if(
                    is_bad,
                    Sanitizer::Bool,
                    "load of %u, which is no value of `bool`",
                    &[value],
                );
            }
            // A variable may count past the last enumerator, or be a number to validate.
            Kind::Enum(id)
                if self.checks(Sanitizer::Enum)
                    && let Some((least, greatest)) = self.types.enums[id].range
                    && !is_plain_variable =>
            {
                // Flags may be combined, so every number of as many bits is a value.
                let above = ((greatest + 1).max(-least) as u128 + 1).next_power_of_two();
                let below = if least < 0 { above } else { 0 }.max(ERROR_NUMBERS as u128);
                if above + below <= self.code.ty(value).mask() {
                    let shifted = self.code.binary_const(BinaryOp::Add, value, below);
                    let is_bad = self.code.compare_const(Cond::Uge, shifted, above + below);
                    let name = self.sema.spell(place.ty.unqualified());
                    let message = format!("load of %d, which is no value of `{name}`");
                    self.fail_if(is_bad, Sanitizer::Enum, &message, &[value]);
                }
            }
            _ => {}
        }
    }

    /// The address of `element`, with its index checked, if it is a subscript of an array whose
    /// length is known. An element that is only pointed at may be the one past the end.
    pub fn checked_element(&mut self, element: ExprId, is_accessed: bool) -> Option<Value> {
        if !self.checks(Sanitizer::Bounds) {
            return None;
        }
        // Only a subscript of an array has an alignment of its own.
        let ExprKind::Deref { pointer, align: Some(_) } = self.tree[element].kind else {
            return None;
        };
        let ExprKind::Binary(BinaryOp::Add, start, bytes) = self.tree[pointer].kind else {
            return None;
        };
        let ExprKind::Address(array) = self.tree[start].kind else { return None };
        let stride = self.size(self.tree[element].ty);
        let counter = self.counter_of(array).filter(|_| is_accessed);
        let length = self.fixed_length(array);
        if stride == 0 || (counter.is_none() && length.is_none()) {
            return None;
        }
        let count = match self.tree[bytes].kind {
            ExprKind::Binary(BinaryOp::Mul, count, _) if stride != 1 => count,
            ExprKind::Const(_) => bytes,
            _ if stride == 1 => bytes,
            _ => return None,
        };

        let start = self.place_for(array, is_accessed).address;
        let (mut index, word) = (self.value(count), self.code.function.word);
        self.code.pos = self.tree[element].pos;
        if count == bytes && stride != 1 {
            index = self.code.binary_const(BinaryOp::SDiv, index, stride);
        }
        let (limit, message) = match (length, counter) {
            (None, Some((distance, ty, name))) => {
                let address = self.code.offset(start, distance);
                let mut limit = self.load(Lvalue::new(address, ty, 1));
                if self.types.is_signed(ty) {
                    let zero = self.code.bits(self.code.ty(limit), 0);
                    limit = self.code.binary(BinaryOp::SMax, limit, zero);
                }
                let message = format!("index %d is outside an array whose count, `{name}`, is %u");
                (self.code.resize(limit, word), message)
            }
            _ => {
                let name = self.sema.spell(self.tree[array].ty.unqualified());
                (self.code.word(length.unwrap_or(0)), format!("index %d is outside `{name}`"))
            }
        };
        let cond = if is_accessed { Cond::Uge } else { Cond::Ugt };
        let is_bad = self.code.emit(Op::Compare(cond), ir::Type::I1, &[index, limit]);
        self.fail_if(is_bad, Sanitizer::Bounds, &message, &[index, limit]);
        let bytes = self.code.binary_const(BinaryOp::Mul, index, stride);
        Some(self.code.binary(BinaryOp::Add, start, bytes))
    }

    /// Older code ends a struct with `[0]` or `[1]` to mean `[]`.
    fn fixed_length(&self, array: ExprId) -> Option<u64> {
        let (_, Length::Fixed(length @ 1..)) = self.types.array(self.tree[array].ty)? else {
            return None;
        };
        let is_flexible = match self.tree[array].kind {
            ExprKind::Member { base, offset, .. } if length == 1 => {
                let (whole, end) = (self.tree[base].ty, offset + self.size(self.tree[array].ty));
                self.types.record(whole).is_some_and(|record| self.types.records[record].is_union)
                    || self.size(whole) - end < self.types.align(whole).into()
            }
            _ => false,
        };
        (!is_flexible).then_some(length)
    }

    /// The member that counts a flexible array: its distance from the array, its type and its name.
    pub fn counter_of(&self, array: ExprId) -> Option<(u64, crate::sema::types::Type, String)> {
        let ExprKind::Member { base, offset, .. } = self.tree[array].kind else { return None };
        let name = self.sema.member_attributes(array)?.counted_by?;
        let field = self.types.member(self.tree[base].ty, name)?;
        (field.bits.is_none() && self.types.is_integer(field.ty))
            .then(|| (field.offset.wrapping_sub(offset), field.ty, self.sema.text(name).into()))
    }

    fn fail_if(&mut self, is_bad: Value, kind: Sanitizer, message: &str, numbers: &[Value]) {
        if self.code.function.constant(is_bad) == Some(0) {
            return;
        }
        let (bad, good) = (self.code.new_block(), self.code.new_block());
        self.code.branch(is_bad, bad, good, Some(false));
        self.code.start(bad);
        let bytes = format!("{} {message}\0", kind.name()).into_bytes();
        let size = bytes.len() as u64;
        let text = ir::Data { size, align: 1, read_only: true, bytes, ..ir::Data::default() };
        let text = self.own_symbol(message, Linkage::Internal, SymbolKind::Data(Some(text)));
        let mut arguments =
            [text, self.code.bits(ir::Type::I64, 0), self.code.bits(ir::Type::I64, 0)];
        let is_signed = message.split('%').skip(1).map(|rest| rest.starts_with('d'));
        for ((argument, &number), is_signed) in
            arguments[1..].iter_mut().zip(numbers).zip(is_signed)
        {
            *argument = match is_signed && self.code.ty(number) < ir::Type::I64 {
                true => self.code.cast(CastOp::SExt, number, ir::Type::I64),
                false => self.code.resize(number, ir::Type::I64),
            };
        }
        let attributes = Attributes { cold: true, ..Attributes::default() };
        self.call_sanitizer(checks::FAILED, attributes, &arguments, ir::Type::Void);
        self.code.terminate(Terminator::Trap(Trap::Explicit));
        self.code.start(good);
    }

    fn call_sanitizer(
        &mut self,
        name: &str,
        attributes: Attributes,
        arguments: &[Value],
        result: ir::Type,
    ) -> Value {
        let params: Vec<_> = arguments.iter().map(|&argument| self.code.ty(argument)).collect();
        let signature = Arc::new(Signature::of_scalars(&params, result));
        let kind = SymbolKind::Function { signature: signature.clone(), attributes };
        let callee = self.own_symbol(name, Linkage::External, kind);
        self.code.emit(Op::Call(signature), result, &[&[callee], arguments].concat())
    }

    /// The address of a symbol that no C declares.
    fn own_symbol(&mut self, name: &str, linkage: Linkage, kind: SymbolKind) -> Value {
        let output = &mut *self.output;
        let symbol = *output.helpers.entry(name.into()).or_insert_with(|| {
            let name = if linkage == Linkage::Internal { ".message" } else { name };
            output.module.symbols.push(SymbolData::new(name.into(), linkage, kind))
        });
        self.code.function.symbol_addr(symbol)
    }
}
