//! Chooses the files of a check: those named, those in folders, or a database's.

use std::path::{Path, PathBuf};

use kjit_frontend::Input;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::Check;
use super::kconfig::Tree;
use crate::database::{Database, Entry, Found};
use crate::flags::Flags;
use crate::paths::{name_of, real_path};
use crate::{Diagnostic, Error, Result};

#[derive(Clone)]
pub enum Job<'a> {
    /// C whose flags are yet to be looked up.
    Source(Input),
    /// C as one entry of the database compiles it.
    Listed(&'a Entry),
    Object(PathBuf),
}

impl Job<'_> {
    pub fn path(&self) -> &Path {
        match self {
            Job::Source(input) => name_of(input),
            Job::Listed(entry) => entry.file(),
            Job::Object(path) => path,
        }
    }

    pub fn input(&self) -> Input {
        match self {
            Job::Source(input) => input.clone(),
            _ => Input::Path(self.path().to_owned()),
        }
    }

    /// The database's flags, then the user's.
    pub fn flags(&self, check: &Check, database: Option<&Database>) -> Result<Found> {
        let mut found = match (self, database) {
            (Job::Listed(entry), _) => Found { flags: entry.flags()?, note: None },
            (_, Some(database)) => {
                database.flags_for(&self.input(), check.flags_from.as_deref())?
            }
            (_, None) => Found { flags: Flags::default(), note: None },
        };
        found.flags.apply(&check.flags)?;
        Ok(found)
    }
}

/// Every file that the check names, before a patch or a shard narrows them.
pub fn candidates<'a>(
    check: &Check,
    database: Option<&'a Database>,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Job<'a>>> {
    let mut jobs = Vec::new();
    for input in &check.inputs {
        match input {
            Input::Path(path) if path.is_dir() => jobs.extend(in_folder(path, database, notes)?),
            Input::Path(path) => jobs.push(named(path, database)?),
            Input::Text { .. } => jobs.push(Job::Source(input.clone())),
        }
    }
    match (database, &check.change) {
        _ if !check.inputs.is_empty() => {}
        (Some(database), _) => jobs.extend(database.entries()?.iter().map(Job::Listed)),
        (None, Some(_)) => jobs.extend(c_files(Path::new("."))?.into_iter().map(source)),
        (None, None) => {
            return Err(Error::usage("there is nothing to check")
                .with_help("name a file or folder, or use `-p`"));
        }
    }
    if jobs.is_empty() && check.change.is_none() {
        return Err(Error::usage("there is no C file to check"));
    }
    Ok(jobs)
}

/// The jobs in order of name, each once. A file that the database compiles in two ways has two.
pub fn in_order(mut jobs: Vec<Job>) -> Vec<Job> {
    jobs.sort_by(|a, b| a.path().cmp(b.path()));
    let (mut files, mut entries) = (FxHashSet::default(), FxHashSet::default());
    jobs.retain(|job| match job {
        Job::Listed(entry) => entries.insert(std::ptr::from_ref(*entry)),
        Job::Source(Input::Text { .. }) => true,
        _ => files.insert(real_path(job.path())),
    });
    jobs
}

