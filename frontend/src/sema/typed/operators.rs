//! Unary, binary, conditional and assignment operators (C11 6.5.3 to 6.5.16).

use kjit_midend::checks::Checks;
use kjit_midend::ir::{self, BinaryOp, Cond, FloatCond, Op, Pos};

use super::Typed;
use crate::ast::{BinaryOp as Operator, UnaryOp};
use crate::error::Result;
use crate::sema::tree::{ExprId, ExprKind};
use crate::sema::types::{Type, Types};
use crate::warning::Warning;

/// The operator as written alone, and in a compound assignment.
fn spellings(operator: Operator) -> [&'static str; 2] {
    match operator {
        Operator::Mul => ["*", "*="],
        Operator::Div => ["/", "/="],
        Operator::Rem => ["%", "%="],
        Operator::Add => ["+", "+="],
        Operator::Sub => ["-", "-="],
        Operator::Shl => ["<<", "<<="],
        Operator::Shr => [">>", ">>="],
        Operator::And => ["&", "&="],
        Operator::Xor => ["^", "^="],
        Operator::Or => ["|", "|="],
        Operator::Lt => ["<"; 2],
        Operator::Gt => [">"; 2],
        Operator::Le => ["<="; 2],
        Operator::Ge => [">="; 2],
        Operator::Eq => ["=="; 2],
        Operator::Ne => ["!="; 2],
        Operator::LogicalAnd => ["&&"; 2],
        Operator::LogicalOr => ["||"; 2],
    }
}

/// The operation on unsigned, signed and floating operands.
fn arithmetic(operator: Operator) -> Option<(BinaryOp, BinaryOp, Option<BinaryOp>)> {
    use BinaryOp::*;
    Some(match operator {
        Operator::Mul => (Mul, Mul, Some(FMul)),
        Operator::Div => (UDiv, SDiv, Some(FDiv)),
        Operator::Rem => (URem, SRem, None),
        Operator::Add => (Add, Add, Some(FAdd)),
        Operator::Sub => (Sub, Sub, Some(FSub)),
        Operator::Shl => (Shl, Shl, None),
        Operator::Shr => (LShr, AShr, None),
        Operator::And => (And, And, None),
        Operator::Xor => (Xor, Xor, None),
        Operator::Or => (Or, Or, None),
        _ => return None,
    })
}

/// The comparison of unsigned, signed and floating operands.
fn comparison(operator: Operator) -> Option<(Cond, Cond, FloatCond)> {
    Some(match operator {
        Operator::Lt => (Cond::Ult, Cond::Slt, FloatCond::Lt),
        Operator::Gt => (Cond::Ugt, Cond::Sgt, FloatCond::Gt),
        Operator::Le => (Cond::Ule, Cond::Sle, FloatCond::Le),
        Operator::Ge => (Cond::Uge, Cond::Sge, FloatCond::Ge),
        Operator::Eq => (Cond::Eq, Cond::Eq, FloatCond::Eq),
        Operator::Ne => (Cond::Ne, Cond::Ne, FloatCond::Ne),
        _ => return None,
    })
}

impl Typed {
    pub fn arithmetic_unary(&mut self, op: UnaryOp, value: ExprId, pos: Pos) -> Result<ExprId> {
        let ty = self.ty(value);
        match op {
            UnaryOp::Complement if self.types.is_complex(ty) => return self.conjugate(value, pos),
            _ if self.types.lanes(ty).is_some() => return self.unary_by_lane(op, value, pos),
            _ => {}
        }
        let is_float = self.types.is_float(ty);
        if !self.types.is_arithmetic(ty) || is_float && op == UnaryOp::Complement {
            return self.fail(
                pos,
                format!("invalid operand of type `{}` to a unary operator", self.spell(ty)),
            );
        }
        let (precision, value) = (self.precision(value), self.promote(value));
        let result = match op {
            UnaryOp::Minus if is_float => {
                self.primitive(Op::Unary(ir::UnaryOp::FNeg), ty, &[value], pos)
            }
            UnaryOp::Minus => {
                let negated = self.negate(value, pos);
                self.tree.spelled_operations.insert(negated);
                negated
            }
            UnaryOp::Complement => self.binary_const(BinaryOp::Xor, value, u128::MAX, pos),
            _ => value,
        };
        Ok(self.narrow(result, precision))
    }

