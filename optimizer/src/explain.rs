//! Gives each loop of the source one verdict, from the passes' log and from the code that came out.
//!
//! The code has the last word: a loop is kept if any copy of it is still a cycle, whatever the log
//! says of the others.

use cranelift_entity::EntitySet;
use kjit_midend::analysis::scev::Sign;
use kjit_midend::analysis::{ControlFlow, referenced_symbols};
use kjit_midend::ir::{Function, Linkage, Module, Pos, SourceLoop, Symbol, UnitId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::log::{Counts, Entry, Event, LoopLog};
use crate::{Level, Options, PassError, optimize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Replaced by its closed form, or dead.
    Closed,
    /// Replaced by copies of its body.
    Unrolled,
    Kept,
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub unit: UnitId,
    pub source: SourceLoop,
    pub counts: Counts,
    pub widened: Option<Sign>,
    pub interchanged: bool,
    /// The trips that it makes at once, or why it makes one. `None` if that was never a question.
    pub vectorized: Option<Result<u32, String>>,
    pub outcome: Outcome,
    pub reason: String,
}

type LoopKey = (UnitId, Pos);

/// Optimises the module, and explains its loops in source order.
pub fn explain_loops(
    module: &mut Module,
    options: &Options,
) -> Result<Vec<Explanation>, PassError> {
    retain_unreferenced(module);
    let cycles_before = survivors(module);
    let log = LoopLog::default();
    optimize(module, &Options { loop_log: Some(&log), ..*options })?;
    let mut entries: FxHashMap<LoopKey, Vec<Entry>> = FxHashMap::default();
    log.into_entries()
        .into_iter()
        .for_each(|entry| entries.entry(entry.place).or_default().push(entry));
    let cycles = survivors(module);

    let mut explanations = Vec::new();
    for (unit, data) in &module.units {
        for source in &data.loops {
            let place = (unit, source.pos);
            // A label that nothing jumps back to is no loop, and nor is a macro's
            // `do { } while (0)`.
            let is_no_loop = source.is_label
                || (source.body.is_none() && !data.sources.macros(source.pos).is_empty());
            if !is_no_loop
                || entries.contains_key(&place)
                || cycles.contains_key(&place)
                || source.is_label && cycles_before.contains_key(&place)
            {
                let entries = entries.get(&place).map_or(&[][..], Vec::as_slice);
                explanations.push(explain(
                    unit,
                    source,
                    entries,
                    cycles.get(&place),
                    options.level,
                ));
            }
        }
    }
    Ok(explanations)
}

/// A function that nothing calls would vanish, with its loops unexplained.
pub(super) fn retain_unreferenced(module: &mut Module) {
    let is_root = |symbol: &Symbol| {
        let data = &module.symbols[*symbol];
        data.retained || (data.linkage != Linkage::Internal && !data.attributes().inline_only)
    };
    let mut work: Vec<Symbol> = module.symbols.keys().filter(is_root).collect();
    let mut reached = EntitySet::new();
    while let Some(symbol) = work.pop() {
        if reached.insert(symbol) {
            work.extend(referenced_symbols(module, symbol));
        }
    }
    let unreached: Vec<Symbol> =
        module.functions().map(|(symbol, _)| symbol).filter(|&s| !reached.contains(s)).collect();
    unreached.into_iter().for_each(|symbol| module.symbols[symbol].retained = true);
}

/// The source loops that are cycles, other than as fallbacks, with the functions in which they are.
fn survivors(module: &Module) -> FxHashMap<LoopKey, FxHashSet<Symbol>> {
    let mut found: FxHashMap<LoopKey, FxHashSet<Symbol>> = FxHashMap::default();
    for (symbol, function) in module.functions() {
        for place in cycles(module, function) {
            found.entry(place).or_default().insert(symbol);
        }
    }
    found
}

fn cycles(module: &Module, function: &Function) -> Vec<LoopKey> {
    let flow = ControlFlow::new(function);
    let heads = flow
        .cfg
        .order()
        .iter()
        .copied()
        .filter(|&block| flow.heads_cycle(block) && !function[block].is_fallback);
    let (marked, unmarked): (Vec<_>, Vec<_>) =
        heads.partition(|&block| function[block].source_loop.is_some());
    let marks = marked.into_iter().filter_map(|block| function[block].source_loop);
    let mut places: Vec<LoopKey> =
        marks.map(|loc| (function.frames[loc.frame].unit, loc.pos)).collect();
    // A cycle that is entered in the middle has no marked head. It belongs to the statement around
    // its jump back.
    for head in unmarked {
        let Some(&from) = flow.cfg.predecessors(head).last() else { continue };
        let loc = function[from].terminator_loc;
        let unit = function.frames[loc.frame].unit;
        let around = module.units[unit]
            .loops
            .iter()
            .rev()
            .filter(|source| !source.is_label && (source.pos..=source.end).contains(&loc.pos));
        let unclaimed =
            around.map(|source| (unit, source.pos)).find(|place| !places.contains(place));
        places.extend(unclaimed);
    }
    places
}

fn explain(
    unit: UnitId,
    source: &SourceLoop,
    entries: &[Entry],
    hosts: Option<&FxHashSet<Symbol>>,
    level: Level,
) -> Explanation {
    let counts = |entry: &Entry| match &entry.event {
        Event::Counts(counts) => {
            Some(((entry.is_inlined, counts.trip_count.is_none()), counts.clone()))
        }
        _ => None,
    };
    let mut explanation = Explanation {
        unit,
        source: source.clone(),
        counts: entries
            .iter()
            .filter_map(counts)
            .min_by_key(|&(rank, _)| rank)
            .unwrap_or_default()
            .1,
        widened: None,
        interchanged: entries.iter().any(|entry| matches!(entry.event, Event::Interchanged)),
        vectorized: None,
        outcome: Outcome::Closed,
        reason: "it is never reached, or never repeats".into(),
    };
    if hosts.is_some() {
        explanation.outcome = Outcome::Kept;
        explanation.reason = if level == Level::O0 {
            "optimisation is off"
        } else {
            "it is not a loop that can be analysed"
        }
        .into();
    }
    let mut remarks: Vec<&str> = Vec::new();
    for entry in entries {
        let is_in_survivor = hosts.is_some_and(|hosts| hosts.contains(&entry.host));
        match (&entry.event, hosts) {
            (Event::Closed(reason), None) => {
                (explanation.outcome, explanation.reason) = (Outcome::Closed, reason.clone())
            }
            (Event::Unrolled, None) => {
                (explanation.outcome, explanation.reason) =
                    (Outcome::Unrolled, "replaced by a copy of its body for each trip".into());
            }
            (Event::Kept(reason), Some(_)) => explanation.reason.clone_from(reason),
            (&Event::Widened(sign), _) if is_in_survivor => {
                explanation.widened = explanation.widened.or(Some(sign))
            }
            (&Event::Vectorized(width), _) if hosts.is_some() => {
                explanation.vectorized = Some(Ok(width))
            }
            (Event::Scalar(reason), _) if is_in_survivor => {
                explanation.vectorized.get_or_insert_with(|| Err(reason.clone()));
            }
            (Event::Remark(remark), Some(_)) if !remarks.contains(&&remark[..]) => {
                remarks.push(remark)
            }
            _ => {}
        }
    }
    remarks.retain(|remark| !remark.ends_with(&explanation.reason));
    remarks.into_iter().for_each(|remark| explanation.reason.extend(["; ", remark]));
    explanation
}
