//! Lists compiled code beside its source lines. The disassemblers are not kjit's, so a listing can
//! expose an emitter.

use std::fmt::Write;
use std::ops::Range;

use iced_x86::Formatter;
use kjit_midend::ir::{Function, Module};
use kjit_midend::target::BackEnd;
use yaxpeax_arch::{Decoder, U8Reader};

use crate::code::{Code, Relocation, RelocationKind, RelocationTarget};
use crate::compile::{Compiled, loc_at};

/// The bytes of an instruction or of a word of data, and its text.
type Line = (Range<u32>, String);

pub fn disassemble(module: &Module, compiled: &Compiled) -> String {
    let listing = |(symbol, code): &(_, Code)| {
        Some(format!(
            "{}:\n{}",
            module.symbols[*symbol].name,
            list(module, module.body(*symbol)?, code)
        ))
    };
    compiled.functions.iter().filter_map(listing).collect::<Vec<_>>().join("\n")
}

fn list(module: &Module, function: &Function, code: &Code) -> String {
    let mut relocations: Vec<&Relocation> = code.relocations.iter().collect();
    relocations.sort_by_key(|relocation| relocation.offset);
    let mut relocations = relocations.into_iter().peekable();
    let mut listing = String::new();
    let mut shown = None;
    for (part, is_data) in code.parts(code.bytes.len() as u32) {
        let bytes = &code.bytes[part.start as usize..part.end as usize];
        let lines = match module.target.back_end {
            _ if is_data => words(bytes, part.start, |word| format!(".long {word:#x}")),
            BackEnd::Armv4t | BackEnd::Armv7 => words(bytes, part.start, arm),
            _ => x86(bytes, part.start, module.target.word().bits()),
        };
        for (range, text) in lines {
            let loc = loc_at(code, range.start);
            let line =
                module.position(function, loc).map(|position| (position.file, position.line));
            if let Some((file, number)) = line.as_ref().filter(|_| !is_data && line != shown) {
                let source = module
                    .unit_of(function, loc)
                    .sources
                    .line_text(file, *number)
                    .unwrap_or_default();
                let _ = writeln!(
                    listing,
                    "{}",
                    format!("; {file}:{number}: {}", source.trim()).trim_end()
                );
                shown = line;
            }
            let _ = write!(listing, "{:6x}:  {text}", range.start);
            while let Some(relocation) =
                relocations.next_if(|relocation| relocation.offset < range.end)
            {
                let _ = write!(listing, "  ; {}", describe(module, relocation, range.end));
            }
            listing.push('\n');
        }
    }
    listing
}

fn words(bytes: &[u8], start: u32, text: impl Fn(u32) -> String) -> Vec<Line> {
    let line = |(at, chunk): (u32, &[u8])| {
        let word = chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        (at..at + chunk.len() as u32, text(word))
    };
    (start..).step_by(4).zip(bytes.chunks(4)).map(line).collect()
}

fn arm(word: u32) -> String {
    let decoded =
        yaxpeax_arm::armv7::InstDecoder::default().decode(&mut U8Reader::new(&word.to_le_bytes()));
    let text = decoded.ok().map(|instruction| instruction.to_string()).or_else(|| arm_media(word));
    text.unwrap_or_else(|| format!(".inst {word:#010x}"))
}

/// The armv7 instructions that the back end uses and the disassembler does not know.
fn arm_media(word: u32) -> Option<String> {
    const CONDITIONS: [&str; 15] =
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", ""];
    const REGISTERS: [&str; 16] = [
        "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "sb", "r10", "fp", "ip", "sp", "lr",
        "pc",
    ];
    let field = |lowest: u32, bits: u32| (word >> lowest & ((1 << bits) - 1)) as usize;
    let bit_range = format!(", {}, {}", field(7, 5), field(16, 5) + 1);
    let (name, rest) = match (word & 0x0fff_0ff0, word & 0x0fe0_0070) {
        _ if word == 0xf57f_f05b => return Some("dmb ish".into()),
        (0x06bf_0f30, _) => ("rev", ""),
        (0x06ff_0f30, _) => ("rbit", ""),
        (_, 0x07a0_0050) => ("sbfx", &*bit_range),
        (_, 0x07e0_0050) => ("ubfx", &*bit_range),
        _ => return None,
    };
    Some(format!(
        "{name}{} {}, {}{rest}",
        CONDITIONS.get(field(28, 4))?,
        REGISTERS[field(12, 4)],
        REGISTERS[field(0, 4)]
    ))
}

fn x86(bytes: &[u8], start: u32, bits: u32) -> Vec<Line> {
    let mut formatter = iced_x86::GasFormatter::new();
    formatter.options_mut().set_uppercase_hex(false);
    formatter.options_mut().set_branch_leading_zeros(false);
    formatter.options_mut().set_rip_relative_addresses(true);
    formatter.options_mut().set_space_after_operand_separator(true);
    let line = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        formatter.format(&instruction, &mut text);
        (instruction.ip32()..instruction.next_ip32(), text)
    };
    iced_x86::Decoder::with_ip(bits, bytes, start.into(), iced_x86::DecoderOptions::NONE)
        .into_iter()
        .map(line)
        .collect()
}

/// The symbol and offset that the instruction ending at `end` means, without the bias of the
/// program counter.
fn describe(module: &Module, relocation: &Relocation, end: u32) -> String {
    use RelocationKind::*;
    let name = match relocation.target {
        RelocationTarget::Symbol(symbol) => &module.symbols[symbol].name,
        RelocationTarget::Helper(name) => name,
    };
    let bias = match relocation.kind {
        Relative32 | Call32 | GotRelative32 => (end - relocation.offset).into(),
        ArmCall | ArmJump => 8,
        Absolute32 | Absolute64 | ArmMovw | ArmMovt => 0,
    };
    match relocation.addend + bias {
        0 => name.to_string(),
        offset => format!("{name}{offset:+}"),
    }
}
