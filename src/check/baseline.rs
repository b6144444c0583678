//! The findings that a project has accepted for now, so that only new ones fail.
//!
//! An entry holds the text of its line and no line number, so it survives edits elsewhere in the
//! file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Finding, Report};
use crate::paths::{real_path, replace_file, repository_of};
use crate::{Error, Result, Target};

const VERSION: u64 = 1;
const WRITER: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Key {
    file: String,
    function: String,
    /// The line, without white space.
    code: String,
    rule: String,
    level: String,
    target: String,
    symbol: String,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    key: Key,
    count: u32,
}

#[derive(Serialize, Deserialize)]
struct Stored<Findings> {
    version: u64,
    /// The version of kjit.
    written_by: Option<String>,
    findings: Findings,
}

#[derive(Clone, Debug)]
pub struct Baseline {
    tally: Tally,
    /// Another version of kjit wrote it, whose models may give a place another helper or level.
    is_foreign: bool,
}

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline> {
        let text = std::fs::read_to_string(path)
            .map_err(|cause| Error::io("read the baseline", path, cause))?;
        let text = text.trim_start_matches('\u{feff}');
        let malformed =
            |error| Error::usage(format!("{} is not a baseline: {error}", path.display()));
        let Stored { version, written_by, .. } =
            serde_json::from_str::<Stored<Option<serde::de::IgnoredAny>>>(text)
                .map_err(malformed)?;
        if version != VERSION {
            let message = format!(
                "{} is a baseline of version {version}, and this kjit reads version {VERSION}",
                path.display()
            );
            return Err(Error::usage(message)
                .with_help("upgrade kjit, or write it again with `--write-baseline`"));
        }
        let mut tally = Tally::of(&[], root_of(path));
        let stored = serde_json::from_str::<Stored<Vec<Entry>>>(text).map_err(malformed)?;
        stored.findings.into_iter().for_each(|Entry { key, count }| tally.add(key, count));
        Ok(Baseline { tally, is_foreign: written_by.as_deref() != Some(WRITER) })
    }

    pub fn write(path: &Path, findings: &[Finding]) -> Result<()> {
        let counts = Tally::of(findings, root_of(path)).counts.into_iter();
        let findings: Vec<Entry> = counts.map(|(key, count)| Entry { key, count }).collect();
        let stored = Stored { version: VERSION, written_by: Some(WRITER.into()), findings };
        let write =
            || replace_file(path, (serde_json::to_string_pretty(&stored)? + "\n").as_bytes());
        write().map_err(|cause| Error::io("write the baseline", path, cause))
    }

    /// Takes the accepted findings out of a report.
    pub fn silence(mut self, report: &mut Report) {
        let mut taken = self.tally.take_from(&mut report.findings);
        if self.is_foreign {
            self.tally.take_places_from(&mut report.findings, &mut taken);
        }
        report.silenced += taken.len();
    }
}

/// How many findings there are of each kind, on each line of text.
#[derive(Clone, Debug)]
pub struct Tally {
    /// Where its paths start.
    root: PathBuf,
    counts: BTreeMap<Key, u32>,
}

impl Tally {
    pub fn of(findings: &[Finding], root: PathBuf) -> Tally {
        let mut tally = Tally { root, counts: BTreeMap::new() };
        findings.iter().for_each(|finding| tally.add(tally.key(finding), 1));
        tally
    }

    /// Each entry takes only as many findings as it counted.
    pub fn take_from(&mut self, findings: &mut Vec<Finding>) -> Vec<Finding> {
        findings.extract_if(.., |finding| self.take(&self.key(finding))).collect()
    }

    /// Lets each count that is left, or already `taken`, cover one place on one kind of machine,
    /// whichever helpers it needs and at whichever level.
    fn take_places_from(&mut self, findings: &mut Vec<Finding>, taken: &mut Vec<Finding>) {
        let vague = |key: Key| {
            let machine = key.target.parse().map(|target: Target| target.description().elf_machine);
            let target = machine.map_or(key.target, |machine| machine.to_string());
            Key { level: String::new(), symbol: String::new(), target, ..key }
        };
        std::mem::take(&mut self.counts).into_iter().for_each(|(key, n)| self.add(vague(key), n));
        let place = |it: &Finding| (it.location.clone(), it.rule, it.target.name());
        let mut places: BTreeSet<_> = taken.iter().map(place).collect();
        taken.extend(findings.extract_if(.., |finding| {
            places.contains(&place(finding))
                || self.take(&vague(self.key(finding))) && places.insert(place(finding))
        }));
    }

    fn take(&mut self, key: &Key) -> bool {
        let count = self.counts.get_mut(key).filter(|count| **count > 0);
        count.map(|count| *count -= 1).is_some()
    }

    fn add(&mut self, key: Key, count: u32) {
        let total = self.counts.entry(key).or_default();
        *total = total.saturating_add(count);
    }

    /// A file outside the root, such as a kernel header, is elsewhere on each machine, so only its
    /// name counts.
    fn key(&self, finding: &Finding) -> Key {
        let path = real_path(finding.location.file.as_ref());
        let file = path
            .strip_prefix(&self.root)
            .map_or(path.file_name().unwrap_or_default(), Path::as_os_str);
        Key {
            file: file.to_string_lossy().into_owned(),
            function: finding.function.clone(),
            code: finding.location.text.iter().flat_map(|line| line.split_whitespace()).collect(),
            rule: finding.rule.name().into(),
            level: finding.level_name().into(),
            target: finding.target.name().into(),
            symbol: finding.symbol.clone(),
        }
    }
}

/// The repository that holds the baseline, or else its folder.
fn root_of(path: &Path) -> PathBuf {
    let folder = real_path(path).with_file_name("");
    repository_of(&folder).unwrap_or(folder)
}
