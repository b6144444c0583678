//! Checks one file. Whatever goes wrong, even a panic, becomes that file's failure and no other's.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use kjit_frontend::{Compiled, Input, Session};
use kjit_kernel_policy::{
    self as policy, Adviser, ObjectFindings, Optimisation, Provided, Settings, Tree, Verdict,
};

use super::cache::{self, Cache};
use super::jobs::Job;
use super::links::{self, Definition, Link};
use super::targets::{self, Chooser};
use super::trees::{self, Trees};
use super::{Check, Compiler, Finding, suppression};
use crate::database::Database;
use crate::error::contain_panic;
use crate::flags::Flags;
use crate::{Diagnostic, Error, ErrorKind, Policy, Result, Severity, Target};

/// What a default configuration hides. Dynamic debugging compiles every `pr_debug` and `dev_dbg`.
/// The warnings of a configuration that may not exist are nobody's fault.
const WIDEST_CONFIGURATION: [&str; 5] = [
    "-DCONFIG_ARCH_DMA_ADDR_T_64BIT",
    "-DCONFIG_PHYS_ADDR_T_64BIT",
    "-DCONFIG_DYNAMIC_DEBUG",
    "-DCONFIG_DYNAMIC_DEBUG_CORE",
    "-w",
];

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
    /// What the frontend read, until the cache has it.
    files: Vec<Arc<Path>>,
}

pub struct Analyser<'a> {
    check: &'a Check,
    database: Option<&'a Database>,
    session: Session,
    chooser: Chooser,
    trees: Trees,
    /// With the digest of the check's settings.
    cache: Option<(Arc<Cache>, u128)>,
}

