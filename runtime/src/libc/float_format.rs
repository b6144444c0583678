//! The digits of `%f`, `%e`, `%g` and `%a`: exact, and rounded half to even.

use rustc_apfloat::ieee::{Double, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert};

/// A `double` or an x87 `long double`, taken apart.
#[derive(Clone, Copy)]
pub struct Float {
    pub negative: bool,
    /// `inf` or `nan`.
    pub word: Option<&'static str>,
    /// The magnitude is `significand * 2^exponent`.
    significand: u64,
    exponent: i32,
    /// How many of the significand's bits `%a` puts after the point.
    fraction_bits: u32,
}

impl Float {
    pub fn of_double(bits: u64) -> Float {
        let (biased, fraction) = ((bits >> 52) as i32 & 0x7ff, bits % (1 << 52));
        Float {
            negative: bits >> 63 == 1,
            word: (biased == 0x7ff).then_some(if fraction == 0 { "inf" } else { "nan" }),
            significand: u64::from(biased != 0) << 52 | fraction,
            exponent: biased.max(1) - 1023 - 52,
            fraction_bits: 52,
        }
    }

    pub fn of_x87(bits: u128) -> Float {
        let (biased, significand) = ((bits >> 64) as i32 & 0x7fff, bits as u64);
        Float {
            negative: bits >> 79 & 1 == 1,
            word: (biased == 0x7fff).then_some(if significand << 1 == 0 { "inf" } else { "nan" }),
            significand,
            exponent: biased.max(1) - 16383 - 63,
            // glibc starts with a whole digit of the significand: 1 is `0x8p-3`.
            fraction_bits: 60,
        }
    }

    /// In lower case, without a sign or the `0x` of `%a`. `alternate` is the flag `#`.
    pub fn magnitude(self, letter: u8, precision: Option<usize>, alternate: bool) -> String {
        if let Some(word) = self.word {
            return word.into();
        }
        let places = precision.unwrap_or(6) as i64;
        let (mut digits, suffix) = match letter {
            b'a' => self.hexadecimal(precision),
            b'f' => (Decimal::of(self).fixed(places), String::new()),
            b'e' => Decimal::of(self).scientific(places),
            _ => Decimal::of(self).general(places.max(1)),
        };
        if !alternate && letter == b'g' || letter == b'a' && precision.is_none() {
            digits.truncate(digits.trim_end_matches('0').len());
        }
        if !alternate && digits.ends_with('.') {
            digits.pop();
        }
        digits + &suffix
    }

    fn hexadecimal(self, precision: Option<usize>) -> (String, String) {
        let all = self.fraction_bits as usize / 4;
        let (kept, mut significand) = (precision.unwrap_or(all), u128::from(self.significand));
        let mut exponent = self.exponent + self.fraction_bits as i32;
        if let dropped @ 1.. = 4 * all.saturating_sub(kept) {
            let is_odd = significand >> dropped & 1;
            significand = (significand + (1 << (dropped - 1)) - 1 + is_odd) >> dropped << dropped;
        }
        // Rounding `0xf.f` up would need two digits before the point.
        if significand >> self.fraction_bits > 0xf {
            (significand, exponent) = (significand >> 4, exponent + 4);
        }
        let digits = format!("{significand:0width$x}", width = all + 1);
        let (shown, zeros) = (&digits[1..=kept.min(all)], "0".repeat(kept.saturating_sub(all)));
        let exponent = if self.significand == 0 { 0 } else { exponent };
        (format!("{}.{shown}{zeros}", &digits[..1]), format!("p{exponent:+}"))
    }
}

/// `0.DIGITS * 10^point`. The first digit is not zero, unless there are none.
struct Decimal {
    digits: Vec<u8>,
    point: i64,
}

impl Decimal {
    /// `n * 2^-k` is `n * 5^k / 10^k`, so every digit comes from multiplying one long number.
    fn of(float: Float) -> Decimal {
        const LIMB: u128 = 10u128.pow(19);
        if float.significand == 0 {
            return Decimal { digits: Vec::new(), point: 1 };
        }
        let factor: u128 = if float.exponent < 0 { 5 } else { 2 };
        let (mut limbs, mut left) = (Vec::<u128>::new(), float.exponent.unsigned_abs());
        let (mut carry, mut step) = (u128::from(float.significand), 0);
        loop {
            for limb in &mut limbs {
                let product = *limb * factor.pow(step) + carry;
                (carry, *limb) = (product / LIMB, product % LIMB);
            }
            while carry > 0 {
                limbs.push(carry % LIMB);
                carry /= LIMB;
            }
            if left == 0 {
                break;
            }
            // 5^27 is the greatest power that fits in 64 bits.
            step = left.min(27);
            left -= step;
        }
        let text: String = limbs.iter().rev().map(|limb| format!("{limb:019}")).collect();
        let digits = text.trim_start_matches('0').as_bytes().to_vec();
        Decimal { point: digits.len() as i64 + i64::from(float.exponent.min(0)), digits }
    }

    /// Keeps the first `count` digits. Fewer than none leaves zero.
    fn round(&mut self, count: i64) {
        let rest = self.digits.split_off(count.clamp(0, self.digits.len() as i64) as usize);
        let is_odd = self.digits.last().is_some_and(|digit| digit % 2 == 1);
        let goes_up = match &rest[..] {
            [b'5', beyond @ ..] => is_odd || beyond.iter().any(|&digit| digit != b'0'),
            rest => rest.first() > Some(&b'5'),
        };
        if count >= 0 && goes_up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            }
        }
    }

    fn text(&self, indices: std::ops::Range<i64>) -> String {
        let digit = |index| usize::try_from(index).ok().and_then(|index| self.digits.get(index));
        indices.map(|index| digit(index).map_or('0', |&digit| digit.into())).collect()
    }

    fn fixed(mut self, places: i64) -> String {
        self.round(self.point + places);
        let whole = self.text(0.min(self.point - 1)..self.point);
        format!("{whole}.{}", self.text(self.point..self.point + places))
    }

    fn scientific(mut self, places: i64) -> (String, String) {
        self.round(1 + places);
        let digits = format!("{}.{}", self.text(0..1), self.text(1..1 + places));
        (digits, format!("e{:+03}", self.point - 1))
    }

    /// The exponent that chooses the form is the one after rounding.
    fn general(mut self, significant: i64) -> (String, String) {
        self.round(significant);
        match self.point {
            point if (-3..=significant).contains(&point) => {
                (self.fixed(significant - point), String::new())
            }
            _ => self.scientific(significant - 1),
        }
    }
}

/// The `double` nearest to an 80-bit x87 value.
pub fn from_x87(bits: u128) -> f64 {
    let narrow: Double = X87DoubleExtended::from_bits(bits % (1 << 80)).convert(&mut false).value;
    f64::from_bits(narrow.to_bits() as u64)
}

pub fn to_x87(value: f64) -> u128 {
    let wide: X87DoubleExtended =
        Double::from_bits(value.to_bits().into()).convert(&mut false).value;
    wide.to_bits()
}
