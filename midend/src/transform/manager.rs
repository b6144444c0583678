//! Runs a list of passes over a module.

use std::time::{Duration, Instant};

use super::{Changed, PassContext};
use crate::analysis::CallGraph;
use crate::ir::{Function, Module, Symbol, verify_function};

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
    /// One entry for each pass that ran, in the order of their first runs.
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
    let mut manager = Manager { options, report: Report::default() };
    let is_local = |pass: &Pass| matches!(pass.action, Action::Function(_));
    for group in passes.chunk_by(|a, b| is_local(a) && is_local(b)) {
        match group[0].action {
            Action::Module(run) => {
                manager.timed(group[0].name, || run(module));
            }
            Action::Function(_) => {
                let graph = CallGraph::new(module);
                for &symbol in &graph.callees_first {
                    if options.only.is_none_or(|accepts| accepts(symbol)) {
                        manager.run_on_function(module, &graph, symbol, group)?;
                    }
                }
            }
        }
    }
    Ok(manager.report)
}

struct Manager<'a> {
    options: &'a Options<'a>,
    report: Report,
}

impl Manager<'_> {
    fn run_on_function(
        &mut self,
        module: &mut Module,
        graph: &CallGraph,
        symbol: Symbol,
        passes: &[Pass],
    ) -> Result<(), PassError> {
        let Some(mut function) = module.bodies[symbol].take() else { return Ok(()) };
        let context = PassContext::new(module, graph, symbol);
        let mut idle = Vec::new();
        let mut any_change = false;
        for pass in passes {
            let &Pass { name, action: Action::Function(ref run) } = pass else { continue };
            if idle.contains(&name) {
                continue;
            }
            if self.timed(name, || run(&mut function, &context)) == Changed::No {
                idle.push(name);
                continue;
            }
            if self.options.verify
                && let Err(error) = verify_function(&function, context.symbols)
            {
                return Err(PassError::InvalidIr { pass: name, message: error.to_string() });
            }
            idle.clear();
            any_change = true;
        }
        if any_change {
            function.compact();
        }
        module.bodies[symbol] = Some(function);
        Ok(())
    }

    fn timed(&mut self, name: &'static str, run: impl FnOnce() -> Changed) -> Changed {
        if !self.options.time {
            return run();
        }
        let start = Instant::now();
        let changed = run();
        let time = start.elapsed();
        match self.report.times.iter_mut().find(|entry| entry.name == name) {
            Some(entry) => entry.time += time,
            None => self.report.times.push(PassTime { name, time }),
        }
        changed
    }
}
