//! Adds the loads and stores of the values that live in slots.
//!
//! Such a parameter goes, and its edges store their arguments instead. A value that has been made
//! or loaded serves the uses that it dominates, until a call comes between.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use kjit_midend::analysis::ControlFlow;
use kjit_midend::ir::{
    Access, Block, Builder, Function, Loc, Op, SlotData, Terminator, Type, Value,
};
use kjit_midend::transform::edit::{retain_params, split_edge};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::line::{Line, is_call};
use crate::cold::Frequencies;

const SLOT_BYTES: u32 = 8;
/// Later stores are more code, so they must run at most this share as often.
const RARER: f32 = 0.7;
/// A store that would have to climb further from a load stays at the definition.
const LONGEST_CLIMB: usize = 32;

/// A value in a register, from a place in a block on.
#[derive(Clone, Copy)]
struct Held {
    block: Block,
    at: u32,
    value: Value,
}

#[derive(Default)]
struct Record {
    /// `None` for the parameter of a block, which is in its slot from the start.
    made: Option<Held>,
    /// Each dominates the next.
    loaded: SmallVec<[Held; 2]>,
    /// The blocks that need it to be in its slot.
    readers: SmallVec<[Block; 2]>,
}

struct Rewriter<'a> {
    function: &'a mut Function,
    flow: &'a ControlFlow,
    line: &'a Line,
    /// The address of each value's slot.
    homes: SecondaryMap<Value, PackedOption<Value>>,
    records: FxHashMap<Value, Record>,
    block: Block,
    at: u32,
    calm_since: u32,
}

pub fn rewrite(
    function: &mut Function,
    flow: &ControlFlow,
    line: &Line,
    frequency: &Frequencies,
    slots: &[Vec<Value>],
) {
    let mut homes = SecondaryMap::with_capacity(function.values.len());
    for values in slots {
        let slot =
            function.slots.push(SlotData { size: SLOT_BYTES, align: SLOT_BYTES, name: None });
        let address = function.slot_addr(slot);
        values.iter().for_each(|&value| homes[value] = address.into());
    }
    let (block, records) = (function.entry(), FxHashMap::default());
    let mut rewriter =
        Rewriter { function, flow, line, homes, records, block, at: 0, calm_since: 0 };
    flow.dominators().preorder().iter().for_each(|&block| rewriter.add_loads(block));
    rewriter.add_stores(frequency, slots.iter().flatten().copied());
    let Rewriter { function, homes, .. } = rewriter;
    retain_params(function, |param| homes[param].is_none());
}

