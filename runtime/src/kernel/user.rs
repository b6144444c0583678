//! User memory, and other accesses that may fault.
//!
//! For a task with an address space, user memory is what `vm_mmap` has mapped there. For any other
//! it is any memory, so that a test can pass its own buffers.

use kjit_jit::Intent;
use rustc_hash::FxHashMap;

use super::heap::GFP_ZERO;
use super::mappings::{self, Owner};
use super::pages::{self, PAGE_BYTES};
use super::{EFAULT, EINVAL, ENOMEM, tasks};
use crate::error::{Error, Result};
use crate::guest::{Builtin, Call, Guest, Pointer, builtins};

const PROT_WRITE: usize = 2;
const MAP_FIXED: usize = 0x10 | 0x10_0000;
const FOLL_WRITE: u32 = 1;
/// `GUP_PIN_COUNTING_BIAS`.
const PINNED: i32 = 1 << 10;

/// The `mm_struct` of each task that has one.
#[derive(Default)]
struct Spaces(FxHashMap<Pointer, Pointer>);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    // Each gives how many bytes were left. Kernel memory that could not be filled is cleared.
    fn _copy_from_user | arm_copy_from_user(to: Pointer, from: Pointer, length: usize) -> usize {
        c.program.admit(Intent::Write, to.0, length as u64)?;
        let done = copy(c, to, from, permitted(c, from, length, false)?);
        c.fill(to + done, 0, length - done).map(|()| length - done)?
    }
    fn _copy_to_user | arm_copy_to_user(to: Pointer, from: Pointer, length: usize) -> usize {
        c.program.admit(Intent::Read, from.0, length as u64)?;
        length - copy(c, to, from, permitted(c, to, length, true)?)
    }
    fn arm_clear_user(to: Pointer, length: usize) -> usize {
        let done = permitted(c, to, length, true)?;
        c.fill(to, 0, done).map_or(length, |()| length - done)
    }
    fn __kjit_user_error(at: u64, bytes: u64, writes: u64) -> u64 {
        let held = &mut [0; 8][..bytes.min(8) as usize];
        let is_good = permitted(c, Pointer(at), held.len(), writes != 0)? == held.len()
            && c.program.read_unguarded(at, held).is_ok()
            && (writes == 0 || c.program.write_unguarded(at, held).is_ok());
        if is_good { 0 } else { -EFAULT as u64 }
    }
    fn copy_from_kernel_nofault
        | copy_to_kernel_nofault(to: Pointer, from: Pointer, length: usize) -> isize {
        if copy(c, to, from, length) == length { 0 } else { -EFAULT as isize }
    }
    fn __check_object_size(object: Pointer, length: usize, to_user: bool) {}
    fn __kjit_load_zero_padded(address: u64, bytes: u64) -> u64 {
        c.program.admit(Intent::Read, address, 1)?;
        let read = |length: u64| {
            let mut word = [0; 8];
            let outcome = c.program.read_unguarded(address, &mut word[..length.min(8) as usize]);
            outcome.map(|()| u64::from_le_bytes(word))
        };
        (2..=bytes).rev().find_map(|length| read(length).ok()).map_or_else(|| read(1), Ok)?
    }

    fn mm_alloc() -> Pointer { c.new_record("struct mm_struct")?.at }
    fn arch_pick_mmap_layout(space: Pointer, stack_limit: Pointer) {}
    fn kthread_use_mm(space: Pointer) { enter(c, space)? }
    fn kthread_unuse_mm(space: Pointer) { enter(c, Pointer::NULL)? }
    fn vm_mmap(
        file: Pointer, hint: usize, length: usize, protection: usize, flags: usize, offset: usize
    ) -> usize {
        match space(c)?.filter(|_| file.is_null() && flags & MAP_FIXED == 0) {
            Some(_) if length == 0 => -EINVAL as usize,
            Some(space) => map(c, length.div_ceil(PAGE_BYTES), Owner::User { space, protection })?,
            None => lacks("vm_mmap", "it maps only new memory, where it likes, for a task's `mm`")?,
        }
    }
    fn vm_munmap(start: usize, length: usize) -> i32 {
        let area = (Pointer(start as u64), length.div_ceil(PAGE_BYTES).saturating_mul(PAGE_BYTES));
        if !mappings::of_space(c, space(c)?.unwrap_or_default()).contains(&area) {
            lacks("vm_munmap", "it takes only the whole of one mapping")?
        }
        unmap(c, area.0).map(|()| 0)?
    }
    fn get_user_pages_fast(start: usize, count: i32, flags: u32, to: Pointer) -> i32 {
        hold(c, (start, count), flags, to, 1)?
    }
    fn pin_user_pages_fast(start: usize, count: i32, flags: u32, to: Pointer) -> i32 {
        hold(c, (start, count), flags, to, PINNED)?
    }
    fn unpin_user_page(page: Pointer) { pages::put(c, page, PINNED)? }
    fn unpin_user_pages(array: Pointer, count: usize) { pages::put_all(c, array, count, PINNED)? }
    fn unpin_user_pages_dirty_lock(array: Pointer, count: usize, is_dirty: bool) {
        pages::put_all(c, array, count, PINNED)?
    }
];

