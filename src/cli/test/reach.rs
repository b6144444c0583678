//! Which files the last run of a suite read, kept in the cache for `--since`.
//!
//! Only a run shows what a suite links. While none of the files that it read has been touched, the
//! next run would read the same ones.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use kjit_runtime::link::{cache_file, write_cache};

use super::Arguments;
use crate::Module;
use crate::module::Sources;
use crate::paths::real_path;

/// Where the record of this run goes, if `--since` will ask for one.
pub fn record_of(arguments: &Arguments, files: &[PathBuf], flags: &[String]) -> Option<PathBuf> {
    let database = real_path(arguments.since.as_ref().and(arguments.shared.database.as_ref())?);
    cache_file((database, files, flags, &arguments.filter), "reach")
}

pub fn write(record: &Path, module: &Module) {
    let files = module.runtime().state::<Sources>().files.clone();
    let paths: Vec<_> = files.iter().map(|file| real_path(file).into_os_string()).collect();
    write_cache(record, paths.join(OsStr::new("\n")).as_bytes());
}

/// Unless there is no record, or it may be out of date.
pub fn read(record: &Path) -> Option<Vec<PathBuf>> {
    let changed = |path: &Path| path.metadata().ok().map(|file| (file.ctime(), file.ctime_nsec()));
    let (text, written) = (std::fs::read(record).ok()?, changed(record)?);
    let files =
        text.split(|&byte| byte == b'\n').map(|line| PathBuf::from(OsStr::from_bytes(line)));
    files.map(|file| (changed(&file)? < written).then_some(file)).collect()
}
