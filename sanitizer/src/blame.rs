//! Which code is blamed for a bug.

use kjit_jit::{Fault, Program, Site, Violation};

use crate::protocol::SUPPORT_FILE;

/// The files of the kernel that allocate, or handle strings, on behalf of their callers.
const SERVANTS: [&str; 9] = [
    "drivers/base/devres.c",
    "lib/kasprintf.c",
    "lib/kstrtox.c",
    "lib/kunit/resource.c",
    "lib/kunit/test.c",
    "lib/string.c",
    "lib/string_helpers.c",
    "lib/vsprintf.c",
    "mm/util.c",
];

/// An address in each call that led somewhere, innermost first.
pub type Trace = Vec<u64>;

/// Blames the code that called the running host function. If that is a string function or one of a
/// header's, the bug is its caller's, and the place of the access becomes a note.
pub fn here(program: &Program, mut violation: Violation) -> Fault {
    let mut sites = sites(program, &program.callers());
    let inner: Vec<Site> = sites.drain(..library_depth(&sites)).collect();
    if !inner.is_empty() {
        violation.notes.insert(0, ("it happens here".into(), inner));
    }
    violation.at(sites)
}

/// Without the sanitizer's own routines.
pub fn sites(program: &Program, trace: &[u64]) -> Vec<Site> {
    let mut sites = program.sites_of(trace);
    sites.retain(|site| site.position.as_ref().is_none_or(|at| &*at.file != SUPPORT_FILE));
    sites
}

/// From the innermost call that is not in a header: who asked for `kmalloc` or `spin_lock` matters,
/// and how the headers spell those does not.
pub fn caller_sites(program: &Program, trace: &[u64]) -> Vec<Site> {
    let mut sites = sites(program, trace);
    sites.drain(..library_depth(&sites));
    sites
}

/// How many of the innermost calls only serve the one after them.
fn library_depth(sites: &[Site]) -> usize {
    let serves = |file: &str| is_library(file) || SERVANTS.iter().any(|end| file.ends_with(end));
    let is_own = |site: &Site| site.position.as_ref().is_some_and(|at| !serves(&at.file));
    sites.iter().position(is_own).unwrap_or(0)
}

/// Whether a file is a built-in header, or one of the kernel's or the system's.
pub fn is_library(file: &str) -> bool {
    (file.starts_with('<') && file.contains(".h"))
        || (file.ends_with(".h") && file.split('/').any(|part| part == "include"))
}
