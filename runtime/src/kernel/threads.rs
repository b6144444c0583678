//! Kernel threads, and how a task sleeps until another wakes it. Wait queues are the tree's own,
//! over these.

use kjit_jit::{Fault, FaultKind};
use rustc_hash::FxHashMap;

use super::{EINTR, clock, tasks};
use crate::error::Result;
use crate::guest::{Builtin, Call, Guest, List, Pointer, Record, Rest, builtins};

const RUNNING: u32 = 0;
const INTERRUPTIBLE: u32 = 1;
const UNINTERRUPTIBLE: u32 = 2;
const ASLEEP: u32 = INTERRUPTIBLE | UNINTERRUPTIBLE;

/// Stands for the return address of a function that kjit has called.
const FROM_THE_HOST: u64 = 0x1000;

/// By `task_struct`.
#[derive(Default)]
struct Threads(FxHashMap<Pointer, Thread>);

#[derive(Clone, Copy, Default)]
struct Thread {
    data: Pointer,
    should_stop: bool,
    should_park: bool,
    is_parked: bool,
    result: Option<i32>,
}

#[derive(Debug, thiserror::Error)]
#[error("`kthread_exit` was called outside a kernel thread")]
struct Exited(i32);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn __kjit_current() -> u64 { tasks::current(c)?.0 }
    fn __kjit_thread_info() -> u64 { tasks::thread_info(c)?.0 }
    // Each address on the list is one before where its call returns. The host's frame is not there.
    fn __kjit_return_address(level: u32) -> Pointer {
        let caller = c.program.callers().get((level as usize).saturating_add(1)).copied();
        Pointer(caller.map_or(if level == 0 { FROM_THE_HOST } else { 0 }, |call| call + 1))
    }
    fn r#yield() { tasks::give_turn(c)? }
    fn yield_to(task: Pointer, preempts: bool) -> i32 { tasks::give_turn(c).map(|()| 1)? }
    fn schedule | io_schedule() { schedule(c, None)?; }
    fn schedule_timeout | io_schedule_timeout(ticks: usize) -> usize { schedule(c, Some(ticks))? }
    fn schedule_timeout_interruptible(ticks: usize) -> usize { doze(c, INTERRUPTIBLE, ticks)? }
    fn schedule_timeout_uninterruptible | schedule_timeout_killable
        | schedule_timeout_idle(ticks: usize) -> usize { doze(c, UNINTERRUPTIBLE, ticks)? }
    fn msleep | msleep_interruptible(count: u32) -> usize {
        tasks::sleep(c, u64::from(count) * clock::MILLISECOND).map(|()| 0)?
    }
    fn usleep_range(least: usize, most: usize) { sleep_microseconds(c, least)? }
    fn usleep_range_state(least: usize, most: usize, state: u32) { sleep_microseconds(c, least)? }
    fn __cond_resched | __SCT__cond_resched | dynamic_cond_resched() -> i32 {
        tasks::give_turn(c).map(|()| 0)?
    }
    fn wake_up_process(task: Pointer) -> i32 { wake(c, task, ASLEEP)? }
    fn wake_up_state(task: Pointer, states: u32) -> i32 { wake(c, task, states)? }
    fn try_to_wake_up(task: Pointer, states: u32, flags: i32) -> i32 { wake(c, task, states)? }
    fn default_wake_function(entry: Pointer, states: u32, flags: i32, key: Pointer) -> i32 {
        wake(c, c.record("struct wait_queue_entry", entry)?.pointer("private")?, states)?
    }
    fn kthread_create_on_node(
        body: Pointer, data: Pointer, node: i32, name: Pointer, rest: Rest
    ) -> Pointer { create(c, body, data)? }
    fn __kthread_create_on_node(
        body: Pointer, data: Pointer, node: i32, name: Pointer, list: List
    ) -> Pointer { create(c, body, data)? }
    fn kthread_create_on_cpu(body: Pointer, data: Pointer, cpu: u32, name: Pointer) -> Pointer {
        create(c, body, data)?
    }
    fn kthread_should_stop_or_park() -> bool {
        thread(c, tasks::current(c)?, |it| it.should_stop || it.should_park)
    }
    fn kthread_should_stop() -> bool { thread(c, tasks::current(c)?, |it| it.should_stop) }
    fn kthread_should_park() -> bool { thread(c, tasks::current(c)?, |it| it.should_park) }
    fn kthread_data(task: Pointer) -> Pointer { thread(c, task, |it| it.data) }
    fn kthread_stop | kthread_stop_put(task: Pointer) -> i32 {
        thread(c, task, |it| (it.should_stop, it.should_park) = (true, false));
        wake(c, task, ASLEEP)?;
        let result = || thread(c, task, |it| it.result);
        tasks::wait(c, None, "the thread does not stop", || Ok(result().is_some()))?;
        result().unwrap_or(0)
    }
    fn kthread_park(task: Pointer) -> i32 {
        thread(c, task, |it| it.should_park = true);
        wake(c, task, ASLEEP)?;
        let parked = || Ok(thread(c, task, |it| it.is_parked));
        tasks::wait(c, None, "the thread does not park", parked).map(|_| 0)?
    }
    fn kthread_unpark(task: Pointer) { thread(c, task, |it| it.should_park = false) }
    fn kthread_parkme() { park(c, tasks::current(c)?)? }
    fn kthread_exit | do_exit(result: isize) { Err(Fault::host(Exited(result as i32)))? }
    fn kthread_do_exit(thread: Pointer, result: isize) { Err(Fault::host(Exited(result as i32)))? }
    fn kthread_complete_and_exit(done: Pointer, result: isize) {
        if !done.is_null() {
            c.update(done, |count: u32| count.saturating_add(1))?;
        }
        Err(Fault::host(Exited(result as i32)))?
    }
    // There is one CPU and no priority, and a `task_struct` is never freed.
    fn kthread_bind(task: Pointer, cpu: u32) {}
    fn set_cpus_allowed_ptr | kthread_bind_mask(task: Pointer, cpus: Pointer) -> i32 { 0 }
    fn set_freezable() -> bool { false }
    fn set_user_nice(task: Pointer, nice: isize) {}
    fn sched_set_fifo | sched_set_fifo_low | __put_task_struct
        | __put_task_struct_rcu_cb(task: Pointer) {}
];

