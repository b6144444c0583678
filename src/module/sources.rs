//! What a module has been compiled from so far.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kjit_midend::ir;

#[derive(Default)]
pub struct Sources {
    /// One for each translation unit.
    pub units: Vec<Arc<dyn ir::Sources>>,
    /// Every source and header that was read.
    pub files: BTreeSet<PathBuf>,
}

impl Sources {
    pub fn add(&mut self, module: &ir::Module, files: Vec<Arc<Path>>) {
        self.units.extend(module.units.values().map(|unit| unit.sources.clone()));
        self.files.extend(files.iter().map(|path| path.to_path_buf()));
    }
}
