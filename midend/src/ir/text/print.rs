//! Writes the text form.

use std::borrow::Cow;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::lexer::is_word_char;
use super::spelling::{EXTENSIONS, INLININGS, LINKAGES, OPS, attribute_flags, spell, spell_vector};
use crate::ir::{
    AbiType, Access, Asm, AsmOperand, Block, Data, Edge, Function, Module, Op, Signature, Symbol,
    SymbolKind, Symbols, Terminator, Trap, Type, Value, eval,
};

pub fn print(module: &Module) -> String {
    let names = symbol_names(&module.symbols);
    let mut text = format!("target {}\n", module.target);
    for (symbol, data) in &module.symbols {
        let mut words: Vec<String> =
            spell(LINKAGES, &data.linkage).into_iter().map(String::from).collect();
        words.extend(data.retained.then(|| "retained".into()));
        words.extend(data.section.iter().map(|section| format!("section {}", quoted(section))));
        let name = &names[symbol];
        let keyword = match &data.kind {
            SymbolKind::Function { signature, attributes } => {
                words.extend(spell(INLININGS, &attributes.inlining).map(String::from));
                let set = attribute_flags(&mut { *attributes })
                    .map(|(word, flag)| flag.then(|| word.to_string()));
                words.extend(set.into_iter().flatten());
                let signature = module.body(symbol).map_or(signature, |body| &body.signature);
                words.push(format!("{name}{}", signature_text(signature)));
                "function"
            }
            SymbolKind::Data(contents) => {
                words.push(name.clone());
                words.extend(contents.iter().map(|contents| data_text(contents, &names)));
                "data"
            }
            SymbolKind::Alias(of) => {
                words.push(format!("{name} = {}", names[*of]));
                "alias"
            }
        };
        let head = format!("{keyword} {}", words.join(" "));
        text += &match module.body(symbol) {
            Some(body) => format!(
                "\n{head} {{\n{}}}\n",
                Printer::with_names(body, Cow::Borrowed(&names)).body()
            ),
            None => format!("{head}\n"),
        };
    }
    text
}

type SymbolNames = SecondaryMap<Symbol, String>;

/// Internal symbols may share a name, so later ones get `~2`, `~3`.
fn symbol_names(symbols: &Symbols) -> SymbolNames {
    let mut seen: FxHashMap<&str, u32> = FxHashMap::default();
    let mut names = SecondaryMap::new();
    for (symbol, data) in symbols {
        let count = seen.entry(&data.name).and_modify(|count| *count += 1).or_insert(1);
        let name =
            if *count == 1 { data.name.to_string() } else { format!("{}~{count}", data.name) };
        let plain = !name.is_empty() && name.chars().all(is_word_char);
        names[symbol] = format!("@{}", if plain { name } else { quoted(&name) });
    }
    names
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn list<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(", ")
}

fn data_text(data: &Data, names: &SymbolNames) -> String {
    let mut text = format!(
        "size {} align {}{}",
        data.size,
        data.align,
        if data.read_only { " readonly" } else { "" }
    );
    if !data.bytes.is_empty() {
        text += &format!(
            " bytes \"{}\"",
            data.bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()
        );
    }
    if !data.relocations.is_empty() {
        text += &format!(
            " {{ {} }}",
            list(&data.relocations, |r| format!(
                "{}: {} + {}",
                r.offset, names[r.symbol], r.addend
            ))
        );
    }
    text
}

fn signature_text(signature: &Signature) -> String {
    let mut params: Vec<String> = signature.params.iter().map(abi_type_text).collect();
    if let Some(fixed) = signature.fixed {
        params.insert(fixed.min(params.len()), "...".into());
    }
    let mut words = vec![format!("({})", params.join(", "))];
    words.extend(signature.result.iter().map(|result| format!("-> {}", abi_type_text(result))));
    let convention = signature.convention;
    words.extend((convention.regparm > 0).then(|| format!("regparm {}", convention.regparm)));
    words.extend(convention.reg_struct_return.then(|| "reg_struct_return".into()));
    words.extend(convention.soft_float.then(|| "soft_float".into()));
    words.join(" ")
}

fn abi_type_text(abi_type: &AbiType) -> String {
    match abi_type {
        AbiType::Scalar { ty, extension } => {
            spell(EXTENSIONS, extension).map_or(ty.to_string(), |word| format!("{ty} {word}"))
        }
        AbiType::Aggregate(aggregate) => {
            let scalars = list(&aggregate.scalars, |(offset, ty)| format!("{offset}: {ty}"));
            let in_memory = if aggregate.in_memory { " in_memory" } else { "" };
            let x87 = if aggregate.is_x87 { " x87" } else { "" };
            format!("size {} align {}{in_memory}{x87} [{scalars}]", aggregate.size, aggregate.align)
        }
    }
}

fn asm_text(asm: &Asm) -> String {
    let operand = |operand: &AsmOperand| {
        let mut words = vec![quoted(&operand.constraint), operand.bytes.to_string()];
        words.extend(operand.name.iter().map(|name| format!("name {}", quoted(name))));
        words.extend(
            operand.register.iter().map(|register| format!("register {}", quoted(register))),
        );
        words.extend(operand.in_memory.then(|| "in_memory".into()));
        words.join(" ")
    };
    let strings = |strings: &[String]| list(strings, |text| quoted(text));
    format!(
        "asm {}{} [{}] [{}] [{}] [{}]",
        if asm.volatile { "volatile " } else { "" },
        quoted(&asm.template),
        list(&asm.outputs, operand),
        list(&asm.inputs, operand),
        strings(&asm.clobbers),
        strings(&asm.labels)
    )
}

