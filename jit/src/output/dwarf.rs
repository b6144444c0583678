//! Describes loaded host code to a debugger: an ELF file with no code in it, whose DWARF has the
//! functions, the calls that were inlined into them, and the lines.

use std::error::Error;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use gimli::write::{
    self, Address, AttributeValue, DwarfUnit, EndianVec, FileId, LineProgram, LineString,
    RangeList, Sections, UnitEntryId,
};
use gimli::{Encoding, Format, LittleEndian, constants as dw};
use kjit_midend::ir::{FrameId, Loc, Position};
use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, elf};

use crate::link::Placed;

const ENCODING: Encoding = Encoding { format: Format::Dwarf32, version: 4, address_size: 8 };

/// The length of `push %rbp; mov %rsp, %rbp`, with which every function starts.
const FRAME_SET_UP: u64 = 4;

/// `functions` are in order of address, and lie in `text`.
pub(crate) fn symbol_file(
    text: Range<u64>,
    functions: &[Arc<Placed>],
) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut describer = Describer::new(&text);
    functions.iter().for_each(|function| describer.add(function));
    let mut sections = Sections::new(EndianVec::new(LittleEndian));
    describer.dwarf.write(&mut sections)?;

    let mut file = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let code = file.add_section(Vec::new(), ".text".into(), SectionKind::UninitializedData);
    file.section_mut(code).flags =
        SectionFlags::Elf { sh_flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into() };
    file.append_section_bss(code, text.end - text.start, 1);
    sections.for_each(|id, bytes| -> write::Result<()> {
        let section = file.add_section(Vec::new(), id.name().into(), SectionKind::Debug);
        file.set_section_data(section, bytes.slice().to_vec(), 1);
        Ok(())
    })?;
    let mut bytes = file.write()?;
    // `object` leaves every section at zero, and a debugger takes a section's address as final.
    let table = u64::from_le_bytes(bytes[0x28..0x30].try_into()?) as usize;
    let first_address = table + size_of::<elf::SectionHeader64<Endianness>>() + 0x10;
    bytes[first_address..][..8].copy_from_slice(&text.start.to_le_bytes());
    Ok(bytes)
}

struct Describer {
    dwarf: DwarfUnit,
    /// Ranges count from here.
    base: u64,
}

impl Describer {
    fn new(text: &Range<u64>) -> Describer {
        let folder = std::env::current_dir().unwrap_or_default();
        let folder = printable(&folder.to_string_lossy());
        let mut dwarf = DwarfUnit::new(ENCODING);
        let [line_folder, line_name] = [folder.clone(), "<kjit>".into()].map(LineString::String);
        dwarf.unit.line_program =
            LineProgram::new(ENCODING, Default::default(), line_folder, None, line_name, None);
        let root = dwarf.unit.root();
        let unit = dwarf.unit.get_mut(root);
        unit.set(dw::DW_AT_name, AttributeValue::String("<kjit>".into()));
        unit.set(dw::DW_AT_comp_dir, AttributeValue::String(folder));
        unit.set(dw::DW_AT_language, AttributeValue::Language(dw::DW_LANG_C11));
        set_extent(unit, text);
        Describer { dwarf, base: text.start }
    }

    fn add(&mut self, function: &Placed) {
        let runs = runs(function);
        self.add_lines(function, &runs);

        // An inlined call covers its own code, and that of the calls inlined into it.
        let mut covered: SecondaryMap<FrameId, Vec<Range<u64>>> = SecondaryMap::new();
        for (range, loc, _) in &runs {
            for loc in std::iter::successors(Some(*loc), |at| function.frames[at.frame].called_from)
            {
                match covered[loc.frame].last_mut() {
                    Some(last) if last.end == range.start => last.end = range.end,
                    _ => covered[loc.frame].push(range.clone()),
                }
            }
        }
        let root = self.dwarf.unit.root();
        let outermost = self.add_entry(root, dw::DW_TAG_subprogram, function.name());
        set_extent(self.dwarf.unit.get_mut(outermost), &function.range);
        // A frame is always made after that of its caller.
        let mut entries = SecondaryMap::with_default(outermost);
        for (id, frame) in &function.frames {
            let Some(call) = frame.called_from.filter(|_| !covered[id].is_empty()) else {
                continue;
            };
            let caller = entries[call.frame];
            entries[id] = self.add_entry(caller, dw::DW_TAG_inlined_subroutine, &frame.function);
            self.place_call(entries[id], &covered[id], function.position(call));
        }
    }

