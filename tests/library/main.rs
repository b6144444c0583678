//! The public library, as a user's test would drive it.

mod calls;
#[path = "../common/mod.rs"]
mod common;
mod drivers;
mod faults;
mod mocks;
mod objects;
mod threads;

use kjit::{Error, ErrorKind, Jit, Policy, Result, Target};

/// Runs one test body on each target, with a builder that already has the source as `test.c`.
fn on_every_target(source: &str, body: impl Fn(Jit) -> Result<()>) {
    for &target in Target::ALL {
        println!("on {target}");
        body(common::jit(target).policy(Policy::Hosted).source("test.c", source)).unwrap();
    }
}

/// Asserts that the outcome is an error of this kind whose report has this text.
#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T>, kind: ErrorKind, text: &str) -> Error {
    let error = outcome.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(text),
        "{:?}: {error}",
        error.kind()
    );
    error
}
