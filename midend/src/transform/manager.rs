//! Runs a list of passes over a module.

use std::time::{Duration, Instant};

use super::table::{Action, PASSES, pipeline};
use super::{Changed, Options, PassContext};
use crate::analysis::CallGraph;
use crate::ir::{Module, Symbol, verify_function};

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

/// Runs the pipeline of `options.level`, after which the module is ready for a back end.
pub fn optimize(module: &mut Module, options: &Options) -> Result<Report, PassError> {
    run_passes(module, &pipeline(options.level), options)
}

pub fn run_passes(
    module: &mut Module,
    names: &[&str],
    options: &Options,
) -> Result<Report, PassError> {
    let find = |&name: &&str| {
        PASSES.iter().position(|pass| pass.0 == name).ok_or(PassError::Unknown(name.into()))
    };
    let passes = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let mut manager = Manager { options, report: Report::default() };
    let is_local = |&pass: &usize| matches!(PASSES[pass].1, Action::Function(_));
    for group in passes.chunk_by(|a, b| is_local(a) && is_local(b)) {
        match PASSES[group[0]] {
            (name, Action::Module(run)) => {
                manager.timed(name, || run(module, options));
            }
            (_, Action::Function(_)) => {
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
        passes: &[usize],
    ) -> Result<(), PassError> {
        let Some(mut function) = module.bodies[symbol].take() else { return Ok(()) };
        let context = PassContext::new(module, graph, symbol, self.options);
        let mut idle = [false; PASSES.len()];
        let mut any_change = false;
        for &pass in passes {
            let (name, Action::Function(run)) = PASSES[pass] else { continue };
            if idle[pass] {
                continue;
            }
            if self.timed(name, || run(&mut function, &context)) == Changed::No {
                idle[pass] = true;
                continue;
            }
            if self.options.verify
                && let Err(error) = verify_function(&function, context.symbols)
            {
                return Err(PassError::InvalidIr { pass: name, message: error.to_string() });
            }
            idle.fill(false);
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
