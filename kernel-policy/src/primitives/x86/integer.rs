//! x86's moves, arithmetic, bit operations and exchanges. The source operand comes first.

use kjit_midend::ir::{BinaryOp, Cond, Terminator, Trap, Type, UnaryOp, Value};

use super::X86;
use super::operands::{AX, BX, CX, DX, Operand};
use crate::primitives::lifter::{Flag, InstructionSet, Lifter};

const OPERATIONS: &[&str] = &[
    "adc",
    "add",
    "and",
    "bsf",
    "bsr",
    "bswap",
    "bt",
    "btc",
    "btr",
    "bts",
    "cmp",
    "cmpxchg",
    "cmpxchg16b",
    "cmpxchg8b",
    "dec",
    "div",
    "inc",
    "lea",
    "mov",
    "movnti",
    "mul",
    "neg",
    "not",
    "or",
    "popcnt",
    "rol",
    "ror",
    "sar",
    "sbb",
    "shl",
    "shr",
    "sub",
    "test",
    "tzcnt",
    "xadd",
    "xchg",
    "xor",
];
const ALL_FLAGS: [Flag; 4] = [Flag::Zero, Flag::Negative, Flag::Carry, Flag::Overflow];

/// Whether the mnemonic is whole without a suffix. `cmovl` is, and `cmovzl` is not.
pub fn is_operation(mnemonic: &str) -> bool {
    let code = mnemonic.strip_prefix("cmov").map(|code| code.trim_start_matches('n'));
    OPERATIONS.contains(&mnemonic)
        || mnemonic.starts_with("set")
        || code.is_some_and(|code| code.len() == 1 || code.ends_with('e'))
}

pub fn execute(lifter: &mut Lifter, name: &str, ty: Type, operands: &[Operand]) -> Option<()> {
    let (result, destination) = match (name, operands) {
        ("mov" | "movnti", &[from, to]) => (from.read(lifter, ty), to),
        ("lea", &[Operand::Memory(address), to]) => (lifter.resize(address, ty), to),
        ("add" | "adc" | "sub" | "sbb" | "cmp" | "and" | "or" | "xor" | "test", &[from, to]) => {
            let (left, right) = (to.read(lifter, ty), from.read(lifter, ty));
            let result = arithmetic(lifter, name, left, right)?;
            return if matches!(name, "cmp" | "test") {
                Some(())
            } else {
                to.write(lifter, result)
            };
        }
        ("inc" | "dec" | "neg" | "not" | "bswap", &[to]) => {
            let value = to.read(lifter, ty);
            (unary(lifter, name, value)?, to)
        }
        ("shl" | "shr" | "sar" | "rol" | "ror", &[count, to]) if ty.bits() >= 32 => {
            let (value, count) = (to.read(lifter, ty), count.read(lifter, ty));
            (shift(lifter, name, value, count), to)
        }
        ("bsf" | "bsr" | "tzcnt" | "popcnt", &[from, to]) => {
            let (value, old) = (from.read(lifter, ty), to.read(lifter, ty));
            (count_bits(lifter, name, value, old), to)
        }
        ("bt" | "bts" | "btr" | "btc", &[bit, place]) => {
            return bit_test(lifter, name, ty, bit, place);
        }
        ("xchg" | "xadd", &[first, second]) => {
            let (given, old) = (first.read(lifter, ty), second.read(lifter, ty));
            first.write(lifter, old)?;
            (if name == "xadd" { arithmetic(lifter, "add", old, given)? } else { given }, second)
        }
        ("cmpxchg", &[new, place]) => {
            let [expected, old, new] =
                [AX.into(), place, new].map(|operand: Operand| operand.read(lifter, ty));
            arithmetic(lifter, "cmp", expected, old)?;
            Operand::from(AX).write(lifter, old)?;
            let equal = lifter.flag(Flag::Zero)?;
            (lifter.build().select(equal, new, old), place)
        }
        ("cmpxchg8b" | "cmpxchg16b", &[Operand::Memory(address)]) => {
            return exchange_pair(lifter, name, address);
        }
        ("mul" | "div", &[operand]) if ty.bits() >= 32 => {
            return multiply_or_divide(lifter, name, ty, operand);
        }
        (_, &[from, to]) => {
            let condition = X86::condition(lifter, name.strip_prefix("cmov")?)?;
            let (new, old) = (from.read(lifter, ty), to.read(lifter, ty));
            (lifter.build().select(condition, new, old), to)
        }
        (_, &[to]) => {
            let condition = X86::condition(lifter, name.strip_prefix("set")?)?;
            (lifter.resize(condition, Type::I8), to)
        }
        _ => return None,
    };
    destination.write(lifter, result)
}

fn arithmetic(lifter: &mut Lifter, name: &str, left: Value, right: Value) -> Option<Value> {
    let clear = lifter.function.int(Type::I1, 0);
    let (result, carry, overflow) = match name {
        "and" | "test" => (lifter.binary(BinaryOp::And, left, right), clear, clear),
        "or" => (lifter.binary(BinaryOp::Or, left, right), clear, clear),
        "xor" => (lifter.binary(BinaryOp::Xor, left, right), clear, clear),
        _ => {
            let carry =
                if matches!(name, "adc" | "sbb") { lifter.flag(Flag::Carry)? } else { clear };
            let subtracts = !matches!(name, "add" | "adc");
            let complement = |lifter: &mut Lifter, value| {
                if subtracts { lifter.build().not(value) } else { value }
            };
            let (right, carry) = (complement(lifter, right), complement(lifter, carry));
            let sum = lifter.add_with_carry(left, right, carry);
            (sum.value, complement(lifter, sum.carry), sum.overflow)
        }
    };
    lifter.set_sign_and_zero(result);
    lifter.set_flag(Flag::Carry, carry);
    lifter.set_flag(Flag::Overflow, overflow);
    Some(result)
}

