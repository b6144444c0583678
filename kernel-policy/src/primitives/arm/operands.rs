//! ARM's operands: registers, the flexible second operand, and addresses.

use kjit_midend::ir::{BinaryOp, Value};

use crate::primitives::lifter::{Lifter, Register};
use crate::primitives::statements::{first_word, number, operands};

/// `r0` to `r12`. The stack pointer, the link register and the program counter mean nothing on a
/// host.
pub fn numbered(name: &str) -> Option<u8> {
    if name == "ip" {
        Some(12)
    } else {
        name.strip_prefix('r')?.parse().ok().filter(|&index| index <= 12)
    }
}

pub fn register(lifter: &Lifter, text: &str) -> Option<Register> {
    let Some(reference) = lifter.reference(text) else {
        return numbered(text).map(Register::Numbered);
    };
    let [low, high] = lifter
        .home(reference.operand)
        .filter(|_| lifter.operand(reference.operand).is_some_and(|operand| !operand.in_memory))?;
    match reference.modifier {
        None | Some('Q') => Some(low),
        Some('R' | 'H') => Some(high),
        Some(_) => None,
    }
}

pub fn read(lifter: &mut Lifter, text: &str) -> Option<Value> {
    match text.strip_prefix('#') {
        Some(digits) => Some(lifter.constant(number(digits)?)),
        None => Some(lifter.get(register(lifter, text)?)),
    }
}

/// A value, then perhaps a shift by a constant.
pub fn flexible(lifter: &mut Lifter, texts: &[&str]) -> Option<Value> {
    match texts {
        [value] => read(lifter, value),
        [value, shift] => {
            let (kind, count) = first_word(shift);
            shifted(lifter, kind, value, count)
        }
        _ => None,
    }
}

pub fn shifted(lifter: &mut Lifter, kind: &str, value: &str, count: &str) -> Option<Value> {
    let count = number(count.strip_prefix('#')?).filter(|count| (0..32).contains(count))? as u128;
    let (op, count) = match kind {
        "lsl" => (BinaryOp::Shl, count),
        "lsr" => (BinaryOp::LShr, count),
        "asr" => (BinaryOp::AShr, count),
        "ror" => (BinaryOp::RotateLeft, (32 - count) % 32),
        _ => return None,
    };
    let value = read(lifter, value)?;
    Some(lifter.build().binary_const(op, value, count))
}

/// A memory operand, `[base]` or `[base, offset]`.
pub fn address(lifter: &mut Lifter, text: &str) -> Option<Value> {
    if let Some(reference) = lifter.reference(text) {
        let is_address =
            lifter.operand(reference.operand)?.in_memory || reference.modifier == Some('a');
        return lifter
            .argument(reference.operand)
            .filter(|&value| is_address && lifter.function.ty(value) == lifter.word);
    }
    let parts = operands(text.strip_prefix('[')?.strip_suffix(']')?);
    let (base, offset) = parts.split_first()?;
    let base = read(lifter, base)?;
    if offset.is_empty() {
        return Some(base);
    }
    let offset = flexible(lifter, offset)?;
    Some(lifter.binary(BinaryOp::Add, base, offset))
}
