//! Reads the constructs that are a keyword and a list in parentheses: attributes, `asm`, and
//! builtins that take types.

use super::Result;
use super::parser::{Parser, Span};
use super::split::Mention;
use crate::ast::*;
use crate::words::*;

impl Parser<'_> {
    /// Reads any `__attribute__((...))`s at `index`.
    pub fn attributes(
        &mut self,
        mut index: usize,
        attributes: &mut Vec<Attribute>,
    ) -> Result<usize> {
        while self.name(index) == ATTRIBUTE {
            let outer = self.parenthesized(index + 1)?;
            // `Tokens` has left C23's `[[a, b]]` as `__attribute__(a, b,)`.
            let is_standard = self.name(outer.end - 1) == COMMA;
            let inner = if is_standard {
                outer.start..outer.end - 1
            } else {
                self.parenthesized(outer.start)?
            };
            self.expect_end(inner.end + 1, &outer)?;
            self.list(inner, |this, mut span| {
                let is_scoped = span.len() > 3 && this.name(span.start + 1) == COLON;
                let word = this.text(span.start).trim_matches('_');
                // Of those outside `gnu::`, only `noreturn` means anything to the code.
                let matters = !is_standard
                    || matches!((is_scoped, word), (true, "gnu") | (false, "noreturn"));
                span.start += if is_standard && is_scoped { 3 } else { 0 };
                if !span.is_empty() && matters {
                    attributes.push(this.attribute(span)?);
                }
                Ok(())
            })?;
            index = outer.end + 1;
        }
        Ok(index)
    }

    fn attribute(&mut self, span: Span) -> Result<Attribute> {
        if span.is_empty() || !self.tokens.list[span.start].is_identifier() {
            return Err(self.expected(span.start, "the name of an attribute"));
        }
        let names = self.map.names();
        let bare = names
            .bytes(self.name(span.start))
            .strip_prefix(b"__")
            .and_then(|rest| rest.strip_suffix(b"__"));
        let name = bare.map_or(self.name(span.start), |bare| names.intern_bytes(bare));
        let mut arguments = Vec::new();
        if span.len() > 1 {
            let list = self.parenthesized(span.start + 1)?;
            self.expect_end(list.end + 1, &span)?;
            arguments = self.list(list, Self::expression)?;
        }
        if let (ALIAS | WEAKREF, [Expr { kind: ExprKind::String(target), .. }]) =
            (name, &arguments[..])
        {
            self.need(Mention::Ordinary(names.intern_bytes(&target.bytes)));
        }
        Ok(Attribute { at: self.at(span.start), name, arguments })
    }

    /// Reads up to the `;`.
    pub fn asm(&mut self, keyword: usize) -> Result<(Asm, usize)> {
        let mut open = keyword + 1;
        while matches!(self.name(open), VOLATILE | INLINE | GOTO) {
            open += 1;
        }
        let span = self.parenthesized(open)?;
        let mut index = self.find(span.start, COLON);
        let template = self.plain_string(span.start..index)?;
        let is_basic = index == span.end;
        let [outputs, inputs, clobbers, labels] = std::array::from_fn(|_| {
            let start = index + usize::from(self.name(index) == COLON);
            index = self.find(start, COLON);
            start..index
        });
        self.expect_end(index, &span)?;
        let asm = Asm {
            at: self.at(keyword),
            template,
            is_basic,
            is_volatile: (keyword..open).any(|qualifier| self.name(qualifier) == VOLATILE),
            outputs: self.list(outputs, Self::asm_operand)?,
            inputs: self.list(inputs, Self::asm_operand)?,
            clobbers: self.list(clobbers, |this, clobber| this.plain_string(clobber))?,
            labels: self.list(labels, |this, label| this.lone_name(label))?,
        };
        Ok((asm, span.end + 1))
    }

    fn asm_operand(&mut self, span: Span) -> Result<AsmOperand> {
        let (mut name, mut start) = (None, span.start);
        if self.name(start) == L_BRACKET {
            name = Some(self.lone_name(self.inside(start))?.name);
            start = self.tokens.after(start);
        }
        let open = self.after_strings(start);
        let constraint = self.plain_string(start..open)?;
        let value = self.parenthesized(open)?;
        self.expect_end(value.end + 1, &span)?;
        Ok(AsmOperand { name, constraint, value: self.expression(value)? })
    }

    pub fn lone_name(&self, span: Span) -> Result<Ident> {
        let name = self.ident(span.start)?;
        self.expect_end(span.start + 1, &span).map(|()| name)
    }

    /// `_Generic`, or a builtin that is a keyword. Each has a first operand, a comma and more.
    pub fn builtin(&mut self, keyword: usize) -> Result<ExprKind> {
        let span = self.inside(keyword + 1);
        let comma = self.find(span.start, COMMA);
        let (first, rest) = (span.start..comma, self.expect(comma, COMMA)?..span.end);
        Ok(match self.name(keyword) {
            GENERIC if rest.is_empty() => return Err(self.expected(rest.start, "a type")),
            GENERIC => ExprKind::Generic {
                control: self.expression(first)?.into(),
                associations: self.list(rest, Self::association)?,
            },
            OFFSETOF => {
                let ty = self.type_name(first)?.into();
                let mut designators = vec![Designator::Member(self.ident(rest.start)?)];
                let end = self.designators(rest.start + 1, &mut designators)?;
                self.expect_end(end, &rest)?;
                if designators.iter().any(|designator| matches!(designator, Designator::Range(..)))
                {
                    return Err(self.error(rest.start, "`offsetof` cannot take a range"));
                }
                ExprKind::OffsetOf(ty, designators)
            }
            VA_ARG => ExprKind::VaArg(self.expression(first)?.into(), self.type_name(rest)?.into()),
            CONVERT_VECTOR => ExprKind::ConvertVector(
                self.expression(first)?.into(),
                self.type_name(rest)?.into(),
            ),
            TYPES_COMPATIBLE => ExprKind::TypesCompatible(
                self.type_name(first)?.into(),
                self.type_name(rest)?.into(),
            ),
            _ => ExprKind::HasAttribute(
                self.type_or_expression(first)?.into(),
                self.attribute(rest)?.into(),
            ),
        })
    }

    fn association(&mut self, span: Span) -> Result<GenericAssociation> {
        let is_default = self.name(span.start) == DEFAULT;
        let colon =
            if is_default { span.start + 1 } else { self.find(span.start, COLON).min(span.end) };
        let ty = if is_default { None } else { Some(self.type_name(span.start..colon)?) };
        Ok(GenericAssociation { ty, value: self.expression(self.expect(colon, COLON)?..span.end)? })
    }
}
