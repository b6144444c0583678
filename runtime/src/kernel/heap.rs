//! The `kmalloc`, `vmalloc` and slab-cache families, on one heap that knows what is live.

use std::collections::BTreeMap;

use kjit_jit::{Entry, FaultKind, Intent, Site, Violation};
use kjit_midend::checks::Sanitizer;
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::guest::{Builtin, Call, Guest, Opaque, Pointer, builtins};

pub const GFP_ZERO: u32 = 0x100;
/// `__GFP_DIRECT_RECLAIM`, which `GFP_KERNEL` has and `GFP_ATOMIC` lacks.
const GFP_MAY_SLEEP: u32 = 0x400;
/// What an allocation of no bytes gives: not null, and not usable.
const ZERO_SIZE_POINTER: Pointer = Pointer(16);
/// Fills memory that was not asked to be zero, so that code which assumes so fails here as it would
/// in a kernel.
const UNINITIALISED: u8 = 0x5a;
const PAGE: usize = 4096;
/// No allocation of any kind is larger.
const MEMORY_BYTES: usize = 1 << 30;

#[derive(Default)]
pub struct Heap {
    live: BTreeMap<Pointer, Allocation>,
    caches: FxHashMap<Pointer, Cache>,
    /// How many allocations have been asked for.
    pub attempts: u64,
    /// The attempt that is to fail.
    pub failing: Option<u64>,
    /// The calls that led to it, once it has.
    pub failed_in: Vec<u64>,
    /// Above zero while a file of the tree starts. What it allocates then is neither counted nor a
    /// leak.
    pub booting: u32,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub at: Pointer,
    pub size: usize,
    pub attempt: u64,
    return_address: u64,
    /// Whether it is meant to outlive the code that asked for it.
    is_kept: bool,
    is_virtual: bool,
}

#[derive(Clone)]
struct Cache {
    size: usize,
    align: usize,
    constructor: Option<Entry>,
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn kmalloc | __kmalloc | __kmalloc_noprof | kmalloc_large
        | __kmalloc_large_noprof(size: usize, flags: u32) -> Pointer { allocate(c, size, flags)? }
    fn __kmalloc_node | __kmalloc_node_noprof | kmalloc_large_node
        | __kmalloc_large_node_noprof(size: usize, flags: u32, node: i32) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_node_track_caller | __kmalloc_node_track_caller_noprof(
        size: usize, flags: u32, node: i32, caller: usize
    ) -> Pointer { allocate(c, size, flags)? }
    // Hardened configurations pass a set of buckets.
    fn __kmalloc_node_noprof(size: usize, buckets: Pointer, flags: u32, node: i32) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_node_track_caller_noprof(
        size: usize, buckets: Pointer, flags: u32, node: i32, caller: usize
    ) -> Pointer { allocate(c, size, flags)? }
    fn __kmalloc_cache_noprof | kmalloc_trace(cache: Pointer, flags: u32, size: usize) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_cache_node_noprof
        | kmalloc_node_trace(cache: Pointer, flags: u32, node: i32, size: usize) -> Pointer {
        allocate(c, size, flags)?
    }
    fn kzalloc(size: usize, flags: u32) -> Pointer { allocate(c, size, flags | GFP_ZERO)? }
    fn kcalloc(count: usize, each: usize, flags: u32) -> Pointer {
        allocate(c, count.saturating_mul(each), flags | GFP_ZERO)?
    }
    fn krealloc | krealloc_noprof(old: Pointer, size: usize, flags: u32) -> Pointer {
        reallocate(c, old, size, flags)?
    }
    fn krealloc_node_align_noprof(
        old: Pointer, size: usize, align: usize, flags: u32, node: i32
    ) -> Pointer { moved(c, old, size, || contiguous(c, size, align, flags))? }

