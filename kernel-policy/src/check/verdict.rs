//! From the builds that need a helper to an error or a warning, and the note that says which.

use kjit_midend::diagnostic::Diagnostic;

use super::Judge;
use crate::compilers::{Builds, Compilers};
use crate::{Finding, Rule, Verdict};

/// Adds the findings of other builds. A place that is there already gains their needs.
pub fn merge(findings: &mut Vec<Finding>, more: Vec<Finding>) {
    let earlier = findings.len();
    for new in more {
        let is_same = |old: &&mut Finding| (old.rule, &old.location) == (new.rule, &new.location);
        let copies = findings[..earlier].iter_mut().filter(is_same);
        if copies.map(|old| old.needs.extend_from_slice(&new.needs)).count() == 0 {
            findings.push(new);
        }
    }
}

impl Judge<'_> {
    pub(super) fn weigh(&self, mut finding: Finding) -> Finding {
        let (settings, column) = (self.settings, self.column);
        let level = settings.optimisation.level;
        let mut needs = std::mem::take(&mut finding.needs);
        let first = needs[0].0.clone();
        needs.retain(|(helper, _)| {
            !settings.allowed.contains(helper) || settings.provided.forbids(helper)
        });
        let needing = |wanted: Option<&str>| {
            let matching = needs.iter().filter(|(helper, _)| wanted.is_none_or(|to| to == helper));
            matching.fold(Builds::NONE, |all, &(_, builds)| all | builds)
        };
        let compilers = settings.compilers.or(settings.own).unwrap_or_default();
        let (failing, asked) = (needing(None), column.chosen(compilers).at(level));

        // Linux forbids floating point, whether or not some compiler can hide it.
        let is_forbidden = finding.rule == Rule::Float
            && settings.compilers.is_none_or(|named| named == Compilers::All)
            && !failing.at(level).is_empty();
        let one_suffices = matches!(compilers, Compilers::Family(_));
        finding.verdict = match () {
            _ if needs.is_empty() => Verdict::Allowed,
            _ if is_forbidden || failing.contains(asked) => Verdict::Error,
            _ if one_suffices && !(failing & asked).is_empty() => Verdict::Error,
            _ => Verdict::Warning,
        };
        let fail = column.compilers().filter(|&(.., builds)| failing.contains(builds.at(level)));
        finding.fails_with =
            fail.map(|(of, version, _)| format!("{}-{version}", of.name())).collect();

        let asked_need = needs.iter().find(|&&(_, builds)| !(builds & asked).is_empty());
        let symbol = asked_need.or(needs.first()).map_or(&first, |(helper, _)| helper);
        if finding.rule != Rule::Float || finding.verdict == Verdict::Warning {
            let step = if finding.rule == Rule::Assertion { "build" } else { "link" };
            let mut note = format!("the {step} fails with {}", column.describe(failing, level));
            let mut named = vec![symbol];
            for (helper, _) in &needs {
                if !named.contains(&helper) {
                    let callers = column.describe(needing(Some(helper)), level);
                    note += &format!("; with {callers} the symbol is `{helper}`");
                    named.push(helper);
                }
            }
            finding.notes.push(Diagnostic::note(note, None));
        }
        if let Some(own) = settings.own {
            let builds = column.chosen(own).at(level);
            let outcome = match () {
                _ if failing.contains(builds) => "fails",
                _ if (failing & builds).is_empty() => "does not fail",
                _ => "may fail",
            };
            finding
                .notes
                .push(Diagnostic::note(format!("this build, with {own}, {outcome}"), None));
        }
        finding.name(symbol, settings.provided)
    }
}
