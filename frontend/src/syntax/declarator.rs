//! Reads declarators, parameters and type names (C11 6.7.6, 6.7.7).

use lang_c::ast as c;

use super::Result;
use super::parser::{Binding, Parser, Span};
use super::shapes::{Element, Grammar, Outline, Piece};
use crate::ast::*;
use crate::words::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Named,
    Abstract,
    /// As for a parameter.
    Either,
}

impl Parser<'_> {
    pub fn declarator(&mut self, start: usize, naming: Naming) -> Result<(Declarator, usize)> {
        let mut declarator = Declarator {
            at: At(0),
            name: None,
            derived: Vec::new(),
            attributes: Vec::new(),
            asm_label: None,
        };
        // Attributes, qualifiers and the insides of brackets are left out of the shape:
        //
        //     *const (*table[4])(int, char)    =>    * ( * x [x] ) (int)
        let mut piece = Piece::default();
        let index = self.declarator_prefix(start, naming, &mut piece, &mut declarator)?;
        let is_named = naming != Naming::Abstract && self.tokens.is_name(index);
        if naming == Naming::Named && !is_named {
            return Err(self.expected(index, "a name"));
        }
        declarator.at = self.at(index);
        declarator.name = is_named.then(|| self.name(index));
        // An abstract declarator is given a name, so that lang-c has one grammar for both.
        piece.push(Element::Operand, index);
        let end =
            self.declarator_suffix(index + usize::from(is_named), &mut piece, &mut declarator)?;
        if piece.elements.len() > 1 {
            piece.finish(end);
            let fault = |this: &Self, element| this.expected(piece.start_of(element), "`)`");
            let tree = self.tree(Grammar::Declarator, &piece, fault)?;
            let Outline::Declarator(tree) = &*tree else { return Err(self.misparsed(start)) };
            self.derive(tree, &mut piece, &mut declarator.derived)?;
        }
        Ok((declarator, end))
    }

    fn declarator_prefix(
        &mut self,
        start: usize,
        naming: Naming,
        piece: &mut Piece,
        out: &mut Declarator,
    ) -> Result<usize> {
        let mut index = start;
        loop {
            match self.name(index) {
                ATTRIBUTE => {
                    index = self.attributes(index, &mut out.attributes)?;
                    continue;
                }
                STAR => piece.push(Element::Pointer, index),
                // Where the name is optional, `(` may open parameters: `int (T)` against `int
                // (*p)`.
                L_PAREN if naming == Naming::Named || !self.opens_parameters(index) => {
                    piece.push(Element::Open, index)
                }
                word if word.is_qualifier() && piece.elements.last() == Some(&Element::Pointer) => {
                }
                _ => return Ok(index),
            }
            index += 1;
        }
    }

    fn opens_parameters(&self, open: usize) -> bool {
        let first = self.tokens.after_attributes(open + 1);
        self.name(first) == R_PAREN || self.starts_type(first)
    }

    fn declarator_suffix(
        &mut self,
        mut index: usize,
        piece: &mut Piece,
        out: &mut Declarator,
    ) -> Result<usize> {
        let mut open = piece.elements.iter().filter(|&&element| element == Element::Open).count();
        loop {
            match self.name(index) {
                ATTRIBUTE => {
                    index = self.attributes(index, &mut out.attributes)?;
                    continue;
                }
                ASM if out.name.is_some() && out.asm_label.is_none() => {
                    index += 1;
                    out.asm_label = Some(self.plain_string(self.parenthesized(index)?)?);
                }
                L_PAREN => piece.push(Element::Type, index),
                L_BRACKET => piece.push(Element::Subscript, index),
                R_PAREN if open > 0 => {
                    open -= 1;
                    piece.push(Element::Close, index);
                }
                _ => return Ok(index),
            }
            index = self.tokens.after(index);
        }
    }

    /// lang-c lists a level's pointers and then its suffixes as written, but the last suffix
    /// applies first.
    fn derive(
        &mut self,
        tree: &c::Declarator,
        piece: &mut Piece,
        derived: &mut Vec<Derived>,
    ) -> Result<()> {
        if derived.len() + tree.derived.len() > crate::limits::BRACKETS {
            let message =
                format!("the declarator is over the nesting limit of {}", crate::limits::BRACKETS);
            return Err(self.error(piece.next_start(), message));
        }
        derived.reserve_exact(tree.derived.len());
        let pointers = tree
            .derived
            .iter()
            .filter(|step| matches!(step.node, c::DerivedDeclarator::Pointer(_)))
            .count();
        for _ in 0..pointers {
            derived.push(Derived::Pointer(self.qualifiers(piece.take() + 1).0));
        }
        // What is in parentheses applies last: `(*p)[3]` makes an array, then a pointer to it. The
        // `take` passes the name or the `(`.
        let mut inner = Vec::new();
        piece.take();
        if let c::DeclaratorKind::Declarator(nested) = &tree.kind.node {
            self.derive(&nested.node, piece, &mut inner)?;
            piece.take();
        }
        let first_suffix = derived.len();
        for step in &tree.derived[pointers..] {
            let open = piece.take();
            derived.push(self.nested(open, |this| match step.node {
                c::DerivedDeclarator::Array(_) => this.array(this.inside(open)),
                _ => {
                    this.in_scope(|this| this.parameters(this.inside(open))).map(Derived::Function)
                }
            })?);
        }
        derived[first_suffix..].reverse();
        derived.append(&mut inner);
        Ok(())
    }

    /// Those after a `*` or a `[`.
    fn qualifiers(&self, mut index: usize) -> (Qualifiers, usize) {
        let mut qualifiers = Qualifiers::default();
        loop {
            index = self.tokens.after_attributes(index);
            match self.name(index) {
                STATIC => {}
                word if word.is_qualifier() => qualifiers.add(word),
                _ => return (qualifiers, index),
            }
            index += 1;
        }
    }

    fn array(&mut self, span: Span) -> Result<Derived> {
        let (qualifiers, index) = self.qualifiers(span.start);
        let has_length = index < span.end && !(index + 1 == span.end && self.name(index) == STAR);
        let length = if has_length { Some(self.expression(index..span.end)?.into()) } else { None };
        Ok(Derived::Array { length, qualifiers })
    }

    fn parameters(&mut self, span: Span) -> Result<Parameters> {
        // `f(a, b)` lists the names of an old-style definition, unless `a` is a type.
        let is_name_alone =
            !self.starts_type(span.start) && matches!(self.name(span.start + 1), COMMA | R_PAREN);
        if span.is_empty() || is_name_alone && self.tokens.is_name(span.start) {
            let name = |this: &mut Self, part: Span| match part.len() {
                0 | 1 => this.ident(part.start),
                _ => Err(this.unknown_type(span.start)),
            };
            return self.list(span.clone(), name).map(Parameters::Names);
        }
        if span.len() == 1 && self.name(span.start) == ELLIPSIS {
            return Ok(Parameters::Prototype { parameters: Vec::new(), variadic: true });
        }
        let variadic = span.len() > 2
            && self.name(span.end - 1) == ELLIPSIS
            && self.name(span.end - 2) == COMMA;
        let mut parameters =
            self.list(span.start..span.end - 2 * usize::from(variadic), Self::parameter)?;
        if span.len() == 1 && self.name(span.start) == VOID {
            parameters.clear();
        }
        Ok(Parameters::Prototype { parameters, variadic })
    }

    fn parameter(&mut self, span: Span) -> Result<Parameter> {
        let (specifiers, index) = self.required_specifiers(span.start)?;
        let (declarator, index) = self.declarator(index, Naming::Either)?;
        self.expect_end(index, &span)?;
        if let Some(name) = declarator.name {
            self.bind(name, Binding::Value);
        }
        Ok(Parameter { specifiers, declarator })
    }

    pub fn type_name(&mut self, span: Span) -> Result<TypeName> {
        let (specifiers, index) = self.required_specifiers(span.start)?;
        if specifiers.storage.is_some() {
            return Err(self.error(span.start, "a type name cannot have a storage class"));
        }
        let (declarator, index) = self.declarator(index, Naming::Abstract)?;
        self.expect_end(index, &span)?;
        Ok(TypeName { specifiers, declarator })
    }

    pub fn type_or_expression(&mut self, span: Span) -> Result<TypeOrExpr> {
        if self.starts_type(span.start) {
            self.type_name(span).map(TypeOrExpr::Type)
        } else {
            self.expression(span).map(TypeOrExpr::Expr)
        }
    }
}
