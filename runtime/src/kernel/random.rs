//! Random numbers that are the same on every run.

use crate::guest::{Builtin, Guest, Pointer, builtins};

/// How many have been drawn.
#[derive(Default)]
struct Draws(u64);

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn get_random_u8() -> u8 { draw(c) as u8 }
    fn get_random_u16() -> u16 { draw(c) as u16 }
    fn get_random_u32() -> u32 { draw(c) as u32 }
    fn get_random_u64() -> u64 { draw(c) }
    // A bound of zero stands for 2^32.
    fn __get_random_u32_below(end: u32) -> u32 {
        (draw(c) % (u64::from(end.wrapping_sub(1)) + 1)) as u32
    }
    fn get_random_bytes(to: Pointer, length: usize) {
        for done in (0..length).step_by(8) {
            c.write(to + done, &draw(c).to_le_bytes()[..(length - done).min(8)])?;
        }
    }
    fn add_device_randomness(bytes: Pointer, length: usize) {}
    fn add_input_randomness(kind: u32, code: u32, value: u32) {}
    fn rng_is_initialized() -> bool { true }
    fn wait_for_random_bytes() -> i32 { 0 }
    fn execute_with_initialized_rng(notifier: Pointer) -> i32 {
        let arguments = [notifier, Pointer::NULL, Pointer::NULL];
        c.record("struct notifier_block", notifier)?.call("notifier_call", &arguments).map(|_| 0)?
    }
];

/// The count seeds a fresh generator.
fn draw(guest: &Guest) -> u64 {
    let mut draws = guest.state::<Draws>();
    draws.0 += 1;
    fastrand::Rng::with_seed(draws.0 - 1).u64(..)
}
