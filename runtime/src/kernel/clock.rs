//! A virtual clock. A busy delay advances it, takes no real time, and lets nothing else run.

use super::math::signed_quotient;
use crate::guest::{Builtin, Guest, builtins};

pub const MICROSECOND: u64 = 1_000;
pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1_000_000_000;
/// After this many readings with no delay between them, the code is taken to be spinning on the
/// clock.
const PATIENCE: u64 = 100;

#[derive(Default)]
pub struct Clock {
    pub nanoseconds: u64,
    readings_since_delay: u64,
    hz: Option<u64>,
}

impl Clock {
    pub fn advance(&mut self, nanoseconds: u64) {
        self.readings_since_delay = 0;
        self.nanoseconds = self.nanoseconds.wrapping_add(nanoseconds);
    }
}

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn ndelay | __ndelay(count: usize) { delay(c, count, 1) }
    fn udelay | __udelay(count: usize) { delay(c, count, MICROSECOND) }
    fn mdelay(count: usize) { delay(c, count, MILLISECOND) }
    // The headers multiply a constant delay by a factor of their own, which these take out again.
    // x86's is 2^32 for a second, rounded up, and ARM's is 2^31 for a tick.
    fn __const_udelay(scaled: usize) {
        let (factor, unit) = if scaled.is_multiple_of(4295) { (4295, MICROSECOND) } else { (5, 1) };
        delay(c, scaled / factor, unit)
    }
    fn __kjit_const_udelay(scaled: usize) {
        delay(c, scaled.div_ceil(((hz(c) << 31) / 1_000_000) as usize), MICROSECOND)
    }
    fn __msecs_to_jiffies(count: i32) -> usize {
        // A negative time-out is an endless one.
        let endless = (c.word().mask() >> 2) as usize - 1;
        if count < 0 { endless } else { (count as u64 * hz(c)).div_ceil(1000) as usize }
    }
    fn __usecs_to_jiffies(n: u32) -> usize { (u64::from(n) * hz(c)).div_ceil(1_000_000) as usize }
    fn nsecs_to_jiffies(count: u64) -> usize { (count / tick(c)) as usize }
    fn nsecs_to_jiffies64(count: u64) -> u64 { count / tick(c) }
    fn jiffies_to_msecs(n: usize) -> u32 { (n as u128 * 1000).div_ceil(hz(c).into()) as u32 }
    fn jiffies64_to_msecs(ticks: u64) -> u64 { ticks.wrapping_mul(1000).div_ceil(hz(c)) }
    fn jiffies_to_usecs(n: usize) -> u32 { ((n as u64).wrapping_mul(1_000_000) / hz(c)) as u32 }
    fn __ktime_divns(time: i64, by: i64) -> i64 { signed_quotient(time, by)? }
];

/// A loop that only watches the clock must end, so time passes for it, faster and faster.
/// Gives the time, and whether it has passed.
pub fn read(guest: &Guest) -> (u64, bool) {
    let clock = &mut *guest.state::<Clock>();
    let passing = clock.readings_since_delay.saturating_sub(PATIENCE) * MICROSECOND;
    clock.readings_since_delay += 1;
    clock.nanoseconds = clock.nanoseconds.wrapping_add(passing);
    (clock.nanoseconds, passing > 0)
}

fn hz(guest: &Guest) -> u64 {
    let configured = || guest.types.macro_text("CONFIG_HZ")?.parse().ok();
    let sane = || configured().filter(|hz| (1..=SECOND).contains(hz)).unwrap_or(1000);
    *guest.state::<Clock>().hz.get_or_insert_with(sane)
}

pub fn tick(guest: &Guest) -> u64 {
    SECOND / hz(guest)
}

fn delay(guest: &Guest, count: usize, unit: u64) {
    guest.state::<Clock>().advance(unit.saturating_mul(count as u64));
}

pub fn jiffies(guest: &Guest) -> usize {
    let tick = tick(guest);
    (guest.state::<Clock>().nanoseconds / tick) as usize
}

/// When a time-out that starts now ends. `MAX_SCHEDULE_TIMEOUT` and what is greater never do.
pub fn after_ticks(guest: &Guest, ticks: usize) -> Option<u64> {
    let length = tick(guest).saturating_mul(ticks as u64);
    let is_endless = ticks as u128 >= guest.word().mask() >> 1;
    (!is_endless).then(|| guest.state::<Clock>().nanoseconds.saturating_add(length))
}

pub fn ticks_until(guest: &Guest, time: u64) -> usize {
    let left = time.saturating_sub(guest.state::<Clock>().nanoseconds);
    left.div_ceil(tick(guest)) as usize
}
