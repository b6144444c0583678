//! The `kmalloc`, `vmalloc`, `devm` and slab-cache families, on one heap that knows what is live.

use std::collections::BTreeMap;

use kjit_jit::{Fault, FaultKind, Program, Site};
use kjit_midend::ir::Type;

use super::{ENOMEM, State, lock};
use crate::runtime::printf::Dialect;
use crate::runtime::stdio::{direct, listed};
use crate::runtime::{Args, Builtin, Outcome};

pub const GFP_ZERO: u64 = 0x100;
/// What an allocation of no bytes gives: not null, and not usable.
const ZERO_SIZE_POINTER: u64 = 16;
/// Fills memory that was not asked to be zero, so that code which assumes so fails here as it would
/// in a kernel.
const UNINITIALISED: u8 = 0x5a;
const LARGEST_ALLOCATION: u64 = 1 << 30;

#[derive(Default)]
pub struct Heap {
    live: BTreeMap<u64, Allocation>,
    /// How many allocations have been asked for.
    pub attempts: u64,
    /// The attempt that is to fail.
    pub failing: Option<u64>,
    /// What unbinding the device does, in the order of registration.
    managed: Vec<Managed>,
}

#[derive(Clone, Copy)]
struct Allocation {
    size: u64,
    attempt: u64,
    return_address: u64,
}

enum Managed {
    Memory(u64),
    Action(kjit_jit::Entry, u64),
}

pub const FUNCTIONS: &[Builtin] = &[
    (
        "kmalloc __kmalloc __kmalloc_noprof __kmalloc_large_noprof __kmalloc_large_node_noprof __vmalloc_noprof",
        "",
        |a| allocate(a, a.word(0), a.word(1)),
    ),
    ("__kmalloc_node_noprof __kvmalloc_node_noprof __kmalloc_node_track_caller_noprof", "", |a| {
        // Hardened configurations pass a set of buckets before the flags.
        let plain_count = if a.call.name().contains("caller") { 4 } else { 3 };
        allocate(a, a.word(0), a.word(1 + usize::from(a.call.args().len() > plain_count)))
    }),
    ("__kmalloc_cache_noprof kmalloc_trace", "", |a| allocate(a, a.word(2), a.word(1))),
    ("__kmalloc_cache_node_noprof", "", |a| allocate(a, a.word(3), a.word(1))),
    (
        "kzalloc vzalloc vzalloc_noprof vzalloc_node_noprof vmalloc_user_noprof pcpu_alloc_noprof",
        "",
        |a| allocate(a, a.word(0), GFP_ZERO),
    ),
    ("vmalloc vmalloc_noprof vmalloc_node_noprof vmalloc_32_noprof", "", |a| {
        allocate(a, a.word(0), 0)
    }),
    ("vmalloc_array_noprof", "", |a| allocate(a, a.word(0).saturating_mul(a.word(1)), 0)),
    ("kcalloc vcalloc_noprof", "", |a| allocate(a, a.word(0).saturating_mul(a.word(1)), GFP_ZERO)),
    ("krealloc krealloc_noprof kvrealloc_noprof vrealloc_noprof", "", |a| {
        reallocate(a, a.word(0), a.word(1), a.word(2))
    }),
    ("kfree kvfree vfree kfree_sensitive kvfree_sensitive kfree_const free_percpu", "", |a| {
        release(a, a.word(0))
    }),
    ("ksize", "", |a| Ok(size_of(a, a.word(0)).unwrap_or(0))),
    ("kmalloc_size_roundup", "", |a| Ok(a.word(0))),
    ("kstrdup kstrdup_const", "", |a| duplicate_string(a, 0, u64::MAX)),
    ("kstrndup", "", |a| duplicate_string(a, 0, a.word(1))),
    ("kmemdup kmemdup_noprof kvmemdup", "", |a| {
        duplicate(a, &a.program().read_bytes(a.word(0), a.word(1))?)
    }),
    ("kmemdup_array", "", |a| {
        duplicate(a, &a.program().read_bytes(a.word(0), a.word(1).saturating_mul(a.word(2)))?)
    }),
    ("kmemdup_nul", "", |a| terminated(a, a.program().read_bytes(a.word(0), a.word(1))?)),
    ("kasprintf", "", |a| terminated(a, direct(a, 1, Dialect::Kernel)?)),
    ("kvasprintf", "", |a| terminated(a, listed(a, 1, Dialect::Kernel)?)),
    ("bitmap_alloc bitmap_zalloc", "", |a| allocate(a, a.word(0).div_ceil(64) * 8, GFP_ZERO)),
    ("bitmap_free", "", |a| release(a, a.word(0))),
    // A cache is a word that holds the size of its objects.
    ("__kmem_cache_create_args kmem_cache_create", "", |a| duplicate(a, &a.word(1).to_le_bytes())),
    ("kmem_cache_destroy", "", |a| release(a, a.word(0))),
    ("kmem_cache_alloc_noprof kmem_cache_alloc_node_noprof", "", |a| {
        allocate(a, a.load(0, Type::I64)?, a.word(1))
    }),
    ("kmem_cache_free", "", |a| release(a, a.word(1))),
    ("devm_kmalloc", "", |a| managed(a, allocate(a, a.word(1), a.word(2))?)),
    ("devm_kstrdup devm_kstrdup_const", "", |a| managed(a, duplicate_string(a, 1, u64::MAX)?)),
    ("devm_kmemdup", "", |a| {
        managed(a, duplicate(a, &a.program().read_bytes(a.word(1), a.word(2))?)?)
    }),
    ("devm_kasprintf", "", |a| managed(a, terminated(a, direct(a, 2, Dialect::Kernel)?)?)),
    ("devm_krealloc", "", |a| {
        let new = managed(a, reallocate(a, a.word(1), a.word(2), a.word(3))?)?;
        if new != 0 {
            unmanage(a, a.word(1));
        }
        Ok(new)
    }),
    ("devm_kfree", "", |a| {
        unmanage(a, a.word(1));
        release(a, a.word(1))
    }),
    ("__devm_add_action devm_add_action", "", |a| {
        let mut heap = lock(&a.runtime.kernel.heap);
        if heap.next_fails() {
            return Ok(ENOMEM);
        }
        heap.managed.push(Managed::Action(a.entry(a.word(1), "v:w"), a.word(2)));
        Ok(0)
    }),
];

