//! Models of the user's compilers: which of them call a helper for an operation that the shared
//! passes left.
//!
//! A model is a table of `Rule`s. A rule says only what shape of code it is about. The compilers,
//! levels and targets that it holds for are in `measured.tsv`, which `tools/measure-compilers`
//! writes by compiling each rule's example. Where a rule cannot be sure that it applies, it leans
//! to the answer that gives no error.

mod builds;
pub mod builtins;
pub mod cold;
mod column;
pub mod division;
pub mod float;
pub mod loops;
mod optimisation;
pub mod switches;
pub mod view;

pub use builds::{Builds, Compilers, Family, Level};
pub use column::Column;
pub use optimisation::{Inlining, Optimisation, Pipeline};

/// A fact about compilers, with the evidence for it.
pub struct Rule<Test> {
    /// Its row in `measured.tsv`.
    pub name: &'static str,
    #[expect(dead_code, reason = "`tools/measure-compilers` reads it from the source")]
    example: Example,
    pub applies: Test,
}

/// C that one rule alone applies to. It defines `f`, may define `g`, `h` and `T`, and has the
/// declarations of `tests/cases/verdicts/common.h`.
#[expect(dead_code, reason = "`tools/measure-compilers` reads it from the source")]
enum Example {
    /// The rule holds for the builds that compile this without a helper.
    Inline(&'static str),
    /// The rule holds for the builds that call a helper for this.
    Calls(&'static str),
    /// The same, and the table records which helper.
    Names(&'static str),
    /// The same, in a row for each size of the types `uN` and `sN`: 1, 4 and 8 bytes.
    ByWidth(&'static str),
}

impl Column {
    /// The builds for which some rule holds that `applies` accepts.
    fn holding<Test>(&self, rules: &[Rule<Test>], applies: impl Fn(&Test) -> bool) -> Builds {
        let applying = rules.iter().filter(|rule| applies(&rule.applies));
        applying.fold(Builds::NONE, |builds, rule| builds | self.holds(rule.name))
    }
}

#[cfg(test)]
mod tests {
    use kjit_midend::target::Target;

    use super::*;

    fn names<Test>(rules: &[Rule<Test>]) -> impl Iterator<Item = &'static str> {
        rules.iter().map(|rule| rule.name)
    }

    #[test]
    fn every_rule_is_measured_on_every_target() {
        let by_width = |name| [1, 4, 8].map(|bytes| format!("{name}, width {bytes}"));
        let mut rules: Vec<String> = names(division::rules::CONSTANTS)
            .chain(names(division::rules::OPERANDS))
            .chain(names(division::rules::CHAINS))
            .chain(names(division::rules::PAIRS))
            .chain(names(cold::RULES))
            .chain(names(loops::rules::RULES))
            .chain(names(loops::rules::LIMITS))
            .chain(names(float::RULES))
            .chain(names(switches::RULES))
            .map(String::from)
            .chain(names(builtins::RULES).flat_map(by_width))
            .collect();
        rules.sort_unstable();
        for target in Target::all() {
            assert_eq!(Column::of(target, target.features).rules(), rules, "{target}");
        }
    }
}
