//! Checks an expression (C11 6.5). What comes back may be an lvalue; `value` also reads it.

use kjit_midend::ir::Pos;

use super::scope::Binding;
use super::tree::{ExprId, ExprKind, Global, GlobalId};
use super::typed::library;
use super::types::{FunctionType, Type};
use super::{Sema, builtins, initializer, type_queries};
use crate::ast::{self, BinaryOp as Operator, Encoding, UnaryOp};
use crate::error::{Result, echo};
use crate::limits;
use crate::names::Name;
use crate::warning::Warning;

impl Sema {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Result<ExprId> {
        use ast::ExprKind::*;
        let pos = self.pos(expr.at);
        match &expr.kind {
            Name(name) => self.identifier(*name, pos),
            Integer(literal) => Ok(self.typed.integer_literal(*literal, pos)),
            Float(literal) => {
                let ty = self.basic_type(literal.ty, expr.at)?;
                let bits = self.types.format(ty).and_then(|format| format.parse(&literal.digits));
                Ok(self.typed.constant(ty, bits.unwrap_or(0), pos))
            }
            Character(literal) => Ok(self.typed.character_literal(*literal, pos)),
            String(literal) => Ok(self.typed.string_literal(&literal.bytes, literal.encoding, pos)),
            Unary(op, operand) => self.unary(*op, operand, pos),
            Binary(op, left, right) => {
                let left = self.value(left)?;
                let is_skipped = match op {
                    ast::BinaryOp::LogicalAnd => self.tree.constant(left) == Some(0),
                    ast::BinaryOp::LogicalOr => self.tree.constant(left).is_some_and(|it| it != 0),
                    _ => false,
                };
                let right = self.unevaluated_if(is_skipped, |sema| sema.value(right))?;
                self.typed.operate(*op, left, right, pos)
            }
            Assign(op, target, value) => self.assignment(*op, target, value, pos),
            Conditional { condition, then, otherwise } => {
                self.choice(condition, then.as_deref(), otherwise, pos)
            }
            Comma(operands) => self.comma(operands, pos),
            Call { callee, arguments } => self.call(callee, arguments, pos),
            Index(base, index) => self.subscript(base, index, pos),
            Member { base, member, arrow } => self.member_access(base, *member, *arrow, pos),
            Cast(name, operand) => {
                let (ty, lengths) = self.with_lengths(|sema| sema.type_name(name))?;
                let value = self.value(operand)?;
                self.typed.cast(value, ty, pos).map(|cast| self.typed.sequence(lengths, cast))
            }
            CompoundLiteral(name, list) => {
                self.type_name(name).and_then(|ty| self.compound_literal(ty, list, pos))
            }
            SizeOf(operand) => type_queries::size_of(self, operand, pos),
            AlignOf { operand, preferred } => {
                type_queries::align_of(self, operand, *preferred, pos)
            }
            OffsetOf(name, designators) => type_queries::offset_of(self, name, designators, pos),
            VaArg(list, name) => builtins::va_arg(self, list, name, pos),
            ConvertVector(value, name) => builtins::convert_vector(self, value, name, pos),
            TypesCompatible(a, b) => type_queries::types_compatible(self, a, b, pos),
            HasAttribute(operand, attribute) => {
                type_queries::has_attribute(self, operand, attribute, pos)
            }
            Generic { control, associations } => self.generic_selection(control, associations),
            Statements(block) => self.statement_expr(block, pos),
            LabelAddress(name) => self.label_address(*name, pos),
        }
    }

    /// Checks code that, if `condition` holds, never runs, so that its values deserve no warning.
    pub(super) fn unevaluated_if<T>(
        &mut self,
        condition: bool,
        work: impl FnOnce(&mut Sema) -> T,
    ) -> T {
        let outer = self.typed.is_unevaluated;
        self.typed.is_unevaluated |= condition;
        let result = work(self);
        self.typed.is_unevaluated = outer;
        result
    }

