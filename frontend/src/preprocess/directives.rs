//! Carries out directives. `SourceFile` has already matched the branches of each conditional.

use kjit_midend::checks::Checks;

use super::expand::end_at;
use super::file::{Directive, DirectiveKind, SourceFile, Test};
use super::include::{Frame, Role};
use super::macros::Meaning;
use super::source_map::LineMark;
use super::substitute::spell;
use super::{Preprocessor, Result};
use crate::literal;
use crate::names::Name;
use crate::token::{Kind, Origin, Token};
use crate::warning::Warning;
use crate::words::*;

impl<'a> Preprocessor<'a> {
    /// `slot` has just been taken from the current file.
    pub(super) fn run_directive(&mut self, slot: Token) -> Result<()> {
        let file = self.frame().source;
        let directive = file.directive(slot);
        let origin = self.located(slot).origin();
        match directive.kind {
            DirectiveKind::Define => {
                self.define(directive, slot.number(), origin)?;
                self.define_run(slot.number() + 1);
            }
            DirectiveKind::Undef => {
                let name = self.macro_name(directive, origin)?;
                self.state.macros.set(name, Meaning::Undefined);
            }
            DirectiveKind::Include { next, .. } if directive.name == END => {
                let operands = self.expanded_operands(directive, origin)?;
                let (path, angled) = self.header_name(&operands, origin)?;
                self.include(path, angled, next, origin)?;
            }
            DirectiveKind::Include { angled, next } => {
                self.include(directive.name, angled, next, origin)?
            }
            DirectiveKind::If(_) => self.choose_branch(file, slot)?,
            DirectiveKind::Elif(_) | DirectiveKind::Else => self.skip_branches(file, directive),
            DirectiveKind::Endif | DirectiveKind::Ignored => {}
            DirectiveKind::Line => self.mark_line(directive, origin)?,
            DirectiveKind::Error => {
                return Err(self.error(origin, format!("#error {}", self.message(directive))));
            }
            DirectiveKind::Warning => self.warn(
                Warning::Directive,
                origin,
                format!("#warning {}", self.message(directive)),
            ),
            DirectiveKind::Pragma => self.pragma(self.operands(directive), origin)?,
            DirectiveKind::Unknown => {
                return Err(self.error(
                    origin,
                    format!("unknown directive `#{}`", self.names.text(directive.name)),
                ));
            }
        }
        Ok(())
    }