impl<'a> Analyser<'a> {
    pub fn new(
        check: &'a Check,
        database: Option<&'a Database>,
        cache: Option<Arc<Cache>>,
    ) -> Analyser<'a> {
        let session = if check.unshared { Session::without_sharing() } else { Session::new() };
        let (overlay, observer) = (check.overlay.clone(), cache.clone());
        let session = session.filtered(Arc::new(move |path, read| {
            observer.iter().for_each(|cache| cache.observe(path, &read));
            overlay.read(path, read)
        }));
        // Every setting counts, but for those that only choose the files.
        let settings =
            Check { inputs: Vec::new(), listing: None, change: None, shard: None, ..check.clone() };
        let cache = cache.map(|cache| (cache, cache::digest(&settings)));
        Analyser {
            check,
            database,
            session,
            chooser: Chooser::new(&check.fallback_targets),
            trees: Trees::default(),
            cache,
        }
    }

    /// Fails if no job could show a 32-bit problem, or if `--target` suits none of them.
    pub fn refuse_if_all_64_bit(&self, jobs: &[Job]) -> Result<()> {
        let mut refusal = None;
        for job in jobs {
            let is_64_bit = match job {
                Job::Object(path) => self.scan(path).ok().map(|objects| {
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
        let work = || match job {
            Job::Object(path) => self.object(path, &mut outcome),
            _ => self.source(job, &mut outcome),
        };
        let error = contain_panic(work).err();
        Outcome { error, files: Vec::new(), ..outcome }
    }

    fn source(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        let found = job.flags(self.check, self.database)?;
        outcome.notes.extend(found.note.map(|note| Diagnostic::note(note, None)));
        let (flags, path) = (found.flags, job.path());
        let targets = self.chooser.choose(self.check.target, &flags)?.targets;
        let cache = self.cache.as_ref().filter(|_| !matches!(job, Job::Source(Input::Text { .. })));
        let cache = cache.map(|(cache, settings)| {
            (cache, cache::digest(&(settings, path, &flags, &targets, self.trees.of(&flags))))
        });
        if cache.is_some_and(|(cache, key)| cache.is_clean(path, key)) {
            return Ok(());
        }
        for target in targets {
            self.source_for(job, &flags, target, outcome)?;
            if self.check.any_config && target.pointer_size() < 8 {
                self.in_widest_configuration(job, flags.clone(), target, outcome)?;
            }
        }
        let is_clean = outcome.findings.is_empty()
            && outcome.silenced.is_empty()
            && outcome.definitions.is_empty();
        if let Some((cache, key)) = cache.filter(|_| is_clean) {
            cache.record_clean(path, key, &outcome.files);
        }
        Ok(())
    }

    /// Adds the divisions that only other configurations compile, or compile in 64 bits.
    fn in_widest_configuration(
        &self,
        job: &Job,
        mut flags: Flags,
        target: Target,
        outcome: &mut Outcome,
    ) -> Result<()> {
        flags.apply(&WIDEST_CONFIGURATION.map(String::from))?;
        let usual = std::mem::take(&mut outcome.findings);
        let result = self.source_for(job, &flags, target, outcome);
        let note = Diagnostic::note(
            "this is with 64-bit addresses and debug prints (`--any-config`)",
            None,
        );
        let is_new = |finding: &Finding| {
            let is_same = |it: &Finding| {
                (&it.location, it.rule, it.target) == (&finding.location, finding.rule, target)
                    && it.level >= finding.level
            };
            finding.rule.is_about_helpers() && !usual.iter().any(is_same)
        };
        outcome.findings.retain(is_new);
        outcome.findings.iter_mut().for_each(|finding| finding.notes.push(note.clone()));
        outcome.findings.splice(0..0, usual);
        result.map_err(|mut error| {
            error.first_mut().notes.push(note);
            error
        })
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
        let Compiled { module, files, width_errors, .. } = compiled.map_err(Error::compile)?;
        outcome.files.extend(files);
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
        let mut optimisation = Optimisation::default();
        flags.optimisation_flags().for_each(|flag| _ = optimisation.apply(flag));
        let tree = self.trees.of(flags);
        let settings = Settings {
            features: options.features,
            optimisation,
            compilers: self.check.compiler.map(Compiler::modelled),
            own: trees::own_compiler(flags, &tree),
            provided: self.provided(&tree),
            allowed: &self.check.allowed,
            verify: self.check.verify,
        };
        let mut findings = Vec::new();
        let widths = width_errors
            .into_iter()
            .map(|error| policy::Finding::of_width(error.diagnostic, error.function));
        for found in widths.chain(policy::check(module, &settings)?) {
            let verdict = found.verdict;
            let advice = found.operator.and_then(|(_, operator)| adviser.advise(operator));
            let level = if verdict == Verdict::Error { Severity::Error } else { Severity::Warning };
            let mut finding =
                Finding::new(found, level, target, &job.path().to_string_lossy()).advised(advice);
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
        for ObjectFindings { member, target, findings, defined } in self.scan(path)? {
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
        let is_hosted = self.check.policy == Policy::Hosted && finding.rule.is_about_helpers();
        (is_hosted || self.check.allowed.contains(&finding.symbol))
            && !self.check.forbidden.contains(&finding.symbol)
    }

    fn provided<'t>(&'t self, tree: &'t Tree) -> Provided<'t> {
        let (set, forbidden) = (self.check.helpers.modelled(), &self.check.forbidden);
        Provided { set, by_tree: tree.helpers.as_ref(), forbidden }
    }

    fn scan(&self, path: &Path) -> Result<Vec<ObjectFindings>> {
        let bytes = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
        policy::scan_objects(path, &bytes, self.provided(&Tree::default()))
            .map_err(|error| Error::new(ErrorKind::Compile, error.to_string()))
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

fn line_of(file: &Path, line: u32) -> Option<String> {
    let text = std::fs::read(file).ok()?;
    String::from_utf8_lossy(&text).lines().nth(line as usize - 1).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_fails_its_file_and_no_other() {
        let check = Check::new().target(Target::Armv7);
        let session = Session::new().filtered(Arc::new(|path, _| match path.ends_with("bad.c") {
            true => panic!("a fault of kjit's"),
            false => Ok(b"long long f(long long a, long long b) { return a / b; }".into()),
        }));
        let analyser = Analyser { session, ..Analyser::new(&check, None, None) };
        let [bad, good] = ["bad.c", "good.c"]
            .map(|name| analyser.analyse(&Job::Source(Input::Path(name.into()))));
        assert!(bad.error.unwrap().to_string().contains("internal error"));
        assert!(good.error.is_none() && good.findings.len() == 1);
    }
}
