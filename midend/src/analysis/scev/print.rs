//! Writes expressions in C's terms, with the source's names where values have them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Scev;
use super::bits::{self, Sign};
use super::expr::{Expr, Extreme, Kind, Test};
use crate::ir::{BinaryOp, Cond, Op, Value, text};

/// How tightly a piece of text binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Choice,
    Sum,
    Product,
    Tight,
}

pub struct Printer<'a, 'f> {
    scev: &'a Scev<'f>,
    names: FxHashMap<Expr, Arc<str>>,
    /// Spells values and blocks as the IR's text does, in place of their names and definitions.
    ir: Option<&'a text::Printer<'a>>,
}

impl<'f> Scev<'f> {
    /// Writes a value as its name in the source.
    pub fn c_printer(&self) -> Printer<'_, 'f> {
        let mut names = FxHashMap::default();
        for &block in self.cfg.order() {
            for &value in self.function[block].params.iter().chain(&self.function[block].insts) {
                if let (Some(expr), Some(name)) =
                    (self.symbolic[value].expand(), self.function.names.get(&value))
                    && self.exprs.as_constant(expr).is_none()
                    && !self.is_update_of(expr, name)
                {
                    names.entry(expr).or_insert_with(|| name.clone());
                }
            }
        }
        Printer { scev: self, names, ir: None }
    }

    /// `i + 1` has the name `i` too, but is not what a reader takes `i` for.
    fn is_update_of(&self, expr: Expr, name: &str) -> bool {
        self.exprs.any(expr, &mut |part| match self.exprs.kind(part) {
            Kind::Unknown(value) => {
                part != expr && self.function.names.get(value).is_some_and(|other| **other == *name)
            }
            _ => false,
        })
    }

    /// Writes a value as its number.
    pub fn ir_printer<'a>(&'a self, ir: &'a text::Printer) -> Printer<'a, 'f> {
        Printer { scev: self, names: FxHashMap::default(), ir: Some(ir) }
    }
}

impl Printer<'_, '_> {
    pub fn expr(&self, expr: Expr) -> String {
        self.at(expr, Level::Choice)
    }

    pub fn test(&self, test: Test) -> String {
        let operator = match test.cond {
            Cond::Eq => "==",
            Cond::Ne => "!=",
            Cond::Ult | Cond::Slt => "<",
            Cond::Ule | Cond::Sle => "<=",
            Cond::Ugt | Cond::Sgt => ">",
            Cond::Uge | Cond::Sge => ">=",
        };
        format!(
            "{} {operator} {}",
            self.read(test.left, test.sign(), Level::Sum),
            self.read(test.right, test.sign(), Level::Sum)
        )
    }

    fn read(&self, expr: Expr, sign: Sign, level: Level) -> String {
        match self.scev.exprs.as_signed(expr) {
            Some(number) if sign == Sign::Signed => number.to_string(),
            _ => self.at(expr, level),
        }
    }

    fn at(&self, expr: Expr, level: Level) -> String {
        let (text, own) = self.write(expr);
        if own < level { format!("({text})") } else { text }
    }

    fn list(&self, list: &[Expr], sign: Sign, level: Level, separator: &str) -> String {
        list.iter()
            .map(|&operand| self.read(operand, sign, level))
            .collect::<Vec<_>>()
            .join(separator)
    }

    fn write(&self, expr: Expr) -> (String, Level) {
        if let Some(name) = self.names.get(&expr) {
            return (name.to_string(), Level::Tight);
        }
        let exprs = &self.scev.exprs;
        let width = exprs.width(expr);
        let binary = |a, operator, b| {
            format!("{} {operator} {}", self.at(a, Level::Product), self.at(b, Level::Tight))
        };
        let text = match *exprs.kind(expr) {
            Kind::Sum(constant, ref terms) => return self.sum(width, constant, terms),
            Kind::Product(ref factors) => {
                return (self.list(factors, Sign::Signed, Level::Tight, " * "), Level::Product);
            }
            Kind::Div(dividend, divisor) => {
                return (binary(dividend, "/", divisor), Level::Product);
            }
            Kind::Rem(dividend, divisor) => {
                return (binary(dividend, "%", divisor), Level::Product);
            }
            Kind::Select(test, if_true, if_false) => {
                let arms = self.list(&[if_true, if_false], Sign::Unsigned, Level::Sum, " : ");
                return (format!("{} ? {arms}", self.test(test)), Level::Choice);
            }
            Kind::Const(constant) => constant.to_string(),
            Kind::Unknown(value) => self.value(value, 2),
            Kind::Extend(sign, narrow) => {
                format!(
                    "({}{width}){}",
                    if sign == Sign::Signed { 's' } else { 'u' },
                    self.at(narrow, Level::Tight)
                )
            }
            Kind::Trunc(wide) => format!("(u{width}){}", self.at(wide, Level::Tight)),
            Kind::Extreme(extreme, ref list) => {
                let name = if matches!(extreme, Extreme::Min(_)) { "min" } else { "max" };
                let prefix = if self.ir.is_none() {
                    ""
                } else if extreme.sign() == Sign::Signed {
                    "s"
                } else {
                    "u"
                };
                format!("{prefix}{name}({})", self.list(list, extreme.sign(), Level::Choice, ", "))
            }
            Kind::Choose(n, k) => format!("choose({}, {k})", self.expr(n)),
            Kind::Rec(id, ref operands) => {
                let header = self.scev.loops[id].header;
                let header = self.ir.map_or(header.to_string(), |ir| ir.block(header));
                format!("{{{}}}<{header}>", self.list(operands, Sign::Signed, Level::Sum, ", +, "))
            }
        };
        (text, Level::Tight)
    }

