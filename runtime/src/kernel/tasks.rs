//! A deterministic scheduler for one CPU that is never preempted.
//!
//! Each task is a thread of the host, and only the one at the front of the queue runs. It gives way
//! only in [`wait`], to each of the others in turn. The main task, which is whoever called in, also
//! stands for the interrupts: when a whole round has changed nothing, it moves the clock to the
//! next event and fires that.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, MutexGuard, PoisonError};

use kjit_jit::{Fault, FaultKind};

use super::clock::{Clock, MICROSECOND, SECOND};
use super::events::Events;
use crate::error::{Result, abort};
use crate::guest::{Guest, Pointer, Record};

/// A wait with no time-out that lasts this long, while timers keep firing, will never end.
const LONGEST_WAIT: u64 = 600 * SECOND;
/// A task that only yields must let time pass. Each turn costs it a microsecond more, up to this.
const LONGEST_SLICE: u64 = SECOND / 100;
/// The host's stack for a task, on which kjit also compiles.
const STACK_BYTES: usize = 8 << 20;
/// Room for a `task_struct` that no header describes.
const TASK_BYTES: usize = 4096;

#[derive(Default)]
struct Task {
    /// Zero for the main task.
    id: u64,
    /// Its `task_struct`, once it has been asked for.
    record: Option<Pointer>,
    deadline: Option<u64>,
    slice: u64,
    turn: Arc<Condvar>,
}

struct Tasks {
    queue: VecDeque<Task>,
    started: u64,
    /// The members that every `task_struct` has alike.
    shared: Vec<(&'static str, Pointer)>,
    /// The `task_struct`s of workers that have ended, which the next ones take.
    spare: Vec<Pointer>,
    /// Whether any task has got further since the main one last gave way.
    moved: bool,
    /// What ended another task. It ends the main one's wait.
    failure: Option<Fault>,
    events: Events,
}

impl Default for Tasks {
    fn default() -> Tasks {
        let queue = [Task::default()].into();
        Tasks {
            queue,
            started: 0,
            shared: Vec::new(),
            spare: Vec::new(),
            moved: false,
            failure: None,
            events: Events::default(),
        }
    }
}

/// Has `action` run at a time on the virtual clock, or as soon after it as something waits.
pub fn at(
    guest: &Guest,
    time: u64,
    key: Pointer,
    action: impl FnOnce(&Guest) -> Result<()> + Send + 'static,
) {
    guest.state::<Tasks>().events.add(time, key, Box::new(action));
}

/// Says whether there was such an event.
pub fn cancel(guest: &Guest, key: Pointer) -> bool {
    guest.state::<Tasks>().events.cancel(key)
}

/// The objects of the events that are still to come.
pub fn pending(guest: &Guest) -> Vec<Pointer> {
    guest.state::<Tasks>().events.objects()
}

/// Adds a task, which first runs when the present one waits.
pub fn spawn(
    guest: &Guest,
    record: Option<Pointer>,
    body: impl FnOnce(&Guest) -> Result<()> + Send + 'static,
) -> Result<()> {
    let mut tasks = guest.state::<Tasks>();
    tasks.started += 1;
    let task = Task { id: tasks.started, record, ..Task::default() };
    let (id, turn) = (task.id, task.turn.clone());
    let (program, runtime) = (guest.program.clone(), guest.runtime.clone());
    let run = move || {
        let guest = Guest { program: &program, runtime: &runtime };
        drop(await_turn(guest.state(), id, &turn));
        let outcome = body(&guest);
        let outcome = outcome.and(program.guard().map_or(Ok(()), |guard| guard.end_task(&program)));
        let mut tasks = guest.state::<Tasks>();
        let own = tasks.queue.pop_front().and_then(|task| task.record);
        tasks.spare.extend(own.filter(|_| record.is_none() && outcome.is_ok()));
        tasks.failure = tasks.failure.take().or(outcome.err());
        tasks.moved = true;
        tasks.queue[0].turn.notify_all();
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run);
    thread.map(|_| tasks.queue.push_back(task)).map_err(|_| FaultKind::OutOfMemory.into())
}

fn await_turn<'a>(tasks: MutexGuard<'a, Tasks>, id: u64, turn: &Condvar) -> MutexGuard<'a, Tasks> {
    turn.wait_while(tasks, |tasks| tasks.queue[0].id != id).unwrap_or_else(PoisonError::into_inner)
}

/// Lets every other task have a turn, and says whether that changed anything.
fn give_way(guest: &Guest, deadline: Option<u64>) -> bool {
    let mut tasks = guest.state::<Tasks>();
    let (id, turn) = (tasks.queue[0].id, tasks.queue[0].turn.clone());
    tasks.queue[0].deadline = deadline;
    tasks.moved &= id != 0;
    tasks.queue.rotate_left(1);
    if tasks.queue.len() > 1 {
        tasks.queue[0].turn.notify_all();
    }
    await_turn(tasks, id, &turn).moved
}

