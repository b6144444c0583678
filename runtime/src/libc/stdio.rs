//! Writing to a stream, and the `snprintf` and `sscanf` families.

use kjit_jit::VaList;

use super::errno;
use super::printf::{self, Dialect};
use super::scanf::{EOF, Input};
use super::streams::{STDERR, STDIN, STDOUT, with_stream};
use crate::error::Result;
use crate::guest::{Builtin, Guest, List, Pointer, Rest, Text, builtins};

pub const STREAMS: &[Builtin] = builtins![c;
    fn printf | printf_unlocked(template: Text, rest: Rest) -> i32 {
        print(c, &template, rest.0, |text| put(c, STDOUT, text))?
    }
    fn vprintf(template: Text, list: List) -> i32 {
        print(c, &template, list.0, |text| put(c, STDOUT, text))?
    }
    fn fprintf | fprintf_unlocked(stream: Pointer, template: Text, rest: Rest) -> i32 {
        print(c, &template, rest.0, |text| put(c, stream, text))?
    }
    fn vfprintf(stream: Pointer, template: Text, list: List) -> i32 {
        print(c, &template, list.0, |text| put(c, stream, text))?
    }
    fn puts(text: Text) -> i32 { put(c, STDOUT, &[&text[..], b"\n"].concat())? }
    fn fputs | fputs_unlocked(text: Text, stream: Pointer) -> i32 { put(c, stream, &text)? }
    fn putchar(byte: i32) -> i32 { put_byte(c, STDOUT, byte as u8)? }
    fn putc | fputc(byte: i32, stream: Pointer) -> i32 { put_byte(c, stream, byte as u8)? }
    fn fwrite(from: Pointer, size: usize, count: usize, stream: Pointer) -> usize {
        let bytes = c.bytes(from, size.saturating_mul(count))?;
        if bytes.is_empty() || put(c, stream, &bytes)? == EOF { 0 } else { count }
    }
    fn fflush(stream: Pointer) -> i32 { c.console.flush(); 0 }
    fn perror(prefix: Text) {
        put(c, STDERR, &[prefix.bytes, format!(": {}\n", errno::text(c)?).into()].concat())?;
    }
    fn fileno(stream: Pointer) -> i32 { (stream - STDIN) as i32 }
    fn write(descriptor: u32, from: Pointer, length: usize) -> isize {
        put(c, STDIN + descriptor as usize, &c.bytes(from, length)?)? as isize
    }
    fn ferror(stream: Pointer) -> i32 { with_stream(c, stream, |open| open.stream.failed.into())? }
    fn clearerr(stream: Pointer) {
        with_stream(c, stream, |open| (open.stream.failed, open.stream.ended) = (false, false))?
    }
    fn setbuf(stream: Pointer, buffer: Pointer) {}
    fn setvbuf(stream: Pointer, buffer: Pointer, mode: i32, size: usize) -> i32 { 0 }
];

pub const BUFFERS: &[Builtin] = builtins![c;
    fn sprintf(to: Pointer, template: Text, rest: Rest) -> i32 {
        print(c, &template, rest.0, |text| store(c, to, usize::MAX, text))?
    }
    fn vsprintf(to: Pointer, template: Text, list: List) -> i32 {
        print(c, &template, list.0, |text| store(c, to, usize::MAX, text))?
    }
    fn snprintf(to: Pointer, size: usize, template: Text, rest: Rest) -> i32 {
        print(c, &template, rest.0, |text| store(c, to, size, text))?
    }
    fn vsnprintf(to: Pointer, size: usize, template: Text, list: List) -> i32 {
        print(c, &template, list.0, |text| store(c, to, size, text))?
    }
    fn sscanf(text: Text, form: Text, rest: Rest) -> i32 {
        Input::new(text.iter().copied()).scan(c, &form, rest.0)?
    }
    fn vsscanf(text: Text, form: Text, list: List) -> i32 {
        Input::new(text.iter().copied()).scan(c, &form, list.0)?
    }
];

/// What was formatted before a failure is still written, as in glibc.
fn print(
    guest: &Guest,
    template: &[u8],
    list: VaList,
    write: impl FnOnce(&[u8]) -> Result<i32>,
) -> Result<i32> {
    let formatted = printf::format(guest, template, list, Dialect::Standard)?;
    write(&formatted.text).map(|length| if formatted.failed { EOF } else { length })
}

fn put(guest: &Guest, stream: Pointer, bytes: &[u8]) -> Result<i32> {
    with_stream(guest, stream, |open| if open.write(bytes) { bytes.len() as i32 } else { EOF })
}

fn put_byte(guest: &Guest, stream: Pointer, byte: u8) -> Result<i32> {
    put(guest, stream, &[byte]).map(|count| if count == EOF { EOF } else { byte.into() })
}

/// Fills a buffer, and gives the length that the whole text has.
pub fn store(guest: &Guest, to: Pointer, capacity: usize, text: &[u8]) -> Result<i32> {
    if let Some(room) = capacity.checked_sub(1) {
        guest.write_string(to, &text[..text.len().min(room)])?;
    }
    Ok(text.len() as i32)
}
