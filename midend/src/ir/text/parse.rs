//! Reads a module's symbols from the text form. The result still has to be verified.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Parsed};
use super::parse_body::body;
use super::spelling::{EXTENSIONS, INLININGS, LINKAGES, TYPES, attribute_flags};
use crate::ir::{
    AbiType, Aggregate, Attributes, Data, DataRelocation, Extension, Function, Linkage, Module,
    NoSources, Signature, Symbol, SymbolData, SymbolKind, Type, Unit, UnitId,
};
use crate::target::Target;

pub fn parse(text: &str) -> Parsed<Module> {
    let mut lexer = Lexer::new(text);
    while lexer.eat("\n") {}
    let mut module = Module::new(Target::X86_64);
    if lexer.eat("target") {
        module.target = lexer
            .choice(&Vec::from_iter(Target::all().map(|target| (target.name(), target))))
            .ok_or_else(|| lexer.expected("a target"))?;
        lexer.end_line()?;
    }
    module.units.push(Unit::new(Arc::new(NoSources)));
    let names = SymbolIndex::scan(lexer)?;
    while !lexer.peek().is_empty() {
        symbol(&mut lexer, &names, &mut module)?;
        lexer.end_line()?;
    }
    Ok(module)
}

/// Symbols may be used before their line, so a first pass numbers them.
pub struct SymbolIndex(FxHashMap<String, Symbol>);

impl SymbolIndex {
    fn scan(mut lexer: Lexer) -> Parsed<SymbolIndex> {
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

fn symbol(lexer: &mut Lexer, names: &SymbolIndex, module: &mut Module) -> Parsed<()> {
    if !matches!(lexer.peek(), "function" | "data" | "alias") {
        return Err(lexer.expected("`function`, `data` or `alias`"));
    }
    let keyword = lexer.next();
    let linkage = lexer.choice(LINKAGES).unwrap_or(Linkage::External);
    let retained = lexer.eat("retained");
    let section = lexer.labelled_string("section")?.map(Arc::from);
    let mut attributes = Attributes {
        inlining: lexer.choice(INLININGS).unwrap_or_default(),
        ..Attributes::default()
    };
    for (word, flag) in attribute_flags(&mut attributes) {
        *flag = lexer.eat(word);
    }
    let name: Arc<str> = lexer.symbol_name()?.split('~').next().unwrap_or_default().into();
    let kind = match keyword {
        "alias" => SymbolKind::Alias(lexer.expect("=").and_then(|()| names.reference(lexer))?),
        "data" => SymbolKind::Data(
            (!lexer.at_line_end()).then(|| data(lexer, names, module.target)).transpose()?,
        ),
        _ => {
            let signature = signature(lexer)?;
            if lexer.eat("{") {
                let function = Function::new(
                    name.clone(),
                    UnitId::new(0),
                    signature.clone(),
                    module.target.word(),
                );
                module.bodies[module.symbols.next_key()] =
                    Some(Box::new(body(lexer, names, function)?));
            }
            SymbolKind::Function { signature, attributes }
        }
    };
    module.symbols.push(SymbolData { retained, section, ..SymbolData::new(name, linkage, kind) });
    Ok(())
}

fn data(lexer: &mut Lexer, names: &SymbolIndex, target: Target) -> Parsed<Data> {
    let (size, align) = lexer.size_and_align()?;
    let read_only = lexer.eat("readonly");
    let digits = lexer.labelled_string("bytes")?.unwrap_or_default();
    let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..digits.len()).step_by(2).map(byte).collect();
    let bytes = bytes.ok_or_else(|| lexer.error("bytes are pairs of hexadecimal digits"))?;
    let relocation = |lexer: &mut Lexer| {
        let offset = lexer.number()?;
        lexer.expect(":")?;
        let symbol = names.reference(lexer)?;
        Ok(DataRelocation {
            offset,
            symbol,
            addend: if lexer.eat("+") { lexer.number()? } else { 0 },
        })
    };
    let relocations =
        if lexer.peek() == "{" { lexer.list("{", "}", relocation)? } else { Vec::new() };
    let ends = relocations
        .iter()
        .map(|relocation| relocation.offset.saturating_add(target.word().bytes().into()));
    if ends.chain([bytes.len() as u64]).any(|end| end > size) {
        return Err(lexer.error("the contents are larger than the object"));
    }
    Ok(Data { size, align, read_only, bytes, relocations })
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
    let scalars = lexer.list("[", "]", |lexer| {
        Ok((lexer.number()?, lexer.expect(":").and_then(|()| ty(lexer))?))
    })?;
    Ok(AbiType::Aggregate(Arc::new(Aggregate { size, align, scalars, in_memory })))
}

pub fn ty(lexer: &mut Lexer) -> Parsed<Type> {
    lexer.choice(TYPES).ok_or_else(|| lexer.expected("a type"))
}
