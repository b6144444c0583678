//! The one formatter behind `printf`, `snprintf` and `printk`: glibc's in the C locale, or Linux's.

use kjit_jit::VaList;
use kjit_midend::ir::Type;

use super::directive::{Length, Spec, decimal, position, skip, take_while};
use super::errno::{self, EILSEQ, EINVAL, EOVERFLOW};
use super::float_format::Float;
use crate::error::{Result, abort};
use crate::guest::{Guest, Pointer};

/// A field that needs more bytes of padding than this ends the call.
const WIDEST: usize = 1 << 26;

/// Gives the text for `%p` and the letters after it, which is then padded as the spec says.
pub type PointerExtension = fn(&Guest, &mut Spec, &[u8], Pointer) -> Result<Vec<u8>>;

#[derive(Clone, Copy)]
pub enum Dialect {
    Standard,
    Kernel(PointerExtension),
}

pub struct Formatted {
    pub text: Vec<u8>,
    /// The text stops short, and `errno` says why. It never does in the kernel's dialect.
    pub failed: bool,
}

pub fn format(guest: &Guest, template: &[u8], list: VaList, dialect: Dialect) -> Result<Formatted> {
    let is_kernel = matches!(dialect, Dialect::Kernel(_));
    let (mut rest, mut pieces) = (template, Vec::new());
    while !rest.is_empty() {
        let literal = take_while(&mut rest, |&byte| byte != b'%');
        let directive = skip(&mut rest, b'%').then(|| Directive::take(&mut rest, is_kernel));
        pieces.push((literal, directive));
    }
    let mut formatter =
        Formatter { guest, list, dialect, is_kernel, numbered: Vec::new(), text: Vec::new() };
    formatter.fetch_numbered(pieces.iter().filter_map(|(_, directive)| directive.as_ref()))?;
    for (literal, directive) in &pieces {
        formatter.text.extend_from_slice(literal);
        if let Some(directive) = directive
            && let Some(number) = formatter.convert(directive)?
        {
            errno::set(guest, number)?;
            return Ok(Formatted { text: formatter.text, failed: true });
        }
    }
    Ok(Formatted { text: formatter.text, failed: false })
}

/// A width or a precision.
#[derive(Clone, Copy)]
enum Count {
    Written(usize),
    /// `*`, or `*2$`.
    Argument(Option<usize>),
}

#[derive(Clone, Copy)]
enum Class {
    Scalar(Type),
    X87,
}

struct Directive<'a> {
    written: &'a [u8],
    position: Option<usize>,
    flags: &'a [u8],
    width: Option<Count>,
    precision: Option<Count>,
    length: Length,
    /// Zero if the template ends first.
    letter: u8,
    /// The kernel's letters after `%p`.
    extension: &'a [u8],
}

impl<'a> Directive<'a> {
    fn take(rest: &mut &'a [u8], is_kernel: bool) -> Directive<'a> {
        let start = *rest;
        let numbered = |rest: &mut &[u8]| if is_kernel { None } else { position(rest) };
        let count = |rest: &mut &[u8]| match skip(rest, b'*') {
            true => Some(Count::Argument(numbered(rest))),
            false => decimal(rest).map(Count::Written),
        };
        let position = numbered(rest);
        let known: &[u8] = if is_kernel { b"-+ #0" } else { b"-+ #0'I" };
        let (flags, width) = (take_while(rest, |byte| known.contains(byte)), count(rest));
        // A bare point is a precision of zero in C, and none in the kernel.
        let bare = (!is_kernel).then_some(Count::Written(0));
        let precision = if skip(rest, b'.') { count(rest).or(bare) } else { None };
        let is_unknown = is_kernel && matches!(rest, [b'j' | b'q' | b'Z', ..]);
        let length = if is_unknown { Length::Plain } else { Length::take(rest) };
        let letter = rest.split_off_first().copied().unwrap_or(0);
        let extension =
            take_while(rest, |byte| is_kernel && letter == b'p' && byte.is_ascii_alphanumeric());
        let written = &start[..start.len() - rest.len()];
        Directive { written, position, flags, width, precision, length, letter, extension }
    }

    /// How its value is passed, if it has one.
    fn class(&self, guest: &Guest) -> Option<Class> {
        let is_x87 = self.length == Length::Longest && guest.target.long_double_bytes > 8;
        Some(Class::Scalar(match self.letter {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B' => {
                self.length.integer(guest.word()).max(Type::I32)
            }
            b'c' | b'C' => Type::I32,
            b's' | b'S' | b'p' | b'n' => guest.word(),
            letter if !b"fega".contains(&letter.to_ascii_lowercase()) => return None,
            _ if is_x87 => return Some(Class::X87),
            _ => Type::F64,
        }))
    }
}

