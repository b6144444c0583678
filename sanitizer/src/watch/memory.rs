//! Allocates with gaps, keeps freed blocks out of use for a while, and judges accesses.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use kjit_jit::{Fault, FaultKind, Intent, Program, Violation};
use kjit_midend::checks::{Checks, Sanitizer};
use kjit_midend::ir::{Module, Symbol, SymbolData};
use rustc_hash::FxHashMap;

use super::objects::{Block, Kind, Object, Objects, THREAD, bytes};
use super::shadow::{Shadow, granule_size};
use crate::blame::{caller_sites, here};
use crate::protocol::{COUNTERS, FORBIDDEN, FrameLayout, OWN_OBJECT, Request, TABLE};

/// A freed block is not used again until this many bytes have been freed after it.
const QUARANTINE: u64 = 32 << 20;

/// What one function's frames may take before its recursion counts as endless. With their gaps,
/// locals take a few times the room that they would on the stack.
const DEEPEST_RECURSION: u64 = 64 << 20;

/// The C library is taken to follow this many pointers, through objects up to this size.
const LENT_DEPTH: u32 = 2;
const SMALL_OBJECT: u64 = 128;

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
        let start = program.allocate_unguarded(total, align)?;
        let at = start + before;
        self.shadow.cover(program, start..start + total)?;
        self.forbid(program, start, before)?;
        self.forbid(program, at + size, gap)?;
        self.serial += 1;
        let block = Block {
            outer: (start, total),
            serial: self.serial,
            allocated: program.callers(),
            freed: None,
            is_kept: false,
            is_lent: false,
            descriptor: 0..0,
            thread: THREAD.try_with(Arc::downgrade).unwrap_or_default(),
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

    /// Fails if a byte is forbidden. Otherwise gives the first that is not fully initialised.
    fn survey(
        &self,
        program: &Program,
        verb: &str,
        at: u64,
        size: u64,
    ) -> Result<Option<u64>, Fault> {
        let mut unset = None;
        let bad = self.shadow.search(program, (at, size), |piece, shadow| {
            // A piece is nearly always all zeros, which this finds out fastest.
            if shadow.iter().fold(0, |seen, byte| seen | byte) == 0 {
                return None;
            }
            let address = |index: usize| piece + index as u64;
            unset = unset.or_else(|| shadow.iter().position(|&byte| byte != 0).map(address));
            memchr::memchr(FORBIDDEN, shadow).map(address)
        })?;
        let Some(bad) = bad else { return Ok(unset) };
        let access = format!("{verb} of {}", bytes(size));
        Err(here(program, self.objects.bad_access(program, &access, at, bad)))
    }

    pub fn admit(
        &self,
        program: &Program,
        intent: Intent,
        at: u64,
        size: u64,
    ) -> Result<(), Fault> {
        if !self.pauses.is_empty() && self.pauses.contains(&thread::current().id()) {
            let writes = matches!(intent, Intent::Write | Intent::CopyFrom(_));
            return if writes { self.initialise(program, at, size) } else { Ok(()) };
        }
        if let Intent::CopyFrom(from) = intent {
            let unset = self.survey(program, "read", from, size)?;
            let shadow = unset.map(|_| self.shadow.read(program, from, size)).transpose()?;
            self.admit(program, Intent::Write, at, size)?;
            return shadow.map_or(Ok(()), |shadow| self.shadow.write(program, at, &shadow));
        }
        let verb = if matches!(intent, Intent::Read | Intent::Inspect) { "read" } else { "write" };
        match (intent, self.survey(program, verb, at, size)?) {
            (Intent::Write, Some(_)) => self.shadow.fill(program, at, size, 0),
            (Intent::Unset, _) if self.checks.has(Sanitizer::Uninitialized) => {
                self.shadow.fill(program, at, size, 0xff)
            }
            (Intent::Inspect, Some(unset)) => {
                let problem = "a string or a comparison depends on uninitialised memory";
                let violation = match self.objects.find(unset) {
                    Some(it) => it.annotate(program, format!("{problem} at {}", it.place(unset))),
                    None => Violation::new(Sanitizer::Uninitialized, problem),
                };
                Err(here(program, Violation { kind: Sanitizer::Uninitialized, ..violation }))
            }
            _ => Ok(()),
        }
    }

    pub fn serve(
        &mut self,
        program: &Program,
        request: Request,
        [at, size, other]: [u64; 3],
    ) -> Result<(), Fault> {
        match request {
            Request::Read => self.admit(program, Intent::Read, at, size),
            Request::Write => self.admit(program, Intent::Write, at, size),
            Request::WriteUnset => self.admit(program, Intent::Unset, at, size),
            Request::Copy => self.admit(program, Intent::CopyFrom(other), at, size),
            // The kernel's `memcmp` stops at the first difference, and its callers rely on that.
            Request::Compare => {
                let compared = common_length(program, at, other, size).saturating_add(1).min(size);
                self.admit(program, Intent::Inspect, at, compared)?;
                self.admit(program, Intent::Inspect, other, compared)
            }
            Request::WriteUnchecked => self.initialise(program, at, size),
            Request::Release => {
                self.frames.entry(other).or_default().spare.push(at);
                Ok(())
            }
            Request::Keep => {
                if let Some(Object { kind: Kind::Block(block), .. }) = self.objects.0.get_mut(&at) {
                    block.is_kept = true;
                }
                Ok(())
            }
            Request::Pause => {
                self.pauses.push(thread::current().id());
                Ok(())
            }
            Request::Resume => {
                self.pauses.extract_if(.., |paused| *paused == thread::current().id()).next();
                Ok(())
            }
            Request::Lend => self.lend(program, at, LENT_DEPTH),
        }
    }

    /// Marks as written those of the bytes that belong to an object.
    fn initialise(&self, program: &Program, at: u64, size: u64) -> Result<(), Fault> {
        let mut shadow = self.shadow.read(program, at, size.min(QUARANTINE))?;
        shadow.iter_mut().filter(|byte| **byte != FORBIDDEN).for_each(|byte| *byte = 0);
        self.shadow.write(program, at, &shadow)
    }

    /// Marks as written the object at an address, and what a small one points to, as an `iovec` does.
    fn lend(&mut self, program: &Program, at: u64, depth: u32) -> Result<(), Fault> {
        let found = self.objects.holding(at).and_then(|_| self.objects.find(at));
        let Some((start, size)) = found.map(|found| (found.start, found.size)) else {
            return Ok(());
        };
        // A large buffer is lent piece after piece, and once is enough.
        if size > SMALL_OBJECT {
            let is_done = match self.objects.0.get_mut(&start).map(|object| &mut object.kind) {
                Some(Kind::Block(block)) => std::mem::replace(&mut block.is_lent, true),
                kind => matches!(kind, Some(Kind::Global { .. })),
            };
            return if is_done { Ok(()) } else { self.initialise(program, start, size) };
        }
        let mut contents = vec![0; if depth > 0 { size as usize } else { 0 }];
        program.read_unguarded(start, &mut contents)?;
        let mut pointers = contents.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        pointers.try_for_each(|pointer| self.lend(program, pointer, depth - 1))?;
        self.initialise(program, start, size)
    }
}

/// How many bytes are equal from the start, as far as they can be read.
fn common_length(program: &Program, one: u64, other: u64, size: u64) -> u64 {
    let (mut done, mut left, mut right) = (0, [0; 4096], [0; 4096]);
    while done < size {
        // No piece crosses into a page that the comparison might not reach.
        let (one, other) = (one.wrapping_add(done), other.wrapping_add(done));
        let length = (size - done).min(4096 - one % 4096).min(4096 - other % 4096) as usize;
        let (left, right) = (&mut left[..length], &mut right[..length]);
        if program.read_unguarded(one, left).and(program.read_unguarded(other, right)).is_err() {
            break;
        }
        if left != right {
            return done + left.iter().zip(right).take_while(|(a, b)| **a == **b).count() as u64;
        }
        done += length as u64;
    }
    done
}
