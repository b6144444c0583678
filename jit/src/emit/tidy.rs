//! Prepares a graph for instruction selection.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use kjit_midend::ir::Cond;

use super::graph::{Alu, Exit, Graph, Kind, Label, Node, Word, Words};

/// Drops the nodes and parameters that nothing needs, such as the unused half of a pair, and counts
/// uses.
pub fn remove_dead(graph: &mut Graph) {
    count_uses(graph);
    for index in 0..graph.order.len() {
        let label = graph.order[index];
        if let Exit::Jump = graph[label].exit {
            let passed =
                graph[label].exit_args.iter().zip(&graph[graph[label].successors[0]].params);
            let live =
                passed.filter(|&(_, &param)| graph[param].uses != 0).map(|(&arg, _)| arg).collect();
            graph.blocks[label].exit_args = live;
        }
    }
    let nodes = &mut graph.nodes;
    for block in graph.blocks.values_mut() {
        block.params.retain(|param| nodes[*param].uses != 0);
        block.nodes.retain(|&word| {
            let second_used = nodes[word].kind.has_second() && nodes[word.second()].uses != 0;
            let node = &mut nodes[word];
            // When only the low word is used, the plain operation gives it:
            //     (u32)(a + b)    =>    a.low + b.low
            match node.kind {
                Kind::Carrying(op) if !second_used => node.kind = Kind::Alu(op),
                Kind::WideMul { .. } if !second_used => node.kind = Kind::Alu(Alu::Mul),
                _ => return node.uses != 0 || node.kind.has_effect(),
            }
            node.args.truncate(2);
            node.uses != 0
        });
    }
}

fn count_uses(graph: &mut Graph) {
    let mut incoming: SecondaryMap<Word, Words> = SecondaryMap::new();
    let mut work = Vec::new();
    for block in graph.blocks.values() {
        let effects = block.nodes.iter().filter(|&&word| graph[word].kind.has_effect());
        work.extend(effects.flat_map(|&word| &graph[word].args));
        match block.exit {
            Exit::Jump => {
                for (&param, &arg) in graph[block.successors[0]].params.iter().zip(&block.exit_args)
                {
                    incoming[param].push(arg);
                }
            }
            _ => work.extend(&block.exit_args),
        }
    }
    // A node's first use makes its operands live. Starting from effects alone leaves a cycle that
    // only feeds itself, such as an unused counter, at zero.
    while let Some(word) = work.pop() {
        graph.nodes[word].uses += 1;
        let node = &graph[word];
        if node.uses > 1 || node.kind.has_effect() {
            continue;
        }
        match node.kind {
            Kind::Param => work.extend(&incoming[word]),
            // The low word of a sum does not depend on the high words.
            Kind::Carrying(_) => work.extend(&node.args[..2]),
            Kind::Second => {
                let first = &graph[node.args[0]];
                work.push(node.args[0]);
                if let Kind::Carrying(_) = first.kind {
                    work.extend(&first.args[2..]);
                }
            }
            _ => work.extend(&node.args),
        }
    }
}

/// Moves each step of a loop variable down to its first use, so that the old value and the new one
/// can share a register: in `*p++` the source computes the step before the access that needs the
/// old value.
pub fn delay_increments(graph: &mut Graph) {
    let mut waiting: SecondaryMap<Word, bool> = SecondaryMap::new();
    let mut step_of: SecondaryMap<Word, PackedOption<Word>> = SecondaryMap::new();
    for index in 0..graph.order.len() {
        let label = graph.order[index];
        let mut delayed = Vec::new();
        let mut nodes = Vec::with_capacity(graph[label].nodes.len());
        for &word in &graph[label].nodes {
            if let Some((variable, _)) = graph.as_step(word) {
                waiting[word] = true;
                step_of[variable] = word.into();
                delayed.push(word);
                continue;
            }
            nodes.extend(graph[word].args.iter().filter(|&&arg| std::mem::take(&mut waiting[arg])));
            nodes.push(word);
        }
        nodes.extend(delayed.into_iter().filter(|&word| std::mem::take(&mut waiting[word])));
        graph.blocks[label].nodes = nodes;
        test_after_step(graph, label, &step_of);
    }
}

/// Makes the branch of `while (n--)` test the new value, so that the old one dies at the step.
fn test_after_step(
    graph: &mut Graph,
    label: Label,
    step_of: &SecondaryMap<Word, PackedOption<Word>>,
) {
    let (Exit::Branch, &[test]) = (&graph[label].exit, &graph[label].exit_args[..]) else { return };
    let (Kind::Compare(Cond::Eq | Cond::Ne), &[old, limit]) =
        (graph[test].kind, &graph[test].args[..])
    else {
        return;
    };
    if let Some(new) = step_of[old].expand()
        && graph[test].uses == 1
        && graph[new].block == label.into()
        && let Some(value) = graph.constant(limit)
        && let Some((_, step)) = graph.as_step(new)
    {
        // Adding the step to both sides keeps an equality, even if it wraps:
        //     n != 0    =>    n - 1 != -1
        let value = value.wrapping_add(step);
        let limit = graph.nodes.push(Node {
            kind: Kind::Const(value),
            zeros: !value,
            ..graph[limit].clone()
        });
        graph.nodes[test].args = Words::from_slice(&[new, limit]);
        graph.nodes[old].uses -= 1;
        graph.nodes[new].uses += 1;
    }
}
