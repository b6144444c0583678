//! The macros that have no body: `__LINE__`, `__has_include` and their like.

use super::features::{self, Compiler};
use super::macros::{Dynamic, MacroTable, Meaning};
use super::substitute::push_escaped;
use super::{Preprocessor, Result};
use crate::names::Names;
use crate::token::{Kind, Token};
use crate::words::*;

pub fn define_all(macros: &mut MacroTable, names: &Names) {
    for (name, dynamic) in [
        ("__FILE__", Dynamic::File),
        ("__FILE_NAME__", Dynamic::FileName),
        ("__BASE_FILE__", Dynamic::BaseFile),
        ("__LINE__", Dynamic::Line),
        ("__COUNTER__", Dynamic::Counter),
        ("__INCLUDE_LEVEL__", Dynamic::IncludeLevel),
        ("_Pragma", Dynamic::Pragma),
        ("__has_attribute", Dynamic::HasAttribute),
        ("__has_cpp_attribute", Dynamic::HasAttribute),
        ("__has_c_attribute", Dynamic::HasStandardAttribute),
        ("__has_builtin", Dynamic::HasBuiltin),
        ("__has_include", Dynamic::HasInclude { next: false }),
        ("__has_include_next", Dynamic::HasInclude { next: true }),
    ] {
        macros.set(names.intern(name), Meaning::Dynamic(dynamic));
    }
}

impl Preprocessor<'_> {
    pub(super) fn expand_dynamic(
        &mut self,
        name: Token,
        dynamic: Dynamic,
    ) -> Result<Option<Token>> {
        self.drop_recording();
        let number = match dynamic {
            Dynamic::File => {
                return Ok(Some(self.path(name, self.source_map().file_and_line(name.origin()).0)));
            }
            Dynamic::FileName => {
                let path = self.source_map().file_and_line(name.origin()).0;
                return Ok(Some(self.string(name, path.rsplit('/').next().unwrap_or(path))));
            }
            Dynamic::BaseFile => return Ok(Some(self.path(name, &self.unit.files.get(0).shown))),
            // In an argument it waits for the rescan, since the argument may be dropped or used
            // twice.
            Dynamic::Pragma if self.depth > 0 => return Ok(Some(name)),
            Dynamic::Pragma => {
                let operand = self.operand(name)?;
                return self.pragma_operator(name, &operand).map(|()| None);
            }
            Dynamic::Line => self.source_map().file_and_line(name.origin()).1,
            Dynamic::Counter => {
                self.state.counter += 1;
                self.state.counter - 1
            }
            Dynamic::IncludeLevel => self.frames.len().saturating_sub(1) as u32,
            Dynamic::HasAttribute => features::has_attribute(
                self.compiler(),
                self.unit.options.target,
                self.word_operand(name)?,
            )
            .into(),
            Dynamic::HasStandardAttribute => match self.word_operand(name)?.trim_matches('_') {
                "deprecated" | "fallthrough" | "maybe_unused" => 201904,
                "nodiscard" => 202003,
                _ => 0,
            },
            Dynamic::HasBuiltin => {
                features::has_builtin(self.compiler(), self.word_operand(name)?).into()
            }
            Dynamic::HasInclude { next } => {
                let operand = self.operand(name)?;
                let (path, angled) = self.header_name(&operand, name.origin())?;
                self.find_header(path, angled, next, name.origin())?.is_some().into()
            }
        };
        Ok(Some(
            Token::new(Kind::Number, self.names.intern(&number.to_string()), name.origin())
                .spaced(name.is_spaced()),
        ))
    }

    /// A kernel's `autoconf.h` records the compiler that the tree was configured for, as in
    /// `CONFIG_GCC_VERSION 120200`, and has zero for the other one.
    fn compiler(&self) -> Compiler {
        let major = |name| {
            let version: u32 = self.unit.macro_text(self.state, name)?.parse().ok()?;
            (version != 0).then_some(version / 10000)
        };
        let gcc = || Compiler::Gcc(major("CONFIG_GCC_VERSION").unwrap_or(12));
        major("CONFIG_CLANG_VERSION").map_or_else(gcc, Compiler::Clang)
    }

    fn path(&self, name: Token, path: &str) -> Token {
        let mut maps = self.unit.options.file_prefixes.iter().rev();
        let mapped = maps.find_map(|(old, new)| Some([new, path.strip_prefix(old)?].concat()));
        self.string(name, mapped.as_deref().unwrap_or(path))
    }

    fn string(&self, name: Token, content: &str) -> Token {
        let mut text = vec![b'"'];
        push_escaped(&mut text, content.as_bytes());
        text.push(b'"');
        Token::new(Kind::Quoted, self.names.intern_bytes(&text), name.origin())
            .spaced(name.is_spaced())
    }

    /// What is in the parentheses after `name`. Macros are expanded, unless it is `<a/header.h>`.
    fn operand(&mut self, name: Token) -> Result<Vec<Token>> {
        self.nested(name.origin(), |this| {
            let mut tokens: Vec<Token> = Vec::new();
            if this.next_expanded()?.is(L_PAREN) {
                loop {
                    let angled = tokens.first().is_some_and(|first| first.is(LT));
                    let token =
                        if angled { this.next_unexpanded()? } else { this.next_expanded()? };
                    match token.name() {
                        R_PAREN => return Ok(tokens),
                        END => break,
                        _ => tokens.push(token),
                    }
                }
            }
            Err(this.error(
                name.origin(),
                format!("`{}` needs an operand in parentheses", this.text(name)),
            ))
        })
    }

    /// The last word of the operand, which for an attribute may come after `gnu::`.
    fn word_operand(&mut self, name: Token) -> Result<&str> {
        match self.operand(name)?.last() {
            Some(&word) if word.is_identifier() => Ok(self.text(word)),
            _ => Err(self.error(name.origin(), format!("`{}` needs a name", self.text(name)))),
        }
    }
}
