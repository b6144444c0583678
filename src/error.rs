//! Everything that can go wrong, as one value.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use crate::{Diagnostic, Location, Sanitizer, Severity};

/// The result of everything in kjit that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request makes no sense: a bad flag, or a native target without consent.
    Usage,
    /// A file could not be read or written.
    Io,
    /// The C does not compile or link.
    Compile,
    /// The code needs a runtime helper that the [`Policy`](crate::Policy) forbids.
    Policy,
    /// This machine cannot run the target's code.
    Unsupported,
    /// No function, global, type or field has the name.
    NotFound,
    /// A Rust value does not suit the C type.
    Mismatch,
    /// The running code was stopped.
    Fault(Fault),
    /// The running code called `exit` with this status.
    Exit(i32),
    /// A host function returned an error, which is this error's
    /// [`source`](std::error::Error::source).
    Host,
    /// A host function panicked.
    Panic,
}

/// Why running code was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fault {
    /// An access through a bad or misaligned pointer, or a bad `free`.
    BadAccess,
    /// An integer division by zero.
    DivisionByZero,
    /// The stack ran out.
    StackOverflow,
    /// `abort`, a failed `assert`, `BUG` or `panic`.
    Abort,
    /// `__builtin_trap`, `__builtin_unreachable`, or an instruction that the target lacks.
    Trap,
    /// A use of a function or object that nothing defines.
    Unresolved,
    /// An `asm` statement that kjit cannot run.
    Asm,
    /// The host asked for more memory than the module can have.
    OutOfMemory,
    /// The time-out passed.
    Timeout,
    /// The fuel ran out.
    OutOfFuel,
    /// One of the checks of [`Jit::sanitize`](crate::Jit::sanitize) found a bug.
    Sanitizer(Sanitizer),
}

/// A failure. Both `{}` and `{:?}` show it as the command would print it, so `?` in a test gives a
/// readable report.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    /// Never empty.
    diagnostics: Vec<Diagnostic>,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error for a host function to return. The caller of the C function receives it.
    pub fn host(source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        let source = source.into();
        let mut error = Error::new(ErrorKind::Host, source.to_string());
        error.0.source = Some(source.into());
        error
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The first error's message, without its place.
    pub fn message(&self) -> &str {
        &self.0.diagnostics[0].message
    }

    /// The first error's place in the C source.
    pub fn location(&self) -> Option<&Location> {
        self.0.diagnostics[0].location.as_ref()
    }

    /// Every error. There is at least one, and a compilation may give several.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// Adds the diagnostics of another error.
    pub(crate) fn and(mut self, other: Error) -> Error {
        self.0.diagnostics.extend(other.0.diagnostics);
        self
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error::of(kind, Diagnostic::new(Severity::Error, message, None))
    }

    pub(crate) fn of(kind: ErrorKind, first: Diagnostic) -> Error {
        Error(Box::new(Details { kind, diagnostics: vec![first], source: None }))
    }

    /// The errors of the frontend, of which there is at least one.
    pub(crate) fn compile(diagnostics: Vec<Diagnostic>) -> Error {
        Error(Box::new(Details { kind: ErrorKind::Compile, diagnostics, source: None }))
    }

    pub(crate) fn usage(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Usage, message)
    }

    pub(crate) fn mismatch(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Mismatch, message)
    }

    /// Says what the message is about: "argument 2 of `f`".
    pub(crate) fn within(mut self, subject: fmt::Arguments) -> Error {
        self.first_mut().message.insert_str(0, &format!("{subject}: "));
        self
    }

    /// `verb` is what could not be done to the file: "read".
    pub(crate) fn io(verb: &str, path: &Path, cause: std::io::Error) -> Error {
        Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Says that there is no `what` called `name`, and suggests the nearest of `known`.
    pub(crate) fn not_found<S: AsRef<str>>(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) -> Error {
        let error = Error::new(ErrorKind::NotFound, format!("there is no {what} `{name}`"));
        let distances = known
            .into_iter()
            .map(|other| (strsim::damerau_levenshtein(name, other.as_ref()), other));
        let near = distances.filter(|(distance, other)| {
            *distance <= name.len().div_ceil(3) || (name.len() > 2 && other.as_ref().contains(name))
        });
        match near.min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref()))) {
            Some((_, nearest)) => error.with_help(format!("did you mean `{}`?", nearest.as_ref())),
            None => error,
        }
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Error {
        self.first_mut().help = Some(help.into());
        self
    }

    pub(crate) fn with_more(mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Error {
        self.0.diagnostics.extend(diagnostics);
        self
    }

    pub(crate) fn first_mut(&mut self) -> &mut Diagnostic {
        &mut self.0.diagnostics[0]
    }
}

/// Turns a bug in kjit into an error, so that no input can unwind into the caller. The work must
/// share nothing that it could leave half changed.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorKind::Compile, format!("internal error in kjit: {cause}")))
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts: Vec<String> = self.diagnostics().iter().map(Diagnostic::to_string).collect();
        f.write_str(&texts.join("\n"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&**self.0.source.as_ref()?)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_an_error_with_its_cause() {
        let block = "b3";
        let error = super::contain_panic::<()>(|| panic!("block {block} is gone")).unwrap_err();
        assert_eq!(error.message(), "internal error in kjit: block b3 is gone");
    }
}
