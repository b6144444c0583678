//! A module in memory: its symbols, its memory and its limits, over whichever machine runs the
//! target.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use kjit_midend::ir::{Module, Signature, Symbol, SymbolData, Type};
use kjit_midend::target::{Policy, Target};

use super::heap::Heap;
use super::imports::{Binder, Binding};
use super::{Entry, Guard, HostFunction, Intent, Loaded, Machine, Program, Services, Value};
use crate::compile::{Compiled, LinkError, compile};
use crate::fault::{Fault, FaultKind, Site, Touch};
use crate::interpreter::Interpreter;
use crate::link::{Layout, ROOM};
use crate::machine::{Limits, Observers, Registers};
use crate::native::{self, Native};

/// Permission to run C as native code in this process.
#[derive(Clone, Copy, Debug)]
pub struct Consent(());

impl Consent {
    /// # Safety
    ///
    /// Native code shares the process's memory. The C that is loaded with this consent, and every
    /// address that is passed to it or to its [`Program`], must leave alone the memory that Rust
    /// code relies on.
    #[allow(unsafe_code)]
    pub unsafe fn new() -> Consent {
        Consent(())
    }

    /// Adds a shared library to the process's C library, for as long as the process lives. A name
    /// with no `/` is looked for as the dynamic linker does. An error is the dynamic linker's.
    pub fn load_library(self, path: &std::path::Path) -> Result<(), String> {
        native::load_library(path)
    }
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub optimize: bool,
    pub policy: &'a dyn Policy,
    /// Needed for x86_64 and i686.
    pub consent: Option<Consent>,
    pub limits: Limits,
}

impl Program {
    /// Compiles and links a module. `resolve` is asked once for each undefined symbol that is used
    /// or retained. Nothing runs yet: see [`Program::run_constructors`].
    pub fn load(
        module: &Module,
        options: &Options,
        resolve: &mut dyn FnMut(Symbol, &SymbolData) -> Binding,
    ) -> Result<Program, LinkError> {
        Program::link(
            module,
            compile(module, options.optimize, options.policy)?,
            options,
            false,
            None,
            resolve,
        )
    }

    /// The second half of [`Program::load`]. Only an `extensible` program has room to
    /// [`extend`](Program::extend).
    pub fn link(
        module: &Module,
        compiled: Compiled,
        options: &Options,
        extensible: bool,
        guard: Option<Arc<dyn Guard>>,
        resolve: &mut dyn FnMut(Symbol, &SymbolData) -> Binding,
    ) -> Result<Program, LinkError> {
        let (target, room) = (module.target, if extensible { ROOM } else { 0 });
        let services = Arc::new(Services::default());
        let mut binder = Binder {
            target,
            policy: options.policy,
            services: &services,
            guard: guard.as_deref(),
            resolve,
        };
        let layout = Layout::new(module, compiled, &mut binder)?;
        let (machine, map) = if target.back_end.is_arm() {
            Interpreter::load(target, layout, room)
                .map(|(machine, map)| (Machine::Interpreted(machine), map))?
        } else {
            options.consent.ok_or(LinkError::NoConsent(target))?;
            Native::load(target, layout, room)
                .map(|(machine, map)| (Machine::Native(machine), map))?
        };
        let (audience, heap, aliases, timeout_nanos, fuel) = Default::default();
        let program = Program(Arc::new(Loaded {
            target,
            audience,
            machine,
            map,
            services,
            heap,
            aliases,
            guard,
            timeout_nanos,
            fuel,
        }));
        program.0.services.serve_for(&program);
        program.set_limits(options.limits);
        program.announce(module, &|symbol| program.address(symbol)).map(|()| program)
    }

    /// Links one more module, even while calls are running, and gives the address of each of its
    /// symbols. Only one thread may extend a program at a time.
    pub fn extend(
        &self,
        module: &Module,
        compiled: Compiled,
        policy: &dyn Policy,
        resolve: &mut dyn FnMut(Symbol, &SymbolData) -> Binding,
    ) -> Result<Vec<Option<u64>>, LinkError> {
        let mut binder = Binder {
            target: module.target,
            policy,
            services: &self.0.services,
            guard: self.guard(),
            resolve,
        };
        let layout = Layout::new(module, compiled, &mut binder)?;
        let map = match &self.0.machine {
            Machine::Native(native) => native.add(layout)?,
            Machine::Interpreted(interpreter) => interpreter.add(layout)?,
        };
        self.0.audience.lock().unwrap_or_else(PoisonError::into_inner).announce(&map)?;
        let addresses = self.0.map.absorb(map);
        self.announce(module, &|symbol| *addresses.get(symbol.as_u32() as usize)?)
            .map(|()| addresses)
    }

