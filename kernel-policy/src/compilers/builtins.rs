//! The operations other than wide division and floating point that become calls: bit counts,
//! atomics, and the arithmetic that a processor lacks. The table names each one's helper.

use kjit_midend::ir::{AtomicOp, BinaryOp, Function, Op, Type, UnaryOp, Value};
use kjit_midend::target::{Features, Fpu, Target};

use super::Example::ByWidth;
use super::division::Divisor;
use super::{Builds, Column, Rule};

/// An instruction, as the rules see it.
pub struct Builtin<'a> {
    op: &'a Op,
    /// The builtin's name in the source, where the instruction does not tell.
    name: &'a str,
    /// Whether no operand is a constant or is extended from a narrower value.
    is_general: bool,
    /// Whether it shifts a constant by a variable, or divides by a constant that no shift can.
    has_constant: bool,
}

type Test = fn(&Builtin) -> bool;

pub(super) const RULES: &[Rule<Test>] = &[
    Rule {
        name: "popcount",
        example: ByWidth("int f(uN a) { return BUILTIN(popcount, a); }"),
        applies: |it| it.counts(UnaryOp::Popcount, "popcount"),
    },
    Rule {
        name: "parity",
        example: ByWidth("int f(uN a) { return BUILTIN(parity, a); }"),
        applies: |it| it.counts(UnaryOp::Popcount, "parity"),
    },
    Rule {
        name: "ffs",
        example: ByWidth("int f(uN a) { return BUILTIN(ffs, a); }"),
        applies: |it| it.counts(UnaryOp::Ctz, "ffs"),
    },
    Rule {
        name: "ctz",
        example: ByWidth("int f(uN a) { return BUILTIN(ctz, a); }"),
        applies: |it| it.counts(UnaryOp::Ctz, "ctz"),
    },
    Rule {
        name: "clz",
        example: ByWidth("int f(uN a) { return BUILTIN(clz, a); }"),
        applies: |it| it.counts(UnaryOp::Clz, "clz"),
    },
    Rule {
        name: "clrsb",
        example: ByWidth("int f(uN a) { return BUILTIN(clrsb, a); }"),
        applies: |it| it.counts(UnaryOp::Clz, "clrsb"),
    },
    Rule {
        name: "byte swap",
        example: ByWidth(
            "uN f(uN a) { return sizeof a == 8 ? __builtin_bswap64(a) : \
             sizeof a == 4 ? __builtin_bswap32(a) : a; }",
        ),
        applies: |it| *it.op == Op::Unary(UnaryOp::ByteSwap),
    },
    Rule {
        name: "left shift",
        example: ByWidth("uN f(uN a, int n) { return a << n; }"),
        applies: |it| it.computes(BinaryOp::Shl),
    },
    Rule {
        name: "left shift of a constant",
        example: ByWidth("uN f(int n) { return (uN)5 << n; }"),
        applies: |it| it.computes_with_constant(BinaryOp::Shl),
    },
    Rule {
        name: "unsigned right shift",
        example: ByWidth("uN f(uN a, int n) { return a >> n; }"),
        applies: |it| it.computes(BinaryOp::LShr),
    },
    Rule {
        name: "signed right shift",
        example: ByWidth("sN f(sN a, int n) { return a >> n; }"),
        applies: |it| it.computes(BinaryOp::AShr),
    },
    Rule {
        name: "product",
        example: ByWidth("uN f(uN a, uN b) { return a * b; }"),
        applies: |it| it.computes(BinaryOp::Mul),
    },
    Rule {
        name: "unsigned quotient",
        example: ByWidth("uN f(uN a, uN b) { return a / b; }"),
        applies: |it| it.computes(BinaryOp::UDiv),
    },
    Rule {
        name: "signed quotient",
        example: ByWidth("sN f(sN a, sN b) { return a / b; }"),
        applies: |it| it.computes(BinaryOp::SDiv),
    },
    Rule {
        name: "unsigned remainder",
        example: ByWidth("uN f(uN a, uN b) { return a % b; }"),
        applies: |it| it.computes(BinaryOp::URem),
    },
    Rule {
        name: "signed remainder",
        example: ByWidth("sN f(sN a, sN b) { return a % b; }"),
        applies: |it| it.computes(BinaryOp::SRem),
    },
    Rule {
        name: "unsigned quotient by a constant",
        example: ByWidth("uN f(uN a) { return a / 100; }"),
        applies: |it| it.computes_with_constant(BinaryOp::UDiv),
    },
    Rule {
        name: "signed quotient by a constant",
        example: ByWidth("sN f(sN a) { return a / 100; }"),
        applies: |it| it.computes_with_constant(BinaryOp::SDiv),
    },
    Rule {
        name: "unsigned remainder by a constant",
        example: ByWidth("uN f(uN a) { return a % 100; }"),
        applies: |it| it.computes_with_constant(BinaryOp::URem),
    },
    Rule {
        name: "signed remainder by a constant",
        example: ByWidth("sN f(sN a) { return a % 100; }"),
        applies: |it| it.computes_with_constant(BinaryOp::SRem),
    },
    // The IR has no memory orders, so a load or a store is measured in its cheapest one.
    Rule {
        name: "fence",
        example: ByWidth("void f(uN *p) { __sync_synchronize(); }"),
        applies: |it| it.atomic() == Some(AtomicOp::Fence) && it.name != "__atomic_signal_fence",
    },
    Rule {
        name: "atomic load",
        example: ByWidth("uN f(uN *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); }"),
        applies: |it| it.atomic() == Some(AtomicOp::Load),
    },
    Rule {
        name: "atomic store",
        example: ByWidth("void f(uN *p) { __atomic_store_n(p, 1, __ATOMIC_RELAXED); }"),
        applies: |it| it.is_atomic(&["__atomic_store", "__atomic_clear"]),
    },
    Rule {
        name: "atomic exchange",
        example: ByWidth("uN f(uN *p) { return __atomic_exchange_n(p, 1, __ATOMIC_SEQ_CST); }"),
        applies: |it| it.is_atomic(&["__atomic_exchange"]),
    },
    Rule {
        name: "atomic test and set",
        example: ByWidth("int f(uN *p) { return __atomic_test_and_set(p, __ATOMIC_SEQ_CST); }"),
        applies: |it| it.is_atomic(&["__atomic_test_and_set"]),
    },
    Rule {
        name: "atomic compare and exchange",
        example: ByWidth(
            "int f(uN *p, uN *q) { return __atomic_compare_exchange_n(p, q, 1, 0, 5, 5); }",
        ),
        applies: |it| it.is_atomic(&["__atomic_compare_exchange"]),
    },
    Rule {
        name: "atomic arithmetic that gives the old value",
        example: ByWidth("uN f(uN *p) { return __atomic_fetch_add(p, 1, __ATOMIC_SEQ_CST); }"),
        applies: |it| it.is_atomic(&["__atomic_fetch_"]),
    },
    Rule {
        name: "atomic arithmetic that gives the new value",
        example: ByWidth("uN f(uN *p) { return __atomic_add_fetch(p, 1, __ATOMIC_SEQ_CST); }"),
        applies: |it| it.is_atomic(&["__atomic_"]) && it.name.ends_with("_fetch"),
    },
    Rule {
        name: "sync exchange",
        example: ByWidth("uN f(uN *p) { return __sync_lock_test_and_set(p, 1); }"),
        applies: |it| it.is_atomic(&["__sync_lock_test_and_set"]),
    },
    Rule {
        name: "sync release",
        example: ByWidth("void f(uN *p) { __sync_lock_release(p); }"),
        applies: |it| it.is_atomic(&["__sync_lock_release"]),
    },
    Rule {
        name: "sync compare and swap",
        example: ByWidth("uN f(uN *p) { return __sync_val_compare_and_swap(p, 1, 2); }"),
        applies: |it| it.is_atomic(&["__sync_val_compare", "__sync_bool_compare"]),
    },
    Rule {
        name: "sync arithmetic that gives the old value",
        example: ByWidth("uN f(uN *p) { return __sync_fetch_and_add(p, 1); }"),
        applies: |it| it.is_atomic(&["__sync_fetch_and_"]),
    },
    Rule {
        name: "sync arithmetic that gives the new value",
        example: ByWidth("uN f(uN *p) { return __sync_add_and_fetch(p, 1); }"),
        applies: |it| it.is_atomic(&["__sync_"]) && it.name.ends_with("_and_fetch"),
    },
];

