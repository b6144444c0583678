//! Finds where the operands of an operator or a macro start and end, among the spellings of tokens.
//!
//! It reads the user's text and the preprocessor's output alike. Where the two readings cover the
//! same tokens, no macro has changed what the operands are.

use std::ops::Range;

use rustc_hash::FxHashSet;

/// Keywords that an expression can follow.
const STATEMENT_WORDS: [&str; 5] = ["return", "else", "do", "case", "goto"];

/// Keywords whose parentheses a statement follows.
const CONDITION_WORDS: [&str; 4] = ["if", "while", "for", "switch"];

const PREFIX_WORDS: [&str; 4] = ["sizeof", "_Alignof", "__alignof__", "__extension__"];

const TYPE_WORDS: &str = "void char short int long signed unsigned float double _Bool const \
    volatile struct union enum typeof __typeof __typeof__ typeof_unqual __typeof_unqual__ __force";

/// The names that start a type: `(u64)-a / b` divides a cast, and `(x) - a / b` does not.
pub fn type_names<'a>(unit: &[&'a str]) -> FxHashSet<&'a str> {
    let mut names: FxHashSet<&str> = TYPE_WORDS.split_whitespace().collect();
    // For each open brace, whether the declaration around it is a typedef.
    let (mut outer, mut in_typedef) = (Vec::new(), false);
    for pair in unit.windows(2) {
        match pair[0] {
            "typedef" => in_typedef = true,
            ";" => in_typedef = false,
            "{" => outer.push(std::mem::take(&mut in_typedef)),
            "}" => in_typedef = outer.pop().unwrap_or(false),
            name if in_typedef
                && is_word(name)
                && [";", ",", "__attribute__"].contains(&pair[1]) =>
            {
                names.insert(name);
            }
            _ => {}
        }
    }
    names
}

/// A name, a number or a literal.
pub fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphanumeric() || "_$'\"".contains(first))
        || token.len() > 1 && token.starts_with('.') && token != "..."
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub tokens: &'a [&'a str],
    pub type_names: &'a FxHashSet<&'a str>,
}