/// Spells the parts of one function as `print` does, for listings and messages.
pub struct Printer<'a> {
    function: &'a Function,
    symbols: Cow<'a, SymbolNames>,
    values: SecondaryMap<Value, Option<u32>>,
    blocks: SecondaryMap<Block, Option<u32>>,
}

impl<'a> Printer<'a> {
    pub fn new(function: &'a Function, symbols: &Symbols) -> Printer<'a> {
        Printer::with_names(function, Cow::Owned(symbol_names(symbols)))
    }

    fn with_names(function: &'a Function, symbols: Cow<'a, SymbolNames>) -> Printer<'a> {
        let mut printer =
            Printer { function, symbols, values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        let mut numbers = 0..;
        for (number, &block) in (0..).zip(&function.layout) {
            printer.blocks[block] = Some(number);
            for &value in function[block].params.iter().chain(&function[block].insts) {
                if function.ty(value) != Type::Void || matches!(function[value].op, Op::Asm(_)) {
                    printer.values[value] = numbers.next();
                }
            }
        }
        printer
    }

    /// The slots and the blocks.
    pub fn body(&self) -> String {
        let slots = self.function.slots.iter();
        let mut text: String = slots
            .map(|(slot, data)| {
                format!("    slot {slot} size {} align {}\n", data.size, data.align)
            })
            .collect();
        for &block in &self.function.layout {
            text += &format!("{}:\n", self.block_header(block));
            for &inst in &self.function[block].insts {
                text += &format!("    {}\n", self.instruction(inst));
            }
            text += &format!("    {}\n", self.terminator(&self.function[block].terminator));
        }
        text
    }

    pub fn block(&self, block: Block) -> String {
        self.blocks[block].map_or(format!("removed.{block}"), |number| format!("b{number}"))
    }

    pub fn block_header(&self, block: Block) -> String {
        self.with_list(block, &self.function[block].params, |param| {
            format!("{}: {}", self.value(param), self.function.ty(param))
        })
    }

    fn with_list(&self, block: Block, values: &[Value], text: impl Fn(Value) -> String) -> String {
        if values.is_empty() {
            self.block(block)
        } else {
            format!("{}({})", self.block(block), list(values.iter().copied(), text))
        }
    }

    pub fn value(&self, value: Value) -> String {
        let ty = self.function.ty(value);
        match (&self.function[value].op, self.function.constant(value)) {
            (_, Some(bits)) if ty.is_float() => match eval::float_value(ty, bits) {
                float if float.is_finite() => format!("{float:?}{ty}"),
                _ => format!("#{bits:x}{ty}"),
            },
            (_, Some(bits)) if ty == Type::V128 => format!("#{bits:x}{ty}"),
            (_, Some(bits)) if ty == Type::I1 => format!("{bits}{ty}"),
            (_, Some(bits)) => format!("{}{ty}", ty.signed(bits)),
            (&Op::SymbolAddr(symbol), _) => self.symbols[symbol].clone(),
            (Op::SlotAddr(slot), _) => format!("${slot}"),
            _ => {
                self.values[value].map_or(format!("removed.{value}"), |number| format!("v{number}"))
            }
        }
    }

    pub fn instruction(&self, inst: Value) -> String {
        let data = &self.function[inst];
        let accessing = |word: &str, access: &Access| {
            format!("{word}.{}{}", access.align, if access.volatile { ".volatile" } else { "" })
        };
        let op = match &data.op {
            Op::Load(access) => accessing("load", access),
            Op::Store(access) => accessing("store", access),
            Op::MemCopy(access) => accessing("memcopy", access),
            Op::MemSet(access) => accessing("memset", access),
            Op::Call(signature) => format!("call {}", signature_text(signature)),
            &Op::Vector(lane, op) => spell_vector(lane, op),
            Op::Asm(asm) => asm_text(asm),
            Op::AsmOutput(index) => format!("asm_output.{index}"),
            op => spell(OPS, op).map_or_else(|| format!("{op:?}"), String::from),
        };
        let result = match (self.values[inst], data.ty) {
            (None, _) => String::new(),
            (_, Type::Void) => format!("{} = ", self.value(inst)),
            (_, ty) => format!("{}: {ty} = ", self.value(inst)),
        };
        format!("{result}{op} {}", list(&data.args, |&arg| self.value(arg))).trim_end().to_string()
    }

    pub fn terminator(&self, terminator: &Terminator) -> String {
        let edge = |edge: &Edge| self.with_list(edge.target, &edge.args, |arg| self.value(arg));
        match terminator {
            Terminator::Jump(to) => format!("jump {}", edge(to)),
            Terminator::Branch { condition, edges, expected } => {
                let hint =
                    expected.map_or("", |expected| if expected { ".likely" } else { ".unlikely" });
                format!("branch{hint} {}, {}", self.value(*condition), list(edges, edge))
            }
            Terminator::Switch { value, cases, edges } => {
                let arms =
                    list(cases.iter().zip(edges), |(case, to)| format!("{case}: {}", edge(to)));
                format!("switch {} [{arms}] {}", self.value(*value), list(edges.last(), edge))
            }
            Terminator::Return(Some(value)) => format!("return {}", self.value(*value)),
            Terminator::Return(None) => "return".into(),
            Terminator::Trap(Trap::Unreachable) => "unreachable".into(),
            Terminator::Trap(Trap::Explicit) => "trap".into(),
        }
    }
}
