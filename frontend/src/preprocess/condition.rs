//! Evaluates the expression of an `#if`, whose macros are already expanded (C11 6.10.1).

use super::{Preprocessor, Result};
use crate::error::Error;
use crate::limits;
use crate::literal::{self, Number};
use crate::names::Name;
use crate::token::{Kind, Origin, Token};
use crate::words::*;

/// An `intmax_t` or a `uintmax_t`.
#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl Value {
    fn signed(value: impl Into<i64>) -> Value {
        Value { bits: value.into() as u64, unsigned: false }
    }

    fn is_true(self) -> bool {
        self.bits != 0
    }

    fn widened(self) -> i128 {
        if self.unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

struct Evaluator<'e, 'a> {
    preprocessor: &'e Preprocessor<'a>,
    tokens: &'e [Token],
    directive: Origin,
    depth: usize,
}

impl Preprocessor<'_> {
    pub(super) fn evaluate(&self, tokens: &[Token], directive: Origin) -> Result<bool> {
        let mut evaluator = Evaluator { preprocessor: self, tokens, directive, depth: 0 };
        let value = evaluator.expression(0, true)?;
        if evaluator.tokens.is_empty() {
            Ok(value.is_true())
        } else {
            Err(evaluator.expected("an operator"))
        }
    }
}

const CONDITIONAL: u8 = 2;
const UNARY: u8 = 13;

fn precedence(operator: Name) -> Option<u8> {
    Some(match operator {
        COMMA => 1,
        QUESTION => CONDITIONAL,
        PIPE_PIPE => 3,
        AMP_AMP => 4,
        PIPE => 5,
        CARET => 6,
        AMP => 7,
        EQ | NE => 8,
        LT | GT | LE | GE => 9,
        SHL | SHR => 10,
        PLUS | MINUS => 11,
        STAR | SLASH | PERCENT => 12,
        _ => return None,
    })
}

impl Evaluator<'_, '_> {
    /// Reads operators that bind at least as tightly as `least`. What is not `live` may divide by
    /// zero.
    fn expression(&mut self, least: u8, live: bool) -> Result<Value> {
        self.depth += 1;
        if self.depth > limits::BRACKETS {
            let message =
                format!("the condition is over the nesting limit of {}", limits::BRACKETS);
            return Err(self.preprocessor.error(self.directive, message));
        }
        let mut left = self.operand(live)?;
        while let Some(&operator) = self.tokens.first()
            && let Some(level) = precedence(operator.name()).filter(|&level| level >= least)
        {
            self.tokens = &self.tokens[1..];
            left = match operator.name() {
                QUESTION => self.conditional(left.is_true(), live)?,
                AMP_AMP => Value::signed(
                    left.is_true() & self.expression(level + 1, live && left.is_true())?.is_true(),
                ),
                PIPE_PIPE => Value::signed(
                    left.is_true() | self.expression(level + 1, live && !left.is_true())?.is_true(),
                ),
                name => match binary(name, left, self.expression(level + 1, live)?) {
                    Some(value) => value,
                    None if live => {
                        return Err(self
                            .preprocessor
                            .error(operator.origin(), "division by zero in `#if`"));
                    }
                    None => left,
                },
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn conditional(&mut self, condition: bool, live: bool) -> Result<Value> {
        let then = self.expression(0, live && condition)?;
        self.expect(COLON, "`:`")?;
        let otherwise = self.expression(CONDITIONAL, live && !condition)?;
        Ok(Value {
            bits: if condition { then.bits } else { otherwise.bits },
            unsigned: then.unsigned || otherwise.unsigned,
        })
    }

    fn operand(&mut self, live: bool) -> Result<Value> {
        let is_prefix =
            |token: &Token| matches!(token.name(), L_PAREN | PLUS | MINUS | TILDE | BANG);
        let first = self
            .tokens
            .first()
            .filter(|token| token.kind() != Kind::Punctuator || is_prefix(token));
        let token = *first.ok_or_else(|| self.expected("a value"))?;
        self.tokens = &self.tokens[1..];
        match token.name() {
            L_PAREN => {
                let value = self.expression(0, live)?;
                self.expect(R_PAREN, "`)`").map(|()| value)
            }
            PLUS => self.expression(UNARY, live),
            MINUS => self
                .expression(UNARY, live)
                .map(|value| Value { bits: value.bits.wrapping_neg(), ..value }),
            TILDE => self.expression(UNARY, live).map(|value| Value { bits: !value.bits, ..value }),
            BANG => self.expression(UNARY, live).map(|value| Value::signed(!value.is_true())),
            _ => self
                .constant(token)
                .map_err(|message| self.preprocessor.error(token.origin(), message)),
        }
    }

    fn constant(&self, token: Token) -> std::result::Result<Value, String> {
        let bytes = self.preprocessor.names.bytes(token.name());
        match token.kind() {
            Kind::Number => match literal::number(self.preprocessor.text(token))? {
                Number::Integer(integer) => Ok(Value {
                    bits: integer.value,
                    unsigned: integer.is_unsigned || integer.value > i64::MAX as u64,
                }),
                Number::Float(_) => Err("`#if` cannot use a floating constant".into()),
            },
            Kind::Quoted if literal::is_string(bytes) => Err("`#if` cannot use a string".into()),
            Kind::Quoted => {
                Ok(Value::signed(literal::character(bytes, &self.preprocessor.unit.options)?.value))
            }
            _ => Ok(Value::signed(0)),
        }
    }

    fn expect(&mut self, word: Name, what: &str) -> Result<()> {
        self.tokens.first().filter(|token| token.is(word)).ok_or_else(|| self.expected(what))?;
        self.tokens = &self.tokens[1..];
        Ok(())
    }

    fn expected(&self, what: &str) -> Error {
        let (origin, place) = match self.tokens.first() {
            Some(&token) => {
                (token.origin(), format!("before `{}` in", self.preprocessor.text(token)))
            }
            None => (self.directive, "at the end of".to_owned()),
        };
        self.preprocessor.error(origin, format!("expected {what} {place} the `#if`"))
    }
}

/// `None` for a division by zero.
fn binary(operator: Name, left: Value, right: Value) -> Option<Value> {
    let unsigned = left.unsigned || right.unsigned;
    let (a, b) = (Value { unsigned, ..left }.widened(), Value { unsigned, ..right }.widened());
    let result = match operator {
        COMMA => return Some(right),
        SHL | SHR => {
            let leftwards =
                if operator == SHL { right.widened() } else { -right.widened() }.clamp(-64, 64);
            let shifted = if leftwards < 0 {
                left.widened() >> -leftwards
            } else {
                left.widened() << leftwards
            };
            return Some(Value { bits: shifted as u64, ..left });
        }
        EQ => return Some(Value::signed(a == b)),
        NE => return Some(Value::signed(a != b)),
        LT => return Some(Value::signed(a < b)),
        GT => return Some(Value::signed(a > b)),
        LE => return Some(Value::signed(a <= b)),
        GE => return Some(Value::signed(a >= b)),
        PIPE => a | b,
        CARET => a ^ b,
        AMP => a & b,
        PLUS => a + b,
        MINUS => a - b,
        STAR => a.wrapping_mul(b),
        SLASH => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Value { bits: result as u64, unsigned })
}