    /// Tells outside tools about the code of a native program, and about all that extends it.
    pub fn show_to(&self, observers: Observers) -> Result<(), LinkError> {
        let mut audience = self.0.audience.lock().unwrap_or_else(PoisonError::into_inner);
        audience.observers = observers;
        audience.announce(&self.0.map)
    }

    /// Calls each `constructor` function, in the order of the symbols.
    pub fn run_constructors(&self) -> Result<(), Fault> {
        let signature = Signature::default();
        self.0
            .map
            .constructors()
            .iter()
            .try_for_each(|&function| self.call(function, &signature, &[]).map(drop))
    }

    pub fn target(&self) -> Target {
        self.0.target
    }

    /// `None` for an undefined symbol that nothing uses.
    pub fn address(&self, symbol: Symbol) -> Option<u64> {
        self.0.map.address(symbol)
    }

    /// The name of the function that holds an address, and the offset into it.
    pub fn function_at(&self, address: u64) -> Option<(Arc<str>, u64)> {
        self.0.map.function_at(address)
    }

    /// The source of the instruction at an address, then each call through which it was inlined.
    pub fn sites_at(&self, address: u64) -> Vec<Site> {
        self.0.map.sites(address)
    }

    /// The same for each address that [`Program::callers`] gave.
    pub fn sites_of(&self, callers: &[u64]) -> Vec<Site> {
        self.0.map.backtrace(callers)
    }

    pub fn set_limits(&self, limits: Limits) {
        let nanos = limits.timeout.and_then(|timeout| u64::try_from(timeout.as_nanos()).ok());
        self.0.timeout_nanos.store(nanos.unwrap_or(u64::MAX), Relaxed);
        self.0.fuel.store(limits.fuel.unwrap_or(u64::MAX), Relaxed);
    }

    #[inline]
    pub fn limits(&self) -> Limits {
        let read = |limit: &AtomicU64| Some(limit.load(Relaxed)).filter(|&value| value != u64::MAX);
        Limits {
            timeout: read(&self.0.timeout_nanos).map(Duration::from_nanos),
            fuel: read(&self.0.fuel),
        }
    }

    /// How many instructions all calls have executed so far, on an interpreted target.
    pub fn instructions(&self) -> Option<u64> {
        match &self.0.machine {
            Machine::Native(_) => None,
            Machine::Interpreted(interpreter) => Some(interpreter.instructions()),
        }
    }

    /// Prepares for many calls of one function. The signature lists variadic arguments too.
    pub fn entry(&self, address: u64, signature: &Signature) -> Entry {
        Entry::new(self.clone(), address, signature.clone())
    }

    pub fn call(
        &self,
        address: u64,
        signature: &Signature,
        args: &[Value],
    ) -> Result<Value, Fault> {
        self.entry(address, signature).call(args)
    }

    /// A function pointer for the guest. It lasts as long as the program.
    pub fn function_pointer(&self, function: HostFunction) -> Result<u64, Fault> {
        let index = self.0.services.add(self.0.target, function);
        let address = match &self.0.machine {
            Machine::Native(native) => native.service_address(&self.0.services.server, index),
            Machine::Interpreted(_) => Interpreter::service_address(index),
        };
        Ok(address.ok_or(FaultKind::OutOfMemory)?)
    }

    pub fn allocate_unguarded(&self, size: u64, align: u64) -> Result<u64, Fault> {
        let grow = |bytes| match &self.0.machine {
            Machine::Native(native) => native.grow(bytes),
            Machine::Interpreted(interpreter) => interpreter.grow(bytes),
        };
        let block = self.heap().allocate(size, align, grow).ok_or(FaultKind::OutOfMemory)?;
        if block.reused {
            self.fill_unguarded(block.address, 0, size)?;
        }
        Ok(block.address)
    }

