//! Allocates with gaps, and keeps freed blocks out of use for a while.

mod requests;

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::thread::ThreadId;

use kjit_jit::{Fault, FaultKind, Program};
use kjit_midend::checks::{Checks, Sanitizer};
use kjit_midend::ir::{Module, Symbol, SymbolData};
use rustc_hash::FxHashMap;

use super::objects::{Block, Kind, Object, Objects, TASK};
use super::shadow::{Shadow, granule_size};
use crate::blame::caller_sites;
use crate::protocol::{COUNTERS, FORBIDDEN, FrameLayout, OWN_OBJECT, TABLE};

/// A freed block is not used again until this many bytes have been freed after it.
const QUARANTINE: u64 = 32 << 20;

/// What one function's frames may take before its recursion counts as endless. With their gaps,
/// locals take a few times the room that they would on the stack.
const DEEPEST_RECURSION: u64 = 64 << 20;

/// Sections of ordinary variables. Any other may be a table, whose entries must stay side by side.
const PLAIN_SECTIONS: [&str; 7] = [
    ".bss",
    ".data..cacheline_aligned",
    ".data..read_mostly",
    ".data..ro_after_init",
    ".init.data",
    ".init.rodata",
    ".ref.data",
];

/// The gap on either side of a global.
pub fn margin(symbol: &SymbolData) -> u32 {
    let is_plain = symbol.section.as_deref().is_none_or(|name| PLAIN_SECTIONS.contains(&name));
    symbol.data().filter(|_| is_plain).map_or(0, |data| (data.size / 4).clamp(32, 1024) as u32)
}

#[derive(Default)]
pub struct Memory {
    /// The address of each function's coverage counters, by its number.
    pub counters: FxHashMap<usize, u64>,
    pub checks: Checks,
    pub shadow: Shadow,
    pub objects: Objects,
    /// By the start of each descriptor, its end and its block.
    pub descriptors: BTreeMap<u64, (u64, u64)>,
    /// A thread is here once for each time that it has asked not to be checked.
    pub pauses: Vec<ThreadId>,
    quarantine: VecDeque<u64>,
    quarantined_bytes: u64,
    serial: u64,
    /// By the index of their layout.
    frames: FxHashMap<u64, Frames>,
}

#[derive(Default)]
struct Frames {
    /// Those that came back while their function's own list was busy.
    spare: Vec<u64>,
    bytes: u64,
}

impl Memory {
    pub fn new(checks: Checks) -> Memory {
        Memory { checks, ..Memory::default() }
    }

    fn forbid(&self, program: &Program, at: u64, size: u64) -> Result<(), Fault> {
        match self.checks.has(Sanitizer::Memory) {
            true => self.shadow.fill(program, at, size, FORBIDDEN),
            false => Ok(()),
        }
    }

    pub fn add_globals(
        &mut self,
        program: &Program,
        module: &Module,
        address: &dyn Fn(Symbol) -> Option<u64>,
    ) -> Result<(), Fault> {
        self.shadow.table = self.shadow.table.or_else(|| address(module.find(TABLE)?));
        for (symbol, data) in module.symbols.iter().filter(|(_, data)| &*data.name != OWN_OBJECT) {
            let (Some(object), Some(at)) = (data.data(), address(symbol)) else { continue };
            // A static's name may have its function's before it, and the linker's marks after it.
            let name = data.name.split('@').next().filter(|name| !name.starts_with('.'));
            let mut parts = name.unwrap_or_default().split('.');
            let name = parts
                .rfind(|part| !part.starts_with(|c: char| c.is_ascii_digit()))
                .unwrap_or_default();
            if let Some(Ok(number)) = name.strip_prefix(COUNTERS).map(str::parse) {
                self.counters.insert(number, at);
                continue;
            }
            let (size, margin) = (object.size.max(object.bytes.len() as u64), margin(data).into());
            self.shadow.cover(program, at - margin..at + size + margin)?;
            self.forbid(program, at - margin, margin)?;
            self.forbid(program, at + size, margin)?;
            let (name, declared) = (name.into(), module.declared_position(symbol));
            let kind = Kind::Global { name, declared, is_writable: !object.read_only };
            self.objects.0.insert(at, Object { size, kind });
        }
        Ok(())
    }

