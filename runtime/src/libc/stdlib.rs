//! `<stdlib.h>`: the heap, sorting, and the ways in which a program ends.

use std::cmp::Ordering;
use std::time::{Instant, UNIX_EPOCH};

use kjit_jit::{Entry, FaultKind, Intent};
use kjit_midend::ir::Signature;

use super::errno::{self, ENOMEM};
use crate::console::Console;
use crate::error::{Error, Result, abort};
use crate::guest::{Builtin, Guest, Pointer, Text, builtins};

#[derive(Default)]
struct Process {
    exit_handlers: Vec<Pointer>,
    random: u64,
    /// `clock` counts real time from its own first call.
    first_clock: Option<Instant>,
}

/// Calls what was registered with `atexit`, latest first.
pub fn run_exit_handlers(guest: &Guest) -> Result<()> {
    std::iter::from_fn(|| guest.state::<Process>().exit_handlers.pop())
        .try_for_each(|handler| guest.program.call(handler.0, &Signature::default(), &[]).map(drop))
}

pub const ENDINGS: &[Builtin] = builtins![c;
    fn exit(status: i32) {
        run_exit_handlers(c)?;
        end_own_thread(c, status, "");
        Err(Error::Exit(status))?
    }
    fn _exit | _Exit | quick_exit(status: i32) {
        // The child of a `fork` must not flush what its parent has buffered.
        if owns_process(c) {
            kjit_jit::stdio::exit_at_once(status);
        }
        Err(Error::Exit(status))?
    }
    fn atexit(handler: Pointer) -> i32 { c.state::<Process>().exit_handlers.push(handler); 0 }
    fn abort() {
        end_own_thread(c, FAULTED, "error: a thread called `abort`\n");
        Err(FaultKind::Abort)?
    }
    fn __assert_fail(condition: Text, file: Text, line: u32, function: Pointer) {
        let message = format!("assertion `{}` failed", String::from_utf8_lossy(&condition));
        let file = String::from_utf8_lossy(&file);
        end_own_thread(c, FAULTED, &format!("error: {message} in a thread\n --> {file}:{line}\n"));
        abort(message)?
    }
];

/// The command's status for code that was stopped.
const FAULTED: i32 = 70;

/// Whether this is a program under the command, with the C library's threads and `fork`.
fn owns_process(guest: &Guest) -> bool {
    guest.c_library && matches!(guest.console, Console::Process) && guest.types.has_program()
}

/// A thread that the program started is in no call that could end, so it ends the process.
fn end_own_thread(guest: &Guest, status: i32, message: &str) {
    if owns_process(guest) && std::thread::current().name() != Some("main") {
        guest.console.write_error(message.as_bytes());
        kjit_jit::stdio::exit_at_once(status);
    }
}