fn unary(lifter: &mut Lifter, name: &str, value: Value) -> Option<Value> {
    let ty = lifter.function.ty(value);
    let [zero, one] = [0, 1].map(|number| lifter.function.int(ty, number));
    match name {
        "not" => Some(lifter.build().not(value)),
        "bswap" => Some(lifter.build().unary(UnaryOp::ByteSwap, value)),
        "neg" => arithmetic(lifter, "sub", zero, value),
        _ => {
            let carry = lifter.flag(Flag::Carry);
            let result = arithmetic(lifter, if name == "inc" { "add" } else { "sub" }, value, one);
            match carry {
                Some(carry) => lifter.set_flag(Flag::Carry, carry),
                None => lifter.forget_flags(&[Flag::Carry]),
            }
            result
        }
    }
}

fn shift(lifter: &mut Lifter, name: &str, value: Value, count: Value) -> Value {
    lifter.forget_flags(&ALL_FLAGS);
    let count = if name == "ror" { lifter.build().negate(count) } else { count };
    let op = match name {
        "shl" => BinaryOp::Shl,
        "shr" => BinaryOp::LShr,
        "sar" => BinaryOp::AShr,
        _ => BinaryOp::RotateLeft,
    };
    lifter.binary(op, value, count)
}

/// A scan of zero leaves its destination alone, and the kernel relies on that.
fn count_bits(lifter: &mut Lifter, name: &str, value: Value, old: Value) -> Value {
    lifter.forget_flags(&ALL_FLAGS);
    let mut builder = lifter.build();
    let is_zero = builder.compare_const(Cond::Eq, value, 0);
    let found = match name {
        "popcnt" => return builder.unary(UnaryOp::Popcount, value),
        "tzcnt" => return builder.unary(UnaryOp::Ctz, value),
        "bsf" => builder.unary(UnaryOp::Ctz, value),
        _ => {
            let leading = builder.unary(UnaryOp::Clz, value);
            builder.binary_const(BinaryOp::Xor, leading, (builder.ty(value).bits() - 1).into())
        }
    };
    let result = builder.select(is_zero, old, found);
    lifter.set_flag(Flag::Zero, is_zero);
    result
}

fn bit_test(
    lifter: &mut Lifter,
    name: &str,
    ty: Type,
    bit: Operand,
    mut place: Operand,
) -> Option<()> {
    let index = bit.read(lifter, ty);
    if let (Operand::Memory(base), Operand::Register(..)) = (place, bit) {
        // In memory the bit may lie in any word, before or after the operand.
        let word = lifter.word;
        let mut builder = lifter.build();
        let words = builder.binary_const(BinaryOp::AShr, index, ty.bits().ilog2().into());
        let words = builder.resize(words, word, true);
        let offset = builder.binary_const(BinaryOp::Mul, words, ty.bytes().into());
        place = Operand::Memory(builder.binary(BinaryOp::Add, base, offset));
    }
    let old = place.read(lifter, ty);
    let mut builder = lifter.build();
    let one = builder.int(ty, 1);
    let mask = builder.binary(BinaryOp::Shl, one, index);
    let selected = builder.binary(BinaryOp::And, old, mask);
    let was_set = builder.compare_const(Cond::Ne, selected, 0);
    lifter.forget_flags(&[Flag::Negative, Flag::Overflow]);
    lifter.set_flag(Flag::Carry, was_set);
    let new = match name {
        "bts" => lifter.binary(BinaryOp::Or, old, mask),
        "btr" => lifter.binary(BinaryOp::Xor, old, selected),
        "btc" => lifter.binary(BinaryOp::Xor, old, mask),
        _ => return Some(()),
    };
    place.write(lifter, new)
}

fn exchange_pair(lifter: &mut Lifter, name: &str, address: Value) -> Option<()> {
    let (expected, new) = (lifter.get_pair([AX, DX]), lifter.get_pair([BX, CX]));
    let ty = lifter.function.ty(new);
    (name == format!("cmpxchg{}b", ty.bytes())).then_some(())?;
    let old = lifter.load(ty, address);
    let equal = lifter.build().compare(Cond::Eq, old, expected);
    let stored = lifter.build().select(equal, new, old);
    lifter.store(address, stored);
    lifter.set_pair([AX, DX], old, false);
    lifter.set_flag(Flag::Zero, equal);
    Some(())
}

fn multiply_or_divide(lifter: &mut Lifter, name: &str, ty: Type, operand: Operand) -> Option<()> {
    let [low, high, operand] =
        [AX.into(), DX.into(), operand].map(|operand: Operand| operand.read(lifter, ty));
    let results = if name == "mul" {
        let product = lifter.full_product(low, operand, false);
        lifter.halves(product)
    } else {
        // The machine faults if the quotient does not fit. A zero divisor wraps past this test, and
        // faults as such.
        let largest_high = lifter.build().binary_const(BinaryOp::Sub, operand, 1);
        let overflows = lifter.build().compare(Cond::Ugt, high, largest_high);
        lifter.when(overflows, |lifter| {
            let unreachable = lifter.function.add_block();
            lifter.terminate(Terminator::Trap(Trap::Explicit), unreachable);
            Some(())
        })?;
        lifter.divide_wide(low, high, operand)
    };
    lifter.forget_flags(&ALL_FLAGS);
    [AX, DX].into_iter().zip(results).for_each(|(register, value)| lifter.set(register, value));
    Some(())
}
