//! Locks and completions. Each keeps its state in its own first word, as the headers expect, since
//! they test and release some of them inline. Under `PREEMPT_RT` they read a lock's `owner`, so that
//! is kept too.

use super::{boot, clock, tasks};
use crate::error::{Result, abort};
use crate::guest::{Builtin, Guest, Pointer, builtins};

/// What a holder adds to a read-write lock or semaphore, and the bits of it that keep it out.
#[derive(Clone, Copy)]
struct Role {
    share: u32,
    waits_for: u32,
}

const WRITER: Role = Role { share: 1, waits_for: !0 };
const READER: Role = Role { share: 1 << 9, waits_for: WRITER.share };

/// Of a spinning lock. The kernels with ticket locks count its readers from the lowest bit.
fn reader(guest: &Guest) -> Role {
    if guest.target.kernel.ticket_locks { Role { share: 1, waits_for: 1 << 31 } } else { READER }
}

fn writer(guest: &Guest) -> Role {
    Role { share: reader(guest).waits_for, ..WRITER }
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn _raw_spin_lock(lock: Pointer) { spun(spin(c, lock, true)?)?; }
    fn _raw_spin_lock_bh | _raw_spin_lock_irq | _raw_spin_lock_irqsave(lock: Pointer) -> usize {
        keeps_handlers_out(c);
        c.state::<Masking>().0.push(lock);
        spun(spin(c, lock, true)?)?
    }
    fn _raw_spin_trylock | _raw_spin_trylock_bh(lock: Pointer) -> i32 {
        spin(c, lock, true)?.into()
    }
    fn _raw_spin_unlock | _raw_spin_unlock_bh | _raw_spin_unlock_irq(lock: Pointer) {
        unlock(c, lock)?
    }
    fn _raw_spin_unlock_irqrestore(lock: Pointer, flags: usize) { unlock(c, lock)? }
    fn _raw_read_lock | _raw_read_lock_bh | _raw_read_lock_irq
        | _raw_read_lock_irqsave(lock: Pointer) -> usize { spun(take(c, lock, reader(c))?)? }
    fn _raw_write_lock | _raw_write_lock_bh | _raw_write_lock_irq
        | _raw_write_lock_irqsave(lock: Pointer) -> usize { spun(take(c, lock, writer(c))?)? }
    fn _raw_read_trylock(lock: Pointer) -> i32 { take(c, lock, reader(c))?.into() }
    fn _raw_write_trylock(lock: Pointer) -> i32 { take(c, lock, writer(c))?.into() }
    fn _raw_read_unlock | _raw_read_unlock_bh | _raw_read_unlock_irq(lock: Pointer) {
        release(c, lock, reader(c))?
    }
    fn _raw_write_unlock | _raw_write_unlock_bh | _raw_write_unlock_irq(lock: Pointer) {
        release(c, lock, writer(c))?
    }
    fn _raw_read_unlock_irqrestore(lock: Pointer, flags: usize) { release(c, lock, reader(c))? }
    fn _raw_write_unlock_irqrestore(lock: Pointer, flags: usize) { release(c, lock, writer(c))? }
    // Under `PREEMPT_RT` a handler is a thread, which would wait for the lock.
    fn rt_spin_lock(lock: Pointer) { spun(take_rt(c, lock)?)?; }
    fn rt_spin_trylock(lock: Pointer) -> i32 { take_rt(c, lock)?.into() }
    fn rt_spin_unlock(lock: Pointer) { unlock(c, lock).and(show_owner(c, lock, Pointer::NULL))? }
    fn rt_read_lock(lock: Pointer) { spun(take(c, lock, READER)?)?; }
    fn rt_write_lock(lock: Pointer) { spun(take(c, lock, WRITER)?)?; }
    fn down_read_trylock | rt_read_trylock(lock: Pointer) -> i32 { take(c, lock, READER)?.into() }
    fn down_write_trylock | rt_write_trylock(lock: Pointer) -> i32 { take(c, lock, WRITER)?.into() }
    fn up_read | rt_read_unlock(lock: Pointer) { release(c, lock, READER)? }
    fn up_write | rt_write_unlock(lock: Pointer) { release(c, lock, WRITER)? }
    fn down_read | down_read_killable | down_read_interruptible(lock: Pointer) -> i32 {
        down(c, lock, READER)?
    }
    fn down_write | down_write_killable(lock: Pointer) -> i32 { down(c, lock, WRITER)? }
    fn downgrade_write(lock: Pointer) { update_shares(c, lock, |_| READER.share)?; }

    fn __init_rwsem(lock: Pointer, name: Pointer, key: Pointer) {
        c.store(lock, 0usize).and(update_shares(c, lock, |_| 0))?;
    }
    fn __mutex_init | __mutex_rt_init | __rt_mutex_init(lock: Pointer, name: Pointer, key: Pointer) {
        set_owner(c, lock, Pointer::NULL)?
    }
    fn mutex_init_generic | mutex_rt_init_generic | rt_mutex_base_init(mutex: Pointer) {
        set_owner(c, mutex, Pointer::NULL)?
    }
    fn mutex_lock | mutex_lock_io | mutex_lock_interruptible | rt_mutex_lock
        | mutex_lock_killable(mutex: Pointer) -> i32 { lock_mutex(c, mutex)? }
    fn mutex_lock_nested(mutex: Pointer, class: u32) { lock_mutex(c, mutex)?; }
    fn mutex_trylock | rt_mutex_trylock(mutex: Pointer) -> i32 { take_mutex(c, mutex)?.into() }
    fn mutex_unlock | rt_mutex_unlock(mutex: Pointer) {
        if boot::releases(c, mutex) { set_owner(c, mutex, Pointer::NULL)? }
    }
    fn mutex_is_locked(mutex: Pointer) -> bool { c.load::<usize>(mutex)? != 0 }
    fn mutex_get_owner(mutex: Pointer) -> usize { c.load(mutex)? }
    fn atomic_dec_and_mutex_lock(count: Pointer, mutex: Pointer) -> i32 {
        let is_last = c.load::<u32>(count)? == 1 && lock_mutex(c, mutex)? == 0;
        c.update(count, |count: u32| count.wrapping_sub(1)).map(|_| is_last)?.into()
    }
    fn ww_mutex_lock | ww_mutex_lock_interruptible(mutex: Pointer, context: Pointer) -> i32 {
        let is_own = !context.is_null() && ww_context(c, mutex)? == context;
        if is_own { -EALREADY } else { lock_mutex(c, mutex).and(ww_enter(c, mutex, context))? }
    }
    fn ww_mutex_trylock(mutex: Pointer, context: Pointer) -> i32 {
        (take_mutex(c, mutex)? && ww_enter(c, mutex, context)? == 0).into()
    }
    fn ww_mutex_unlock(mutex: Pointer) {
        ww_count(c, ww_context(c, mutex)?, -1)?;
        ww_enter(c, mutex, Pointer::NULL).and(set_owner(c, mutex, Pointer::NULL))?
    }

    fn complete(done: Pointer) { c.update(done, |count: u32| count.saturating_add(1))?; }
    fn complete_all(done: Pointer) { c.store(done, u32::MAX)? }
    fn completion_done(done: Pointer) -> bool { c.load::<u32>(done)? != 0 }
    fn try_wait_for_completion(done: Pointer) -> bool { take_completion(c, done)? }
    fn wait_for_completion | wait_for_completion_io | wait_for_completion_interruptible
        | wait_for_completion_killable(done: Pointer) -> i32 {
        await_completion(c, done, None).map(|_| 0)?
    }
    fn wait_for_completion_timeout | wait_for_completion_io_timeout
        | wait_for_completion_interruptible_timeout
        | wait_for_completion_killable_timeout(done: Pointer, ticks: usize) -> usize {
        let deadline = clock::after_ticks(c, ticks);
        let left = || deadline.map_or(ticks, |deadline| clock::ticks_until(c, deadline));
        if await_completion(c, done, deadline)? { left().max(1) } else { 0 }
    }
    // Many files make a wait queue that they never use, and the tree's is in a large one.
    fn __init_waitqueue_head(queue: Pointer, name: Pointer, key: Pointer) {
        empty_queue(c, "struct wait_queue_head", queue, "head")?
    }
    fn __init_swait_queue_head(queue: Pointer, name: Pointer, key: Pointer) {
        empty_queue(c, "struct swait_queue_head", queue, "task_list")?
    }
];

