//! How a step of the frontend fails.

pub use kjit_midend::diagnostic::{Diagnostic, Location, Severity};

/// Boxed to keep the `Result`s of recursive functions small.
pub type Error = Box<Diagnostic>;

pub type Result<T> = std::result::Result<T, Error>;

/// An error that is about no one place in the source.
pub fn unplaced(message: impl Into<String>) -> Error {
    Diagnostic::new(Severity::Error, message, None).into()
}

/// Stands for an error that only follows from one already reported, and so is never shown.
pub fn echo() -> Error {
    Diagnostic::note("an earlier error leaves this unknown", None).into()
}

pub fn is_echo(error: &Diagnostic) -> bool {
    error.severity == Severity::Note
}
