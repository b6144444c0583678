//! The findings that a project has accepted for now, so that only new ones fail.
//!
//! An entry holds the text of its line and no line number, so it survives edits elsewhere in the
//! file.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Finding, Report};
use crate::paths::{real_path, repository_of};
use crate::{Error, Result};

const VERSION: u64 = 1;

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
    findings: Findings,
}

#[derive(Debug)]
pub struct Baseline {
    /// Where its paths start: the repository that holds the baseline, or else its folder.
    root: PathBuf,
    counts: BTreeMap<Key, u32>,
}

impl Baseline {
    fn empty(path: &Path) -> Baseline {
        let folder = folder_of(path);
        Baseline { root: repository_of(&folder).unwrap_or(folder), counts: BTreeMap::new() }
    }

    pub fn read(path: &Path) -> Result<Baseline> {
        let text = std::fs::read_to_string(path)
            .map_err(|cause| Error::io("read the baseline", path, cause))?;
        let text = text.trim_start_matches('\u{feff}');
        let malformed =
            |error| Error::usage(format!("{} is not a baseline: {error}", path.display()));
        let Stored { version, .. } =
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
        let mut baseline = Baseline::empty(path);
        for Entry { key, count } in
            serde_json::from_str::<Stored<Vec<Entry>>>(text).map_err(malformed)?.findings
        {
            baseline.add(key, count);
        }
        Ok(baseline)
    }

    /// Replaces the file in one step, so that a reader never sees half of it.
    pub fn write(path: &Path, findings: &[Finding]) -> Result<()> {
        let mut baseline = Baseline::empty(path);
        for finding in findings {
            baseline.add(baseline.key(finding), 1);
        }
        let findings: Vec<Entry> =
            baseline.counts.into_iter().map(|(key, count)| Entry { key, count }).collect();
        let write = || {
            let text = serde_json::to_string_pretty(&Stored { version: VERSION, findings })?;
            let mut file = tempfile::Builder::new()
                .permissions(PermissionsExt::from_mode(0o666))
                .tempfile_in(folder_of(path))?;
            writeln!(file, "{text}")?;
            file.as_file().sync_all()?;
            file.persist(real_path(path)).map(drop).map_err(|error| error.error)
        };
        write().map_err(|cause| Error::io("write the baseline", path, cause))
    }

    /// Takes the accepted findings out of a report. Each entry covers only as many as it counted.
    pub fn silence(mut self, report: &mut Report) {
        let before = report.findings.len();
        report.findings.retain(|finding| match self.counts.get_mut(&self.key(finding)) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => true,
        });
        report.silenced += before - report.findings.len();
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

fn folder_of(path: &Path) -> PathBuf {
    let mut folder = real_path(path);
    folder.pop();
    folder
}
