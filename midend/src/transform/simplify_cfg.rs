//! Removes unreachable and empty blocks and parameters with one value, and joins blocks that follow
//! each other.
//!
//! The header of a cycle is never removed, so loops keep their marks and their nesting, and an
//! endless one stays.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::edit::{remove_unreachable_blocks, retain_params};
use super::{Changed, PassContext};
use crate::analysis::{ControlFlow, Incoming, use_counts};
use crate::ir::{Block, Builder, Edge, Function, Op, Replacements, Terminator, Trap, Type, Value};

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    if function.layout.len() == 1 {
        return Changed::No;
    }
    let flow = context.flow(function);
    let changed = remove_unreachable_blocks(function, &flow.cfg)
        | remove_trivial_params(function, &flow)
        | skip_empty_blocks(function, &flow);
    changed | join_chains(function, &flow)
}

/// A parameter that receives only one value, or itself, is that value. Two that receive the same
/// values are one.
fn remove_trivial_params(function: &mut Function, flow: &ControlFlow) -> Changed {
    const MOST_SWEEPS: usize = 4;
    let incoming = Incoming::new(function);
    let mut replacements = Replacements::default();
    for _ in 0..MOST_SWEEPS {
        let mut found = false;
        for &param in flow.cfg.order()[1..].iter().flat_map(|&block| &function[block].params) {
            let mut args =
                incoming.of(param).map(|arg| replacements.resolve(arg)).filter(|&arg| arg != param);
            let only = args.next().filter(|&first| {
                replacements.resolve(param) == param && args.all(|arg| arg == first)
            });
            drop(args);
            if let Some(value) = only {
                replacements.insert(param, value);
                found = true;
            }
        }
        if !found {
            break;
        }
    }
    for &block in &flow.cfg.order()[1..] {
        merge_twins(&function[block].params, &incoming, &mut replacements);
    }
    if replacements.is_empty() {
        return Changed::No;
    }
    replacements.apply(function);
    retain_params(function, |param| replacements.resolve(param) == param)
}

fn merge_twins(params: &[Value], incoming: &Incoming, replacements: &mut Replacements) {
    const NEIGHBOURS: usize = 8;
    for (index, &param) in params.iter().enumerate() {
        let args = |param: Value| incoming.of(param).map(|arg| replacements.resolve(arg));
        let is_twin =
            |&&other: &&Value| replacements.resolve(param) == param && args(other).eq(args(param));
        if let Some(&twin) = params[..index].iter().rev().take(NEIGHBOURS).find(is_twin) {
            replacements.insert(param, twin);
        }
    }
}

/// Works from the end, so that each edge skips a whole run of empty blocks in one step.
fn skip_empty_blocks(function: &mut Function, flow: &ControlFlow) -> Changed {
    let skippable = skippable_blocks(function, flow);
    let mut changed = Changed::No;
    for &block in flow.cfg.order().iter().rev() {
        for index in 0..function[block].terminator.edges().len() {
            let edge = &function[block].terminator.edges()[index];
            if skippable.contains(edge.target) {
                function[block].terminator.edges_mut()[index] = edge_beyond(function, edge);
                changed = Changed::Yes;
            }
        }
        changed |= avoid_unreachable(function, block);
    }
    changed
}

fn skippable_blocks(function: &Function, flow: &ControlFlow) -> EntitySet<Block> {
    let mut skippable = EntitySet::new();
    let mut uses = None;
    for &block in &flow.cfg.order()[1..] {
        let data = &function[block];
        let (Terminator::Jump(edge), []) = (&data.terminator, &data.insts[..]) else { continue };
        // A block that gathers a loop's entries or its back edges is one that the loop passes would
        // put back.
        let serves_loop = flow.heads_cycle(edge.target) && flow.cfg.predecessors(block).len() > 1;
        if flow.heads_cycle(block) || serves_loop || data.params.len() > 16 {
            continue;
        }
        let mut is_only_passed_on = |&param| {
            let passed = edge.args.iter().filter(|&&arg| arg == param).count();
            uses.get_or_insert_with(|| use_counts(function))[param] as usize == passed
        };
        if data.params.iter().all(&mut is_only_passed_on) {
            skippable.insert(block);
        }
    }
    skippable
}

/// The edge that stands for this one and the jump that ends its empty target.
pub fn edge_beyond(function: &Function, edge: &Edge) -> Edge {
    let skipped = &function[edge.target];
    let mut next = skipped.terminator.edges()[0].clone();
    for arg in &mut next.args {
        *arg = skipped
            .params
            .iter()
            .position(|param| param == arg)
            .map_or(*arg, |index| edge.args[index]);
    }
    next
}

/// A branch to `__builtin_unreachable` is an assumption.
fn avoid_unreachable(function: &mut Function, block: Block) -> Changed {
    let Terminator::Branch { condition, ref edges, .. } = function[block].terminator else {
        return Changed::No;
    };
    let is_dead_end = |edge: &Edge| {
        let target = &function[edge.target];
        target.insts.is_empty() && target.terminator == Terminator::Trap(Trap::Unreachable)
    };
    let Some(dead) = edges.iter().position(is_dead_end) else { return Changed::No };
    function[block].terminator = Terminator::Jump(edges[1 - dead].clone());
    let mut builder = Builder::at_end(function, block, function[block].terminator_loc);
    let holds = if dead == 0 { builder.not(condition) } else { condition };
    builder.emit(Op::Assume, Type::Void, &[holds]);
    Changed::Yes
}

/// Also drops the blocks that the other steps cut off. Their edges kept the old reverse postorder
/// valid.
fn join_chains(function: &mut Function, flow: &ControlFlow) -> Changed {
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::with_capacity(function.blocks.len());
    entries[function.entry()] = 1;
    for &block in flow.cfg.order() {
        if entries[block] > 0 || flow.heads_cycle(block) {
            function[block].terminator.successors().for_each(|next| entries[next] += 1);
        }
    }
    let mut replacements = Replacements::default();
    for &block in flow.cfg.order() {
        while let Terminator::Jump(edge) = &function[block].terminator
            && entries[block] > 0
            && entries[edge.target] == 1
            && !flow.heads_cycle(edge.target)
        {
            let next = edge.target;
            function[next]
                .params
                .iter()
                .zip(&edge.args)
                .for_each(|(&param, &arg)| replacements.insert(param, arg));
            entries[next] = 0;
            let insts = std::mem::take(&mut function[next].insts);
            function[block].insts.extend(insts);
            function[block].terminator =
                std::mem::replace(&mut function[next].terminator, Terminator::Return(None));
            function[block].terminator_loc = function[next].terminator_loc;
        }
    }
    let blocks = function.layout.len();
    function.layout.retain(|&block| entries[block] > 0);
    replacements.apply(function);
    (function.layout.len() != blocks).into()
}
