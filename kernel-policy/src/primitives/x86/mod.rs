//! The x86 instructions that the kernel's primitives are made of, for both widths.

mod integer;
mod operands;
mod routines;

use kjit_midend::ir::{AsmOperand, BinaryOp, Cond, Type, Value};
use operands::{AX, BX, CX, DI, DX, Operand, SI, named, parse};

use super::arithmetic::Test;
use super::lifter::{Flag, InstructionSet, Lifter, Register};
use super::runtime::Hook;
use super::statements::{first_word, operands as split};

pub struct X86;

/// Barriers and hints, which one CPU has no need of.
const NO_EFFECT: &[&str] = &[
    "clflush",
    "lfence",
    "mfence",
    "nop",
    "pause",
    "prefetchnta",
    "prefetcht0",
    "prefetchw",
    "sfence",
];
const INTERRUPTS_ON_BIT: u128 = 9;
/// Stands for the top of the stack between a `pushf` and its `pop`.
const PUSHED_FLAGS: Register = Register::Numbered(u8::MAX);

impl InstructionSet for X86 {
    const COMMENT: char = '#';

    fn fixed_registers(operand: &AsmOperand) -> Option<[Register; 2]> {
        let register = match (
            &operand.register,
            operand.constraint.trim_start_matches(['=', '+', '&', '%']),
        ) {
            (Some(name), _) => named(name.trim_start_matches('%'))?.0,
            (_, "a" | "A") => AX,
            (_, "b") => BX,
            (_, "c") => CX,
            (_, "d") => DX,
            (_, "S") => SI,
            (_, "D") => DI,
            _ => return None,
        };
        // A value of two words goes on in the next register.
        let Register::Numbered(index) = register else { return None };
        Some([register, [DX, BX, CX, SI, DI, Register::Numbered(6)][usize::from(index)]])
    }

    fn instruction(lifter: &mut Lifter, mnemonic: &str, operands: &str) -> Option<()> {
        let (mut mnemonic, mut operands) = (mnemonic, operands);
        while matches!(mnemonic, "lock" | "rep") {
            lifter.repeated |= mnemonic == "rep";
            (mnemonic, operands) = first_word(operands);
        }
        if mnemonic.is_empty() {
            return Some(());
        }
        let repeated = std::mem::take(&mut lifter.repeated);
        match (mnemonic, &split(operands)[..]) {
            _ if NO_EFFECT.contains(&mnemonic) => Some(()),
            // A locked addition of nothing to the stack is a barrier.
            ("addl", ["$0", place]) if place.ends_with("sp)") => Some(()),
            ("jmp", [label]) => lifter.jump_to_label(label),
            (_, [label]) if mnemonic.starts_with('j') => {
                let condition = X86::condition(lifter, &mnemonic[1..])?;
                lifter.when(condition, |lifter| lifter.jump_to_label(label))
            }
            ("call", [callee]) => routines::call(lifter, callee),
            // A processor with no leaves, and so no optional features: the code that would use
            // them is assembly or intrinsics, and this sends it down its portable path.
            ("cpuid", []) => {
                let zero = lifter.constant(0);
                [AX, BX, CX, DX].into_iter().for_each(|register| lifter.set(register, zero));
                Some(())
            }
            // One cycle to a nanosecond.
            ("rdtsc", []) => {
                let cycles = lifter.call(Hook::Nanoseconds, &[]);
                for (register, shift) in [(AX, 0), (DX, 32)] {
                    let half = lifter.build().binary_const(BinaryOp::LShr, cycles, shift);
                    let half = lifter.resize(half, Type::I32);
                    lifter.set(register, half);
                }
                Some(())
            }
            ("cli" | "sti" | "pushf", []) | ("pop", [_]) => {
                interrupt_flag(lifter, mnemonic, operands)
            }
            (_, []) => routines::string(lifter, mnemonic, repeated),
            (_, texts) => {
                let operands =
                    texts.iter().map(|text| parse(lifter, text)).collect::<Option<Vec<_>>>()?;
                sized(lifter, mnemonic, &operands)
            }
        }
    }

    fn condition(lifter: &mut Lifter, code: &str) -> Option<Value> {
        let (negated, code) = code.strip_prefix('n').map_or((false, code), |rest| (true, rest));
        let below_or_equal = Test::BelowOrEqual { carry_is_borrow: true };
        let (test, opposite) = match code {
            "e" | "z" => (Test::Set(Flag::Zero), false),
            "s" => (Test::Set(Flag::Negative), false),
            "o" => (Test::Set(Flag::Overflow), false),
            "b" | "c" | "ae" => (Test::Set(Flag::Carry), code == "ae"),
            "be" | "a" => (below_or_equal, code == "a"),
            "l" | "ge" => (Test::Less, code == "ge"),
            "le" | "g" => (Test::LessOrEqual, code == "g"),
            _ => return None,
        };
        lifter.test(test, negated != opposite)
    }

    /// The last two operands are the entry's flags, of which the lowest marks a warning, and its
    /// size.
    fn is_warning(lifter: &mut Lifter) -> Option<Value> {
        let [.., flags, _] = lifter.inputs()[..] else { return None };
        Some(lifter.build().binary_const(BinaryOp::And, flags, 1))
    }
}

fn suffix_width(suffix: &str) -> Option<Type> {
    [("b", Type::I8), ("w", Type::I16), ("l", Type::I32), ("q", Type::I64)]
        .into_iter()
        .find(|(letter, _)| *letter == suffix)
        .map(|(_, ty)| ty)
}

/// Finds the operation's width: in its suffix or, without one, in its last register.
fn sized(lifter: &mut Lifter, mnemonic: &str, operands: &[Operand]) -> Option<()> {
    let (name, width) = if integer::is_operation(mnemonic) {
        let needs_no_width =
            mnemonic.starts_with("set") || mnemonic.starts_with("cmpxchg") && operands.len() == 1;
        (
            mnemonic,
            operands
                .iter()
                .rev()
                .find_map(|operand| operand.width())
                .or(needs_no_width.then_some(Type::I8))?,
        )
    } else {
        let (name, suffix) = mnemonic.split_at_checked(mnemonic.len() - 1)?;
        (name, suffix_width(suffix)?)
    };
    (width.bits() <= lifter.word.bits()).then_some(())?;
    integer::execute(lifter, name, width, operands)
}

fn interrupt_flag(lifter: &mut Lifter, mnemonic: &str, operand: &str) -> Option<()> {
    match mnemonic {
        "pushf" => {
            let off = lifter.interrupts_off();
            let on = lifter.build().compare_const(Cond::Eq, off, 0);
            let on = lifter.resize(on, lifter.word);
            let flags = lifter.build().binary_const(BinaryOp::Shl, on, INTERRUPTS_ON_BIT);
            lifter.set(PUSHED_FLAGS, flags);
        }
        "pop" => {
            lifter.asm.template.find("pushf")?;
            let flags = lifter.get(PUSHED_FLAGS);
            parse(lifter, operand)?.write(lifter, flags)?;
        }
        _ => {
            let off = lifter.constant((mnemonic == "cli").into());
            lifter.set_interrupts_off(off);
        }
    }
    Some(())
}
