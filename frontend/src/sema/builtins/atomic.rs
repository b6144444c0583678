//! `__atomic_*` and `__sync_*`. Every memory order is taken as sequentially consistent.

use kjit_midend::ir::{AtomicOp, BinaryOp, Cond, Op, Pos};

use super::{Use, argument_as, exact_arguments, leading_arguments};
use crate::ast;
use crate::error::Result;
use crate::sema::Sema;
use crate::sema::tree::ExprId;
use crate::sema::typed::Typed;
use crate::sema::types::Type;

#[derive(Clone, Copy)]
enum Action {
    Fence,
    IsLockFree,
    Load,
    Store,
    Exchange,
    /// The expected value is behind a pointer, and is replaced on failure.
    CompareExchange,
    SyncCompare {
        gives_old: bool,
    },
    Modify {
        op: AtomicOp,
        gives_old: bool,
    },
    TestAndSet,
    Clear,
}

/// How a builtin takes and gives values.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Passing {
    Values,
    Pointers,
}

const fn modify(op: AtomicOp, gives_old: bool) -> Action {
    Action::Modify { op, gives_old }
}

const BUILTINS: [(&str, Action, Passing); 43] = {
    use {Action::*, AtomicOp::*, Passing::*};
    [
        ("__atomic_thread_fence", Action::Fence, Values),
        ("__atomic_signal_fence", Action::Fence, Values),
        ("__sync_synchronize", Action::Fence, Values),
        ("__atomic_always_lock_free", IsLockFree, Values),
        ("__atomic_is_lock_free", IsLockFree, Values),
        ("__atomic_load_n", Action::Load, Values),
        ("__atomic_load", Action::Load, Pointers),
        ("__atomic_store_n", Store, Values),
        ("__atomic_store", Store, Pointers),
        ("__atomic_exchange_n", Action::Exchange, Values),
        ("__atomic_exchange", Action::Exchange, Pointers),
        ("__sync_lock_test_and_set", Action::Exchange, Values),
        ("__atomic_compare_exchange_n", Action::CompareExchange, Values),
        ("__atomic_compare_exchange", Action::CompareExchange, Pointers),
        ("__sync_val_compare_and_swap", SyncCompare { gives_old: true }, Values),
        ("__sync_bool_compare_and_swap", SyncCompare { gives_old: false }, Values),
        ("__atomic_test_and_set", TestAndSet, Values),
        ("__atomic_clear", Clear, Values),
        ("__sync_lock_release", Clear, Values),
        ("__atomic_fetch_add", modify(Add, true), Values),
        ("__atomic_fetch_sub", modify(Sub, true), Values),
        ("__atomic_fetch_and", modify(And, true), Values),
        ("__atomic_fetch_or", modify(Or, true), Values),
        ("__atomic_fetch_xor", modify(Xor, true), Values),
        ("__atomic_fetch_nand", modify(Nand, true), Values),
        ("__atomic_add_fetch", modify(Add, false), Values),
        ("__atomic_sub_fetch", modify(Sub, false), Values),
        ("__atomic_and_fetch", modify(And, false), Values),
        ("__atomic_or_fetch", modify(Or, false), Values),
        ("__atomic_xor_fetch", modify(Xor, false), Values),
        ("__atomic_nand_fetch", modify(Nand, false), Values),
        ("__sync_fetch_and_add", modify(Add, true), Values),
        ("__sync_fetch_and_sub", modify(Sub, true), Values),
        ("__sync_fetch_and_and", modify(And, true), Values),
        ("__sync_fetch_and_or", modify(Or, true), Values),
        ("__sync_fetch_and_xor", modify(Xor, true), Values),
        ("__sync_fetch_and_nand", modify(Nand, true), Values),
        ("__sync_add_and_fetch", modify(Add, false), Values),
        ("__sync_sub_and_fetch", modify(Sub, false), Values),
        ("__sync_and_and_fetch", modify(And, false), Values),
        ("__sync_or_and_fetch", modify(Or, false), Values),
        ("__sync_xor_and_fetch", modify(Xor, false), Values),
        ("__sync_nand_and_fetch", modify(Nand, false), Values),
    ]
};

