//! Makes nodes of the typed tree from operands that are already checked and converted.
//!
//! An operation folds only when all of its operands are constants, so a `Const` is what C calls a
//! constant expression: `x * 0` is not one, which the kernel's `__is_constexpr` relies on.

use kjit_midend::ir::{BinaryOp, Cond, FloatCond, Op, Pos, eval};

use super::Typed;
use crate::names::Name;
use crate::sema::tree::{Bits, Expr, ExprId, ExprKind, GlobalId, Local, LocalId, Written};
use crate::sema::types::{Length, Type};

/// What `Op::Alloca` gives.
const STACK_ALIGN: u32 = 16;

impl Typed {
    pub fn node(&mut self, kind: ExprKind, ty: Type, pos: Pos) -> ExprId {
        self.tree.exprs.push(Expr { kind, ty, pos })
    }

    pub fn constant(&mut self, ty: Type, bits: u128, pos: Pos) -> ExprId {
        self.node(ExprKind::Const(Bits::new(bits & self.types.mask(ty))), ty, pos)
    }

    /// A constant with the type and position of `model`.
    pub fn constant_like(&mut self, model: ExprId, bits: u128) -> ExprId {
        self.constant(self.ty(model), bits, self.tree[model].pos)
    }

    pub fn float_constant(&mut self, ty: Type, value: f64, pos: Pos) -> ExprId {
        self.constant(ty, self.types.convert_bits(value.to_bits().into(), Type::DOUBLE, ty), pos)
    }

    pub fn size_constant(&mut self, size: u64, pos: Pos) -> ExprId {
        self.constant(self.types.size_type(), size.into(), pos)
    }

    /// A `void` expression that does nothing.
    pub fn nothing(&mut self, pos: Pos) -> ExprId {
        let zero = self.constant(Type::INT, 0, pos);
        self.convert(zero, Type::VOID)
    }

    pub fn new_local(&mut self, name: Option<Name>, ty: Type, pos: Pos) -> LocalId {
        let align = self.types.preferred_align(ty);
        self.tree.locals.push(Local {
            name,
            ty,
            pos,
            align,
            register: None,
            constant: None,
            nonstring: false,
        })
    }

    /// A hidden variable, and the lvalue for it.
    pub fn temporary(&mut self, ty: Type, pos: Pos) -> (LocalId, ExprId) {
        let local = self.new_local(None, ty, pos);
        (local, self.node(ExprKind::Local(local), ty, pos))
    }

    pub fn read_local(&mut self, local: LocalId, pos: Pos) -> ExprId {
        let variable = self.node(ExprKind::Local(local), self.tree.locals[local].ty, pos);
        self.read(variable)
    }

    pub fn read(&mut self, place: ExprId) -> ExprId {
        self.node(ExprKind::Read(place), self.ty(place).unqualified(), self.tree[place].pos)
    }

    pub fn deref(&mut self, pointer: ExprId, ty: Type, pos: Pos) -> ExprId {
        self.node(ExprKind::Deref { pointer, align: None }, ty, pos)
    }

    pub fn assign(&mut self, target: ExprId, value: ExprId, pos: Pos) -> ExprId {
        self.node(ExprKind::Assign(target, value), self.ty(target).unqualified(), pos)
    }

    fn constants(&self, left: ExprId, right: ExprId) -> Option<(Type, u128, u128)> {
        Some((self.ty(left), self.tree.constant(left)?, self.tree.constant(right)?))
    }

