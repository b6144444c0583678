//! Skims a translation unit for where each top-level declaration ends, what it declares, and
//! whether it must be kept.
//!
//! The skim reports nothing. What it cannot make out becomes a root, so that the parser says what
//! is wrong.

use std::ops::Range;

use super::tokens::Tokens;
use crate::names::{Name, NameMap};
use crate::preprocess::Role;
use crate::token::{Kind, Token};
use crate::words::*;

/// A name at file scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mention {
    Ordinary(Name),
    Tag(Name),
}

/// Why a declaration may need another.
#[derive(Clone, Copy)]
pub enum Need {
    Name(Mention),
    /// The `tag` of `struct tag *`. If it is in the type of a `member`, only code that names the
    /// member can come to need the struct's definition.
    Pointee {
        tag: Name,
        member: Option<Name>,
    },
    /// The name after a `.` or `->`.
    Member(Name),
}

pub struct Entry {
    pub tokens: Range<u32>,
    pub is_root: bool,
}

#[derive(Default)]
pub struct Index {
    /// The top-level declarations, in order.
    pub entries: Vec<Entry>,
    /// For each name, the head of its list in `links`, plus one.
    ordinary: NameMap,
    tags: NameMap,
    /// An entry, and the rest of the list.
    links: Vec<(u32, u32)>,
    /// The first entry that makes the name a typedef, plus one.
    typedefs: NameMap,
    /// The keyword before each tag's first appearance outside a function's body, plus one.
    first_uses: NameMap,
}

impl Index {
    pub fn new(tokens: &Tokens) -> Index {
        let mut index = Index::default();
        let (mut start, mut roles) = (0, tokens.roles());
        while start < tokens.list.len() {
            if tokens.name(start) == SEMICOLON {
                start += 1;
                continue;
            }
            let mut skim = Skim { tokens, index: &mut index, at: start, seen: Seen::default() };
            let is_root = skim.declaration();
            let end = skim.at.min(tokens.list.len());
            let is_root = roles(start).max(roles(end - 1)) != Role::Library || is_root;
            index.entries.push(Entry { tokens: start as u32..end as u32, is_root });
            start = end;
        }
        index
    }

    /// The entries that declare a name, or define a tag.
    pub fn declaring(&self, mention: Mention) -> impl Iterator<Item = usize> {
        let mut link = match mention {
            Mention::Ordinary(name) => self.ordinary.get(name),
            Mention::Tag(name) => self.tags.get(name),
        };
        std::iter::from_fn(move || {
            let entry;
            (entry, link) = self.links[link.checked_sub(1)? as usize];
            Some(entry as usize)
        })
    }

    /// All that `declaring` has an entry for, with repeats.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.ordinary.names().chain(self.tags.names())
    }

    /// The `struct`, `union` or `enum` before the use of a tag that brings it into file scope.
    pub fn first_use(&self, tag: Name) -> Option<usize> {
        (self.first_uses.get(tag) as usize).checked_sub(1)
    }

    pub fn entry_at(&self, token: usize) -> usize {
        self.entries.partition_point(|entry| entry.tokens.end as usize <= token)
    }

    #[inline]
    pub fn is_typedef_before(&self, name: Name, entry: usize) -> bool {
        (1..=entry).contains(&(self.typedefs.get(name) as usize))
    }

    /// Notes that the entry being skimmed declares a name.
    fn add(&mut self, mention: Mention) {
        let link = self.links.len() as u32 + 1;
        let rest = match mention {
            Mention::Ordinary(name) => self.ordinary.replace(name, link),
            Mention::Tag(name) => self.tags.replace(name, link),
        };
        self.links.push((self.entries.len() as u32, rest));
    }
}

#[derive(Default)]
struct Seen {
    is_typedef: bool,
    is_static: bool,
    is_extern: bool,
    defines_object: bool,
    defines_function: bool,
    is_malformed: bool,
    gnu_inline: bool,
    section: bool,
    /// `used`, `constructor` or `destructor`.
    used: bool,
    alias: bool,
}

struct Skim<'a> {
    tokens: &'a Tokens,
    index: &'a mut Index,
    at: usize,
    seen: Seen,
}

