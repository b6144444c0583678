//! The words of the text form. Printing and parsing read the same tables.

use crate::ir::{
    AtomicOp, Attributes, BinaryOp, CastOp, Cond, Extension, FloatCond, Inlining, Linkage, Op,
    Type, UnaryOp, VectorOp,
};

pub type Table<T> = [(&'static str, T)];

pub fn spell<T: PartialEq>(table: &Table<T>, item: &T) -> Option<&'static str> {
    table.iter().find(|(_, entry)| entry == item).map(|(word, _)| *word)
}

pub fn read<T: Clone>(table: &Table<T>, word: &str) -> Option<T> {
    table.iter().find(|(entry, _)| *entry == word).map(|(_, item)| item.clone())
}

pub const TYPES: &Table<Type> = &[
    ("i1", Type::I1),
    ("i8", Type::I8),
    ("i16", Type::I16),
    ("i32", Type::I32),
    ("i64", Type::I64),
    ("i128", Type::I128),
    ("f32", Type::F32),
    ("f64", Type::F64),
    ("v128", Type::V128),
];

pub const LINKAGES: &Table<Linkage> = &[("internal", Linkage::Internal), ("weak", Linkage::Weak)];

pub const EXTENSIONS: &Table<Extension> =
    &[("zeroext", Extension::Zero), ("signext", Extension::Sign)];

pub const INLININGS: &Table<Inlining> = &[
    ("noinline", Inlining::Never),
    ("inline", Inlining::Hinted),
    ("always_inline", Inlining::Always),
];

pub fn attribute_flags(attributes: &mut Attributes) -> [(&'static str, &mut bool); 7] {
    [
        ("cold", &mut attributes.cold),
        ("noreturn", &mut attributes.noreturn),
        ("no_writes", &mut attributes.no_writes),
        ("no_reads", &mut attributes.no_reads),
        ("inline_only", &mut attributes.inline_only),
        ("constructor", &mut attributes.constructor),
        ("library", &mut attributes.is_library),
    ]
}

/// The operations that are one word and their arguments.
pub const OPS: &Table<Op> = &[
    ("clz", Op::Unary(UnaryOp::Clz)),
    ("ctz", Op::Unary(UnaryOp::Ctz)),
    ("popcount", Op::Unary(UnaryOp::Popcount)),
    ("bswap", Op::Unary(UnaryOp::ByteSwap)),
    ("fneg", Op::Unary(UnaryOp::FNeg)),
    ("fabs", Op::Unary(UnaryOp::FAbs)),
    ("add", Op::Binary(BinaryOp::Add)),
    ("sub", Op::Binary(BinaryOp::Sub)),
    ("mul", Op::Binary(BinaryOp::Mul)),
    ("umulhigh", Op::Binary(BinaryOp::UMulHigh)),
    ("smulhigh", Op::Binary(BinaryOp::SMulHigh)),
    ("udiv", Op::Binary(BinaryOp::UDiv)),
    ("sdiv", Op::Binary(BinaryOp::SDiv)),
    ("urem", Op::Binary(BinaryOp::URem)),
    ("srem", Op::Binary(BinaryOp::SRem)),
    ("and", Op::Binary(BinaryOp::And)),
    ("or", Op::Binary(BinaryOp::Or)),
    ("xor", Op::Binary(BinaryOp::Xor)),
    ("shl", Op::Binary(BinaryOp::Shl)),
    ("lshr", Op::Binary(BinaryOp::LShr)),
    ("ashr", Op::Binary(BinaryOp::AShr)),
    ("rotl", Op::Binary(BinaryOp::RotateLeft)),
    ("umin", Op::Binary(BinaryOp::UMin)),
    ("umax", Op::Binary(BinaryOp::UMax)),
    ("smin", Op::Binary(BinaryOp::SMin)),
    ("smax", Op::Binary(BinaryOp::SMax)),
    ("fadd", Op::Binary(BinaryOp::FAdd)),
    ("fsub", Op::Binary(BinaryOp::FSub)),
    ("fmul", Op::Binary(BinaryOp::FMul)),
    ("fdiv", Op::Binary(BinaryOp::FDiv)),
    ("eq", Op::Compare(Cond::Eq)),
    ("ne", Op::Compare(Cond::Ne)),
    ("ult", Op::Compare(Cond::Ult)),
    ("ule", Op::Compare(Cond::Ule)),
    ("ugt", Op::Compare(Cond::Ugt)),
    ("uge", Op::Compare(Cond::Uge)),
    ("slt", Op::Compare(Cond::Slt)),
    ("sle", Op::Compare(Cond::Sle)),
    ("sgt", Op::Compare(Cond::Sgt)),
    ("sge", Op::Compare(Cond::Sge)),
    ("feq", Op::FloatCompare(FloatCond::Eq)),
    ("fne", Op::FloatCompare(FloatCond::Ne)),
    ("flt", Op::FloatCompare(FloatCond::Lt)),
    ("fle", Op::FloatCompare(FloatCond::Le)),
    ("fgt", Op::FloatCompare(FloatCond::Gt)),
    ("fge", Op::FloatCompare(FloatCond::Ge)),
    ("funordered", Op::FloatCompare(FloatCond::Unordered)),
    ("zext", Op::Cast(CastOp::ZExt)),
    ("sext", Op::Cast(CastOp::SExt)),
    ("trunc", Op::Cast(CastOp::Trunc)),
    ("sint_to_float", Op::Cast(CastOp::SIntToFloat)),
    ("uint_to_float", Op::Cast(CastOp::UIntToFloat)),
    ("float_to_sint", Op::Cast(CastOp::FloatToSInt)),
    ("float_to_uint", Op::Cast(CastOp::FloatToUInt)),
    ("float_resize", Op::Cast(CastOp::FloatResize)),
    ("bitcast", Op::Cast(CastOp::Bitcast)),
    ("fence", Op::Atomic(AtomicOp::Fence)),
    ("atomic_load", Op::Atomic(AtomicOp::Load)),
    ("atomic_exchange", Op::Atomic(AtomicOp::Exchange)),
    ("atomic_compare_exchange", Op::Atomic(AtomicOp::CompareExchange)),
    ("atomic_add", Op::Atomic(AtomicOp::Add)),
    ("atomic_sub", Op::Atomic(AtomicOp::Sub)),
    ("atomic_and", Op::Atomic(AtomicOp::And)),
    ("atomic_or", Op::Atomic(AtomicOp::Or)),
    ("atomic_xor", Op::Atomic(AtomicOp::Xor)),
    ("atomic_nand", Op::Atomic(AtomicOp::Nand)),
    ("select", Op::Select),
    ("is_constant", Op::IsConstant),
    ("memmove", Op::MemMove),
    ("assume", Op::Assume),
    ("prefetch", Op::Prefetch),
    ("va_start", Op::VaStart),
    ("alloca", Op::Alloca),
    ("stack_save", Op::StackSave),
    ("stack_restore", Op::StackRestore),
];

const VECTOR_OPS: &Table<VectorOp> = &[
    ("splat", VectorOp::Splat),
    ("first", VectorOp::First),
    ("shuffle", VectorOp::Shuffle),
    ("pack_signed", VectorOp::PackSigned),
    ("pack_unsigned", VectorOp::PackUnsigned),
    ("mul_add_pairs", VectorOp::MulAddPairs),
    ("blend", VectorOp::Blend),
    ("average", VectorOp::Average),
];

/// `lanes.i16.add`, or for a cast `lanes.i16.sext.i32`.
pub fn spell_vector(lane: Type, op: VectorOp) -> String {
    let name = match op {
        VectorOp::Binary(op) => spell(OPS, &Op::Binary(op)),
        VectorOp::Compare(cond) => spell(OPS, &Op::Compare(cond)),
        VectorOp::FloatCompare(cond) => spell(OPS, &Op::FloatCompare(cond)),
        VectorOp::Cast(op, _) => spell(OPS, &Op::Cast(op)),
        _ => spell(VECTOR_OPS, &op),
    };
    let to = if let VectorOp::Cast(_, to) = op { format!(".{to}") } else { String::new() };
    format!("lanes.{lane}.{}{to}", name.unwrap_or_default())
}

/// Reads what follows `lanes.`.
pub fn read_vector(words: &str) -> Option<Op> {
    let mut words = words.split('.');
    let (lane, name) = (read(TYPES, words.next()?)?, words.next()?);
    let op = match read(OPS, name) {
        Some(Op::Binary(op)) => VectorOp::Binary(op),
        Some(Op::Compare(cond)) => VectorOp::Compare(cond),
        Some(Op::FloatCompare(cond)) => VectorOp::FloatCompare(cond),
        Some(Op::Cast(op)) => VectorOp::Cast(op, read(TYPES, words.next()?)?),
        _ => read(VECTOR_OPS, name)?,
    };
    words.next().is_none().then_some(Op::Vector(lane, op))
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(spell(TYPES, self).unwrap_or("void"))
    }
}
