//! A kernel struct in guest memory, whose members are found by name, so that its layout may change.

use kjit_frontend::{CField, CKind, CType};
use kjit_jit::{Fault, Program};
use kjit_midend::ir::Type;

use crate::runtime::{Args, Outcome};
use crate::{Error, ErrorKind};

#[derive(Clone)]
pub struct Record<'a> {
    program: &'a Program,
    pub ty: CType,
    pub address: u64,
}

impl<'a> Args<'a> {
    pub fn record(&self, type_name: &str, address: u64) -> Result<Record<'a>, Fault> {
        Ok(Record::new(self.program(), self.runtime.types.type_named(type_name)?, address))
    }
}

impl<'a> Record<'a> {
    pub fn new(program: &'a Program, ty: CType, address: u64) -> Record<'a> {
        Record { program, ty, address }
    }

    pub fn has(&self, name: &str) -> bool {
        self.ty.field(name).is_some()
    }

    pub fn member(&self, name: &str) -> Result<Record<'a>, Fault> {
        let missing = || {
            Error::new(ErrorKind::NotFound, format!("`{}` has no member `{name}`", self.ty.name()))
        };
        let CField { ty, offset, .. } = self.ty.field(name).ok_or_else(missing)?;
        Ok(Record::new(self.program, ty, self.address.wrapping_add(offset)))
    }

    /// What a member points at.
    pub fn follow(&self, name: &str) -> Result<Record<'a>, Fault> {
        match self.member(name)?.ty.kind() {
            CKind::Pointer(pointee) => Ok(Record::new(self.program, pointee, self.get(name)?)),
            _ => Err(Error::mismatch(format!("`{name}` is not a pointer in `{}`", self.ty.name()))
                .into()),
        }
    }

    /// The next element of the array that this is in.
    pub fn successor(&self) -> Record<'a> {
        Record { address: self.address + self.ty.size().unwrap_or(0), ..self.clone() }
    }

    fn scalar(&self, name: &str) -> Result<(u64, Type), Fault> {
        let member = self.member(name)?;
        let ty = member
            .ty
            .size()
            .filter(|&bytes| bytes <= 8)
            .and_then(|bytes| Type::int(8 * bytes as u32));
        Ok((
            member.address,
            ty.ok_or_else(|| {
                Error::mismatch(format!("`{name}` is not a scalar in `{}`", self.ty.name()))
            })?,
        ))
    }

    pub fn get(&self, name: &str) -> Outcome {
        let (address, ty) = self.scalar(name)?;
        Ok(self.program.read_scalar(address, ty)? as u64)
    }

    pub fn set(&self, name: &str, value: u64) -> Result<(), Fault> {
        let (address, ty) = self.scalar(name)?;
        self.program.write_scalar(address, ty, value.into())
    }

    /// A member that is a `char` array or points at a string. Null is empty.
    pub fn text(&self, name: &str) -> Result<String, Fault> {
        let member = self.member(name)?;
        let (address, limit) = match member.ty.kind() {
            CKind::Array { length, .. } => (member.address, length.unwrap_or(u64::MAX)),
            _ => (self.get(name)?, u64::MAX),
        };
        let bytes = if address == 0 {
            Vec::new()
        } else {
            self.program.read_c_string(address, limit as usize)?
        };
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Calls a member that points at a function. If it is null, the result is zero.
    pub fn call(&self, name: &str, arguments: &[u64]) -> Outcome {
        let function = self.follow(name)?;
        match function.ty.kind() {
            CKind::Function(signature) if function.address != 0 => {
                let result =
                    self.program.entry(function.address, &signature.abi).call_words(arguments)?;
                Ok(result & signature.abi.result_type().mask() as u64)
            }
            _ => Ok(0),
        }
    }
}