    pub fn negate(&mut self, integer: ExprId, pos: Pos) -> ExprId {
        let zero = self.constant_like(integer, 0);
        self.binary(BinaryOp::Sub, zero, integer, pos)
    }

    pub fn operate(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        self.operate_spelled(operator, spellings(operator)[0], left, right, pos)
    }

    fn operate_spelled(
        &mut self,
        operator: Operator,
        spelling: &'static str,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Result<ExprId> {
        if matches!(operator, Operator::LogicalAnd | Operator::LogicalOr) {
            let (left, right) = (self.truth(left)?, self.truth(right)?);
            return Ok(self.logical(operator == Operator::LogicalAnd, left, right, pos));
        }
        let (left_type, right_type) = (self.ty(left), self.ty(right));
        let both = |test: fn(&Types, Type) -> bool| {
            test(&self.types, left_type) && test(&self.types, right_type)
        };
        let result = if both(Types::is_arithmetic) {
            self.operate_on_numbers(operator, left, right, pos)
        } else if both(Types::is_real_or_complex) {
            self.operate_on_complex(operator, left, right, pos)
        } else if self.types.is_vector(left_type) || self.types.is_vector(right_type) {
            self.operate_on_vectors(operator, left, right, pos)
        } else {
            self.operate_on_pointers(operator, left, right, pos)?
        };
        let Some(result) = result else {
            let (left, right) = (self.spell(left_type), self.spell(right_type));
            return self
                .fail(pos, format!("invalid operands to `{spelling}`: `{left}` and `{right}`"));
        };
        // Whoever reports a missing helper needs the operands as they were written.
        let operation =
            if let ExprKind::Narrow(inner, _) = self.tree[result].kind { inner } else { result };
        let may_need_helper = match self.tree[operation].kind {
            ExprKind::Binary(op, ..) => op.is_division() || op.is_float(),
            ExprKind::FloatCompare(..) => true,
            _ => false,
        };
        if may_need_helper {
            self.note(pos, spelling, &[left, right]);
        }
        if self.options.checks != Checks::NONE {
            self.tree.spelled_operations.insert(operation);
        }
        Ok(result)
    }

