//! Pictures of a module's loops: each value's evolution as text, and the CFG for Graphviz.

use kjit_midend::analysis::scev::Scev;
use kjit_midend::analysis::{ControlFlow, Loop};
use kjit_midend::ir::text::Printer;
use kjit_midend::ir::{Block, Function, Module, Terminator};

use crate::{Options, PassError, pipeline, run_passes};

/// Optimises as far as the first loop pass, with the loops in form, since afterwards many of them
/// are gone.
pub fn prepare_for_listing(module: &mut Module, options: &Options) -> Result<(), PassError> {
    super::explain::retain_unreferenced(module);
    let before = pipeline(options.level).into_iter().take_while(|&pass| pass != "describe-loops");
    run_passes(module, &before.chain(["loop-form"]).collect::<Vec<_>>(), options).map(drop)
}

/// Each function's IR, with the counts of its loops and the evolution of each integer in them.
pub fn evolutions(module: &Module) -> String {
    let mut text = String::new();
    for (_, function) in module.functions() {
        let (flow, ir) = (ControlFlow::new(function), Printer::new(function, &module.symbols));
        let mut scev = Scev::new(function, &flow.cfg, flow.dominators(), flow.loops());
        text += &format!("function {}\n", function.name());
        for &block in flow.cfg.order() {
            text += &format!("{}:\n", ir.block_header(block));
            let around = flow.loops().innermost(block);
            if let Some(id) = around.filter(|&id| flow.loops()[id].header == block) {
                text += &counts(&mut scev, &ir, id);
            }
            let params = function[block].params.iter().map(|&param| (param, None));
            for (value, inst) in params
                .chain(function[block].insts.iter().map(|&inst| (inst, Some(ir.instruction(inst)))))
            {
                let evolution = (around.is_some() && function.ty(value).is_int())
                    .then(|| scev.evolution(value));
                let evolution = evolution
                    .map(|expr| scev.ir_printer(&ir).expr(expr))
                    .filter(|text| *text != ir.value(value));
                text += &match (inst, evolution) {
                    (Some(inst), Some(evolution)) => format!("    {inst:<40} ; {evolution}\n"),
                    (Some(inst), None) => format!("    {inst}\n"),
                    (None, Some(evolution)) => format!("    ; {} = {evolution}\n", ir.value(value)),
                    (None, None) => continue,
                };
            }
            text += &format!("    {}\n", ir.terminator(&function[block].terminator));
        }
        text += "\n";
    }
    text
}

fn counts(scev: &mut Scev, ir: &Printer, id: Loop) -> String {
    let (exits, backedges) = (scev.exits(id), scev.backedge_count(id));
    let printer = scev.ir_printer(ir);
    let backedges = backedges.map_or("unknown".into(), |backedges| printer.expr(backedges.count));
    let mut text =
        format!("    ; loop of depth {}, backedge count {backedges}\n", scev.loops[id].depth);
    for exit in exits.iter() {
        for test in &exit.tests {
            let proviso =
                test.proviso.map_or(String::new(), |test| format!(" if {}", printer.test(test)));
            text += &format!(
                "    ; exit from {} after {}{proviso}\n",
                ir.block(exit.from),
                printer.expr(test.solution.count)
            );
        }
    }
    text
}

/// One graph for the module, with a cluster for each function and, nested in it, for each loop.
pub fn dot(module: &Module) -> String {
    let mut text = String::from("digraph kjit {\nnode [shape=box, fontname=monospace];\n");
    for (symbol, function) in module.functions() {
        let (flow, ir) = (ControlFlow::new(function), Printer::new(function, &module.symbols));
        let loops = flow.loops();
        let node = |block: Block| format!("{symbol}_{}", ir.block(block));
        text += &format!("subgraph cluster_{symbol} {{\nlabel=\"{}\";\n", escape(function.name()));
        let mut blocks = flow.cfg.order().to_vec();
        let path = |block: Block| {
            loops.enclosing(block).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
        };
        blocks.sort_by_cached_key(|&block| path(block));
        let mut open: Vec<Loop> = Vec::new();
        for block in blocks {
            let around = path(block);
            let shared = open.iter().zip(&around).take_while(|(a, b)| a == b).count();
            text += &"}\n".repeat(open.len() - shared);
            for &id in &around[shared..] {
                let label = loop_label(module, function, loops[id].header);
                text += &format!("subgraph cluster_{symbol}_{id} {{\nlabel=\"{label}\";\n");
            }
            open = around;
            text +=
                &format!("{} [label=\"{}\"];\n", node(block), block_label(function, &ir, block));
        }
        text += &"}\n".repeat(open.len() + 1);
        for &block in flow.cfg.order() {
            for (index, target) in function[block].terminator.successors().enumerate() {
                let is_branch = matches!(function[block].terminator, Terminator::Branch { .. });
                let label = if is_branch { [" [label=true]", " [label=false]"][index] } else { "" };
                text += &format!("{} -> {}{label};\n", node(block), node(target));
            }
        }
    }
    text + "}\n"
}

fn loop_label(module: &Module, function: &Function, header: Block) -> String {
    let position = function[header].source_loop.and_then(|loc| module.position(function, loc));
    position.map_or("loop".into(), |position| format!("loop at line {}", position.line))
}

fn block_label(function: &Function, ir: &Printer, block: Block) -> String {
    let insts = function[block].insts.iter().map(|&inst| ir.instruction(inst));
    let lines = [ir.block_header(block) + ":"]
        .into_iter()
        .chain(insts)
        .chain([ir.terminator(&function[block].terminator)]);
    lines.map(|line| escape(&line) + "\\l").collect()
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
