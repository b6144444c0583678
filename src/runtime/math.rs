//! `<math.h>`, by the host's own arithmetic.

use kjit_midend::ir::Type;

use super::{Args, Builtin, Outcome};

/// Lists a function for `double`, and with an `f` for `float`.
macro_rules! functions {
    (unary { $($name:ident: $unary:expr,)* } binary { $($name2:ident: $binary:expr,)* } $($other:expr,)*) => {
        &[
            $((stringify!($name), "d:d", |a| double($unary(double_arg(a, 0)))),)*
            $((concat!(stringify!($name), "f"), "f:f", |a| float($unary(float_arg(a, 0)))),)*
            $((stringify!($name2), "d:dd", |a| double($binary(double_arg(a, 0), double_arg(a, 1)))),)*
            $((concat!(stringify!($name2), "f"), "f:ff", |a| float($binary(float_arg(a, 0), float_arg(a, 1)))),)*
            $($other,)*
        ]
    };
}

pub const FUNCTIONS: &[Builtin] = functions! {
    unary {
        acos: f64::acos, acosh: f64::acosh, asin: f64::asin, asinh: f64::asinh, atan: f64::atan, atanh: f64::atanh,
        cbrt: f64::cbrt, ceil: f64::ceil, cos: f64::cos, cosh: f64::cosh, exp: f64::exp, exp2: f64::exp2,
        expm1: f64::exp_m1, fabs: f64::abs, floor: f64::floor, log: f64::ln, log10: f64::log10, log1p: f64::ln_1p,
        log2: f64::log2, nearbyint: f64::round_ties_even, rint: f64::round_ties_even, round: f64::round,
        sin: f64::sin, sinh: f64::sinh, sqrt: f64::sqrt, tan: f64::tan, tanh: f64::tanh, trunc: f64::trunc,
    }
    binary {
        atan2: f64::atan2, copysign: f64::copysign, fmax: f64::max, fmin: f64::min, fmod: std::ops::Rem::rem,
        fdim: |x: f64, y| if x <= y { 0.0 } else { x - y }, hypot: f64::hypot, pow: f64::powf,
    }
    ("fma", "d:ddd", |a| double(double_arg(a, 0).mul_add(double_arg(a, 1), double_arg(a, 2)))),
    ("ldexp scalbn", "d:di", |a| double(scale(double_arg(a, 0), a.int(1)))),
    ("ldexpf scalbnf", "f:fi", |a| float(scale(float_arg(a, 0), a.int(1)))),
    ("lround", "w:d", |a| Ok(double_arg(a, 0).round() as i64 as u64)),
    ("llround", "q:d", |a| Ok(double_arg(a, 0).round() as i64 as u64)),
    ("lrint", "w:d", |a| Ok(double_arg(a, 0).round_ties_even() as i64 as u64)),
    ("llrint", "q:d", |a| Ok(double_arg(a, 0).round_ties_even() as i64 as u64)),
    ("frexp", "d:dw", frexp),
    ("modf", "d:dw", modf),
};

fn double_arg(args: &Args, index: usize) -> f64 {
    f64::from_bits(args.word(index))
}

fn float_arg(args: &Args, index: usize) -> f64 {
    f32::from_bits(args.word(index) as u32).into()
}

fn double(value: f64) -> Outcome {
    Ok(value.to_bits())
}

fn float(value: f64) -> Outcome {
    Ok((value as f32).to_bits().into())
}

/// Multiplies by a power of two, in steps that are each a finite `double`.
pub fn scale(value: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-3000, 3000);
    [exponent / 3, exponent / 3, exponent - exponent / 3 * 2]
        .iter()
        .fold(value, |value, &step| value * 2f64.powi(step))
}

fn frexp(args: &Args) -> Outcome {
    let value = double_arg(args, 0);
    let shift = if value.is_subnormal() { 64 } else { 0 };
    let biased = (scale(value, shift).to_bits() >> 52) as i32 & 0x7ff;
    let exponent = if value == 0.0 || !value.is_finite() { 0 } else { biased - 1022 - shift };
    args.program().write_scalar(args.word(1), Type::I32, exponent as u128)?;
    double(scale(value, -exponent))
}

fn modf(args: &Args) -> Outcome {
    let value = double_arg(args, 0);
    args.program().write(args.word(1), &value.trunc().to_le_bytes())?;
    double(if value.is_infinite() { 0.0 } else { value.fract() }.copysign(value))
}
