//! The C declarations of every file in a module, found by name.

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{OnceLock, PoisonError, RwLock};

use kjit_frontend::{CFunction, CKind, CSignature, CType, Interface, Vocabulary};
use rustc_hash::FxHashMap;

use crate::error::Error;

/// Stands for a type in a `kjit::Ptr`, which must be `Copy`.
#[derive(Clone, Copy, Debug)]
pub struct TypeId {
    owner: u32,
    number: NonZeroU32,
}

/// A file's declarations take about 6 MB, and a suite may link hundreds of files, which nearly all
/// say the same of what is asked. Past this many, a file is read again if only it can answer.
const LINKED_FILES_KEPT: usize = 16;

pub type Reread = dyn Fn() -> Option<Interface> + Send + Sync;

struct Linked {
    interface: OnceLock<Option<Interface>>,
    vocabulary: Vocabulary,
    reread: Box<Reread>,
}

pub struct Types {
    /// One for each translation unit, in order.
    units: Vec<Interface>,
    /// Those of the files that were linked on demand, which count only where the first are silent.
    linked: RwLock<Vec<Linked>>,
    complete: RwLock<FxHashMap<String, CType>>,
    /// Tells this table's ids from another module's.
    owner: u32,
    interned: RwLock<(Vec<CType>, FxHashMap<CType, TypeId>)>,
}

impl Types {
    pub fn new(units: Vec<Interface>) -> Types {
        static TABLES: AtomicU32 = AtomicU32::new(0);
        let (linked, complete, interned) = Default::default();
        Types { units, linked, complete, owner: TABLES.fetch_add(1, Relaxed), interned }
    }

    pub fn add_linked(&self, unit: Interface, reread: Box<Reread>) {
        let mut linked = self.linked.write().unwrap_or_else(PoisonError::into_inner);
        let vocabulary = unit.vocabulary();
        let is_kept = linked.len() < LINKED_FILES_KEPT;
        let interface = if is_kept { Some(unit).into() } else { OnceLock::new() };
        linked.push(Linked { interface, vocabulary, reread });
    }

    /// Those that are at hand come first, and of equals the latest, since it is the likeliest to be
    /// the one that asks.
    fn in_linked<T>(&self, name: &str, find: impl Fn(&Interface) -> Option<T>) -> Option<T> {
        let linked = self.linked.read().unwrap_or_else(PoisonError::into_inner);
        let knowing = linked.iter().rev().filter(|file| file.vocabulary.covers(name));
        let (at_hand, dropped): (Vec<_>, Vec<_>) =
            knowing.partition(|file| file.interface.get().is_some());
        let ask = |file: &Linked| find(file.interface.get_or_init(&file.reread).as_ref()?);
        at_hand.into_iter().chain(dropped).find_map(ask)
    }

    pub fn has_kernel_code(&self) -> bool {
        self.units.iter().any(Interface::is_kernel_code)
    }

    pub fn unit(&self, index: usize) -> &Interface {
        &self.units[index]
    }

    /// Whether some file is not kernel code.
    pub fn has_program(&self) -> bool {
        !self.units.iter().all(Interface::is_kernel_code)
    }

    pub fn kernel_code_uses(&self, link_name: &str) -> bool {
        let uses = |unit: &Interface| unit.is_kernel_code() && unit.linked(link_name).is_some();
        !self.has_program() || self.units.iter().any(uses)
    }

    /// The first definition, or else the first declaration.
    pub fn function(&self, name: &str) -> Option<CFunction> {
        self.units
            .iter()
            .filter_map(|unit| unit.function(name))
            .min_by_key(|function| !function.is_defined)
            .or_else(|| self.in_linked(name, |unit| unit.function(name)))
    }

    pub fn function_names(&self) -> impl Iterator<Item = String> {
        self.units.iter().flat_map(Interface::function_names)
    }

    /// A declaration that gives the size wins.
    pub fn global(&self, name: &str) -> Option<CType> {
        self.units
            .iter()
            .filter_map(|unit| unit.global(name))
            .min_by_key(|ty| ty.size().is_none())
            .or_else(|| self.in_linked(name, |unit| unit.global(name)))
    }

