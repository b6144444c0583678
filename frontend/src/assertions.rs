//! Refuses a built-in `BUILD_BUG_ON` whose condition is true as written, in code that is not dead.
//!
//! ```c
//! BUILD_BUG_ON(sizeof(long) != 8);                           /* refused on 32 bits */
//! if (sizeof(long) == 8) BUILD_BUG_ON(sizeof(long) != 8);    /* never refused */
//! ```
//!
//! Any other assertion that survives may be one that only a real compiler's optimiser removes.

use kjit_midend::ir::{Function, Module};
use kjit_midend::transform;

use crate::error::{Diagnostic, Location, Result, Severity, unplaced};

/// How `linux/build_bug.h` starts the name of the function that such an assertion calls.
const FALSE_ASSERTION: &str = "__kjit_false_assertion_";

/// What it takes to see that a branch of an inline function is dead for every caller.
const PASSES: &str = "promote constants combine simplify-cfg inline-always inline promote constants combine \
    simplify-cfg decide-is-constant constants simplify-cfg remove-unused";

pub fn refuse_false(module: &Module) -> Result<()> {
    if !module.symbols.values().any(|symbol| symbol.name.starts_with(FALSE_ASSERTION)) {
        return Ok(());
    }
    let mut module = module.clone();
    transform::simplify(&mut module, PASSES, &transform::Options::default())
        .map_err(|error| unplaced(error.to_string()))?;
    let false_assertion = |function: &Function| {
        let is_false = |callee| module.symbols[callee].name.starts_with(FALSE_ASSERTION);
        let call =
            function.insts().find(|&inst| function.direct_callee(inst).is_some_and(is_false));
        let loc = function[call?].loc;
        let sources = &*module.unit_of(function, loc).sources;
        let location = sources.position(loc.pos).map(|at| Location::new(&at, sources));
        Some(Diagnostic::new(Severity::Error, "this build assertion fails", location))
    };
    let first = module.functions().find_map(|(_, function)| false_assertion(function));
    first.map_or(Ok(()), |error| Err(error.into()))
}
