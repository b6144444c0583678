//! Paths as users and builds spell them, how they compare, and how a file is replaced.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Component, Path, PathBuf};

use kjit_frontend::Input;

pub fn name_of(input: &Input) -> &Path {
    match input {
        Input::Path(path) => path,
        Input::Text { name, .. } => Path::new(name),
    }
}

/// The nearest folder at or above `path` that is the top of a Git work tree.
pub fn repository_of(path: &Path) -> Option<PathBuf> {
    real_path(path).ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
}

/// The absolute path without links, or as near to that as a missing file allows.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        without_detours(&std::path::absolute(path).unwrap_or_else(|_| path.into()))
    })
}

/// The path with each `folder/..` taken out, which names the same file unless the folder is a link.
pub fn without_detours(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if short.file_name().is_some() => drop(short.pop()),
            _ => short.push(component),
        }
    }
    short
}

/// Writes a file in one step, so that no reader sees half of it and no failure loses the old one. A
/// link is followed, and the file keeps its permissions and, if it may, its owner.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = real_path(path);
    let mut builder = tempfile::Builder::new();
    let mut file = builder
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(path.with_file_name(""))?;
    if let Ok(old) = path.metadata() {
        _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
