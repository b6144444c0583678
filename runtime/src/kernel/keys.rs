//! Static keys and static calls, which the kernel has by patching its code. Here the code reads the
//! key.

use crate::guest::{Builtin, Pointer, builtins};

// A key begins with its count, or with its function.
pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn static_key_enable | static_key_enable_cpuslocked(key: Pointer) { c.store(key, 1u32)? }
    fn static_key_disable | static_key_disable_cpuslocked(key: Pointer) { c.store(key, 0u32)? }
    fn static_key_slow_inc | static_key_slow_inc_cpuslocked(key: Pointer) -> bool {
        c.update(key, |count: u32| count.wrapping_add(1)).map(|_| true)?
    }
    fn static_key_slow_dec | static_key_slow_dec_cpuslocked(key: Pointer) {
        c.update(key, |count: u32| count.saturating_sub(1))?;
    }
    fn static_key_count(key: Pointer) -> i32 { c.load(key)? }
    fn __static_call_update(key: Pointer, trampoline: Pointer, function: Pointer) {
        c.store(key, function)?
    }
];
