//! Lowers an expression for its value or its effects. The value of an aggregate is an address that
//! holds it.

use kjit_midend::ir::float::WideHelper;
use kjit_midend::ir::{self, Op, Terminator, Value};
use smallvec::SmallVec;

use super::Lowering;
use crate::sema::tree::{ExprId, ExprKind, StatementExpr};

impl Lowering<'_> {
    pub fn effect(&mut self, id: ExprId) {
        if self.code.is_live() {
            self.value(id);
        }
    }

    /// What a `void` expression gives, and dead code.
    pub fn no_value(&mut self, id: ExprId) -> Value {
        let ty = self.types.value_type(self.tree[id].ty);
        self.code.bits(if ty == ir::Type::Void { ir::Type::I32 } else { ty }, 0)
    }

    pub fn value(&mut self, id: ExprId) -> Value {
        if !self.code.is_live() {
            return self.no_value(id);
        }
        let expr = &self.tree[id];
        let ty = self.types.value_type(expr.ty);
        match expr.kind {
            ExprKind::Const(bits) if let Some(wide) = self.types.wide_format(expr.ty) => {
                self.wide_constant(wide, bits.get())
            }
            ExprKind::Const(bits) => self.code.bits(ty, bits.get()),
            ExprKind::Local(_)
            | ExprKind::Global(_)
            | ExprKind::Deref { .. }
            | ExprKind::Member { .. }
            | ExprKind::Literal(..) => self.place(id).address,
            ExprKind::Address(place) => self.address(place),
            ExprKind::ObjectSize(pointer, kind) => self.object_size(id, pointer, kind),
            ExprKind::Read(place) => self.read(place),
            ExprKind::Convert(operand) => self.conversion(id, operand),
            ExprKind::Narrow(operand, width) => {
                let [value] = self.operands(id, [operand]);
                self.narrow(value, width, expr.ty)
            }
            ExprKind::Binary(op, left, right) => {
                let [left, right] = self.operands(id, [left, right]);
                match self.types.wide_format(expr.ty) {
                    Some(wide) => self.wide_call(WideHelper::Binary(op, wide), &[left, right]),
                    None => {
                        self.check_operation(id, op, left, right);
                        self.code.binary(op, left, right)
                    }
                }
            }
            ExprKind::Compare(..)
            | ExprKind::FloatCompare(..)
            | ExprKind::Logical { .. }
            | ExprKind::IsConstant(_) => {
                let holds = self.condition(id);
                self.code.resize(holds, ty)
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.choose(id, condition, then, otherwise)
            }
            ExprKind::Sequence { ref first, value } => {
                self.share(first);
                self.value(value)
            }
            ExprKind::Reuse(value) => self.shared[&value],
            ExprKind::Assign(target, source) => self.assignment(id, target, source),
            ExprKind::Update { target, value, gives_old } => {
                self.update(id, target, value, gives_old)
            }
            ExprKind::Call { callee, ref arguments } => self.call(id, callee, arguments),
            ExprKind::Primitive(ref op, ref arguments) => {
                let arguments: SmallVec<[Value; 3]> =
                    arguments.iter().map(|&argument| self.value(argument)).collect();
                self.operands(id, []);
                if let Some(wide) = self.types.wide_format(expr.ty) {
                    return self.wide_sign(wide, arguments[0], *op == Op::Unary(ir::UnaryOp::FNeg));
                }
                let result = self.code.emit(op.clone(), ty, &arguments);
                if ty == ir::Type::Void { self.no_value(id) } else { result }
            }
            ExprKind::Statements(ref block) => self.statement_expr(id, block),
            ExprKind::Expect(value, _) => self.value(value),
            ExprKind::Assume(condition) => {
                let holds = self.condition(condition);
                self.code.pos = expr.pos;
                self.code.emit(Op::Assume, ir::Type::Void, &[holds]);
                self.no_value(id)
            }
            ExprKind::Trap(trap) => {
                self.code.pos = expr.pos;
                self.code.terminate(Terminator::Trap(trap));
                self.no_value(id)
            }
            ExprKind::SetJump { buffer, saves_mask } => {
                let [buffer, saves_mask] = self.operands(id, [buffer, saves_mask]);
                self.set_jump(buffer, saves_mask)
            }
            ExprKind::VaArg(list) => {
                let [list] = self.operands(id, [list]);
                self.va_arg(list, expr.ty)
            }
        }
    }

    /// Evaluates an operation's operands, and makes ready to emit the operation.
    pub fn operands<const N: usize>(
        &mut self,
        operation: ExprId,
        operands: [ExprId; N],
    ) -> [Value; N] {
        let values = operands.map(|operand| self.value(operand));
        self.code.pos = self.tree[operation].pos;
        self.note(operation);
        values
    }

    pub fn share(&mut self, exprs: &[ExprId]) {
        for &expr in exprs {
            let value = self.value(expr);
            self.shared.insert(expr, value);
        }
    }

    fn read(&mut self, source: ExprId) -> Value {
        if let Some(register) = self.tree.global_register(source) {
            return self.access_register(source, register, None);
        }
        let place = self.place(source);
        self.code.pos = self.tree[source].pos;
        let value = self.load(place);
        self.check_loaded(source, place, value);
        value
    }

    fn conversion(&mut self, id: ExprId, operand: ExprId) -> Value {
        let (from, to) = (self.tree[operand].ty, self.tree[id].ty);
        let [value] = self.operands(id, [operand]);
        if self.types.is_void(to) {
            return self.no_value(id);
        }
        if self.types.wide_format(from).or(self.types.wide_format(to)).is_some() {
            return self.wide_conversion(value, from, to);
        }
        let casts = self.types.conversion(from, to).into_iter();
        let value = casts.fold(value, |value, (op, ty)| self.code.cast(op, value, ty));
        let is_new_pointer = self.types.is_pointer(to) && self.types.is_integer(from);
        if is_new_pointer { self.unbounded(value) } else { value }
    }

    fn assignment(&mut self, id: ExprId, target: ExprId, source: ExprId) -> Value {
        let value = self.value(source);
        if let Some(register) = self.tree.global_register(target) {
            return self.access_register(target, register, Some(value));
        }
        let place = self.place(target);
        self.code.pos = self.tree[id].pos;
        self.put(place, value, source)
    }

    fn update(&mut self, id: ExprId, target: ExprId, value: ExprId, gives_old: bool) -> Value {
        let register = self.tree.global_register(target);
        let place = register.is_none().then(|| self.place(target));
        self.code.pos = self.tree[id].pos;
        if let Some(place) = place
            && let Some(word) = self.atomic_word(place)
        {
            let (old, new) = self.atomic_update(place, word, target, value);
            return if gives_old { old } else { new };
        }
        let old = match place {
            // The value of an aggregate is its address, so the old one must be moved out of the way.
            Some(place) if gives_old && self.types.is_aggregate(place.ty) => {
                let copy = self.temporary(place.ty);
                self.put(copy, place.address, target)
            }
            Some(place) => {
                let old = self.load(place);
                self.check_loaded(target, place, old);
                old
            }
            None => self.read(target),
        };
        self.shared.insert(target, old);
        let new = self.value(value);
        self.code.pos = self.tree[id].pos;
        let new = match place {
            Some(place) => self.put(place, new, value),
            None => self.access_register(target, register.unwrap_or_default(), Some(new)),
        };
        if gives_old { old } else { new }
    }

    fn choose(&mut self, id: ExprId, condition: ExprId, then: ExprId, otherwise: ExprId) -> Value {
        let ty = self.types.value_type(self.tree[id].ty);
        let [if_true, if_false, join] = [(); 3].map(|()| self.code.new_block());
        let result = (ty != ir::Type::Void).then(|| self.code.function.add_param(join, ty));
        self.branch(condition, if_true, if_false, None);
        for (block, arm) in [(if_true, then), (if_false, otherwise)] {
            self.code.start(block);
            let value = self.value(arm);
            self.code.jump_with(join, result.and(Some(value)).as_slice());
        }
        self.code.start(join);
        result.unwrap_or_else(|| self.no_value(id))
    }

    fn statement_expr(&mut self, id: ExprId, block: &StatementExpr) -> Value {
        self.statements(&block.statements);
        let value = match block.value {
            // A cleanup may change the variable whose value this is.
            Some(value)
                if self.types.is_aggregate(self.tree[value].ty) && self.has_actions(block.exit) =>
            {
                let copy = self.temporary(self.tree[value].ty);
                self.assign(copy, value)
            }
            Some(value) => self.value(value),
            None => self.no_value(id),
        };
        self.leave(block.exit);
        value
    }
}