    fn kvmalloc_node | __kvmalloc_node_noprof(size: usize, flags: u32, node: i32) -> Pointer {
        either(c, size, 1, flags)?
    }
    fn __kvmalloc_node_noprof(size: usize, buckets: Pointer, flags: u32, node: i32) -> Pointer {
        either(c, size, 1, flags)?
    }
    fn __kvmalloc_node_noprof(size: usize, align: usize, flags: u32, node: i32) -> Pointer {
        either(c, size, align, flags)?
    }
    fn __kvmalloc_node_noprof(
        size: usize, buckets: Pointer, align: usize, flags: u32, node: i32
    ) -> Pointer { either(c, size, align, flags)? }
    fn kvrealloc_noprof | vrealloc_noprof(old: Pointer, size: usize, flags: u32) -> Pointer {
        moved(c, old, size, || either(c, size, 1, flags))?
    }
    fn kvrealloc_node_align_noprof | vrealloc_node_align_noprof(
        old: Pointer, size: usize, align: usize, flags: u32, node: i32
    ) -> Pointer { moved(c, old, size, || either(c, size, align, flags))? }

    // Where the caches are partitioned, a token chooses among them.
    fn __kmalloc_noprof(size: usize, token: Opaque, flags: u32) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_node_noprof(size: usize, token: Opaque, flags: u32, node: i32) -> Pointer {
        allocate(c, size, flags)?
    }
    fn __kmalloc_node_noprof(
        size: usize, buckets: Pointer, token: Opaque, flags: u32, node: i32
    ) -> Pointer { allocate(c, size, flags)? }
    fn __kmalloc_node_track_caller_noprof(
        size: usize, token: Opaque, flags: u32, node: i32, caller: usize
    ) -> Pointer { allocate(c, size, flags)? }
    fn __kmalloc_node_track_caller_noprof(
        size: usize, buckets: Pointer, token: Opaque, flags: u32, node: i32, caller: usize
    ) -> Pointer { allocate(c, size, flags)? }
    fn krealloc_node_align_noprof(
        old: Pointer, size: usize, token: Opaque, align: usize, flags: u32, node: i32
    ) -> Pointer { moved(c, old, size, || contiguous(c, size, align, flags))? }
    fn __kvmalloc_node_noprof(
        size: usize, token: Opaque, align: usize, flags: u32, node: i32
    ) -> Pointer { either(c, size, align, flags)? }
    fn __kvmalloc_node_noprof(
        size: usize, buckets: Pointer, token: Opaque, align: usize, flags: u32, node: i32
    ) -> Pointer { either(c, size, align, flags)? }
    fn kvrealloc_node_align_noprof(
        old: Pointer, size: usize, token: Opaque, align: usize, flags: u32, node: i32
    ) -> Pointer { moved(c, old, size, || either(c, size, align, flags))? }

    fn vmalloc | vmalloc_noprof | vmalloc_32 | vmalloc_32_noprof(size: usize) -> Pointer {
        mapped(c, size, 0)?
    }
    fn vzalloc | vzalloc_noprof | vmalloc_user | vmalloc_user_noprof(size: usize) -> Pointer {
        mapped(c, size, GFP_ZERO)?
    }
    fn __vmalloc | __vmalloc_noprof(size: usize, flags: u32) -> Pointer { mapped(c, size, flags)? }
    fn vmalloc_node | vmalloc_node_noprof(size: usize, node: i32) -> Pointer { mapped(c, size, 0)? }
    fn vzalloc_node | vzalloc_node_noprof(size: usize, node: i32) -> Pointer {
        mapped(c, size, GFP_ZERO)?
    }
    fn vmalloc_array | vmalloc_array_noprof(count: usize, each: usize) -> Pointer {
        mapped(c, count.saturating_mul(each), 0)?
    }
    fn vcalloc | vcalloc_noprof(count: usize, each: usize) -> Pointer {
        mapped(c, count.saturating_mul(each), GFP_ZERO)?
    }
    fn is_vmalloc_or_module_addr(address: Pointer) -> i32 { is_virtual(c, address).into() }
    // The one CPU's offset is zero.
    fn pcpu_alloc_noprof(size: usize, align: usize, reserved: bool, flags: u32) -> Pointer {
        contiguous(c, size, align, GFP_ZERO)?
    }
    fn __alloc_percpu(size: usize, align: usize) -> Pointer {
        contiguous(c, size, align, GFP_ZERO)?
    }
    fn __alloc_percpu_gfp(size: usize, align: usize, flags: u32) -> Pointer {
        contiguous(c, size, align, GFP_ZERO)?
    }

