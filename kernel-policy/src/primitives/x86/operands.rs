//! AT&T operands: registers, immediates and addresses.

use kjit_midend::ir::{BinaryOp, Type, Value};

use crate::primitives::lifter::{Lifter, Reference, Register};
use crate::primitives::statements::number;

pub const AX: Register = Register::Numbered(0);
pub const CX: Register = Register::Numbered(1);
pub const DX: Register = Register::Numbered(2);
pub const BX: Register = Register::Numbered(3);
pub const SI: Register = Register::Numbered(4);
pub const DI: Register = Register::Numbered(5);

#[derive(Clone, Copy)]
pub enum Operand {
    /// With the width that its spelling or its C type gives it.
    Register(Register, Option<Type>),
    Immediate(i64),
    Memory(Value),
}

pub fn named(name: &str) -> Option<(Register, Type)> {
    let registers = [
        ("ax", "al", AX),
        ("cx", "cl", CX),
        ("dx", "dl", DX),
        ("bx", "bl", BX),
        ("si", "sil", SI),
        ("di", "dil", DI),
    ];
    registers.into_iter().find_map(|(word, byte, register)| match name.strip_suffix(word) {
        Some("") => Some((register, Type::I16)),
        Some("e") => Some((register, Type::I32)),
        Some("r") => Some((register, Type::I64)),
        _ => (name == byte).then_some((register, Type::I8)),
    })
}

pub fn parse(lifter: &mut Lifter, text: &str) -> Option<Operand> {
    // The one CPU's variables lie at their own addresses.
    let per_cpu = if lifter.word == Type::I64 { "%%gs:" } else { "%%fs:" };
    let text = text.strip_prefix(per_cpu).unwrap_or(text);
    if let Some(digits) = text.strip_prefix('$') {
        return number(digits).map(Operand::Immediate);
    }
    if let Some((displacement, inside)) =
        text.strip_suffix(')').and_then(|text| text.split_once('('))
    {
        return indexed(lifter, displacement, inside).map(Operand::Memory);
    }
    if let Some(name) = text.strip_prefix("%%") {
        return named(name).map(|(register, ty)| Operand::Register(register, Some(ty)));
    }
    let Reference { modifier, operand: index } = lifter.reference(text)?;
    let (operand, [register, _]) = (lifter.operand(index)?, lifter.home(index)?);
    let width = match modifier {
        _ if operand.in_memory => return lifter.argument(index).map(Operand::Memory),
        Some('a' | 'c' | 'P') => return Some(Operand::Memory(lifter.get(register))),
        Some('b') => Some(Type::I8),
        Some('w') => Some(Type::I16),
        Some('k') => Some(Type::I32),
        Some('q') => Some(lifter.word),
        Some(_) => return None,
        None if operand.constraint.chars().all(|letter| "ienIJKLMNZ".contains(letter)) => None,
        None => Some(Type::int(8 * operand.bytes.min(lifter.word.bytes()))?),
    };
    Some(Operand::Register(register, width))
}

/// `displacement(base, index, scale)`. Of `symbol(%rip)` only the symbol counts.
fn indexed(lifter: &mut Lifter, displacement: &str, inside: &str) -> Option<Value> {
    let mut address = match lifter.reference(displacement) {
        Some(reference) => lifter.get(lifter.home(reference.operand)?[0]),
        None if displacement.is_empty() => lifter.constant(0),
        None => lifter.constant(number(displacement)?),
    };
    if inside == "%%rip" {
        return Some(address);
    }
    let mut parts = inside.split(',').map(str::trim);
    let (base, index, scale) = (parts.next(), parts.next(), parts.next().map_or(Some(1), number)?);
    for (text, scale) in [(base, 1), (index, scale)] {
        let Some(text) = text.filter(|text| !text.is_empty() && !text.contains('(')) else {
            continue;
        };
        let Operand::Register(register, _) = parse(lifter, text)? else { return None };
        let term = lifter.get(register);
        let term = lifter.build().binary_const(BinaryOp::Mul, term, scale as u128);
        address = lifter.binary(BinaryOp::Add, address, term);
    }
    Some(address)
}

impl Operand {
    pub fn width(self) -> Option<Type> {
        if let Operand::Register(_, width) = self { width } else { None }
    }

    pub fn read(self, lifter: &mut Lifter, ty: Type) -> Value {
        match self {
            Operand::Register(register, _) => {
                let value = lifter.get(register);
                lifter.resize(value, ty)
            }
            Operand::Immediate(value) => lifter.function.int(ty, value),
            Operand::Memory(address) => lifter.load(ty, address),
        }
    }

    /// Writing 32 bits clears the rest of a register; writing fewer keeps it.
    pub fn write(self, lifter: &mut Lifter, value: Value) -> Option<()> {
        let ty = lifter.function.ty(value);
        match self {
            Operand::Register(register, _) if ty.bits() < 32 => {
                let (old, new) = (lifter.get(register), lifter.resize(value, lifter.word));
                let kept = lifter.build().binary_const(BinaryOp::And, old, !ty.mask());
                let merged = lifter.binary(BinaryOp::Or, kept, new);
                lifter.set(register, merged);
            }
            Operand::Register(register, _) => lifter.set(register, value),
            Operand::Memory(address) => lifter.store(address, value),
            Operand::Immediate(_) => return None,
        }
        Some(())
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register, None)
    }
}
