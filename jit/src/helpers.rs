//! What each runtime helper computes, by the name that gcc gives it. The machines decide how it is
//! reached.

use kjit_midend::ir::{BinaryOp, CastOp, FloatCond, Signature, Type, UnaryOp, eval};
use kjit_midend::target::{HelperNames, Operation, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Routine {
    Copy,
    Move,
    Set,
    Compare,
}

impl Routine {
    pub fn named(name: &str) -> Option<Routine> {
        Some(match name {
            "memcpy" => Routine::Copy,
            "memmove" => Routine::Move,
            "memset" => Routine::Set,
            "memcmp" | "bcmp" => Routine::Compare,
            _ => return None,
        })
    }
}

/// A helper whose result depends on its arguments alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    Binary(BinaryOp, Type),
    /// Its count is an `int`.
    Shift(BinaryOp),
    /// Gives an `int`.
    Count(UnaryOp, Type),
    ByteSwap(Type),
    /// ARM's comparisons give 1 or 0.
    Holds(FloatCond, Type),
    /// libgcc's give a number that compares with zero as the operands do with each other.
    Order(FloatCond, Type),
    Cast {
        op: CastOp,
        from: Type,
        to: Type,
    },
}

impl Arithmetic {
    /// ARM's `divmod` helpers also give a remainder, which the interpreter adds.
    pub fn named(target: Target, name: &str) -> Option<Arithmetic> {
        let by_operation =
            || operations().find(|&operation| helper_of(target, operation) == Some(name));
        Arithmetic::of_libgcc(name).or_else(|| {
            Some(match by_operation()? {
                Operation::Binary(op, ty) | Operation::ByConstant(op, ty) => {
                    Arithmetic::Binary(op, ty)
                }
                Operation::FloatCompare(cond, ty)
                    if target.helper_names == HelperNames::Aeabi
                        || cond == FloatCond::Unordered =>
                {
                    Arithmetic::Holds(cond, ty)
                }
                Operation::FloatCompare(cond, ty) => Arithmetic::Order(cond, ty),
                Operation::Cast { op, from, to } => Arithmetic::Cast { op, from, to },
            })
        })
    }

    /// The helpers that kjit's own code never needs, but that C may call by name.
    fn of_libgcc(name: &str) -> Option<Arithmetic> {
        use {Arithmetic::*, BinaryOp::*, Type::*};
        Some(match name {
            "__clzsi2" => Count(UnaryOp::Clz, I32),
            "__clzdi2" => Count(UnaryOp::Clz, I64),
            "__ctzsi2" => Count(UnaryOp::Ctz, I32),
            "__ctzdi2" => Count(UnaryOp::Ctz, I64),
            "__popcountsi2" => Count(UnaryOp::Popcount, I32),
            "__popcountdi2" => Count(UnaryOp::Popcount, I64),
            "__bswapsi2" => ByteSwap(I32),
            "__bswapdi2" => ByteSwap(I64),
            "__ashldi3" | "__aeabi_llsl" => Shift(Shl),
            "__lshrdi3" | "__aeabi_llsr" => Shift(LShr),
            "__ashrdi3" | "__aeabi_lasr" => Shift(AShr),
            "__muldi3" | "__aeabi_lmul" => Binary(Mul, I64),
            "__udivsi3" => Binary(UDiv, I32),
            "__divsi3" => Binary(SDiv, I32),
            "__umodsi3" => Binary(URem, I32),
            "__modsi3" => Binary(SRem, I32),
            _ => return None,
        })
    }

    pub fn signature(self) -> Signature {
        match self {
            Arithmetic::Binary(_, ty) => Signature::of_scalars(&[ty, ty], ty),
            Arithmetic::Shift(_) => Signature::of_scalars(&[Type::I64, Type::I32], Type::I64),
            Arithmetic::Count(_, ty) => Signature::of_scalars(&[ty], Type::I32),
            Arithmetic::ByteSwap(ty) => Signature::of_scalars(&[ty], ty),
            Arithmetic::Holds(_, ty) | Arithmetic::Order(_, ty) => {
                Signature::of_scalars(&[ty, ty], Type::I32)
            }
            Arithmetic::Cast { from, to, .. } => Signature::of_scalars(&[from], to),
        }
    }

    /// `None` is for a division by zero.
    pub fn evaluate(self, left: u128, right: u128) -> Option<u128> {
        Some(match self {
            Arithmetic::Binary(op, ty) => eval::binary(op, ty, left, right)?,
            Arithmetic::Shift(op) => eval::binary(op, Type::I64, left, right)?,
            Arithmetic::Count(op, ty) => eval::unary(op, ty, left),
            Arithmetic::ByteSwap(ty) => eval::unary(UnaryOp::ByteSwap, ty, left),
            Arithmetic::Holds(cond, ty) => eval::float_compare(cond, ty, left, right).into(),
            Arithmetic::Order(cond, ty) => {
                let unordered = if matches!(cond, FloatCond::Gt | FloatCond::Ge) { -1 } else { 1 };
                let order = eval::float_value(ty, left).partial_cmp(&eval::float_value(ty, right));
                (order.map_or(unordered, |order| order as i32) as u32).into()
            }
            Arithmetic::Cast { op, from, to } => eval::cast(op, from, to, left),
        })
    }
}

fn helper_of(target: Target, operation: Operation) -> Option<&'static str> {
    match operation {
        Operation::Binary(op, ty) if op.is_division() => target.division_helper(op, ty),
        _ => target.float_helper(operation),
    }
}

/// Every operation that has a helper on some target. Where two share one, the first says what it
/// computes.
fn operations() -> impl Iterator<Item = Operation> {
    use {BinaryOp::*, CastOp::*, FloatCond::*, Type::*};
    let divisions = [I32, I64, I128]
        .into_iter()
        .flat_map(|ty| [UDiv, SDiv, URem, SRem].map(|op| Operation::Binary(op, ty)));
    let floating = [(F32, F64), (F64, F32)].into_iter().flat_map(|(ty, other)| {
        let arithmetic = [FAdd, FSub, FMul, FDiv].map(|op| Operation::Binary(op, ty));
        let comparisons =
            [Eq, Ne, Lt, Le, Gt, Ge, Unordered].map(|cond| Operation::FloatCompare(cond, ty));
        let conversions = [I32, I64, I128].into_iter().flat_map(move |int| {
            [
                (SIntToFloat, int, ty),
                (UIntToFloat, int, ty),
                (FloatToSInt, ty, int),
                (FloatToUInt, ty, int),
            ]
        });
        let casts = conversions
            .chain([(FloatResize, ty, other)])
            .map(|(op, from, to)| Operation::Cast { op, from, to });
        arithmetic.into_iter().chain(comparisons).chain(casts)
    });
    divisions.chain(floating)
}
