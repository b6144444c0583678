//! Makes running C find its own memory, arithmetic and locking bugs, and count its lines.
//!
//! `instrument` adds the checks to a module, and `watch` is the host's side of them; `protocol` is
//! all that the two share. The checks that need C's types are the frontend's.
//!
//! Internal to kjit: no stable API.

mod blame;
mod coverage;
mod instrument;
mod protocol;
mod watch;

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

pub use coverage::Coverage;
pub use instrument::configure;
use kjit_jit::{Binding, Guard, Program};
use kjit_midend::checks::{Checks, Sanitizer};
use kjit_midend::ir::{Module, SymbolData, Type};
use kjit_midend::transform::PassError;
use watch::Watch;

/// The checks and counters of one program, from its files' IR to the end of its last call.
pub struct Instruments {
    checks: Checks,
    notes: Arc<Mutex<protocol::Notes>>,
    counted: Option<Mutex<Vec<coverage::Counted>>>,
    watch: Arc<Watch>,
}

/// Which of a program's modules one is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Turn {
    /// That of the user's files. It brings the routines that all of them call.
    First,
    Later,
}

impl Instruments {
    /// `None` if there would be nothing to do.
    pub fn new(checks: Checks, counts: bool) -> Option<Instruments> {
        let notes = Arc::<Mutex<protocol::Notes>>::default();
        (counts || checks != Checks::NONE).then(|| Instruments {
            checks,
            watch: Arc::new(Watch::new(checks, notes.clone())),
            counted: counts.then(Mutex::default),
            notes,
        })
    }

    /// The first step, for whole files as they come from the frontend. `directories` are where
    /// each unit's relative paths start.
    pub fn prepare(&self, files: &mut Module, turn: Turn, directories: &[&Path]) {
        if let Some(counted) = &self.counted {
            coverage::add_counters(files, &mut lock(counted), turn == Turn::First, directories);
        }
        instrument::prepare(files, self.checks);
    }

    /// The second, if the checks watch memory, for a module that is about to be optimised.
    pub fn instrument(
        &self,
        module: &mut Module,
        turn: Turn,
        inlines: bool,
    ) -> Result<(), PassError> {
        instrument::run(module, self.checks, (turn == Turn::First, inlines), &self.notes)
    }

    /// Between the two, for a module that is to call functions of the process's C library.
    pub fn allow_for_library(&self, module: &mut Module, is_foreign: &dyn Fn(&SymbolData) -> bool) {
        if self.checks.has(Sanitizer::Uninitialized) {
            instrument::lend_to_library(module, is_foreign);
        }
    }

    pub fn supplies(name: &str) -> bool {
        Watch::supplies(name)
    }

    /// What an undefined symbol stands for, if it is the sanitizer's.
    pub fn bind(&self, word: Type, symbol: &SymbolData) -> Option<Binding> {
        self.watch.bind(word, symbol)
    }

    /// What the program must be linked with.
    pub fn guard(&self) -> Arc<dyn Guard> {
        self.watch.clone()
    }

    pub fn coverage(&self, program: &Program) -> Option<Coverage> {
        let (counted, addresses) = (lock(self.counted.as_ref()?), self.watch.counters());
        Some(coverage::collect(&counted, |index| {
            let size = 8 * counted[index].counters as u64;
            let bytes = program.read_bytes(*addresses.get(&index)?, size).ok()?;
            Some(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
        }))
    }
}

/// A panic fails its own call, and leaves the books usable.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `thread::current` counts a reference each time, and every lock asks several times.
fn this_thread() -> ThreadId {
    thread_local!(static ID: ThreadId = thread::current().id());
    ID.with(|id| *id)
}
