//! Rust closures that C calls: mocks, host functions and function pointers.

use std::cell::RefCell;
use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, ThreadId};

use kjit_frontend::{CKind, CSignature, CType};
use kjit_jit::{HostFunction, VaList};
use kjit_runtime::kernel::format::format;

use super::traits::{Outgoing, outgoing};
use crate::module::{Module, Shared};
use crate::{Error, FromC, HostResult, Location, Ptr, Result, Value};

type Body = dyn Fn(&Call) -> Result<Value> + Send + Sync;

/// A closure to give to C as a pointer to a function. The parameter or field that receives it
/// supplies the signature.
///
/// ```
/// # use kjit::{Callback, Jit, Target};
/// let module = Jit::new(Target::Armv7).source("a.c", "int twice(int (*f)(int), int x) { return f(f(x)); }").build()?;
/// let square = Callback::new(|call| call.arg::<i32>(0).map(|x| x * x));
/// assert_eq!(module.call::<i32>("twice", (square, 3))?, 81);
/// # Ok::<(), kjit::Error>(())
/// ```
#[derive(Clone)]
pub struct Callback(Arc<Body>);

impl Callback {
    /// A closure that may change its state. Threads take turns in it, and it is an error for it to
    /// reach itself.
    pub fn new<R: HostResult>(body: impl FnMut(&Call) -> R + Send + 'static) -> Callback {
        let (body, running) = (Mutex::new(body), Running::default());
        Callback(Arc::new(move |call| {
            if running.is_this_thread() {
                return Err(Error::usage(format!(
                    "the closure for `{}` was reached from inside itself",
                    call.name()
                ))
                .with_help(
                    "`Callback::shared` and `Jit::host_function` take a closure that may be",
                ));
            }
            let mut body = body.lock().unwrap_or_else(PoisonError::into_inner);
            let _turn = running.begin();
            body(call).into_value()
        }))
    }

    /// A closure that may run on several threads at once, and inside itself.
    pub fn shared<R: HostResult>(body: impl Fn(&Call) -> R + Send + Sync + 'static) -> Callback {
        Callback(Arc::new(move |call| body(call).into_value()))
    }

    pub(crate) fn serve(
        &self,
        name: Arc<str>,
        signature: CSignature,
        shared: Arc<Shared>,
    ) -> HostFunction {
        let body = self.0.clone();
        HostFunction::new(name, signature.abi.clone(), move |raw| {
            let module = Module::new(raw.program().clone(), shared.clone());
            let call = Call { module, raw, signature: &signature, variadic: RefCell::new(None) };
            let result = call.module.encode_lasting(&body(&call)?, &signature.result);
            Ok(result
                .map_err(|error| error.within(format_args!("the result of `{}`", call.name())))?)
        })
    }
}

outgoing! {
    Callback, callback => Value::Callback(callback.clone());
    &Callback, callback => (*callback).to_value();
}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}

/// The thread that is inside a closure, for which a wait at the closure's lock would never end.
#[derive(Default)]
struct Running(Mutex<Option<ThreadId>>);

struct Turn<'a>(&'a Running);

impl Running {
    fn thread(&self) -> std::sync::MutexGuard<'_, Option<ThreadId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_this_thread(&self) -> bool {
        *self.thread() == Some(thread::current().id())
    }

    fn begin(&self) -> Turn<'_> {
        *self.thread() = Some(thread::current().id());
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.0.thread() = None;
    }
}

/// One call from C to a closure. It dereferences to the [`Module`], for its memory and to call back
/// in.
pub struct Call<'a> {
    module: Module,
    raw: &'a kjit_jit::Call<'a>,
    signature: &'a CSignature,
    variadic: RefCell<Option<VaList<'a>>>,
}

impl Call<'_> {
    /// The function that was called; for a function pointer, its type.
    pub fn name(&self) -> &str {
        self.raw.name()
    }

    /// Where the call is written.
    pub fn location(&self) -> Option<Location> {
        self.module.locate(self.raw.sites().first()?)
    }

    /// How many named arguments there are.
    pub fn arg_count(&self) -> usize {
        self.signature.params.len()
    }

    /// A named argument, counted from zero. A pointer has the type of its parameter.
    pub fn arg<T: FromC>(&self, index: usize) -> Result<T> {
        let decoded = match self.raw.args().get(index).zip(self.signature.params.get(index)) {
            Some((raw, ty)) => self.module.decode(raw, ty),
            None => Err(Error::mismatch(format!(
                "it has {} named parameters",
                self.signature.params.len()
            ))),
        };
        decoded.map_err(|error| error.within(format_args!("`arg({index})` of `{}`", self.name())))
    }

    /// The next argument for `...`, like `va_arg` with this C type.
    pub fn va_arg<T: FromC>(&self, type_name: &str) -> Result<T> {
        let ty = self.module.types().type_named(type_name)?;
        let passed_as = match (ty.kind(), ty.size()) {
            (CKind::Float, Some(8)) => kjit_midend::ir::Type::F64,
            (CKind::Integer { .. } | CKind::Pointer(_), Some(8)) => kjit_midend::ir::Type::I64,
            (CKind::Integer { .. } | CKind::Pointer(_), Some(4)) => kjit_midend::ir::Type::I32,
            _ => {
                return Err(Error::mismatch(format!(
                    "`{type_name}` is not a promoted scalar type"
                )));
            }
        };
        let bits =
            self.variadic.borrow_mut().get_or_insert_with(|| self.raw.variadic()).arg(passed_as);
        self.module
            .decode(&kjit_jit::Value::Bits(bits.map_err(|fault| self.module.fault(fault))?), &ty)
    }

    /// What `printk` would make of the format in argument `index` and the arguments for `...`.
    pub fn format(&self, index: usize) -> Result<String> {
        let template = self.module.read_c_string(self.arg::<Ptr>(index)?.address())?;
        let text = format(&self.module.guest(), &template, self.raw.variadic());
        Ok(String::from_utf8_lossy(&text.map_err(|fault| self.module.fault(fault))?).into_owned())
    }
}

impl Deref for Call<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("name", &self.name()).finish_non_exhaustive()
    }
}

impl Module {
    /// Makes a pointer to a closure, for a C type such as `"cmp_func_t"` or `"int (*)(void *)"`.
    ///
    /// Each pointer lasts as long as the module, so make it once rather than pass the [`Callback`]
    /// to many calls.
    pub fn function_pointer(&self, type_name: &str, callback: Callback) -> Result<Ptr> {
        let ty = self.types().type_named(type_name)?;
        let function = if let CKind::Pointer(pointee) = ty.kind() { pointee } else { ty };
        Ok(self.pointer_to(self.callback_address(&callback, &function)?, &function))
    }

    pub(in crate::module) fn callback_address(
        &self,
        callback: &Callback,
        ty: &CType,
    ) -> Result<u64> {
        let CKind::Function(signature) = ty.kind() else {
            return Err(Error::mismatch(format!(
                "a pointer to `{}` cannot take a closure",
                ty.name()
            )));
        };
        let function = callback.serve(ty.name().into(), signature, self.shared.clone());
        self.program.function_pointer(function).map_err(|fault| self.fault(fault))
    }
}
