//! Statements (C11 6.8) and GNU's statement expressions. Blocks are flattened into the list around
//! them.

use kjit_midend::ir::{Pos, SourceLoop};

use super::tree::{
    Case, Exit, ExprId, ExprKind, LabelId, Loop, RegionId, RegionKind, StatementExpr, Stmt,
    StmtKind, Switch,
};
use super::types::Type;
use super::{Sema, asm};
use crate::ast::{self, At};
use crate::error::{Result, echo};
use crate::options::Standard;
use crate::warning::Warning;

/// The `switch` whose body is being checked.
pub struct OpenSwitch {
    ty: Type,
    region: Option<RegionId>,
    cases: Vec<Case>,
    default: Option<LabelId>,
}

/// The parts of a `for`, `while` or `do`.
struct WrittenLoop<'a> {
    statement: &'a ast::Stmt,
    condition: Option<&'a ast::Expr>,
    step: Option<&'a ast::Expr>,
    body: &'a ast::Stmt,
    tests_first: bool,
}

impl Sema {
    fn statement(&mut self, statement: &ast::Stmt, out: &mut Vec<Stmt>) -> Result<()> {
        self.attempt(|sema| sema.statement_or_error(statement, out)).map(drop)
    }

    fn statement_or_error(&mut self, statement: &ast::Stmt, out: &mut Vec<Stmt>) -> Result<()> {
        use ast::StmtKind::*;
        let (pos, from) = (self.pos(statement.at), self.function.region);
        let simple_loop = |condition, body, tests_first| WrittenLoop {
            statement,
            condition: Some(condition),
            step: None,
            body,
            tests_first,
        };
        let kind = match &statement.kind {
            Empty => return Ok(()),
            Broken(names) => return self.broken(names),
            Declaration(declaration) => return self.declaration(declaration, out),
            StaticAssert(assertion) => return self.static_assert(assertion),
            Block(block) => {
                return self.scoped(block.end, out, |sema, out| {
                    sema.block_items(block, &block.items, out)
                });
            }
            Labeled { labels, statement } => {
                self.attempt(|sema| sema.labels(labels, statement.end, out))?;
                return self.statement(statement, out);
            }
            For(parts) => {
                return self
                    .scoped(statement.end, out, |sema, out| sema.for_loop(statement, parts, out));
            }
            While { condition, body } => {
                self.implicit_block(|sema| sema.repetition(simple_loop(condition, body, true)))?
            }
            DoWhile { body, condition } => {
                self.implicit_block(|sema| sema.repetition(simple_loop(condition, body, false)))?
            }
            Expr(expr) => StmtKind::Expr(self.value(expr)?),
            If { arms, otherwise } => self.selection(arms, otherwise.as_deref())?,
            Switch { value, body } => self.implicit_block(|sema| sema.switch(value, body))?,
            Goto(label) => StmtKind::Goto { label: self.jump_target(*label), from },
            ComputedGoto(address) => {
                let (address, pointer) = (self.value(address)?, self.typed.void_pointer());
                StmtKind::ComputedGoto {
                    address: self.typed.coerce(address, pointer, "a computed `goto`")?,
                    from,
                }
            }
            Continue => {
                self.jump(self.function.on_continue, "`continue` is outside any loop", pos)?
            }
            Break => {
                self.jump(self.function.on_break, "`break` is outside any loop or `switch`", pos)?
            }
            Return(value) => StmtKind::Return { value: self.returned(value.as_ref(), pos)?, from },
            Asm(asm) => StmtKind::Asm(Box::new(asm::statement(self, asm)?)),
        };
        out.push(Stmt::new(kind, pos));
        Ok(())
    }

    fn substatement(&mut self, statement: &ast::Stmt) -> Result<Vec<Stmt>> {
        let mut out = Vec::new();
        self.implicit_block(|sema| sema.statement(statement, &mut out))?;
        Ok(out)
    }

