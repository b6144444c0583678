//! Turns variables into SSA values, in two walks over the function.
//!
//! The first tells an `SsaBuilder` where each variable is read and written. That gives a block a
//! parameter only where different writes meet and the variable is live. The second asks a `Renamer`
//! for the value at each read.

use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::analysis::{ControlFlow, Dominators};
use crate::ir::{Block, Function, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

struct VariableData {
    ty: Type,
    name: Option<Arc<str>>,
    written_in: SmallVec<[Block; 4]>,
    /// The blocks that read it before they write it.
    live_into: SmallVec<[Block; 4]>,
    current: PackedOption<Value>,
}

/// Reads and writes must be noted one block at a time, in program order.
#[derive(Default)]
pub struct SsaBuilder {
    variables: PrimaryMap<Variable, VariableData>,
}

impl SsaBuilder {
    pub fn declare(&mut self, ty: Type, name: Option<Arc<str>>) -> Variable {
        let (written_in, live_into) = Default::default();
        self.variables.push(VariableData { ty, name, written_in, live_into, current: None.into() })
    }

    pub fn note_read(&mut self, variable: Variable, block: Block) {
        let data = &mut self.variables[variable];
        if data.written_in.last() != Some(&block) && data.live_into.last() != Some(&block) {
            data.live_into.push(block);
        }
    }

    pub fn note_write(&mut self, variable: Variable, block: Block) {
        let data = &mut self.variables[variable];
        if data.written_in.last() != Some(&block) {
            data.written_in.push(block);
        }
    }

    /// Adds the parameters. The function must have no unreachable block.
    pub fn place_params<'a>(self, function: &mut Function, flow: &'a ControlFlow) -> Renamer<'a> {
        let mut placer =
            Placer { flow, frontiers: None, marks: SecondaryMap::new(), work: Vec::new() };
        let mut added: SecondaryMap<Block, Vec<Variable>> = SecondaryMap::new();
        for (variable, data) in &self.variables {
            placer.for_each_join(variable, data, |block| {
                function.add_param(block, data.ty);
                added[block].push(variable);
            });
        }
        let dominators = flow.dominators();
        Renamer {
            dominators,
            variables: self.variables,
            added,
            overwritten: Vec::new(),
            scopes: Vec::new(),
        }
    }
}

/// The last variable for which each fact held of a block, so that nothing is cleared between
/// variables.
#[derive(Clone, Copy, Default)]
struct Marks {
    writes: PackedOption<Variable>,
    live: PackedOption<Variable>,
    joins: PackedOption<Variable>,
}

type Frontiers = SecondaryMap<Block, SmallVec<[Block; 4]>>;

struct Placer<'a> {
    flow: &'a ControlFlow,
    frontiers: Option<Frontiers>,
    marks: SecondaryMap<Block, Marks>,
    work: Vec<Block>,
}

impl Placer<'_> {
    fn for_each_join(
        &mut self,
        variable: Variable,
        data: &VariableData,
        mut visit: impl FnMut(Block),
    ) {
        let flow = self.flow;
        let sole_write_reaches = |&read: &Block| match data.written_in[..] {
            [] => true,
            [write] => write != read && flow.dominators().dominates(write, read),
            _ => false,
        };
        if data.live_into.iter().all(sole_write_reaches) {
            return;
        }
        let this = PackedOption::from(variable);
        data.written_in.iter().for_each(|&block| self.marks[block].writes = this);
        // Backwards from the reads, as far as the writes: where the variable is live.
        self.work.extend(&data.live_into);
        while let Some(block) = self.work.pop() {
            if std::mem::replace(&mut self.marks[block].live, this) != this {
                self.work.extend(
                    flow.cfg
                        .predecessors(block)
                        .iter()
                        .filter(|&&from| self.marks[from].writes != this),
                );
            }
        }
        // Forwards from the writes, to where they meet others. A new parameter is a write too.
        let frontiers = self.frontiers.get_or_insert_with(|| dominance_frontiers(flow));
        self.work.extend(&data.written_in);
        while let Some(block) = self.work.pop() {
            for &join in &frontiers[block] {
                let marks = &mut self.marks[join];
                if marks.live == this && std::mem::replace(&mut marks.joins, this) != this {
                    visit(join);
                    self.work.push(join);
                }
            }
        }
    }
}

fn dominance_frontiers(flow: &ControlFlow) -> Frontiers {
    let dominators = flow.dominators();
    let mut frontiers = Frontiers::new();
    for &join in flow.cfg.order() {
        let parent = dominators.parent(join);
        for &from in flow.cfg.predecessors(join) {
            for block in dominators.ancestors(from) {
                if Some(block) == parent || frontiers[block].last() == Some(&join) {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    frontiers
}

/// Every block must be entered and left, in the dominator tree's preorder.
pub struct Renamer<'a> {
    dominators: &'a Dominators,
    variables: PrimaryMap<Variable, VariableData>,
    /// The variables of each block's last parameters.
    added: SecondaryMap<Block, Vec<Variable>>,
    overwritten: Vec<(Variable, PackedOption<Value>)>,
    /// The open blocks, each with the length of `overwritten` when it was entered.
    scopes: Vec<(Block, usize)>,
}

impl Renamer<'_> {
    pub fn enter(&mut self, function: &mut Function, block: Block) {
        let parent = self.dominators.parent(block);
        while let Some((_, length)) = self.scopes.pop_if(|scope| Some(scope.0) != parent) {
            for (variable, value) in self.overwritten.drain(length..).rev() {
                self.variables[variable].current = value;
            }
        }
        self.scopes.push((block, self.overwritten.len()));
        let first = function[block].params.len() - self.added[block].len();
        for index in 0..self.added[block].len() {
            self.write(function, self.added[block][index], function[block].params[first + index]);
        }
    }

    /// A variable that nothing has written reads as zero.
    pub fn read(&self, function: &mut Function, variable: Variable) -> Value {
        let data = &self.variables[variable];
        data.current.expand().unwrap_or_else(|| function.bits(data.ty, 0))
    }

    pub fn write(&mut self, function: &mut Function, variable: Variable, value: Value) {
        let data = &mut self.variables[variable];
        self.overwritten.push((variable, std::mem::replace(&mut data.current, value.into())));
        if let Some(name) = data.name.as_ref().filter(|_| !function[value].op.is_unplaced()) {
            function.names.entry(value).or_insert_with(|| name.clone());
        }
    }

    /// Gives the block's edges their new arguments.
    pub fn leave(&self, function: &mut Function, block: Block) {
        for index in 0..function[block].terminator.edges().len() {
            for &variable in &self.added[function[block].terminator.edges()[index].target] {
                let value = self.read(function, variable);
                function[block].terminator.edges_mut()[index].args.push(value);
            }
        }
    }
}