    pub fn global_names(&self) -> impl Iterator<Item = String> {
        self.units.iter().flat_map(Interface::global_names)
    }

    pub fn enumerator(&self, name: &str) -> Option<i128> {
        self.units.iter().find_map(|unit| unit.enumerator(name))
    }

    pub fn macro_text(&self, name: &str) -> Option<String> {
        self.units.iter().find_map(|unit| unit.macro_text(name))
    }

    /// Reads a type name such as `struct mtd_info *`, in the first file in which it is complete, if
    /// there is one.
    pub fn type_named(&self, name: &str) -> Result<CType, Error> {
        if let Some(ty) = self.complete.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return Ok(ty.clone());
        }
        let read = |unit: &Interface| unit.type_named(name).ok().filter(is_complete);
        if let Some(ty) = self.units.iter().find_map(read).or_else(|| self.in_linked(name, read)) {
            let mut complete = self.complete.write().unwrap_or_else(PoisonError::into_inner);
            return Ok(complete.entry(name.into()).or_insert(ty).clone());
        }
        let best = self.units.iter().map(|unit| unit.type_named(name)).min_by_key(Result::is_err);
        let best = best.unwrap_or_else(|| Err("there is no source".into()));
        best.map_err(|why| Error::NotFound(format!("cannot read `{name}` as a type: {why}")))
    }

    pub fn intern(&self, ty: &CType) -> TypeId {
        if let Some(&id) = self.interned.read().unwrap_or_else(PoisonError::into_inner).1.get(ty) {
            return id;
        }
        let (list, ids) = &mut *self.interned.write().unwrap_or_else(PoisonError::into_inner);
        *ids.entry(ty.clone()).or_insert_with(|| {
            list.push(ty.clone());
            TypeId {
                owner: self.owner,
                number: NonZeroU32::MIN.saturating_add(list.len() as u32 - 1),
            }
        })
    }

    pub fn resolve(&self, id: TypeId) -> Result<CType, Error> {
        if id.owner != self.owner {
            return Err(Error::Mismatch("the pointer belongs to another module".into()));
        }
        Ok(self.interned.read().unwrap_or_else(PoisonError::into_inner).0
            [id.number.get() as usize - 1]
            .clone())
    }
}

fn is_complete(ty: &CType) -> bool {
    match ty.kind() {
        CKind::Pointer(pointee) => is_complete(&pointee),
        _ => ty.size().is_some(),
    }
}

/// Whether an object of the type `actual` may stand behind a pointer to `expected`.
///
/// The types may come from two files, so structs are compared by their layouts. Signs and
/// qualifiers do not count.
pub fn is_compatible(actual: &CType, expected: &CType) -> bool {
    let layout = |ty: &CType| ty.fields().into_iter().map(|field| (field.name, field.offset));
    actual == expected
        || match (actual.kind(), expected.kind()) {
            (CKind::Void, _) | (_, CKind::Void) => true,
            (_, CKind::Integer { .. }) if expected.size() == Some(1) => true,
            (CKind::Array { element, .. }, CKind::Array { element: other, .. }) => {
                is_compatible(&element, &other)
            }
            (CKind::Array { element, .. }, _) => is_compatible(&element, expected),
            (CKind::Pointer(actual), CKind::Pointer(expected)) => is_compatible(&actual, &expected),
            (CKind::Record { .. }, CKind::Record { .. }) => {
                actual.size().is_none()
                    || expected.size().is_none()
                    || layout(actual).eq(layout(expected))
            }
            (CKind::Function(actual), CKind::Function(expected)) => actual.abi == expected.abi,
            (actual_kind, expected_kind) => {
                std::mem::discriminant(&actual_kind) == std::mem::discriminant(&expected_kind)
                    && actual.size() == expected.size()
            }
        }
}

/// A function's declaration as C spells it.
pub fn prototype(name: &str, signature: &CSignature) -> String {
    let params =
        signature.params.iter().map(CType::name).chain(signature.variadic.then(|| "...".into()));
    let params =
        params.reduce(|list, next| format!("{list}, {next}")).unwrap_or_else(|| "void".into());
    format!("{} {name}({params})", signature.result.name()).replace("* ", "*")
}
