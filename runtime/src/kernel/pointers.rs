//! The kernel's extensions to `%p`. Pointers are never hashed.

use std::net::Ipv6Addr;

use kjit_frontend::built_in_header;
use kjit_jit::{Fault, VaList};
use kjit_midend::ir::Type;

use super::bits::read_bitmap;
use crate::guest::{Guest, Pointer};
use crate::libc::Spec;
use crate::libc::printf::{self, Dialect};

pub const DIALECT: Dialect = Dialect::Kernel(format_pointer);

const LARGEST_ERRNO: i64 = 4095;

/// The text for `%p` and the letters after it, which is then padded as `spec` says.
fn format_pointer(
    guest: &Guest,
    spec: &mut Spec,
    extension: &[u8],
    at: Pointer,
) -> Result<Vec<u8>, Fault> {
    let (program, word, address) = (guest.program, guest.word(), at.0);
    let bytes = |length| guest.bytes(at, length);
    let number = word.signed(address.into()) as i64;
    let text = match extension {
        [b'e', ..] if (-LARGEST_ERRNO..0).contains(&number) => error_name(number),
        [b'S' | b's' | b'B', ..] => match program.function_at(address) {
            Some((name, offset)) if extension[0] != b's' => format!("{name}+{offset:#x}"),
            Some((name, _)) => name.to_string(),
            None => format!("{address:#x}"),
        },
        [] | [b'e' | b'x' | b'K', ..] => {
            format!("{address:0digits$x}", digits = 2 * word.bytes() as usize)
        }
        [b'h' | b'E', ..] if spec.width == Some(0) => String::new(),
        _ if address == 0 => "(null)".into(),
        _ if (-LARGEST_ERRNO..4096).contains(&number) => "(efault)".into(),
        [b'V', ..] => return nested(guest, address),
        [b'h', rest @ ..] => {
            let separator = [(b'C', ":"), (b'D', "-"), (b'N', "")]
                .into_iter()
                .find(|(letter, _)| rest.first() == Some(letter));
            hex(
                &bytes(spec.width.take().unwrap_or(1).min(64))?,
                separator.map_or(" ", |(_, text)| text),
            )
        }
        [kind @ (b'M' | b'm'), rest @ ..] => {
            let mut octets = bytes(6)?;
            if rest.starts_with(b"R") {
                octets.reverse();
            }
            hex(
                &octets,
                if *kind == b'm' {
                    ""
                } else if rest.starts_with(b"F") {
                    "-"
                } else {
                    ":"
                },
            )
        }
        [kind @ (b'I' | b'i'), b'4', flags @ ..] => ipv4(bytes(4)?, *kind, flags),
        [kind @ (b'I' | b'i'), b'6', flags @ ..] => ipv6(&bytes(16)?, *kind, flags),
        [kind @ (b'I' | b'i'), b'S', flags @ ..] => socket_address(guest, at, *kind, flags)?,
        [b'E', flags @ ..] => return Ok(escaped(&bytes(spec.width.take().unwrap_or(1))?, flags)),
        [b'4', b'c', b'c', ..] => {
            let code: u32 = guest.load(at)?;
            let shown =
                |byte: u8| if byte.is_ascii_graphic() || byte == b' ' { byte } else { b'.' };
            let letters = (code & !(1 << 31)).to_le_bytes().map(shown);
            let order = if code >> 31 == 1 { "big" } else { "little" };
            format!("{} {order}-endian ({code:#010x})", String::from_utf8_lossy(&letters))
        }
        [b'U', rest @ ..] => uuid(bytes(16)?, rest.first().copied().unwrap_or(b'b')),
        [b'a', rest @ ..] => {
            let ty = guest.types.type_named(if rest.starts_with(b"d") {
                "dma_addr_t"
            } else {
                "phys_addr_t"
            });
            let mut digits =
                bytes(ty.ok().and_then(|ty| ty.size()).unwrap_or(word.bytes().into()) as usize)?;
            digits.reverse();
            format!("0x{}", hex(&digits, ""))
        }
        [kind @ (b'R' | b'r'), ..] => resource(guest, at, *kind == b'R')?,
        [b'b', rest @ ..] => {
            bitmap(&read_bitmap(guest, at, spec.width.take().unwrap_or(0))?, rest.starts_with(b"l"))
        }
        [b'O', b'F', ..] => guest.record("struct device_node", at)?.text("full_name")?,
        _ => format!("{address:0digits$x}", digits = 2 * word.bytes() as usize),
    };
    Ok(text.into_bytes())
}

