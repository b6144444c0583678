//! Sends an edge past a branch whose outcome it decides, through its own copy of the branch's small
//! block.
//!
//! The header of a cycle is never copied, so no loop gains a second entry.
//!
//! ```text
//! ok = a ? 1 : f(); if (ok) g();    =>    if (a || f()) g();
//! ```

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::edit::{SsaRepair, clone_blocks};
use super::{Changed, PassContext};
use crate::analysis::{Bounds, Ranges, Shape, use_counts};
use crate::ir::{Block, Function, Op, Terminator, Value};

const LARGEST_BLOCK: usize = 8;
/// How many branches above an edge are asked what they imply.
const LOOK_BACK: usize = 3;

/// A block, and the index of one of its edges.
type EdgeId = (Block, usize);

struct Threader<'a> {
    function: &'a mut Function,
    entries: SecondaryMap<Block, SmallVec<[EdgeId; 2]>>,
    ranges: Ranges,
    repair: SsaRepair,
}

pub fn run(function: &mut Function, context: &PassContext) -> Changed {
    run_with(function, context, context.is_cold(), false)
}

/// With `moves_tests`, an edge that brings a comparison to be tested gets a copy of the branch too,
/// and so needs no register for the outcome.
pub fn run_with(
    function: &mut Function,
    context: &PassContext,
    for_size: bool,
    moves_tests: bool,
) -> Changed {
    let flow = context.flow(function);
    let largest = if for_size { 2 } else { LARGEST_BLOCK };
    let is_candidate = |&block: &Block| {
        flow.cfg.predecessors(block).len() > 1
            && !flow.heads_cycle(block)
            && is_small_test(function, block, largest)
    };
    let candidates: Vec<Block> = flow.cfg.order().iter().copied().filter(is_candidate).collect();
    if candidates.is_empty() {
        return Changed::No;
    }
    let uses = use_counts(function);
    let (entries, ranges) = (SecondaryMap::new(), Ranges::new(function));
    let mut threader = Threader { function, entries, ranges, repair: SsaRepair::default() };
    flow.cfg.order().iter().for_each(|&block| threader.note_edges(block));
    let blocks = threader.function.layout.len();
    for block in candidates {
        let outliving = values_used_elsewhere(threader.function, block, &uses);
        for entry in std::mem::take(&mut threader.entries[block]) {
            match threader.outcome(entry, block) {
                None if !(moves_tests && brings_comparison(threader.function, entry.0, block)) => {
                    threader.entries[block].push(entry)
                }
                bits => threader.thread(entry, block, bits, &outliving),
            }
        }
    }
    let repair = threader.repair;
    if function.layout.len() == blocks {
        return Changed::No;
    }
    repair.apply(function, &context.flow(function));
    Changed::Yes
}

/// A copy of `__builtin_constant_p` or of a division could fold where the user's compiler leaves
/// the original.
fn is_small_test(function: &Function, block: Block, largest: usize) -> bool {
    let data = &function[block];
    let is_cheap = |&inst: &Value| match function[inst].op {
        Op::Load(_) | Op::Store(_) | Op::Assume => true,
        Op::IsConstant => false,
        Op::Binary(op) => !op.is_division(),
        ref op => op.is_pure(),
    };
    (2..=64).contains(&data.terminator.edges().len())
        && data.insts.len() <= largest
        && data.params.len() <= 32
        && data.insts.iter().all(is_cheap)
}

/// Whether the block branches on a parameter, to which a jump passes the outcome of a comparison.
fn brings_comparison(function: &Function, from: Block, block: Block) -> bool {
    let (Terminator::Jump(edge), &Terminator::Branch { condition, .. }) =
        (&function[from].terminator, &function[block].terminator)
    else {
        return false;
    };
    let inner = |&value: &Value| match Shape::of(function, value) {
        Shape::Cast(_, source) => Some(source),
        Shape::Compare(_, tested, limit) => function.constant(limit).map(|_| tested),
        _ => None,
    };
    let layers = |value| std::iter::successors(Some(value), inner).take(4);
    let params = &function[block].params;
    let index = layers(condition).find_map(|value| params.iter().position(|&param| param == value));
    let is_comparison =
        |value: Value| matches!(function[value].op, Op::Compare(_) | Op::FloatCompare(_));
    index.is_some_and(|index| layers(edge.args[index]).any(is_comparison))
}

