//! How a step of the frontend fails.

pub use kjit_midend::diagnostic::{Diagnostic, Location, Severity};

/// Boxed to keep the `Result`s of recursive functions small.
pub type Error = Box<Diagnostic>;

pub type Result<T> = std::result::Result<T, Error>;

/// An error that is about no one place in the source.
pub fn unplaced(message: impl Into<String>) -> Error {
    Diagnostic::new(Severity::Error, message, None).into()
}