/// `-EINVAL`, or the number if it has no name.
pub fn error_name(number: i64) -> String {
    let suffix = format!(" {}", number.unsigned_abs());
    let header = String::from_utf8_lossy(built_in_header("linux/errno.h").unwrap_or_default());
    let name = header.lines().find_map(|line| line.strip_prefix("#define ")?.strip_suffix(&suffix));
    name.map_or(number.to_string(), |name| format!("-{name}"))
}

/// `%pi4` pads each number, and the flags `h` and `l` read a little-endian address.
fn ipv4(mut octets: Vec<u8>, kind: u8, flags: &[u8]) -> String {
    if flags.contains(&b'h') || flags.contains(&b'l') {
        octets.reverse();
    }
    let digits = if kind == b'i' { 3 } else { 1 };
    octets.iter().map(|octet| format!("{octet:0digits$}")).collect::<Vec<_>>().join(".")
}

fn ipv6(octets: &[u8], kind: u8, flags: &[u8]) -> String {
    match <[u8; 16]>::try_from(octets) {
        Ok(octets) if kind == b'I' && flags.contains(&b'c') => Ipv6Addr::from(octets).to_string(),
        _ => grouped(octets, &[2; 8], if kind == b'I' { ":" } else { "" }),
    }
}

/// A `sockaddr_in` or `sockaddr_in6`. The flags add its `p`ort, `f`low and `s`cope.
fn socket_address(guest: &Guest, at: Pointer, kind: u8, flags: &[u8]) -> Result<String, Fault> {
    const AF_INET: u16 = 2;
    const AF_INET6: u16 = 10;
    let part = |flag, text: String| if flags.contains(&flag) { text } else { String::new() };
    let port = part(b'p', format!(":{}", guest.load::<u16>(at + 2)?.swap_bytes()));
    Ok(match guest.load(at)? {
        AF_INET => ipv4(guest.bytes(at + 4, 4)?, kind, flags) + &port,
        AF_INET6 => {
            let address = ipv6(&guest.bytes(at + 8, 16)?, kind, flags);
            let flow = guest.load::<u32>(at + 4)?.swap_bytes() & 0x0fff_ffff;
            let scope = part(b's', format!("%{}", guest.load::<u32>(at + 24)?));
            let more = [port, part(b'f', format!("/{flow}")), scope].concat();
            if more.is_empty() { address } else { format!("[{address}]{more}") }
        }
        _ => "(einval)".into(),
    })
}

/// `%pE`. Each flag chooses a kind of escape, and `p` spares what is printable.
fn escaped(text: &[u8], flags: &[u8]) -> Vec<u8> {
    let flags = if flags.is_empty() { b"ap" } else { flags };
    let has = |flag: u8| flags.contains(&flag) || flags.contains(&b'a') && b"scno".contains(&flag);
    let named = |byte: u8, flag, (bytes, letters): (&[u8], &[u8])| {
        let index = bytes.iter().position(|&listed| listed == byte && has(flag))?;
        Some(vec![b'\\', letters[index]])
    };
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' | 0xa0.. if has(b'p') => vec![byte],
        _ => (named(byte, b's', (b"\n\r\t\x0b\x0c", b"nrtvf")))
            .or_else(|| named(byte, b'c', (b"\\\x07\x1b\"", b"\\ae\"")))
            .or_else(|| named(byte, b'n', (b"\0", b"0")))
            .or_else(|| has(b'o').then(|| format!("\\{byte:03o}").into()))
            .or_else(|| has(b'h').then(|| format!("\\x{byte:02x}").into()))
            .unwrap_or(vec![byte]),
    };
    text.iter().flat_map(escape).collect()
}

