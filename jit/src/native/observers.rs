//! Tells debuggers and profilers about native code, each in the way that it documents.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex, PoisonError};

use crate::compile::LinkError;
use crate::link::{Map, Placed};
use crate::machine::Observers;
use crate::output::symbol_file;

/// Who watches one program, and what they have been told.
#[derive(Default)]
pub(crate) struct Audience {
    pub observers: Observers,
    registrations: Vec<Registration>,
}

impl Audience {
    pub fn announce(&mut self, map: &Map) -> Result<(), LinkError> {
        let failed = |what, cause: &dyn Error| LinkError::Invalid(format!("{what}: {cause}"));
        if self.observers.perf {
            let added = extend_perf_map(&map.functions());
            added.map_err(|cause| failed("cannot write the perf map in /tmp", &cause))?;
        }
        if self.observers.debugger
            && let functions @ [first, ..] = &map.functions()[..]
        {
            let text = first.range.start..functions[functions.len() - 1].range.end;
            let file = symbol_file(text, functions).map_err(|cause| failed("DWARF", &*cause))?;
            self.registrations.push(Registration::new(file));
        }
        Ok(())
    }
}

/// Adds functions to the file in which `perf report` looks for this process's.
fn extend_perf_map(functions: &[Arc<Placed>]) -> io::Result<()> {
    static MAP: Mutex<Option<File>> = Mutex::new(None);
    let mut map = MAP.lock().unwrap_or_else(PoisonError::into_inner);
    let file = match &mut *map {
        Some(file) => file,
        None => {
            // Anyone can write to /tmp, so a file or a link that is there already is never opened.
            let path = format!("/tmp/perf-{}.map", std::process::id());
            let _ = fs::remove_file(&path);
            map.insert(File::options().append(true).create_new(true).mode(0o600).open(path)?)
        }
    };
    let line = |function: &Arc<Placed>| {
        let (range, name) = (&function.range, function.name().escape_debug());
        format!("{:x} {:x} {name}\n", range.start, range.end - range.start)
    };
    file.write_all(functions.iter().map(line).collect::<String>().as_bytes())
}

/// gdb's JIT interface is a list of symbol files, and a function to call after each change to it.
#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    changed: *mut Entry,
    first: *mut Entry,
}

#[repr(C)]
struct Entry {
    next: *mut Entry,
    previous: *mut Entry,
    start: *const u8,
    size: u64,
}

const ADDED: u32 = 1;
const REMOVED: u32 = 2;

#[unsafe(export_name = "__jit_debug_descriptor")]
static mut LIST: Descriptor =
    Descriptor { version: 1, action: 0, changed: null_mut(), first: null_mut() };
static LIST_LOCK: Mutex<()> = Mutex::new(());

/// The debugger has a breakpoint here.
#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn list_changed() {
    // SAFETY: there is no instruction. The compiler must assume that it reads the list.
    unsafe { std::arch::asm!("/* {} */", in(reg) &raw const LIST, options(nostack)) };
}

/// A symbol file, which is on the list until this is dropped.
struct Registration {
    entry: *mut Entry,
    _bytes: Vec<u8>,
}

// SAFETY: the entry is touched only under `LIST_LOCK`.
unsafe impl Send for Registration {}

impl Registration {
    fn new(bytes: Vec<u8>) -> Registration {
        let _lock = LIST_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let (start, size) = (bytes.as_ptr(), bytes.len() as u64);
        // SAFETY: the lock is held, and an entry leaves the list before it is freed.
        unsafe {
            let next = LIST.first;
            let entry = Box::into_raw(Box::new(Entry { next, previous: null_mut(), start, size }));
            if !next.is_null() {
                (*next).previous = entry;
            }
            (LIST.first, LIST.changed, LIST.action) = (entry, entry, ADDED);
            list_changed();
            Registration { entry, _bytes: bytes }
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _lock = LIST_LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock is held, and the entry and its neighbours are on the list.
        unsafe {
            let Entry { next, previous, .. } = *self.entry;
            if !next.is_null() {
                (*next).previous = previous;
            }
            *if previous.is_null() { &raw mut LIST.first } else { &raw mut (*previous).next } =
                next;
            (LIST.changed, LIST.action) = (self.entry, REMOVED);
            list_changed();
            drop(Box::from_raw(self.entry));
        }
    }
}
