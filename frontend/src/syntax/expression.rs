//! Reads expressions (C11 6.5): spells one level as a shape, and converts the tree that lang-c
//! makes of it.

use lang_c::ast as c;
use smallvec::SmallVec;

use super::Result;
use super::parser::{Parser, Span};
use super::shapes::{Element, Grammar, Outline, Piece};
use super::split::Need;
use crate::ast::*;
use crate::error::Error;
use crate::literal::{self, Number};
use crate::names::Name;
use crate::token::Kind;
use crate::words::*;

fn binary_operator(word: Name) -> Option<(BinaryOp, Element)> {
    Some(match word {
        STAR | STAR_ASSIGN => (BinaryOp::Mul, Element::Product),
        SLASH | SLASH_ASSIGN => (BinaryOp::Div, Element::Product),
        PERCENT | PERCENT_ASSIGN => (BinaryOp::Rem, Element::Product),
        PLUS | PLUS_ASSIGN => (BinaryOp::Add, Element::Sum),
        MINUS | MINUS_ASSIGN => (BinaryOp::Sub, Element::Sum),
        SHL | SHL_ASSIGN => (BinaryOp::Shl, Element::Shift),
        SHR | SHR_ASSIGN => (BinaryOp::Shr, Element::Shift),
        LT => (BinaryOp::Lt, Element::Relation),
        GT => (BinaryOp::Gt, Element::Relation),
        LE => (BinaryOp::Le, Element::Relation),
        GE => (BinaryOp::Ge, Element::Relation),
        EQ => (BinaryOp::Eq, Element::Equality),
        NE => (BinaryOp::Ne, Element::Equality),
        AMP | AMP_ASSIGN => (BinaryOp::And, Element::And),
        CARET | CARET_ASSIGN => (BinaryOp::Xor, Element::Xor),
        PIPE | PIPE_ASSIGN => (BinaryOp::Or, Element::Or),
        AMP_AMP => (BinaryOp::LogicalAnd, Element::LogicalAnd),
        PIPE_PIPE => (BinaryOp::LogicalOr, Element::LogicalOr),
        _ => return None,
    })
}

fn prefix_operator(word: Name) -> Option<UnaryOp> {
    Some(match word {
        PLUS => UnaryOp::Plus,
        MINUS => UnaryOp::Minus,
        TILDE => UnaryOp::Complement,
        BANG => UnaryOp::Not,
        AMP => UnaryOp::Address,
        STAR => UnaryOp::Deref,
        PLUS_PLUS => UnaryOp::PreIncrement,
        MINUS_MINUS => UnaryOp::PreDecrement,
        REAL => UnaryOp::Real,
        IMAG => UnaryOp::Imag,
        _ => return None,
    })
}

/// Whether an operator may follow these elements.
fn ends_with_operand(elements: &[Element]) -> bool {
    matches!(
        elements,
        [.., Element::Operand | Element::Suffix | Element::Step]
            | [.., Element::SizeOf, Element::Type]
    )
}

