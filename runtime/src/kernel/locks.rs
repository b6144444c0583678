//! Locks, completions and static keys for one task. What would wait for another task ends the call
//! instead.

use super::clock;
use crate::error::{Result, abort};
use crate::guest::{Builtin, Guest, Pointer, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn _raw_spin_lock | _raw_spin_lock_bh | _raw_spin_lock_irq
        | _raw_spin_lock_irqsave(lock: Pointer) -> usize {
        if spin(c, lock, true)? { 0 } else { abort("deadlock: the spinlock is already held")? }
    }
    fn _raw_spin_trylock | _raw_spin_trylock_bh(lock: Pointer) -> i32 {
        spin(c, lock, true)?.into()
    }
    fn _raw_spin_unlock | _raw_spin_unlock_bh | _raw_spin_unlock_irq(lock: Pointer) {
        spin(c, lock, false)?;
    }
    fn _raw_spin_unlock_irqrestore(lock: Pointer, flags: usize) { spin(c, lock, false)?; }
    // A mutex begins with its owner.
    fn __mutex_init(mutex: Pointer, name: Pointer, key: Pointer) { c.store(mutex, 0usize)? }
    fn mutex_unlock(mutex: Pointer) { c.store(mutex, 0usize)? }
    fn mutex_lock | mutex_lock_interruptible | mutex_lock_killable(mutex: Pointer) -> i32 {
        lock_mutex(c, mutex)?
    }
    fn mutex_lock_nested(mutex: Pointer, class: u32) { lock_mutex(c, mutex)?; }
    fn mutex_trylock(mutex: Pointer) -> i32 { take_mutex(c, mutex)?.into() }
    fn mutex_is_locked(mutex: Pointer) -> bool { c.load::<usize>(mutex)? != 0 }
    fn _raw_read_lock | _raw_read_lock_bh | _raw_read_lock_irq | _raw_read_lock_irqsave
        | _raw_read_unlock | _raw_read_unlock_bh | _raw_read_unlock_irq | _raw_write_lock
        | _raw_write_lock_bh | _raw_write_lock_irq | _raw_write_lock_irqsave | _raw_write_unlock
        | _raw_write_unlock_bh | _raw_write_unlock_irq(lock: Pointer) -> usize { 0 }
    fn _raw_read_unlock_irqrestore | _raw_write_unlock_irqrestore(lock: Pointer, flags: usize) {}
    fn down_read | down_write | down_read_killable | down_write_killable | up_read | up_write
        | downgrade_write | wake_up_process(object: Pointer) -> i32 { 0 }
    fn down_read_trylock | down_write_trylock(semaphore: Pointer) -> i32 { 1 }
    fn __rcu_read_lock | __rcu_read_unlock | synchronize_rcu | rcu_barrier | schedule
        | __cond_resched | __SCT__cond_resched | __SCT__might_resched | cpu_hotplug_disable
        | cpu_hotplug_enable | cpus_read_lock | cpus_read_unlock() -> i32 { 0 }
    fn __local_bh_enable_ip(caller: usize, count: u32) {}
    fn __might_sleep | __might_fault(file: Pointer, line: i32) {}
    fn __might_resched(file: Pointer, line: i32, offsets: u32) {}
    fn __init_rwsem | __init_waitqueue_head
        | __init_swait_queue_head(object: Pointer, name: Pointer, key: Pointer) {}
    fn __wake_up(queue: Pointer, mode: u32, count: i32, key: Pointer) -> i32 { 0 }
    // A completion begins with its count.
    fn complete(done: Pointer) { c.update(done, |count: u32| count.saturating_add(1))?; }
    fn complete_all(done: Pointer) { c.store(done, u32::MAX)? }
    fn completion_done(done: Pointer) -> bool { c.load::<u32>(done)? != 0 }
    fn try_wait_for_completion(done: Pointer) -> bool { take_completion(c, done)? }
    fn wait_for_completion | wait_for_completion_interruptible
        | wait_for_completion_killable(done: Pointer) -> i32 {
        let message = "deadlock: nothing else runs that could complete this";
        if take_completion(c, done)? { 0 } else { abort(message)? }
    }
    fn wait_for_completion_timeout
        | wait_for_completion_interruptible_timeout(done: Pointer, ticks: usize) -> usize {
        if take_completion(c, done)? { ticks.max(1) } else { clock::wait_ticks(c, ticks); 0 }
    }
    fn refcount_warn_saturate(count: Pointer, how: u32) {
        abort("a `refcount_t` overflowed, or was used after it reached zero")?
    }
    fn refcount_dec_if_one(count: Pointer) -> bool {
        c.update(count, |count: u32| if count == 1 { 0 } else { count })? == 1
    }
    // So does a static key.
    fn static_key_enable(key: Pointer) { c.store(key, 1u32)? }
    fn static_key_disable(key: Pointer) { c.store(key, 0u32)? }
    fn static_key_slow_inc(key: Pointer) -> bool {
        c.update(key, |n: u32| n.wrapping_add(1))?; true
    }
    fn static_key_slow_dec(key: Pointer) { c.update(key, |count: u32| count.saturating_sub(1))?; }
    fn static_key_count(key: Pointer) -> i32 { c.load(key)? }
    // The 64-bit atomics of CPUs that have no instructions for them.
    fn generic_atomic64_read(at: Pointer) -> i64 { c.load(at)? }
    fn generic_atomic64_set | generic_atomic64_xchg(at: Pointer, new: i64) -> i64 {
        c.update(at, |_| new)?
    }
    fn generic_atomic64_add | generic_atomic64_fetch_add(by: i64, at: Pointer) -> i64 {
        c.update(at, |old: i64| old.wrapping_add(by))?
    }
    fn generic_atomic64_sub | generic_atomic64_fetch_sub(by: i64, at: Pointer) -> i64 {
        c.update(at, |old: i64| old.wrapping_sub(by))?
    }
    fn generic_atomic64_and | generic_atomic64_fetch_and(bits: i64, at: Pointer) -> i64 {
        c.update(at, |old: i64| old & bits)?
    }
    fn generic_atomic64_or | generic_atomic64_fetch_or(bits: i64, at: Pointer) -> i64 {
        c.update(at, |old: i64| old | bits)?
    }
    fn generic_atomic64_xor | generic_atomic64_fetch_xor(bits: i64, at: Pointer) -> i64 {
        c.update(at, |old: i64| old ^ bits)?
    }
    fn generic_atomic64_add_return(by: i64, at: Pointer) -> i64 {
        c.update(at, |old: i64| old.wrapping_add(by))?.wrapping_add(by)
    }
    fn generic_atomic64_sub_return(by: i64, at: Pointer) -> i64 {
        c.update(at, |old: i64| old.wrapping_sub(by))?.wrapping_sub(by)
    }
    fn generic_atomic64_cmpxchg(at: Pointer, expected: i64, new: i64) -> i64 {
        c.update(at, |old| if old == expected { new } else { old })?
    }
    fn generic_atomic64_fetch_add_unless(at: Pointer, by: i64, kept: i64) -> i64 {
        c.update(at, |old: i64| if old == kept { old } else { old.wrapping_add(by) })?
    }
    fn generic_atomic64_dec_if_positive(at: Pointer) -> i64 {
        c.update(at, |old: i64| if old > 0 { old - 1 } else { old })?.wrapping_sub(1)
    }
];

/// Keeps the lock's word as the architecture does, since the headers test and release locks inline.
/// Gives whether that changed anything.
fn spin(guest: &Guest, lock: Pointer, locks: bool) -> Result<bool> {
    let (word, has_tickets) = (guest.load::<u32>(lock)?, guest.target.kernel.ticket_locks);
    // A ticket lock is two counters, and is free while they are equal.
    let (serving, next) = if has_tickets { (word & 0xffff, word >> 16) } else { (0, word) };
    let (held, taken) = (serving != next, u32::from(locks));
    guest.store(lock, if has_tickets { serving | (serving + taken) << 16 } else { taken })?;
    Ok(held != locks)
}

fn take_mutex(guest: &Guest, mutex: Pointer) -> Result<bool> {
    Ok(guest.update(mutex, |_| 8usize)? == 0)
}

fn lock_mutex(guest: &Guest, mutex: Pointer) -> Result<i32> {
    if take_mutex(guest, mutex)? { Ok(0) } else { abort("deadlock: the mutex is already held") }
}

fn take_completion(guest: &Guest, done: Pointer) -> Result<bool> {
    let take = |count: u32| if count == u32::MAX { count } else { count.saturating_sub(1) };
    Ok(guest.update(done, take)? != 0)
}
