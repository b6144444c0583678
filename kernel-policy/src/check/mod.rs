//! The check: simplify as gcc and clang would, then ask their models about each operation that is
//! left, and weigh the builds that fail.

mod assertions;
mod excerpt;
mod explain;
mod object_sizes;
mod operations;
mod passes;
mod scope;
mod unused;
mod verdict;

use std::cell::LazyCell;

use kjit_midend::ir::{Module, Op, Symbol, Value};
use kjit_midend::target::{Features, Operation, Policy, Support};
use kjit_midend::transform::PassError;

use crate::compilers::cold::Heat;
use crate::compilers::{Builds, Column, Compilers, Family, Level, Optimisation, Pipeline};
use crate::{Finding, Linux, Provided};
use explain::Subject;

/// What the flags and the options say of the user's build.
#[derive(Clone, Copy, Debug)]
pub struct Settings<'a> {
    pub features: Features,
    pub optimisation: Optimisation,
    /// Whose failure is an error, if the user said.
    pub compilers: Option<Compilers>,
    /// The compiler of the user's build, if it is known.
    pub own: Option<Compilers>,
    pub provided: Provided<'a>,
    /// Further helpers that the link has. What needs only these is reported as allowed.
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

    let users = excerpt::users(&module);
    let counters = scope::Counters::new(&module, &users);
    let is_suspect =
        |subject: Subject| judge.may_hold_finding(subject) || counters.may_count(subject);
    let mut findings = Vec::new();
    for (pipeline, builds) in judge.pipelines() {
        let judge = Judge { builds, ..judge };
        let Some(excerpt) =
            excerpt::simplified(&module, &users, is_suspect, pipeline, settings.verify)?
        else {
            continue;
        };
        let left = assertions::surviving(&excerpt);
        let failing = assertions::failing(&module, left, (pipeline, builds), settings.verify)?;
        verdict::merge(&mut findings, failing);
        if !judge.scan(excerpt, pipeline)?.is_empty() {
            let mut whole = module.clone();
            passes::simplify(&mut whole, pipeline, settings.verify)?;
            verdict::merge(&mut findings, judge.scan(whole, pipeline)?);
        }
    }
    Ok(findings.into_iter().map(|finding| judge.weigh(finding)).collect())
}

/// The assertions with which gcc would refuse a module at `-O2`, as the frontend leaves it.
pub fn failing_assertions(module: &Module) -> Result<Vec<Finding>, PassError> {
    if !subjects(module).any(scope::asserts) {
        return Ok(Vec::new());
    }
    let pipeline = Optimisation::default().pipeline(Family::Gcc, Level::O2);
    let Some(excerpt) =
        excerpt::simplified(module, &excerpt::users(module), scope::asserts, pipeline, false)?
    else {
        return Ok(Vec::new());
    };
    assertions::failing(module, assertions::surviving(&excerpt), (pipeline, Builds::NONE), false)
}

/// The operations in kjit's own optimised code that need a helper which Linux lacks and the module
/// does not define.
pub fn forbidden_operations(module: &Module) -> Vec<Finding> {
    let (mut findings, linux) = (Vec::new(), Provided::default());
    for subject in subjects(module) {
        let function = subject.function;
        let forbidden = |inst| match Linux.support(module.target, Operation::of(function, inst)?) {
            Support::Forbidden(helper) if !defines(module, helper) => Some((inst, helper)),
            _ => None,
        };
        let is_division = |&(inst, _): &(Value, _)| match function[inst].op {
            Op::Binary(op) => op.is_division(),
            _ => false,
        };
        let (divisions, floats): (Vec<_>, Vec<_>) =
            function.insts().filter_map(forbidden).partition(is_division);
        findings
            .extend(divisions.iter().map(|&(inst, name)| subject.division(inst).name(name, linux)));
        let floats = operations::one_for_each_line(subject, floats);
        findings.extend(floats.into_iter().map(|(finding, helper)| finding.name(helper, linux)));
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

    /// The missing helpers that a simplified module needs.
    fn scan(&self, mut module: Module, pipeline: Pipeline) -> Result<Vec<Finding>, PassError> {
        let mut findings = self.written_operations(&module);

        let looping = subjects(&module).filter(|subject| {
            subject.is_emitted() && scope::counts_wide(subject.function, subject.symbol)
        });
        let looping: Vec<Symbol> = looping.map(|subject| subject.symbol).collect();
        passes::expose_counters(&mut module, &looping, pipeline, self.settings.verify)?;
        let heat = LazyCell::new(|| Heat::of(&module));
        for subject in subjects(&module).filter(|subject| looping.contains(&subject.symbol)) {
            findings.extend(self.dividing_loops(subject, &heat));
        }

        findings.retain_mut(|finding| {
            finding.needs.retain_mut(|(helper, builds)| {
                *builds = *builds & self.builds;
                let provided = self.settings.provided;
                !builds.is_empty()
                    && !provided.has(module.target, helper)
                    && (!defines(&module, helper) || provided.forbids(helper))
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