impl Rewriter<'_> {
    fn add_loads(&mut self, block: Block) {
        (self.block, self.at) = (block, self.line.start[block]);
        self.calm_since = self.line.calm_since[block];
        if block == self.function.entry() {
            self.function[block].params.clone().into_iter().for_each(|param| self.define(param));
        }
        let mut list = Vec::with_capacity(self.function[block].insts.len());
        for inst in std::mem::take(&mut self.function[block].insts) {
            for index in 0..self.function[inst].args.len() {
                let (arg, loc) = (self.function[inst].args[index], self.function[inst].loc);
                self.function[inst].args[index] = self.fetch(arg, &mut list, loc, true);
            }
            list.push(inst);
            self.at += 1;
            self.calm_since = if is_call(self.function, inst) { self.at } else { self.calm_since };
            self.define(inst);
        }
        if let Some(operand) = self.function[block].terminator.operand() {
            let fetched = self.fetch(operand, &mut list, self.function[block].terminator_loc, true);
            if let Terminator::Switch { value, .. } | Terminator::Return(Some(value)) =
                &mut self.function[block].terminator
            {
                *value = fetched;
            }
        }
        self.function[block].insts = list;
        (0..self.function[block].terminator.edges().len()).for_each(|edge| self.cross(edge));
    }

    fn define(&mut self, value: Value) {
        if self.homes[value].is_some() {
            let made = Held { block: self.block, at: self.at, value };
            self.records.entry(value).or_default().made = Some(made);
        }
    }

    /// The value in a register. A load goes into `list`, and serves later uses if that `is_shared`.
    fn fetch(&mut self, value: Value, list: &mut Vec<Value>, loc: Loc, is_shared: bool) -> Value {
        let Some(home) = self.homes[value].expand() else { return value };
        let Record { made, loaded, readers } = self.records.entry(value).or_default();
        while loaded
            .last()
            .is_some_and(|it| !self.flow.dominators().dominates(it.block, self.block))
        {
            loaded.pop();
        }
        if let Some(held) = loaded.last().or(made.as_ref()).filter(|it| it.at >= self.calm_since) {
            return held.value;
        }
        let ty = self.function.ty(value);
        let value = Builder::into_list(self.function, list, loc).load(
            ty,
            home,
            Access::aligned(SLOT_BYTES),
        );
        loaded.extend(is_shared.then_some(Held { block: self.block, at: self.at, value }));
        readers.push(self.block);
        value
    }

    /// An edge assigns its parameters all at once, so every load comes before the first store.
    fn cross(&mut self, index: usize) {
        let (block, loc) = (self.block, self.function[self.block].terminator_loc);
        let mut edge = self.function[block].terminator.edges()[index].clone();
        let (mut list, mut stores) = (Vec::new(), Vec::new());
        for (position, arg) in edge.args.iter_mut().enumerate() {
            let home = self.homes[self.function[edge.target].params[position]].expand();
            if home.is_some() && home == self.homes[*arg].expand() {
                self.records.entry(*arg).or_default().readers.push(block);
            } else {
                *arg = self.fetch(*arg, &mut list, loc, false);
                stores.extend(home.map(|home| store(self.function, home, *arg, loc)));
            }
        }
        list.extend(stores);
        let edges = self.function[block].terminator.edges_mut();
        edges[index] = edge;
        let needs_block = edges.len() > 1 && !list.is_empty();
        let place = if needs_block { split_edge(self.function, block, index) } else { block };
        self.function[place].insts.extend(list);
    }

    /// Stores each value where it is made, or on the paths that need it if they are rarer.
    fn add_stores(&mut self, frequency: &Frequencies, values: impl Iterator<Item = Value>) {
        let mut at_start = SecondaryMap::<Block, Vec<Value>>::new();
        let mut after = FxHashMap::default();
        for value in values {
            let Some(Record { made: Some(made), readers, .. }) = self.records.get(&value) else {
                continue;
            };
            // The last block above a reader that the value reaches in its register.
            let last_chance = |&reader: &Block| {
                let above = self.flow.dominators().ancestors(reader).take(LONGEST_CLIMB);
                let mut below_birth = above.take_while(|&block| block != made.block);
                below_birth.find(|&block| self.line.calm_since[block] <= made.at)
            };
            let mut later = readers.iter().map(last_chance).collect::<Option<Vec<_>>>();
            if let Some(blocks) = &mut later {
                blocks.sort_unstable();
                blocks.dedup();
            }
            let is_rarer = |blocks: &Vec<Block>| {
                blocks.iter().map(|&block| frequency[block]).sum::<f32>()
                    < RARER * frequency[made.block]
            };
            let home = self.homes[value].unwrap();
            let blocks = match later.filter(is_rarer) {
                Some(blocks) => blocks,
                None if self.function[value].op == Op::Param => vec![made.block],
                None => {
                    after
                        .insert(value, store(self.function, home, value, self.function[value].loc));
                    continue;
                }
            };
            for block in blocks {
                let data = &self.function[block];
                let loc =
                    data.insts.first().map_or(data.terminator_loc, |&it| self.function[it].loc);
                at_start[block].push(store(self.function, home, value, loc));
            }
        }
        for &block in self.flow.cfg.order() {
            let mut list = std::mem::take(&mut at_start[block]);
            for &inst in &self.function[block].insts {
                list.push(inst);
                list.extend(self.homes[inst].expand().and_then(|_| after.get(&inst)));
            }
            self.function[block].insts = list;
        }
    }
}

fn store(function: &mut Function, home: Value, value: Value, loc: Loc) -> Value {
    function.create(Op::Store(Access::aligned(SLOT_BYTES)), Type::Void, &[home, value], loc)
}
