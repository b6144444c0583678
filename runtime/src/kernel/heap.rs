//! The `kmalloc`, `vmalloc`, `devm` and slab-cache families, on one heap that knows what is live.

use std::collections::BTreeMap;

use kjit_jit::{Entry, FaultKind, Site};

use super::ENOMEM;
use super::format::format;
use crate::error::Result;
use crate::guest::{Builtin, Call, Guest, List, Pointer, Rest, Text, builtins};

pub const GFP_ZERO: u32 = 0x100;
/// What an allocation of no bytes gives: not null, and not usable.
const ZERO_SIZE_POINTER: Pointer = Pointer(16);
/// Fills memory that was not asked to be zero, so that code which assumes so fails here as it would
/// in a kernel.
const UNINITIALISED: u8 = 0x5a;
const LARGEST_ALLOCATION: usize = 1 << 30;

#[derive(Default)]
pub struct Heap {
    live: BTreeMap<Pointer, Allocation>,
    /// How many allocations have been asked for.
    pub attempts: u64,
    /// The attempt that is to fail.
    pub failing: Option<u64>,
    /// What unbinding the device does, in the order of registration: a function to call with the
    /// pointer, or none to free it.
    managed: Vec<(Option<Entry>, Pointer)>,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub at: Pointer,
    pub size: usize,
    attempt: u64,
    return_address: u64,
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn kmalloc | __kmalloc | __kmalloc_noprof | __kmalloc_large_noprof
        | __vmalloc_noprof(size: usize, flags: u32) -> Pointer { allocate(c, size, flags)? }
    fn __kmalloc_large_node_noprof | __kmalloc_node_noprof
        | __kvmalloc_node_noprof(size: usize, flags: u32, node: i32) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_node_track_caller_noprof(
        size: usize, flags: u32, node: i32, by: usize
    ) -> Pointer {
        allocate(c, size, flags)?
    }
    // Hardened configurations pass a set of buckets.
    fn __kmalloc_node_noprof
        | __kvmalloc_node_noprof(size: usize, buckets: Pointer, flags: u32, node: i32) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_node_track_caller_noprof(
        size: usize, buckets: Pointer, flags: u32, node: i32, caller: usize
    ) -> Pointer { allocate(c, size, flags)? }
    fn __kvmalloc_node_noprof(size: usize, align: usize, flags: u32, node: i32) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_cache_noprof | kmalloc_trace(cache: Pointer, flags: u32, size: usize) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_cache_node_noprof(cache: Pointer, flags: u32, node: i32, size: usize) -> Pointer {
        allocate(c, size, flags)?
    }
    fn kzalloc(size: usize, flags: u32) -> Pointer { allocate(c, size, GFP_ZERO)? }
    fn vzalloc | vzalloc_noprof | vmalloc_user_noprof(size: usize) -> Pointer {
        allocate(c, size, GFP_ZERO)?
    }
    fn vzalloc_node_noprof(size: usize, node: i32) -> Pointer { allocate(c, size, GFP_ZERO)? }
    fn pcpu_alloc_noprof(size: usize, align: usize, reserved: bool, flags: u32) -> Pointer {
        allocate(c, size, GFP_ZERO)?
    }
    fn vmalloc | vmalloc_noprof | vmalloc_32_noprof(size: usize) -> Pointer {
        allocate(c, size, 0)?
    }
    fn vmalloc_node_noprof(size: usize, node: i32) -> Pointer { allocate(c, size, 0)? }
    fn vmalloc_array_noprof(count: usize, each: usize) -> Pointer {
        allocate(c, count.saturating_mul(each), 0)?
    }
    fn vcalloc_noprof(count: usize, each: usize) -> Pointer {
        allocate(c, count.saturating_mul(each), GFP_ZERO)?
    }
    fn kcalloc(count: usize, each: usize, flags: u32) -> Pointer {
        allocate(c, count.saturating_mul(each), GFP_ZERO)?
    }
    fn krealloc | krealloc_noprof | kvrealloc_noprof
        | vrealloc_noprof(old: Pointer, size: usize, flags: u32) -> Pointer {
        reallocate(c, old, size, flags)?
    }
    fn kfree | kvfree | vfree | kfree_sensitive | kfree_const | free_percpu
        | bitmap_free | kmem_cache_destroy(block: Pointer) { free(c, block)? }
    fn kvfree_sensitive(block: Pointer, size: usize) { free(c, block)? }
    fn ksize(block: Pointer) -> usize { size_of(c, block).unwrap_or(0) }
    fn kmalloc_size_roundup(size: usize) -> usize { size }
    fn kstrdup | kstrdup_const(text: Pointer, flags: u32) -> Pointer {
        duplicate_string(c, text, usize::MAX)?
    }
    fn kstrndup(text: Pointer, limit: usize, flags: u32) -> Pointer {
        duplicate_string(c, text, limit)?
    }
    fn kmemdup | kmemdup_noprof | kvmemdup(from: Pointer, size: usize, flags: u32) -> Pointer {
        duplicate(c, &c.bytes(from, size)?)?
    }
    fn kmemdup_array(from: Pointer, count: usize, each: usize, flags: u32) -> Pointer {
        duplicate(c, &c.bytes(from, count.saturating_mul(each))?)?
    }
    fn kmemdup_nul(from: Pointer, size: usize, flags: u32) -> Pointer {
        terminated(c, c.bytes(from, size)?)?
    }
    fn kasprintf(flags: u32, template: Text, rest: Rest) -> Pointer {
        terminated(c, format(c, &template, rest.0)?)?
    }
    fn kvasprintf(flags: u32, template: Text, list: List) -> Pointer {
        terminated(c, format(c, &template, list.0)?)?
    }
    fn bitmap_alloc | bitmap_zalloc(bits: u32, flags: u32) -> Pointer {
        allocate(c, bits.div_ceil(64) as usize * 8, GFP_ZERO)?
    }
    // A cache is a number, the size of its objects.
    fn __kmem_cache_create_args(name: Pointer, size: u32, more: Pointer, flags: u32) -> Pointer {
        duplicate(c, &size.to_le_bytes())?
    }
    fn kmem_cache_create(
        name: Pointer, size: u32, align: u32, flags: u32, new: Pointer
    ) -> Pointer {
        duplicate(c, &size.to_le_bytes())?
    }
    fn kmem_cache_alloc_noprof(cache: Pointer, flags: u32) -> Pointer {
        allocate(c, c.load::<u32>(cache)? as usize, flags)?
    }
    fn kmem_cache_alloc_node_noprof(cache: Pointer, flags: u32, node: i32) -> Pointer {
        allocate(c, c.load::<u32>(cache)? as usize, flags)?
    }
    fn kmem_cache_free(cache: Pointer, block: Pointer) { free(c, block)? }
    fn devm_kmalloc(device: Pointer, size: usize, flags: u32) -> Pointer {
        managed(c, allocate(c, size, flags)?)
    }
    fn devm_kstrdup | devm_kstrdup_const(device: Pointer, text: Pointer, flags: u32) -> Pointer {
        managed(c, duplicate_string(c, text, usize::MAX)?)
    }
    fn devm_kmemdup(device: Pointer, from: Pointer, size: usize, flags: u32) -> Pointer {
        managed(c, duplicate(c, &c.bytes(from, size)?)?)
    }
    fn devm_kasprintf(device: Pointer, flags: u32, template: Text, rest: Rest) -> Pointer {
        managed(c, terminated(c, format(c, &template, rest.0)?)?)
    }
    fn devm_krealloc(device: Pointer, old: Pointer, size: usize, flags: u32) -> Pointer {
        let new = reallocate(c, old, size, flags)?;
        if !new.is_null() {
            unmanage(c, old);
        }
        managed(c, new)
    }
    fn devm_kfree(device: Pointer, block: Pointer) { unmanage(c, block); free(c, block)? }
    fn devm_add_action(device: Pointer, action: Pointer, data: Pointer) -> i32 {
        add_action(c, action, data)
    }
    fn __devm_add_action(device: Pointer, action: Pointer, data: Pointer, name: Pointer) -> i32 {
        add_action(c, action, data)
    }
];

