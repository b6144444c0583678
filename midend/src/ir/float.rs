//! C's floating formats, and the helpers that compute in those for which the IR has no type.
//!
//! A value of such a *wide* format is an aggregate, and an operation on it is a call of the helper
//! that gcc would call without a floating-point unit:
//!
//!     long double sum = a + b;    =>    call @__addxf3(&sum, &a, &b)

use std::cmp::Ordering;
use std::sync::Arc;

use rustc_apfloat::ieee::{Double, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use super::{AbiType, Aggregate, BinaryOp, FloatCond, Signature, Type};
use crate::target::{Abi, Target};

/// Each holds every value of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Single,
    Double,
    /// x86's 80 bits.
    X87,
    Quad,
}

/// Evaluates the expression with `$F` as the soft type of a format.
macro_rules! in_format {
    ($format:expr, $F:ident => $value:expr) => {
        in_format!($format, $F, $value, Single Single, Double Double, X87 X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $F:ident, $value:expr, $($name:ident $soft:ty),*) => {
        match $format {
            $(Format::$name => {
                type $F = $soft;
                $value
            })*
        }
    };
}

impl Format {
    pub fn of_long_double(target: Target) -> Format {
        match target.long_double_bytes {
            8 => Format::Double,
            16 if target.abi != Abi::SystemV64 => Format::Quad,
            _ => Format::X87,
        }
    }

    /// `None` for a wide format.
    pub fn scalar(self) -> Option<Type> {
        match self {
            Format::Single => Some(Type::F32),
            Format::Double => Some(Type::F64),
            Format::X87 | Format::Quad => None,
        }
    }

    /// Without padding.
    pub fn bits(self) -> u32 {
        in_format!(self, F => F::BITS as u32)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    pub fn smallest_normal(self) -> u128 {
        in_format!(self, F => F::smallest_normalized().to_bits())
    }

    /// The size and alignment of a wide value in memory.
    pub fn layout(self, target: Target) -> (u32, u32) {
        match self {
            Format::X87 => (target.long_double_bytes, target.member_align),
            _ => (16, target.biggest_align),
        }
    }

    pub fn abi_type(self, target: Target) -> AbiType {
        if let Some(ty) = self.scalar() {
            return AbiType::scalar(ty);
        }
        let ((size, align), is_x87) = (self.layout(target), self == Format::X87);
        let scalars = Vec::new();
        AbiType::Aggregate(Arc::new(Aggregate { size, align, scalars, in_memory: true, is_x87 }))
    }

    /// A decimal or hexadecimal constant without its suffix, correctly rounded.
    pub fn parse(self, text: &str) -> Option<u128> {
        let is_decimal = !text.contains(['x', 'X']);
        match self {
            // The standard library is many times faster.
            Format::Single if is_decimal => Some(text.parse::<f32>().ok()?.to_bits().into()),
            Format::Double if is_decimal => Some(text.parse::<f64>().ok()?.to_bits().into()),
            _ => in_format!(self, F => Some(text.parse::<F>().ok()?.to_bits())),
        }
    }

    /// `None` for an operation on integers.
    pub fn binary(self, op: BinaryOp, left: u128, right: u128) -> Option<u128> {
        in_format!(self, F => {
            let (left, right) = (F::from_bits(left), F::from_bits(right));
            let result = match op {
                BinaryOp::FAdd => left + right,
                BinaryOp::FSub => left - right,
                BinaryOp::FMul => left * right,
                BinaryOp::FDiv => left / right,
                _ => return None,
            };
            Some(result.value.to_bits())
        })
    }

    fn order(self, left: u128, right: u128) -> Option<Ordering> {
        self.widened(left).partial_cmp(&self.widened(right))
    }

    pub fn compare(self, cond: FloatCond, left: u128, right: u128) -> bool {
        let order = self.order(left, right);
        match cond {
            FloatCond::Eq => order.is_some_and(Ordering::is_eq),
            FloatCond::Ne => order.is_none_or(Ordering::is_ne),
            FloatCond::Lt => order.is_some_and(Ordering::is_lt),
            FloatCond::Le => order.is_some_and(Ordering::is_le),
            FloatCond::Gt => order.is_some_and(Ordering::is_gt),
            FloatCond::Ge => order.is_some_and(Ordering::is_ge),
            FloatCond::Unordered => order.is_none(),
        }
    }

    /// Widening is exact, so whatever goes by way of it rounds only once.
    fn widened(self, bits: u128) -> Quad {
        in_format!(self, F => F::from_bits(bits).convert(&mut false).value)
    }

    /// Bits beyond the format's own, such as padding, are ignored.
    fn significant(self, bits: u128) -> u128 {
        bits & u128::MAX >> (128 - self.bits())
    }
}

/// One side of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Signed(Type),
    Unsigned(Type),
    Float(Format),
}

impl Number {
    /// As in the IR, a float that is out of an integer's range saturates, and a NaN gives zero.
    pub fn convert(self, to: Number, bits: u128) -> u128 {
        use Number::*;
        match (self, to) {
            (Signed(ty), Float(to)) => {
                in_format!(to, F => F::from_i128(ty.signed(bits)).value.to_bits())
            }
            (Unsigned(_), Float(to)) => in_format!(to, F => F::from_u128(bits).value.to_bits()),
            (Float(from), Float(to)) => in_format!(to, F => {
                FloatConvert::<F>::convert(from.widened(bits), &mut false).value.to_bits()
            }),
            (Float(from), Signed(ty)) => {
                from.widened(bits).to_i128(ty.bits() as usize).value as u128 & ty.mask()
            }
            (Float(from), Unsigned(ty)) => from.widened(bits).to_u128(ty.bits() as usize).value,
            (Signed(from), Signed(to) | Unsigned(to)) => from.signed(bits) as u128 & to.mask(),
            (Unsigned(_), Signed(to) | Unsigned(to)) => bits & to.mask(),
        }
    }

    /// gcc's name for its machine mode.
    fn mode(self) -> &'static str {
        match self {
            Number::Float(format) => ["sf", "df", "xf", "tf"][format as usize],
            Number::Signed(Type::I128) | Number::Unsigned(Type::I128) => "ti",
            Number::Signed(Type::I64) | Number::Unsigned(Type::I64) => "di",
            _ => "si",
        }
    }

    fn abi_type(self, target: Target) -> AbiType {
        match self {
            Number::Signed(ty) | Number::Unsigned(ty) => AbiType::scalar(ty),
            Number::Float(format) => format.abi_type(target),
        }
    }
}

