//! `va_arg` for host functions, over the rest of their own arguments or over a guest's `va_list`.

use kjit_midend::ir::Type;
use kjit_midend::target::{Abi, CallLayout};

use super::Program;
use crate::fault::Fault;
use crate::machine::Registers;

#[derive(Clone)]
pub struct VaList<'a> {
    program: &'a Program,
    registers: Registers,
    next_int: usize,
    next_float: usize,
    stack: u64,
}

impl<'a> VaList<'a> {
    pub(super) fn after(
        program: &'a Program,
        named: &CallLayout,
        registers: &Registers,
        sp: u64,
    ) -> VaList<'a> {
        VaList {
            program,
            registers: *registers,
            next_int: named.int_registers.into(),
            next_float: named.float_registers.into(),
            stack: sp + u64::from(named.stack_bytes),
        }
    }

    /// Reads from a copy of the `va_list` that was passed as an argument with these bits.
    pub fn from_guest(program: &'a Program, list: u64) -> Result<VaList<'a>, Fault> {
        let mut registers = Registers::default();
        let (mut next_int, mut next_float, mut stack) =
            (registers.ints.len(), registers.floats.len(), list);
        if program.target().abi == Abi::SystemV64 {
            let field = |at: u64, offset, ty| {
                program.read_scalar(at.wrapping_add(offset), ty).map(|bits| bits as u64)
            };
            next_int = field(list, 0, Type::I32)? as usize / 8;
            next_float = (field(list, 4, Type::I32)? as usize).saturating_sub(48) / 16;
            stack = field(list, 8, Type::I64)?;
            let saved = field(list, 16, Type::I64)?;
            for (number, register) in (0..).zip(&mut registers.ints).skip(next_int) {
                *register = field(saved, 8 * number, Type::I64)?;
            }
            for (number, register) in (0..).zip(&mut registers.floats).skip(next_float) {
                *register = field(saved, 48 + 16 * number, Type::I64)?;
            }
        }
        Ok(VaList { program, registers, next_int, next_float, stack })
    }

    /// The zero-extended bits of the next argument, which has the promoted type `ty`.
    pub fn arg(&mut self, ty: Type) -> Result<u128, Fault> {
        if let Some(bits) = self.in_registers(ty) {
            return Ok(bits & ty.mask());
        }
        let target = self.program.target();
        let slot = ty.bytes().max(target.word().bytes());
        let align = if target.abi == Abi::I386 { 4 } else { slot };
        self.program.read_scalar(self.in_memory(slot.into(), align.into()), ty)
    }

    /// The address of the next argument, which is of a kind that never travels in registers.
    pub fn in_memory(&mut self, size: u64, align: u64) -> u64 {
        let address = self.stack.wrapping_add(align - 1) & !(align - 1);
        self.stack = address.wrapping_add(size);
        address
    }

    fn in_registers(&mut self, ty: Type) -> Option<u128> {
        let target = self.program.target();
        let word = target.word();
        let count = ty.bytes().div_ceil(word.bytes()) as usize;
        let available = match target.abi {
            Abi::I386 | Abi::Stack => return None,
            Abi::SystemV64 if ty.is_float() => {
                self.next_float += 1;
                return self.registers.floats.get(self.next_float - 1).map(|&bits| bits.into());
            }
            Abi::SystemV64 => &self.registers.ints[..],
            Abi::Aapcs => {
                self.next_int = self.next_int.next_multiple_of(count.max(1));
                &self.registers.ints[..4]
            }
        };
        let words = available.get(self.next_int..self.next_int + count)?;
        self.next_int += count;
        Some(words.iter().rev().fold(0, |bits, &next| bits << word.bits() | u128::from(next)))
    }
}
