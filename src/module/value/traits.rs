//! Which Rust types can go to C and come back. The traits are sealed: their methods are in traits
//! that no user can name.

use std::ffi::{CStr, CString, c_void};

use crate::{Error, Ptr, Result, Value};

/// A Rust value that C can take: as an argument, a field's new value or a host function's result.
///
/// | Rust | C |
/// |---|---|
/// | an integer, `bool` | any integer type that can hold the value; `0` is also a null pointer |
/// | `f32`, `f64` | `float`, `double` |
/// | [`Ptr`] | a pointer to a compatible type; a struct passed by value |
/// | `&[T]`, `&[T; N]`, `Vec<T>` of numbers | a pointer to a copy; an array; a struct's bytes |
/// | `&mut [T]`, `&mut [T; N]`, `&mut T` | the same, and after a call the copy is read back |
/// | `&str`, `String`, `&CStr` | a pointer to a copy with its zero; a `char` array |
/// | [`Callback`](crate::Callback) | a pointer to a function |
pub trait IntoC: Outgoing {}
impl<T: Outgoing> IntoC for T {}

/// A Rust type that can hold a C value: a result, a field or a host function's argument.
///
/// | Rust | C |
/// |---|---|
/// | an integer | an integer type that is no wider, if the value fits: `i64` holds a `long` on every target |
/// | `bool` | `_Bool` |
/// | `f32`, `f64` | a floating type that is no wider |
/// | [`Ptr`] | a pointer; an array or a struct, by its address |
/// | `String` | a `char` pointer or array, up to its zero |
/// | `Vec<u8>` | the bytes of an array or a struct |
/// | `()`, [`Value`] | anything |
pub trait FromC: Incoming {}
impl<T: Incoming> FromC for T {}

/// The arguments of a call: a tuple of [`IntoC`] values, or a `Vec<Value>`.
pub trait Arguments: OutgoingList {}
impl<T: OutgoingList> Arguments for T {}

/// What a host function returns: an [`IntoC`] value, or a [`Result`] of one.
pub trait HostResult: Returned {}
impl<T: Returned> HostResult for T {}

/// A type in the signature of a [`Function`](crate::Function): a number of at most 64 bits, `bool`,
/// [`Ptr`] or `()`.
pub trait Scalar: Word {}
impl<T: Word> Scalar for T {}

/// A tuple of [`Scalar`]s.
pub trait ScalarArguments: Words {}
impl<T: Words> ScalarArguments for T {}

/// What a Rust type can stand for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Void,
    Bool,
    Integer { signed: bool, bytes: u64 },
    Float { bytes: u64 },
    Pointer,
    Text,
    Bytes,
    Any,
}

pub trait Outgoing {
    fn to_value(&self) -> Value;

    /// The size of a number, or of a slice's elements.
    fn width(&self) -> Option<u64> {
        None
    }

    /// Receives what the C left in the copy, which `read` fetches.
    fn read_back(&mut self, _read: &dyn Fn(&mut [u8]) -> Result<()>) -> Result<()> {
        Ok(())
    }
}

pub trait Incoming: Sized {
    const CLASS: Class;

    /// `None` if the value is out of range.
    fn from_value(value: &mut Value) -> Option<Self>;
}

pub trait OutgoingList {
    fn each(&mut self) -> Vec<&mut dyn Outgoing>;
}

pub trait Returned {
    fn into_value(self) -> Result<Value>;
}

pub trait Word: Incoming + Copy {
    /// What an `extern "C"` function has in its place.
    type Bare;

    fn to_word(self) -> u64;
    fn from_word(word: u64, like: Ptr) -> Self;
}

pub trait Words {
    const CLASSES: &[Class];
    type Array: AsRef<[u64]>;
    type Bare<R: Word>: kjit_jit::BarePointer;

    fn to_words(self) -> Self::Array;
}

/// An element of a slice.
pub trait Number: Copy {
    fn append_to(self, bytes: &mut Vec<u8>);
    fn read(bytes: &[u8]) -> Self;
}

