//! Preprocessed tokens made ready to parse: one spelling for each keyword, no pragmas, and every
//! bracket matched.

use std::ops::Range;

use super::Result;
use crate::error::Severity;
use crate::limits;
use crate::names::Name;
use crate::options::Standard;
use crate::preprocess::{Output, Packing, Role, SourceMap};
use crate::token::{Kind, Token};
use crate::words::*;

pub struct Tokens {
    pub list: Vec<Token>,
    /// For each token, the index of the next one, or for an opening bracket of the one after its
    /// partner.
    after: Vec<u32>,
    /// Each holds from its index up to the next one's. Every pragma has an entry in `packs`.
    packs: Vec<(usize, Option<u32>)>,
    roles: Vec<(usize, Role)>,
    /// The token after each `#pragma GCC unroll`, and the count.
    unrolls: Vec<(usize, u32)>,
}

impl Tokens {
    /// `pack` is the `#pragma pack` in force at the start.
    pub fn new(output: Output, pack: Option<u32>, map: SourceMap) -> Result<Tokens> {
        let mut tokens = Tokens {
            list: output.tokens,
            after: Vec::new(),
            packs: vec![(0, pack)],
            roles: output.roles,
            unrolls: Vec::new(),
        };
        tokens.take_pragmas(&output.pragmas, pack, map);
        tokens.match_brackets(map)?;
        Ok(tokens)
    }

    fn take_pragmas(&mut self, pragmas: &[usize], pack: Option<u32>, map: SourceMap) {
        let mut packing = Packing::starting_at(pack);
        // Each stretch between two pragmas moves down over the pragmas removed so far.
        for (removed, &index) in pragmas.iter().enumerate() {
            let pragma = self.list[index];
            packing.apply(pragma, map.names());
            self.packs.push((index - removed, packing.current));
            let count = map.names().text(Name(pragma.number())).strip_prefix("GCC unroll ");
            if let Some(count) =
                count.and_then(|count| count.trim_matches(['(', ')', ' ']).parse().ok())
            {
                self.unrolls.push((index - removed, count));
            }
            let next = pragmas.get(removed + 1).copied().unwrap_or(self.list.len());
            self.list.copy_within(index + 1..next, index - removed);
        }
        self.list.truncate(self.list.len() - pragmas.len());
        for (start, _) in &mut self.roles {
            *start -= pragmas.partition_point(|index| index < start);
        }
    }

    fn match_brackets(&mut self, map: SourceMap) -> Result<()> {
        let (gnu, c99) = (map.options().gnu, map.options().standard >= Standard::C99);
        let error = |token: Token, message: String| {
            map.diagnostic(Severity::Error, token.origin(), message)
        };
        self.after = (1..=self.list.len() as u32).collect();
        let (mut previous, mut standard_attributes) = (END, Vec::new());
        let mut open: Vec<(usize, Token)> = Vec::new();
        for (index, token) in self.list.iter_mut().enumerate() {
            let name = token.name();
            if name.is_opening() {
                if open.len() == limits::BRACKETS {
                    return Err(error(
                        *token,
                        format!("brackets are over the nesting limit of {}", limits::BRACKETS),
                    ));
                }
                open.push((index, *token));
            } else if name.is_closing() {
                let text = || map.names().text(name);
                let (start, opening) =
                    open.pop().ok_or_else(|| error(*token, format!("unmatched `{}`", text())))?;
                let expected = closing(opening.name());
                if name != expected {
                    let message =
                        format!("expected `{}` before `{}`", map.names().text(expected), text());
                    return Err(unclosed(
                        self.list[..=index].as_ref(),
                        &self.after,
                        start,
                        message,
                        map,
                    ));
                }
                self.after[start] = index as u32 + 1;
                if name == R_BRACKET
                    && previous == R_BRACKET
                    && self.after[start + 1] as usize == index
                    && index > start + 2
                {
                    standard_attributes.push((start, index));
                }
            } else if name.is_between(PLAIN_ASM, THREAD) {
                *token = token.renamed(name.canonical(gnu, c99));
            }
            previous = name;
        }
        for (start, end) in standard_attributes {
            self.respell_attributes(start, end);
        }
        let Some(&(start, opening)) = open.last() else { return Ok(()) };
        let message = format!(
            "expected `{}` at the end of the input",
            map.names().text(closing(opening.name()))
        );
        Err(unclosed(&self.list, &self.after, start, message, map))
    }

    /// Makes `__attribute__(a, b,)` of `[[a, b]]`, in as many tokens, so that whatever passes over
    /// one passes over the other. Nothing else in C starts with two `[`.
    fn respell_attributes(&mut self, start: usize, end: usize) {
        self.list[start] = Token::new(Kind::Identifier, ATTRIBUTE, self.list[start].origin());
        for (index, word) in [(start + 1, L_PAREN), (end - 1, COMMA), (end, R_PAREN)] {
            self.list[index] = self.list[index].renamed(word);
        }
        (self.after[start], self.after[start + 1]) = (start as u32 + 1, end as u32 + 1);
    }

