//! Gives lang-c the *shape* of a statement, an expression or a declarator, and remembers what it
//! made of it.
//!
//! A shape is one level of the text, re-spelled from the table below: `p->len & (a + b)` has the
//! shape `x / x`. What is in brackets is a piece of its own, every operand is `x`, and a binary
//! operator shows only its rank among the shape's others. Each new shape costs a run of lang-c, so
//! whatever parses alike is spelled alike. Whoever converts lang-c's tree walks it in source order
//! and takes the real tokens back from the `Piece`.
//!
//! So lang-c never has to know a typedef name, an attribute or a GNU extension, where it fails or
//! silently misreads; it cannot recurse or backtrack through brackets; and since a few hundred
//! shapes make up most of a kernel file, its 2 to 4 MB/s hardly count.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock};

use lang_c::ast as c;
use lang_c::driver::{Config, Flavor, parse_preprocessed};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::append_only::AppendOnly;

/// What stands in a shape for one or more tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Element {
    /// A name, a literal, anything in parentheses, a compound literal, `&&label` or a builtin that
    /// takes a type, with the suffixes that follow it at once.
    Operand,
    /// A type in parentheses, or a declarator's parameters.
    Type,
    /// A declarator's array bounds.
    Subscript,
    /// Arguments, a subscript or a member, after `++` or `--`.
    Suffix,
    /// `++` or `--` after an operand.
    Step,
    /// Also `++` or `--` before an operand, which lang-c would try as two signs too, doubling its
    /// work with each.
    Prefix,
    /// Also `_Alignof` and `__alignof__`, which may take an expression.
    SizeOf,
    Product,
    Sum,
    Shift,
    Relation,
    Equality,
    And,
    Xor,
    Or,
    LogicalAnd,
    LogicalOr,
    Question,
    Colon,
    /// The `?:` of `a ?: b`.
    Elvis,
    Assign,
    Comma,
    /// With its qualifiers.
    Pointer,
    Open,
    Close,
    /// A run of labels and cases.
    Labels,
    /// A block, or a statement with no statement in it, up to its `;`.
    Simple,
    If,
    Else,
    /// Also the head of a `for` or a `switch`.
    While,
    Do,
    /// The `;` after the condition of a `do`.
    Semicolon,
    /// A token that has no place in this kind of piece.
    Stray,
}

impl Element {
    fn spelling(self) -> &'static str {
        use Element::*;
        match self {
            Operand => "x",
            Type => "(int)",
            Subscript => "[x]",
            Suffix => ".x",
            Step => "++",
            Prefix => "!",
            SizeOf => "sizeof",
            Product => "/",
            Sum => "-",
            Shift => "<<",
            Relation => "<",
            Equality => "==",
            And => "&",
            Xor => "^",
            Or => "|",
            LogicalAnd => "&&",
            LogicalOr => "||",
            Question => "?",
            Colon => ":",
            Elvis => "?x:",
            Assign => "=",
            Comma => ",",
            Pointer => "*",
            Open => "(",
            Close => ")",
            Labels => "x:",
            Simple => "break;",
            If => "if(x)",
            Else => "else",
            While => "while(x)",
            Do => "do",
            Semicolon => ";",
            Stray => "@",
        }
    }
}

#[derive(Clone, Copy)]
pub enum Grammar {
    Expression,
    Statement,
    Declarator,
}

impl Grammar {
    /// What makes a translation unit of a shape, since lang-c parses nothing less.
    fn frame(self) -> (&'static str, &'static str) {
        match self {
            Grammar::Expression => ("int x=(", ");"),
            Grammar::Statement => ("int f(){", "}"),
            Grammar::Declarator => ("int ", ";"),
        }
    }
}

/// A shape, and where its elements are among the tokens.
#[derive(Default)]
pub struct Piece {
    pub elements: SmallVec<[Element; 24]>,
    starts: SmallVec<[u32; 24]>,
    taken: usize,
}

impl Piece {
    #[inline]
    pub fn push(&mut self, element: Element, start: usize) {
        self.elements.push(element);
        self.starts.push(start as u32);
    }

    /// Notes the token after the last element.
    pub fn finish(&mut self, end: usize) {
        self.starts.push(end as u32);
    }

    /// Replaces the binary operators with the tightest ones that bind in the same order.
    pub fn rank_operators(&mut self) {
        use Element::*;
        const LEVELS: [Element; 10] =
            [Product, Sum, Shift, Relation, Equality, And, Xor, Or, LogicalAnd, LogicalOr];
        let bit =
            |element| LEVELS.iter().position(|&level| level == element).map(|level| 1u32 << level);
        let present =
            self.elements.iter().filter_map(|&element| bit(element)).fold(0, |all, bit| all | bit);
        for element in &mut self.elements {
            // An operator's rank is the number of tighter levels that are present.
            if let Some(bit) = bit(*element) {
                *element = LEVELS[(present & (bit - 1)).count_ones() as usize];
            }
        }
    }

