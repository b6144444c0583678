//! Narrows a check to the C files that a change touches, directly or through their headers.
//!
//! Includes are followed as text, whatever conditions they are under, so that no unaffected file is
//! compiled. That can choose a file too many, never one too few.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kjit_frontend::{Input, Options};
use rustc_hash::{FxHashMap, FxHashSet};

use super::change::{Before, Change, ChangedFile};
use super::jobs::{self, Job};
use super::overlay::Overlay;
use super::{Check, Failure, Report};
use crate::database::{Database, included_names};
use crate::paths::real_path;
use crate::{Diagnostic, Error, Result, Target};

pub struct Touched<'a> {
    pub jobs: Vec<Job<'a>>,
    /// The changed files as they were.
    pub before: Overlay,
    /// The jobs' files that are new, or that reach a file whose earlier text is unknown.
    pub without_past: FxHashSet<PathBuf>,
}

/// The candidates that the change touches, and the changed C files that are not among them.
pub fn touched<'a>(
    change: &Change,
    candidates: &[Job<'a>],
    check: &Check,
    database: Option<&Database>,
    report: &mut Report,
) -> Result<Touched<'a>> {
    let changed = changed_files(change, candidates)?;
    let mut note = |message: String| report.notes.push(Diagnostic::note(message, None));
    if changed.is_empty() {
        note("the change touches no C file, so there is nothing to check".into());
    }
    let own_files: FxHashSet<PathBuf> =
        candidates.iter().map(|job| real_path(job.path())).collect();
    let may_be_included = changed.keys().any(|path| !own_files.contains(path));
    let removed = changed.iter().filter(|(_, file)| file.is_removed).map(|(path, _)| path.clone());

    let mut graph = IncludeGraph { removed: removed.collect(), ..IncludeGraph::default() };
    let (mut jobs, mut reached, mut without_past) =
        (Vec::new(), FxHashSet::default(), FxHashSet::default());
    for job in candidates.iter().filter(|_| !changed.is_empty()) {
        let file = real_path(job.path());
        if changed.get(&file).is_some_and(|own| own.is_removed) {
            continue;
        }
        let options = || {
            let flags = job.flags(check, database).ok()?.flags;
            flags.options(flags.target().ok().flatten().unwrap_or(Target::I686)).ok()
        };
        let inputs = match may_be_included.then(options) {
            Some(Some(options)) => graph.closure(&file, &options),
            // Without its flags, nothing shows that the file is untouched.
            Some(None) => changed.keys().map(|path| path.as_path().into()).collect(),
            None => graph.with_included_c(&file),
        };
        let hits: Vec<File> =
            inputs.into_iter().filter(|path| changed.contains_key(&**path)).collect();
        if hits.iter().any(|path| matches!(changed[&**path].before, Before::Unknown)) {
            without_past.insert(job.path().to_owned());
        }
        jobs.extend((!hits.is_empty()).then(|| job.clone()));
        reached.extend(hits);
    }

    let names_no_file = check.inputs.iter().all(|input| matches!(input, Input::Text { .. }));
    for (_, file) in changed.iter().filter(|(path, _)| !reached.contains(path.as_path())) {
        let (path, shown) = (&file.path, file.path.display());
        if file.is_removed {
            note(format!("{shown} is removed, and no file to check includes it"));
        } else if !path.exists() {
            let error = Error::usage(format!("the change names {shown}, which is not here"));
            report.failed.push(Failure { file: path.clone(), error });
        } else if names_no_file && path.extension().is_some_and(|extension| extension == "c") {
            without_past.extend(matches!(file.before, Before::Unknown).then(|| path.clone()));
            jobs.push(jobs::source(path.clone()));
        } else {
            note(format!("{shown} is not checked: it is part of none of the files to check"));
        }
    }
    let before = changed.into_iter().filter_map(|(path, file)| match file.before {
        Before::Absent => Some((path, None)),
        Before::Text(text) => Some((path, Some(text))),
        Before::Unknown => None,
    });
    Ok(Touched { jobs: jobs::in_order(jobs), before: Overlay::new(before), without_past })
}

