//! Finds the missing helpers that compiled code calls, in ELF objects, modules and archives.
//!
//! Each relocation against one is traced to the function that holds it, and to a line if there is
//! DWARF.

use std::borrow::Cow;
use std::path::Path;

use addr2line::gimli;
use kjit_midend::diagnostic::{Diagnostic, Location};
use kjit_midend::ir::Position;
use kjit_midend::target::Target;
use object::elf::{R_RISCV_ADD8, R_RISCV_ADD64, R_RISCV_SUB8, R_RISCV_SUB64};
use object::read::archive::ArchiveFile;
use object::{
    Architecture, File, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex, SectionKind, SymbolKind,
};

use crate::{Finding, Provided, Rule, advice, assertions};

/// Thin archives name their members, which may be thin archives again.
const ARCHIVE_DEPTH: u32 = 8;

#[derive(Debug, thiserror::Error)]
pub enum ObjectError {
    #[error("not an ELF object or an archive of them: {0}")]
    Malformed(#[from] object::Error),
    #[error("the object is for {0:?}, which is not supported")]
    Architecture(Architecture),
    #[error("cannot read the archive's member {0}: {1}")]
    Member(String, std::io::Error),
    #[error("archives nest more than {ARCHIVE_DEPTH} deep")]
    TooDeep,
    #[error("the file is already linked, or holds no machine code (as with LTO)")]
    NoRelocatableCode,
}

/// What one object needs.
pub struct ObjectFindings {
    /// Its name in the archive, if it is in one.
    pub member: Option<String>,
    /// ARM objects of every version count as armv7.
    pub target: Target,
    /// A finding has a place only if there is debug information.
    pub findings: Vec<Finding>,
    /// The helpers that it defines.
    pub defined: Vec<String>,
}

/// Scans the file at `path`, whose content is `bytes`. A helper that any member of an archive
/// defines is not missing.
pub fn scan_objects(
    path: &Path,
    bytes: &[u8],
    provided: Provided,
) -> Result<Vec<ObjectFindings>, ObjectError> {
    let mut scan = Scan { provided, ..Scan::default() };
    scan.file(path, None, bytes, 0)?;
    for object in &mut scan.objects {
        object.findings.retain(|finding| {
            provided.forbids(&finding.symbol) || !scan.defined.contains(&finding.symbol)
        });
    }
    Ok(scan.objects)
}

#[derive(Default)]
struct Scan<'a> {
    provided: Provided<'a>,
    objects: Vec<ObjectFindings>,
    defined: Vec<String>,
}

impl Scan<'_> {
    fn file(
        &mut self,
        path: &Path,
        member: Option<String>,
        bytes: &[u8],
        depth: u32,
    ) -> Result<(), ObjectError> {
        if !bytes.starts_with(b"!<") {
            return self.object(member, &File::parse(bytes)?);
        }
        if depth == ARCHIVE_DEPTH {
            return Err(ObjectError::TooDeep);
        }
        for member in ArchiveFile::parse(bytes)?.members() {
            let member = member?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            let path = path.with_file_name(&name);
            let content = if member.is_thin() {
                Cow::Owned(
                    std::fs::read(&path)
                        .map_err(|cause| ObjectError::Member(name.clone(), cause))?,
                )
            } else {
                Cow::Borrowed(member.data(bytes)?)
            };
            self.file(&path, Some(name), &content, depth + 1)?;
        }
        Ok(())
    }

    fn object(&mut self, member: Option<String>, file: &File) -> Result<(), ObjectError> {
        let machine = match file {
            File::Elf32(elf) => elf.elf_header().e_machine.get(elf.endian()),
            File::Elf64(elf) => elf.elf_header().e_machine.get(elf.endian()),
            _ => 0,
        };
        let target = Target::of_object(machine, file.is_64(), !file.is_little_endian())
            .ok_or(ObjectError::Architecture(file.architecture()))?;
        if file.kind() != object::ObjectKind::Relocatable
            || file.symbol_by_name("__gnu_lto_slim").is_some()
        {
            return Err(ObjectError::NoRelocatableCode);
        }
        let exported = file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        let names = exported.filter_map(|symbol| symbol.name().ok());
        let defined: Vec<String> =
            names.filter(|name| rule_of(name).is_some()).map(String::from).collect();
        self.defined.extend_from_slice(&defined);

        let lines = std::cell::LazyCell::new(|| Lines::new(file, target));
        let mut findings = Vec::new();
        for section in file.sections() {
            for (offset, relocation) in section.relocations() {
                let RelocationTarget::Symbol(index) = relocation.target() else { continue };
                let symbol = file.symbol_by_index(index)?;
                let name = symbol.name()?;
                let is_missing =
                    symbol.is_undefined() && !symbol.is_weak() && !self.provided.has(target, name);
                let rule = rule_of(name).or(self.provided.forbids(name).then_some(Rule::Helper));
                if let Some(rule) = rule.filter(|_| is_missing) {
                    let function = enclosing_function(file, section.index(), offset);
                    let symbol = assertions::stem(name);
                    let mut finding =
                        call_finding(rule, name, function).name(symbol, self.provided);
                    if let Some(lines) = &*lines {
                        lines.locate(&mut finding, section.index(), offset);
                    }
                    findings.push(finding);
                }
            }
        }
        self.objects.push(ObjectFindings { member, target, findings, defined });
        Ok(())
    }
}

