//! The functions and objects that C finds without defining them, the same on every target.
//!
//! Each is a Rust function over guest memory, listed in a constant table, so a program pays only
//! for those that it uses. A mock wins over a definition in the C, which wins over a host function,
//! which wins over these.

mod console;
mod files;
mod float_format;
mod input;
mod math;
pub mod printf;
mod scanf;
pub mod stdio;
mod stdlib;
mod streams;
mod string;

use std::sync::Arc;

use kjit_jit::{Binding, Fault, HostFunction, Program};
use kjit_midend::ir::{Signature, SymbolData, SymbolKind, Type};

use crate::types::Types;
use crate::{Target, kernel};
pub use console::Console;
pub use float_format::{from_x87, to_x87};

/// The bits of a result, of which those beyond its type's are ignored. An error ends the whole call
/// into C.
pub type Outcome = Result<u64, Fault>;

/// Names, parted by spaces; a prototype; and the function.
///
/// A prototype is the result, a colon and the parameters: `v`oid, `i`nt, a `w`ord (pointer, `long`,
/// `size_t` or `va_list`), a `q`uad (`long long`), `f`loat, `d`ouble, and `.` for `...`. It holds
/// however C declared the function, which old code does not do at all. An empty one stands for the
/// declaration.
pub type Builtin = (&'static str, &'static str, fn(&Args) -> Outcome);

/// What the process's C library replaces when it is in use, since its streams and its heap must be
/// all its own.
const STANDARD: &[&[Builtin]] =
    &[stdio::STREAMS, input::FUNCTIONS, stdlib::FUNCTIONS, string::FUNCTIONS, math::FUNCTIONS];

/// One module's share of the runtime.
pub struct Runtime {
    pub target: Target,
    pub types: Types,
    pub console: Console,
    pub kernel: kernel::State,
    /// Whether the process's C library is in use.
    c_library: bool,
    streams: streams::Streams,
    stdlib: stdlib::State,
}

impl Runtime {
    pub fn new(target: Target, types: Types, console: Console, c_library: bool) -> Runtime {
        let c_library = c_library && target == Target::HOST;
        let (kernel, streams, stdlib) = Default::default();
        Runtime { target, types, console, kernel, c_library, streams, stdlib }
    }

    /// What an undefined symbol stands for.
    pub fn bind(self: &Arc<Runtime>, symbol: &SymbolData) -> Binding {
        let name = &*symbol.name;
        let own = match &symbol.kind {
            SymbolKind::Function { signature, .. } => {
                self.builtin(name).map(|builtin| self.serve(symbol, signature, builtin))
            }
            _ => self.object(name).map(Binding::Object),
        };
        own.unwrap_or(if self.c_library { Binding::Library } else { Binding::Unresolved })
    }

    /// Calls what was registered with `atexit`, latest first.
    pub fn run_exit_handlers(&self, program: &Program) -> Result<(), Fault> {
        self.stdlib.run_exit_handlers(program)
    }

    /// Whether the C is kernel code, whose `snprintf` knows more than the standard's.
    fn is_kernel_code(&self) -> bool {
        self.types.function("scnprintf").is_some()
    }

    fn builtin(&self, name: &str) -> Option<Builtin> {
        let find = |tables: &[&[Builtin]]| {
            tables
                .iter()
                .copied()
                .flatten()
                .find(|(names, ..)| names.split(' ').any(|listed| listed == name))
                .copied()
        };
        let is_own = || !self.c_library || self.is_kernel_code();
        (find(kernel::FUNCTIONS).or_else(|| find(&[stdio::LOG, stdlib::ENDINGS])))
            .or_else(|| find(&[stdio::STRINGS]).filter(|_| is_own()))
            .or_else(|| find(STANDARD).filter(|_| !self.c_library))
            .or_else(|| {
                find(&[files::FUNCTIONS])
                    .filter(|_| !self.c_library && matches!(self.console, Console::Process))
            })
    }

    fn object(&self, name: &str) -> Option<kjit_midend::ir::Data> {
        kernel::object(self, name)
            .or_else(|| stdio::stream_object(name).filter(|_| !self.c_library))
    }

    fn serve(
        self: &Arc<Runtime>,
        symbol: &SymbolData,
        declared: &Signature,
        (_, prototype, body): Builtin,
    ) -> Binding {
        let signature = match prototype.split_once(':') {
            Some((result, params)) => {
                Signature { convention: declared.convention, ..self.signature(result, params) }
            }
            None => declared.clone(),
        };
        let runtime = self.clone();
        Binding::Function(HostFunction::new(symbol.name.clone(), signature, move |call| {
            body(&Args { call, runtime: &runtime }).map(Into::into)
        }))
    }

    fn signature(&self, result: &str, params: &str) -> Signature {
        let type_of = |letter| match letter {
            b'i' => Type::I32,
            b'w' => self.word(),
            b'q' => Type::I64,
            b'f' => Type::F32,
            b'd' => Type::F64,
            _ => Type::Void,
        };
        let named: Vec<Type> = params.trim_end_matches('.').bytes().map(type_of).collect();
        let result = result.bytes().next().map_or(Type::Void, type_of);
        Signature {
            fixed: params.ends_with('.').then_some(named.len()),
            ..Signature::of_scalars(&named, result)
        }
    }

    pub fn word(&self) -> Type {
        self.target.description().word()
    }
}

/// One call of a builtin.
pub struct Args<'a> {
    pub call: &'a kjit_jit::Call<'a>,
    pub runtime: &'a Runtime,
}

impl<'a> Args<'a> {
    pub fn program(&self) -> &'a Program {
        self.call.program()
    }

    /// Any argument, zero-extended.
    pub fn word(&self, index: usize) -> u64 {
        self.call.word(index)
    }

    pub fn int(&self, index: usize) -> i32 {
        self.word(index) as i32
    }

    pub fn long(&self, index: usize) -> i64 {
        self.runtime.word().signed(self.word(index).into()) as i64
    }

    /// The string that an argument points at, without its zero.
    pub fn string(&self, index: usize) -> Result<Vec<u8>, Fault> {
        self.string_within(index, u64::MAX)
    }

    pub fn string_within(&self, index: usize, limit: u64) -> Result<Vec<u8>, Fault> {
        self.program().read_c_string(self.word(index), limit as usize)
    }

    /// Writes the bytes, then a zero.
    pub fn write_string(&self, address: u64, text: &[u8]) -> Result<(), Fault> {
        self.program().write(address, text)?;
        self.program().write(address + text.len() as u64, &[0])
    }

    /// Calls a C function pointer, under the convention of this call. `prototype` is as in
    /// [`Builtin`].
    pub fn entry(&self, address: u64, prototype: &str) -> kjit_jit::Entry {
        let (result, params) = prototype.split_once(':').unwrap_or((prototype, ""));
        let convention = self.call.signature().convention;
        self.program()
            .entry(address, &Signature { convention, ..self.runtime.signature(result, params) })
    }
}
