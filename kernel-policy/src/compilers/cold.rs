//! The code that gcc optimises for size even at `-O2`, because it expects it never to run.

use cranelift_entity::EntitySet;
use kjit_midend::analysis::CallGraph;
use kjit_midend::ir::{Block, Linkage, Module, Op, Symbol, Terminator, Trap, Value};

use super::facts::Facts;

/// The functions that are declared cold, and the static ones that only cold functions call.
pub fn cold_functions(module: &Module) -> EntitySet<Symbol> {
    let (mut cold, mut reached_from_warm) = (EntitySet::new(), EntitySet::new());
    for data in module.symbols.values().filter_map(|symbol| symbol.data()) {
        reached_from_warm.extend(data.relocations.iter().map(|relocation| relocation.symbol));
    }
    for symbol in CallGraph::new(module).callees_first.into_iter().rev() {
        let (data, Some(body)) = (&module.symbols[symbol], module.body(symbol)) else { continue };
        let is_private = data.linkage == Linkage::Internal && !data.retained;
        if data.attributes().cold || (is_private && !reached_from_warm.contains(symbol)) {
            cold.insert(symbol);
            let passed = body
                .insts()
                .flat_map(|inst| &body[inst].args[body.direct_callee(inst).iter().len()..]);
            reached_from_warm.extend(passed.filter_map(|&arg| body.symbol(arg)));
        } else {
            reached_from_warm.extend(body.uses().filter_map(|used| body.symbol(used)));
        }
    }
    cold
}

/// The blocks of one function that lie on a path through a cold call or into a `noreturn` one.
pub struct ColdPaths {
    blocks: EntitySet<Block>,
}

impl ColdPaths {
    pub fn new(module: &Module, facts: &Facts) -> ColdPaths {
        let (function, cfg) = (facts.function, &facts.flow.cfg);
        let is_cold_call = |&inst: &Value| {
            function
                .direct_callee(inst)
                .is_some_and(|callee| module.symbols[callee].attributes().cold)
        };
        let calls_cold = |block: Block| function[block].insts.iter().any(is_cold_call);

        let mut doomed = EntitySet::new();
        for &block in cfg.order().iter().rev() {
            let terminator = &function[block].terminator;
            let leads_on = terminator.successors().all(|next| doomed.contains(next));
            if calls_cold(block) || (leads_on && !matches!(terminator, Terminator::Return(_))) {
                doomed.insert(block);
            }
        }
        // A cold call that every run makes is a hint only if no other call comes first.
        let (entry, mut blocks) = (function.entry(), EntitySet::new());
        let first_call =
            function[entry].insts.iter().find(|&&inst| matches!(function[inst].op, Op::Call(_)));
        blocks.extend(first_call.is_some_and(is_cold_call).then_some(entry));
        let is_avoidable = !doomed.contains(entry);
        for &block in &cfg.order()[1..] {
            let is_backedge = |from| facts.flow.dominators().dominates(block, from);
            let follows_cold = cfg
                .predecessors(block)
                .iter()
                .all(|&from| blocks.contains(from) || is_backedge(from));
            let ends_run = function[block].terminator == Terminator::Trap(Trap::Unreachable);
            if follows_cold || (doomed.contains(block) && (is_avoidable || ends_run)) {
                blocks.insert(block);
            }
        }
        ColdPaths { blocks }
    }

    /// gcc sinks an instruction to its users, so it is cold if they all are.
    pub fn contains(&self, facts: &Facts, inst: Value) -> bool {
        facts.block_of(inst).is_some_and(|block| self.blocks.contains(block))
            || facts.uses(inst).iter().all(|used| self.blocks.contains(used.block))
    }
}
