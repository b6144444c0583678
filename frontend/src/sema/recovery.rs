//! Goes on after an error, without reporting what only follows from it.
//!
//! The names that a failed piece of code may have declared become *doubtful*. Where such a name
//! then turns out to be missing, the code fails with an `echo`, which is never shown:
//!
//!     u46 total = 0;    // reported
//!     total += 1;       // not reported

use super::Sema;
use crate::ast::Broken;
use crate::error::{Error, Result, echo, is_echo};
use crate::limits;
use crate::names::Name;
use crate::suggest;

impl Sema {
    /// Runs `work`, and if it fails keeps the error and gives `None`. It fails itself only once
    /// there are as many errors as are shown.
    #[inline]
    pub(super) fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Sema) -> Result<T>,
    ) -> Result<Option<T>> {
        let before = (self.scopes.depth(), self.in_prototype, self.pending_lengths.len());
        work(self).map(Some).or_else(|error| {
            self.scopes.unwind_to(before.0);
            self.in_prototype = before.1;
            self.pending_lengths.truncate(before.2);
            self.report(error).map(|()| None)
        })
    }

    pub(super) fn report(&mut self, error: Error) -> Result<()> {
        self.failures += 1;
        if !is_echo(&error) {
            self.errors.push(*error);
        }
        if self.errors.len() < limits::ERRORS { Ok(()) } else { Err(echo()) }
    }

    /// For text that the parser has already reported.
    pub(super) fn broken<T>(&mut self, names: &Broken) -> Result<T> {
        self.typed.doubtful.extend(names);
        Err(echo())
    }

    /// The error for a name that is not in scope. It is made once in a function.
    pub(super) fn undeclared(&mut self, name: Name, error: Error) -> Error {
        if !self.typed.doubtful.insert(name) {
            return echo();
        }
        self.with_near_name(name, error)
    }

    pub(super) fn with_near_name(&self, name: Name, error: Error) -> Error {
        let fits = |other| self.scopes.ordinary.get(other).is_some() || self.unit.knows(other);
        suggest::declared(error, self.unit.names(), name, fits)
    }
}
