//! Moves arithmetic down towards its uses, so that the paths that do not need it skip it.
//!
//! Nothing moves into a loop. Within a block, the step of a counter goes last: the old value is then dead by the time
//! that the new one is made, and the two share a register.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use super::edit::remove_unreachable_blocks;
use super::{Changed, PassContext};
use crate::analysis::ControlFlow;
use crate::ir::{BinaryOp, Block, Function, Op, Value};

/// A value whose uses are further apart in the dominator tree than this stays where it is.
const LONGEST_CLIMB: usize = 16;

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    if function.layout.len() == 1 {
        return Changed::No;
    }
    let flow = context.flow(function);
    let changed = remove_unreachable_blocks(function, &flow.cfg) | sink_across_blocks(function, &flow);
    let mut needed_early = EntitySet::with_capacity(function.values.len());
    // A use in a later block must not pin a value, so those blocks come later here too.
    flow.cfg.order().iter().fold(changed, |changed, &block| changed | delay_steps(function, block, &mut needed_early))
}

fn sink_across_blocks(function: &mut Function, flow: &ControlFlow) -> Changed {
    // For each value, a block that dominates all of its uses so far.
    let mut latest: SecondaryMap<Value, PackedOption<Block>> = SecondaryMap::with_capacity(function.values.len());
    let note_use = |latest: &mut PackedOption<Block>, user: Block| {
        let mut above = flow.dominators().ancestors(latest.expand().unwrap_or(user)).take(LONGEST_CLIMB);
        *latest = above.find(|&block| flow.dominators().dominates(block, user)).unwrap_or(flow.cfg.order()[0]).into();
    };
    let mut arrivals: SecondaryMap<Block, Vec<Value>> = SecondaryMap::new();
    for &block in flow.cfg.order().iter().rev() {
        function[block].terminator.uses().for_each(|used| note_use(&mut latest[used], block));
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.reverse();
        insts.retain(|&inst| {
            let target = latest[inst].expand().filter(|_| function.can_speculate(inst));
            let home = target.and_then(|target| destination(flow, block, target)).unwrap_or(block);
            let operands = function[inst].args.iter().filter(|&&arg| !function[arg].op.is_floating());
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
    let mut below = dominators.ancestors(target).take_while(|&block| dominators.dominates(home, block)).take(LONGEST_CLIMB);
    below.find(|&block| block == home || loops.innermost(block).is_none_or(|id| loops.contains(id, home)))
}

fn delay_steps(function: &mut Function, block: Block, needed_early: &mut EntitySet<Value>) -> Changed {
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
    let rank = |&inst: &Value| (!needed_early.contains(inst)).then(|| function[block].terminator.operand() == Some(inst));
    if function[block].insts.is_sorted_by_key(rank) {
        return Changed::No;
    }
    let mut insts = function[block].insts.clone();
    insts.sort_by_key(rank);
    function[block].insts = insts;
    Changed::Yes
}
