//! Loop form, which every loop pass establishes before it starts.
//!
//! A loop in this form is entered by a jump from its preheader, has one backedge, and leaves only
//! to blocks that nothing else reaches. It is in closed SSA: its values leave it as arguments of
//! its exits. Irreducible cycles are left alone.
//!
//! ```text
//! preheader -> header -> ... -> latch -> header
//!                         \-> exit(values that are used later)
//! ```

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::analysis::scev::Scev;
use crate::analysis::{ControlFlow, Loop};
use crate::ir::{Block, Edge, Function, Terminator, Value};
use crate::transform::edit::remove_unreachable_blocks;
use crate::transform::{Changed, PassContext};

/// Loops that are nested more deeply than this leave the whole function as it is, since each level
/// multiplies the work.
const MAX_DEPTH: u32 = 16;

/// The control flow of a function whose loops are in form.
pub struct Form {
    pub flow: Rc<ControlFlow>,
    pub changed: Changed,
}

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    Form::establish(function, context).map_or(Changed::No, |form| form.changed)
}

impl Form {
    /// `None`, with nothing changed, if there is no loop to work on.
    pub fn establish(function: &mut Function, context: &PassContext) -> Option<Form> {
        let flow = context.flow(function);
        if !flow.has_cycle()
            || flow.loops().inner_first().map(|id| flow.loops()[id].depth).max()? > MAX_DEPTH
        {
            return None;
        }
        let mut changed = remove_unreachable_blocks(function, &flow.cfg);
        changed |= add_blocks(function, &flow);
        let flow = context.flow(function);
        changed |= close_ssa(function, &flow);
        Some(Form { flow, changed })
    }

    pub fn scev<'f>(&'f self, function: &'f Function) -> Scev<'f> {
        Scev::new(function, &self.flow.cfg, self.flow.dominators(), self.flow.loops())
    }

    /// Every loop, in the order of their headers.
    pub fn outer_first(&self) -> impl Iterator<Item = Loop> + use<> {
        self.flow.loops().inner_first().rev()
    }

    pub fn innermost_loops(&self) -> impl Iterator<Item = Loop> {
        self.outer_first().filter(|&id| self.flow.loops()[id].children.is_empty())
    }

    pub fn shape(&self, id: Loop) -> Shape {
        let data = &self.flow.loops()[id];
        let preheader = self.flow.dominators().parent(data.header).expect("a loop has a preheader");
        Shape { preheader, header: data.header, latch: data.latches[0] }
    }

    pub fn blocks(&self, id: Loop) -> &[Block] {
        &self.flow.loops()[id].blocks
    }

    /// The instructions of a loop, with those of its inner loops.
    pub fn insts<'f>(&'f self, function: &'f Function, id: Loop) -> impl Iterator<Item = Value> {
        self.blocks(id).iter().flat_map(|&block| function[block].insts.iter().copied())
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
}

impl Shape {
    pub fn entry(self, function: &mut Function) -> &mut Edge {
        &mut function[self.preheader].terminator.edges_mut()[0]
    }

    pub fn backedge(self, function: &Function) -> &Edge {
        function[self.latch]
            .terminator
            .edges()
            .iter()
            .find(|edge| edge.target == self.header)
            .expect("a backedge")
    }

    pub fn backedge_mut(self, function: &mut Function) -> &mut Edge {
        let mut edges = function[self.latch].terminator.edges_mut().iter_mut();
        edges.find(|edge| edge.target == self.header).expect("a backedge")
    }
}

/// Routes the edges into each block through new blocks, so that edges from different loops do not
/// meet there.
fn add_blocks(function: &mut Function, flow: &ControlFlow) -> Changed {
    let loops = flow.loops();
    let before = function.layout.len();
    for &block in flow.cfg.order() {
        let headed = loops.innermost(block).filter(|&id| loops[id].header == block);
        let is_exit =
            |from: Block| loops.innermost(from).is_some_and(|id| !loops.contains(id, block));
        let sources = flow.cfg.predecessors(block);
        if headed.is_some()
            || sources.windows(2).any(|pair| loops.innermost(pair[0]) != loops.innermost(pair[1]))
        {
            let mut sources = sources.to_vec();
            let mut exiting: Vec<Block> =
                sources.extract_if(.., |&mut from| is_exit(from)).collect();
            exiting.sort_by_key(|&from| loops.innermost(from));
            let mut exits = Vec::new();
            for group in exiting.chunk_by(|&a, &b| loops.innermost(a) == loops.innermost(b)) {
                exits.push((funnel(function, group, block), group[0]));
            }
            if let Some(id) = headed {
                let all = sources.iter().map(|&from| (from, from)).chain(exits);
                let (inside, outside): (Vec<_>, Vec<_>) =
                    all.partition(|&(_, origin)| loops.contains(id, origin));
                let [latches, entries] = [inside, outside]
                    .map(|list| list.into_iter().map(|(from, _)| from).collect::<Vec<_>>());
                ensure_preheader(function, &entries, block);
                let backedges =
                    latches.iter().flat_map(|&latch| function[latch].terminator.successors());
                if backedges.filter(|&to| to == block).count() > 1 {
                    funnel(function, &latches, block);
                }
            }
        }
    }
    (function.layout.len() != before).into()
}

