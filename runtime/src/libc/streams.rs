//! What a `FILE *` stands for: a number, with a file or a part of the console behind it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use kjit_jit::{Fault, FaultKind, Touch};
use kjit_midend::ir::Data;

use crate::console::Console;
use crate::guest::{Guest, Pointer};

pub const STDIN: Pointer = Pointer(1);
pub const STDOUT: Pointer = Pointer(2);
pub const STDERR: Pointer = Pointer(3);

const READ_AHEAD: u64 = 4096;

/// Each open stream, at its number.
pub struct Streams(Vec<Option<Stream>>);

#[derive(Default)]
pub struct Stream {
    /// A standard stream has none until `freopen` gives it one.
    file: Option<File>,
    /// Read ahead, or pushed back.
    pub pending: VecDeque<u8>,
    pub ended: bool,
    pub failed: bool,
}

impl Default for Streams {
    fn default() -> Streams {
        Streams((0..=STDERR.0).map(|number| (number >= STDIN.0).then(Stream::default)).collect())
    }
}

impl Streams {
    pub fn add(&mut self, file: File) -> Pointer {
        let free = (STDERR.0 as usize + 1..self.0.len()).find(|&number| self.0[number].is_none());
        let number = free.unwrap_or_else(|| {
            self.0.push(None);
            self.0.len() - 1
        });
        self.0[number] = Some(Stream::of(file));
        Pointer(number as u64)
    }

    pub fn close(&mut self, number: Pointer) -> Result<(), Fault> {
        let stream = self.0.get_mut(number.0 as usize).and_then(Option::take);
        stream.map(drop).ok_or_else(|| not_open(number))
    }
}

/// The variables that hold the standard streams.
pub fn object(name: &str) -> Option<Data> {
    let streams = [("stdin", STDIN), ("stdout", STDOUT), ("stderr", STDERR)];
    let (_, stream) = streams.into_iter().find(|row| row.0 == name)?;
    Some(Data { size: 8, align: 8, bytes: stream.0.to_le_bytes().into(), ..Data::default() })
}

fn not_open(number: Pointer) -> Fault {
    FaultKind::BadAddress { address: number.0, touch: Touch::Read }.into()
}

/// A number that is no open stream is a bad pointer.
pub fn with_stream<T>(
    guest: &Guest,
    number: Pointer,
    work: impl FnOnce(&mut Open) -> T,
) -> Result<T, Fault> {
    let mut streams = guest.state::<Streams>();
    let stream = streams.0.get_mut(number.0 as usize).and_then(Option::as_mut);
    let stream = stream.ok_or_else(|| not_open(number))?;
    Ok(work(&mut Open { stream, number, console: &guest.console }))
}

impl Stream {
    pub fn of(file: File) -> Stream {
        Stream { file: Some(file), ..Stream::default() }
    }

    /// The position that the program sees, which is before what has been read ahead.
    pub fn position(&mut self) -> io::Result<u64> {
        let file = self.file.as_mut().ok_or(io::ErrorKind::NotSeekable)?;
        Ok(file.stream_position()?.saturating_sub(self.pending.len() as u64))
    }

    pub fn seek(&mut self, to: SeekFrom) -> io::Result<()> {
        let to = match to {
            SeekFrom::Current(by) => {
                SeekFrom::Current(by.saturating_sub(self.pending.len() as i64))
            }
            absolute => absolute,
        };
        self.file.as_mut().ok_or(io::ErrorKind::NotSeekable)?.seek(to)?;
        self.pending.clear();
        self.ended = false;
        Ok(())
    }
}

pub struct Open<'a> {
    pub stream: &'a mut Stream,
    number: Pointer,
    console: &'a Console,
}

impl Open<'_> {
    /// Says whether there was more.
    pub fn read_more(&mut self) -> bool {
        let mut more = Vec::new();
        match &mut self.stream.file {
            Some(file) => {
                self.stream.failed |= file.take(READ_AHEAD).read_to_end(&mut more).is_err()
            }
            None if self.number == STDIN => {
                // A prompt must show before its answer is awaited.
                self.console.flush();
                self.console.read_line(&mut more);
            }
            None => self.stream.failed = true,
        }
        self.stream.ended = more.is_empty();
        self.stream.pending.extend(more);
        !self.stream.ended
    }

    /// Says whether all was written.
    pub fn write(&mut self, bytes: &[u8]) -> bool {
        let mut written = true;
        match (&mut self.stream.file, self.number) {
            (Some(file), _) => written = file.write_all(bytes).is_ok(),
            (None, STDOUT) => self.console.write_output(bytes),
            (None, STDERR) => self.console.write_error(bytes),
            (None, _) => written = false,
        }
        self.stream.failed |= !written;
        written
    }
}

impl Iterator for Open<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        if self.stream.pending.is_empty() {
            self.read_more();
        }
        self.stream.pending.pop_front()
    }
}
