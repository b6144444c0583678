//! Writes a relocatable ELF object that GNU ld links with gcc's.
//!
//! Only the undefined symbols that something uses appear, so `nm -u` lists exactly what the code
//! needs.

mod alloca;

use kjit_midend::ir::{Data, Linkage, Module, Symbol, SymbolKind};
use kjit_midend::target::{BackEnd, Target};
use object::write::{self, Object, SectionId, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionKind, SymbolScope,
    elf,
};
use rustc_hash::FxHashMap;

use crate::code::{Code, Relocation, RelocationKind, RelocationTarget};
use crate::compile::{Compiled, LinkError};
use crate::link::{LARGEST_IMAGE, follow_aliases, patch};

pub fn write_object(module: &Module, compiled: &Compiled) -> Result<Vec<u8>, LinkError> {
    let architecture = match module.target.back_end {
        BackEnd::Cranelift => Architecture::X86_64,
        BackEnd::I686 => Architecture::I386,
        BackEnd::Armv4t | BackEnd::Armv7 => Architecture::Arm,
        BackEnd::None => return Err(LinkError::NoBackEnd(module.target)),
    };
    let object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    let mut writer = Writer {
        module,
        object,
        sections: Default::default(),
        symbols: Default::default(),
        pending: Vec::new(),
    };
    for (symbol, code) in &compiled.functions {
        writer.function(*symbol, code)?;
    }
    for (symbol, data) in &module.symbols {
        data.data().map_or(Ok(()), |data| writer.data(symbol, data))?;
    }
    for (symbol, data) in &module.symbols {
        if let SymbolKind::Alias(_) = data.kind {
            writer.alias(symbol)?;
        }
    }
    writer.finish()
}

struct Writer<'a> {
    module: &'a Module,
    object: Object<'a>,
    sections: FxHashMap<&'a str, SectionId>,
    symbols: FxHashMap<RelocationTarget, SymbolId>,
    /// Relocations wait until every definition has its symbol. The offset is that of their function
    /// or object.
    pending: Vec<(SectionId, u64, Relocation)>,
}

impl<'a> Writer<'a> {
    fn function(&mut self, symbol: Symbol, code: &Code) -> Result<(), LinkError> {
        let data = &self.module.symbols[symbol];
        let section = self.section(data.section.as_deref().unwrap_or(".text"), SectionKind::Text);
        let offset = self.append(section, code.bytes.clone(), code.align, &code.relocations)?;
        self.define(
            symbol,
            object::SymbolKind::Text,
            SymbolSection::Section(section),
            offset,
            code.bytes.len() as u64,
        );
        if self.module.target.back_end.is_arm() {
            for (part, is_data) in code.parts(code.bytes.len() as u32) {
                let mark = new_symbol(
                    if is_data { "$d" } else { "$a" },
                    object::SymbolKind::Label,
                    Linkage::Internal,
                );
                let (section, value) =
                    (SymbolSection::Section(section), offset + u64::from(part.start));
                self.object.add_symbol(write::Symbol { section, value, ..mark });
            }
        }
        if data.attributes().constructor {
            let section = self.section(".init_array", SectionKind::Elf(elf::SHT_INIT_ARRAY));
            let sh_flags = (elf::SHF_ALLOC | elf::SHF_WRITE).into();
            self.object.section_mut(section).flags = object::SectionFlags::Elf { sh_flags };
            let word = self.module.target.word().bytes();
            self.append(section, vec![0; word as usize], word, &[self.pointer(0, symbol, 0)])?;
        }
        Ok(())
    }

    fn data(&mut self, symbol: Symbol, data: &Data) -> Result<(), LinkError> {
        let has_pointers = !data.relocations.is_empty();
        let (name, kind) = match self.module.symbols[symbol].section.as_deref() {
            // A named section may go on to hold constants and variables alike.
            Some(name) => (name, SectionKind::Data),
            None if data.read_only && has_pointers => {
                (".data.rel.ro", SectionKind::ReadOnlyDataWithRel)
            }
            None if data.read_only => (".rodata", SectionKind::ReadOnlyData),
            None if has_pointers || data.bytes.iter().any(|&byte| byte != 0) => {
                (".data", SectionKind::Data)
            }
            None => (".bss", SectionKind::UninitializedData),
        };
        if data.size > LARGEST_IMAGE {
            return Err(LinkError::TooLarge(format!(
                "`{}` takes more than 1 GiB",
                self.module.symbols[symbol].name
            )));
        }
        let section = self.section(name, kind);
        let offset = if kind.is_bss() && self.object.section(section).is_bss() {
            self.object.append_section_bss(section, data.size, data.align.max(1).into())
        } else {
            let mut bytes = data.bytes.clone();
            bytes.resize(data.size as usize, 0);
            let pointers = data
                .relocations
                .iter()
                .map(|at| self.pointer(at.offset as u32, at.symbol, at.addend));
            self.append(section, bytes, data.align, &pointers.collect::<Vec<_>>())?
        };
        self.define(
            symbol,
            object::SymbolKind::Data,
            SymbolSection::Section(section),
            offset,
            data.size,
        );
        Ok(())
    }

