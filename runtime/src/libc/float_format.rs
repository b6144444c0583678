//! The digits of `%f`, `%e`, `%g` and `%a`.

/// What stands between `%` and the conversion's letter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spec {
    pub left: bool,
    pub plus: bool,
    pub space: bool,
    pub alternate: bool,
    pub zero: bool,
    pub width: Option<usize>,
    pub precision: Option<usize>,
}

/// Every `double` is exact within this many digits; the standard library formats at most 65,535.
const MOST_DIGITS: usize = 4096;
const FRACTION_BITS: u32 = 52;

/// A value that is not negative, in lower case, without the `0x` of `%a`.
pub fn magnitude(value: f64, letter: u8, spec: Spec) -> String {
    if !value.is_finite() {
        return if value.is_nan() { "nan" } else { "inf" }.into();
    }
    let precision = spec.precision.unwrap_or(6).min(MOST_DIGITS);
    let (mut digits, suffix) = match letter {
        b'f' => (format!("{value:.precision$}"), String::new()),
        b'e' => with_suffix(scientific(value, precision)),
        b'g' => shortest(value, precision.max(1), spec.alternate),
        _ => hexadecimal(value, spec.precision.map(|_| precision)),
    };
    if spec.alternate && !digits.contains('.') {
        digits.push('.');
    }
    digits + &suffix
}

fn scientific(value: f64, precision: usize) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().unwrap_or(0))
}

fn with_suffix((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn shortest(value: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let (digits, exponent) = scientific(value, significant - 1);
    let (digits, suffix) = match usize::try_from(significant as i32 - 1 - exponent) {
        Ok(precision) if exponent >= -4 => (format!("{value:.precision$}"), String::new()),
        _ => with_suffix((digits, exponent)),
    };
    (if keep_zeros || !digits.contains('.') { digits } else { without_zeros(&digits) }, suffix)
}

fn without_zeros(digits: &str) -> String {
    digits.trim_end_matches('0').trim_end_matches('.').into()
}

fn hexadecimal(value: f64, precision: Option<usize>) -> (String, String) {
    let (biased, fraction) =
        ((value.to_bits() >> FRACTION_BITS) as i32, value.to_bits() % (1 << FRACTION_BITS));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let mut significand = u64::from(biased != 0) << FRACTION_BITS | fraction;
    if let Some(dropped @ 1..) = precision.map(|kept| FRACTION_BITS.saturating_sub(4 * kept as u32))
    {
        let to_even = (significand >> dropped) & 1;
        significand += (1 << (dropped - 1)) - 1 + to_even;
    }
    let (whole, fraction) =
        (significand >> FRACTION_BITS, format!("{:013x}", significand % (1 << FRACTION_BITS)));
    let digits = match precision {
        None => without_zeros(&format!("{whole}.{fraction}")),
        Some(0) => whole.to_string(),
        Some(kept) => format!("{whole}.{fraction:0<kept$.kept$}"),
    };
    (digits, format!("p{exponent:+}"))
}

/// The `double` nearest to an 80-bit x87 value.
pub fn from_x87(bits: u128) -> f64 {
    let (significand, biased) = (bits as u64, (bits >> 64) as i32 & 0x7fff);
    let magnitude = match biased {
        0x7fff if significand << 1 == 0 => f64::INFINITY,
        0x7fff => f64::NAN,
        _ => super::math::scale(significand as f64, biased - 16383 - 63),
    };
    if bits >> 79 & 1 == 1 { -magnitude } else { magnitude }
}

pub fn to_x87(value: f64) -> u128 {
    let (biased, fraction) =
        ((value.to_bits() >> FRACTION_BITS) as u32 & 0x7ff, value.to_bits() % (1 << FRACTION_BITS));
    let (exponent, significand) = match (biased, fraction) {
        (0, 0) => (0, 0),
        (0, _) => {
            (16383 - 1022 + 11 - fraction.leading_zeros(), fraction << fraction.leading_zeros())
        }
        (0x7ff, _) => (0x7fff, 1 << 63 | fraction << 11),
        _ => (biased + 16383 - 1023, 1 << 63 | fraction << 11),
    };
    u128::from(value.is_sign_negative()) << 79
        | u128::from(exponent) << 64
        | u128::from(significand)
}
