//! Checks a Rust value against a C type, and converts between it and the target's bits.

use std::any::type_name;

use kjit_frontend::{CKind, CType};
use kjit_jit::{Program, Value as Raw};
use kjit_midend::ir::{AbiType, Signature, Type};

use super::Module;
use super::value::traits::{Class, Incoming, Outgoing};
use crate::types::is_compatible;
use crate::{Error, Ptr, Result, Value};
use kjit_runtime::libc::{from_x87, to_x87};

/// The copy of a slice or a string in the module's memory. It is freed on drop, unless it is kept.
pub(super) struct Temporary<'a> {
    program: &'a Program,
    address: Option<u64>,
}

impl<'a> Temporary<'a> {
    pub fn new(program: &'a Program) -> Temporary<'a> {
        Temporary { program, address: None }
    }

    pub fn address(&self) -> Option<u64> {
        self.address
    }

    fn place(&mut self, bytes: &[u8]) -> Result<u64, kjit_jit::Fault> {
        let address = *self.address.insert(self.program.allocate(bytes.len() as u64, 1)?);
        self.program.write(address, bytes).map(|()| address)
    }
}

impl Drop for Temporary<'_> {
    fn drop(&mut self) {
        // The C may have freed it already.
        let _ = self.address.map(|address| self.program.free(address));
    }
}

impl Module {
    /// Converts a value that the C keeps: a copy that it needs lasts as long as the module.
    pub(super) fn encode_lasting(&self, value: &dyn Outgoing, ty: &CType) -> Result<Raw> {
        let mut copy = Temporary::new(&self.program);
        self.encode(value, ty, &mut copy).inspect(|_| copy.address = None)
    }

    pub(super) fn encode(
        &self,
        outgoing: &dyn Outgoing,
        ty: &CType,
        copy: &mut Temporary,
    ) -> Result<Raw> {
        let size = ty.size().unwrap_or(0);
        Ok(match (outgoing.to_value(), ty.kind()) {
            (_, CKind::Void) => Raw::VOID,
            (value @ (Value::Signed(_) | Value::Unsigned(_)), CKind::Bool) => {
                integer(&value, false, 1, ty)?
            }
            (value @ (Value::Signed(_) | Value::Unsigned(_)), CKind::Integer { signed }) => {
                integer(&value, signed, 8 * size as u32, ty)?
            }
            (Value::Float(value), CKind::Float) if size == 4 => {
                Raw::Bits((value as f32).to_bits().into())
            }
            (Value::Float(value), CKind::Float) if size == 8 => value.to_bits().into(),
            (Value::Float(value), CKind::Float) => {
                Raw::Bytes(to_x87(value).to_le_bytes()[..size as usize].into())
            }
            (Value::Signed(0) | Value::Unsigned(0), CKind::Pointer(_)) => 0.into(),
            (Value::Pointer(pointer), CKind::Pointer(pointee)) => {
                self.address_of(pointer, &pointee)?.into()
            }
            (Value::Pointer(pointer), CKind::Record { .. }) => {
                Raw::Bytes(self.read(Ptr::new(self.address_of(pointer, ty)?), size as usize)?)
            }
            (Value::Bytes(bytes), CKind::Pointer(element)) => {
                check_elements(outgoing, &element)?;
                copy.place(&bytes).map_err(|fault| self.fault(fault))?.into()
            }
            (Value::Bytes(mut bytes), CKind::Array { element, length })
                if length.is_none() || bytes.len() as u64 <= size =>
            {
                check_elements(outgoing, &element)?;
                bytes.resize(bytes.len().max(size as usize), 0);
                Raw::Bytes(bytes)
            }
            (Value::Bytes(bytes), CKind::Record { .. }) if bytes.len() as u64 == size => {
                Raw::Bytes(bytes)
            }
            (Value::Callback(callback), CKind::Pointer(pointee)) => {
                self.callback_address(&callback, &pointee)?.into()
            }
            (value, _) => {
                return Err(Error::mismatch(format!(
                    "`{}` cannot take {}",
                    ty.name(),
                    describe(&value)
                )));
            }
        })
    }

    /// Converts an argument for `...` as C promotes it, and adds its type to the signature.
    pub(super) fn encode_variadic(
        &self,
        outgoing: &dyn Outgoing,
        abi: &mut Signature,
        copy: &mut Temporary,
    ) -> Result<Raw> {
        let sized = |small: bool| match outgoing.width() {
            Some(16) => Err(Error::mismatch("`...` cannot take a 128-bit integer")),
            Some(8) => Ok(Type::I64),
            _ => Ok(if small { Type::I32 } else { Type::I64 }),
        };
        let word = self.runtime().word();
        let (ty, bits) = match outgoing.to_value() {
            Value::Signed(value) => (sized(i32::try_from(value).is_ok())?, value as u64),
            Value::Unsigned(value) => (sized(u32::try_from(value).is_ok())?, value as u64),
            Value::Float(value) => (Type::F64, value.to_bits()),
            Value::Pointer(pointer) => (word, pointer.address()),
            Value::Bytes(bytes) => (word, copy.place(&bytes).map_err(|fault| self.fault(fault))?),
            value => {
                return Err(Error::mismatch(format!("`...` cannot take {}", describe(&value))));
            }
        };
        abi.params.push(AbiType::scalar(ty));
        Ok(bits.into())
    }

