//! A kernel that boots piecemeal: each file of the tree starts when it is first used, in the middle
//! of whatever uses it.

use std::path::PathBuf;

use kjit_jit::{Fault, FaultKind};

use super::heap::Heap;
use crate::error::Result;
use crate::guest::{Guest, Pointer};

/// How far past null a member of a struct may lie.
const NEAR_NULL: u64 = 1 << 16;

/// An initcall that has left its file half started.
pub struct Stopped {
    pub file: PathBuf,
    pub initcall: String,
    pub why: String,
    /// A listed file uses that file itself.
    pub is_under_test: bool,
}

#[derive(Default)]
struct Boot {
    /// Locks that an initcall wanted and found taken. In a kernel it would have run before that.
    borrowed: Vec<Pointer>,
    /// Those that the running initcalls have taken.
    held: Vec<Pointer>,
    stopped: Vec<Stopped>,
    /// Each function that has used a variable too soon, that variable, and what would set it.
    unset: Vec<(String, Pointer, String)>,
    /// Where the code that was linked on demand begins.
    first_linked: Option<u64>,
}

/// Runs an initcall. What it allocates is never freed, and if it stops it lets go of its locks.
pub fn out_of_turn<T>(guest: &Guest, initcall: impl FnOnce() -> Result<T>) -> Result<T> {
    let before = guest.state::<Boot>().held.len();
    guest.state::<Heap>().booting += 1;
    let outcome = initcall();
    guest.state::<Heap>().booting -= 1;
    if let (Err(_), Some(guard)) = (&outcome, guest.program.guard()) {
        guard.abandon_callee(guest.program);
    }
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

pub fn stopped(guest: &Guest, initcall: Stopped) {
    guest.state::<Boot>().stopped.push(initcall);
}

/// What a reader should know of a failed case, which has run on code that is half started.
pub fn doubts(guest: &Guest) -> Vec<String> {
    let boot = guest.state::<Boot>();
    let doubt = |Stopped { initcall, why, .. }: &Stopped| {
        format!("the code under test has not fully started, since `{initcall}` stopped: {why}")
    };
    boot.stopped.iter().filter(|it| it.is_under_test).map(doubt).collect()
}

/// A function has used a variable that `setter` would have set.
pub fn used_unset(guest: &Guest, user: &str, variable: Pointer, setter: &str) {
    guest.state::<Boot>().unset.push((user.into(), variable, setter.into()));
}

/// What is lacking and why, if a fault may be due to a boot that is half done: it is in a file
/// whose initcall stopped, or it follows a null pointer in a function that has been given one.
pub fn blame(guest: &Guest, fault: &Fault) -> Option<(String, String)> {
    let boot = guest.state::<Boot>();
    let places = fault.sites().iter().filter_map(|it| Some((it, &it.position.as_ref()?.file)));
    let (_, file) = places.clone().find(|(_, file)| !file.ends_with(".h"))?;
    if let Some(Stopped { initcall, why, .. }) =
        boot.stopped.iter().find(|it| it.file.ends_with(&**file))
    {
        let why = format!("this file has not started, since `{initcall}` stopped: {why}");
        return Some((format!("what `{initcall}` needs"), why));
    }
    let FaultKind::BadAddress { address: ..NEAR_NULL, .. } = fault.kind() else { return None };
    let inside = places.take_while(|(_, own)| own == &file || own.ends_with(".h"));
    let functions = Vec::from_iter(inside.map(|(site, _)| &*site.function));
    let is_null = |variable| guest.load(variable).is_ok_and(Pointer::is_null);
    let (user, _, setter) =
        boot.unset.iter().find(|it| functions.contains(&&*it.0) && is_null(it.1))?;
    let why = format!("`{user}` has used a variable that `{setter}` sets, which never ran");
    Some((format!("a call of `{setter}`"), why))
}

/// Takes note of functions that have been linked on demand. They lie above the listed files'.
pub fn linked(guest: &Guest, functions: impl Iterator<Item = u64>) {
    let first = &mut guest.state::<Boot>().first_linked;
    *first = functions.chain(*first).min();
}

pub(super) fn is_linked(guest: &Guest, code: u64) -> bool {
    guest.state::<Boot>().first_linked.is_some_and(|first| code >= first)
}