    /// From C99 on, a selection or iteration statement is a block, and so is each statement in it:
    /// the `A` of `if (sizeof(enum { A })) ...` ends with the `if`. Such a block can declare only
    /// tags and enumerators, so leaving it takes no code.
    fn implicit_block<T>(&mut self, work: impl FnOnce(&mut Sema) -> Result<T>) -> Result<T> {
        if self.options.standard == Standard::C89 {
            return work(self);
        }
        self.scopes.enter();
        let result = work(self)?;
        self.scopes.leave();
        Ok(result)
    }

    fn scoped(
        &mut self,
        end: At,
        out: &mut Vec<Stmt>,
        work: impl FnOnce(&mut Sema, &mut Vec<Stmt>) -> Result<()>,
    ) -> Result<()> {
        let outer = self.function.region;
        self.enter_scope();
        work(self, out)?;
        self.leave_scope(outer, self.pos(end), out);
        Ok(())
    }

    fn enter_scope(&mut self) {
        self.scopes.enter();
        self.function.local_labels.enter();
    }

    pub(super) fn leave_scope(&mut self, outer: Option<RegionId>, end: Pos, out: &mut Vec<Stmt>) {
        let exit = self.close_scope(outer);
        if exit.from != exit.to {
            out.push(Stmt::new(StmtKind::Leave(exit), end));
        }
    }

    fn close_scope(&mut self, outer: Option<RegionId>) -> Exit {
        self.scopes.leave();
        self.function.local_labels.leave();
        Exit { from: std::mem::replace(&mut self.function.region, outer), to: outer }
    }

    /// Declares a block's labels and checks `items`, in the scope that is open.
    pub(super) fn block_items(
        &mut self,
        block: &ast::Block,
        items: &[ast::Stmt],
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        for name in &block.local_labels {
            let label = self.new_label();
            self.function.local_labels.insert(name.name, label);
        }
        items.iter().try_for_each(|item| self.statement(item, out))
    }

    pub(super) fn statement_expr(&mut self, block: &ast::Block, pos: Pos) -> Result<ExprId> {
        if !self.in_function {
            return self.fail(pos, "a statement expression is allowed only inside a function");
        }
        let (outer, failures) = (self.function.region, self.failures);
        self.enter_scope();
        self.enter_region(RegionKind::StatementExpr);
        let mut statements = Vec::new();
        self.block_items(block, &block.items, &mut statements)?;
        let exit = self.close_scope(outer);

        if self.failures != failures {
            return Err(echo());
        }
        let ends_in_value = block.items.last().is_some_and(gives_value);
        let last = statements.pop_if(|_| ends_in_value);
        let value =
            last.and_then(
                |last| if let StmtKind::Expr(value) = last.kind { Some(value) } else { None },
            );
        let ty = value.map_or(Type::VOID, |value| self.ty(value));
        Ok(match value {
            // gcc can fold this, although it is no constant expression.
            Some(value) if statements.is_empty() && self.types.is_scalar(ty) => {
                self.typed.node(ExprKind::Convert(value), ty, pos)
            }
            _ => self.typed.node(
                ExprKind::Statements(Box::new(StatementExpr { statements, value, exit })),
                ty,
                pos,
            ),
        })
    }

    /// The condition of a statement. After an error in it, the body is still checked.
    fn controlling(&mut self, condition: &ast::Expr) -> Result<ExprId> {
        let checked = self.attempt(|sema| sema.condition(condition))?;
        Ok(checked.unwrap_or_else(|| self.typed.constant(Type::INT, 1, self.pos(condition.at))))
    }

    fn selection(
        &mut self,
        arms: &[(ast::Expr, ast::Stmt)],
        otherwise: Option<&ast::Stmt>,
    ) -> Result<StmtKind> {
        // Each `else if` is a block inside the one before it.
        let blocks = if self.options.standard == Standard::C89 { 0 } else { arms.len() };
        let mut checked = Vec::with_capacity(arms.len());
        for (condition, arm) in arms {
            if blocks != 0 {
                self.scopes.enter();
            }
            checked.push((self.controlling(condition)?, self.substatement(arm)?));
        }
        let otherwise =
            otherwise.map_or(Ok(Vec::new()), |otherwise| self.substatement(otherwise))?;
        (0..blocks).for_each(|_| self.scopes.leave());
        Ok(StmtKind::If { arms: checked, otherwise })
    }

