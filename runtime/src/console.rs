//! Where the C's standard streams and its `printk` log lead.

use std::io::BufRead;
use std::sync::{Mutex, PoisonError};

use kjit_jit::stdio;

/// Beyond this, the older half of captured text is dropped, so that a loop that prints cannot fill
/// the memory.
const CAPTURED_BYTES: usize = 16 << 20;

pub enum Console {
    /// To the process's own streams, with the log on standard output.
    Process,
    /// Standard output and standard error together, and the log, are kept for the host. The input
    /// is empty.
    Captured { output: Capture, log: Capture },
}

#[derive(Default)]
pub struct Capture(Mutex<Vec<u8>>);

impl Console {
    pub fn captured() -> Console {
        Console::Captured { output: Capture::default(), log: Capture::default() }
    }

    pub fn write_output(&self, bytes: &[u8]) {
        match self {
            Console::Process => stdio::write_output(bytes),
            Console::Captured { output, .. } => output.append(bytes),
        }
    }

    pub fn write_error(&self, bytes: &[u8]) {
        match self {
            Console::Process => stdio::write_error(bytes),
            Console::Captured { output, .. } => output.append(bytes),
        }
    }

    pub fn write_log(&self, bytes: &[u8]) {
        match self {
            Console::Process => stdio::write_output(bytes),
            Console::Captured { log, .. } => log.append(bytes),
        }
    }

    pub fn flush(&self) {
        if let Console::Process = self {
            stdio::flush();
        }
    }

    /// Appends one line of standard input. An error is its end.
    pub fn read_line(&self, to: &mut Vec<u8>) {
        if let Console::Process = self {
            let _ = std::io::stdin().lock().read_until(b'\n', to);
        }
    }

    pub fn take_output(&self) -> String {
        match self {
            Console::Process => String::new(),
            Console::Captured { output, .. } => output.take(),
        }
    }

    pub fn take_log(&self) -> String {
        match self {
            Console::Process => String::new(),
            Console::Captured { log, .. } => log.take(),
        }
    }
}

impl Capture {
    fn append(&self, bytes: &[u8]) {
        let mut text = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        text.extend_from_slice(bytes);
        if text.len() > CAPTURED_BYTES {
            let excess = text.len() - CAPTURED_BYTES / 2;
            text.drain(..excess);
        }
    }

    fn take(&self) -> String {
        let text = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        String::from_utf8_lossy(&text).into_owned()
    }
}
