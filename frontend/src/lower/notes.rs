//! Fills the side table that says how a division or a floating operation was written.

use kjit_midend::ir::{self, BinaryOp, OperationNote, Pos, WrittenOperand};

use super::Lowering;
use crate::sema::tree::{ExprId, ExprKind};

impl Lowering<'_> {
    /// Describes an operation that is about to be emitted, if it is of a kind that may need a
    /// helper.
    pub fn note(&mut self, id: ExprId) {
        let expr = &self.tree[id];
        let converted;
        let (operator, operands) = match expr.kind {
            ExprKind::Binary(BinaryOp::Shl, _, count) => {
                if !self.types.is_signed(expr.ty) && self.tree.constant(count).is_none() {
                    let shifts = &mut self.output.module.units[self.output.unit].unsigned_shifts;
                    shifts.entry(self.code.function.name().clone()).or_default().push(expr.pos);
                }
                return;
            }
            ExprKind::Binary(op, ..) if !op.is_division() && !op.is_float() => return,
            ExprKind::Binary(..) | ExprKind::FloatCompare(..) | ExprKind::Primitive(..) => {
                let Some(written) = self.tree.written.get(&expr.pos) else { return };
                (written.operator, &written.operands[..])
            }
            ExprKind::Convert(operand)
                if self.types.is_float(expr.ty) || self.types.is_float(self.tree[operand].ty) =>
            {
                if self.tree.written.contains_key(&expr.pos) || self.types.is_void(expr.ty) {
                    return;
                }
                converted = [operand];
                ("conversion", &converted[..])
            }
            _ => return,
        };
        let is_wide_division = matches!(expr.kind, ExprKind::Binary(..)) && self.is_wide(id);
        let written = |&operand: &ExprId| self.written(operand, is_wide_division);
        let note = OperationNote { operator, operands: operands.iter().map(written).collect() };
        self.output.module.units[self.output.unit].notes.insert(expr.pos, note);
    }

    fn written(&self, operand: ExprId, with_terms: bool) -> WrittenOperand {
        let (terms, is_repeatable) =
            if with_terms { self.terms(operand) } else { Default::default() };
        let ty = self.tree[operand].ty;
        let (narrowest_bits, narrowest_signed) = self.narrowest(operand);
        WrittenOperand {
            type_name: self.sema.spell(ty.unqualified()),
            plain_type: self.types.spell_plain(ty, self.sema.unit.names()),
            bits: self.types.bits(ty),
            signed: self.types.is_signed(ty),
            narrowest_bits,
            narrowest_signed,
            is_constant: matches!(self.tree[operand].kind, ExprKind::Const(_)),
            width_origin: self.is_wide(operand).then(|| self.width_origin(operand)),
            terms,
            is_repeatable,
        }
    }

    /// The width and sign from which the operand's value is a plain extension.
    fn narrowest(&self, operand: ExprId) -> (u32, bool) {
        let ty = self.tree[operand].ty;
        let own = (self.types.bits(ty), self.types.is_signed(ty));
        match self.tree[operand].kind {
            ExprKind::Read(inner) | ExprKind::Reuse(inner) => self.narrowest(inner),
            ExprKind::Member { bits: Some(field), .. } => (field.width.into(), own.1),
            ExprKind::Convert(inner)
                if self.types.is_integer(self.tree[inner].ty) && self.types.is_integer(ty) =>
            {
                let (from, (bits, signed)) = (self.tree[inner].ty, self.narrowest(inner));
                let is_extended_twice =
                    signed && !self.types.is_signed(from) && self.types.bits(from) < own.0;
                match () {
                    _ if bits >= own.0 => own,
                    _ if is_extended_twice => (self.types.bits(from), false),
                    _ => (bits, signed),
                }
            }
            _ => own,
        }
    }

    fn is_wide(&self, operand: ExprId) -> bool {
        let ty: ir::Type = self.types.value_type(self.tree[operand].ty);
        ty.is_int() && ty > self.types.target.word()
    }

    /// The first part of an operand that is wide by itself.
    fn width_origin(&self, operand: ExprId) -> (Pos, String) {
        let expr = &self.tree[operand];
        let parts = match expr.kind {
            ExprKind::Binary(_, left, right)
            | ExprKind::Conditional { then: left, otherwise: right, .. } => {
                vec![left, right]
            }
            ExprKind::Read(inner)
            | ExprKind::Reuse(inner)
            | ExprKind::Convert(inner)
            | ExprKind::Narrow(inner, _) => {
                vec![inner]
            }
            ExprKind::Sequence { value, .. }
            | ExprKind::Assign(value, _)
            | ExprKind::Update { target: value, .. } => {
                vec![value]
            }
            ExprKind::Statements(ref block) => block.value.into_iter().collect(),
            _ => Vec::new(),
        };
        // An implicit conversion has the position of what it converts, and is an effect of the
        // width, not its cause.
        let is_promoted = |part: ExprId| match self.tree[part].kind {
            ExprKind::Convert(inner) => {
                self.tree[inner].pos == self.tree[part].pos && !self.is_wide(inner)
            }
            _ => false,
        };
        let causes = parts.into_iter().filter(|&part| self.is_wide(part) && !is_promoted(part));
        match causes.min_by_key(|&part| self.tree.constant(part).is_some()) {
            Some(part) => self.width_origin(part),
            None => (expr.pos, self.describe(operand)),
        }
    }

    fn describe(&self, id: ExprId) -> String {
        let expr = &self.tree[id];
        let ty = self.sema.spell(expr.ty.unqualified());
        let article = if ty.starts_with("unsigned") || ty.starts_with(['a', 'e', 'i', 'o']) {
            "an"
        } else {
            "a"
        };
        let quoted = |name| format!("`{}`", self.sema.text(name));
        let global_name = |global| self.tree.globals[global].name;
        let subject = match expr.kind {
            ExprKind::Local(local) => self.tree.locals[local].name.map(quoted),
            ExprKind::Global(global) => global_name(global).map(quoted),
            ExprKind::Member { name, .. } => Some(format!("the member {}", quoted(name))),
            ExprKind::Call { callee, .. } => self
                .tree
                .addressed_global(callee)
                .and_then(global_name)
                .map(|name| format!("the result of {}", quoted(name))),
            ExprKind::Const(bits) => {
                Some(format!("the constant {}", self.types.number(expr.ty, bits.get())))
            }
            ExprKind::Convert(_) => return format!("a cast to `{ty}`"),
            _ => None,
        };
        format!("{}, {article} `{ty}`", subject.as_deref().unwrap_or("this value"))
    }
}