    pub(super) fn operate_on_numbers(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Option<ExprId> {
        let is_float = self.types.is_float(self.ty(left)) || self.types.is_float(self.ty(right));
        let is_shift = matches!(operator, Operator::Shl | Operator::Shr);
        let precision = self.precision(left).max(if is_shift { 0 } else { self.precision(right) });
        // A shift has the type of its left operand alone: `1 << 2LL` is an `int`.
        let (left, right) = if is_shift {
            let left = self.promote(left);
            self.check_shift_count(left, right, pos);
            (left, self.convert(right, self.ty(left)))
        } else {
            self.balance(left, right)
        };
        let is_signed = self.types.is_signed(self.ty(left));
        if let Some((unsigned, signed, float)) = comparison(operator) {
            return Some(match is_float {
                true => self.float_compare(float, left, right, pos),
                false => self.compare(if is_signed { signed } else { unsigned }, left, right, pos),
            });
        }
        let (unsigned, signed, float) = arithmetic(operator)?;
        let integer = if is_signed { signed } else { unsigned };
        let result = self.binary(if is_float { float? } else { integer }, left, right, pos);
        Some(if is_float { result } else { self.narrow(result, precision) })
    }

    /// `BIT(40)` is fine where a `long` has 64 bits, and so only a 32-bit build shows it.
    fn check_shift_count(&mut self, value: ExprId, count: ExprId, pos: Pos) {
        let (ty, count_type) = (self.ty(value), self.ty(count));
        if let Some(bits) = self.tree.constant(count)
            && self.types.is_integer(ty)
            && self.types.is_integer(count_type)
            && let count = self.types.number(count_type, bits)
            && count >= self.types.bits(ty).into()
            && !self.is_unevaluated
        {
            let (name, bits) = (self.spell(ty), self.types.bits(ty));
            let message = format!("a shift by {count} is too far for `{name}`, of {bits} bits");
            self.warn(Warning::ShiftCountOverflow, pos, message);
        }
    }

    /// `None` if the operator does not take such operands.
    fn operate_on_pointers(
        &mut self,
        operator: Operator,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> Result<Option<ExprId>> {
        let is_integer = |operand| self.types.is_integer(self.ty(operand));
        let pointees = (self.types.pointee(self.ty(left)), self.types.pointee(self.ty(right)));
        let (pointer, integer) = match pointees {
            (Some(a), Some(b))
                if operator == Operator::Sub && self.types.compatible_unqualified(a, b) =>
            {
                return self.pointer_difference(left, right, a, pos).map(Some);
            }
            (Some(a), Some(b)) => {
                // That is how `do_div` insists on a `u64`.
                if self.are_distinct_integers(a, b) {
                    let (a, b) = (self.spell(self.ty(left)), self.spell(self.ty(right)));
                    let message = format!("`{a}` is compared with `{b}` without a cast");
                    self.warn(Warning::DistinctPointees, pos, message);
                }
                return Ok(
                    comparison(operator).map(|(cond, ..)| self.compare(cond, left, right, pos))
                );
            }
            (Some(_), None) if is_integer(right) => (left, right),
            (None, Some(_)) if is_integer(left) && operator != Operator::Sub => (right, left),
            _ => return Ok(None),
        };
        if let Some((cond, ..)) = comparison(operator) {
            if !self.is_null_pointer_constant(integer) {
                self.warn(Warning::Other, pos, "comparison between a pointer and an integer");
            }
            let (left, right) =
                (self.convert(left, self.ty(pointer)), self.convert(right, self.ty(pointer)));
            return Ok(Some(self.compare(cond, left, right, pos)));
        }
        let (Some(pointee), Some((op @ (BinaryOp::Add | BinaryOp::Sub), ..))) =
            (pointees.0.or(pointees.1), arithmetic(operator))
        else {
            return Ok(None);
        };
        self.check_stride(pointee, pos)?;
        let bytes = self.scaled(integer, pointee, pos);
        Ok(Some(self.binary(op, pointer, bytes, pos)))
    }

    fn check_stride(&self, pointee: Type, pos: Pos) -> Result<()> {
        if !self.has_size(pointee) {
            return self.fail(
                pos,
                format!("arithmetic on a pointer to the incomplete type `{}`", self.spell(pointee)),
            );
        }
        Ok(())
    }

    /// The size of `count` elements, as a `size_t`.
    pub fn scaled(&mut self, count: ExprId, element: Type, pos: Pos) -> ExprId {
        let count = self.convert(count, self.types.size_type());
        let stride = self.size_expr(element, pos);
        if self.tree.constant(stride) == Some(1) {
            count
        } else {
            self.binary(BinaryOp::Mul, count, stride, pos)
        }
    }

    /// The division is exact, so for a constant size it is a shift and a multiplication by the
    /// inverse of the rest.
    fn pointer_difference(
        &mut self,
        left: ExprId,
        right: ExprId,
        pointee: Type,
        pos: Pos,
    ) -> Result<ExprId> {
        self.check_stride(pointee, pos)?;
        let ty = self.types.difference_type();
        let (left, right) = (self.convert(left, ty), self.convert(right, ty));
        let bytes = self.binary(BinaryOp::Sub, left, right, pos);
        let stride = self.size_expr(pointee, pos);
        Ok(match self.tree.constant(stride) {
            None => self.binary(BinaryOp::SDiv, bytes, stride, pos),
            Some(0 | 1) => bytes,
            Some(size) => {
                //   bytes / 12    =>    (bytes >> 2) * inverse(3)
                let shifted =
                    self.binary_const(BinaryOp::AShr, bytes, size.trailing_zeros().into(), pos);
                let inverse = inverse_of_odd((size >> size.trailing_zeros()) as u64);
                self.binary_const(BinaryOp::Mul, shifted, inverse.into(), pos)
            }
        })
    }

    pub fn choice_type(&mut self, then: ExprId, otherwise: ExprId, pos: Pos) -> Result<Type> {
        let (a, b, types) = (self.ty(then), self.ty(otherwise), &self.types);
        Ok(match (types.pointee(a), types.pointee(b)) {
            _ if types.is_arithmetic(a) && types.is_arithmetic(b) => {
                types.common(self.promoted_type(then), self.promoted_type(otherwise))
            }
            _ if types.is_real_or_complex(a) && types.is_real_or_complex(b) => {
                self.common_complex(a, b)
            }
            _ if types.is_void(a) || types.is_void(b) => Type::VOID,
            // A null pointer constant takes the other arm's type, and any other `void *` wins over
            // it. The kernel's `__is_constexpr` is built on the difference.
            (Some(_), _) if self.is_null_pointer_constant(otherwise) || types.is_integer(b) => a,
            (_, Some(_)) if self.is_null_pointer_constant(then) || types.is_integer(a) => b,
            (Some(a), Some(b)) => {
                let pointee = if types.compatible_unqualified(a, b) {
                    self.types.composite(a, b)
                } else {
                    Type::VOID
                };
                self.types.pointer_to(pointee.qualified(a.qualifiers()).qualified(b.qualifiers()))
            }
            _ if types.compatible_unqualified(a, b) => a,
            _ => {
                let (a, b) = (self.spell(a), self.spell(b));
                return self.fail(
                    pos,
                    format!("the arms of `?:` have the incompatible types `{a}` and `{b}`"),
                );
            }
        })
    }

    pub fn step(
        &mut self,
        operator: Operator,
        target: ExprId,
        gives_old: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        let one = self.constant(Type::INT, 1, pos);
        self.update(operator, target, one, gives_old, pos)
    }

    pub fn update(
        &mut self,
        operator: Operator,
        target: ExprId,
        by: ExprId,
        gives_old: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        self.check_modifiable(target, pos)?;
        let ty = self.ty(target).unqualified();
        // `*p++ += 1` finds its target once, and the operation reuses what was read there.
        let old = self.node(ExprKind::Reuse(target), ty, self.tree[target].pos);
        let value = self.operate_spelled(operator, spellings(operator)[1], old, by, pos)?;
        let value = self.coerce(value, ty, "an assignment")?;
        Ok(self.node(ExprKind::Update { target, value, gives_old }, ty, pos))
    }

    pub fn check_modifiable(&self, target: ExprId, pos: Pos) -> Result<()> {
        let ty = self.ty(target);
        let obstacle = match () {
            _ if !self.tree.is_lvalue(target) => {
                return self.fail(pos, "cannot assign to something that is not an lvalue");
            }
            _ if self.types.array(ty).is_some() => "an array",
            _ if self.types.is_function(ty) => "a function",
            _ if ty.is_const() => "a read-only object",
            _ if !self.types.is_complete(ty) => "an incomplete object",
            _ => return Ok(()),
        };
        self.fail(pos, format!("cannot assign to {obstacle} of type `{}`", self.spell(ty)))
    }
}

/// The inverse modulo 2^64. Each of Newton's steps doubles the number of right bits, from three.
fn inverse_of_odd(odd: u64) -> u64 {
    (0..5)
        .fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}
