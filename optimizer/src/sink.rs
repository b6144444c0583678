//! Moves arithmetic down towards its uses, so that the paths that do not need it skip it.
//!
//! Nothing moves into a loop. Within a block, the step of a counter goes last: the old value is
//! then dead by the time that the new one is made, and the two share a register. For that, an exit
//! test on the old value tests the new one.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::{ControlFlow, Shape};
use kjit_midend::ir::{BinaryOp, Block, Builder, Cond, Function, Op, Terminator, Value};
use kjit_midend::transform::edit::remove_unreachable_blocks;
use kjit_midend::transform::{Changed, dead_code};

use crate::TunedContext;

/// A value whose uses are further apart in the dominator tree than this stays where it is.
const LONGEST_CLIMB: usize = 16;

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    if function.layout.len() == 1 {
        return Changed::No;
    }
    let flow = context.flow(function);
    let mut changed = remove_unreachable_blocks(function, &flow.cfg);
    let mut placement = function.placement();
    for &block in flow.cfg.order() {
        changed |= test_after_step(function, &flow, block, &mut placement).is_some().into();
        changed |= repeat_offsets(function, context, block, &placement);
    }
    if changed == Changed::Yes {
        dead_code::run(function, context);
    }
    changed |= sink_across_blocks(function, &flow);
    let mut needed_early = EntitySet::with_capacity(function.values.len());
    // A use in a later block must not pin a value, so those blocks come later here too.
    flow.cfg
        .order()
        .iter()
        .fold(changed, |changed, &block| changed | delay_steps(function, block, &mut needed_early))
}

type Placement = SecondaryMap<Value, PackedOption<Block>>;

/// Turns a latch's `i != end` into `i + step != end + step`, where `i + step` is what goes round.
fn test_after_step(
    function: &mut Function,
    flow: &ControlFlow,
    latch: Block,
    placement: &mut Placement,
) -> Option<()> {
    let Terminator::Branch { condition, ref edges, .. } = function[latch].terminator else {
        return None;
    };
    let Shape::Compare(cond @ (Cond::Eq | Cond::Ne), counter, end) = Shape::of(function, condition)
    else {
        return None;
    };
    let back = edges.iter().find(|edge| flow.dominators().dominates(edge.target, latch))?;
    let next =
        back.args[function[back.target].params.iter().position(|&param| param == counter)?];
    let (_, step) = Shape::of(function, next)
        .operands(BinaryOp::Add)
        .filter(|&(stepped, _)| stepped == counter)?;
    // Adding a constant to both sides keeps an equality, even if they wrap.
    let (step, above) = (function.constant(step)?, flow.dominators().parent(back.target)?);
    if placement[end].expand().is_some_and(|home| !flow.dominators().dominates(home, above)) {
        return None;
    }
    let loc = function[condition].loc;
    let mut builder = Builder::at_end(function, above, loc);
    let end = match builder.function.constant(end) {
        Some(bits) => builder.bits(builder.ty(end), bits.wrapping_add(step)),
        None => builder.binary_const(BinaryOp::Add, end, step),
    };
    placement[end] = function.constant(end).is_none().then_some(above).into();
    let test = Builder::at_end(function, latch, loc).compare(cond, next, end);
    placement[test] = latch.into();
    if let Terminator::Branch { condition, .. } = &mut function[latch].terminator {
        *condition = test;
    }
    Some(())
}

