//! Guesses which names a C file defines for others, without preprocessing it.
//!
//! A wrong guess costs a compilation and a missed one loses a definition, so it errs towards more.
//!
//!     int sort(void *base) { ... }     sort
//!     u8 table[4], other = 1;          u8 table other
//!     void (*hook)(int);               hook
//!     DEFINE_MUTEX(lock);              DEFINE_MUTEX lock
//!     ... __section("table") ...       "table", and likewise any __start_table
//!     int declared(void);              nothing, nor anything `static` or `extern`

#[derive(Default)]
pub struct Scanned<'a> {
    /// With repeats: what is defined and then exported is there twice.
    pub names: Vec<&'a [u8]>,
    /// What follows each `#include "` that names a `.c` file.
    pub included: Vec<&'a [u8]>,
}

const KEYWORDS: &[&[u8]] =
    &[b"char", b"const", b"int", b"long", b"short", b"unsigned", b"void", b"bool", b"__init"];

/// The declaration at file scope that is being read.
#[derive(Default)]
struct Declaration<'a> {
    names: Vec<&'a [u8]>,
    /// How many words have stood outside parentheses.
    words: usize,
    parentheses: usize,
    is_private: bool,
    /// Whether the words in these parentheses may be what is defined, rather than parameters.
    inside_counts: bool,
    has_parameters: bool,
    in_initialiser: bool,
    after_tag_keyword: bool,
}

pub fn scan(text: &[u8]) -> Scanned<'_> {
    let (mut found, mut current) = (Scanned::default(), Declaration::default());
    let (mut at, mut last) = (0, b';');
    while let Some(&byte) = text.get(at) {
        let start = at;
        at = end_of_token(text, at);
        match byte {
            b'#' => found.included.extend(included_source(&text[start..at])),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => current.word(&text[start..at]),
            b'(' => current.open(text.get(at) == Some(&b'*')),
            b')' => {
                current.parentheses = current.parentheses.saturating_sub(1);
                // A macro needs no semicolon: `DEFINE_OPS(a)`, and the next declaration below it.
                if current.parentheses == 0 && current.words == 1 && text.get(at) == Some(&b'\n') {
                    current.finish(&mut found);
                }
            }
            b'=' if current.parentheses == 0 => current.in_initialiser = true,
            b',' if current.parentheses == 0 => current.in_initialiser = false,
            b'{' => {
                at = end_of_braces(text, at);
                if last == b')' && current.parentheses == 0 && !current.in_initialiser {
                    current.finish(&mut found);
                }
                current.after_tag_keyword = false;
            }
            b';' => {
                current.is_private |= current.has_parameters && !current.in_initialiser;
                current.finish(&mut found);
            }
            _ => {}
        }
        if !byte.is_ascii_whitespace() && !b"/#".contains(&byte) {
            last = byte;
        }
    }
    found.names.extend(of_tables(text).chain(pasted_starts(text)));
    found
}

/// The `atomic_##` of `atomic_##op`.
fn pasted_starts(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memmem::find_iter(text, "_##").map(|at| {
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        &text[at - text[..at].iter().rev().take_while(is_in_word).count()..at + 3]
    })
}

/// The sections that the text names, with their quotes, and the starts of tables.
fn of_tables(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let token = move |at: usize| &text[at..end_of_token(text, at)];
    let after_call = move |at: usize| {
        let rest = text[at + "section".len()..].trim_ascii_start();
        let rest = rest.strip_prefix(b"__").unwrap_or(rest).trim_ascii_start();
        let rest = rest.strip_prefix(b"(")?.trim_ascii_start();
        rest.starts_with(b"\"").then(|| token(text.len() - rest.len()))
    };
    let sections = memchr::memmem::find_iter(text, "section").filter_map(after_call);
    let words = sections.chain(memchr::memmem::find_iter(text, "__start_").map(token));
    words.filter(|word| !word.iter().any(u8::is_ascii_whitespace))
}

impl<'a> Declaration<'a> {
    fn word(&mut self, word: &'a [u8]) {
        let is_tag = std::mem::take(&mut self.after_tag_keyword);
        self.words += usize::from(self.parentheses == 0);
        match word {
            b"static" | b"extern" | b"typedef" => self.is_private = true,
            b"struct" | b"union" | b"enum" => self.after_tag_keyword = true,
            _ if is_tag || self.in_initialiser || KEYWORDS.contains(&word) => {}
            _ if self.parentheses == 0 || self.inside_counts => self.names.push(word),
            _ => {}
        }
    }

    fn open(&mut self, before_star: bool) {
        if self.parentheses == 0 && !self.in_initialiser {
            // No function lacks a result type, so a first word with arguments is a macro. So is
            // one in capitals, and in `int x __aligned(8);` the second of two names.
            let name = self.names.last().copied().unwrap_or_default();
            let is_macro = self.words == 1 || !name.iter().any(u8::is_ascii_lowercase);
            let is_attribute = [&b"__aligned"[..], b"__section", b"__attribute__"].contains(&name);
            let is_pointers = self.inside_counts && self.words > 0 && !is_macro;
            self.has_parameters |= !(is_macro || before_star || is_attribute || is_pointers);
            self.inside_counts = is_macro || before_star;
        }
        self.parentheses += 1;
    }

    fn finish(&mut self, found: &mut Scanned<'a>) {
        let done = std::mem::take(self);
        if !done.is_private {
            found.names.extend(done.names);
        }
    }
}

/// A comment, a literal and a directive are one token each.
fn end_of_token(text: &[u8], start: usize) -> usize {
    let rest = &text[start..];
    let until = |end: u8| {
        let mut at = 1;
        while at < rest.len() && rest[at] != end && rest[at] != b'\n' {
            let escapes = rest[at] == b'\\';
            at += 1 + usize::from(escapes) + usize::from(rest[at..].starts_with(b"\\\r"));
        }
        at + 1
    };
    let length = match rest {
        [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").unwrap_or(rest.len()) + 4,
        [b'/', b'/', ..] | [b'#', ..] => until(b'\n') - 1,
        [quote @ (b'"' | b'\''), ..] => until(*quote),
        _ => rest.iter().take_while(|&&b| b.is_ascii_alphanumeric() || b == b'_').count().max(1),
    };
    text.len().min(start + length)
}

/// The arms of an `#if` may each open a brace that one brace closes, so a `}` in the first column
/// closes them all.
fn end_of_braces(text: &[u8], mut at: usize) -> usize {
    let mut depth = 1;
    while depth > 0 && at < text.len() {
        match text[at] {
            b'{' => depth += 1,
            b'}' if text[at - 1] == b'\n' => depth = 0,
            b'}' => depth -= 1,
            b'/' | b'#' | b'"' | b'\'' => at = end_of_token(text, at) - 1,
            _ => {}
        }
        at += 1;
    }
    at
}

fn included_source(directive: &[u8]) -> Option<&[u8]> {
    let rest = directive[1..].trim_ascii_start().strip_prefix(b"include")?;
    rest.split(|&byte| byte == b'"').nth(1).filter(|name| name.ends_with(b".c"))
}
