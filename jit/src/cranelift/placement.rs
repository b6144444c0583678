//! Steers where Cranelift puts blocks and constants, which it does not work out for itself.
//!
//! It lays blocks out in reverse postorder, with a branch's second target next and cold blocks
//! last.

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::{ControlFlow, Loop};
use kjit_midend::ir::{Block, Function, Op, Terminator, Type, Value, VectorOp};

/// More addresses or vectors than these would take registers that a loop's values need.
const MOST_ADDRESSES: usize = 3;
const MOST_VECTORS: usize = 9;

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

/// For each block above an innermost loop without calls, the addresses and the constant vectors
/// that the loop keeps in registers.
pub type LoopConstants = SecondaryMap<Block, Vec<(Loop, Value)>>;

pub fn loop_constants(function: &Function, flow: &ControlFlow) -> LoopConstants {
    let mut constants = LoopConstants::new();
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
        let operands = insts().flat_map(|inst| match inst.op {
            // The pattern is part of the instruction.
            Op::Vector(_, VectorOp::Shuffle) => &inst.args[..2],
            _ => &inst.args[..],
        });
        let (mut addresses, mut vectors) = (Vec::new(), Vec::new());
        for &operand in operands {
            let (chosen, most) = match (&function[operand].op, function.ty(operand)) {
                (Op::SymbolAddr(_), _) => (&mut addresses, MOST_ADDRESSES),
                (Op::Const { .. }, Type::V128) => (&mut vectors, MOST_VECTORS),
                _ => continue,
            };
            if chosen.len() < most && !chosen.contains(&(id, operand)) {
                chosen.push((id, operand));
            }
        }
        constants[above].extend(addresses.into_iter().chain(vectors));
    }
    constants
}