    fn add_lines(&mut self, function: &Placed, runs: &[Run]) {
        let Range { start, end } = function.range;
        self.dwarf.unit.line_program.begin_sequence(Some(Address::Constant(start)));
        // A row for each column would make `step` stop again and again on one line.
        let same_line = |(_, a, at): &Run, (_, b, bt): &Run| {
            a.frame == b.frame && at.line == bt.line && at.file == bt.file
        };
        for line in runs.chunk_by(same_line) {
            let ((range, _, position), line_end) = (&line[0], line[line.len() - 1].0.end);
            let file = self.file(position);
            let lines = &mut self.dwarf.unit.line_program;
            let row = lines.row();
            (row.address_offset, row.file, row.line) =
                (range.start - start, file, position.line.into());
            lines.generate_row();
            // gdb never stops in a function's first row, which it takes for the prologue.
            if range.start == start && line_end > start + FRAME_SET_UP {
                lines.row().address_offset = FRAME_SET_UP;
                lines.generate_row();
            }
        }
        self.dwarf.unit.line_program.end_sequence(end - start);
    }

    fn add_entry(&mut self, parent: UnitEntryId, tag: dw::DwTag, name: &str) -> UnitEntryId {
        let id = self.dwarf.unit.add(parent, tag);
        self.dwarf.unit.get_mut(id).set(dw::DW_AT_name, AttributeValue::String(printable(name)));
        id
    }

    fn place_call(&mut self, id: UnitEntryId, ranges: &[Range<u64>], call: Option<Position>) {
        let pair = |range: &Range<u64>| write::Range::OffsetPair {
            begin: range.start - self.base,
            end: range.end - self.base,
        };
        let list = RangeList(ranges.iter().map(pair).collect());
        let list = self.dwarf.unit.ranges.add(list);
        let call = call.map(|call| (self.file(&call), call.line));
        let entry = self.dwarf.unit.get_mut(id);
        entry.set(dw::DW_AT_ranges, AttributeValue::RangeListRef(list));
        if let Some((file, line)) = call {
            entry.set(dw::DW_AT_call_file, AttributeValue::FileIndex(Some(file)));
            entry.set(dw::DW_AT_call_line, AttributeValue::Udata(line.into()));
        }
    }

    fn file(&mut self, position: &Position) -> FileId {
        let lines = &mut self.dwarf.unit.line_program;
        lines.add_file(
            LineString::String(printable(&position.file)),
            lines.default_directory(),
            None,
        )
    }
}

/// Addresses that come from one place in the source.
type Run = (Range<u64>, Loc, Position);

/// Covers the whole function. Code with no place of its own joins the run before it, and the
/// prologue stands at the outermost call or statement of the first run.
fn runs(function: &Placed) -> Vec<Run> {
    let Range { start, end } = function.range;
    let first = function.locations().iter().find(|(_, loc)| function.position(*loc).is_some());
    let callers = |loc: &Loc| function.frames[loc.frame].called_from;
    let prologue = std::iter::successors(first.map(|&(_, loc)| loc), callers).last();
    let mut runs: Vec<Run> = Vec::new();
    for &(offset, loc) in prologue.map(|loc| (0, loc)).iter().chain(function.locations()) {
        let Some(position) = function.position(loc) else { continue };
        let address = start + u64::from(offset);
        if let Some((last, ..)) = runs.last_mut() {
            last.end = address;
        }
        runs.push((address..end, loc, position));
    }
    runs.retain(|(range, ..)| !range.is_empty());
    runs
}

fn set_extent(entry: &mut write::DebuggingInformationEntry, range: &Range<u64>) {
    entry.set(dw::DW_AT_low_pc, AttributeValue::Address(Address::Constant(range.start)));
    entry.set(dw::DW_AT_high_pc, AttributeValue::Udata(range.end - range.start));
}

/// DWARF has no way to write an empty name, or one with a zero byte.
fn printable(name: &str) -> Vec<u8> {
    if name.is_empty() { "?".into() } else { name.replace('\0', "?").into() }
}
