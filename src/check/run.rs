//! One run of a check: chooses the files, analyses them on all cores, and puts the report together.
//!
//! Two things need more than one file's own analysis: a helper that another file defines, and a
//! finding that was there before a change. Both are settled by analysing that file a second time.

use std::sync::Arc;

use rayon::prelude::*;

use super::analysis::{Analyser, Outcome};
use super::baseline::Tally;
use super::cache::Cache;
use super::diff::{self, Touched};
use super::finding::distinct;
use super::jobs::{self, Job};
use super::links::Definition;
use super::{Check, Failure, Progress, Report};
use crate::database::Database;
use crate::flags::Flags;
use crate::{Diagnostic, Result, Target};

/// Beyond this many notes on whose flags a file got, one stands for all.
const BORROWINGS_SHOWN: usize = 3;

pub fn run(check: &Check, progress: &dyn Progress) -> Result<Report> {
    let mut own_flags = Flags::default();
    own_flags.apply(&check.flags)?;
    own_flags.options(check.target.or(own_flags.target()?).unwrap_or(Target::Armv7))?;

    let open = |path| match &check.listing {
        Some(text) => Ok(Database::of(path, text.to_string())),
        None => Database::open(path),
    };
    let database = check.database.as_deref().map(open).transpose()?;
    let database = database.as_ref();
    let mut report = Report::default();
    let candidates = jobs::in_order(jobs::candidates(check, database, &mut report.notes)?);
    let touched = match &check.change {
        Some(change) => Some(diff::touched(change, &candidates, check, database, &mut report)?),
        None => None,
    };
    let chosen = touched.as_ref().map_or(&candidates, |touched| &touched.jobs);
    let chosen = jobs::buildable(chosen, check, database, &mut report.notes)?;
    let command = (&check.inputs, &check.database);
    let cache = check.cache.as_ref().and_then(|folder| Cache::open(folder, &command)).map(Arc::new);
    let analyser = Analyser::new(check, database, cache.clone());
    analyser.refuse_if_all_64_bit(&chosen)?;
    let (part, parts) = check.shard.unwrap_or((0, 1));
    let is_wanted = |job: &&Job| check.only.as_ref().is_none_or(|only| only.contains(job.path()));
    let jobs: Vec<&Job> = chosen.iter().skip(part).step_by(parts).filter(is_wanted).collect();

    progress.start(jobs.len());
    let mut outcomes = on_all_cores(&jobs, |job| {
        let outcome = analyser.analyse(job);
        progress.file_done(outcome.spent);
        outcome
    });
    let definitions = definitions(&analyser, &candidates, &jobs, &outcomes);
    cache.inspect(|cache| cache.save());
    for (job, outcome) in jobs.iter().zip(&mut outcomes) {
        use_definitions(&definitions, job, outcome, check, database);
    }
    if let Some(touched) = &touched {
        report.notes.extend(set_aside_old(touched, &jobs, &mut outcomes, check, database));
    }

    let (mut silenced, mut borrowings) = (Vec::new(), Vec::new());
    for (job, outcome) in jobs.iter().zip(outcomes) {
        borrowings.extend(outcome.notes);
        report.files_with_findings.extend(outcome.findings.first().map(|_| job.path().to_owned()));
        report.findings.extend(outcome.findings);
        silenced.extend(outcome.silenced);
        match outcome.error {
            Some(error) => report.failed.push(Failure { file: job.path().to_owned(), error }),
            None => report.checked += 1,
        }
    }
    if borrowings.len() > BORROWINGS_SHOWN {
        let more = borrowings.drain(1..).count();
        borrowings.push(Diagnostic::note(format!("{more} more files borrow flags likewise"), None));
    }
    report.notes.extend(borrowings);
    report.failed.sort_by(|a, b| a.file.cmp(&b.file));
    report.findings = distinct(report.findings);
    report.silenced = distinct(silenced).len();
    Ok(report)
}

/// One file needs no pool of threads, and kbuild starts a process for each.
fn on_all_cores<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() < 2 {
        items.iter().map(work).collect()
    } else {
        items.par_iter().map(work).collect()
    }
}

/// The helpers that the candidates define. Of those that a patch or a shard left out, only the ones
/// that mention a missing helper are analysed.
fn definitions(
    analyser: &Analyser,
    candidates: &[Job],
    jobs: &[&Job],
    outcomes: &[Outcome],
) -> Vec<Definition> {
    let findings = outcomes
        .iter()
        .flat_map(|outcome| &outcome.findings)
        .filter(|finding| finding.rule.is_about_helpers());
    let mut missing: Vec<&str> = findings.map(|finding| finding.symbol.as_str()).collect();
    missing.sort_unstable();
    missing.dedup();
    let is_left_out = |job: &&Job| jobs.binary_search_by_key(&job.path(), |it| it.path()).is_err();
    let left_out: Vec<&Job> =
        candidates.iter().filter(|job| !missing.is_empty() && is_left_out(job)).collect();
    let elsewhere = on_all_cores(&left_out, |job| {
        let text = std::fs::read(job.path()).unwrap_or_default();
        let is_mentioned = |name: &&str| memchr::memmem::find(&text, name.as_bytes()).is_some();
        missing.iter().any(is_mentioned).then(|| analyser.analyse(job))
    });
    let all = outcomes.iter().chain(elsewhere.iter().flatten());
    all.flat_map(|outcome| outcome.definitions.iter().cloned()).collect()
}

/// Compilers may differ in the helper that one place needs, so the file is judged afresh with the
/// defined ones allowed.
fn use_definitions(
    definitions: &[Definition],
    job: &Job,
    outcome: &mut Outcome,
    check: &Check,
    database: Option<&Database>,
) {
    let in_reach = definitions.iter().filter(|definition| definition.reaches(&outcome.link));
    let provided: Vec<String> = in_reach.map(|definition| definition.symbol.clone()).collect();
    if outcome.findings.iter().any(|finding| provided.contains(&finding.symbol)) {
        let check = Check { allowed: [&check.allowed[..], &provided].concat(), ..check.clone() };
        *outcome = Analyser::new(&check, database, None).analyse(job);
        outcome.silenced.retain(|finding| !provided.contains(&finding.symbol));
    }
}

/// Silences the findings that each file had before the change, and says so.
fn set_aside_old(
    touched: &Touched,
    jobs: &[&Job],
    outcomes: &mut [Outcome],
    check: &Check,
    database: Option<&Database>,
) -> Option<Diagnostic> {
    let earlier = Check { overlay: touched.before.clone(), ..check.clone() };
    let analyser = Analyser::new(&earlier, database, None);
    let pairs: Vec<_> = jobs.iter().zip(&*outcomes).collect();
    let before = on_all_cores(&pairs, |(job, now)| {
        let is_wanted = !now.findings.is_empty() && !touched.without_past.contains(job.path());
        if is_wanted { analyser.analyse(job).findings } else { Vec::new() }
    });
    let mut old = Vec::new();
    for (outcome, before) in outcomes.iter_mut().zip(before) {
        // A further inlined copy of a division is no further division.
        let mut tally = Tally::of(&distinct(before), "/".into());
        outcome.findings = distinct(std::mem::take(&mut outcome.findings));
        let taken = tally.take_from(&mut outcome.findings);
        outcome.silenced.extend(taken.iter().cloned());
        old.extend(taken);
    }
    let message = "findings that were there before the change are counted as silenced";
    (!old.is_empty()).then(|| Diagnostic::note(message, None))
}
