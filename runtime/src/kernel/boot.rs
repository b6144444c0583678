//! A kernel that boots piecemeal: each file of the tree starts when it is first used, in the middle
//! of whatever uses it.

use std::path::{Path, PathBuf};

use kjit_jit::Fault;

use super::heap::Heap;
use crate::error::Result;
use crate::guest::{Guest, Pointer};

#[derive(Default)]
struct Boot {
    /// Locks that an initcall wanted and found taken. In a kernel it would have run before that.
    borrowed: Vec<Pointer>,
    /// Those that the running initcalls have taken.
    held: Vec<Pointer>,
    /// Each file that has half started, its initcall, and why.
    stopped: Vec<(PathBuf, String, String)>,
    /// Where the code that was linked on demand begins.
    first_linked: Option<u64>,
}

/// Runs an initcall. What it allocates is never freed, and if it stops it lets go of its locks.
pub fn out_of_turn<T>(guest: &Guest, initcall: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = guest.state::<Boot>().held.len();
    guest.state::<Heap>().booting += 1;
    let outcome = initcall();
    guest.state::<Heap>().booting -= 1;
    let mut boot = guest.state::<Boot>();
    let before = before.min(boot.held.len());
    for lock in boot.held.drain(before..).filter(|_| outcome.is_err()) {
        guest.store(lock, 0usize)?;
    }
    outcome
}

/// Says whether a sleeping lock counts as taken, given whether it just was.
pub(super) fn takes(guest: &Guest, lock: Pointer, is_taken: bool) -> bool {
    if guest.state::<Heap>().booting == 0 {
        return is_taken;
    }
    let boot = &mut *guest.state::<Boot>();
    if is_taken { &mut boot.held } else { &mut boot.borrowed }.push(lock);
    true
}

/// Says whether the lock is really to be released.
pub(super) fn releases(guest: &Guest, lock: Pointer) -> bool {
    let boot = &mut *guest.state::<Boot>();
    let take =
        |list: &mut Vec<_>| list.iter().rposition(|&it| it == lock).map(|at| list.remove(at));
    let is_own = take(&mut boot.borrowed).is_none();
    if is_own {
        take(&mut boot.held);
    }
    is_own
}

pub fn stopped(guest: &Guest, file: &Path, initcall: &str, fault: &Fault) {
    guest.state::<Boot>().stopped.push((file.into(), initcall.into(), fault.to_string()));
}

/// The initcall that a fault in a half-started file may be due to, and why that stopped.
pub fn blame(guest: &Guest, fault: &Fault) -> Option<(String, String)> {
    let boot = guest.state::<Boot>();
    let mut files = fault.sites().iter().filter_map(|site| Some(&site.position.as_ref()?.file));
    let file = files.find(|file| !file.ends_with(".h"))?;
    let (_, initcall, why) = boot.stopped.iter().find(|it| it.0.ends_with(&**file))?;
    Some((initcall.clone(), why.clone()))
}

/// Takes note of functions that have been linked on demand. They lie above the listed files'.
pub fn linked(guest: &Guest, functions: impl Iterator<Item = u64>) {
    let first = &mut guest.state::<Boot>().first_linked;
    *first = functions.chain(*first).min();
}

pub(super) fn is_linked(guest: &Guest, code: u64) -> bool {
    guest.state::<Boot>().first_linked.is_some_and(|first| code >= first)
}
