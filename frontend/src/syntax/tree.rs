//! Owns a syntax tree, which may be dropped on any thread however deep it is.

use std::ops::Deref;

use crate::ast::External;
use crate::stack::on_large_stack;

/// Dropping this many levels takes little enough stack.
const SHALLOW: u32 = 200;

pub struct Tree {
    /// Taken only by `drop`.
    external: Option<External>,
    depth: u32,
}

impl Tree {
    pub(super) fn new(external: External, depth: u32) -> Tree {
        Tree { external: Some(external), depth }
    }

    pub(super) fn is_deep(&self) -> bool {
        self.depth > SHALLOW
    }
}

impl Deref for Tree {
    type Target = External;

    fn deref(&self) -> &External {
        self.external.as_ref().expect("a tree that has not been dropped")
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if self.is_deep() {
            drop_on_large_stack(self.external.take());
        }
    }
}

pub(super) fn drop_on_large_stack(value: impl Sized) {
    // If no stack can be had, the value is dropped here after all.
    let _ = on_large_stack(move || {
        drop(value);
        Ok(())
    });
}