    /// Runs `work`, and takes what the variably modified types in it need evaluated.
    pub(super) fn with_lengths<T>(
        &mut self,
        work: impl FnOnce(&mut Sema) -> Result<T>,
    ) -> Result<(T, Vec<ExprId>)> {
        let first = self.pending_lengths.len();
        let result = work(self)?;
        Ok((result, self.pending_lengths.drain(first..).collect()))
    }

    pub(super) fn identifier(&mut self, name: Name, pos: Pos) -> Result<ExprId> {
        let found = self.declared_identifier(name, pos)?;
        // An array whose initialiser failed has no length.
        let lacks_size = || !self.has_size(self.ty(found));
        if self.doubtful.contains(&name) && lacks_size() { Err(echo()) } else { Ok(found) }
    }

    fn declared_identifier(&mut self, name: Name, pos: Pos) -> Result<ExprId> {
        match self.scopes.ordinary.get(name) {
            Some(Binding::Local(local)) => {
                Ok(self.typed.node(ExprKind::Local(local), self.tree.locals[local].ty, pos))
            }
            Some(Binding::Global(global)) => {
                // Its size is needed to make a thread's copy.
                if self.tree.globals[global].is_thread_local {
                    self.check_object_type(self.tree.globals[global].ty, pos)?;
                }
                Ok(self.typed.global_expr(global, pos))
            }
            Some(Binding::Array(local)) => {
                let pointer = self.typed.read_local(local, pos);
                self.typed.indirection(pointer, pos)
            }
            Some(Binding::Enumerator(constant)) => Ok(self.typed.constant(
                self.ty(constant),
                self.tree.constant(constant).unwrap_or(0),
                pos,
            )),
            Some(Binding::Typedef(_)) => {
                self.fail(pos, format!("`{}` is a type, not a value", self.text(name)))
            }
            None => self.predefined(name, pos),
        }
    }

    fn predefined(&mut self, name: Name, pos: Pos) -> Result<ExprId> {
        let unit = self.unit.clone();
        let text = unit.names().text(name);
        if matches!(text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") {
            let function = self.function.name.map_or("", |name| unit.names().text(name));
            return Ok(self.typed.string_literal(function.as_bytes(), Encoding::Narrow, pos));
        }
        match text
            .strip_prefix("__builtin_")
            .and_then(|plain| self.typed.library_function(plain, pos))
        {
            Some(global) => Ok(self.typed.global_expr(global, pos)),
            None => Err(self.undeclared(name, unit.error(pos, format!("`{text}` is undeclared")))),
        }
    }

