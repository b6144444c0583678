//! Terminators, traps and inline `asm`.

use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder};
use kjit_midend::analysis::Shape;
use kjit_midend::ir::{Asm, Block, Edge, Terminator, Trap, Value};
use kjit_midend::transform::simplify_cfg::edge_beyond;
use smallvec::SmallVec;

use super::output::OWN_TRAP;
use super::placement::likely_edge;
use super::{Translator, clif_type};
use crate::code::TrapCause;

impl Translator<'_> {
    pub fn terminator(&mut self, block: Block) {
        match &self.function[block].terminator {
            Terminator::Jump(edge) => self.jump(edge),
            Terminator::Branch { condition, edges, .. } => self.branch(block, *condition, edges),
            Terminator::Switch { value, cases, edges } => self.switch(block, *value, cases, edges),
            Terminator::Return(value) => self.give_result(*value),
            Terminator::Trap(Trap::Unreachable) => self.trap(TrapCause::Unreachable),
            Terminator::Trap(Trap::Explicit) => self.trap(TrapCause::Explicit),
        }
    }

    /// Falls through to the likely edge, or else to the first. An unlikely edge gets a block for
    /// its register moves, which would otherwise lie in the way.
    fn branch(&mut self, block: Block, condition: Value, edges: &[Edge; 2]) {
        let likely = likely_edge(self.function, self.flow, block);
        let (condition, next) = match Shape::of(self.function, condition) {
            Shape::Compare(cond, left, right) if likely != Some(1) => {
                (self.compare(cond.negated(), left, right), 0)
            }
            _ => (self.value(condition), 1),
        };
        let (near, far) = (&edges[next], &edges[1 - next]);
        let is_latch = self.flow.cfg.rank(near.target) <= self.flow.cfg.rank(block);
        let needs_detour = likely == Some(next) && self.flow.cfg.predecessors(far.target).len() > 1;
        let detour = needs_detour.then(|| self.builder.create_block());
        let (then, then_args) =
            detour.map_or_else(|| self.edge(far), |block| (block, SmallVec::new()));
        let (otherwise, otherwise_args) = self.edge(near);
        self.builder.ins().brif(condition, then, &then_args, otherwise, &otherwise_args);
        if let Some(detour) = detour {
            self.builder.switch_to_block(detour);
            if !is_latch {
                self.builder.set_cold_block(detour);
            }
            self.jump(far);
        }
    }

    fn edge(&mut self, edge: &Edge) -> (clif::Block, SmallVec<[BlockArg; 8]>) {
        let (target, args) = if self.steering.empty_latch == Some(edge.target) {
            let beyond = edge_beyond(self.function, edge);
            (beyond.target, beyond.args)
        } else {
            (edge.target, edge.args.clone())
        };
        (self.blocks[target].unwrap(), args.iter().map(|&arg| self.value(arg).into()).collect())
    }

    pub fn jump(&mut self, edge: &Edge) {
        let (target, args) = self.edge(edge);
        self.builder.ins().jump(target, &args);
    }

    /// Gives the next instructions a number by which to find their bytes. Their place stays.
    pub fn own_location(&mut self) -> u32 {
        let location = self.tables.locations.last().copied();
        let index = self.tables.locations.len() as u32;
        self.tables.locations.extend(location);
        self.builder.set_srcloc(clif::SourceLoc::new(index));
        index
    }

    fn trap(&mut self, cause: TrapCause) {
        let index = self.own_location();
        self.tables.traps.insert(index, cause);
        // A block that only traps would be folded into its branch, and take the branch's location.
        self.builder.ins().sequence_point();
        self.builder.ins().trap(OWN_TRAP);
    }

    pub fn asm(&mut self, asm: &Asm) {
        if !asm.is_empty() {
            self.trap(TrapCause::Asm(asm.template.clone()));
            let never_reached = self.builder.create_block();
            self.builder.switch_to_block(never_reached);
        } else if asm.writes_memory() {
            self.builder.ins().sequence_point();
        }
    }

    pub fn asm_output(&mut self, output: Value) -> clif::Value {
        let ty = self.function.ty(output);
        let Some(input) = self.function.tied_input(output) else { return self.constant(ty, 0) };
        let input = self.value(input);
        self.reinterpret(input, clif_type(ty))
    }
}
