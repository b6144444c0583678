//! Reading from a stream.

use kjit_jit::VaList;

use super::scanf::{self, EOF};
use super::streams::{STDIN, with_stream};
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, Rest, Text, builtins};

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn getchar() -> i32 { get_byte(c, STDIN)? }
    fn getc | fgetc(stream: Pointer) -> i32 { get_byte(c, stream)? }
    fn ungetc(character: i32, stream: Pointer) -> i32 {
        u8::try_from(character).map_or(Ok(EOF), |byte| with_stream(c, stream, |open| {
            open.stream.pending.push_front(byte);
            open.stream.ended = false;
            character
        }))?
    }
    fn feof(stream: Pointer) -> i32 { with_stream(c, stream, |open| open.stream.ended.into())? }
    fn fgets(to: Pointer, size: i32, stream: Pointer) -> Pointer {
        let mut line = Vec::new();
        with_stream(c, stream, |open| {
            open.take(size.max(1) as usize - 1).inspect(|&byte| line.push(byte)).any(|b| b == b'\n')
        })?;
        if line.is_empty() { Pointer::NULL } else { c.write_string(to, &line).map(|_| to)? }
    }
    fn fread(to: Pointer, size: usize, count: usize, stream: Pointer) -> usize {
        let wanted = size.saturating_mul(count);
        let bytes: Vec<u8> = with_stream(c, stream, |open| open.take(wanted).collect())?;
        (c.write(to, &bytes)? - to) / size.max(1)
    }
    fn scanf(template: Text, rest: Rest) -> i32 { scan(c, STDIN, &template, rest.0)? }
    fn fscanf(from: Pointer, template: Text, rest: Rest) -> i32 {
        scan(c, from, &template, rest.0)?
    }
];

fn get_byte(guest: &Guest, stream: Pointer) -> Result<i32> {
    with_stream(guest, stream, |open| open.next().map_or(EOF, i32::from))
}

/// Scans again from the start, with more text, for as long as the text runs out before the format
/// does.
fn scan(guest: &Guest, stream: Pointer, template: &[u8], list: VaList) -> Result<i32> {
    with_stream(guest, stream, |open| {
        loop {
            let text = open.stream.pending.make_contiguous();
            let scanned = scanf::scan(guest, text, template, list.clone())?;
            if !scanned.starved || !open.read_more() {
                open.stream.pending.drain(..scanned.length);
                return Ok(scanned.result);
            }
        }
    })?
}
