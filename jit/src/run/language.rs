//! The host functions behind C's own features: thread-local storage, and a check for `longjmp`.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use kjit_midend::ir::{Signature, Type};
use rustc_hash::FxHashMap;

use super::host::{Call, HostFunction};
use super::marshal::Value;
use crate::fault::FaultKind;

pub(super) fn function(name: &str, word: Type) -> Option<HostFunction> {
    Some(match name {
        "__kjit_thread_local" => thread_local(name, word),
        // The frames of a host function own things, so they cannot be abandoned.
        "__kjit_check_jump" => {
            HostFunction::new(name, Signature::of_scalars(&[word], Type::Void), |call: &Call| {
                if call.is_cut_off_from(call.word(0)) {
                    let message =
                        "`longjmp` cannot leave a function that kjit's runtime or the host called";
                    return Err(FaultKind::Mismatch(message.into()).into());
                }
                Ok(Value::VOID)
            })
        }
        _ => return None,
    })
}

/// Given an object's first value, size and alignment, it returns the calling thread's own copy. The
/// copies last as long as the program, since a thread's destructors may use them to its very end.
fn thread_local(name: &str, word: Type) -> HostFunction {
    let copies = Mutex::new(FxHashMap::default());
    HostFunction::new(name, Signature::of_scalars(&[word; 3], word), move |call: &Call| {
        let (program, key) = (call.program(), (thread_number(), call.word(0)));
        let mut copies = copies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&copy) = copies.get(&key) {
            return Ok(Value::from(copy));
        }
        let first_value = program.read_bytes(call.word(0), call.word(1))?;
        let copy = program.allocate(call.word(1), call.word(2))?;
        program.write(copy, &first_value)?;
        copies.insert(key, copy);
        Ok(copy.into())
    })
}

/// Unlike `thread::current`, this still works while the thread is ending.
fn thread_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    thread_local!(static NUMBER: Cell<u64> = const { Cell::new(0) });
    if NUMBER.get() == 0 {
        NUMBER.set(LAST.fetch_add(1, Ordering::Relaxed) + 1);
    }
    NUMBER.get()
}
