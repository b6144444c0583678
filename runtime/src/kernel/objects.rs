//! The machine's own variables, as one with a single idle CPU has them.

use kjit_frontend::CType;
use kjit_midend::ir::Data;

use super::{absent, pages, work};
use crate::guest::Runtime;

/// All zeros: per-CPU offsets, counters, optional hooks, and the variables that
/// `pages` gives their values.
const ZEROED: &[&str] = &[
    "__kjit_interrupts_off",
    "__per_cpu_offset",
    "__preempt_count",
    "__pv_offset",
    "__pv_phys_pfn_offset",
    "__this_module",
    "__zero_page",
    "const_pcpu_hot",
    "cpu_number",
    "dma_ops",
    "empty_zero_page",
    "hashdist",
    "init_on_alloc",
    "init_on_free",
    "initcall_debug",
    "kmalloc_caches",
    "max_mapnr",
    "mem_map",
    "memory_cgrp_subsys_enabled_key",
    "node_data",
    "numa_node",
    "oops_in_progress",
    "outer_cache",
    "page_offset_base",
    "pcpu_hot",
    "pgprot_kernel",
    "pgprot_user",
    "phys_base",
    "random_kmalloc_seed",
    "this_cpu_off",
    "uml_physmem",
    "vmemmap_base",
];
/// A first word of 1: CPU counts and masks, keys that are on, and the workqueues, whose pointers
/// are never followed.
const ONES: &[&str] = &[
    "__cpu_active_mask",
    "__cpu_online_mask",
    "__cpu_possible_mask",
    "__cpu_present_mask",
    "__num_online_cpus",
    "__num_possible_cpus",
    "acpi_disabled",
    "kunit_running",
    "nr_cpu_ids",
    "nr_node_ids",
    "signals_enabled",
    "static_key_initialized",
    "system_dfl_long_wq",
    "system_dfl_wq",
    "system_freezable_power_efficient_wq",
    "system_freezable_wq",
    "system_highpri_wq",
    "system_long_wq",
    "system_percpu_wq",
    "system_power_efficient_wq",
    "system_unbound_wq",
    "system_wq",
];
/// `SYSTEM_RUNNING`.
const RUNNING: u8 = 3;
/// Room for an object whose declaration gives no size.
const DEFAULT_BYTES: u64 = 4096;

/// The contents of an object that the machine defines.
pub fn object(runtime: &Runtime, name: &str) -> Option<Data> {
    let ty = || runtime.types.global(name);
    let bytes = match name {
        _ if ZEROED.contains(&name) => Vec::new(),
        _ if ONES.contains(&name) => vec![1],
        "system_bh_wq" | "system_bh_highpri_wq" => vec![work::BOTTOM_HALF.0 as u8],
        "_totalram_pages" => (absent::PAGES as u32).to_le_bytes().into(),
        // One node, which is in every state.
        "node_states" => {
            let each = runtime.types.type_named("nodemask_t").ok()?.size()?;
            (0..ty()?.size()?).map(|at| u8::from(at % each == 0)).collect()
        }
        "boot_cpu_data" => processor(&ty()?),
        // x86_64's `access_ok` lets the lower half of the addresses pass, less a page.
        "USER_PTR_MAX" => ((1u64 << 47) - 4096).to_le_bytes().into(),
        // The last physical address, with four levels of page tables.
        "direct_map_physmem_end" | "physmem_end" => ((1u64 << 46) - 1).to_le_bytes().into(),
        "system_state" => vec![RUNNING],
        // Every tracepoint is off. The prefix only spares the other names a search for their type.
        _ if name.starts_with("__tracepoint") && ty()?.name() == "struct tracepoint" => Vec::new(),
        _ => return None,
    };
    let size = ty().and_then(|ty| ty.size()).unwrap_or(DEFAULT_BYTES);
    // Code finds it again by way of its `struct page`.
    let align = if name == "empty_zero_page" { pages::PAGE_BYTES as u32 } else { 64 };
    Some(Data { size: size.max(bytes.len() as u64), align, bytes, ..Data::default() })
}

/// An x86 with no optional feature.
fn processor(ty: &CType) -> Vec<u8> {
    let mut bytes = vec![0; ty.size().unwrap_or(0) as usize];
    let members = [
        ("x86_clflush_size", 64),
        ("x86_cache_alignment", 64),
        ("cache_alignment", 64),
        ("x86_phys_bits", 52),
        ("x86_virt_bits", 48),
    ];
    for (name, value) in members {
        ty.field(name).into_iter().for_each(|member| bytes[member.offset as usize] = value);
    }
    bytes
}