fn lacks<T>(name: &str, why: &str) -> Result<T> {
    Err(Error::Lacks(name.into(), why.into()).into())
}

fn space(guest: &Guest) -> Result<Option<Pointer>> {
    let spaces = guest.state::<Spaces>();
    Ok(if spaces.0.is_empty() { None } else { spaces.0.get(&tasks::current(guest)?).copied() })
}

fn enter(guest: &Guest, space: Pointer) -> Result<()> {
    let task = guest.record("struct task_struct", tasks::current(guest)?)?;
    let spaces = &mut guest.state::<Spaces>().0;
    _ = if space.is_null() { spaces.remove(&task.at) } else { spaces.insert(task.at, space) };
    task.set("mm", space).and(task.set("active_mm", space))
}

/// Tears down the running task's address space, as the end of its thread would.
pub fn leave_space(guest: &Guest) -> Result<()> {
    let Some(space) = space(guest)? else { return Ok(()) };
    enter(guest, Pointer::NULL)?;
    mappings::of_space(guest, space).into_iter().try_for_each(|(start, _)| unmap(guest, start))
}

fn map(call: &Call, count: usize, owner: Owner) -> Result<usize> {
    let Some(pages) = pages::allocate_run(call, GFP_ZERO, count)? else {
        return Ok(-ENOMEM as usize);
    };
    match mappings::map(call, pages.clone(), owner)? {
        Pointer::NULL => {
            let freed = pages.into_iter().try_for_each(|page| pages::put(call, page, 1));
            freed.map(|()| -ENOMEM as usize)
        }
        start => Ok(start.0 as usize),
    }
}

fn unmap(guest: &Guest, start: Pointer) -> Result<()> {
    let mut pages = mappings::unmap(guest, start)?.into_iter().flat_map(|(pages, _)| pages);
    pages.try_for_each(|page| pages::put(guest, page, 1))
}

/// The page at an address of a space, if it may be used so. Any protection lets it be read.
fn page_at(guest: &Guest, own: Pointer, at: Pointer, writes: bool) -> Option<Pointer> {
    let (page, Owner::User { space, protection }) = mappings::find(guest, at)? else { return None };
    (space == own && protection & if writes { PROT_WRITE } else { !0 } != 0).then_some(page)
}

/// Adds to the count of references of each page, as far as they are there, and lists them.
fn hold(guest: &Guest, range: (usize, i32), flags: u32, to: Pointer, by: i32) -> Result<i32> {
    let Some(space) = space(guest)? else {
        return lacks("the pages of user memory", "this task has no `mm`");
    };
    let (start, count) = (Pointer(range.0 as u64), range.1);
    let nth = |index| page_at(guest, space, start + index * PAGE_BYTES, flags & FOLL_WRITE != 0);
    let pages: Vec<_> = (0..count.max(0) as usize).map_while(nth).collect();
    for (index, &page) in pages.iter().enumerate() {
        pages::put(guest, page, -by).and(guest.store(to + index * guest.pointer_size(), page))?;
    }
    Ok(if pages.is_empty() && count > 0 { -EFAULT } else { pages.len() as i32 })
}

fn rest_of_page(at: Pointer) -> usize {
    PAGE_BYTES - at.0 as usize % PAGE_BYTES
}

/// How many of the first bytes of a range the running task's address space lets it use.
fn permitted(guest: &Guest, at: Pointer, length: usize, writes: bool) -> Result<usize> {
    let Some(space) = space(guest)? else { return Ok(length) };
    let mut done = 0;
    while done < length && page_at(guest, space, at + done, writes).is_some() {
        done += rest_of_page(at + done);
    }
    Ok(done.min(length))
}

/// Copies as far as the first page that faults, and gives how many bytes that was.
fn copy(guest: &Guest, to: Pointer, from: Pointer, length: usize) -> usize {
    let mut done = 0;
    while done < length {
        let step = (length - done).min(rest_of_page(to + done)).min(rest_of_page(from + done));
        match guest.bytes(from + done, step).and_then(|bytes| guest.write(to + done, &bytes)) {
            Ok(_) => done += step,
            Err(_) => break,
        }
    }
    done
}
