//! The ways in which code reads the clock. Code that spins on it is interrupted by its timers.

use super::clock::{self, SECOND, tick};
use super::interrupts;
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn ktime_get | ktime_get_raw | ktime_get_mono_fast_ns | ktime_get_raw_fast_ns
        | ktime_get_boot_fast_ns | sched_clock | local_clock
        | __kjit_nanoseconds() -> u64 { now(c)? }
    fn ktime_get_with_offset | ktime_get_coarse_with_offset(offset: u32) -> u64 { now(c)? }
    fn ktime_mono_to_any(time: u64, offset: u32) -> u64 { time }
    fn ktime_get_seconds | ktime_get_real_seconds() -> u64 { now(c)? / SECOND }
    fn ktime_get_ts64 | ktime_get_real_ts64 | ktime_get_raw_ts64 | ktime_get_coarse_ts64
        | ktime_get_coarse_real_ts64 | ktime_get_coarse_real_ts64_mg
        | ktime_get_real_ts64_mg(to: Pointer) {
        let (time, now) = (c.record("struct timespec64", to)?, now(c)?);
        time.set("tv_sec", now / SECOND).and(time.set("tv_nsec", now % SECOND))?
    }
    fn __kjit_jiffies | get_jiffies_64() -> u64 { now(c)? / tick(c) }
];

fn now(guest: &Guest) -> Result<u64> {
    let (time, is_spinning) = clock::read(guest);
    if is_spinning { interrupts::admit(guest).map(|()| time) } else { Ok(time) }
}