macro_rules! numbers {
    ($($ty:ty: $variant:ident),*) => {$(
        impl Outgoing for $ty {
            fn to_value(&self) -> Value {
                Value::$variant(*self as _)
            }

            fn width(&self) -> Option<u64> {
                Some(size_of::<$ty>() as u64)
            }
        }

        impl Outgoing for &mut $ty {
            fn to_value(&self) -> Value {
                Value::Bytes(self.to_le_bytes().into())
            }

            fn width(&self) -> Option<u64> {
                (**self).width()
            }

            fn read_back(&mut self, read: &dyn Fn(&mut [u8]) -> Result<()>) -> Result<()> {
                read_elements(std::slice::from_mut(&mut **self), read)
            }
        }

        impl Number for $ty {
            fn append_to(self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_le_bytes());
            }

            fn read(bytes: &[u8]) -> $ty {
                <$ty>::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }
        }
    )*};
}

numbers!(i8: Signed, i16: Signed, i32: Signed, i64: Signed, i128: Signed, isize: Signed, f32: Float, f64: Float);
numbers!(u8: Unsigned, u16: Unsigned, u32: Unsigned, u64: Unsigned, u128: Unsigned, usize: Unsigned);

macro_rules! integers {
    ($($ty:ty),*; $($wide:ty),*) => {
        $(integers!(@incoming $wide);)*
        $(
            integers!(@incoming $ty);

            impl Word for $ty {
                type Bare = $ty;

                #[inline]
                fn to_word(self) -> u64 {
                    self as u64
                }

                #[inline]
                fn from_word(word: u64, _: Ptr) -> $ty {
                    word as $ty
                }
            }
        )*
    };
    (@incoming $ty:ty) => {
        impl Incoming for $ty {
            const CLASS: Class = Class::Integer { signed: <$ty>::MIN != 0, bytes: size_of::<$ty>() as u64 };

            fn from_value(value: &mut Value) -> Option<$ty> {
                match *value {
                    Value::Signed(value) => value.try_into().ok(),
                    Value::Unsigned(value) => value.try_into().ok(),
                    _ => None,
                }
            }
        }
    };
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize; i128, u128);

/// Each row: the type, its class, and how it comes from a value.
macro_rules! incoming {
    ($($ty:ty: $class:expr, $pattern:pat => $result:expr;)*) => {$(
        impl Incoming for $ty {
            const CLASS: Class = $class;

            #[allow(irrefutable_let_patterns)]
            fn from_value(value: &mut Value) -> Option<$ty> {
                if let $pattern = value { Some($result) } else { None }
            }
        }
    )*};
}

incoming! {
    (): Class::Void, _ => ();
    bool: Class::Bool, Value::Unsigned(value) => *value != 0;
    f32: Class::Float { bytes: 4 }, Value::Float(value) => *value as f32;
    f64: Class::Float { bytes: 8 }, Value::Float(value) => *value;
    Ptr: Class::Pointer, Value::Pointer(pointer) => *pointer;
    String: Class::Text, Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned();
    Vec<u8>: Class::Bytes, Value::Bytes(bytes) => std::mem::take(bytes);
    Value: Class::Any, value => std::mem::replace(value, Value::Void);
}

/// Each row: the type, its bare form, and the conversions to and from a register's bits.
macro_rules! words {
    ($($ty:ty: $bare:ty, $to:expr, $from:expr;)*) => {$(
        impl Word for $ty {
            type Bare = $bare;

            #[inline]
            fn to_word(self) -> u64 {
                $to(self)
            }

            #[inline]
            fn from_word(word: u64, like: Ptr) -> $ty {
                $from(word, like)
            }
        }
    )*};
}

words! {
    (): (), |()| 0, |_, _| ();
    bool: bool, u64::from, |word, _| word as u8 != 0;
    f32: f32, |value: f32| value.to_bits().into(), |word, _| f32::from_bits(word as u32);
    f64: f64, f64::to_bits, |word, _| f64::from_bits(word);
    Ptr: *mut c_void, Ptr::address, |word, like: Ptr| Ptr::typed(word, like.pointee);
}

