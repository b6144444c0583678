//! Finds the configured kernel that a file's flags lead to, and the compiler of its build.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use kjit_kernel_policy::{Compilers, Family, Tree};
use rustc_hash::FxHashMap;

use crate::flags::Flags;

/// Each folder of headers that was looked at, with the tree if it holds a configuration.
#[derive(Default)]
pub struct Trees(Mutex<FxHashMap<PathBuf, Option<Arc<Tree>>>>);

impl Trees {
    /// An empty one if there is none.
    pub fn of(&self, flags: &Flags) -> Arc<Tree> {
        let mut above = flags.include_dirs().iter().filter_map(|folder| folder.parent());
        let arch = above.find(|folder| folder.parent().is_some_and(|up| up.ends_with("arch")));
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut folders = flags.include_dirs().iter().filter(|folder| folder.ends_with("include"));
        let found = folders.find_map(|folder| {
            let read = || Tree::read(folder.parent()?, arch).map(Arc::new);
            known.entry(folder.clone()).or_insert_with(read).clone()
        });
        found.unwrap_or_default()
    }
}

/// A command such as `arm-linux-gnueabi-gcc-12` says more than the configuration, which the same
/// objects may not have been built with.
pub fn own_compiler(flags: &Flags, tree: &Tree) -> Option<Compilers> {
    let mut parts = flags.compiler().split('-').rev();
    let last = parts.next().unwrap_or("");
    let version = last.split('.').next().and_then(|major| major.parse().ok());
    let name = if version.is_some() { parts.next().unwrap_or("") } else { last };
    let named = Family::ALL.into_iter().find(|family| family.name() == name);
    let configured = tree.compiler.filter(|&(family, _)| named.is_none_or(|it| it == family));
    match named.zip(version).or(configured) {
        Some((family, version)) => Some(Compilers::Version(family, version)),
        None => named.map(Compilers::Every),
    }
}
