//! A virtual clock. Delays advance it and take no real time.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use kjit_kernel_policy::primitives::Hook;
use kjit_midend::ir::Type;

use crate::runtime::{Args, Builtin, Outcome};

const MICROSECOND: u64 = 1_000;
const MILLISECOND: u64 = 1_000_000;
const SECOND: u64 = 1_000_000_000;
/// After this many readings with no delay between them, the code is taken to be spinning on the
/// clock.
const PATIENCE: u64 = 100;

#[derive(Default)]
pub struct Clock {
    nanoseconds: AtomicU64,
    readings_since_delay: AtomicU64,
    hz: std::sync::OnceLock<u64>,
}

impl Clock {
    pub fn elapsed(&self) -> u64 {
        self.nanoseconds.load(Relaxed)
    }

    pub fn advance(&self, nanoseconds: u64) {
        self.readings_since_delay.store(0, Relaxed);
        self.nanoseconds.fetch_add(nanoseconds, Relaxed);
    }

    /// A loop that only watches the clock must end, so time passes for it, faster and faster.
    fn read(&self) -> u64 {
        let passing =
            self.readings_since_delay.fetch_add(1, Relaxed).saturating_sub(PATIENCE) * MICROSECOND;
        self.nanoseconds.fetch_add(passing, Relaxed).wrapping_add(passing)
    }
}

pub const FUNCTIONS: &[Builtin] = &[
    ("ndelay __ndelay", "", |a| delay(a, a.word(0), 1)),
    ("udelay __udelay __kjit_udelay usleep_range usleep_range_state", "", |a| {
        delay(a, a.word(0), MICROSECOND)
    }),
    ("mdelay msleep msleep_interruptible", "", |a| delay(a, a.word(0), MILLISECOND)),
    ("__const_udelay __kjit_const_udelay", "", scaled_delay),
    (
        "schedule_timeout schedule_timeout_interruptible schedule_timeout_uninterruptible schedule_timeout_killable",
        "",
        |a| wait_ticks(a, a.word(0)),
    ),
    (
        "ktime_get ktime_get_with_offset ktime_get_raw ktime_get_mono_fast_ns sched_clock local_clock",
        "",
        |a| Ok(now(a)),
    ),
    ("ktime_get_seconds ktime_get_real_seconds", "", |a| Ok(now(a) / SECOND)),
    ("ktime_get_ts64 ktime_get_real_ts64", "", |a| {
        let (time, now) = (a.record("struct timespec64", a.word(0))?, now(a));
        time.set("tv_sec", now / SECOND).and(time.set("tv_nsec", now % SECOND)).map(|()| 0)
    }),
    (Hook::Jiffies.name(), "", jiffies),
    ("get_jiffies_64", "", jiffies),
    ("__msecs_to_jiffies", "", |a| {
        // A negative time-out is an endless one.
        let endless = (a.runtime.word().mask() >> 2) as u64 - 1;
        Ok(if a.int(0) < 0 { endless } else { (a.word(0) * hz(a)).div_ceil(1000) })
    }),
    ("__usecs_to_jiffies", "", |a| Ok((a.word(0) * hz(a)).div_ceil(1_000_000))),
    ("nsecs_to_jiffies nsecs_to_jiffies64", "", |a| Ok(a.word(0) / tick(a))),
    ("jiffies_to_msecs jiffies64_to_msecs", "", |a| {
        Ok(a.word(0).wrapping_mul(1000).div_ceil(hz(a)))
    }),
    ("jiffies_to_usecs", "", |a| Ok(a.word(0).wrapping_mul(1_000_000) / hz(a))),
    ("__ktime_divns", "", |a| {
        super::math::signed_quotient(a.word(0), Type::I64.signed(a.word(1).into()) as i64)
    }),
];

fn now(args: &Args) -> u64 {
    args.runtime.kernel.clock.read()
}

fn hz(args: &Args) -> u64 {
    let configured = || {
        args.runtime
            .types
            .macro_text("CONFIG_HZ")?
            .parse()
            .ok()
            .filter(|hz| (1..=SECOND).contains(hz))
    };
    *args.runtime.kernel.clock.hz.get_or_init(|| configured().unwrap_or(1000))
}

fn tick(args: &Args) -> u64 {
    SECOND / hz(args)
}

fn jiffies(args: &Args) -> Outcome {
    Ok(now(args) / tick(args))
}

fn delay(args: &Args, count: u64, unit: u64) -> Outcome {
    args.runtime.kernel.clock.advance(count.saturating_mul(unit));
    Ok(0)
}

pub fn wait_ticks(args: &Args, ticks: u64) -> Outcome {
    delay(args, ticks, tick(args))
}

/// The headers multiply a constant delay by a factor of their own, which this takes out again.
fn scaled_delay(args: &Args) -> Outcome {
    let (scaled, hz) = (args.word(0), hz(args));
    const X86_MICROSECOND: u64 = 4295;
    const X86_NANOSECOND: u64 = 5;
    if args.runtime.target.description().kernel.delay_scales_by_hz {
        delay(args, scaled.div_ceil((hz << 31) / 1_000_000), MICROSECOND)
    } else if scaled.is_multiple_of(X86_MICROSECOND) {
        delay(args, scaled / X86_MICROSECOND, MICROSECOND)
    } else {
        delay(args, scaled / X86_NANOSECOND, 1)
    }
}
