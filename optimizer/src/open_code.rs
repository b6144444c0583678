//! Replaces a call of one of the C library's memory functions whose length has turned out to be a
//! small constant, as it does where a wrapper is inlined.
//!
//! ```text
//! memcpy(to, from, 4)       =>    a block copy, which `combine` makes a load and a store
//! memcmp(a, b, 6) == 0      =>    a[0..4] == b[0..4] && a[4..6] == b[4..6]
//! ```

use kjit_midend::analysis::{Shape, use_counts};
use kjit_midend::ir::{Access, BinaryOp, Builder, CastOp, Cond, Function, Op, Type, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::edit::expand_insts;
use rustc_hash::FxHashMap;

use crate::TunedContext;

/// In words. Beyond this, the call is a small part of the cost.
const LONGEST: u32 = 4;

#[derive(Clone, Copy)]
enum Routine {
    Copy,
    Fill,
    Compare,
}

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let find = |call| Some((call, short_call(function, context, call)?));
    let mut calls: FxHashMap<Value, (Routine, u32)> = function.insts().filter_map(find).collect();
    if calls.is_empty() {
        return Changed::No;
    }
    // Only whether two blocks differ is worked out, not which is the greater.
    let mut other_uses = use_counts(function);
    for inst in function.insts() {
        if let Shape::Compare(Cond::Eq | Cond::Ne, tested, zero) = Shape::of(function, inst)
            && function.constant(zero) == Some(0)
        {
            other_uses[tested] -= 1;
        }
    }
    calls.retain(|&call, (routine, _)| {
        !matches!(routine, Routine::Compare) || other_uses[call] == 0
    });
    expand_insts(function, |_, inst| calls.get(&inst).copied(), expand)
}

fn short_call(function: &Function, context: &TunedContext, call: Value) -> Option<(Routine, u32)> {
    let callee = &context.symbols[function.direct_callee(call)?];
    let (word, data) = (function.word, &function[call]);
    let (true, &[_, first, second, length]) = (callee.attributes().is_library, &data.args[..])
    else {
        return None;
    };
    // A call through a cast may have any types.
    let types = [data.ty, function.ty(first), function.ty(second), function.ty(length)];
    let routine = match &*callee.name {
        "memcpy" if types == [word; 4] => Routine::Copy,
        "memset" if types == [word, word, Type::I32, word] => Routine::Fill,
        "memcmp" | "bcmp" if types == [Type::I32, word, word, word] => Routine::Compare,
        _ => return None,
    };
    let length = u32::try_from(function.constant(length)?).ok()?;
    (length <= LONGEST * word.bytes()).then_some((routine, length))
}

fn expand(builder: &mut Builder, call: Value, (routine, length): (Routine, u32)) -> Value {
    let [first, second, count] = [1, 2, 3].map(|index| builder.function[call].args[index]);
    let (op, source) = match routine {
        Routine::Copy => (Op::MemCopy(Access::aligned(1)), second),
        Routine::Fill => {
            (Op::MemSet(Access::aligned(1)), builder.cast(CastOp::Trunc, second, Type::I8))
        }
        Routine::Compare => return differs(builder, [first, second], length),
    };
    builder.emit(op, Type::Void, &[first, source, count]);
    first
}

/// An `int` that is zero if the blocks are the same.
fn differs(builder: &mut Builder, blocks: [Value; 2], length: u32) -> Value {
    let word = builder.function.word;
    let mut difference = builder.bits(word, 0);
    for (offset, ty) in word.chunks(0, length) {
        let [left, right] = blocks.map(|block| {
            let address = builder.offset(block, offset.into());
            builder.load(ty, address, Access::aligned(1))
        });
        let unlike = builder.binary(BinaryOp::Xor, left, right);
        let unlike = builder.resize(unlike, word, false);
        difference = builder.binary(BinaryOp::Or, difference, unlike);
    }
    let differs = builder.compare_const(Cond::Ne, difference, 0);
    builder.resize(differs, Type::I32, false)
}
