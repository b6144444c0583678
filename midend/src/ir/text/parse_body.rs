//! Reads a function's slots and blocks from the text form. Values and blocks may be used before
//! their line.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Parsed};
use super::parse_types::{SymbolIndex, signature, ty};
use super::spelling::{OPS, TYPES, read, read_vector};
use crate::ir::{
    Access, Args, Asm, AsmOperand, Block, Edge, Function, Loc, Op, Slot, SlotData, Terminator,
    Trap, Type, Value, eval,
};

/// Reads from after the `{` to after the `}`.
pub fn body<'a>(
    lexer: &mut Lexer<'a>,
    symbols: &SymbolIndex,
    mut function: Function,
) -> Parsed<Function> {
    function.layout.clear();
    let mut reader = Reader {
        symbols,
        function,
        values: Names::default(),
        blocks: Names::default(),
        slots: FxHashMap::default(),
    };
    lexer.end_line()?;
    while lexer.eat("slot") {
        let name = lexer.word()?;
        let (size, align) = lexer.size_and_align()?;
        reader.slots.insert(
            name,
            reader.function.slots.push(SlotData { size, align, name: Some(name.into()) }),
        );
        lexer.end_line()?;
    }
    let mut layout = vec![reader.block(lexer)?];
    while !lexer.eat("}") {
        layout.push(reader.block(lexer)?);
    }
    if let Some(name) = reader.values.undefined().or(reader.blocks.undefined()) {
        return Err(lexer
            .error(format!("`{name}` is used but not defined in `{}`", reader.function.name())));
    }
    reader.function.layout = layout;
    Ok(reader.function)
}

/// Each name's entity, and whether its definition has been seen.
struct Names<'a, T>(FxHashMap<&'a str, (T, bool)>);

impl<T> Default for Names<'_, T> {
    fn default() -> Self {
        Names(FxHashMap::default())
    }
}

impl<'a, T: Copy> Names<'a, T> {
    fn mention(&mut self, name: &'a str, create: impl FnOnce() -> T) -> &mut (T, bool) {
        self.0.entry(name).or_insert_with(|| (create(), false))
    }

    fn define(&mut self, lexer: &mut Lexer<'a>, create: impl FnOnce() -> T) -> Parsed<T> {
        let name = lexer.word()?;
        let (entity, defined) = self.mention(name, create);
        if std::mem::replace(defined, true) {
            Err(lexer.error(format!("`{name}` is defined twice")))
        } else {
            Ok(*entity)
        }
    }

    fn undefined(&self) -> Option<&'a str> {
        self.0.iter().filter(|(_, (_, defined))| !defined).map(|(name, _)| *name).min()
    }
}

struct Reader<'a, 's> {
    symbols: &'s SymbolIndex,
    function: Function,
    values: Names<'a, Value>,
    blocks: Names<'a, Block>,
    slots: FxHashMap<&'a str, Slot>,
}

fn placeholder(function: &mut Function) -> Value {
    function.create(Op::Param, Type::Void, &[], Loc::UNKNOWN)
}

