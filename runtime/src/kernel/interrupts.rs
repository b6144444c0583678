//! The context in which handlers run. Softirqs and tasklets are the tree's own, over this.

use super::{locks, tasks};
use crate::error::Result;
use crate::guest::{Builtin, Guest, Need, Pointer, builtins};

/// The variable that translated assembly keeps.
const MASKED: &str = "__kjit_interrupts_off";
/// What a softirq adds to the preemption count.
const IN_SOFTIRQ: u32 = 1 << 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Soft,
    Hard,
}

/// How many handlers are running, and where the preemption count of the one CPU is.
#[derive(Default)]
struct Handlers {
    running: u32,
    count: Option<Option<Pointer>>,
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn do_softirq() { run_softirqs(c)? }
    fn wakeup_softirqd() { tasks::at(c, 0, Pointer::NULL, run_softirqs) }
    fn irq_work_queue(work: Pointer) -> bool {
        let was_pending = tasks::cancel(c, work);
        tasks::at(c, 0, work, move |guest| {
            let call = || guest.record("struct irq_work", work)?.call("func", &[work]);
            handle(guest, Context::Hard, call).map(drop)
        });
        !was_pending
    }
    fn irq_work_sync(work: Pointer) { tasks::give_turn(c)? }
    // User-mode Linux has signals for interrupts.
    fn block_signals() { allow_signals(c, false)?; }
    fn unblock_signals() { allow_signals(c, true)?; }
    fn um_set_signals(allows: i32) -> i32 { allow_signals(c, allows != 0)? }
    fn um_get_signals() -> i32 { c.load(c.linked("signals_enabled", Need::Object)?)? }
];

pub const STAND_INS: &[Builtin] = builtins![c;
    fn __local_bh_enable_ip(caller: usize, count: u32) {}
];

fn allow_signals(guest: &Guest, allows: bool) -> Result<i32> {
    guest.store(guest.linked(MASKED, Need::Object)?, usize::from(!allows))?;
    guest.update(guest.linked("signals_enabled", Need::Object)?, |_| i32::from(allows))
}

/// The headers read it inline: from a per-CPU variable, or else from the task.
fn preemption_count(guest: &Guest) -> Result<Option<Pointer>> {
    let known = guest.state::<Handlers>().count;
    let of_cpu = known.unwrap_or_else(|| {
        ["__preempt_count", "pcpu_hot"].into_iter().find_map(|name| {
            let offset = guest.types.global(name)?.field("preempt_count").map_or(0, |it| it.offset);
            Some(guest.linked(name, Need::Object).ok()? + offset as usize)
        })
    });
    guest.state::<Handlers>().count = Some(of_cpu);
    let info = guest.record("struct thread_info", tasks::thread_info(guest)?);
    Ok(of_cpu.or(info.and_then(|info| info.member("preempt_count")).ok().map(|count| count.at)))
}

/// Under `PREEMPT_RT` the softirqs' part of that count is apart, in the task.
fn own_softirq_count(guest: &Guest) -> Result<Option<Pointer>> {
    if !locks::is_real_time(guest) {
        return Ok(None);
    }
    let task = guest.record("struct task_struct", tasks::current(guest)?)?;
    Ok(Some(task.member("softirq_disable_cnt")?.at))
}

/// Runs a handler so that `in_hardirq` or `in_serving_softirq` holds, and then the softirqs that it
/// has raised.
pub fn handle<T>(guest: &Guest, context: Context, body: impl FnOnce() -> Result<T>) -> Result<T> {
    let step: u32 = match context {
        Context::Soft => IN_SOFTIRQ,
        Context::Hard if guest.types.macro_text("HARDIRQ_DISABLE_BITS").is_some() => 1 << 24,
        Context::Hard => 1 << 16,
    };
    let own = own_softirq_count(guest)?.filter(|_| context == Context::Soft);
    let count = own.or(preemption_count(guest)?);
    let before = count.map(|at| guest.update(at, |old: u32| old.wrapping_add(step))).transpose()?;
    guest.state::<Handlers>().running += 1;
    let outcome = body();
    guest.state::<Handlers>().running -= 1;
    count.zip(before).map_or(Ok(()), |(at, before)| guest.store(at, before))?;
    let has_softirqs = || guest.types.function("wakeup_softirqd").is_some();
    if outcome.is_ok() && before.is_some_and(|count| count & 0x7fff_ff00 == 0) && has_softirqs() {
        run_softirqs(guest)?;
    }
    outcome
}

/// Turns interrupts and preemption back on, after code that has stopped with them off. Without a
/// tree there is nothing to turn.
pub fn unmask(guest: &Guest) {
    if let Ok(masked) = guest.linked(MASKED, Need::Object) {
        _ = guest.store(masked, 0usize);
    }
    if guest.types.global("signals_enabled").is_some() {
        _ = allow_signals(guest, true);
    }
    for count in [preemption_count, own_softirq_count].iter().flat_map(|it| it(guest).ok()?) {
        // On x86 the top bit is no part of the count.
        _ = guest.update(count, |old: u32| old & 0x8000_0000);
    }
}

fn run_softirqs(guest: &Guest) -> Result<()> {
    let masked = guest.linked(MASKED, Need::Object)?;
    let before = guest.update(masked, |_| 1usize)?;
    // Under `PREEMPT_RT` it is for the caller to count.
    let count = own_softirq_count(guest)?;
    let add =
        |step| count.map(|at| guest.update(at, |old: u32| old.wrapping_add(step))).transpose();
    add(IN_SOFTIRQ)?;
    let outcome = guest.call_linked("__do_softirq", &[]);
    add(IN_SOFTIRQ.wrapping_neg())?;
    if guest.types.global("signals_enabled").is_some() {
        allow_signals(guest, before == 0)?;
    }
    guest.store(masked, before).and(outcome.map(drop))
}

/// Lets the timers that are due interrupt the running code, unless it keeps them out.
pub fn admit(guest: &Guest) -> Result<()> {
    if !tasks::has_due(guest) || guest.state::<Handlers>().running > 0 {
        return Ok(());
    }
    let is_set = |at: Pointer, bits: u32| guest.load::<u32>(at).is_ok_and(|word| word & bits != 0);
    let is_masked = guest.linked(MASKED, Need::Object).is_ok_and(|at| is_set(at, 1))
        || preemption_count(guest)?.is_some_and(|at| is_set(at, 0x7fff_ff00))
        || own_softirq_count(guest)?.is_some_and(|at| is_set(at, !0))
        || locks::keeps_handlers_out(guest);
    if is_masked { Ok(()) } else { tasks::fire_timers(guest) }
}
