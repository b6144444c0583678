//! The expression that replaces a division or one of Linux's rounding macros.
//!
//! Each form lists its replacements, the most idiomatic first, each under the conditions in which
//! it has the original's value and type. The first whose helpers are in the user's headers wins.
//! Some well-known helpers are in no list: `mul_u64_u32_div` traps on x86_64 where `mult_frac`
//! wraps, and `ktime_divns` stops the kernel on a negative divisor and rounds a large one.

use super::types::{Fit, Operands, Sign};

/// What the user wrote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Operator {
        remainder: bool,
        assigns: bool,
    },
    /// `DIV_ROUND_UP`: `(a + b - 1) / b`.
    Ceiling,
    /// `DIV_ROUND_CLOSEST`: `(a + b / 2) / b`, with `-` if both are signed and differ in sign.
    Closest,
    /// `roundup`: `(a + (b - 1)) / b * b`.
    NextMultiple,
    /// `rounddown`: `a - a % b`.
    LastMultiple,
    /// `mult_frac`: `q * b + r * b / c`, where `q` and `r` are `a / c` and `a % c` in `a`'s type.
    Fraction,
}

impl Form {
    pub fn of_operator(operator: &str) -> Option<Form> {
        let (remainder, assigns) = (operator.starts_with('%'), operator.ends_with('='));
        operator.starts_with(['/', '%']).then_some(Form::Operator { remainder, assigns })
    }

    pub fn of_macro(name: &str) -> Option<Form> {
        Some(match name.trim_start_matches("__KERNEL_") {
            "DIV_ROUND_UP" => Form::Ceiling,
            "DIV_ROUND_CLOSEST" => Form::Closest,
            "roundup" => Form::NextMultiple,
            "rounddown" => Form::LastMultiple,
            "mult_frac" => Form::Fraction,
            _ => return None,
        })
    }

    pub fn is_macro(self) -> bool {
        !matches!(self, Form::Operator { .. })
    }

    pub fn copies_divisor(self) -> bool {
        matches!(self, Form::Closest | Form::NextMultiple | Form::Fraction)
    }

    /// The names of its operands.
    pub fn operands(self) -> &'static [&'static str] {
        if self == Form::Fraction { &["a", "b", "c"] } else { &["a", "b"] }
    }
}

#[derive(PartialEq, Eq)]
pub struct Replacement {
    /// C in which `$a`, `$b` and `$c` are the operands, and any other `$name` is its own variable.
    pub template: String,
    pub header: &'static str,
    /// The operands that may have side effects, and that the template repeats.
    pub repeated: Vec<&'static str>,
    differs_in_sign: bool,
}

impl Replacement {
    /// `last` is the division, or for `mult_frac` the last one, whose `first` may have 32 bits.
    pub fn choose(
        form: Form,
        last: &Operands,
        first: Option<Operands>,
        header_of: impl Fn(&str) -> Option<&'static str>,
    ) -> Option<Replacement> {
        let with_header = |template: String| {
            let headers: Option<Vec<_>> = called(&template).map(&header_of).collect();
            Some((*headers?.first()?, template))
        };
        let mut candidates = candidates(form, last, first.as_ref()).into_iter().flatten();
        let (header, template) = candidates.find_map(with_header)?;

        let has_effects = |name: &str| match name {
            // `DIV_ROUND_UP` evaluates its divisor twice, and so does what stands for it.
            "b" if form == Form::Ceiling => false,
            "b" if form != Form::Fraction => !last.divisor.is_repeatable,
            "c" => !last.divisor.is_repeatable,
            _ => !last.dividend.is_repeatable,
        };
        let repeats = |name: &str| template.matches(&format!("${name}")).count() > 1;
        let repeated = form.operands().iter().copied();
        let repeated = repeated.filter(|name| has_effects(name) && repeats(name)).collect();
        Some(Replacement { header, repeated, differs_in_sign: last.sign == Sign::Either, template })
    }

    pub fn help(&self, form: Form) -> String {
        let mut help = format!("use `{}` from <{}>", self.template.replace('$', ""), self.header);
        if form.is_macro() {
            help += " in place of the macro";
        }
        if !self.repeated.is_empty() {
            help +=
                &format!(", with the side effects taken out of {}", self.repeated.join(" and "));
        }
        if self.differs_in_sign {
            help += ". The division is unsigned only in builds where its unsigned part has 64 \
                bits: if that is not meant, cast that part first";
        }
        help
    }
}