impl Heap {
    fn next_fails(&mut self) -> bool {
        self.attempts += 1;
        self.failing == Some(self.attempts)
    }
}

/// Null on failure.
pub fn allocate(call: &Call, size: usize, flags: u32) -> Result<Pointer> {
    if size == 0 {
        return Ok(ZERO_SIZE_POINTER);
    }
    let mut heap = call.state::<Heap>();
    if heap.next_fails() || size > LARGEST_ALLOCATION {
        return Ok(Pointer::NULL);
    }
    // The kernel aligns a power of two to itself, up to a page.
    let align = (1 << size.trailing_zeros()).clamp(16, 4096);
    let Ok(at) = call.allocate(size, align) else { return Ok(Pointer::NULL) };
    call.fill(at, if flags & GFP_ZERO == 0 { UNINITIALISED } else { 0 }, size)?;
    let (attempt, return_address) = (heap.attempts, call.raw.return_address());
    heap.live.insert(at, Allocation { at, size, attempt, return_address });
    Ok(at)
}

pub fn free(guest: &Guest, block: Pointer) -> Result<()> {
    // The host may have allocated it, for the code to free.
    guest.state::<Heap>().live.remove(&block);
    if block <= ZERO_SIZE_POINTER { Ok(()) } else { guest.program.free(block.0) }
}

