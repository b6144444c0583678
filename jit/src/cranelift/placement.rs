//! Steers where Cranelift puts blocks and addresses, which it does not work out for itself.
//!
//! It lays blocks out in reverse postorder, with a branch's second target next and cold blocks
//! last.

use cranelift_entity::{EntitySet, SecondaryMap};
use kjit_midend::analysis::{ControlFlow, Loop};
use kjit_midend::ir::{Block, Function, Op, Symbol, Terminator};
use smallvec::SmallVec;

/// More addresses than this would take registers that a loop's values need.
const MOST_ADDRESSES: usize = 3;

/// The blocks that trap, and those that are entered only unexpectedly or from such a block.
pub fn cold_blocks(function: &Function, flow: &ControlFlow) -> EntitySet<Block> {
    let (mut warm, mut cold) = (EntitySet::new(), EntitySet::new());
    warm.insert(function.entry());
    for &block in flow.cfg.order() {
        let terminator = &function[block].terminator;
        match terminator {
            _ if !warm.contains(block) => _ = cold.insert(block),
            Terminator::Trap(_) if block != function.entry() => _ = cold.insert(block),
            Terminator::Branch { edges, expected: Some(expected), .. } => {
                warm.insert(edges[usize::from(!expected)].target);
            }
            _ => warm.extend(terminator.successors()),
        }
    }
    cold
}

/// The index of the edge that a branch probably takes: the expected one, or the one that stays in
/// or enters a loop.
pub fn likely_edge(function: &Function, flow: &ControlFlow, block: Block) -> Option<usize> {
    let Terminator::Branch { edges, expected, .. } = &function[block].terminator else {
        return None;
    };
    let loops = flow.loops();
    let depth = |index: usize| {
        let target = edges[index].target;
        let preheaded = match &function[target].terminator {
            Terminator::Jump(edge) if flow.cfg.predecessors(target).len() == 1 => {
                loops.depth(edge.target)
            }
            _ => 0,
        };
        (
            loops.innermost(block).is_some_and(|id| loops.contains(id, target)),
            loops.depth(target).max(preheaded),
        )
    };
    let by_depth = || (depth(0) != depth(1)).then(|| depth(0) > depth(1));
    expected.or_else(by_depth).map(|holds| usize::from(!holds))
}

/// For each block above an innermost loop without calls, the objects whose addresses the loop keeps
/// in registers.
pub type LoopAddresses = SecondaryMap<Block, SmallVec<[(Loop, Symbol); MOST_ADDRESSES]>>;

pub fn loop_addresses(function: &Function, flow: &ControlFlow) -> LoopAddresses {
    let mut addresses = LoopAddresses::new();
    let loops = flow.loops();
    for id in loops.inner_first().filter(|&id| loops[id].children.is_empty()) {
        let insts = || {
            loops[id]
                .blocks
                .iter()
                .flat_map(|&block| &function[block].insts)
                .map(|&inst| &function[inst])
        };
        let Some(above) = flow.dominators().parent(loops[id].header) else { continue };
        if insts().any(|inst| matches!(inst.op, Op::Call(_))) {
            continue;
        }
        let mut chosen = SmallVec::<[_; MOST_ADDRESSES]>::new();
        for symbol in insts().flat_map(|inst| &inst.args).filter_map(|&arg| function.symbol(arg)) {
            if chosen.len() < MOST_ADDRESSES && !chosen.contains(&(id, symbol)) {
                chosen.push((id, symbol));
            }
        }
        addresses[above].extend(chosen);
    }
    addresses
}