/// The helpers that a template calls.
fn called(template: &str) -> impl Iterator<Item = &str> {
    let heads = template.split_inclusive('(').filter_map(|part| part.strip_suffix('('));
    let names =
        heads.filter_map(|head| head.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
    names.filter(|name| !["", "typeof", "__builtin_choose_expr"].contains(name))
}

fn candidates(form: Form, it: &Operands, first: Option<&Operands>) -> Vec<Option<String>> {
    let when = |condition: bool, template: &str| condition.then(|| template.to_owned());
    let is = |sign| it.is_uniform() && it.sign == sign;
    let is_narrow = |sign| is(sign) && it.fit == Fit::Bits32;
    let divided = |dividend: &str| quotient(it, dividend, "$b", "$a / $b");
    match form {
        Form::Operator { remainder, assigns } => {
            let values = if remainder { remainders(it) } else { quotients(it) };
            let store = if assigns { "$a = " } else { "" };
            values.into_iter().map(|value| Some(format!("{store}{}", value?))).collect()
        }
        Form::Ceiling => vec![
            when(is_narrow(Sign::Unsigned) && it.divisor.is_repeatable, "DIV_ROUND_UP_ULL($a, $b)"),
            when(is(Sign::Unsigned) && it.divisor.is_repeatable, "DIV64_U64_ROUND_UP($a, $b)"),
            Some(divided("$a + $b - 1")),
        ],
        Form::Closest => {
            let argument_is_signed = it.dividend.terms.first().is_some_and(|term| term.signed);
            let goes_by_signs = argument_is_signed && it.divisor.signed;
            vec![
                when(is_narrow(Sign::Unsigned) && !goes_by_signs, "DIV_ROUND_CLOSEST_ULL($a, $b)"),
                // It halves the divisor as a `u64`, which differs for a negative one.
                when(
                    is(Sign::Unsigned) && !it.divisor_may_be_negative(),
                    "DIV64_U64_ROUND_CLOSEST($a, $b)",
                ),
                when(is_narrow(Sign::Signed) && goes_by_signs, "DIV_S64_ROUND_CLOSEST($a, $b)"),
                Some(divided(match goes_by_signs {
                    true => "($a > 0) == ($b > 0) ? $a + $b / 2 : $a - $b / 2",
                    false => "$a + $b / 2",
                })),
            ]
        }
        Form::NextMultiple => vec![
            when(is_narrow(Sign::Unsigned), "roundup_u64($a, $b)"),
            Some(divided("$a + ($b - 1)") + " * $b"),
        ],
        Form::LastMultiple => vec![Some(divided("$a") + " * $b")],
        Form::Fraction => {
            let whole = first.map_or("$a / $c".into(), |it| quotient(it, "$a", "$c", "$a / $c"));
            let part = quotient(it, "$r * $b", "$c", "$a * $b / $c");
            let parts = format!("typeof($a) $q = {whole}, $r = $a - $q * $c");
            vec![Some(format!("({{ {parts}; $q * $b + {part}; }})"))]
        }
    }
}

fn quotients(it: &Operands) -> Vec<Option<String>> {
    let is_time = it.dividend.type_name == "ktime_t" && it.sign == Sign::Signed;
    let of_time = match it.constant.filter(|_| is_time) {
        Some(1_000) => Some("ktime_to_us($a)".to_owned()),
        Some(1_000_000) => Some("ktime_to_ms($a)".to_owned()),
        _ => None,
    };
    vec![of_time, Some(quotient(it, "$a", "$b", "$a / $b"))]
}

fn remainders(it: &Operands) -> Vec<Option<String>> {
    let divisor = converted(it, "$b", it.divisor_may_be_negative(), "$a / $b");
    let dividend = converted(it, "$a", it.dividend.signed, "$a / $b");
    let (letter, result) = match it.sign {
        Sign::Signed => ('s', "s64".to_owned()),
        _ => ('u', narrow_type(it, "$a / $b").unwrap_or("u64".into())),
    };
    let (bits, stem) = if it.fit == Fit::Bits32 { (32, "div") } else { (64, "div64") };
    let cast = if result.ends_with(&bits.to_string()) { "".into() } else { format!("({result})") };
    let call = format!("{stem}_{letter}64_rem({dividend}, {divisor}, &$rem)");
    let through_pointer = format!("({{ {letter}{bits} $rem; {call}; {cast}$rem; }})");
    vec![
        (it.sign != Sign::Either).then_some(through_pointer),
        Some(format!("$a - {} * $b", quotient(it, "$a", "$b", "$a / $b"))),
    ]
}

/// `dividend / divisor` through a helper. `original` is an expression of the same type.
fn quotient(it: &Operands, dividend: &str, divisor: &str, original: &str) -> String {
    let dividend = converted(it, dividend, it.dividend.signed, original);
    let divisor = converted(it, divisor, it.divisor_may_be_negative(), original);
    let [unsigned, signed] = match it.fit {
        Fit::Bits32 => ["div_u64", "div_s64"],
        Fit::Long => ["div64_ul", "div64_long"],
        Fit::Bits64 => ["div64_u64", "div64_s64"],
    }
    .map(|helper| format!("{helper}({dividend}, {divisor})"));
    match it.sign {
        Sign::Signed => signed,
        Sign::Unsigned => converted(it, &unsigned, true, original),
        Sign::Either => {
            format!("__builtin_choose_expr((typeof({original}))-1 > 0, {unsigned}, {signed})")
        }
    }
}

/// The type of a division that has 32 bits in other builds.
fn narrow_type(it: &Operands, original: &str) -> Option<String> {
    match it.addresses[..] {
        [] => None,
        [address] => Some(address.to_owned()),
        _ => Some(format!("typeof({original})")),
    }
}

/// Where such a division has 32 bits, an operand of -1 is 2^32 - 1, and the result is no `u64`.
fn converted(it: &Operands, value: &str, matters: bool, original: &str) -> String {
    let is_operation = value.starts_with(['$', '(']) && value.contains(' ');
    match narrow_type(it, original).filter(|_| matters) {
        Some(ty) if is_operation => format!("({ty})({value})"),
        Some(ty) => format!("({ty}){value}"),
        None => value.to_owned(),
    }
}
