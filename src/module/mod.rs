//! Compiled C in memory, and checked calls into it.

mod convert;
mod fault;
mod function;
mod instruments;
mod kernel;
mod objects;
mod sources;
pub(crate) mod value;

use std::fmt;
use std::sync::Arc;

use kjit_frontend::{CKind, CSignature, CType};
use kjit_jit::Program;
use kjit_midend::ir::{Signature, Symbol};
use kjit_runtime::link::Linker;
use kjit_runtime::{Guest, Runtime};
use rustc_hash::FxHashMap;

use crate::types::{Types, prototype};
use crate::{Arguments, Diagnostic, Error, ErrorKind, FromC, Ptr, Result, Target};
use convert::Temporary;
pub(crate) use convert::sign_extend;
pub use function::Function;
pub use kernel::Leak;
pub(crate) use sources::Sources;
use value::traits::Outgoing;

/// Compiled C, with its own globals and its own heap.
///
/// A clone is another handle to the same module. The code and the memory are released with the last
/// handle and the last [`Function`]. Any number of threads may call in at once; whether that is
/// right is up to the C.
#[derive(Clone)]
pub struct Module {
    program: Program,
    shared: Arc<Shared>,
}

/// All of a module but its program, which owns the host functions that refer to this.
pub(crate) struct Shared {
    pub runtime: Arc<Runtime>,
    pub exports: FxHashMap<Arc<str>, Export>,
    pub initcalls: Vec<Symbol>,
    /// If there is a database.
    pub linker: Option<Linker>,
    pub instruments: Option<Arc<kjit_sanitizer::Instruments>>,
    pub warnings: Vec<Diagnostic>,
}

/// A function or object that the host may ask for.
pub(crate) enum Export {
    /// With the index of the translation unit whose declaration counts.
    Symbol(Symbol, usize),
    /// A static that the policy permits only as its own file uses it.
    Refused(Error),
}

impl Module {
    pub(crate) fn new(program: Program, shared: Arc<Shared>) -> Module {
        Module { program, shared }
    }

    /// The machine that the code is compiled for.
    pub fn target(&self) -> Target {
        Target::described_by(self.runtime().target)
    }

