//! The optimisations that gcc and clang both perform. The list is the check's own: tuning kjit
//! never changes a verdict.

use kjit_midend::ir::{Module, Symbol};
use kjit_midend::transform::licm::{self, Liberties};
use kjit_midend::transform::{Options, Pass, PassError, run_passes, simplify as run};

use super::unused;
use crate::Settings;

/// `__builtin_constant_p` is decided before jumps are threaded, which would make a value constant
/// on one path only.
const SHARED_PASSES: &str = "
    resolve-aliases
    promote combine simplify-cfg inline promote combine simplify-cfg memory constants combine dead-code simplify-cfg
    remove-unused constant-statics constant-arguments
    combine simplify-cfg inline promote memory constants combine dead-code simplify-cfg
    remove-unused constant-statics constant-arguments
    constants combine decide-is-constant combine simplify-cfg thread-jumps
    memory constants combine dead-code simplify-cfg
    remove-unused";

/// Leaves the code that both compilers would still have when they come to choose instructions.
pub fn simplify(module: &mut Module, settings: &Settings) -> Result<(), PassError> {
    run(module, SHARED_PASSES, &options(settings))?;
    unused::cut(module);
    run(module, "dead-code", &options(settings))
}

/// Gives the loops of these functions, which are in order, the form in which clang sees their
/// counters.
pub fn expose_counters(
    module: &mut Module,
    functions: &[Symbol],
    settings: &Settings,
) -> Result<(), PassError> {
    let is_chosen = |symbol| functions.binary_search(&symbol).is_ok();
    let options = Options { only: Some(&is_chosen), ..options(settings) };
    run(module, "tail-calls simplify-cfg licm", &options)?;
    let liberties = Liberties { invents_stores: true, ..Liberties::NONE };
    let promote =
        Pass::new("licm", |function, context| licm::run_with(function, context, liberties));
    run_passes(module, &[promote], &options)?;
    run(module, "promote licm combine dead-code", &options)
}

fn options(settings: &Settings) -> Options<'static> {
    Options { verify: settings.verify, ..Options::default() }
}