/// By real path. A changed folder is a submodule, any of whose files may have changed.
fn changed_files(change: &Change, candidates: &[Job]) -> Result<BTreeMap<PathBuf, ChangedFile>> {
    let folders: FxHashSet<&Path> =
        candidates.iter().flat_map(|job| job.path().ancestors().skip(1)).collect();
    let mut folders: Vec<&Path> = folders.into_iter().collect();
    folders.sort_by_key(|folder| (folder.components().count(), *folder));
    let mut files = change.files(&folders, is_c_text)?;
    for folder in files.extract_if(.., |file| file.path.is_dir()).collect::<Vec<_>>() {
        let inside = jobs::files_in(&folder.path)?.into_iter().filter(|path| is_c_text(path));
        files.extend(inside.map(|path| ChangedFile {
            path,
            is_removed: false,
            before: Before::Unknown,
        }));
    }
    // A path from the repository's top reads better from here.
    let here = real_path(Path::new("."));
    for file in &mut files {
        file.path = file.path.strip_prefix(&here).unwrap_or(&file.path).to_owned();
    }
    Ok(files.into_iter().map(|file| (real_path(&file.path), file)).collect())
}

fn is_c_text(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["c", "h", "inc", "def"].iter().any(|known| extension == *known))
}

type File = Rc<Path>;

#[derive(Default)]
struct IncludeGraph {
    /// A file that still includes one of these is touched too.
    removed: FxHashSet<PathBuf>,
    names: FxHashMap<File, Rc<[String]>>,
    /// For each folder that was searched, what each name led to.
    found: FxHashMap<PathBuf, FxHashMap<String, Option<File>>>,
}

impl IncludeGraph {
    /// The file and all that it may include.
    fn closure(&mut self, file: &Path, options: &Options) -> FxHashSet<File> {
        let search = [&options.quote_dirs, &options.include_dirs, &options.system_dirs];
        let search: Vec<&Path> = search.into_iter().flatten().map(PathBuf::as_path).collect();
        let forced = options.forced_includes.iter().map(|path| real_path(path).into());
        let mut pending: Vec<File> = forced.chain([file.into()]).collect();
        let (mut reached, mut searched) = (FxHashSet::default(), FxHashSet::default());
        while let Some(next) = pending.pop() {
            if !reached.insert(next.clone()) {
                continue;
            }
            // Every folder counts, not only the first with the name, for `#include_next`'s sake.
            for name in self.names_in(&next).iter() {
                pending.extend(next.parent().and_then(|folder| self.find(folder, name)));
                if !searched.contains(name) {
                    searched.insert(name.clone());
                    pending.extend(search.iter().filter_map(|folder| self.find(folder, name)));
                }
            }
        }
        reached
    }

    /// The file and the C files beside it that it includes.
    fn with_included_c(&mut self, file: &Path) -> FxHashSet<File> {
        let (file, folder): (File, _) = (file.into(), file.parent().unwrap_or(file));
        let names = self.names_in(&file);
        let included = names
            .iter()
            .filter(|name| name.ends_with(".c"))
            .filter_map(|name| self.find(folder, name));
        included.chain([file]).collect()
    }

    fn names_in(&mut self, file: &File) -> Rc<[String]> {
        let read = || {
            included_names(&String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()))
                .map(String::from)
                .collect()
        };
        self.names.entry(file.clone()).or_insert_with(read).clone()
    }

    fn find(&mut self, folder: &Path, name: &str) -> Option<File> {
        if let Some(known) = self.found.get(folder).and_then(|names| names.get(name)) {
            return known.clone();
        }
        let path = folder.join(name);
        let was_there = || !self.removed.is_empty() && self.removed.contains(&real_path(&path));
        let file: Option<File> = (path.is_file() || was_there()).then(|| real_path(&path).into());
        self.found.entry(folder.to_owned()).or_default().insert(name.to_owned(), file.clone());
        file
    }
}
