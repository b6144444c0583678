//! Files, for the command alone: a module in the library reaches the outside only through what its
//! host gives it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, SeekFrom};
use std::os::unix::ffi::OsStrExt;

use super::errno::{self, EINVAL, ESPIPE};
use super::scanf::EOF;
use super::streams::{Stream, Streams, with_stream};
use crate::error::Result;
use crate::guest::{Builtin, Guest, Pointer, Text, builtins};

/// `L_tmpnam`.
const TEMPORARY_NAME_BYTES: usize = 20;

pub const FUNCTIONS: &[Builtin] = builtins![c;
    fn fopen(name: Text, mode: Text) -> Pointer { add(c, open(&name, &mode))? }
    fn freopen(name: Text, mode: Text, stream: Pointer) -> Pointer {
        match open(&name, &mode) {
            Ok(file) => with_stream(c, stream, |open| { *open.stream = Stream::of(file); stream })?,
            error => add(c, error)?,
        }
    }
    fn tmpfile() -> Pointer { add(c, tempfile::tempfile())? }
    fn tmpnam(given: Pointer) -> Pointer {
        let name: String = std::iter::repeat_with(fastrand::alphanumeric).take(10).collect();
        let buffer = if given.is_null() { c.allocate(TEMPORARY_NAME_BYTES, 1)? } else { given };
        c.write_string(buffer, format!("/tmp/{name}").as_bytes()).map(|_| buffer)?
    }
    fn fclose(stream: Pointer) -> i32 { c.state::<Streams>().close(stream).map(|()| 0)? }
    fn fseek(stream: Pointer, offset: isize, whence: i32) -> i32 {
        match whence {
            0 => seek(c, stream, SeekFrom::Start(offset as u64))?,
            1 => seek(c, stream, SeekFrom::Current(offset as i64))?,
            2 => seek(c, stream, SeekFrom::End(offset as i64))?,
            _ => status(c, Err(io::Error::from_raw_os_error(EINVAL)))?,
        }
    }
    fn rewind(stream: Pointer) { seek(c, stream, SeekFrom::Start(0))?; }
    fn ftell(stream: Pointer) -> isize {
        or_errno(c, with_stream(c, stream, |open| open.stream.position())?, u64::MAX)? as isize
    }
    fn remove(name: Text) -> i32 { status(c, fs::remove_file(OsStr::from_bytes(&name)))? }
    fn rename(old: Text, new: Text) -> i32 {
        status(c, fs::rename(OsStr::from_bytes(&old), OsStr::from_bytes(&new)))?
    }
];

fn open(name: &[u8], mode: &[u8]) -> io::Result<File> {
    let (updates, mut options) = (mode.contains(&b'+'), File::options());
    match mode.first() {
        Some(b'r') => options.read(true).write(updates),
        Some(b'w') => options.write(true).read(updates).create(true).truncate(true),
        Some(b'a') => options.append(true).read(updates).create(true),
        _ => return Err(io::Error::from_raw_os_error(EINVAL)),
    };
    options.create_new(mode[0] == b'w' && mode.contains(&b'x')).open(OsStr::from_bytes(name))
}

fn add(guest: &Guest, file: io::Result<File>) -> Result<Pointer> {
    or_errno(guest, file.map(|file| guest.state::<Streams>().add(file)), Pointer::NULL)
}

fn seek(guest: &Guest, stream: Pointer, to: SeekFrom) -> Result<i32> {
    status(guest, with_stream(guest, stream, |open| open.stream.seek(to))?)
}

fn status(guest: &Guest, result: io::Result<()>) -> Result<i32> {
    or_errno(guest, result.map(|()| 0), EOF)
}

/// The one error that does not come from the system is a seek on the console.
fn or_errno<T>(guest: &Guest, result: io::Result<T>, failure: T) -> Result<T> {
    result.or_else(|error| {
        errno::set(guest, error.raw_os_error().unwrap_or(ESPIPE)).map(|()| failure)
    })
}
