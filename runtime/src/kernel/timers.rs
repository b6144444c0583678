//! Timers and high-resolution timers, as events on the virtual clock. A handler runs to its end
//! before anything else does, so deleting one never has to wait.

use super::clock::{self, Clock};
use super::interrupts::{Context, handle};
use super::tasks;
use crate::error::{Result, abort};
use crate::guest::{Builtin, Guest, Need, Pointer, Record, builtins};

/// `HRTIMER_MODE_REL`.
const RELATIVE: u32 = 1;

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn init_timer_key | timer_init_key(
        at: Pointer, function: Pointer, flags: u32, name: Pointer, key: Pointer
    ) {
        let timer = timer(c, at)?;
        mark(&timer, false).and(timer.set("function", function)).and(timer.set("flags", flags))?
    }
    fn mod_timer(at: Pointer, expires: usize) -> i32 { start(&timer(c, at)?, expires)?.into() }
    fn mod_timer_pending(at: Pointer, expires: usize) -> i32 {
        let timer = timer(c, at)?;
        (is_pending(&timer)? && start(&timer, expires)?).into()
    }
    fn timer_reduce(at: Pointer, expires: usize) -> i32 {
        let timer = timer(c, at)?;
        let later_by = c.word().signed(timer.get("expires")?.wrapping_sub(expires as u64).into());
        ((is_pending(&timer)? && later_by <= 0) || start(&timer, expires)?).into()
    }
    fn add_timer | add_timer_local | add_timer_global(at: Pointer) { add(&timer(c, at)?)? }
    fn add_timer_on(at: Pointer, cpu: i32) { add(&timer(c, at)?)? }
    fn timer_delete | timer_delete_sync | timer_delete_sync_try | try_to_del_timer_sync | del_timer
        | del_timer_sync(at: Pointer) -> i32 { stop(&timer(c, at)?)?.into() }
    fn timer_shutdown | timer_shutdown_sync(at: Pointer) -> i32 {
        let timer = timer(c, at)?;
        timer.set("function", Pointer::NULL).and(stop(&timer))?.into()
    }
    // Rounding only saves power.
    fn round_jiffies | round_jiffies_relative | round_jiffies_up
        | round_jiffies_up_relative(ticks: usize) -> usize { ticks }

    fn hrtimer_init(at: Pointer, clock: i32, mode: u32) { set_up(c, at, Pointer::NULL)? }
    fn hrtimer_setup | hrtimer_setup_on_stack(at: Pointer, function: Pointer, id: i32, mode: u32) {
        set_up(c, at, function)?
    }
    fn hrtimer_start_range_ns(at: Pointer, time: i64, slack: u64, mode: u32) {
        let (timer, now) = (hrtimer(c, at)?, c.state::<Clock>().nanoseconds as i64);
        set_expiry(&timer, if mode & RELATIVE == 0 { time } else { time.saturating_add(now) })?;
        enqueue(&timer)?
    }
    fn hrtimer_cancel | hrtimer_try_to_cancel(at: Pointer) -> i32 {
        set_queued(&hrtimer(c, at)?, false).map(|()| tasks::cancel(c, at))?.into()
    }
    fn hrtimer_active(at: Pointer) -> bool {
        hrtimer(c, at).and_then(|it| it.get(state(&it)))? != 0
    }
    fn hrtimer_cb_get_time(at: Pointer) -> u64 { c.state::<Clock>().nanoseconds }
    fn __hrtimer_get_remaining(at: Pointer, adjust: bool) -> u64 {
        hrtimer(c, at)?.get("_softexpires")?.wrapping_sub(c.state::<Clock>().nanoseconds)
    }
    // Gives how many intervals it takes to get past `now`.
    fn hrtimer_forward(at: Pointer, now: i64, interval: i64) -> i64 {
        let (timer, interval) = (hrtimer(c, at)?, interval.max(1));
        let expiry = timer.get("_softexpires")? as i64;
        let overruns = if now < expiry { 0 } else { now.saturating_sub(expiry) / interval + 1 };
        set_expiry(&timer, expiry.saturating_add(overruns.saturating_mul(interval)))?;
        overruns
    }
];

fn timer<'a>(guest: &Guest<'a>, at: Pointer) -> Result<Record<'a>> {
    guest.record("struct timer_list", at)
}

/// `timer_pending` looks inline at whether the timer is on a list.
fn mark(timer: &Record, is_pending: bool) -> Result<()> {
    timer.member("entry")?.set("pprev", if is_pending { timer.at } else { Pointer::NULL })
}

fn is_pending(timer: &Record) -> Result<bool> {
    Ok(timer.member("entry")?.get("pprev")? != 0)
}

fn add(timer: &Record) -> Result<()> {
    if is_pending(timer)? {
        return abort("a timer was added while it was pending");
    }
    start(timer, timer.get("expires")? as usize).map(drop)
}

/// Says whether it was pending.
pub fn stop(timer: &Record) -> Result<bool> {
    mark(timer, false).map(|()| tasks::cancel(&timer.guest, timer.at))
}

/// Says whether it was pending. One that has been shut down has no function, and stays off.
pub fn start(timer: &Record, expires: usize) -> Result<bool> {
    let (guest, at, was_pending) = (&timer.guest, timer.at, stop(timer)?);
    if timer.get("function")? != 0 {
        timer.set("expires", expires).and(mark(timer, true))?;
        // A time that has passed is served at the next tick.
        let ticks = guest.word().signed(expires.wrapping_sub(clock::jiffies(guest)) as u128).max(1);
        let time = clock::after_ticks(guest, ticks as usize).unwrap_or(u64::MAX);
        tasks::at(guest, time, at, move |guest| {
            let timer = self::timer(guest, at)?;
            mark(&timer, false)?;
            handle(guest, Context::Soft, || timer.call("function", &[at])).map(drop)
        });
    }
    Ok(was_pending)
}

fn hrtimer<'a>(guest: &Guest<'a>, at: Pointer) -> Result<Record<'a>> {
    guest.record("struct hrtimer", at)
}

/// The member that says whether it is queued.
fn state(timer: &Record) -> &'static str {
    if timer.has("state") { "state" } else { "is_queued" }
}

fn set_queued(timer: &Record, is_queued: bool) -> Result<()> {
    timer.set(state(timer), is_queued)
}

fn set_expiry(timer: &Record, time: i64) -> Result<()> {
    timer.set("_softexpires", time).and(timer.member("node")?.set("expires", time))
}

/// Every clock is the virtual one. Older headers read it through the timer's base.
fn set_up(guest: &Guest, at: Pointer, function: Pointer) -> Result<()> {
    let (timer, base) = (hrtimer(guest, at)?, guest.new_record("struct hrtimer_clock_base")?);
    if base.has("get_time") {
        base.set("get_time", guest.linked("ktime_get", Need::Code)?)?;
    }
    guest.fill(at, 0, timer.size())?;
    timer.set("base", base.at).and(timer.set("function", function))
}

fn enqueue(timer: &Record) -> Result<()> {
    let (guest, at) = (&timer.guest, timer.at);
    // Never at once, so that a handler which restarts itself lets time pass.
    let soonest = guest.state::<Clock>().nanoseconds as i64 + 1;
    let time = soonest.max(timer.get("_softexpires")? as i64) as u64;
    tasks::cancel(guest, at);
    tasks::at(guest, time, at, move |guest| {
        let timer = hrtimer(guest, at)?;
        set_queued(&timer, false)?;
        let restarts = handle(guest, Context::Hard, || timer.call("function", &[at]))? != 0;
        if restarts { enqueue(&timer) } else { Ok(()) }
    });
    set_queued(timer, true)
}