impl Parser<'_> {
    pub fn expression(&mut self, span: Span) -> Result<Expr> {
        // First spell this level, with each bracketed group as one element:
        //
        //     -p->len * (int)(a + b)    =>    ! x / (int) x
        //
        // Whether an operand came last tells `a * b` from `*b`, and a call from a group.
        let mut piece = Piece::default();
        let (mut index, mut after_operand) = (span.start, false);
        while index < span.end {
            let (element, next) = match self.name(index) {
                EXTENSION if !after_operand => {
                    index += 1;
                    continue;
                }
                _ if after_operand => self.element_after_operand(index),
                _ => self.element_before_operand(index),
            };
            // Suffixes bind tightest and in order, so `a.b[1](c)` needs no parser and stays one
            // `x`. After `a++` they must be shown, since they apply to the step.
            if element != Element::Suffix || piece.elements.last() != Some(&Element::Operand) {
                piece.push(element, index);
            }
            after_operand = ends_with_operand(&piece.elements);
            index = next;
        }
        piece.finish(span.end);
        // Most expressions are one operand, which has only one reading.
        if piece.elements[..] == [Element::Operand] {
            return self.nested(span.start, |this| this.whole_operand(&mut piece));
        }
        // `a | b + c` and `a < b * c` group alike, so both become `x - x / x` and share a tree.
        piece.rank_operators();
        let tree = self.tree(Grammar::Expression, &piece, |this, element| {
            this.expression_fault(&piece, element)
        })?;
        let Outline::Expression(tree) = &*tree else { return Err(self.misparsed(span.start)) };
        self.convert(tree, &mut piece)
    }

    fn element_before_operand(&self, index: usize) -> (Element, usize) {
        let after = self.tokens.after(index);
        match self.name(index) {
            // `(a)` is a group, `(T){ ... }` a compound literal, and `(T)` a cast or what `sizeof`
            // measures. Only the scopes can tell, and lang-c is given the answer.
            L_PAREN if !self.starts_type(index + 1) => (Element::Operand, after),
            L_PAREN if self.name(after) == L_BRACE => (Element::Operand, self.tokens.after(after)),
            L_PAREN => (Element::Type, after),
            SIZEOF | ALIGNOF | GNU_ALIGNOF => (Element::SizeOf, after),
            // Before an operand, `&&` can only be the address of a label.
            AMP_AMP if self.tokens.is_name(after) => (Element::Operand, after + 1),
            word if word.is_between(GENERIC, HAS_ATTRIBUTE) && self.name(after) == L_PAREN => {
                (Element::Operand, self.tokens.after(after))
            }
            word if prefix_operator(word).is_some() => (Element::Prefix, after),
            _ if self.is_string(index) => (Element::Operand, self.after_strings(index)),
            _ if self.tokens.is_name(index) => (Element::Operand, after),
            _ if matches!(self.tokens.list[index].kind(), Kind::Number | Kind::Quoted) => {
                (Element::Operand, after)
            }
            _ => (Element::Stray, after),
        }
    }

    fn element_after_operand(&self, index: usize) -> (Element, usize) {
        let element = match self.name(index) {
            DOT | ARROW if self.tokens.is_name(index + 1) => return (Element::Suffix, index + 2),
            QUESTION if self.name(index + 1) == COLON => return (Element::Elvis, index + 2),
            L_PAREN | L_BRACKET => Element::Suffix,
            PLUS_PLUS | MINUS_MINUS => Element::Step,
            QUESTION => Element::Question,
            COLON => Element::Colon,
            COMMA => Element::Comma,
            word if word.is_between(ASSIGN, PIPE_ASSIGN) => Element::Assign,
            word => binary_operator(word).map_or(Element::Stray, |(_, element)| element),
        };
        (element, self.tokens.after(index))
    }

    #[cold]
    fn expression_fault(&self, piece: &Piece, element: usize) -> Error {
        // lang-c says only where it stopped. What came before that says what was missing.
        let (index, before) = (piece.start_of(element), &piece.elements[..element]);
        let count = |wanted| before.iter().filter(|&&element| element == wanted).count();
        match self.name(index) {
            _ if !ends_with_operand(before) => self.expected(index, "an expression"),
            DOT | ARROW => self.expected(index + 1, "the name of a member"),
            word if word.is_between(ASSIGN, PIPE_ASSIGN) => {
                self.error(index, "the left side cannot be assigned to")
            }
            _ if count(Element::Question) > count(Element::Colon) => self.expected(index, "`:`"),
            _ if self.is_misspelled_cast(piece.start_of(element - 1)) => {
                self.unknown_type(piece.start_of(element - 1) + 1)
            }
            _ => self.expected_end(index, piece.start_of(piece.elements.len())),
        }
    }

    /// `(name)` or `(name *...)`, where an operand follows and the name has no declaration.
    fn is_misspelled_cast(&self, open: usize) -> bool {
        let is_declared = || self.is_declared(self.name(open + 1));
        let has_only_stars = || self.inside(open).skip(1).all(|index| self.name(index) == STAR);
        self.name(open) == L_PAREN
            && self.tokens.is_name(open + 1)
            && has_only_stars()
            && !is_declared()
    }

    fn boxed(&mut self, tree: &c::Expression, piece: &mut Piece) -> Result<Box<Expr>> {
        self.convert(tree, piece).map(Box::new)
    }

    fn convert(&mut self, tree: &c::Expression, piece: &mut Piece) -> Result<Expr> {
        // The tree's leaves are all `x`. Walking it in source order meets the elements in their own
        // order, so `take` always gives the real token behind a node.
        self.nested(piece.next_start(), |this| match tree {
            c::Expression::Identifier(_) => this.whole_operand(piece),
            c::Expression::BinaryOperator(binary) => this.binary(&binary.node, piece),
            c::Expression::UnaryOperator(unary) => this.unary(&unary.node, piece),
            c::Expression::Conditional(conditional) => this.conditional(&conditional.node, piece),
            c::Expression::Member(member) => {
                let base = this.boxed(&member.node.expression.node, piece)?;
                this.suffix(base, piece.take())
            }
            c::Expression::Cast(cast) => this.cast(&cast.node, piece),
            c::Expression::SizeOfTy(_) => this.size_of(None, piece),
            c::Expression::SizeOfVal(size_of) => this.size_of(Some(&size_of.node.0.node), piece),
            c::Expression::Comma(trees) => this.comma(trees, piece),
            _ => Err(this.misparsed(piece.next_start())),
        })
    }

    fn whole_operand(&mut self, piece: &mut Piece) -> Result<Expr> {
        let start = piece.take();
        // Find again the suffixes that `expression` folded into this element.
        let (mut suffixes, mut index) =
            (SmallVec::<[usize; 8]>::new(), self.element_before_operand(start).1);
        while index < piece.next_start() {
            suffixes.push(index);
            index = self.element_after_operand(index).1;
        }
        self.with_suffixes(start, &suffixes)
    }

    /// Recurses, so that each suffix counts as the level of the tree that it is.
    fn with_suffixes(&mut self, start: usize, suffixes: &[usize]) -> Result<Expr> {
        let Some((&last, earlier)) = suffixes.split_last() else { return self.operand(start) };
        let base = self.nested(start, |this| this.with_suffixes(start, earlier))?;
        self.suffix(base.into(), last)
    }

    fn suffix(&mut self, base: Box<Expr>, index: usize) -> Result<Expr> {
        let (at, kind) = match self.name(index) {
            L_PAREN => (
                base.at,
                ExprKind::Call {
                    callee: base,
                    arguments: self.list(self.inside(index), Self::expression)?,
                },
            ),
            L_BRACKET => {
                (self.at(index), ExprKind::Index(base, self.expression(self.inside(index))?.into()))
            }
            word => {
                let member = self.name(index + 1);
                self.workspace.needs.push(Need::Member(member));
                (self.at(index + 1), ExprKind::Member { base, member, arrow: word == ARROW })
            }
        };
        Ok(Expr { at, kind })
    }

    fn binary(&mut self, tree: &c::BinaryOperatorExpression, piece: &mut Piece) -> Result<Expr> {
        let left = self.boxed(&tree.lhs.node, piece)?;
        let index = piece.take();
        let kind = match (
            &tree.operator.node,
            binary_operator(self.name(index)).map(|(operator, _)| operator),
        ) {
            // Every assignment was spelled `=`; the real token says whether it is `+=`.
            (c::BinaryOperator::Assign, operator) => {
                ExprKind::Assign(operator, left, self.boxed(&tree.rhs.node, piece)?)
            }
            (_, Some(operator)) => {
                ExprKind::Binary(operator, left, self.boxed(&tree.rhs.node, piece)?)
            }
            (_, None) => return Err(self.misparsed(index)),
        };
        Ok(Expr { at: self.at(index), kind })
    }

    fn unary(&mut self, tree: &c::UnaryOperatorExpression, piece: &mut Piece) -> Result<Expr> {
        let (index, operator, operand);
        // Both postfix steps were spelled `++` and every prefix operator `!`.
        if tree.operator.node == c::UnaryOperator::PostIncrement {
            operand = self.boxed(&tree.operand.node, piece)?;
            index = piece.take();
            operator = if self.name(index) == PLUS_PLUS {
                UnaryOp::PostIncrement
            } else {
                UnaryOp::PostDecrement
            };
        } else {
            index = piece.take();
            operator = prefix_operator(self.name(index)).ok_or_else(|| self.misparsed(index))?;
            operand = self.boxed(&tree.operand.node, piece)?;
        }
        Ok(Expr { at: self.at(index), kind: ExprKind::Unary(operator, operand) })
    }

    fn conditional(&mut self, tree: &c::ConditionalExpression, piece: &mut Piece) -> Result<Expr> {
        let condition = self.boxed(&tree.condition.node, piece)?;
        let question = piece.take();
        let mut then = None;
        // `a ?: b` was spelled `x ?x: x`, and that middle `x` has no element.
        if self.name(question + 1) != COLON {
            then = Some(self.boxed(&tree.then_expression.node, piece)?);
            piece.take();
        }
        let otherwise = self.boxed(&tree.else_expression.node, piece)?;
        Ok(Expr {
            at: self.at(question),
            kind: ExprKind::Conditional { condition, then, otherwise },
        })
    }

    fn cast(&mut self, tree: &c::CastExpression, piece: &mut Piece) -> Result<Expr> {
        let open = piece.take();
        let ty = self.type_name(self.inside(open))?.into();
        Ok(Expr {
            at: self.at(open),
            kind: ExprKind::Cast(ty, self.boxed(&tree.expression.node, piece)?),
        })
    }

    fn size_of(&mut self, value: Option<&c::Expression>, piece: &mut Piece) -> Result<Expr> {
        let keyword = piece.take();
        let operand = Box::new(match value {
            Some(tree) => TypeOrExpr::Expr(self.convert(tree, piece)?),
            None => TypeOrExpr::Type(self.type_name(self.inside(piece.take()))?),
        });
        let kind = match self.name(keyword) {
            SIZEOF => ExprKind::SizeOf(operand),
            word => ExprKind::AlignOf { operand, preferred: word == GNU_ALIGNOF },
        };
        Ok(Expr { at: self.at(keyword), kind })
    }

    fn comma(
        &mut self,
        trees: &[lang_c::span::Node<c::Expression>],
        piece: &mut Piece,
    ) -> Result<Expr> {
        let at = self.at(piece.next_start());
        let mut parts = Vec::with_capacity(trees.len());
        for tree in trees {
            if !parts.is_empty() {
                piece.take();
            }
            parts.push(self.convert(&tree.node, piece)?);
        }
        Ok(Expr { at, kind: ExprKind::Comma(parts) })
    }

    /// What an `Element::Operand` stands for.
    fn operand(&mut self, index: usize) -> Result<Expr> {
        let token = self.tokens.list[index];
        let kind = match token.name() {
            L_PAREN if self.name(index + 1) == L_BRACE => {
                self.expect_end(self.tokens.after(index + 1), &self.inside(index))?;
                ExprKind::Statements(self.block(index + 1)?.into())
            }
            L_PAREN if self.starts_type(index + 1) => {
                let ty = self.type_name(self.inside(index))?.into();
                ExprKind::CompoundLiteral(
                    ty,
                    self.initializer_list(self.tokens.after(index))?.into(),
                )
            }
            // `(foo *)p` with no `foo` would otherwise be reported as a product that lacks an
            // operand.
            L_PAREN if self.is_misspelled_cast(index) && self.name(index + 2) == STAR => {
                return Err(self.unknown_type(index + 1));
            }
            L_PAREN => return self.expression(self.inside(index)),
            AMP_AMP => ExprKind::LabelAddress(self.name(index + 1)),
            word if word.is_keyword() => self.builtin(index)?,
            word if token.is_identifier() => {
                self.use_name(word);
                ExprKind::Name(word)
            }
            _ => self.literal(index)?,
        };
        Ok(Expr { at: self.at(index), kind })
    }

    fn literal(&self, index: usize) -> Result<ExprKind> {
        let decoded = if self.is_string(index) {
            return self.string(index..self.after_strings(index)).map(ExprKind::String);
        } else if self.tokens.list[index].kind() == Kind::Quoted {
            literal::character(self.map.names().bytes(self.name(index)), self.map.options())
                .map(ExprKind::Character)
        } else {
            let real = literal::without_imaginary(self.text(index));
            literal::number(real.as_deref().unwrap_or(self.text(index))).map(|number| {
                let kind = match number {
                    Number::Integer(integer) => ExprKind::Integer(integer),
                    Number::Float(float) => ExprKind::Float(float),
                };
                match real {
                    Some(_) => ExprKind::Unary(
                        UnaryOp::Imaginary,
                        Expr { at: self.at(index), kind }.into(),
                    ),
                    None => kind,
                }
            })
        };
        decoded.map_err(|message| self.error(index, message))
    }

    fn is_string(&self, index: usize) -> bool {
        let quoted = self.tokens.list.get(index).filter(|token| token.kind() == Kind::Quoted);
        quoted.is_some_and(|token| literal::is_string(self.map.names().bytes(token.name())))
    }

    pub fn after_strings(&self, mut index: usize) -> usize {
        while self.is_string(index) {
            index += 1;
        }
        index
    }

    fn string(&self, span: Span) -> Result<StringLiteral> {
        let parts =
            self.tokens.list[span.clone()].iter().map(|token| self.map.names().bytes(token.name()));
        literal::string(parts, self.map.options())
            .map_err(|message| self.error(span.start, message))
    }

    /// A string for the compiler rather than for the program.
    pub fn plain_string(&self, span: Span) -> Result<String> {
        if !self.is_string(span.start) {
            return Err(self.expected(span.start, "a string"));
        }
        self.expect_end(self.after_strings(span.start), &span)?;
        let bytes = self.string(span)?.bytes.into_vec();
        Ok(String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }
}