fn values_used_elsewhere(
    function: &Function,
    block: Block,
    uses: &SecondaryMap<Value, u32>,
) -> Vec<Value> {
    let data = &function[block];
    let args = data.insts.iter().flat_map(|&inst| function[inst].args.iter().copied());
    let local: Vec<Value> = args.chain(data.terminator.uses()).collect();
    let outlives =
        |value: &Value| local.iter().filter(|&used| used == value).count() < uses[*value] as usize;
    data.params.iter().chain(&data.insts).copied().filter(outlives).collect()
}

impl Threader<'_> {
    fn note_edges(&mut self, block: Block) {
        for (index, target) in self.function[block].terminator.successors().enumerate() {
            self.entries[target].push((block, index));
        }
    }

    /// The bits that the block's terminator tests when it is entered by this edge.
    fn outcome(&mut self, entry: EdgeId, block: Block) -> Option<u64> {
        let function = &*self.function;
        let sole_entry = |&(from, _): &EdgeId| {
            if let [only] = self.entries[from][..] { Some(only) } else { None }
        };
        for (from, index) in std::iter::successors(Some(entry), sole_entry).take(LOOK_BACK) {
            self.ranges.take_edge(function, &function[from].terminator, index);
        }
        let data = &function[block];
        let args = &function[entry.0].terminator.edges()[entry.1].args;
        let incoming = |value: Value| {
            data.params.iter().position(|&param| param == value).map_or(value, |at| args[at])
        };
        let mut computed: SmallVec<[(Value, Option<Bounds>); LARGEST_BLOCK]> = SmallVec::new();
        let bounds = |computed: &[(Value, Option<Bounds>)], value: Value| match computed
            .iter()
            .find(|c| c.0 == value)
        {
            Some(&(_, bounds)) => bounds,
            None => {
                let defined = Bounds::derive(function, incoming(value), |arg| {
                    self.ranges.bounds(function, arg)
                })?;
                Some(defined.intersection(self.ranges.bounds(function, incoming(value))?))
            }
        };
        for &inst in &data.insts {
            let related = match Shape::of(function, inst) {
                Shape::Compare(cond, left, right) => {
                    self.ranges.decide(function, cond, incoming(left), incoming(right))
                }
                _ => None,
            };
            let decided = related.map(|holds| Bounds::exactly(function.ty(inst), holds.into()));
            computed.push((
                inst,
                decided.or_else(|| Bounds::derive(function, inst, |arg| bounds(&computed, arg))),
            ));
        }
        let outcome =
            data.terminator.operand().and_then(|operand| bounds(&computed, operand)?.constant());
        self.ranges.roll_back(0);
        outcome
    }

    fn thread(
        &mut self,
        (from, index): EdgeId,
        block: Block,
        bits: Option<u64>,
        outliving: &[Value],
    ) {
        let copies = clone_blocks(self.function, &[block]);
        let copy = copies.block(block);
        let edge = &mut self.function[from].terminator.edges_mut()[index];
        edge.target = copy;
        let args = std::mem::take(&mut edge.args);
        let params = std::mem::take(&mut self.function[copy].params);
        let passed = |value: Value| {
            params.iter().position(|&param| param == value).map_or(value, |at| args[at])
        };
        self.function.map_uses_in(copy, passed);
        let data = &mut self.function[copy];
        if let Some(taken) = bits.and_then(|bits| data.terminator.edge_for(bits.into())) {
            data.terminator = Terminator::Jump(taken.clone());
        }
        data.source_loop = None;
        // Later code is now reached from the block or from its copy, and must get either value.
        for &value in outliving {
            self.repair.define(self.function, value, copy, passed(copies.value(value)));
        }
        self.entries[copy].push((from, index));
        self.note_edges(copy);
    }
}
