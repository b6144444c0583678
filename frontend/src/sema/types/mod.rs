//! C's types, interned for one target.
//!
//! A `Type` is an index with its qualifiers in the low bits. An array carries the qualifiers of its
//! elements. Typedef names are kept for messages, so equal types can have different indices: ask
//! `compatible`.

mod abi;
mod compatible;
mod display;
mod layout;
mod sizes;
mod values;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use kjit_midend::ir::{self, Convention};
use kjit_midend::target::Target;
use rustc_hash::FxHashMap;

use crate::names::Name;

pub use layout::{BitField, DeclaredField, Field, Layout, Packing};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qualifiers(u32);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EnumId(u32);
entity_impl!(EnumId, "enum");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// A variable of the typed tree. The type of a variable-length array names one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LocalId(u32);
entity_impl!(LocalId, "local");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Int(Int),
    Float(Precision),
    Enum(EnumId),
    Pointer(Type),
    Array(Type, Length),
    Function(FunctionId),
    Record(RecordId),
    /// Two *lanes* of a plain arithmetic type: the real part, then the imaginary.
    Complex(Type),
    /// GNU's vector of this many lanes.
    Vector(Type, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    pub rank: Rank,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rank {
    Bool,
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

/// In the order in which the usual arithmetic conversions prefer them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Precision {
    Float,
    Float32,
    Float32x,
    Double,
    Float64,
    Float64x,
    LongDouble,
    Float128,
}

impl Precision {
    const ALL: [Precision; 8] = {
        use Precision::*;
        [Float, Float32, Float32x, Double, Float64, Float64x, LongDouble, Float128]
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Unknown,
    Fixed(u64),
    /// The hidden variable that holds the number of elements.
    Variable(LocalId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    /// Without a prototype, these are the promoted parameters of the old-style definition, if there
    /// is one.
    pub params: Vec<Type>,
    pub variadic: bool,
    pub prototyped: bool,
    pub regparm: Option<u8>,
}

pub struct Record {
    pub tag: Option<Name>,
    pub is_union: bool,
    pub transparent: bool,
    /// `None` while it is incomplete.
    pub layout: Option<Layout>,
}

pub struct Enum {
    pub tag: Option<Name>,
    /// `None` while it is incomplete.
    pub underlying: Option<Int>,
    /// The least and the greatest enumerator, unless every value of the type is meant.
    pub range: Option<(i128, i128)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TypeData {
    kind: Kind,
    /// From an `aligned` attribute on a typedef.
    align: Option<u32>,
    typedef: Option<Name>,
}

pub struct Types {
    pub target: Target,
    pub records: PrimaryMap<RecordId, Record>,
    pub enums: PrimaryMap<EnumId, Enum>,
    convention: Convention,
    data: Vec<TypeData>,
    /// For each of `data`, how many types it is made of, not counting the members of records.
    parts: Vec<u32>,
    indices: FxHashMap<TypeData, Type>,
    functions: PrimaryMap<FunctionId, Arc<FunctionType>>,
    function_ids: FxHashMap<Arc<FunctionType>, FunctionId>,
    /// The field that is, or anonymously contains, each member.
    members: FxHashMap<(RecordId, Name), usize>,
}

impl Qualifiers {
    pub const CONST: Qualifiers = Qualifiers(1);
    pub const ATOMIC: Qualifiers = Qualifiers(4);
    const BITS: u32 = 3;

    pub fn new(is_const: bool, is_volatile: bool) -> Qualifiers {
        Qualifiers(u32::from(is_const) | u32::from(is_volatile) << 1)
    }
}

impl Type {
    pub const VOID: Type = Type::at(0);
    pub const FLOAT: Type = Type::floating(Precision::Float);
    pub const DOUBLE: Type = Type::floating(Precision::Double);
    pub const LONG_DOUBLE: Type = Type::floating(Precision::LongDouble);
    const FIRST_INTEGER: usize = 1 + Precision::ALL.len();
    pub const BOOL: Type = Type::integer(Rank::Bool, false);
    pub const UCHAR: Type = Type::integer(Rank::Char, false);
    pub const USHORT: Type = Type::integer(Rank::Short, false);
    pub const INT: Type = Type::integer(Rank::Int, true);
    pub const UINT: Type = Type::integer(Rank::Int, false);
    pub const LONG: Type = Type::integer(Rank::Long, true);
    pub const ULONG: Type = Type::integer(Rank::Long, false);
    pub const LONG_LONG: Type = Type::integer(Rank::LongLong, true);
    pub const ULONG_LONG: Type = Type::integer(Rank::LongLong, false);

    const fn at(index: usize) -> Type {
        Type((index as u32) << Qualifiers::BITS)
    }

    pub const fn floating(precision: Precision) -> Type {
        Type::at(1 + precision as usize)
    }

    pub const fn integer(rank: Rank, signed: bool) -> Type {
        Type::at(Type::FIRST_INTEGER + 2 * rank as usize + signed as usize)
    }

    fn index(self) -> usize {
        (self.0 >> Qualifiers::BITS) as usize
    }

    pub fn qualifiers(self) -> Qualifiers {
        Qualifiers(self.0 ^ self.unqualified().0)
    }

    pub fn qualified(self, qualifiers: Qualifiers) -> Type {
        Type(self.0 | qualifiers.0)
    }

    pub fn unqualified(self) -> Type {
        Type::at(self.index())
    }

    pub fn is_const(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn is_atomic(self) -> bool {
        self.0 & 4 != 0
    }

    pub fn is_volatile(self) -> bool {
        self.0 & 2 != 0
    }
}

impl From<Int> for Type {
    fn from(int: Int) -> Type {
        Type::integer(int.rank, int.signed)
    }
}

impl Rank {
    /// The ranks that `signed` and `unsigned` apply to.
    const SIGNABLE: [Rank; 6] =
        [Rank::Char, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong, Rank::Int128];
}

impl Types {
    pub fn new(target: Target, convention: Convention) -> Types {
        let mut types = Types {
            target,
            convention,
            records: PrimaryMap::new(),
            enums: PrimaryMap::new(),
            data: Vec::new(),
            parts: Vec::new(),
            indices: FxHashMap::default(),
            functions: PrimaryMap::new(),
            function_ids: FxHashMap::default(),
            members: FxHashMap::default(),
        };
        // In the order of `Type`'s constants.
        types.intern(Kind::Void);
        for precision in Precision::ALL {
            types.intern(Kind::Float(precision));
        }
        for rank in [Rank::Bool, Rank::PlainChar].into_iter().chain(Rank::SIGNABLE) {
            types.intern(Kind::Int(Int { rank, signed: false }));
            types.intern(Kind::Int(Int { rank, signed: true }));
        }
        types
    }

    pub fn intern(&mut self, kind: Kind) -> Type {
        self.intern_data(TypeData { kind, align: None, typedef: None })
    }

    fn intern_data(&mut self, data: TypeData) -> Type {
        if let Some(&ty) = self.indices.get(&data) {
            return ty;
        }
        let inner = match data.kind {
            Kind::Pointer(inner) | Kind::Array(inner, _) => self.parts(inner),
            Kind::Function(id) => {
                let function = &self.functions[id];
                function
                    .params
                    .iter()
                    .map(|&param| self.parts(param))
                    .fold(self.parts(function.result), u32::saturating_add)
            }
            _ => 0,
        };
        let ty = Type::at(self.data.len());
        self.data.push(data);
        self.parts.push(inner.saturating_add(1));
        self.indices.insert(data, ty);
        ty
    }

    /// Bounds the work of whatever walks a type, which typedefs could otherwise make deep or
    /// exponentially wide.
    pub fn parts(&self, ty: Type) -> u32 {
        self.parts[ty.index()]
    }

    pub fn pointer_to(&mut self, pointee: Type) -> Type {
        self.intern(Kind::Pointer(pointee))
    }

    pub fn array_of(&mut self, element: Type, length: Length) -> Type {
        self.intern(Kind::Array(element.unqualified(), length)).qualified(element.qualifiers())
    }

    pub fn function_of(&mut self, function: FunctionType) -> Type {
        let entry = self.function_ids.entry(Arc::new(function));
        let id = *entry.or_insert_with_key(|function| self.functions.push(function.clone()));
        self.intern(Kind::Function(id))
    }

    pub fn complex_of(&mut self, part: Type) -> Type {
        let part = self.plain(part);
        self.intern(Kind::Complex(part))
    }

    pub fn vector_of(&mut self, lane: Type, count: u32) -> Type {
        let plain = self.plain(lane);
        self.intern(Kind::Vector(plain, count)).qualified(lane.qualifiers())
    }

    /// An arithmetic type without a name or an attribute, so that equal ones have one index.
    fn plain(&mut self, ty: Type) -> Type {
        self.int(ty).map_or_else(|| self.intern(self.kind(ty)), Type::from)
    }

    /// The type and number of the lanes of a complex or vector type.
    pub fn lanes(&self, ty: Type) -> Option<(Type, u32)> {
        match self.kind(ty) {
            Kind::Complex(part) => Some((part, 2)),
            Kind::Vector(lane, count) => Some((lane, count)),
            _ => None,
        }
    }

    pub fn is_complex(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Complex(_))
    }

    pub fn is_vector(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Vector(..))
    }

    /// Whether it is arithmetic in C's sense, which `is_arithmetic` narrows to the real types.
    pub fn is_real_or_complex(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.is_complex(ty)
    }

    pub fn new_record(&mut self, tag: Option<Name>, is_union: bool) -> RecordId {
        self.records.push(Record { tag, is_union, transparent: false, layout: None })
    }

    /// The same type under a typedef's name.
    pub fn named(&mut self, ty: Type, name: Name) -> Type {
        self.intern_data(TypeData { typedef: Some(name), ..self.data[ty.index()] })
            .qualified(ty.qualifiers())
    }

    pub fn aligned(&mut self, ty: Type, align: u32) -> Type {
        self.intern_data(TypeData { align: Some(align), ..self.data[ty.index()] })
            .qualified(ty.qualifiers())
    }

    pub fn kind(&self, ty: Type) -> Kind {
        self.data[ty.index()].kind
    }

    /// `size_t`.
    pub fn size_type(&self) -> Type {
        if self.target.word == ir::Type::I64 { Type::ULONG } else { Type::UINT }
    }

    /// `ptrdiff_t`.
    pub fn difference_type(&self) -> Type {
        if self.target.word == ir::Type::I64 { Type::LONG } else { Type::INT }
    }

    /// The integer type of lowest rank with this many bytes.
    pub fn integer_of_size(&self, bytes: u64, signed: bool) -> Option<Type> {
        let rank = Rank::SIGNABLE
            .into_iter()
            .find(|&rank| u64::from(self.rank_type(rank).bytes()) == bytes)?;
        (rank != Rank::Int128 || self.target.word == ir::Type::I64)
            .then_some(Type::integer(rank, signed))
    }

    /// What an integer, `_Bool` or enum computes as.
    pub fn int(&self, ty: Type) -> Option<Int> {
        match self.kind(ty) {
            Kind::Int(int) => Some(int),
            Kind::Enum(id) => {
                Some(self.enums[id].underlying.unwrap_or(Int { rank: Rank::Int, signed: false }))
            }
            _ => None,
        }
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let Kind::Pointer(pointee) = self.kind(ty) { Some(pointee) } else { None }
    }

    pub fn array(&self, ty: Type) -> Option<(Type, Length)> {
        let Kind::Array(element, length) = self.kind(ty) else { return None };
        Some((element.qualified(ty.qualifiers()), length))
    }

    pub fn function(&self, ty: Type) -> Option<&Arc<FunctionType>> {
        if let Kind::Function(id) = self.kind(ty) { Some(&self.functions[id]) } else { None }
    }

    pub fn record(&self, ty: Type) -> Option<RecordId> {
        if let Kind::Record(id) = self.kind(ty) { Some(id) } else { None }
    }

    pub fn is_void(&self, ty: Type) -> bool {
        self.kind(ty) == Kind::Void
    }

    pub fn is_bool(&self, ty: Type) -> bool {
        self.int(ty).is_some_and(|int| int.rank == Rank::Bool)
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Int(_) | Kind::Enum(_))
    }

    pub fn is_signed(&self, ty: Type) -> bool {
        self.int(ty).is_some_and(|int| int.signed)
    }

    pub fn is_float(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Float(_))
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Int(_) | Kind::Enum(_) | Kind::Float(_))
    }

    pub fn is_pointer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Pointer(_))
    }

    pub fn is_scalar(&self, ty: Type) -> bool {
        self.is_arithmetic(ty) || self.is_pointer(ty)
    }

    /// Whether it is made of parts, and so stays in memory.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(
            self.kind(ty),
            Kind::Record(_) | Kind::Array(..) | Kind::Complex(_) | Kind::Vector(..)
        )
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Function(_))
    }
}
