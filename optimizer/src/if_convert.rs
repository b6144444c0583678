//! Replaces a branch round a few cheap instructions with selections, which cannot be mispredicted.
//!
//! ```text
//! if (a < b) m = a + 1; else m = b;    =>    m = a < b ? a + 1 : b;
//! ```

use cranelift_entity::SecondaryMap;
use kjit_midend::analysis::Shape;
use kjit_midend::ir::{
    BinaryOp, Block, Builder, CastOp, Cond, Edge, Function, Op, Terminator, Value,
};
use kjit_midend::transform::Changed;

use crate::TunedContext;

/// The most that both arms and the selections may cost together, in simple instructions.
const BUDGET: u32 = 7;
const SELECT_COST: u32 = 2;

pub fn run(function: &mut Function, context: &TunedContext) -> Changed {
    let flow = context.flow(function);
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::with_capacity(function.blocks.len());
    function
        .layout
        .iter()
        .flat_map(|&block| function[block].terminator.successors())
        .for_each(|to| entries[to] += 1);
    let mut changed = false;
    // Inner branches first: each that goes can make the one around it a candidate.
    for &block in flow.cfg.order().iter().rev() {
        changed |= convert(function, block, &mut entries)
            .or_else(|| join_tests(function, block, &mut entries))
            .is_some();
    }
    if changed {
        let entry = function.entry();
        function.layout.retain(|&block| block == entry || entries[block] > 0);
    }
    changed.into()
}

/// The block that only this edge enters, if all that it does can be done whether or not the edge is
/// taken.
fn private_arm(
    function: &Function,
    edge: &Edge,
    entries: &SecondaryMap<Block, u32>,
) -> Option<(Block, u32)> {
    let arm = &function[edge.target];
    if entries[edge.target] != 1 || !arm.params.is_empty() || arm.insts.len() > 2 * BUDGET as usize
    {
        return None;
    }
    Some((edge.target, arm.insts.iter().map(|&inst| cost(function, inst)).sum::<Option<u32>>()?))
}

fn cost(function: &Function, inst: Value) -> Option<u32> {
    let each = match function[inst].op {
        Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => 0,
        Op::Binary(op) if op.is_division() || op.is_float() => return None,
        Op::Binary(BinaryOp::Mul | BinaryOp::UMulHigh | BinaryOp::SMulHigh) => 3,
        Op::Binary(_) | Op::Compare(_) => 1,
        Op::Select => SELECT_COST,
        _ => return None,
    };
    Some(each * words(function, inst))
}

fn words(function: &Function, value: Value) -> u32 {
    function.ty(value).bytes().div_ceil(function.word.bytes())
}

fn hoist(function: &mut Function, arm: Block, into: Block, entries: &mut SecondaryMap<Block, u32>) {
    let insts = std::mem::take(&mut function[arm].insts);
    function[into].insts.extend(insts);
    entries[arm] = 0;
}

/// A diamond or a triangle. A branch that the source expects to go one way is predicted well, and
/// stays.
fn convert(
    function: &mut Function,
    block: Block,
    entries: &mut SecondaryMap<Block, u32>,
) -> Option<()> {
    let Terminator::Branch { condition, ref edges, expected: None } = function[block].terminator
    else {
        return None;
    };
    let [(true_arm, if_true), (false_arm, if_false)] = edges.each_ref().map(|edge| {
        match (private_arm(function, edge, entries), &function[edge.target].terminator) {
            (Some(arm), Terminator::Jump(next)) => (Some(arm), next),
            _ => (None, edge),
        }
    });
    if if_true.target != if_false.target {
        return None;
    }
    let differing =
        || if_true.args.iter().zip(&if_false.args).filter(|(a, b)| a != b).map(|(&arg, _)| arg);
    let arms = [true_arm, false_arm].into_iter().flatten();
    let total = arms
        .clone()
        .map(|(_, cost)| cost)
        .chain(differing().map(|arg| SELECT_COST * words(function, arg)));
    if total.sum::<u32>() > BUDGET || differing().any(|arg| !function.ty(arg).is_int()) {
        return None;
    }
    let (mut edge, others) = (if_true.clone(), if_false.args.clone());
    arms.for_each(|(arm, _)| hoist(function, arm, block, entries));
    let mut builder = Builder::at_end(function, block, function[block].terminator_loc);
    for (arg, other) in edge.args.iter_mut().zip(others).filter(|(arg, other)| **arg != *other) {
        *arg = builder.select(condition, *arg, other);
    }
    entries[edge.target] -= 1;
    function[block].terminator = Terminator::Jump(edge);
    Some(())
}

/// `x >= 10 && x < 20`, and its like with `||`, becomes one branch, whose condition `idioms` makes
/// one comparison.
fn join_tests(
    function: &mut Function,
    block: Block,
    entries: &mut SecondaryMap<Block, u32>,
) -> Option<()> {
    let Terminator::Branch { condition: first, ref edges, .. } = function[block].terminator else {
        return None;
    };
    let tested = |condition: Value| match Shape::of(function, condition) {
        Shape::Compare(cond, value, limit) if !matches!(cond, Cond::Eq | Cond::Ne) => {
            function.constant(limit).map(|_| value)
        }
        _ => None,
    };
    let (side, arm, second, shared) = (0..2).find_map(|side| {
        let (arm, 0..=1) = private_arm(function, &edges[side], entries)? else { return None };
        let Terminator::Branch { condition, edges: ref next, .. } = function[arm].terminator else {
            return None;
        };
        let shared = next.iter().position(|edge| *edge == edges[1 - side])?;
        (tested(condition)? == tested(first)?).then_some((side, arm, condition, shared))
    })?;
    let mut edges: [Edge; 2] = function[arm].terminator.edges().to_vec().try_into().ok()?;
    edges.swap(1, shared);
    hoist(function, arm, block, entries);
    let mut builder = Builder::at_end(function, block, function[block].terminator_loc);
    let enters = if side == 0 { first } else { builder.not(first) };
    let passes = if shared == 1 { second } else { builder.not(second) };
    let condition = builder.binary(BinaryOp::And, enters, passes);
    entries[edges[1].target] -= 1;
    function[block].terminator = Terminator::Branch { condition, edges, expected: None };
    Some(())
}