    fn kfree | kfree_sensitive(block: Pointer) { free_of_family(c, block, false)? }
    fn free_percpu(block: Pointer) { free(c, block)? }
    fn kvfree_sensitive(block: Pointer, size: usize) { free(c, block)? }
    fn kfree_const(block: Pointer) { if !is_constant(c, block) { free(c, block)? } }
    fn ksize | __ksize(block: Pointer) -> usize { size_of(c, block).unwrap_or(0) }
    fn kmalloc_size_roundup(size: usize) -> usize { size }
    fn slab_is_available() -> bool { true }

    fn kstrdup(text: Pointer, flags: u32) -> Pointer {
        duplicate_string(c, text, usize::MAX, flags)?
    }
    fn kstrdup_const(text: Pointer, flags: u32) -> Pointer {
        if is_constant(c, text) { text } else { duplicate_string(c, text, usize::MAX, flags)? }
    }
    fn kstrndup(text: Pointer, limit: usize, flags: u32) -> Pointer {
        duplicate_string(c, text, limit, flags)?
    }
    fn kmemdup | kmemdup_noprof(from: Pointer, size: usize, flags: u32) -> Pointer {
        duplicate(c, &c.bytes(from, size)?, flags)?
    }
    fn kmemdup_nul(from: Pointer, size: usize, flags: u32) -> Pointer {
        if from.is_null() { from } else { terminated(c, c.bytes(from, size)?, flags)? }
    }

