//! The functions that start a file, as the kernel's boot would call them.

use std::path::PathBuf;
use std::sync::Arc;

use kjit_midend::ir::{Linkage, Module, Symbol, UnitId};

use super::parts::BOOT;

/// The levels of initcall, in order.
const LEVELS: &[&str] = &[
    "early", "0", "0s", "1", "1s", "2", "2s", "3", "3s", "4", "4s", "5", "5s", "rootfs", "6", "6s",
    "7", "7s",
];

/// The functions that start a module's files, in the order in which the kernel calls them. Within
/// a level that is the order of the files, and then of the source. Each comes with its level, which
/// is zero for those of [`BOOT`].
pub(super) fn initcalls(module: &Module) -> Vec<(usize, Symbol)> {
    let level = |section: &str| {
        let level = section.strip_prefix(".initcall")?.strip_suffix(".init")?;
        LEVELS.iter().position(|&known| known == level).map(|at| BOOT.len() + at)
    };
    let mut calls = Vec::new();
    for (symbol, data) in module.symbols.iter().filter(|&(symbol, _)| module.is_defined(symbol)) {
        // A loadable module has one function, which runs with the drivers'.
        let by_name = match &*data.name {
            _ if data.linkage == Linkage::Internal => None,
            "init_module" => level(".initcall6.init"),
            name => BOOT.iter().position(|&known| known == name),
        };
        calls.extend(by_name.map(|rank| (rank, module.aliased(symbol))));
        if let (Some(rank), Some(entries)) = (data.section.as_deref().and_then(level), data.data())
        {
            calls.extend(entries.relocations.iter().map(|entry| (rank, entry.symbol)));
        }
    }
    // Where an entry is an offset, the header writes it in assembly:
    //     .section ".initcall6.init", "a"; name: .long function - .
    for (unit, contents) in &module.units {
        calls.extend(contents.assembly.iter().filter_map(|(_, text)| {
            let name = text.split_once(".long")?.1.split_whitespace().next()?;
            Some((level(text.split('"').nth(1)?)?, function_in(module, unit, name)?))
        }));
    }
    calls.sort_by_key(|&(rank, _)| rank);
    calls.into_iter().map(|(rank, call)| ((rank + 1).saturating_sub(BOOT.len()), call)).collect()
}

fn function_in(module: &Module, unit: UnitId, name: &str) -> Option<Symbol> {
    let is_wanted = |&symbol: &Symbol| {
        let data = &module.symbols[symbol];
        &*data.name == name && data.declared_at.is_some_and(|(owner, _)| owner == unit)
    };
    module.symbols.keys().find(is_wanted).or_else(|| module.find(name))
}

/// The initcalls of the files that have been linked on demand, until they run.
///
/// An initcall may use another file. In a kernel, only that file's initcalls up to the same level
/// would have run by then, so its later ones wait.
#[derive(Default)]
pub(super) struct Agenda {
    waiting: Vec<Initcall>,
    added: usize,
    /// The level of each initcall that is running, outermost first.
    running: Vec<usize>,
}

pub(super) struct Initcall {
    pub name: Arc<str>,
    pub file: PathBuf,
    /// No initcall, but a function that one would have called, after who knows what.
    pub is_step: bool,
    level: usize,
    number: usize,
}

impl Agenda {
    /// Stands for the present moment in [`Agenda::begin_next`].
    pub fn mark(&self) -> usize {
        self.added
    }

    pub fn add(&mut self, level: usize, name: Arc<str>, file: PathBuf) {
        self.waiting.push(Initcall { name, file, is_step: false, level, number: self.added });
        self.added += 1;
    }

    /// Adds a function that an initcall would have called. It is due at once.
    pub fn add_step(&mut self, name: Arc<str>, file: PathBuf) {
        let of_drivers = LEVELS.iter().position(|&level| level == "6").map_or(0, |at| at + 1);
        let level = self.running.last().copied().unwrap_or(of_drivers);
        self.waiting.push(Initcall { name, file, is_step: true, level, number: self.added });
        self.added += 1;
    }

    /// The first that is due of those added since `mark`. Call [`Agenda::end`] after it.
    pub fn begin_next(&mut self, mark: usize) -> Option<Initcall> {
        let is_due = |call: &Initcall| match self.running.last() {
            Some(&level) => call.number >= mark && call.level <= level,
            None => true,
        };
        let due = self.waiting.iter().enumerate().filter(|(_, call)| is_due(call));
        let (index, call) = due.min_by_key(|(_, call)| call.level)?;
        self.running.push(call.level);
        Some(self.waiting.remove(index))
    }

    pub fn end(&mut self) {
        self.running.pop();
    }
}
