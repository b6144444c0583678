//! Files, for the command alone: a module in the library reaches the outside only through what its
//! host gives it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, SeekFrom};
use std::os::unix::ffi::OsStringExt;

use kjit_jit::Fault;

use super::scanf::EOF;
use super::streams::{Stream, with_stream};
use super::{Args, Builtin, Outcome, stdlib};

const EINVAL: i32 = 22;
const ESPIPE: i32 = 29;
/// `L_tmpnam`.
const TEMPORARY_NAME_BYTES: u64 = 20;

pub const FUNCTIONS: &[Builtin] = &[
    ("fopen", "w:ww", |a| or_errno(a, open(a)?.map(|file| a.runtime.streams.add(file)), 0)),
    ("freopen", "w:www", |a| match open(a)? {
        Ok(file) => {
            with_stream(a, a.word(2), |open| *open.stream = Stream::of(file)).map(|()| a.word(2))
        }
        Err(error) => or_errno(a, Err(error), 0),
    }),
    ("tmpfile", "w:", |a| {
        or_errno(a, tempfile::tempfile().map(|file| a.runtime.streams.add(file)), 0)
    }),
    ("tmpnam", "w:w", |a| {
        let name: String = std::iter::repeat_with(fastrand::alphanumeric).take(10).collect();
        let buffer =
            if a.word(0) == 0 { stdlib::allocate(a, TEMPORARY_NAME_BYTES, 1) } else { a.word(0) };
        a.write_string(buffer, format!("/tmp/{name}").as_bytes()).map(|()| buffer)
    }),
    ("fclose", "i:w", |a| a.runtime.streams.close(a.word(0)).map(|()| 0)),
    ("fseek", "i:wwi", |a| match a.int(2) {
        0 => seek(a, SeekFrom::Start(a.long(1) as u64)),
        1 => seek(a, SeekFrom::Current(a.long(1))),
        2 => seek(a, SeekFrom::End(a.long(1))),
        _ => or_errno(a, Err(io::Error::from_raw_os_error(EINVAL)), EOF),
    }),
    ("rewind", "v:w", |a| seek(a, SeekFrom::Start(0))),
    ("ftell", "w:w", |a| {
        or_errno(a, with_stream(a, a.word(0), |open| open.stream.position())?, EOF)
    }),
    ("remove", "i:w", |a| or_errno(a, std::fs::remove_file(path(a, 0)?).map(|()| 0), EOF)),
    ("rename", "i:ww", |a| or_errno(a, std::fs::rename(path(a, 0)?, path(a, 1)?).map(|()| 0), EOF)),
];

fn path(args: &Args, index: usize) -> Result<OsString, Fault> {
    args.string(index).map(OsString::from_vec)
}

/// Opens the path in the first argument, in the mode of the second.
fn open(args: &Args) -> Result<io::Result<File>, Fault> {
    let (mode, mut options) = (args.string(1)?, File::options());
    let updates = mode.contains(&b'+');
    match mode.first() {
        Some(b'r') => options.read(true).write(updates),
        Some(b'w') => options
            .write(true)
            .read(updates)
            .create(true)
            .truncate(true)
            .create_new(mode.contains(&b'x')),
        Some(b'a') => options.append(true).read(updates).create(true),
        _ => return Ok(Err(io::Error::from_raw_os_error(EINVAL))),
    };
    Ok(options.open(path(args, 0)?))
}

fn seek(args: &Args, to: SeekFrom) -> Outcome {
    or_errno(args, with_stream(args, args.word(0), |open| open.stream.seek(to))?.map(|()| 0), EOF)
}

/// The one error that does not come from the system is a seek on the console.
fn or_errno(args: &Args, result: io::Result<u64>, failure: u64) -> Outcome {
    result.or_else(|error| {
        stdlib::set_errno(args, error.raw_os_error().unwrap_or(ESPIPE)).map(|()| failure)
    })
}