const EALREADY: i32 = 114;
/// Under `PREEMPT_RT`, the count of a read-write lock that is free, and of one with a writer.
const RT_FREE: u32 = 1 << 31;
const RT_WRITTEN: u32 = 1 << 30;

#[derive(Default)]
struct RealTime(Option<bool>);

pub fn is_real_time(guest: &Guest) -> bool {
    let ask = || guest.types.macro_text("CONFIG_PREEMPT_RT").is_some();
    *guest.state::<RealTime>().0.get_or_insert_with(ask)
}

fn show_owner(guest: &Guest, lock: Pointer, task: Pointer) -> Result<()> {
    match is_real_time(guest) {
        true => guest.record("struct rt_mutex_base", lock)?.set("owner", task),
        false => Ok(()),
    }
}

fn take_rt(guest: &Guest, lock: Pointer) -> Result<bool> {
    let is_taken = spin(guest, lock, true)?;
    if is_taken {
        guest.state::<Masking>().0.push(lock);
        show_owner(guest, lock, tasks::current(guest)?)?;
    }
    Ok(is_taken)
}

/// A task cannot sleep under a spinning lock, so whoever holds one will never let go.
fn spun(is_taken: bool) -> Result<usize> {
    if is_taken { Ok(0) } else { abort("deadlock: the spinlock is already held") }
}

/// The spinlocks that were taken so as to keep handlers out.
#[derive(Default)]
struct Masking(Vec<Pointer>);

