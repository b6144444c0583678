//! The optimiser's passes by name, and the pipelines of the three levels.

use kjit_midend::ir::{Function, Module};
use kjit_midend::transform::licm::{self, Liberties};
use kjit_midend::transform::{self, Changed, Pass, PassError, Report, thread_jumps};

use crate::{Level, Options, TunedContext, loops};

type TunedPass = fn(&mut Function, &TunedContext) -> Changed;

/// A name that is not here is that of a shared pass.
const PASSES: &[(&str, TunedPass)] = &[
    // Shared passes that go further here.
    ("combine", crate::rules::combine),
    ("thread-jumps", |function, context| {
        let for_size = context.optimizes_for_size();
        thread_jumps::run_with(function, context, for_size, !for_size)
    }),
    ("licm", |function, context| {
        licm::run_with(function, context, Liberties { may_hoist: |_, _| true, ..Liberties::NONE })
    }),
    // Scalar passes.
    ("inline-tuned", crate::inline::run),
    ("open-code", crate::open_code::run),
    ("idioms", crate::rules::idioms),
    ("reassociate", crate::reassociate::run),
    ("bytes", crate::bytes::run),
    ("if-convert", crate::if_convert::run),
    ("switch-on-index", crate::switch_on_index::run),
    ("sink", crate::sink::run),
    ("expand-divisions", crate::expand_divisions::run),
    // Loop passes.
    ("describe-loops", loops::describe::run),
    ("interchange", loops::interchange::run),
    ("close-loops", loops::close::run),
    ("exit-values", loops::exit_values::run),
    ("unroll", loops::unroll::run),
    ("rotate", loops::rotate::run),
    ("simplify-counters", loops::simplify::run),
    ("widen", loops::widen::run),
    ("loop-idioms", loops::idioms::run),
    ("vectorize", loops::vectorize::run),
    ("reduce-strength", loops::reduce::run),
    ("replace-exit-tests", loops::exit_test::run),
    ("unroll-partly", loops::unroll_partly::run),
];

/// What even unoptimised code needs: kernel code relies on `always_inline` and on dead branches
/// going.
const MINIMAL: &str = "
    resolve-aliases object-sizes remove-unused
    promote inline-always promote combine decide-is-constant combine dead-code simplify-cfg
    expand-divisions
    remove-unused";

/// Simplifies each function with its callees inlined, then uses what the whole module shows.
const INLINING: &str = "
    resolve-aliases object-sizes remove-unused
    promote combine simplify-cfg inline-tuned open-code combine dead-code promote
    simplify-cfg inline-tuned open-code memory promote dead-code simplify-cfg
    remove-unused constant-statics constant-arguments";

const SCALAR: &str = "
    constants combine decide-is-constant tail-calls if-convert simplify-cfg thread-jumps combine
    dead-code simplify-cfg";

/// Loops are closed before rotation, and again after it, once counters in memory have moved to
/// registers.
const LOOPS: &str = "
    describe-loops interchange licm describe-loops close-loops exit-values unroll simplify-counters
    widen rotate simplify-cfg combine dead-code licm close-loops loop-idioms vectorize
    reduce-strength dead-code replace-exit-tests dead-code unroll-partly";

/// The second expansion takes the divisors that tidying up after the first made constant.
const FINISHING: &str = "
    switch-on-index reassociate expand-divisions if-convert bytes idioms dead-code simplify-cfg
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
    let own = || PASSES.iter().map(|&(name, _)| name);
    transform::pass_names().filter(move |&shared| own().all(|name| name != shared)).chain(own())
}

/// Runs the pipeline of `options.level`, after which the module is ready for a back end.
pub fn optimize(module: &mut Module, options: &Options) -> Result<Report, PassError> {
    run_passes(module, &pipeline(options.level), options)
}

pub fn run_passes(
    module: &mut Module,
    names: &[&str],
    options: &Options,
) -> Result<Report, PassError> {
    // Asked now, since a pass may not see the bodies of its batch.
    let defines_routine = loops::idioms::defines_routine(module);
    let find = |&name: &&str| match PASSES.iter().find(|row| row.0 == name) {
        Some(&(name, run)) => Ok(Pass::new(name, move |function, shared| {
            run(function, &TunedContext { shared, options, defines_routine })
        })),
        None => transform::pass(name),
    };
    let passes = names.iter().map(find).collect::<Result<Vec<_>, _>>()?;
    let Options { verify, time, .. } = *options;
    let parallel: Option<fn(&str) -> bool> = Some(|name| name.starts_with("inline"));
    transform::run_passes(
        module,
        &passes,
        &transform::Options { verify, time, parallel, only: None },
    )
}
