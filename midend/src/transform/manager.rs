//! Runs a list of passes over a module.
//!
//! Functions are taken in batches, which depend on the module alone, and the functions of a batch
//! cannot see each other. So the result is the same with any number of threads.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;

use super::{Changed, PassContext};
use crate::analysis::CallGraph;
use crate::ir::{Function, Module, Symbol, verify_function};

/// Below this many values in a module, starting threads costs more than they save.
const PARALLEL_VALUES: usize = 20_000;
/// And below this many in a batch, waking them does.
const PARALLEL_BATCH: usize = 600;

pub struct Pass<'a> {
    /// Passes of one name in one list must do the same.
    pub name: &'static str,
    pub action: Action<'a>,
}

type OnFunction<'a> = dyn Fn(&mut Function, &PassContext) -> Changed + Sync + 'a;

pub enum Action<'a> {
    /// Consecutive function passes run together on one function at a time, callees first.
    Function(Box<OnFunction<'a>>),
    Module(fn(&mut Module) -> Changed),
}

impl<'a> Pass<'a> {
    pub fn new(
        name: &'static str,
        run: impl Fn(&mut Function, &PassContext) -> Changed + Sync + 'a,
    ) -> Pass<'a> {
        Pass { name, action: Action::Function(Box::new(run)) }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// Verify a function after each pass that changes it.
    pub verify: bool,
    /// Fill in `Report::times`.
    pub time: bool,
    /// Use all cores for a large module. It names the passes that read other functions' bodies,
    /// which must then wait for the callees.
    pub parallel: Option<fn(&str) -> bool>,
    /// Function passes run only on the functions that this accepts.
    pub only: Option<&'a dyn Fn(Symbol) -> bool>,
}

#[derive(Debug, thiserror::Error)]
pub enum PassError {
    #[error("there is no pass named `{0}`")]
    Unknown(String),
    #[error("internal error: the pass `{pass}` left invalid IR: {message}")]
    InvalidIr { pass: &'static str, message: String },
}

#[derive(Debug, Default)]
pub struct Report {
    /// One entry for each pass that ran, in the order of their first runs. The threads' times add up.
    pub times: Vec<PassTime>,
}

#[derive(Clone, Copy, Debug)]
pub struct PassTime {
    pub name: &'static str,
    pub time: Duration,
}

pub fn run_passes(
    module: &mut Module,
    passes: &[Pass],
    options: &Options,
) -> Result<Report, PassError> {
    let manager = Manager { verify: options.verify, report: options.time.then(Mutex::default) };
    let is_local = |pass: &Pass| matches!(pass.action, Action::Function(_));
    for group in passes.chunk_by(|a, b| is_local(a) && is_local(b)) {
        if let Action::Module(run) = group[0].action {
            manager.timed(group[0].name, || run(module));
            continue;
        }
        let graph = CallGraph::new(module);
        let mut order = graph.callees_first.clone();
        order.retain(|&symbol| options.only.is_none_or(|accepts| accepts(symbol)));
        let mut batch_of = SecondaryMap::<Symbol, u32>::new();
        match options.parallel.filter(|_| values(module, &order) >= PARALLEL_VALUES) {
            Some(reads_bodies) if group.iter().any(|pass| reads_bodies(pass.name)) => {
                batch_of.clone_from(&graph.heights);
            }
            Some(_) => {}
            None => (0..).zip(&order).for_each(|(index, &symbol)| batch_of[symbol] = index),
        }
        order.sort_by_key(|&symbol| batch_of[symbol]);
        for batch in order.chunk_by(|&a, &b| batch_of[a] == batch_of[b]) {
            manager.run_on_batch(module, &graph, batch, group)?;
        }
    }
    let report = manager.report.unwrap_or_default();
    Ok(report.into_inner().unwrap_or_else(PoisonError::into_inner))
}

fn values(module: &Module, symbols: &[Symbol]) -> usize {
    symbols.iter().filter_map(|&symbol| module.body(symbol)).map(|body| body.values.len()).sum()
}

struct Manager {
    verify: bool,
    report: Option<Mutex<Report>>,
}

impl Manager {
    fn run_on_batch(
        &self,
        module: &mut Module,
        graph: &CallGraph,
        batch: &[Symbol],
        passes: &[Pass],
    ) -> Result<(), PassError> {
        let is_parallel = batch.len() > 1 && values(module, batch) >= PARALLEL_BATCH;
        let mut bodies: Vec<(Symbol, Box<Function>)> = batch
            .iter()
            .filter_map(|&symbol| Some((symbol, module.bodies[symbol].take()?)))
            .collect();
        let run = |(symbol, function): &mut (Symbol, Box<Function>)| {
            self.run_on_function(function, &PassContext::new(module, graph, *symbol), passes).err()
        };
        let error = if is_parallel {
            // The largest first, and each by itself, so that no thread is left with a long tail.
            bodies.sort_by_key(|(_, function)| std::cmp::Reverse(function.values.len()));
            bodies.par_iter_mut().with_max_len(1).find_map_first(run)
        } else {
            bodies.iter_mut().find_map(run)
        };
        bodies.into_iter().for_each(|(symbol, function)| module.bodies[symbol] = Some(function));
        error.map_or(Ok(()), Err)
    }

    fn run_on_function(
        &self,
        function: &mut Function,
        context: &PassContext,
        passes: &[Pass],
    ) -> Result<(), PassError> {
        let mut idle = Vec::new();
        let mut any_change = false;
        for pass in passes {
            let &Pass { name, action: Action::Function(ref run) } = pass else { continue };
            if idle.contains(&name) {
                continue;
            }
            if self.timed(name, || run(function, context)) == Changed::No {
                idle.push(name);
                continue;
            }
            if self.verify
                && let Err(error) = verify_function(function, context.symbols)
            {
                return Err(PassError::InvalidIr { pass: name, message: error.to_string() });
            }
            idle.clear();
            any_change = true;
        }
        if any_change {
            function.compact();
        }
        Ok(())
    }

    fn timed(&self, name: &'static str, run: impl FnOnce() -> Changed) -> Changed {
        let Some(report) = &self.report else { return run() };
        let start = Instant::now();
        let changed = run();
        let time = start.elapsed();
        let times = &mut report.lock().unwrap_or_else(PoisonError::into_inner).times;
        match times.iter_mut().find(|entry| entry.name == name) {
            Some(entry) => entry.time += time,
            None => times.push(PassTime { name, time }),
        }
        changed
    }
}
