//! A handle whose signature is checked once, for calls that cost little more than a bare one.

use std::fmt;
use std::marker::PhantomData;

use kjit_frontend::{CKind, CType};
use kjit_jit::Entry;

use super::value::traits::Class;
use super::{Module, check_count, prototype};
use crate::{Error, Ptr, Result, Scalar, ScalarArguments};

/// A C function that takes the tuple `A` and returns `R`. It keeps its module alive, and is `Send`
/// and `Sync`.
pub struct Function<A, R> {
    entry: Entry,
    module: Module,
    /// Lends its type to a pointer that the function returns.
    result: Ptr,
    signature: PhantomData<fn(A) -> R>,
}

impl Module {
    /// Checks a function's signature, and gives a handle for many calls.
    ///
    /// Each Rust type must have exactly the width and sign of its C type on this target.
    ///
    /// ```
    /// # use kjit::{Jit, Target};
    /// let module = Jit::new(Target::Armv7).source("a.c", "long long mul(int a, int b) { return 1LL * a * b; }").build()?;
    /// let mul = module.function::<(i32, i32), i64>("mul")?;
    /// assert_eq!(mul.call((1 << 30, -4))?, -(1 << 32));
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn function<A: ScalarArguments, R: Scalar>(&self, name: &str) -> Result<Function<A, R>> {
        let (address, signature) = self.find_function(name)?;
        check_count(name, &signature, A::CLASSES.len())?;
        let params_match = signature.params.iter().map(class_of).eq(A::CLASSES.iter().copied());
        if signature.variadic || !params_match || class_of(&signature.result) != R::CLASS {
            let (params, result) = (std::any::type_name::<A>(), std::any::type_name::<R>());
            let declared = prototype(name, &signature);
            let message =
                format!("`{declared}` does not match `{params} -> {result}` on {}", self.target());
            return Err(Error::mismatch(message.replace("kjit::module::value::", "")));
        }
        let result = match signature.result.kind() {
            CKind::Pointer(pointee) => self.pointer_to(0, &pointee),
            _ => Ptr::NULL,
        };
        let entry = self.program.entry(address, &signature.abi);
        Ok(Function { entry, module: self.clone(), result, signature: PhantomData })
    }
}

fn class_of(ty: &CType) -> Class {
    let bytes = ty.size().unwrap_or(0);
    match ty.kind() {
        CKind::Void => Class::Void,
        CKind::Bool => Class::Bool,
        CKind::Integer { signed } => Class::Integer { signed, bytes },
        CKind::Float => Class::Float { bytes },
        CKind::Pointer(_) => Class::Pointer,
        CKind::Array { .. } | CKind::Record { .. } | CKind::Function(_) => Class::Bytes,
    }
}

impl<A: ScalarArguments, R: Scalar> Function<A, R> {
    /// Calls the function; a fault is an error. On the host this takes no lock and allocates
    /// nothing, and makes no system call unless there is a time-out.
    #[inline]
    pub fn call(&self, arguments: A) -> Result<R> {
        match self.entry.call_words(arguments.to_words().as_ref()) {
            Ok(word) => Ok(R::from_word(word, self.result)),
            Err(fault) => Err(self.module.fault(fault)),
        }
    }

    /// On the host, the function itself as an `unsafe extern "C" fn`, with `*mut c_void` for each
    /// [`Ptr`].
    ///
    /// The pointer dangles once the module and its handles are dropped. Nothing guards a call
    /// through it: a fault ends the process, and no time-out applies.
    pub fn bare(&self) -> Option<A::Bare<R>> {
        self.entry.bare()
    }
}

impl<A, R> Clone for Function<A, R> {
    fn clone(&self) -> Self {
        Function { entry: self.entry.clone(), module: self.module.clone(), ..*self }
    }
}

impl<A, R> fmt::Debug for Function<A, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function({:#x})", self.entry.address())
    }
}
