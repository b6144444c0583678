//! What a `FILE *` stands for: a number, with a file or a part of the console behind it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kjit_jit::{Fault, FaultKind, Touch};

use super::{Args, Console};

pub const STDIN: u64 = 1;
pub const STDOUT: u64 = 2;
pub const STDERR: u64 = 3;

const READ_AHEAD: u64 = 4096;

/// Each open stream, at its number.
pub struct Streams(Mutex<Vec<Option<Stream>>>);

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
        Streams(Mutex::new(
            (0..=STDERR).map(|number| (number >= STDIN).then(Stream::default)).collect(),
        ))
    }
}

impl Streams {
    fn lock(&self) -> MutexGuard<'_, Vec<Option<Stream>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, file: File) -> u64 {
        let mut streams = self.lock();
        let free = (STDERR as usize + 1..streams.len()).find(|&number| streams[number].is_none());
        let number = free.unwrap_or_else(|| {
            streams.push(None);
            streams.len() - 1
        });
        streams[number] = Some(Stream::of(file));
        number as u64
    }

    pub fn close(&self, number: u64) -> Result<(), Fault> {
        self.lock()
            .get_mut(number as usize)
            .and_then(Option::take)
            .map(drop)
            .ok_or_else(|| not_open(number))
    }
}

fn not_open(address: u64) -> Fault {
    FaultKind::BadAddress { address, touch: Touch::Read }.into()
}

/// A number that is no open stream is a bad pointer.
pub fn with_stream<T>(
    args: &Args,
    number: u64,
    work: impl FnOnce(&mut Open) -> T,
) -> Result<T, Fault> {
    let mut streams = args.runtime.streams.lock();
    let stream = streams
        .get_mut(number as usize)
        .and_then(Option::as_mut)
        .ok_or_else(|| not_open(number))?;
    Ok(work(&mut Open { stream, number, console: &args.runtime.console }))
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
    number: u64,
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