/// What was given to the threads that have not ended.
pub fn pending(guest: &Guest) -> Vec<Pointer> {
    let threads = guest.state::<Threads>();
    threads.0.values().filter(|it| it.result.is_none()).map(|it| it.data).collect()
}

fn thread<T>(guest: &Guest, task: Pointer, act: impl FnOnce(&mut Thread) -> T) -> T {
    act(guest.state::<Threads>().0.entry(task).or_default())
}

/// Where `set_current_state` says that the task is about to sleep.
fn state_of(guest: &Guest, task: Pointer) -> Result<Option<Pointer>> {
    let task = guest.record("struct task_struct", task).ok().filter(|task| task.has("__state"));
    task.map(|task: Record| Ok(task.member("__state")?.at)).transpose()
}

fn wake(guest: &Guest, task: Pointer, states: u32) -> Result<i32> {
    let Some(state) = state_of(guest, task)? else { return Ok(0) };
    let old = guest.update(state, |old: u32| if old & states == 0 { old } else { RUNNING })?;
    Ok((old & states != 0).into())
}

fn sleep_microseconds(guest: &Guest, count: usize) -> Result<()> {
    tasks::sleep(guest, clock::MICROSECOND.saturating_mul(count as u64))
}

fn doze(guest: &Guest, how: u32, ticks: usize) -> Result<usize> {
    state_of(guest, tasks::current(guest)?)?.map_or(Ok(()), |state| guest.store(state, how))?;
    schedule(guest, Some(ticks))
}

/// Gives the ticks that are left.
fn schedule(guest: &Guest, ticks: Option<usize>) -> Result<usize> {
    let deadline = ticks.and_then(|ticks| clock::after_ticks(guest, ticks));
    let state = state_of(guest, tasks::current(guest)?)?;
    let is_awake = || state.map_or(Ok(ticks.is_none()), |at| Ok(guest.load::<u32>(at)? == RUNNING));
    if is_awake()? {
        tasks::give_turn(guest)?;
    }
    let waited = tasks::wait(guest, deadline, "nothing else runs that could wake this", is_awake);
    state.map_or(Ok(()), |state| guest.store(state, RUNNING)).and(waited)?;
    Ok(deadline.map_or(ticks.unwrap_or(0), |deadline| clock::ticks_until(guest, deadline)))
}

fn park(guest: &Guest, task: Pointer) -> Result<()> {
    let goes_on = || {
        Ok(thread(guest, task, |it| {
            it.is_parked = it.should_park;
            !it.is_parked
        }))
    };
    tasks::wait(guest, None, "nothing unparks this thread", goes_on).map(drop)
}

/// The thread sleeps until it is woken, and then runs unless it has been stopped.
fn create(call: &Call, body: Pointer, data: Pointer) -> Result<Pointer> {
    let (task, body) = (tasks::new_task_struct(call)?, call.callback(body, 1));
    thread(call, task, |it| it.data = data);
    state_of(call, task)?.map_or(Ok(()), |state| call.store(state, UNINTERRUPTIBLE))?;
    let run = move |guest: &Guest| {
        let state = state_of(guest, task)?;
        let is_awake = || state.map_or(Ok(true), |at| Ok(guest.load::<u32>(at)? == RUNNING));
        tasks::wait(guest, None, "nothing wakes this thread", is_awake)
            .and_then(|_| park(guest, task))?;
        let is_stopped = thread(guest, task, |it| it.should_stop);
        let outcome = if is_stopped { Ok(-EINTR as u64) } else { body.call_words(&[data.0]) };
        let outcome = outcome.map(|result| result as i32).or_else(|fault| match fault.kind() {
            FaultKind::Host(cause) => cause.downcast_ref().map(|&Exited(code)| code).ok_or(fault),
            _ => Err(fault),
        });
        thread(guest, task, |it| it.result = Some(*outcome.as_ref().unwrap_or(&-EINTR)));
        outcome.map(drop)
    };
    tasks::spawn(call, Some(task), run).map(|()| task)
}
