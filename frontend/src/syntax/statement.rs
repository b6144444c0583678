//! Reads blocks and statements (C11 6.8): spells one item of a block as a shape, and converts
//! lang-c's tree of it.

use lang_c::ast as c;

use super::Result;
use super::parser::{Parser, Span};
use super::shapes::{Element, Grammar, Outline, Piece};
use crate::ast::*;
use crate::words::*;

impl Parser<'_> {
    pub fn block(&mut self, brace: usize) -> Result<Block> {
        let span = self.inside(brace);
        let mut block = Block {
            at: self.at(brace),
            end: self.at(span.end),
            local_labels: Vec::new(),
            items: Vec::new(),
        };
        self.in_scope(|this| {
            let mut index = span.start;
            while index < span.end {
                if this.name(index) == LABEL {
                    let end = this.find(index, SEMICOLON);
                    block
                        .local_labels
                        .extend(this.list(index + 1..end, |this, name| this.lone_name(name))?);
                    index = this.expect(end, SEMICOLON)?;
                    continue;
                }
                let read = if this.starts_declaration(index) {
                    Self::declaration_item
                } else {
                    Self::statement
                };
                let item;
                (item, index) = read(this, index).or_else(|error| {
                    let skipped = index..this.end_of_item(index, span.end);
                    let kind = StmtKind::Broken(this.skip_part(error, skipped.clone())?);
                    Result::Ok((this.stmt(skipped.clone(), kind), skipped.end))
                })?;
                block.items.push(item);
            }
            Ok(())
        })?;
        Ok(block)
    }

    fn starts_declaration(&self, index: usize) -> bool {
        let index = self.after_extensions(index);
        match self.name(index) {
            STATIC_ASSERT => true,
            // `__attribute__((fallthrough));` is a statement, and `T:` is a label even if `T` is a
            // typedef.
            ATTRIBUTE => self.name(self.tokens.after_attributes(index)) != SEMICOLON,
            word => word.is_specifier() || self.is_typedef(index) && self.name(index + 1) != COLON,
        }
    }

    fn declaration_item(&mut self, start: usize) -> Result<(Stmt, usize)> {
        let keyword = self.after_extensions(start);
        let (kind, end) = if self.name(keyword) == STATIC_ASSERT {
            let assertion = self.static_assert(keyword)?;
            (
                StmtKind::StaticAssert(assertion.into()),
                self.expect(self.tokens.after(keyword + 1), SEMICOLON)?,
            )
        } else {
            let (declaration, end) = self.nested(start, |this| this.local_declaration(start))?;
            (StmtKind::Declaration(declaration.into()), end)
        };
        Ok((self.stmt(start..end, kind), end))
    }

    fn stmt(&self, span: Span, kind: StmtKind) -> Stmt {
        Stmt {
            at: self.at(span.start),
            end: self.at(span.end - 1),
            unroll: self.tokens.unroll(span.start),
            kind,
        }
    }

    /// Each `else if` of a chain is parsed as a statement of its own, so a chain of any length
    /// takes no more stack.
    fn statement(&mut self, start: usize) -> Result<(Stmt, usize)> {
        // What a condition declares lasts to the end of the whole chain.
        if self.name(start) == IF {
            self.in_scope(|this| this.chain(start))
        } else {
            self.chain(start)
        }
    }

    fn chain(&mut self, start: usize) -> Result<(Stmt, usize)> {
        let (mut first, mut end) = self.statement_piece(start)?;
        while self.name(end) == ELSE
            && let StmtKind::If { arms, otherwise: otherwise @ None } = &mut first.kind
        {
            let next;
            (next, end) = self.statement_piece(end + 1)?;
            first.end = next.end;
            add_else(arms, otherwise, next);
        }
        Ok((first, end))
    }

    fn statement_piece(&mut self, start: usize) -> Result<(Stmt, usize)> {
        // Conditions and blocks are hidden, which leaves lang-c the nesting:
        //
        //     if (a) for (;;) { ... } else b++;    =>    if(x) while(x) break; else break;
        let mut piece = Piece::default();
        let end = self.spell_statement(start, &mut piece)?;
        piece.finish(end);
        if piece.elements[..] == [Element::Simple] {
            return Ok((self.convert_statement(&c::Statement::Break, &mut piece)?, end));
        }
        let fault = |this: &Self, element| {
            let index = piece.start_of(element);
            match this.name(index) {
                ELSE => this.error(index, "`else` without an `if`"),
                _ => this.expected(index, "a statement"),
            }
        };
        let tree = self.tree(Grammar::Statement, &piece, fault)?;
        let Outline::Statement(tree) = &*tree else { return Err(self.misparsed(start)) };
        Ok((self.convert_statement(tree, &mut piece)?, end))
    }

    fn spell_statement(&self, start: usize, piece: &mut Piece) -> Result<usize> {
        let (mut index, mut ifs, mut open_dos) = (start, 0, 0);
        loop {
            let (element, next) =
                self.statement_element(index, piece.elements.last() == Some(&Element::Labels))?;
            piece.push(element, index);
            index = next;
            ifs += u32::from(element == Element::If);
            open_dos += u32::from(element == Element::Do);
            // Only a simple statement can end a piece. The others are heads that need a body.
            if element != Element::Simple {
                continue;
            }
            // A finished body closes each `do` around it, unless an `else` extends the body.
            while open_dos > 0 && self.name(index) != ELSE {
                let semicolon = self.parenthesized(self.expect(index, WHILE)?)?.end + 1;
                piece.push(Element::While, index);
                piece.push(Element::Semicolon, semicolon);
                (index, open_dos) = (self.expect(semicolon, SEMICOLON)?, open_dos - 1);
            }
            // Stop before `else if` only where the `else` must belong to the first `if`. With a
            // second one open, as in `if (a) if (b) c; else if ...`, lang-c has to choose.
            let ends_arm = ifs == 1
                && open_dos == 0
                && piece.elements[0] == Element::If
                && self.name(index + 1) == IF;
            if self.name(index) != ELSE || ends_arm {
                return Ok(index);
            }
            piece.push(Element::Else, index);
            index += 1;
        }
    }

    /// What comes where a statement should start.
    fn statement_element(&self, index: usize, after_labels: bool) -> Result<(Element, usize)> {
        let head = |element| Ok((element, self.parenthesized(index + 1)?.end + 1));
        match self.name(index) {
            IF => head(Element::If),
            SWITCH | WHILE | FOR => head(Element::While),
            DO => Ok((Element::Do, index + 1)),
            L_BRACE => Ok((Element::Simple, self.tokens.after(index))),
            ELSE => Err(self.error(index, "`else` without an `if`")),
            // The labels get an empty statement of no tokens.
            word if after_labels && (word == R_BRACE || self.starts_declaration(index)) => {
                Ok((Element::Simple, index))
            }
            word if word == R_BRACE || self.starts_declaration(index) => {
                Err(self.expected(index, "a statement"))
            }
            _ => {
                let mut end = index;
                while let Some(colon) = self.colon_of_label(end) {
                    end = self.tokens.after_attributes(self.expect(colon, COLON)?);
                }
                if end > index {
                    return Ok((Element::Labels, end));
                }
                let end = self.find(index, SEMICOLON);
                Ok((Element::Simple, end + usize::from(self.name(end) == SEMICOLON)))
            }
        }
    }

    /// Where the colon should be, if a label starts at `index`.
    fn colon_of_label(&self, index: usize) -> Option<usize> {
        match self.name(index) {
            CASE => Some(self.find(index, COLON)),
            DEFAULT => Some(index + 1),
            _ => (self.name(index + 1) == COLON && self.tokens.is_name(index)).then_some(index + 1),
        }
    }

    fn convert_statement(&mut self, tree: &c::Statement, piece: &mut Piece) -> Result<Stmt> {
        let start = piece.take();
        let kind = self.nested(start, |this| match tree {
            c::Statement::Break if this.name(start) == L_BRACE => {
                this.block(start).map(StmtKind::Block)
            }
            c::Statement::Break => this.simple(start..piece.next_start()),
            c::Statement::Labeled(labeled) => {
                let labels = this.labels(start)?;
                let statement = &labeled.node.statement.node;
                let statement = match statement {
                    c::Statement::If(_) => this.body(statement, piece)?,
                    _ => this.convert_statement(statement, piece)?.into(),
                };
                Ok(StmtKind::Labeled { labels, statement })
            }
            c::Statement::If(first) => this.if_chain(start, &first.node, piece),
            // `for`, `switch` and `while` nest alike, so all three were spelled `while(x)`.
            c::Statement::While(head) => this.in_scope(|this| {
                let body = &head.node.statement.node;
                match this.name(start) {
                    FOR => this.for_loop(start, body, piece),
                    SWITCH => Ok(StmtKind::Switch {
                        value: this.condition(start)?,
                        body: this.body(body, piece)?,
                    }),
                    _ => Ok(StmtKind::While {
                        condition: this.condition(start)?,
                        body: this.body(body, piece)?,
                    }),
                }
            }),
            c::Statement::DoWhile(head) => this.in_scope(|this| {
                let body = this.body(&head.node.statement.node, piece)?;
                let condition = this.condition(piece.take())?;
                piece.take();
                Ok(StmtKind::DoWhile { body, condition })
            }),
            _ => Err(this.misparsed(start)),
        })?;
        Ok(self.stmt(start.min(piece.next_start() - 1)..piece.next_start(), kind))
    }

    /// A statement inside another, which is a scope of its own.
    fn body(&mut self, tree: &c::Statement, piece: &mut Piece) -> Result<Box<Stmt>> {
        self.in_scope(|this| this.convert_statement(tree, piece)).map(Box::new)
    }

    fn condition(&mut self, keyword: usize) -> Result<Expr> {
        self.expression(self.inside(keyword + 1))
    }

    fn if_chain(
        &mut self,
        mut keyword: usize,
        mut tree: &c::IfStatement,
        piece: &mut Piece,
    ) -> Result<StmtKind> {
        let mut arms = Vec::with_capacity(1);
        loop {
            arms.push((self.condition(keyword)?, *self.body(&tree.then_statement.node, piece)?));
            let Some(rest) = &tree.else_statement else {
                return Ok(StmtKind::If { arms, otherwise: None });
            };
            piece.take();
            match &rest.node {
                c::Statement::If(next) => (keyword, tree) = (piece.take(), &next.node),
                last => return Ok(StmtKind::If { arms, otherwise: Some(self.body(last, piece)?) }),
            }
        }
    }

    fn for_loop(
        &mut self,
        keyword: usize,
        body: &c::Statement,
        piece: &mut Piece,
    ) -> Result<StmtKind> {
        let span = self.inside(keyword + 1);
        let (init, second) = if self.starts_declaration(span.start) {
            self.declaration_item(span.start)?
        } else {
            let end = self.find(span.start, SEMICOLON);
            let kind =
                self.optional_expression(span.start..end)?.map_or(StmtKind::Empty, StmtKind::Expr);
            (self.stmt(span.start..end + 1, kind), self.expect(end, SEMICOLON)?)
        };
        let end = self.find(second, SEMICOLON);
        let condition = self.optional_expression(second..end)?;
        let step = self.optional_expression(self.expect(end, SEMICOLON)?..span.end)?;
        Ok(StmtKind::For(Box::new(For {
            init,
            condition,
            step,
            body: self.convert_statement(body, piece)?,
        })))
    }

    fn optional_expression(&mut self, span: Span) -> Result<Option<Expr>> {
        if span.is_empty() { Ok(None) } else { self.expression(span).map(Some) }
    }

    fn labels(&mut self, mut index: usize) -> Result<Vec<Label>> {
        let mut labels = Vec::with_capacity(1);
        while let Some(colon) = self.colon_of_label(index) {
            labels.push(match self.name(index) {
                CASE => {
                    let (first, last) = self.range(index + 1..colon)?;
                    Label::Case { at: self.at(index), first, last }
                }
                DEFAULT => Label::Default(self.at(index)),
                _ => Label::Named(self.ident(index)?),
            });
            index = self.tokens.after_attributes(colon + 1);
        }
        Ok(labels)
    }

    /// What an `Element::Simple` stands for. Its `;` may be missing.
    fn simple(&mut self, span: Span) -> Result<StmtKind> {
        if span.is_empty() {
            return Ok(StmtKind::Empty);
        }
        let (start, end) =
            (span.start, span.end - usize::from(self.name(span.end - 1) == SEMICOLON));
        let (kind, next) = match self.name(start) {
            SEMICOLON | ATTRIBUTE => (StmtKind::Empty, self.attributes(start, &mut Vec::new())?),
            BREAK => (StmtKind::Break, start + 1),
            CONTINUE => (StmtKind::Continue, start + 1),
            RETURN => (StmtKind::Return(self.optional_expression(start + 1..end)?), end),
            GOTO if self.name(start + 1) == STAR => {
                (StmtKind::ComputedGoto(self.expression(start + 2..end)?), end)
            }
            GOTO => (StmtKind::Goto(self.ident(start + 1)?), start + 2),
            ASM => self.asm(start).map(|(asm, next)| (StmtKind::Asm(asm.into()), next))?,
            _ if (self.is_unknown_type(start)
                || self.tokens.is_name(start) && self.name(start + 1) == STAR)
                && !self.is_declared(self.name(start)) =>
            {
                return Err(self.unknown_type(start));
            }
            _ => (StmtKind::Expr(self.expression(start..end)?), end),
        };
        self.expect(next, SEMICOLON)?;
        Ok(kind)
    }
}

fn add_else(arms: &mut Vec<(Expr, Stmt)>, otherwise: &mut Option<Box<Stmt>>, next: Stmt) {
    match next.kind {
        StmtKind::If { arms: more, otherwise: last } => {
            arms.extend(more);
            *otherwise = last;
        }
        _ => *otherwise = Some(Box::new(next)),
    }
}
