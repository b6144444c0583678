//! `<math.h>`, by the host's own arithmetic.

use crate::guest::{Builtin, Pointer, builtins};

/// Lists each function for `double` and for `float`, and then the others.
macro_rules! functions {
    ($c:ident; $($double:ident $float:ident($($x:ident),*): $body:expr,)* ; $($other:tt)*) => {
        builtins![$c;
            $(fn $double($($x: f64),*) -> f64 { $body })*
            $(fn $float($($x: f32),*) -> f32 { $(let $x = f64::from($x);)* ($body) as f32 })*
            $($other)*
        ]
    };
}

pub const FUNCTIONS: &[Builtin] = functions![c;
    acos acosf(x): x.acos(), acosh acoshf(x): x.acosh(), asin asinf(x): x.asin(),
    asinh asinhf(x): x.asinh(), atan atanf(x): x.atan(), atanh atanhf(x): x.atanh(),
    cbrt cbrtf(x): x.cbrt(), ceil ceilf(x): x.ceil(), cos cosf(x): x.cos(), cosh coshf(x): x.cosh(),
    exp expf(x): x.exp(), exp2 exp2f(x): x.exp2(), expm1 expm1f(x): x.exp_m1(),
    fabs fabsf(x): x.abs(), floor floorf(x): x.floor(), log logf(x): x.ln(),
    log10 log10f(x): x.log10(), log1p log1pf(x): x.ln_1p(), log2 log2f(x): x.log2(),
    nearbyint nearbyintf(x): x.round_ties_even(), rint rintf(x): x.round_ties_even(),
    round roundf(x): x.round(), sin sinf(x): x.sin(), sinh sinhf(x): x.sinh(),
    sqrt sqrtf(x): x.sqrt(), tan tanf(x): x.tan(), tanh tanhf(x): x.tanh(),
    trunc truncf(x): x.trunc(), atan2 atan2f(y, x): y.atan2(x), fmod fmodf(x, y): x % y,
    copysign copysignf(x, y): x.copysign(y), fmax fmaxf(x, y): x.max(y), fmin fminf(x, y): x.min(y),
    fdim fdimf(x, y): if x <= y { 0.0 } else { x - y }, hypot hypotf(x, y): x.hypot(y),
    pow powf(x, y): x.powf(y),
    ;
    fn fma(x: f64, y: f64, z: f64) -> f64 { x.mul_add(y, z) }
    fn ldexp | scalbn(x: f64, exponent: i32) -> f64 { scale(x, exponent) }
    fn ldexpf | scalbnf(x: f32, exponent: i32) -> f32 { scale(x.into(), exponent) as f32 }
    fn lround(x: f64) -> isize { x.round() as isize }
    fn llround(x: f64) -> i64 { x.round() as i64 }
    fn lrint(x: f64) -> isize { x.round_ties_even() as isize }
    fn llrint(x: f64) -> i64 { x.round_ties_even() as i64 }
    fn frexp(x: f64, power: Pointer) -> f64 {
        let shift = if x.is_subnormal() { 64 } else { 0 };
        let biased = (scale(x, shift).to_bits() >> 52) as i32 & 0x7ff;
        let exponent = if x == 0.0 || !x.is_finite() { 0 } else { biased - 1022 - shift };
        c.store(power, exponent)?;
        scale(x, -exponent)
    }
    fn modf(x: f64, whole: Pointer) -> f64 {
        c.store(whole, x.trunc())?;
        if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)
    }
];

/// Multiplies by a power of two, in steps that are each a finite `double`.
pub fn scale(value: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-3000, 3000);
    [exponent / 3, exponent / 3, exponent - exponent / 3 * 2]
        .iter()
        .fold(value, |value, &step| value * 2f64.powi(step))
}