impl Reader<'_> {
    /// Past either end there is nothing, which ends any operand.
    pub fn at(&self, index: usize) -> &str {
        self.tokens.get(index).copied().unwrap_or("")
    }

    pub fn before(&self, index: usize) -> &str {
        self.at(index.wrapping_sub(1))
    }

    /// The operands of the `/`, `%`, `/=` or `%=` at this index.
    pub fn operands(&self, operator: usize) -> Option<Vec<Range<usize>>> {
        let end = match self.at(operator).ends_with('=') {
            true => self.end_of_assignment(operator + 1)?,
            false => self.end_of_cast(operator + 1)?,
        };
        let both = vec![self.start_of_product(operator)?..operator, operator + 1..end];
        both.iter().all(|operand| !operand.is_empty()).then_some(both)
    }

    /// The arguments of the macro whose name is at this index.
    pub fn arguments(&self, name: usize) -> Option<Vec<Range<usize>>> {
        let close = self.partner(name + 1).filter(|_| self.at(name + 1) == "(")?;
        let (mut arguments, mut start) = (Vec::new(), name + 2);
        while start <= close {
            let end = self.end_of_assignment(start)?;
            arguments.push(start..end);
            start = end + 1;
        }
        arguments.iter().all(|argument| !argument.is_empty()).then_some(arguments)
    }

    /// The inside of `(a + b)`, but not of `(a, b)`, `(a) + (b)` or `({ a; })`.
    pub fn without_parentheses(&self, operand: Range<usize>) -> Range<usize> {
        let inside = operand.start + 1..operand.end - 1;
        let is_wrapped = self.at(operand.start) == "("
            && self.at(inside.start) != "{"
            && self.end_of_assignment(inside.start) == Some(inside.end);
        if is_wrapped { inside } else { operand }
    }

    /// Whether no operator around these tokens can take a part of them: `p->a[i]`, `f(x)`, `(a)`.
    pub fn is_postfix(&self, operand: Range<usize>) -> bool {
        let mut index = operand.start + usize::from(is_word(self.at(operand.start)));
        while index < operand.end {
            index = match self.at(index) {
                "." | "->" => index + 2,
                "(" if self.is_cast(index) => return false,
                "(" | "[" => self.partner(index).map_or(usize::MAX, |close| close + 1),
                _ => return false,
            };
        }
        index == operand.end
    }

    /// The bracket that matches the one at this index.
    fn partner(&self, bracket: usize) -> Option<usize> {
        let mut depth = 0;
        let balances = |&index: &usize| {
            depth += i32::from(matches!(self.at(index), "(" | "[" | "{"));
            depth -= i32::from(matches!(self.at(index), ")" | "]" | "}"));
            depth == 0
        };
        match self.at(bracket) {
            "(" | "[" | "{" => (bracket..self.tokens.len()).find(balances),
            _ => (0..=bracket).rev().find(balances),
        }
    }

    /// `(u64)` is no cast after `sizeof` or a function's name.
    fn is_cast(&self, open: usize) -> bool {
        let before = self.before(open);
        self.type_names.contains(self.at(open + 1))
            && (!is_word(before) || STATEMENT_WORDS.contains(&before) || before == "__extension__")
    }

    /// Whether a `-` after this token would be a subtraction.
    fn ends_operand(&self, index: usize) -> bool {
        match self.at(index) {
            ")" => self.partner(index).is_some_and(|open| !self.is_cast(open)),
            "]" | "}" | "++" | "--" => true,
            token => {
                is_word(token)
                    && !STATEMENT_WORDS.contains(&token)
                    && !PREFIX_WORDS.contains(&token)
            }
        }
    }

    /// Goes left over all that binds as tightly as `/`: in `x + a * -b / c`, as far as `a`.
    fn start_of_product(&self, end: usize) -> Option<usize> {
        let mut start = end;
        loop {
            let previous = start.wrapping_sub(1);
            start = match self.at(previous) {
                ")" => {
                    let open = self.partner(previous)?;
                    // `if (c) a /= b`, or the same after a macro such as `list_for_each(p, l)`.
                    let is_head = CONDITION_WORDS.contains(&self.before(open))
                        || is_word(self.at(start)) && !self.is_cast(open);
                    if is_head { return Some(start) } else { open }
                }
                "]" => self.partner(previous)?,
                "}" if start == end || [".", "["].contains(&self.at(start)) => return None,
                "*" | "/" | "%" | "!" | "~" | "." | "->" | "++" | "--" => previous,
                "+" | "-" | "&" if !self.ends_operand(previous.wrapping_sub(1)) => previous,
                token if is_word(token) && !STATEMENT_WORDS.contains(&token) => previous,
                _ => return Some(start),
            };
        }
    }

    /// Goes right over one operand with its prefixes, casts and suffixes.
    fn end_of_cast(&self, start: usize) -> Option<usize> {
        let mut index = start;
        loop {
            index = match self.at(index) {
                "(" if self.is_cast(index) => self.partner(index)? + 1,
                "+" | "-" | "!" | "~" | "*" | "&" | "++" | "--" => index + 1,
                token if PREFIX_WORDS.contains(&token) => index + 1,
                token if is_word(token) => break index += 1,
                "(" | "{" => break index = self.partner(index)? + 1,
                _ => return None,
            };
        }
        loop {
            index = match self.at(index) {
                "(" | "[" => self.partner(index)? + 1,
                "." | "->" => index + 2,
                "++" | "--" => index + 1,
                // What seemed an operand was a cast to a type that a macro names.
                token if is_word(token) || token == "##" => return None,
                _ => return Some(index),
            };
        }
    }

    fn end_of_assignment(&self, start: usize) -> Option<usize> {
        let (mut index, mut open_questions) = (start, 0);
        loop {
            match self.at(index) {
                "(" | "[" | "{" => index = self.partner(index)?,
                "?" => open_questions += 1,
                ":" if open_questions > 0 => open_questions -= 1,
                "," if open_questions > 0 => {}
                "" | ":" | "," | ";" | ")" | "]" | "}" => return Some(index),
                _ => {}
            }
            index += 1;
        }
    }
}