impl Builtin<'_> {
    fn counts(&self, op: UnaryOp, stem: &str) -> bool {
        let name = self.name.strip_prefix("__builtin_");
        *self.op == Op::Unary(op) && name.is_some_and(|name| name.starts_with(stem))
    }

    fn computes(&self, op: BinaryOp) -> bool {
        *self.op == Op::Binary(op) && self.is_general
    }

    fn computes_with_constant(&self, op: BinaryOp) -> bool {
        *self.op == Op::Binary(op) && self.has_constant
    }

    fn atomic(&self) -> Option<AtomicOp> {
        if let Op::Atomic(op) = *self.op { Some(op) } else { None }
    }

    fn is_atomic(&self, starts: &[&str]) -> bool {
        self.atomic().is_some() && starts.iter().any(|start| self.name.starts_with(start))
    }
}

/// The helpers that an instruction needs, each with builds that call it. `name` gives the builtin's
/// name in the source.
pub fn helpers<'a>(
    function: &Function,
    inst: Value,
    name: impl FnOnce() -> &'a str,
    (target, features, column): (Target, Features, &Column),
) -> Vec<(String, Builds)> {
    let data = &function[inst];
    let is_known = |&value: &Value| {
        matches!(function[value].op, Op::Const { .. } | Op::Cast(_))
            && data.ty == function.ty(value)
    };
    let (is_general, name) = match data.op {
        // Wide division has rules of its own.
        Op::Binary(op) if op.is_division() && data.ty.bits() > target.word.bits() => {
            return Vec::new();
        }
        Op::Binary(BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) => {
            (function.constant(data.args[1]).is_none() && !is_known(&data.args[0]), "")
        }
        Op::Binary(op) if op.is_division() => (function.constant(data.args[1]).is_none(), ""),
        Op::Binary(BinaryOp::Mul) => (!data.args.iter().any(is_known), ""),
        Op::Unary(_) | Op::Atomic(_) => (true, name()),
        _ => return Vec::new(),
    };
    let constant = |index: usize| function.constant(data.args[index]);
    let has_constant = match data.op {
        Op::Binary(BinaryOp::Shl) => constant(0).is_some() && constant(1).is_none(),
        Op::Binary(op) if op.is_division() => {
            constant(1).is_some_and(|bits| !Divisor::new(op, data.ty, bits).is_trivial())
        }
        _ => false,
    };
    let builtin = Builtin { op: &data.op, name, is_general, has_constant };
    let Some(rule) = RULES.iter().find(|rule| (rule.applies)(&builtin)) else { return Vec::new() };
    let ty = if builtin.atomic() == Some(AtomicOp::Fence) { Type::I32 } else { data.ty };
    let bytes = ty.bytes();
    if has_instruction(&data.op, ty, target, features) {
        return Vec::new();
    }
    // Two bytes go as one does.
    let row = format!("{}, width {}", rule.name, if bytes == 2 { 1 } else { bytes });
    let measured = column.helpers(&row).iter();
    let mut helpers: Vec<_> = measured.map(|&(name, builds)| (name.to_owned(), builds)).collect();
    let Some(op) = builtin.atomic() else { return helpers };
    let is_unmeasured = bytes > 8 || bytes == 8 && target.features.has_atomics(64);
    if helpers.is_empty() && is_unmeasured && !features.has_atomics(ty.bits()) {
        // The flags ask for an older processor than was measured, or the operand is wider.
        let stem = name.trim_end_matches("_n").replace("_bool_", "_val_");
        return vec![(format!("{stem}_{bytes}"), column.all())];
    }
    for (helper, _) in &mut helpers {
        *helper = helper.replace("add", &format!("{op:?}").to_lowercase());
        if let Some(stem) = helper.strip_suffix("_1") {
            *helper = format!("{stem}_{bytes}");
        }
    }
    helpers
}

/// Whether the flags give the processor an instruction, which the measured one may lack.
fn has_instruction(op: &Op, ty: Type, target: Target, features: Features) -> bool {
    let is_word = ty <= target.word;
    match *op {
        Op::Unary(UnaryOp::Popcount) => features.popcount,
        Op::Unary(UnaryOp::ByteSwap) => features.byte_swap,
        Op::Unary(_) => features.count_zeros && !target.features.count_zeros,
        Op::Binary(BinaryOp::Mul) => {
            if is_word {
                features.multiply
            } else {
                features.wide_multiply
            }
        }
        Op::Binary(op) => op.is_division() && features.divide,
        // Where `long long` is aligned as a word, only the FPU moves all of it at once.
        _ => {
            let is_split =
                !is_word && target.align_of(ty) < ty.bytes() && features.fpu == Fpu::None;
            features.has_atomics(ty.bits()) && !is_split
        }
    }
}
