//! Runs x86_64 and i686 code in this process, on a stack of its own, and turns its faults into
//! errors.
//!
//! A call goes through `switch`, which leaves the host's registers in a record on the host's stack.
//! A signal, or a host function's error, abandons the guest's stack and returns through that
//! record. Host functions run back on the host's stack, so no Rust frame that owns anything is ever
//! abandoned.
#![allow(unsafe_code)]

mod diagnose;
mod foreign;
mod library;
mod mapping;
mod observers;
mod signals;
mod stacks;
mod stubs;
mod switch;
mod thread;
mod timer;

use std::sync::{Mutex, OnceLock, PoisonError};

use kjit_midend::target::{BackEnd, Target};
use rustc_hash::FxHashMap;

pub(crate) use self::library::{foreign, helper, library_symbol, load_library};
use self::mapping::{Mapping, Mode, Protection};
pub(crate) use self::observers::Audience;
use self::stubs::Stub;
pub(crate) use self::thread::is_overdue;
use self::thread::{Activation, Stop};
use self::timer::Deadline;
use crate::compile::LinkError;
use crate::fault::{Fault, FaultKind};
use crate::link::{Import, Layout, Map, PAGE, no_room};
use crate::machine::{Host, Registers, Server};

/// The size of a slot in a page of stubs for host functions.
const STUB_BYTES: u32 = 64;

pub(crate) struct Native {
    target: Target,
    mode: Mode,
    /// For i686, the 32-bit code that makes the call and comes back.
    gate: u64,
    /// With the first address in it that no module has.
    image: Mutex<(Mapping, u64)>,
    heap: Mutex<Vec<Mapping>>,
    /// Stubs for the host functions that came after loading, by page of indices.
    late_stubs: Mutex<FxHashMap<u32, Mapping>>,
}

impl Native {
    /// The caller has the user's consent to native code.
    pub fn load(target: Target, layout: Layout, room: u64) -> Result<(Native, Map), LinkError> {
        signals::install();
        let mode = if target.back_end == BackEnd::I686 { Mode::Compatibility } else { Mode::Long };
        let gate = match mode {
            Mode::Long => 0,
            Mode::Compatibility => {
                gate().map_err(|reason| LinkError::Unavailable { target, reason })?
            }
        };
        // Here later modules' variables and guard pages take room too. Low memory is scarce.
        let room = room * if mode == Mode::Long { 16 } else { 2 };
        let size = layout.align() + layout.size() + PAGE + layout.missing_size() + room;
        let mapping = Mapping::new(size, mode)?;
        let (start, end) = (mapping.start(), mapping.end());
        let (heap, late_stubs) = Default::default();
        let native =
            Native { target, mode, gate, image: (mapping, start).into(), heap, late_stubs };
        let mut map = native.add(layout)?;
        if room > 0 {
            map.text.end = end;
        }
        Ok((native, map))
    }

    /// Places a module after those before it.
    pub fn add(&self, layout: Layout) -> Result<Map, LinkError> {
        let (image, free) = &mut *self.image.lock().unwrap_or_else(PoisonError::into_inner);
        let base = free.next_multiple_of(layout.align());
        let [constants, variables, guard] =
            [layout.text_end(), layout.constants_end(), layout.size()].map(|size| base + size);
        // The unresolved objects follow the variables, after a page that catches what runs off
        // their end.
        let end = guard + PAGE + layout.missing_size();
        if end > image.end() {
            return Err(no_room());
        }
        let (fixed, changing) = image.bytes_mut(base..guard).split_at_mut((variables - base) as _);
        let map = layout.write(fixed, changing, [base, variables, guard + PAGE]);
        *free = end;
        image.protect(base..constants, Protection::Execute)?;
        image.protect(constants..variables, Protection::Read)?;
        image.protect(guard..end, Protection::None)?;
        map
    }

    /// Where the next call on this thread may build its frame.
    #[inline]
    pub fn stack_top(&self) -> Result<u64, Fault> {
        stacks::stack_top(self.mode)
    }