impl Heap {
    fn next_fails(&mut self) -> bool {
        self.attempts += 1;
        self.failing == Some(self.attempts)
    }
}

/// Null on failure.
pub fn allocate(args: &Args, size: u64, flags: u64) -> Outcome {
    if size == 0 {
        return Ok(ZERO_SIZE_POINTER);
    }
    let mut heap = lock(&args.runtime.kernel.heap);
    if heap.next_fails() || size > LARGEST_ALLOCATION {
        return Ok(0);
    }
    // The kernel aligns a power of two to itself, up to a page.
    let Ok(address) = args.program().allocate(size, (1 << size.trailing_zeros()).clamp(16, 4096))
    else {
        return Ok(0);
    };
    args.program().fill(address, if flags & GFP_ZERO == 0 { UNINITIALISED } else { 0 }, size)?;
    let attempt = heap.attempts;
    heap.live
        .insert(address, Allocation { size, attempt, return_address: args.call.return_address() });
    Ok(address)
}

pub fn free(program: &Program, kernel: &State, address: u64) -> Result<(), Fault> {
    if address <= ZERO_SIZE_POINTER {
        return Ok(());
    }
    // The host may have allocated it, for the code to free.
    lock(&kernel.heap).live.remove(&address);
    program.free(address)
}

fn release(args: &Args, address: u64) -> Outcome {
    free(args.program(), &args.runtime.kernel, address).map(|()| 0)
}

fn size_of(args: &Args, address: u64) -> Option<u64> {
    let tracked =
        lock(&args.runtime.kernel.heap).live.get(&address).map(|allocation| allocation.size);
    tracked
        .or_else(|| args.program().allocation_size(address))
        .or((address <= ZERO_SIZE_POINTER).then_some(0))
}

fn reallocate(args: &Args, old: u64, size: u64, flags: u64) -> Outcome {
    let kept = size_of(args, old).ok_or(FaultKind::BadFree(old))?.min(size);
    let new = allocate(args, size, flags)?;
    if new != 0 {
        if kept > 0 {
            args.program().write(new, &args.program().read_bytes(old, kept)?)?;
        }
        release(args, old)?;
    }
    Ok(new)
}

fn duplicate(args: &Args, bytes: &[u8]) -> Outcome {
    let address = allocate(args, bytes.len() as u64, 0)?;
    if address > ZERO_SIZE_POINTER {
        args.program().write(address, bytes)?;
    }
    Ok(address)
}

fn terminated(args: &Args, mut text: Vec<u8>) -> Outcome {
    text.push(0);
    duplicate(args, &text)
}

fn duplicate_string(args: &Args, index: usize, limit: u64) -> Outcome {
    if args.word(index) == 0 { Ok(0) } else { terminated(args, args.string_within(index, limit)?) }
}

fn managed(args: &Args, address: u64) -> Outcome {
    if address > ZERO_SIZE_POINTER {
        lock(&args.runtime.kernel.heap).managed.push(Managed::Memory(address));
    }
    Ok(address)
}

fn unmanage(args: &Args, address: u64) {
    let managed = &mut lock(&args.runtime.kernel.heap).managed;
    if let Some(index) =
        managed.iter().position(|entry| matches!(entry, Managed::Memory(held) if *held == address))
    {
        managed.remove(index);
    }
}

/// Undoes every `devm` request, latest first.
pub fn release_managed(program: &Program, kernel: &State) -> Result<(), Fault> {
    std::iter::from_fn(|| lock(&kernel.heap).managed.pop()).try_for_each(|entry| match entry {
        Managed::Memory(address) => free(program, kernel, address),
        Managed::Action(action, data) => action.call_words(&[data]).map(drop),
    })
}

/// The address, size and origin of each live allocation that no device owns, oldest first.
pub fn leaks(program: &Program, kernel: &State) -> Vec<(u64, u64, Option<Site>)> {
    let heap = lock(&kernel.heap);
    let mut unowned = heap.live.clone();
    for entry in &heap.managed {
        if let Managed::Memory(address) = entry {
            unowned.remove(address);
        }
    }
    let mut unowned: Vec<_> = unowned.into_iter().collect();
    unowned.sort_by_key(|(_, allocation)| allocation.attempt);
    let describe = |(address, allocation): (u64, Allocation)| {
        (
            address,
            allocation.size,
            super::log::users_site(program.sites_at(allocation.return_address - 1)),
        )
    };
    unowned.into_iter().map(describe).collect()
}
