//! The check: simplify as gcc and clang both would, then ask their models about each operation that
//! is left.

mod explain;
mod passes;
mod scope;
mod unused;

use std::cell::LazyCell;

use kjit_midend::ir::{BinaryOp, Module, Op, Symbol, Type, Value};
use kjit_midend::target::{Features, Fpu, Operation, Policy, Support};
use kjit_midend::transform::PassError;
use rustc_hash::FxHashSet;

use crate::compilers::cold::{ColdPaths, cold_functions};
use crate::compilers::division::Division;
use crate::compilers::facts::Facts;
use crate::compilers::loops::{self, Purpose};
use crate::compilers::{Compiler, builtins, float};
use crate::{Builds, Finding, Linux};
use explain::Subject;
pub(crate) use explain::missing_helper;

/// What the flags say of the user's build.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub features: Features,
    /// Clang's `-replexitval=never`.
    pub keeps_loops: bool,
    /// Verify the IR after each pass.
    pub verify: bool,
}

/// Finds what would not link, in a module as the frontend leaves it. A place is reported once for
/// each copy of it.
pub fn check(mut module: Module, settings: &Settings) -> Result<Vec<Finding>, PassError> {
    let suspects =
        module.functions().filter(|&(symbol, function)| scope::may_hold_finding(function, symbol));
    let suspects: Vec<Symbol> = suspects.map(|(symbol, _)| symbol).collect();
    if suspects.is_empty()
        || simplify_and_scan(&mut scope::excerpt(&module, &suspects), settings)?.is_empty()
    {
        return Ok(Vec::new());
    }
    simplify_and_scan(&mut module, settings)
}

/// The operations in kjit's own optimised code that need a helper which Linux lacks and the module
/// does not define.
pub fn forbidden_operations(module: &Module) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (symbol, function) in module.functions() {
        let subject = Subject { module, symbol, function };
        let forbidden = |inst| match Linux.support(module.target, Operation::of(function, inst)?) {
            Support::Forbidden(helper) if !defines(module, helper) => Some((inst, helper)),
            _ => None,
        };
        let is_division = |&(inst, _): &(Value, _)| matches!(function[inst].op, Op::Binary(op) if op.is_division());
        let (divisions, floats): (Vec<_>, Vec<_>) =
            function.insts().filter_map(forbidden).partition(is_division);
        findings.extend(
            divisions.into_iter().map(|(inst, helper)| subject.division(inst, helper, Builds::ALL)),
        );
        findings.extend(float_findings(subject, floats));
    }
    findings
}

fn simplify_and_scan(module: &mut Module, settings: &Settings) -> Result<Vec<Finding>, PassError> {
    passes::simplify(module, settings)?;
    let mut findings = written_operations(module, settings);
    findings.extend(dividing_loops(module, settings)?);
    findings.retain(|finding| !defines(module, &finding.symbol));
    Ok(findings)
}

fn written_operations(module: &Module, settings: &Settings) -> Vec<Finding> {
    let cold = LazyCell::new(|| cold_functions(module));
    let mut findings = Vec::new();
    for (symbol, function) in module.functions() {
        if module.is_defined(symbol) && scope::may_need_helper(function) {
            let (subject, facts) = (Subject { module, symbol, function }, Facts::new(function));
            findings.extend(divisions(subject, &facts, || cold.contains(symbol)));
            findings.extend(floats(subject, &facts, settings.features));
            findings.extend(builtins(subject, settings.features));
        }
    }
    findings
}

