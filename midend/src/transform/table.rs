//! Every pass by name, and the pipelines of the three levels.

use super::{Changed, Level, Options, PassContext};
use crate::ir::{Function, Module};

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Consecutive function passes run together on one function at a time, callees first.
    Function(fn(&mut Function, &PassContext) -> Changed),
    Module(fn(&mut Module, &Options) -> Changed),
}

pub(super) const PASSES: &[(&str, Action)] = &[
    // Module passes.
    ("resolve-aliases", Action::Module(super::symbols::resolve_aliases)),
    ("constant-statics", Action::Module(super::symbols::constant_statics)),
    ("constant-arguments", Action::Module(super::symbols::constant_arguments)),
    ("remove-unused", Action::Module(super::symbols::remove_unused)),
    // Scalar passes.
    ("promote", Action::Function(super::promote::run)),
    ("constants", Action::Function(super::constants::run)),
    ("combine", Action::Function(super::combine::run)),
    ("idioms", Action::Function(super::combine::idioms)),
    ("reassociate", Action::Function(super::reassociate::run)),
    ("bytes", Action::Function(super::bytes::run)),
    ("memory", Action::Function(super::memory::run)),
    ("dead-code", Action::Function(super::dead_code::run)),
    ("simplify-cfg", Action::Function(super::simplify_cfg::run)),
    ("thread-jumps", Action::Function(super::thread_jumps::run)),
    ("if-convert", Action::Function(super::if_convert::run)),
    ("inline-always", Action::Function(super::inline::always)),
    ("inline", Action::Function(super::inline::plain)),
    ("inline-tuned", Action::Function(super::inline::tuned)),
    ("decide-is-constant", Action::Function(super::is_constant::run)),
    ("tail-calls", Action::Function(super::tail_calls::run)),
    ("licm", Action::Function(super::licm::run)),
    ("sink", Action::Function(super::sink::run)),
    ("expand-divisions", Action::Function(super::expand_divisions::run)),
    // Loop passes.
    ("loop-form", Action::Function(super::loops::form::run)),
    ("describe-loops", Action::Function(super::loops::describe::run)),
    ("interchange", Action::Function(super::loops::interchange::run)),
    ("close-loops", Action::Function(super::loops::close::run)),
    ("exit-values", Action::Function(super::loops::exit_values::run)),
    ("unroll", Action::Function(super::loops::unroll::run)),
    ("rotate", Action::Function(super::loops::rotate::run)),
    ("simplify-counters", Action::Function(super::loops::simplify::run)),
    ("widen", Action::Function(super::loops::widen::run)),
    ("reduce-strength", Action::Function(super::loops::reduce::run)),
    ("replace-exit-tests", Action::Function(super::loops::exit_test::run)),
    ("unroll-partly", Action::Function(super::loops::unroll_partly::run)),
];

/// What even unoptimised code needs: kernel code relies on `always_inline` and on dead branches
/// going.
const MINIMAL: &str = "
    resolve-aliases
    promote inline-always promote combine decide-is-constant combine dead-code simplify-cfg expand-divisions
    remove-unused";

/// Simplifies each function with its callees inlined, then uses what the whole module shows.
const INLINING: &str = "
    resolve-aliases
    promote combine simplify-cfg inline-tuned combine dead-code promote combine simplify-cfg
    inline-tuned memory promote combine dead-code simplify-cfg
    remove-unused constant-statics constant-arguments";

const SCALAR: &str = "
    constants combine decide-is-constant tail-calls if-convert simplify-cfg thread-jumps combine dead-code simplify-cfg";

/// Loops are closed before rotation, and again after it, once counters in memory have moved to
/// registers.
const LOOPS: &str = "
    describe-loops interchange licm describe-loops close-loops exit-values unroll simplify-counters widen rotate
    simplify-cfg combine dead-code licm close-loops reduce-strength dead-code replace-exit-tests dead-code unroll-partly";

/// The second expansion takes the divisors that tidying up after the first made constant.
const FINISHING: &str = "
    reassociate expand-divisions idioms dead-code simplify-cfg if-convert bytes idioms dead-code simplify-cfg
    expand-divisions sink remove-unused";

/// The passes that `optimize` runs, in order.
pub fn pipeline(level: Level) -> Vec<&'static str> {
    let stages: &[&str] = match level {
        Level::O0 => &[MINIMAL],
        Level::O2 | Level::Os => &[INLINING, SCALAR, LOOPS, FINISHING],
    };
    stages.iter().flat_map(|stage| stage.split_whitespace()).collect()
}

pub fn pass_names() -> impl Iterator<Item = &'static str> {
    PASSES.iter().map(|&(name, _)| name)
}