    /// An alias of something undefined is only another name for it within this object.
    fn alias(&mut self, symbol: Symbol) -> Result<(), LinkError> {
        let meant = self.symbol(RelocationTarget::Symbol(follow_aliases(self.module, symbol)?));
        match *self.object.symbol(meant) {
            write::Symbol { section: SymbolSection::Undefined, .. } => {
                self.symbols.insert(RelocationTarget::Symbol(symbol), meant);
            }
            write::Symbol { kind, section, value, size, .. } => {
                self.define(symbol, kind, section, value, size)
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Vec<u8>, LinkError> {
        let target = self.module.target;
        let invalid = |error: write::Error| LinkError::Invalid(error.to_string());
        let needs_alloca = |(_, _, relocation): &(_, _, Relocation)| match relocation.target {
            RelocationTarget::Helper(name) => name.starts_with("__kjit_"),
            RelocationTarget::Symbol(_) => false,
        };
        if self.pending.iter().any(needs_alloca) {
            let text = self.section(".text", SectionKind::Text);
            alloca::define(&mut self.object, text).map_err(invalid)?;
        }
        for (section, start, relocation) in std::mem::take(&mut self.pending) {
            let entry = write::Relocation {
                offset: start + u64::from(relocation.offset),
                symbol: self.symbol(relocation.target),
                addend: if target.back_end == BackEnd::Cranelift { relocation.addend } else { 0 },
                flags: RelocationFlags::Elf { r_type: relocation_type(target, relocation.kind) },
            };
            self.object.add_relocation(section, entry).map_err(invalid)?;
        }
        // Without this, ld makes the stack executable.
        self.section(".note.GNU-stack", SectionKind::Other);
        if target.back_end.is_arm() {
            self.object.flags =
                FileFlags::Elf { os_abi: 0, abi_version: 0, e_flags: elf::EF_ARM_EABI_VER5 };
            let section =
                self.section(".ARM.attributes", SectionKind::Elf(elf::SHT_ARM_ATTRIBUTES));
            self.object.append_section_data(section, &arm_attributes(target), 1);
        }
        self.object.write().map_err(invalid)
    }

    /// The 32-bit targets keep each addend in its field, and x86_64 in its relocation.
    fn append(
        &mut self,
        section: SectionId,
        mut bytes: Vec<u8>,
        align: u32,
        relocations: &[Relocation],
    ) -> Result<u64, LinkError> {
        for &Relocation { offset, kind, addend, .. } in relocations {
            let in_field = if self.module.target.back_end == BackEnd::Cranelift {
                0
            } else {
                (addend as i32).into()
            };
            let is_half = matches!(kind, RelocationKind::ArmMovw | RelocationKind::ArmMovt);
            patch(kind, &mut bytes[offset as usize..], in_field)
                .filter(|()| !is_half || i16::try_from(in_field).is_ok())
                .ok_or_else(|| {
                    LinkError::Invalid(format!("an offset of {addend} does not fit its relocation"))
                })?;
        }
        if self.object.section(section).is_bss() {
            return Err(LinkError::Invalid(
                "`.bss` cannot hold code or initialised objects".into(),
            ));
        }
        let start = self.object.append_section_data(section, &bytes, align.max(1).into());
        self.pending
            .extend(relocations.iter().map(|relocation| (section, start, relocation.clone())));
        Ok(start)
    }

    fn pointer(&self, offset: u32, symbol: Symbol, addend: i64) -> Relocation {
        let is_wide = self.module.target.back_end == BackEnd::Cranelift;
        let kind = if is_wide { RelocationKind::Absolute64 } else { RelocationKind::Absolute32 };
        Relocation { offset, kind, target: RelocationTarget::Symbol(symbol), addend }
    }

    fn section(&mut self, name: &'a str, kind: SectionKind) -> SectionId {
        *self
            .sections
            .entry(name)
            .or_insert_with(|| self.object.add_section(Vec::new(), name.into(), kind))
    }

    fn define(
        &mut self,
        symbol: Symbol,
        kind: object::SymbolKind,
        section: SymbolSection,
        value: u64,
        size: u64,
    ) {
        let data = &self.module.symbols[symbol];
        let id = self.object.add_symbol(write::Symbol {
            section,
            value,
            size,
            ..new_symbol(&data.name, kind, data.linkage)
        });
        self.symbols.insert(RelocationTarget::Symbol(symbol), id);
    }

    /// What has no symbol by now is undefined, unless it is a helper that shares its name with a
    /// definition.
    fn symbol(&mut self, target: RelocationTarget) -> SymbolId {
        *self.symbols.entry(target).or_insert_with(|| {
            let (name, is_weak) = match target {
                RelocationTarget::Helper(name) => (name, false),
                RelocationTarget::Symbol(symbol) => (
                    &*self.module.symbols[symbol].name,
                    self.module.symbols[symbol].linkage == Linkage::Weak,
                ),
            };
            let linkage = if is_weak { Linkage::Weak } else { Linkage::External };
            let known = self
                .object
                .symbol_id(name.as_bytes())
                .filter(|&id| !self.object.symbol(id).is_local());
            known.unwrap_or_else(|| {
                self.object.add_symbol(new_symbol(name, object::SymbolKind::Text, linkage))
            })
        })
    }
}

/// It is undefined until it is given a section.
fn new_symbol(name: &str, kind: object::SymbolKind, linkage: Linkage) -> write::Symbol {
    write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind,
        scope: if linkage == Linkage::Internal {
            SymbolScope::Compilation
        } else {
            SymbolScope::Dynamic
        },
        weak: linkage == Linkage::Weak,
        section: SymbolSection::Undefined,
        flags: object::SymbolFlags::None,
    }
}

fn relocation_type(target: Target, kind: RelocationKind) -> u32 {
    use RelocationKind::*;
    match (kind, target.back_end) {
        (Absolute32, BackEnd::Cranelift) => elf::R_X86_64_32,
        (Absolute32, BackEnd::I686) => elf::R_386_32,
        (Absolute32, _) => elf::R_ARM_ABS32,
        (Relative32, BackEnd::Cranelift) => elf::R_X86_64_PC32,
        (Call32, BackEnd::Cranelift) => elf::R_X86_64_PLT32,
        (Relative32 | Call32, BackEnd::I686) => elf::R_386_PC32,
        (Relative32 | Call32, _) => elf::R_ARM_REL32,
        (Absolute64, _) => elf::R_X86_64_64,
        (GotRelative32, _) => elf::R_X86_64_GOTPCREL,
        (ArmCall, _) => elf::R_ARM_CALL,
        (ArmJump, _) => elf::R_ARM_JUMP24,
        (ArmMovw, _) => elf::R_ARM_MOVW_ABS_NC,
        (ArmMovt, _) => elf::R_ARM_MOVT_ABS,
    }
}

/// The build attributes by which ld chooses its veneers and refuses to mix incompatible objects.
fn arm_attributes(target: Target) -> Vec<u8> {
    const FILE: u8 = 1;
    const CPU_ARCH: u8 = 6;
    const CPU_ARCH_PROFILE: u8 = 7;
    const ARM_ISA_USE: u8 = 8;
    const ALIGN_NEEDED: u8 = 24;
    const ALIGN_PRESERVED: u8 = 25;
    const ENUM_SIZE: u8 = 26;
    const UNALIGNED_ACCESS: u8 = 34;
    let unaligned = target.features.unaligned_access.into();
    let architecture: &[u8] = if target.back_end == BackEnd::Armv7 {
        &[CPU_ARCH, 10, CPU_ARCH_PROFILE, b'A']
    } else {
        &[CPU_ARCH, 2]
    };
    let rest = [
        ARM_ISA_USE,
        1,
        ALIGN_NEEDED,
        1,
        ALIGN_PRESERVED,
        1,
        ENUM_SIZE,
        2,
        UNALIGNED_ACCESS,
        unaligned,
    ];
    let tags = [architecture, &rest].concat();
    let file = [&[FILE][..], &(tags.len() as u32 + 5).to_le_bytes(), &tags].concat();
    [b"A", &(file.len() as u32 + 10).to_le_bytes()[..], b"aeabi\0", &file].concat()
}
