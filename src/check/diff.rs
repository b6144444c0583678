//! Narrows a check to the C files that a patch changes, or whose headers it changes.
//!
//! Includes are followed as text, whatever conditions they are under, so that no unaffected file is
//! compiled. That can choose a file too many, never one too few.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use kjit_frontend::{Input, Options};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Check;
use super::jobs::{self, Job};
use crate::database::{Database, included_names};
use crate::paths::{real_path, repository_of};
use crate::{Diagnostic, Error, Result, Target};

/// The candidates that the patch touches, and the changed C files that are not among them.
pub fn touched<'a>(
    patch: &str,
    candidates: Vec<Job<'a>>,
    check: &Check,
    database: Option<&Database>,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Job<'a>>> {
    let roots = roots(&candidates);
    let changed: Vec<PathBuf> =
        changed_files(patch)?.iter().map(|name| locate(name, &roots)).collect();
    let real: FxHashSet<PathBuf> = changed.iter().map(|path| real_path(path)).collect();
    let own_files: FxHashSet<PathBuf> =
        candidates.iter().map(|job| real_path(job.path())).collect();
    let may_be_included = real.iter().any(|path| !own_files.contains(path) && is_c_text(path));

    let mut graph = IncludeGraph::default();
    let mut reached = FxHashSet::default();
    let mut jobs = Vec::new();
    for job in candidates {
        let file = real_path(job.path());
        let options =
            || job.flags(check, database).and_then(|found| found.flags.options(Target::HOST)).ok();
        let inputs = match may_be_included.then(options).flatten() {
            Some(options) => graph.closure(&file, &options),
            None => graph.with_included_c(&file),
        };
        let hits: Vec<_> = inputs.into_iter().filter(|path| real.contains(&**path)).collect();
        if !hits.is_empty() {
            reached.extend(hits);
            jobs.push(job);
        }
    }
    for path in
        changed.into_iter().filter(|path| is_c_text(path) && !reached.contains(&*real_path(path)))
    {
        let is_wanted = check.inputs.iter().all(|input| matches!(input, Input::Text { .. }));
        if is_wanted && path.extension().is_some_and(|extension| extension == "c") {
            jobs.push(jobs::source(path));
        } else {
            let message = format!(
                "{} is not checked: it is part of none of the files to check",
                path.display()
            );
            notes.push(Diagnostic::note(message, None));
        }
    }
    Ok(jobs)
}

fn is_c_text(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| ["c", "h", "inc", "def"].iter().any(|known| extension == *known))
}

/// The new names of the files that a unified diff changes. Deleted files have none.
fn changed_files(patch: &str) -> Result<Vec<PathBuf>> {
    let mut names = Vec::new();
    let mut is_diff = patch.trim().is_empty();
    let mut previous = "";
    for line in patch.trim_start_matches('\u{feff}').lines() {
        // An added line can start with `++`, but only a header follows a `---` line.
        let header = line.strip_prefix("+++ ").filter(|_| previous.starts_with("--- "));
        is_diff |= header.is_some() || line.starts_with("diff ");
        let name = header
            .or_else(|| line.strip_prefix("rename to "))
            .and_then(|rest| rest.split('\t').next());
        names.extend(name.filter(|&name| name != "/dev/null").map(unquoted));
        previous = line;
    }
    if !is_diff {
        return Err(Error::usage("the patch is not a unified diff")
            .with_help("make it with `git diff --no-color` or `diff -u`"));
    }
    Ok(names)
}

/// Git quotes an unusual name as a C string, with its bytes in octal.
fn unquoted(name: &str) -> PathBuf {
    let Some(quoted) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return name.into();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return String::from_utf8_lossy(&bytes).into_owned().into(),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 3) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// Where a patch's paths may start: here, this repository, and then each folder above a candidate.
fn roots(candidates: &[Job]) -> Vec<PathBuf> {
    let folders: FxHashSet<&Path> =
        candidates.iter().flat_map(|job| job.path().ancestors().skip(1)).collect();
    let mut folders: Vec<&Path> = folders.into_iter().collect();
    folders.sort_by_key(|folder| (folder.components().count(), *folder));
    let here = [PathBuf::new()].into_iter().chain(repository_of(Path::new(".")));
    here.chain(folders.into_iter().map(Path::to_owned)).collect()
}

/// The file that a patch names, with or without a first component such as `b/`.
fn locate(name: &Path, roots: &[PathBuf]) -> PathBuf {
    let stripped: PathBuf = name.components().skip(1).collect();
    let likely = if name.starts_with("b") { [&stripped, name] } else { [name, &stripped] };
    let mut paths =
        likely.into_iter().flat_map(|name| roots.iter().map(move |root| root.join(name)));
    paths.find(|path| path.is_file()).unwrap_or_else(|| likely[0].to_owned())
}

type File = Rc<Path>;

#[derive(Default)]
struct IncludeGraph {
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
        let file: Option<File> = path.is_file().then(|| real_path(&path).into());
        self.found.entry(folder.to_owned()).or_default().insert(name.to_owned(), file.clone());
        file
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_headers_name_files() {
        let patch = "--- a/x.c\r\n+++ b/x.c\t2024\r\n@@ -1 +1 @@\r\n+++ i;\r\n--- a/gone.c\n+++ /dev/null\n\
            --- \"a/\\303\\251 1.c\"\n+++ \"b/\\303\\251 1.c\"\nrename to moved.c\n";
        assert_eq!(
            changed_files(patch).unwrap(),
            ["b/x.c", "b/é 1.c", "moved.c"].map(PathBuf::from)
        );
        assert!(changed_files("int main;").is_err());
    }
}