    pub fn free_unguarded(&self, address: u64) -> Result<(), Fault> {
        Ok(self.heap().free(address).ok_or(FaultKind::BadFree(address))?)
    }

    pub fn read_unguarded(&self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        let outcome = match &self.0.machine {
            Machine::Native(native) => native.read(address, into),
            Machine::Interpreted(interpreter) => interpreter.read(address, into),
        };
        outcome.map_err(|address| self.0.map.bad_address(address, Touch::Read).into())
    }

    pub fn write_unguarded(&self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        let outcome = match &self.0.machine {
            Machine::Native(native) => native.write(address, bytes),
            Machine::Interpreted(interpreter) => interpreter.write(address, bytes),
        };
        outcome.map_err(|address| self.0.map.bad_address(address, Touch::Write).into())
    }

    /// Reads piece by piece, so that a wild length ends in a fault rather than in a huge
    /// allocation.
    pub fn read_bytes(&self, address: u64, length: u64) -> Result<Vec<u8>, Fault> {
        self.admit(Intent::Read, address, length)?;
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < length {
            let done = bytes.len();
            bytes.resize(done + (length - done as u64).min(1 << 16) as usize, 0);
            self.read_unguarded(address.wrapping_add(done as u64), &mut bytes[done..])?;
        }
        Ok(bytes)
    }

    pub fn fill_unguarded(&self, address: u64, byte: u8, length: u64) -> Result<(), Fault> {
        let piece = [byte; 1024];
        let write = |done| {
            self.write_unguarded(
                address.wrapping_add(done),
                &piece[..(length - done).min(1024) as usize],
            )
        };
        (0..length).step_by(piece.len()).try_for_each(write)
    }

    /// The zero-extended bits of a scalar.
    pub fn read_scalar(&self, address: u64, ty: Type) -> Result<u128, Fault> {
        let mut bytes = [0; 16];
        self.read(address, &mut bytes[..ty.bytes() as usize])?;
        Ok(u128::from_le_bytes(bytes))
    }

    pub fn write_scalar(&self, address: u64, ty: Type, bits: u128) -> Result<(), Fault> {
        self.write(address, &bits.to_le_bytes()[..ty.bytes() as usize])
    }

    /// The bytes before the first zero, or the first `limit` if that is fewer.
    pub fn read_c_string(&self, address: u64, limit: usize) -> Result<Vec<u8>, Fault> {
        let text = self.peek_c_string(address, limit)?;
        self.admit(Intent::Inspect, address, limit.min(text.len() + 1) as u64).map(|()| text)
    }

    /// The same, unguarded.
    pub fn peek_c_string(&self, address: u64, limit: usize) -> Result<Vec<u8>, Fault> {
        // An aligned piece never crosses into a page that the string does not reach.
        let mut buffer = [0; 128];
        let mut text = Vec::new();
        while text.len() < limit {
            let at = address.wrapping_add(text.len() as u64);
            let piece = &mut buffer[..(128 - at as usize % 128).min(limit - text.len())];
            self.read_unguarded(at, piece)?;
            let end = piece.iter().position(|&byte| byte == 0);
            text.extend_from_slice(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() {
                break;
            }
        }
        Ok(text)
    }

    /// Lends `call` a stack, by its highest free address, and a way to run a function on it.
    pub(super) fn with_stack<R>(
        &self,
        call: impl FnOnce(u64, &Run) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        match &self.0.machine {
            Machine::Native(native) => call(native.stack_top()?, &|function, sp, registers| {
                native.run(self, function, sp, registers)
            }),
            Machine::Interpreted(interpreter) => {
                let stack = interpreter.borrow_stack(self)?;
                call(stack.top(), &|function, sp, registers| {
                    interpreter.run(self, &stack, function, sp, registers)
                })
            }
        }
    }

    pub(super) fn heap(&self) -> std::sync::MutexGuard<'_, Heap> {
        self.0.heap.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs the function at an address with a stack pointer and arguments, which it replaces with the
/// results.
type Run<'a> = dyn Fn(u64, u64, &mut Registers) -> Result<(), Fault> + 'a;
