//! Reading from a stream.

use kjit_jit::VaList;

use super::scanf::{EOF, Input};
use super::streams::{STDIN, with_stream};
use crate::error::Result;
use crate::guest::{Builtin, Guest, List, Pointer, Rest, Text, builtins};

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
    fn vscanf(template: Text, list: List) -> i32 { scan(c, STDIN, &template, list.0)? }
    fn vfscanf(from: Pointer, form: Text, list: List) -> i32 { scan(c, from, &form, list.0)? }
];

fn get_byte(guest: &Guest, stream: Pointer) -> Result<i32> {
    with_stream(guest, stream, |open| open.next().map_or(EOF, i32::from))
}

fn scan(guest: &Guest, stream: Pointer, template: &[u8], list: VaList) -> Result<i32> {
    with_stream(guest, stream, |open| {
        let mut input = Input::new(&mut *open);
        let result = input.scan(guest, template, list);
        if let Some(byte) = input.ahead {
            open.stream.pending.push_front(byte);
        }
        result
    })?
}
