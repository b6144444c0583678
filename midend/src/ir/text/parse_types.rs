//! Reads what a module's symbols and its bodies both hold: types, signatures and names of symbols.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Parsed};
use super::spelling::{EXTENSIONS, TYPES};
use crate::ir::{AbiType, Aggregate, Extension, Signature, Symbol, Type};

/// Symbols may be used before their line, so a first pass numbers them.
pub struct SymbolIndex(FxHashMap<String, Symbol>);

impl SymbolIndex {
    pub fn scan(mut lexer: Lexer) -> Parsed<SymbolIndex> {
        let mut index = FxHashMap::default();
        let (mut in_body, mut named) = (false, false);
        loop {
            match lexer.peek() {
                "" => return Ok(SymbolIndex(index)),
                "\"" => _ = lexer.string()?,
                "@" if !in_body && !std::mem::replace(&mut named, true) => {
                    let symbol = Symbol::new(index.len());
                    if index.insert(lexer.symbol_name()?, symbol).is_some() {
                        return Err(lexer.error("the symbol is declared twice"));
                    }
                }
                _ => match lexer.next() {
                    brace @ ("{" | "}") => in_body = brace == "{",
                    "\n" => named = false,
                    _ => {}
                },
            }
        }
    }

    pub fn reference(&self, lexer: &mut Lexer) -> Parsed<Symbol> {
        let name = lexer.symbol_name()?;
        self.0.get(&name).copied().ok_or_else(|| lexer.error(format!("`@{name}` is not declared")))
    }
}

pub fn signature(lexer: &mut Lexer) -> Parsed<Arc<Signature>> {
    let listed =
        lexer.list("(", ")", |lexer| (!lexer.eat("...")).then(|| abi_type(lexer)).transpose())?;
    let mut signature = Signature {
        fixed: listed.iter().position(Option::is_none),
        params: listed.into_iter().flatten().collect(),
        result: lexer.eat("->").then(|| abi_type(lexer)).transpose()?,
        ..Signature::default()
    };
    if lexer.eat("regparm") {
        signature.convention.regparm = lexer
            .choice(&[("1", 1), ("2", 2), ("3", 3)])
            .ok_or_else(|| lexer.expected("1, 2 or 3"))?;
    }
    signature.convention.reg_struct_return = lexer.eat("reg_struct_return");
    signature.convention.soft_float = lexer.eat("soft_float");
    Ok(Arc::new(signature))
}

fn abi_type(lexer: &mut Lexer) -> Parsed<AbiType> {
    if lexer.peek() != "size" {
        return Ok(AbiType::Scalar {
            ty: ty(lexer)?,
            extension: lexer.choice(EXTENSIONS).unwrap_or(Extension::None),
        });
    }
    let (size, align) = lexer.size_and_align()?;
    let in_memory = lexer.eat("in_memory");
    let is_x87 = lexer.eat("x87");
    let scalars = lexer.list("[", "]", |lexer| {
        Ok((lexer.number()?, lexer.expect(":").and_then(|()| ty(lexer))?))
    })?;
    Ok(AbiType::Aggregate(Arc::new(Aggregate { size, align, scalars, in_memory, is_x87 })))
}

pub fn ty(lexer: &mut Lexer) -> Parsed<Type> {
    lexer.choice(TYPES).ok_or_else(|| lexer.expected("a type"))
}