/// `[mem 0x00001000-0x00001fff pref]`, or with the flags as a number unless `decoded`.
fn resource(guest: &Guest, at: Pointer, decoded: bool) -> Result<String, Fault> {
    const UNSET: u64 = 1 << 29;
    let record = guest.record("struct resource", at)?;
    let (flags, start, end) = (record.get("flags")?, record.get("start")?, record.get("end")?);
    let kinds = ["io ", "mem", "irq", "dma", "bus"].into_iter().zip(8..);
    let kind = kinds.into_iter().find(|(_, bit)| flags >> bit & 1 == 1).map(|(kind, _)| kind);
    let number = |value: u64| match kind {
        Some("io ") => format!("{value:#06x}"),
        Some("irq" | "dma") => value.to_string(),
        Some("bus") => format!("{value:02x}"),
        _ => format!("{value:#010x}"),
    };
    let decoded = decoded && kind.is_some();
    let extent = match decoded && flags & UNSET != 0 {
        true => format!("size {}", number(end.wrapping_sub(start).wrapping_add(1))),
        false if start == end => number(start),
        false => format!("{}-{}", number(start), number(end)),
    };
    let words = [(20, " 64bit"), (13, " pref"), (21, " window"), (28, " disabled")].into_iter();
    let words = words.filter(|(bit, _)| flags >> bit & 1 == 1).map(|(_, word)| word);
    let rest = if decoded { words.collect() } else { format!(" flags {flags:#x}") };
    Ok(format!("[{} {extent}{rest}]", kind.unwrap_or("???")))
}

pub fn hex(bytes: &[u8], separator: &str) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(separator)
}

fn grouped(mut bytes: &[u8], lengths: &[usize], separator: &str) -> String {
    let groups =
        lengths.iter().filter_map(|&length| bytes.split_off(..length)).map(|group| hex(group, ""));
    groups.collect::<Vec<_>>().join(separator)
}

fn uuid(mut bytes: Vec<u8>, style: u8) -> String {
    if style.eq_ignore_ascii_case(&b'l') {
        [0..4, 4..6, 6..8].into_iter().for_each(|group| bytes[group].reverse());
    }
    let text = grouped(&bytes, &[4, 2, 2, 2, 6], "-");
    if style.is_ascii_uppercase() { text.to_uppercase() } else { text }
}

/// Either `0-3,7`, or hexadecimal in groups of 32 bits.
fn bitmap(bits: &[bool], as_list: bool) -> String {
    let mut next = 0;
    let range = |run: &[bool]| {
        let (first, last) = (next, next + run.len() - 1);
        next += run.len();
        run[0].then(|| if first == last { first.to_string() } else { format!("{first}-{last}") })
    };
    let group = |group: &[bool]| {
        let value = group.iter().rev().fold(0, |value, &bit| value << 1 | u32::from(bit));
        format!("{value:0digits$x}", digits = group.len().div_ceil(4))
    };
    let parts: Vec<String> = if as_list {
        bits.chunk_by(bool::eq).filter_map(range).collect()
    } else {
        bits.chunks(32).rev().map(group).collect()
    };
    parts.join(",")
}

/// `%pV`: a format and its `va_list`.
fn nested(guest: &Guest, address: u64) -> Result<Vec<u8>, Fault> {
    let (program, word) = (guest.program, guest.word());
    let format = program.read_c_string(program.read_scalar(address, word)? as u64, usize::MAX)?;
    let list = program.read_scalar(address + u64::from(word.bytes()), word)? as u64;
    // A `va_list` is an array on x86_64, which is passed by its address, and elsewhere a pointer.
    let list = if word == Type::I64 { list } else { program.read_scalar(list, word)? as u64 };
    printf::format(guest, &format, VaList::from_guest(program, list)?, DIALECT).map(|it| it.text)
}
