//! What a macro is, and which macros a translation unit has defined at each moment.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::names::{Name, NameMap};
use crate::token::{Kind, Origin, Token};
use crate::words::*;

#[derive(Default)]
pub struct Macro {
    /// How many a function-like macro has, the variadic one included.
    pub parameters: Option<u32>,
    pub variadic: bool,
    /// It uses `#`, `##` or `__VA_OPT__`.
    pub has_operators: bool,
    /// A `Slot` stands for each parameter. Origins are offsets in the defining file.
    pub body: Box<[Token]>,
    /// The parameters whose arguments are macro-expanded, in order of first use, which
    /// `__COUNTER__` can observe.
    pub expanded: Box<[u32]>,
    pub fault: Option<&'static str>,
}

impl Macro {
    pub fn plain(line: Vec<Token>) -> Macro {
        Macro { body: line.into(), ..Macro::default() }
    }

    /// Reads what follows the name in a `#define`.
    pub fn parse(line: Vec<Token>) -> Macro {
        Macro::try_parse(line)
            .unwrap_or_else(|fault| Macro { fault: Some(fault), ..Macro::default() })
    }

    fn try_parse(mut body: Vec<Token>) -> Result<Macro, &'static str> {
        let mut parsed = Macro::default();
        if body.first().is_some_and(|first| first.is(L_PAREN) && !first.is_spaced()) {
            let end = body
                .iter()
                .position(|token| token.is(R_PAREN))
                .ok_or("the macro's parameters lack a `)`")?;
            let parameters = parsed.parse_parameters(&body[1..end])?;
            body.drain(..=end);
            for token in &mut body {
                if let Some(&number) = parameters.get(&token.name()) {
                    *token = Token::numbered(Kind::Slot, number, token.origin())
                        .spaced(token.is_spaced());
                }
            }
        }
        if let Some(first) = body.first_mut() {
            *first = first.spaced(false);
        }
        parsed.body = body.into();
        parsed.inspect_body()?;
        Ok(parsed)
    }

    fn parse_parameters(&mut self, list: &[Token]) -> Result<FxHashMap<Name, u32>, &'static str> {
        let mut parameters = FxHashMap::default();
        for parameter in list.split(|token| token.is(COMMA)).filter(|_| !list.is_empty()) {
            let (name, variadic) = match *parameter {
                _ if self.variadic => return Err("`...` must end a macro's parameters"),
                [dots] if dots.is(ELLIPSIS) => (VA_ARGS, true),
                [name] if name.is_identifier() => (name.name(), false),
                [name, dots] if name.is_identifier() && dots.is(ELLIPSIS) => (name.name(), true),
                _ => return Err("expected the name of a macro parameter"),
            };
            self.variadic = variadic;
            if parameters.insert(name, parameters.len() as u32).is_some() {
                return Err("two parameters of the macro have the same name");
            }
        }
        self.parameters = Some(parameters.len() as u32);
        Ok(parameters)
    }

    fn inspect_body(&mut self) -> Result<(), &'static str> {
        let count = self.parameters.unwrap_or(0);
        let mut seen = vec![false; count as usize];
        let mut expanded = Vec::new();
        let mut expand = |parameter: u32| {
            if !std::mem::replace(&mut seen[parameter as usize], true) {
                expanded.push(parameter);
            }
        };
        let mut optional_until = 0;
        for (index, &token) in self.body.iter().enumerate() {
            let next = self.body.get(index + 1);
            if token.kind() == Kind::Slot && !self.is_operand(index) {
                expand(token.number());
            } else if token.is(HASH_HASH) && (index == 0 || next.is_none()) {
                return Err("`##` cannot be at either end of a macro");
            } else if token.is(HASH) && self.parameters.is_some() {
                next.filter(|&&next| next.kind() == Kind::Slot || self.is_va_opt(next))
                    .ok_or("`#` must be followed by a macro parameter")?;
                self.has_operators = true;
            } else if self.is_va_opt(token) {
                let end = self.end_of_va_opt(index).filter(|_| index >= optional_until);
                optional_until =
                    end.ok_or("`__VA_OPT__` needs balanced parentheses, and cannot nest")?;
                expand(count - 1);
            }
            self.has_operators |= token.is(HASH_HASH) || self.is_va_opt(token);
        }
        self.expanded = expanded.into();
        Ok(())
    }

    /// Whether a token of the body is an operand of `#` or `##`.
    pub fn is_operand(&self, index: usize) -> bool {
        index
            .checked_sub(1)
            .is_some_and(|before| matches!(self.body[before].name(), HASH | HASH_HASH))
            || self.body.get(index + 1).is_some_and(|next| next.is(HASH_HASH))
    }

    pub fn is_va_opt(&self, token: Token) -> bool {
        self.variadic && token.is(VA_OPT)
    }

    /// The closing parenthesis of the `__VA_OPT__` at `index`.
    pub fn end_of_va_opt(&self, index: usize) -> Option<usize> {
        self.body.get(index + 1).filter(|open| open.is(L_PAREN))?;
        let mut depth = 0;
        (index + 1..self.body.len()).find(|&at| {
            depth += i32::from(self.body[at].is(L_PAREN)) - i32::from(self.body[at].is(R_PAREN));
            depth == 0
        })
    }

    pub fn is_same_as(&self, other: &Macro) -> bool {
        let spelling = |token: &Token| token.at(Origin(0));
        (self.parameters, self.variadic, self.fault)
            == (other.parameters, other.variadic, other.fault)
            && self.body.iter().map(spelling).eq(other.body.iter().map(spelling))
    }
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Undefined,
    Dynamic(Dynamic),
    Written { file: u32, directive: u32 },
}