/// The object that one call works on.
struct Cell<'a> {
    call: Use<'a>,
    passing: Passing,
    address: ExprId,
    /// The object's own type, and the unsigned integer of its size.
    ty: Type,
    word: Type,
    /// What is evaluated before the result.
    first: Vec<ExprId>,
}

pub(super) fn atomic_builtin(sema: &mut Sema, call: Use) -> Result<Option<ExprId>> {
    let Some(&(name, action, passing)) = BUILTINS.iter().find(|(name, ..)| *name == call.written)
    else {
        return Ok(None);
    };
    sema.typed.note(call.pos, name, &[]);
    Ok(Some(match action {
        Action::Fence => {
            sema.typed.primitive(Op::Atomic(AtomicOp::Fence), Type::VOID, &[], call.pos)
        }
        Action::IsLockFree => {
            let [size, _] = exact_arguments(sema, call)?;
            let size = sema.integer_constant(size, "the size of an atomic object")?;
            let fits = size.count_ones() == 1 && size <= sema.types.target.word().bytes().into();
            sema.typed.constant(Type::BOOL, fits.into(), call.pos)
        }
        _ => {
            let mut cell = atomic_cell(sema, call, passing)?;
            let result = atomic_action(sema, action, &mut cell)?;
            sema.typed.sequence(cell.first, result)
        }
    }))
}

fn atomic_cell<'a>(sema: &mut Sema, call: Use<'a>, passing: Passing) -> Result<Cell<'a>> {
    let [address] = leading_arguments(sema, call)?;
    let address = sema.value(address)?;
    let is_flag = matches!(call.written, "__atomic_test_and_set" | "__atomic_clear");
    let ty = sema
        .types
        .pointee(sema.ty(address))
        .map(|ty| if is_flag { Type::UCHAR } else { ty.unqualified() });
    let ty = ty.filter(|&ty| {
        passing == Passing::Pointers || sema.types.is_integer(ty) || sema.types.is_pointer(ty)
    });
    let size = ty.and_then(|ty| sema.types.size(ty)).filter(|&size| size <= 8);
    let (Some(ty), Some(word)) =
        (ty, size.and_then(|size| sema.types.integer_of_size(size, false)))
    else {
        return sema.unsupported(
            address,
            format_args!("`{}` on `{}`", call.written, sema.spell(sema.ty(address))),
        );
    };
    let mut first = Vec::new();
    let address = sema.typed.share(address, &mut first);
    Ok(Cell { call, passing, address, ty, word, first })
}

fn atomic_action(sema: &mut Sema, action: Action, cell: &mut Cell) -> Result<ExprId> {
    let pos = cell.call.pos;
    match action {
        Action::Load => {
            let old = atomic(&mut sema.typed, AtomicOp::Load, cell, &[]);
            atomic_result(sema, old, cell, 1)
        }
        Action::Store | Action::Exchange => {
            let new = atomic_operand(sema, cell, 1)?;
            let old = atomic(&mut sema.typed, AtomicOp::Exchange, cell, &[new]);
            if matches!(action, Action::Store) {
                Ok(sema.typed.convert(old, Type::VOID))
            } else {
                atomic_result(sema, old, cell, 2)
            }
        }
        Action::TestAndSet | Action::Clear => {
            let sets = matches!(action, Action::TestAndSet);
            let new = sema.typed.constant(cell.word, sets.into(), pos);
            let old = atomic(&mut sema.typed, AtomicOp::Exchange, cell, &[new]);
            Ok(sema.typed.convert(old, if sets { Type::BOOL } else { Type::VOID }))
        }
        Action::Modify { op, gives_old } => {
            let operand = atomic_operand(sema, cell, 1)?;
            let old = atomic(&mut sema.typed, op, cell, &[operand]);
            let result = if gives_old { old } else { redo(&mut sema.typed, op, old, operand, pos) };
            Ok(sema.typed.convert(result, cell.ty))
        }
        Action::SyncCompare { gives_old } => {
            let (expected, new) = (atomic_operand(sema, cell, 1)?, atomic_operand(sema, cell, 2)?);
            let old = atomic(&mut sema.typed, AtomicOp::CompareExchange, cell, &[expected, new]);
            let result =
                if gives_old { old } else { sema.typed.compare(Cond::Eq, old, expected, pos) };
            Ok(sema.typed.convert(result, if gives_old { cell.ty } else { Type::BOOL }))
        }
        _ => compare_exchange(sema, cell),
    }
}

