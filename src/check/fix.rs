//! Follows the advice: works out each file's edited text, and writes it or shows it as a patch.
//!
//! The work goes in rounds, in memory. Each round checks the texts so far and makes the edits that
//! do not overlap, so nested divisions take several, and the last round proves that the result
//! compiles. Only bytes inside an edit change.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

use kjit_kernel_policy::{Edit, Piece, Spot};

use super::overlay::Overlay;
use super::{Check, Finding, Report};
use crate::paths::{real_path, replace_file, repository_of};
use crate::{Error, Result};

/// Each round undoes one level of nesting.
const ROUNDS: usize = 32;

pub struct FixedFile {
    /// Its real path.
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

#[derive(Default)]
pub struct Fixes {
    pub files: Vec<FixedFile>,
    /// How many places were rewritten.
    pub count: usize,
    /// The findings that remain in the edited texts, each with the reason.
    pub left: Vec<(Finding, &'static str)>,
}

#[derive(Clone, Default)]
struct Draft {
    text: Vec<u8>,
    edits: usize,
}

/// `run` checks, and takes out the findings that the user has accepted.
pub fn plan(
    check: &Check,
    first: &Report,
    run: impl Fn(&Check) -> Result<Report>,
) -> Result<Fixes> {
    let is_whole = |file: &PathBuf| first.failed.iter().all(|failure| failure.file != *file);
    let (findings, partial): (Vec<_>, Vec<_>) =
        first.findings.iter().cloned().partition(|it| is_whole(&it.checked_file));
    let only = first.files_with_findings.iter().filter(|file| is_whole(file));
    let mut check = Check { only: Some(only.cloned().collect()), cache: None, ..check.clone() };
    let (mut originals, mut drafts) = (BTreeMap::new(), BTreeMap::<PathBuf, Draft>::new());
    let (mut broken, mut last_good) = (BTreeSet::new(), (BTreeMap::new(), findings));
    for _ in 0..ROUNDS {
        // An edit is made only to a text that a check has seen in memory, since the user may have
        // saved the file after the first check read it.
        let findings = &last_good.1;
        let wanted = findings.iter().filter_map(|finding| edit_of(finding, findings, &broken).ok());
        let mut by_file = BTreeMap::<PathBuf, Vec<&Edit>>::new();
        wanted.for_each(|edit| by_file.entry(file_of(edit)).or_default().push(edit));
        if by_file.is_empty() {
            break;
        }
        for (path, edits) in by_file {
            match drafts.get_mut(&path) {
                Some(draft) => draft.edit(edits),
                None => {
                    let text =
                        std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
                    originals.insert(path.clone(), text.clone());
                    drafts.insert(path, Draft { text, edits: 0 });
                }
            }
        }
        let texts = drafts.iter().map(|(path, draft)| (path.clone(), Some(draft.text.clone())));
        check.overlay = Overlay::new(texts);
        let report = run(&check)?;
        if report.failed.is_empty() {
            last_good = (drafts.clone(), report.findings);
            continue;
        }
        // The culprit is a file that failed, or else one of the headers.
        let failed: Vec<PathBuf> = report.failed.iter().map(|it| real_path(&it.file)).collect();
        let is_edited = |path: &&PathBuf| {
            last_good.0.get(*path).is_none_or(|it: &Draft| it.text != drafts[*path].text)
        };
        let (own, others): (Vec<_>, Vec<_>) =
            drafts.keys().filter(is_edited).cloned().partition(|path| failed.contains(path));
        broken.extend(if own.is_empty() { others } else { own });
        drafts = last_good.0.clone();
    }

    let (drafts, findings) = last_good;
    let reason =
        |finding| edit_of(finding, &findings, &broken).err().unwrap_or("it nests too deeply");
    let left = findings.iter().map(|finding| (finding.clone(), reason(finding)));
    let left =
        left.chain(partial.into_iter().map(|it| (it, "its file could not be analysed"))).collect();
    let count = drafts.values().map(|draft| draft.edits).sum();
    let edited = drafts.into_iter().filter(|(_, draft)| draft.edits > 0);
    let file = |(path, draft): (PathBuf, Draft)| FixedFile {
        old: originals.remove(&path).unwrap_or_default(),
        new: draft.text,
        path,
    };
    Ok(Fixes { files: edited.map(file).collect(), count, left })
}

fn file_of(edit: &Edit) -> PathBuf {
    real_path(Path::new(&*edit.file))
}

fn edit_of<'a>(
    finding: &'a Finding,
    all: &[Finding],
    broken: &BTreeSet<PathBuf>,
) -> Result<&'a Edit, &'static str> {
    let edit = agreed_edit(finding, all)?;
    if broken.contains(&file_of(edit)) { Err("the edited file does not compile") } else { Ok(edit) }
}

/// The finding's edit, if the file is the user's and the other targets have the same. `all` are in
/// a report's order.
pub fn agreed_edit<'a>(finding: &'a Finding, all: &[Finding]) -> Result<&'a Edit, &'static str> {
    let edit = finding.edit.as_ref().map_err(|reason| *reason)?;
    let checked = real_path(&finding.checked_file);
    let project = repository_of(&checked).unwrap_or_else(|| checked.with_file_name(""));
    if !file_of(edit).starts_with(project) {
        return Err("it is in a header outside the project");
    }
    let place = |it: &'_ Finding| (it.location.file.clone(), it.location.line, it.location.column);
    let from = all.partition_point(|other| place(other) < place(finding));
    let mut here = all[from..].iter().take_while(|other| place(other) == place(finding));
    let disagrees =
        |other: &Finding| other.rule == finding.rule && finding.edit_conflicts_with(other);
    if here.any(disagrees) { Err(Finding::CONFLICT) } else { Ok(edit) }
}

