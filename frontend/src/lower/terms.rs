//! Takes an operand of a wide division apart, for the advice on replacing it.
//!
//! The type of `count * size` is `u32` here, but `size` may be a `size_t`, which makes it another
//! type in another build. So the advice needs the types of the parts, as they were written.

use cranelift_entity::EntityRef;
use kjit_midend::ir::{BinaryOp, Term, TermRole};

use super::Lowering;
use crate::sema::tree::{ExprId, ExprKind, LocalId, StmtKind, Write};
use crate::sema::types::Rank;

/// A macro's statement expression ends within this many nodes of each use of its variables.
const NODES_IN_A_MACRO: usize = 512;

/// Variables that copy each other could make a walk exponential, so it stops after this many terms.
const MOST_TERMS: usize = 256;

impl Lowering<'_> {
    /// The terms, and whether a second evaluation would do nothing new.
    pub(super) fn terms(&self, operand: ExprId) -> (Vec<Term>, bool) {
        let mut walk = Walk { lowering: self, terms: Vec::new(), has_effects: false };
        walk.visit(operand, TermRole::Own);
        (walk.terms, !walk.has_effects)
    }

    /// What a variable starts as, if a statement expression around this use declares it. The nodes
    /// of an expression are made before that of the expression.
    fn first_value(&self, local: LocalId, used: ExprId) -> Option<ExprId> {
        let later =
            self.tree.exprs.values().as_slice()[used.index()..].iter().take(NODES_IN_A_MACRO);
        let blocks = later.filter_map(|expr| match &expr.kind {
            ExprKind::Statements(block) => Some(&block.statements),
            _ => None,
        });
        blocks.flatten().find_map(|statement| match &statement.kind {
            StmtKind::Declare(declared, Some(writes)) if *declared == local => match writes[..] {
                [Write::Value { value, .. }] => Some(value),
                _ => None,
            },
            _ => None,
        })
    }

    fn is_repeatable(&self, id: ExprId) -> bool {
        match self.tree[id].kind {
            ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::Const(_) => true,
            ExprKind::Read(place) | ExprKind::Reuse(place) => {
                !self.tree[place].ty.is_volatile() && self.is_repeatable(place)
            }
            ExprKind::Deref { pointer: inner, .. }
            | ExprKind::Member { base: inner, .. }
            | ExprKind::Address(inner)
            | ExprKind::Convert(inner) => self.is_repeatable(inner),
            ExprKind::Binary(_, left, right) => {
                self.is_repeatable(left) && self.is_repeatable(right)
            }
            _ => false,
        }
    }
}

struct Walk<'a> {
    lowering: &'a Lowering<'a>,
    terms: Vec<Term>,
    has_effects: bool,
}

impl Walk<'_> {
    fn visit(&mut self, id: ExprId, role: TermRole) {
        let Lowering { tree, types, .. } = *self.lowering;
        let expr = &tree[id];
        match expr.kind {
            _ if self.terms.len() > MOST_TERMS => self.has_effects = true,
            ExprKind::Binary(op, left, right) => {
                let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
                self.visit(left, role);
                self.visit(right, if is_shift { TermRole::Cast } else { role });
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.has_effects |= !self.lowering.is_repeatable(condition);
                self.visit(then, role);
                self.visit(otherwise, role);
            }
            // An implicit conversion has the position of what it converts.
            ExprKind::Convert(inner) if tree[inner].pos == expr.pos => self.visit(inner, role),
            ExprKind::Convert(inner) if types.bits(expr.ty) == 64 => {
                self.push(id, role);
                self.visit(inner, TermRole::Cast);
            }
            ExprKind::Narrow(inner, _) => self.visit(inner, role),
            ExprKind::Reuse(value) if !tree.is_lvalue(value) => self.visit(value, role),
            ExprKind::Sequence { value, .. } => {
                self.has_effects = true;
                self.visit(value, role);
            }
            ExprKind::Statements(ref block) if let Some(value) = block.value => {
                self.has_effects = true;
                self.visit(value, role);
            }
            // `typeof(x) copy = x;` hides the parts of `x`. Where the variable's type is not that
            // of its first value, those parts bear on the value only.
            ExprKind::Read(place)
                if let ExprKind::Local(local) = tree[place].kind
                    && let Some(value) = self.lowering.first_value(local, id) =>
            {
                self.push(id, if role == TermRole::Own { TermRole::Copy } else { role });
                let shape = |id: ExprId| (types.bits(tree[id].ty), types.is_signed(tree[id].ty));
                let is_converted = matches!(
                    tree[value].kind, ExprKind::Convert(inner)
                        if tree[inner].pos == tree[value].pos && shape(inner) != shape(value)
                );
                self.visit(value, if is_converted { TermRole::Cast } else { role });
            }
            _ => {
                self.has_effects |= !self.lowering.is_repeatable(id);
                self.push(id, role);
            }
        }
    }

    fn push(&mut self, id: ExprId, role: TermRole) {
        let Lowering { tree, types, sema, .. } = *self.lowering;
        let ty = tree[id].ty.unqualified();
        self.terms.push(Term {
            type_name: sema.spell(ty),
            bits: types.bits(ty),
            signed: types.is_signed(ty),
            is_word: types.is_pointer(ty)
                || types.int(ty).is_some_and(|int| int.rank == Rank::Long),
            constant: tree.constant(id).map(|bits| types.number(ty, bits)),
            pos: tree[id].pos,
            role,
        });
    }
}
