//! Every pass by name, and the pipelines of the three levels.

use super::{Changed, Level, Options, PassContext};
use crate::ir::{Function, Module};

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Consecutive function passes run together on one function at a time, callees first.
    Function(fn(&mut Function, &PassContext) -> Changed),
    #[expect(dead_code)]
    Module(fn(&mut Module, &Options) -> Changed),
}

pub(super) const PASSES: &[(&str, Action)] = &[
    // Scalar passes.
    ("dead-code", Action::Function(super::dead_code::run)),
    // Loop passes.
];

/// The passes that `optimize` runs, in order.
pub fn pipeline(level: Level) -> Vec<&'static str> {
    match level {
        Level::O0 => vec![],
        Level::O2 | Level::Os => vec!["dead-code"],
    }
}

pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|&(name, _)| name)
}
