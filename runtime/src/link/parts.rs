//! Which of a kernel's own code can run here, and how it is started.

use std::path::Path;

/// The code under these paths is the machine, or drives it. It needs a kernel that has booted, so
/// what the runtime does not supply in its place is lacking. Its objects are used all the same.
const MACHINE: &[&str] = &[
    "arch/",
    "drivers/acpi/acpica/",
    "drivers/char/random.c",
    "init/",
    "kernel/bpf/",
    "kernel/cgroup/",
    "kernel/cpu.c",
    "kernel/events/",
    "kernel/exit.c",
    "kernel/fork.c",
    "kernel/jump_label.c",
    "kernel/kallsyms.c",
    "kernel/kprobes.c",
    "kernel/kthread.c",
    "kernel/locking/",
    "kernel/module/",
    "kernel/panic.c",
    "kernel/printk/printk.c",
    "kernel/rcu/",
    "kernel/sched/",
    "kernel/smp.c",
    "kernel/time/hrtimer.c",
    "kernel/time/timekeeping.c",
    "kernel/time/timer.c",
    "kernel/trace/",
    "kernel/umh.c",
    "kernel/workqueue.c",
    "mm/",
];
/// Plain C among those, and files whose initcalls would start much that their other functions do
/// not need.
const WITHOUT_INITCALLS: &[&str] = &[
    "arch/arm/lib/",
    "arch/x86/lib/",
    "arch/x86/um/",
    "fs/debugfs/",
    "fs/filesystems.c",
    "kernel/locking/percpu-rwsem.c",
    "kernel/locking/semaphore.c",
    "kernel/rcu/sync.c",
    "kernel/sched/build_utility.c",
    "kernel/softirq.c",
    "lib/kobject_uevent.c",
    "lib/kunit/test.c",
    "mm/dmapool.c",
    "mm/list_lru.c",
    "mm/mempool.c",
    "mm/page_frag_cache.c",
    "mm/shrinker.c",
    "mm/util.c",
];
/// Among those, these are only `asm` statements, for which the runtime has stand-ins.
const ASSEMBLY: &[&str] = &["arch/x86/lib/string_32.c", "arch/x86/lib/strstr_32.c"];
/// How the names of the plain functions in the machine's files begin.
const PORTABLE_FUNCTIONS: &[&str] = &[
    "__kthread_init_worker",
    "__page_frag_",
    "__prep_compound_",
    "kthread_cancel_",
    "kthread_create_worker",
    "kthread_delayed_work_",
    "kthread_destroy_worker",
    "kthread_flush_",
    "kthread_mod_delayed_work",
    "kthread_queue_",
    "kthread_worker_fn",
    "page_frag_",
    "prep_compound_",
    "rcuwait_wake_up",
    "truncate_inode_pages",
];
/// Static functions by which portable code reaches the machine. The runtime has them.
pub const REPLACED: &[&str] = &["__kthread_create_on_node", "init_mount_tree", "wakeup_softirqd"];

/// What `start_kernel` and its helpers call by name, before any initcall. Here each runs when its
/// own file starts, and a call from elsewhere does nothing.
pub const BOOT: &[&str] = &[
    "vfs_caches_init_early",
    "inode_init_early",
    "radix_tree_init",
    "maple_tree_init",
    "wait_bit_init",
    "early_irq_init",
    "softirq_init",
    "net_ns_init",
    "vfs_caches_init",
    "filename_init",
    "inode_init",
    "files_init",
    "dquot_cache_init",
    "mnt_init",
    "kernfs_init",
    "sysfs_init",
    "shmem_init",
    "init_rootfs",
    "failfs_init",
    "bdev_cache_init",
    "chrdev_init",
    "seq_file_init",
    "devices_init",
    "buses_init",
    "classes_init",
    "firmware_init",
    "faux_bus_init",
    "of_core_init",
    "software_node_init",
    "platform_bus_init",
    "auxiliary_bus_init",
    "skb_init",
    "kunit_bus_init",
];
/// The files that need a function of the runtime to have run before they start.
pub const PRELUDES: &[(&str, &str)] = &[
    ("drivers/gpio/gpiolib.c", "__kjit_start_gpio_sysfs"),
    ("drivers/of/base.c", "__kjit_plant_device_tree"),
    ("fs/fs_context.c", "init_mount_tree"),
    ("net/core/net_namespace.c", "__kjit_enter_init_net"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Ordinary,
    WithoutInitcalls,
    Machine,
}

impl Part {
    /// The path is from the top of the kernel's source.
    pub fn of(path: Option<&Path>) -> Part {
        let is_under =
            |table: &[&str]| table.iter().any(|top| path.is_some_and(|it| it.starts_with(top)));
        match () {
            _ if is_under(ASSEMBLY) => Part::Machine,
            _ if is_under(WITHOUT_INITCALLS) => Part::WithoutInitcalls,
            _ if is_under(MACHINE) => Part::Machine,
            _ => Part::Ordinary,
        }
    }

    pub fn can_run(self, function: &str) -> bool {
        self != Part::Machine || PORTABLE_FUNCTIONS.iter().any(|start| function.starts_with(start))
    }
}