/// Gives each loop a preheader, and nothing else of loop form.
pub fn add_preheaders(function: &mut Function, flow: &ControlFlow) -> Changed {
    let changed = remove_unreachable_blocks(function, &flow.cfg);
    let before = function.layout.len();
    for header in flow.loops().inner_first().map(|id| flow.loops()[id].header) {
        let mut entries = flow.cfg.predecessors(header).to_vec();
        entries.retain(|&from| !flow.dominators().dominates(header, from));
        ensure_preheader(function, &entries, header);
    }
    changed | (function.layout.len() != before).into()
}

fn ensure_preheader(function: &mut Function, entries: &[Block], header: Block) {
    if !matches!(*entries, [only] if matches!(function[only].terminator, Terminator::Jump(_))) {
        funnel(function, entries, header);
    }
}

/// A new block that takes the sources' edges to the target, and jumps there.
fn funnel(function: &mut Function, sources: &[Block], target: Block) -> Block {
    let middle = function.add_block();
    function[middle].terminator_loc = function[sources[0]].terminator_loc;
    let edges = sources
        .iter()
        .flat_map(|&from| function[from].terminator.edges())
        .filter(|edge| edge.target == target);
    let mut args = edges.map(|edge| edge.args.clone());
    let (first, is_alone) = (args.next().expect("an edge to the target"), args.next().is_none());
    drop(args);
    let mut onward = Edge { target, args: first };
    if !is_alone {
        for arg in &mut onward.args {
            *arg = function.add_param(middle, function.ty(*arg));
        }
    }
    for &from in sources {
        for edge in
            function[from].terminator.edges_mut().iter_mut().filter(|edge| edge.target == target)
        {
            edge.target = middle;
            edge.args.retain(|_| !is_alone);
        }
    }
    function[middle].terminator = Terminator::Jump(onward);
    middle
}

fn close_ssa(function: &mut Function, flow: &ControlFlow) -> Changed {
    let (loops, dominators) = (flow.loops(), flow.dominators());
    let mut homes: SecondaryMap<Value, Option<Loop>> = SecondaryMap::new();
    homes.resize(function.values.len());
    // The blocks outside each loop whose immediate dominator is inside. One of them dominates any
    // later use.
    let mut gates: SecondaryMap<Loop, Vec<Block>> = SecondaryMap::new();
    for &block in flow.cfg.order() {
        if let Some(id) = loops.innermost(block) {
            function[block]
                .params
                .iter()
                .chain(&function[block].insts)
                .for_each(|&value| homes[value] = Some(id));
        }
        let around_parent =
            dominators.parent(block).into_iter().flat_map(|parent| loops.enclosing(parent));
        around_parent
            .take_while(|&id| !loops.contains(id, block))
            .for_each(|id| gates[id].push(block));
    }

    let mut params: FxHashMap<(Value, Block), Value> = FxHashMap::default();
    let mut work: Vec<Block> = flow.cfg.order().iter().rev().copied().collect();
    while let Some(block) = work.pop() {
        let gate_for = |value: Value| {
            let around = std::iter::successors(homes[value], |&id| loops[id].parent);
            let left = around.take_while(|&id| !loops.contains(id, block)).last()?;
            gates[left].iter().copied().find(|&gate| dominators.dominates(gate, block))
        };
        let (own, mut escaping) = (loops.innermost(block), Vec::new());
        let mut visit = |value: Value| {
            if homes[value].is_some_and(|home| Some(home) != own) {
                escaping.extend(gate_for(value).map(|gate| (value, gate)));
            }
        };
        function[block]
            .insts
            .iter()
            .for_each(|&inst| function[inst].args.iter().for_each(|&arg| visit(arg)));
        function[block].terminator.uses().for_each(visit);
        if escaping.is_empty() {
            continue;
        }
        for (value, gate) in escaping {
            params.entry((value, gate)).or_insert_with(|| {
                // The new arguments are uses too, and may have loops of their own to leave.
                work.extend(flow.cfg.predecessors(gate));
                pass_as_param(function, value, flow.cfg.predecessors(gate), gate)
            });
        }
        function.map_uses_in(block, |value| {
            gate_for(value).and_then(|gate| params.get(&(value, gate)).copied()).unwrap_or(value)
        });
    }
    (!params.is_empty()).into()
}

/// Gives the target a parameter, to which each source passes the value.
pub fn pass_as_param(
    function: &mut Function,
    value: Value,
    sources: &[Block],
    target: Block,
) -> Value {
    let param = function.add_param(target, function.ty(value));
    if let Some(name) = function.names.get(&value).cloned() {
        function.names.insert(param, name);
    }
    for &from in sources {
        let edges = function[from].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == target).for_each(|edge| edge.args.push(value));
    }
    param
}