/// An operation on a wide format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WideHelper {
    Binary(BinaryOp, Format),
    /// It gives an `int` that compares with zero as the operands do with each other, and for
    /// `Unordered` one that is not zero if they are.
    Compare(FloatCond, Format),
    /// An integer has at least 32 bits.
    Convert(Number, Number),
}

const OPERATIONS: [(BinaryOp, &str); 4] = [
    (BinaryOp::FAdd, "add"),
    (BinaryOp::FSub, "sub"),
    (BinaryOp::FMul, "mul"),
    (BinaryOp::FDiv, "div"),
];

const COMPARISONS: [(FloatCond, &str); 7] = {
    use FloatCond::*;
    [(Eq, "eq"), (Ne, "ne"), (Lt, "lt"), (Le, "le"), (Gt, "gt"), (Ge, "ge"), (Unordered, "unord")]
};

impl WideHelper {
    pub fn name(self) -> String {
        use Number::*;
        fn word<T: PartialEq>(table: &[(T, &'static str)], key: T) -> &'static str {
            table.iter().find(|(listed, _)| *listed == key).map_or("", |&(_, word)| word)
        }
        match self {
            WideHelper::Binary(op, of) => {
                format!("__{}{}3", word(&OPERATIONS, op), Float(of).mode())
            }
            WideHelper::Compare(cond, of) => {
                format!("__{}{}2", word(&COMPARISONS, cond), Float(of).mode())
            }
            WideHelper::Convert(from, to) => {
                let (verb, count) = match (from, to) {
                    (Float(from), Float(to)) => (if from < to { "extend" } else { "trunc" }, "2"),
                    (Signed(_), _) => ("float", ""),
                    (Unsigned(_), _) => ("floatun", ""),
                    (_, Signed(_)) => ("fix", ""),
                    (_, Unsigned(_)) => ("fixuns", ""),
                };
                format!("__{verb}{}{}{count}", from.mode(), to.mode())
            }
        }
    }

    pub fn named(name: &str) -> Option<WideHelper> {
        let wide = [(Format::X87, "xf"), (Format::Quad, "tf")];
        let (format, _) =
            wide.into_iter().find(|(_, mode)| name.starts_with("__") && name.contains(mode))?;
        let integers = [Type::I32, Type::I64, Type::I128];
        let floats = [Format::Single, Format::Double, Format::X87, Format::Quad].map(Number::Float);
        let others = floats
            .into_iter()
            .chain(integers.map(Number::Signed))
            .chain(integers.map(Number::Unsigned));
        let own = Number::Float(format);
        others
            .flat_map(|other| [WideHelper::Convert(own, other), WideHelper::Convert(other, own)])
            .chain(OPERATIONS.map(|(op, _)| WideHelper::Binary(op, format)))
            .chain(COMPARISONS.map(|(cond, _)| WideHelper::Compare(cond, format)))
            .find(|helper| helper.name() == name)
    }

    /// Its operands, and its result.
    fn numbers(self) -> (Vec<Number>, Number) {
        match self {
            WideHelper::Binary(_, of) => (vec![Number::Float(of); 2], Number::Float(of)),
            WideHelper::Compare(_, of) => (vec![Number::Float(of); 2], Number::Signed(Type::I32)),
            WideHelper::Convert(from, to) => (vec![from], to),
        }
    }

    /// Whether x86's floating-point unit, if it may be used, does the work in the helper's place.
    pub fn is_x87_instruction(self) -> bool {
        let (operands, result) = self.numbers();
        operands.iter().chain([&result]).all(|number| !matches!(number.mode(), "tf" | "ti"))
    }

    pub fn signature(self, target: Target) -> Signature {
        let (operands, result) = self.numbers();
        let params = operands.iter().map(|operand| operand.abi_type(target)).collect();
        Signature { params, result: Some(result.abi_type(target)), ..Signature::default() }
    }

    pub fn evaluate(self, left: u128, right: u128) -> u128 {
        match self {
            WideHelper::Binary(op, of) => {
                of.binary(op, of.significant(left), of.significant(right)).unwrap_or(0)
            }
            WideHelper::Compare(cond, of) => {
                let order = of.order(of.significant(left), of.significant(right));
                let answer = match (cond, order) {
                    (FloatCond::Unordered, _) => order.is_none().into(),
                    (_, Some(order)) => order as i32,
                    // With a NaN, the answer is the one that makes the comparison fail.
                    (FloatCond::Gt | FloatCond::Ge, None) => -1,
                    (_, None) => 1,
                };
                (answer as u32).into()
            }
            WideHelper::Convert(from @ Number::Float(of), to) => {
                from.convert(to, of.significant(left))
            }
            WideHelper::Convert(from, to) => from.convert(to, left),
        }
    }
}
