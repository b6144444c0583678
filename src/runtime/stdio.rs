//! Writing to a stream, the `snprintf` family and `printk`.

use kjit_jit::{Fault, VaList};
use kjit_midend::ir::Data;

use super::printf::{self, Dialect};
use super::scanf::{self, EOF};
use super::streams::{STDERR, STDIN, STDOUT, with_stream};
use super::{Args, Builtin, Outcome, stdlib};

pub const STREAMS: &[Builtin] = &[
    ("printf printf_unlocked", "i:w.", |a| put(a, STDOUT, &direct(a, 0, Dialect::Standard)?)),
    ("vprintf", "i:ww", |a| put(a, STDOUT, &listed(a, 0, Dialect::Standard)?)),
    ("fprintf fprintf_unlocked", "i:ww.", |a| put(a, a.word(0), &direct(a, 1, Dialect::Standard)?)),
    ("vfprintf", "i:www", |a| put(a, a.word(0), &listed(a, 1, Dialect::Standard)?)),
    ("puts", "i:w", |a| put(a, STDOUT, &[a.string(0)?, vec![b'\n']].concat())),
    ("fputs fputs_unlocked", "i:ww", |a| put(a, a.word(1), &a.string(0)?)),
    ("putchar", "i:i", |a| put_byte(a, STDOUT)),
    ("putc fputc", "i:iw", |a| put_byte(a, a.word(1))),
    ("fwrite", "w:wwww", |a| {
        let bytes = a.program().read_bytes(a.word(0), a.word(1).saturating_mul(a.word(2)))?;
        Ok(if bytes.is_empty() || put(a, a.word(3), &bytes)? == EOF { 0 } else { a.word(2) })
    }),
    ("fflush", "i:w", |a| {
        a.runtime.console.flush();
        Ok(0)
    }),
    ("perror", "v:w", |a| {
        put(a, STDERR, &[a.string(0)?, format!(": {}\n", stdlib::error_text(a)?).into()].concat())
    }),
    ("fileno", "i:w", |a| Ok(a.word(0).wrapping_sub(STDIN))),
    ("write", "w:iww", |a| {
        put(a, a.word(0) + STDIN, &a.program().read_bytes(a.word(1), a.word(2))?)
    }),
    ("ferror", "i:w", |a| with_stream(a, a.word(0), |open| open.stream.failed.into())),
    ("clearerr", "v:w", |a| {
        with_stream(a, a.word(0), |open| (open.stream.failed, open.stream.ended) = (false, false))
            .map(|()| 0)
    }),
    ("setbuf setvbuf", "i:", |_| Ok(0)),
];

pub const STRINGS: &[Builtin] = &[
    ("sprintf", "i:ww.", |a| store(a, u64::MAX, &direct(a, 1, dialect(a))?)),
    ("vsprintf", "i:www", |a| store(a, u64::MAX, &listed(a, 1, dialect(a))?)),
    ("snprintf", "i:www.", |a| store(a, a.word(1), &direct(a, 2, dialect(a))?)),
    ("vsnprintf", "i:wwww", |a| store(a, a.word(1), &listed(a, 2, dialect(a))?)),
    ("sscanf", "i:ww.", |a| {
        Ok(scanf::scan(a, &a.string(0)?, &a.string(1)?, a.call.variadic())?.result)
    }),
    ("vsscanf", "i:www", |a| {
        Ok(scanf::scan(
            a,
            &a.string(0)?,
            &a.string(1)?,
            VaList::from_guest(a.program(), a.word(2))?,
        )?
        .result)
    }),
];

pub const LOG: &[Builtin] = &[
    ("printk _printk _printk_deferred", "i:w.", |a| log(a, &direct(a, 0, Dialect::Kernel)?)),
    ("vprintk", "i:ww", |a| log(a, &listed(a, 0, Dialect::Kernel)?)),
    ("scnprintf", "i:www.", |a| store_counted(a, &direct(a, 2, Dialect::Kernel)?)),
    ("vscnprintf", "i:wwww", |a| store_counted(a, &listed(a, 2, Dialect::Kernel)?)),
];

pub fn stream_object(name: &str) -> Option<Data> {
    let (_, stream) = [("stdin", STDIN), ("stdout", STDOUT), ("stderr", STDERR)]
        .into_iter()
        .find(|row| row.0 == name)?;
    Some(Data { size: 8, align: 8, bytes: stream.to_le_bytes().into(), ..Data::default() })
}

/// Formats the argument at `index` with those that follow it.
pub fn direct(args: &Args, index: usize, dialect: Dialect) -> Result<Vec<u8>, Fault> {
    printf::format(args, &args.string(index)?, &mut args.call.variadic(), dialect)
}

/// Formats the argument at `index` with the `va_list` that follows it.
pub fn listed(args: &Args, index: usize, dialect: Dialect) -> Result<Vec<u8>, Fault> {
    let mut list = VaList::from_guest(args.program(), args.word(index + 1))?;
    printf::format(args, &args.string(index)?, &mut list, dialect)
}

fn dialect(args: &Args) -> Dialect {
    if args.runtime.is_kernel_code() { Dialect::Kernel } else { Dialect::Standard }
}

/// Adds a message to the log, less the level that `KERN_ERR` and its like put in front.
pub fn log(args: &Args, mut message: &[u8]) -> Outcome {
    while let [1, _, rest @ ..] = message {
        message = rest;
    }
    args.runtime.console.write_log(message);
    Ok(message.len() as u64)
}

fn put(args: &Args, stream: u64, bytes: &[u8]) -> Outcome {
    with_stream(args, stream, |open| if open.write(bytes) { bytes.len() as u64 } else { EOF })
}

fn put_byte(args: &Args, stream: u64) -> Outcome {
    let byte = args.word(0) as u8;
    put(args, stream, &[byte]).map(|count| if count == EOF { EOF } else { byte.into() })
}

/// Fills the buffer in the first argument, and gives the length that the whole text has.
fn store(args: &Args, capacity: u64, text: &[u8]) -> Outcome {
    if let Some(room) = capacity.checked_sub(1) {
        args.write_string(args.word(0), &text[..text.len().min(room as usize)])?;
    }
    Ok(text.len() as u64)
}

/// Gives the length that was stored.
fn store_counted(args: &Args, text: &[u8]) -> Outcome {
    Ok(store(args, args.word(1), text)?.min(args.word(1).saturating_sub(1)))
}