    /// The compiler's warnings and notes.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.shared.warnings
    }

    /// Calls a function, static or not, after checking the arguments and the result against its C
    /// signature.
    ///
    /// See [`IntoC`](crate::IntoC) and [`FromC`] for what suits what.
    ///
    /// ```
    /// # use kjit::{Jit, Target};
    /// let module = Jit::new(Target::Armv7)
    ///     .source("count.c", "static int count(const char *s, char c) { int n = 0; while (*s) n += *s++ == c; return n; }")
    ///     .build()?;
    /// assert_eq!(module.call::<i32>("count", ("banana", b'a'))?, 3);
    /// # Ok::<(), kjit::Error>(())
    /// ```
    pub fn call<R: FromC>(&self, name: &str, mut arguments: impl Arguments) -> Result<R> {
        let (address, signature) = self.find_function(name)?;
        self.invoke(name, address, &signature, arguments.each())
    }

    /// Like [`call`](Module::call), through a pointer to a function that came from the C.
    pub fn call_pointer<R: FromC>(
        &self,
        function: Ptr,
        mut arguments: impl Arguments,
    ) -> Result<R> {
        let ty = self.pointee(function)?;
        let CKind::Function(signature) = ty.kind() else {
            return Err(Error::mismatch(format!("a pointer to `{}` cannot be called", ty.name())));
        };
        self.invoke(&ty.name(), function.address(), &signature, arguments.each())
    }

    /// What `printk` and its relatives have logged since this was last called.
    pub fn take_log(&self) -> String {
        self.runtime().console.take_log()
    }

    /// What the C has written to its standard output and error since this was last called.
    pub fn take_output(&self) -> String {
        self.runtime().console.take_output()
    }

    /// How many instructions the module has executed so far, on an interpreted target.
    pub fn instructions(&self) -> Option<u64> {
        self.program.instructions()
    }

    pub(crate) fn runtime(&self) -> &Runtime {
        &self.shared.runtime
    }

    pub(crate) fn guest(&self) -> Guest<'_> {
        Guest { program: &self.program, runtime: &self.shared.runtime }
    }

    fn types(&self) -> &Types {
        &self.runtime().types
    }

    pub(crate) fn run_constructors(&self) -> Result<()> {
        self.program.run_constructors().map_err(|fault| self.fault(fault))
    }

    pub(crate) fn find_function(&self, name: &str) -> Result<(u64, CSignature)> {
        let unknown = || Error::not_found("function", name, self.types().function_names());
        let declared = self.types().function(name).ok_or_else(unknown)?;
        let (address, unit) = self.find_export(name, &declared.link_name)?;
        Ok((address, self.types().unit(unit).function(name).unwrap_or(declared).signature))
    }

    /// The address of a retained symbol that has no C declaration.
    pub(crate) fn symbol_address(&self, name: &str) -> Result<u64> {
        self.find_export(name, name).map(|(address, _)| address)
    }

    fn find_global(&self, name: &str) -> Result<(u64, CType)> {
        let unknown = || Error::not_found("global", name, self.types().global_names());
        let declared = self.types().global(name).ok_or_else(unknown)?;
        let (address, unit) = self.find_export(name, name)?;
        Ok((
            address,
            self.types()
                .unit(unit)
                .global(name)
                .filter(|ty| ty.size().is_some())
                .unwrap_or(declared),
        ))
    }

    fn find_export(&self, name: &str, link_name: &str) -> Result<(u64, usize)> {
        let found = match self.shared.exports.get(link_name) {
            Some(&Export::Symbol(symbol, unit)) => {
                self.program.address(symbol).map(|address| (address, unit))
            }
            Some(Export::Refused(error)) => return Err(error.clone()),
            None => None,
        };
        found.ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                format!("`{name}` is declared, but was left out of the module"),
            )
            .with_help(format!("add `.export(\"{name}\")` to the builder"))
        })
    }

    fn invoke<R: FromC>(
        &self,
        name: &str,
        address: u64,
        signature: &CSignature,
        mut arguments: Vec<&mut dyn Outgoing>,
    ) -> Result<R> {
        check_count(name, signature, arguments.len())?;
        let of_result = |error: Error| error.within(format_args!("the result of `{name}`"));
        convert::check_incoming::<R>(&signature.result).map_err(of_result)?;

        let mut abi = Signature::clone(&signature.abi);
        let (mut values, mut copies) = (Vec::new(), Vec::new());
        for (index, argument) in arguments.iter().enumerate() {
            let mut copy = Temporary::new(&self.program);
            let value = match signature.params.get(index) {
                Some(ty) => self.encode(&**argument, ty, &mut copy),
                None => self.encode_variadic(&**argument, &mut abi, &mut copy),
            };
            values.push(value.map_err(|error| {
                error.within(format_args!("argument {} of `{name}`", index + 1))
            })?);
            copies.push(copy);
        }
        let result =
            self.program.call(address, &abi, &values).map_err(|fault| self.fault(fault))?;
        for (argument, copy) in arguments.iter_mut().zip(&copies) {
            if let Some(address) = copy.address() {
                argument.read_back(&|bytes| {
                    self.program.read(address, bytes).map_err(|fault| self.fault(fault))
                })?;
            }
        }
        self.decode(&result, &signature.result).map_err(of_result)
    }
}

pub(crate) fn check_count(name: &str, signature: &CSignature, given: usize) -> Result<()> {
    let wanted = signature.params.len();
    if given == wanted || (signature.variadic && given > wanted) {
        return Ok(());
    }
    let at_least = if signature.variadic { "at least " } else { "" };
    let plural = if wanted == 1 { "" } else { "s" };
    Err(Error::mismatch(format!("`{name}` takes {at_least}{wanted} argument{plural}, not {given}"))
        .with_help(format!("it is declared `{}`", prototype(name, signature))))
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("target", &self.target()).finish_non_exhaustive()
    }
}
