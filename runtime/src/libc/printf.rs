//! The one formatter behind `printf`, `snprintf` and `printk`.

use kjit_jit::{Fault, VaList};
use kjit_midend::ir::Type;

use super::float_format::{self, Spec};
use crate::guest::{Guest, Pointer};

/// A greater width or precision is taken as this.
const WIDEST: usize = 1 << 20;

/// Gives the text for `%p` and the letters after it, which is then padded as the spec says.
pub type PointerExtension = fn(&Guest, &mut Spec, &[u8], Pointer) -> Result<Vec<u8>, Fault>;

#[derive(Clone, Copy)]
pub enum Dialect {
    Standard,
    Kernel(PointerExtension),
}

pub fn format(
    guest: &Guest,
    template: &[u8],
    list: &mut VaList,
    dialect: Dialect,
) -> Result<Vec<u8>, Fault> {
    let mut formatter = Formatter { guest, list, dialect, rest: template, output: Vec::new() };
    while let Some(percent) = formatter.rest.iter().position(|&byte| byte == b'%') {
        formatter.output.extend_from_slice(&formatter.rest[..percent]);
        formatter.rest = &formatter.rest[percent + 1..];
        formatter.conversion()?;
    }
    formatter.output.extend_from_slice(formatter.rest);
    Ok(formatter.output)
}

/// Takes a length modifier off the front of `rest`, and gives the integer type that it asks for.
pub(super) fn length_modifier(rest: &mut &[u8], word: Type) -> Type {
    let (length, ty) = match rest {
        [b'h', b'h', ..] => (2, Type::I8),
        [b'h', ..] => (1, Type::I16),
        [b'l', b'l', ..] => (2, Type::I64),
        [b'L' | b'q' | b'j', ..] => (1, Type::I64),
        [b'l' | b'z' | b'Z' | b't', ..] => (1, word),
        _ => (0, Type::I32),
    };
    *rest = &rest[length..];
    ty
}

/// Takes a decimal number off the front of `rest`.
pub(super) fn decimal(rest: &mut &[u8]) -> Option<usize> {
    let digits = take_while(rest, u8::is_ascii_digit);
    let push = |number: usize, digit: &u8| (number * 10 + usize::from(digit - b'0')).min(WIDEST);
    (!digits.is_empty()).then(|| digits.iter().fold(0, push))
}

pub(super) fn take_while<'a>(rest: &mut &'a [u8], accept: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| accept(byte)).count());
    taken
}

struct Formatter<'a, 'list> {
    guest: &'a Guest<'a>,
    list: &'a mut VaList<'list>,
    dialect: Dialect,
    rest: &'a [u8],
    output: Vec<u8>,
}

