//! The kernel's extensions to `%p`. Pointers are never hashed.

use std::net::Ipv6Addr;

use kjit_jit::{Fault, VaList};
use kjit_midend::ir::Type;

use super::bits::read_bitmap;
use crate::guest::{Guest, Pointer};
use crate::libc::Spec;
use crate::libc::printf::{self, Dialect};

pub const DIALECT: Dialect = Dialect::Kernel(format_pointer);

const LARGEST_ERRNO: i64 = 4095;
const ERRNO_HEADER: &str = include_str!("../../../frontend/include/linux/errno.h");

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
        _ if address == 0 => "(null)".into(),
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
        [kind @ (b'I' | b'i'), b'4', ..] => {
            let digits = if *kind == b'i' { 3 } else { 1 };
            bytes(4)?.iter().map(|octet| format!("{octet:0digits$}")).collect::<Vec<_>>().join(".")
        }
        [b'I', b'6', b'c', ..] => {
            Ipv6Addr::from(program.read_scalar(address, Type::I128)?.to_le_bytes()).to_string()
        }
        [kind @ (b'I' | b'i'), b'6', ..] => {
            grouped(&bytes(16)?, &[2; 8], if *kind == b'I' { ":" } else { "" })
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
        [b'R' | b'r', ..] => {
            let resource = guest.record("struct resource", at)?;
            let kind = if resource.get("flags")? & 0x100 == 0 { "mem" } else { "io " };
            format!("[{kind} {:#010x}-{:#010x}]", resource.get("start")?, resource.get("end")?)
        }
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
    let name =
        ERRNO_HEADER.lines().find_map(|line| line.strip_prefix("#define ")?.strip_suffix(&suffix));
    name.map_or(number.to_string(), |name| format!("-{name}"))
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
