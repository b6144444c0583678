//! What a kernel asks of things that this machine does not have: more CPUs, caches to flush,
//! loadable modules, and user space.

use super::format::format;
use super::heap::{self, GFP_ZERO};
use crate::error::{Error, Result};
use crate::guest::{Builtin, Guest, Need, Pointer, Rest, builtins};

/// A boot-time hash table has this many bits of index.
const HASH_BITS: u32 = 8;
/// How much memory the machine claims to have.
pub const PAGES: usize = 1 << 18;

pub const FUNCTIONS: &[Builtin] = builtins![c;
    // Nothing preempts a task, and no CPU comes or goes.
    fn __SCT__might_resched | dynamic_might_resched() -> i32 { 0 }
    fn __might_sleep | __might_fault(file: Pointer, line: i32) {}
    fn __might_resched(file: Pointer, line: i32, offsets: u32) {}
    fn __cpuhp_setup_state(
        state: i32, name: Pointer, runs_now: bool, start: Pointer, stop: Pointer, many: bool
    ) -> i32 {
        let starts = runs_now && !start.is_null();
        if starts { c.callback(start, 1).call_words(&[0])? as i32 } else { 0 }
    }
    fn cpu_hotplug_disable | cpu_hotplug_enable | cpus_read_lock | cpus_read_unlock
        | migrate_disable | migrate_enable | ___migrate_enable | preempt_schedule
        | preempt_schedule_notrace | rcu_read_unlock_strict() {}
    fn __cpuhp_remove_state(state: i32, runs_now: bool) {}
    fn __cpuhp_state_add_instance
        | __cpuhp_state_remove_instance(state: i32, node: Pointer, runs_now: bool) -> i32 { 0 }
    fn smp_call_function(function: Pointer, data: Pointer, waits: i32) {}
    fn smp_call_function_single(cpu: i32, function: Pointer, data: Pointer, waits: i32) -> i32 {
        c.callback(function, 1).call_words(&[data.0]).map(|_| 0)?
    }
    fn smp_call_function_single(cpu: i32, function: Pointer, data: Pointer, waits: bool) -> i32 {
        c.callback(function, 1).call_words(&[data.0]).map(|_| 0)?
    }
    fn on_each_cpu_cond_mask(
        test: Pointer, function: Pointer, data: Pointer, waits: bool, cpus: Pointer
    ) {
        let passes = test.is_null() || c.callback(test, 2).call_words(&[0, data.0])? as u8 != 0;
        if passes && c.load::<u8>(cpus)? & 1 != 0 {
            c.callback(function, 1).call_words(&[data.0])?;
        }
    }

    // Every device sees memory as the CPU does.
    fn arch_setup_dma_ops(device: Pointer, is_coherent: bool) {}
    fn force_dma_unencrypted(device: Pointer) -> bool { false }
    fn arch_teardown_dma_ops(device: Pointer) {}
    fn arch_sync_dma_for_cpu | arch_sync_dma_for_device(at: usize, size: usize, way: u32) {}
    fn flush_dcache_page | flush_dcache_folio(page: Pointer) {}

    // No file is mapped into user space, and nothing keeps statistics of memory.
    fn unmap_mapping_range(file: Pointer, start: i64, length: i64, even_copies: i32) {}
    fn in_gate_area_no_mm(address: usize) -> i32 { 0 }
    fn mod_node_page_state(node: Pointer, item: u32, change: isize) {}
    fn lruvec_stat_mod_folio | __lruvec_stat_mod_folio(folio: Pointer, item: u32, change: i32) {}

    // There are no control groups, and no BPF.
    fn cgroup_sk_alloc | cgroup_sk_clone | cgroup_sk_free(socket: Pointer) {}
    fn mem_cgroup_sk_alloc | mem_cgroup_sk_free(socket: Pointer) {}
    fn mem_cgroup_kmem_disabled() -> bool { true }
    fn ptp_classifier_init() {}
    fn bpf_iter_reg_target(iterator: Pointer) -> i32 { 0 }
    fn register_btf_kfunc_id_set(kind: u32, functions: Pointer) -> i32 { 0 }

    // Nothing unwinds, so a saved trace is empty.
    fn arch_stack_walk(take: Pointer, cookie: Pointer, task: Pointer, registers: Pointer) {}

    // All code is built in.
    fn try_module_get(module: Pointer) -> bool { true }
    fn core_kernel_text | kernel_text_address | __kernel_text_address(address: usize) -> i32 {
        c.program.function_at(address as u64).is_some().into()
    }
    fn func_ptr_is_kernel_text(code: Pointer) -> i32 { c.program.function_at(code.0).is_some().into() }
    fn is_module_text_address(address: usize) -> bool { false }
    fn register_module_notifier | unregister_module_notifier(notifier: Pointer) -> i32 { 0 }
    fn __module_get | module_put(module: Pointer) {}
    fn module_add_driver(module: Pointer, driver: Pointer) -> i32 { 0 }
    fn module_add_driver(module: Pointer, driver: Pointer) {}
    fn module_remove_driver(driver: Pointer) {}
    fn __symbol_get(name: Pointer) -> Pointer {
        let name = String::from_utf8_lossy(&c.string(name, usize::MAX)?).into_owned();
        c.linked(&name, if c.types.function(&name).is_some() { Need::Code } else { Need::Object })?
    }
    fn __symbol_put(name: Pointer) {}
    fn __request_module(waits: bool, name: Pointer, rest: Rest) -> i32 {
        let name = format(c, &c.string(name, usize::MAX)?, rest.0)?;
        let why = "a file that nothing calls never starts, so list the one that provides this";
        Err(Error::Lacks(String::from_utf8_lossy(&name).into(), why.into()))?
    }

    // Nothing listens for events, or makes a file system for devices.
    fn kobject_uevent(object: Pointer, action: u32) -> i32 { 0 }
    fn kobject_uevent_env(object: Pointer, action: u32, environment: Pointer) -> i32 { 0 }
    fn devtmpfs_create_node | devtmpfs_delete_node(device: Pointer) -> i32 { 0 }
    // Nothing reads `/proc`, so every entry is the same blank one.
    fn proc_mkdir(name: Pointer, parent: Pointer) -> Pointer { entry(c)? }
    fn proc_mkdir_mode(name: Pointer, mode: u16, parent: Pointer) -> Pointer { entry(c)? }
    fn proc_create | proc_mkdir_data(
        name: Pointer, mode: u16, parent: Pointer, ops: Pointer
    ) -> Pointer { entry(c)? }
    fn _proc_mkdir(
        name: Pointer, mode: u16, parent: Pointer, data: Pointer, looks_up: bool
    ) -> Pointer { entry(c)? }
    fn proc_create_data | proc_create_single_data | proc_create_net_single(
        name: Pointer, mode: u16, parent: Pointer, ops: Pointer, data: Pointer
    ) -> Pointer { entry(c)? }
    fn proc_create_seq_private | proc_create_net_data(
        name: Pointer, mode: u16, parent: Pointer, ops: Pointer, size: u32, data: Pointer
    ) -> Pointer { entry(c)? }
    fn proc_symlink(name: Pointer, parent: Pointer, target: Pointer) -> Pointer { entry(c)? }
    fn remove_proc_entry | remove_proc_subtree(name: Pointer, parent: Pointer) -> i32 { 0 }
    fn proc_remove(entry: Pointer) {}
    fn __register_sysctl_init(path: Pointer, table: Pointer, name: Pointer, count: usize) {}
    fn __register_sysctl_init(path: Pointer, table: Pointer, name: Pointer) {}

    // What sizes itself by the amount of memory.
    fn alloc_large_system_hash(
        name: Pointer, each: usize, count: usize, scale: i32, flags: i32, shift: Pointer,
        mask: Pointer, least: usize, most: usize
    ) -> Pointer {
        for (place, value) in [(shift, HASH_BITS), (mask, (1 << HASH_BITS) - 1)] {
            if !place.is_null() {
                c.store(place, value)?;
            }
        }
        heap::allocate(c, each << HASH_BITS, GFP_ZERO)?
    }
    fn files_maxfiles_init() {}
    fn nr_free_buffer_pages | si_mem_available() -> usize { PAGES }
    fn si_meminfo(to: Pointer) {
        let info = c.record("struct sysinfo", to)?;
        c.fill(to, 0, info.size())?;
        info.set("totalram", PAGES).and(info.set("freeram", PAGES)).and(info.set("mem_unit", 4096))?
    }
];

#[derive(Default)]
struct ProcEntry(Option<Pointer>);

fn entry(guest: &Guest) -> Result<Pointer> {
    let known = &mut guest.state::<ProcEntry>().0;
    known.map_or_else(|| guest.allocate(512, 64), Ok).map(|at| *known.insert(at))
}
