//! What a compiled file says about its functions, objects and types, for a host that calls it or
//! lays out its data.
//!
//! A declaration that pruning left out is parsed when it is first asked for.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kjit_midend::ir::Signature;

use crate::sema::tree::GlobalId;
use crate::sema::types::{Field, Kind, Length, Type};
use crate::sema::{Binding, Sema};
use crate::syntax::Vocabulary;

/// The declarations of one translation unit. Clones share them.
#[derive(Clone)]
pub struct Interface(Arc<Mutex<Sema>>);

#[derive(Clone, Debug)]
pub struct CFunction {
    /// The name of its symbol, which an `asm` label can change.
    pub link_name: String,
    pub signature: CSignature,
    pub is_defined: bool,
}

#[derive(Clone, Debug)]
pub struct CSignature {
    pub params: Vec<CType>,
    pub result: CType,
    pub variadic: bool,
    pub abi: Arc<Signature>,
}

/// A type, laid out for the unit's target. Two are equal if they come from one unit and are spelled
/// alike.
#[derive(Clone)]
pub struct CType {
    interface: Interface,
    ty: Type,
}

#[derive(Clone, Debug)]
pub enum CKind {
    Void,
    Bool,
    /// Also an enum.
    Integer {
        signed: bool,
    },
    /// With a size above 8, this is x86's 80-bit format, and calls pass it as an aggregate.
    Float,
    Pointer(CType),
    /// Also a complex number or a vector.
    Array {
        element: CType,
        length: Option<u64>,
    },
    Record {
        is_union: bool,
    },
    Function(CSignature),
}

#[derive(Clone, Debug)]
pub struct CField {
    pub name: String,
    pub ty: CType,
    pub offset: u64,
    pub bits: Option<BitRange>,
}

/// The bits of a bit-field, counted from the lowest of the byte at its offset. `shift` is below 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRange {
    pub shift: u32,
    pub width: u32,
}

impl Interface {
    pub(crate) fn new(sema: Sema) -> Interface {
        Interface(Arc::new(Mutex::new(sema)))
    }

    fn sema(&self) -> MutexGuard<'_, Sema> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wrap(&self, ty: Type) -> CType {
        CType { interface: self.clone(), ty }
    }

    /// A function that the file defines or declares, `static` or not.
    pub fn function(&self, name: &str) -> Option<CFunction> {
        let sema = &mut *self.sema();
        let id = find_global(sema, name)?;
        let global = &sema.tree.globals[id];
        let signature = self.signature(sema, global.ty)?;
        Some(CFunction {
            link_name: sema.link_name(id).to_string(),
            signature,
            is_defined: global.is_defined(),
        })
    }

    /// The type of a variable at file scope.
    pub fn global(&self, name: &str) -> Option<CType> {
        let sema = &mut *self.sema();
        let id = find_global(sema, name)?;
        Some(sema.tree.globals[id].ty)
            .filter(|&ty| !sema.types.is_function(ty))
            .map(|ty| self.wrap(ty))
    }

    pub fn enumerator(&self, name: &str) -> Option<i128> {
        let sema = &mut *self.sema();
        let Binding::Enumerator(constant) = find(sema, name)? else { return None };
        Some(sema.types.number(sema.ty(constant), sema.tree.constant(constant)?))
    }

    /// The type of the external function or object that the linker knows by this name, if the code
    /// that was read declares it: at file scope, in a block, or by a call.
    pub fn linked(&self, link_name: &str) -> Option<CType> {
        let sema = self.sema();
        let mut external = sema.tree.globals.iter().filter(|(_, global)| !global.is_internal);
        let (_, global) = external.find(|&(id, _)| &*sema.link_name(id) == link_name)?;
        Some(self.wrap(global.ty))
    }

    pub fn vocabulary(&self) -> Vocabulary {
        let sema = self.sema();
        sema.unit.vocabulary(sema.tree.globals.values().filter_map(|global| global.name))
    }

    /// Whether the file is kernel code, which must not bind to the C library.
    pub fn is_kernel_code(&self) -> bool {
        let environment = self.sema().options.environment;
        environment == crate::Environment::Kernel || self.macro_text("__KERNEL__").is_some()
    }

    /// What an object-like macro is defined as at the end of the unit.
    pub fn macro_text(&self, name: &str) -> Option<String> {
        self.sema().unit.macro_text(name)
    }

    /// The type that a C type name such as `struct mtd_info *` stands for, or why there is none.
    pub fn type_named(&self, text: &str) -> Result<CType, String> {
        let sema = &mut *self.sema();
        let resolved = sema.unit.type_name(text).and_then(|(declarations, name)| {
            sema.take(&declarations)?;
            sema.resolve_type_name(&name)
        });
        let cause = std::mem::take(&mut sema.errors).into_iter().next();
        resolved.map(|ty| self.wrap(ty)).map_err(|error| cause.unwrap_or(*error).message)
    }

    /// The functions that have been parsed, in the order of their first declarations.
    pub fn function_names(&self) -> Vec<String> {
        self.names(true)
    }

    /// Likewise the variables at file scope.
    pub fn global_names(&self) -> Vec<String> {
        self.names(false)
    }

    fn names(&self, functions: bool) -> Vec<String> {
        let sema = self.sema();
        let wanted = sema
            .tree
            .globals
            .iter()
            .filter(|(_, global)| sema.types.is_function(global.ty) == functions);
        let names = wanted.filter_map(|(id, global)| {
            global.name.filter(|&name| sema.lookup_global(name) == Some(id))
        });
        names.map(|name| sema.text(name).to_owned()).collect()
    }

    fn signature(&self, sema: &Sema, ty: Type) -> Option<CSignature> {
        let function = sema.types.function(ty)?;
        Some(CSignature {
            params: function.params.iter().map(|&param| self.wrap(param)).collect(),
            result: self.wrap(function.result),
            variadic: function.variadic,
            abi: Arc::new(sema.types.signature(function)),
        })
    }
}