struct Formatter<'a> {
    guest: &'a Guest<'a>,
    list: VaList<'a>,
    dialect: Dialect,
    is_kernel: bool,
    /// The arguments up to the last that has a number.
    numbered: Vec<u128>,
    text: Vec<u8>,
}

impl Formatter<'_> {
    /// In `%2$s %1$lld` the place of the string depends on the type of the number, so all the
    /// types are needed before any value.
    fn fetch_numbered<'d>(&mut self, all: impl Iterator<Item = &'d Directive<'d>>) -> Result<()> {
        let (int, mut classes) = (Class::Scalar(Type::I32), Vec::new());
        for directive in all {
            let counts = [directive.width, directive.precision].map(|count| match count {
                Some(Count::Argument(position)) => position.map(|index| (index, int)),
                _ => None,
            });
            let value = directive.position.zip(directive.class(self.guest));
            for (index, class) in counts.into_iter().chain([value]).flatten() {
                classes.resize(classes.len().max(index + 1), int);
                classes[index] = class;
            }
        }
        let start = self.list.clone();
        let values = classes.into_iter().map(|class| self.fetch(None, class));
        self.numbered = values.collect::<Result<_>>()?;
        self.list = start;
        Ok(())
    }

    fn fetch(&mut self, position: Option<usize>, class: Class) -> Result<u128> {
        match (position, class) {
            (Some(index), _) => Ok(self.numbered[index]),
            (None, Class::Scalar(ty)) => self.list.arg(ty),
            (None, Class::X87) => {
                let size = u64::from(self.guest.target.long_double_bytes);
                let at = self.list.in_memory(size, 1 << size.trailing_zeros());
                Ok(kjit_jit::Value::Bytes(self.guest.bytes(Pointer(at), 10)?).bits())
            }
        }
    }

    fn spec(&mut self, directive: &Directive) -> Result<Spec> {
        let [left, plus, space, alternate, zero] =
            b"-+ #0".map(|flag| directive.flags.contains(&flag));
        let least = if self.is_kernel { 0 } else { -1 };
        let mut value = |count| match count {
            Count::Written(number) => Ok(number as i64),
            Count::Argument(at) => {
                self.fetch(at, Class::Scalar(Type::I32)).map(|bits| i64::from(bits as i32))
            }
        };
        let width = directive.width.map(&mut value).transpose()?;
        // A negative precision is none in C, and zero in the kernel.
        let precision = directive.precision.map(&mut value).transpose()?;
        let precision = precision.and_then(|count| usize::try_from(count.max(least)).ok());
        let left = left || width.is_some_and(i64::is_negative);
        let width = width.map(|count| count.unsigned_abs() as usize);
        Ok(Spec { left, plus, space, alternate, zero, width, precision })
    }

    /// Gives the error number if the directive fails.
    fn convert(&mut self, directive: &Directive) -> Result<Option<i32>> {
        let &Directive { letter, length, written, .. } = directive;
        let quoted = || String::from_utf8_lossy(written);
        if self.is_kernel && !b"diuoxXcsp%".contains(&letter) {
            return abort(format!("a `WARN` fired: the kernel's formats have no `%{}`", quoted()));
        }
        let spec = self.spec(directive)?;
        let padding = spec.width.max(spec.precision.filter(|_| letter != b's')).unwrap_or(0);
        if padding > i32::MAX as usize && !self.is_kernel {
            return Ok(Some(EOVERFLOW));
        } else if padding > WIDEST {
            return abort(format!("`%{}` is over the limit of 64 MiB for a field", quoted()));
        }
        let class = directive.class(self.guest);
        let bits = class.map_or(Ok(0), |class| self.fetch(directive.position, class))?;
        let (ty, address) = (length.integer(self.guest.word()), Pointer(bits as u64));
        let is_wide = !self.is_kernel && (length == Length::Long || letter.is_ascii_uppercase());
        match (letter, class) {
            (0, _) => return Ok(Some(EINVAL)),
            (b'%', _) => self.text.push(b'%'),
            (b'm', _) => self.cut(spec, errno::text(self.guest)?.as_bytes()),
            (_, None) => self.text.extend([b"%", written].concat()),
            (_, Some(Class::X87)) => self.float(spec, letter, Float::of_x87(bits)),
            (_, Some(Class::Scalar(Type::F64))) => {
                self.float(spec, letter, Float::of_double(bits as u64))
            }
            (b'd' | b'i', _) => self.integer(spec, letter, ty.signed(bits & ty.mask())),
            (b'c' | b'C', _) if is_wide && bits > 0x7f => return Ok(Some(EILSEQ)),
            (b'c' | b'C', _) => self.words(spec, &[bits as u8]),
            (b's' | b'S', _) => return self.string(spec, address, is_wide),
            (b'p', _) => self.pointer(spec, directive.extension, address)?,
            (b'n', _) => self.guest.program.write_scalar(address.0, ty, self.text.len() as u128)?,
            _ => self.integer(spec, letter, (bits & ty.mask()) as i128),
        }
        Ok(None)
    }

    fn integer(&mut self, mut spec: Spec, letter: u8, value: i128) {
        let magnitude = value.unsigned_abs();
        let digits = match letter {
            _ if magnitude == 0 && spec.precision == Some(0) && !self.is_kernel => String::new(),
            b'o' => format!("{magnitude:o}"),
            b'x' | b'p' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            b'b' | b'B' => format!("{magnitude:b}"),
            _ => magnitude.to_string(),
        };
        let digits = "0".repeat(spec.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        // C's `#` adds only what is missing to tell the base. The kernel's adds it regardless.
        let lacks_zero = if self.is_kernel { magnitude != 0 } else { !digits.starts_with('0') };
        let prefix = match letter {
            b'd' | b'i' => sign(spec, value < 0).into(),
            b'p' => format!("{}0x", sign(spec, false)),
            b'o' if spec.alternate && lacks_zero => "0".into(),
            b'x' | b'X' | b'b' | b'B' if spec.alternate && (magnitude != 0 || self.is_kernel) => {
                format!("0{}", char::from(letter))
            }
            _ => String::new(),
        };
        spec.zero &= spec.precision.is_none() || self.is_kernel;
        self.pad(spec, &prefix, digits.as_bytes());
    }

    fn float(&mut self, mut spec: Spec, letter: u8, value: Float) {
        let (lower, is_finite) = (letter.to_ascii_lowercase(), value.word.is_none());
        let base = if lower == b'a' && is_finite { "0x" } else { "" };
        let mut prefix = [sign(spec, value.negative), base].concat();
        let mut digits = value.magnitude(lower, spec.precision, spec.alternate);
        if letter != lower {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        spec.zero &= is_finite;
        self.pad(spec, &prefix, digits.as_bytes());
    }

    fn string(&mut self, spec: Spec, at: Pointer, is_wide: bool) -> Result<Option<i32>> {
        let limit = spec.precision.unwrap_or(usize::MAX);
        // The kernel looks neither into the first page nor at an `ERR_PTR`.
        let is_wild = at.0 < 4096 || u128::from(at.0) + 4095 > self.guest.word().mask();
        let text = match at {
            // glibc prints all of the word or none of it.
            Pointer::NULL if limit < 6 && !self.is_kernel => Vec::new(),
            Pointer::NULL => b"(null)".into(),
            _ if is_wild && self.is_kernel => b"(efault)".into(),
            _ if is_wide => {
                let mut text = Vec::new();
                while text.len() < limit {
                    match self.guest.load::<u32>(at + 4 * text.len())? {
                        0 => break,
                        ascii @ ..0x80 => text.push(ascii as u8),
                        _ => return Ok(Some(EILSEQ)),
                    }
                }
                text
            }
            _ => self.guest.string(at, limit)?,
        };
        self.cut(spec, &text);
        Ok(None)
    }

    fn pointer(&mut self, mut spec: Spec, extension: &[u8], address: Pointer) -> Result<()> {
        match self.dialect {
            Dialect::Standard if address.is_null() => self.words(spec, b"(nil)"),
            Dialect::Standard => self.integer(spec, b'p', address.0.into()),
            Dialect::Kernel(extend) => {
                let text = extend(self.guest, &mut spec, extension, address)?;
                self.words(spec, &text);
            }
        }
        Ok(())
    }

    fn cut(&mut self, spec: Spec, text: &[u8]) {
        self.words(spec, &text[..text.len().min(spec.precision.unwrap_or(usize::MAX))]);
    }

    fn words(&mut self, spec: Spec, text: &[u8]) {
        self.pad(Spec { zero: false, ..spec }, "", text);
    }

    fn pad(&mut self, spec: Spec, prefix: &str, body: &[u8]) {
        let missing = spec.width.unwrap_or(0).saturating_sub(prefix.len() + body.len());
        let fill = |byte, wanted: bool| std::iter::repeat_n(byte, if wanted { missing } else { 0 });
        self.text.extend(fill(b' ', !spec.left && !spec.zero));
        self.text.extend(prefix.bytes().chain(fill(b'0', !spec.left && spec.zero)));
        self.text.extend_from_slice(body);
        self.text.extend(fill(b' ', spec.left));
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