pub const HEAP: &[Builtin] = builtins![c;
    fn malloc(size: usize) -> Pointer { unset(c, size, 1)? }
    fn calloc(count: usize, size: usize) -> Pointer { allocate(c, count.saturating_mul(size), 1) }
    fn aligned_alloc(align: usize, size: usize) -> Pointer { unset(c, size, align)? }
    fn posix_memalign(to: Pointer, align: usize, size: usize) -> i32 {
        c.allocate(size, align).map_or(Ok(ENOMEM), |block| c.store(to, block).map(|()| 0))?
    }
    fn realloc(old: Pointer, size: usize) -> Pointer {
        let old_size = if old.is_null() { Some(0) } else { c.program.allocation_size(old.0) };
        let kept = size.min(old_size.ok_or_else(|| c.program.bad_free(old.0))? as usize);
        let new = unset(c, size, 1)?;
        if !new.is_null() && !old.is_null() {
            c.program.copy(new.0, old.0, kept as u64)?;
            c.program.free(old.0)?;
        }
        new
    }
    fn free(block: Pointer) {
        // What the process's C library has allocated, as `getline` does, stays.
        let is_foreign = |fault: &kjit_jit::Fault| c.c_library && !fault.is_violation();
        if !block.is_null() && let Err(fault) = c.program.free(block.0) && !is_foreign(&fault) {
            Err(fault)?
        }
    }
];

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn abs(number: i32) -> i32 { number.wrapping_abs() }
    fn labs(number: isize) -> isize { number.wrapping_abs() }
    fn llabs | imaxabs(number: i64) -> i64 { number.wrapping_abs() }
    fn qsort(base: Pointer, count: usize, size: usize, compare: Pointer) {
        sort(c, base, count, size, &c.callback(compare, 2))?
    }
    fn bsearch(key: Pointer, base: Pointer, count: usize, size: usize, by: Pointer) -> Pointer {
        let (compare, mut low, mut high, mut found) = (c.callback(by, 2), 0usize, count, None);
        while low < high && found.is_none() {
            let middle = low.midpoint(high);
            match order(&compare, key, base + middle.wrapping_mul(size))? {
                Ordering::Equal => found = Some(middle.wrapping_mul(size)),
                Ordering::Less => high = middle,
                Ordering::Greater => low = middle + 1,
            }
        }
        base.found(found)
    }
    // The high 31 bits of Knuth's 64-bit linear congruential generator.
    fn rand() -> i32 {
        let state = &mut c.state::<Process>().random;
        *state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*state >> 33) as i32
    }
    fn srand(seed: u32) { c.state::<Process>().random = u64::from(seed).wrapping_sub(1) }
    fn strerror(number: i32) -> Pointer { duplicate(c, errno::describe(number).as_bytes())? }
    fn time(to: Pointer) -> usize {
        let seconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as usize;
        if to.is_null() { seconds } else { c.store(to, seconds).map(|()| seconds)? }
    }
    fn clock() -> usize {
        c.state::<Process>().first_clock.get_or_insert_with(Instant::now).elapsed().as_micros() as _
    }
    fn getenv(name: Pointer) -> Pointer { Pointer::NULL }
    fn __errno_location() -> Pointer { errno::address(c) }
];

/// Null when there is no room.
fn allocate(guest: &Guest, size: usize, align: usize) -> Pointer {
    guest.allocate(size, align).unwrap_or_default()
}

/// The same, but to a sanitizer its bytes are uninitialised.
fn unset(guest: &Guest, size: usize, align: usize) -> Result<Pointer> {
    let block = allocate(guest, size, align);
    let size = if block.is_null() { 0 } else { size as u64 };
    guest.program.admit(Intent::Unset, block.0, size).map(|()| block)
}

pub fn duplicate(guest: &Guest, text: &[u8]) -> Result<Pointer> {
    let copy = allocate(guest, text.len() + 1, 1);
    if copy.is_null() { Ok(copy) } else { guest.write_string(copy, text).map(|_| copy) }
}

fn order(compare: &Entry, one: Pointer, other: Pointer) -> Result<Ordering> {
    Ok((compare.call_words(&[one.0, other.0])? as i32).cmp(&0))
}

/// A merge sort of the elements' offsets: the comparison can fail, and need not be an order.
fn sort(guest: &Guest, base: Pointer, count: usize, size: usize, compare: &Entry) -> Result<()> {
    let contents = guest.bytes(base, count.saturating_mul(size))?;
    let mut offsets: Vec<usize> = (0..contents.len()).step_by(size.max(1)).collect();
    for run in (0..).map(|power| 1 << power).take_while(|&run| run < count && size > 0) {
        let mut merged: Vec<usize> = Vec::with_capacity(offsets.len());
        for pair in offsets.chunks(2 * run) {
            let (mut left, mut right) = pair.split_at(run.min(pair.len()));
            while let (&[a, ..], &[b, ..]) = (left, right) {
                let in_order = order(compare, base + a, base + b)?.is_le();
                merged.extend(if in_order { &mut left } else { &mut right }.split_off_first());
            }
            merged.extend(left.iter().chain(right));
        }
        offsets = merged;
    }
    let elements = offsets.iter().flat_map(|&offset| &contents[offset..][..size]);
    guest.write(base, &elements.copied().collect::<Vec<u8>>()).map(drop)
}
