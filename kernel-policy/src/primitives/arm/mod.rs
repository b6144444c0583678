//! The A32 instructions that the kernel's primitives are made of.

mod operands;

use kjit_midend::ir::{AsmOperand, BinaryOp, Cond, Type, UnaryOp, Value};
use operands::{address, flexible, numbered, read, register, shifted};

use super::arithmetic::Test;
use super::lifter::{Flag, InstructionSet, Lifter, Register};
use super::runtime::Hook;
use super::statements::{number, operands as split};

pub struct Arm;

const SUPERVISOR_MODE: u128 = 0x13;
const INTERRUPTS_OFF_BIT: u128 = 7;
const SPECULATION_BARRIER: i64 = 0xe320_f014;
const BUG_INSTRUCTION: &str = "0xe7f001f2";

/// Barriers and hints, which one CPU has no need of.
const NO_EFFECT: &[&str] =
    &["clrex", "dmb", "dsb", "isb", "nop", "pld", "pldw", "sev", "wfe", "yield"];
const DATA_PROCESSING: &[&str] = &[
    "adc", "add", "and", "asr", "bic", "cmn", "cmp", "eor", "lsl", "lsr", "mov", "mvn", "orr",
    "ror", "rsb", "sbc", "sub", "teq", "tst",
];
const TRANSFERS: &[&str] = &[
    "ldr", "ldrb", "ldrh", "ldrex", "ldrexb", "ldrexh", "ldrexd", "str", "strb", "strh", "strex",
    "strexb", "strexh", "strexd", "swp", "swpb",
];
const OTHERS: &[&str] = &[
    "b", "bl", "clz", "cpsid", "cpsie", "mcr", "mla", "mrc", "mrs", "msr", "mul", "rbit", "rev",
    "rev16", "smlal", "smull", "umlal", "umull",
];

fn test_for(code: &str) -> Option<(Test, bool)> {
    let tests = [
        (&["eq"][..], &["ne"][..], Test::Set(Flag::Zero)),
        (&["cs", "hs"], &["cc", "lo"], Test::Set(Flag::Carry)),
        (&["mi"], &["pl"], Test::Set(Flag::Negative)),
        (&["vs"], &["vc"], Test::Set(Flag::Overflow)),
        (&["ls"], &["hi"], Test::BelowOrEqual { carry_is_borrow: false }),
        (&["lt"], &["ge"], Test::Less),
        (&["le"], &["gt"], Test::LessOrEqual),
    ];
    tests
        .into_iter()
        .find(|(yes, no, _)| yes.contains(&code) || no.contains(&code))
        .map(|(_, no, test)| (test, no.contains(&code)))
}

/// Splits `rsbspl` into the operation, whether it sets the flags, and the condition.
fn decode(mnemonic: &str) -> Option<(&'static str, bool, &str)> {
    [NO_EFFECT, DATA_PROCESSING, TRANSFERS, OTHERS].into_iter().flatten().find_map(|&name| {
        let rest = mnemonic.strip_prefix(name)?;
        let with_flags = rest.strip_prefix('s').filter(|_| DATA_PROCESSING.contains(&name));
        let code = with_flags.unwrap_or(rest);
        (code.is_empty() || test_for(code).is_some()).then_some((name, with_flags.is_some(), code))
    })
}

impl InstructionSet for Arm {
    const COMMENT: char = '@';

    fn fixed_registers(operand: &AsmOperand) -> Option<[Register; 2]> {
        numbered(operand.register.as_deref()?)
            .map(|first| [first, first + 1].map(Register::Numbered))
    }

    fn instruction(lifter: &mut Lifter, mnemonic: &str, operands: &str) -> Option<()> {
        if mnemonic.starts_with('.') {
            return encoded(lifter, operands);
        }
        let (name, sets_flags, code) = decode(mnemonic)?;
        let operands = split(operands);
        let execute = |lifter: &mut Lifter| match name {
            _ if NO_EFFECT.contains(&name) => Some(()),
            _ if DATA_PROCESSING.contains(&name) => {
                data_processing(lifter, name, sets_flags, &operands)
            }
            _ if TRANSFERS.contains(&name) => transfer(lifter, name, &operands),
            _ => other(lifter, name, &operands),
        };
        if code.is_empty() {
            return execute(lifter);
        }
        let condition = Arm::condition(lifter, code)?;
        lifter.when(condition, execute)
    }

    fn condition(lifter: &mut Lifter, code: &str) -> Option<Value> {
        let (test, negated) = test_for(code)?;
        lifter.test(test, negated)
    }

    /// On ARM a `WARN` is a call.
    fn is_warning(lifter: &mut Lifter) -> Option<Value> {
        Some(lifter.constant(0))
    }
}

