//! Shares out the registers that a call preserves, busiest web first, and then slots.

use cranelift_entity::EntitySet;
use kjit_midend::ir::{Function, Value};

use super::line::{Line, Stretches};
use super::lives::Web;

/// `rbx` and `r12` to `r15`. No call preserves a floating register.
const PRESERVED_REGISTERS: usize = 5;
/// The first web in a register makes the function save and restore it.
const SAVING_TRAFFIC: f32 = 2.0;
/// A web that fits none of so many slots gets a new one.
const MOST_SLOTS_TRIED: usize = 64;

#[derive(Default)]
pub struct Choice {
    pub preserved: EntitySet<Value>,
    /// The values in each slot. The busiest come first, where their offsets are short.
    pub slots: Vec<Vec<Value>>,
}

pub fn choose(function: &Function, line: &Line, mut webs: Vec<Web>) -> Choice {
    webs.retain(|web| line.has_call_in(&web.live));
    webs.sort_by(|a, b| b.traffic.total_cmp(&a.traffic));
    let mut choice = Choice::default();
    let mut registers: [Stretches; PRESERVED_REGISTERS] = Default::default();
    let mut slots: Vec<Stretches> = Vec::new();
    for Web { values, live, traffic } in webs {
        let suits = |taken: &Stretches| match taken.0.is_empty() {
            _ if function.ty(values[0]).is_float() => false,
            true => traffic > SAVING_TRAFFIC,
            false => !taken.meets(&live),
        };
        if let Some(register) = registers.iter_mut().find(|taken| suits(taken)) {
            register.0.extend(live.0);
            choice.preserved.extend(values);
        } else if let Some(slot) =
            slots.iter().take(MOST_SLOTS_TRIED).position(|taken| !taken.meets(&live))
        {
            slots[slot].0.extend(live.0);
            choice.slots[slot].extend(values);
        } else {
            slots.push(live);
            choice.slots.push(values);
        }
    }
    choice
}