pub fn is_helper(symbol: &str) -> bool {
    rule_of(symbol).is_some_and(|rule| rule != Rule::Assertion)
}

/// The rule that covers a name of libgcc's, libatomic's or the ARM run-time ABI's, or an assertion.
fn rule_of(symbol: &str) -> Option<Rule> {
    if assertions::is_named(symbol) {
        return Some(Rule::Assertion);
    } else if symbol.starts_with("__gnu_thumb1_case_") {
        return Some(Rule::Helper);
    }
    let name = symbol.strip_prefix("__")?;
    let starts = |name: &str, starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    if let Some(name) = name.strip_prefix("aeabi_") {
        let is_float =
            starts(name, &["d", "f", "cd", "cf"]) || name.ends_with("2d") || name.ends_with("2f");
        return Some(if name.contains("ldiv") {
            Rule::Division
        } else if is_float {
            Rule::Float
        } else {
            Rule::Helper
        });
    }
    if starts(name, &["atomic_", "sync_"]) {
        let is_sized = ["_1", "_2", "_4", "_8", "_16"].iter().any(|size| name.ends_with(size));
        let generic = [
            "atomic_load",
            "atomic_store",
            "atomic_exchange",
            "atomic_compare_exchange",
            "sync_synchronize",
        ];
        return (is_sized || generic.contains(&name)).then_some(Rule::Helper);
    }
    // The rest are an operation, one or two machine modes, and perhaps a count of operands:
    // `udivdi3`, `fixdfsi`.
    let (mut stem, mut has_mode, mut is_float) =
        (name.trim_end_matches(['2', '3', '4']), false, false);
    while let Some(mode) =
        ["si", "di", "ti", "sf", "df", "xf", "tf"].into_iter().find(|mode| stem.ends_with(mode))
    {
        (stem, has_mode, is_float) =
            (&stem[..stem.len() - 2], true, is_float || mode.ends_with('f'));
    }
    match stem {
        _ if !has_mode => None,
        "add" | "sub" | "mul" | "div" | "neg" | "powi" | "cmp" | "unord" | "eq" | "ne" | "lt"
        | "le" | "gt" | "ge" | "extend" | "trunc" | "fix" | "fixuns" | "float" | "floatun"
        | "floatuns"
            if is_float =>
        {
            Some(Rule::Float)
        }
        "div" | "udiv" | "mod" | "umod" | "divmod" | "udivmod" => Some(Rule::Division),
        "popcount" | "parity" | "ffs" | "clrsb" | "clz" | "ctz" | "bswap" | "mul" | "mulo"
        | "ashl" | "ashr" | "lshr" | "cmp" | "ucmp" | "neg" => Some(Rule::Helper),
        _ => None,
    }
}

fn call_finding(rule: Rule, symbol: &str, function: String) -> Finding {
    let help = match rule {
        Rule::Division | Rule::LoopDivision => advice::ANY_DIVISION,
        Rule::Float => advice::FLOAT,
        Rule::Assertion => assertions::advice(symbol),
        Rule::Helper | Rule::Width => advice::for_helper(symbol),
    };
    let mut what = format!("the code of `{function}`");
    if rule == Rule::Assertion {
        what += &format!(" calls `{symbol}`, a build assertion that has failed");
    }
    Finding::new(rule, what, function, help.into())
}

/// The function or object that holds an offset, or else the section's name.
fn enclosing_function(file: &File, section: SectionIndex, offset: u64) -> String {
    // The address of a Thumb function is odd.
    let start = |symbol: &object::Symbol| {
        symbol.address() & !u64::from(file.architecture() == Architecture::Arm)
    };
    let before = file.symbols().filter(|symbol| {
        let is_named = matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data);
        is_named && symbol.section_index() == Some(section) && start(symbol) <= offset
    });
    let symbol = before.max_by_key(start).and_then(|symbol| symbol.name().ok());
    symbol.or_else(|| file.section_by_index(section).ok()?.name().ok()).unwrap_or("?").to_owned()
}

/// Every section of an object starts at zero, so each code section gets a range of its own in the
/// 32-bit space.
struct Layout(Vec<u64>);