    pub fn allocate(&mut self, program: &Program, size: u64, align: u64) -> Result<u64, Fault> {
        // As with `kmalloc`, a size that is a power of two is aligned to itself, up to a page.
        let align = align.max(if size.is_power_of_two() { size.min(4096) } else { 16 });
        let gap = (size / 4).clamp(64, 2048).next_multiple_of(16);
        let before = gap.next_multiple_of(align.next_power_of_two());
        let total = size.saturating_add(before + gap);
        // The heap rounds a small size up anyway, and the rest widens the gap after the block.
        let total = if total < 4096 { total.next_power_of_two() } else { total };
        let start = program.allocate_unguarded(total, align)?;
        let at = start + before;
        self.shadow.cover(program, start..start + total)?;
        self.forbid(program, start, before)?;
        self.forbid(program, at + size, total - before - size)?;
        self.serial += 1;
        let block = Block {
            outer: (start, total),
            serial: self.serial,
            allocated: program.callers(),
            freed: None,
            is_kept: false,
            is_lent: false,
            descriptor: 0..0,
            task: TASK.try_with(|task| Arc::downgrade(&task.borrow())).unwrap_or_default(),
        };
        self.objects.0.insert(at, Object { size, kind: Kind::Block(block) });
        Ok(at)
    }

    pub fn allocation_size(&self, at: u64) -> Option<u64> {
        let object = self.objects.0.get(&at)?;
        matches!(object.kind, Kind::Block(Block { freed: None, .. })).then_some(object.size)
    }

    pub fn describe(&mut self, at: u64, descriptor: Range<u64>) {
        if let Some(Object { kind: Kind::Block(block), .. }) = self.objects.0.get_mut(&at) {
            self.descriptors.insert(descriptor.start, (descriptor.end, at));
            block.descriptor = descriptor;
        }
    }

    pub fn free(&mut self, program: &Program, at: u64) -> Result<(), Fault> {
        let Some(Object { size, kind: Kind::Block(block @ Block { freed: None, .. }) }) =
            self.objects.0.get_mut(&at)
        else {
            return Err(self.bad_free(program, at));
        };
        block.freed = Some(program.callers());
        self.descriptors.remove(&block.descriptor.start);
        self.quarantined_bytes += block.outer.1;
        let size = *size;
        self.forbid(program, at, size)?;
        self.quarantine.push_back(at);
        // The latest block stays, however large it is.
        while self.quarantined_bytes > QUARANTINE && self.quarantine.len() > 1 {
            let oldest = self.quarantine.pop_front().and_then(|at| self.objects.0.remove(&at));
            let Some(Object { kind: Kind::Block(Block { outer: (start, total), .. }), .. }) =
                oldest
            else {
                continue;
            };
            self.quarantined_bytes -= total;
            self.shadow.fill(program, start, total, 0)?;
            program.free_unguarded(start)?;
        }
        Ok(())
    }

    fn bad_free(&self, program: &Program, at: u64) -> Fault {
        let violation = match self.objects.find(at) {
            Some(found) if found.start == at && matches!(found.object.kind, Kind::Block(_)) => {
                found.annotate(program, format!("double free of {}", found.name))
            }
            Some(found) => found.annotate(program, format!("invalid free of {}", found.place(at))),
            None => return FaultKind::BadFree(at).into(),
        };
        violation.at(caller_sites(program, &program.callers()))
    }

    pub fn new_frame(
        &mut self,
        program: &Program,
        index: u64,
        layout: Arc<FrameLayout>,
    ) -> Result<u64, Fault> {
        let frames = self.frames.entry(index).or_default();
        if let Some(spare) = frames.spare.pop() {
            return Ok(spare);
        }
        frames.bytes += layout.size;
        if frames.bytes > DEEPEST_RECURSION {
            // Those frames are abandoned now, and the next call starts afresh.
            frames.bytes = 0;
            return Err(FaultKind::StackOverflow.into());
        }
        // The code takes a frame's shadow to be in one piece.
        let granule = granule_size(program);
        let at = loop {
            let at = program.allocate_unguarded(layout.size, layout.align)?;
            if at / granule == (at + layout.size - 1) / granule {
                break at;
            }
        };
        self.shadow.cover(program, at..at + layout.size)?;
        self.objects.0.insert(at, Object { size: layout.size, kind: Kind::Frame(layout) });
        Ok(at)
    }
}
