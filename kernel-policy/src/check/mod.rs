//! The check: simplify as gcc and clang would, then ask their models about each operation that is
//! left, and weigh the builds that fail.

mod explain;
mod operations;
mod passes;
mod scope;
mod unused;
mod verdict;

use kjit_midend::ir::{Module, Op, Symbol, Value};
use kjit_midend::target::{Features, Operation, Policy, Support};
use kjit_midend::transform::PassError;

use crate::compilers::{Builds, Column, Compilers, Family, Level, Optimisation, Pipeline};
use crate::{Finding, Linux};
use explain::Subject;

/// What the flags and the options say of the user's build.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub features: Features,
    pub optimisation: Optimisation,
    pub compilers: Compilers,
    /// Helpers that the link has, although Linux does not.
    pub allowed: &'a [String],
    /// Verify the IR after each pass.
    pub verify: bool,
}

/// Asks the models about some of the builds.
#[derive(Clone, Copy)]
struct Judge<'a> {
    settings: &'a Settings<'a>,
    column: &'static Column,
    builds: Builds,
}

/// Finds what would not link, in a module as the frontend leaves it. A place is reported once for
/// each copy of it.
pub fn check(module: Module, settings: &Settings) -> Result<Vec<Finding>, PassError> {
    let column = Column::of(module.target, settings.features);
    // Kernels are built both for speed and for size, so what fails in the other earns a warning.
    let level = settings.optimisation.level;
    let other = if matches!(level, Level::Os | Level::Oz) { Level::O2 } else { Level::Os };
    let judge = Judge { settings, column, builds: column.all().at(level) | column.all().at(other) };

    let suspects = subjects(&module).filter(|&subject| judge.may_hold_finding(subject));
    let suspects: Vec<Symbol> = suspects.map(|subject| subject.symbol).collect();
    if suspects.is_empty() {
        return Ok(Vec::new());
    }
    let mut findings = Vec::new();
    for (pipeline, builds) in judge.pipelines() {
        let judge = Judge { builds, ..judge };
        if !judge.simplify_and_scan(scope::excerpt(&module, &suspects), pipeline)?.is_empty() {
            verdict::merge(&mut findings, judge.simplify_and_scan(module.clone(), pipeline)?);
        }
    }
    Ok(findings.into_iter().map(|finding| judge.weigh(finding)).collect())
}

/// The operations in kjit's own optimised code that need a helper which Linux lacks and the module
/// does not define.
pub fn forbidden_operations(module: &Module) -> Vec<Finding> {
    let mut findings = Vec::new();
    for subject in subjects(module) {
        let function = subject.function;
        let forbidden = |inst| match Linux.support(module.target, Operation::of(function, inst)?) {
            Support::Forbidden(helper) if !defines(module, helper) => Some((inst, helper)),
            _ => None,
        };
        let is_division = |&(inst, _): &(Value, _)| matches!(function[inst].op, Op::Binary(op) if op.is_division());
        let (divisions, floats): (Vec<_>, Vec<_>) =
            function.insts().filter_map(forbidden).partition(is_division);
        findings.extend(divisions.iter().map(|&(inst, name)| subject.division(inst).name(name)));
        let floats = operations::one_for_each_line(subject, floats);
        findings.extend(floats.into_iter().map(|(finding, helper)| finding.name(helper)));
    }
    findings
}

impl Judge<'_> {
    /// The builds, in groups that simplify alike.
    fn pipelines(&self) -> Vec<(Pipeline, Builds)> {
        let mut groups: Vec<(Pipeline, Builds)> = Vec::new();
        for (family, level) in Family::ALL.into_iter().flat_map(|of| Level::ALL.map(|at| (of, at)))
        {
            let pipeline = self.settings.optimisation.pipeline(family, level);
            let builds = self.builds.at(level) & self.column.family(family);
            match groups.iter_mut().find(|(other, _)| *other == pipeline) {
                Some((_, group)) => *group = *group | builds,
                None => groups.push((pipeline, builds)),
            }
        }
        groups.retain(|(_, builds)| !builds.is_empty());
        groups
    }

    fn simplify_and_scan(
        &self,
        mut module: Module,
        pipeline: Pipeline,
    ) -> Result<Vec<Finding>, PassError> {
        passes::simplify(&mut module, pipeline, self.settings.verify)?;
        let mut findings = self.written_operations(&module);

        let looping = subjects(&module).filter(|subject| {
            subject.is_emitted() && scope::counts_wide(subject.function, subject.symbol)
        });
        let looping: Vec<Symbol> = looping.map(|subject| subject.symbol).collect();
        passes::expose_counters(&mut module, &looping, pipeline, self.settings.verify)?;
        for subject in subjects(&module).filter(|subject| looping.contains(&subject.symbol)) {
            findings.extend(self.dividing_loops(subject));
        }

        findings.retain_mut(|finding| {
            finding.needs.retain_mut(|(helper, builds)| {
                *builds = *builds & self.builds;
                !builds.is_empty()
                    && !Linux.permits(module.target, helper)
                    && !defines(&module, helper)
            });
            !finding.needs.is_empty()
        });
        Ok(findings)
    }
}

fn subjects(module: &Module) -> impl Iterator<Item = Subject<'_>> {
    module.functions().map(move |(symbol, function)| Subject { module, symbol, function })
}

fn defines(module: &Module, helper: &str) -> bool {
    module.find(helper).is_some_and(|symbol| module.is_defined(symbol))
}
