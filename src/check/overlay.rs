//! Other contents for some files, so that a check can see them as they were or as they would be.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::paths::real_path;

/// By real path. `None` is a file that does not exist.
#[derive(Clone, Debug, Default)]
pub struct Overlay(Arc<FxHashMap<PathBuf, Option<Vec<u8>>>>);

impl Overlay {
    pub fn new(files: impl Iterator<Item = (PathBuf, Option<Vec<u8>>)>) -> Overlay {
        Overlay(Arc::new(files.collect()))
    }

    pub fn read(&self, path: &Path, from_disk: io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
        match (!self.0.is_empty()).then(|| self.0.get(&real_path(path))).flatten() {
            Some(content) => content.clone().ok_or(ErrorKind::NotFound.into()),
            None => from_disk,
        }
    }
}
