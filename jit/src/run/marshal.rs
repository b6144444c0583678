//! Moves values to and from the places that `Target::classify` names, for calls in either
//! direction.

use kjit_midend::ir::{AbiType, Extension, Type};
use kjit_midend::target::{Carrier, Piece};

use super::Program;
use crate::fault::{Fault, FaultKind};
use crate::machine::Registers;

/// An argument or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// A scalar. From the guest its bits are zero-extended; towards it, those beyond its type's are
    /// ignored.
    Bits(u128),
    /// An aggregate, of exactly its size.
    Bytes(Vec<u8>),
}

impl Value {
    pub const VOID: Value = Value::Bits(0);

    /// For an aggregate, its first 16 bytes: on ARM a `va_list` is a struct of one pointer.
    pub fn bits(&self) -> u128 {
        match self {
            Value::Bits(bits) => *bits,
            Value::Bytes(bytes) => little_endian(bytes),
        }
    }

    pub fn word(&self) -> u64 {
        self.bits() as u64
    }
}

impl From<u64> for Value {
    fn from(word: u64) -> Value {
        Value::Bits(word.into())
    }
}

/// Puts a value in its pieces. `sp` is the stack pointer just before the call instruction.
#[inline]
pub(super) fn scatter(
    program: &Program,
    value: &Value,
    ty: &AbiType,
    pieces: &[Piece],
    registers: &mut Registers,
    sp: u64,
) -> Result<(), Fault> {
    if let &AbiType::Scalar { ty, extension } = ty {
        let (bits, word) = (extend(value.bits(), ty, extension), program.target().word());
        for piece in pieces {
            let bits = bits >> (8 * piece.offset);
            match piece.place {
                Carrier::Stack(offset) => {
                    program.write(
                        sp + u64::from(offset),
                        &bits.to_le_bytes()[..piece.size.max(word.bytes()) as usize],
                    )?;
                }
                register => registers[register] = bits as u64,
            }
        }
        return Ok(());
    }
    let bytes = aggregate_bytes(value, ty)?;
    for piece in pieces {
        let bytes = &bytes[piece.offset as usize..][..piece.size as usize];
        match piece.place {
            Carrier::Stack(offset) => program.write(sp + u64::from(offset), bytes)?,
            _ if *piece == Piece::X87 => {
                let bits = little_endian(bytes);
                registers.floats[..2].copy_from_slice(&[bits as u64, (bits >> 64) as u64]);
            }
            register => registers[register] = little_endian(bytes) as u64,
        }
    }
    Ok(())
}

/// The reverse of [`scatter`].
#[inline]
pub(super) fn gather(
    program: &Program,
    ty: &AbiType,
    pieces: &[Piece],
    registers: &Registers,
    sp: u64,
) -> Result<Value, Fault> {
    if let &AbiType::Scalar { ty, .. } = ty {
        let mut bits = 0;
        for piece in pieces {
            bits |= match piece.place {
                // A scalar is never split between registers and the stack.
                Carrier::Stack(offset) => program.read_scalar(sp + u64::from(offset), ty)?,
                register => u128::from(registers[register]) << (8 * piece.offset),
            };
        }
        return Ok(Value::Bits(bits & ty.mask()));
    }
    let mut bytes = vec![0; ty.size() as usize];
    for piece in pieces {
        let bytes = &mut bytes[piece.offset as usize..][..piece.size as usize];
        match piece.place {
            Carrier::Stack(offset) => program.read(sp + u64::from(offset), bytes)?,
            _ if *piece == Piece::X87 => {
                let bits = u128::from(registers.floats[1]) << 64 | u128::from(registers.floats[0]);
                bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
            }
            register => bytes.copy_from_slice(&registers[register].to_le_bytes()[..bytes.len()]),
        }
    }
    Ok(Value::Bytes(bytes))
}

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

pub(super) fn aggregate_bytes<'a>(value: &'a Value, ty: &AbiType) -> Result<&'a [u8], Fault> {
    match value {
        Value::Bytes(bytes) if bytes.len() == ty.size() as usize => Ok(bytes),
        _ => Err(FaultKind::Mismatch(format!("expected a struct or union of {} bytes", ty.size()))
            .into()),
    }
}

fn extend(bits: u128, ty: Type, extension: Extension) -> u128 {
    if extension == Extension::Sign { ty.signed(bits) as u128 } else { bits & ty.mask() }
}