    /// The index of the `{` after the `: type` of an enum, or else `index`.
    pub fn after_underlying_type(&self, index: usize) -> usize {
        if self.name(index) != COLON {
            return index;
        }
        let is_word = |at: &usize| self.list.get(*at).is_some_and(|token| token.is_identifier());
        let end = index + 1 + (index + 1..).take_while(is_word).count();
        if self.name(end) == L_BRACE { end } else { index }
    }

    /// The text of a token, or `END` past the last.
    #[inline]
    pub fn name(&self, index: usize) -> Name {
        self.list.get(index).map_or(END, |token| token.name())
    }

    /// The index after a token, or after the whole group that it opens.
    #[inline]
    pub fn after(&self, index: usize) -> usize {
        self.after.get(index).map_or(index + 1, |&after| after as usize)
    }

    /// Whether a token is an identifier and no keyword.
    #[inline]
    pub fn is_name(&self, index: usize) -> bool {
        self.list
            .get(index)
            .is_some_and(|token| token.is_identifier() && !token.name().is_keyword())
    }

    /// The index after any `__attribute__((...))`s at `index`.
    #[inline]
    pub fn after_attributes(&self, mut index: usize) -> usize {
        while self.name(index) == ATTRIBUTE && self.name(index + 1) == L_PAREN {
            index = self.after(index + 1);
        }
        index
    }

    pub fn pack(&self, index: usize) -> Option<u32> {
        in_force(&self.packs, index).flatten()
    }

    /// Whether a pragma comes after the first token of a range, and up to its last.
    pub fn has_pragma(&self, range: &Range<usize>) -> bool {
        let count = |end: usize| self.packs.partition_point(|&(start, _)| start < end);
        count(range.start + 1) != count(range.end)
    }

    pub fn unroll(&self, index: usize) -> Option<u32> {
        self.unrolls
            .binary_search_by_key(&index, |&(at, _)| at)
            .ok()
            .map(|found| self.unrolls[found].1)
    }

    /// `role`, for indices that never go down.
    pub fn roles(&self) -> impl FnMut(usize) -> Role {
        let (mut changes, mut role) = (self.roles.iter().peekable(), Role::Library);
        move |index| {
            while let Some(change) = changes.next_if(|change| change.0 <= index) {
                role = change.1;
            }
            role
        }
    }

    pub fn role(&self, index: usize) -> Role {
        in_force(&self.roles, index).unwrap_or(Role::Library)
    }
}

fn in_force<T: Copy>(changes: &[(usize, T)], index: usize) -> Option<T> {
    changes[..changes.partition_point(|&(start, _)| start <= index)].last().map(|&(_, value)| value)
}

fn closing(opening: Name) -> Name {
    match opening {
        L_PAREN => R_PAREN,
        L_BRACKET => R_BRACKET,
        _ => R_BRACE,
    }
}

/// The error for the bracket at `start`, which is still open at the last of `list`. The mistake is
/// usually well before that: at a quote that swallowed the partner, or where a parenthesis runs
/// into the end of a statement.
#[cold]
fn unclosed(
    list: &[Token],
    after: &[u32],
    start: usize,
    message: String,
    map: SourceMap,
) -> crate::error::Error {
    let opening = list[start];
    let inside = std::iter::successors(Some(start + 1), |&index| {
        after.get(index).map(|&next| next as usize)
    });
    let mut inside = inside.map_while(|index| list.get(index).copied());
    let is_for = start > 0 && list[start - 1].is(FOR);
    let overrun = inside.find(|token| {
        !opening.is(L_BRACE) && (token.is(L_BRACE) || token.is(SEMICOLON) && !is_for)
    });
    let stray = list[start..].iter().find_map(|&token| Some((token, stray_message(token, map)?)));
    let (token, message) = stray.unwrap_or_else(|| match overrun {
        Some(token) => {
            let (expected, found) =
                (map.names().text(closing(opening.name())), map.names().text(token.name()));
            (token, format!("expected `{expected}` before `{found}`"))
        }
        None => (list[list.len() - 1], message),
    });
    let note = format!("to match this `{}`", map.names().text(opening.name()));
    map.diagnostic(Severity::Error, token.origin(), message)
        .with_note(note, Some(map.position(opening.origin())))
        .into()
}

/// What is wrong with a token that C has no use for.
pub fn stray_message(token: Token, map: SourceMap) -> Option<String> {
    if token.kind() != Kind::Punctuator || token.name().is_between(END, PIPE_ASSIGN) {
        return None;
    }
    let bytes = map.names().bytes(token.name());
    Some(
        match (bytes.iter().find(|byte| matches!(byte, b'"' | b'\'')), std::str::from_utf8(bytes)) {
            (Some(&quote), _) => {
                format!("missing the closing {} of this literal", char::from(quote))
            }
            (None, Ok(text)) if bytes.iter().all(u8::is_ascii_graphic) => {
                format!("stray `{text}` in the program")
            }
            (None, Ok(text)) => {
                format!("stray character `{}` in the program", text.escape_unicode())
            }
            (None, Err(_)) => format!(
                "stray byte {:#x} in the program; outside comments and strings, use UTF-8",
                bytes[0]
            ),
        },
    )
}