    fn address_of(&self, pointer: Ptr, expected: &CType) -> Result<u64> {
        match pointer.pointee.map(|id| self.types().resolve(id)).transpose()? {
            Some(actual) if !is_compatible(&actual, expected) => {
                let message = format!(
                    "expected a pointer to `{}`, not to `{}`",
                    expected.name(),
                    actual.name()
                );
                Err(Error::mismatch(message).with_help("`Module::cast` changes a pointer's type"))
            }
            _ => Ok(pointer.address() & self.runtime().word().mask() as u64),
        }
    }

    pub(crate) fn pointer_to(&self, address: u64, pointee: &CType) -> Ptr {
        Ptr::typed(address, Some(self.types().intern(pointee)))
    }

    pub(super) fn decode<R: Incoming>(&self, raw: &Raw, ty: &CType) -> Result<R> {
        check_incoming::<R>(ty)?;
        let size = ty.size().unwrap_or(0);
        let bytes = || match raw {
            Raw::Bytes(bytes) => bytes.clone(),
            Raw::Bits(bits) => bits.to_le_bytes()[..size as usize].to_vec(),
        };
        let value = match (R::CLASS, ty.kind()) {
            (Class::Void, _) | (_, CKind::Void | CKind::Function(_)) => Value::Void,
            (Class::Text, CKind::Pointer(_)) => Value::Bytes(self.read_c_string(raw.word())?),
            (Class::Text, _) => {
                Value::Bytes(bytes().into_iter().take_while(|&byte| byte != 0).collect())
            }
            (Class::Pointer, CKind::Record { .. }) => {
                let copy = self.alloc_type(ty, size)?;
                self.write(copy, &bytes()).map(|()| Value::Pointer(copy))?
            }
            (_, CKind::Pointer(pointee)) => Value::Pointer(self.pointer_to(raw.word(), &pointee)),
            (_, CKind::Integer { signed: true }) => {
                Value::Signed(sign_extend(raw.bits(), 8 * size as u32))
            }
            (_, CKind::Integer { .. } | CKind::Bool) => Value::Unsigned(raw.bits()),
            (_, CKind::Float) if size == 4 => {
                Value::Float(f32::from_bits(raw.word() as u32).into())
            }
            (_, CKind::Float) if size == 8 => Value::Float(f64::from_bits(raw.word())),
            (_, CKind::Float) => Value::Float(from_x87(raw.bits())),
            (_, CKind::Array { .. } | CKind::Record { .. }) => Value::Bytes(bytes()),
        };
        finish(value)
    }
}

pub(super) fn finish<R: Incoming>(mut value: Value) -> Result<R> {
    R::from_value(&mut value)
        .ok_or_else(|| Error::mismatch(format!("{value} does not fit in `{}`", rust_name::<R>())))
}

/// Whether `R` can stand for the type, whatever the value turns out to be.
pub(super) fn check_incoming<R: Incoming>(ty: &CType) -> Result<()> {
    let suits = match (R::CLASS, ty.kind()) {
        (Class::Void | Class::Any, _) | (Class::Bool | Class::Integer { .. }, CKind::Bool) => true,
        (Class::Integer { bytes, .. }, CKind::Integer { .. }) => ty.size() <= Some(bytes),
        (Class::Float { bytes }, CKind::Float) => ty.size() <= Some(bytes) || bytes == 8,
        (Class::Text, CKind::Pointer(element) | CKind::Array { element, .. }) => {
            element.size() == Some(1)
        }
        (Class::Pointer, CKind::Pointer(_)) => true,
        (Class::Pointer | Class::Bytes, CKind::Array { .. } | CKind::Record { .. }) => true,
        _ => false,
    };
    if suits {
        Ok(())
    } else {
        Err(Error::mismatch(format!("`{}` cannot hold a C `{}`", rust_name::<R>(), ty.name())))
    }
}

fn rust_name<R>() -> &'static str {
    type_name::<R>().rsplit("::").next().unwrap_or_default()
}

/// Bytes suit any type; wider elements must have the size of the C's.
fn check_elements(slice: &dyn Outgoing, element: &CType) -> Result<()> {
    match (slice.width(), element.kind()) {
        (_, CKind::Function(_)) => Err(Error::mismatch("a pointer to a function cannot take data")),
        (Some(width @ 2..), CKind::Integer { .. } | CKind::Float)
            if element.size() != Some(width) =>
        {
            Err(Error::mismatch(format!(
                "`{}` is not {width} bytes wide on this target",
                element.name()
            )))
        }
        _ => Ok(()),
    }
}

/// The bits of an integer, if it fits in `width` of them.
pub(super) fn integer(value: &Value, signed: bool, width: u32, ty: &CType) -> Result<Raw> {
    let largest = u128::MAX.unbounded_shr(128 - width + u32::from(signed));
    match *value {
        Value::Unsigned(value) if value <= largest => Ok(Raw::Bits(value)),
        Value::Signed(value @ 0..) if value as u128 <= largest => Ok(Raw::Bits(value as u128)),
        Value::Signed(value @ ..0) if signed && !value as u128 <= largest => {
            Ok(Raw::Bits(value as u128))
        }
        _ => Err(Error::mismatch(format!(
            "{value} does not fit in the {width} bits of `{}`",
            ty.name()
        ))),
    }
}

pub(crate) fn sign_extend(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

fn describe(value: &Value) -> String {
    match value {
        Value::Void => "`()`".into(),
        Value::Signed(_) | Value::Unsigned(_) => format!("the integer {value}"),
        Value::Float(_) => format!("the floating value {value}"),
        Value::Pointer(_) => "a pointer".into(),
        Value::Bytes(bytes) => format!("a slice or string of {} bytes", bytes.len()),
        Value::Callback(_) => "a closure".into(),
    }
}
