//! Reports the build assertions that survive the passes, where a search shows that they must.

use kjit_midend::diagnostic::Diagnostic;
use kjit_midend::ir::{Loc, Module, Pos, Symbol, Value};
use kjit_midend::transform::PassError;
use rustc_hash::FxHashSet;

use super::explain::Subject;
use super::{passes, subjects};
use crate::assertions::{self, Search};
use crate::compilers::{Builds, Pipeline};
use crate::{Finding, Rule};

/// The calls that are left in a simplified module, each by its own place and the user's.
pub fn surviving(module: &Module) -> FxHashSet<(Pos, Pos)> {
    let places = |subject: Subject| {
        let calls = assertions::calls(module, subject.function);
        calls.map(|(call, _)| subject.places(call)).collect::<Vec<_>>()
    };
    subjects(module).filter(Subject::is_emitted).flat_map(places).collect()
}

/// Those of `surviving` that fail, in a module as the frontend leaves it. `builds` have the pipeline.
pub fn failing(
    module: &Module,
    mut surviving: FxHashSet<(Pos, Pos)>,
    (pipeline, builds): (Pipeline, Builds),
    verify: bool,
) -> Result<Vec<Finding>, PassError> {
    if surviving.is_empty() {
        return Ok(Vec::new());
    }
    let mut module = module.clone();
    passes::simplify_without_guessing(&mut module, pipeline, verify)?;
    let (mut search, mut findings) = (Search::new(&module, pipeline), Vec::new());
    for subject in subjects(&module) {
        for (call, callee) in assertions::calls(&module, subject.function) {
            let places = subject.places(call);
            if surviving.contains(&places) && search.arrives_at(subject.symbol, call) {
                surviving.remove(&places);
                findings.push(subject.assertion(call, callee, builds));
            }
        }
    }
    Ok(findings)
}

impl Subject<'_> {
    fn places(&self, call: Value) -> (Pos, Pos) {
        (self.function[call].loc.pos, self.users_line(call).pos)
    }

    /// An assertion in a header's inline function is the fault of the line that calls it.
    fn users_line(&self, call: Value) -> Loc {
        let own = self.function[call].loc;
        let is_users = |&loc: &Loc| self.place(loc).is_some_and(|at| !at.file.ends_with(".h"));
        self.function.inline_chain(own).find(is_users).unwrap_or(own)
    }

    fn assertion(&self, call: Value, callee: Symbol, builds: Builds) -> Finding {
        let (own, users) = (self.function[call].loc, self.users_line(call));
        let callee = &self.module.symbols[callee];
        let (name, help) = (&callee.name, assertions::advice(&callee.name));
        let message = match &callee.error {
            Some(message) => format!("build assertion fails: {message}"),
            None => format!("this calls `{name}`, which Linux leaves undefined on purpose"),
        };
        let mut finding = self.finding(Rule::Assertion, users, &message, help.into());
        if callee.error.is_some() || own != users {
            let note = format!("the compiler cannot remove the call of `{name}`");
            finding.notes.push(Diagnostic::note(note, self.place(own).filter(|_| own != users)));
        }
        let symbol = assertions::stem(name).to_owned();
        Finding { needs: vec![(symbol.clone(), builds)], symbol, operator: None, ..finding }
    }
}
