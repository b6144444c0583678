//! The kernel's own variables, as a machine with one idle CPU has them.

use kjit_midend::ir::Data;

use super::strings::is_space;
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, Runtime, builtins};

/// All zeros: per-CPU offsets, counters, optional hooks, and CPU features.
const ZEROED: &[&str] = &[
    "__per_cpu_offset",
    "__preempt_count",
    "boot_cpu_data",
    "const_pcpu_hot",
    "cpu_number",
    "empty_zero_page",
    "kmalloc_caches",
    "numa_node",
    "oops_in_progress",
    "outer_cache",
    "pcpu_hot",
    "this_cpu_off",
];
/// A first word of 1: CPU counts and masks, and keys that are on.
const ONES: &[&str] = &[
    "__cpu_active_mask",
    "__cpu_online_mask",
    "__cpu_possible_mask",
    "__cpu_present_mask",
    "__num_online_cpus",
    "kunit_running",
    "nr_cpu_ids",
    "static_key_initialized",
];
/// Room for an object whose declaration gives no size.
const DEFAULT_BYTES: u64 = 4096;

pub const FUNCTIONS: &[Builtin] = builtins![c; fn __kjit_current() -> u64 { current_task(c)?.0 }];

#[derive(Default)]
struct Task(Option<Pointer>);

/// The contents of an object that the kernel defines.
pub fn object(runtime: &Runtime, name: &str) -> Option<Data> {
    let ty = || runtime.types.global(name);
    let bytes = match name {
        _ if ZEROED.contains(&name) => Vec::new(),
        _ if ONES.contains(&name) => vec![1],
        "_ctype" => (0..=u8::MAX).map(character_class).collect(),
        "byte_rev_table" => (0..=u8::MAX).map(u8::reverse_bits).collect(),
        "hex_asc" => b"0123456789abcdef".into(),
        "hex_asc_upper" => b"0123456789ABCDEF".into(),
        // Every tracepoint is off.
        _ if ty()?.name() == "struct tracepoint" => Vec::new(),
        _ => return None,
    };
    let size = ty().and_then(|ty| ty.size()).unwrap_or(DEFAULT_BYTES);
    Some(Data { size: size.max(bytes.len() as u64), align: 64, bytes, ..Data::default() })
}

/// The bits that `linux/ctype.h` tests, for Latin-1.
fn character_class(byte: u8) -> u8 {
    let is_letter = byte.is_ascii_alphabetic() || (byte >= 0xc0 && byte & 0xdf != 0xd7);
    let is_lower = if byte < 0xc0 { byte.is_ascii_lowercase() } else { byte >= 0xdf };
    let classes = [
        is_letter && !is_lower,
        is_letter && is_lower,
        byte.is_ascii_digit(),
        byte.is_ascii_control(),
        byte.is_ascii_punctuation() || (byte > 0xa0 && !is_letter),
        is_space(byte),
        byte.is_ascii_hexdigit() && !byte.is_ascii_digit(),
        byte & 0x7f == b' ',
    ];
    classes.into_iter().rev().fold(0, |bits, class| bits << 1 | u8::from(class))
}

/// A `task_struct` that is zero but for the reference that a running task holds on itself.
pub fn current_task(guest: &Guest) -> Result<Pointer> {
    let mut known = guest.state::<Task>();
    if let Some(task) = known.0 {
        return Ok(task);
    }
    let ty = guest.types.type_named("struct task_struct").ok();
    let size = ty.as_ref().and_then(|ty| ty.size()).unwrap_or(DEFAULT_BYTES);
    let task = guest.allocate(size as usize, 64)?;
    if let Some(usage) = ty.and_then(|ty| ty.field("usage")) {
        guest.store(task + usage.offset as usize, 1u32)?;
    }
    Ok(*known.0.insert(task))
}
