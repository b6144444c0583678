//! Locks, completions and static keys for one task. What would wait for another task ends the call
//! instead.

use kjit_midend::ir::Type;

use super::{clock, nothing, stop};
use crate::runtime::{Args, Builtin, Outcome};

pub const FUNCTIONS: &[Builtin] = &[
    ("_raw_spin_lock _raw_spin_lock_bh _raw_spin_lock_irq _raw_spin_lock_irqsave", "", |a| {
        spin(a, true).map(|_| 0)
    }),
    ("_raw_spin_trylock _raw_spin_trylock_bh", "", |a| spin(a, true)),
    (
        "_raw_spin_unlock _raw_spin_unlock_bh _raw_spin_unlock_irq _raw_spin_unlock_irqrestore",
        "",
        |a| spin(a, false),
    ),
    ("__mutex_init mutex_unlock", "", |a| a.update(0, a.runtime.word(), |_| 0)),
    ("mutex_lock mutex_lock_nested mutex_lock_interruptible mutex_lock_killable", "", |a| {
        match take_mutex(a)? {
            0 => Err(stop("deadlock: the mutex is already held")),
            _ => Ok(0),
        }
    }),
    ("mutex_trylock", "", take_mutex),
    ("mutex_is_locked", "", |a| Ok((a.load(0, a.runtime.word())? != 0).into())),
    ("_raw_read_lock _raw_read_lock_bh _raw_read_lock_irq _raw_read_lock_irqsave", "", nothing),
    (
        "_raw_read_unlock _raw_read_unlock_bh _raw_read_unlock_irq _raw_read_unlock_irqrestore",
        "",
        nothing,
    ),
    ("_raw_write_lock _raw_write_lock_bh _raw_write_lock_irq _raw_write_lock_irqsave", "", nothing),
    (
        "_raw_write_unlock _raw_write_unlock_bh _raw_write_unlock_irq _raw_write_unlock_irqrestore",
        "",
        nothing,
    ),
    (
        "__init_rwsem down_read down_write down_read_killable down_write_killable up_read up_write downgrade_write",
        "",
        nothing,
    ),
    ("down_read_trylock down_write_trylock", "", |_| Ok(1)),
    (
        "__rcu_read_lock __rcu_read_unlock synchronize_rcu rcu_barrier __local_bh_enable_ip",
        "",
        nothing,
    ),
    (
        "schedule __cond_resched __might_sleep __might_resched __might_fault __SCT__cond_resched __SCT__might_resched",
        "",
        nothing,
    ),
    (
        "cpu_hotplug_disable cpu_hotplug_enable cpus_read_lock cpus_read_unlock wake_up_process",
        "",
        nothing,
    ),
    ("__init_waitqueue_head __init_swait_queue_head __wake_up", "", nothing),
    // A completion begins with its count.
    ("complete", "", |a| a.update(0, Type::I32, |done| (done + 1).min(u32::MAX.into()))),
    ("complete_all", "", |a| a.update(0, Type::I32, |_| u32::MAX.into())),
    ("completion_done", "", |a| Ok((a.load(0, Type::I32)? != 0).into())),
    ("try_wait_for_completion", "", take_completion),
    (
        "wait_for_completion wait_for_completion_interruptible wait_for_completion_killable",
        "",
        |a| match take_completion(a)? {
            0 => Err(stop("deadlock: nothing else runs that could complete this")),
            _ => Ok(0),
        },
    ),
    ("wait_for_completion_timeout wait_for_completion_interruptible_timeout", "", |a| {
        match take_completion(a)? {
            0 => clock::wait_ticks(a, a.word(1)),
            _ => Ok(a.word(1).max(1)),
        }
    }),
    ("refcount_warn_saturate", "", |_| {
        Err(stop("a `refcount_t` overflowed, or was used after it reached zero"))
    }),
    ("refcount_dec_if_one", "", |a| {
        Ok((a.update(0, Type::I32, |count| if count == 1 { 0 } else { count })? == 1).into())
    }),
    // So does a static key.
    ("static_key_enable", "", |a| a.update(0, Type::I32, |_| 1)),
    ("static_key_disable", "", |a| a.update(0, Type::I32, |_| 0)),
    ("static_key_slow_inc", "", |a| a.update(0, Type::I32, |count| count + 1).map(|_| 1)),
    ("static_key_slow_dec", "", |a| a.update(0, Type::I32, |count| count.saturating_sub(1))),
    ("static_key_count", "", |a| a.load(0, Type::I32)),
    // The 64-bit atomics of CPUs that have no instructions for them.
    ("generic_atomic64_read", "", |a| a.load(0, Type::I64)),
    ("generic_atomic64_set generic_atomic64_xchg", "", |a| a.update(0, Type::I64, |_| a.word(1))),
    ("generic_atomic64_add generic_atomic64_fetch_add", "", |a| {
        a.update(1, Type::I64, |old| old.wrapping_add(a.word(0)))
    }),
    ("generic_atomic64_sub generic_atomic64_fetch_sub", "", |a| {
        a.update(1, Type::I64, |old| old.wrapping_sub(a.word(0)))
    }),
    ("generic_atomic64_and generic_atomic64_fetch_and", "", |a| {
        a.update(1, Type::I64, |old| old & a.word(0))
    }),
    ("generic_atomic64_or generic_atomic64_fetch_or", "", |a| {
        a.update(1, Type::I64, |old| old | a.word(0))
    }),
    ("generic_atomic64_xor generic_atomic64_fetch_xor", "", |a| {
        a.update(1, Type::I64, |old| old ^ a.word(0))
    }),
    ("generic_atomic64_add_return", "", |a| {
        a.update(1, Type::I64, |old| old.wrapping_add(a.word(0))).and(a.load(1, Type::I64))
    }),
    ("generic_atomic64_sub_return", "", |a| {
        a.update(1, Type::I64, |old| old.wrapping_sub(a.word(0))).and(a.load(1, Type::I64))
    }),
    ("generic_atomic64_cmpxchg", "", |a| {
        a.update(0, Type::I64, |old| if old == a.word(1) { a.word(2) } else { old })
    }),
    ("generic_atomic64_fetch_add_unless", "", |a| {
        a.update(
            0,
            Type::I64,
            |old| if old == a.word(2) { old } else { old.wrapping_add(a.word(1)) },
        )
    }),
    ("generic_atomic64_dec_if_positive", "", |a| {
        Ok(a.update(0, Type::I64, |old| if old as i64 > 0 { old - 1 } else { old })?
            .wrapping_sub(1))
    }),
];

/// Keeps the lock's word as the architecture does, since the headers test and release locks inline.
/// Gives whether that changed anything.
fn spin(args: &Args, locks: bool) -> Outcome {
    let tickets = args.runtime.target.description().kernel.ticket_locks;
    let word = args.load(0, Type::I32)?;
    // ARM's lock is two tickets, and is free while they are equal.
    let (serving, held) =
        if tickets { (word & 0xffff, word >> 16 != word & 0xffff) } else { (0, word != 0) };
    if locks && held && !args.call.name().contains("trylock") {
        return Err(stop("deadlock: the spinlock is already held"));
    }
    let new = if tickets { serving | (serving + u64::from(locks)) << 16 } else { locks.into() };
    args.store(0, Type::I32, new).map(|()| (held != locks).into())
}

/// A mutex begins with its owner.
fn take_mutex(args: &Args) -> Outcome {
    Ok((args.update(0, args.runtime.word(), |_| 8)? == 0).into())
}

fn take_completion(args: &Args) -> Outcome {
    let done = args.update(0, Type::I32, |done| {
        if done == u64::from(u32::MAX) { done } else { done.saturating_sub(1) }
    })?;
    Ok((done != 0).into())
}