    fn comma(&mut self, operands: &[ast::Expr], pos: Pos) -> Result<ExprId> {
        let mut values =
            operands.iter().map(|operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
        let last = values.pop().unwrap_or_else(|| self.typed.nothing(pos));
        Ok(self.typed.sequence(values, last))
    }

    fn subscript(&mut self, base: &ast::Expr, index: &ast::Expr, pos: Pos) -> Result<ExprId> {
        let (mut base, mut index) = (self.expr(base)?, self.expr(index)?);
        if self.types.is_integer(self.ty(base)) {
            std::mem::swap(&mut base, &mut index);
        }
        let is_vector = self.types.is_vector(self.ty(base));
        let array_align = (is_vector || self.types.array(self.ty(base)).is_some())
            .then(|| self.place_align(base));
        if is_vector {
            base = self.typed.lanes_address(base, pos);
        }
        let (pointer, index) = (self.typed.rvalue(base)?, self.typed.rvalue(index)?);
        let (Some(element), true) =
            (self.types.pointee(self.ty(pointer)), self.types.is_integer(self.ty(index)))
        else {
            let (base, index) = (self.spell(self.ty(pointer)), self.spell(self.ty(index)));
            return self.fail(
                pos,
                format!(
                    "a subscript needs an array or a pointer and an integer, not `{base}` \
                    and `{index}`"
                ),
            );
        };
        let pointer = self.typed.operate(ast::BinaryOp::Add, pointer, index, pos)?;
        let align = array_align.map(|align| align.min(self.types.align(element)));
        Ok(self.typed.node(ExprKind::Deref { pointer, align }, element, pos))
    }

    fn member_access(
        &mut self,
        base: &ast::Expr,
        member: Name,
        arrow: bool,
        pos: Pos,
    ) -> Result<ExprId> {
        let mut base = self.expr(base)?;
        if arrow {
            let pointer = self.typed.rvalue(base)?;
            if !self.types.is_pointer(self.ty(pointer)) {
                return self.fail(
                    pos,
                    format!("`->` needs a pointer, not `{}`", self.spell(self.ty(pointer))),
                );
            }
            base = self.typed.indirection(pointer, pos)?;
        }
        self.typed.member(base, member, pos)
    }

    fn generic_selection(
        &mut self,
        control: &ast::Expr,
        associations: &[ast::GenericAssociation],
    ) -> Result<ExprId> {
        let control = self.unevaluated_if(true, |sema| sema.value(control))?;
        let ty = self.ty(control);
        let (mut matching, mut default) = (None, None);
        for association in associations {
            let slot = match &association.ty {
                None => &mut default,
                Some(name) => {
                    let candidate = self.type_name(name)?;
                    if !self.types.compatible(candidate, ty) {
                        continue;
                    }
                    &mut matching
                }
            };
            if slot.replace(&association.value).is_some() {
                return self
                    .fail(association.value.at, "`_Generic` has two associations for one type");
            }
        }
        match matching.or(default) {
            Some(chosen) => self.expr(chosen),
            None => self
                .fail(control, format!("`_Generic` has no association for `{}`", self.spell(ty))),
        }
    }

    fn call(&mut self, callee: &ast::Expr, arguments: &[ast::Expr], pos: Pos) -> Result<ExprId> {
        if let ast::ExprKind::Name(name) = callee.kind {
            if let Some(result) = builtins::builtin(self, name, arguments, pos)? {
                return Ok(result);
            }
            if self.scopes.ordinary.get(name).is_none() && !self.doubtful.contains(&name) {
                let global = self.implicit_declaration(name, pos);
                self.scopes.ordinary.insert(name, Binding::Global(global));
            }
        }
        let callee = self.value(callee)?;
        let arguments =
            arguments.iter().map(|argument| self.value(argument)).collect::<Result<_>>()?;
        self.typed.checked_call(callee, arguments, pos)
    }

    fn implicit_declaration(&mut self, name: Name, pos: Pos) -> GlobalId {
        if let Some(&global) = self.linked.get(&name) {
            return global;
        }
        let (count, message) = (
            self.warnings.len(),
            format!("implicit declaration of function `{}`", self.text(name)),
        );
        self.typed.warn(Warning::ImplicitFunction, pos, message);
        // A search of all names is too slow for each of the many warnings of an old program.
        if count < limits::ERRORS
            && library::prototype(self.text(name)).is_none()
            && let Some(warning) = self.typed.warnings.split_off(count).pop()
        {
            let warning = self.with_near_name(name, warning.into());
            self.typed.warnings.push(*warning);
        }
        let mut global = self.typed.library_declaration(name, pos).unwrap_or_else(|| {
            let unknown = FunctionType {
                result: Type::INT,
                params: Vec::new(),
                variadic: false,
                prototyped: false,
                regparm: None,
            };
            Global::new(Some(name), self.typed.types.function_of(unknown), pos)
        });
        global.is_implicit = true;
        let global = self.typed.tree.globals.push(global);
        self.linked.insert(name, global);
        global
    }

    fn compound_literal(
        &mut self,
        ty: Type,
        list: &ast::InitializerList,
        pos: Pos,
    ) -> Result<ExprId> {
        let initialized = initializer::braced_initializer(self, ty, list)?;
        let ty = initialized.ty;
        self.check_object_type(ty, pos)?;
        // One that is not constant is still allowed at file scope where it is not evaluated.
        if !self.in_function
            && let Ok(image) = initialized.image(self, pos)
        {
            let global = self.typed.anonymous_object(ty, image, pos);
            return Ok(self.typed.node(ExprKind::Global(global), ty, pos));
        }
        let writes = initializer::automatic(self, initialized, pos)?;
        let local = self.typed.new_local(None, ty, pos);
        Ok(self.typed.node(ExprKind::Literal(local, writes), ty, pos))
    }

    fn unary(&mut self, op: UnaryOp, operand: &ast::Expr, pos: Pos) -> Result<ExprId> {
        let operand = self.expr(operand)?;
        match op {
            UnaryOp::Address => self.typed.address_of(operand, pos),
            UnaryOp::PreIncrement => self.typed.step(Operator::Add, operand, false, pos),
            UnaryOp::PreDecrement => self.typed.step(Operator::Sub, operand, false, pos),
            UnaryOp::PostIncrement => self.typed.step(Operator::Add, operand, true, pos),
            UnaryOp::PostDecrement => self.typed.step(Operator::Sub, operand, true, pos),
            UnaryOp::Real | UnaryOp::Imag => {
                self.typed.complex_part(operand, op == UnaryOp::Imag, pos)
            }
            UnaryOp::Imaginary => Ok(self.typed.imaginary(operand, pos)),
            UnaryOp::Deref => {
                self.typed.rvalue(operand).and_then(|pointer| self.typed.indirection(pointer, pos))
            }
            UnaryOp::Not => {
                let value = self.typed.rvalue(operand)?;
                self.typed.truth(value).map(|value| self.typed.test(value, false, pos))
            }
            UnaryOp::Plus | UnaryOp::Minus | UnaryOp::Complement => {
                let value = self.typed.rvalue(operand)?;
                self.typed.arithmetic_unary(op, value, pos)
            }
        }
    }

    /// `condition ? then : otherwise`, or GNU's `condition ?: otherwise`.
    fn choice(
        &mut self,
        condition: &ast::Expr,
        then: Option<&ast::Expr>,
        otherwise: &ast::Expr,
        pos: Pos,
    ) -> Result<ExprId> {
        let mut first = Vec::new();
        let mut condition = self.value(condition)?;
        let holds = self.tree.constant(condition).map(|bits| bits != 0);
        let then = match then {
            Some(then) => self.unevaluated_if(holds == Some(false), |sema| sema.value(then))?,
            None => {
                condition = self.typed.share(condition, &mut first);
                condition
            }
        };
        let condition = self.typed.truth(condition)?;
        let otherwise = self.unevaluated_if(holds == Some(true), |sema| sema.value(otherwise))?;
        let ty = self.typed.choice_type(then, otherwise, pos)?;
        let [then, otherwise] = [then, otherwise].map(|arm| {
            match self.types.is_aggregate(ty) && !self.types.is_complex(ty) {
                true => arm,
                false => self.typed.convert(arm, ty),
            }
        });
        let result = self.typed.conditional(condition, then, otherwise, pos);
        Ok(self.typed.sequence(first, result))
    }

    fn assignment(
        &mut self,
        operator: Option<Operator>,
        target: &ast::Expr,
        value: &ast::Expr,
        pos: Pos,
    ) -> Result<ExprId> {
        let (target, value) = (self.expr(target)?, self.value(value)?);
        let Some(operator) = operator else {
            self.check_modifiable(target, pos)?;
            let value = self.typed.coerce(value, self.ty(target), "an assignment")?;
            return Ok(self.typed.assign(target, value, pos));
        };
        // A call on the right may change the target, so it comes before the read.
        let mut first = Vec::new();
        let operand = if self.tree.has_side_effects(value) {
            self.typed.share(value, &mut first)
        } else {
            value
        };
        let update = self.typed.update(operator, target, operand, false, pos)?;
        Ok(self.typed.sequence(first, update))
    }
}