fn compare_exchange(sema: &mut Sema, cell: &mut Cell) -> Result<ExprId> {
    let pos = cell.call.pos;
    let place = atomic_place(sema, cell, 1)?;
    let new = atomic_operand(sema, cell, 2)?;
    let expected = sema.typed.read(place);
    let expected = sema.typed.share(expected, &mut cell.first);
    let old = atomic(&mut sema.typed, AtomicOp::CompareExchange, cell, &[expected, new]);
    let succeeded = sema.typed.compare(Cond::Eq, old, expected, pos);
    let (yes, no) =
        (sema.typed.constant(Type::BOOL, 1, pos), sema.typed.constant(Type::BOOL, 0, pos));
    let report = sema.typed.assign(place, old, pos);
    let failure = sema.typed.sequence(vec![report], no);
    Ok(sema.typed.conditional(succeeded, yes, failure, pos))
}

/// Performs the operation, and stands for what the object held.
fn atomic(typed: &mut Typed, op: AtomicOp, cell: &mut Cell, operands: &[ExprId]) -> ExprId {
    let old = typed.primitive(
        Op::Atomic(op),
        cell.word,
        &[&[cell.address], operands].concat(),
        cell.call.pos,
    );
    typed.share(old, &mut cell.first)
}

/// Computes again what the operation stored.
fn redo(typed: &mut Typed, op: AtomicOp, old: ExprId, operand: ExprId, pos: Pos) -> ExprId {
    let binary = match op {
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Sub => BinaryOp::Sub,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
        _ => BinaryOp::And,
    };
    let new = typed.binary(binary, old, operand, pos);
    if op == AtomicOp::Nand { typed.binary_const(BinaryOp::Xor, new, u128::MAX, pos) } else { new }
}

fn atomic_argument<'a>(typed: &Typed, cell: &Cell<'a>, index: usize) -> Result<&'a ast::Expr> {
    let Use { written, arguments, pos, .. } = cell.call;
    arguments
        .get(index)
        .map_or_else(|| typed.wrong_argument_count(written, index + 1, arguments.len(), pos), Ok)
}

/// The word that an argument points to.
fn atomic_place(sema: &mut Sema, cell: &mut Cell, index: usize) -> Result<ExprId> {
    let pointer = sema.typed.void_pointer();
    let address = argument_as(sema, atomic_argument(sema, cell, index)?, pointer)?;
    let address = sema.typed.share(address, &mut cell.first);
    Ok(sema.typed.deref(address, cell.word, cell.call.pos))
}

fn atomic_operand(sema: &mut Sema, cell: &mut Cell, index: usize) -> Result<ExprId> {
    let operand = if cell.passing == Passing::Pointers {
        atomic_place(sema, cell, index).map(|place| sema.typed.read(place))?
    } else {
        let value = sema.value(atomic_argument(sema, cell, index)?)?;
        sema.typed
            .cast(value, cell.ty, cell.call.pos)
            .map(|value| sema.typed.convert(value, cell.word))?
    };
    Ok(sema.typed.share(operand, &mut cell.first))
}

fn atomic_result(sema: &mut Sema, old: ExprId, cell: &mut Cell, index: usize) -> Result<ExprId> {
    if cell.passing == Passing::Values {
        return Ok(sema.typed.convert(old, cell.ty));
    }
    let place = atomic_place(sema, cell, index)?;
    let store = sema.typed.assign(place, old, cell.call.pos);
    Ok(sema.typed.convert(store, Type::VOID))
}