/// Whether one of those is held. Some headers release them inline.
pub fn keeps_handlers_out(guest: &Guest) -> bool {
    let is_held = |word: u32| match guest.target.kernel.ticket_locks {
        true => word & 0xffff != word >> 16,
        false => word != 0,
    };
    let locks = &mut guest.state::<Masking>().0;
    locks.retain(|&lock| guest.load(lock).is_ok_and(is_held));
    !locks.is_empty()
}

fn unlock(guest: &Guest, lock: Pointer) -> Result<()> {
    guest.state::<Masking>().0.retain(|&held| held != lock);
    spin(guest, lock, false).map(drop)
}

/// Gives whether that changed anything.
fn spin(guest: &Guest, lock: Pointer, locks: bool) -> Result<bool> {
    let (word, has_tickets) = (guest.load::<u32>(lock)?, guest.target.kernel.ticket_locks);
    // A ticket lock is two counters, and is free while they are equal.
    let (serving, next) = if has_tickets { (word & 0xffff, word >> 16) } else { (0, word) };
    let (held, taken) = (serving != next, u32::from(locks));
    guest.store(lock, if has_tickets { serving | (serving + taken) << 16 } else { taken })?;
    Ok(held != locks)
}

/// Takes a read-write lock if that can be done now.
fn take(guest: &Guest, lock: Pointer, role: Role) -> Result<bool> {
    let is_open = |word: u32| word & role.waits_for == 0;
    let add = |word| if is_open(word) { word + role.share } else { word };
    update_shares(guest, lock, add).map(is_open)
}

/// Changes the sum of the holders' shares, and gives the old one.
fn update_shares(guest: &Guest, lock: Pointer, change: impl Fn(u32) -> u32) -> Result<u32> {
    if !is_real_time(guest) {
        return guest.update(lock, change);
    }
    let old = match guest.load(lock)? {
        RT_WRITTEN => WRITER.share,
        count => (count & !RT_FREE).wrapping_mul(READER.share),
    };
    let new = change(old);
    guest
        .store(lock, if new == WRITER.share { RT_WRITTEN } else { RT_FREE + new / READER.share })?;
    Ok(old)
}

fn release(guest: &Guest, lock: Pointer, role: Role) -> Result<()> {
    let share = if boot::releases(guest, lock) { role.share } else { 0 };
    update_shares(guest, lock, |word| word.saturating_sub(share)).map(drop)
}

fn down(guest: &Guest, lock: Pointer, role: Role) -> Result<i32> {
    let attempt = || Ok(boot::takes(guest, lock, take(guest, lock, role)?));
    tasks::wait(guest, None, "the semaphore is already held", attempt).map(|_| 0)
}

/// A mutex begins with its owner.
fn take_mutex(guest: &Guest, mutex: Pointer) -> Result<bool> {
    let (task, is_free) = (tasks::current(guest)?, guest.load::<Pointer>(mutex)?.is_null());
    if is_free { set_owner(guest, mutex, task).map(|()| true) } else { Ok(false) }
}

fn set_owner(guest: &Guest, mutex: Pointer, task: Pointer) -> Result<()> {
    guest.store(mutex, task).and_then(|()| show_owner(guest, mutex, task))
}

fn lock_mutex(guest: &Guest, mutex: Pointer) -> Result<i32> {
    let attempt = || Ok(boot::takes(guest, mutex, take_mutex(guest, mutex)?));
    tasks::wait(guest, None, "the mutex is already held", attempt).map(|_| 0)
}

fn ww_context(guest: &Guest, mutex: Pointer) -> Result<Pointer> {
    guest.record("struct ww_mutex", mutex)?.pointer("ctx")
}

fn ww_enter(guest: &Guest, mutex: Pointer, context: Pointer) -> Result<i32> {
    guest.record("struct ww_mutex", mutex)?.set("ctx", context)?;
    ww_count(guest, context, 1).map(|()| 0)
}

fn ww_count(guest: &Guest, context: Pointer, by: i32) -> Result<()> {
    if !context.is_null() {
        let count = guest.record("struct ww_acquire_ctx", context)?.member("acquired")?.at;
        guest.update(count, |count: u32| count.saturating_add_signed(by))?;
    }
    Ok(())
}

/// A completion begins with its count.
fn take_completion(guest: &Guest, done: Pointer) -> Result<bool> {
    let take = |count: u32| if count == u32::MAX { count } else { count.saturating_sub(1) };
    Ok(guest.update(done, take)? != 0)
}

fn await_completion(guest: &Guest, done: Pointer, deadline: Option<u64>) -> Result<bool> {
    let stuck = "nothing else runs that could complete this";
    tasks::wait(guest, deadline, stuck, || take_completion(guest, done))
}

fn empty_queue(guest: &Guest, type_name: &str, at: Pointer, list: &str) -> Result<()> {
    let queue = guest.record(type_name, at)?;
    guest.fill(at, 0, queue.size()).and(queue.member(list)?.make_empty_list())
}