    fn kmem_cache_create(
        name: Pointer, size: u32, align: u32, flags: u32, constructor: Pointer
    ) -> Pointer { create_cache(c, size, align.into(), constructor)? }
    fn kmem_cache_create_usercopy(
        name: Pointer, size: u32, align: u32, flags: u32, from: u32, length: u32, new: Pointer
    ) -> Pointer { create_cache(c, size, align.into(), new)? }
    fn __kmem_cache_create_args(name: Pointer, size: u32, more: Pointer, flags: u32) -> Pointer {
        let more = c.record("struct kmem_cache_args", more)?;
        create_cache(c, size, more.get("align")?, more.pointer("ctor")?)?
    }
    fn kmem_cache_destroy(cache: Pointer) {
        c.state::<Heap>().caches.remove(&cache); free(c, cache)?
    }
    fn kmem_cache_alloc | kmem_cache_alloc_noprof(cache: Pointer, flags: u32) -> Pointer {
        from_cache(c, cache, flags)?
    }
    fn kmem_cache_alloc_node
        | kmem_cache_alloc_node_noprof(cache: Pointer, flags: u32, node: i32) -> Pointer {
        from_cache(c, cache, flags)?
    }
    fn kmem_cache_alloc_lru
        | kmem_cache_alloc_lru_noprof(cache: Pointer, lru: Pointer, flags: u32) -> Pointer {
        from_cache(c, cache, flags)?
    }
    fn kmem_cache_alloc_bulk
        | kmem_cache_alloc_bulk_noprof(cache: Pointer, flags: u32, n: usize, to: Pointer) -> i32 {
        if many_from_cache(c, cache, flags, n, to)? { n as i32 } else { 0 }
    }
    fn kmem_cache_alloc_bulk_noprof(cache: Pointer, flags: u32, n: usize, to: Pointer) -> bool {
        many_from_cache(c, cache, flags, n, to)?
    }
    // Under `CONFIG_DEBUG_VM` the tree's own looks inside the cache.
    fn mempool_alloc_slab(flags: u32, cache: Pointer) -> Pointer { from_cache(c, cache, flags)? }
    fn kmem_cache_free(cache: Pointer, block: Pointer) { free(c, block)? }
    fn kmem_cache_free_bulk(cache: Pointer, count: usize, from: Pointer) {
        free_many(c, count, from)?
    }
    // A sheaf promises so many objects, and holds only that number.
    fn kmem_cache_prefill_sheaf(cache: Pointer, flags: u32, count: u32) -> Pointer {
        let sheaf = allocate(c, 4, flags)?;
        if sheaf.is_null() { sheaf } else { c.store(sheaf, count).map(|()| sheaf)? }
    }
    fn kmem_cache_refill_sheaf(cache: Pointer, flags: u32, place: Pointer, count: u32) -> i32 {
        c.update(c.load(place)?, |old: u32| old.max(count)).map(|_| 0)?
    }
    fn kmem_cache_alloc_from_sheaf_noprof(cache: Pointer, flags: u32, sheaf: Pointer) -> Pointer {
        let left = c.update(sheaf, |left: u32| left.saturating_sub(1))?;
        // A promised object cannot fail, so a failure that is due waits for the next attempt.
        let mut heap = c.state::<Heap>();
        heap.failing = heap.failing.map(|due| due + u64::from(due == heap.attempts + 1));
        drop(heap);
        if left == 0 { Pointer::NULL } else { from_cache(c, cache, flags & GFP_ZERO)? }
    }
    fn kmem_cache_sheaf_size(sheaf: Pointer) -> u32 { c.load(sheaf)? }
    fn kmem_cache_return_sheaf(cache: Pointer, flags: u32, sheaf: Pointer) { free(c, sheaf)? }
    fn kmem_cache_size(cache: Pointer) -> u32 { cache_at(c, cache)?.size as u32 }
    fn kmem_cache_shrink(cache: Pointer) -> i32 { 0 }
];

impl Heap {
    /// Counts an attempt to allocate.
    pub fn next_fails(&mut self) -> bool {
        self.attempts += u64::from(self.booting == 0);
        self.booting == 0 && self.failing == Some(self.attempts)
    }
}

/// Every kernel allocation comes here. Null on failure.
pub fn allocate_aligned(call: &Call, size: usize, align: usize, flags: u32) -> Result<Pointer> {
    if let Some(guard) = call.program.guard().filter(|_| flags & GFP_MAY_SLEEP != 0) {
        guard.may_sleep(call.program, "an allocation with these flags")?;
    }
    let mut heap = call.state::<Heap>();
    if heap.next_fails() || size > MEMORY_BYTES {
        heap.failed_in = call.program.callers();
        return Ok(Pointer::NULL);
    }
    let Ok(at) = call.allocate(size, align.max(16)) else { return Ok(Pointer::NULL) };
    call.fill(at, if flags & GFP_ZERO == 0 { UNINITIALISED } else { 0 }, size)?;
    if flags & GFP_ZERO == 0 {
        call.program.admit(Intent::Unset, at.0, size as u64)?;
    }
    let (attempt, return_address) = (heap.attempts, call.raw.return_address());
    let (is_kept, is_virtual) = (heap.booting > 0, false);
    heap.live.insert(at, Allocation { at, size, attempt, return_address, is_kept, is_virtual });
    Ok(at)
}

/// `kmalloc`.
pub fn allocate(call: &Call, size: usize, flags: u32) -> Result<Pointer> {
    contiguous(call, size, 1, flags)
}

fn contiguous(call: &Call, size: usize, align: usize, flags: u32) -> Result<Pointer> {
    match size {
        0 => Ok(ZERO_SIZE_POINTER),
        _ if size > PAGE && size > largest_block(call) => Ok(Pointer::NULL),
        // A block is aligned to the largest power of two in its size, up to a page.
        _ => allocate_aligned(call, size, align.max(PAGE.min(1 << size.trailing_zeros())), flags),
    }
}