fn dividing_loops(module: &mut Module, settings: &Settings) -> Result<Vec<Finding>, PassError> {
    let Some(helper) = module.target.division_helper(BinaryOp::UDiv, Type::I64) else {
        return Ok(Vec::new());
    };
    let suspects = module
        .functions()
        .filter(|&(symbol, body)| module.is_defined(symbol) && scope::counts_wide(body, symbol));
    let suspects: Vec<Symbol> = suspects.map(|(symbol, _)| symbol).collect();
    passes::expose_counters(module, &suspects, settings)?;

    let mut findings = Vec::new();
    for (symbol, function) in
        suspects.into_iter().filter_map(|symbol| Some((symbol, module.body(symbol)?)))
    {
        let subject = Subject { module, symbol, function };
        let wanted = |purpose, loc| match purpose {
            Purpose::Unroll => subject.is_unrolled_on_request(loc),
            Purpose::Replace | Purpose::Recount => !settings.keeps_loops,
        };
        let found = loops::dividing_loops(
            &Facts::new(function),
            module.symbols[symbol].attributes().cold,
            wanted,
        );
        findings.extend(found.iter().map(|found| subject.dividing_loop(found, helper)));
    }
    Ok(findings)
}

fn defines(module: &Module, helper: &str) -> bool {
    module.find(helper).is_some_and(|symbol| module.is_defined(symbol))
}

fn divisions(subject: Subject, facts: &Facts, is_cold_for_gcc: impl Fn() -> bool) -> Vec<Finding> {
    let (module, function) = (subject.module, subject.function);
    let cold_paths = LazyCell::new(|| ColdPaths::new(module, facts));
    let finding = |inst: Value| {
        let data = &function[inst];
        let Op::Binary(op) = data.op else { return None };
        let helper = module
            .target
            .division_helper(op, data.ty)
            .filter(|name| !Linux.permits(module.target, name))?;
        let builds =
            Division::new(facts, inst, subject.note_at(data.loc))?.builds_that_call(|compiler| {
                match compiler {
                    Compiler::Gcc => is_cold_for_gcc() || cold_paths.contains(facts, inst),
                    _ => module.symbols[subject.symbol].attributes().cold,
                }
            });
        (!builds.is_empty()).then(|| subject.division(inst, helper, builds))
    };
    function.insts().filter_map(finding).collect()
}

fn floats(subject: Subject, facts: &Facts, features: Features) -> Vec<Finding> {
    let target = subject.module.target;
    let is_too_wide = |ty: Type| ty.is_int() && ty.bits() > target.fpu_integer.bits();
    let helper = |inst| {
        let operation = Operation::of(subject.function, inst)?;
        let beyond_unit = matches!(operation, Operation::Cast { from, to, .. } if is_too_wide(from) || is_too_wide(to));
        Some((
            inst,
            target.float_helper(operation).filter(|_| features.fpu == Fpu::None || beyond_unit)?,
        ))
    };
    float_findings(
        subject,
        float::surviving_operations(facts).into_iter().filter_map(helper).collect(),
    )
}

/// One finding for a line, and none for the conversions around arithmetic that is reported.
fn float_findings(subject: Subject, operations: Vec<(Value, &str)>) -> Vec<Finding> {
    let function = subject.function;
    let is_conversion = |inst: Value| matches!(function[inst].op, Op::Cast(_));
    let (conversions, arithmetic): (Vec<_>, Vec<_>) =
        operations.into_iter().partition(|&(inst, _)| is_conversion(inst));
    let results: FxHashSet<Value> = arithmetic.iter().map(|&(inst, _)| inst).collect();
    let operands: FxHashSet<Value> =
        results.iter().flat_map(|&inst| function[inst].args.iter().copied()).collect();
    let stands_alone = |&(inst, _): &(Value, _)| {
        !operands.contains(&inst) && !results.contains(&function[inst].args[0])
    };

    let mut lines = FxHashSet::default();
    let chosen = arithmetic.into_iter().chain(conversions.into_iter().filter(stands_alone));
    let findings = chosen.map(|(inst, helper)| subject.float(inst, helper));
    findings
        .filter(|finding| lines.insert(finding.location.clone().map(|at| (at.file, at.line))))
        .collect()
}

fn builtins(subject: Subject, features: Features) -> Vec<Finding> {
    let finding = |inst: Value| {
        let data = &subject.function[inst];
        let name = subject.note_at(data.loc).map_or("", |note| note.operator);
        let (helper, builds) = builtins::helper(data, name, subject.module.target, features)?;
        Some(subject.builtin(inst, &helper, builds))
    };
    subject.function.insts().filter_map(finding).collect()
}