/// An instruction written as a number.
fn encoded(lifter: &mut Lifter, word: &str) -> Option<()> {
    if word.contains(BUG_INSTRUCTION) {
        let is_warning = lifter.constant(0);
        lifter.call(Hook::Bug, &[is_warning]);
        return Some(());
    }
    (number(word)? == SPECULATION_BARRIER).then_some(())
}

fn data_processing(
    lifter: &mut Lifter,
    name: &str,
    sets_flags: bool,
    operands: &[&str],
) -> Option<()> {
    let compares = matches!(name, "cmp" | "cmn" | "teq" | "tst");
    let (left, right) = match (name, operands) {
        ("asr" | "lsl" | "lsr" | "ror", [_, value, count]) => {
            (lifter.constant(0), shifted(lifter, name, value, count)?)
        }
        ("mov" | "mvn", [_, rest @ ..]) => (lifter.constant(0), flexible(lifter, rest)?),
        (_, [left, rest @ ..]) if compares => (read(lifter, left)?, flexible(lifter, rest)?),
        (_, [_, left, rest @ ..]) => (read(lifter, left)?, flexible(lifter, rest)?),
        _ => return None,
    };
    let (left, right) = if name == "rsb" { (right, left) } else { (left, right) };
    let complements = matches!(name, "bic" | "mvn" | "sub" | "sbc" | "rsb" | "cmp");
    let right = if complements { lifter.build().not(right) } else { right };
    let carry = match name {
        "add" | "cmn" | "sub" | "rsb" | "cmp" => {
            Some(lifter.function.int(Type::I1, complements.into()))
        }
        "adc" | "sbc" => Some(lifter.flag(Flag::Carry)?),
        _ => None,
    };
    let sum = carry.map(|carry| lifter.add_with_carry(left, right, carry));
    let result = match (&sum, name) {
        (Some(sum), _) => sum.value,
        (_, "and" | "bic" | "tst") => lifter.binary(BinaryOp::And, left, right),
        (_, "eor" | "teq") => lifter.binary(BinaryOp::Xor, left, right),
        _ => lifter.binary(BinaryOp::Or, left, right),
    };
    if sets_flags || compares {
        lifter.set_sign_and_zero(result);
        // A logical operation changes the carry only through a shift, or a rotated immediate.
        let last = operands.last().and_then(|text| number(text.strip_prefix('#')?));
        if name != "tst" || !last.is_some_and(|mask| (0..256).contains(&mask)) {
            lifter.forget_flags(&[Flag::Carry]);
        }
        if let Some(sum) = sum {
            lifter.set_flag(Flag::Carry, sum.carry);
            lifter.set_flag(Flag::Overflow, sum.overflow);
        }
    }
    if !compares {
        lifter.set(register(lifter, operands[0])?, result);
    }
    Some(())
}

fn transfer(lifter: &mut Lifter, name: &str, operands: &[&str]) -> Option<()> {
    // `ldr r0, [r1], #4` moves the base on afterwards.
    if let [moved @ .., base, step] = operands
        && let Some(inside) = base.strip_prefix('[').and_then(|base| base.strip_suffix(']'))
    {
        transfer(lifter, name, &[moved, &[*base]].concat())?;
        return data_processing(lifter, "add", false, &[inside, inside, *step]);
    }
    let (place, registers) = operands.split_last()?;
    let place = address(lifter, place)?;
    let registers =
        registers.iter().map(|text| register(lifter, text)).collect::<Option<Vec<_>>>()?;
    let ty = match name.chars().last()? {
        'b' => Type::I8,
        'h' => Type::I16,
        _ => Type::I32,
    };
    let words = 1 + usize::from(name.ends_with('d'));
    // `swp` and `strex` begin with a register for their result.
    let has_result = name.starts_with("swp") || name.starts_with("strex");
    let moved = registers.get(usize::from(has_result)..).filter(|moved| moved.len() == words)?;
    // An exclusive store always succeeds.
    let result = if name.starts_with("swp") { lifter.load(ty, place) } else { lifter.constant(0) };
    for (&register, offset) in moved.iter().zip([0, 4]) {
        let place = lifter.build().offset(place, offset);
        if name.starts_with("ldr") {
            let value = lifter.load(ty, place);
            lifter.set(register, value);
        } else {
            let value = lifter.get(register);
            let value = lifter.resize(value, ty);
            lifter.store(place, value);
        }
    }
    if has_result {
        lifter.set(registers[0], result);
    }
    Some(())
}

