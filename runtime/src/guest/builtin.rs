//! A runtime function: its signature in Rust's types, and how that is checked against C's.

use std::ops::Deref;

use kjit_frontend::{CKind, CSignature, CType};
use kjit_jit::VaList;
use kjit_midend::ir::{AbiType, Signature, Type};

use super::memory::Guest;
use super::scalar::{Kind, Pointer, Scalar};
use crate::error::Result;

/// Makes a constant table of [`Builtin`]s, so that a program pays only for those that it uses.
///
///     builtins![c;
///         fn strdup(text: Text) -> Pointer { duplicate(c, &text)? }
///         fn getc | fgetc(stream: Pointer) -> i32 { ... }
///     ]
///
/// `c` names the [`Call`]. A `?` ends the whole call into C. Names that share a row share their
/// behaviour. A name has a row for each prototype that some kernel gives it.
macro_rules! builtins {
    ($c:ident; $(fn $($name:ident)|+ ($($param:ident: $ty:ty),*) $(-> $ret:ty)? $body:block)*) => {
        &[$(#[allow(unused_parens, reason = "no type between them is `void`")]
        $crate::guest::Builtin {
            names: &[$($crate::guest::plain(stringify!($name))),+],
            written: stringify!(($($param: $ty),*) $(-> $ret)?),
            params: &[$(<$ty as $crate::guest::Argument>::KIND),*],
            result: <($($ret)?) as $crate::guest::Scalar>::KIND,
            #[allow(unused_variables, unused_mut, reason = "a signature names every parameter")]
            body: |$c| {
                let mut index = 0..;
                $(let $param: $ty = $crate::guest::Argument::take($c, index.next().unwrap_or(0))?;)*
                let result: ($($ret)?) = $body;
                Ok($crate::guest::Scalar::bits(result))
            },
        }),*]
    };
}
pub(crate) use builtins;

/// A name that Rust reserves is written `r#yield`.
pub const fn plain(name: &'static str) -> &'static str {
    if let [b'r', b'#', ..] = name.as_bytes() { name.split_at(2).1 } else { name }
}

pub struct Builtin {
    pub names: &'static [&'static str],
    /// The signature as the table spells it.
    pub written: &'static str,
    pub params: &'static [Kind],
    pub result: Kind,
    pub body: fn(&Call) -> Result<u64>,
}

impl Builtin {
    pub fn signature(&self, word: Type) -> Signature {
        let named = self.params.iter().filter(|&&kind| kind != Kind::Rest);
        let named: Vec<Type> = named.map(|kind| kind.ty(word)).collect();
        let fixed = self.params.contains(&Kind::Rest).then_some(named.len());
        Signature { fixed, ..Signature::of_scalars(&named, self.result.ty(word)) }
    }

    /// Whether every value has the same width on both sides, and is a pointer on both or neither.
    /// C may drop the result. Only `written` can tell a pointer from a `long`, and a function that
    /// kjit itself calls has none.
    pub fn agrees(&self, declared: &Signature, written: Option<&CSignature>, word: Type) -> bool {
        let fits = |kind: Kind, passed: &AbiType, ty: Option<&CType>| {
            let is_pointer = ty.map(|ty| matches!(ty.kind(), CKind::Pointer(_)));
            match kind {
                Kind::Ignored => true,
                Kind::Opaque => passed.size() == word.bytes(),
                _ if is_pointer == Some(kind != Kind::Pointer) => false,
                _ => matches!(passed, AbiType::Scalar { ty, .. } if *ty == kind.ty(word)),
            }
        };
        let (own, result) = (self.signature(word), written.map(|c| &c.result));
        let param = |index| written.and_then(|c| c.params.get(index));
        let mut params = self.params.iter().zip(&declared.params).enumerate();
        (own.params.len(), own.fixed) == (declared.params.len(), declared.fixed)
            && params.all(|(index, (&kind, passed))| fits(kind, passed, param(index)))
            && declared.result.as_ref().is_none_or(|passed| fits(self.result, passed, result))
    }
}

/// One call of a builtin.
pub struct Call<'a> {
    pub guest: Guest<'a>,
    pub raw: &'a kjit_jit::Call<'a>,
}

impl<'a> Deref for Call<'a> {
    type Target = Guest<'a>;

    fn deref(&self) -> &Guest<'a> {
        &self.guest
    }
}

/// The type of a builtin's parameter.
pub trait Argument<'a>: Sized {
    const KIND: Kind;
    fn take(call: &Call<'a>, index: usize) -> Result<Self>;
}

impl<T: Scalar> Argument<'_> for T {
    const KIND: Kind = T::KIND;
    fn take(call: &Call, index: usize) -> Result<T> {
        Ok(T::from_bits(call.raw.args()[index].word(), call.word()))
    }
}

/// A `char *` that must point at a string, with the bytes before its zero.
pub struct Text {
    pub at: Pointer,
    pub bytes: Vec<u8>,
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Argument<'_> for Text {
    const KIND: Kind = Kind::Pointer;
    fn take(call: &Call, index: usize) -> Result<Text> {
        let at = Pointer::take(call, index)?;
        Ok(Text { at, bytes: call.string(at, usize::MAX)? })
    }
}

/// A struct or union of one word, such as a `kmalloc` token. That of a transparent union is its value.
pub struct Opaque(pub u64);

impl Argument<'_> for Opaque {
    const KIND: Kind = Kind::Opaque;
    fn take(call: &Call, index: usize) -> Result<Opaque> {
        Ok(Opaque(call.raw.word(index)))
    }
}

/// A last parameter that nothing reads, so that its width may vary, as `pgprot_t`'s does.
pub struct Ignored;

impl Argument<'_> for Ignored {
    const KIND: Kind = Kind::Ignored;
    fn take(_: &Call, _: usize) -> Result<Ignored> {
        Ok(Ignored)
    }
}

/// A `va_list` parameter.
pub struct List<'a>(pub VaList<'a>);

impl<'a> Argument<'a> for List<'a> {
    const KIND: Kind = Kind::Opaque;
    fn take(call: &Call<'a>, index: usize) -> Result<List<'a>> {
        VaList::from_guest(call.program, u64::take(call, index)?).map(List)
    }
}

/// The arguments for `...`.
pub struct Rest<'a>(pub VaList<'a>);

impl<'a> Argument<'a> for Rest<'a> {
    const KIND: Kind = Kind::Rest;
    fn take(call: &Call<'a>, _: usize) -> Result<Rest<'a>> {
        Ok(Rest(call.raw.variadic()))
    }
}