/// Leaves out the files of a kernel tree that no configuration of the target's architecture builds,
/// unless they were named. A file that the database lists is built, but perhaps for the host.
pub fn buildable<'a>(
    jobs: &[Job<'a>],
    check: &Check,
    database: Option<&Database>,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Job<'a>>> {
    let mut trees = FxHashMap::default();
    let named: FxHashSet<&Path> = check.inputs.iter().map(name_of).collect();
    let has_kernel = jobs.iter().any(|job| matches!(job, Job::Listed(it) if it.is_for_kernel()));
    let mut can_build = |job: &Job| {
        let file = match job {
            Job::Source(Input::Path(path)) if !named.contains(&**path) => real_path(path),
            Job::Listed(entry) if has_kernel && !entry.is_for_kernel() => {
                let file = real_path(entry.file());
                let is_named = named.iter().any(|path| real_path(path) == file);
                return Tree::root_of(&file).map(|_| is_named);
            }
            _ => return None,
        };
        let is_unlisted = database?.entry(&file).ok()?.is_none();
        let root = Tree::root_of(&file).filter(|_| is_unlisted)?;
        let read = || {
            let flags = job.flags(check, database).ok()?.flags;
            let target = flags.target().ok()??;
            let folders = flags.options(target).ok()?.include_dirs;
            let architecture = folders.iter().find_map(|folder| {
                let own = folder.parent().filter(|_| folder.ends_with("include"))?;
                own.parent()?.ends_with("arch").then(|| own.file_name()?.to_str())?
            })?;
            // A 64-bit kernel has some 32-bit files, whose flags this one may have borrowed.
            let is_64_bit =
                target.pointer_size() == 8 || check.target.is_some_and(|it| it.pointer_size() == 8);
            Some(Tree::read(root, architecture, is_64_bit))
        };
        Some(trees.entry(root.to_owned()).or_insert_with(read).as_ref()?.can_build(&file))
    };
    let (kept, left_out): (Vec<_>, Vec<_>) =
        jobs.iter().cloned().partition(|job| can_build(job) != Some(false));
    if let Some(first) = left_out.first() {
        let (count, first) = (left_out.len(), first.path().display());
        let message = format!(
            "left out {count} of the C files, such as {first}, which no configuration of this \
             architecture builds into the kernel"
        );
        if kept.is_empty() && check.change.is_none() {
            return Err(Error::usage(format!("there is no C file to check: kjit {message}")));
        }
        notes.push(Diagnostic::note(message, None));
    }
    Ok(kept)
}

pub fn source<'a>(path: PathBuf) -> Job<'a> {
    Job::Source(Input::Path(path))
}

/// A path that names no file may be the end of a listed one: `lib/sort.c`.
fn named<'a>(path: &Path, database: Option<&Database>) -> Result<Job<'a>> {
    if path
        .extension()
        .is_some_and(|extension| ["o", "a", "ko"].iter().any(|known| extension == *known))
    {
        return Ok(Job::Object(path.to_owned()));
    }
    let listed = database
        .filter(|_| !path.exists())
        .map(|database| database.entry_ending_in(path))
        .transpose()?;
    Ok(source(listed.flatten().map_or_else(|| path.to_owned(), |entry| entry.file().to_owned())))
}

/// If the database lists any of a folder's files, the rest are not part of that build.
fn in_folder<'a>(
    folder: &Path,
    database: Option<&'a Database>,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Job<'a>>> {
    let files = c_files(folder)?;
    let mut listed = Vec::new();
    let mut unlisted = 0;
    for file in &files {
        let entries =
            database.map(|database| database.entries_for(file)).transpose()?.unwrap_or_default();
        unlisted += usize::from(entries.is_empty());
        listed.extend(entries.into_iter().map(Job::Listed));
    }
    if listed.is_empty() {
        return Ok(files.into_iter().map(source).collect());
    }
    if unlisted > 0 {
        let message = format!(
            "{unlisted} of the C files in {} are not in the compilation database, and are \
             checked only if named",
            folder.display()
        );
        notes.push(Diagnostic::note(message, None));
    }
    Ok(listed)
}

/// kbuild's generated `.mod.c` files are left out.
fn c_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_c = |name: &str| name.ends_with(".c") && !name.ends_with(".mod.c");
    Ok(files_in(folder)?.into_iter().filter(|path| is_c(&path.to_string_lossy())).collect())
}

/// At any depth, but for hidden files and folders.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_visible) {
        let entry = entry.map_err(|cause| Error::io("read", folder, cause.into()))?;
        if !entry.file_type().is_dir() {
            files.push(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned());
        }
    }
    Ok(files)
}
