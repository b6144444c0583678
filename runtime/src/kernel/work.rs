//! Work that is put off: workqueues, and what waits for an RCU grace period.
//!
//! Each work item runs in a task of its own, so it may sleep. A reader cannot sleep under RCU, so a
//! grace period has passed whenever a task waits.

use rustc_hash::{FxHashMap, FxHashSet};

use super::interrupts::{Context, handle};
use super::{clock, heap, tasks, timers};
use crate::error::Result;
use crate::guest::{Builtin, Call, Guest, Pointer, Rest, builtins};

/// The lowest bit of a `work_struct`, which `work_pending` tests inline.
const PENDING: usize = 1;
/// What stands for the queues whose items run as softirqs.
pub const BOTTOM_HALF: Pointer = Pointer(2);
const STUCK: &str = "the work that this waits for cannot finish";

#[derive(Default)]
struct Works {
    /// Queued or running, oldest first.
    items: Vec<Item>,
    tickets: u64,
    /// The queues that run one item at a time.
    ordered: FxHashSet<Pointer>,
    /// How often each item has been disabled.
    disabled: FxHashMap<Pointer, u32>,
    /// How many readers each `srcu_struct` has.
    readers: FxHashMap<Pointer, u32>,
}

#[derive(Clone, Copy)]
struct Item {
    ticket: u64,
    work: Pointer,
    queue: Pointer,
    /// The task that runs it.
    task: Option<Pointer>,
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn alloc_workqueue | alloc_workqueue_noprof(
        name: Pointer, flags: u32, most_active: i32, rest: Rest
    ) -> Pointer {
        let queue = heap::allocate(c, 1, 0)?;
        c.state::<Works>().ordered.extend((most_active == 1).then_some(queue));
        queue
    }
    fn destroy_workqueue(queue: Pointer) {
        drain(c, |item| item.queue == queue)?;
        c.state::<Works>().ordered.remove(&queue);
        heap::free(c, queue)?
    }
    fn drain_workqueue(queue: Pointer) { drain(c, |item| item.queue == queue)?; }
    fn __flush_workqueue(queue: Pointer) { flush(c, |item| item.queue == queue)?; }
    fn queue_work_on | queue_work_node(cpu: i32, queue: Pointer, work: Pointer) -> bool {
        queue_after(c, queue, work, 0)?
    }
    fn queue_rcu_work(queue: Pointer, work: Pointer) -> bool { queue_after(c, queue, work, 0)? }
    // A `delayed_work` and an `rcu_work` begin with their work.
    fn queue_delayed_work_on(cpu: i32, queue: Pointer, work: Pointer, ticks: usize) -> bool {
        queue_after(c, queue, work, ticks)?
    }
    fn mod_delayed_work_on(cpu: i32, queue: Pointer, work: Pointer, ticks: usize) -> bool {
        let was_pending = stop_timer(c, work).and_then(|_| cancel(c, work))?;
        queue_after(c, queue, work, ticks).map(|_| was_pending)?
    }
    fn delayed_work_timer_fn(timer: Pointer) {
        let offset = c.record("struct delayed_work", Pointer::NULL)?.member("timer")?.at;
        enqueue_delayed(c, Pointer((timer - offset) as u64))?
    }
    fn flush_work | flush_rcu_work(work: Pointer) -> bool { flush(c, |item| item.work == work)? }
    fn flush_delayed_work(work: Pointer) -> bool {
        if stop_timer(c, work)? {
            enqueue_delayed(c, work)?;
        }
        flush(c, |item| item.work == work)?
    }
    fn cancel_work(work: Pointer) -> bool { cancel(c, work)? }
    fn cancel_delayed_work(work: Pointer) -> bool { stop_timer(c, work).and(cancel(c, work))? }
    fn cancel_work_sync(work: Pointer) -> bool {
        disable(c, work, false).and_then(enable(c, work))?
    }
    fn cancel_delayed_work_sync(work: Pointer) -> bool {
        disable(c, work, true).and_then(enable(c, work))?
    }
    fn disable_work_sync(work: Pointer) -> bool { disable(c, work, false)? }
    fn disable_delayed_work_sync(work: Pointer) -> bool { disable(c, work, true)? }
    fn enable_work | enable_delayed_work(work: Pointer) -> bool {
        enable(c, work)(true)? && !c.state::<Works>().disabled.contains_key(&work)
    }
    fn workqueue_softirq_action(is_urgent: bool) {}
    fn work_busy(work: Pointer) -> u32 {
        let runs = |item: &Item| item.work == work && item.task.is_some();
        let is_running = c.state::<Works>().items.iter().any(runs);
        (c.load::<usize>(work)? & PENDING) as u32 | u32::from(is_running) << 1
    }
    fn current_work() -> Pointer {
        let task = Some(tasks::current(c)?);
        let own = c.state::<Works>().items.iter().find(|item| item.task == task).copied();
        own.map_or(Pointer::NULL, |item| item.work)
    }

