//! Evaluates an expression where the language needs a constant (C11 6.6).
//!
//! It accepts what an optimising gcc does: addresses with offsets, `const` variables, and
//! `__builtin_constant_p`, which here must answer at once.

use kjit_midend::ir::{BinaryOp, Cond, eval};

use super::build::fold_binary;
use super::data::Image;
use super::tree::{Definition, ExprId, ExprKind, GlobalId};
use super::types::Type;
use super::{Result, Sema};
use crate::syntax::ast;

#[derive(Clone, Copy)]
pub enum Constant {
    Bits(u128),
    Address(GlobalId, i64),
}

impl Sema {
    pub(super) fn integer_constant(&mut self, expr: &ast::Expr, role: &str) -> Result<i128> {
        self.typed_integer_constant(expr, role).map(|(_, value)| value)
    }

    pub(super) fn typed_integer_constant(
        &mut self,
        expr: &ast::Expr,
        role: &str,
    ) -> Result<(Type, i128)> {
        let value = self.integer_operand(expr, role)?;
        match self.evaluate_integer(value) {
            Some(number) => Ok((self.ty(value), number)),
            None => self.fail(value, format!("{role} must be a constant")),
        }
    }

    pub(super) fn static_assert(&mut self, assertion: &ast::StaticAssert) -> Result<()> {
        if self.integer_constant(&assertion.condition, "the condition of a static assertion")? == 0
        {
            let message =
                assertion.message.as_ref().map_or(String::new(), |message| format!(": {message}"));
            return self.fail(assertion.at, format!("static assertion failed{message}"));
        }
        Ok(())
    }

    pub(super) fn evaluate_integer(&self, expr: ExprId) -> Option<i128> {
        self.evaluate_bits(expr).map(|bits| self.types.number(self.ty(expr), bits))
    }

    pub(super) fn evaluate_bits(&self, expr: ExprId) -> Option<u128> {
        if let Constant::Bits(bits) = self.evaluate(expr)? { Some(bits) } else { None }
    }

    fn evaluate_truth(&self, expr: ExprId) -> Option<bool> {
        match self.evaluate(expr)? {
            Constant::Bits(bits) => Some(bits != 0),
            Constant::Address(global, _) => {
                (!self.tree.globals[global].attributes.weak).then_some(true)
            }
        }
    }

