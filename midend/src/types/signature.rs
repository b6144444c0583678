//! A function's type as the calling convention sees it.

use std::sync::Arc;

use super::Type;

/// An aggregate appears in the IR as an address. A call copies each aggregate argument, so the
/// callee's parameter points at memory of its own. An aggregate result is written through an extra
/// first argument, which overlaps nothing that the callee can otherwise reach, and the call itself
/// is `Void`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    /// At a call, the variadic arguments are listed too.
    pub params: Vec<AbiType>,
    pub result: Option<AbiType>,
    /// For a variadic function, how many of `params` come before the `...`.
    pub fixed: Option<usize>,
    pub convention: Convention,
}

/// i686's variations on System V. The other targets have one convention, and leave this at its
/// default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Convention {
    /// How many registers carry arguments, up to 3.
    pub regparm: u8,
    pub reg_struct_return: bool,
    /// Floating results come back in integer registers rather than in st0.
    pub soft_float: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AbiType {
    Scalar { ty: Type, extension: Extension },
    Aggregate(Arc<Aggregate>),
}

/// How an `i8` or `i16` fills its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    None,
    Zero,
    Sign,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Aggregate {
    pub size: u32,
    pub align: u32,
    /// The offset and type of each scalar inside, if `size` is at most 16. A bit-field counts as
    /// its bytes.
    pub scalars: Vec<(u32, Type)>,
    /// It holds an x87 `long double`, which x86_64 never passes in registers. On i686, it may
    /// instead hold a member whose size no register has, and gcc then returns it in memory.
    pub in_memory: bool,
    /// It is one x87 `long double`, which as a result travels in st0.
    pub is_x87: bool,
}

impl AbiType {
    pub fn scalar(ty: Type) -> AbiType {
        AbiType::Scalar { ty, extension: Extension::None }
    }

    pub fn size(&self) -> u32 {
        match self {
            AbiType::Scalar { ty, .. } => ty.bytes(),
            AbiType::Aggregate(aggregate) => aggregate.size,
        }
    }

    pub fn align(&self) -> u32 {
        match self {
            AbiType::Scalar { ty, .. } => ty.bytes(),
            AbiType::Aggregate(aggregate) => aggregate.align,
        }
    }

    /// The type of the IR value that stands for it.
    pub fn value_type(&self, word: Type) -> Type {
        match self {
            AbiType::Scalar { ty, .. } => *ty,
            AbiType::Aggregate(_) => word,
        }
    }
}

impl Signature {
    pub fn of_scalars(params: &[Type], result: Type) -> Signature {
        Signature {
            params: params.iter().copied().map(AbiType::scalar).collect(),
            result: (result != Type::Void).then(|| AbiType::scalar(result)),
            ..Signature::default()
        }
    }

    pub fn is_variadic(&self) -> bool {
        self.fixed.is_some()
    }

    pub fn returns_aggregate(&self) -> bool {
        matches!(self.result, Some(AbiType::Aggregate(_)))
    }

    /// The types of the entry block's parameters, and of a call's arguments after the callee.
    pub fn argument_types(&self, word: Type) -> impl Iterator<Item = Type> {
        let result_address = self.returns_aggregate().then_some(word);
        result_address
            .into_iter()
            .chain(self.params.iter().map(move |param| param.value_type(word)))
    }

    /// The type of a call, and of what `return` takes.
    pub fn result_type(&self) -> Type {
        match self.result {
            Some(AbiType::Scalar { ty, .. }) => ty,
            _ => Type::Void,
        }
    }
}
