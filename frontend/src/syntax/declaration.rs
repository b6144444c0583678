//! Reads declarations, function definitions and initialisers (C11 6.7, 6.9).

use super::Result;
use super::cache::Declared;
use super::declarator::Naming;
use super::parser::{Binding, Parser, Span};
use super::split::Mention;
use super::tree::Tree;
use crate::ast::*;
use crate::words::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    File,
    Block,
}

impl Parser<'_> {
    pub fn parse_top_level(&mut self, span: Span) -> Declared {
        self.workspace.needs.clear();
        let external = self.external(span.clone());
        let external = external.unwrap_or_else(|error| External::Broken(self.skip(error, span)));
        Declared {
            ast: Tree::new(external, self.deepest).into(),
            needs: self.workspace.needs[..].into(),
            errors: std::mem::take(&mut self.workspace.errors),
        }
    }

    fn external(&mut self, span: Span) -> Result<External> {
        let start = self.after_extensions(span.start);
        let (external, end) = match self.name(start) {
            STATIC_ASSERT => {
                let assertion = self.static_assert(start)?;
                (
                    External::StaticAssert(assertion),
                    self.expect(self.tokens.after(start + 1), SEMICOLON)?,
                )
            }
            ASM => {
                let (asm, index) = self.asm(start)?;
                (External::Asm(asm), self.expect(index, SEMICOLON)?)
            }
            _ => self.in_scope(|this| this.declaration_or_function(start))?,
        };
        if end != span.end {
            return Err(self.expected(end, "a declaration"));
        }
        Ok(external)
    }

    pub fn after_extensions(&self, mut index: usize) -> usize {
        while self.name(index) == EXTENSION {
            index += 1;
        }
        index
    }

    fn declaration_or_function(&mut self, start: usize) -> Result<(External, usize)> {
        let (specifiers, mut index) = self.specifiers(start)?;
        if index == start
            && !self.tokens.is_name(start)
            && !matches!(self.name(start), STAR | L_PAREN)
        {
            return Err(self.expected(start, "a declaration"));
        }
        let mut first = None;
        if self.name(index) != SEMICOLON {
            let (declarator, next) = self.declared(index, &specifiers, Scope::File)?;
            if self.starts_definition(&declarator, next) {
                let (function, end) = self.function(specifiers, declarator, next)?;
                return Ok((External::Function(function), end));
            }
            (first, index) = (Some(declarator), next);
        }
        let (declaration, end) = self.rest_of_declaration(specifiers, first, index, Scope::File)?;
        Ok((External::Declaration(declaration), end))
    }

    fn starts_definition(&self, declarator: &Declarator, index: usize) -> bool {
        match declarator.derived.last() {
            // `f(a) int a; { ... }`
            Some(Derived::Function(Parameters::Names(names)))
                if !names.is_empty() && self.starts_type(index) =>
            {
                true
            }
            Some(Derived::Function(_)) => self.name(index) == L_BRACE,
            _ => false,
        }
    }

    fn function(
        &mut self,
        specifiers: Specifiers,
        declarator: Declarator,
        mut index: usize,
    ) -> Result<(FunctionDefinition, usize)> {
        // The parameters' scope closed with the declarator, and the body must see them again.
        if let Some(Derived::Function(Parameters::Prototype { parameters, .. })) =
            declarator.derived.last()
        {
            for name in parameters.iter().filter_map(|parameter| parameter.declarator.name) {
                self.bind(name, Binding::Value);
            }
        }
        let mut old_style = Vec::new();
        while self.starts_type(index) {
            let declaration;
            (declaration, index) = self.local_declaration(index)?;
            old_style.push(declaration);
        }
        self.expect(index, L_BRACE)?;
        let body = self.block(index)?;
        Ok((
            FunctionDefinition { specifiers, declarator, old_style, body },
            self.tokens.after(index),
        ))
    }

    /// A declaration in a function, with its `;`.
    pub fn local_declaration(&mut self, start: usize) -> Result<(Declaration, usize)> {
        let (specifiers, mut index) = self.specifiers(start)?;
        let mut first = None;
        if self.name(index) != SEMICOLON {
            let (declarator, next) = self.declared(index, &specifiers, Scope::Block)?;
            if self.starts_definition(&declarator, next) {
                return Err(self.error(
                    self.start + declarator.at.0 as usize,
                    "nested functions are not supported",
                ));
            }
            (first, index) = (Some(declarator), next);
        }
        self.rest_of_declaration(specifiers, first, index, Scope::Block)
    }

    /// Reads a declarator and brings its name into scope.
    fn declared(
        &mut self,
        start: usize,
        specifiers: &Specifiers,
        scope: Scope,
    ) -> Result<(Declarator, usize)> {
        let (declarator, index) = self.declarator(start, Naming::Named)?;
        if let Some(name) = declarator.name {
            let is_function = matches!(declarator.derived.last(), Some(Derived::Function(_)));
            // A name with linkage merges with its other declarations, so pruning must keep those.
            if scope == Scope::File || is_function || specifiers.storage == Some(Storage::Extern) {
                self.need(Mention::Ordinary(name));
            }
            self.bind(
                name,
                if specifiers.storage == Some(Storage::Typedef) {
                    Binding::Typedef
                } else {
                    Binding::Value
                },
            );
        }
        Ok((declarator, index))
    }

    /// From after the first declarator, if there is one, to after the `;`.
    fn rest_of_declaration(
        &mut self,
        specifiers: Specifiers,
        mut next: Option<Declarator>,
        mut index: usize,
        scope: Scope,
    ) -> Result<(Declaration, usize)> {
        let mut declarators = Vec::with_capacity(1);
        while let Some(declarator) = next.take() {
            let mut initializer = None;
            if self.name(index) == ASSIGN {
                let end = self.find(index + 1, COMMA);
                initializer = Some(self.initializer(index + 1..end)?);
                index = end;
            }
            declarators.push(InitDeclarator { declarator, initializer });
            if self.name(index) == COMMA {
                let (declarator, after) = self.declared(index + 1, &specifiers, scope)?;
                (next, index) = (Some(declarator), after);
            }
        }
        Ok((Declaration { specifiers, declarators }, self.expect(index, SEMICOLON)?))
    }

    pub fn static_assert(&mut self, keyword: usize) -> Result<StaticAssert> {
        let span = self.parenthesized(keyword + 1)?;
        let comma = self.find(span.start, COMMA);
        let condition = self.expression(span.start..comma)?;
        let message = if self.name(comma) == COMMA {
            Some(self.plain_string(comma + 1..span.end)?)
        } else {
            self.expect_end(comma, &span).map(|()| None)?
        };
        Ok(StaticAssert { at: self.at(keyword), condition, message })
    }

    fn initializer(&mut self, span: Span) -> Result<Initializer> {
        if self.name(span.start) != L_BRACE {
            return self.expression(span).map(Initializer::Expr);
        }
        let list = self.initializer_list(span.start)?;
        self.expect_end(self.tokens.after(span.start), &span)?;
        Ok(Initializer::List(list))
    }

    pub fn initializer_list(&mut self, brace: usize) -> Result<InitializerList> {
        let items =
            self.nested(brace, |this| this.list(this.braced_list(brace), Self::initializer_item))?;
        Ok(InitializerList { at: self.at(brace), items })
    }

    /// GNU C also has `member: value` and `[index] value`.
    fn initializer_item(&mut self, span: Span) -> Result<InitializerItem> {
        let mut designators = Vec::new();
        let mut index = span.start;
        if self.name(index + 1) == COLON && self.tokens.is_name(index) {
            designators.push(Designator::Member(self.ident(index)?));
            index += 2;
        } else {
            index = self.designators(index, &mut designators)?;
            match designators[..] {
                [] => {}
                [Designator::Index(_) | Designator::Range(..)] if self.name(index) != ASSIGN => {}
                _ => index = self.expect(index, ASSIGN)?,
            }
        }
        Ok(InitializerItem { designators, value: self.initializer(index..span.end)? })
    }

    pub fn designators(
        &mut self,
        mut index: usize,
        designators: &mut Vec<Designator>,
    ) -> Result<usize> {
        loop {
            match self.name(index) {
                DOT => {
                    index += 1;
                    designators.push(Designator::Member(self.ident(index)?));
                }
                L_BRACKET => designators.push(match self.range(self.inside(index))? {
                    (first, Some(last)) => Designator::Range(first, last),
                    (only, None) => Designator::Index(only),
                }),
                _ => return Ok(index),
            }
            index = self.tokens.after(index);
        }
    }

    /// `first`, or `first ... last`.
    pub fn range(&mut self, span: Span) -> Result<(Expr, Option<Expr>)> {
        let mut dots = span.start;
        while dots < span.end && self.name(dots) != ELLIPSIS {
            dots = self.tokens.after(dots);
        }
        let first = self.expression(span.start..dots)?;
        Ok((first, if dots < span.end { Some(self.expression(dots + 1..span.end)?) } else { None }))
    }
}
