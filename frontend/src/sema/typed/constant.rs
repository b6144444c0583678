//! Evaluates an expression where the language needs a constant (C11 6.6).
//!
//! It accepts what an optimising gcc does: addresses with offsets, `const` variables, and
//! `__builtin_constant_p`, which here must answer at once.

use kjit_midend::ir::{BinaryOp, Cond, FloatCond, Op, UnaryOp, eval};

use crate::sema::tree::{Constant, Definition, ExprId, ExprKind, GlobalId, Image, Tree, Write};
use crate::sema::types::{Type, Types};

/// Evaluating only reads what has been built, and reports nothing.
#[derive(Clone, Copy)]
pub struct Evaluator<'a> {
    pub(super) types: &'a Types,
    pub(super) tree: &'a Tree,
    pub(super) in_function: bool,
}

impl<'a> Evaluator<'a> {
    pub fn evaluate_integer(self, expr: ExprId) -> Option<i128> {
        self.evaluate_bits(expr).map(|bits| self.types.number(self.tree[expr].ty, bits))
    }

    pub fn evaluate_bits(self, expr: ExprId) -> Option<u128> {
        if let Constant::Bits(bits) = self.evaluate(expr)? { Some(bits) } else { None }
    }

    fn evaluate_truth(self, expr: ExprId) -> Option<bool> {
        match self.evaluate(expr)? {
            Constant::Bits(bits) => Some(bits != 0),
            Constant::Address(global, _) => {
                (!self.tree.globals[global].attributes.weak).then_some(true)
            }
        }
    }

    pub fn evaluate(self, expr: ExprId) -> Option<Constant> {
        let ty = self.tree[expr].ty;
        let boolean = |holds: bool| Constant::Bits(holds.into());
        match self.tree[expr].kind {
            ExprKind::Const(bits) => Some(Constant::Bits(bits.get())),
            ExprKind::Address(place) => self.evaluate_address(place),
            ExprKind::Read(place) => self.evaluate_read(place),
            ExprKind::Convert(value) => match self.evaluate(value)? {
                _ if self.types.is_void(ty) => Some(Constant::Bits(0)),
                Constant::Bits(bits) => {
                    Some(Constant::Bits(self.types.convert_bits(bits, self.tree[value].ty, ty)))
                }
                // An address survives only a conversion that keeps all of its bits.
                address => (self.types.value_type(ty) == self.types.target.word()
                    && !self.types.is_float(ty))
                .then_some(address),
            },
            ExprKind::Binary(op, left, right) => self.evaluate_binary(op, left, right),
            ExprKind::Compare(cond, left, right) => {
                self.evaluate_comparison(cond, left, right).map(boolean)
            }
            ExprKind::FloatCompare(cond, left, right) => Some(boolean(self.fold_float_compare(
                cond,
                self.tree[left].ty,
                self.evaluate_bits(left)?,
                self.evaluate_bits(right)?,
            ))),
            ExprKind::Logical { all, left, right } => match self.evaluate_truth(left) {
                Some(holds) if holds != all => Some(boolean(holds)),
                Some(_) => self.evaluate_truth(right).map(boolean),
                // `x && 0` is false whatever `x` is, and gcc folds it.
                None => self
                    .evaluate_truth(right)
                    .filter(|&is| is != all && !self.tree.has_side_effects(left))
                    .map(boolean),
            },
            ExprKind::Conditional { condition, then, otherwise } => {
                self.evaluate(if self.evaluate_truth(condition)? { then } else { otherwise })
            }
            ExprKind::Sequence { ref first, value } => first
                .iter()
                .all(|&operand| !self.tree.has_side_effects(operand))
                .then(|| self.evaluate(value))?,
            ExprKind::Reuse(value) | ExprKind::Expect(value, _) => self.evaluate(value),
            ExprKind::Primitive(ref op, ref arguments) => {
                let &[argument] = &arguments[..] else { return None };
                self.fold_primitive(op, ty, argument, self.evaluate_bits(argument)?)
                    .map(Constant::Bits)
            }
            ExprKind::IsConstant(value) => Some(boolean(self.evaluate_bits(value).is_some())),
            _ => None,
        }
    }