fn other(lifter: &mut Lifter, name: &str, operands: &[&str]) -> Option<()> {
    let result = match (name, operands) {
        ("b", [label]) => return lifter.jump_to_label(label),
        ("bl", ["__do_div64"]) => return do_div64(lifter),
        ("bl", [callee]) => {
            let [address, low, high] = [0, 2, 3].map(Register::Numbered);
            return lifter.user_access(lifter.user_routine(callee)?, address, [low, high]);
        }
        ("umull" | "smull" | "umlal" | "smlal", [low, high, left, right]) => {
            let pair = [register(lifter, low)?, register(lifter, high)?];
            let (left, right) = (read(lifter, left)?, read(lifter, right)?);
            let product = lifter.full_product(left, right, name.starts_with('s'));
            let before = if name.ends_with("lal") {
                lifter.get_pair(pair)
            } else {
                lifter.function.int(Type::I64, 0)
            };
            let total = lifter.binary(BinaryOp::Add, product, before);
            lifter.set_pair(pair, total, false);
            return Some(());
        }
        ("mul" | "mla", [_, left, right, addend @ ..]) => {
            let (left, right) = (read(lifter, left)?, read(lifter, right)?);
            let (product, addend) = (
                lifter.binary(BinaryOp::Mul, left, right),
                read(lifter, addend.first().unwrap_or(&"#0"))?,
            );
            lifter.binary(BinaryOp::Add, product, addend)
        }
        ("clz" | "rev" | "rev16" | "rbit", [_, value]) => {
            let value = read(lifter, value)?;
            rearranged(lifter, name, value)
        }
        _ => return system(lifter, name, operands),
    };
    lifter.set(register(lifter, operands[0])?, result);
    Some(())
}

fn rearranged(lifter: &mut Lifter, name: &str, value: Value) -> Value {
    let mut builder = lifter.build();
    let mut result =
        builder.unary(if name == "clz" { UnaryOp::Clz } else { UnaryOp::ByteSwap }, value);
    if name == "rev16" {
        result = builder.binary_const(BinaryOp::RotateLeft, result, 16);
    } else if name == "rbit" {
        for (distance, mask) in [(4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)] {
            let down = builder.binary_const(BinaryOp::LShr, result, distance);
            let [down, up] =
                [down, result].map(|bits| builder.binary_const(BinaryOp::And, bits, mask));
            let up = builder.binary_const(BinaryOp::Shl, up, distance);
            result = builder.binary(BinaryOp::Or, down, up);
        }
    }
    result
}

/// The interrupt mask, the per-CPU offset, the barriers of CPUs before ARMv7, and the domains that
/// guard user memory.
fn system(lifter: &mut Lifter, name: &str, operands: &[&str]) -> Option<()> {
    match (name, operands) {
        ("cpsid" | "cpsie", ["i"]) => {
            let off = lifter.constant((name == "cpsid").into());
            lifter.set_interrupts_off(off);
        }
        ("mrs", [to, "cpsr"]) => {
            let off = lifter.interrupts_off();
            let bit = lifter.build().binary_const(BinaryOp::Shl, off, INTERRUPTS_OFF_BIT);
            let status = lifter.build().binary_const(BinaryOp::Or, bit, SUPERVISOR_MODE);
            lifter.set(register(lifter, to)?, status);
        }
        ("msr", ["cpsr_c", from]) => {
            let status = read(lifter, from)?;
            let bit = lifter.build().binary_const(BinaryOp::And, status, 1 << INTERRUPTS_OFF_BIT);
            let off = lifter.build().compare_const(Cond::Ne, bit, 0);
            lifter.set_interrupts_off(off);
        }
        ("mrc", ["p15", "0", to, "c13", "c0", "4"] | ["p15", "0", to, "c3", "c0"]) => {
            let offset = lifter.constant(0);
            lifter.set(register(lifter, to)?, offset);
        }
        ("mcr", ["p15", "0", _, "c7", "c10", "4" | "5"] | ["p15", "0", _, "c7", "c5", "4"]) => {}
        ("mcr", ["p15", "0", _, "c3", "c0"]) => {}
        _ => return None,
    }
    Some(())
}

/// Divides r1:r0 by r4, and leaves the quotient in r3:r2 and the remainder in r1.
fn do_div64(lifter: &mut Lifter) -> Option<()> {
    let [low, high, divisor] = [0, 1, 4].map(|index| lifter.get(Register::Numbered(index)));
    let [upper, carried] =
        [BinaryOp::UDiv, BinaryOp::URem].map(|op| lifter.binary(op, high, divisor));
    let [lower, remainder] = lifter.divide_wide(low, carried, divisor);
    for (index, value) in [(1, remainder), (2, lower), (3, upper)] {
        lifter.set(Register::Numbered(index), value);
    }
    Some(())
}
