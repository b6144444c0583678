//! Counts how often each line, function and branch runs.
//!
//! The counters go into the frontend's own blocks, before anything is inlined or folded, so they
//! describe the source whatever the optimiser does.

mod report;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use kjit_midend::checks;
use kjit_midend::ir::{
    Access, BinaryOp, Block, Builder, Data, Function, Linkage, Loc, Module, Op, Pos, Symbol,
    SymbolData, SymbolKind, Terminator, Trap, Type, Value,
};
use kjit_midend::transform::edit::split_edge;
pub use report::Coverage;
use report::FileCoverage;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::blame::is_library;
use crate::protocol::COUNTERS;

/// What one function's counters stand for. The first counts its calls.
pub struct Counted {
    /// Listed by the user, and so worth a report even if nothing in it runs.
    is_listed: bool,
    file: Arc<str>,
    name: Arc<str>,
    line: u32,
    pub counters: usize,
    /// A line, and a counter of some code on it.
    lines: Vec<(u32, usize)>,
    /// A line, and the counter of each way out of a decision there.
    branches: Vec<(u32, Vec<usize>)>,
}

/// Adds counters to all but the functions of library headers. `directories` are where each unit's
/// relative paths start.
pub fn add_counters(
    module: &mut Module,
    counted: &mut Vec<Counted>,
    is_listed: bool,
    directories: &[&Path],
) {
    let unset = module.find(checks::UNSET);
    for symbol in module.symbols.keys() {
        let Some(mut function) = module.bodies[symbol].take() else { continue };
        let start = module.position(&function, Loc::at(defined_at(module, symbol, &function)));
        if let Some(start) = start.filter(|start| !is_library(&start.file)) {
            let unit = function.frames[Loc::UNKNOWN.frame].unit;
            let mut plan = Counted {
                is_listed,
                file: directories[unit.as_u32() as usize]
                    .join(&*start.file)
                    .to_string_lossy()
                    .into(),
                name: function.name().clone(),
                line: start.line,
                counters: 0,
                lines: vec![(start.line, 0)],
                branches: Vec::new(),
            };
            let (array, sources) = (module.symbols.next_key(), module.units[unit].sources.clone());
            let line = |pos| Some(sources.position(pos).filter(|at| at.file == start.file)?.line);
            let is_brace = &|pos| {
                let text = line(pos).and_then(|line| sources.line_text(&start.file, line));
                text.is_some_and(|text| text.trim_start().starts_with('}'))
            };
            Counter {
                function: &mut function,
                plan: &mut plan,
                array,
                unset,
                line: &line,
                is_brace,
            }
            .run();

            let data = Data { size: 8 * plan.counters as u64, align: 8, ..Data::default() };
            let (name, kind) =
                (format!("{COUNTERS}{}", counted.len()), SymbolKind::Data(Some(data)));
            module.symbols.push(SymbolData::new(name.into(), Linkage::Internal, kind));
            counted.push(plan);
            if let SymbolKind::Function { attributes, .. } = &mut module.symbols[symbol].kind {
                (attributes.no_writes, attributes.no_reads) = (false, false);
            }
        }
        module.bodies[symbol] = Some(function);
    }
}

/// Where the function's name stands in its definition.
fn defined_at(module: &Module, symbol: Symbol, function: &Function) -> Pos {
    let first = || function.insts().next().map(|inst| function[inst].loc.pos);
    module.symbols[symbol].declared_at.map(|(_, pos)| pos).or_else(first).unwrap_or(Pos::UNKNOWN)
}

struct Counter<'a> {
    function: &'a mut Function,
    plan: &'a mut Counted,
    array: Symbol,
    unset: Option<Symbol>,
    line: &'a dyn Fn(Pos) -> Option<u32>,
    is_brace: &'a dyn Fn(Pos) -> bool,
}