impl Skim<'_> {
    fn peek(&self) -> Name {
        self.tokens.name(self.at)
    }

    fn advance(&mut self) {
        self.at = self.tokens.after(self.at);
    }

    fn is_typedef(&self, at: usize) -> bool {
        self.tokens.is_name(at) && self.index.typedefs.get(self.tokens.name(at)) != 0
    }

    /// Passes one declaration, and says whether it is a root.
    fn declaration(&mut self) -> bool {
        let start = self.at;
        if let Some(name) = self.pass_deferred_function() {
            self.declare(self.tokens.name(name));
            self.index_tags(start + 1..name);
            return false;
        }
        self.specifiers();
        if let keyword @ (STATIC_ASSERT | ASM) = self.peek() {
            self.skip_until(&[SEMICOLON]);
            self.at += 1;
            return keyword == ASM;
        }
        let body = self.declarators();
        self.index_tags(start..body.unwrap_or(self.at).min(self.tokens.list.len()));
        let seen = &self.seen;
        // A root is what would put a symbol in gcc's object file. A GNU `extern inline` puts none,
        // and a `static` one only if an attribute keeps it.
        let defines =
            seen.defines_object || seen.defines_function && !(seen.is_extern && seen.gnu_inline);
        let is_kept = !seen.is_static || seen.used || seen.section && seen.defines_object;
        seen.is_malformed || seen.alias || defines && is_kept
    }

    /// Passes a function of which the preprocessor has shown only the name and its result's tag.
    /// Returns where the name is.
    fn pass_deferred_function(&mut self) -> Option<usize> {
        let is_deferred = |token: &Token| token.kind() == Kind::Deferred;
        let (_, rest) =
            self.tokens.list.get(self.at..)?.split_first().filter(|it| is_deferred(it.0))?;
        let name = self.at + rest.iter().position(is_deferred)?;
        self.at = name + 2;
        Some(name)
    }

    fn specifiers(&mut self) {
        let mut has_type = false;
        loop {
            let word = self.peek();
            match word {
                ATTRIBUTE => self.attribute(),
                STRUCT | UNION | ENUM => {
                    self.at = self.tokens.after_attributes(self.at + 1);
                    self.at += usize::from(self.tokens.is_name(self.at));
                    self.at = self.tokens.after_underlying_type(self.at);
                    if self.peek() == L_BRACE {
                        self.advance();
                    }
                }
                TYPEOF | TYPEOF_UNQUAL | ALIGNAS | ATOMIC
                    if self.tokens.name(self.at + 1) == L_PAREN =>
                {
                    has_type |= word == ATOMIC;
                    self.at = self.tokens.after(self.at + 1);
                }
                _ if word.is_specifier() || word == EXTENSION => self.at += 1,
                _ if !has_type && self.is_typedef(self.at) => {
                    (self.at, has_type) = (self.at + 1, true)
                }
                _ => return,
            }
            has_type |= word.is_type_specifier();
            self.seen.is_typedef |= word == TYPEDEF;
            self.seen.is_static |= word == STATIC || word == CONSTEXPR;
            self.seen.is_extern |= word == EXTERN;
        }
    }

    fn attribute(&mut self) {
        let end = self.tokens.after_attributes(self.at).max(self.at + 1);
        for token in &self.tokens.list[self.at..end] {
            match token.name() {
                SECTION | LONG_SECTION => self.seen.section = true,
                ALIAS | LONG_ALIAS => self.seen.alias = true,
                GNU_INLINE | LONG_GNU_INLINE => self.seen.gnu_inline = true,
                name => self.seen.used |= name.is_between(USED, LONG_DESTRUCTOR),
            }
        }
        self.at = end;
    }

    /// Passes the rest of the declaration. For a function's definition, returns where its body
    /// starts.
    fn declarators(&mut self) -> Option<usize> {
        while self.peek() != SEMICOLON {
            let parameters = self.declarator();
            let has_names = parameters
                .is_some_and(|open| self.tokens.is_name(open + 1) && !self.is_typedef(open + 1));
            // The `;`s of `f(a, b) int a; char b; { ... }` do not end the declaration.
            while has_names && (self.peek().is_specifier() || self.is_typedef(self.at)) {
                self.skip_until(&[SEMICOLON]);
                self.at += 1;
                while self.pass_deferred_function().is_some() {}
            }
            if self.peek() == L_BRACE
                || self.tokens.list.get(self.at).is_some_and(|t| t.kind() == Kind::Deferred)
            {
                self.seen.defines_function = true;
                let body = self.at;
                self.advance();
                return Some(body);
            }
            self.seen.defines_object |=
                parameters.is_none() && !self.seen.is_extern && !self.seen.is_typedef;
            if self.peek() == ASSIGN {
                self.seen.defines_object = true;
                self.skip_until(&[COMMA, SEMICOLON]);
            }
            match self.peek() {
                COMMA => self.at += 1,
                SEMICOLON => {}
                _ => {
                    self.seen.is_malformed = true;
                    self.skip_until(&[SEMICOLON]);
                    break;
                }
            }
        }
        self.at += 1;
        None
    }

    /// Passes a declarator and indexes its name. For a function, returns where its parameters
    /// start.
    fn declarator(&mut self) -> Option<usize> {
        // Walk in to the name, then leap out past the outermost `(`. It is a function only if `(`
        // follows the name itself: `f(int)` and `(f)(int)`, but not `(*f)(int)`.
        let mut end_of_parentheses = None;
        loop {
            match self.peek() {
                ATTRIBUTE => self.attribute(),
                word if word == L_PAREN || word == STAR || word.is_qualifier() => {
                    end_of_parentheses = end_of_parentheses
                        .or((word == L_PAREN).then(|| self.tokens.after(self.at)));
                    self.at += 1;
                }
                _ => break,
            }
        }
        let mut parameters = None;
        if self.tokens.is_name(self.at) {
            self.declare(self.peek());
            let is_alone_in_parentheses = self.tokens.name(self.at + 1) == R_PAREN
                && self.tokens.name(self.at.wrapping_sub(1)) == L_PAREN;
            self.at += 1;
            parameters = Some(self.at + usize::from(is_alone_in_parentheses));
        } else {
            self.seen.is_malformed = true;
        }
        self.at = end_of_parentheses.unwrap_or(self.at);
        loop {
            match self.peek() {
                ATTRIBUTE => self.attribute(),
                L_PAREN | L_BRACKET | ASM => self.advance(),
                _ => return parameters.filter(|&open| self.tokens.name(open) == L_PAREN),
            }
        }
    }

    fn declare(&mut self, name: Name) {
        self.index.add(Mention::Ordinary(name));
        if self.seen.is_typedef && self.index.typedefs.get(name) == 0 {
            self.index.typedefs.replace(name, self.index.entries.len() as u32 + 1);
        }
    }

    fn skip_until(&mut self, ends: &[Name]) {
        while self.peek() != END && !ends.contains(&self.peek()) {
            self.advance();
        }
    }

    /// Tags and enumerators have file scope however deep in a declaration they are.
    fn index_tags(&mut self, range: Range<usize>) {
        let tokens = self.tokens;
        for (keyword, token) in range.clone().zip(&tokens.list[range]) {
            if !token.name().is_between(STRUCT, ENUM) {
                continue;
            }
            let mut next = tokens.after_attributes(keyword + 1);
            if tokens.is_name(next) {
                let tag = tokens.name(next);
                next += 1;
                if self.index.first_uses.get(tag) == 0 {
                    self.index.first_uses.replace(tag, keyword as u32 + 1);
                }
                if tokens.name(tokens.after_underlying_type(next)) == L_BRACE {
                    self.index.add(Mention::Tag(tag));
                }
            }
            next = tokens.after_underlying_type(next);
            if token.is(ENUM) && tokens.name(next) == L_BRACE {
                self.index_enumerators(next);
            }
        }
    }

    fn index_enumerators(&mut self, brace: usize) {
        let mut at = brace + 1;
        while self.tokens.name(at) != R_BRACE {
            if (at == brace + 1 || self.tokens.name(at - 1) == COMMA) && self.tokens.is_name(at) {
                self.index.add(Mention::Ordinary(self.tokens.name(at)));
            }
            at = self.tokens.after(at);
        }
    }
}
