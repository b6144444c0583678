//! A change to check, from a patch or from git: which files on disk it touches, and what each held
//! before.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::patch::{self, Effect, Hunk, Section};
use crate::paths::repository_of;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Change {
    sections: Vec<Section>,
    /// Where its paths start, if that is known.
    root: Option<PathBuf>,
}

pub struct ChangedFile {
    pub path: PathBuf,
    pub is_removed: bool,
    pub before: Before,
}

#[derive(Clone)]
pub enum Before {
    Absent,
    Text(Vec<u8>),
    /// The patch does not say, or does not fit the file.
    Unknown,
}

impl Change {
    pub fn from_patch(text: &str) -> Result<Change> {
        Ok(Change { sections: patch::parse(text)?, root: None })
    }

    /// All that the work tree has and `revision` does not, committed or not. What only `revision`
    /// has is no part of it, so the comparison is with their common ancestor.
    pub fn since(revision: &str) -> Result<Change> {
        let root = PathBuf::from(git(&["rev-parse", "--show-toplevel"])?.trim_end_matches('\n'));
        let base = git(&["merge-base", "--end-of-options", revision, "HEAD"]).map_err(|error| {
            error.with_help(format!(
                "the clone needs the history back to where it left {revision}: fetch that, and if \
                 the clone is shallow use `git fetch --unshallow`"
            ))
        })?;
        // Each of these overrides a setting that would change what git prints.
        let plain = "diff --no-color --no-ext-diff --no-textconv --no-renames --no-relative \
            --submodule=short --src-prefix=a/ --dst-prefix=b/ --unified=3";
        let text = git(&plain.split(' ').chain([base.trim(), "--"]).collect::<Vec<_>>())?;
        let mut sections = if text.is_empty() { Vec::new() } else { patch::parse(&text)? };

        let untracked =
            git(&["ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/"])?;
        let untracked =
            untracked.split('\0').filter(|name| name.ends_with(".c") && !name.ends_with(".mod.c"));
        let created =
            |name: &str| Section { names: vec![name.into()], effect: Effect::Creates, hunks: None };
        sections.extend(untracked.map(created));
        Ok(Change { sections, root: Some(root) })
    }

    /// The files that are `wanted`. `folders` are the further places where a patch's paths may
    /// start, after the repository and the working directory.
    pub fn files(
        &self,
        folders: &[&Path],
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<Vec<ChangedFile>> {
        let mut by_file = BTreeMap::<&Path, Vec<&Section>>::new();
        for section in &self.sections {
            by_file.entry(&section.names[0]).or_default().push(section);
        }
        let (near, far) = match &self.root {
            Some(root) => (vec![root.clone()], &[][..]),
            None => (
                repository_of(Path::new(".")).into_iter().chain([PathBuf::new()]).collect(),
                folders,
            ),
        };
        let mut files = Vec::new();
        for (name, sections) in by_file {
            let is_removed = sections.iter().any(|section| section.effect == Effect::Removes);
            // A removed `main.c` is not the `main.c` of some other folder.
            let far =
                if !wanted(name) || is_removed && name.iter().count() == 1 { &[] } else { far };
            let found = locate(&sections[0].names, &near, far, |path| path.exists());
            files.extend(found.iter().filter(|path| path.is_dir()).map(|folder| ChangedFile {
                path: folder.clone(),
                is_removed: false,
                before: Before::Unknown,
            }));
            if !wanted(name) {
                continue;
            } else if found.is_empty() {
                // A series may add a file and then delete it. One that is missing for another
                // reason is reported when it cannot be read.
                let has_folder = |path: &Path| path.with_file_name(".").exists();
                let place = locate(&sections[0].names, &near, far, has_folder).pop();
                let before = if is_removed { undo("", &sections) } else { Before::Unknown };
                files.push(ChangedFile { path: place.unwrap_or(name.into()), is_removed, before });
            } else {
                files.extend(present(found, &sections)?);
            }
        }
        Ok(files)
    }
}

/// The paths for the first name that leads anywhere: from each near root, or else one far root.
fn locate(
    names: &[PathBuf],
    near: &[PathBuf],
    far: &[&Path],
    holds: impl Fn(&Path) -> bool,
) -> Vec<PathBuf> {
    let from_near = names
        .iter()
        .map(|name| near.iter().map(|root| root.join(name)).filter(|path| holds(path)).collect());
    let from_far = names.iter().map(|name| {
        far.iter().map(|root| root.join(name)).find(|path| holds(path)).into_iter().collect()
    });
    from_near.chain(from_far).find(|paths: &Vec<_>| !paths.is_empty()).unwrap_or_default()
}

/// Of the files that have the name, those that the patch fits, or else all of them.
fn present(paths: Vec<PathBuf>, sections: &[&Section]) -> Result<Vec<ChangedFile>> {
    let (mut files, mut unapplied) = (Vec::new(), None);
    for path in paths.into_iter().filter(|path| !path.is_dir()) {
        let bytes = std::fs::read(&path).map_err(|cause| Error::io("read", &path, cause))?;
        let text = String::from_utf8_lossy(&bytes);
        let before = undo(&text, sections);
        if replay(&text, sections.iter(), |hunk| (&hunk.old, &hunk.new)).is_some() {
            unapplied = Some(path.clone());
        }
        files.push(ChangedFile { path, is_removed: false, before });
    }
    let fits = |file: &ChangedFile| !matches!(file.before, Before::Unknown);
    if files.iter().any(fits) {
        files.retain(fits);
    } else if let Some(path) = unapplied {
        let message = format!(
            "the patch is not applied to {}, so its code would not be checked",
            path.display()
        );
        return Err(Error::usage(message).with_help("apply it first: kjit reads the files on disk"));
    }
    Ok(files)
}

fn undo(text: &str, sections: &[&Section]) -> Before {
    if sections.iter().any(|section| section.effect == Effect::Creates) {
        return Before::Absent;
    }
    // A series has its oldest commit first, and a log its newest.
    let backwards: fn(&Hunk) -> (&_, &_) = |hunk| (&hunk.new, &hunk.old);
    let before = replay(text, sections.iter().rev(), backwards)
        .or_else(|| replay(text, sections.iter(), backwards));
    before.map_or(Before::Unknown, |text| Before::Text(text.into_bytes()))
}

fn replay<'a>(
    text: &'a str,
    mut sections: impl Iterator<Item = &'a &'a Section>,
    sides: fn(&Hunk) -> (&patch::Side, &patch::Side),
) -> Option<String> {
    let lines: Vec<&str> = text.lines().map(|line| line.trim_end_matches('\r')).collect();
    let step = |lines: Vec<&'a str>, section: &&'a Section| {
        patch::apply(&lines, section.hunks.as_ref()?.iter().map(sides))
    };
    Some(sections.try_fold(lines, step)?.join("\n") + "\n")
}

fn git(arguments: &[&str]) -> Result<String> {
    let output = Command::new("git").args(arguments).output();
    let output = output.map_err(|cause| Error::io("run", Path::new("git"), cause))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    // Where there is no common ancestor, `merge-base` fails in silence.
    let said = if said.is_empty() { "it found nothing" } else { said.trim_end() };
    Err(Error::usage(format!("`git {}` failed: {said}", arguments[0])))
}
