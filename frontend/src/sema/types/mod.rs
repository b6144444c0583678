//! C's types, interned, with their sizes on one target.
//!
//! A `Type` is an index with its qualifiers in the low bits. An array carries the qualifiers of its
//! elements. Typedef names are kept for messages, so equal types can have different indices: ask
//! `compatible`.

mod abi;
mod compatible;
mod display;
mod layout;

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use kjit_midend::ir::float::{Format, Number};
use kjit_midend::ir::{self, CastOp, Convention, eval};
use kjit_midend::target::{Abi, Target};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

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

    pub fn format(&self, ty: Type) -> Option<Format> {
        let Kind::Float(precision) = self.kind(ty) else { return None };
        Some(match precision {
            Precision::Float | Precision::Float32 => Format::Single,
            Precision::Float32x | Precision::Double | Precision::Float64 => Format::Double,
            Precision::Float64x | Precision::LongDouble => Format::of_long_double(self.target),
            Precision::Float128 => Format::Quad,
        })
    }

    /// The format of a floating type that the IR has no type for.
    pub fn wide_format(&self, ty: Type) -> Option<Format> {
        self.format(ty).filter(|format| format.scalar().is_none())
    }

    /// The bits that a constant of a scalar type can have.
    pub fn mask(&self, ty: Type) -> u128 {
        let wide = |format: Format| format.sign_bit() | (format.sign_bit() - 1);
        self.wide_format(ty).map_or_else(|| self.value_type(ty).mask(), wide)
    }

    /// A scalar as one side of a conversion to or from a wide format. As in the IR, an integer
    /// narrower than `int` goes by way of one.
    pub fn as_number(&self, ty: Type) -> Number {
        match (self.format(ty), self.value_type(ty)) {
            (Some(format), _) => Number::Float(format),
            (None, narrow) if narrow.bits() < 32 => Number::Signed(ir::Type::I32),
            (None, integer) if self.is_signed(ty) => Number::Signed(integer),
            (None, integer) => Number::Unsigned(integer),
        }
    }

    /// Whether its size is known only when the code runs.
    pub fn is_variable(&self, ty: Type) -> bool {
        self.array(ty).is_some_and(|(element, length)| {
            matches!(length, Length::Variable(_)) || self.is_variable(element)
        })
    }

    /// Whether it is, or points to, a variable-length array.
    pub fn is_variably_modified(&self, ty: Type) -> bool {
        match self.kind(ty) {
            Kind::Array(_, Length::Variable(_)) => true,
            Kind::Array(inner, _) | Kind::Pointer(inner) => self.is_variably_modified(inner),
            _ => false,
        }
    }

    /// Whether an object can have this type.
    pub fn is_complete(&self, ty: Type) -> bool {
        self.size(ty).is_some()
            || self.is_variable(ty) && !matches!(self.kind(ty), Kind::Array(_, Length::Unknown))
    }

    /// `None` for `void`, a function, an incomplete type and a variable-length array.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            Kind::Void
            | Kind::Function(_)
            | Kind::Array(_, Length::Unknown | Length::Variable(_)) => None,
            Kind::Enum(id) if self.enums[id].underlying.is_none() => None,
            Kind::Array(element, Length::Fixed(count)) => self.size(element)?.checked_mul(count),
            Kind::Record(id) => self.records[id].layout.as_ref().map(|layout| layout.size),
            _ if let Some((lane, count)) = self.lanes(ty) => {
                Some(self.size(lane)? * u64::from(count))
            }
            _ if let Some(wide) = self.wide_format(ty) => Some(wide.layout(self.target).0.into()),
            _ => Some(self.value_type(ty).bytes().into()),
        }
    }

    /// The size of the largest type, beyond which pointer differences would overflow.
    pub fn largest_size(&self) -> u64 {
        // Bit offsets must fit in 64 bits too.
        (self.target.word().mask() as u64 >> 1).min(1 << 60)
    }

    /// The alignment as a member of a struct, which `_Alignof` gives.
    pub fn align(&self, ty: Type) -> u32 {
        let data = &self.data[ty.index()];
        data.align.unwrap_or_else(|| match data.kind {
            Kind::Void | Kind::Function(_) => 1,
            Kind::Array(element, _) => self.align(element.qualified(ty.qualifiers())),
            // An atomic access must not straddle anything.
            _ if ty.is_atomic() => self.size(ty).unwrap_or(1) as u32,
            Kind::Complex(part) => self.align(part),
            Kind::Vector(lane, _) => match (self.target.abi, self.size(ty).unwrap_or(1) as u32) {
                // Without MMX, gcc takes this for a `long long`.
                (Abi::I386, 8) if self.is_integer(lane) => 4,
                (Abi::I386 | Abi::SystemV64, size) => size,
                (_, size) => size.min(self.target.biggest_align),
            },
            Kind::Record(id) => self.records[id].layout.as_ref().map_or(1, |layout| layout.align),
            _ if let Some(wide) = self.wide_format(ty) => wide.layout(self.target).1,
            _ => self.target.align_of(self.value_type(ty)),
        })
    }

    /// The alignment of a variable, which `__alignof__` gives.
    pub fn preferred_align(&self, ty: Type) -> u32 {
        match self.data[ty.index()] {
            TypeData { align: Some(align), .. } => align,
            TypeData { kind: Kind::Array(element, _) | Kind::Complex(element), .. } => {
                self.preferred_align(element).max(self.align(ty))
            }
            _ if self.is_arithmetic(ty) && self.size(ty) == Some(8) => {
                self.target.biggest_align.min(8)
            }
            _ => self.align(ty),
        }
    }

    /// The type of the IR value that stands for it. An aggregate or a wide float is its address.
    pub fn value_type(&self, ty: Type) -> ir::Type {
        match self.kind(ty) {
            Kind::Void => ir::Type::Void,
            Kind::Int(int) => self.rank_type(int.rank),
            Kind::Enum(id) => {
                self.enums[id].underlying.map_or(ir::Type::I32, |int| self.rank_type(int.rank))
            }
            Kind::Float(_) => {
                self.format(ty).and_then(Format::scalar).unwrap_or(self.target.word())
            }
            _ => self.target.word(),
        }
    }

    pub fn bits(&self, ty: Type) -> u32 {
        self.value_type(ty).bits()
    }

    fn rank_type(&self, rank: Rank) -> ir::Type {
        match rank {
            Rank::Bool | Rank::PlainChar | Rank::Char => ir::Type::I8,
            Rank::Short => ir::Type::I16,
            Rank::Int => ir::Type::I32,
            Rank::Long => self.target.word(),
            Rank::LongLong => ir::Type::I64,
            Rank::Int128 => ir::Type::I128,
        }
    }

    /// The number that a constant of an integer type stands for. An `unsigned __int128` may come
    /// out negative.
    pub fn number(&self, ty: Type, bits: u128) -> i128 {
        if self.is_signed(ty) { self.value_type(ty).signed(bits) } else { bits as i128 }
    }

    /// Whether an integer type holds the number.
    pub fn holds(&self, ty: Type, number: i128) -> bool {
        self.number(ty, number as u128 & self.value_type(ty).mask()) == number
    }

    /// The casts, with the type that each gives, that convert one scalar to another which is not
    /// `_Bool`.
    pub fn conversion(&self, from: Type, to: Type) -> SmallVec<[(CastOp, ir::Type); 2]> {
        let (source, result) = (self.value_type(from), self.value_type(to));
        // Like gcc, extend a pointer with its sign.
        let extend =
            if self.is_signed(from) || self.is_pointer(from) { CastOp::SExt } else { CastOp::ZExt };
        match (source.is_float(), result.is_float()) {
            _ if source == result => smallvec![],
            (true, true) => smallvec![(CastOp::FloatResize, result)],
            (false, false) => {
                smallvec![(if result < source { CastOp::Trunc } else { extend }, result)]
            }
            (false, true) if source.bits() < 32 => {
                smallvec![(extend, ir::Type::I32), (CastOp::SIntToFloat, result)]
            }
            (false, true) if self.is_signed(from) => smallvec![(CastOp::SIntToFloat, result)],
            (false, true) => smallvec![(CastOp::UIntToFloat, result)],
            (true, false) if result.bits() < 32 => {
                smallvec![(CastOp::FloatToSInt, ir::Type::I32), (CastOp::Trunc, result)]
            }
            (true, false) if self.is_signed(to) => smallvec![(CastOp::FloatToSInt, result)],
            (true, false) => smallvec![(CastOp::FloatToUInt, result)],
        }
    }

    pub fn convert_bits(&self, bits: u128, from: Type, to: Type) -> u128 {
        if self.wide_format(from).or(self.wide_format(to)).is_some() {
            let bits = if self.is_signed(from) { self.number(from, bits) as u128 } else { bits };
            return self.as_number(from).convert(self.as_number(to), bits) & self.mask(to);
        }
        let step = |(bits, from), (op, to)| (eval::cast(op, from, to, bits), to);
        self.conversion(from, to).into_iter().fold((bits, self.value_type(from)), step).0
    }
}