/// Takes the pruned declarations that a name needs. One that is in error just leaves the name
/// unknown.
fn load(sema: &mut Sema, name: &str) -> Option<()> {
    let declarations = sema.unit.declarations_of(name).ok()?;
    let taken = sema.take(&declarations).ok();
    sema.errors.clear();
    taken
}

fn find(sema: &mut Sema, text: &str) -> Option<Binding> {
    let name = sema.unit.names().intern(text);
    sema.lookup(name).or_else(|| load(sema, text).and_then(|()| sema.lookup(name)))
}

fn find_global(sema: &mut Sema, name: &str) -> Option<GlobalId> {
    if let Binding::Global(id) = find(sema, name)? { Some(id) } else { None }
}

impl CType {
    /// The unit, with this type's definition loaded if pruning had left it incomplete.
    fn completed(&self) -> MutexGuard<'_, Sema> {
        let mut sema = self.interface.sema();
        if sema.types.record(self.ty).is_some() && !sema.types.is_complete(self.ty) {
            let plain = sema.types.kind(self.ty);
            let plain = sema.typed.types.intern(plain);
            if let Ok((declarations, _)) = sema.unit.type_name(&sema.spell(plain)) {
                // On an error the type stays incomplete, which the caller reports.
                sema.take(&declarations).ok();
            }
        }
        sema
    }

    /// As C spells it, with typedef names.
    pub fn name(&self) -> String {
        self.interface.sema().spell(self.ty)
    }

    /// `None` for `void`, a function and an incomplete type.
    pub fn size(&self) -> Option<u64> {
        self.completed().types.size(self.ty)
    }

    pub fn align(&self) -> u32 {
        self.completed().types.align(self.ty)
    }

    pub fn is_const(&self) -> bool {
        self.ty.is_const()
    }

    pub fn kind(&self) -> CKind {
        let (sema, interface) = (self.interface.sema(), &self.interface);
        let types = &sema.types;
        match types.kind(self.ty) {
            Kind::Void => CKind::Void,
            Kind::Int(_) if types.is_bool(self.ty) => CKind::Bool,
            Kind::Int(_) | Kind::Enum(_) => CKind::Integer { signed: types.is_signed(self.ty) },
            Kind::Float(_) => CKind::Float,
            Kind::Pointer(pointee) => CKind::Pointer(interface.wrap(pointee)),
            Kind::Array(element, length) => CKind::Array {
                element: interface.wrap(element.qualified(self.ty.qualifiers())),
                length: if let Length::Fixed(count) = length { Some(count) } else { None },
            },
            Kind::Complex(lane) | Kind::Vector(lane, _) => CKind::Array {
                element: interface.wrap(lane),
                length: types.lanes(self.ty).map(|(_, count)| count.into()),
            },
            Kind::Record(id) => CKind::Record { is_union: types.records[id].is_union },
            Kind::Function(_) => {
                interface.signature(&sema, self.ty).map_or(CKind::Void, CKind::Function)
            }
        }
    }

    /// The members of a struct or union, with those of its anonymous members in their places.
    pub fn fields(&self) -> Vec<CField> {
        let sema = self.completed();
        let mut fields = Vec::new();
        for &field in sema.types.record(self.ty).map_or(&[][..], |id| sema.types.fields(id)) {
            sema.types
                .visit_members(field, &mut |member| fields.extend(self.describe(&sema, member)));
        }
        fields
    }

    pub fn field(&self, name: &str) -> Option<CField> {
        let sema = self.completed();
        self.describe(&sema, sema.types.member(self.ty, sema.unit.names().intern(name))?)
    }

    fn describe(&self, sema: &Sema, field: Field) -> Option<CField> {
        Some(CField {
            name: sema.text(field.name?).to_owned(),
            ty: self.interface.wrap(field.ty),
            offset: field.offset
                + field
                    .bits
                    .map_or(0, |bits| bits.byte((bits.shift / 8).into(), sema.types.target).into()),
            bits: field.bits.map(|bits| BitRange {
                shift: u32::from(bits.shift % 8),
                width: bits.width.into(),
            }),
        })
    }
}

impl PartialEq for CType {
    fn eq(&self, other: &CType) -> bool {
        self.ty == other.ty && Arc::ptr_eq(&self.interface.0, &other.interface.0)
    }
}

impl Eq for CType {}

impl Hash for CType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ty.hash(state);
    }
}

impl std::fmt::Debug for CType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name())
    }
}
