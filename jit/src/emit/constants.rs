//! Keeps costly constants in registers: across a small loop, or between uses that are close
//! together.
//!
//! Every other constant is made afresh for each use, because the register allocator would spill it
//! rather than make it again.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Kind, Label, Node, Word, Words};
use super::select::Isa;

/// How many nodes may lie between two uses of one shared constant.
const REACH: usize = 24;

/// The registers that a loop is assumed to need for its intermediate results.
const TEMPORARIES: usize = 4;

#[derive(Clone, Default)]
struct LoopRoom {
    /// The block that jumps into the loop, if constants may go there.
    entry: PackedOption<Label>,
    free_registers: usize,
}

pub fn share<I: Isa>(graph: &mut Graph) {
    if I::REGISTERS.for_sharing == 0 {
        return;
    }
    let mut rooms = measure_loops(graph, I::REGISTERS.for_sharing);
    let mut hoisted: FxHashMap<(Label, Word), Word> = FxHashMap::default();
    for index in 0..graph.order.len() {
        let label = graph.order[index];
        let header = graph[label].header.expand().filter(|_| !graph[label].cold);
        let mut recent: FxHashMap<Word, (Word, usize)> = FxHashMap::default();
        for word in std::mem::take(&mut graph.blocks[label].nodes) {
            for position in 0..graph[word].args.len() {
                let constant = graph[word].args[position];
                if !graph[constant].kind.is_unplaced() || !I::is_costly(graph, word, position) {
                    continue;
                }
                // The first uses in a loop take its free registers:
                //     loop: x &= 0xff00ff    =>    c = 0xff00ff; loop: x &= c
                if let Some(header) = header
                    && let Some(entry) = rooms[header].entry.expand()
                    && rooms[header].free_registers > 0
                    && !hoisted.contains_key(&(header, constant))
                {
                    rooms[header].free_registers -= 1;
                    hoisted.insert((header, constant), append_shared(graph, entry, constant, word));
                }
                let now = graph[label].nodes.len();
                let nearby = recent
                    .get(&constant)
                    .filter(|&&(_, used)| now - used < REACH)
                    .map(|&(shared, _)| shared);
                let shared =
                    header.and_then(|header| hoisted.get(&(header, constant)).copied()).or(nearby);
                let shared = shared.unwrap_or_else(|| append_shared(graph, label, constant, word));
                recent.insert(constant, (shared, now));
                graph.nodes[word].args[position] = shared;
                graph.nodes[shared].uses += 1;
            }
            // Across a call the constant would cost a saved register, which is more than making it
            // again.
            if matches!(graph[word].kind, Kind::Call(_)) {
                recent = FxHashMap::default();
            }
            graph.blocks[label].nodes.push(word);
        }
    }
}

fn append_shared(graph: &mut Graph, block: Label, constant: Word, user: Word) -> Word {
    let (args, zeros, loc) =
        (Words::from_slice(&[constant]), graph[constant].zeros, graph[user].loc);
    let shared = graph.nodes.push(Node {
        kind: Kind::Shared,
        args,
        loc,
        block: block.into(),
        zeros,
        uses: 0,
    });
    graph.blocks[block].nodes.push(shared);
    shared
}

/// Finds the innermost loops that have one way in and no call, and estimates the registers that
/// they leave free.
fn measure_loops(graph: &Graph, registers: usize) -> SecondaryMap<Label, LoopRoom> {
    let mut rooms: SecondaryMap<Label, LoopRoom> = SecondaryMap::new();
    let mut unsuitable: SecondaryMap<Label, bool> = SecondaryMap::new();
    let mut invariants = FxHashSet::default();
    let mut seen: SecondaryMap<Label, bool> = SecondaryMap::new();
    for &label in &graph.order {
        let block = &graph[label];
        seen[label] = true;
        // Blocks are in order, so an edge to a header not yet seen enters its loop. A second such
        // edge, or a loop around this one, rules that loop out.
        for &next in block
            .successors
            .iter()
            .filter(|&&next| graph[next].header == next.into() && !seen[next])
        {
            unsuitable[next] |= rooms[next].entry.is_some();
            let free_registers = registers.saturating_sub(TEMPORARIES + graph[next].params.len());
            rooms[next] = LoopRoom { entry: label.into(), free_registers };
            if let Some(outer) = block.header.expand() {
                unsuitable[outer] = true;
            }
        }
        let Some(header) = block.header.expand().filter(|_| !block.cold) else { continue };
        for node in block.nodes.iter().map(|&word| &graph[word]) {
            unsuitable[header] |= matches!(node.kind, Kind::Call(_));
            for &arg in &node.args {
                let outside = graph[arg]
                    .block
                    .expand()
                    .is_some_and(|home| graph[home].header != block.header);
                // Each value from outside holds a register for the whole loop.
                if outside && invariants.insert((header, arg)) {
                    rooms[header].free_registers = rooms[header].free_registers.saturating_sub(1);
                }
            }
        }
    }
    for (header, _) in unsuitable.iter().filter(|&(_, &unsuitable)| unsuitable) {
        rooms[header].entry = None.into();
    }
    rooms
}
