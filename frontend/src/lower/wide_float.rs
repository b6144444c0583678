//! Lowers operations on the floating formats that the IR has no type for.
//!
//! Such a value is the address of a temporary that nothing writes again, and helpers compute.

use kjit_midend::ir::float::{Format, Number, WideHelper};
use kjit_midend::ir::{self, Access, BinaryOp, CastOp, Cond, FloatCond, SlotData, Value};

use super::Lowering;
use crate::sema::types::Type;

impl Lowering<'_> {
    fn wide_temporary(&mut self, format: Format) -> (Value, u64) {
        let (size, align) = format.layout(self.types.target);
        (self.code.slot(SlotData { size, align, name: None }), size.into())
    }

    pub fn wide_constant(&mut self, format: Format, bits: u128) -> Value {
        let (address, size) = self.wide_temporary(format);
        for offset in (0..size).step_by(4) {
            let word = self.code.bits(ir::Type::I32, (bits >> (8 * offset)) & 0xffff_ffff);
            let to = self.code.offset(address, offset);
            self.code.store(to, word, Access::aligned(4));
        }
        address
    }

    pub fn wide_copy(&mut self, format: Format, from: Value, access: Access) -> Value {
        let (address, size) = self.wide_temporary(format);
        self.code.copy(address, from, size, Access { align: access.align.min(4), ..access });
        address
    }

    /// Flips the sign, or else clears it.
    pub fn wide_sign(&mut self, format: Format, value: Value, flips: bool) -> Value {
        let result = self.wide_copy(format, value, Access::aligned(4));
        let top = self.code.offset(result, (format.bits() / 8 - 1).into());
        let byte = self.code.load(ir::Type::I8, top, Access::aligned(1));
        let (op, mask) = if flips { (BinaryOp::Xor, 0x80u8) } else { (BinaryOp::And, 0x7f) };
        let byte = self.code.binary_const(op, byte, mask);
        self.code.store(top, byte, Access::aligned(1));
        result
    }

    pub fn wide_compare(&mut self, format: Format, cond: FloatCond, operands: &[Value]) -> Value {
        let order = self.wide_call(WideHelper::Compare(cond, format), operands);
        let cond = match cond {
            FloatCond::Eq => Cond::Eq,
            FloatCond::Ne | FloatCond::Unordered => Cond::Ne,
            FloatCond::Lt => Cond::Slt,
            FloatCond::Le => Cond::Sle,
            FloatCond::Gt => Cond::Sgt,
            FloatCond::Ge => Cond::Sge,
        };
        self.code.compare_const(cond, order, 0u8)
    }

    pub fn wide_conversion(&mut self, mut value: Value, from: Type, to: Type) -> Value {
        let (source, result) = (self.types.as_number(from), self.types.as_number(to));
        if source == result {
            return value;
        }
        if self.types.bits(from) < 32 {
            let extend = if self.types.is_signed(from) { CastOp::SExt } else { CastOp::ZExt };
            value = self.code.cast(extend, value, ir::Type::I32);
        }
        let value = self.wide_call(WideHelper::Convert(source, result), &[value]);
        if self.types.is_float(to) {
            value
        } else {
            self.code.resize(value, self.types.value_type(to))
        }
    }

    pub fn wide_call(&mut self, helper: WideHelper, operands: &[Value]) -> Value {
        let signature = helper.signature(self.types.target);
        let result = match helper {
            WideHelper::Binary(_, format) | WideHelper::Convert(_, Number::Float(format)) => {
                signature.returns_aggregate().then(|| self.wide_temporary(format).0)
            }
            _ => None,
        };
        let call = self.output.call(
            &mut self.code,
            &helper.name(),
            signature,
            &[result.as_slice(), operands].concat(),
        );
        result.unwrap_or(call)
    }
}