    fn operands(&self, directive: &'a Directive) -> &'a [Token] {
        &self.frame().source.operands(directive, self.names).body
    }

    fn message(&self, directive: &'a Directive) -> String {
        spell(self.operands(directive), self.names)
    }

    fn macro_name(&self, directive: &Directive, origin: Origin) -> Result<Name> {
        match directive.name {
            END => Err(self.error(origin, "expected the name of a macro")),
            name => Ok(name),
        }
    }

    /// A header's macro is not even lexed until it is used.
    fn define(&mut self, directive: &'a Directive, index: u32, origin: Origin) -> Result<()> {
        let name = self.macro_name(directive, origin)?;
        if self.frame().role != Role::Library {
            self.check_definition(directive, origin)?;
        }
        let meaning = Meaning::Written { file: self.frame().file, directive: index };
        self.state.macros.set(name, meaning);
        if self.unit.options.checks != Checks::NONE {
            self.wrap(directive, meaning);
        }
        Ok(())
    }

    /// Most of a library's directives are `#define`s in a row, which need nothing but noting.
    fn define_run(&mut self, first: u32) {
        let &Frame { file, source, role, .. } = self.frame();
        // kjit's own text may define wrappers.
        if role != Role::Library
            || source.path.is_none() && self.unit.options.checks != Checks::NONE
        {
            return;
        }
        for (index, directive) in (first..).zip(&source.directives[first as usize..]) {
            let is_next = self.input.first().is_some_and(|token| token.kind() == Kind::Slot);
            let is_plain = directive.kind == DirectiveKind::Define
                && directive.name != END
                && !self.state.macros.wrappers.contains_key(&directive.name);
            if !is_next || !is_plain {
                return;
            }
            self.state.macros.set(directive.name, Meaning::Written { file, directive: index });
            self.input = &self.input[1..];
        }
    }

    /// A predefined `__kjit_wrap_X` takes the place of `X` when one of the kernel's
    /// headers defines that. The header's own definition is then `__kjit_real_X`.
    fn wrap(&mut self, directive: &'a Directive, meaning: Meaning) {
        let (name, source) = (directive.name, self.frame().source);
        let Some(&wrapper) = self.state.macros.wrappers.get(&name) else {
            if source.path.is_none()
                && let Some(wrapped) = self.names.text(name).strip_prefix("__kjit_wrap_")
            {
                self.state.macros.wrappers.insert(self.names.intern(wrapped), meaning);
                self.drop_recording();
            }
            return;
        };
        self.drop_recording();
        const OF_THE_KERNEL: [&str; 2] = ["include/linux", "include/asm"];
        let parameters = self.unit.written_macro(wrapper).map(|(.., it)| it.parameters);
        let folder = source.path.as_deref().and_then(std::path::Path::parent);
        let is_built_in = folder.is_none() && self.frame().role == Role::Library;
        if (is_built_in
            || folder.is_some_and(|folder| OF_THE_KERNEL.iter().any(|it| folder.ends_with(it))))
            && parameters == Some(source.operands(directive, self.names).parameters)
        {
            let real = self.names.intern(&format!("__kjit_real_{}", self.names.text(name)));
            self.state.macros.set(real, meaning);
            self.state.macros.set(name, wrapper);
        }
    }

    fn check_definition(&mut self, directive: &'a Directive, origin: Origin) -> Result<()> {
        let definition = self.frame().source.operands(directive, self.names);
        if let Some(fault) = definition
            .fault
            .or((directive.name == DEFINED).then_some("`defined` cannot be a macro"))
        {
            return Err(self.error(origin, fault));
        }
        // The built-in headers spell their macros in their own way, so a difference from them means
        // little.
        if let Some((file, _, old)) =
            self.unit.written_macro(self.state.macros.meaning(directive.name))
            && !file.shown.starts_with('<')
            && !old.is_same_as(definition)
        {
            self.warn(
                Warning::Other,
                origin,
                format!("the macro `{}` is redefined", self.names.text(directive.name)),
            );
        }
        Ok(())
    }

    fn choose_branch(&mut self, file: &'a SourceFile, mut slot: Token) -> Result<()> {
        loop {
            let branch = file.directive(slot);
            let origin = self.located(slot).origin();
            let (DirectiveKind::If(test) | DirectiveKind::Elif(test)) = branch.kind else {
                return Ok(());
            };
            let holds = match test {
                Test::Expression => {
                    let condition = self.expanded_operands(branch, origin)?;
                    // A character's value depends on the target.
                    if condition.iter().any(|token| token.kind() == Kind::Quoted) {
                        self.drop_recording();
                    }
                    self.evaluate(&condition, origin)?
                }
                _ => {
                    self.state.macros.find(self.macro_name(branch, origin)?).is_some()
                        == (test == Test::Defined)
                }
            };
            if holds {
                return Ok(());
            }
            slot = self.jump_to_next_branch(file, branch);
        }
    }

    fn skip_branches(&mut self, file: &'a SourceFile, mut branch: &'a Directive) {
        while branch.kind != DirectiveKind::Endif {
            branch = file.directive(self.jump_to_next_branch(file, branch));
        }
    }

    fn jump_to_next_branch(&mut self, file: &'a SourceFile, branch: &Directive) -> Token {
        self.input = &file.tokens[branch.next_branch as usize + 1..];
        file.tokens[branch.next_branch as usize]
    }

    /// The rest of a directive's line, with macros expanded and `defined` answered.
    fn expanded_operands(
        &mut self,
        directive: &'a Directive,
        origin: Origin,
    ) -> Result<Vec<Token>> {
        self.pending.push(end_at(origin));
        let operands = self.operands(directive);
        for &token in operands.iter().rev() {
            self.pending.push(self.located(token));
        }
        if let (0, Some(&first)) = (self.depth, operands.first()) {
            self.outermost = (self.located(first), self.state.tokens_made);
        }
        self.charge(operands.len())?;
        self.nested(origin, |this| {
            let mut tokens = Vec::with_capacity(operands.len());
            loop {
                let token = this.next_expanded()?;
                tokens.push(match token.name() {
                    END => return Ok(tokens),
                    DEFINED => this.answer_defined(token.origin())?,
                    _ => token,
                });
            }
        })
    }

    fn answer_defined(&mut self, origin: Origin) -> Result<Token> {
        let parenthesized = self.take_open_paren();
        let name = self.next_unexpanded()?;
        if !name.is_identifier() || parenthesized && !self.next_unexpanded()?.is(R_PAREN) {
            return Err(self.error(origin, "`defined` needs the name of a macro"));
        }
        Ok(Token::new(
            Kind::Number,
            if self.state.macros.find(name.name()).is_some() { ONE } else { ZERO },
            origin,
        ))
    }

    /// `#line 12 "name"`, or gcc's own `# 12 "name" flags`.
    fn mark_line(&mut self, directive: &'a Directive, origin: Origin) -> Result<()> {
        self.drop_recording();
        let operands = self.expanded_operands(directive, origin)?;
        let line = operands.first().and_then(|&number| self.text(number).parse().ok());
        let line = line.ok_or_else(|| self.error(origin, "`#line` needs a line number"))?;
        let file = match operands.get(1) {
            Some(&name) => self
                .string_content(name)
                .ok_or_else(|| self.error(origin, "expected a file name"))?
                .into(),
            None => self.source_map().file_and_line(origin).0.clone(),
        };
        let origin =
            self.operands(directive).last().map_or(origin, |&last| self.located(last).origin());
        self.state.line_marks.insert(origin.0, LineMark { origin, line, file });
        Ok(())
    }

    pub(super) fn string_content(&self, token: Token) -> Option<String> {
        let quoted = self.names.bytes(token.name());
        if token.kind() != Kind::Quoted || !quoted.starts_with(b"\"") {
            return None;
        }
        let string = literal::string([quoted].into_iter(), &self.unit.options).ok()?;
        Some(String::from_utf8_lossy(&string.bytes).into_owned())
    }
}
