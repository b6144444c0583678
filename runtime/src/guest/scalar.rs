//! The Rust types that stand for C's scalars. `usize` is the target's `unsigned long` or `size_t`,
//! and `isize` its `long`; every other number has the same width in both languages.

use std::ops::{Add, Sub};

use kjit_midend::ir::Type;

/// What a C declaration is checked against. Signs do not count, since they change no bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Fixed(Type),
    Word,
    Pointer,
    /// Any type that is passed in a word, as a `va_list` is on every target.
    Opaque,
    /// A last parameter of any width.
    Ignored,
    /// `...`
    Rest,
}

impl Kind {
    pub fn ty(self, word: Type) -> Type {
        if let Kind::Fixed(ty) = self { ty } else { word }
    }
}

pub trait Scalar: Copy {
    const KIND: Kind;
    /// `bits` are zero-extended.
    fn from_bits(bits: u64, word: Type) -> Self;
    /// Those beyond the C type's are ignored.
    fn bits(self) -> u64;
}

macro_rules! scalars {
    ($($ty:ty: $kind:expr, $from:expr, $to:expr;)*) => {$(
        impl Scalar for $ty {
            const KIND: Kind = $kind;
            fn from_bits(bits: u64, word: Type) -> $ty {
                ($from as fn(u64, Type) -> $ty)(bits, word)
            }
            fn bits(self) -> u64 { ($to as fn($ty) -> u64)(self) }
        }
    )*};
}

scalars! {
    (): Kind::Fixed(Type::Void), |_, _| (), |()| 0;
    bool: Kind::Fixed(Type::I8), |bits, _| bits != 0, u64::from;
    u8: Kind::Fixed(Type::I8), |bits, _| bits as u8, u64::from;
    u16: Kind::Fixed(Type::I16), |bits, _| bits as u16, u64::from;
    u32: Kind::Fixed(Type::I32), |bits, _| bits as u32, u64::from;
    i32: Kind::Fixed(Type::I32), |bits, _| bits as i32, |value| value as u64;
    u64: Kind::Fixed(Type::I64), |bits, _| bits, |value| value;
    i64: Kind::Fixed(Type::I64), |bits, _| bits as i64, |value| value as u64;
    usize: Kind::Word, |bits, _| bits as usize, |value| value as u64;
    isize: Kind::Word, |bits, word| word.signed(bits.into()) as isize, |value| value as u64;
    f32: Kind::Fixed(Type::F32), |bits, _| f32::from_bits(bits as u32), |x| x.to_bits().into();
    f64: Kind::Fixed(Type::F64), |bits, _| f64::from_bits(bits), f64::to_bits;
    Pointer: Kind::Pointer, |bits, _| Pointer(bits), |pointer| pointer.0;
}

/// An address in the guest, of an object or a function. Arithmetic on it counts bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pointer(pub u64);

impl Pointer {
    pub const NULL: Pointer = Pointer(0);

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The result of a search that began here: null if it found nothing.
    pub fn found(self, offset: Option<usize>) -> Pointer {
        offset.map_or(Pointer::NULL, |offset| self + offset)
    }
}

impl Add<usize> for Pointer {
    type Output = Pointer;

    fn add(self, bytes: usize) -> Pointer {
        Pointer(self.0.wrapping_add(bytes as u64))
    }
}

impl Sub for Pointer {
    type Output = usize;

    fn sub(self, start: Pointer) -> usize {
        self.0.wrapping_sub(start.0) as usize
    }
}