    pub(super) fn evaluate(&self, expr: ExprId) -> Option<Constant> {
        let ty = self.ty(expr);
        let boolean = |holds: bool| Constant::Bits(holds.into());
        match self.tree[expr].kind {
            ExprKind::Const(bits) => Some(Constant::Bits(bits.get())),
            ExprKind::Address(place) => self.evaluate_address(place),
            ExprKind::Read(place) => self.evaluate_read(place),
            ExprKind::Convert(value) => match self.evaluate(value)? {
                _ if self.types.is_void(ty) => Some(Constant::Bits(0)),
                Constant::Bits(bits) => {
                    Some(Constant::Bits(self.convert_bits(bits, self.ty(value), ty)))
                }
                address => {
                    (self.types.value_type(ty) == self.types.target.word()).then_some(address)
                }
            },
            ExprKind::Binary(op, left, right) => self.evaluate_binary(op, left, right),
            ExprKind::Compare(cond, left, right) => {
                self.evaluate_comparison(cond, left, right).map(boolean)
            }
            ExprKind::FloatCompare(cond, left, right) => {
                let operand = self.types.value_type(self.ty(left));
                Some(boolean(eval::float_compare(
                    cond,
                    operand,
                    self.evaluate_bits(left)?,
                    self.evaluate_bits(right)?,
                )))
            }
            ExprKind::Logical { all, left, right } => match self.evaluate_truth(left) {
                Some(holds) if holds != all => Some(boolean(holds)),
                Some(_) => self.evaluate_truth(right).map(boolean),
                None => self
                    .evaluate_truth(right)
                    .filter(|&is| is != all && !self.has_side_effects(left))
                    .map(boolean),
            },
            ExprKind::Conditional { condition, then, otherwise } => {
                self.evaluate(if self.evaluate_truth(condition)? { then } else { otherwise })
            }
            ExprKind::Sequence { ref first, value } => first
                .iter()
                .all(|&operand| !self.has_side_effects(operand))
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

    fn evaluate_binary(&self, op: BinaryOp, left: ExprId, right: ExprId) -> Option<Constant> {
        use Constant::{Address, Bits};
        let ty = self.types.value_type(self.ty(left));
        let moved = |offset: i64, by: u128| ty.signed((offset as u128).wrapping_add(by)) as i64;
        Some(match (op, self.evaluate(left)?, self.evaluate(right)?) {
            (_, Bits(left), Bits(right)) => Bits(fold_binary(op, ty, left, right)?),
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

    fn evaluate_comparison(&self, cond: Cond, left: ExprId, right: ExprId) -> Option<bool> {
        use Constant::{Address, Bits};
        let ty = self.types.value_type(self.ty(left));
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

    pub(super) fn evaluate_address(&self, place: ExprId) -> Option<Constant> {
        match self.tree[place].kind {
            ExprKind::Global(global) => Some(Constant::Address(global, 0)),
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

    fn evaluate_read(&self, place: ExprId) -> Option<Constant> {
        let ty = self.ty(place);
        if !self.types.is_scalar(ty)
            || self.tree.bit_field(place).is_some()
            || self.types.is_x87(ty)
        {
            return None;
        }
        if let ExprKind::Local(local) = self.tree[place].kind {
            return self.evaluate(self.tree.locals[local].constant?);
        }
        let (image, offset) = self.constant_memory(self.evaluate_address(place)?)?;
        image
            .read(offset, self.types.value_type(ty).bytes(), self.types.target)
            .filter(|_| !ty.is_volatile())
    }

    /// The contents of the object at an address, if they are known for good, and the offset into
    /// them.
    pub(super) fn constant_memory(&self, address: Constant) -> Option<(&Image, u64)> {
        let Constant::Address(id, offset) = address else { return None };
        let global = &self.tree.globals[id];
        // A compound literal at file scope cannot have been written to while the file is being
        // compiled.
        let is_fixed = global.ty.is_const() || global.name.is_none() && !self.function.is_open();
        match &global.definition {
            Definition::Data(image) if is_fixed && !global.attributes.weak => {
                Some((image, offset.try_into().ok()?))
            }
            _ => None,
        }
    }

    /// The bytes of the string that a pointer is known to point to.
    pub(super) fn constant_string(&self, pointer: ExprId) -> Option<&[u8]> {
        let (image, offset) = self.constant_memory(self.evaluate(pointer)?)?;
        let rest = image.bytes.get(offset as usize..)?;
        let is_terminated = rest.contains(&0) || image.size > image.bytes.len() as u64;
        rest.split(|&byte| byte == 0).next().filter(|_| is_terminated && image.addresses.is_empty())
    }

    pub(super) fn has_side_effects(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        let any =
            |operands: &[ExprId]| operands.iter().any(|&operand| self.has_side_effects(operand));
        match self.tree[expr].kind {
            Local(_) | Global(_) | Const(_) | Reuse(_) | IsConstant(_) => false,
            Read(place) => self.ty(place).is_volatile() || any(&[place]),
            Deref { pointer: inner, .. } | Member { base: inner, .. } => any(&[inner]),
            Address(inner) | Convert(inner) | Narrow(inner, _) | Expect(inner, _) => any(&[inner]),
            Binary(_, left, right) | Compare(_, left, right) | FloatCompare(_, left, right) => {
                any(&[left, right])
            }
            Logical { left, right, .. } => any(&[left, right]),
            Conditional { condition, then, otherwise } => any(&[condition, then, otherwise]),
            Sequence { ref first, value } => any(first) || any(&[value]),
            Primitive(ref op, ref arguments) => !op.is_pure() || any(arguments),
            Call { callee, ref arguments } => {
                let attributes = self
                    .tree
                    .addressed_global(callee)
                    .map(|global| &self.tree.globals[global].attributes);
                !attributes.is_some_and(|attributes| attributes.is_const || attributes.pure)
                    || any(arguments)
            }
            Literal(..)
            | Assign(..)
            | Update { .. }
            | Statements(_)
            | Assume(_)
            | Trap(_)
            | VaArg(_) => true,
        }
    }
}