    /// What is added comes before what is subtracted.
    fn sum(&self, width: u32, constant: u128, terms: &[(Expr, u128)]) -> (String, Level) {
        let mut parts: Vec<(bool, String)> = Vec::new();
        let ceilings: Vec<_> = terms.iter().map(|&term| self.as_ceiling(term, terms)).collect();
        for (&(term, coefficient), ceiling) in terms.iter().zip(&ceilings) {
            if ceilings.iter().flatten().any(|&(first, _)| first == term) {
                continue;
            }
            let coefficient = bits::signed(width, coefficient);
            let text =
                |level| ceiling.clone().map_or_else(|| self.at(term, level), |(_, text)| text);
            parts.push(match coefficient.unsigned_abs() {
                1 => (coefficient < 0, text(Level::Product)),
                size => (coefficient < 0, format!("{size} * {}", text(Level::Tight))),
            });
        }
        let constant = bits::signed(width, constant);
        parts.extend((constant != 0).then(|| (constant < 0, constant.unsigned_abs().to_string())));
        parts.sort_by_key(|&(is_negative, _)| is_negative);
        let mut text = String::new();
        for (is_negative, part) in &parts {
            text += [[" + ", " - "], ["", "-"]][usize::from(text.is_empty())]
                [usize::from(*is_negative)];
            text += part;
        }
        (text, if parts.len() == 1 { Level::Product } else { Level::Sum })
    }

    /// Reads the second term of `min(d, 1) + (d - min(d, 1)) / s` as the whole, and says which term
    /// is the first.
    fn as_ceiling(
        &self,
        (term, coefficient): (Expr, u128),
        terms: &[(Expr, u128)],
    ) -> Option<(Expr, String)> {
        let exprs = &self.scev.exprs;
        let Kind::Div(rest, divisor) = *exprs.kind(term) else { return None };
        terms.iter().filter(|other| other.1 == coefficient).find_map(|&(first, _)| {
            let Kind::Extreme(Extreme::Min(Sign::Unsigned), list) = exprs.kind(first) else {
                return None;
            };
            let (constant, mut parts) = exprs.terms(rest);
            parts.retain(|part| *part != (first, bits::mask(exprs.width(first))));
            (list.len() == 2
                && exprs.as_constant(list[1]) == Some(1)
                && exprs.terms(list[0]) == (constant, parts))
                .then(|| {
                    (first, format!("DIV_ROUND_UP({}, {})", self.expr(list[0]), self.expr(divisor)))
                })
        })
    }

    /// A value without a name is described by its definition, to a small depth.
    fn value(&self, value: Value, depth: u32) -> String {
        let function = self.scev.function;
        let operand = |index: usize| self.value(function[value].args[index], depth - 1);
        match (function.names.get(&value), function.signed_constant(value), &function[value].op) {
            _ if let Some(ir) = self.ir => ir.value(value),
            (_, Some(constant), _) => constant.to_string(),
            (Some(name), ..) => name.to_string(),
            _ if depth == 0 => value.to_string(),
            (.., Op::Load(_)) => format!("*{}", operand(0)),
            (.., Op::Cast(_)) => operand(0),
            (.., &Op::Binary(op)) if let Some(operator) = c_operator(op) => {
                format!("({} {operator} {})", operand(0), operand(1))
            }
            _ => value.to_string(),
        }
    }
}

fn c_operator(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::UDiv | BinaryOp::SDiv => "/",
        BinaryOp::URem | BinaryOp::SRem => "%",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::Shl => "<<",
        BinaryOp::LShr | BinaryOp::AShr => ">>",
        _ => return None,
    })
}