pub struct Definition {
    pub meaning: Meaning,
    /// What the name meant before.
    previous: u32,
    /// Its expansion is being rescanned.
    pub active: bool,
}

/// A moment in the history of a `MacroTable`.
#[derive(Clone, Copy)]
pub struct Moment(pub u32);

impl Moment {
    pub const LATEST: Moment = Moment(u32::MAX);
}

/// The names that a `MacroTable` has been asked about, and those that it has been given.
#[derive(Default)]
pub struct Journal {
    pub looked_up: RefCell<Vec<Name>>,
    pub changed: Vec<Name>,
}

/// Every `#define` and `#undef` so far, so that text can be expanded later as it would have been
/// earlier.
pub struct MacroTable {
    latest: NameMap,
    /// The first stands for all the names that were never defined.
    pub definitions: Vec<Definition>,
    /// The moment that lookups are for.
    pub as_of: Moment,
    /// What `__kjit_wrap_X` means, by the name `X`.
    pub wrappers: FxHashMap<Name, Meaning>,
    /// The definitions that are active, the innermost last.
    pub rescanned: Vec<u32>,
    pub journal: Option<Journal>,
}

impl Default for MacroTable {
    fn default() -> MacroTable {
        let never = Definition { meaning: Meaning::Undefined, previous: 0, active: false };
        MacroTable {
            latest: NameMap::default(),
            definitions: vec![never],
            as_of: Moment::LATEST,
            wrappers: FxHashMap::default(),
            rescanned: Vec::new(),
            journal: None,
        }
    }
}

impl MacroTable {
    pub fn now(&self) -> Moment {
        Moment(self.definitions.len() as u32 - 1)
    }

    #[inline]
    pub fn set(&mut self, name: Name, meaning: Meaning) {
        if let Some(journal) = &mut self.journal {
            journal.changed.push(name);
        }
        let previous = self.latest.replace(name, self.definitions.len() as u32);
        self.definitions.push(Definition { meaning, previous, active: false });
    }

    #[inline]
    pub fn start_rescan(&mut self, definition: u32) {
        self.definitions[definition as usize].active = true;
        self.rescanned.push(definition);
    }

    #[inline]
    pub fn end_rescan(&mut self) {
        if let Some(definition) = self.rescanned.pop() {
            self.definitions[definition as usize].active = false;
        }
    }

    /// Whether the name has ever been defined or undefined.
    #[inline]
    pub fn has_history(&self, name: Name) -> bool {
        self.latest.get(name) != 0
    }

    /// The index of the name's definition, if it is a macro.
    #[inline]
    pub fn find(&self, name: Name) -> Option<u32> {
        if let Some(journal) = &self.journal {
            journal.looked_up.borrow_mut().push(name);
        }
        self.find_at(name, self.as_of)
    }

    #[inline]
    pub fn find_at(&self, name: Name, moment: Moment) -> Option<u32> {
        let mut index = self.latest.get(name);
        if index == 0 {
            return None;
        }
        while index > moment.0 {
            index = self.definitions[index as usize].previous;
        }
        (!matches!(self.definitions[index as usize].meaning, Meaning::Undefined)).then_some(index)
    }

    pub fn meaning(&self, name: Name) -> Meaning {
        self.definitions[self.find(name).unwrap_or(0) as usize].meaning
    }
}

/// A macro that has no body.
#[derive(Clone, Copy)]
pub enum Dynamic {
    File,
    FileName,
    BaseFile,
    Line,
    Counter,
    IncludeLevel,
    Pragma,
    HasAttribute,
    HasStandardAttribute,
    HasBuiltin,
    HasInclude { next: bool },
}
