//! Asks the models about each operation and loop of a simplified module.

use std::cell::LazyCell;

use kjit_midend::ir::float::WideHelper;
use kjit_midend::ir::{BinaryOp, Block, Module, Op, Type, Value};
use kjit_midend::target::{Fpu, Operation};
use rustc_hash::FxHashSet;

use super::explain::Subject;
use super::{Judge, subjects};
use crate::compilers::cold::{Heat, Site};
use crate::compilers::division::Division;
use crate::compilers::loops::{self, Purpose};
use crate::compilers::view::View;
use crate::compilers::{Builds, Family, builtins, float, switches};
use crate::{Finding, Rule};

impl Judge<'_> {
    pub(super) fn written_operations(&self, module: &Module) -> Vec<Finding> {
        let heat = LazyCell::new(|| Heat::of(module));
        let mut findings = Vec::new();
        for subject in subjects(module) {
            if !subject.is_emitted() || !self.may_need_helper(subject) {
                continue;
            }
            let (view, symbol) = (&View::new(module, subject.function), subject.symbol);
            for &block in &subject.function.layout {
                for &inst in &subject.function[block].insts {
                    let cold =
                        || Site { view, heat: &heat, symbol, inst, block }.builds(self.column);
                    findings.extend(self.division(subject, view, inst, cold));
                    let needs = self.builtin_needs(subject, inst);
                    let builtin = needs.first().map(|(helper, _)| subject.builtin(inst, helper));
                    findings.extend(builtin.map(|finding| Finding { needs, ..finding }));
                    findings.extend(self.forbidden_call(subject, inst));
                }
                findings.extend(self.dispatch(subject, block));
            }
            findings.extend(self.floats(subject, view));
        }
        findings
    }

    /// `cold` gives the builds that take the instruction for cold.
    fn division(
        &self,
        subject: Subject,
        view: &View,
        inst: Value,
        cold: impl FnOnce() -> Builds,
    ) -> Option<Finding> {
        let (target, data) = (subject.module.target, &subject.function[inst]);
        let Op::Binary(op) = data.op else { return None };
        let own = target.division_helper(op, data.ty).filter(|_| data.ty > target.word)?;
        let division = Division::new(view, inst, subject.note_at(data.loc))?;
        let calling = division.builds_that_call(self.column);
        let if_cold = calling.when_cold() - calling;
        let calling = if if_cold.is_empty() { calling } else { calling | (if_cold & cold()) };
        // A build that calls one helper for a pair does not call this operation's own.
        let shared = division.shared_helpers(self.column);
        let is_apart =
            |builds: Builds| shared.iter().any(|&(name, of)| name == own && of == builds);
        let shared = shared.iter().filter(|&&(_, builds)| !is_apart(builds));
        let mut needs: Vec<_> = shared.map(|&(name, of)| (name.to_owned(), of & calling)).collect();
        let apart = needs.iter().fold(calling, |apart, &(_, builds)| apart - builds);
        needs.push((own.to_owned(), apart));
        (!(calling & self.builds).is_empty()).then(|| Finding { needs, ..subject.division(inst) })
    }

    /// The missing helpers that an operation other than a wide division or a floating one needs.
    pub(super) fn builtin_needs(&self, subject: Subject, inst: Value) -> Vec<(String, Builds)> {
        let (function, target) = (subject.function, subject.module.target);
        let name = || subject.note_at(function[inst].loc).map_or("", |note| note.operator);
        let machine = (target, self.settings.features, self.column);
        let mut needs = builtins::helpers(function, inst, name, machine);
        needs.retain(|(helper, _)| !self.settings.provided.has(target, helper));
        needs
    }

    pub(super) fn forbidden_callee<'m>(
        &self,
        subject: Subject<'m>,
        inst: Value,
    ) -> Option<&'m str> {
        let name = &*subject.module.symbols[subject.function.direct_callee(inst)?].name;
        self.settings.provided.forbids(name).then_some(name)
    }

    fn forbidden_call(&self, subject: Subject, inst: Value) -> Option<Finding> {
        let needs = vec![(self.forbidden_callee(subject, inst)?.to_owned(), self.builds)];
        let (loc, help) = (subject.function[inst].loc, "call something else".into());
        Some(Finding { needs, ..subject.finding(Rule::Helper, loc, "this call", help) })
    }

    fn dispatch(&self, subject: Subject, block: Block) -> Option<Finding> {
        let helpers = switches::helpers(subject.function, block, self.column);
        if helpers.is_empty() || self.settings.optimisation.no_jump_tables {
            return None;
        }
        let needs = helpers.iter().map(|&(name, builds)| (name.to_owned(), builds)).collect();
        let (loc, help) = (subject.function[block].terminator_loc, crate::advice::SWITCH.into());
        Some(Finding { needs, ..subject.finding(Rule::Helper, loc, "this `switch`", help) })
    }

    /// The frontend has already made a call of each operation on `long double` or `_Float128`.
    pub(super) fn wide_float_helper<'m>(
        &self,
        subject: Subject<'m>,
        inst: Value,
    ) -> Option<&'m str> {
        let name = &*subject.module.symbols[subject.function.direct_callee(inst)?].name;
        let has_unit = self.settings.features.fpu != Fpu::None;
        WideHelper::named(name).filter(|it| !has_unit || !it.is_x87_instruction()).map(|_| name)
    }

    fn floats(&self, subject: Subject, view: &View) -> Vec<Finding> {
        let target = subject.module.target;
        let is_beyond_unit = |inst, ty: Type| match self.settings.features.fpu {
            Fpu::None => true,
            _ if ty.is_int() => ty.bits() > target.fpu_integer.bits(),
            fpu => fpu == Fpu::Single && ty == Type::F64 && !float::stays_single(view, inst),
        };
        let need = |(inst, builds): (Value, Builds)| {
            let data = &subject.function[inst];
            let helper = target.float_helper(Operation::of(subject.function, inst)?)?;
            let types = [data.ty, view.function.ty(data.args[0])];
            let is_call = types.into_iter().any(|ty| is_beyond_unit(inst, ty));
            is_call.then(|| (inst, (helper.to_owned(), builds)))
        };
        let operations = float::surviving_operations(view, self.column).into_iter();
        let operations = operations.filter(|&(_, builds)| !(builds & self.builds).is_empty());
        let wide = subject.function.insts().filter_map(|inst| {
            Some((inst, (self.wide_float_helper(subject, inst)?.to_owned(), self.builds)))
        });
        let findings =
            one_for_each_line(subject, operations.filter_map(need).chain(wide).collect());
        findings
            .into_iter()
            .map(|(finding, need)| Finding { needs: vec![need], ..finding })
            .collect()
    }

    pub(super) fn dividing_loops(&self, subject: Subject, heat: &Heat) -> Vec<Finding> {
        let (module, column, flags) = (subject.module, self.column, self.settings.optimisation);
        let Some(helper) = module.target.division_helper(BinaryOp::UDiv, Type::I64) else {
            return Vec::new();
        };
        let willing = |purpose, loc| {
            column.such_that(|family, _| match purpose {
                Purpose::Unroll => subject.is_unrolled_on_request(loc),
                Purpose::Fill => flags.makes_library_calls(family),
                Purpose::Register => true,
                Purpose::Replace | Purpose::Recount => !flags.keeps_loops || family == Family::Gcc,
            })
        };
        let cold = |block| match () {
            _ if module.symbols[subject.symbol].attributes().cold => column.all(),
            _ if heat.is_cold(subject.symbol, block) => column.family(Family::Gcc),
            _ => Builds::NONE,
        };
        let view = View::new(module, subject.function);
        let found = loops::dividing_loops(&view, column, cold, willing).into_iter();
        let finding = |found: loops::DividingLoop| Finding {
            needs: vec![(helper.to_owned(), found.builds)],
            ..subject.dividing_loop(&found, column.family(Family::Clang).contains(found.builds))
        };
        found.map(finding).collect()
    }
}

/// One finding for a line's floating operations, and none for the conversions around arithmetic
/// that is reported.
pub fn one_for_each_line<T>(subject: Subject, operations: Vec<(Value, T)>) -> Vec<(Finding, T)> {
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
    let findings = chosen.map(|(inst, rest)| (subject.float(inst), rest));
    findings
        .filter(|(finding, _)| lines.insert(finding.location.clone().map(|at| (at.file, at.line))))
        .collect()
}
