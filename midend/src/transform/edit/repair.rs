//! Restores SSA after code has been copied, so that each use of a value gets whichever of its
//! copies reaches it.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::{SsaBuilder, Variable, remove_unreachable_blocks};
use crate::analysis::ControlFlow;
use crate::ir::{Block, Function, Value};

/// `apply` sweeps the whole function, so a pass collects all of its copies first.
#[derive(Default)]
pub struct SsaRepair {
    builder: SsaBuilder,
    variables: SecondaryMap<Value, PackedOption<Variable>>,
    copies: SecondaryMap<Block, Vec<(Variable, Value)>>,
    any: bool,
}

impl SsaRepair {
    /// On leaving `block`, `original` stands for `copy`, which is any value that the block's
    /// terminator could use. `original` itself still counts from where it is defined, if that is
    /// reachable.
    pub fn define(&mut self, function: &Function, original: Value, block: Block, copy: Value) {
        let variable = self.variables[original].expand().unwrap_or_else(|| {
            self.builder.declare(function.ty(original), function.names.get(&original).cloned())
        });
        self.variables[original] = variable.into();
        self.copies[block].push((variable, copy));
        self.any = true;
    }

    /// Also removes unreachable blocks, unless there is nothing to repair. `flow` describes the
    /// edited function.
    pub fn apply(mut self, function: &mut Function, flow: &ControlFlow) {
        if !self.any {
            return;
        }
        remove_unreachable_blocks(function, &flow.cfg);
        for &block in &function.layout {
            self.note_accesses(function, block);
        }
        let SsaRepair { builder, variables, copies, .. } = self;
        let mut renamer = builder.place_params(function, flow);
        for &block in flow.dominators().preorder() {
            renamer.enter(function, block);
            let params = function[block].params.len();
            for index in 0..params + function[block].insts.len() {
                let data = &function[block];
                let value =
                    if index < params { data.params[index] } else { data.insts[index - params] };
                for position in 0..function[value].args.len() {
                    if let Some(variable) = variables[function[value].args[position]].expand() {
                        function[value].args[position] = renamer.read(function, variable);
                    }
                }
                if let Some(variable) = variables[value].expand() {
                    renamer.write(function, variable, value);
                }
            }
            let mut terminator = function[block].terminator.clone();
            let mut current = |value| {
                variables[value].expand().map_or(value, |known| renamer.read(function, known))
            };
            terminator.map_uses(&mut current);
            let writes: SmallVec<[_; 8]> =
                copies[block].iter().map(|&(to, copy)| (to, current(copy))).collect();
            function[block].terminator = terminator;
            writes
                .into_iter()
                .for_each(|(variable, value)| renamer.write(function, variable, value));
            renamer.leave(function, block);
        }
    }

    fn note_accesses(&mut self, function: &Function, block: Block) {
        let data = &function[block];
        for &value in data.params.iter().chain(&data.insts) {
            for read in function[value].args.iter().filter_map(|&arg| self.variables[arg].expand())
            {
                self.builder.note_read(read, block);
            }
            if let Some(variable) = self.variables[value].expand() {
                self.builder.note_write(variable, block);
            }
        }
        let last_reads =
            data.terminator.uses().chain(self.copies[block].iter().map(|&(_, copy)| copy));
        for read in last_reads.filter_map(|used| self.variables[used].expand()) {
            self.builder.note_read(read, block);
        }
        for &(variable, _) in &self.copies[block] {
            self.builder.note_write(variable, block);
        }
    }
}