/// Sleeps until `ready`, or until the clock reaches `deadline`, and says which. `stuck` explains a
/// wait that nothing can end.
pub fn wait(
    guest: &Guest,
    deadline: Option<u64>,
    stuck: &str,
    mut ready: impl FnMut() -> Result<bool>,
) -> Result<bool> {
    if ready()? {
        return Ok(true);
    }
    let now = || guest.state::<Clock>().nanoseconds;
    let (is_main, began) = (guest.state::<Tasks>().queue[0].id == 0, now());
    let outcome = loop {
        if is_main {
            fire_events(guest, now(), false)?;
        }
        let moved = give_way(guest, deadline);
        if let Some(fault) = guest.state::<Tasks>().failure.take_if(|_| is_main) {
            return Err(fault);
        }
        if ready()? {
            break true;
        }
        let next_event = guest.state::<Tasks>().events.next_time(false);
        // The main task lets all that can run at this instant do so, before it wakes or time moves.
        if is_main && (moved || next_event.is_some_and(|time| time <= now())) {
            continue;
        }
        if deadline.is_some_and(|deadline| deadline <= now()) {
            break false;
        }
        if is_main {
            let wakings = guest.state::<Tasks>().queue.iter().filter_map(|t| t.deadline).min();
            match wakings.into_iter().chain(next_event).min() {
                Some(next) if deadline.is_some() || next - began.min(next) < LONGEST_WAIT => {
                    let by = next.saturating_sub(now());
                    guest.state::<Clock>().advance(by)
                }
                _ => return abort(format!("deadlock: {stuck}")),
            }
        }
    };
    guest.state::<Tasks>().moved = true;
    Ok(outcome)
}

pub fn has_due(guest: &Guest) -> bool {
    let now = guest.state::<Clock>().nanoseconds;
    guest.state::<Tasks>().events.next_time(true).is_some_and(|time| time <= now)
}

/// Fires what is due in the middle of a task's turn. Events with no object wait for a grace period.
pub fn fire_timers(guest: &Guest) -> Result<()> {
    let now = guest.state::<Clock>().nanoseconds;
    fire_events(guest, now, true)
}

fn fire_events(guest: &Guest, now: u64, needs_object: bool) -> Result<()> {
    let next = || guest.state::<Tasks>().events.take_due(now, needs_object);
    let mark =
        |is_in| guest.program.guard().inspect(|it| it.set_in_interrupt(guest.program, is_in));
    std::iter::from_fn(next).try_for_each(|action| {
        let (_, outcome, _) = (mark(true), action(guest), mark(false));
        outcome
    })
}

pub fn sleep(guest: &Guest, nanoseconds: u64) -> Result<()> {
    let deadline = guest.state::<Clock>().nanoseconds.saturating_add(nanoseconds);
    wait(guest, Some(deadline), "", || Ok(false)).map(drop)
}

/// Lets the others run. For the main task, no time passes.
pub fn give_turn(guest: &Guest) -> Result<()> {
    let mut tasks = guest.state::<Tasks>();
    let task = &mut tasks.queue[0];
    task.slice = if task.id == 0 { 0 } else { LONGEST_SLICE.min(task.slice + MICROSECOND) };
    let slice = task.slice;
    drop(tasks);
    sleep(guest, slice)
}

/// The `task_struct` of the task that is running.
pub fn current(guest: &Guest) -> Result<Pointer> {
    let known = guest.state::<Tasks>().queue[0].record;
    let known = known.or_else(|| guest.state::<Tasks>().spare.pop());
    let record = known.map_or_else(|| new_task_struct(guest), Ok)?;
    Ok(*guest.state::<Tasks>().queue[0].record.insert(record))
}

/// Most kernels have it at the start of the task. Otherwise it is on the task's stack.
pub fn thread_info(guest: &Guest) -> Result<Pointer> {
    let task = current(guest)?;
    let apart = guest.record("struct thread_info", Pointer::NULL).ok().filter(|it| it.has("task"));
    let Some(info) = apart else { return Ok(task) };
    let task = guest.record("struct task_struct", task)?;
    if task.get("stack")? == 0 {
        let info = Record { at: guest.allocate(info.size(), 64)?, ..info };
        info.set("task", task.at).and(task.set("stack", info.at))?;
    }
    task.pointer("stack")
}

/// Sets a member of every task, now and later.
pub fn share(guest: &Guest, member: &'static str, value: Pointer) -> Result<()> {
    current(guest)?;
    guest.state::<Tasks>().shared.push((member, value));
    guest.state::<Tasks>().spare.clear();
    let records: Vec<_> = guest.state::<Tasks>().queue.iter().filter_map(|it| it.record).collect();
    records
        .into_iter()
        .try_for_each(|at| guest.record("struct task_struct", at)?.set(member, value))
}

/// Zero, but for root's credentials and the reference that a running task holds on itself.
pub fn new_task_struct(guest: &Guest) -> Result<Pointer> {
    let described = guest.record("struct task_struct", Pointer::NULL).ok();
    let Some(mut task) = described.filter(|task| task.has("usage")) else {
        return guest.allocate(TASK_BYTES, 64);
    };
    task.at = guest.allocate(task.size() + TASK_BYTES, 64)?;
    for zeroed in ["cred", "real_cred", "signal"].into_iter().filter(|name| task.has(name)) {
        task.set(zeroed, task.at + task.size())?;
    }
    task.set("group_leader", task.at)?;
    let shared = guest.state::<Tasks>().shared.clone();
    shared.into_iter().try_for_each(|(member, value)| task.set(member, value))?;
    guest.store(task.member("usage")?.at, 1u32).map(|()| task.at)
}