    fn __rcu_read_lock() {}
    fn __rcu_read_unlock() {}
    fn synchronize_rcu | synchronize_rcu_expedited | rcu_barrier | kvfree_rcu_barrier() {
        tasks::give_turn(c)?
    }
    fn get_state_synchronize_rcu | start_poll_synchronize_rcu() -> usize { 0 }
    fn cond_synchronize_rcu(state: usize) { tasks::give_turn(c)? }
    fn call_rcu | call_rcu_hurry(head: Pointer, function: Pointer) { call_later(c, head, function) }
    // Before Linux 6.3 the second argument is where in the block the head is.
    fn kvfree_call_rcu(head: Pointer, block: Pointer) {
        let block = if block.0 < 4096 { Pointer((head - block) as u64) } else { block };
        tasks::at(c, 0, Pointer::NULL, move |guest| heap::free(guest, block))
    }
    fn init_srcu_struct | init_srcu_struct_generic | cleanup_srcu_struct(domain: Pointer) -> i32 {
        0
    }
    fn __srcu_read_lock(domain: Pointer) -> i32 {
        *c.state::<Works>().readers.entry(domain).or_default() += 1;
        0
    }
    fn __srcu_read_unlock(domain: Pointer, index: i32) {
        c.state::<Works>().readers.entry(domain).and_modify(|n| *n = n.saturating_sub(1));
    }
    fn synchronize_srcu | synchronize_srcu_expedited | srcu_barrier(domain: Pointer) {
        await_readers(c, domain).and_then(|()| tasks::give_turn(c))?
    }
    fn call_srcu(domain: Pointer, head: Pointer, function: Pointer) {
        let function = c.callback(function, 1);
        tasks::spawn(c, None, move |guest| {
            await_readers(guest, domain).and_then(|()| function.call_words(&[head.0]).map(drop))
        })?
    }
];

/// The items that are queued or running.
pub fn pending(guest: &Guest) -> Vec<Pointer> {
    guest.state::<Works>().items.iter().flat_map(|item| [item.work, item.queue]).collect()
}

fn call_later(call: &Call, head: Pointer, function: Pointer) {
    let function = call.callback(function, 1);
    tasks::at(call, 0, Pointer::NULL, move |_| function.call_words(&[head.0]).map(drop));
}

fn await_readers(guest: &Guest, domain: Pointer) -> Result<()> {
    let is_clear = || Ok(guest.state::<Works>().readers.get(&domain).is_none_or(|&n| n == 0));
    tasks::wait(guest, None, "an SRCU reader never leaves", is_clear).map(drop)
}

/// Says whether it was not pending already.
fn queue_after(guest: &Guest, queue: Pointer, work: Pointer, ticks: usize) -> Result<bool> {
    let is_disabled = guest.state::<Works>().disabled.contains_key(&work);
    if is_disabled || guest.update(work, |data: usize| data | PENDING)? & PENDING != 0 {
        return Ok(false);
    }
    if ticks == 0 {
        enqueue(guest, queue, work);
    } else {
        let delayed = guest.record("struct delayed_work", work)?;
        delayed.set("wq", queue)?;
        timers::start(&delayed.member("timer")?, clock::jiffies(guest).wrapping_add(ticks))?;
    }
    Ok(true)
}