impl Draft {
    /// Of two nested divisions the outer goes first, while its operands have their written types.
    fn edit(&mut self, mut edits: Vec<&Edit>) {
        edits.sort_by_key(|edit| (edit.replaced.start, Reverse(edit.replaced.end)));
        edits.dedup_by(|next, kept| next.replaced.start < kept.replaced.end);
        let source = Source::new(&self.text);
        let mut includes: Vec<_> = edits.iter().filter_map(|edit| edit.include).collect();
        includes.sort_by_key(|&(spot, header)| (header, spot));
        includes.dedup_by_key(|&mut (_, header)| header);
        let includes = includes.into_iter().map(|include| source.inclusion(include));
        let mut changes: Vec<_> =
            includes.chain(edits.iter().map(|edit| source.replacement(edit))).collect();
        changes.sort_by_key(|(spots, _)| spots.start);

        let (mut text, mut done) = (Vec::new(), 0);
        for (spots, new) in changes {
            text.extend_from_slice(&self.text[done..source.offset(spots.start).max(done)]);
            text.extend(new);
            done = source.offset(spots.end).max(done);
        }
        text.extend_from_slice(&self.text[done..]);
        (self.text, self.edits) = (text, self.edits + edits.len());
    }
}

/// A file's bytes, with lines and columns counted as the frontend counts them.
pub struct Source<'a> {
    bytes: &'a [u8],
    line_starts: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(bytes: &'a [u8]) -> Source<'a> {
        let first = if bytes.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        Source { bytes, line_starts: [first].into_iter().chain(ends.map(|end| end + 1)).collect() }
    }

    pub fn replacement(&self, edit: &Edit) -> (Range<Spot>, Vec<u8>) {
        let mut text = Vec::new();
        for piece in &edit.pieces {
            match piece {
                Piece::Text(words) => text.extend(words.bytes()),
                Piece::Source(spots) => text.extend(self.between(spots)),
                Piece::Gap(spots) => {
                    let gap = self.between(spots);
                    if gap.iter().any(|byte| b"/\r\n".contains(byte)) {
                        text.pop_if(|last| *last == b' ' && gap[0].is_ascii_whitespace());
                        text.extend(gap);
                    }
                }
            }
        }
        (edit.replaced.clone(), text)
    }

    pub fn inclusion(&self, (spot, header): (Spot, &str)) -> (Range<Spot>, Vec<u8>) {
        let first_line = &self.bytes[..self.line_starts.get(1).copied().unwrap_or(0)];
        let ending = ["\r\n", "\r"].into_iter().find(|end| first_line.ends_with(end.as_bytes()));
        (spot..spot, format!("#include <{header}>{}", ending.unwrap_or("\n")).into_bytes())
    }

    fn between(&self, spots: &Range<Spot>) -> &'a [u8] {
        self.bytes.get(self.offset(spots.start)..self.offset(spots.end)).unwrap_or_default()
    }

    /// A byte that is not UTF-8 is one character.
    fn offset(&self, (line, column): Spot) -> usize {
        let start_of =
            |line: usize| self.line_starts.get(line).copied().unwrap_or(self.bytes.len());
        let (start, end) = (start_of(line as usize - 1), start_of(line as usize));
        let widths = self.bytes[start..end].utf8_chunks().flat_map(|chunk| {
            chunk.valid().chars().map(char::len_utf8).chain(chunk.invalid().iter().map(|_| 1))
        });
        start + widths.take(column as usize - 1).sum::<usize>()
    }
}

impl Fixes {
    /// Writes nothing if any of the files has changed since it was read.
    pub fn write(&self) -> Result<()> {
        if let Some(file) = self
            .files
            .iter()
            .find(|file| std::fs::read(&file.path).ok().as_ref() != Some(&file.old))
        {
            return Err(Error::usage(format!(
                "{} changed during the check, so nothing is fixed",
                file.path.display()
            )));
        }
        let write = |file: &FixedFile| {
            replace_file(&file.path, &file.new)
                .map_err(|cause| Error::io("write", &file.path, cause))
        };
        self.files.iter().try_for_each(write)
    }

    /// For `git apply`, with paths from the top of each file's repository, or else from here.
    pub fn patch(&self) -> Vec<u8> {
        let mut patch = Vec::new();
        for FixedFile { path, old, new } in &self.files {
            let roots =
                repository_of(path).into_iter().chain([real_path(Path::new(".")), "/".into()]);
            let name = roots.filter_map(|root| path.strip_prefix(root).ok()).next().unwrap_or(path);
            let [a, b] = ["a", "b"].map(|prefix| quoted(&Path::new(prefix).join(name)));
            let lines = diffy::create_patch_bytes(old, new).to_bytes();
            let hunks =
                memchr::memmem::find(&lines, b"@@ -").map_or(&[][..], |first| &lines[first..]);
            _ = write!(patch, "diff --git {a} {b}\n--- {a}\n+++ {b}\n");
            patch.extend(hunks);
        }
        patch
    }
}

/// As git writes an unusual name.
fn quoted(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"\\".contains(byte);
    let spell =
        |byte: &u8| if is_plain(byte) { char::from(*byte).into() } else { format!("\\{byte:03o}") };
    let name: String = bytes.iter().map(spell).collect();
    if bytes.iter().all(is_plain) { name } else { format!("\"{name}\"") }
}