    /// `sp` is at or below `stack_top()`, 16-byte aligned, with the stack arguments in place.
    #[inline]
    pub fn run(
        &self,
        program: &impl Host,
        function: u64,
        sp: u64,
        registers: &mut Registers,
    ) -> Result<(), Fault> {
        let deadline = program.limits().timeout.map(Deadline::start).transpose()?;
        // SAFETY: the user consented to this code, and the stack is this thread's.
        let stop =
            unsafe { activate(program.map().text.clone(), self.gate, function, sp, registers) };
        match stop {
            Some(stop) => Err(diagnose::explain(program.map(), self.mode, function, stop)),
            // A tick cuts a `sleep` short, after which the code may return before the next, with a
            // wrong result.
            None if deadline.is_some() && is_overdue() => Err(FaultKind::Timeout.into()),
            None => Ok(()),
        }
    }

    /// On failure, gives the first address that could not be read.
    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), u64> {
        signals::read(address, into)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), u64> {
        // SAFETY: the user consented to the addresses that they pass being written.
        let left =
            unsafe { signals::guarded_copy(address as *mut u8, bytes.as_ptr(), 0, bytes.len()) };
        if left == 0 { Ok(()) } else { Err(address.wrapping_add((bytes.len() - left) as u64)) }
    }

    /// More memory for the heap, between two pages that stop a run of stray stores before it
    /// reaches the host's.
    pub fn grow(&self, bytes: u64) -> Option<u64> {
        let mapping = Mapping::fenced(bytes, PAGE, self.mode).ok()?;
        let start = mapping.start() + PAGE;
        self.heap.lock().unwrap_or_else(PoisonError::into_inner).push(mapping);
        Some(start)
    }

    /// Code is never writable once it can run, so a page gets the stubs for all of its indices at
    /// once.
    pub fn service_address(&self, server: &Server, index: u32) -> Option<u64> {
        let per_page = PAGE as u32 / STUB_BYTES;
        let first = index - index % per_page;
        let mut pages = self.late_stubs.lock().unwrap_or_else(PoisonError::into_inner);
        if let std::collections::hash_map::Entry::Vacant(slot) = pages.entry(first) {
            let stubs =
                (first..first + per_page).map(|index| Stub::service(self.target, server, index));
            slot.insert(page_of(stubs, self.mode).ok()?);
        }
        Some(pages[&first].start() + u64::from((index - first) * STUB_BYTES))
    }
}

pub(crate) fn service(target: Target, server: &Server, index: u32) -> Import {
    Stub::service(target, server, index).import()
}

/// Makes one call, through `gate` unless that is zero.
///
/// # Safety
///
/// The function must leave the host's memory alone, and `sp` must be in this thread's guest stack.
#[inline]
unsafe fn activate(
    text: std::ops::Range<u64>,
    gate: u64,
    function: u64,
    sp: u64,
    registers: &mut Registers,
) -> Option<Stop> {
    let activation = Activation::new(text);
    activation.around(|| {
        // SAFETY: the activation is current, so that a fault comes back here; the caller vouches
        // for the rest.
        unsafe {
            match gate {
                0 => switch::enter(activation.host_sp.as_ptr(), registers, function, sp),
                _ => switch::enter_32(activation.host_sp.as_ptr(), registers, function, sp, gate),
            }
        }
    })
}

fn page_of(stubs: impl Iterator<Item = Stub>, mode: Mode) -> std::io::Result<Mapping> {
    let mut page = Mapping::new(PAGE, mode)?;
    for (address, stub) in (page.start()..).step_by(STUB_BYTES as usize).zip(stubs) {
        let bytes = stub.encode(address);
        page.bytes_mut(address..address + bytes.len() as u64).copy_from_slice(&bytes);
    }
    page.protect(page.start()..page.end(), Protection::Execute)?;
    Ok(page)
}

/// The process's one gate into 32-bit code. Only a trial call shows whether the kernel allows such
/// code.
fn gate() -> Result<u64, String> {
    static GATE: OnceLock<Mapping> = OnceLock::new();
    if let Some(page) = GATE.get() {
        return Ok(page.start());
    }
    let page = page_of([Stub::Gate, Stub::Return].into_iter(), Mode::Compatibility)
        .map_err(|error| error.to_string())?;
    let sp = stacks::stack_top(Mode::Compatibility).map_err(|fault| fault.to_string())?;
    // SAFETY: the function is a lone `ret`.
    match unsafe {
        activate(
            0..0,
            page.start(),
            page.start() + u64::from(STUB_BYTES),
            sp,
            &mut Registers::default(),
        )
    } {
        None => Ok(GATE.get_or_init(|| page).start()),
        Some(_) => {
            Err("its kernel or emulator has no 32-bit code segment; the ARM targets need none"
                .into())
        }
    }
}
