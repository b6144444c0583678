//! The values that cross between Rust and C.

mod callback;
pub(crate) mod traits;

use std::fmt;
use std::hash::{Hash, Hasher};

use crate::types::TypeId;
pub use callback::{Call, Callback};
pub use traits::{Arguments, FromC, HostResult, IntoC, Scalar, ScalarArguments};

/// An address in a module's memory. It remembers the C type that it points at, when that is known,
/// so that [`Module::get`](crate::Module::get) can find a field and a call can refuse the wrong
/// struct.
///
/// Two pointers are equal if their addresses are.
#[derive(Clone, Copy)]
pub struct Ptr {
    address: u64,
    pub(crate) pointee: Option<TypeId>,
}

impl Ptr {
    /// The null pointer.
    pub const NULL: Ptr = Ptr::new(0);

    /// A pointer with no type, like a `void *`. A 32-bit target takes the low half of the address,
    /// so `Ptr::new(-12i64 as u64)` is `ERR_PTR(-ENOMEM)` everywhere.
    pub const fn new(address: u64) -> Ptr {
        Ptr { address, pointee: None }
    }

    /// The address, as the C sees it.
    pub const fn address(self) -> u64 {
        self.address
    }

    /// Whether the address is zero.
    pub const fn is_null(self) -> bool {
        self.address == 0
    }

    /// The same type of pointer, a number of bytes further on.
    #[must_use]
    pub const fn byte_offset(self, bytes: i64) -> Ptr {
        Ptr { address: self.address.wrapping_add_signed(bytes), ..self }
    }

    pub(crate) fn typed(address: u64, pointee: Option<TypeId>) -> Ptr {
        Ptr { address, pointee }
    }
}

impl PartialEq for Ptr {
    fn eq(&self, other: &Ptr) -> bool {
        self.address == other.address
    }
}

impl Eq for Ptr {}

impl Hash for Ptr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address.hash(state);
    }
}

impl fmt::Debug for Ptr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ptr({:#x})", self.address)
    }
}

/// A value of any C type, for a program that learns the types only as it runs. Others use plain
/// Rust types.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Value {
    /// The result of a `void` function.
    Void,
    /// A signed integer.
    Signed(i128),
    /// An unsigned integer or a `_Bool`.
    Unsigned(u128),
    /// A `float` or a `double`.
    Float(f64),
    /// A pointer.
    Pointer(Ptr),
    /// The contents of a struct or an array. Given for a pointer, they are copied into the module's
    /// memory.
    Bytes(Vec<u8>),
    /// A closure, given for a pointer to a function.
    Callback(Callback),
}

/// A number in decimal, a pointer in hexadecimal, and nothing for `void`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Void => Ok(()),
            Value::Signed(value) => value.fmt(f),
            Value::Unsigned(value) => value.fmt(f),
            Value::Float(value) => value.fmt(f),
            Value::Pointer(pointer) => write!(f, "{:#x}", pointer.address),
            Value::Bytes(bytes) => write!(f, "{bytes:02x?}"),
            Value::Callback(_) => f.write_str("a closure"),
        }
    }
}
