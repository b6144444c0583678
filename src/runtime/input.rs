//! Reading from a stream.

use super::scanf::{self, EOF};
use super::streams::{STDIN, with_stream};
use super::{Args, Builtin, Outcome};

pub const FUNCTIONS: &[Builtin] = &[
    ("getchar", "i:", |a| get_byte(a, STDIN)),
    ("getc fgetc", "i:w", |a| get_byte(a, a.word(0))),
    ("ungetc", "i:iw", |a| {
        let Ok(byte) = u8::try_from(a.word(0)) else { return Ok(EOF) };
        with_stream(a, a.word(1), |open| {
            open.stream.pending.push_front(byte);
            open.stream.ended = false;
            byte.into()
        })
    }),
    ("feof", "i:w", |a| with_stream(a, a.word(0), |open| open.stream.ended.into())),
    ("fgets", "w:wiw", fgets),
    ("fread", "w:wwww", |a| {
        let wanted = a.word(1).saturating_mul(a.word(2)) as usize;
        let bytes: Vec<u8> = with_stream(a, a.word(3), |open| open.take(wanted).collect())?;
        a.program().write(a.word(0), &bytes)?;
        Ok(bytes.len() as u64 / a.word(1).max(1))
    }),
    ("scanf", "i:w.", |a| scan(a, STDIN, 0)),
    ("fscanf", "i:ww.", |a| scan(a, a.word(0), 1)),
];

fn get_byte(args: &Args, stream: u64) -> Outcome {
    with_stream(args, stream, |open| open.next().map_or(EOF, u64::from))
}

fn fgets(args: &Args) -> Outcome {
    let mut line = Vec::new();
    with_stream(args, args.word(2), |open| {
        for byte in open.take(args.int(1).max(1) as usize - 1) {
            line.push(byte);
            if byte == b'\n' {
                break;
            }
        }
    })?;
    if line.is_empty() {
        Ok(0)
    } else {
        args.write_string(args.word(0), &line).map(|()| args.word(0))
    }
}

/// Scans again from the start, with more text, for as long as the text runs out before the format
/// does.
fn scan(args: &Args, stream: u64, format: usize) -> Outcome {
    let template = args.string(format)?;
    with_stream(args, stream, |open| {
        loop {
            let scanned = scanf::scan(
                args,
                open.stream.pending.make_contiguous(),
                &template,
                args.call.variadic(),
            )?;
            if !scanned.starved || !open.read_more() {
                open.stream.pending.drain(..scanned.length);
                return Ok(scanned.result);
            }
        }
    })?
}
