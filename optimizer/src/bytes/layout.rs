//! Traces each byte of an integer back through shifts, masks and casts.

use kjit_midend::analysis::Shape;
use kjit_midend::ir::BinaryOp::{And, LShr, Or, RotateLeft, Shl};
use kjit_midend::ir::{CastOp, Function, Op, Type, UnaryOp, Value};

/// Enough instructions to put eight bytes together.
const BUDGET: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Byte {
    Zero,
    /// A byte of a value, counted from its least significant.
    Of(Value, u8),
    /// Several bytes combined.
    Mixed,
}

#[derive(Clone, Copy)]
pub struct Layout {
    bytes: [Byte; 8],
    length: usize,
}

impl Layout {
    pub fn of(function: &Function, value: Value) -> Option<Layout> {
        Layout::trace(function, value, &mut { BUDGET })
    }

    pub fn bytes(&self) -> &[Byte] {
        &self.bytes[..self.length]
    }

    /// Without the zeros at the top.
    pub fn significant(&self) -> &[Byte] {
        &self.bytes
            [..self.bytes.iter().rposition(|&byte| byte != Byte::Zero).map_or(0, |last| last + 1)]
    }

    fn trace(function: &Function, value: Value, budget: &mut u32) -> Option<Layout> {
        let ty = Some(function.ty(value)).filter(|ty| (Type::I8..=Type::I64).contains(ty))?;
        let length = ty.bytes() as usize;
        let build = |byte: &dyn Fn(usize) -> Byte| Layout {
            bytes: std::array::from_fn(|at| if at < length { byte(at) } else { Byte::Zero }),
            length,
        };
        let whole_bytes = |count: Value| {
            function
                .constant(count)
                .filter(|&count| count % 8 == 0 && count < ty.bits().into())
                .map(|count| count as usize / 8)
        };
        let mut operand = |operand: Value| {
            *budget = budget.checked_sub(1)?;
            Some(Layout::trace(function, operand, budget)?.bytes)
        };
        let mut derived = || match Shape::of(function, value) {
            Shape::Cast(CastOp::ZExt | CastOp::Trunc, source) => {
                operand(source).map(|old| build(&|at| old[at]))
            }
            Shape::Binary(op @ (Shl | LShr | RotateLeft), source, count) => {
                let (by, old) = (whole_bytes(count)?, operand(source)?);
                let from = |at: usize| match op {
                    Shl => at.wrapping_sub(by),
                    LShr => at + by,
                    _ => (at + length - by) % length,
                };
                Some(build(&|at| old.get(from(at)).copied().unwrap_or(Byte::Zero)))
            }
            Shape::Binary(And, source, mask) => {
                let mask = Some(function.constant(mask)?.to_le_bytes())
                    .filter(|mask| mask.iter().all(|b| matches!(b, 0 | 0xff)))?;
                operand(source)
                    .map(|old| build(&|at| if mask[at] == 0 { Byte::Zero } else { old[at] }))
            }
            Shape::Binary(Or, left, right) => {
                let (left, right) = (operand(left)?, operand(right)?);
                Some(build(&|at| match (left[at], right[at]) {
                    (Byte::Zero, byte) | (byte, Byte::Zero) => byte,
                    _ => Byte::Mixed,
                }))
            }
            _ if function[value].op == Op::Unary(UnaryOp::ByteSwap) => {
                operand(function[value].args[0]).map(|old| build(&|at| old[length - 1 - at]))
            }
            _ => None,
        };
        let derived = derived().filter(|layout| !layout.bytes.contains(&Byte::Mixed));
        Some(derived.unwrap_or_else(|| build(&|at| Byte::Of(value, at as u8))))
    }
}
