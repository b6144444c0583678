//! Decides which values stay in registers across calls, and moves the others to the frame.
//!
//! regalloc2 would do this itself, but it knows nothing of how often a block runs. It also gives up
//! on a value at its third split, and from then on reloads it before every use and on many edges.
//! Here the busiest values get the registers that a call preserves. Each of the others is stored
//! once, and loaded once between two calls.

mod choose;
mod line;
mod lives;
mod rewrite;

use std::borrow::Cow;

use cranelift_entity::EntitySet;
use kjit_midend::analysis::ControlFlow;
use kjit_midend::ir::{Function, Module, Value};

use crate::cold::frequencies;
use line::{Line, is_call};

pub struct Spilled<'a> {
    pub function: Cow<'a, Function>,
    pub flow: ControlFlow,
    /// The values that are meant for the registers that a call preserves.
    pub preserved: EntitySet<Value>,
}

pub fn spill<'a>(module: &Module, function: &'a Function) -> Spilled<'a> {
    let (mut function, mut flow) = (Cow::Borrowed(function), ControlFlow::new(function));
    if !function.insts().any(|inst| is_call(&function, inst)) {
        return Spilled { function, flow, preserved: EntitySet::new() };
    }
    let (line, frequency) = (Line::new(&function, &flow), frequencies(module, &function, &flow));
    let webs = lives::webs(&function, &flow, &line, &frequency);
    let choice = choose::choose(&function, &line, webs);
    if !choice.slots.is_empty() {
        rewrite::rewrite(function.to_mut(), &flow, &line, &frequency, &choice.slots);
        if !flow.describes(&function) {
            flow = ControlFlow::new(&function);
        }
    }
    Spilled { function, flow, preserved: choice.preserved }
}