fn size_of(guest: &Guest, block: Pointer) -> Option<usize> {
    let size = guest.program.allocation_size(block.0).map(|size| size as usize);
    size.or((block <= ZERO_SIZE_POINTER).then_some(0))
}

fn reallocate(call: &Call, old: Pointer, size: usize, flags: u32) -> Result<Pointer> {
    let kept = size_of(call, old).ok_or(FaultKind::BadFree(old.0))?.min(size);
    let new = allocate(call, size, flags)?;
    if !new.is_null() && kept > 0 {
        call.write(new, &call.bytes(old, kept)?)?;
    }
    if new.is_null() { Ok(new) } else { free(call, old).map(|()| new) }
}

fn duplicate(call: &Call, bytes: &[u8]) -> Result<Pointer> {
    let copy = allocate(call, bytes.len(), 0)?;
    if copy > ZERO_SIZE_POINTER { call.write(copy, bytes).map(|_| copy) } else { Ok(copy) }
}

pub fn terminated(call: &Call, mut text: Vec<u8>) -> Result<Pointer> {
    text.push(0);
    duplicate(call, &text)
}

fn duplicate_string(call: &Call, text: Pointer, limit: usize) -> Result<Pointer> {
    if text.is_null() { Ok(text) } else { terminated(call, call.string(text, limit)?) }
}

fn managed(guest: &Guest, block: Pointer) -> Pointer {
    guest.state::<Heap>().managed.push((None, block));
    block
}

fn unmanage(guest: &Guest, block: Pointer) {
    guest.state::<Heap>().managed.retain(|(action, held)| action.is_some() || *held != block);
}

fn add_action(call: &Call, action: Pointer, data: Pointer) -> i32 {
    let mut heap = call.state::<Heap>();
    if heap.next_fails() {
        return -ENOMEM;
    }
    heap.managed.push((Some(call.callback(action, 1)), data));
    0
}

/// Undoes every `devm` request, latest first.
pub fn release_managed(guest: &Guest) -> Result<()> {
    std::iter::from_fn(|| guest.state::<Heap>().managed.pop()).try_for_each(|entry| match entry {
        (None, block) => free(guest, block),
        (Some(action), data) => action.call_words(&[data.0]).map(drop),
    })
}

/// Each live allocation that no device owns, oldest first.
pub fn leaks(guest: &Guest) -> Vec<Allocation> {
    let heap = guest.state::<Heap>();
    let mut unowned = heap.live.clone();
    for (_, block) in heap.managed.iter().filter(|(action, _)| action.is_none()) {
        unowned.remove(block);
    }
    let mut unowned: Vec<_> = unowned.into_values().collect();
    unowned.sort_by_key(|allocation| allocation.attempt);
    unowned
}

impl Allocation {
    /// Of the chain of inlined calls that asked for it, the innermost that is not in a header.
    pub fn site(&self, guest: &Guest) -> Option<Site> {
        let sites = guest.program.sites_at(self.return_address - 1);
        let in_header = |site: &Site| site.position.iter().any(|at| at.file.ends_with(".h"));
        sites.iter().find(|site| !in_header(site)).or(sites.last()).cloned()
    }
}
