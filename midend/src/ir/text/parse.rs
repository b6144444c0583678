//! Reads a module's symbols from the text form. The result still has to be verified.

use std::sync::Arc;

use cranelift_entity::EntityRef;

use super::lexer::{Lexer, Parsed};
use super::parse_body::body;
use super::parse_types::{SymbolIndex, signature};
use super::spelling::{INLININGS, LINKAGES, attribute_flags};
use crate::ir::{
    Attributes, Data, DataRelocation, Function, Linkage, Module, NoSources, SymbolData, SymbolKind,
    Unit, UnitId,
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
