//! The builtins that copy, allocate and ask about memory.

use kjit_midend::ir::{Access, BinaryOp, Op, Pos};

use super::Use;
use crate::sema::tree::{Definition, ExprId, ExprKind, Global};
use crate::sema::types::Type;
use crate::sema::{Result, Sema};
use crate::syntax::ast;

/// What `Op::Alloca` gives.
const STACK_ALIGN: u32 = 16;

impl Sema {
    pub(super) fn memory_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        let (pos, size_type, pointer) = (call.pos, self.types.size_type(), self.void_pointer());
        Ok(Some(match call.name {
            "memcpy" | "mempcpy" | "memset" => self.fill_or_copy(call)?,
            "alloca" => {
                self.sole_argument_as(call, size_type).map(|size| self.alloca(size, 1, pos))?
            }
            "alloca_with_align" => {
                let [size, bits] = self.arguments(call)?;
                let (size, bits) = (self.argument_as(size, size_type)?, self.alignment(bits)?);
                self.alloca(size, bits.unwrap_or(8) / 8, pos)
            }
            "object_size" | "dynamic_object_size" => self.object_size_builtin(call)?,
            "counted_by_ref" => {
                let [array] = self.arguments(call)?;
                let array = self.expr(array)?;
                let counter = self.member_attributes(array).and_then(|found| found.counted_by);
                match (&self.tree[array].kind, counter) {
                    (&ExprKind::Member { base, .. }, Some(counter)) => self
                        .member(base, counter, pos)
                        .and_then(|counter| self.address_of(counter, pos))?,
                    _ => self.constant(pointer, 0, pos),
                }
            }
            "assume_aligned" | "extract_return_addr" | "frob_return_addr" => {
                let [address] = self.leading_arguments(call)?;
                let address = self.argument_as(address, pointer)?;
                self.then_evaluate(address, &call.arguments[1..])?
            }
            "prefetch" => {
                let nothing = self.nothing(pos);
                self.then_evaluate(nothing, call.arguments)?
            }
            // Inlining leaves no reliable caller, and null is gcc's answer too when it cannot tell.
            "return_address" => self.frame_level(call).map(|_| self.constant(pointer, 0, pos))?,
            "frame_address" if self.frame_level(call)? != 0 => self.constant(pointer, 0, pos),
            "frame_address" => {
                let (_, place) = self.temporary(pointer, pos);
                self.address(place, pointer, pos)
            }
            "thread_pointer" => {
                self.arguments::<0>(call).map(|_| self.read_register("tp", pointer, pos))?
            }
            _ => return Ok(None),
        }))
    }

    fn read_register(&mut self, name: &str, ty: Type, pos: Pos) -> ExprId {
        let variable = Global {
            label: Some(name.into()),
            definition: Definition::Register,
            ..Global::new(None, ty, pos)
        };
        let variable = self.tree.globals.push(variable);
        let variable = self.global_expr(variable, pos);
        self.read(variable)
    }

    fn frame_level(&mut self, call: Use) -> Result<i128> {
        let [level] = self.arguments(call)?;
        self.integer_constant(level, "the level of a frame")
    }

    fn pointer_argument(&mut self, argument: &ast::Expr) -> Result<ExprId> {
        let pointer = self.void_pointer();
        self.argument_as(argument, pointer)
    }

    fn fill_or_copy(&mut self, call: Use) -> Result<ExprId> {
        let ([to, source, length], pos) = (self.arguments(call)?, call.pos);
        let to = self.pointer_argument(to)?;
        let (op, source) = match call.name {
            "memset" => (Op::MemSet(Access::aligned(1)), self.argument_as(source, Type::UCHAR)?),
            _ => (Op::MemCopy(Access::aligned(1)), self.pointer_argument(source)?),
        };
        let length = self.argument_as(length, self.types.size_type())?;
        let mut first = Vec::new();
        let [to, source, length] =
            [to, source, length].map(|argument| self.share(argument, &mut first));
        first.push(self.primitive(op, Type::VOID, &[to, source, length], pos));
        let result =
            if call.name == "mempcpy" { self.binary(BinaryOp::Add, to, length, pos) } else { to };
        Ok(self.sequence(first, result))
    }

    pub(in crate::sema) fn alloca(&mut self, size: ExprId, align: u32, pos: Pos) -> ExprId {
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

    /// Knows the size only where the argument itself names the object. "Unknown" is always a right
    /// answer.
    fn object_size_builtin(&mut self, call: Use) -> Result<ExprId> {
        let [pointer, kind] = self.arguments(call)?;
        let pointer = self.pointer_argument(pointer)?;
        let kind = self.integer_constant(kind, "the second argument of `__builtin_object_size`")?;
        let (wants_member, wants_least) = (kind & 1 != 0, kind & 2 != 0);
        let unknown = if wants_least { 0 } else { u64::MAX };
        let size = self.bytes_after_pointer(pointer, wants_member).unwrap_or(unknown);
        Ok(self.size_constant(size, call.pos))
    }

    fn bytes_after_pointer(&self, pointer: ExprId, wants_member: bool) -> Option<u64> {
        match self.tree[pointer].kind {
            ExprKind::Convert(inner) => self.bytes_after_pointer(inner, wants_member),
            ExprKind::Address(place) => self.bytes_after(place, wants_member),
            ExprKind::Binary(BinaryOp::Add, base, offset) => self
                .bytes_after_pointer(base, wants_member)?
                .checked_sub(self.tree.constant(offset)? as u64),
            _ => None,
        }
    }

    fn bytes_after(&self, place: ExprId, wants_member: bool) -> Option<u64> {
        let size = self.types.size(self.ty(place));
        match self.tree[place].kind {
            ExprKind::Local(_) => size,
            // A struct's initialiser may go on past its end.
            ExprKind::Global(_) => {
                size.filter(|&size| size != 0 && self.types.record(self.ty(place)).is_none())
            }
            ExprKind::Deref { pointer, .. } => self.bytes_after_pointer(pointer, wants_member),
            ExprKind::Member { base, offset, .. } => {
                let rest = self.bytes_after(base, false)?.checked_sub(offset)?;
                if wants_member { size.filter(|&size| size != 0) } else { Some(rest) }
            }
            _ => None,
        }
    }
}