/// `KMALLOC_MAX_SIZE`. Before `MAX_PAGE_ORDER`, the configuration counted orders from one.
pub fn largest_block(guest: &Guest) -> usize {
    let text = |name| guest.types.macro_text(name);
    let configured =
        text("CONFIG_ARCH_FORCE_MAX_ORDER").and_then(|order| order.parse::<u32>().ok());
    let from_zero = |order: u32| order.saturating_sub(text("MAX_PAGE_ORDER").is_none().into());
    PAGE << configured.map_or(10, from_zero).min(18)
}

/// `vmalloc`, which refuses to allocate nothing.
pub fn mapped(call: &Call, size: usize, flags: u32) -> Result<Pointer> {
    let at = if size == 0 { Pointer::NULL } else { allocate_aligned(call, size, PAGE, flags)? };
    call.state::<Heap>().live.entry(at).and_modify(|block| block.is_virtual = true);
    Ok(at)
}

pub fn is_virtual(guest: &Guest, address: Pointer) -> bool {
    let heap = guest.state::<Heap>();
    let mut below = heap.live.range(..=address).map(|(_, block)| block);
    below.next_back().is_some_and(|block| block.is_virtual && address - block.at < block.size)
}

/// `kvmalloc`.
fn either(call: &Call, size: usize, align: usize, flags: u32) -> Result<Pointer> {
    let fits = size <= PAGE || size <= largest_block(call);
    if fits { contiguous(call, size, align, flags) } else { mapped(call, size, flags) }
}

/// Every kernel allocation ends here.
pub fn free(guest: &Guest, block: Pointer) -> Result<()> {
    // The host may have allocated it, for the code to free.
    guest.state::<Heap>().live.remove(&block);
    if block <= ZERO_SIZE_POINTER { Ok(()) } else { guest.program.free(block.0) }
}

/// A kernel cannot free a block of `kmalloc` as one of `vmalloc`, nor the other way round.
pub fn free_of_family(guest: &Guest, block: Pointer, is_virtual: bool) -> Result<()> {
    let is_checked = guest.program.guard().is_some_and(|it| it.checks().has(Sanitizer::Memory));
    if is_checked
        && guest.state::<Heap>().live.get(&block).is_some_and(|it| it.is_virtual != is_virtual)
    {
        let family = if is_virtual { "kmalloc" } else { "vmalloc" };
        let problem = format!("invalid free: the block is from `{family}`");
        return Err(FaultKind::Violation(Violation::new(Sanitizer::Memory, problem)).into());
    }
    free(guest, block)
}

/// Keeps a block out of [`leaks`].
pub fn forget(guest: &Guest, block: Pointer) -> Pointer {
    guest.state::<Heap>().live.entry(block).and_modify(|block| block.is_kept = true);
    block
}

/// Whether the memory can be read and not written, as a string literal's.
fn is_constant(guest: &Guest, at: Pointer) -> bool {
    let is_live = guest.state::<Heap>().live.contains_key(&at);
    !is_live && guest.load::<u8>(at).is_ok_and(|byte| guest.store(at, byte).is_err())
}

fn size_of(guest: &Guest, block: Pointer) -> Option<usize> {
    let size = guest.program.allocation_size(block.0).map(|size| size as usize);
    size.or((block <= ZERO_SIZE_POINTER).then_some(0))
}

pub fn reallocate(call: &Call, old: Pointer, size: usize, flags: u32) -> Result<Pointer> {
    moved(call, old, size, || allocate(call, size, flags))
}