    fn for_loop(
        &mut self,
        statement: &ast::Stmt,
        parts: &ast::For,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        self.statement(&parts.init, out)?;
        let (condition, step) = (parts.condition.as_ref(), parts.step.as_ref());
        let kind = self.repetition(WrittenLoop {
            statement,
            condition,
            step,
            body: &parts.body,
            tests_first: true,
        })?;
        out.push(Stmt::new(kind, self.pos(statement.at)));
        Ok(())
    }

    fn repetition(&mut self, written: WrittenLoop) -> Result<StmtKind> {
        let WrittenLoop { statement, tests_first, .. } = written;
        // The parts are checked in the order of the text, since each sees what the last declared.
        let test = |sema: &mut Sema, here: bool| {
            written
                .condition
                .filter(|_| here)
                .map(|condition| sema.controlling(condition))
                .transpose()
        };
        let condition = test(self, tests_first)?;
        let step =
            written.step.map(|step| self.attempt(|sema| sema.value(step))).transpose()?.flatten();
        let (on_continue, on_break) = (self.new_label(), self.new_label());
        let outer = (
            self.function.on_continue.replace(on_continue),
            self.function.on_break.replace(on_break),
        );
        let body = self.substatement(written.body)?;
        (self.function.on_continue, self.function.on_break) = outer;
        let condition = condition.or(test(self, !tests_first)?);

        // `do { ... } while (0)` is how macros make one statement, and is reported as no loop.
        let fixed = condition.map_or(Some(1), |condition| self.tree.constant(condition));
        let runs_once = !tests_first && fixed == Some(0);
        if !runs_once {
            let always_enters = !tests_first || fixed.is_some_and(|bits| bits != 0);
            let body = (!always_enters).then(|| self.pos(written.body.at));
            let source = SourceLoop {
                body,
                unroll: statement.unroll,
                ..self.source_loop(statement.at, statement.end)
            };
            self.function.loops.push(source);
        }
        Ok(StmtKind::Loop(Box::new(Loop {
            condition,
            tests_first,
            runs_once,
            body,
            step,
            on_continue,
            on_break,
        })))
    }

    /// The depth is filled in when the function is complete.
    fn source_loop(&self, at: At, end: At) -> SourceLoop {
        let function = self.function.name.map_or("", |name| self.text(name)).into();
        SourceLoop {
            pos: self.pos(at),
            end: self.pos(end),
            function,
            depth: 0,
            is_label: false,
            body: None,
            unroll: None,
        }
    }

    fn jump(&self, target: Option<LabelId>, complaint: &str, pos: Pos) -> Result<StmtKind> {
        target.map_or_else(
            || self.fail(pos, complaint),
            |label| Ok(StmtKind::Goto { label, from: self.function.region }),
        )
    }

    fn returned(&mut self, value: Option<&ast::Expr>, pos: Pos) -> Result<Option<ExprId>> {
        let result = self.function.ty.as_ref().map_or(Type::VOID, |function| function.result);
        let value = value.map(|value| self.value(value)).transpose()?;
        match (value, self.types.is_void(result)) {
            (Some(value), false) => {
                return self.typed.coerce(value, result, "a `return`").map(Some);
            }
            (Some(value), true) if !self.types.is_void(self.ty(value)) => {
                self.typed.warn(
                    Warning::ReturnType,
                    pos,
                    "`return` has a value in a function that returns `void`",
                );
            }
            (None, false) => self.typed.warn(
                Warning::ReturnType,
                pos,
                "`return` has no value in a function that returns one",
            ),
            _ => {}
        }
        Ok(value)
    }

