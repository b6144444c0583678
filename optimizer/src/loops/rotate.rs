//! Moves a loop's test from its top to its bottom, behind a copy that guards the entry.
//!
//! A trip then takes one branch and not two, and whatever is hoisted to the preheader runs only if
//! the body does.
//!
//! ```text
//! while (test) body;    =>    if (test) do body; while (test);
//! ```

use kjit_midend::analysis::Loop;
use kjit_midend::ir::{Block, CastOp, Function, Op, Terminator, Value};
use kjit_midend::transform::Changed;
use kjit_midend::transform::loop_form::{Form, pass_as_param};
use rustc_hash::FxHashMap;

use crate::TunedContext;

/// The most instructions of a header that are copied, and the same when the code should be small.
const MAX_HEADER: usize = 12;
const MAX_HEADER_FOR_SIZE: usize = 2;

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let Some(form) = Form::establish(function, context) else { return Changed::No };
    let limit = if context.optimizes_for_size() { MAX_HEADER_FOR_SIZE } else { MAX_HEADER };
    let mut changed = form.changed;
    for id in form.outer_first() {
        if let Some(body) = first_of_body(function, &form, id, limit) {
            rotate(function, &form, id, body);
            changed = Changed::Yes;
        }
    }
    changed
}

/// The block that would be the header, if the loop should be rotated.
fn first_of_body(function: &Function, form: &Form, id: Loop, limit: usize) -> Option<Block> {
    let shape = form.shape(id);
    let header = &function[shape.header];
    let Terminator::Branch { edges, .. } = &header.terminator else { return None };
    let body = match edges.each_ref().map(|edge| form.flow.loops().contains(id, edge.target)) {
        [true, false] => edges[0].target,
        [false, true] => edges[1].target,
        _ => return None,
    };
    // An `asm` may define a label.
    let can_copy = header.insts.len() <= limit
        && !header.insts.iter().any(|&i| matches!(function[i].op, Op::Asm(_)));
    let ends_in_jump = matches!(function[shape.latch].terminator, Terminator::Jump(_));
    let is_only_a_jump = body == shape.latch && function[body].insts.is_empty();
    (can_copy
        && ends_in_jump
        && !is_only_a_jump
        && !header.is_fallback
        && form.flow.cfg.predecessors(body).len() == 1)
        .then_some(body)
}

fn rotate(function: &mut Function, form: &Form, id: Loop, body: Block) {
    let shape = form.shape(id);
    let header = shape.header;

    // The body will be entered from two places, so it takes what it uses of the header as
    // parameters.
    let defined: Vec<Value> =
        function[header].params.iter().chain(&function[header].insts).copied().collect();
    let mut used: FxHashMap<Value, bool> = defined.iter().map(|&value| (value, false)).collect();
    for &block in &form.blocks(id)[1..] {
        function.map_uses_in(block, |value| {
            used.entry(value).and_modify(|is_used| *is_used = true);
            value
        });
    }
    // The low half of a widened counter is cut again there, or it would become a second counter.
    let source = |value: Value| {
        let is_cut = function[value].op == Op::Cast(CastOp::Trunc);
        is_cut.then(|| function[value].args[0]).filter(|of| function[header].params.contains(of))
    };
    let (cuts, mut passed): (Vec<Value>, Vec<Value>) =
        defined.into_iter().filter(|value| used[value]).partition(|&value| source(value).is_some());
    passed.extend(cuts.iter().filter_map(|&cut| source(cut)));
    let mut params = FxHashMap::default();
    for value in passed {
        params.entry(value).or_insert_with(|| pass_as_param(function, value, &[header], body));
    }
    super::copy_insts(function, &cuts, body, &mut params);
    function[body].insts.rotate_right(cuts.len());
    for &block in &form.blocks(id)[1..] {
        function.map_uses_in(block, |value| params.get(&value).copied().unwrap_or(value));
    }

    // The guard is the header as the first trip would run it. The header itself is then reached
    // only from the latch, and so has become the bottom of the loop.
    let entering = shape.entry(function).args.clone();
    let mut copies: FxHashMap<Value, Value> =
        function[header].params.iter().copied().zip(entering).collect();
    let insts = function[header].insts.clone();
    super::copy_insts(function, &insts, shape.preheader, &mut copies);
    let mut guard = function[header].terminator.clone();
    guard.map_uses(|value| copies.get(&value).copied().unwrap_or(value));
    function[shape.preheader].terminator = guard;
    function[shape.preheader].terminator_loc = function[header].terminator_loc;
    function[body].source_loop = function[header].source_loop.take();
}