    /// The result has the type of `left`.
    pub fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, pos: Pos) -> ExprId {
        match self
            .constants(left, right)
            .and_then(|(ty, left, right)| self.evaluator().fold_binary(op, ty, left, right))
        {
            Some(bits) => self.constant(self.ty(left), bits, pos),
            None => self.node(ExprKind::Binary(op, left, right), self.ty(left), pos),
        }
    }

    pub fn binary_const(&mut self, op: BinaryOp, left: ExprId, right: u128, pos: Pos) -> ExprId {
        let right = self.constant_like(left, right);
        self.binary(op, left, right, pos)
    }

    pub fn compare(&mut self, cond: Cond, left: ExprId, right: ExprId, pos: Pos) -> ExprId {
        match self.constants(left, right) {
            Some((ty, left, right)) => self.constant(
                Type::INT,
                eval::compare(cond, self.types.value_type(ty), left, right).into(),
                pos,
            ),
            None => self.node(ExprKind::Compare(cond, left, right), Type::INT, pos),
        }
    }

    pub fn float_compare(
        &mut self,
        cond: FloatCond,
        left: ExprId,
        right: ExprId,
        pos: Pos,
    ) -> ExprId {
        match self.constants(left, right) {
            Some((ty, left, right)) => self.constant(
                Type::INT,
                self.evaluator().fold_float_compare(cond, ty, left, right).into(),
                pos,
            ),
            None => self.node(ExprKind::FloatCompare(cond, left, right), Type::INT, pos),
        }
    }

    /// `scalar == 0` or, given `nonzero`, `scalar != 0`.
    pub fn test(&mut self, scalar: ExprId, nonzero: bool, pos: Pos) -> ExprId {
        if self.types.is_complex(self.ty(scalar)) {
            let mut first = Vec::new();
            let parts = self.split(scalar, &mut first);
            let (real, imaginary) =
                (self.test(parts[0], nonzero, pos), self.test(parts[1], nonzero, pos));
            let holds = self.logical(!nonzero, real, imaginary, pos);
            return self.sequence(first, holds);
        }
        let zero = self.constant_like(scalar, 0);
        match self.types.is_float(self.ty(scalar)) {
            true => self.float_compare(
                if nonzero { FloatCond::Ne } else { FloatCond::Eq },
                scalar,
                zero,
                pos,
            ),
            false => self.compare(if nonzero { Cond::Ne } else { Cond::Eq }, scalar, zero, pos),
        }
    }

    /// The operands are integers or pointers.
    pub fn logical(&mut self, all: bool, left: ExprId, right: ExprId, pos: Pos) -> ExprId {
        match self.tree.constant(left) {
            Some(bits) if (bits != 0) != all => self.constant(Type::INT, (!all).into(), pos),
            Some(_) => self.test(right, true, pos),
            None => self.node(ExprKind::Logical { all, left, right }, Type::INT, pos),
        }
    }

    /// The arms have one type.
    pub fn conditional(
        &mut self,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
        pos: Pos,
    ) -> ExprId {
        match self.tree.constant(condition) {
            Some(0) => otherwise,
            Some(_) => then,
            None => {
                self.node(ExprKind::Conditional { condition, then, otherwise }, self.ty(then), pos)
            }
        }
    }

    pub fn primitive(&mut self, op: Op, ty: Type, arguments: &[ExprId], pos: Pos) -> ExprId {
        if let &[argument] = arguments
            && let Some(bits) = self.tree.constant(argument)
            && let Some(bits) = self.evaluator().fold_primitive(&op, ty, argument, bits)
        {
            return self.constant(ty, bits, pos);
        }
        self.node(ExprKind::Primitive(op, arguments.into()), ty, pos)
    }

    /// Stands for a value that is used more than once, after adding it to what a `sequence`
    /// evaluates first.
    pub fn share(&mut self, value: ExprId, first: &mut Vec<ExprId>) -> ExprId {
        if self.tree.constant(value).is_some() {
            return value;
        }
        first.push(value);
        self.node(ExprKind::Reuse(value), self.ty(value), self.tree[value].pos)
    }

    pub fn sequence(&mut self, first: Vec<ExprId>, value: ExprId) -> ExprId {
        if first.is_empty() {
            return value;
        }
        self.node(
            ExprKind::Sequence { first: first.into(), value },
            self.ty(value),
            self.tree[value].pos,
        )
    }

    /// The size of a complete type as a `size_t`. GNU C gives `void` and functions a size of 1.
    pub fn size_expr(&mut self, ty: Type, pos: Pos) -> ExprId {
        let (element, count) = match self.types.array(ty) {
            Some((element, Length::Variable(local))) => (element, self.read_local(local, pos)),
            Some((element, Length::Fixed(count))) if self.types.is_variable(element) => {
                (element, self.size_constant(count, pos))
            }
            _ => return self.size_constant(self.types.size(ty).unwrap_or(1), pos),
        };
        let stride = self.size_expr(element, pos);
        self.binary(BinaryOp::Mul, count, stride, pos)
    }

    /// Records how the operation at `pos` was written, for the policy's messages.
    pub fn note(&mut self, pos: Pos, operator: &'static str, operands: &[ExprId]) {
        self.tree.written.insert(pos, Written { operator, operands: operands.to_vec() });
    }

    /// All ones if the top bit is set, else zero.
    pub fn sign_mask(&mut self, value: ExprId, pos: Pos) -> ExprId {
        self.binary_const(BinaryOp::AShr, value, (self.types.bits(self.ty(value)) - 1).into(), pos)
    }

    /// 1 if the top bit is set, else 0.
    pub fn is_negative(&mut self, value: ExprId, pos: Pos) -> ExprId {
        let zero = self.constant_like(value, 0);
        self.compare(Cond::Slt, value, zero, pos)
    }

    pub fn alloca(&mut self, size: ExprId, align: u32, pos: Pos) -> ExprId {
        let pointer = self.void_pointer();
        if align <= STACK_ALIGN {
            return self.primitive(Op::Alloca, pointer, &[size], pos);
        }
        let spare = u128::from(align - 1);
        let padded = self.binary_const(BinaryOp::Add, size, spare, pos);
        let start = self.primitive(Op::Alloca, pointer, &[padded], pos);
        let inside = self.binary_const(BinaryOp::Add, start, spare, pos);
        self.binary_const(BinaryOp::And, inside, !spare, pos)
    }

    pub fn global_expr(&mut self, global: GlobalId, pos: Pos) -> ExprId {
        self.node(ExprKind::Global(global), self.tree.globals[global].ty, pos)
    }
}