    fn switch(&mut self, value: &ast::Expr, body: &ast::Stmt) -> Result<StmtKind> {
        let checked =
            self.attempt(|sema| sema.integer_operand(value, "the value of a `switch`"))?;
        let value =
            checked.unwrap_or_else(|| self.typed.constant(Type::LONG_LONG, 0, self.pos(value.at)));
        let value = self.typed.promote(value);
        let on_break = self.new_label();
        let open = OpenSwitch {
            ty: self.ty(value),
            region: self.function.region,
            cases: Vec::new(),
            default: None,
        };
        let outer = (self.function.switch.replace(open), self.function.on_break.replace(on_break));
        let body = self.substatement(body)?;
        self.function.on_break = outer.1;
        let closed = std::mem::replace(&mut self.function.switch, outer.0);
        let OpenSwitch { ty, cases, default, .. } =
            closed.expect("the body leaves its switch open");

        // Flipping the sign bit makes signed values sort as unsigned ones. In that order, if any
        // two ranges overlap then two neighbours do.
        let bias = if self.types.is_signed(ty) { self.types.value_type(ty).sign_bit() } else { 0 };
        let mut sorted: Vec<&Case> = cases.iter().collect();
        sorted.sort_by_key(|case| case.first ^ bias);
        if let Some(pair) = sorted
            .windows(2)
            .find(|pair| (pair[0].first ^ bias) + pair[0].extra >= pair[1].first ^ bias)
        {
            return self.fail(pair[0].pos.max(pair[1].pos), "duplicate `case` value");
        }
        Ok(StmtKind::Switch(Box::new(Switch { value, cases, default, body, on_break })))
    }

    fn labels(&mut self, labels: &[ast::Label], end: At, out: &mut Vec<Stmt>) -> Result<()> {
        // Consecutive cases share one label, and so one block.
        let mut shared = None;
        for label in labels {
            let (at, values) = match label {
                ast::Label::Named(name) => {
                    shared = None;
                    out.push(self.define_label(*name, end)?);
                    continue;
                }
                ast::Label::Case { at, first, last } => (*at, Some((first, last.as_ref()))),
                ast::Label::Default(at) => (*at, None),
            };
            let pos = self.pos(at);
            let label = *shared.get_or_insert_with(|| {
                let label = self.new_label();
                out.push(Stmt::new(StmtKind::Label(label), pos));
                label
            });
            let Some(mut switch) = self.function.switch.take() else {
                return self.fail(pos, "this label is outside any `switch`");
            };
            let outcome = self.attempt(|sema| sema.case(&mut switch, values, label, pos));
            self.function.switch = Some(switch);
            outcome?;
        }
        Ok(())
    }

    fn define_label(&mut self, name: ast::Ident, end: At) -> Result<Stmt> {
        let (id, pos) = (self.named_label(name.name), self.pos(name.at));
        let label = &mut self.typed.tree.labels[id];
        label.region = self.function.region;
        if label.pos.replace(pos).is_some() {
            return self.fail(pos, format!("redefinition of the label `{}`", self.text(name.name)));
        }
        let source = SourceLoop { is_label: true, ..self.source_loop(name.at, end) };
        self.function.loops.push(source);
        Ok(Stmt::new(StmtKind::Label(id), pos))
    }

    /// Adds a `case`, or without `values` the `default`.
    fn case(
        &mut self,
        switch: &mut OpenSwitch,
        values: Option<(&ast::Expr, Option<&ast::Expr>)>,
        label: LabelId,
        pos: Pos,
    ) -> Result<()> {
        self.check_entry(Exit { from: switch.region, to: self.function.region }, pos)?;
        let ty = self.types.value_type(switch.ty);
        let bias = if self.types.is_signed(switch.ty) { ty.sign_bit() } else { 0 };
        if let Some((first, last)) = values {
            let mut bits = |value| {
                Result::Ok(
                    self.integer_constant(value, "the value of a `case`")? as u128 & ty.mask(),
                )
            };
            let first = bits(first)?;
            match (last.map_or(Ok(first), bits)? ^ bias).checked_sub(first ^ bias) {
                Some(extra) => switch.cases.push(Case { first, extra, label, pos }),
                None => self.typed.warn(Warning::Other, pos, "the range of this `case` is empty"),
            }
        } else if switch.default.replace(label).is_some() {
            return self.fail(pos, "this `switch` already has a `default`");
        }
        Ok(())
    }
}

/// Whether the last statement of a statement expression is the kind that gives it a value.
fn gives_value(statement: &ast::Stmt) -> bool {
    match &statement.kind {
        ast::StmtKind::Labeled { statement, .. } => gives_value(statement),
        kind => matches!(kind, ast::StmtKind::Expr(_)),
    }
}