impl Formatter<'_, '_> {
    fn conversion(&mut self) -> Result<(), Fault> {
        let start = self.rest;
        let spec = self.spec()?;
        let long_double = self.rest.starts_with(b"L");
        let ty = length_modifier(&mut self.rest, self.guest.word());
        match self.rest.split_off_first().copied() {
            Some(b'%') => self.output.push(b'%'),
            Some(letter @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b')) => {
                let bits = self.list.arg(ty.max(Type::I32))? & ty.mask();
                self.integer(
                    spec,
                    letter,
                    if matches!(letter, b'd' | b'i') { ty.signed(bits) } else { bits as i128 },
                );
            }
            Some(letter @ (b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A')) => {
                let value = if long_double {
                    self.long_double()?
                } else {
                    f64::from_bits(self.list.arg(Type::F64)? as u64)
                };
                self.float(spec, letter, value);
            }
            Some(b'c') => {
                let character = self.list.arg(Type::I32)? as u8;
                self.text(spec, &[character]);
            }
            Some(b's') => self.string(spec)?,
            Some(b'p') => self.pointer(spec)?,
            Some(b'n') => {
                let address = self.word()?;
                self.guest.program.write_scalar(address, ty, self.output.len() as u128)?;
            }
            _ => {
                self.output.push(b'%');
                self.output.extend_from_slice(&start[..start.len() - self.rest.len()]);
            }
        }
        Ok(())
    }

    fn spec(&mut self) -> Result<Spec, Fault> {
        let flags = take_while(&mut self.rest, |byte| b"-+ #0'".contains(byte));
        let [left, plus, space, alternate, zero] = b"-+ #0".map(|flag| flags.contains(&flag));
        let mut spec = Spec { left, plus, space, alternate, zero, width: None, precision: None };
        if let Some(width) = self.count()? {
            spec.left |= width < 0;
            spec.width = Some(width.unsigned_abs().min(WIDEST));
        }
        if self.skip(b'.') {
            spec.precision = usize::try_from(self.count()?.unwrap_or(0)).ok();
        }
        Ok(spec)
    }

    fn skip(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// A number, or a `*` that takes one from the arguments.
    fn count(&mut self) -> Result<Option<isize>, Fault> {
        if self.skip(b'*') {
            return Ok(Some(self.list.arg(Type::I32)? as i32 as isize));
        }
        Ok(decimal(&mut self.rest).map(|number| number as isize))
    }

    fn word(&mut self) -> Result<u64, Fault> {
        Ok(self.list.arg(self.guest.word())? as u64)
    }

    fn long_double(&mut self) -> Result<f64, Fault> {
        let target = self.guest.target;
        let size @ 10.. = target.long_double_bytes.into() else {
            return Ok(f64::from_bits(self.list.arg(Type::F64)? as u64));
        };
        let at = self.list.in_memory(size, size.min(target.member_align.into()));
        let bytes = self.guest.bytes(Pointer(at), 10)?;
        Ok(float_format::from_x87(kjit_jit::Value::Bytes(bytes).bits()))
    }

    fn integer(&mut self, spec: Spec, letter: u8, value: i128) {
        let magnitude = value.unsigned_abs();
        let mut digits = match letter {
            _ if magnitude == 0 && spec.precision == Some(0) => String::new(),
            b'o' => format!("{magnitude:o}"),
            b'x' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            b'b' => format!("{magnitude:b}"),
            _ => magnitude.to_string(),
        };
        digits.insert_str(
            0,
            &"0".repeat(spec.precision.unwrap_or(0).min(WIDEST).saturating_sub(digits.len())),
        );
        let marked =
            spec.alternate && (magnitude != 0 || matches!(self.dialect, Dialect::Kernel(_)));
        let prefix = match letter {
            b'd' | b'i' => sign(spec, value < 0),
            b'o' if spec.alternate && !digits.starts_with('0') => "0",
            b'x' if marked => "0x",
            b'X' if marked => "0X",
            b'b' if marked => "0b",
            _ => "",
        };
        self.pad(
            Spec { zero: spec.zero && spec.precision.is_none(), ..spec },
            prefix,
            digits.as_bytes(),
        );
    }

    fn float(&mut self, spec: Spec, letter: u8, value: f64) {
        let mut prefix = sign(spec, value.is_sign_negative()).to_owned();
        if letter.eq_ignore_ascii_case(&b'a') && value.is_finite() {
            prefix += "0x";
        }
        let mut digits = float_format::magnitude(value.abs(), letter.to_ascii_lowercase(), spec);
        if letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(Spec { zero: spec.zero && value.is_finite(), ..spec }, &prefix, digits.as_bytes());
    }

    fn string(&mut self, spec: Spec) -> Result<(), Fault> {
        let limit = spec.precision.unwrap_or(usize::MAX);
        let text = match self.word()? {
            0 => b"(null)".iter().take(limit).copied().collect(),
            address => self.guest.program.read_c_string(address, limit)?,
        };
        self.text(spec, &text);
        Ok(())
    }

    fn pointer(&mut self, mut spec: Spec) -> Result<(), Fault> {
        let address = self.word()?;
        match (self.dialect, address) {
            (Dialect::Standard, 0) => self.text(spec, b"(nil)"),
            (Dialect::Standard, _) => {
                self.integer(Spec { alternate: true, ..spec }, b'x', address.into())
            }
            (Dialect::Kernel(extend), _) => {
                let extension = take_while(&mut self.rest, u8::is_ascii_alphanumeric);
                let text = extend(self.guest, &mut spec, extension, Pointer(address))?;
                self.text(spec, &text);
            }
        }
        Ok(())
    }

    fn text(&mut self, spec: Spec, text: &[u8]) {
        self.pad(Spec { zero: false, ..spec }, "", text);
    }

    fn pad(&mut self, spec: Spec, prefix: &str, body: &[u8]) {
        let missing = spec.width.unwrap_or(0).saturating_sub(prefix.len() + body.len());
        let fill = |byte, wanted: bool| std::iter::repeat_n(byte, if wanted { missing } else { 0 });
        self.output.extend(fill(b' ', !spec.left && !spec.zero));
        self.output.extend(prefix.bytes().chain(fill(b'0', !spec.left && spec.zero)));
        self.output.extend_from_slice(body);
        self.output.extend(fill(b' ', spec.left));
    }
}

fn sign(spec: Spec, negative: bool) -> &'static str {
    match spec {
        _ if negative => "-",
        Spec { plus: true, .. } => "+",
        Spec { space: true, .. } => " ",
        _ => "",
    }
}
