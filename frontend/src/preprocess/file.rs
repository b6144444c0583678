//! A file, lexed once for every translation unit that includes it.
//!
//! Nothing here depends on which macros are defined. Most of a kernel header is `#define`s that a
//! file never uses, so the operands of a directive are lexed only when they are first needed.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::lexer::Lexer;
use super::macros::Macro;
use super::text::Text;
use crate::names::{Name, Names};
use crate::token::{Kind, Origin, Token};
use crate::words::{BANG, DEFINED, END, HASH, L_PAREN, R_PAREN};

pub struct SourceFile {
    /// Where it is on disk.
    pub path: Option<Arc<Path>>,
    pub text: Text,
    /// A `Slot` stands for each directive. Origins are offsets in `text`.
    pub tokens: Box<[Token]>,
    pub directives: Box<[Directive]>,
    /// A macro that, once defined, makes including the file pointless.
    pub guard: Option<Name>,
    /// A fault that no choice of macros avoids.
    pub fault: Option<(Origin, &'static str)>,
}

pub struct Directive {
    pub kind: DirectiveKind,
    /// The macro or header that it names, or `END`.
    pub name: Name,
    /// Where its operands start, after a macro's name.
    pub offset: u32,
    /// For a branch of a conditional, the token that stands for the next branch or the `#endif`.
    pub next_branch: u32,
    operands: OnceLock<Arc<Macro>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DirectiveKind {
    Define,
    Undef,
    /// `next` is `#include_next`. A header that a macro names has `END` for its name.
    Include {
        angled: bool,
        next: bool,
    },
    If(Test),
    Elif(Test),
    Else,
    Endif,
    Line,
    Error,
    Warning,
    Pragma,
    Ignored,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Expression,
    Defined,
    Undefined,
}

impl SourceFile {
    pub fn new(path: Option<PathBuf>, text: Text, names: &Names) -> SourceFile {
        let mut scanner = Scanner {
            lexer: Lexer::new(text.bytes(), 0, names),
            names,
            tokens: Vec::with_capacity(text.bytes().len() / 8),
            directives: Vec::new(),
            open_branches: Vec::new(),
            fault: None,
        };
        scanner.scan();
        let Scanner { tokens, directives, fault, .. } = scanner;
        let mut file = SourceFile {
            path: path.map(Arc::from),
            text,
            tokens: tokens.into(),
            directives: directives.into(),
            guard: None,
            fault,
        };
        file.guard = file.find_guard(names);
        file
    }

    /// The macro that a `#define` defines. For another directive, the rest of its line is the body.
    #[inline]
    pub fn operands<'a>(&self, directive: &'a Directive, names: &Names) -> &'a Arc<Macro> {
        directive.operands.get_or_init(|| {
            let mut lexer = Lexer::new(self.text.bytes(), directive.offset as usize, names);
            let line: Vec<Token> = std::iter::from_fn(|| lexer.next_on_line()).collect();
            Arc::new(if directive.kind == DirectiveKind::Define {
                Macro::parse(line)
            } else {
                Macro::plain(line)
            })
        })
    }

    pub fn directive(&self, slot: Token) -> &Directive {
        &self.directives[slot.number() as usize]
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.text.bytes().len() + size_of_val(&*self.tokens) + 2 * size_of_val(&*self.directives)
    }