/// An address that is a base plus a small constant costs nothing next to its access, and a register
/// anywhere else.
fn repeat_offsets(
    function: &mut Function,
    context: &TunedContext,
    block: Block,
    placement: &Placement,
) -> Changed {
    let is_remote = |function: &Function, inst: Value| {
        let data = &function[inst];
        let (Op::Load(_) | Op::Store(_), Some(&address)) = (&data.op, data.args.first()) else {
            return false;
        };
        let Some((base, offset)) = Shape::of(function, address).operands(BinaryOp::Add) else {
            return false;
        };
        let is_free = |offset: i128| {
            context.target.tuning.full_addressing
                || (offset.abs() < 256 && function.symbol(base).is_none())
        };
        // x86 would address from the old pointer all the same, so the step that goes round must be
        // free to come later.
        let goes_round = || {
            !context.target.tuning.post_increment
                && function[block]
                    .terminator
                    .edges()
                    .iter()
                    .take(2)
                    .any(|edge| edge.args.contains(&address))
        };
        placement[address].expand().is_some_and(|home| home != block || goes_round())
            && function.signed_constant(offset).is_some_and(is_free)
    };
    if !function[block].insts.iter().any(|&inst| is_remote(function, inst)) {
        return Changed::No;
    }
    for inst in std::mem::take(&mut function[block].insts) {
        if is_remote(function, inst) {
            let copy = function.values.push(function[function[inst].args[0]].clone());
            function[inst].args[0] = copy;
            function[block].insts.push(copy);
        }
        function[block].insts.push(inst);
    }
    Changed::Yes
}

fn sink_across_blocks(function: &mut Function, flow: &ControlFlow) -> Changed {
    // For each value, a block that dominates all of its uses so far.
    let mut latest = Placement::with_capacity(function.values.len());
    let note_use = |latest: &mut PackedOption<Block>, user: Block| {
        let mut above =
            flow.dominators().ancestors(latest.expand().unwrap_or(user)).take(LONGEST_CLIMB);
        *latest = above
            .find(|&block| flow.dominators().dominates(block, user))
            .unwrap_or(flow.cfg.order()[0])
            .into();
    };
    let mut arrivals: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    for &block in flow.cfg.order().iter().rev() {
        function[block].terminator.uses().for_each(|used| note_use(&mut latest[used], block));
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.reverse();
        insts.retain(|&inst| {
            let target = latest[inst].expand().filter(|_| function.can_speculate(inst));
            let home = target.and_then(|target| destination(flow, block, target)).unwrap_or(block);
            let operands =
                function[inst].args.iter().filter(|&&arg| !function[arg].op.is_unplaced());
            operands.for_each(|&arg| note_use(&mut latest[arg], home));
            if home != block {
                arrivals[home].push(inst);
            }
            home == block
        });
        insts.reverse();
        function[block].insts = insts;
    }
    let mut changed = Changed::No;
    for (block, insts) in arrivals.iter().filter(|(_, insts)| !insts.is_empty()) {
        function[block].insts.splice(..0, insts.iter().rev().copied());
        changed = Changed::Yes;
    }
    changed
}

/// The lowest block from `target` up that lies below `home`, and in no loop that `home` is not in.
fn destination(flow: &ControlFlow, home: Block, target: Block) -> Option<Block> {
    let (dominators, loops) = (flow.dominators(), flow.loops());
    let mut below = dominators
        .ancestors(target)
        .take_while(|&block| dominators.dominates(home, block))
        .take(LONGEST_CLIMB);
    below.find(|&block| {
        block == home || loops.innermost(block).is_none_or(|id| loops.contains(id, home))
    })
}

fn delay_steps(
    function: &mut Function,
    block: Block,
    needed_early: &mut EntitySet<Value>,
) -> Changed {
    let is_step = |inst: Value| {
        let data = &function[inst];
        match data.op {
            Op::Binary(BinaryOp::Add) => function.constant(data.args[1]).is_some(),
            Op::Compare(_) => function[block].terminator.operand() == Some(inst),
            _ => false,
        }
    };
    for &inst in function[block].insts.iter().rev() {
        if needed_early.contains(inst) || !is_step(inst) {
            needed_early.insert(inst);
            needed_early.extend(function[inst].args.iter().copied());
        }
    }
    let rank = |&inst: &Value| {
        (!needed_early.contains(inst)).then(|| function[block].terminator.operand() == Some(inst))
    };
    if function[block].insts.is_sorted_by_key(rank) {
        return Changed::No;
    }
    let mut insts = function[block].insts.clone();
    insts.sort_by_key(rank);
    function[block].insts = insts;
    Changed::Yes
}
