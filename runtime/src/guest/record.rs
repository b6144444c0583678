//! A kernel struct in guest memory, whose members are found by name, so that its layout may change.

use kjit_frontend::{CField, CKind, CType};
use kjit_midend::ir::Type;

use super::memory::Guest;
use super::scalar::{Pointer, Scalar};
use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Record<'a> {
    pub guest: Guest<'a>,
    pub ty: CType,
    pub at: Pointer,
}

impl<'a> Guest<'a> {
    pub fn record(&self, type_name: &str, at: Pointer) -> Result<Record<'a>> {
        Ok(Record { guest: *self, ty: self.types.type_named(type_name)?, at })
    }

    /// A zeroed one, which is no kernel allocation.
    pub fn new_record(&self, type_name: &str) -> Result<Record<'a>> {
        let record = self.record(type_name, Pointer::NULL)?;
        Ok(Record { at: self.allocate(record.size(), 64)?, ..record })
    }
}

impl<'a> Record<'a> {
    pub fn size(&self) -> usize {
        self.ty.size().unwrap_or(0) as usize
    }

    pub fn has(&self, name: &str) -> bool {
        self.ty.field(name).is_some()
    }

    pub fn member(&self, name: &str) -> Result<Record<'a>> {
        let missing = || Error::NotFound(format!("`{}` has no member `{name}`", self.ty.name()));
        let CField { ty, offset, .. } = self.ty.field(name).ok_or_else(missing)?;
        Ok(Record { guest: self.guest, ty, at: self.at + offset as usize })
    }

    /// What a member points at.
    pub fn follow(&self, name: &str) -> Result<Record<'a>> {
        match self.member(name)?.ty.kind() {
            CKind::Pointer(ty) => Ok(Record { guest: self.guest, ty, at: self.pointer(name)? }),
            _ => Err(self.is_not("a pointer", name).into()),
        }
    }

    /// The next element of the array that this is in.
    pub fn successor(&self) -> Record<'a> {
        Record { at: self.at + self.size(), ..self.clone() }
    }

    fn is_not(&self, wanted: &str, name: &str) -> Error {
        Error::Mismatch(format!("`{name}` is not {wanted} in `{}`", self.ty.name()))
    }

    fn scalar(&self, name: &str) -> Result<(u64, Type)> {
        let member = self.member(name)?;
        let ty = Type::int(8 * member.size() as u32).filter(|ty| ty.bytes() <= 8);
        Ok((member.at.0, ty.ok_or_else(|| self.is_not("a scalar", name))?))
    }

    /// Zero-extended from whatever width the member has.
    pub fn get(&self, name: &str) -> Result<u64> {
        let (address, ty) = self.scalar(name)?;
        Ok(self.guest.program.read_scalar(address, ty)? as u64)
    }

    pub fn pointer(&self, name: &str) -> Result<Pointer> {
        self.get(name).map(Pointer)
    }

    pub fn set(&self, name: &str, value: impl Scalar) -> Result<()> {
        let (address, ty) = self.scalar(name)?;
        self.guest.program.write_scalar(address, ty, value.bits().into())
    }

    /// Of a `list_head`.
    pub fn make_empty_list(&self) -> Result<()> {
        self.set("next", self.at).and(self.set("prev", self.at))
    }

    /// A member that is a `char` array or points at a string. Null is empty.
    pub fn text(&self, name: &str) -> Result<String> {
        let member = self.member(name)?;
        let (at, limit) = match member.ty.kind() {
            CKind::Array { length, .. } => (member.at, length.unwrap_or(u64::MAX) as usize),
            _ => (self.pointer(name)?, usize::MAX),
        };
        let bytes = if at.is_null() { Vec::new() } else { self.guest.string(at, limit)? };
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Calls a member that points at a function. If it is null, the result is zero.
    pub fn call(&self, name: &str, arguments: &[Pointer]) -> Result<u64> {
        let function = self.follow(name)?;
        match function.ty.kind() {
            CKind::Function(signature) if !function.at.is_null() => {
                let words: Vec<u64> = arguments.iter().map(|argument| argument.0).collect();
                let entry = self.guest.program.entry(function.at.0, &signature.abi);
                Ok(entry.call_words(&words)? & signature.abi.result_type().mask() as u64)
            }
            _ => Ok(0),
        }
    }
}