impl<'a> Reader<'a, '_> {
    fn block(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Block> {
        let block = self.blocks.define(lexer, || self.function.add_block())?;
        if lexer.peek() == "(" {
            self.function[block].params = lexer.list("(", ")", |lexer| self.result(lexer))?;
        }
        lexer.expect(":")?;
        loop {
            lexer.end_line()?;
            let mut ahead = *lexer;
            ahead.next();
            let inst = if matches!(ahead.peek(), ":" | "=") {
                let result = self.result(lexer)?;
                lexer.expect("=")?;
                result
            } else if let Some(terminator) = self.terminator(lexer)? {
                self.function[block].terminator = terminator;
                return lexer.end_line().map(|()| block);
            } else {
                placeholder(&mut self.function)
            };
            self.function[inst].op = op(lexer)?;
            self.function[inst].args = self.operands(lexer)?;
            self.function[block].insts.push(inst);
        }
    }

    fn result(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Value> {
        let name = lexer.peek();
        let value = self.values.define(lexer, || placeholder(&mut self.function))?;
        self.function.names.insert(value, name.into());
        if lexer.eat(":") {
            self.function[value].ty = ty(lexer)?;
        }
        Ok(value)
    }

    fn operands(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Args> {
        let mut args = Args::new();
        while !lexer.at_line_end() {
            if !args.is_empty() {
                lexer.expect(",")?;
            }
            args.push(self.operand(lexer)?);
        }
        Ok(args)
    }

    fn operand(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Value> {
        if lexer.peek() == "@" {
            return Ok(self.function.symbol_addr(self.symbols.reference(lexer)?));
        }
        if lexer.eat("$") {
            let slot =
                *self.slots.get(lexer.peek()).ok_or_else(|| lexer.expected("a declared slot"))?;
            lexer.next();
            return Ok(self.function.slot_addr(slot));
        }
        let word = lexer.word()?;
        if word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            return Ok(self.values.mention(word, || placeholder(&mut self.function)).0);
        }
        let (ty, bits) = constant(word)
            .ok_or_else(|| lexer.error(format!("`{word}` is not a constant such as `1i32`")))?;
        Ok(self.function.bits(ty, bits))
    }

    fn edge(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Edge> {
        let target = self.blocks.mention(lexer.word()?, || self.function.add_block()).0;
        let args = if lexer.peek() == "(" {
            lexer.list("(", ")", |lexer| self.operand(lexer))?
        } else {
            Vec::new()
        };
        Ok(Edge::with(target, &args))
    }

    fn terminator(&mut self, lexer: &mut Lexer<'a>) -> Parsed<Option<Terminator>> {
        let hints =
            [("branch", None), ("branch.likely", Some(true)), ("branch.unlikely", Some(false))];
        Ok(Some(if lexer.eat("jump") {
            Terminator::Jump(self.edge(lexer)?)
        } else if let Some(expected) = lexer.choice(&hints) {
            let condition = self.operand(lexer)?;
            let mut edge = || lexer.expect(",").and_then(|()| self.edge(lexer));
            Terminator::Branch { condition, edges: [edge()?, edge()?], expected }
        } else if lexer.eat("switch") {
            let value = self.operand(lexer)?;
            let arm = |lexer: &mut Lexer<'a>| {
                Ok((lexer.number::<u64>()?, lexer.expect(":").and_then(|()| self.edge(lexer))?))
            };
            let (cases, mut edges): (_, Vec<_>) = lexer.list("[", "]", arm)?.into_iter().unzip();
            edges.push(self.edge(lexer)?);
            Terminator::Switch { value, cases, edges }
        } else if lexer.eat("return") {
            Terminator::Return((!lexer.at_line_end()).then(|| self.operand(lexer)).transpose()?)
        } else {
            return Ok(lexer
                .choice(&[("unreachable", Trap::Unreachable), ("trap", Trap::Explicit)])
                .map(Terminator::Trap));
        }))
    }
}

fn constant(word: &str) -> Option<(Type, u128)> {
    let (digits, ty) =
        TYPES.iter().find_map(|&(suffix, ty)| Some((word.strip_suffix(suffix)?, ty)))?;
    let bits = match digits.strip_prefix('#').or(digits.strip_prefix("0x")) {
        Some(hex) => u128::from_str_radix(hex, 16).ok()?,
        None if ty.is_float() => eval::float_bits(ty, digits.parse().ok()?),
        None => digits.parse::<i128>().ok()? as u128,
    };
    Some((ty, bits))
}

fn op(lexer: &mut Lexer) -> Parsed<Op> {
    let word = lexer.word()?;
    let (name, detail) = word.split_once('.').unwrap_or((word, ""));
    let align = detail.strip_suffix(".volatile");
    let access = align
        .unwrap_or(detail)
        .parse()
        .ok()
        .map(|bytes| Access { align: bytes, volatile: align.is_some() });
    let op = match name {
        "load" => access.map(Op::Load),
        "store" => access.map(Op::Store),
        "memcopy" => access.map(Op::MemCopy),
        "memset" => access.map(Op::MemSet),
        "lanes" => read_vector(detail),
        "asm_output" => detail.parse().ok().map(Op::AsmOutput),
        "call" => Some(Op::Call(signature(lexer)?)),
        "asm" => Some(Op::Asm(Arc::new(asm(lexer)?))),
        _ => read(OPS, word),
    };
    op.ok_or_else(|| lexer.error(format!("`{word}` is not an operation")))
}

fn asm(lexer: &mut Lexer) -> Parsed<Asm> {
    let operand = |lexer: &mut Lexer| {
        Ok(AsmOperand {
            constraint: lexer.string()?,
            bytes: lexer.number()?,
            name: lexer.labelled_string("name")?,
            register: lexer.labelled_string("register")?,
            in_memory: lexer.eat("in_memory"),
        })
    };
    Ok(Asm {
        volatile: lexer.eat("volatile"),
        template: lexer.string()?,
        outputs: lexer.list("[", "]", operand)?,
        inputs: lexer.list("[", "]", operand)?,
        clobbers: lexer.list("[", "]", Lexer::string)?,
        labels: lexer.list("[", "]", Lexer::string)?,
    })
}
