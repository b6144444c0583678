//! A module's share of the runtime, and typed access to its program's memory.

use std::any::Any;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use kjit_frontend::CKind;
use kjit_jit::{Entry, Program};
use kjit_midend::ir::{Convention, Signature, Type};
use kjit_midend::target::Target;

use super::scalar::{Pointer, Scalar};
use crate::console::Console;
use crate::error::{Error, Result};
use crate::types::Types;

pub struct Runtime {
    pub target: Target,
    pub types: Types,
    pub console: Console,
    /// Whether the process's C library is in use.
    pub c_library: bool,
    /// Whether a sanitizer watches the memory. The heap and the string functions are then kjit's
    /// even beside that library.
    pub is_watched: bool,
    states: States,
    convention: OnceLock<Convention>,
    tree: OnceLock<Box<Finder>>,
}

/// Gives the address of a name, which it links if need be.
type Finder = dyn Fn(&Guest, &str, Need) -> Result<Pointer> + Send + Sync;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Code,
    /// The tree's own function, of a name that the runtime has too.
    Original,
    Object,
}

/// A list that only grows, with a `Mutex<T>` for each type that has been asked for.
#[derive(Default)]
struct States(OnceLock<(Box<dyn Any + Send + Sync>, Box<States>)>);

impl Runtime {
    pub fn new(target: Target, types: Types, console: Console, c_library: bool) -> Runtime {
        let (states, convention, tree) = Default::default();
        Runtime { target, types, console, c_library, is_watched: false, states, convention, tree }
    }

    pub(crate) fn set_tree(&self, finder: Box<Finder>) {
        self.tree.get_or_init(|| finder);
    }

    /// The module's one `T`. Each family of functions keeps its state in a type of its own, which
    /// is made on first use. Do not hold it across a call into C, which may come back for it.
    pub fn state<T: Default + Send + 'static>(&self) -> MutexGuard<'_, T> {
        let mut rest = &self.states;
        loop {
            let (state, next) = rest.0.get_or_init(|| (Box::<Mutex<T>>::default(), Box::default()));
            match state.downcast_ref::<Mutex<T>>() {
                // A panic in a hook fails its own call, and leaves the state usable.
                Some(state) => return state.lock().unwrap_or_else(PoisonError::into_inner),
                None => rest = next,
            }
        }
    }

    pub fn word(&self) -> Type {
        self.target.word()
    }

    pub fn pointer_size(&self) -> usize {
        self.word().bytes() as usize
    }
}

/// A program with its runtime, whether C has called out or the host is acting by itself.
#[derive(Clone, Copy)]
pub struct Guest<'a> {
    pub program: &'a Program,
    pub runtime: &'a Arc<Runtime>,
}

impl std::ops::Deref for Guest<'_> {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        self.runtime
    }
}

impl Guest<'_> {
    /// A C function of so many words or pointers. Its result has as many good bits as its C type.
    pub fn callback(&self, function: Pointer, params: usize) -> Entry {
        let of_the_flags = || match self.types.type_named("void (void)").map(|ty| ty.kind()) {
            Ok(CKind::Function(signature)) => signature.abi.convention,
            _ => Convention::default(),
        };
        let convention = *self.convention.get_or_init(of_the_flags);
        let words = Signature::of_scalars(&vec![self.word(); params], self.word());
        self.program.entry(function.0, &Signature { convention, ..words })
    }

    /// Calls the function of this name in the program, its tree or the runtime.
    pub fn call_linked(&self, name: &str, words: &[u64]) -> Result<u64> {
        self.callback(self.linked(name, Need::Code)?, words.len()).call_words(words)
    }

    pub fn linked(&self, name: &str, need: Need) -> Result<Pointer> {
        let no_tree = || Error::Lacks(name.into(), "there is no compilation database".into());
        self.tree.get().ok_or_else(no_tree)?(self, name, need)
    }

    pub fn load<T: Scalar>(&self, at: Pointer) -> Result<T> {
        let bits = self.program.read_scalar(at.0, T::KIND.ty(self.word()))?;
        Ok(T::from_bits(bits as u64, self.word()))
    }

    pub fn store<T: Scalar>(&self, at: Pointer, value: T) -> Result<()> {
        self.program.write_scalar(at.0, T::KIND.ty(self.word()), value.bits().into())
    }

    /// Gives the old value.
    pub fn update<T: Scalar>(&self, at: Pointer, change: impl FnOnce(T) -> T) -> Result<T> {
        let old = self.load(at)?;
        self.store(at, change(old)).map(|()| old)
    }

    pub fn bytes(&self, at: Pointer, length: usize) -> Result<Vec<u8>> {
        self.program.read_bytes(at.0, length as u64)
    }

    /// The bytes before the first zero, or the first `limit` if that is fewer.
    pub fn string(&self, at: Pointer, limit: usize) -> Result<Vec<u8>> {
        self.program.read_c_string(at.0, limit)
    }

    /// Gives the end of what was written.
    pub fn write(&self, at: Pointer, bytes: &[u8]) -> Result<Pointer> {
        self.program.write(at.0, bytes).map(|()| at + bytes.len())
    }

    /// Writes the bytes and then a zero, whose address it gives.
    pub fn write_string(&self, at: Pointer, text: &[u8]) -> Result<Pointer> {
        let end = self.write(at, text)?;
        self.store(end, 0u8).map(|()| end)
    }

    pub fn fill(&self, at: Pointer, byte: u8, length: usize) -> Result<()> {
        self.program.fill(at.0, byte, length as u64)
    }

    /// Zeroed memory that no family of functions keeps track of.
    pub fn allocate(&self, size: usize, align: usize) -> Result<Pointer> {
        self.program.allocate(size as u64, align as u64).map(Pointer)
    }
}
