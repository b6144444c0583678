//! `__atomic_*` and `__sync_*`. Every memory order is taken as sequentially consistent.

use kjit_midend::ir::{AtomicOp, BinaryOp, Cond, Op, Pos};

use super::Use;
use crate::sema::tree::ExprId;
use crate::sema::types::Type;
use crate::sema::{Result, Sema};
use crate::syntax::ast;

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

impl Sema {
    pub(super) fn atomic_builtin(&mut self, call: Use) -> Result<Option<ExprId>> {
        let Some(&(name, action, passing)) =
            BUILTINS.iter().find(|(name, ..)| *name == call.written)
        else {
            return Ok(None);
        };
        self.note(call.pos, name, &[]);
        Ok(Some(match action {
            Action::Fence => self.primitive(Op::Atomic(AtomicOp::Fence), Type::VOID, &[], call.pos),
            Action::IsLockFree => {
                let [size, _] = self.arguments(call)?;
                let size = self.integer_constant(size, "the size of an atomic object")?;
                let fits =
                    size.count_ones() == 1 && size <= self.types.target.word().bytes().into();
                self.constant(Type::BOOL, fits.into(), call.pos)
            }
            _ => {
                let mut cell = self.atomic_cell(call, passing)?;
                let result = self.atomic_action(action, &mut cell)?;
                self.sequence(cell.first, result)
            }
        }))
    }

    fn atomic_cell<'a>(&mut self, call: Use<'a>, passing: Passing) -> Result<Cell<'a>> {
        let [address] = self.leading_arguments(call)?;
        let address = self.value(address)?;
        let is_flag = matches!(call.written, "__atomic_test_and_set" | "__atomic_clear");
        let ty = self
            .types
            .pointee(self.ty(address))
            .map(|ty| if is_flag { Type::UCHAR } else { ty.unqualified() });
        let ty = ty.filter(|&ty| {
            passing == Passing::Pointers || self.types.is_integer(ty) || self.types.is_pointer(ty)
        });
        let size = ty.and_then(|ty| self.types.size(ty)).filter(|&size| size <= 8);
        let (Some(ty), Some(word)) =
            (ty, size.and_then(|size| self.types.integer_of_size(size, false)))
        else {
            return self.unsupported(
                address,
                format_args!("`{}` on `{}`", call.written, self.spell(self.ty(address))),
            );
        };
        let mut first = Vec::new();
        let address = self.share(address, &mut first);
        Ok(Cell { call, passing, address, ty, word, first })
    }

    fn atomic_action(&mut self, action: Action, cell: &mut Cell) -> Result<ExprId> {
        let pos = cell.call.pos;
        match action {
            Action::Load => {
                let old = self.atomic(AtomicOp::Load, cell, &[]);
                self.atomic_result(old, cell, 1)
            }
            Action::Store | Action::Exchange => {
                let new = self.atomic_operand(cell, 1)?;
                let old = self.atomic(AtomicOp::Exchange, cell, &[new]);
                if matches!(action, Action::Store) {
                    Ok(self.convert(old, Type::VOID))
                } else {
                    self.atomic_result(old, cell, 2)
                }
            }
            Action::TestAndSet | Action::Clear => {
                let sets = matches!(action, Action::TestAndSet);
                let new = self.constant(cell.word, sets.into(), pos);
                let old = self.atomic(AtomicOp::Exchange, cell, &[new]);
                Ok(self.convert(old, if sets { Type::BOOL } else { Type::VOID }))
            }
            Action::Modify { op, gives_old } => {
                let operand = self.atomic_operand(cell, 1)?;
                let old = self.atomic(op, cell, &[operand]);
                let result = if gives_old { old } else { self.redo(op, old, operand, pos) };
                Ok(self.convert(result, cell.ty))
            }
            Action::SyncCompare { gives_old } => {
                let (expected, new) =
                    (self.atomic_operand(cell, 1)?, self.atomic_operand(cell, 2)?);
                let old = self.atomic(AtomicOp::CompareExchange, cell, &[expected, new]);
                let result =
                    if gives_old { old } else { self.compare(Cond::Eq, old, expected, pos) };
                Ok(self.convert(result, if gives_old { cell.ty } else { Type::BOOL }))
            }
            _ => self.compare_exchange(cell),
        }
    }

    fn compare_exchange(&mut self, cell: &mut Cell) -> Result<ExprId> {
        let pos = cell.call.pos;
        let place = self.atomic_place(cell, 1)?;
        let new = self.atomic_operand(cell, 2)?;
        let expected = self.read(place);
        let expected = self.share(expected, &mut cell.first);
        let old = self.atomic(AtomicOp::CompareExchange, cell, &[expected, new]);
        let succeeded = self.compare(Cond::Eq, old, expected, pos);
        let (yes, no) = (self.constant(Type::BOOL, 1, pos), self.constant(Type::BOOL, 0, pos));
        let report = self.assign(place, old, pos);
        let failure = self.sequence(vec![report], no);
        Ok(self.conditional(succeeded, yes, failure, pos))
    }

    /// Performs the operation, and stands for what the object held.
    fn atomic(&mut self, op: AtomicOp, cell: &mut Cell, operands: &[ExprId]) -> ExprId {
        let old = self.primitive(
            Op::Atomic(op),
            cell.word,
            &[&[cell.address], operands].concat(),
            cell.call.pos,
        );
        self.share(old, &mut cell.first)
    }

    /// Computes again what the operation stored.
    fn redo(&mut self, op: AtomicOp, old: ExprId, operand: ExprId, pos: Pos) -> ExprId {
        let binary = match op {
            AtomicOp::Add => BinaryOp::Add,
            AtomicOp::Sub => BinaryOp::Sub,
            AtomicOp::Or => BinaryOp::Or,
            AtomicOp::Xor => BinaryOp::Xor,
            _ => BinaryOp::And,
        };
        let new = self.binary(binary, old, operand, pos);
        if op == AtomicOp::Nand {
            self.binary_const(BinaryOp::Xor, new, u128::MAX, pos)
        } else {
            new
        }
    }

    fn atomic_argument<'a>(&self, cell: &Cell<'a>, index: usize) -> Result<&'a ast::Expr> {
        let Use { written, arguments, pos, .. } = cell.call;
        arguments
            .get(index)
            .map_or_else(|| self.wrong_argument_count(written, index + 1, arguments.len(), pos), Ok)
    }

    /// The word that an argument points to.
    fn atomic_place(&mut self, cell: &mut Cell, index: usize) -> Result<ExprId> {
        let pointer = self.void_pointer();
        let address = self.argument_as(self.atomic_argument(cell, index)?, pointer)?;
        let address = self.share(address, &mut cell.first);
        Ok(self.deref(address, cell.word, cell.call.pos))
    }

    fn atomic_operand(&mut self, cell: &mut Cell, index: usize) -> Result<ExprId> {
        let operand = if cell.passing == Passing::Pointers {
            self.atomic_place(cell, index).map(|place| self.read(place))?
        } else {
            let value = self.value(self.atomic_argument(cell, index)?)?;
            self.cast(value, cell.ty, cell.call.pos).map(|value| self.convert(value, cell.word))?
        };
        Ok(self.share(operand, &mut cell.first))
    }

    fn atomic_result(&mut self, old: ExprId, cell: &mut Cell, index: usize) -> Result<ExprId> {
        if cell.passing == Passing::Values {
            return Ok(self.convert(old, cell.ty));
        }
        let place = self.atomic_place(cell, index)?;
        let store = self.assign(place, old, cell.call.pos);
        Ok(self.convert(store, Type::VOID))
    }
}