impl Counter<'_> {
    fn run(&mut self) {
        let (mut seen, mut turns) = (FxHashSet::default(), Vec::new());
        let mut firsts = FxHashMap::default();
        let ends = self.function.layout.iter().map(|&block| &self.function[block].terminator);
        let returns = ends.filter(|end| matches!(end, Terminator::Return(_))).count();
        for block in self.function.layout.clone() {
            if self.is_failed_check(block) {
                continue;
            }
            let insts = std::mem::take(&mut self.function[block].insts);
            let mut counter = self.count(block);
            firsts.insert(block, counter);
            for inst in insts {
                self.function[block].insts.push(inst);
                if self.only_declares(inst) {
                    continue;
                }
                let pos = self.function[inst].loc.pos;
                seen.insert(pos);
                self.note(pos, counter);
                // A call may never come back, as when an assertion fails.
                if matches!(self.function[inst].op, Op::Call(_)) {
                    counter = self.count(block);
                }
            }
            let (end, pos) =
                (&self.function[block].terminator, self.function[block].terminator_loc.pos);
            match end {
                // As for gcov, going round a loop counts on its line, if that has other code.
                Terminator::Jump(edge)
                    if self.function[edge.target].source_loop == Some(Loc::at(pos)) =>
                {
                    turns.push((pos, edge.target))
                }
                // A jump that the source does not spell borrows the place of what came before it.
                Terminator::Jump(_) | Terminator::Trap(Trap::Unreachable) if !seen.insert(pos) => {}
                // A closing brace has code only if nothing else returns.
                Terminator::Return(_) if returns > 1 && (self.is_brace)(pos) => {}
                _ => self.note(pos, counter),
            }
            seen.insert(pos);
            self.count_edges(block, pos);
        }
        for (pos, header) in turns {
            if self.plan.lines.iter().any(|&(line, _)| (self.line)(pos) == Some(line)) {
                self.note(pos, firsts[&header]);
            }
        }
    }

    fn is_failed_check(&self, block: Block) -> bool {
        let data = &self.function[block];
        let is_call = |&last: &Value| matches!(self.function[last].op, Op::Call(_));
        data.terminator == Terminator::Trap(Trap::Explicit)
            && data.insts.last().is_some_and(is_call)
    }

    /// Whether it is part of marking a new variable as uninitialised.
    fn only_declares(&self, inst: Value) -> bool {
        let is_mark = |&value: &Value| {
            self.unset.is_some() && self.function.direct_callee(value) == self.unset
        };
        is_mark(&inst) || self.function[inst].args.iter().any(is_mark)
    }

    fn count_edges(&mut self, block: Block, pos: Pos) {
        let end = &self.function[block].terminator;
        // Neither `__builtin_constant_p` nor a check is a decision that a test could turn.
        let is_static =
            end.operand().is_some_and(|value| self.function[value].op == Op::IsConstant);
        let ways = end.edges().len();
        if ways < 2 || is_static || end.successors().any(|next| self.is_failed_check(next)) {
            return;
        }
        let count_edge = |edge| {
            let middle = split_edge(self.function, block, edge);
            self.count(middle)
        };
        let counters = (0..ways).map(count_edge).collect();
        self.plan.branches.extend((self.line)(pos).map(|line| (line, counters)));
    }

    fn note(&mut self, pos: Pos, counter: usize) {
        let entry = (self.line)(pos).map(|line| (line, counter));
        self.plan.lines.extend(entry.filter(|entry| self.plan.lines.last() != Some(entry)));
    }

    /// Appends the increment of a new counter to a block.
    fn count(&mut self, block: Block) -> usize {
        let array = self.function.symbol_addr(self.array);
        let mut code = Builder::at_end(self.function, block, Loc::UNKNOWN);
        let (address, access) =
            (code.offset(array, 8 * self.plan.counters as i64), Access::aligned(8));
        let old = code.load(Type::I64, address, access);
        let new = code.binary_const(BinaryOp::Add, old, 1);
        code.store(address, new, access);
        self.plan.counters += 1;
        self.plan.counters - 1
    }
}

/// `read` gives the counters of a function by its index, unless they never got into the program.
pub fn collect(counted: &[Counted], read: impl Fn(usize) -> Option<Vec<u64>>) -> Coverage {
    let mut files = BTreeMap::<String, (bool, FileCoverage)>::new();
    for (index, function) in counted.iter().enumerate() {
        let counts = read(index).unwrap_or_else(|| vec![0; function.counters]);
        let (is_wanted, file) = files.entry(function.file.to_string()).or_default();
        *is_wanted |= function.is_listed || counts[0] > 0;
        *file.functions.entry((function.line, function.name.to_string())).or_default() += counts[0];

        // A line ran as often as its busiest part: for a loop on one line, that is the test.
        let mut lines = BTreeMap::<u32, u64>::new();
        for &(line, counter) in &function.lines {
            let count = lines.entry(line).or_default();
            *count = counts[counter].max(*count);
        }
        lines.into_iter().for_each(|(line, count)| *file.lines.entry(line).or_default() += count);
        for (number, (line, counters)) in function.branches.iter().enumerate() {
            let ways = file.branches.entry((*line, number)).or_default();
            ways.resize(ways.len().max(counters.len()), 0);
            ways.iter_mut().zip(counters).for_each(|(way, &counter)| *way += counts[counter]);
        }
    }
    let wanted =
        files.into_iter().filter_map(|(name, (is_wanted, it))| is_wanted.then_some((name, it)));
    Coverage { files: wanted.collect() }
}
