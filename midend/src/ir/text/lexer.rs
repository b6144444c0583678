//! Reads the text form's words, strings and punctuation. Line ends are significant.

use super::spelling::{Table, read};

#[derive(Clone, Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

pub type Parsed<T> = Result<T, ParseError>;

pub fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | '~' | '#')
}

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Lexer<'a> {
        let mut lexer = Lexer { text, rest: text.trim_start_matches('\u{feff}') };
        lexer.advance(0);
        lexer
    }

    pub fn error(&self, message: impl Into<String>) -> ParseError {
        let before = &self.text[..self.text.len() - self.rest.len()];
        ParseError { line: 1 + before.matches('\n').count(), message: message.into() }
    }

    pub fn expected(&self, what: &str) -> ParseError {
        match self.peek() {
            "" | "\n" => self.error(format!("expected {what} before the end of the line")),
            found => self.error(format!("expected {what}, found `{found}`")),
        }
    }

    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with(';') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    /// The next word or mark; empty at the end of the text.
    pub fn peek(&self) -> &'a str {
        let length = match self.rest.chars().next() {
            _ if self.rest.starts_with("->") => 2,
            Some(first) if !is_word_char(first) => first.len_utf8(),
            _ => self.rest.find(|c| !is_word_char(c)).unwrap_or(self.rest.len()),
        };
        &self.rest[..length]
    }

    pub fn next(&mut self) -> &'a str {
        let token = self.peek();
        self.advance(token.len());
        token
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub fn at_line_end(&self) -> bool {
        matches!(self.peek(), "" | "\n")
    }

    pub fn end_line(&mut self) -> Parsed<()> {
        if !self.at_line_end() {
            return Err(self.expected("the end of the line"));
        }
        while self.eat("\n") {}
        Ok(())
    }

    pub fn word(&mut self) -> Parsed<&'a str> {
        if self.rest.starts_with(is_word_char) {
            Ok(self.next())
        } else {
            Err(self.expected("a name"))
        }
    }

    pub fn choice<T: Clone>(&mut self, table: &Table<T>) -> Option<T> {
        read(table, self.peek()).inspect(|_| _ = self.next())
    }

    pub fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        self.peek()
            .parse()
            .map_err(|_| self.expected("a number in range"))
            .inspect(|_| _ = self.next())
    }

    pub fn string(&mut self) -> Parsed<String> {
        let mut chars =
            self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?.chars();
        let mut text = String::new();
        loop {
            match chars.next().ok_or_else(|| self.error("the string does not end"))? {
                '"' => break,
                '\\' => text.extend(chars.next().map(|c| if c == 'n' { '\n' } else { c })),
                c => text.push(c),
            }
        }
        self.advance(self.rest.len() - chars.as_str().len());
        Ok(text)
    }

    /// The string after `keyword`, if that comes next.
    pub fn labelled_string(&mut self, keyword: &str) -> Parsed<Option<String>> {
        self.eat(keyword).then(|| self.string()).transpose()
    }

    /// `size N align N`
    pub fn size_and_align<T: std::str::FromStr>(&mut self) -> Parsed<(T, u32)> {
        self.expect("size")?;
        let size = self.number()?;
        self.expect("align")?;
        let align: u32 = self.number()?;
        if align.is_power_of_two() {
            Ok((size, align))
        } else {
            Err(self.error("an alignment is a power of two"))
        }
    }

    /// `@name` or `@"name"`
    pub fn symbol_name(&mut self) -> Parsed<String> {
        self.expect("@")?;
        if self.peek() == "\"" { self.string() } else { self.word().map(String::from) }
    }

    /// Items with commas between them, inside brackets.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }
}
