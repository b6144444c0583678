//! A stack of its own for the frontend, whose recursion follows the nesting of the C.

use std::panic::{AssertUnwindSafe, catch_unwind};

use corosensei::stack::DefaultStack;

use crate::error::{Result, unplaced};
use crate::limits;

/// Runs work that recurses as deeply as the limits allow, whatever stack the caller has left.
pub fn on_large_stack<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let stack = DefaultStack::new(limits::STACK_BYTES)
        .map_err(|error| unplaced(format!("cannot get a stack to compile on: {error}")))?;
    let result = corosensei::on_stack(stack, || catch_unwind(AssertUnwindSafe(work)));
    result.unwrap_or_else(|_| Err(unplaced("internal error in kjit's C frontend")))
}