macro_rules! outgoing {
    ($($ty:ty, $value:pat => $result:expr;)*) => {$(
        impl Outgoing for $ty {
            fn to_value(&self) -> Value {
                let $value = self;
                $result
            }
        }
    )*};
}
pub(super) use outgoing;

outgoing! {
    (), _ => Value::Void;
    bool, value => Value::Unsigned((*value).into());
    Ptr, pointer => Value::Pointer(*pointer);
    Value, value => value.clone();
    &str, text => Value::Bytes([text.as_bytes(), &[0]].concat());
    String, text => text.as_str().to_value();
    &String, text => text.as_str().to_value();
    &CStr, text => Value::Bytes(text.to_bytes_with_nul().into());
    CString, text => text.as_c_str().to_value();
}

macro_rules! slices {
    ($([$($length:tt)*] $ty:ty $(, $read_back:ident)?;)*) => {$(
        impl<T: Number, $($length)*> Outgoing for $ty {
            fn to_value(&self) -> Value {
                let mut bytes = Vec::with_capacity(size_of_val(&self[..]));
                self.iter().for_each(|element| element.append_to(&mut bytes));
                Value::Bytes(bytes)
            }

            fn width(&self) -> Option<u64> {
                Some(size_of::<T>() as u64)
            }

            $(fn $read_back(&mut self, read: &dyn Fn(&mut [u8]) -> Result<()>) -> Result<()> {
                read_elements(&mut self[..], read)
            })?
        }
    )*};
}

slices! {
    [] &[T];
    [] Vec<T>;
    [] &Vec<T>;
    [const N: usize] [T; N];
    [const N: usize] &[T; N];
    [] &mut [T], read_back;
    [] &mut Vec<T>, read_back;
    [const N: usize] &mut [T; N], read_back;
}

fn read_elements<T: Number>(
    elements: &mut [T],
    read: &dyn Fn(&mut [u8]) -> Result<()>,
) -> Result<()> {
    let mut bytes = vec![0; size_of_val(elements)];
    read(&mut bytes)?;
    for (element, bytes) in elements.iter_mut().zip(bytes.chunks(size_of::<T>())) {
        *element = T::read(bytes);
    }
    Ok(())
}

impl<T: Outgoing> Returned for T {
    fn into_value(self) -> Result<Value> {
        Ok(self.to_value())
    }
}

impl<T: Outgoing> Returned for Result<T, Error> {
    fn into_value(self) -> Result<Value> {
        self.map(|value| value.to_value())
    }
}

impl OutgoingList for Vec<Value> {
    fn each(&mut self) -> Vec<&mut dyn Outgoing> {
        self.iter_mut().map(|value| value as &mut dyn Outgoing).collect()
    }
}

macro_rules! tuples {
    ($($ty:ident $name:ident)*) => {
        impl<$($ty: Outgoing),*> OutgoingList for ($($ty,)*) {
            fn each(&mut self) -> Vec<&mut dyn Outgoing> {
                let ($($name,)*) = self;
                vec![$($name),*]
            }
        }

        impl<$($ty: Word),*> Words for ($($ty,)*) {
            const CLASSES: &[Class] = &[$($ty::CLASS),*];
            type Array = [u64; <[&str]>::len(&[$(stringify!($name)),*])];
            type Bare<R: Word> = unsafe extern "C" fn($($ty::Bare),*) -> R::Bare;

            #[inline]
            fn to_words(self) -> Self::Array {
                let ($($name,)*) = self;
                [$($name.to_word()),*]
            }
        }

        tuples!(@shorter $($ty $name)*);
    };
    (@shorter $($first:ident $dropped:ident $($rest:ident)*)?) => {
        $(tuples!($($rest)*);)?
    };
}

tuples!(A a B b C c D d E e F f G g H h I i J j K k L l);