    fn evaluate_binary(self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Constant> {
        use Constant::{Address, Bits};
        let written = self.tree[left].ty;
        let ty = self.types.value_type(written);
        let moved = |offset: i64, by: u128| ty.signed((offset as u128).wrapping_add(by)) as i64;
        Some(match (op, self.evaluate(left)?, self.evaluate(right)?) {
            (_, Bits(left), Bits(right)) => Bits(self.fold_binary(op, written, left, right)?),
            (BinaryOp::Add, Address(global, offset), Bits(by))
            | (BinaryOp::Add, Bits(by), Address(global, offset)) => {
                Address(global, moved(offset, by))
            }
            (BinaryOp::Sub, Address(global, offset), Bits(by)) => {
                Address(global, moved(offset, by.wrapping_neg()))
            }
            (BinaryOp::Sub, Address(a, left), Address(b, right)) if a == b => {
                Bits(left.wrapping_sub(right) as u128 & ty.mask())
            }
            (BinaryOp::Or | BinaryOp::Xor, address, Bits(0))
            | (BinaryOp::Mul, address, Bits(1)) => address,
            _ => return None,
        })
    }

    fn evaluate_comparison(self, cond: Cond, left: ExprId, right: ExprId) -> Option<bool> {
        use Constant::{Address, Bits};
        let ty = self.types.value_type(self.tree[left].ty);
        let is_strong = |global: GlobalId| !self.tree.globals[global].attributes.weak;
        let differ = match (self.evaluate(left)?, self.evaluate(right)?) {
            (Bits(left), Bits(right)) => return Some(eval::compare(cond, ty, left, right)),
            (Address(a, left), Address(b, right)) if a == b => {
                return Some(eval::compare(
                    cond,
                    ty,
                    left as u128 & ty.mask(),
                    right as u128 & ty.mask(),
                ));
            }
            (Address(global, _), Bits(0)) | (Bits(0), Address(global, _)) => is_strong(global),
            _ => false,
        };
        (differ && matches!(cond, Cond::Eq | Cond::Ne)).then_some(cond == Cond::Ne)
    }

    pub fn evaluate_address(self, place: ExprId) -> Option<Constant> {
        match self.tree[place].kind {
            ExprKind::Global(global) if !self.tree.globals[global].is_thread_local => {
                Some(Constant::Address(global, 0))
            }
            ExprKind::Deref { pointer, .. } => self.evaluate(pointer),
            ExprKind::Member { base, offset, .. } => Some(match self.evaluate_address(base)? {
                Constant::Bits(bits) => {
                    Constant::Bits((bits + u128::from(offset)) & self.types.target.word().mask())
                }
                Constant::Address(global, at) => {
                    Constant::Address(global, at.wrapping_add(offset as i64))
                }
            }),
            _ => None,
        }
    }

    fn evaluate_read(self, place: ExprId) -> Option<Constant> {
        let ty = self.tree[place].ty;
        if !self.types.is_scalar(ty) || self.tree.bit_field(place).is_some() {
            return None;
        }
        match &self.tree[place].kind {
            &ExprKind::Local(local) => return self.evaluate(self.tree.locals[local].constant?),
            // `(T *){ NULL }` in a function is read as soon as it is made.
            ExprKind::Literal(_, writes) if !ty.is_volatile() => {
                let [Write::Value { value, .. }] = writes[..] else { return None };
                return self.evaluate(value);
            }
            _ => {}
        }
        let (image, offset) = self.constant_memory(self.evaluate_address(place)?)?;
        image
            .read(offset, self.types.size(ty)? as u32, self.types.target)
            .filter(|_| !ty.is_volatile())
    }

    /// The contents of the object at an address, if they are known for good, and the offset into
    /// them.
    pub fn constant_memory(self, address: Constant) -> Option<(&'a Image, u64)> {
        let Constant::Address(id, offset) = address else { return None };
        let global = &self.tree.globals[id];
        // A compound literal at file scope cannot have been written to while the file is being
        // compiled.
        let is_fixed = global.ty.is_const() || global.name.is_none() && !self.in_function;
        match &global.definition {
            Definition::Data(image) if is_fixed && !global.attributes.weak => {
                Some((image, offset.try_into().ok()?))
            }
            _ => None,
        }
    }

    /// The bytes of the string that a pointer is known to point to.
    pub fn constant_string(self, pointer: ExprId) -> Option<&'a [u8]> {
        let (image, offset) = self.constant_memory(self.evaluate(pointer)?)?;
        let rest = image.bytes.get(offset as usize..)?;
        let is_terminated = rest.contains(&0) || image.size > image.bytes.len() as u64;
        rest.split(|&byte| byte == 0).next().filter(|_| is_terminated && image.addresses.is_empty())
    }

    pub fn fold_primitive(self, op: &Op, ty: Type, argument: ExprId, bits: u128) -> Option<u128> {
        match (self.types.wide_format(ty), op) {
            (Some(wide), Op::Unary(UnaryOp::FNeg)) => return Some(bits ^ wide.sign_bit()),
            (Some(wide), Op::Unary(UnaryOp::FAbs)) => return Some(bits & !wide.sign_bit()),
            _ => {}
        }
        eval::pure(
            op,
            self.types.value_type(ty),
            self.types.value_type(self.tree[argument].ty),
            &[bits],
        )
    }

    /// Like gcc, and unlike the IR, this shifts every bit out when the count is too large.
    pub fn fold_binary(self, op: BinaryOp, ty: Type, left: u128, right: u128) -> Option<u128> {
        if let Some(wide) = self.types.wide_format(ty) {
            return wide.binary(op, left, right);
        }
        let ty = self.types.value_type(ty);
        match op {
            BinaryOp::Shl | BinaryOp::LShr if right >= ty.bits().into() => Some(0),
            BinaryOp::AShr => eval::binary(op, ty, left, right.min((ty.bits() - 1).into())),
            _ => eval::binary(op, ty, left, right),
        }
    }

    pub fn fold_float_compare(self, cond: FloatCond, ty: Type, left: u128, right: u128) -> bool {
        self.types.format(ty).is_some_and(|format| format.compare(cond, left, right))
    }
}
