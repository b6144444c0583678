//! Checks one file. Whatever goes wrong, even a panic, becomes that file's failure and no other's.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kjit_frontend::Session;
use kjit_kernel_policy::{self as policy, Adviser, Builds, ObjectFindings, Settings};

use super::jobs::Job;
use super::links::{self, Definition, Link};
use super::targets::{self, Chooser};
use super::{Check, Compiler, Finding, Rule, suppression};
use crate::database::Database;
use crate::flags::Flags;
use crate::{Diagnostic, Error, ErrorKind, OptLevel, Policy, Result, Severity, Target};

#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub frontend: Duration,
    pub policy: Duration,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Finding>,
    pub silenced: Vec<Finding>,
    pub notes: Vec<Diagnostic>,
    pub error: Option<Error>,
    pub spent: Spent,
    pub link: Link,
    pub definitions: Vec<Definition>,
}

pub struct Analyser<'a> {
    check: &'a Check,
    database: Option<&'a Database>,
    session: Session,
    chooser: Chooser,
}

impl<'a> Analyser<'a> {
    pub fn new(check: &'a Check, database: Option<&'a Database>) -> Analyser<'a> {
        let session = if check.unshared { Session::without_sharing() } else { Session::new() };
        let overlay = check.overlay.clone();
        let session = session.filtered(Arc::new(move |path, read| overlay.read(path, read)));
        Analyser { check, database, session, chooser: Chooser::default() }
    }

    /// Fails if no job could show a 32-bit problem, or if `--target` suits none of them.
    pub fn refuse_if_all_64_bit(&self, jobs: &[Job]) -> Result<()> {
        let mut refusal = None;
        for job in jobs {
            let is_64_bit = match job {
                Job::Object(path) => scan(path).ok().map(|objects| {
                    Ok(!objects.is_empty()
                        && objects.iter().all(|object| object.target.word().bits() == 64))
                }),
                _ => job.flags(self.check, self.database).ok().map(|found| {
                    self.chooser
                        .choose(self.check.target, &found.flags)
                        .map(|choice| choice.is_64_bit)
                }),
            };
            match is_64_bit {
                Some(Ok(true))
                    if self.check.target.is_none_or(|asked| asked.pointer_size() < 8) =>
                {
                    refusal.get_or_insert_with(targets::all_64_bit)
                }
                Some(Err(error)) if self.check.target.is_some() => refusal.get_or_insert(error),
                _ => return Ok(()),
            };
        }
        refusal.map_or(Ok(()), Err)
    }

    pub fn analyse(&self, job: &Job) -> Outcome {
        let mut outcome = Outcome::default();
        let work = AssertUnwindSafe(|| match job {
            Job::Object(path) => self.object(path, &mut outcome),
            _ => self.source(job, &mut outcome),
        });
        let panicked = |_| Err(Error::new(ErrorKind::Compile, "internal error in kjit's check"));
        outcome.error = catch_unwind(work).unwrap_or_else(panicked).err();
        outcome
    }

    fn source(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        let found = job.flags(self.check, self.database)?;
        outcome.notes.extend(found.note.map(|note| Diagnostic::note(note, None)));
        let choice = self.chooser.choose(self.check.target, &found.flags)?;
        choice
            .targets
            .into_iter()
            .try_for_each(|target| self.source_for(job, &found.flags, target, outcome))
    }

    fn source_for(
        &self,
        job: &Job,
        flags: &Flags,
        target: Target,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let started = Instant::now();
        let options = flags.options_to_check(target)?;
        let compiled = self.session.compile(&job.input(), &options);
        let module = compiled.map_err(Error::compile)?.module;
        outcome.link = Link::of_source(job.path(), &options);
        outcome.definitions.extend(links::definitions(&module, &outcome.link));
        outcome.spent.frontend += started.elapsed();

        let started = Instant::now();
        if self.check.verify {
            let invalid = |error| {
                Error::new(ErrorKind::Compile, format!("internal error: invalid IR: {error}"))
            };
            kjit_midend::ir::verify(&module).map_err(invalid)?;
        }
        let Some(unit) = module.units.values().next().cloned() else { return Ok(()) };
        let adviser = Adviser::new(&unit);
        let settings = Settings {
            features: options.features,
            keeps_loops: flags
                .optimisation_flags()
                .filter(|flag| flag.starts_with("-replexitval"))
                .last()
                == Some("-replexitval=never"),
            verify: self.check.verify,
        };
        let mut findings = Vec::new();
        for found in policy::check(module, &settings)? {
            let builds = found.builds;
            let advice = found.operator.and_then(|(_, operator)| adviser.advise(operator));
            let level = self.level(builds, flags.level().unwrap_or_default());
            let mut finding =
                Finding::new(found, level, target, &job.path().to_string_lossy()).advised(advice);
            if finding.rule != Rule::Float {
                finding.notes.push(Diagnostic::note(format!("the link fails with {builds}"), None));
            }
            let is_silenced =
                self.is_allowed(&finding) || suppression::silences(&mut finding, &*unit.sources);
            if is_silenced { &mut outcome.silenced } else { &mut findings }.push(finding);
        }
        outcome.findings.extend(strongest(findings));
        outcome.spent.policy += started.elapsed();
        Ok(())
    }

    fn object(&self, path: &Path, outcome: &mut Outcome) -> Result<()> {
        outcome.link = Link::of_object(path);
        for ObjectFindings { member, target, findings, defined } in scan(path)? {
            let link = &outcome.link;
            let definition = |symbol| Definition { symbol, link: link.clone(), is_exported: false };
            outcome.definitions.extend(defined.into_iter().map(definition));
            let asked = self
                .check
                .target
                .filter(|asked| asked.description().elf_machine == target.elf_machine);
            let target = asked.unwrap_or(Target::described_by(target));
            let name = member.map_or_else(
                || path.display().to_string(),
                |name| format!("{}({name})", path.display()),
            );
            for found in findings {
                let mut finding = Finding {
                    checked_file: path.into(),
                    ..Finding::new(found, Severity::Error, target, &name)
                };
                if finding.location.line > 0 {
                    finding.location.text =
                        line_of(finding.location.file.as_ref(), finding.location.line);
                    finding.notes.push(Diagnostic::note(format!("the call is in {name}"), None));
                }
                if self.is_allowed(&finding) {
                    &mut outcome.silenced
                } else {
                    &mut outcome.findings
                }
                .push(finding);
            }
        }
        Ok(())
    }

    fn is_allowed(&self, finding: &Finding) -> bool {
        self.check.policy == Policy::Hosted || self.check.allowed.contains(&finding.symbol)
    }

    /// At `-O0` compilers expand no more inline than at `-Os`.
    fn level(&self, builds: Builds, level: OptLevel) -> Severity {
        let at_level = if level == OptLevel::O2 { Builds::FOR_SPEED } else { Builds::FOR_SIZE };
        let fails = match self.check.compiler {
            Compiler::Any => builds.contains(at_level),
            Compiler::Gcc => builds.contains(at_level & Builds::GCC),
            Compiler::Clang => !(builds & at_level & Builds::CLANG).is_empty(),
        };
        if fails { Severity::Error } else { Severity::Warning }
    }
}

/// Of the inlined copies of one place, drops the warnings if any is an error.
fn strongest(findings: Vec<Finding>) -> impl Iterator<Item = Finding> {
    let errors = findings.iter().filter(|finding| finding.level == Severity::Error);
    let errors: rustc_hash::FxHashSet<_> =
        errors.map(|finding| (finding.location.clone(), finding.rule)).collect();
    let is_outranked = move |finding: &Finding| {
        finding.level == Severity::Warning
            && errors.contains(&(finding.location.clone(), finding.rule))
    };
    findings.into_iter().filter(move |finding| !is_outranked(finding))
}

fn scan(path: &Path) -> Result<Vec<ObjectFindings>> {
    let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    policy::scan_objects(path, &bytes)
        .map_err(|error| Error::new(ErrorKind::Compile, error.to_string()))
}

fn line_of(file: &Path, line: u32) -> Option<String> {
    let text = std::fs::read(file).ok()?;
    String::from_utf8_lossy(&text).lines().nth(line as usize - 1).map(String::from)
}