/// Moves a block into a new one of `size` bytes, unless there is none.
fn moved(
    guest: &Guest,
    old: Pointer,
    size: usize,
    new: impl FnOnce() -> Result<Pointer>,
) -> Result<Pointer> {
    let kept = size_of(guest, old).ok_or_else(|| guest.program.bad_free(old.0))?.min(size);
    let new = new()?;
    if !new.is_null() && kept > 0 {
        guest.program.copy(new.0, old.0, kept as u64)?;
    }
    if new.is_null() { Ok(new) } else { free(guest, old).map(|()| new) }
}

pub fn duplicate(call: &Call, bytes: &[u8], flags: u32) -> Result<Pointer> {
    let copy = allocate(call, bytes.len(), flags)?;
    if copy > ZERO_SIZE_POINTER { call.write(copy, bytes).map(|_| copy) } else { Ok(copy) }
}

pub fn terminated(call: &Call, mut text: Vec<u8>, flags: u32) -> Result<Pointer> {
    text.push(0);
    duplicate(call, &text, flags)
}

pub fn duplicate_string(call: &Call, text: Pointer, limit: usize, flags: u32) -> Result<Pointer> {
    if text.is_null() { Ok(text) } else { terminated(call, call.string(text, limit)?, flags) }
}

fn create_cache(call: &Call, size: u32, align: u64, constructor: Pointer) -> Result<Pointer> {
    if call.types.macro_text("MM_SLAB_H").is_some() {
        let why = "this code has mm/slab.h, and so may look inside a cache";
        Err(Error::Lacks("struct kmem_cache".into(), why.into()))?;
    }
    let constructor = (!constructor.is_null()).then(|| call.callback(constructor, 1));
    let (at, cache) =
        (allocate(call, 1, 0)?, Cache { size: size as _, align: align as _, constructor });
    call.state::<Heap>().caches.extend((!at.is_null()).then_some((at, cache)));
    Ok(at)
}

fn cache_at(guest: &Guest, Pointer(address): Pointer) -> Result<Cache> {
    let cache = guest.state::<Heap>().caches.get(&Pointer(address)).cloned();
    Ok(cache.ok_or(FaultKind::BadAddress { address, touch: kjit_jit::Touch::Read })?)
}

/// An object must be freed in its constructed state, so constructing it each time is the same.
fn from_cache(call: &Call, cache: Pointer, flags: u32) -> Result<Pointer> {
    let Cache { size, align, constructor } = cache_at(call, cache)?;
    let object = allocate_aligned(call, size, align, flags)?;
    let constructor = constructor.filter(|_| !object.is_null() && flags & GFP_ZERO == 0);
    constructor.map_or(Ok(0), |constructor| constructor.call_words(&[object.0])).map(|_| object)
}

/// All of them, or none.
fn many_from_cache(call: &Call, cache: Pointer, flags: u32, n: usize, to: Pointer) -> Result<bool> {
    for done in 0..n {
        match from_cache(call, cache, flags)? {
            Pointer::NULL => return free_many(call, done, to).map(|()| false),
            object => call.store(to + done * call.pointer_size(), object)?,
        }
    }
    Ok(true)
}

fn free_many(guest: &Guest, count: usize, from: Pointer) -> Result<()> {
    (0..count).try_for_each(|index| free(guest, guest.load(from + index * guest.pointer_size())?))
}

/// Each live allocation that is not meant to stay, oldest first.
pub fn leaks(guest: &Guest) -> Vec<Allocation> {
    let heap = guest.state::<Heap>();
    let mut leaked: Vec<_> = heap.live.values().filter(|block| !block.is_kept).copied().collect();
    leaked.sort_by_key(|allocation| allocation.attempt);
    leaked
}

impl Allocation {
    /// Of the chain of inlined calls that asked for it, the innermost that is not in a header.
    pub fn site(&self, guest: &Guest) -> Option<Site> {
        let sites = guest.program.sites_at(self.return_address - 1);
        let in_header = |site: &Site| site.position.iter().any(|at| at.file.ends_with(".h"));
        sites.iter().find(|site| !in_header(site)).or(sites.last()).cloned()
    }
}