    pub fn start_of(&self, element: usize) -> usize {
        self.starts[element] as usize
    }

    /// The first token of the next element, or the token after the piece.
    #[inline]
    pub fn next_start(&self) -> usize {
        self.start_of(self.taken)
    }

    /// Passes the next element, and returns its first token.
    #[inline]
    pub fn take(&mut self) -> usize {
        self.taken += 1;
        self.start_of(self.taken - 1)
    }
}

/// What lang-c made of a shape.
#[derive(Clone)]
pub enum Outline {
    Expression(c::Expression),
    Statement(c::Statement),
    Declarator(c::Declarator),
}

/// A longer shape is unlikely to come again, and its tree may be too deep to drop on a small stack.
const LONGEST_REMEMBERED: usize = 40;

const BYTES_PER_TREE: usize = 2048;

pub type Known = FxHashMap<Box<[u8]>, u32>;

/// The shapes that a session has met.
#[derive(Default)]
pub struct Shapes {
    trees: AppendOnly<Outline>,
    known: RwLock<Known>,
}

impl Shapes {
    /// About how much memory the cache holds.
    pub fn bytes(&self) -> usize {
        self.trees.len() as usize * BYTES_PER_TREE
    }

    /// The tree of a shape, or the index of the element at which it stops making sense. `nearby`
    /// spares the lock.
    pub fn parse(
        &self,
        grammar: Grammar,
        elements: &[Element],
        nearby: &mut Known,
    ) -> Result<Cow<'_, Outline>, usize> {
        if elements.len() > LONGEST_REMEMBERED {
            return parse(grammar, elements).map(Cow::Owned);
        }
        let mut key = [grammar as u8; LONGEST_REMEMBERED + 1];
        key[1..].iter_mut().zip(elements).for_each(|(byte, &element)| *byte = element as u8);
        let key = &key[..=elements.len()];
        // The unit's own table first, then the session's. Two threads may parse one shape at once,
        // which only wastes a slot.
        if let Some(&index) = nearby.get(key) {
            return Ok(Cow::Borrowed(self.trees.get(index)));
        }
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner).get(key).copied();
        let index = match known {
            Some(index) => index,
            None => {
                let index = self.trees.push(parse(grammar, elements)?);
                self.known
                    .write()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(key.into(), index);
                index
            }
        };
        nearby.insert(key.into(), index);
        Ok(Cow::Borrowed(self.trees.get(index)))
    }
}

fn parse(grammar: Grammar, elements: &[Element]) -> Result<Outline, usize> {
    let (before, after) = grammar.frame();
    let mut text = String::from(before);
    text.extend(elements.iter().flat_map(|element| [element.spelling(), " "]));
    text.push_str(after);
    let config =
        Config { cpp_command: String::new(), cpp_options: Vec::new(), flavor: Flavor::StdC11 };
    match parse_preprocessed(&config, text) {
        Ok(parsed) => unframe(parsed.unit).ok_or(0),
        Err(error) => {
            // Turn lang-c's byte offset back into the number of elements that it got past.
            let mut end = before.len();
            let is_passed = |element: &&Element| {
                end += element.spelling().len() + 1;
                end <= error.offset + 1
            };
            Err(elements.iter().take_while(is_passed).count())
        }
    }
}

fn unframe(unit: c::TranslationUnit) -> Option<Outline> {
    match only(unit.0)?.node {
        c::ExternalDeclaration::Declaration(declaration) => {
            let c::InitDeclarator { declarator, initializer } =
                only(declaration.node.declarators)?.node;
            match initializer.map(|initializer| initializer.node) {
                None => Some(Outline::Declarator(declarator.node)),
                Some(c::Initializer::Expression(value)) => Some(Outline::Expression(value.node)),
                Some(c::Initializer::List(_)) => None,
            }
        }
        c::ExternalDeclaration::FunctionDefinition(function) => {
            let c::Statement::Compound(items) = function.node.statement.node else { return None };
            let c::BlockItem::Statement(statement) = only(items)?.node else { return None };
            Some(Outline::Statement(statement.node))
        }
        c::ExternalDeclaration::StaticAssert(_) => None,
    }
}

fn only<T>(items: Vec<T>) -> Option<T> {
    <[T; 1]>::try_from(items).ok().map(|[item]| item)
}