fn stop_timer(guest: &Guest, work: Pointer) -> Result<bool> {
    timers::stop(&guest.record("struct delayed_work", work)?.member("timer")?)
}

fn enqueue_delayed(guest: &Guest, work: Pointer) -> Result<()> {
    guest
        .record("struct delayed_work", work)?
        .pointer("wq")
        .map(|queue| enqueue(guest, queue, work))
}

fn enqueue(guest: &Guest, queue: Pointer, work: Pointer) {
    let mut works = guest.state::<Works>();
    works.tickets += 1;
    let item = Item { ticket: works.tickets, work, queue, task: None };
    works.items.push(item);
    // No thread is made for work that is cancelled before anything waits.
    tasks::at(guest, 0, work, move |guest| {
        if queue == BOTTOM_HALF {
            return handle(guest, Context::Soft, || run(guest, item));
        }
        tasks::spawn(guest, None, move |guest| run(guest, item))
    });
}

fn run(guest: &Guest, item: Item) -> Result<()> {
    let position = |works: &Works| works.items.iter().position(|it| it.ticket == item.ticket);
    // An item never runs beside itself, nor ahead of those before it on an ordered queue.
    tasks::wait(guest, None, STUCK, || {
        let works = guest.state::<Works>();
        let in_order = works.ordered.contains(&item.queue);
        let blocks = |it: &Item| it.work == item.work || (in_order && it.queue == item.queue);
        Ok(!works.items[..position(&works).unwrap_or(0)].iter().any(blocks))
    })?;
    let Some(index) = position(&guest.state()) else { return Ok(()) };
    guest.state::<Works>().items[index].task = Some(tasks::current(guest)?);
    let outcome = guest
        .update(item.work, |data: usize| data & !PENDING)
        .and_then(|_| guest.record("struct work_struct", item.work)?.call("func", &[item.work]));
    guest.state::<Works>().items.retain(|it| it.ticket != item.ticket);
    outcome.map(drop)
}

/// Says whether it was pending.
fn cancel(guest: &Guest, work: Pointer) -> Result<bool> {
    tasks::cancel(guest, work);
    guest.state::<Works>().items.retain(|item| item.work != work || item.task.is_some());
    Ok(guest.update(work, |data: usize| data & !PENDING)? & PENDING != 0)
}

/// Cancels it, and waits for it with no chance that it queues itself again.
fn disable(guest: &Guest, work: Pointer, is_delayed: bool) -> Result<bool> {
    *guest.state::<Works>().disabled.entry(work).or_default() += 1;
    if is_delayed {
        stop_timer(guest, work)?;
    }
    let was_pending = cancel(guest, work)?;
    drain(guest, |item| item.work == work).map(|_| was_pending)
}

/// Undoes one [`disable`], and passes its result on.
fn enable(guest: &Guest, work: Pointer) -> impl FnOnce(bool) -> Result<bool> {
    move |result| {
        let disabled = &mut guest.state::<Works>().disabled;
        if let Some(count @ 2..) = disabled.remove(&work) {
            disabled.insert(work, count - 1);
        }
        Ok(result)
    }
}

/// Waits until no such item is left, and says whether there was one.
fn drain(guest: &Guest, counts: impl Fn(&Item) -> bool) -> Result<bool> {
    let any = || guest.state::<Works>().items.iter().any(&counts);
    Ok(any() && tasks::wait(guest, None, STUCK, || Ok(!any()))?)
}

/// Likewise, but not for those that are queued meanwhile.
fn flush(guest: &Guest, counts: impl Fn(&Item) -> bool) -> Result<bool> {
    let last = guest.state::<Works>().tickets;
    drain(guest, |item| item.ticket <= last && counts(item))
}