    fn find_guard(&self, names: &Names) -> Option<Name> {
        let first =
            self.directive(*self.tokens.first().filter(|token| token.kind() == Kind::Slot)?);
        if self.fault.is_some() || first.next_branch as usize != self.tokens.len() - 1 {
            return None;
        }
        match first.kind {
            DirectiveKind::If(Test::Undefined) => Some(first.name),
            DirectiveKind::If(Test::Expression) => {
                let condition: Vec<Name> =
                    self.operands(first, names).body.iter().map(|token| token.name()).collect();
                match condition[..] {
                    [BANG, DEFINED, name] | [BANG, DEFINED, L_PAREN, name, R_PAREN] => Some(name),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    names: &'a Names,
    tokens: Vec<Token>,
    directives: Vec<Directive>,
    /// The latest branch of each conditional that has not ended.
    open_branches: Vec<Token>,
    fault: Option<(Origin, &'static str)>,
}

impl Scanner<'_> {
    fn scan(&mut self) {
        if self.lexer.rest().starts_with(b"#!") {
            self.lexer.offset = memchr::memchr(b'\n', self.lexer.rest()).unwrap_or(0);
        }
        while !self.lexer.rest().is_empty() {
            match self.lexer.next_on_line() {
                Some(hash) if hash.is(HASH) => self.scan_directive(hash.origin()),
                Some(first) => {
                    self.tokens.push(first.spaced(true));
                    while let Some(token) = self.lexer.next_on_line() {
                        self.tokens.push(token);
                    }
                }
                None => {}
            }
            self.lexer.offset += 1;
        }
        if let Some(start) = self.lexer.unterminated_comment {
            self.fault = Some((Origin(start as u32), "unterminated comment"));
        } else if let Some(branch) = self.open_branches.last() {
            self.fault.get_or_insert((
                branch.origin(),
                "unterminated conditional: no `#endif` matches this directive",
            ));
        }
    }

    fn scan_directive(&mut self, origin: Origin) {
        use DirectiveKind::*;
        self.lexer.skip_blanks();
        let start = self.lexer.offset;
        let word = self.lexer.word();
        let (kind, name) = match word {
            b"define" => (Define, self.macro_name()),
            b"undef" => (Undef, self.macro_name()),
            b"include" => self.header_name(false),
            b"include_next" => self.header_name(true),
            b"if" => (If(Test::Expression), END),
            b"ifdef" => (If(Test::Defined), self.macro_name()),
            b"ifndef" => (If(Test::Undefined), self.macro_name()),
            b"elif" => (Elif(Test::Expression), END),
            b"elifdef" => (Elif(Test::Defined), self.macro_name()),
            b"elifndef" => (Elif(Test::Undefined), self.macro_name()),
            b"else" => (Else, END),
            b"endif" => (Endif, END),
            b"line" => (Line, END),
            b"error" => (Error, END),
            b"warning" => (Warning, END),
            b"pragma" => (Pragma, END),
            b"ident" | b"sccs" => (Ignored, END),
            b"" if self.lexer.rest().starts_with(b"\n") => (Ignored, END),
            [b'0'..=b'9', ..] => {
                self.lexer.offset = start;
                (Line, END)
            }
            _ => (Unknown, self.names.intern_bytes(word)),
        };
        let slot = Token::numbered(Kind::Slot, self.directives.len() as u32, origin);
        let offset = self.lexer.offset as u32;
        self.directives.push(Directive {
            kind,
            name,
            offset,
            next_branch: 0,
            operands: OnceLock::new(),
        });
        self.link_branches(kind, slot);
        self.tokens.push(slot);
        self.lexer.skip_line();
    }

    fn link_branches(&mut self, kind: DirectiveKind, slot: Token) {
        use DirectiveKind::*;
        if matches!(kind, Elif(_) | Else | Endif) {
            let previous = self
                .open_branches
                .pop()
                .map(|branch| &mut self.directives[branch.number() as usize]);
            match previous {
                Some(previous) if previous.kind != Else || kind == Endif => {
                    previous.next_branch = self.tokens.len() as u32;
                }
                Some(_) => {
                    self.fault.get_or_insert((slot.origin(), "another branch follows `#else`"));
                }
                None => {
                    self.fault.get_or_insert((slot.origin(), "no `#if` matches this directive"));
                }
            }
        }
        if matches!(kind, If(_) | Elif(_) | Else) {
            self.open_branches.push(slot);
        }
    }

    fn macro_name(&mut self) -> Name {
        self.lexer.skip_blanks();
        match self.lexer.word() {
            [b'0'..=b'9', ..] => END,
            word => self.names.intern_bytes(word),
        }
    }

    fn header_name(&mut self, next: bool) -> (DirectiveKind, Name) {
        self.lexer.skip_blanks();
        let rest = self.lexer.rest();
        let angled = rest.starts_with(b"<");
        let closing = if angled { b'>' } else { b'"' };
        let mut name = END;
        if (angled || rest.starts_with(b"\""))
            && let Some(length) = memchr::memchr2(closing, b'\n', &rest[1..])
            && length > 0
            && rest[1 + length] == closing
        {
            name = self.names.intern_bytes(&rest[1..=length]);
            self.lexer.offset += length + 2;
        }
        (DirectiveKind::Include { angled, next }, name)
    }
}