impl Layout {
    fn new(file: &File) -> Layout {
        let (mut starts, mut next) = (vec![0], 0x1000_u64);
        for section in file.sections() {
            let is_code = section.kind() == SectionKind::Text;
            starts.resize(section.index().0, 0);
            starts.push(if is_code { next } else { 0 });
            next = next.wrapping_add(if is_code { section.size().wrapping_add(16) } else { 0 });
        }
        Layout(starts)
    }

    fn address(&self, section: Option<SectionIndex>, offset: u64) -> u64 {
        section.and_then(|section| self.0.get(section.0)).unwrap_or(&0).wrapping_add(offset)
    }
}

/// An object's debug information, relocated.
struct Lines {
    layout: Layout,
    order: gimli::RunTimeEndian,
    sections: gimli::DwarfSections<Vec<u8>>,
}

impl Lines {
    fn new(file: &File, target: Target) -> Option<Lines> {
        let layout = Layout::new(file);
        let load = |id: gimli::SectionId| {
            Ok::<_, ()>(relocated(file, target, &layout, id.name()).unwrap_or_default())
        };
        let sections = gimli::DwarfSections::load(load).ok()?;
        let order = match target.big_endian {
            true => gimli::RunTimeEndian::Big,
            false => gimli::RunTimeEndian::Little,
        };
        Some(Lines { layout, order, sections })
    }

    /// Gives the finding its line, its innermost function, and the calls through which that was
    /// inlined.
    fn locate(&self, finding: &mut Finding, section: SectionIndex, offset: u64) -> Option<()> {
        let dwarf = self.sections.borrow(|bytes| gimli::EndianSlice::new(bytes, self.order));
        let context = addr2line::Context::from_dwarf(dwarf).ok()?;
        let mut frames = context
            .find_frames(self.layout.address(Some(section), offset))
            .skip_all_loads()
            .ok()?;
        while let Some(frame) = frames.next().ok()? {
            let location = frame.location?;
            let column = location.column.unwrap_or(1).max(1);
            let position = Position { file: location.file?.into(), line: location.line?, column };
            let place = Some(Location::quoting(&position, None));
            let name =
                frame.function.and_then(|function| Some(function.raw_name().ok()?.into_owned()));
            let name = name.unwrap_or_else(|| finding.function.clone());
            if finding.location.is_none() {
                (finding.location, finding.function) = (place, name);
            } else {
                finding.callers.push(Diagnostic::note(format!("inlined into `{name}`"), place));
            }
        }
        Some(())
    }
}

fn relocated(file: &File, target: Target, layout: &Layout, name: &str) -> Option<Vec<u8>> {
    let section = file.section_by_name(name)?;
    let mut bytes = section.uncompressed_data().ok()?.into_owned();
    for (offset, relocation) in section.relocations() {
        let RelocationTarget::Symbol(index) = relocation.target() else { continue };
        let symbol = file.symbol_by_index(index).ok()?;
        let address = layout.address(symbol.section_index(), symbol.address());
        let value = address.wrapping_add_signed(relocation.addend());
        // RISC-V's linker may shorten code, so a distance in it is a relocation for each end.
        let is_riscv = matches!(file.architecture(), Architecture::Riscv32 | Architecture::Riscv64);
        let (size, value, adds) = match relocation.flags() {
            RelocationFlags::Elf { r_type: kind @ R_RISCV_ADD8..=R_RISCV_ADD64 } if is_riscv => {
                (1 << (kind - R_RISCV_ADD8), value, true)
            }
            RelocationFlags::Elf { r_type: kind @ R_RISCV_SUB8..=R_RISCV_SUB64 } if is_riscv => {
                (1 << (kind - R_RISCV_SUB8), value.wrapping_neg(), true)
            }
            _ => {
                (usize::from(relocation.size() / 8).min(8), value, relocation.has_implicit_addend())
            }
        };
        let field = bytes.get_mut(usize::try_from(offset).ok()?..)?.get_mut(..size)?;
        let stored = if adds { target.decode(field.iter().copied()) } else { 0 };
        field.copy_from_slice(&target.encode(stored + u128::from(value), size));
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn helpers_are_told_from_the_kernels_own_names() {
        let rules = [
            (Some(Rule::Division), "__udivdi3 __divmoddi4 __umodti3 __aeabi_uldivmod"),
            (
                Some(Rule::Float),
                "__muldf3 __fixunsdfsi __floatunsisf __truncdfsf2 __aeabi_ui2d __aeabi_fcmpgt",
            ),
            (Some(Rule::Helper), "__popcountsi2 __mulodi4 __atomic_load_8 __sync_fetch_and_add_4"),
            (Some(Rule::Assertion), "__bad_udelay __compiletime_assert_312 __get_user_bad"),
            (
                None,
                "printk __div64_32 __kmalloc __sync_dirty_buffer __atomic_notifier __fentry__ __si __add",
            ),
        ];
        for (rule, names) in rules {
            names.split(' ').for_each(|name| assert_eq!(rule_of(name), rule, "{name}"));
        }
    }
}
