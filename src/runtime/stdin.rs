//! Standard input, which is read a line at a time.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kjit_jit::Fault;

use super::scanf::{self, EOF};
use super::stdio::{STDIN, bad_stream};
use super::{Args, Builtin, Console, Outcome};

pub const FUNCTIONS: &[Builtin] = &[
    ("getchar", "i:", |a| Ok(open(a, STDIN)?.next().map_or(EOF, u64::from))),
    ("getc fgetc", "i:w", |a| Ok(open(a, a.word(0))?.next().map_or(EOF, u64::from))),
    ("ungetc", "i:iw", |a| {
        let mut reader = open(a, a.word(1))?;
        Ok(u8::try_from(a.word(0)).map(|byte| reader.state.pending.push_front(byte)).map_or(EOF, |()| a.word(0)))
    }),
    ("feof", "i:w", |a| Ok((a.word(0) == STDIN && open(a, STDIN)?.state.ended).into())),
    ("fgets", "w:wiw", fgets),
    ("fread", "w:wwww", |a| {
        let bytes: Vec<u8> = open(a, a.word(3))?.take(a.word(1).saturating_mul(a.word(2)) as usize).collect();
        a.program().write(a.word(0), &bytes)?;
        Ok(bytes.len() as u64 / a.word(1).max(1))
    }),
    ("scanf", "i:w.", |a| scan(a, STDIN, 0)),
    ("fscanf", "i:ww.", |a| scan(a, a.word(0), 1)),
];

#[derive(Default)]
pub struct Stdin(Mutex<State>);

#[derive(Default)]
struct State {
    pending: VecDeque<u8>,
    ended: bool,
}

struct Reader<'a> {
    state: MutexGuard<'a, State>,
    console: &'a Console,
}

fn open<'a>(args: &Args<'a>, stream: u64) -> Result<Reader<'a>, Fault> {
    let state = args.runtime.stdin.0.lock().unwrap_or_else(PoisonError::into_inner);
    if stream == STDIN { Ok(Reader { state, console: &args.runtime.console }) } else { Err(bad_stream(stream)) }
}

impl Reader<'_> {
    fn read_more(&mut self) -> bool {
        // A prompt must show before its answer is awaited.
        self.console.flush();
        let mut line = Vec::new();
        self.state.ended = !self.console.read_line(&mut line);
        self.state.pending.extend(line);
        !self.state.ended
    }
}

impl Iterator for Reader<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        if self.state.pending.is_empty() {
            self.read_more();
        }
        self.state.pending.pop_front()
    }
}

fn fgets(args: &Args) -> Outcome {
    let mut line = Vec::new();
    for byte in open(args, args.word(2))?.take(args.int(1).max(1) as usize - 1) {
        line.push(byte);
        if byte == b'\n' {
            break;
        }
    }
    if line.is_empty() { Ok(0) } else { args.write_string(args.word(0), &line).map(|()| args.word(0)) }
}

/// Scans again from the start, with one more line, for as long as the text runs out before the format does.
fn scan(args: &Args, stream: u64, format: usize) -> Outcome {
    let (mut reader, template) = (open(args, stream)?, args.string(format)?);
    loop {
        let scanned = scanf::scan(args, reader.state.pending.make_contiguous(), &template, args.call.variadic())?;
        if !scanned.starved || !reader.read_more() {
            reader.state.pending.drain(..scanned.length);
            return Ok(scanned.result);
        }
    }
}
