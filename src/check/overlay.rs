//! Other contents for some files, so that a check can see them as they were or as they would be.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::paths::real_path;

/// `None` is a file that does not exist.
type Content = Option<Vec<u8>>;

/// The files are held by their last name, which spares most reads the search for a real path.
#[derive(Clone, Debug, Default)]
pub struct Overlay(Arc<FxHashMap<OsString, Vec<(PathBuf, Content)>>>);

impl Overlay {
    pub fn new(files: impl IntoIterator<Item = (PathBuf, Content)>) -> Overlay {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (path, content) in files {
            let name = path.file_name().unwrap_or_default().to_owned();
            by_name.entry(name).or_default().push((real_path(&path), content));
        }
        Overlay(by_name.into())
    }

    pub fn read(&self, path: &Path, from_disk: io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
        let mut named = path.file_name().and_then(|name| self.0.get(name)).into_iter().flatten();
        match named.find(|(real, _)| *real == real_path(path)) {
            Some((_, content)) => content.clone().ok_or(ErrorKind::NotFound.into()),
            None => from_disk,
        }
    }
}
